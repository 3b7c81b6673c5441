import type { Clause } from "../../core/clause.js";
import type { Remainder } from "../../core/accounting.js";
import type { Difference } from "./compare.js";
import type { Digests } from "./digests.js";

/** What the catalog records of the published file that it was written from. */
export interface Edition {
  readonly name: string;
  readonly title: string;
  readonly digests: Digests;
  readonly clauses: readonly Clause[];
  readonly remainder: Remainder;
  /** Whether a document calls itself this contract, of whatever version. */
  isMarked(document: object): boolean;
  /** The origin that the published file names. */
  readonly origin: string;
  /** The origin that a copy gives as its service's own, if it has a member for that. */
  originIn?(document: object): unknown;
  /** Whether two lawful services, or two requests to one, may differ so. */
  mayVary?(difference: Difference, all: readonly Difference[], document: object): boolean;
}
