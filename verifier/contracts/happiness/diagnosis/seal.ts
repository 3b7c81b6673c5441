// The steps from a seed to a sealed check-in, each with the choices that implementers get wrong.
import { createDecipheriv, createHmac, type CipherGCMTypes } from "node:crypto";
import { bech32, bech32m } from "@scure/base";
import {
  asIs,
  base64,
  base64url,
  bufferOf,
  DER_PREFIX,
  digestOf,
  encoded,
  encodedTwice,
  hashing,
  hex,
  joining,
  latin1,
  SPELLINGS,
  TEXT_SLIPS,
  type Bytes,
  type Recoding,
} from "../../../crypto/choices.js";
import { parseJson } from "../../../crypto/encodings.js";
import { fast } from "../../../crypto/fast.js";
import { explainJsonMistake } from "../../../crypto/json-mistakes.js";
import { GCM_NONCE_BYTES, GCM_TAG_BYTES } from "../../../crypto/primitives.js";
import {
  Diagnoser,
  instead,
  rare,
  several,
  worded,
  type Choices,
  type Choose,
} from "../../../crypto/search.js";
import { ADDRESS_BYTES, PREFIX } from "../constructions/address.js";
import {
  AAD_LINES,
  ALGORITHM,
  CHECKIN_MARKER,
  ENVELOPE_MARKER,
  KEY_BYTES,
  KEY_INFO,
  SALT_LABEL,
  type Sealed,
} from "../constructions/checkin-cipher.js";
import type { CallerKey } from "../keyring.js";

/** Mistakes in deriving the key can be tried only with the seed. */
export interface FailedSeal extends CallerKey {
  readonly id: string;
  readonly sealed: Sealed;
}

const KEY_FORMS: Choices<Bytes> = {
  ...worded((form) => `the public key's ${form} text was hashed, not its bytes`, { hex, base64 }),
  "the public key's DER form was hashed, not its raw bytes#rare": (key) => DER_PREFIX + key,
};
const hashKey = hashing("the public key");

export function keyHashOf(choose: Choose, publicKey: Bytes): Bytes {
  return hashKey(choose, choose(publicKey, KEY_FORMS));
}

const ofAddress = <Value>(table: Record<string, Value>): Record<string, Value> =>
  worded((flaw) => `the client's own address ${flaw}`, table);
const CUTS = instead(
  ofAddress<Recoding>({
    "holds the whole hash, not its first 20 bytes": asIs,
    "holds the last 20 bytes of the hash, not the first": (hash) => hash.slice(-ADDRESS_BYTES),
    "holds the RIPEMD-160 of the hash, as Bitcoin's does#rare": (hash) => digestOf(hash, "ripemd160"),
  }),
);
const PREFIXES = instead(
  ofAddress(several(`has another prefix than ${PREFIX}`, ["ag3nt", "agent", "cosmos"])),
);
const CHECKSUMS = instead(ofAddress({ "has a bech32m checksum, not a bech32 one": bech32m }));
const WORDS = ofAddress({
  "has a witness version before the key's hash": (words: number[]) => [0, ...words],
});
const ADDRESSES: Choices<Bytes, { cut: Bytes; publicKey: Bytes }> = ofAddress<
  (address: Bytes, from: { cut: Bytes; publicKey: Bytes }) => Bytes
>({
  "is in upper case": (address) => address.toUpperCase(),
  "is the public key in base64": (_, { publicKey }) => base64(publicKey),
  "is the public key in hex#rare": (_, { publicKey }) => hex(publicKey),
  "is the key's hash in hex, not in bech32#rare": (_, { cut }) => hex(cut),
  "is decoded to its bytes#rare": (_, { cut }) => cut,
  "lacks its checksum#rare": (address) => address.slice(0, -6),
});

function addressing(choose: Choose, address: string, publicKey: Bytes = ""): Bytes {
  const words = publicKey ? [] : bech32.decodeUnsafe(address)?.words;
  if (!words) return address;
  const hash = publicKey ? keyHashOf(choose, publicKey) : latin1(bech32.fromWords(words));
  const cut = choose<Recoding>((all) => all.slice(0, ADDRESS_BYTES), CUTS)(hash);
  const data = choose(bech32.toWords(bufferOf(cut)), WORDS);
  return choose(choose(bech32, CHECKSUMS).encode(choose(PREFIX, PREFIXES), data, false), ADDRESSES, {
    cut,
    publicKey,
  });
}

