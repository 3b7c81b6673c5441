import type { Account } from "../../../settings/accounts.js";
import type { Call } from "../wire/call.js";
import { Device } from "./device.js";
import { required } from "./line.js";
import type { Scene } from "./scene.js";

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
    private readonly scene: Scene,
    readonly account: Account,
  ) {}

  call(request: object, provoked = false): Promise<Call> {
    return this.scene.line.post(this.account, request, provoked);
  }

  newDevice(change?: object): Device {
    return new Device(this.scene.transcripts, this.scene.line, this.account.visitor_id, change);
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
    const withdraw = this.scene.line.guest.undo(`the key ${key_id}`, async () => {
      // A relay that took a bundle in the friend's name may have filed it under either account.
      const named = this.scene.friends.find(({ account }) => account.visitor_id === visitor_id) ?? this;
      for (const agent of new Set([this, named])) {
        const call = await agent.revoke(key_id, {}, named !== this);
        // A relay may refuse to revoke a key that has expired, or that it never stored.
        const isOver = !isStored || Date.parse(expires_at) <= this.scene.line.now();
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
