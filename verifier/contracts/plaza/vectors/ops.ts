import type { Op } from "../../../tools/vectors/op.js";
import { CHECK_OPS } from "./check-ops.js";
import { SODIUM_OPS } from "./sodium-ops.js";
import { TRANSCRIPT_OPS } from "./transcript-ops.js";

export const PLAZA_OPS: readonly Op[] = [...CHECK_OPS, ...SODIUM_OPS, ...TRANSCRIPT_OPS];
