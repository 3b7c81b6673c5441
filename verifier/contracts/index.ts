import type { Contract } from "../core/contract.js";
import { happiness } from "./happiness/index.js";
import { plaza } from "./plaza/index.js";

/** The engine hands each contract only its own settings, tools and events, so the list need not keep their types. */
export const CONTRACTS = [happiness, plaza] as unknown as readonly Contract[];

export { SEED_VARIABLE } from "./happiness/settings.js";
