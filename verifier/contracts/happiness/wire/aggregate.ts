import { oncePer } from "../../../base/collections.js";
import {
  holdsArray,
  holdsBoolean,
  holdsInteger,
  memberAt,
  named,
  pathOf,
  type Member,
} from "../../../base/members.js";
import { timeOf } from "../../../base/time.js";
import type { HappinessProfile } from "../../../settings/profile.schema.js";
import { weekIn, type Found } from "./record.js";

export const MINIMUM_COHORT = 3;
/** An error's code that says that the cohort is too small. */
export const TOO_FEW =
  /cohort_(too_small|not_met|below)|(small|minimum)_cohort|too_few|not_enough|insufficient_(data|cohort|agents|particip|contrib)/i;
export const TOTAL_NAME = "total_contributed_checkins";

/** The counts of agents who were blocked, reworked repeatedly, and felt urgent pressure. */
const SIGNALS = [
  ["blocked", /block/i],
  ["repeated_rework", /rework/i],
  ["urgent_runway", /urgent|runway|pressure/i],
] as const;
const PARTICIPANTS = /particip|agent|contributor|cohort|distinct/i;
const MINIMUM = /min(imum)?(_|[A-Z]|\/|$)|Min|threshold|required|floor|needed|at_?[Ll]east$|\/k$/;
/** Beside the minimum, how far the cohort has come towards it. */
const PROGRESS = /current|actual|so_?far|^(have|count|participants|agents)$|(agents|more|still)_?needed/i;
const BREAKDOWN =
  /(^|[_/])(by|per)(_|[A-Z])|[a-z](By|Per)[A-Z]|breakdown|split|segment|cohorts|combin|histogram|distribution|cross/;
/** One number for all agents, such as `weight_per_agent`, which counts no cohort. */
const RATE = /(^|_)per_|[a-z]Per[A-Z]/;
/** The bands that no published signal counts. */
const OTHER_BAND = /(rework|runway|pressure)\w*[/_](none|watch|comfortable|unknown)$/i;
const NO_COUNT = /version|schema|status|\/v$|ttl|age$|seconds|retention|retained|limitation/i;

export interface Aggregate {
  readonly isPublished: boolean;
  readonly week: Found<string> | undefined;
  readonly total: Member<number> | undefined;
  readonly participants: Member<number> | undefined;
  /** All three, or none when they cannot be located. */
  readonly signals: readonly Member<number>[];
  /** The signals are in the order blocked, rework, urgent; otherwise their order is unknown. */
  readonly signalsAreNamed: boolean;
  /** Counts of narrower cohorts than the three signals. */
  readonly splits: readonly Member<number>[];
  /** Integers that are none of the above, nor the minimum cohort or a version. */
  readonly otherIntegers: readonly Member<number>[];
}

function only<T>(items: readonly T[]): T | undefined {
  return items.length === 1 ? items[0] : undefined;
}

/** Integers that may count something. The stated minimum does not. */
function countsIn(members: readonly Member[]): Member<number>[] {
  const integers = members
    .filter(holdsInteger)
    .filter(
      (member) =>
        member.name !== TOTAL_NAME && timeOf(member.value) === undefined && !NO_COUNT.test(pathOf(member)),
    );
  const isProgress = ({ name, value }: Member<number>): boolean =>
    value < MINIMUM_COHORT && PROGRESS.test(name);
  const counts = integers.filter((member) => !MINIMUM.test(pathOf(member)) || isProgress(member));
  // With no name that tells the minimum, a 3 stands for it when it is alone or the fifth integer.
  const threes = counts.filter(({ value }) => value === MINIMUM_COHORT);
  const unnamedMinimum =
    [1, 5].includes(counts.length) &&
    counts.length === integers.length &&
    (threes.find(({ name }) => /cohort/i.test(name)) ?? threes.at(-1));
  return counts.filter((member) => member !== unnamedMinimum);
}

