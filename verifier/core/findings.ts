// Merges breaches by cause. Their level waits for the end, when each recorder has been seen whole.
import type { Evidence, Finding, Level } from "../../reports/report.schema.js";
import { getOrCreate, groupBy } from "../base/collections.js";
import { WireproofError } from "../base/errors.js";
import { LIMITS } from "../base/limits.js";
import { compare } from "../base/sorted.js";
import { recordingOf, type Place } from "../formats/exchange.js";
import type { Habit } from "../formats/habits.js";
import { PREMISES, type Citation, type Premise, type PremiseText } from "./claim.js";
import { adviceOf, forParty, SEVERITIES, type CheckedClause, type Party } from "./clause.js";
import { comparePlaces } from "./event.js";
import type { Breach } from "./outcome.js";
import type { Grounds, Scales, Weight } from "./weigh.js";

const MOST_EVIDENCE = 20;
const MOST_CALLERS = 20;

const NOT_STATED: Partial<Record<NonNullable<CheckedClause["basis"]>, string>> = {
  inferred: "The contract implies this duty, and does not state it.",
  drift: "Nobody is at fault: the contract itself seems to have changed.",
};

/** One occasion on which a rule found a breach. */
export interface Instance {
  readonly breach: Breach;
  readonly at: Place;
  readonly caller: string | undefined;
  /** The other exchanges that its proof rests on. */
  readonly support: readonly Citation[];
}

interface Occasions {
  readonly clause: CheckedClause;
  readonly party: Party;
  /** The earliest, whose values the finding shows. */
  first: Instance;
  count: number;
  readonly evidence: Citation[];
  readonly callers: string[];
}

/** Breaches that are bound to get one level. */
type Batch = Occasions & { readonly grounds: Grounds };

/** All the occasions of one cause. */
export type Cause = Occasions & Extract<Weight, { level: Level }> & { readonly grounds: Grounds[] };

/** Breaches that a recorder's habit explains. */
export interface SetAside extends Pick<Occasions, "clause" | "party" | "count" | "first"> {
  readonly habit: Habit;
  readonly wasAccusation: boolean;
}

function citationOf({ at, breach: { pointer, marks } }: Instance): Citation {
  return { at, pointer: (typeof marks === "object" ? marks[0] : undefined) ?? pointer };
}

function compareCitations(a: Citation, b: Citation): number {
  return comparePlaces(a.at, b.at) || compare(b.pointer ?? "", a.pointer ?? "");
}

/** Keeps a short list sorted, without repeats, and no longer than `most`. */
function keepLeast<T>(list: T[], item: T, order: (a: T, b: T) => number, most: number): void {
  const later = list.findIndex((other) => order(item, other) <= 0);
  if (later >= 0 && order(item, list[later] as T) === 0) return;
  list.splice(later < 0 ? list.length : later, 0, item);
  list.length = Math.min(list.length, most);
}

function merge(
  into: Occasions,
  { first, count, evidence, callers }: Omit<Occasions, "clause" | "party">,
): void {
  into.count += count;
  if (comparePlaces(first.at, into.first.at) < 0) into.first = first;
  for (const caller of callers) keepLeast(into.callers, caller, compare, MOST_CALLERS);
  for (const citation of evidence) keepLeast(into.evidence, citation, compareCitations, MOST_EVIDENCE);
}

/** Each client is its own culprit, while a server's fault is one fault whoever met it. */
function causeKey({ id, basis }: CheckedClause, party: Party, { breach, caller }: Instance): string {
  return [id, party, party === "client" && basis !== "advisory" ? caller : "", breach.message].join("\n");
}

/** What is proven stands above what is not, and within each, the greater harm. */
function rankOf({ level, isUnproven, clause, party }: Cause): number {
  const grade = ["violation", "unproven", "warning", "advisory"].indexOf(isUnproven ? "unproven" : level);
  return grade * SEVERITIES.length + SEVERITIES.indexOf(adviceOf(clause, party).severity);
}

function keyOfPremise(premise: Premise): string {
  if (premise.name === "reading") return premise.why;
  return premise.name === "fact" ? premise.text.statement : Object.values(premise).join();
}

/** A report without the rest could pass a gate that they would fail, so there is none. */
function tooManyFindings({ id }: CheckedClause): WireproofError {
  const cause = `the audit passed the limit of ${LIMITS.findings} findings, the last under ${id}`;
  return new WireproofError("limit-exceeded", `${cause}; audit less traffic at a time`);
}

export class Findings {
  private readonly batches = new Map<string, Batch>();

  add(party: Party, instance: Instance, grounds: Grounds): void {
    const { clause, recorders, premises, side, part, header, isInWhole, handling, about } = grounds;
    const recordings = recorders.map(({ first }) => recordingOf(first));
    const key = [
      causeKey(clause, party, instance),
      recordings,
      premises.map(keyOfPremise),
      side,
      part,
      header,
      isInWhole,
      handling,
      about,
      grounds.circumstances,
    ];
    const batch = getOrCreate(this.batches, key.join("\n"), () => {
      return { clause, party, grounds, first: instance, count: 0, evidence: [], callers: [] };
    });
    if (this.batches.size > LIMITS.findings) throw tooManyFindings(clause);
    const { caller } = instance;
    const evidence = [citationOf(instance)];
    merge(batch, { first: instance, count: 1, evidence, callers: caller ? [caller] : [] });
  }

  grounds(): Grounds[] {
    return [...this.batches.values()].map(({ grounds }) => grounds);
  }

