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
import { sealedOf, sizesOf, textMember, type Sizes, type WireEnvelope } from "../wire/envelope.js";
import type { ServedRecord } from "../wire/record.js";
import { SIGHTS, type Envelopes, type Owner, type Sealing } from "./envelopes.js";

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
  readonly sizes: Sizes | undefined;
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

function receivedOf(record: ServedRecord | undefined, otherwise: TimeRange): TimeRange {
  const time = record?.receivedAt?.value;
  return time === undefined ? otherwise : { earliest: time, latest: time };
}

/** The first characters of a member, in the URL's alphabet. */
function startOf(envelope: WireEnvelope, name: string, bytes: number): string {
  const start = textMember(envelope, name)!.slice(0, (bytes * 4) / 3);
  return /[+/=]/.test(start) ? toBase64url(Buffer.from(start, "base64")) : start;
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
  unseal(ownerOf: OwnerOf, call: Call, now: TimeRange): Unsealed[] {
    const { sent, records, caller } = call;
    const found: (Unsealed | undefined)[] = [];
    if (sent) {
      const received = receivedOf(records[0], now);
      found.push(
        this.open(ownerOf, call, {
          envelope: sent,
          owner: caller,
          sizes: sent.sizes,
          wasSent: true,
          received,
        }),
      );
    }
    for (const envelope of records) {
      const owner = envelope.owner?.value ?? caller;
      if (ownerOf(owner).sightOf(envelope)) continue;
      const received = receivedOf(envelope, { earliest: -Infinity, latest: now.latest });
      found.push(
        this.open(ownerOf, call, { envelope, owner, sizes: sizesOf(envelope), wasSent: false, received }),
      );
    }
    return found.filter((each) => each !== undefined);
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

  private open(ownerOf: OwnerOf, { at, isSigned }: Call, sighting: Sighting): Unsealed | undefined {
    const { envelope, owner, sizes, wasSent, received } = sighting;
    const { id, content, member } = envelope;
    // A malformed envelope is another clause's finding.
    if (id === undefined || sizes?.nonce !== GCM_NONCE_BYTES) return undefined;
    const facts = ownerOf(owner);
    const projection = wasSent ? member.value["projection"] : undefined;
    const sight = projection ? SIGHTS.sentWithProjection : wasSent ? SIGHTS.sent : SIGHTS.served;
    const earlier = facts.sightOf(envelope);
    if (earlier >= sight) return undefined;

    const ownKey = owner === undefined ? undefined : this.keyring.get(owner);
    const keys = owner === undefined ? [...this.keyring.values()] : ownKey ? [ownKey] : [];
    const sealed = keys.length > 0 ? sealedOf(envelope, sizes) : undefined;
    const [key, bytes] = sealed ? this.tryKeys(keys, id, sealed) : [];
    const caller = owner ?? key?.address;
    const hasKey = (ownKey ?? key) !== undefined;
    const pointer = wasSent ? SENT_CIPHERTEXT : pointerTo(childOf(member, "ciphertext_b64url"));
    if (hasKey && caller) this.used.add(caller);
    // A bare envelope names no caller, so with several keys none can be said to be the one that should open it.
    const expected = keys.length === 1 ? keys[0] : undefined;
    const sealing: Sealing = {
      at,
      caller,
      id,
      content,
      nonce: startOf(envelope, "nonce_b64url", GCM_NONCE_BYTES),
      opening: startOf(envelope, "ciphertext_b64url", OPENING_BYTES),
      pointer,
      wasSent,
      isSigned: wasSent && isSigned,
      opens: hasKey ? bytes !== undefined : undefined,
      failure: expected && sealed && !bytes ? { ...expected, id, sealed } : undefined,
    };
    facts.noteSealing(sealing, sight, earlier);
    if (bytes) requireSmallPlaintext(bytes, at);
    const text = bytes && decodeUtf8(bytes);
    const plaintext = bytes && { bytes, text, value: text === undefined ? undefined : parseJson(text) };
    return {
      at,
      owner,
      caller,
      id,
      pointer,
      ciphertextBytes: sizes.ciphertext,
      hasKey,
      plaintext,
      projection,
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
