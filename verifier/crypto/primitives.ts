export const GCM_NONCE_BYTES = 12;
export const GCM_TAG_BYTES = 16;
export const X25519_KEY_BYTES = 32;

/** The names of the two providers. */
export const ENGINES = ["fast", "reference"] as const;
export type Engine = (typeof ENGINES)[number];

/** What every construction is written over. Both providers give the same answer to every call. */
export interface Primitives {
  name: Engine;
  /** A string is hashed as UTF-8. */
  sha256(data: Uint8Array | string): Uint8Array;
  sha256Hex(data: Uint8Array | string): string;
  hkdfSha256(secret: Uint8Array, salt: Uint8Array, info: Uint8Array, length: number): Uint8Array;
  /** Throws unless the nonce has 12 bytes. */
  aesGcmSeal(
    key: Uint8Array,
    nonce: Uint8Array,
    plaintext: Uint8Array,
    aad: Uint8Array,
  ): { ciphertext: Uint8Array; tag: Uint8Array };
  /** Undefined when the tag does not match, or nonce and tag are not 12 and 16 bytes. */
  aesGcmOpen(
    key: Uint8Array,
    nonce: Uint8Array,
    ciphertext: Uint8Array,
    tag: Uint8Array,
    aad: Uint8Array,
  ): Uint8Array | undefined;
  ed25519PublicKey(seed: Uint8Array): Uint8Array;
  ed25519Sign(seed: Uint8Array, message: Uint8Array): Uint8Array;
  /** Accepts exactly what libsodium accepts. A key or signature of the wrong length is refused. */
  ed25519Verify(publicKey: Uint8Array, message: Uint8Array, signature: Uint8Array): boolean;
  /** The same answer, worked out off the main thread where the provider can. */
  ed25519VerifyAhead(publicKey: Uint8Array, message: Uint8Array, signature: Uint8Array): Promise<boolean>;
  /** Accepts what tweetnacl accepts: all of the above, and also S + L and points of small order. */
  ed25519VerifyLax(publicKey: Uint8Array, message: Uint8Array, signature: Uint8Array): boolean;
  /** Unkeyed BLAKE2b (RFC 7693) with a digest of `length` bytes. */
  blake2b(data: Uint8Array, length: number): Uint8Array;
  /** Throws unless the secret has 32 bytes. */
  x25519PublicKey(secret: Uint8Array): Uint8Array;
  /** Undefined where libsodium refuses: a public key of low order, or of another length than 32 bytes. */
  x25519(secret: Uint8Array, publicKey: Uint8Array): Uint8Array | undefined;
  /** A shortcut to a sealed box's plaintext, off the main thread. Undefined proves nothing: `openBox` decides. */
  openBoxAhead?(
    secret: Uint8Array,
    publicKey: Uint8Array,
    box: Uint8Array,
  ): Promise<Uint8Array | undefined> | undefined;
  /** HSalsa20 of an all-zero block, which turns a shared secret into the key of a NaCl box. */
  hsalsa20(key: Uint8Array): Uint8Array;
  /** XSalsa20-Poly1305, with the tag first. */
  secretboxSeal(key: Uint8Array, nonce: Uint8Array, plaintext: Uint8Array): Uint8Array;
  /** Undefined when the tag does not match. */
  secretboxOpen(key: Uint8Array, nonce: Uint8Array, box: Uint8Array): Uint8Array | undefined;
}
