import { toHex } from "../../../crypto/encodings.js";
import type { Layouts } from "../../../crypto/layout/part.js";
import type { Primitives } from "../../../crypto/primitives.js";
import { type Diagnose, hexBytes, type WrongStep } from "../../../vectors/diagnosis.js";
import { explainJsonMistake, parseJson } from "../../../crypto/json-mistakes.js";
import { bytesIn, type Values } from "../../../vectors/op.js";
import { type Context, DIGEST_KINDS, SIGNED_KINDS, type TranscriptName } from "../constructions/artifacts.js";
import { Transcripts } from "../constructions/transcripts.js";
import { diagnoseSignature } from "../diagnosis.js";
import { asText, wrongTranscripts } from "./diagnoses-guesses.js";
import { COVERED, OP_NAMES } from "./transcript-ops.js";

const NAMES: readonly TranscriptName[] = [...SIGNED_KINDS, ...DIGEST_KINDS];

/** The transcript behind a step, and what it is made from. */
function subjectOf({ op, step, input }: WrongStep): { name: TranscriptName; context: Context } {
  const covered = Object.values(COVERED).find((steps) => step in steps)?.[step];
  const name = covered ?? NAMES.find((each) => OP_NAMES[each] === op.replace(/-(sign|verify)$/, ""))!;
  return { name, context: step === "peer_fingerprint" ? { signer: (input as Context).peer } : input };
}

/** The values that a transcript may hold, the likeliest first. */
function valuesOf(
  crypto: Primitives,
  transcripts: Transcripts,
  name: TranscriptName,
  context: Context,
): Values {
  const { signer, peer, offer, acceptance, envelope, acknowledgement } = context;
  const hash = (bytes: Uint8Array | undefined): string | undefined => bytes && crypto.sha256Hex(bytes);
  const values = {
    ...(name === "acknowledgement" && { acknowledgement }),
    ...(name === "acceptance" && { acceptance }),
    ...(name === "key_proof" || name === "fingerprint"
      ? { bundle: signer }
      : { envelope, offer, signer, peer }),
    ...Object.fromEntries(NAMES.map((each) => [`the ${each} hash`, hash(transcripts.render(each, context))])),
    "the peer's fingerprint hash": hash(transcripts.render("fingerprint", { signer: peer })),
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
  if (!observed) return undefined;
  if (step === "payload") return payloadMistake(wrong);
  const transcripts = new Transcripts(crypto, { layouts: input.layouts as Layouts });
  const { name, context } = subjectOf(wrong);

  const outcomeOf = (bytes: Uint8Array): Uint8Array => {
    if (step === "transcript") return bytes;
    return step === "signature"
      ? crypto.ed25519Sign(bytesIn(input.seed as string), bytes)
      : crypto.sha256(bytes);
  };
  const right = transcripts.render(name, context)!;
  for (const [cause, text] of wrongTranscripts(asText(right), valuesOf(crypto, transcripts, name, context)))
    if (toHex(outcomeOf(Buffer.from(text, "latin1"))) === wrong.observed) return cause;

  // The audit's diagnosis starts from a signature, so a wrong transcript is signed for it.
  const kind = SIGNED_KINDS.find((each) => each === name);
  if (!kind || typeof input.seed !== "string") return undefined;
  const signature = step === "signature" ? observed : crypto.ed25519Sign(bytesIn(input.seed), observed);
  return diagnoseSignature(crypto, transcripts, {
    kind,
    signature,
    context,
    otherBundles: [],
    otherContexts: [],
  });
};
