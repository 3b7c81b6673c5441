import type { SignatureWaiver, Waiver } from "../../../policies/policy.schema.js";
import type { Finding, Report } from "../../../reports/report.schema.js";
import type { Timed } from "./policy-file.js";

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

export interface Waived<Item> {
  readonly granted: Map<Item, { reason: string; expires: string }>;
  /** Waivers that have expired or match nothing. */
  readonly complaints: string[];
}

export function coversFinding({ clause, party, caller, message = "" }: Waiver, finding: Finding): boolean {
  return (
    fits(finding.clause, clause) &&
    finding.party === (party ?? finding.party) &&
    finding.caller === (caller ?? finding.caller) &&
    finding.message.includes(message)
  );
}

export function coversSignatures({ clause }: SignatureWaiver, id: string): boolean {
  return fits(id, clause);
}

/** The issue time is the caller's to set, but a report cannot be older than what it judges. */
export function waiverTime({ inputs, options }: Report, issued: Date): Date {
  const times = [options.at, ...inputs.map((input) => input.last_exchange)].map((time) =>
    Date.parse(time ?? ""),
  );
  return new Date(Math.max(issued.getTime(), ...times.filter(Number.isFinite)));
}

/** A stale waiver is a complaint, or it would lie in wait for the fault's return. */
export function applyWaivers<Kind extends SignatureWaiver, Item>(
  waivers: readonly Timed<Kind>[],
  items: readonly Item[],
  covers: (waiver: Kind, item: Item) => boolean,
  now: Date,
): Waived<Item> {
  const waived: Waived<Item> = { granted: new Map(), complaints: [] };
  for (const waiver of waivers) {
    const { clause, reason, expires, lapses } = waiver;
    const covered = items.filter((item) => covers(waiver, item));
    const name = `The waiver for ${clause} ("${reason}")`;
    if (now.getTime() >= lapses) waived.complaints.push(`${name} expired: it held until ${expires}.`);
    else if (covered.length === 0) waived.complaints.push(`${name} matches nothing, so remove it.`);
    else for (const item of covered) waived.granted.set(item, { reason, expires });
  }
  return waived;
}
