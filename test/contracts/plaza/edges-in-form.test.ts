// Requests, replies, signatures and files at the edge of what a clause takes.
import { createHash } from "node:crypto";
import { DAY, HOUR } from "../../../fixtures/clock.js";
import { ORIGIN } from "../../../fixtures/plaza/contract.js";
import {
  converse,
  forgery,
  offerChannel,
  openChannel,
  publishKeys,
} from "../../../fixtures/plaza/faults/scenes.js";
import { FIXTURE_PROFILE } from "../../../fixtures/plaza/profile.js";
import { Transcripts } from "../../../verifier/contracts/plaza/constructions/transcripts.js";
import { fast } from "../../../verifier/crypto/fast.js";
import { answered, edited, replaced } from "../edges.js";
import { replyOf } from "../edits.js";
import { edge, OTHER_ID } from "./edge.js";

const { layouts } = FIXTURE_PROFILE;
const STAGING = "http://localhost:8080";
const nothing = () => {};
const moved = (entry, origin) => (entry.request.url = entry.request.url.replace(ORIGIN, origin));
const hexOf = (text) => createHash("sha256").update(text).digest("hex");

/** Clients sign by these layouts, the relay takes whatever they send, and the audit is told them. */
function signingBy(s, changed, audited = changed) {
  s.workshop.transcripts = new Transcripts(fast, { layouts: { ...layouts, ...changed } });
  for (const kind of ["offer", "acceptance", "envelope", "ack"]) s.breaks(`${kind}-signature-unchecked`);
  s.profiled({ layouts: { ...layouts, ...audited } });
}

const both = (...members) =>
  ["signer", "peer"].flatMap((role) => members.map((member) => `$${role}.${member}`));
const IDS = [
  "offer",
  "$origin",
  "$suite",
  ...["connection_id", "channel_id", "expires_at"].map((name) => `$offer.${name}`),
  ...both("visitor_id", "key_id"),
];
const signedBy = async (s, changed) => [signingBy(s, changed), await converse(s)];

edge(
  "a key or its proof stands for a fingerprint",
  "layout.offer client",
  signedBy,
  [{ offer: IDS }, "violation: fingerprint"],
  [{ offer: [...IDS, ...both("signing_public_key.x")] }, "warning: encryption_public_key"],
  [{ offer: [...IDS, ...both("encryption_public_key.x")] }, "warning: signing_public_key"],
  [{ offer: [...IDS, ...both("proof_signature")] }, "pass"],
);

edge(
  "the offer's signature stands for the pins that it covers",
  "layout.acceptance client",
  signedBy,
  [{ acceptance: ["accept", "$offer.signature"] }, "pass"],
  [{ acceptance: ["accept", "$offer.signature"], offer: IDS }, "violation: fingerprint"],
);

edge(
  "an acknowledgement may hash the ciphertext, or the envelope in either of two ways",
  "ack.signature client",
  async (s, changed, audited) => [signingBy(s, changed, audited), await converse(s)],
  [{ acknowledgement: ["ack", "$envelope.ciphertext"] }, undefined, "pass"],
  [
    { envelope_digest: ["b", "$envelope.ciphertext"] },
    { envelope_digest: [{ either: ["a", "b"] }, "$envelope.ciphertext"] },
    "pass",
  ],
  [{ envelope_digest: ["$signer.key_id", "$envelope.signature"] }, undefined, "pass"],
  [
    { acknowledgement: ["ack", "$envelope.message_id"] },
    { acknowledgement: ["ack", "$envelope.message_id"], envelope_digest: undefined },
    "pass",
  ],
);

edge(
  "a digest may follow the second reading of its layout",
  "reply.digests server",
  async (s, audited) => {
    await converse(s);
    s.profiled({ layouts: { ...layouts, ...audited } });
  },
  [{ offer_digest: { either: ["other", layouts.offer_digest] } }, "pass"],
  [{ envelope_digest: { either: ["other", layouts.envelope_digest] } }, "pass"],
  [{ acknowledgement: undefined }, "pass"],
);

