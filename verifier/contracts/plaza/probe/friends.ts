import { Skip } from "../../common/probe.js";
import type { Offer } from "../constructions/artifacts.js";
import type { Transcripts } from "../constructions/transcripts.js";
import type { Call } from "../wire/call.js";
import { currentRoundIn } from "../wire/reports.js";
import type { Accounts } from "./accounts.js";
import type { Person } from "./actions.js";
import { Agent, type Device } from "./agent.js";
import { routeOf } from "./end.js";
import { describeAnswer, required, type Relay } from "./relay.js";

/** What outlasts a sequence. */
export interface Memory {
  /** By name, the keys that most sequences share, since a relay may limit keys or keep its pins. */
  readonly usualKeys: Map<string, Device>;
  /** Key ids. */
  readonly revoked: Set<string>;
}

/** The accounts and their friendship. It closes, at the latest in the clean-up, every channel that it may have made. */
export class Friends {
  readonly connectionId: string;
  readonly agents: readonly [Agent, Agent];
  readonly stranger: Agent | undefined;
  /** Its requests carry no credential. */
  readonly nobody: Agent;
  /** As the last status gave it. */
  round: number | undefined;
  /** Whether the friendship showed keys or a channel before this run wrote. */
  wasUsedBefore = false;
  /** Other steps are under way, so a lawful request may lose a race. */
  isBursting = false;
  /** By channel id. */
  readonly unclosed = new Map<
    string,
    { readonly offer: Offer; isStored: boolean; readonly withdraw: () => void }
  >();
  private readonly closed = new Set<string>();

  constructor(
    readonly relay: Relay,
    readonly transcripts: Transcripts,
    readonly memory: Memory,
    { connection_id, visitors, stranger }: Accounts,
  ) {
    this.connectionId = connection_id;
    this.agents = [new Agent(this, visitors[0]), new Agent(this, visitors[1])];
    this.stranger = stranger && new Agent(this, stranger);
    this.nobody = new Agent(this, { visitor_id: "", token: "" });
  }

  agentOf(person: Person): Agent {
    const { agents, stranger, nobody } = this;
    return { ann: agents[0], ben: agents[1], cyd: stranger ?? nobody, nobody }[person];
  }

  /** The sequence depends on this lawful request. A relay may have a shortest or a longest life of its own. */
  expect(call: Call, form?: string): void {
    if (call.succeeded || this.isBursting || form === "longest") return;
    if (form && call.handling === "refused") throw new Skip(`a ${form}-lived ${describeAnswer(call)}`);
    required(call);
  }

  get statusRequest(): object {
    return { operation: "private_status", connection_id: this.connectionId };
  }

  async status(agent = this.agents[0], provoked = false): Promise<Call> {
    const call = await agent.call(this.statusRequest, provoked);
    if (call.succeeded) this.round = currentRoundIn(call.members) ?? this.round;
    return call;
  }

  /** Sends an offer or an acceptance. On a faulty relay, either may reopen a channel that was closed. */
  async opening(offer: Offer, send: () => Promise<Call>): Promise<Call> {
    const { channel_id } = offer;
    if (this.unclosed.has(channel_id)) return send();
    const withdraw = this.relay.prober.undo(`the channel ${channel_id}`, () => this.dispose(offer));
    const record = { offer, isStored: false, withdraw };
    this.unclosed.set(channel_id, record);
    const call = await send();
    record.isStored = call.succeeded && !this.closed.has(channel_id) && !this.isBursting;
    if (call.effect === "none" && !this.isBursting) this.forget(offer);
    return call;
  }

  async close(offer: Offer, agent = this.agents[0], beside: object = {}, provoked = false): Promise<Call> {
    const call = await agent.call(
      { operation: "private_channel_close", ...routeOf(offer), ...beside },
      provoked,
    );
    if (!call.succeeded) return call;
    const record = this.unclosed.get(offer.channel_id);
    this.closed.add(offer.channel_id);
    if (record) record.isStored = false;
    // A close that was wrong, or that raced an acceptance, is made again.
    if (!provoked && !this.isBursting) this.forget(offer);
    return call;
  }

  /** A relay may refuse to close a channel that has expired, that it never stored, or that it closed itself. */
  async dispose(offer: Offer): Promise<boolean> {
    const { channel_id } = offer;
    const call = await this.close(offer);
    if (call.handling !== "refused") return call.succeeded;
    if (this.unclosed.get(channel_id)?.isStored && !(await this.isOver(channel_id))) {
      if (!this.relay.hasExpired(offer)) return false;
      this.relay.prober.leave(`the expired channel ${channel_id}, which the relay would not close`);
    }
    this.forget(offer);
    return true;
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

  /** Closed, or replaced by another. A status that shows no channel proves nothing. */
  private async isOver(channelId: string): Promise<boolean> {
    const { channels } = await this.status();
    const own = channels.find(({ id }) => id === channelId);
    return own ? own.phase === "closed" : channels.length > 0;
  }

  private forget({ channel_id }: Offer): void {
    this.unclosed.get(channel_id)?.withdraw();
    this.unclosed.delete(channel_id);
  }
}
