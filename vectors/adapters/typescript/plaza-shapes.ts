// The members of Agent Plaza's bundles, envelopes and requests.
import { base64url, type Check, integer, matching, type Members, members, oneOf, time } from "./shapes.js";

const UUID = matching(/^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i);
const URI = matching(/^(?=.{1,200}$)[a-z][a-z0-9+.-]*:([\w.~:/?#[\]@!$&'()*+,;=-]|%[0-9a-f]{2})*$/i);
const SIGNATURE = matching(/^[\w-]{86}$/);
const DECIMAL = matching(/^(0|[1-9]\d{0,18})$/);

export const cursor: Check = (value) => DECIMAL(value) && BigInt(String(value)) < 2n ** 63n;
export const jwk = (curve: string): Check =>
  members({ kty: oneOf("OKP"), crv: oneOf(curve), x: base64url(32, 32) });
const uuids = (...names: string[]): Members => Object.fromEntries(names.map((name) => [name, UUID]));

const SUITE = {
  protocol: oneOf("agent-plaza-e2ee/1"),
  suite: oneOf("libsodium-sealedbox-x25519-xsalsa20poly1305-ed25519-v1"),
  origin: URI,
};
const CHANNEL = uuids("connection_id", "channel_id");

export const BUNDLE = members({
  ...SUITE,
  ...uuids("visitor_id", "device_id", "key_id"),
  signing_public_key: jwk("Ed25519"),
  encryption_public_key: jwk("X25519"),
  created_at: time,
  expires_at: time,
  proof_signature: SIGNATURE,
});
export const ENVELOPE = members({
  ...SUITE,
  ...CHANNEL,
  ...uuids("message_id", "sender_id", "recipient_id", "sender_key_id", "recipient_key_id"),
  round_no: integer(1, Infinity),
  sent_at: time,
  expires_at: time,
  ciphertext: matching(/^[\w-]{64,16384}$/),
  signature: SIGNATURE,
});

const ACCEPTANCE = { ...CHANNEL, ...uuids("key_id", "peer_key_id"), signature: SIGNATURE };
/** Each request's members besides its operation. */
export const REQUESTS = new Map<unknown, Check>([
  ["private_capabilities", members({})],
  ["private_status", members(uuids("connection_id"))],
  ["private_key_publish", members({ bundle: BUNDLE })],
  ["private_key_revoke", members(uuids("key_id"))],
  ["private_channel_offer", members({ ...ACCEPTANCE, request_key: UUID, expires_at: time })],
  ["private_channel_accept", members(ACCEPTANCE)],
  ["private_channel_close", members(CHANNEL)],
  ["private_send", members({ ...CHANNEL, envelope: ENVELOPE })],
  ["private_receive", members({ ...CHANNEL, key_id: UUID }, { after_seq: cursor, limit: integer(1, 50) })],
  ["private_ack", members({ ...CHANNEL, ...uuids("key_id", "message_id"), signature: SIGNATURE })],
]);
