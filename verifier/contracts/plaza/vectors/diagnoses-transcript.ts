import { latin1 } from "../../../crypto/byte-mistakes.js";
import { parseJson, toHex } from "../../../crypto/encodings.js";
import { explainJsonMistake } from "../../../crypto/json-mistakes.js";
import type { Layouts } from "../../../crypto/layout/part.js";
import type { Primitives } from "../../../crypto/primitives.js";
import { type Diagnose, hexBytes, type WrongStep } from "../../../tools/vectors/diagnosis.js";
import { bytesIn, type Values } from "../../../tools/vectors/op.js";
import { type Context, DIGEST_KINDS, SIGNED_KINDS, type TranscriptName } from "../constructions/artifacts.js";
import { Transcripts } from "../constructions/transcripts.js";
import { diagnoseSignature, wrongBytes } from "../diagnosis.js";
import { wrongTranscripts } from "./diagnoses-guesses.js";
import { COVERED, OP_NAMES } from "./transcript-ops.js";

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