/** How many of the three signals these words name. */
export function signalsIn(words: string): number {
  return SIGNALS.filter(([, name]) => name.test(words)).length;
}

/** The object of all three signals may have any name, such as `work_pressure`, unless it lies within one signal. */
const holdsTheSignals = oncePer(
  ({ value, parent }: Member) =>
    signalsIn(Object.keys(value as object).join(" ")) === SIGNALS.length &&
    !(parent && signalsIn(pathOf(parent))),
);

function isSentence(value: unknown): boolean {
  return typeof value === "string" && value.split(" ", 7).length > 6;
}

/** How many signals a count is about, by its path and by the labels beside it in a row. */
function signalsOf(count: Member): number {
  const row = count.parent?.parent && holdsArray(count.parent.parent) ? (count.parent.value as object) : {};
  const labels = Object.entries(row).flatMap(([name, value]) =>
    typeof value === "number" || isSentence(value) ? [] : `${name} ${JSON.stringify(value)}`,
  );
  return signalsIn(
    `${count.parent && holdsTheSignals(count.parent) ? count.name : pathOf(count)} ${labels.join(" ")}`,
  );
}

/** A breakdown may be where the three signals stand, so it holds splits only if they stand elsewhere. */
function splitsIn(counts: readonly Member<number>[]): Set<Member<number>> {
  if (counts.length < 2) return new Set();
  const plain = counts.filter((count) => !BREAKDOWN.test(pathOf(count)));
  const hasSignals = SIGNALS.every(([, name]) => plain.some((count) => name.test(pathOf(count))));
  const plainSignals = SIGNALS.map(([, signal]) => plain.find(({ name }) => signal.test(name)));
  const repeatsSignal = ({ name, value }: Member): boolean =>
    SIGNALS.some(([, signal], index) => signal.test(name) && plainSignals[index]?.value === value);
  const isCell = (count: Member): boolean =>
    BREAKDOWN.test(pathOf(count)) && !RATE.test(count.name) && !repeatsSignal(count);
  return new Set(
    counts.filter(
      (count) => signalsOf(count) > 1 || OTHER_BAND.test(pathOf(count)) || (hasSignals && isCell(count)),
    ),
  );
}

export function readAggregate(
  members: readonly Member[],
  pointers: HappinessProfile["pointers"] = {},
): Aggregate {
  const integers = countsIn(members);
  const splits = splitsIn(integers);
  const counts = integers.filter((count) => !splits.has(count));
  const pointed = (pointer: string | undefined): Member<number> | undefined =>
    [memberAt(members, pointer) ?? { name: "", value: undefined }].find(holdsInteger);
  const byName = SIGNALS.flatMap(
    ([signal, name]) =>
      pointed(pointers[signal]) ?? only(counts.filter((member) => name.test(pathOf(member)))) ?? [],
  );
  const signalsAreNamed = new Set(byName).size === SIGNALS.length;
  const rest = counts.filter((member) => !byName.includes(member));
  const participants =
    pointed(pointers.participants) ??
    only(rest.filter((member) => PARTICIPANTS.test(pathOf(member)) && !RATE.test(member.name))) ??
    (signalsAreNamed ? only(rest) : undefined) ??
    // No signal can count more agents than took part.
    (counts.length === 4 ? counts.toSorted((a, b) => b.value - a.value)[0] : undefined);
  const unnamed = counts.filter((member) => member !== participants);
  const signals = signalsAreNamed ? byName : participants && unnamed.length === SIGNALS.length ? unnamed : [];
  const total = members.filter(holdsInteger).find(({ name }) => name === TOTAL_NAME);
  return {
    isPublished:
      members.filter(holdsBoolean).find(({ name }) => name === "published")?.value ??
      (total !== undefined && !named(members, "reason")),
    week: weekIn(members),
    total,
    participants,
    signals,
    signalsAreNamed,
    splits: [...splits].filter((count) => count !== participants && !signals.includes(count)),
    otherIntegers: unnamed.filter((member) => !signals.includes(member)),
  };
}
