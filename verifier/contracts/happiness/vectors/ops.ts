import type { Op } from "../../../tools/vectors/op.js";
import { CHECK_OPS } from "./check-ops.js";
import { CIPHER_OPS } from "./cipher-ops.js";
import { SIGNATURE_OPS } from "./signature-ops.js";

export const HAPPINESS_OPS: readonly Op[] = [...SIGNATURE_OPS, ...CIPHER_OPS, ...CHECK_OPS];
