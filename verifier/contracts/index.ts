import { contractOf, type Contract } from "../core/contract.js";
import type { Definition } from "../core/definition.js";
import { happiness } from "./happiness/index.js";
import { plaza } from "./plaza/index.js";

/** The engine hands each contract only its own settings, state and events, so the list need not keep their types. */
export const CONTRACTS: readonly Contract[] = ([happiness, plaza] as unknown as Definition[]).map(contractOf);

/** The built-in contracts, and then the plug-ins that the user named. The loader itself loads only for those. */
export async function contractsWith(plugins: readonly string[] | undefined): Promise<readonly Contract[]> {
  if (plugins === undefined) return CONTRACTS;
  return [...CONTRACTS, ...(await (await import("../plugin/load.js")).loadPlugins(plugins, CONTRACTS))];
}

export { SEED_VARIABLE } from "./happiness/settings.js";