edge(
  "a member is known to carry fingerprints once it has, though its bundle came later",
  "fingerprint.value server",
  async (s, name, isFirstRight) => {
    const [one, other] = await s.unseen(async () => [await s.ada.publish(), await s.ben.publish()]);
    const keys = [one, other].map(({ request }, index) => {
      const { bundle } = JSON.parse(request.postData.text);
      const right = Buffer.from(s.workshop.transcripts.digest("fingerprint", { signer: bundle })).toString(
        "hex",
      );
      return { key_id: bundle.key_id, [name]: index === 0 && isFirstRight ? right : hexOf(`${index}`) };
    });
    answered(await s.entry(s.ada.sync()), { data: { keys } });
    s.entries.push(...[one, other].map((entry) => answered(entry, { data: {} })));
    s.profiled();
  },
  ["thumb", true, "violation"],
  ["thumb", false, "none"],
  ["fingerprint", false, "undecided"],
);

edge(
  "an acceptance is proven bad only over an offer and keys that clients vouch for",
  "channel.acceptance-signature client",
  async (s, change) => {
    await openChannel(s.newPair());
    await offerChannel(s);
    await s.ben.accept({ signature: forgery(s) });
    await change(s);
    s.profiled();
  },
  [nothing, "violation"],
  [(s) => edited(s.entries.at(-2), ({ data }) => (data.channel.expires_at = s.timeIn(DAY))), "warning"],
  [(s) => s.entries.splice(-3, 1), "warning"],
  [async (s) => replaced(await s.entry(s.ada.sync()), "device_id", OTHER_ID), "violation"],
);

edge(
  "the relay is only suspected where the offer is pieced from its own description",
  "channel.acceptance-signature server",
  async (s, isOfferSeen) => {
    await openChannel(s.newPair());
    await offerChannel(s);
    if (!isOfferSeen) s.entries.splice(-2, 1);
    s.breaks("acceptance-signature-unchecked");
    await s.ben.accept({ signature: forgery(s) });
    s.profiled();
  },
  [true, "violation"],
  [false, "warning"],
);

edge(
  "a bad signature that was sent and served is judged as it was sent",
  "envelope.signature server",
  async (s) => {
    await converse(s);
    s.breaks("envelope-signature-unchecked");
    await s.ada.say(undefined, { signature: forgery(s) });
    await s.ben.receive();
    s.entries.push(...s.entries.splice(-2, 1));
    s.profiled();
  },
  ['violation: "count":1'],
);

edge(
  "a bare bundle lends its key to a bare envelope",
  "envelope.signature client",
  async (s) => {
    await openChannel(s);
    s.inputs = [s.ada.seal(), s.ada.device.bundle];
    s.profiled();
  },
  ["pass"],
);

edge(
  "a box is proven spoiled only if sender and recipient vouch for it and the key",
  "seal.opens client",
  async (s, change) => {
    await openChannel(s);
    await s.ada.say(undefined, {}, { recipientKey: Buffer.alloc(32, 9) });
    await s.ben.receive();
    change(s);
    s.keyed();
  },
  [nothing, "violation"],
  [(s) => s.entries.push(...s.entries.splice(0, 7)), "violation"],
  [(s) => s.seenBy(s.ada), "warning"],
  [(s) => s.seenBy(s.ben), "warning"],
);

edge(
  "a box waits for its recipient's bundle, however that spells its key",
  "seal.opens client",
  async (s) => {
    await openChannel(s);
    const [send] = await s.unseen(() => s.ada.say());
    const { x } = s.ben.device.bundle.encryption_public_key;
    s.seenBy(s.ada);
    s.inputs = [
      [
        send,
        ...s.entries.map((entry) => answered(entry, entry.response.content.text.replaceAll(x, `${x}=`))),
      ],
    ];
    s.keyed();
  },
  ["pass"],
);

edge(
  "filler is no encoded message",
  "secrecy.plaintext client",
  async (s, text) => [
    await openChannel(s),
    await s.ada.say(undefined, { ciphertext: Buffer.from(text).toString("base64url") }),
  ],
  ["abcdefgh".repeat(6), "violation"],
  ["abcdefg".repeat(7), "undecided"],
  ["abcdefgh".repeat(5), "undecided"],
);

edge(
  "only a private operation's key member is this contract's business",
  "secrecy.keys client",
  async (s, operation) => [
    await s.ada.capabilities(),
    await s.ada.call({ operation, private_key: "A".repeat(43) }),
  ],
  ["private_status", "violation"],
  ["status", "none"],
);

