// An audit's way in to the comparison. Every audit loads this file, so the rest loads on demand.
import {
  Scope,
  type Audit,
  type CheckedClause,
  type Exchange,
  type Occasion,
  type Outcome,
} from "../../../contract.js";
import type { Edition } from "./copy.js";

/** Under a tenth of the shorter contract. Such a reply stands in for the text, as a test double's does. */
const SHORTEST_EDITION = 2048;

const eachCopy = new Scope<Occasion & { readonly contract: string; readonly outcome: Outcome }>();

export function editionClause(contract: string, sources: readonly string[]): CheckedClause {
  return {
    id: `${contract}.discovery.edition`,
    summary: "The contract that a service serves is the edition that these clauses were written from.",
    sources,
    needs: ["exchange"],
    basis: "drift",
    severity: "medium",
    remedy: "Save the reply's body as contract.json, and run: wireproof contract check contract.json",
    rules: [eachCopy.always("server", (copy) => (copy.contract === contract ? copy.outcome : undefined))],
  };
}

/** For an exchange that asked for the contract. */
export function judgeCopy(
  loadEdition: () => Promise<{ EDITION: Edition }>,
  { at, origin, reply }: Exchange,
  audit: Pick<Audit, "judge" | "count" | "later">,
): void {
  if (reply?.status !== 200) return;
  const { state, text } = reply.body;
  const skip = (): void => audit.count("served_contracts_not_compared");
  // A recorder leaves U+FFFD where it could not decode a byte.
  if (state === "damaged" || text.length < SHORTEST_EDITION || text.includes("\ufffd")) return skip();
  audit.later(Promise.all([import("./judge-served.js"), loadEdition()]), ([{ judgeServed }, { EDITION }]) => {
    const outcome = judgeServed(EDITION, text, origin);
    if (!outcome) return skip();
    audit.count("served_contracts_compared");
    audit.judge(eachCopy, { at, contract: EDITION.name, outcome });
  });
}
