// Ed25519 comes from libsodium, which refuses the small-order keys that WebCrypto lets through.
import sodium from "libsodium-wrappers";
import { sized } from "./op.js";
import type { Bytes } from "./spelling.js";

export async function sha256(data: Uint8Array): Promise<Bytes> {
  return Buffer.from(await crypto.subtle.digest("SHA-256", Buffer.from(data)));
}

export function publicKeyOf(seed: Uint8Array): Uint8Array {
  return sodium.crypto_sign_seed_keypair(sized(seed, 32, "the seed")).publicKey;
}

export function sign(seed: Uint8Array, message: Uint8Array): Uint8Array {
  const { privateKey } = sodium.crypto_sign_seed_keypair(sized(seed, 32, "the seed"));
  return sodium.crypto_sign_detached(message, privateKey);
}

export function verifies(publicKey: Uint8Array, message: Uint8Array, signature: Uint8Array): boolean {
  sized(publicKey, 32, "the key");
  return sodium.crypto_sign_verify_detached(sized(signature, 64, "the signature"), message, publicKey);
}