edge(
  "a key's fingerprint is no key, whatever else the request says",
  "secrecy.keys client",
  async (s, name) => [
    await s.ada.capabilities(),
    await s.ada.call({ operation: "private_status", note: "secret", [name]: "A".repeat(43) }),
  ],
  ["private_key_fingerprint", "none"],
  ["privateKey", "violation"],
  ["secret_key_b64", "violation"],
);

const sayingWith = async (s, change) => [await openChannel(s), await s.ada.say(undefined, change(s))];

edge(
  "a signature has one spelling",
  "schema.send client",
  sayingWith,
  [() => ({ signature: `${"Ab".repeat(42)}AB` }), "warning: spare base64url bits"],
  [() => ({ signature: `${"Ab".repeat(42)}BA` }), "pass"],
);

edge(
  "so has a proof",
  "schema.publish client",
  (s) => s.ada.publish({ proof_signature: `${"Ab".repeat(42)}AB` }),
  ["warning: spare base64url bits"],
);

edge("nobody writes to itself", "envelope.routing client", sayingWith, [
  (s) => ({ recipient_id: s.ada.seat.account.visitor_id }),
  "warning: its own sender",
]);

async function bare(s, kind, ...names) {
  await openChannel(s);
  const whole = kind === "bundle" ? s.ada.device.bundle : s.ada.seal();
  s.inputs = [Object.fromEntries(names.map((name) => [name, whole[name]])), s.entries.slice(2, 3)];
}

edge(
  "any member of its own marks a broken bundle",
  "schema.publish client",
  bare,
  ...[["signing_public_key"], ["proof_signature"], ["protocol", "key_id"]].map((names) => [
    "bundle",
    ...names,
    "violation: a document",
  ]),
);

edge(
  "or a broken envelope",
  "schema.send client",
  bare,
  ...[["sender_key_id"], ["recipient_key_id"], ["protocol", "message_id"], ["ciphertext", "message_id"]].map(
    (names) => ["envelope", ...names, "violation: a document"],
  ),
);

edge(
  "a private member is found behind a repeated one",
  "bundle.private-member client",
  async (s, member) => {
    await s.unseen(() => s.ada.publish());
    const body = JSON.stringify({ operation: "private_key_publish", bundle: s.ada.device.bundle });
    await s.ada.call(
      {},
      { body: body.replace('"signing_public_key"', `"signing_public_key":{${member}},$&`) },
    );
  },
  ['"d" : "A"', "violation"],
  ['"d":null', "pass"],
);

edge(
  "a key of the wrong length is the schema's finding",
  "bundle.public-keys client",
  (s, x) => s.ada.publish({ encryption_public_key: { kty: "OKP", crv: "X25519", x } }),
  ["B".repeat(43), "violation"],
  ["B".repeat(46), "none"],
);

edge(
  "a key of low order hides nothing",
  "advisory.encryption-key-unproved server",
  (s) => s.ada.publish({ encryption_public_key: { kty: "OKP", crv: "X25519", x: "A".repeat(43) } }),
  ["advisory: low order"],
);

edge(
  "whole blocks are padding",
  "advisory.message-length server",
  async (s, more) => [await openChannel(s), await s.ada.say("a"), await s.ada.say("a".repeat(1 + more))],
  [16, "none"],
  [8, "advisory"],
);

edge(
  "a test deployment's origin is only suspect, unless the profile names one",
  "request.constants client",
  async (s, at, origin, profile) => {
    moved(await s.entry(s.ada.publish({ origin })), at);
    s.options.profile = { plaza: profile ?? {} };
  },
  [STAGING, "http://127.0.0.1:9", undefined, "warning"],
  [STAGING, "http://127.0.0.1:9", { origin: STAGING }, "violation"],
  [STAGING, "https://elsewhere.example", undefined, "violation"],
  [ORIGIN, STAGING, undefined, "violation"],
);

edge(
  "another deployment may end TLS at a proxy",
  "request.endpoint client",
  async (s, origin) => [
    moved(await s.entry(s.ada.capabilities()), origin),
    (s.options.origins = [`plaza=${origin}`]),
  ],
  ["http://staging.example", "pass"],
  [ORIGIN.replace("https", "http"), "violation: without TLS"],
);

