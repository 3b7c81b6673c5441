import { FIXTURE_PROFILE } from "../../../fixtures/plaza/profile.js";
import { inspector } from "../../../verifier/contracts/plaza/inspect.js";
import { contextLeak } from "../../../verifier/contracts/plaza/inspect-leaks.js";
import {
  comparing,
  documentOf,
  entriesOf,
  keysOf,
  LEGEND,
  NO_KEYS,
  PROSE,
  setting,
  withoutBody,
  withReply,
  withText,
} from "./inspecting.js";
import { grouped, record } from "./record.js";

const entries = entriesOf("plaza-faulty");
const [publish, publishToo, , offer, , accept, status, send, receive, ack, forged] = entries;
const keys = await keysOf("plaza");
const compared = comparing(inspector, {
  keys,
  profile: { plaza: FIXTURE_PROFILE },
  traffic: [publish, publishToo, offer, send],
});
const { layouts } = FIXTURE_PROFILE;
const under = (changes, rest = {}) => ({
  profile: { plaza: { layouts: JSON.parse(JSON.stringify({ ...layouts, ...changes })), ...rest } },
});
const [alone, unaided] = [{ traffic: [] }, { profile: {} }];
const { envelope } = JSON.parse(send.request.postData.text);
const base64url = (...parts) => Buffer.concat(parts.map((part) => Buffer.from(part))).toString("base64url");
const sealing = (ciphertext) => documentOf("envelope", { ...envelope, ciphertext });
const box = Buffer.from(envelope.ciphertext, "base64url");

const usual = (entry) => ({
  lawful: entry,
  "no profile": [entry, unaided],
  alone: [entry, alone],
  "no key id": withText(entry, setting("key_id", undefined)),
});

function leaks() {
  const values = {
    key_id: [envelope.message_id, PROSE],
    sent_at: ["2026-01-02t03:04:05.6+01:00", "x2026", "2026x"],
    origin: ["http://a", "https://a.example:1/", "https://a.example/x", "a https://a.example"],
    suite: ["OKP", "Ed25519", envelope.suite, envelope.protocol, "agent-plaza a", "my OKP"],
    x: [base64url(Buffer.alloc(32, 255)), base64url(PROSE), PROSE],
    ciphertext: [base64url(PROSE), PROSE],
  };
  return grouped(
    Object.entries(values).flatMap(([name, list]) =>
      list.map((value) => [`${name} ${value}`, contextLeak({ envelope: { [name]: value } }) ?? "shown"]),
    ),
  );
}

await record(import.meta.url, LEGEND, {
  "a bundle": compared({
    ...usual(publish),
    "no body kept": withoutBody(publish),
    bare: documentOf("bundle", JSON.parse(publish.request.postData.text).bundle),
    "another fingerprint": withReply(publish, (text) => text.replace(/[\da-f]{64}/, "0".repeat(64))),
    "a fingerprint in doubt": [publish, under({ fingerprint: { either: ["other", layouts.fingerprint] } })],
    "no fingerprint layout": [publish, under({ fingerprint: undefined, offer: undefined })],
    "a layout in doubt": [publish, under({ key_proof: { either: ["other", layouts.key_proof] } })],
    "a binary layout": [publish, under({ key_proof: { join: "\x1f", parts: ["a b", "$bundle.key_id"] } })],
    "a layout of lines": [
      publish,
      under({
        key_proof: { join: "\n", parts: ["a b\nc", 1, ["$origin"], "$public_bundle | hex", "$origin"] },
      }),
    ],
    "a value that it cannot read": [
      withText(publish, setting("created_at", "soon")),
      under({ key_proof: "$bundle.created_at | iso", fingerprint: "$key_proof" }),
    ],
    "no key": withText(publish, setting("x", "!")),
  }),
  "an offer": compared({
    ...usual(offer),
    "one bundle": [offer, { traffic: [publish] }],
    padded: withText(offer, (text) => text.replace(/("signature":"[^"]+)/, "$1==")),
    short: withText(offer, setting("signature", "AAAA")),
    "no base64": withText(offer, setting("signature", "!")),
    "no text": withText(offer, setting("signature", 1)),
    "other separators": [offer, under({ offer: { ...layouts.offer, join: "|" } })],
    "a layout without the signer": [offer, { ...alone, ...under({ offer: "$offer.channel_id" }) }],
  }),
  "an acceptance": compared({ ...usual(accept), "no offer": [accept, { traffic: [publish, publishToo] }] }),
  "an acknowledgement": compared({
    ...usual(ack),
    "no envelope": [ack, { traffic: [publish, publishToo, offer] }],
    "no bundles": [ack, { traffic: [send] }],
  }),
  "a message": compared({
    lawful: send,
    "no profile": [send, unaided],
    alone: [send, alone],
    "no keys": [send, { keys: NO_KEYS }],
    "alone, with another's key": [send, { ...alone, keys: { ...NO_KEYS, x25519: [Buffer.alloc(32, 1)] } }],
    "another's key": [send, { keys: { ...NO_KEYS, x25519: [Buffer.alloc(32, 1)] } }],
    "no envelope": withText(send, setting("envelope", undefined)),
    forged,
    "another header": withText(send, setting("round_no", 2)),
  }),
  "a bare envelope": compared({
    "too short": sealing(base64url(box.subarray(0, 47))),
    "no base64": sealing(PROSE),
    "cut to the least": sealing(base64url(box.subarray(0, 48))),
    "of low order": sealing(base64url(Buffer.alloc(32), box.subarray(32))),
    "not encrypted": sealing(base64url(PROSE, PROSE)),
    "another kind": documentOf("contract", {}),
  }),
  replies: compared({ status, "no profile": [status, unaided] }),
  "digests alone": compared({
    seen: withText(send, () => '{"operation":"private_send"}'),
    unseen: [withText(send, () => '{"operation":"private_send"}'), alone],
    "no profile": [withText(send, () => '{"operation":"private_send"}'), unaided],
    "an unknown operation": withText(send, setting("operation", PROSE)),
    "a page": receive,
  }),
  "what is hidden": leaks,
});
