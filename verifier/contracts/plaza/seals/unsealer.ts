import { lazy } from "../../../base/collections.js";
import { KEY_MISSING, undecided, type Undecided } from "../../../contract.js";
import { fromAnyBase64, toBase64url } from "../../../crypto/encodings.js";
import type { Primitives } from "../../../crypto/primitives.js";
import { openBox } from "../../../crypto/sealed-box.js";
import { Diagnoser } from "../../../crypto/search.js";
import type { Envelope } from "../constructions/artifacts.js";
import { diagnoseBox, type Recipient } from "../diagnosis/box.js";
import type { Directory } from "../signatures/directory.js";

const RECIPIENT_UNCERTAIN = undecided(
  "The recipient's bundle is missing from the inputs, or its key id names several.",
  "Add a capture that holds the recipient's `private_key_publish`.",
);

interface KeyPair {
  readonly secret: Uint8Array;
  readonly publicKey: Uint8Array;
}

export interface Unopened {
  /** The recipient's client vouches for the bundle whose key fails. */
  readonly isFirstHand: boolean;
  readonly diagnose: () => string | undefined;
  readonly confirm: (reference: Primitives) => boolean;
}

/** An envelope's payload, and the key that opened it. */
export interface Opened {
  readonly pair: KeyPair;
  readonly payload: Uint8Array;
}

export type Opening = Uint8Array | Unopened | Undecided;

function boxOf(ciphertext = ""): Uint8Array {
  return fromAnyBase64(ciphertext) ?? new Uint8Array();
}

/** Opens envelopes with the recipients' keys. */
export class Unsealer {
  /** Whether any key fitted any envelope. */
  wasUsed = false;
  private readonly byPublicKey: Map<string, KeyPair>;
  /** For recipients whose bundle was never seen: the key that opened their last envelope. */
  private readonly byKeyId = new Map<string, KeyPair>();
  private readonly diagnoser = new Diagnoser();
  private readonly recipients = lazy(() =>
    [...this.byPublicKey.values()].map((pair) => this.recipientOf(pair)),
  );

  constructor(
    private readonly crypto: Primitives,
    readonly secrets: readonly Uint8Array[],
  ) {
    const pairs = secrets.map((secret) => ({ secret, publicKey: crypto.x25519PublicKey(secret) }));
    this.byPublicKey = new Map(pairs.map((pair) => [toBase64url(pair.publicKey), pair]));
  }

  /** Tries the likeliest key, off the main thread. */
  openAhead(envelope: Partial<Envelope>, directory: Directory): Promise<Opened | undefined> | undefined {
    if (this.secrets.length === 0) return undefined;
    const [bundle] = directory.bundles.of(envelope.recipient_key_id);
    const pair = bundle && this.pairFor(bundle.value.encryption_public_key.x);
    if (!pair) return undefined;
    return this.crypto
      .openBoxAhead?.(pair.secret, pair.publicKey, boxOf(envelope.ciphertext))
      ?.then((payload) => payload && { pair, payload });
  }

  open(
    { ciphertext, recipient_key_id, sender_key_id }: Envelope,
    directory: Directory,
    opened?: Opened,
  ): Opening {
    if (this.secrets.length === 0) return KEY_MISSING;
    const openWith = ({ secret, publicKey }: KeyPair, crypto = this.crypto): Uint8Array | undefined =>
      openBox(crypto, secret, publicKey, boxOf(ciphertext));
    const bundles = directory.bundles.of(recipient_key_id);
    const pinned = bundles.flatMap(({ value }) => this.pairFor(value.encryption_public_key.x) ?? []);
    const all = (): KeyPair[] => [...this.byPublicKey.values()];
    const learned = this.byKeyId.get(recipient_key_id);
    for (const pair of bundles.length > 0 ? pinned : learned ? [learned] : all()) {
      const payload = pair === opened?.pair ? opened.payload : openWith(pair);
      if (!payload) continue;
      this.wasUsed = true;
      if (bundles.length === 0) this.byKeyId.set(recipient_key_id, pair);
      return payload;
    }
    const [pair] = pinned;
    if (!pair) return learned ? RECIPIENT_UNCERTAIN : KEY_MISSING;
    this.wasUsed = true;
    if (bundles.length > 1) return RECIPIENT_UNCERTAIN;
    return {
      isFirstHand: bundles.every(({ isFirstHand }) => isFirstHand),
      diagnose: () => {
        const x = directory.bundles.of(sender_key_id)[0]?.value.encryption_public_key.x ?? "";
        const [senderKey, own] = [fromAnyBase64(x), this.pairFor(x)];
        const parties = { recipient: this.recipientOf(pair), sender: own && this.recipientOf(own) };
        return diagnoseBox(
          { box: boxOf(ciphertext), ...parties, senderKey, others: this.recipients },
          this.diagnoser,
        );
      },
      confirm: (reference) => openWith(pair, reference) === undefined,
    };
  }

  private recipientOf({ secret, publicKey }: KeyPair): Recipient {
    return { publicKey, agree: (other) => this.crypto.x25519(secret, other) };
  }

  private pairFor(x: string): KeyPair | undefined {
    return this.byPublicKey.get(x) ?? this.byPublicKey.get(toBase64url(fromAnyBase64(x) ?? new Uint8Array()));
  }
}
