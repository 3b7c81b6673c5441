import { equalBytes, fromAnyBase64, toHex } from "../../../crypto/encodings.js";
import type { Diagnose, WrongStep } from "../../../vectors/diagnosis.js";
import { bytesIn } from "../../../vectors/op.js";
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
    nonce: nonce ?? headers!["x-agent-nonce"],
  };
  return findTranscriptMistake(crypto, request, matches);
}

function signatureMistake(wrong: WrongStep, signature: Uint8Array): string | undefined {
  const key = bytesIn(wrong.expected.public_key as string);
  return transcriptMistake(wrong, (bytes) => wrong.crypto.ed25519Verify(key, bytes, signature));
}

export const SIGNATURE_DIAGNOSES: Record<string, Diagnose> = {
  body_sha256: ({ crypto, input, observed }) => {
    const text = bodyText(input as Input);
    if (observed === toHex(crypto.sha256(text))) return "the body was decoded as text before it was hashed";
    if (observed === toHex(crypto.sha256(Buffer.from(text, "latin1"))))
      return "the body was hashed as Latin-1, not as the bytes sent";
    const covers = bodyMistakes(crypto, text).find(([, { bodyHash }]) => bodyHash === observed)?.[0];
    return covers && `the signature covers ${covers}`;
  },
  transcript: (wrong) =>
    transcriptMistake(wrong, (bytes) => equalBytes(bytes, bytesIn(String(wrong.observed)))),
  signature: (wrong) => signatureMistake(wrong, bytesIn(String(wrong.observed))),
  headers: (wrong) =>
    signatureMistake(wrong, fromAnyBase64((wrong.observed as SignatureHeaders)["x-agent-sig"])!),
};
