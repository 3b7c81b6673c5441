// What is measured, and what each figure must be.
import type { Shape } from "./capture.js";
import { EXTREMES } from "./extremes.js";
import { FLAWS } from "./subject.js";
import { median, whole, type Row } from "./table.js";
import type { Trial } from "./trial.js";

/** `size` is the number of signed exchanges in a large capture. */
type Measure = (trial: Trial, size: number) => AsyncGenerator<Row>;

const MANY = 100;
const MEMORY = { unit: "MB", atMost: 400 } as const;
/** 1 GB at 100,000. */
const MIXED_BYTES_PER_SIZE = 10_000;
const SMALL: Shape = { signed: 50, units: 2 };
const STARTS = 11;

const over = (a: number, b: number): string => `${a.toPrecision(3)} s / ${b.toPrecision(3)} s`;

/** Each large audit: with many callers or channels and with one, without keys and with them. */
function variants({ subject }: Trial): { label: string; units: number; withKeys: boolean }[] {
  return [MANY, 1].flatMap((units) =>
    [false, true].map((withKeys) => {
      const who = units === 1 ? `one ${subject.unit}` : `${units} ${subject.unit}s`;
      return { label: withKeys ? `${who}, keys` : who, units, withKeys };
    }),
  );
}

export const MEASURES = {
  async *rate(trial, size) {
    const shape = { signed: size, units: MANY };
    const loop = await trial.bareLoop(shape);
    for (const withKeys of [false, true]) {
      const { seconds } = await trial.audit(shape, withKeys);
      const label = `rate against the bare loop${withKeys ? ", keys" : ""}`;
      const atLeast = withKeys ? 0.8 : 1.1;
      yield { label, value: loop / seconds, unit: "times", atLeast, basis: over(loop, seconds) };
    }
  },

  async *memory(trial, size) {
    for (const { label, units, withKeys } of variants(trial)) {
      const { peakBytes } = await trial.audit({ signed: size, units }, withKeys);
      yield { label: `peak memory, ${label}`, value: peakBytes / 1e6, ...MEMORY };
    }
  },

  async *million(trial, size) {
    const { peakBytes } = await trial.audit({ signed: 10 * size, units: MANY }, false);
    yield {
      label: `peak memory, ${whole(10 * size)} exchanges`,
      value: peakBytes / 1e6,
      unit: "MB",
      atMost: 650,
    };
  },

  async *growth(trial, size) {
    for (const { label, units, withKeys } of variants(trial)) {
      const large = (await trial.audit({ signed: size, units }, withKeys)).seconds;
      const small = (await trial.audit({ signed: Math.ceil(size / 10), units }, withKeys)).seconds;
      const basis = over(large, small);
      yield { label: `time for 10 times, ${label}`, value: large / small, unit: "times", atMost: 11, basis };
    }
  },

  async *broken(trial, size) {
    const shape = { signed: size, units: Math.ceil(size / (trial.subject.unit === "channel" ? 40 : 20)) };
    for (const flaw of FLAWS) {
      const lawful = (await trial.audit(shape, flaw === "seals")).seconds;
      const broken = (await trial.audit({ ...shape, flaw }, flaw === "seals")).seconds;
      const label = `broken against lawful, ${flaw}`;
      yield { label, value: broken / lawful, unit: "times", atMost: 3, basis: over(broken, lawful) };
    }
  },

  async *unrelated(trial, size) {
    const leastBytes = size * MIXED_BYTES_PER_SIZE;
    const run = await trial.audit({ signed: Math.ceil(size / 100), units: 10, leastBytes }, true);
    const label = `peak memory, ${whole(leastBytes / 1e6)} MB mostly unrelated`;
    yield { label, value: run.peakBytes / 1e6, ...MEMORY, basis: `in ${run.seconds.toPrecision(3)} s` };
  },

  async *limits(trial) {
    for (const extreme of EXTREMES) {
      for (const command of ["audit", "extract"] as const) {
        const { peakBytes, seconds } = await trial.extreme(extreme, command);
        const basis = `in ${seconds.toPrecision(3)} s`;
        yield {
          label: `${command}, ${extreme.name}`,
          value: peakBytes / 1e6,
          unit: "MB",
          atMost: 500,
          basis,
        };
      }
    }
  },

  async *start(trial) {
    const pairs: [number, number][] = [];
    while (pairs.length < STARTS) pairs.push(await trial.start(SMALL));
    const [audit, node] = [median(pairs, ([first]) => first)[0], median(pairs, ([, second]) => second)[1]];
    const label = `${SMALL.signed} exchanges against node -e 0`;
    yield { label, value: audit / node, unit: "times", atMost: 4, basis: over(audit, node) };
  },
} satisfies Record<string, Measure>;

export type MeasureName = keyof typeof MEASURES;
