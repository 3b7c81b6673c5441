// tweetnacl and @stablelib share no code with OpenSSL or libsodium, so they can confirm what those report.
import { AES } from "@stablelib/aes";
import { hash as blake2b } from "@stablelib/blake2b";
import { GCM } from "@stablelib/gcm";
import { HKDF } from "@stablelib/hkdf";
import { hash, SHA256 } from "@stablelib/sha256";
import nacl from "tweetnacl";
import { hasEd25519Lengths, passesSodiumChecks } from "./ed25519-checks.js";
import { toHex, utf8 } from "./encodings.js";
import { GCM_NONCE_BYTES, GCM_TAG_BYTES, type Primitives, X25519_KEY_BYTES } from "./primitives.js";

/** tweetnacl exports its core functions, and its typings leave them out. */
const { lowlevel } = nacl as unknown as {
  lowlevel: {
    crypto_core_hsalsa20(out: Uint8Array, block: Uint8Array, key: Uint8Array, constant: Uint8Array): void;
  };
};
const SALSA20_CONSTANT = utf8("expand 32-byte k");

function aes256Gcm(key: Uint8Array): GCM {
  // A shorter key would silently select AES-128 or AES-192.
  if (key.length !== 32) throw new RangeError("An AES-256 key has 32 bytes");
  return new GCM(new AES(key));
}

export const reference: Primitives = {
  name: "reference",
  sha256: (data) => hash(typeof data === "string" ? utf8(data) : data),
  sha256Hex: (data) => toHex(reference.sha256(data)),
  hkdfSha256: (secret, salt, info, length) => new HKDF(SHA256, secret, salt, info).expand(length),

  aesGcmSeal(key, nonce, plaintext, aad) {
    const sealed = aes256Gcm(key).seal(nonce, plaintext, aad);
    return { ciphertext: sealed.slice(0, -GCM_TAG_BYTES), tag: sealed.slice(-GCM_TAG_BYTES) };
  },

  aesGcmOpen(key, nonce, ciphertext, tag, aad) {
    if (nonce.length !== GCM_NONCE_BYTES || tag.length !== GCM_TAG_BYTES) return undefined;
    return aes256Gcm(key).open(nonce, Buffer.concat([ciphertext, tag]), aad) ?? undefined;
  },

  ed25519PublicKey: (seed) => nacl.sign.keyPair.fromSeed(seed).publicKey,
  ed25519Sign: (seed, message) => nacl.sign.detached(message, nacl.sign.keyPair.fromSeed(seed).secretKey),

  ed25519Verify: (publicKey, message, signature) =>
    passesSodiumChecks(publicKey, signature) && nacl.sign.detached.verify(message, signature, publicKey),

  ed25519VerifyAhead: async (publicKey, message, signature) =>
    reference.ed25519Verify(publicKey, message, signature),

  ed25519VerifyLax: (publicKey, message, signature) =>
    hasEd25519Lengths(publicKey, signature) && nacl.sign.detached.verify(message, signature, publicKey),

  blake2b: (data, length) => blake2b(data, length),
  x25519PublicKey: (secret) => nacl.scalarMult.base(secret),

  x25519(secret, publicKey) {
    if (publicKey.length !== X25519_KEY_BYTES) return undefined;
    // A key of low order gives all zeros (RFC 7748 section 6.1), which tweetnacl lets through.
    const shared = nacl.scalarMult(secret, publicKey);
    return shared.some((byte) => byte !== 0) ? shared : undefined;
  },

  hsalsa20(key) {
    const derived = new Uint8Array(32);
    lowlevel.crypto_core_hsalsa20(derived, new Uint8Array(16), key, SALSA20_CONSTANT);
    return derived;
  },

  secretboxSeal: (key, nonce, plaintext) => nacl.secretbox(plaintext, nonce, key),
  secretboxOpen: (key, nonce, box) => nacl.secretbox.open(box, nonce, key) ?? undefined,
};
