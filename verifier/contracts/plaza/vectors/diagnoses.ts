import { explainBytes, latin1 } from "../../../crypto/choices.js";
import { equalBytes, parseJson } from "../../../crypto/encodings.js";
import { explainJsonMistake } from "../../../crypto/json-mistakes.js";
import { X25519_KEY_BYTES } from "../../../crypto/primitives.js";
import { causeOf, hexBytes, type Diagnose } from "../../common/vectors/diagnosis.js";
import {
  DIGEST_KINDS,
  SIGNED_KINDS,
  type Context,
  type DigestKind,
  type SignedKind,
} from "../constructions/artifacts.js";
import { Transcripts } from "../constructions/transcripts.js";
import { boxKey, boxNonce, diagnoseBox } from "../diagnosis/box.js";
import { TranscriptDiagnoses } from "../diagnosis/transcripts.js";
import type { Layouts } from "../layout/part.js";
import { COVERED, OP_NAMES } from "./ops.js";

const diagnoseBoxStep: Diagnose = ({ step, input, expected, observed }) => {
  const known = (name: string): Uint8Array => hexBytes(expected[name] ?? input[name])!;
  const [ephemeral, publicKey] = [known("box").subarray(0, X25519_KEY_BYTES), known("public_key")];
  const [shared, bytes] = [known("shared_secret"), hexBytes(observed)];
  if (!bytes) return undefined;
  if (step === "nonce")
    return explainBytes((choose) => boxNonce(choose, latin1(ephemeral), latin1(publicKey)))(bytes);
  if (step === "box_key") return explainBytes((choose) => boxKey(choose, latin1(shared)))(bytes);
  if (step !== "box")
    return causeOf(observed, [[`${step} is the box's key, which comes after HSalsa20`, known("box_key")]]);
  const agree = (key: Uint8Array): Uint8Array | undefined =>
    equalBytes(key, ephemeral) ? shared : undefined;
  return diagnoseBox({ box: bytes, recipient: { publicKey, agree }, ephemeral });
};

const diagnoseTranscript: Diagnose = ({ crypto, op, step, input, expected, observed }) => {
  const bytes = hexBytes(observed);
  // No transcript, hash or signature is as short as this.
  if (!bytes || bytes.length < 16 || step === "accepted") return undefined;
  if (step === "payload") {
    const [right, text] = [hexBytes(expected.payload)!, bytes].map((each) => Buffer.from(each).toString());
    return explainJsonMistake(parseJson(right!), text!);
  }
  const diagnoses = new TranscriptDiagnoses(new Transcripts(crypto, { layouts: input.layouts as Layouts }));
  const name = [...SIGNED_KINDS, ...DIGEST_KINDS].find(
    (each) => OP_NAMES[each] === op.replace(/-(sign|verify)$/, ""),
  )!;
  if (step === "transcript") return diagnoses.transcript(name, input, bytes);
  if (step === "signature") return diagnoses.signature(name as SignedKind, input, bytes);
  const { signer, peer } = input as Context;
  const kind = Object.values(COVERED).find((steps) => step in steps)?.[step] ?? (name as DigestKind);
  return diagnoses.digest(kind, step === "peer_fingerprint" ? { signer: peer, peer: signer } : input, bytes);
};

const QUARTER_HOUR_MS = 900_000;

const BY_OP: Record<string, Diagnose> = {
  "box-seal": diagnoseBoxStep,
  "box-open": diagnoseBoxStep,
  cursor: ({ expected, observed }) => {
    const rounded = BigInt(Number(`0x${expected.value as string}`));
    return causeOf(observed, [
      ["the cursor was read as a double, and rounded", rounded.toString(16).padStart(16, "0")],
    ]);
  },
  "cursor-order": ({ input, observed }) => {
    const order = <Value>(a: Value, b: Value): number => Number(a > b) - Number(a < b);
    return causeOf(observed, [
      ["cursors were compared as doubles, which round past 2^53", order(Number(input.a), Number(input.b))],
      ["cursors were compared as text, not as numbers", order(input.a, input.b)],
    ]);
  },
  lifetime: ({ expected, observed }) => {
    const error = Number(observed) - (expected.lifetime_ms as number);
    if (error === 0) return undefined;
    if (Number(observed) * 1000 === expected.lifetime_ms)
      return "the lifetime is in seconds, not milliseconds";
    if (error % QUARTER_HOUR_MS === 0) return "a time's UTC offset was ignored";
    return Math.abs(error) < 1000 ? "a fraction of a second was dropped" : undefined;
  },
};

export const diagnosePlaza: Diagnose = (wrong) =>
  "layouts" in wrong.input ? diagnoseTranscript(wrong) : BY_OP[wrong.op]?.(wrong);
