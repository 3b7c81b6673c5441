import type { Op } from "./common/vectors/op.js";
import { HAPPINESS_OPS } from "./happiness/vectors/ops.js";
import { PLAZA_OPS } from "./plaza/vectors/ops.js";

export const OPS: readonly Op[] = [...HAPPINESS_OPS, ...PLAZA_OPS];