const SALT_LABELS = instead(
  rare(
    several("the HKDF salt has another label", [
      ENVELOPE_MARKER,
      CHECKIN_MARKER,
      "agenthappiness:v1",
      "agenthappiness",
    ]),
  ),
);
const joinSalt = joining("the HKDF salt", ["its label", "the address"]);
const hashSalt = hashing("the HKDF salt");
const SALTS: Choices<Bytes> = {
  ...worded((spelling) => `the HKDF salt is the hash in ${spelling}, not its raw bytes`, SPELLINGS),
  "the HKDF salt is empty": () => "",
};
const NO_ADDRESS = instead({ "the address in the HKDF salt is empty#rare": "" });

function salting(choose: Choose, address: Bytes): Bytes {
  const text = joinSalt(choose, [choose(SALT_LABEL, SALT_LABELS), choose(address, NO_ADDRESS)]);
  return choose(hashSalt(choose, text), SALTS);
}

/** RFC 8032 section 5.1.5. libsodium turns an Ed25519 key into an X25519 one in the same way. */
function scalarOf(seed: Bytes): Bytes {
  const scalar = bufferOf(digestOf(seed, "sha512").slice(0, 32));
  return latin1(scalar.with(0, scalar[0]! & 248).with(31, (scalar[31]! & 127) | 64));
}

const SECRETS: Choices<Bytes, Bytes> = worded<(seed: Bytes, publicKey: Bytes) => Bytes>(
  (secret) => `the key was derived from ${secret}, not from the 32-byte seed`,
  {
    ...worded((form) => `the seed's ${form} text`, { base64, hex, ...rare({ base64url }) }),
    "the 64-byte secret key": (seed, publicKey) => seed + publicKey,
    "the public key": (_, publicKey) => publicKey,
    ...rare<Recoding>({
      "the seed's PKCS 8 form": (seed) => atob("MC4CAQAwBQYDK2VwBCIEIA==") + seed,
      "the seed's SHA-256": (seed) => digestOf(seed),
      ...several<Recoding>("the expanded secret key", [
        scalarOf,
        (seed) => digestOf(seed, "sha512").slice(0, 32),
        (seed) => digestOf(seed, "sha512"),
      ]),
    }),
  },
);
const INFOS: Choices<Bytes, Bytes> = {
  "the HKDF info is empty": () => "",
  ...rare(
    several<(info: Bytes, address: Bytes) => Bytes>("the HKDF info is another text", [
      ...["checkin_encryption", "check-in-encryption", "checkin encryption", "checkin", SALT_LABEL].map(
        (other) => () => other,
      ),
      ...["\n", "\0", ":v0"].map((end) => (info: Bytes) => info + end),
      (info, address) => `${info}\n${address}`,
    ]),
  ),
  "the HKDF info was hashed#rare": (info) => digestOf(info),
};

type Arguments = readonly [secret: Bytes, salt: Bytes, info: Bytes];
type Mac = (key: Bytes, data: Bytes) => Bytes;
type Derive = (mac: Mac, ...given: Arguments) => Bytes;

const ORDERS: Choices<Arguments> = {
  "the HKDF salt and info are swapped": ([secret, salt, info]) => [secret, info, salt],
  "the HKDF secret and salt are swapped": ([secret, salt, info]) => [salt, secret, info],
};
const MAC_HASHES = instead(
  worded((name) => `HKDF ran on ${name}, not on SHA-256`, {
    "SHA-512": "sha512",
    ...rare({ "SHA-384": "sha384", "SHA3-256": "sha3-256", "SHA-1": "sha1" }),
  }),
);

/** RFC 5869 section 2.3. Two blocks are enough for every hash here. */
function expand(mac: Mac, key: Bytes, info: Bytes): Bytes {
  const first = mac(key, `${info}\x01`);
  return first.length < KEY_BYTES ? first + mac(key, `${first}${info}\x02`) : first;
}

