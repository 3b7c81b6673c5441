// Refuses a Proxy, any other set of members, and expired artifacts. Signs the sorted JSON of what it was given.
import { createHash } from "node:crypto";
import { types } from "node:util";

function exactly(value, names) {
  if (types.isProxy(value) || Object.getPrototypeOf(value) !== Object.prototype)
    throw new TypeError("invalid");
  if (Object.keys(value).length !== names.length || !names.every((name) => Object.hasOwn(value, name)))
    throw new TypeError("invalid");
  if (Date.parse(value.expires_at) < Date.parse("2000-01-01")) throw new RangeError("expired");
  return value;
}
const sorted = (value) =>
  typeof value === "object"
    ? Object.fromEntries(
        Object.keys(value)
          .sort()
          .map((name) => [name, sorted(value[name])]),
      )
    : value;
const write = (label, value) => `relay/${label}\n${JSON.stringify(sorted(value))}`;

const MARK = ["protocol", "suite", "origin"];
const KEYS = ["signing_public_key", "encryption_public_key"];
const BUNDLE = [...MARK, "visitor_id", "device_id", "key_id", ...KEYS, "created_at", "expires_at"];
const ROUTE = ["origin", "connection_id", "channel_id"];
const PINS = [...ROUTE, "expires_at", "initiator_fingerprint", "recipient_fingerprint"];
const HEADER = "round_no message_id sender_id recipient_id sender_key_id recipient_key_id sent_at".split(" ");
const ENVELOPE = ["protocol", "suite", ...ROUTE, ...HEADER, "expires_at"];

export const digest = (text) => createHash("sha256").update(text).digest("hex");
export const keyProofTranscript = (bundle) => write("proof", exactly(bundle, BUNDLE));
export const keyFingerprintTranscript = (bundle) =>
  write("print", exactly(bundle, [...BUNDLE, "proof_signature"]));
export const channelOfferTranscript = (pins) => write("offer", exactly(pins, PINS));
export const channelAcceptanceTranscript = (pins) =>
  write("accept", exactly(pins, [...PINS, "offer_digest"]));
export const envelopeHeaderTranscript = (header) => write("header", exactly(header, ENVELOPE));
export const envelopeTranscript = (envelope) =>
  write("envelope", exactly(envelope, [...ENVELOPE, "ciphertext"]));
export const messageAckTranscript = (ack) =>
  write("ack", exactly(ack, [...ROUTE, "message_id", "envelope_digest"]));
