// Wrong transcripts, made from the right one by finding its values in it. So they suit any layout.
import { latin1, wrongJoins } from "../../../crypto/byte-mistakes.js";
import { fromAnyBase64, parseJson, toBase64url, toHex } from "../../../crypto/encodings.js";
import { explainJsonMistake } from "../../../crypto/json-mistakes.js";
import type { Primitives } from "../../../crypto/primitives.js";
import { isRecord } from "../../common/commands.js";
import { hexBytes, type Diagnose, type Guess, type WrongStep } from "../../common/vectors/diagnosis.js";
import { bytesIn, type Values } from "../../common/vectors/op.js";
import { DIGEST_KINDS, SIGNED_KINDS, type Context, type TranscriptName } from "../constructions/artifacts.js";
import { Transcripts } from "../constructions/transcripts.js";
import { diagnoseSignature, wrongBytes } from "../diagnosis.js";
import type { Layouts } from "../layout/part.js";
import { COVERED, OP_NAMES } from "./ops.js";

interface Located {
  name: string;
  text: string;
  at: number;
}

/** A shorter value, such as a round's number, would be found by chance unless it has a line to itself. */
const SHORTEST_SURE = 8;

function* leaves(values: Values, path = ""): Iterable<[name: string, text: string]> {
  for (const [name, value] of Object.entries(values)) {
    if (isRecord(value)) yield* leaves(value, `${path}${name}.`);
    else yield [path + name, String(value)];
  }
}

/** Where two members have one value, the earlier names it. */
function locate(transcript: string, values: Values): Located[] {
  const places = new Map<number, Located>();
  for (const [name, text] of leaves(values)) {
    const isSure = text.length >= SHORTEST_SURE;
    const found = transcript.indexOf(isSure ? text : `\n${text}\n`);
    const at = isSure ? found : found + 1;
    if (found >= 0 && !places.has(at)) places.set(at, { name, text, at });
  }
  return [...places.values()].sort((a, b) => a.at - b.at);
}

function replaced(transcript: string, { at, text }: Located, by: string): string {
  return transcript.slice(0, at) + by + transcript.slice(at + text.length);
}

function respellings({ name, text }: Located): Guess<string>[] {
  if (/^[\da-f]{64}$/.test(text)) {
    const hash = Buffer.from(text, "hex");
    return [
      ["a hash in the transcript is in base64url, not hex", toBase64url(hash)],
      ["a hash in the transcript is raw bytes, not hex", latin1(hash)],
      ["a hash in the transcript is in upper case", text.toUpperCase()],
    ];
  }
  if (name.endsWith("_at")) {
    const [cause, time] = ["a time was parsed and written again, not kept as it was spelled", new Date(text)];
    const iso = time.toJSON() ?? "";
    const spellings = [iso, iso.replace(/\.\d+/, ""), iso.replace(".000", ""), iso.replace("Z", "000Z")];
    const offsets = spellings.map((each) => each.replace("Z", "+00:00"));
    return [...spellings, ...offsets, String(+time), String(+time / 1000)].map((each) => [cause, each]);
  }
  if (name.endsWith("_id"))
    return [
      ["an id's case was changed", text.toUpperCase()],
      ["an id's case was changed", text.toLowerCase()],
    ];
  const bytes = /(\.x|ciphertext|signature)$/.test(name) ? fromAnyBase64(text) : undefined;
  if (!bytes) return [[`${name} has a trailing slash`, `${text}/`]];
  return [
    ["a base64url value was decoded, not kept as text", latin1(bytes)],
    ["a base64url value was turned into hex", toHex(bytes)],
  ];
}

function* framings(transcript: string): Iterable<Guess<string>> {
  yield ["the transcript ends with a newline", `${transcript}\n`];
  yield* wrongJoins(transcript);
  yield ["the transcript lacks its label", transcript.slice(transcript.indexOf("\n") + 1)];
}

/** Transcripts are held as Latin-1 text. */
function* wrongTranscripts(transcript: string, values: Values): Iterable<Guess<string>> {
  yield* framings(transcript);
  const places = locate(transcript, values);
  const hashes = [...leaves(values)].filter(([name]) => name.endsWith(" hash"));
  // One habit, as of writing times again, changes every value of its kind.
  const everywhere = new Map<string, Guess<string>>();
  for (const place of places.toReversed()) {
    const { name, text, at } = place;
    yield [
      `the transcript lacks ${name}`,
      transcript.slice(0, Math.max(0, at - 1)) + transcript.slice(at + text.length),
    ];
    for (const blank of ["", "undefined", "null", "None"])
      yield [`${name} is blank in the transcript`, replaced(transcript, place, blank)];
    for (const [index, [cause, by]] of respellings(place).entries()) {
      yield [cause, replaced(transcript, place, by)];
      const soFar = everywhere.get(cause + index)?.[1] ?? transcript;
      everywhere.set(cause + index, [cause, replaced(soFar, place, by)]);
    }
    if (name.endsWith(" hash"))
      for (const [other, hash] of hashes)
        yield [`${other} stands in place of ${name}`, replaced(transcript, place, hash)];
    if (name.endsWith("_id"))
      for (const other of places.filter((each) => each.name.endsWith("_id")))
        yield [`${other.name} stands in place of ${name}`, replaced(transcript, place, other.text)];
    for (const earlier of places.filter((other) => other.at < at))
      yield [
        `${earlier.name} and ${name} are swapped in the transcript`,
        replaced(replaced(transcript, place, earlier.text), earlier, text),
      ];
  }
  yield* everywhere.values();
}