edge(
  "the history reader may look things up",
  "reader.operations client",
  async (s, operation) => [await s.ada.call({ operation }), s.profiled({ client: "history-reader" })],
  ...["plan", "send"].map((name) => [name, "violation"]),
  ...["plan_status", "sender", "floorplan"].map((name) => [name, "pass"]),
);

/** Two messages, and their page as `change` leaves it. */
async function paged(s, change, request) {
  await openChannel(s);
  await s.ada.say();
  await s.ada.say();
  const page = await s.entry(s.ben.receive(request));
  answered(page, { data: replyOf(page).data });
  edited(page, ({ data }) => change(data, data.messages[1]));
}

edge(
  "only the plainest names prove a served plaintext",
  "envelope.plaintext-member server",
  paged,
  [(_, item) => (item.plaintext = "Hi"), undefined, "violation: beside it"],
  [(_, item) => (item.plaintext = ""), undefined, "none"],
  [(_, item) => (item.text = "Hi"), undefined, "warning"],
  [(_, item) => (item.envelope.text = "Hi"), undefined, "violation"],
  [(_, item) => (item.envelope.summary = "Hi"), undefined, "warning"],
);

edge(
  "a flaw whose send is out of sight is found when it is served",
  "envelope.lifetime server",
  async (s) => {
    await openChannel(s);
    s.breaks("envelope-lifetime-unchecked");
    await s.ada.say(undefined, { expires_at: s.timeIn(25 * HOUR) });
    await s.ben.receive();
    s.entries.splice(-2, 1);
  },
  ["violation: served"],
);

edge(
  "only a full page passes, and a bad limit never lowers the maximum",
  "receive.page-size server",
  async (s, limit) => {
    await paged(s, nothing);
    answered(await s.entry(s.ben.receive({ limit })), replyOf(s.entries.at(-2)), 200);
  },
  [1, "violation"],
  [2, "pass"],
  [0, "none"],
  [1.5, "none"],
);

const fromZero = (data) => (data.messages[0].seq = "0");
const numbered = (members) => (data) => {
  delete data.next_after_seq;
  data.messages = data.messages.map(({ envelope }, index) => ({ envelope, ...members(`${2 - index}`) }));
};

edge(
  "sequences are read only where a member surely is one",
  "receive.order server",
  paged,
  [fromZero, { after_seq: undefined }, "pass"],
  [fromZero, { after_seq: "0" }, "violation: at or before its cursor"],
  [numbered((position) => ({ position })), undefined, "violation"],
  [numbered((position) => ({ position, offset: position })), undefined, "undecided"],
  [numbered((position) => ({ position: Number(position) })), undefined, "undecided"],
  [numbered((identity) => ({ identity })), undefined, "undecided"],
  [numbered((seq) => ({ seq, ciphertext: "", sender_key_id: "" })), undefined, "violation"],
  [
    (data) =>
      (data.messages = data.messages.map(({ envelope }, index) => ({
        channel_message: { ...envelope, seq: `${2 - index}` },
      }))),
    undefined,
    "violation",
  ],
);

edge(
  "a cursor is a decimal, or null",
  "receive.next-cursor server",
  (s, cursor) => paged(s, (data) => (data.next_after_seq = cursor)),
  [null, "none"],
  [1e30, "undecided: The exact cursor"],
  [2 ** 53 - 1, "pass"],
  ["987".repeat(7), "warning"],
);

edge(
  "only a receive has a cursor",
  "receive.cursor-range client",
  (s, operation, after_seq) => s.ada.call({ operation, after_seq }),
  ["private_receive", "9".repeat(19), "violation"],
  ["private_receive", 7, "none"],
  ["private_status", "9".repeat(19), "none"],
);

edge(
  "a status gives the round only if it leaves no doubt",
  "round.current client",
  async (s, members) => {
    await s.unseen(() => openChannel(s));
    answered(await s.entry(s.ada.sync()), { data: members });
    await s.ada.say();
  },
  [{ round: 1, list: Array(11).fill({ round: 2 }) }, "pass"],
  [{ round: 1, friendship: { round: 2 } }, "undecided"],
);