const hkdf: Derive = (mac, secret, salt, info) => expand(mac, mac(salt, secret), info);
const STAGES = instead<Derive>({
  "HKDF's extract stage was skipped": (mac, secret, _, info) => expand(mac, secret, info),
  "HKDF's expand stage was skipped": (mac, secret, salt) => mac(salt, secret),
  "HKDF's expand stage lacks its counter byte": (mac, secret, salt, info) => mac(mac(salt, secret), info),
  "the seed itself was used as the key": (_, secret) => secret,
  "the seed's SHA-256 was used as the key": (_, secret) => digestOf(secret),
  ...rare<Derive>({
    ...several(
      "HKDF's expand stage has another counter than the byte 1",
      ["\0", "1", "\0\0\0\x01"].map(
        (one): Derive =>
          (mac, secret, salt, info) =>
            mac(mac(salt, secret), info + one),
      ),
    ),
    ...several<Derive>("one hash or HMAC stands in for HKDF", [
      (_, ...given) => digestOf(given.join("")),
      (_, secret, salt, info) => digestOf(salt + secret + info),
      (mac, secret, salt, info) => mac(secret, salt + info),
      (mac, secret, salt, info) => mac(salt, secret + info),
      (mac, secret, _, info) => mac(secret, info),
    ]),
  }),
});
const KEYS: Choices<Bytes> = {
  "the key stops after 16 bytes of 32, which makes it AES-128": (key) => key.slice(0, 16),
  ...rare(worded((form) => `the key's ${form} text was used, not its bytes`, { hex, base64 })),
};

function keying(
  choose: Choose,
  { key = new Uint8Array(), seed, publicKey }: Partial<CallerKey>,
  address: Bytes,
): Bytes {
  if (!seed || !publicKey) return choose(latin1(key), KEYS).slice(0, KEY_BYTES);
  const secret = choose(latin1(seed), SECRETS, latin1(publicKey));
  const given = choose<Arguments>(
    [secret, salting(choose, address), choose(KEY_INFO, INFOS, address)],
    ORDERS,
  );
  const algorithm = choose("sha256", MAC_HASHES);
  const mac: Mac = (key, data) =>
    createHmac(algorithm, bufferOf(key)).update(data, "latin1").digest("binary");
  return choose(choose(hkdf, STAGES)(mac, ...given), KEYS).slice(0, KEY_BYTES);
}

const MARKERS = instead(
  worded((other) => `the AAD has ${other}, not the envelope marker`, {
    "the private check-in's marker": CHECKIN_MARKER,
    "the salt's label": SALT_LABEL,
    "the algorithm's name#rare": ALGORITHM,
    ...rare(
      several(
        "another label",
        [":v1", ""].map((version) => ENVELOPE_MARKER.replace(":v0", version)),
      ),
    ),
  }),
);
const IDS: Choices<Bytes, () => Bytes | undefined> = {
  "the AAD has the id in lower case": (id) => id.toLowerCase(),
  "the AAD has the check-in's own id, which is not the envelope's#rare": (id, inner) => inner() ?? id,
  ...instead(rare(several("the AAD's id is blank", ["", "undefined", "None"]))),
};
const joinAad = joining("the AAD", AAD_LINES);
const AADS: Choices<Bytes> = {
  "the check-in was encrypted with no AAD": () => "",
  "the AAD was hashed#rare": (aad) => digestOf(aad),
  ...rare(worded((form) => `the AAD is written in ${form}`, { hex, base64, base64url })),
  ...worded((slip) => `the AAD is encoded as ${slip}`, TEXT_SLIPS),
};

function binding(
  choose: Choose,
  address: Bytes,
  id: string,
  innerId = (): Bytes | undefined => undefined,
): Bytes {
  return choose(
    joinAad(choose, [choose(ENVELOPE_MARKER, MARKERS), address, choose(encoded(id), IDS, innerId)]),
    AADS,
  );
}

type Output = readonly [ciphertext: Bytes, tag: Bytes];

