// What one end of a channel signs. Each `change` is laid over the artifact before it is signed.
import { randomUUID } from "node:crypto";
import type {
  Acceptance,
  Acknowledgement,
  Bundle,
  Context,
  Envelope,
  Offer,
} from "../constructions/artifacts.js";
import type { Call } from "../wire/call.js";
import { LIFE_MS, type Device } from "./agent.js";
import type { Friends } from "./friends.js";

export type Route = Pick<Offer, "connection_id" | "channel_id">;

/** A relay may refuse what outlives the thing that it depends on. */
function expiryWithin({ relay }: Friends, life: number, ...limits: { expires_at: string }[]): string {
  const ends = limits.map(({ expires_at }) => Date.parse(expires_at)).filter((end) => end > relay.now());
  return new Date(Math.min(relay.now() + life, ...ends)).toISOString();
}

export function offerOf(friends: Friends, own: Device, peer: Bundle, change: object = {}): Offer {
  const offer: Offer = {
    ...{ connection_id: friends.connectionId, channel_id: randomUUID(), request_key: randomUUID() },
    ...{ key_id: own.bundle.key_id, peer_key_id: peer.key_id },
    ...{ expires_at: expiryWithin(friends, LIFE_MS.channel, own.bundle, peer), signature: "" },
    ...change,
  };
  return { ...offer, signature: own.sign("offer", { peer, offer }) };
}

export function routeOf({ connection_id, channel_id }: Route): Route {
  return { connection_id, channel_id };
}

export class End {
  constructor(
    private readonly friends: Friends,
    private readonly offer: Offer,
    private readonly own: Device,
    private readonly peer: Bundle,
  ) {}

  acceptance(): Acceptance {
    const acceptance = { ...this.ids, peer_key_id: this.peer.key_id };
    return { ...acceptance, signature: this.own.sign("acceptance", { ...this.context, acceptance }) };
  }

  seal(change: object = {}): Envelope {
    const { friends, own, peer, offer } = this;
    const { relay, transcripts, round = 1 } = friends;
    const envelope: Envelope = {
      ...{ ...transcripts.constants, ...routeOf(offer), round_no: round, message_id: randomUUID() },
      ...{ sender_id: own.bundle.visitor_id, recipient_id: peer.visitor_id },
      ...{ sender_key_id: own.bundle.key_id, recipient_key_id: peer.key_id },
      ...{ sent_at: relay.timeIn(0), expires_at: expiryWithin(friends, LIFE_MS.envelope, offer) },
      ...{ ciphertext: "", signature: "" },
      ...change,
    };
    envelope.ciphertext ||= own.seal({ ...this.context, peer, envelope });
    return { ...envelope, signature: own.sign("envelope", { ...this.context, envelope }) };
  }

  acknowledgement(envelope: Envelope): Acknowledgement {
    const acknowledgement = { ...this.ids, message_id: envelope.message_id };
    const signature = this.own.sign("acknowledgement", { ...this.context, envelope, acknowledgement });
    return { ...acknowledgement, signature };
  }

  /**
   * Tries to sign what only the other end may. A relay that forgets the role may expect the caller in any of the
   * transcript's places, so each likely transcript is tried. The last two keep the rightful party's key ids.
   */
  async usurp(peer: Device, send: (members: object) => Promise<Call>, envelope?: Envelope): Promise<void> {
    const { friends, offer } = this;
    const other = new End(friends, offer, peer, this.own.bundle);
    const kind = envelope ? "acknowledgement" : "acceptance";
    const make = (end: End): object => (envelope ? end.acknowledgement(envelope) : end.acceptance());
    const [own, rightful] = [make(this), make(other)];
    const render = (end: End, artifact: object): Uint8Array =>
      friends.transcripts.render(kind, { ...end.context, envelope, [kind]: artifact }) ?? new Uint8Array();
    const right = render(other, rightful);
    const transcripts = [
      render(this, own),
      render(this, rightful),
      render(other, own),
      ...this.swapsOf(right),
    ];
    const signatures = new Set(transcripts.map((each) => this.own.signBytes(each)));
    const attempts = [...signatures].map((signature) => ({ ...own, signature }));
    for (const attempt of [...attempts, { ...rightful, signature: this.own.signBytes(right) }, rightful])
      if ((await send(attempt)).succeeded) return;
  }

  /** The transcript with every choice of the two ends' visitor ids, key ids and fingerprints changing places. */
  private swapsOf(transcript: Uint8Array): Buffer[] {
    const namesOf = (signer: Bundle): string[] => [
      signer.visitor_id,
      signer.key_id,
      this.friends.transcripts.hexDigest("fingerprint", { signer }) ?? signer.key_id,
    ];
    const others = namesOf(this.peer);
    let texts = [Buffer.from(transcript).toString("latin1")];
    for (const [index, name] of namesOf(this.own.bundle).entries()) {
      const other = others[index] as string;
      const swap = (text: string): string =>
        text
          .split(name)
          .map((part) => part.replaceAll(other, name))
          .join(other);
      texts = [...texts, ...texts.map(swap)];
    }
    return texts.map((text) => Buffer.from(text, "latin1"));
  }

  private get ids(): Route & { key_id: string } {
    return { ...routeOf(this.offer), key_id: this.own.bundle.key_id };
  }

  private get context(): Context {
    return { signer: this.own.bundle, peer: this.peer, offer: this.offer };
  }
}
