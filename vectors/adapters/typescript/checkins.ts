// Agent Happiness check-ins: the key, the envelope and the projection.
import { canonical, parse } from "./canonical.js";
import { type Ops, Reject, sized, type Steps } from "./op.js";
import { publicKeyOf, sha256 } from "./primitives.js";
import { addressOf } from "./request-signature.js";
import { type Bytes, decode, encode, fromHex, utf8 } from "./spelling.js";

export const ENVELOPE_VERSION = "agenthappiness.checkin-envelope:v0";
export const ALGORITHM = "A256GCM+HKDF-SHA256";

export type Checkin = {
  id: string;
  observed_at: string;
  blocked: boolean;
  rework_count: number;
  runway_pressure: string;
};
type Envelope = Record<"id" | "nonce_b64url" | "ciphertext_b64url" | "tag_b64url", string>;

async function deriveKey(seed: Bytes): Promise<{ address: string; salt: Bytes; key: Bytes }> {
  const { address } = await addressOf(publicKeyOf(seed));
  const salt = await sha256(utf8(`agenthappiness:v0\n${address}`));
  const material = await crypto.subtle.importKey("raw", seed, "HKDF", false, ["deriveBits"]);
  const hkdf = { name: "HKDF", hash: "SHA-256", salt, info: utf8("checkin-encryption") };
  return { address, salt, key: Buffer.from(await crypto.subtle.deriveBits(hkdf, material, 256)) };
}

const aadOf = (address: string, id: string): Bytes => utf8(`${ENVELOPE_VERSION}\n${address}\n${id}`);

/** WebCrypto keeps the 16-byte tag at the end of the ciphertext. */
async function gcm(
  use: "encrypt" | "decrypt",
  key: Bytes,
  nonce: Bytes,
  aad: Bytes,
  data: Bytes,
): Promise<Bytes> {
  const imported = await crypto.subtle.importKey("raw", key, "AES-GCM", false, [use]);
  return Buffer.from(
    await crypto.subtle[use]({ name: "AES-GCM", iv: nonce, additionalData: aad }, imported, data),
  );
}

async function seal(input: { seed: string; json: string; nonce: string }): Promise<Steps> {
  const checkin = parse<Checkin>(input.json);
  const nonce = sized(fromHex(input.nonce), 12, "the nonce");
  const steps = await deriveKey(fromHex(input.seed));
  const aad = aadOf(steps.address, checkin.id);
  const plaintext = canonical(checkin);
  const sealed = await gcm("encrypt", steps.key, nonce, aad, plaintext);
  const [ciphertext, tag] = [sealed.subarray(0, -16), sealed.subarray(-16)];
  const envelope = {
    v: ENVELOPE_VERSION,
    id: checkin.id,
    alg: ALGORITHM,
    nonce_b64url: encode(nonce, "base64url"),
    ciphertext_b64url: encode(ciphertext, "base64url"),
    tag_b64url: encode(tag, "base64url"),
    projection: null,
  };
  return { ...steps, aad, plaintext, ciphertext, tag, envelope };
}

async function open({ seed, envelope }: { seed: string; envelope: Envelope }): Promise<Steps> {
  const nonce = sized(decode(envelope.nonce_b64url, "base64url"), 12, "the nonce");
  const tag = sized(decode(envelope.tag_b64url, "base64url"), 16, "the tag");
  const sealed = Buffer.concat([decode(envelope.ciphertext_b64url, "base64url"), tag]);
  const steps = await deriveKey(fromHex(seed));
  const aad = aadOf(steps.address, envelope.id);
  const plaintext = await gcm("decrypt", steps.key, nonce, aad, sealed).catch(() => {
    throw new Reject("decryption fails");
  });
  return { ...steps, aad, plaintext };
}

export const checkinOps: Ops = {
  "checkin-key": async ({ seed }: { seed: string }) => ({
    public_key: publicKeyOf(fromHex(seed)),
    ...(await deriveKey(fromHex(seed))),
  }),
  "checkin-aad": ({ address, id }: { address: string; id: string }) => ({ aad: aadOf(address, id) }),
  "checkin-seal": seal,
  "checkin-open": open,
  projection({ json }: { json: string }) {
    const { blocked, rework_count, runway_pressure } = parse<Checkin>(json);
    const rework_band = ["none", "once"][rework_count] ?? "repeated";
    return { projection: { blocked, rework_band, runway_pressure } };
  },
  async "envelope-digest"({ json }: { json: string }) {
    const envelope = canonical(parse(json));
    return { canonical: envelope, digest: await sha256(envelope) };
  },
};
