import { randomBytes, randomUUID } from "node:crypto";
import { HOUR_MS } from "../../../base/time.js";
import { toBase64url } from "../../../crypto/encodings.js";
import { fast } from "../../../crypto/fast.js";
import { sealBox } from "../../../crypto/sealed-box.js";
import type { Bundle, Context, SignedKind } from "../constructions/artifacts.js";
import { ORIGIN, PROTOCOL, SUITE } from "../constructions/constants.js";
import type { Transcripts } from "../constructions/transcripts.js";
import type { Call } from "../wire/call.js";
import type { Account } from "./accounts.js";
import type { Friends } from "./friends.js";
import { required, type Relay } from "./relay.js";

/** Whatever a killed probe leaves behind runs out soon. Each outlasts what depends on it. */
export const LIFE_MS = { bundle: 3 * HOUR_MS, channel: 2 * HOUR_MS, envelope: HOUR_MS } as const;

const KEY_BYTES = 32;
const TEXT = "This is a test message from wireproof. It needs no answer.";

export function constantsOf({ profile }: Transcripts): Pick<Bundle, "protocol" | "suite" | "origin"> {
  return { protocol: PROTOCOL, suite: SUITE, origin: profile.origin ?? ORIGIN };
}

/** A well-formed signature by a key that nobody has. */
export function forgery(): string {
  return toBase64url(fast.ed25519Sign(randomBytes(KEY_BYTES), new Uint8Array()));
}

/** Throwaway keys and their bundle. The probe opens no box, so it keeps only the signing secret, in memory. */
export class Device {
  readonly bundle: Bundle;
  readonly #seed = randomBytes(KEY_BYTES);

  /** `change` is laid over the bundle before it is signed, so that it is the only flaw. */
  constructor(
    private readonly transcripts: Transcripts,
    relay: Relay,
    visitorId: string,
    change: object = {},
  ) {
    const signingKey = toBase64url(fast.ed25519PublicKey(this.#seed));
    const encryptionKey = toBase64url(fast.x25519PublicKey(randomBytes(KEY_BYTES)));
    this.bundle = {
      ...constantsOf(transcripts),
      ...{ visitor_id: visitorId, device_id: randomUUID(), key_id: randomUUID() },
      signing_public_key: { kty: "OKP", crv: "Ed25519", x: signingKey },
      encryption_public_key: { kty: "OKP", crv: "X25519", x: encryptionKey },
      ...{ created_at: relay.timeIn(0), expires_at: relay.timeIn(LIFE_MS.bundle), proof_signature: "" },
      ...change,
    };
    this.bundle.proof_signature ||= this.sign("key_proof", {});
  }

  /** A value too malformed for the layout has no transcript, so no signature over it can be right. */
  sign(kind: SignedKind, context: Context): string {
    const transcript = this.transcripts.render(kind, { ...context, signer: this.bundle });
    return transcript ? toBase64url(fast.ed25519Sign(this.#seed, transcript)) : forgery();
  }

  seal(context: Context & { readonly peer: Bundle }): string {
    const payload = this.transcripts.payloadOf(TEXT, { ...context, signer: this.bundle });
    const recipientKey = Buffer.from(context.peer.encryption_public_key.x, "base64url");
    return toBase64url(sealBox(fast, recipientKey, payload, randomBytes(KEY_BYTES)));
  }
}

/** A published key, and the agent who holds it. */
export interface Holder {
  readonly agent: Agent;
  readonly device: Device;
}

/** One test account. It revokes, at the latest in the clean-up, every key that it may have published. */
export class Agent {
  private readonly unrevoked = new Map<string, () => void>();
  private usual: Holder | undefined;

  constructor(
    private readonly friends: Friends,
    readonly account: Account,
  ) {}

  call(request: object, provoked = false): Promise<Call> {
    return this.friends.relay.post(this.account, request, provoked);
  }

  newDevice(change?: object): Device {
    return new Device(this.friends.transcripts, this.friends.relay, this.account.visitor_id, change);
  }

  /** The key that most steps share. */
  async usualKey(): Promise<Holder> {
    return (this.usual ??= await this.newKey());
  }

  async newKey(): Promise<Holder> {
    const device = this.newDevice();
    required(await this.publish(device));
    return { agent: this, device };
  }

  async publish({ bundle }: Device, provoked = false): Promise<Call> {
    const { key_id, visitor_id, expires_at } = bundle;
    const send = (): Promise<Call> => this.call({ operation: "private_key_publish", bundle }, provoked);
    if (this.unrevoked.has(key_id)) return send();
    let isStored = false;
    const withdraw = this.friends.relay.prober.undo(`the key ${key_id}`, async () => {
      // A relay that took a bundle in the friend's name may have filed it under either account.
      const named = this.friends.agents.find(({ account }) => account.visitor_id === visitor_id) ?? this;
      for (const agent of new Set([this, named])) {
        const call = await agent.revoke(key_id, {}, named !== this);
        // A relay may refuse to revoke a key that has expired, or that it never stored.
        const isOver = !isStored || Date.parse(expires_at) <= this.friends.relay.now();
        if (call.succeeded || (isOver && call.handling === "refused")) return true;
      }
      return false;
    });
    this.unrevoked.set(key_id, withdraw);
    const call = await send();
    isStored = call.succeeded;
    if (call.effect === "none") this.forget(key_id);
    return call;
  }

  async revoke(key_id: string, change: object = {}, provoked = false): Promise<Call> {
    const call = await this.call({ operation: "private_key_revoke", key_id, ...change }, provoked);
    if (call.succeeded && !provoked) this.forget(key_id);
    return call;
  }

  private forget(keyId: string): void {
    this.unrevoked.get(keyId)?.();
    this.unrevoked.delete(keyId);
  }
}