const NAMES: readonly TranscriptName[] = [...SIGNED_KINDS, ...DIGEST_KINDS];

/** The transcript behind a step, and what it is made from. */
function subjectOf({ op, step, input }: WrongStep): { name: TranscriptName; context: Context } {
  const covered = Object.values(COVERED).find((steps) => step in steps)?.[step];
  const name = covered ?? NAMES.find((each) => OP_NAMES[each] === op.replace(/-(sign|verify)$/, ""))!;
  return { name, context: step === "peer_fingerprint" ? { signer: (input as Context).peer } : input };
}

/** The hash of each transcript that can be made from the context. */
function hashesOf(crypto: Primitives, transcripts: Transcripts, context: Context): Values {
  const hash = (name: TranscriptName, of = context): string | undefined => {
    const bytes = transcripts.render(name, of);
    return bytes && crypto.sha256Hex(bytes);
  };
  // An offer's own layout takes the signer for the initiator, and an acceptance's signer is not.
  const label = (name: string): string =>
    name === "offer" && context.acceptance ? "role-swapped offer" : name;
  return {
    ...Object.fromEntries(NAMES.map((name) => [`the ${label(name)} hash`, hash(name)])),
    "the peer's fingerprint hash": hash("fingerprint", { signer: context.peer }),
  };
}

/** The values that a transcript may hold, the likeliest first. */
function valuesOf(
  crypto: Primitives,
  transcripts: Transcripts,
  name: TranscriptName,
  context: Context,
): Values {
  const { signer, peer, offer, acceptance, envelope, acknowledgement } = context;
  const values = {
    ...(name === "acknowledgement" && { acknowledgement }),
    ...(name === "acceptance" && { acceptance }),
    ...(name === "key_proof" || name === "fingerprint"
      ? { bundle: signer }
      : { envelope, offer, signer, peer }),
    ...hashesOf(crypto, transcripts, context),
  };
  return Object.fromEntries(Object.entries(values).filter(([, value]) => value !== undefined));
}

function payloadMistake({ expected, observed }: WrongStep): string | undefined {
  const [right, text] = [expected.payload, observed].map((hex) => Buffer.from(String(hex), "hex").toString());
  return explainJsonMistake(parseJson(right!), text!);
}

export const diagnoseTranscript: Diagnose = (wrong) => {
  const { crypto, step, input } = wrong;
  const observed = hexBytes(wrong.observed);
  if (!observed || step === "accepted") return undefined;
  if (step === "payload") return payloadMistake(wrong);
  const transcripts = new Transcripts(crypto, { layouts: input.layouts as Layouts });
  const { name, context } = subjectOf(wrong);

  const outcomeOf = (bytes: Uint8Array): Uint8Array => {
    if (step === "transcript") return bytes;
    return step === "signature"
      ? crypto.ed25519Sign(bytesIn(input.seed as string), bytes)
      : crypto.sha256(bytes);
  };
  const gives = (bytes: Uint8Array): boolean => toHex(outcomeOf(bytes)) === wrong.observed;
  const right = transcripts.render(name, context)!;
  for (const [cause, text] of wrongTranscripts(latin1(right), valuesOf(crypto, transcripts, name, context)))
    if (gives(Buffer.from(text, "latin1"))) return cause;

  const other = Object.entries(hashesOf(crypto, transcripts, input)).find(
    ([, hash]) => hash === wrong.observed,
  );
  if (other) return `${other[0]} stands in place of ${step}`;

  const subject = { kind: name, context, otherBundles: [], otherContexts: [] };
  const kind = SIGNED_KINDS.find((each) => each === name);
  const sentence =
    kind && step === "signature"
      ? diagnoseSignature(crypto, transcripts, { ...subject, kind, signature: observed })
      : [...wrongBytes(crypto, transcripts, subject)].find(([, bytes]) => bytes && gives(bytes))?.[0];
  return sentence && sentence[0]!.toLowerCase() + sentence.slice(1, -1);
};
