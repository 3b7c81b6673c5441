import type { Contract } from "../core/contract.js";
import { happiness } from "./happiness/index.js";
import { plaza } from "./plaza/index.js";
import type { Settings } from "./settings.js";

export const CONTRACTS: readonly Contract<Settings>[] = [happiness, plaza];