  /** The causes come gravest first, then by clause, then by first evidence. */
  weighOn(scales: Scales): { causes: Cause[]; setAside: SetAside[] } {
    const causes = new Map<string, Cause>();
    const setAside: SetAside[] = [];
    for (const batch of this.batches.values()) {
      const { clause, party, first, count, grounds } = batch;
      const weight = scales.weigh(grounds);
      if (!weight.level) {
        setAside.push({ clause, party, count, first, ...weight });
        continue;
      }
      const key = [causeKey(clause, party, first), weight.level, weight.isUnproven].join("\n");
      const known = causes.get(key);
      const cause = known ?? {
        clause,
        party,
        first,
        count: 0,
        evidence: [],
        callers: [],
        grounds: [],
        ...weight,
      };
      merge(cause, batch);
      cause.grounds.push(grounds);
      // A finding lists the premises of the occasion that it shows.
      causes.set(key, cause.first === first ? { ...cause, ...weight } : cause);
    }
    const sorted = [...causes].sort(
      ([keyA, a], [keyB, b]) =>
        rankOf(a) - rankOf(b) ||
        compare(a.clause.id, b.clause.id) ||
        comparePlaces(a.first.at, b.first.at) ||
        compare(keyA, keyB),
    );
    setAside.sort((a, b) => comparePlaces(a.first.at, b.first.at));
    return { causes: sorted.map(([, cause]) => cause), setAside };
  }
}

function textsOf(premises: readonly Premise[]): (PremiseText & { name: string })[] {
  const texts = premises.flatMap((premise) => {
    if (premise.name === "reading" || premise.name === "keys") return [];
    return { name: premise.name, ...(premise.name === "fact" ? premise.text : PREMISES[premise.name]) };
  });
  return [...new Map(texts.map((text) => [text.statement, text])).values()];
}

/** Why a warning is no violation. */
function doubtOf({ clause, unshown, isUnproven }: Cause): string {
  const readings = unshown.flatMap((premise) => (premise.name === "reading" ? premise.why : []));
  const unstated =
    readings.length > 0 ? [...new Set(readings)].join(" ") : NOT_STATED[clause.basis ?? "stated"];
  if (unstated) return unstated;
  return isUnproven
    ? "The contract states the duty, and the capture does not show all that the proof needs."
    : "The inputs are declared a sample, so a request that they lack may explain it.";
}

/** The kinds of occasion on which it showed, and each again with any circumstance that it never showed without. */
function occasionsOf(grounds: readonly Grounds[]): string[] {
  const kinds = [...groupBy(grounds, ({ about }) => about)].flatMap(([about, own]) => {
    const constant = own[0]!.circumstances.filter((each) =>
      own.every(({ circumstances }) => circumstances.includes(each)),
    );
    return [about, ...constant.map((each) => `${about} ${each}`)];
  });
  return kinds.sort();
}

export function present(
  cause: Cause,
  locate: (citation: Citation) => Evidence,
  marks: readonly string[],
  diagnosis: string | undefined,
): Finding {
  const { clause, level, party, callers, grounds } = cause;
  const { breach } = cause.first;
  const { severity, remedy } = adviceOf(clause, party);
  const [unshown, vouched] = [textsOf(cause.unshown), textsOf(cause.vouched)];
  const isKeyed = grounds.every(({ premises }) => premises.some(({ name }) => name === "keys"));
  return {
    clause: clause.id,
    sources: [...clause.sources],
    level,
    ...(cause.isUnproven && { unproven: true }),
    severity,
    party,
    message: breach.message,
    caller: callers.length === 1 ? (callers[0] as string) : "",
    callers,
    ...(breach.expected !== undefined && { expected: breach.expected }),
    ...(breach.observed !== undefined && { observed: breach.observed }),
    ...(diagnosis !== undefined && { diagnosis }),
    remedy: forParty(breach.remedy, party) ?? remedy,
    ...(level === "warning" && { doubt: doubtOf(cause) }),
    ...(unshown.length > 0 && { premises: unshown }),
    ...(vouched.length > 0 && { assumption: vouched.map(({ statement }) => statement).join(" ") }),
    ...(isKeyed && { keyed: true }),
    occasions: occasionsOf(grounds),
    count: cause.count,
    evidence: evidenceOf(cause).map(({ role, ...citation }) => {
      const [pointer = citation.pointer, ...others] = role === "first" ? marks : [];
      const beside = others.map((each) => locate({ ...citation, pointer: each }).pointer);
      return {
        ...locate({ ...citation, pointer }),
        ...(beside.length > 0 && { beside }),
        ...(role && { offending: true as const }),
      };
    }),
  };
}

/** The other exchanges that the first occasion's proof rests on. Those with a member to point at come first. */
export function supportOf({ first }: Cause): Citation[] {
  const support: Citation[] = [];
  const inOrder = first.support.toSorted(
    (a, b) => Number(!a.pointer) - Number(!b.pointer) || compareCitations(a, b),
  );
  for (const citation of inOrder) {
    const isRepeat = ({ at, pointer }: Citation): boolean =>
      comparePlaces(at, citation.at) === 0 && (!citation.pointer || pointer === citation.pointer);
    if (!support.some(isRepeat) && support.push(citation) === MOST_EVIDENCE / 2) break;
  }
  return support;
}

/** The first occasion and its proof, then as many further occasions as fit, earliest first. Context has no `role`. */
export function evidenceOf(cause: Cause): (Citation & { readonly role?: "first" | "further" })[] {
  const first = { ...citationOf(cause.first), role: "first" as const };
  const further = cause.evidence
    .filter((citation) => compareCitations(citation, first) !== 0)
    .map((citation) => ({ ...citation, role: "further" as const }));
  const proof = supportOf(cause).map(
    (citation) => [first, ...further].find(({ at }) => comparePlaces(at, citation.at) === 0) ?? citation,
  );
  return [...new Set([first, ...proof, ...further])]
    .slice(0, MOST_EVIDENCE)
    .sort((a, b) => comparePlaces(a.at, b.at));
}
