import { firstFew } from "../../../base/words.js";
import { breach, PASS, type Outcome } from "../../../contract.js";
import { REPLY_BODY } from "../reading/content.js";
import { affectedClauses, impactsOf, readCopy, tally, type Copy, type Edition } from "./copy.js";

const MOST_NAMED = 20;
const ORIGIN_FORM = /^https?:\/\/[^/\s]+$/;

/** Another deployment may put its own origin wherever the published file has the service's. */
function readAtOrigin(edition: Edition, text: string, origin: string): Copy | undefined {
  const copy = readCopy(text, [edition]);
  if (typeof copy === "string") return undefined;
  if (origin === edition.origin) return copy;
  const stated = edition.originIn?.(copy.document);
  const own =
    typeof stated === "string" && ORIGIN_FORM.test(stated) && stated !== edition.origin ? stated : origin;
  const rehomed = readCopy(text, [edition], (value) => value.replaceAll(own, edition.origin));
  return typeof rehomed !== "string" && rehomed.differences.length < copy.differences.length ? rehomed : copy;
}

/** Undefined for a body that is no copy. The warning holds counts and clause ids, and nothing of the reply. */
export function outcomeOfCopy(edition: Edition, text: string, origin: string): Outcome | undefined {
  const copy = readAtOrigin(edition, text.replace(/^\ufeff/, ""), origin);
  if (!copy) return undefined;
  const impacts = impactsOf(copy).filter(({ varies }) => !varies);
  if (impacts.length === 0) return PASS;
  const clauses = firstFew(affectedClauses(impacts), MOST_NAMED).join(", ");
  return breach({
    message:
      `The served contract is not the edition that wireproof judges by: ${tally(impacts)}. ` +
      (clauses ? `These clauses may be out of date: ${clauses}.` : "No clause rests on what differs."),
    pointer: REPLY_BODY,
  });
}

/** Clients fetch the same text again and again, so each contract's latest answer is kept. */
const latest = new Map<Edition, { text: string; origin: string; outcome: Outcome | undefined }>();

export function judgeServed(edition: Edition, text: string, origin: string): Outcome | undefined {
  const known = latest.get(edition);
  if (known?.text === text && known.origin === origin) return known.outcome;
  const outcome = outcomeOfCopy(edition, text, origin);
  latest.set(edition, { text, origin, outcome });
  return outcome;
}