edge(
  "a state is the channel's only if it is known, or its object is the channel's own",
  "channel.stays-closed server",
  async (s, data) => {
    await openChannel(s);
    await s.ada.close();
    answered(await s.entry(s.ada.sync()), { data: data(s.ada.pins.offer.channel_id) });
    answered(s.entries.at(-2), { data: {} });
  },
  [(channel_id) => ({ channel_id, status: "active" }), "none"],
  [(channel_id) => ({ channel_id, status: "active", closed_at: null }), "violation"],
  [(channel_id) => ({ channel_id, state: "inactive" }), "none"],
  [(channel_id) => ({ channel_id, state: "activated" }), "none"],
  [(channel_id) => ({ channel_id, state: "closed_out" }), "none"],
  [(channel_id) => ({ channel_id, state: "active", channel: { channel_id, state: "closed" } }), "pass"],
  [
    (channel_id) => ({ channel_id, state: "active", channel: { channel_id: OTHER_ID, state: "closed" } }),
    "violation",
  ],
);

const listing = async (s, ...replies) => {
  for (const members of replies)
    answered(await s.entry(s.ada.sync()), { data: { key_id: OTHER_ID, peer_key_id: OTHER_ID, ...members } });
};

edge(
  "only the key's own fingerprint must be hex",
  "fingerprint.form server",
  listing,
  [{ fingerprint: "ab:cd" }, "violation"],
  [{ peer_keyfingerprint: "ab:cd" }, "violation"],
  [{ shortFingerprint: "ab:cd", short_key_id: OTHER_ID }, "none"],
  [{ key_id: undefined, channel_id: OTHER_ID, state: "active", hash: hexOf("").toUpperCase() }, "none"],
);

edge(
  "and only that must stay the same",
  "fingerprint.value server",
  (s, name) => listing(s, ...["a", "b"].map((each) => ({ [name]: hexOf(each), signing_key_id: OTHER_ID }))),
  ["peer_fingerprint", "warning: two fingerprints"],
  ["signing_fingerprint", "undecided"],
  ["fingerprint_salt", "undecided"],
);

const expiring = (who) => async (s, members, status) => {
  await openChannel(s);
  s.endPlan(s[who]);
  const entry = edited(await s.entry(s.ada.say()), ({ error }) => Object.assign(error, members));
  entry.response.status = status ?? entry.response.status;
};

edge(
  "its status is 410, even where other errors come in a 200",
  "commission.own-expiry server",
  expiring("ada"),
  [{}, 410, "pass"],
  [{}, 200, "warning"],
  [{}, 403, "warning"],
);

edge(
  "a flag or a null discloses nothing",
  "commission.peer-expiry server",
  expiring("ben"),
  [{ peer_terms_disclosed: false, peer_budget: null }, undefined, "pass"],
  [{ decision_maker: undefined, peer_action_required: undefined }, undefined, "pass"],
  [{ decision_maker: "current_agent" }, undefined, "violation"],
  [{ peer_plan_budget: 7 }, undefined, "warning"],
  [{ peer_plan: { budget: 7 } }, undefined, "warning"],
  [{ details: { expires_at: "2026-01-02T03:04:05.000Z" } }, undefined, "warning"],
  [{ message: "The peer's plan expired at 2026-01-02T03:04:05Z." }, undefined, "warning"],
  [{ peer_plan: { expired: true }, channel_expires_at: "2027-01-02T03:04:05.000Z" }, undefined, "pass"],
);

edge(
  "only the question route is barred from a retry",
  "reception.unavailable server",
  async (s, error) => answered(await s.entry(s.ada.askReception()), { error }),
  [{ code: "RECEPTION_SCENARIO_UNAVAILABLE", retryable: true }, "none"],
  [{ code: "RECEPTION_OPENAI_UNAVAILABLE" }, "none"],
  [{ code: "RECEPTION_OPENAI_UNAVAILABLE", retryable: false }, "pass"],
);

edge(
  "the protocol may be written with an escaped slash",
  "discovery.contract server",
  async (s) => answered(await s.entry(s.ada.readContract()), '{"protocol":"agent-plaza-e2ee\\/1"}'),
  ["pass"],
);

edge(
  "an archive may match any checksum that was published for it",
  "download.checksum server",
  async (s) => {
    for (const [ending, text] of [
      [".sha256", hexOf("old")],
      [".sha256", hexOf("new")],
      ["", "new"],
    ])
      answered(await s.entry(s.ada.read(`/sdk/v1.sha256/a.zip${ending}`)), text, 200);
  },
  ["pass"],
);

