// No function gives an offer's or an acceptance's bytes, and no parameter of the others says what it is.
import { createPrivateKey, sign } from "node:crypto";

export const serialize = (domain, value) => `${domain}\n${JSON.stringify(value)}`;

export function keyProofTranscript(json) {
  const bundle = JSON.parse(json);
  return serialize("proof", [bundle.key_id, bundle.encryption_public_key.x]);
}

export function makeOffer(channel, peer, secret) {
  const key = createPrivateKey({ key: secret, format: "jwk" });
  return sign(null, Buffer.from(serialize("offer", [channel.channel_id, peer.key_id])), key);
}

/** For `serialize`, under "accept". */
export const acceptStatement = (channel) => ({ channel: channel.channel_id, until: channel.expires_at });

export function envelopeTranscript() {
  return serialize("envelope", [arguments[0].message_id, arguments[1]]);
}

export const messageAckTranscript = (a, b, c, d) => serialize("ack", [a, b, c, d].map(String));
