// The steps on keys, and who acts with which. A key is published on first use.
import { getOrCreate } from "../../../base/collections.js";
import { FLAWS, type Members, type Person } from "./actions.js";
import { LIFE_MS, type Agent, type Device } from "./agent.js";
import type { Friends } from "./friends.js";
import { FORMS, twistOf } from "./twists.js";

/** Who makes a request, and with what keys. */
interface Casting {
  readonly agent: Agent;
  /** The name of the key that it acts with. */
  readonly key: string;
  readonly own: Device;
  readonly other: Device;
  /** It uses its own key, rightly signed, and both keys are live and pinned. */
  readonly isLawful: boolean;
}

/** A key belongs to the person whose name begins its own, or else to Ann. */
export function ownerOf(key: string): Person {
  return key.startsWith("ben") ? "ben" : key.startsWith("cyd") ? "cyd" : "ann";
}

export class Keys {
  private readonly devices = new Map<string, Device>();
  private readonly published = new Map<string, Promise<unknown>>();
  private readonly revoked = new Set<string>();

  constructor(private readonly friends: Friends) {}

  async publish(act: Members, isLasting = false): Promise<void> {
    const { friends } = this;
    const { key = `ann-${this.devices.size}`, as = ownerOf(key), form, flaw } = act;
    const make = (): Device =>
      friends.agentOf(ownerOf(key)).newDevice(twistOf(friends, FORMS.publish, form).signed);
    this.unshare(key);
    const device = getOrCreate(this.devices, key, make);
    const { signed, altered, beside = {} } = twistOf(friends, FLAWS.publish, flaw, device.bundle);
    const isLawful = !flaw && as === ownerOf(key);
    const bundle = { ...device.amended(signed).bundle, ...altered };
    const call = friends
      .agentOf(as)
      .publish(bundle, { beside, provoked: !isLawful || this.revoked.has(key), isLasting });
    if (!isLawful || this.published.has(key)) return void (await call);
    this.published.set(key, call);
    friends.expect(await call, form);
  }

  async revoke({ key = "ann", as = ownerOf(key), flaw }: Members): Promise<void> {
    if (!this.published.has(key)) await this.publish({ key });
    const { key_id } = (await this.device(key)).bundle;
    const isLawful = !flaw && as === ownerOf(key);
    this.unshare(key);
    if (isLawful) this.revoked.add(key);
    await (await this.caller(as)).revoke(key_id, twistOf(this.friends, FLAWS.revoke, flaw).beside, !isLawful);
  }

  /** A key that bears just a friend's name is the run's usual one, unless the sequence has published its own. */
  async device(key: string): Promise<Device> {
    const { relay, memory } = this.friends;
    const usual = memory.usualKeys.get(key);
    if (this.published.has(key)) await this.published.get(key);
    else if (usual && Date.parse(usual.bundle.expires_at) > relay.now() + LIFE_MS.envelope) {
      this.devices.set(key, usual);
      this.published.set(key, Promise.resolve());
    } else {
      const isUsual = key === "ann" || key === "ben";
      await this.publish({ key }, isUsual);
      if (isUsual) memory.usualKeys.set(key, this.devices.get(key) as Device);
    }
    return this.devices.get(key) as Device;
  }

  /** The stranger's own key shows the audit whose token it has. */
  async caller(person: Person): Promise<Agent> {
    if (person === "cyd") await this.device(person);
    return this.friends.agentOf(person);
  }

  /** Unless the step says otherwise, the holder of the first of the pinned keys acts toward the second's. */
  async cast(act: Members, pinned: readonly string[], { readsHistory = false } = {}): Promise<Casting> {
    const usual = act.as === "cyd" ? "cyd" : (pinned[0] as string);
    const { key = pinned.find((each) => ownerOf(each) === act.as) ?? usual } = act;
    const { as = ownerOf(key), signer = key } = act;
    const { peer = pinned.find((each) => ownerOf(each) !== ownerOf(key)) ?? "ben" } = act;
    const [agent, device, other] = [await this.caller(as), await this.device(key), await this.device(peer)];
    const own = (await this.device(signer)).posingAs(device.bundle);
    const serves = (name: string, { bundle }: Device): boolean =>
      pinned.includes(name) &&
      !this.revoked.has(name) &&
      (readsHistory || !this.friends.relay.hasExpired(bundle));
    const isPinned = key !== peer && serves(key, device) && serves(peer, other);
    return { agent, key, own, other, isLawful: isPinned && as === ownerOf(key) && signer === key };
  }

  /** A key that a step may spoil serves no later sequence. */
  private unshare(key: string): void {
    const { usualKeys } = this.friends.memory;
    if (usualKeys.get(key) === this.devices.get(key)) usualKeys.delete(key);
  }
}
