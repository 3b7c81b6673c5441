// Compares a report that was made with secret keys against an audit without them. What only a key reveals is
// never the server's, so all that is set aside is the client's.
import { isDeepStrictEqual } from "node:util";
import type { ClauseResult, Finding, Report, Shortfall } from "../../../reports/report.schema.js";
import { isChecked, type CheckedClause } from "../../core/clause.js";
import { clausesOf, type Contract } from "../../core/contract.js";
import { MOST_EXCERPTS, MOST_TIMELINES } from "../../core/excerpts.js";
import { aboutClauses, isDecided, outcomeOf } from "../../core/shortfalls.js";
import { verdictOf, type FullReport } from "../../core/verdicts.js";
import { placeKey } from "../../formats/exchange.js";
import { reportDifferences, type Difference } from "./differences.js";

/** What an audit without the secret keys can neither confirm nor refute. */
export interface Unreproduced {
  /** The clauses whose row for the client depends on keys. */
  readonly clauses: readonly string[];
  readonly findings: readonly Finding[];
  /** How many of the report's excerpts those findings may have shaped. */
  readonly excerpts: number;
}

/** By id. */
type Catalog = ReadonlyMap<string, CheckedClause>;

function needsKeys(clause: string, party: string, catalog: Catalog): boolean {
  return party === "client" && (catalog.get(clause)?.needs.includes("keys") ?? false);
}

function restsOnKeys({ clause, party, keyed }: Finding, catalog: Catalog): boolean {
  return (
    party === "client" && (catalog.get(clause)?.keyed ? keyed === true : needsKeys(clause, party, catalog))
  );
}

function mayBeReplaced(finding: Finding, keyed: readonly Finding[], catalog: Catalog): boolean {
  const { clause, party, caller } = finding;
  if (party !== "client" || catalog.get(clause)?.keyed !== "replaces") return false;
  return keyed.some((other) => other.clause === clause && other.caller === caller);
}

/** A row that keys decide must still agree with the catalog, and with its own report's findings. */
function expectedRow(keyless: ClauseResult, { clauses, findings }: Report): ClauseResult {
  const { id, party, summary, sources } = keyless;
  const signed = clauses.find((row) => row.id === id && row.party === party) ?? keyless;
  const occasions = (level: string): number =>
    findings
      .filter((finding) => finding.clause === id && finding.party === party && finding.level === level)
      .reduce((sum, { count }) => sum + count, 0);
  const counts = { ...signed.counts, violated: occasions("violation"), warned: occasions("warning") };
  return { ...signed, summary, sources, counts, verdict: verdictOf(counts) };
}

/** Keys may add to a shortfall, or take from it, only the clauses that they decide. */
function expectedShortfalls(
  keyless: readonly Shortfall[],
  { shortfalls = [] }: Report,
  left: readonly string[],
): Shortfall[] {
  const leaving = (all: readonly Shortfall[], ids: readonly string[]): Shortfall[] =>
    all.flatMap((each) =>
      each.clauses
        ? aboutClauses(
            each.name,
            each.clauses.filter((id) => !ids.includes(id)),
          )
        : each,
    );
  return isDeepStrictEqual(leaving(shortfalls, left), leaving(keyless, left))
    ? leaving(shortfalls, [])
    : [...keyless];
}

/** In a full report, one more finding displaces the excerpts and timelines of others. */
function isFull({ exchanges = [], findings }: Report): boolean {
  return (
    exchanges.length >= MOST_EXCERPTS || findings.filter(({ timeline }) => timeline).length >= MOST_TIMELINES
  );
}

function without(
  report: Report,
  aside: ReadonlySet<Finding>,
  allExcerpts: boolean,
  contracts: readonly Contract[],
): Report {
  const places = [...aside].flatMap(({ evidence, timeline = [] }) => [...evidence, ...timeline]);
  const cited = new Set(places.map(placeKey));
  return {
    ...report,
    findings: report.findings
      .filter((finding) => !aside.has(finding))
      .map((finding) => (allExcerpts ? { ...finding, timeline: [] } : finding)),
    exchanges: report.exchanges?.filter((excerpt) => !allExcerpts && !cited.has(placeKey(excerpt))),
    notes: report.notes.filter((note) => !contracts.some(({ keys }) => note === keys?.unusedNote)),
  };
}

export function compareWithoutKeys(
  signed: Report,
  keyless: FullReport,
  contracts: readonly Contract[],
): { differences: Difference[]; left: Unreproduced } {
  const checked = clausesOf(contracts).filter(isChecked);
  const catalog = new Map(checked.map((clause) => [clause.id, clause]));
  const keyed = signed.findings.filter((each) => restsOnKeys(each, catalog));
  const replaced = [...signed.findings, ...keyless.findings].filter((each) =>
    mayBeReplaced(each, keyed, catalog),
  );
  const aside = new Set([...keyed, ...replaced]);
  const isLeft = ({ id, party }: ClauseResult): boolean =>
    needsKeys(id, party, catalog) ||
    keyed.some((finding) => finding.clause === id && finding.party === party);

  const clauses = keyless.clauses.map((row) => (isLeft(row) ? expectedRow(row, signed) : row));
  const left = keyless.clauses.filter(isLeft).map(({ id }) => id);
  const open = keyless.shortfalls.filter(
    ({ name }) => name !== "nothing-decided" || !clauses.some(isDecided),
  );
  const shortfalls = expectedShortfalls(open, signed, left);
  const expected: Report = {
    ...keyless,
    options: { ...keyless.options, keys: true },
    outcome: outcomeOf(
      [
        ...keyless.findings.filter((each) => !aside.has(each)),
        ...signed.findings.filter((each) => aside.has(each)),
      ],
      shortfalls,
    ),
    insufficient: shortfalls.map(({ reason }) => reason),
    shortfalls,
    clauses,
  };
  const allExcerpts = keyed.length > 0 && (isFull(signed) || isFull(keyless));
  const compared = without(signed, aside, allExcerpts, contracts);
  // A finding of a contract that the inputs never touch has no row, and no key could reveal it.
  const strays = keyed.filter(
    ({ clause }) => !clauses.some(({ id, party }) => id === clause && party === "client"),
  );
  compared.findings.push(...strays);
  return {
    differences: reportDifferences(compared, without(expected, aside, allExcerpts, contracts)),
    left: {
      clauses: left,
      findings: signed.findings.filter((finding) => aside.has(finding)),
      excerpts: (signed.exchanges?.length ?? 0) - (compared.exchanges?.length ?? 0),
    },
  };
}
