// A class by default, with private state, getters, static methods and a curried one.
// Results are hex text, or bytes with their hash.
import { hash } from "node:crypto";

const json = (value) => Buffer.from(JSON.stringify(value));

export class Envelope {
  #wire;
  static from(wire) {
    const envelope = new Envelope();
    envelope.#wire = Object.freeze(structuredClone(wire));
    return envelope;
  }
  get headerTranscript() {
    const { ciphertext, signature, ...header } = this.#wire;
    return json(["header", Object.entries(header).sort()]);
  }
  signingInput() {
    const bytes = Buffer.concat([this.headerTranscript, Buffer.from(this.#wire.ciphertext, "base64url")]);
    return { sha256: hash("sha256", bytes), bytes };
  }
}

export default class Relay {
  #origin;
  constructor({ origin }) {
    this.#origin = new URL(origin).origin;
  }
  static keyProofTranscript({ proof_signature, ...bundle }) {
    return json({ proof: bundle }).toString("hex");
  }
  static keyFingerprintTranscript(bundle) {
    return json([bundle.key_id, bundle.signing_public_key, bundle.encryption_public_key]).toString("hex");
  }
  #pin(bundle) {
    return hash("sha256", Buffer.from(Relay.keyFingerprintTranscript(bundle), "hex"));
  }
  channelTranscript(purpose, alice, bob, channel, previous) {
    if (purpose !== "channel.offer" && purpose !== "channel.accept") throw new Error("unknown purpose");
    const route = [this.#origin, channel.connection_id, channel.channel_id, channel.expires_at];
    return json([purpose, ...route, this.#pin(alice), this.#pin(bob), previous ?? ""]);
  }
  messageAckTranscript(keyring) {
    return (envelope, store) => {
      const { visitor_id } = keyring.get(envelope.recipient_key_id);
      return json(["ack", this.#origin, envelope.message_id, visitor_id, store.digest()]);
    };
  }
}
