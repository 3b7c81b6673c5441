import type { Contract } from "../core/contract.js";
import { happiness } from "./happiness/index.js";
import { plaza } from "./plaza/index.js";

export const CONTRACTS: readonly Contract[] = [happiness, plaza];

export { SEED_VARIABLE } from "./happiness/settings.js";
