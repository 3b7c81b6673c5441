import type { Diagnose } from "./common/vectors/diagnosis.js";
import type { Op } from "./common/vectors/op.js";
import { diagnoseHappiness } from "./happiness/vectors/diagnoses.js";
import { HAPPINESS_OPS } from "./happiness/vectors/ops.js";
import { diagnosePlaza } from "./plaza/vectors/diagnoses.js";
import { PLAZA_OPS } from "./plaza/vectors/ops.js";

/** The contracts use the same names for steps, so a diagnosis is asked only about its own ops. */
export const DIAGNOSES: readonly { ops: readonly Op[]; diagnose: Diagnose }[] = [
  { ops: HAPPINESS_OPS, diagnose: diagnoseHappiness },
  { ops: PLAZA_OPS, diagnose: diagnosePlaza },
];