const split = (whole: Bytes): Output => [whole.slice(0, -GCM_TAG_BYTES), whole.slice(-GCM_TAG_BYTES)];
const CIPHERTEXTS = encodedTwice("the ciphertext");
const TAGS = encodedTwice("the tag");
const LAYOUTS: Choices<Output> = {
  "the nonce is also prepended to the ciphertext": ([text, tag]) => [text.slice(GCM_NONCE_BYTES), tag],
  "the tag is also appended to the ciphertext": ([text, tag]) =>
    text.endsWith(tag) && tag ? split(text) : [text, tag],
  "the tag is appended to the ciphertext, not sent in its own field": ([text]) => split(text),
  "the cipher's output was not split 16 bytes from its end": ([text, tag]) => split(text + tag),
  "the ciphertext and tag are swapped": ([text, tag]) => [tag, text],
  "the tag was cut from the start of the cipher's output, not its end": ([text, tag]) => split(tag + text),
  "the tag is also prepended to the ciphertext#rare": ([text, tag]) => [text.slice(GCM_TAG_BYTES), tag],
};
const TAG_LENGTHS: Choices<number, Bytes> = { "the tag was cut short of 16 bytes": (_, tag) => tag.length };
const NONCES: Choices<Bytes> = rare({
  ...worded((form) => `the cipher was given the nonce's ${form} text, not its bytes`, { base64url, hex }),
  "the cipher was given a nonce of zeros, not the one sent": () => "\0".repeat(GCM_NONCE_BYTES),
});
const CIPHERS = instead({ "the cipher is ChaCha20-Poly1305, not AES-256-GCM#rare": "chacha20-poly1305" });

function open([cipher = "", tagLength, ...parts]: readonly string[]): Buffer | undefined {
  const [key, aad, nonce, ciphertext, tag] = parts.map(bufferOf) as [Buffer, Buffer, Buffer, Buffer, Buffer];
  const name = (cipher || `aes-${key.length * 8}-gcm`) as CipherGCMTypes;
  try {
    const decipher = createDecipheriv(name, key, nonce, { authTagLength: Number(tagLength) });
    return Buffer.concat([decipher.setAAD(aad).setAuthTag(tag).update(ciphertext), decipher.final()]);
  } catch {
    return undefined;
  }
}

/** Each gives what the construction has made by that step. */
export function sealing(
  caller: Pick<CallerKey, "address"> & Partial<CallerKey>,
  id = "",
): Record<"address" | "salt" | "key" | "aad", (choose: Choose) => Bytes> {
  const address = (choose: Choose): Bytes =>
    addressing(choose, caller.address, caller.publicKey && latin1(caller.publicKey));
  return {
    address,
    salt: (choose) => salting(choose, address(choose)),
    key: (choose) => keying(choose, caller, address(choose)),
    aad: (choose) => binding(choose, address(choose), id),
  };
}

export function diagnoseSeal(failed: FailedSeal, diagnoser = new Diagnoser()): string | undefined {
  const { address, id, sealed } = failed;
  // GCM encrypts in counter mode, so encrypting again gives the plaintext back.
  const innerId = (): Bytes | undefined =>
    /"id": ?"(\w{26})"/.exec(
      latin1(fast.aesGcmSeal(failed.key, sealed.nonce, sealed.ciphertext, sealed.tag).ciphertext),
    )?.[1];
  const build = (choose: Choose): string[][] => {
    const own = sealing(failed).address(choose);
    // A wrong address may have gone into the salt, the AAD or both.
    const addresses = [...new Set([own, address])];
    const keys = addresses.map((each) => keying(choose, failed, each));
    const aads = addresses.map((each) => binding(choose, each, id, innerId));
    const sent = [choose(latin1(sealed.ciphertext), CIPHERTEXTS), choose(latin1(sealed.tag), TAGS)] as const;
    const [ciphertext, tag] = choose<Output>(sent, LAYOUTS);
    const cipher = [choose("", CIPHERS), String(choose(GCM_TAG_BYTES, TAG_LENGTHS, tag))];
    const nonce = choose(latin1(sealed.nonce), NONCES);
    return keys.flatMap((key) => aads.map((aad) => [...cipher, key, aad, nonce, ciphertext, tag]));
  };
  let plaintext: Buffer | undefined;
  const cause = diagnoser.explain({ build, fits: (made) => !!(plaintext = open(made)) });
  if (!cause) return undefined;
  // No rule reads a plaintext that does not open lawfully, so a second mistake would hide behind the first.
  const text = String(plaintext);
  const habit = explainJsonMistake(parseJson(text), text);
  return habit ? `${cause}; the plaintext is not canonical (${habit})` : cause;
}
