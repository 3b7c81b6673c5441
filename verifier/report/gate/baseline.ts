// Compares a report's findings with those of an earlier one.
import type { Finding, Report } from "../../../reports/report.schema.js";
import type { GateBaseline, GoneFinding } from "../../../reports/statement.schema.js";
import { append, groupBy } from "../../base/collections.js";
import { agentsOf, causeOf, dutyKey, fullLevelOf, rowsByDuty } from "../findings.js";

export interface Baseline {
  readonly sha256: string;
  readonly report: Report;
}

/** One fault of one culprit. It has two findings where the capture proves only some of its occasions. */
interface Fault {
  readonly findings: readonly Finding[];
  readonly first: Finding;
  readonly duty: string;
  readonly culprit: string;
  /** The kinds of occasion on which it showed. None, if its report does not say. */
  readonly occasions: readonly string[];
}

/** No kind of occasion has this name. */
const ANY_OCCASION = "\n";
/** Nor this, under which every earlier fault waits for a later one that names no kind. */
const SOME_OCCASION = "\n\n";

/** The closest likeness first. Test identities change from run to run, and messages from release to release. */
const LIKENESSES: readonly ((fault: Fault) => string[])[] = [
  ({ first, culprit }) => [first.message, culprit],
  ({ first }) => [first.message],
  ({ culprit }) => [culprit],
  () => [],
];

/** Each client is its own culprit, while a server's fault is one fault whoever met it. */
function culpritOf({ party, level, caller }: Finding): string {
  return party === "client" && level !== "advisory" ? caller : "";
}

function faultsOf({ findings }: Report): Fault[] {
  return [...groupBy(findings, (each) => `${causeOf(each)}\n${culpritOf(each)}`).values()].map((own) => {
    const first = own[0] as Finding;
    const occasions = [...new Set(own.flatMap((each) => each.occasions ?? []))];
    return {
      findings: own,
      first,
      duty: dutyKey(first.clause, first.party),
      culprit: culpritOf(first),
      occasions,
    };
  });
}

function placesOf({ duty, occasions }: Fault): string[] {
  return occasions.map((kind) => `${duty}\n${kind}`);
}

/** Without their circumstances, in which a fault may show or not by chance. */
function bareKindsOf({ occasions }: Fault): string[] {
  return occasions.filter((each) => !occasions.some((kind) => each.startsWith(`${kind} `)));
}

/** The faults that show on a kind of occasion where the baseline had only passes. They are new, whatever else is alike. */
function spreading(now: readonly Fault[], before: readonly Fault[], baseline: Report): Set<Fault> {
  const rows = rowsByDuty(baseline);
  const broken = new Set(before.flatMap(placesOf));
  const wasKept = (duty: string, kind: string): boolean =>
    !broken.has(`${duty}\n${kind}`) && (rows.get(duty)?.passed_on?.includes(kind) ?? false);
  return new Set(now.filter((fault) => bareKindsOf(fault).some((kind) => wasKept(fault.duty, kind))));
}

/** Pairs faults one to one, by clause, party and kind of occasion, so that a fault too many is new. */
function pair(before: readonly Fault[], now: readonly Fault[]): Set<Fault> {
  const paired = new Set<Fault>();
  for (const likeness of LIKENESSES) {
    const keyOf = (fault: Fault, kind: string): string =>
      [fault.duty, fullLevelOf(fault.first), kind, ...likeness(fault)].join("\n");
    const waiting = new Map<string, Fault[]>();
    for (const fault of before)
      for (const kind of [...(fault.occasions.length > 0 ? fault.occasions : [ANY_OCCASION]), SOME_OCCASION])
        append(waiting, keyOf(fault, kind), fault);

    for (const fault of now) {
      for (const kind of fault.occasions.length > 0 ? [...fault.occasions, ANY_OCCASION] : [SOME_OCCASION]) {
        const partners = waiting.get(keyOf(fault, kind)) ?? [];
        while (!paired.has(fault) && partners.length > 0) {
          const partner = partners.pop() as Fault;
          if (!paired.has(partner)) paired.add(partner).add(fault);
        }
      }
    }
  }
  return paired;
}

/** An audit without keys hides some findings, and one that is narrowed to some agents hides the others'. */
function couldShow(finding: Finding, { options: { keys, callers } }: Report): boolean {
  const isInScope = !callers || agentsOf(finding).every((agent) => callers.includes(agent));
  return isInScope && (keys || !finding.keyed);
}

/** The later audit lacks evidence that the earlier one had, so the very same faults could be out of its sight. */
function seesLess(report: Report, before: Report): boolean {
  const [lacks = [], lacked = []] = [report, before].map(({ shortfalls = [] }) =>
    shortfalls.flatMap(({ name, clauses = [""] }) => clauses.map((clause) => `${name} ${clause}`)),
  );
  const lostProfile = !!before.options.profile_sha256 && !report.options.profile_sha256;
  return lostProfile || lacks.some((each) => !lacked.includes(each));
}

/** A fault that is gone is fixed only if each kind of occasion on which it showed came up again, and passed. */
function sortOut(
  gone: readonly Fault[],
  now: readonly Fault[],
  report: Report,
  before: Report,
): Omit<GateBaseline, "sha256"> {
  const rows = seesLess(report, before) ? undefined : rowsByDuty(report);
  // Another client may still have the fault, or it may have sunk to a warning.
  const stillSeen = new Set(now.flatMap(placesOf));
  const lists = { fixed: [] as GoneFinding[], not_tried_again: [] as GoneFinding[] };
  for (const fault of gone) {
    const { clause, party, level, message } = fault.first;
    if (level === "advisory" || placesOf(fault).some((place) => stillSeen.has(place))) continue;
    const passed =
      (fault.findings.every((each) => couldShow(each, report)) && rows?.get(fault.duty)?.passed_on) || [];
    const occasions = fault.occasions.filter((kind) => !passed.includes(kind));
    if (fault.occasions.length > 0 && occasions.length === 0)
      lists.fixed.push({ clause, party, level, message });
    else lists.not_tried_again.push({ clause, party, level, message, occasions });
  }
  return lists;
}

/** `known` holds the report's findings that the baseline has too. Given `callers`, only their gone findings are listed. */
export function compareWith(
  baseline: Baseline,
  report: Report,
  callers?: readonly string[],
): { known: Set<Finding>; summary: GateBaseline } {
  const [before, now] = [faultsOf(baseline.report), faultsOf(report)];
  const spread = spreading(now, before, baseline.report);
  const paired = pair(
    before,
    now.filter((fault) => !spread.has(fault)),
  );
  const isListed = ({ findings }: Fault): boolean =>
    !callers || findings.flatMap(agentsOf).some((agent) => callers.includes(agent));
  const gone = before.filter((fault) => !paired.has(fault) && isListed(fault));
  return {
    known: new Set(now.flatMap((fault) => (paired.has(fault) ? fault.findings : []))),
    summary: { sha256: baseline.sha256, ...sortOut(gone, now, report, baseline.report) },
  };
}
