import type { Evidence, Finding, Level, ReportOptions } from "../../reports/report.schema.js";
import { WireproofError } from "../base/errors.js";
import { LIMITS } from "../capture/limits.js";
import type { CheckedClause, Party } from "./clause.js";
import { getOrCreate } from "./collections.js";
import type { Breach, Citation } from "./outcome.js";
import type { Occasion } from "./rule.js";
import { compare } from "./sorted.js";
import { compareLocators } from "./timeline.js";

export type Coverage = ReportOptions["coverage"];

const MOST_EVIDENCE = 20;
const MOST_CALLERS = 20;

const ASSUMPTIONS: Record<Coverage, string> = {
  callers: "The input holds all of this caller's own requests between its first and last exchange there.",
  complete: "The inputs hold all of the service's traffic from an empty start, as --complete declares.",
  sampled: "No request of this caller is missing here, which --sampled does not promise.",
};

/** All the occasions of one cause. */
export interface Cause {
  readonly clause: CheckedClause;
  readonly party: Party;
  readonly level: Level;
  /** The earliest occasion, whose values the finding shows. */
  first: { readonly breach: Breach; readonly occasion: Occasion };
  count: number;
  readonly evidence: Citation[];
  readonly callers: string[];
}

function compareCitations(a: Citation, b: Citation): number {
  return compareLocators(a.at, b.at) || compare(b.pointer ?? "", a.pointer ?? "");
}

/** Keeps a short list sorted, without repeats, and no longer than `most`. */
function keepLeast<T>(list: T[], item: T, order: (a: T, b: T) => number, most: number): void {
  const later = list.findIndex((other) => order(item, other) <= 0);
  if (later >= 0 && order(item, list[later] as T) === 0) return;
  list.splice(later < 0 ? list.length : later, 0, item);
  list.length = Math.min(list.length, most);
}

/** A report without the rest could pass a gate that they would fail, so there is none. */
function tooManyFindings({ id }: CheckedClause): WireproofError {
  const cause = `the audit passed the limit of ${LIMITS.findings} findings, the last under ${id}`;
  return new WireproofError("limit-exceeded", `${cause}; audit less traffic at a time`);
}

/** Merges breaches by cause. */
export class Findings {
  private readonly causes = new Map<string, Cause>();

  constructor(private readonly coverage: Coverage) {}

  add(clause: CheckedClause, party: Party, breach: Breach, occasion: Occasion): Level {
    const level = this.levelOf(clause, breach);
    // Each client is its own culprit, while a server's fault is one fault whoever met it.
    const culprit = party === "client" && level !== "advisory" ? occasion.caller : "";
    const key = [clause.id, party, level, culprit, breach.message, breach.assumes].join("\n");
    const first = { breach, occasion };
    const cause = getOrCreate(this.causes, key, () => {
      return { clause, party, level, first, count: 0, evidence: [], callers: [] };
    });
    if (this.causes.size > LIMITS.findings) throw tooManyFindings(clause);
    cause.count++;
    if (compareLocators(occasion.at, cause.first.occasion.at) < 0) cause.first = first;
    if (occasion.caller) keepLeast(cause.callers, occasion.caller, compare, MOST_CALLERS);
    keepLeast(cause.evidence, { at: occasion.at, pointer: breach.pointer }, compareCitations, MOST_EVIDENCE);
    return level;
  }

  /** By clause, then by first evidence. */
  sorted(): Cause[] {
    return [...this.causes]
      .sort(
        ([keyA, a], [keyB, b]) =>
          compare(a.clause.id, b.clause.id) ||
          compareLocators(a.first.occasion.at, b.first.occasion.at) ||
          compare(keyA, keyB),
      )
      .map(([, cause]) => cause);
  }

  present(cause: Cause, locate: (citation: Citation) => Evidence): Finding {
    const { breach } = cause.first;
    const diagnosis = breach.diagnose?.();
    const remedy = breach.remedy ?? cause.clause.remedy;
    return {
      clause: cause.clause.id,
      sources: [...cause.clause.sources],
      level: cause.level,
      party: cause.party,
      message: breach.message,
      caller: cause.callers.length === 1 ? (cause.callers[0] as string) : "",
      callers: cause.callers,
      ...(breach.expected !== undefined && { expected: breach.expected }),
      ...(breach.observed !== undefined && { observed: breach.observed }),
      ...(diagnosis !== undefined && { diagnosis }),
      ...(remedy !== undefined && { remedy }),
      ...(breach.assumes && { assumption: ASSUMPTIONS[this.coverage] }),
      count: cause.count,
      evidence: evidenceOf(cause).map((citation) => ({
        ...locate(citation),
        ...(cause.evidence.includes(citation) && { offending: true as const }),
      })),
    };
  }

  private levelOf({ basis = "stated" }: CheckedClause, { proven, assumes }: Breach): Level {
    if (basis === "advisory") return "advisory";
    return basis === "stated" && proven && !(assumes && this.coverage === "sampled")
      ? "violation"
      : "warning";
  }
}

/** The first occasion's whole proof, then as many further occasions as fit, earliest first. */
export function evidenceOf({ first, evidence }: Cause): Citation[] {
  const support: Citation[] = [];
  for (const citation of first.breach.alongside ?? []) {
    if (!citation) continue;
    const cited = evidence.find(({ at }) => compareLocators(at, citation.at) === 0);
    keepLeast(support, cited ?? citation, compareCitations, MOST_EVIDENCE / 2);
  }
  const occasions = evidence.filter((citation) => !support.includes(citation));
  return [...occasions.slice(0, MOST_EVIDENCE - support.length), ...support].sort(compareCitations);
}
