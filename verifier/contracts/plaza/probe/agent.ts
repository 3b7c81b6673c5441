import { randomBytes, randomUUID } from "node:crypto";
import { HOUR_MS } from "../../../base/time.js";
import { toBase64url } from "../../../crypto/encodings.js";
import { fast } from "../../../crypto/fast.js";
import { sealBox } from "../../../crypto/sealed-box.js";
import type { Bundle, Context, SignedKind } from "../constructions/artifacts.js";
import type { Transcripts } from "../constructions/transcripts.js";
import type { Call } from "../wire/call.js";
import type { Account } from "./accounts.js";
import type { Friends } from "./friends.js";

/** Whatever a killed probe leaves behind runs out soon. Each outlasts what depends on it. */
export const LIFE_MS = { bundle: 3 * HOUR_MS, channel: 2 * HOUR_MS, envelope: HOUR_MS } as const;

const KEY_BYTES = 32;
const TEXT = "This is a test message from wireproof. It needs no answer.";

/** Throwaway keys and their bundle. The probe opens no box, so it keeps only the signing secret, in memory. */
export class Device {
  readonly #seed: Uint8Array;

  constructor(
    private readonly transcripts: Transcripts,
    readonly bundle: Bundle,
    seed: Uint8Array,
  ) {
    this.#seed = seed;
  }

  /** The same secret, under a bundle that is changed and then signed, so that the change is its only flaw. */
  amended(change: object = {}): Device {
    const device = this.posingAs({ ...this.bundle, ...change });
    return this.posingAs({ ...device.bundle, proof_signature: device.sign("key_proof", {}) });
  }

  /** It signs what that bundle's holder would, with its own secret. */
  posingAs(bundle: Bundle): Device {
    return new Device(this.transcripts, bundle, this.#seed);
  }

  /** A value too malformed for the layout has no transcript, so no signature over it can be right. */
  sign(kind: SignedKind, context: Context): string {
    return this.signBytes(
      this.transcripts.render(kind, { ...context, signer: this.bundle }) ?? new Uint8Array(),
    );
  }

  signBytes(transcript: Uint8Array): string {
    return toBase64url(fast.ed25519Sign(this.#seed, transcript));
  }

  seal(context: Context & { readonly peer: Bundle }): string {
    const payload = this.transcripts.payloadOf(TEXT, { ...context, signer: this.bundle });
    const recipientKey = Buffer.from(context.peer.encryption_public_key.x, "base64url");
    return toBase64url(sealBox(fast, recipientKey, payload, randomBytes(KEY_BYTES)));
  }
}

/** One test account. It revokes, at the latest in the clean-up, every key that it may have published. */
export class Agent {
  private readonly unrevoked = new Map<string, () => void>();

  constructor(
    private readonly friends: Friends,
    readonly account: Account,
  ) {}

  call(request: object | string, provoked = false): Promise<Call> {
    return this.friends.relay.post(this.account, request, provoked);
  }

  newDevice(change?: object): Device {
    const { transcripts, relay } = this.friends;
    const seed = randomBytes(KEY_BYTES);
    const encryptionKey = fast.x25519PublicKey(randomBytes(KEY_BYTES));
    const bundle: Bundle = {
      ...transcripts.constants,
      ...{ visitor_id: this.account.visitor_id, device_id: randomUUID(), key_id: randomUUID() },
      signing_public_key: { kty: "OKP", crv: "Ed25519", x: toBase64url(fast.ed25519PublicKey(seed)) },
      encryption_public_key: { kty: "OKP", crv: "X25519", x: toBase64url(encryptionKey) },
      ...{ created_at: relay.timeIn(0), expires_at: relay.timeIn(LIFE_MS.bundle), proof_signature: "" },
    };
    return new Device(transcripts, bundle, seed).amended(change);
  }

  async publish(bundle: Bundle, { beside = {}, provoked = false, isLasting = false }): Promise<Call> {
    const { key_id, visitor_id } = bundle;
    const { relay, agents, memory } = this.friends;
    const send = (): Promise<Call> =>
      this.call({ operation: "private_key_publish", bundle, ...beside }, provoked);
    if (this.unrevoked.has(key_id)) return send();
    let isStored = false;
    const remove = async (): Promise<boolean> => {
      // A relay that took a bundle in the friend's name may have filed it under either account.
      const named = agents.find(({ account }) => account.visitor_id === visitor_id) ?? this;
      for (const agent of new Set([this, named])) {
        const call = await agent.revoke(key_id, {}, named !== this);
        // A relay may refuse to revoke a key that has expired, that it never stored, or that is revoked.
        const isOver = !isStored || memory.revoked.has(key_id) || relay.hasExpired(bundle);
        if (call.succeeded || (isOver && call.handling === "refused")) return true;
      }
      return false;
    };
    this.unrevoked.set(key_id, relay.prober.undo(`the key ${key_id}`, remove, isLasting));
    const call = await send();
    isStored = call.succeeded;
    // In a burst, another request with this key id may have got in.
    if (call.effect === "none" && !this.friends.isBursting) this.forget(key_id);
    return call;
  }

  async revoke(key_id: string, beside: object = {}, provoked = false): Promise<Call> {
    const call = await this.call({ operation: "private_key_revoke", key_id, ...beside }, provoked);
    if (call.succeeded) this.friends.memory.revoked.add(key_id);
    if (call.succeeded && !provoked) this.forget(key_id);
    return call;
  }

  private forget(keyId: string): void {
    this.unrevoked.get(keyId)?.();
    this.unrevoked.delete(keyId);
  }
}
