import { randomUUID } from "node:crypto";
import type { Context, Envelope, Offer } from "../constructions/artifacts.js";
import type { Call } from "../wire/call.js";
import { constantsOf, LIFE_MS, type Holder } from "./agent.js";
import type { Friends } from "./friends.js";
import { required } from "./relay.js";

/** A signed offer, which may not have been sent yet, and its two ends. */
export class Channel {
  readonly offer: Offer;
  readonly initiator: End;
  readonly responder: End;

  constructor(friends: Friends, from: Holder, to: Holder, change: object = {}) {
    this.offer = {
      ...{ connection_id: friends.connectionId, channel_id: randomUUID(), request_key: randomUUID() },
      ...{ key_id: from.device.bundle.key_id, peer_key_id: to.device.bundle.key_id },
      ...{ expires_at: friends.relay.timeIn(LIFE_MS.channel), signature: "" },
      ...change,
    };
    this.offer.signature ||= from.device.sign("offer", { peer: to.device.bundle, offer: this.offer });
    this.initiator = new End(friends, this.offer, from, to);
    this.responder = new End(friends, this.offer, to, from);
  }
}

/** What one friend can do on a channel. Each `change` is laid over the artifact before it is signed. */
export class End {
  readonly route: Pick<Offer, "connection_id" | "channel_id">;
  readonly keyId: string;

  constructor(
    private readonly friends: Friends,
    private readonly offer: Offer,
    readonly own: Holder,
    private readonly peer: Holder,
  ) {
    this.route = { connection_id: offer.connection_id, channel_id: offer.channel_id };
    this.keyId = own.device.bundle.key_id;
  }

  call(operation: string, members: object, provoked = false): Promise<Call> {
    return this.own.agent.call({ operation, ...this.route, ...members }, provoked);
  }

  acceptance(): { signature: string } {
    const acceptance = { ...this.route, key_id: this.keyId, peer_key_id: this.peer.device.bundle.key_id };
    return { ...acceptance, signature: this.own.device.sign("acceptance", { ...this.context, acceptance }) };
  }

  accept(change: object = {}, provoked = false): Promise<Call> {
    return this.friends.leaving("the friendship's lock to ciphertext, which nothing lifts", () =>
      this.call("private_channel_accept", { ...this.acceptance(), ...change }, provoked),
    );
  }

  seal(change: object = {}): Envelope {
    const { relay, transcripts, round = 1 } = this.friends;
    const [{ device }, peer] = [this.own, this.peer.device.bundle];
    const envelope: Envelope = {
      ...{ ...constantsOf(transcripts), ...this.route, round_no: round, message_id: randomUUID() },
      ...{ sender_id: device.bundle.visitor_id, recipient_id: peer.visitor_id },
      ...{ sender_key_id: this.keyId, recipient_key_id: peer.key_id },
      ...{
        sent_at: relay.timeIn(0),
        expires_at: relay.timeIn(LIFE_MS.envelope),
        ciphertext: "",
        signature: "",
      },
      ...change,
    };
    envelope.ciphertext ||= device.seal({ ...this.context, peer, envelope });
    envelope.signature ||= device.sign("envelope", { ...this.context, envelope });
    return envelope;
  }

  send(envelope: Envelope, provoked = false, beside: object = {}): Promise<Call> {
    return this.friends.leaving(
      "the test messages' ciphertext, which the contract gives no way to delete",
      () => this.call("private_send", { envelope, ...beside }, provoked),
    );
  }

  /** A lawful message that the step depends on. */
  async say(change?: object): Promise<Envelope> {
    const envelope = this.seal(change);
    required(await this.send(envelope));
    return envelope;
  }

  receive(change: object = {}, provoked = false): Promise<Call> {
    return this.call("private_receive", { key_id: this.keyId, ...change }, provoked);
  }

  acknowledge(envelope: Envelope, change: object = {}, provoked = false): Promise<Call> {
    const acknowledgement = { ...this.route, key_id: this.keyId, message_id: envelope.message_id };
    const signature = this.own.device.sign("acknowledgement", { ...this.context, envelope, acknowledgement });
    return this.call("private_ack", { ...acknowledgement, signature, ...change }, provoked);
  }

  private get context(): Context {
    return { peer: this.peer.device.bundle, offer: this.offer };
  }
}
