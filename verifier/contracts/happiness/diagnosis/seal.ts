// Names the usual mistake that reproduces a tag. Each phrase is fixed text, so it holds no value from the capture.
import { bech32, bech32m } from "@scure/base";
import { separatorName, WRONG_SEPARATORS } from "../../../crypto/byte-mistakes.js";
import { equalBytes, toBase64, toHex, utf8 } from "../../../crypto/encodings.js";
import { GCM_NONCE_BYTES, GCM_TAG_BYTES, type Primitives } from "../../../crypto/primitives.js";
import {
  CHECKIN_MARKER,
  checkinAad,
  deriveCheckinKey,
  ENVELOPE_MARKER,
  KEY_BYTES,
  KEY_INFO,
  keySalt,
  openCheckin,
  SALT_LABEL,
  type Sealed,
} from "../constructions/checkin-cipher.js";

export interface FailedSeal {
  key: Uint8Array;
  /** Mistakes in deriving the key can be tried only with the seed. */
  seed?: Uint8Array;
  address: string;
  id: string;
  sealed: Sealed;
}

type Mistake = [cause: string, change: Partial<Sealed & { key: Uint8Array; aad: Uint8Array }>];

export function aadMistakes(address: string, id: string): Mistake[] {
  const lines = [ENVELOPE_MARKER, address, id];
  const texts: [string, string][] = [
    ["the check-in was encrypted with no AAD", ""],
    ["the AAD lacks the address", `${ENVELOPE_MARKER}\n${id}`],
    ["the AAD lacks the id", `${ENVELOPE_MARKER}\n${address}`],
    ["the AAD lacks the envelope marker", `${address}\n${id}`],
    ["the AAD is the envelope marker alone", ENVELOPE_MARKER],
    ["the AAD is the address alone", address],
    ["the AAD is the id alone", id],
    ["the AAD has the id before the address", `${ENVELOPE_MARKER}\n${id}\n${address}`],
    ["the AAD has the id in lower case", `${ENVELOPE_MARKER}\n${address}\n${id.toLowerCase()}`],
    ["the AAD has the private check-in's marker, not the envelope's", `${CHECKIN_MARKER}\n${address}\n${id}`],
    ["the AAD has the salt's label, not the envelope marker", `${SALT_LABEL}\n${address}\n${id}`],
    ["the AAD ends with a newline", `${lines.join("\n")}\n`],
    ...WRONG_SEPARATORS.map((separator): [string, string] => [
      `the AAD's parts are joined by ${separatorName(separator)}, not by a line feed`,
      lines.join(separator),
    ]),
  ];
  return texts.map(([cause, text]) => [cause, { aad: utf8(text) }]);
}

export function keyMistakes(crypto: Primitives, seed: Uint8Array, address: string): Mistake[] {
  const saltText = `${SALT_LABEL}\n${address}`;
  const lawful = { secret: seed, salt: keySalt(crypto, address), info: utf8(KEY_INFO) };
  const derivations: [string, Partial<typeof lawful>][] = [
    ["the HKDF salt was not hashed", { salt: utf8(saltText) }],
    ["the HKDF salt is the hash in hex, not its raw bytes", { salt: utf8(toHex(lawful.salt)) }],
    ["the HKDF salt is empty", { salt: utf8("") }],
    ["the HKDF salt lacks the address", { salt: crypto.sha256(SALT_LABEL) }],
    ["the HKDF salt lacks the address", { salt: keySalt(crypto, "") }],
    ["the HKDF salt lacks its label", { salt: crypto.sha256(address) }],
    ["the HKDF salt lacks the line feed after its label", { salt: crypto.sha256(SALT_LABEL + address) }],
    ["the HKDF salt has a literal backslash and n", { salt: crypto.sha256(`${SALT_LABEL}\\n${address}`) }],
    ["the HKDF salt ends with a newline", { salt: crypto.sha256(`${saltText}\n`) }],
    ["the HKDF salt and info are swapped", { salt: lawful.info, info: lawful.salt }],
    ["the HKDF info is empty", { info: utf8("") }],
    ["the key was derived from the seed's base64 text", { secret: utf8(toBase64(seed)) }],
    ["the key was derived from the seed's hex text", { secret: utf8(toHex(seed)) }],
    ["the key was derived from the public key, not the seed", { secret: crypto.ed25519PublicKey(seed) }],
    [
      "the key was derived from the 64-byte secret key, not the seed",
      { secret: Buffer.concat([seed, crypto.ed25519PublicKey(seed)]) },
    ],
  ];
  return [
    ["the seed itself was used as the key", { key: seed }],
    ["the seed's SHA-256 was used as the key", { key: crypto.sha256(seed) }],
    ...derivations.map(([cause, change]): Mistake => {
      const { secret, salt, info } = { ...lawful, ...change };
      return [cause, { key: crypto.hkdfSha256(secret, salt, info, KEY_BYTES) }];
    }),
  ];
}

