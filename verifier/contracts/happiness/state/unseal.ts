// Opens each envelope of a call once, and remembers how that went.
import { lazy } from "../../../base/collections.js";
import { childOf, pointerTo } from "../../../base/members.js";
import type { Occasion, TimeRange } from "../../../contract.js";
import { decodeUtf8, parseJson, toBase64url } from "../../../crypto/encodings.js";
import { GCM_NONCE_BYTES, type Primitives } from "../../../crypto/primitives.js";
import { Diagnoser } from "../../../crypto/search.js";
import { requireSmallPlaintext } from "../../common/reading/plaintext.js";
import { openCheckin, type Sealed } from "../constructions/checkin-cipher.js";
import { diagnoseSeal } from "../diagnosis/seal.js";
import type { CallerKey, Keyring } from "../keyring.js";
import type { Call } from "../wire/call.js";
import { sealedOf, type WireEnvelope } from "../wire/envelope.js";
import type { Envelopes, Owner, Sealing } from "./envelopes.js";

type OwnerOf = (caller: string | undefined) => Owner;

const OPENING_BYTES = 24;
const SENT_CIPHERTEXT = "/request/body/ciphertext_b64url";

export interface Plaintext {
  readonly bytes: Uint8Array;
  /** Undefined when the bytes are not UTF-8. */
  readonly text: string | undefined;
  /** Undefined when the text is not JSON. */
  readonly value: unknown;
}

/** An envelope at first sight, with what its key revealed. It lives only while its rules run. */
export interface Unsealed extends Occasion {
  /** Whose the traffic says it is. Failing that, `caller` is whoever's key opens it. */
  readonly owner: string | undefined;
  readonly id: string;
  readonly pointer: string;
  readonly ciphertextBytes: number;
  readonly hasKey: boolean;
  readonly plaintext: Plaintext | undefined;
  /** As sent; undefined for a record, which hides it. */
  readonly projection: unknown;
  /** When the server first had it, by the server's clock. */
  readonly received: TimeRange;
}

interface Sighting {
  readonly envelope: WireEnvelope;
  readonly owner: string | undefined;
  readonly sealed: Sealed | undefined;
  readonly wasSent: boolean;
  readonly received: TimeRange;
}

/** How one encryption went, once all of its owner's are known. */
export interface Opening extends Occasion {
  readonly sealing: Sealing;
  readonly owner: string | undefined;
  /** It was sent so, and the key that fails on it is surely the right one. */
  readonly isSpoiled: boolean;
  readonly diagnose: (() => string | undefined) | undefined;
}

export class Unsealer {
  /** Addresses whose key was put to use. */
  readonly used = new Set<string>();
  private readonly diagnoser = new Diagnoser();

  constructor(
    private readonly crypto: Primitives,
    private readonly keyring: Keyring,
  ) {}

  /** `now` is when the call ran, by the server's clock. */
  *unseal(ownerOf: OwnerOf, call: Call, now: TimeRange): Generator<Unsealed> {
    const { sent, records, caller } = call;
    const receivedOf = (time: number | undefined, otherwise: TimeRange): TimeRange =>
      time === undefined ? otherwise : { earliest: time, latest: time };
    if (sent) {
      const received = receivedOf(records[0]?.receivedAt?.value, now);
      yield* this.open(ownerOf, call, {
        envelope: sent,
        owner: caller,
        sealed: sent.sealed,
        wasSent: true,
        received,
      });
    }
    for (const envelope of records) {
      const owner = envelope.owner?.value ?? caller;
      if (ownerOf(owner).sightOf(envelope)) continue;
      const received = receivedOf(envelope.receivedAt?.value, { earliest: -Infinity, latest: now.latest });
      yield* this.open(ownerOf, call, {
        envelope,
        owner,
        sealed: sealedOf(envelope),
        wasSent: false,
        received,
      });
    }
  }

  /** Call once every input has been read. */
  *openings({ sealings, caller: owner }: Envelopes): Generator<Opening> {
    let isKeyRight: boolean | undefined =
      sealings.some(({ opens, failure }) => opens || failure?.seed) || undefined;
    for (const sealing of sealings) {
      const { at, caller, wasSent, failure } = sealing;
      const diagnose = failure && lazy(() => diagnoseSeal(failure, this.diagnoser));
      // A mistake that opens a sent envelope shows that the key is right. Bare envelopes may each be another's.
      const isSpoiled =
        wasSent && !!diagnose && (owner === undefined ? !!diagnose() : (isKeyRight ??= !!diagnose()));
      yield { at, caller, sealing, owner, isSpoiled, diagnose };
    }
  }

  private *open(ownerOf: OwnerOf, { at, isSigned }: Call, sighting: Sighting): Generator<Unsealed> {
    const { envelope, owner, sealed, wasSent, received } = sighting;
    const { id, content, member } = envelope;
    // A malformed envelope is another clause's finding.
    if (id === undefined || sealed?.nonce.length !== GCM_NONCE_BYTES) return;
    const facts = ownerOf(owner);
    if (facts.sightOf(envelope) === "sent") return;

    const ownKey = owner === undefined ? undefined : this.keyring.get(owner);
    const [key, bytes] = this.tryKeys(
      owner === undefined ? this.keyring.values() : ownKey ? [ownKey] : [],
      id,
      sealed,
    );
    const caller = owner ?? key?.address;
    const hasKey = (ownKey ?? key) !== undefined;
    const pointer = pointerTo(childOf(member, "ciphertext_b64url"));
    if (hasKey && caller) this.used.add(caller);
    // A bare envelope names no caller, so with several keys none can be said to be the one that should open it.
    const expected =
      ownKey ?? (owner === undefined && this.keyring.size === 1 ? [...this.keyring.values()][0] : undefined);
    facts.noteSealing({
      at,
      caller,
      id,
      content,
      nonce: toBase64url(sealed.nonce),
      opening: toBase64url(sealed.ciphertext.subarray(0, OPENING_BYTES)),
      pointer: wasSent ? SENT_CIPHERTEXT : pointer,
      wasSent,
      isSigned: wasSent && isSigned,
      opens: hasKey ? bytes !== undefined : undefined,
      failure: expected && !bytes ? { ...expected, id, sealed } : undefined,
    });
    if (bytes) requireSmallPlaintext(bytes, at);
    const text = bytes && decodeUtf8(bytes);
    const plaintext = bytes && { bytes, text, value: text === undefined ? undefined : parseJson(text) };
    yield {
      at,
      owner,
      caller,
      id,
      pointer,
      ciphertextBytes: sealed.ciphertext.length,
      hasKey,
      plaintext,
      projection: wasSent ? member.value["projection"] : undefined,
      received,
    };
  }

  private tryKeys(keys: Iterable<CallerKey>, id: string, sealed: Sealed): [CallerKey?, Uint8Array?] {
    for (const each of keys) {
      const bytes = openCheckin(this.crypto, each.key, each.address, id, sealed);
      if (bytes) return [each, bytes];
    }
    return [];
  }
}
