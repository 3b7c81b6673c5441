// The steps of a sealed box that was built by hand, each with the choices that implementers get wrong.
import { oncePer } from "../../../base/collections.js";
import { memoise } from "../../../base/memoise.js";
import {
  asIs,
  bufferOf,
  digestOf,
  encodedTwice,
  latin1,
  type Bytes,
  type Recoding,
} from "../../../crypto/choices.js";
import { fast } from "../../../crypto/fast.js";
import { X25519_KEY_BYTES as KEY_BYTES } from "../../../crypto/primitives.js";
import {
  anyOf,
  Diagnoser,
  instead,
  several,
  worded,
  type Choices,
  type Choose,
} from "../../../crypto/search.js";

const NONCE_BYTES = 24;
const TAG_BYTES = 16;
const MOST_OTHER_KEYS = 100;

export interface Recipient {
  readonly publicKey: Uint8Array;
  agree(publicKey: Uint8Array): Uint8Array | undefined;
}

export interface FailedBox {
  readonly box: Uint8Array;
  readonly recipient: Recipient;
  /** The sender's own encryption key, and its secret if that was given. */
  readonly senderKey?: Uint8Array | undefined;
  readonly sender?: Recipient | undefined;
  readonly others?: () => readonly Recipient[];
  /** Where it is known without the box. */
  readonly ephemeral?: Uint8Array;
}

interface Parts {
  readonly ephemeral: Bytes;
  readonly nonce?: Bytes;
  readonly body: Bytes;
}

type Layout = (box: Bytes, failed: FailedBox) => Parts;

const RECIPIENTS: Choices<Recipient, FailedBox> = {
  "it is sealed to the sender's own key": (right, { sender }) => sender ?? right,
  ...anyOf(
    "it is sealed to another of the keys that you gave",
    MOST_OTHER_KEYS,
    (at) =>
      (right: Recipient, { others }: FailedBox) =>
        others?.()[at] ?? right,
  ),
};

const ENCODINGS = encodedTwice("the box");
const withNonce = (ephemeral: Bytes, rest: Bytes): Parts => ({
  ephemeral,
  nonce: rest.slice(0, NONCE_BYTES),
  body: rest.slice(NONCE_BYTES),
});
const known = (key: Uint8Array | undefined): Bytes => latin1(key ?? new Uint8Array());
const sealed = (box: Bytes): Parts => ({ ephemeral: box.slice(0, KEY_BYTES), body: box.slice(KEY_BYTES) });
const LAYOUTS = instead<Layout>({
  "the ephemeral public key comes last, not first": (box) => ({
    ephemeral: box.slice(-KEY_BYTES),
    body: box.slice(0, -KEY_BYTES),
  }),
  "the box lacks the ephemeral public key": (body, { ephemeral }) => ({ ephemeral: known(ephemeral), body }),
  ...several<(box: Bytes) => Parts>("the box holds its nonce, which a sealed box never sends", [
    (box) => withNonce(box.slice(0, KEY_BYTES), box.slice(KEY_BYTES)),
    (box) => ({ ...sealed(box.slice(NONCE_BYTES)), nonce: box.slice(0, NONCE_BYTES) }),
  ]),
  "it is a crypto_box from the sender's own key with its nonce first, not a sealed box": (
    box,
    { senderKey },
  ) => withNonce(known(senderKey), box),
});
const BODIES: Choices<Bytes> = {
  "the tag comes after the ciphertext, not before it": (body) =>
    body.slice(-TAG_BYTES) + body.slice(0, -TAG_BYTES),
  "the box keeps the 16 zero bytes of NaCl's C interface": (body) => body.replace(/^\0{16}/, ""),
};

const blake2b =
  (length: number): Recoding =>
  (bytes) =>
    latin1(fast.blake2b(bufferOf(bytes), length));
const NONCE_INPUTS: Choices<Bytes[]> = {
  "the nonce hashes the recipient's key before the ephemeral one": (keys) => keys.toReversed(),
  "the nonce hashes the ephemeral key alone": (keys) => keys.slice(0, 1),
  "the nonce hashes the recipient's key alone": (keys) => keys.slice(1),
};
const NONCE_HASHES = instead<Recoding>({
  ...worded((length) => `the nonce is a ${length}-byte BLAKE2b cut short, not a 24-byte one`, {
    64: blake2b(64),
    32: blake2b(32),
  }),
  "the nonce is from SHA-256, not BLAKE2b": (bytes) => digestOf(bytes),
  "the nonce is from SHA-512, not BLAKE2b": (bytes) => digestOf(bytes, "sha512"),
  "the nonce is the start of a key, not a hash": asIs,
  "the nonce is all zeros": () => "\0".repeat(NONCE_BYTES),
});
const hsalsa20: Recoding = (shared) => latin1(fast.hsalsa20(bufferOf(shared)));
const KEYS = instead<Recoding>({
  "the raw shared secret is the key, without HSalsa20": asIs,
  "HSalsa20 was applied twice": (shared) => hsalsa20(hsalsa20(shared)),
  ...worded((hash) => `the key is the shared secret's ${hash}, not its HSalsa20`, {
    "SHA-256": (shared: Bytes) => digestOf(shared),
    BLAKE2b: blake2b(KEY_BYTES),
    HKDF: (shared: Bytes) => latin1(fast.hkdfSha256(bufferOf(shared), Buffer.of(), Buffer.of(), KEY_BYTES)),
  }),
});

export function boxNonce(choose: Choose, ephemeral: Bytes, recipient: Bytes): Bytes {
  return choose(
    blake2b(NONCE_BYTES),
    NONCE_HASHES,
  )(choose([ephemeral, recipient], NONCE_INPUTS).join("")).slice(0, NONCE_BYTES);
}

export function boxKey(choose: Choose, shared: Bytes): Bytes {
  return choose(hsalsa20, KEYS)(shared);
}

export function diagnoseBox(failed: FailedBox, diagnoser = new Diagnoser()): string | undefined {
  const agreement = oncePer((recipient: Recipient) =>
    memoise((key) => known(recipient.agree(bufferOf(key)))),
  );
  const cause = diagnoser.explain({
    build(choose) {
      const recipient = choose(failed.recipient, RECIPIENTS, failed);
      const { ephemeral, nonce, body } = choose<Layout>(sealed, LAYOUTS)(
        choose(latin1(failed.box), ENCODINGS),
        failed,
      );
      const shared = agreement(recipient)(ephemeral);
      const derived = boxNonce(choose, ephemeral, latin1(recipient.publicKey));
      const made = [
        boxKey(choose, shared.padEnd(KEY_BYTES)),
        nonce ?? derived,
        choose(body, BODIES),
      ] as const;
      return shared && made[1].length === NONCE_BYTES ? [made] : [];
    },
    fits: ([key, nonce, body]) =>
      body.length >= TAG_BYTES && !!fast.secretboxOpen(bufferOf(key), bufferOf(nonce), bufferOf(body)),
  });
  return cause || undefined;
}
