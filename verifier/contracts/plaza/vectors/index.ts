import type { PlazaProfile } from "../../../settings/profile.schema.js";
import type { ContractVectors } from "../../common/vectors/drafts.js";
import { diagnosePlaza } from "./diagnoses.js";
import { missingLayouts, PLAZA_OPS } from "./ops.js";

function noticeFor(sha256: string | undefined): string {
  return sha256 === undefined
    ? "The Plaza transcript vectors use the fixtures' layout, which is made up. Passing them is no proof of working with the real service."
    : `The Plaza transcript vectors use the layouts of the profile with digest ${sha256.slice(0, 16)}, and are only as right as it is.`;
}

export const VECTORS: ContractVectors = {
  name: "plaza",
  ops: PLAZA_OPS,
  diagnose: diagnosePlaza,
  plan: async (crypto, { own, sha256 }) =>
    (await import("./cases/index.js")).plazaVectors(crypto, own, noticeFor(sha256)),
  adapt: ({ layouts = {} }: PlazaProfile) => ({
    ops: PLAZA_OPS.filter(({ name }) => missingLayouts(name, layouts).length === 0),
    fixedInput: { layouts },
  }),
};