/** The same key hash, spelt as another address, enters both the salt and the AAD. */
function addressMistakes(crypto: Primitives, { key, seed, address, id }: FailedSeal): Mistake[] {
  const decoded = bech32.decodeUnsafe(address);
  if (!decoded) return [];
  const { prefix, words } = decoded;
  const spellings = [
    ["has a bech32m checksum, not a bech32 one", bech32m.encode(prefix, words)],
    ["has a witness version before the key's hash", bech32.encode(prefix, [0, ...words])],
    ["is in upper case", address.toUpperCase()],
  ] as const;
  return spellings.flatMap(([flaw, other]) =>
    [key, ...(seed ? [deriveCheckinKey(crypto, seed, other)] : [])].map((each): Mistake => [
      `the client's own address ${flaw}`,
      { key: each, aad: checkinAad(other, id) },
    ]),
  );
}

function layoutMistakes({ ciphertext, tag }: Sealed): Mistake[] {
  const head = ciphertext.subarray(0, -GCM_TAG_BYTES);
  const tail = ciphertext.subarray(-GCM_TAG_BYTES);
  const joined = Buffer.concat([tag, ciphertext]);
  return [
    ["the tag is also appended to the ciphertext", { ciphertext: head }],
    ["the tag is appended to the ciphertext, not sent in its own field", { ciphertext: head, tag: tail }],
    ["the nonce is also prepended to the ciphertext", { ciphertext: ciphertext.subarray(GCM_NONCE_BYTES) }],
    ["the ciphertext and tag are swapped", { ciphertext: tag, tag: ciphertext }],
    [
      "the tag was cut from the start of the cipher's output, not its end",
      { ciphertext: joined.subarray(0, -GCM_TAG_BYTES), tag: joined.subarray(-GCM_TAG_BYTES) },
    ],
  ];
}

/** No provider opens a short tag, but sealing twice restores the ciphertext, and with it the whole tag. */
function hasTruncatedTag(crypto: Primitives, key: Uint8Array, aad: Uint8Array, sealed: Sealed): boolean {
  const { nonce, ciphertext, tag } = sealed;
  if (nonce.length !== GCM_NONCE_BYTES || tag.length < 4 || tag.length >= GCM_TAG_BYTES) return false;
  const plaintext = crypto.aesGcmSeal(key, nonce, ciphertext, aad).ciphertext;
  return equalBytes(crypto.aesGcmSeal(key, nonce, plaintext, aad).tag.subarray(0, tag.length), tag);
}

/** For an envelope that does not open under its caller's key. */
export function diagnoseSeal(crypto: Primitives, failed: FailedSeal): string | undefined {
  const { seed, address, id, sealed } = failed;
  if (openCheckin(crypto, failed.key, address, id, sealed)) return undefined;
  const lawful = { ...sealed, key: failed.key, aad: checkinAad(address, id) };
  if (hasTruncatedTag(crypto, lawful.key, lawful.aad, sealed)) return "the tag was cut short of 16 bytes";

  const opens = ([, change]: Mistake): boolean => {
    const { key, nonce, ciphertext, tag, aad } = { ...lawful, ...change };
    return crypto.aesGcmOpen(key, nonce, ciphertext, tag, aad) !== undefined;
  };
  const mistake =
    [...aadMistakes(address, id), ...layoutMistakes(sealed), ...addressMistakes(crypto, failed)].find(
      opens,
    ) ??
    (seed && keyMistakes(crypto, seed, address).find(opens));
  return mistake?.[0];
}
