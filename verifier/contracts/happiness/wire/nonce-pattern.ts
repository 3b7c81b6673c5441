// Tells GCM nonces that cannot be random. Random ones trip each test with a chance below 2^-50, so a million of
// them are accused less than once in a hundred million audits.
import { GCM_NONCE_BYTES } from "../../../crypto/primitives.js";

const BITS = GCM_NONCE_BYTES * 8;
const CHANCE = 2 ** -50;
/** A single bit that never changes shows within this many nonces. */
const LONGEST_RUN = 64;
/** Nine equal bytes of twelve have a chance of 2^-56, and eight zeros one of 2^-55. */
const [MOST_EQUAL, MOST_ZEROS] = [8, 7];

/** The fewest bits in which `length` random nonces all agree only by a negligible chance: a binomial tail. */
function tellingBits(length: number): number {
  const agrees = 2 ** (1 - length);
  let [tail, ways] = [0, 1];
  for (let bits = BITS; bits > 0; bits--) {
    tail += ways * agrees ** bits * (1 - agrees) ** (BITS - bits);
    if (tail > CHANCE) return bits + 1;
    ways *= bits / (BITS - bits + 1);
  }
  return 1;
}

const TELLING_BITS = Array.from({ length: LONGEST_RUN + 1 }, (_, length) => tellingBits(Math.max(length, 1)));
const ONES = Uint8Array.from({ length: 256 }, (_, byte) => byte.toString(2).replaceAll("0", "").length);

export interface NoncePattern {
  /** Completes "a nonce that ..." */
  readonly shows: string;
  /** The places of the first and the last nonce that show it. */
  readonly first: number;
  readonly last: number;
}

function patternOfOne(nonce: Buffer, id: string): string | undefined {
  // It runs on every nonce, so one plain loop makes all three tests.
  let [zeros, mostEqual, isStepped] = [0, 0, true];
  for (let index = 0; index < GCM_NONCE_BYTES; index++) {
    let equal = 0;
    // Nine of twelve include one of the first four.
    if (index < 4)
      for (let other = 0; other < GCM_NONCE_BYTES; other++) if (nonce[other] === nonce[index]) equal++;
    mostEqual = Math.max(mostEqual, equal);
    if (nonce[index] === 0) zeros++;
    isStepped &&= index < 2 || ((nonce[index]! - nonce[index - 1]! - nonce[1]! + nonce[0]!) & 0xff) === 0;
  }
  if (zeros > MOST_ZEROS || mostEqual > MOST_EQUAL) return "is mostly one repeated byte";
  if (isStepped) return "has bytes that count in steps";
  return id.includes(nonce.toString("latin1")) ? "is a piece of the check-in's id" : undefined;
}

/** Marks in `changed` the bits in which the two differ, and counts the bits that are still unmarked. */
function steadyBits(changed: Uint8Array, one: Buffer, other: Buffer): number {
  let steady = BITS;
  for (let index = 0; index < GCM_NONCE_BYTES; index++)
    steady -= ONES[(changed[index]! |= one[index]! ^ other[index]!)]!;
  return steady;
}

/** Whether the three rise by one step, read from either end. Comparing the lowest bytes first spares the big numbers. */
function haveOneStep(a: Buffer, b: Buffer, c: Buffer): boolean {
  return [GCM_NONCE_BYTES - 1, 0].some((lowest) => {
    if (((a[lowest]! + c[lowest]! - 2 * b[lowest]!) & 0xff) !== 0) return false;
    const read = (nonce: Buffer): bigint =>
      BigInt(`0x${(lowest ? nonce : Buffer.from(nonce).reverse()).toString("hex")}`);
    return BigInt.asUintN(BITS, read(a) + read(c) - 2n * read(b)) === 0n;
  });
}

/** `sealings` are one caller's, in order, each with a nonce of its own in base64url. */
export function findNoncePattern(
  sealings: readonly { readonly nonce: string; readonly id: string }[],
): NoncePattern | undefined {
  const [inRun, inPair] = [new Uint8Array(GCM_NONCE_BYTES), new Uint8Array(GCM_NONCE_BYTES)];
  let [older, previous]: (Buffer | undefined)[] = [];
  for (const [last, { nonce: text, id }] of sealings.entries()) {
    const nonce = Buffer.from(text, "base64url");
    const shows = patternOfOne(nonce, id);
    if (shows) return { shows, first: last, last };
    if (previous && steadyBits(inPair.fill(0), previous, nonce) >= TELLING_BITS[2]!)
      return { shows: "differs from the one before in a few bits, as a counter does", first: last - 1, last };
    if (older && previous && haveOneStep(older, previous, nonce))
      return { shows: "follows the two before it by the same step", first: last - 2, last };
    const length = (last % LONGEST_RUN) + 1;
    if (length === 1) inRun.fill(0);
    else if (steadyBits(inRun, previous!, nonce) >= TELLING_BITS[length]!)
      return {
        shows: "has the same fixed bits as those before it, as from a prefix, a clock or text",
        first: last - length + 1,
        last,
      };
    [older, previous] = [previous, nonce];
  }
  return undefined;
}
