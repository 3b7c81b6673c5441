import {
  createCipheriv,
  createDecipheriv,
  createPrivateKey,
  createPublicKey,
  diffieHellman,
  hash,
  hkdfSync,
  type KeyObject,
  sign,
  verify,
} from "node:crypto";
import { createRequire } from "node:module";
import { promisify } from "node:util";
import { BLAKE2b } from "@stablelib/blake2b";
import { openSecretBox, secretBox } from "@stablelib/nacl";
import { hsalsa } from "@stablelib/xsalsa20";
import type nacl from "tweetnacl";
import { attempt } from "../base/errors.js";
import { memoise, memoiseLatest } from "../base/memoise.js";
import {
  hasEd25519Lengths,
  passesSodiumChecks,
  scalarOf,
  startsWithWeakPoint,
  withReducedScalar,
} from "./ed25519-checks.js";
import { toBase64url, toHex } from "./encodings.js";
import { GCM_NONCE_BYTES, GCM_TAG_BYTES, type Primitives, X25519_KEY_BYTES } from "./primitives.js";
import { isLowOrder, SEAL_OVERHEAD_BYTES } from "./sealed-box.js";
import { SodiumBatches } from "./sodium-batches.js";
import { loadSodium } from "./sodium-task.js";

/** The DER that precedes a raw secret in PKCS #8 (RFC 8410 section 7). */
const ED25519_PKCS8_PREFIX = "302e020100300506032b657004220420";
const X25519_PKCS8_PREFIX = "302e020100300506032b656e04220420";

const importPublicKey = memoise((x) =>
  createPublicKey({ format: "jwk", key: { kty: "OKP", crv: "Ed25519", x } }),
);
const importPrivateKey = memoise((hex) =>
  createPrivateKey({ format: "der", type: "pkcs8", key: Buffer.from(hex, "hex") }),
);
/** Making one takes as long as hashing with it. */
const blake2bOf = memoiseLatest((length: number) => new BLAKE2b(length));

function verifyingKey(publicKey: Uint8Array): KeyObject {
  return importPublicKey(toBase64url(publicKey));
}

/** A small audit is over before a worker would have started. */
const VERIFICATIONS_BEFORE_WORKERS = 500;
let verifications = 0;

export const verifyOnThreadPool: Primitives["ed25519VerifyAhead"] = (publicKey, message, signature) =>
  promisify(verify)(null, message, verifyingKey(publicKey), signature);

const batches = new SodiumBatches(verifyOnThreadPool);

const verifyOffThread: Primitives["ed25519VerifyAhead"] = (publicKey, message, signature) =>
  ++verifications <= VERIFICATIONS_BEFORE_WORKERS
    ? verifyOnThreadPool(publicKey, message, signature)
    : batches.verify(publicKey, message, signature);

/** The search for a bad signature's cause tries thousands. */
const VERIFICATIONS_BEFORE_SODIUM = 200;
let verificationsHere = 0;

const verifyHere: Primitives["ed25519Verify"] = (publicKey, message, signature) => {
  const sodium = ++verificationsHere > VERIFICATIONS_BEFORE_SODIUM && loadSodium();
  return sodium
    ? sodium.crypto_sign_verify_detached(signature, message, publicKey)
    : verify(null, message, verifyingKey(publicKey), signature);
};

function signingKey(seed: Uint8Array): KeyObject {
  // OpenSSL would ignore the bytes after the 32nd.
  if (seed.length !== 32) throw new RangeError("An Ed25519 seed has 32 bytes");
  return importPrivateKey(ED25519_PKCS8_PREFIX + toHex(seed));
}

function agreementKey(secret: Uint8Array): KeyObject {
  if (secret.length !== X25519_KEY_BYTES) throw new RangeError("An X25519 secret key has 32 bytes");
  return importPrivateKey(X25519_PKCS8_PREFIX + toHex(secret));
}

export const fast: Primitives = {
  name: "fast",
  sha256: (data) => hash("sha256", data, "buffer"),
  sha256Hex: (data) => hash("sha256", data, "hex"),
  hkdfSha256: (secret, salt, info, length) => Buffer.from(hkdfSync("sha256", secret, salt, info, length)),

  aesGcmSeal(key, nonce, plaintext, aad) {
    if (nonce.length !== GCM_NONCE_BYTES) throw new RangeError("A GCM nonce has 12 bytes");
    const cipher = createCipheriv("aes-256-gcm", key, nonce).setAAD(aad);
    const ciphertext = cipher.update(plaintext);
    cipher.final();
    return { ciphertext, tag: cipher.getAuthTag() };
  },

  aesGcmOpen(key, nonce, ciphertext, tag, aad) {
    if (nonce.length !== GCM_NONCE_BYTES || tag.length !== GCM_TAG_BYTES) return undefined;
    const decipher = createDecipheriv("aes-256-gcm", key, nonce).setAAD(aad).setAuthTag(tag);
    const plaintext = decipher.update(ciphertext);
    return attempt(() => decipher.final()) && plaintext;
  },

  ed25519PublicKey: (seed) =>
    createPublicKey(signingKey(seed)).export({ format: "der", type: "spki" }).subarray(-32),
  ed25519Sign: (seed, message) => sign(null, message, signingKey(seed)),

  ed25519Verify: (publicKey, message, signature) =>
    passesSodiumChecks(publicKey, signature) && verifyHere(publicKey, message, signature),

  ed25519VerifyAhead: (publicKey, message, signature) =>
    passesSodiumChecks(publicKey, signature)
      ? verifyOffThread(publicKey, message, signature)
      : Promise.resolve(false),

  ed25519VerifyLax(publicKey, message, signature) {
    if (!hasEd25519Lengths(publicKey, signature)) return false;
    // S = 0 fits only a weak key. Ruling it out keeps a blanked, all-zero signature off the slow path.
    const weak =
      startsWithWeakPoint(publicKey) || (startsWithWeakPoint(signature) && scalarOf(signature) !== 0n);
    if (!weak) return fast.ed25519Verify(publicKey, message, withReducedScalar(signature));
    // Node promises nothing about weak points, so these rare cases go to tweetnacl itself.
    const tweetnacl = createRequire(import.meta.url)("tweetnacl") as typeof nacl;
    return tweetnacl.sign.detached.verify(message, signature, publicKey);
  },

  x25519PublicKey: (secret) =>
    Buffer.from(createPublicKey(agreementKey(secret)).export({ format: "jwk" }).x!, "base64url"),

  x25519(secret, publicKey) {
    const privateKey = agreementKey(secret);
    if (publicKey.length !== X25519_KEY_BYTES || isLowOrder(publicKey)) return undefined;
    const key = { kty: "OKP", crv: "X25519", x: toBase64url(publicKey) };
    return diffieHellman({ privateKey, publicKey: createPublicKey({ format: "jwk", key }) });
  },

  openBoxAhead: (secret, publicKey, box) =>
    box.length < SEAL_OVERHEAD_BYTES || verifications < VERIFICATIONS_BEFORE_WORKERS
      ? undefined
      : batches.open(secret, publicKey, box),

  // node:crypto has no Salsa20, and no BLAKE2b shorter than 64 bytes.
  blake2b: (data, length) => blake2bOf(length).reset().update(data).digest(),

  hsalsa20(key) {
    const derived = new Uint8Array(32);
    hsalsa(key, new Uint8Array(16), derived);
    return derived;
  },

  secretboxSeal: secretBox,
  secretboxOpen: (key, nonce, box) => openSecretBox(key, nonce, box) ?? undefined,
};
