import type { ContractVectors } from "../../common/vectors/drafts.js";
import { diagnoseHappiness } from "./diagnoses.js";
import { HAPPINESS_OPS } from "./ops.js";

export const VECTORS: ContractVectors = {
  name: "happiness",
  ops: HAPPINESS_OPS,
  diagnose: diagnoseHappiness,
  plan: async (crypto) => (await import("./cases/index.js")).happinessVectors(crypto),
};
