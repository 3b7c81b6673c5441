import { fromAnyBase64, toHex } from "../../../crypto/encodings.js";
import { type Diagnose, hexBytes, type WrongStep } from "../../../tools/vectors/diagnosis.js";
import { bytesIn } from "../../../tools/vectors/op.js";
import type { SignatureHeaders } from "../constructions/request-signature.js";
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

export const SIGNATURE_DIAGNOSES: Record<string, Diagnose> = {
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
