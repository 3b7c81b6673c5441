// DSSE 1.0: https://github.com/secure-systems-lab/dsse
import { sign, verify } from "node:crypto";
import { fromBase64, fromBase64url, toBase64, utf8 } from "../../crypto/encodings.js";
import type { DsseEnvelope } from "./dsse-envelope.schema.js";
import type { SigningKey } from "./keys.js";

/** The pre-authentication encoding, which is what the signature covers. */
function preAuthenticationEncoding(payloadType: string, payload: Uint8Array): Buffer {
  const header = `DSSEv1 ${Buffer.byteLength(payloadType)} ${payloadType} ${payload.length} `;
  return Buffer.concat([utf8(header), payload]);
}

/** DSSE allows either alphabet. Decoding is strict, or a file with an edited last digit could verify. */
function decodeExactly(text: string): Uint8Array | undefined {
  return fromBase64(text) ?? fromBase64url(text.replace(/={1,2}$/, ""));
}

/** The optional `keyid` is left out: it is not signed, and verifiers disagree on its form. */
export function seal(payloadType: string, payload: Uint8Array, { key, hash }: SigningKey): DsseEnvelope {
  const signature = sign(hash, preAuthenticationEncoding(payloadType, payload), key);
  return { payloadType, payload: toBase64(payload), signatures: [{ sig: toBase64(signature) }] };
}

/** The payload, if one of the signatures is this key's. */
export function open(envelope: DsseEnvelope, { key, hash }: SigningKey): Uint8Array | undefined {
  const payload = decodeExactly(envelope.payload);
  if (!payload) return undefined;
  const signed = preAuthenticationEncoding(envelope.payloadType, payload);
  const isAuthentic = envelope.signatures.some(({ sig }) => {
    const signature = decodeExactly(sig);
    return signature !== undefined && verify(hash, signed, key, signature);
  });
  return isAuthentic ? payload : undefined;
}
