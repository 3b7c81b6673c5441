// The user's check-in keys, and the private values that must not be found in the clear.
import { getOrCreate, lazy } from "../../base/collections.js";
import { isObject } from "../../base/members.js";
import type { Primitives } from "../../crypto/primitives.js";
import { Needles, spellBytes, spellText } from "../common/reading/needles.js";
import { addressOf } from "./constructions/address.js";
import { deriveCheckinKey } from "./constructions/checkin-cipher.js";
import type { Owners } from "./decoding/envelopes.js";
import type { Unsealed } from "./decoding/unseal.js";
import type { Keys } from "./settings.js";

export interface CallerKey {
  readonly address: string;
  readonly key: Uint8Array;
  /** Both are absent when the user gave only the derived key. */
  readonly seed?: Uint8Array;
  readonly publicKey?: Uint8Array;
}

/** Check-in keys by address. */
export type Keyring = ReadonlyMap<string, CallerKey>;

export function keyringOf(crypto: Primitives, { seeds, checkinKeys }: Keys): Keyring {
  const keyring = new Map<string, CallerKey>();
  for (const [address, key] of checkinKeys) keyring.set(address, { address, key });
  for (const seed of seeds) {
    const publicKey = crypto.ed25519PublicKey(seed);
    const address = addressOf(crypto, publicKey);
    keyring.set(address, { address, key: deriveCheckinKey(crypto, seed, address), seed, publicKey });
  }
  return keyring;
}

type Needle = readonly [spellings: string[], label: string];

/** The one private value that is known without a key. */
export const CIPHERTEXT = "the ciphertext of a check-in";

/** Lawful requests hold these, so an assessment that quotes one would be found where nothing leaked. */
const WIRE_WORDS =
  /agenthappiness|delete my Agent Happiness|ag3nt-|fullyagentnativeapps|A256GCM|application\/json|^\/api\//;

/** What must not be found in the clear: keys from the start, and text as check-ins are opened. */
export class PrivateValues {
  readonly keys = lazy(() => new Needles(() => this.keyNeedles()));
  /** Labelled by caller. Ask only once all is opened. */
  readonly texts = lazy(() => new Needles(() => this.textNeedles()));
  /** Each assessment, and whose it is. */
  private readonly assessments = new Map<string, string>();

  constructor(private readonly keyring: Keyring) {}

  learn({ plaintext, caller }: Unsealed): void {
    const text = isObject(plaintext?.value) ? plaintext.value["self_assessment"] : undefined;
    if (typeof text === "string" && caller && !WIRE_WORDS.test(text))
      getOrCreate(this.assessments, text, () => caller);
  }

  /** All that feedback must not hold. */
  forFeedback(owners: Owners): Needles<string> {
    return new Needles(() => this.allNeedles(owners));
  }

  private *allNeedles(owners: Owners): Generator<Needle> {
    yield* this.keyNeedles();
    for (const [spellings] of this.textNeedles()) yield [spellings, "the text of a private check-in"];
    for (const { sealings } of owners.envelopes()) {
      for (const { opening } of sealings) yield [[opening], CIPHERTEXT];
    }
  }

  private *textNeedles(): Generator<Needle> {
    for (const [text, caller] of this.assessments) yield [spellText(text), caller];
  }

  private keyNeedles(): Needle[] {
    return [...this.keyring.values()].flatMap(({ key, seed }): Needle[] => [
      [spellBytes(key), "a check-in key"],
      [seed ? spellBytes(seed) : [], "a seed"],
    ]);
  }
}
