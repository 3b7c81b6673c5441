// What a policy tolerates for a time: findings, and shortfalls of evidence.
import type { ShortfallWaiver, Waiver } from "../../../policies/policy.schema.js";
import type { Finding, Report, Shortfall } from "../../../reports/report.schema.js";
import type { WaivedShortfall } from "../../../reports/statement.schema.js";
import { aboutClauses } from "../../core/shortfalls.js";
import type { FullReport } from "../../core/verdicts.js";
import type { Expiring } from "./policy-file.js";

interface Grant {
  readonly reason: string;
  readonly expires: string;
}

interface Waived<Item> {
  readonly granted: Map<Item, Grant>;
  /** Waivers that have expired or match nothing. */
  readonly complaints: string[];
}

/** Whether a clause id fits a policy's pattern, in which * stands for any text. */
export function fits(id: string, pattern: string): boolean {
  const [first = "", ...pieces] = pattern.split("*");
  const last = pieces.pop();
  if (last === undefined) return id === pattern;
  let rest = id.startsWith(first) ? id.slice(first.length) : undefined;
  for (const piece of pieces) {
    rest = rest?.includes(piece) ? rest.slice(rest.indexOf(piece) + piece.length) : undefined;
  }
  return rest?.endsWith(last) ?? false;
}

export function fitsAny(id: string, patterns: readonly string[]): boolean {
  return patterns.some((pattern) => fits(id, pattern));
}

/** The issue time is the caller's to set, but a report cannot be older than what it judges. */
export function waiverTime({ inputs, options }: Report, issued: Date): Date {
  const times = [options.at, ...inputs.map((input) => input.last_exchange)].map((time) =>
    Date.parse(time ?? ""),
  );
  return new Date(Math.max(issued.getTime(), ...times.filter(Number.isFinite)));
}

/** A stale waiver is a complaint, or it would lie in wait for the fault's return. In a narrowed report, an idle one may be for others. */
function apply<Kind extends Grant & { clause?: string; shortfall?: string }, Item>(
  waivers: readonly Expiring<Kind>[],
  items: readonly Item[],
  covers: (waiver: Kind, item: Item) => boolean,
  now: Date,
  { options }: Report,
): Waived<Item> {
  const waived: Waived<Item> = { granted: new Map(), complaints: [] };
  for (const waiver of waivers) {
    const { shortfall, clause, reason, expires, lapses } = waiver;
    const covered = items.filter((item) => covers(waiver, item));
    if (options.callers && covered.length === 0) continue;
    const name = `The waiver for ${[shortfall, clause].filter(Boolean).join(" under ")} ("${reason}")`;
    if (now.getTime() >= lapses) waived.complaints.push(`${name} expired: it held until ${expires}.`);
    else if (covered.length === 0) waived.complaints.push(`${name} matches nothing, so remove it.`);
    else for (const item of covered) waived.granted.set(item, { reason, expires });
  }
  return waived;
}

export function waiveFindings(
  waivers: readonly Expiring<Waiver>[],
  report: Report,
  now: Date,
): Waived<Finding> {
  const covers = ({ clause, party, caller, message = "" }: Waiver, finding: Finding): boolean =>
    fits(finding.clause, clause) &&
    finding.party === (party ?? finding.party) &&
    finding.caller === (caller ?? finding.caller) &&
    finding.message.includes(message);
  return apply(waivers, report.findings, covers, now, report);
}

/** A shortfall that is about clauses is waived clause by clause. */
export function waiveShortfalls(
  waivers: readonly Expiring<ShortfallWaiver>[],
  report: FullReport,
  now: Date,
): { granted: WaivedShortfall[]; complaints: string[] } {
  const parts = report.shortfalls.flatMap(({ name, clauses = [undefined] }) =>
    clauses.map((clause) => ({ shortfall: name, ...(clause && { clause }) })),
  );
  const { granted, complaints } = apply(
    waivers,
    parts,
    ({ shortfall, clause }, part) =>
      shortfall === part.shortfall && (!clause || (!!part.clause && fits(part.clause, clause))),
    now,
    report,
  );
  return { granted: [...granted].map(([part, grant]) => ({ ...part, ...grant })), complaints };
}

/** What the waivers leave of each shortfall. */
export function unwaived(shortfalls: readonly Shortfall[], granted: readonly WaivedShortfall[]): Shortfall[] {
  return shortfalls.flatMap((whole) => {
    const waived = granted.filter(({ shortfall }) => shortfall === whole.name).map(({ clause }) => clause);
    if (waived.length === 0) return whole;
    return aboutClauses(whole.name, whole.clauses?.filter((id) => !waived.includes(id)) ?? []);
  });
}
