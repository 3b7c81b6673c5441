// Kept apart from the contracts themselves, so that an audit never loads their ops.
import type { ContractVectors } from "./common/vectors/drafts.js";
import type { Op } from "./common/vectors/op.js";
import { VECTORS as happiness } from "./happiness/vectors/index.js";
import { VECTORS as plaza } from "./plaza/vectors/index.js";

export const VECTORS: readonly ContractVectors[] = [happiness, plaza];
export const OPS: readonly Op[] = VECTORS.flatMap(({ ops }) => ops);
