import type { Transcripts } from "../constructions/transcripts.js";
import type { Call } from "../wire/call.js";
import { currentRoundIn } from "../wire/reports.js";
import type { Accounts } from "./accounts.js";
import { Agent, type Holder } from "./agent.js";
import { Channel } from "./channel.js";
import { PROVOKED, required, type Relay } from "./relay.js";

/** A member that no request has. */
export const STRAY = { wireproof_probe: true };

/** What the steps share. It closes, at the latest in the clean-up, every channel that it may have made. */
export class Friends {
  readonly connectionId: string;
  readonly agents: readonly [Agent, Agent];
  readonly stranger: Agent | undefined;
  /** As the last status gave it. */
  round: number | undefined;
  /** Whether the friendship showed keys or a channel before this run wrote. */
  wasUsedBefore = false;
  private readonly unclosed = new Map<Channel, { isStored: boolean; readonly withdraw: () => void }>();

  constructor(
    readonly relay: Relay,
    readonly transcripts: Transcripts,
    { connection_id, visitors, stranger }: Accounts,
  ) {
    this.connectionId = connection_id;
    this.agents = [new Agent(this, visitors[0]), new Agent(this, visitors[1])];
    this.stranger = stranger && new Agent(this, stranger);
  }

  get statusRequest(): object {
    return { operation: "private_status", connection_id: this.connectionId };
  }

  async status(agent = this.agents[0]): Promise<Call> {
    const call = await agent.call(this.statusRequest);
    if (call.succeeded) this.round = currentRoundIn(call.members) ?? this.round;
    return call;
  }

  /** An offer by the first friend, unsent. The connection is left free for it. */
  async draft(change: object = {}, from?: Holder): Promise<Channel> {
    for (const channel of [...this.unclosed.keys()]) await this.dispose(channel);
    const [one, other] = this.agents;
    return new Channel(this, from ?? (await one.usualKey()), await other.usualKey(), change);
  }

  async offer(channel: Channel, provoked = false): Promise<Call> {
    const { offer, initiator } = channel;
    const send = (): Promise<Call> => initiator.call("private_channel_offer", offer, provoked);
    if (this.unclosed.has(channel)) return send();
    const withdraw = this.relay.prober.undo(`the channel ${offer.channel_id}`, () => this.dispose(channel));
    const record = { isStored: false, withdraw };
    this.unclosed.set(channel, record);
    const call = await send();
    record.isStored = call.succeeded;
    if (call.effect === "none") this.forget(channel);
    return call;
  }

  /** A channel that is offered and accepted, in place of the last step's. */
  async open(from?: Holder): Promise<Channel> {
    const channel = await this.draft({}, from);
    required(await this.offer(channel));
    await this.activate(channel);
    return channel;
  }

  async activate({ responder }: Channel): Promise<void> {
    await this.status(responder.own.agent);
    required(await responder.accept());
    await this.status();
  }

  async close(channel: Channel): Promise<Call> {
    const call = await channel.initiator.call("private_channel_close", {});
    if (call.succeeded) this.forget(channel);
    return call;
  }

  /** Tries each ordinary send that the profile names. The contract gives their form no more than their names. */
  async chat(): Promise<void> {
    for (const name of this.transcripts.profile.plaintext_operations ?? []) {
      const [operation, action] = name.split(" ");
      const request = { operation, action, connection_id: this.connectionId, text: "A test by wireproof." };
      await this.leaving("a plaintext test message", () => this.agents[0].call(request, PROVOKED));
    }
  }

  /** Tells the user of what the request leaves for good, unless it was plainly refused. */
  async leaving(what: string, send: () => Promise<Call>): Promise<Call> {
    let call: Call | undefined;
    try {
      return (call = await send());
    } finally {
      if (call?.effect !== "none") this.relay.prober.leave(what);
    }
  }

  /** A relay may refuse to close a channel that has expired, that it never stored, or that it closed itself. */
  private async dispose(channel: Channel): Promise<boolean> {
    const call = await this.close(channel);
    if (call.handling !== "refused") return call.succeeded;
    const { channel_id, expires_at } = channel.offer;
    if (this.unclosed.get(channel)?.isStored && !(await this.isOver(channel_id))) {
      if (Date.parse(expires_at) > this.relay.now()) return false;
      this.relay.prober.leave(`the expired channel ${channel_id}, which the relay would not close`);
    }
    this.forget(channel);
    return true;
  }

  /** Closed, or replaced by another. A status that shows no channel proves nothing. */
  private async isOver(channelId: string): Promise<boolean> {
    const { channels } = await this.status();
    const own = channels.find(({ id }) => id === channelId);
    return own ? own.phase === "closed" : channels.length > 0;
  }

  private forget(channel: Channel): void {
    this.unclosed.get(channel)?.withdraw();
    this.unclosed.delete(channel);
  }
}
