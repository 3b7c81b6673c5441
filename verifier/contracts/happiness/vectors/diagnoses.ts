// Which diagnosis suits which step. Those of signatures, seals and digests are the audit's own.
import { bech32, bech32m } from "@scure/base";
import { tryCanonicalJson } from "../../../crypto/canonical-json.js";
import { fromAnyBase64, toBase64, toHex, utf8 } from "../../../crypto/encodings.js";
import {
  causeOf,
  diagnoseJson,
  hexBytes,
  type Diagnose,
  type Guess,
  type WrongStep,
} from "../../common/vectors/diagnosis.js";
import { bytesIn, type Values } from "../../common/vectors/op.js";
import { KEY_BYTES, KEY_INFO, openCheckin, type Sealed } from "../constructions/checkin-cipher.js";
import type { SignatureHeaders } from "../constructions/request-signature.js";
import { WEEK_MS } from "../constructions/week.js";
import { diagnoseDigest } from "../diagnosis/digest.js";
import { aadMistakes, diagnoseSeal, keyMistakes } from "../diagnosis/seal.js";
import { bodyMistakes, findTranscriptMistake } from "../diagnosis/signature.js";

type Input = Record<"method" | "path" | "body", string> & { nonce?: string; headers?: SignatureHeaders };

/** A vector's request has no origin, so no mistake that needs one can be made. */
const NO_ORIGIN = "";

function bodyText({ body }: Input): string {
  return Buffer.from(body, "hex").toString();
}

function transcriptMistake(
  { crypto, input }: WrongStep,
  matches: (bytes: Uint8Array) => boolean,
): string | undefined {
  const { method, path: target, nonce, headers } = input as Input;
  const path = target.split("?")[0]!;
  const request = {
    method,
    origin: NO_ORIGIN,
    path,
    query: target.slice(path.length),
    body: bodyText(input as Input),
    bodyBytes: hexBytes(input.body),
    nonce: nonce ?? headers!["x-agent-nonce"],
  };
  return findTranscriptMistake(crypto, request, matches);
}

function signatureMistake(wrong: WrongStep, signature: Uint8Array | undefined): string | undefined {
  if (!signature) return undefined;
  const key = bytesIn(wrong.expected.public_key as string);
  return transcriptMistake(wrong, (bytes) => wrong.crypto.ed25519Verify(key, bytes, signature));
}

const SIGNATURE_DIAGNOSES: Record<string, Diagnose> = {
  body_sha256: ({ crypto, input, observed }) => {
    const mistakes = bodyMistakes(crypto, bodyText(input as Input), hexBytes(input.body));
    const covers = mistakes.find(([, { bodyHash }]) => bodyHash === observed)?.[0];
    return covers && `the signature covers ${covers}`;
  },
  transcript: (wrong) => transcriptMistake(wrong, (bytes) => toHex(bytes) === wrong.observed),
  signature: (wrong) => signatureMistake(wrong, hexBytes(wrong.observed)),
  headers: (wrong) => {
    const { observed, expected } = wrong;
    const signature = String(Object(observed)["x-agent-sig"]);
    const isRight = signature === (expected.headers as SignatureHeaders)["x-agent-sig"];
    return isRight ? undefined : signatureMistake(wrong, fromAnyBase64(signature));
  },
};

function bytes(hex: unknown): Uint8Array {
  return bytesIn(String(hex));
}

function subjectOf({ input, expected }: WrongStep): { address: string; id: string } {
  const { id } = (input.envelope ?? expected.envelope ?? input) as Values;
  return { address: (expected.address ?? input.address) as string, id: id as string };
}

function keyMistake({ crypto, input, expected }: WrongStep, key: string): string | undefined {
  const mistakes = keyMistakes(crypto, bytes(input.seed), expected.address as string);
  return mistakes.find(([, change]) => toHex(change.key!) === key)?.[0];
}

/** For an adapter that shows nothing before the cipher's output. */
function sealMistake(wrong: WrongStep, { nonce, ciphertext, tag }: Partial<Sealed>): string | undefined {
  if (!nonce || !ciphertext || !tag) return undefined;
  const sealed = { nonce, ciphertext, tag };
  const { crypto, input, expected } = wrong;
  const [key, { address, id }] = [bytes(expected.key), subjectOf(wrong)];
  const plaintext = openCheckin(crypto, key, address, id, sealed);
  if (plaintext) return diagnoseJson(input.json as string, expected.plaintext, toHex(plaintext));
  return diagnoseSeal(crypto, { key, seed: bytes(input.seed), address, id, sealed });
}

const cipherOutput: Diagnose = (wrong) => {
  const { ciphertext, tag }: Values = { ...wrong.expected, [wrong.step]: wrong.observed };
  return sealMistake(wrong, {
    nonce: bytes(wrong.input.nonce),
    ciphertext: hexBytes(ciphertext),
    tag: hexBytes(tag),
  });
};

const CIPHER_DIAGNOSES: Record<string, Diagnose> = {
  salt: (wrong) => {
    const salt = hexBytes(wrong.observed);
    const key = salt && wrong.crypto.hkdfSha256(bytes(wrong.input.seed), salt, utf8(KEY_INFO), KEY_BYTES);
    return key && keyMistake(wrong, toHex(key));
  },
  key: (wrong) => keyMistake(wrong, String(wrong.observed)),
  aad: (wrong) => {
    const { address, id } = subjectOf(wrong);
    return aadMistakes(address, id).find(([, { aad }]) => toHex(aad!) === wrong.observed)?.[0];
  },
  ciphertext: cipherOutput,
  tag: cipherOutput,
  envelope: (wrong) => {
    const member = (name: string): Uint8Array | undefined =>
      fromAnyBase64(String(Object(wrong.observed)[`${name}_b64url`]));
    return sealMistake(wrong, {
      nonce: member("nonce"),
      ciphertext: member("ciphertext"),
      tag: member("tag"),
    });
  },
};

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
