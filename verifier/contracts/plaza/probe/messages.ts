// The steps on envelopes, pages and acknowledgements.
import { getOrCreate } from "../../../base/collections.js";
import { Skip } from "../../common/probe.js";
import type { Acknowledgement, Envelope } from "../constructions/artifacts.js";
import { DEFAULT_PAGE_SIZE, LAST_SEQUENCE } from "../constructions/constants.js";
import type { Call } from "../wire/call.js";
import { sequenceOf } from "../wire/page.js";
import { FLAWS, type Members } from "./actions.js";
import type { Channel, Channels } from "./channels.js";
import { End, routeOf } from "./end.js";
import type { Friends } from "./friends.js";
import type { Keys } from "./keys.js";
import { describeAnswer, PROVOKED } from "./relay.js";
import { FORMS, SPELLINGS, twistOf } from "./twists.js";

/** Enough for the longest history here, and an end to a cursor that runs for ever. */
const MOST_PAGES = 12;
const CIPHERTEXT = "the test messages' ciphertext, which the contract gives no way to delete";

interface Message {
  readonly channel: Channel;
  readonly envelope: Envelope;
  /** The name of its sender's key. */
  readonly key: string;
  isStored?: boolean;
  /** Something else went out under its id. */
  isSpoilt?: boolean;
}

export class Messages {
  private readonly named = new Map<string | undefined, Message>();
  /** What a step means if it names none. */
  private latest: Message | undefined;
  private readonly acknowledgements: Acknowledgement[] = [];
  /** By channel and key. */
  private readonly cursors = new Map<string, bigint>();

  constructor(
    private readonly friends: Friends,
    private readonly keys: Keys,
    private readonly channels: Channels,
  ) {}

  async send(act: Members): Promise<void> {
    const { friends } = this;
    const { form, flaw, spelt = "", message: name, times = 1 } = act;
    const known = this.named.get(name);
    const channel = known?.channel ?? (await this.channels.of(act));
    const { agent, key, own, other, ...cast } = await this.keys.cast(
      { ...(known && { key: known.key }), ...act },
      channel.pinned,
    );
    const end = new End(friends, channel.offer, own, other.bundle);
    const make = (): Message => ({
      channel,
      key,
      envelope: end.seal(twistOf(friends, FORMS.send, form).signed),
    });
    const message = name === undefined ? make() : getOrCreate(this.named, name, make);
    const earlier = this.latest === message ? undefined : this.latest?.envelope;
    const { signed, altered, beside } = twistOf(friends, FLAWS.send, flaw, message.envelope, earlier);
    const plain = signed
      ? end.seal({ message_id: message.envelope.message_id, ...signed })
      : message.envelope;
    const request = {
      operation: "private_send",
      ...routeOf(channel.offer),
      envelope: { ...plain, ...altered },
      ...beside,
    };
    // Of two sends at once under one id, either may be recorded first.
    message.isSpoilt ||= !!flaw || (friends.isBursting && name !== undefined);
    const isOpen = channel.isAccepted && !channel.isClosed && !friends.relay.hasExpired(channel.offer);
    const isLawful = cast.isLawful && !message.isSpoilt && (isOpen || message.isStored);
    const call = await friends.leaving(CIPHERTEXT, () =>
      agent.call(SPELLINGS[spelt]?.(request) ?? request, !isLawful),
    );
    if (call.succeeded && cast.isLawful && !flaw) [this.latest, message.isStored] = [message, true];
    if (!isLawful || known || form) return;
    // The contract lets a message budget run out.
    if (times > DEFAULT_PAGE_SIZE && call.effect === "none")
      throw new Skip(`one of many ${describeAnswer(call)}`);
    friends.expect(call);
  }

  /** One page or, with `through`, every page to the end. */
  async receive(act: Members): Promise<void> {
    const { after, limit, flaw, through } = act;
    const { offer, pinned } = await this.channels.of(act);
    const { agent, key, own, isLawful } = await this.keys.cast(act, pinned.toReversed(), {
      readsHistory: true,
    });
    const request = { operation: "private_receive", ...routeOf(offer), key_id: own.bundle.key_id, limit };
    const { beside } = twistOf(this.friends, FLAWS.receive, flaw);
    const mailbox = `${offer.channel_id} ${key}`;
    let cursor = after === "next" ? (this.cursors.get(mailbox) ?? 0n) : sequenceOf(after);
    for (let count = through ? MOST_PAGES : 1; count > 0; count--) {
      const { page } = await agent.call(
        { ...request, after_seq: cursor?.toString(), ...beside },
        !isLawful || !!flaw,
      );
      const next = sequenceOf(page?.cursor?.value);
      if (next === undefined || next <= (cursor ?? 0n) || next > LAST_SEQUENCE) return;
      if (after === "next") this.cursors.set(mailbox, next);
      cursor = next;
    }
  }

  async ack(act: Members): Promise<Call | void> {
    const { friends } = this;
    if (!this.latest) await this.send({});
    const message = this.named.get(act.message) ?? this.latest;
    if (!message) return;
    const { offer, pinned } = message.channel;
    const cast = await this.keys.cast(act, pinned[0] === message.key ? pinned.toReversed() : pinned, {
      readsHistory: true,
    });
    const end = new End(friends, offer, cast.own, cast.other.bundle);
    const send = (members: object, provoked = PROVOKED): Promise<Call> =>
      cast.agent.call({ operation: "private_ack", ...members }, provoked);
    if (cast.key === message.key) return end.usurp(cast.other, send, message.envelope);
    const plain = end.acknowledgement(message.envelope);
    const earlier = this.acknowledgements.findLast(({ message_id }) => message_id !== plain.message_id);
    const { altered, beside } = twistOf(friends, FLAWS.ack, act.flaw, plain, earlier);
    if (!act.flaw) this.acknowledgements.push(plain);
    return send({ ...plain, ...altered, ...beside }, !cast.isLawful || !!act.flaw || !message.isStored);
  }
}
