import { toHex } from "../../../crypto/encodings.js";

const CROCKFORD = "0123456789ABCDEFGHJKMNPQRSTVWXYZ";
const TIME_CHARACTERS = 10;

/** The contract's pattern, which admits a first character above 7 although that overflows 48 bits. */
export function isUlid(text: string): boolean {
  return /^[0-9A-HJKMNP-TV-Z]{26}$/.test(text);
}

/** Epoch milliseconds. All 50 bits are read, so an overflowing id lies far ahead and cannot wrap into range. */
export function ulidTime(id: string): number {
  let time = 0;
  for (let index = 0; index < TIME_CHARACTERS; index++)
    time = time * 32 + CROCKFORD.indexOf(id.charAt(index));
  return time;
}

export function makeUlid(timeMs: number, random: Uint8Array): string {
  if (timeMs < 0 || timeMs >= 2 ** 48 || random.length !== 10) {
    throw new RangeError("A ULID takes a 48-bit time and 10 random bytes");
  }
  const value = (BigInt(timeMs) << 80n) | BigInt(`0x${toHex(random)}`);
  return Array.from(value.toString(32).padStart(26, "0"), (digit) => CROCKFORD[parseInt(digit, 32)]).join("");
}