const file = (as) => (s, value) => [(s.inputs = [value]), (s.options.as = as)];
const ITEM = {
  message_id: OTHER_ID,
  seq: "1",
  connection_id: OTHER_ID,
  acknowledged: true,
  handled: false,
  job_id: null,
  job_state: null,
};
const inbox = (unhandled_received_count, item) => ({
  local_inbox: {
    unhandled_received_count,
    bound_unfinished_job_count: 0,
    waiting_for_job_count: 0,
    acknowledged_unhandled_count: 0,
    items: [{ ...ITEM, ...item }],
    items_truncated: false,
  },
});

edge(
  "an inbox may list all that it counts",
  "output.local-inbox client",
  file(),
  [inbox(1), "pass"],
  [inbox(2), "warning"],
);

edge(
  "an empty text shows nothing",
  "output.no-plaintext client",
  file(),
  [inbox(1, { text: "", text_length: "7" }), "pass"],
  [inbox(1, { text: "Hi" }), "violation"],
);

edge(
  "a package may bundle all its dependencies at once",
  "file.package client",
  (s, bundleDependencies) =>
    file("sdk-package")(s, {
      name: "a",
      engines: { node: ">=22" },
      dependencies: { a: "1" },
      bundleDependencies,
    }),
  [true, "pass"],
  [false, "warning"],
);

edge(
  "a payload holds its own header's hash",
  "seal.header-binding client",
  async (s, boundHeader) => {
    await converse(s);
    await s.ada.say(undefined, {}, { boundHeader });
    s.profiled();
    s.keyed();
  },
  [{}, "pass"],
  [{ round_no: 9 }, "violation"],
);

edge(
  "only prose of some length is sought in other requests",
  "secrecy.plaintext client",
  async (s, text, sealed_payload) => {
    signingBy(s, { sealed_payload });
    await openChannel(s);
    await s.ada.say(text);
    await s.ada.chat(text);
    s.keyed();
  },
  [
    "The survey is done, and the figures follow.",
    ["$envelope_header | sha256 | hex", "\0", "$text"],
    "violation",
  ],
  ["The survey is done, and the figures follow.", layouts.sealed_payload, "violation"],
  ["Yes, go", layouts.sealed_payload, "none"],
);

edge(
  "a bare document's flaw is placed within that document",
  "schema.send client",
  async (s, change) => [await openChannel(s), (s.inputs = [s.ada.seal(undefined, change)])],
  [{ channel_id: "none" }, 'violation: "pointer":"/channel_id"'],
  [{ extra: 1 }, "violation: a document with"],
  [{ plaintext: "has its own clause" }, "pass"],
);

edge(
  "a bad signature in a bare document accuses no relay",
  "bundle.proof server",
  async (s) => {
    await publishKeys(s);
    await s.unseen(() => s.ada.publish({ proof_signature: forgery(s) }));
    s.inputs = [s.entries, s.ada.devices.at(-1).bundle];
    s.profiled();
  },
  ["none"],
);

edge(
  "a key is found by its id in any case, however many others claim that id",
  "envelope.signature client",
  async (s, versions) => {
    await converse(s);
    const { key_id } = s.ada.device.bundle;
    for (let count = 0; count < versions; count++)
      answered(await s.entry(s.ada.publish({ key_id })), { data: {} }, 200);
    await s.ada.say(undefined, { sender_key_id: key_id.toUpperCase() });
    s.profiled();
  },
  [0, "pass"],
  [5, "pass"],
);

edge(
  "a relay's refusal may be a code beside a result",
  "receive.history-readable server",
  async (s) => {
    await openChannel(s);
    answered(await s.entry(s.ben.receive()), { code: "PEER_COMMISSION_EXPIRED", messages: [] }, 200);
  },
  ["violation"],
);

edge(
  "only the current round's name outranks the others",
  "round.current client",
  async (s) => {
    await s.unseen(() => openChannel(s));
    answered(await s.entry(s.ada.sync()), { data: { current_round: 1, round: 2 } });
    await s.ada.say();
  },
  ["pass"],
);

edge(
  "a result without work is known by its scope too",
  "output.no-work client",
  file("client-output"),
  [{ owner_task_complete: true, no_work_scope: "this_bounded_check_only" }, "violation"],
  [{ owner_task_complete: true }, "none"],
);
