// The steps on channels. A channel is opened on first use.
import { getOrCreate } from "../../../base/collections.js";
import type { Acceptance, Offer } from "../constructions/artifacts.js";
import type { Call } from "../wire/call.js";
import { FLAWS, type Members } from "./actions.js";
import type { Agent } from "./agent.js";
import { End, offerOf } from "./end.js";
import type { Friends } from "./friends.js";
import { ownerOf, type Keys } from "./keys.js";
import { PROVOKED } from "./relay.js";
import { FORMS, twistOf } from "./twists.js";

const LOCK = "the friendship's lock to ciphertext, which nothing lifts";

export interface Channel {
  readonly offer: Offer;
  /** The names of the initiator's key and the responder's. */
  readonly pinned: readonly [string, string];
  isAccepted: boolean;
  isClosed: boolean;
}

export class Channels {
  private readonly named = new Map<string, Promise<Channel>>();
  /** What a step means if it names none. */
  private latest: Promise<Channel> | undefined;
  private lastOffer: Offer | undefined;
  private readonly acceptances: Acceptance[] = [];

  constructor(
    private readonly friends: Friends,
    private readonly keys: Keys,
  ) {}

  /** The named channel, or the latest. A new one takes the place of any other. */
  of({ channel: name }: Members, isAccepted = true): Promise<Channel> {
    if (name === undefined && this.latest) return this.latest;
    const earlier = [...this.named.values()];
    const open = async (): Promise<Channel> => {
      for (const { offer } of [...this.friends.unclosed.values()]) await this.friends.dispose(offer);
      for (const channel of earlier) (await channel).isClosed = true;
      const channel = await this.make({});
      if (isAccepted) await this.sendAcceptance(channel, {});
      return channel;
    };
    return getOrCreate(this.named, name ?? "first", () => (this.latest = open()));
  }

  async offer(act: Members): Promise<void> {
    const { friends } = this;
    const known = this.named.get(act.channel ?? "");
    if (known) {
      const { offer, pinned } = await known;
      await this.sendOffer(offer, await this.keys.caller(act.as ?? ownerOf(pinned[0])), PROVOKED);
      return;
    }
    const made = this.make(act);
    if (act.channel !== undefined) this.named.set(act.channel, (this.latest = made));
    const { offer } = await made;
    // Unnamed, it is only a trial, and must not stand in the way of the next.
    if (act.channel !== undefined || friends.isBursting || !friends.unclosed.has(offer.channel_id)) return;
    await friends.status();
    await friends.dispose(offer);
  }

  async accept(act: Members): Promise<void> {
    await this.sendAcceptance(await this.of(act, false), act);
  }

  async close(act: Members): Promise<void> {
    const { friends } = this;
    const channel = await this.of(act);
    const { agent } = await this.keys.cast(act, channel.pinned);
    const isLawful = !act.flaw && friends.agents.includes(agent);
    channel.isClosed ||= isLawful;
    await friends.close(channel.offer, agent, twistOf(friends, FLAWS.close, act.flaw).beside, !isLawful);
  }

  private async make(act: Members): Promise<Channel> {
    const { friends } = this;
    const { key = ownerOf(act.as ?? "ann"), peer = ownerOf(key) === "ben" ? "ann" : "ben" } = act;
    const { agent, own, other, isLawful } = await this.keys.cast({ ...act, key, peer }, [key, peer]);
    const plain = offerOf(friends, own, other.bundle, twistOf(friends, FORMS.offer, act.form).signed);
    const { signed, altered, beside } = twistOf(friends, FLAWS.offer, act.flaw, plain, this.lastOffer);
    const offer = { ...offerOf(friends, own, other.bundle, { ...plain, ...signed }), ...altered };
    const renews = (old: Offer): boolean =>
      friends.relay.hasExpired(old) &&
      [old.key_id, old.peer_key_id].every((id) => id === offer.key_id || id === offer.peer_key_id);
    const isVacant = [...friends.unclosed.values()].every((old) => !old.isStored || renews(old.offer));
    const isDue = isLawful && !act.flaw && isVacant && [key, peer].map(ownerOf).sort().join() === "ann,ben";
    const call = await this.sendOffer({ ...offer, ...beside }, agent, !isDue);
    if (call.succeeded) this.lastOffer = offer;
    if (isDue) {
      // It shows that the channel is only offered or, after a refusal, that nobody had closed the last.
      await friends.status(friends.agentOf(ownerOf(peer)));
      friends.expect(call, act.form);
    }
    return { offer, pinned: [key, peer], isAccepted: false, isClosed: !call.succeeded };
  }

  private sendOffer(offer: Offer, agent: Agent, provoked: boolean): Promise<Call> {
    return this.friends.opening(offer, () =>
      agent.call({ operation: "private_channel_offer", ...offer }, provoked),
    );
  }

  private async sendAcceptance(channel: Channel, act: Members): Promise<void> {
    const { friends } = this;
    const { offer, pinned, isAccepted, isClosed } = channel;
    const cast = await this.keys.cast(act, pinned.toReversed());
    const end = new End(friends, offer, cast.own, cast.other.bundle);
    const send = (members: object, provoked = PROVOKED): Promise<Call> =>
      friends.opening(offer, () =>
        friends.leaving(LOCK, () =>
          cast.agent.call({ operation: "private_channel_accept", ...members }, provoked),
        ),
      );
    if (cast.key === pinned[0]) return end.usurp(cast.other, send);
    const plain = end.acceptance();
    const earlier = this.acceptances.findLast(({ channel_id }) => channel_id !== offer.channel_id);
    const { altered, beside } = twistOf(friends, FLAWS.accept, act.flaw, plain, earlier);
    const isDue = cast.isLawful && !act.flaw && !isAccepted && !isClosed && !friends.relay.hasExpired(offer);
    if (cast.isLawful) this.acceptances.push(plain);
    const call = await send({ ...plain, ...altered, ...beside }, !isDue);
    if (!isDue) return;
    friends.expect(call);
    channel.isAccepted ||= call.succeeded;
  }
}
