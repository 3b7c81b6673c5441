// Which diagnosis suits which step. Those of signatures, seals and digests are the audit's own.
import { bech32, bech32m } from "@scure/base";
import { tryCanonicalJson } from "../../../crypto/canonical-json.js";
import { toBase64, toHex } from "../../../crypto/encodings.js";
import { causeOf, type Diagnose, type Guess, hexBytes } from "../../../tools/vectors/diagnosis.js";
import { diagnoseJson } from "../../../tools/vectors/json-diagnosis.js";
import { bytesIn, type Values } from "../../../tools/vectors/op.js";
import { WEEK_MS } from "../constructions/week.js";
import { diagnoseDigest } from "../diagnosis.js";
import { CIPHER_DIAGNOSES } from "./diagnoses-cipher.js";
import { SIGNATURE_DIAGNOSES } from "./diagnoses-signature.js";

const canonical: Diagnose = ({ step, input, expected, observed }) =>
  typeof input.json === "string" ? diagnoseJson(input.json, expected[step], observed) : undefined;

const digest: Diagnose = ({ crypto, input, observed }) => {
  const sentText = input.json as string;
  const envelope = JSON.parse(sentText) as Values;
  return diagnoseDigest(crypto, { envelope, sentText, digestHex: String(observed) });
};

/** The bytes of an envelope may also be wrong in what they hold, which their digest tells. */
const canonicalOrContent: Diagnose = (wrong) => {
  const bytes = wrong.op === "envelope-digest" ? hexBytes(wrong.observed) : undefined;
  return canonical(wrong) ?? (bytes && digest({ ...wrong, observed: wrong.crypto.sha256Hex(bytes) }));
};

function wrongKeyHashes(
  sha256: (data: Uint8Array | string) => Uint8Array,
  key: Uint8Array,
): Guess<Uint8Array>[] {
  return [
    ["the public key's hex text was hashed, not its bytes", sha256(toHex(key))],
    ["the public key's base64 text was hashed, not its bytes", sha256(toBase64(key))],
    ["the public key was hashed twice", sha256(sha256(key))],
    ["the public key was not hashed", key],
  ];
}

const address: Diagnose = ({ crypto, step, input, expected, observed }) => {
  const key = hexBytes(input.public_key ?? expected.public_key);
  const right = expected.address as string;
  const { prefix, words } = bech32.decode(right as `${string}1${string}`);
  const spell = (bytes: Uint8Array): string => bech32.encode(prefix, bech32.toWords(bytes));
  const hashes = key ? wrongKeyHashes((data) => crypto.sha256(data), key) : [];
  const hash = key ? crypto.sha256(key) : new Uint8Array();
  if (step === "key_hash")
    return causeOf(observed, [
      ...hashes,
      ["the hash was cut short, where key_hash is all 32 bytes", hash.subarray(0, 20)],
    ]);
  const theirs = bech32.decodeUnsafe(String(observed));
  if (theirs && theirs.prefix !== prefix) return `the address's prefix is not ${prefix}`;
  return causeOf(observed, [
    ["the address has a bech32m checksum, not bech32", bech32m.encode(prefix, words)],
    ["the address is in upper case", right.toUpperCase()],
    ["the address starts with a SegWit version", bech32.encode(prefix, [0, ...words])],
    ["the address holds the whole hash, not its first 20 bytes", spell(hash)],
    ["the address holds the last 20 bytes of the hash, not the first", spell(hash.subarray(-20))],
    ...hashes.map(([cause, bytes]): Guess<string> => [cause, spell(bytes.subarray(0, 20))]),
  ]);
};

const week: Diagnose = ({ input, expected, observed }) => {
  const shift = Date.parse(String(observed)) - Date.parse(expected.week as string);
  if (new Date(String(observed)).getUTCDay() === 0) return "weeks start on Sunday, not on Monday";
  if (Math.abs(shift) !== WEEK_MS) return undefined;
  const isSunday = new Date(input.received_at as string).getUTCDay() === 0;
  return isSunday && shift > 0 && /z$/i.test(input.received_at as string)
    ? "a Sunday is put in the week that follows, or the day was not taken in UTC"
    : "the day was taken in a local time zone, not in UTC";
};

function size(text: string, observed: unknown): string | undefined {
  return causeOf(observed, [
    ["the size was counted in UTF-16 units, not in bytes", text.length],
    ["the size was counted in characters, not in bytes", [...text].length],
  ]);
}

const BY_STEP: Record<string, Diagnose> = {
  ...SIGNATURE_DIAGNOSES,
  ...CIPHER_DIAGNOSES,
  canonical: canonicalOrContent,
  plaintext: canonical,
  key_hash: address,
  address,
  week,
  digest,
  public_key: ({ crypto, input, observed }) =>
    observed === toHex(crypto.x25519PublicKey(bytesIn(input.seed as string)))
      ? "the public key is X25519, not Ed25519"
      : undefined,
  projection: ({ expected, observed }) =>
    Object(observed).rework_band === (expected.projection as Values).rework_band
      ? undefined
      : "the rework bands are cut elsewhere: 0 is none, 1 is once, and more is repeated",
  time_ms: ({ expected, observed }) => {
    const time = expected.time_ms as number;
    return causeOf(observed, [
      ["the id's time is in seconds, not milliseconds", Math.floor(time / 1000)],
      ["the id's time is in seconds, not milliseconds", time / 1000],
      ["the id's time overflowed 32 bits", time | 0],
      ["the id's time overflowed 32 bits", time >>> 0],
    ]);
  },
  request_bytes: ({ input, observed }) => size(input.json as string, observed),
  context_bytes: ({ input, observed }) =>
    size(tryCanonicalJson((JSON.parse(input.json as string) as Values).context) ?? "", observed),
};

export const diagnoseHappiness: Diagnose = (wrong) => BY_STEP[wrong.step]?.(wrong);
