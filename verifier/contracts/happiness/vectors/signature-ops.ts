import { fromBase64 } from "../../../crypto/encodings.js";
import { bytesIn, defineOp, need, type Op } from "../../../tools/vectors/op.js";
import { addressOf } from "../constructions/address.js";
import { requestTranscript, signRequest, type SignatureHeaders } from "../constructions/request-signature.js";

interface Request {
  method: string;
  path: string;
  body: string;
}

export function keyIn(hex: string, noun: string): Uint8Array {
  const bytes = bytesIn(hex);
  return need(bytes.length === 32 && bytes, `the ${noun} is not 32 bytes`);
}

export const SIGNATURE_OPS: readonly Op[] = [
  defineOp("address", ["key_hash", "address"], (input: { public_key: string }, crypto) => {
    const key = keyIn(input.public_key, "public key");
    return { key_hash: crypto.sha256(key), address: addressOf(crypto, key) };
  }),

  defineOp(
    "request-sign",
    ["public_key", "body_sha256", "transcript", "signature", "headers"],
    (input: Request & { seed: string; nonce: string }, crypto) => {
      const body = bytesIn(input.body);
      const bodySha256 = crypto.sha256Hex(body);
      const headers = signRequest(crypto, keyIn(input.seed, "seed"), { ...input, body });
      return {
        public_key: fromBase64(headers["x-agent-pub"]),
        body_sha256: bodySha256,
        transcript: requestTranscript({ ...input, bodySha256 }),
        signature: fromBase64(headers["x-agent-sig"]),
        headers,
      };
    },
  ),

  defineOp(
    "request-verify",
    ["body_sha256", "transcript", "address"],
    ({ method, path, body, headers }: Request & { headers: Partial<SignatureHeaders> }, crypto) => {
      const header = (name: keyof SignatureHeaders): string => need(headers[name], `no ${name}`);
      const key = need(fromBase64(header("x-agent-pub")), "x-agent-pub is not base64");
      const signature = need(fromBase64(header("x-agent-sig")), "x-agent-sig is not base64");
      const [bodySha256, nonce] = [crypto.sha256Hex(bytesIn(body)), header("x-agent-nonce")];
      const transcript = [path, path.split("?")[0]!]
        .map((signed) => requestTranscript({ method, path: signed, bodySha256, nonce }))
        .find((bytes) => crypto.ed25519Verify(key, bytes, signature));
      need(transcript, "the signature does not verify");
      return { body_sha256: bodySha256, transcript, address: addressOf(crypto, key) };
    },
  ),
];
