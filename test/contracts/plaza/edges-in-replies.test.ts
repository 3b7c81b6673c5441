// The contract gives replies no shape, so a relay's own manner must neither hide a fault nor feign one.
import t from "tap";
import { DAY, isoTime, MINUTE, WEEK } from "../../../fixtures/clock.js";
import { harFile } from "../../../fixtures/har.js";
import { openAndWait, openChannel } from "../../../fixtures/plaza/faults/scenes.js";
import { Stage } from "../../../fixtures/plaza/stage.js";
import { audit } from "../../../verifier/audit.js";
import { answered, edited, endOf, headed, refused, replaced, startOf, timed, unanswered } from "../edges.js";
import { replyOf } from "../edits.js";
import { edge, OTHER_ID } from "./edge.js";

const nothing = () => {};

edge(
  "an empty page is read beside other members",
  "receive.no-loss server",
  async (s, data) => {
    await openAndWait(s);
    await s.ada.say();
    answered(await s.entry(s.ben.receive()), { data: { next_after_seq: "0", ...data } });
  },
  [{ messages: [], next_actions: ["private_ack"] }, "violation"],
  [{ messages: [], hint: "Acknowledge each message_id." }, "violation"],
  [{ messages: null }, "violation"],
  [{ messages: null, next_after_seq: "1" }, "undecided"],
  [{ messages: ["AAAA"], errors: [] }, "undecided"],
  [{ messages: [], batch: JSON.stringify([{ message_id: "a" }]) }, "undecided"],
);

edge(
  "a delivered envelope keeps its signature and ciphertext, in it or beside it",
  "receive.unaltered server",
  async (s, change) => {
    await openChannel(s);
    await s.ada.say();
    edited(await s.entry(s.ben.receive()), ({ data }) => change(data.messages[0]));
  },
  [({ envelope }) => delete envelope.signature, "violation: no signature"],
  [({ envelope }) => (envelope.ciphertext = null), "violation: no ciphertext"],
  [(row) => [(row.signature = row.envelope.signature), delete row.envelope.signature], "none"],
  [(row) => [(row.envelope.ciphertext = null), (row.hidden = "sender_key_revoked")], "none"],
  [({ envelope }) => (envelope.round_no = "1"), "pass"],
  [({ envelope }) => (envelope.round_no = "2"), "violation: differs"],
);

edge(
  "a delivery shows a send committed, although its reply was lost",
  "receipt.replay server",
  async (s, between) => {
    await openAndWait(s);
    const envelope = await s.ada.say();
    unanswered(s.entries.at(-1));
    await between(s);
    refused(await s.entry(s.ada.send(envelope)), 410, "MESSAGE_EXPIRED");
  },
  [(s) => s.ben.receive(), "violation"],
  [nothing, "none"],
  [async (s) => [await s.ben.receive(), await s.ada.revoke()], "undecided"],
);

edge(
  "and other ciphertext must then be refused",
  "envelope.stable-id server",
  async (s, between) => {
    await openAndWait(s);
    s.breaks("message-id-unchecked");
    const { message_id } = await s.ada.say();
    unanswered(s.entries.at(-1));
    await between(s);
    await s.ada.say("Other", { message_id });
  },
  [(s) => s.ben.receive(), "violation"],
  [nothing, "none"],
);

edge(
  "the stored receipt may come under 409",
  "receipt.replay server",
  async (s, beside) => {
    await openAndWait(s);
    const envelope = await s.ada.say();
    const { receipt } = replyOf(s.entries.at(-1)).data;
    const body = { error: { code: "DUPLICATE_MESSAGE" }, ...beside(receipt) };
    answered(await s.entry(s.ada.send(envelope)), body, 409);
  },
  [(receipt) => ({ receipt }), "pass"],
  [(receipt) => ({ receipt: { ...receipt, seq: undefined } }), "pass"],
  [(receipt) => ({ receipt: { ...receipt, seq: "9" } }), "violation"],
  [nothing, "violation"],
);

edge(
  "a code gives its reason in either case and order",
  "receive.history-readable server",
  async (s, code) => {
    await openChannel(s);
    await s.ada.close();
    refused(await s.entry(s.ben.receive()), 409, code);
  },
  ["channel_closed", "violation"],
  ["CLOSED_CHANNEL", "violation"],
  ["expired_session_key", "undecided"],
);

edge(
  "a success may have no content, or an error that is none",
  "receive.revoked-key server",
  async (s, change) => {
    await openChannel(s);
    await s.ada.say();
    const page = replyOf(await s.entry(s.ben.receive()));
    change(await s.entry(s.ben.revoke()));
    answered(await s.entry(s.ben.receive()), page, 200);
  },
  [(entry) => Object.assign(unanswered(entry).response, { status: 204 }), "violation"],
  [(entry) => answered(entry, { data: { revoked: true }, error: { code: 0, message: "" } }), "violation"],
  [(entry) => answered(entry, { data: { revoked: true }, error: "none" }), "violation"],
  [(entry) => answered(entry, { error: { code: 0, message: "It failed." } }), "none"],
  [(entry) => answered(entry, { data: { key_id: OTHER_ID, revoked: false } }), "none"],
);

edge(
  "a send that was not sent is no commit",
  "envelope.commit-deadline server",
  async (s, said) => {
    await openAndWait(s);
    const envelope = s.ada.seal();
    s.clock.advance(2 * DAY);
    const entry = await s.entry(s.ada.send(envelope));
    answered(entry, { data: { message_id: envelope.message_id, ...said } }, 200);
  },
  [{ sent: true }, "violation"],
  [{ stored: false, seq: "1" }, "violation"],
  [{ sent: false, reason: "MESSAGE_EXPIRED" }, "none"],
);

edge(
  "a key that has run out is a reason to refuse a renewal",
  "renewal.allowed server",
  async (s, wait, code) => {
    await openChannel(s);
    s.clock.advance(wait);
    refused(await s.entry(s.ada.offer()), 409, code);
    s.complete();
  },
  [WEEK + DAY, "CHANNEL_EXPIRED", "violation"],
  [WEEK + DAY, "CHANNEL_KEY_EXPIRED", "undecided"],
  [WEEK + DAY, "OWNER_APPROVAL_REQUIRED", "undecided"],
  [5 * WEEK, "CHANNEL_EXPIRED", "undecided"],
);

edge(
  "a commit time after the plan's expiry shows it expired",
  "authority.commission server",
  async (s, lead) => {
    await openAndWait(s);
    s.breaks("commission-unchecked");
    const before = await s.entry(s.ada.planStatus());
    s.nextMinute();
    const send = await s.entry(s.ada.say());
    s.nextMinute();
    s.endPlan(s.ada);
    for (const status of [before, await s.entry(s.ada.planStatus())])
      replaced(status, "commission_expires_at", isoTime(startOf(send) - lead));
  },
  [5000, "violation"],
  [0, "none"],
);

edge(
  "a plan that status shows current throughout has not expired",
  "commission.own-expiry server",
  async (s, change) => {
    await openAndWait(s);
    const current = replyOf(await s.entry(s.ada.planStatus()));
    s.endPlan(s.ada);
    await s.ada.say();
    change(answered(await s.entry(s.ada.planStatus()), current), s);
  },
  [nothing, "violation: showed it current"],
  [(after, s) => replaced(after, "commission_expires_at", s.timeIn(MINUTE)), "pass"],
  [(after) => replaced(after, "commission_expired", true), "pass"],
);

edge(
  "an error may quote the guidance for the other expiry",
  "commission.peer-expiry server",
  async (s, name) => {
    await openChannel(s);
    const error = { code: "PEER_COMMISSION_EXPIRED", [name]: { decision_maker: "current_agent" } };
    answered(await s.entry(s.ada.say()), { error }, 409);
  },
  ["own_expired", "pass"],
  ["peer_expired", "violation"],
);

edge(
  "a credential may travel in a header of the relay's own",
  "authority.credential server",
  async (s, name) => {
    await openChannel(s);
    headed(await s.entry(s.ada.sync()), "request", { authorization: undefined, [name]: "a".repeat(30) });
  },
  ["x-device-key", "none"],
  ["idempotency-key", "violation"],
);

edge(
  "only the relay's word gives the pins of a channel that is older than the capture",
  "envelope.pins server",
  async (s, change) => {
    await s.unseen(() => openChannel(s));
    await s.ada.sync();
    answered(await s.entry(s.ada.say(undefined, change)), { data: {} }, 200);
  },
  [{}, "undecided"],
  [{ sender_key_id: OTHER_ID }, "warning: than the relay reports"],
);

edge(
  "only the age of a message, a channel or a key is ruled out",
  "receipt.replay server",
  async (s, code, between) => {
    await openAndWait(s);
    const envelope = await s.ada.say();
    await between(s);
    refused(await s.entry(s.ada.send(envelope)), 410, code);
  },
  ["PRIVATE_EXPIRED", nothing, "violation"],
  ["RETRY_EXPIRED", nothing, "violation"],
  ["DEVICE_EXPIRED", nothing, "undecided"],
  ["AGENT_KEY_EXPIRED", nothing, "undecided"],
  ["CHANNEL_EXPIRED", (s) => s.ben.close(), "undecided"],
);

edge(
  "a channel that is called closed may be a blocked one",
  "receive.history-readable server",
  async (s, before) => {
    await openChannel(s);
    await before(s);
    refused(await s.entry(s.ben.receive()), 409, "CHANNEL_CLOSED");
  },
  [(s) => s.ada.close(), "violation"],
  [nothing, "warning"],
);

edge(
  "another object's state is not the channel's",
  "channel.stays-closed server",
  async (s, shape) => {
    await openChannel(s);
    await s.ada.close();
    const { channel } = replyOf(await s.entry(s.ada.sync())).data;
    const { channel_id } = channel;
    answered(s.entries.at(-1), { data: shape({ channel_id, state: "active" }, channel) });
  },
  [(active) => ({ channel: active }), "violation"],
  [(active) => ({ channel: { ...active, closed: true } }), "pass"],
  [(active) => ({ ...active, channel_status: "closed" }), "pass"],
  [(active, channel) => ({ channel, transitions: [active] }), "pass"],
);

edge(
  "the contract's guidance on expiry is not itself an expiry",
  "commission.own-expiry server",
  async (s, operation, status, body) => {
    await openChannel(s);
    answered(await s.entry(s.ada[operation]()), body, status);
  },
  ["say", 429, { error: { code: "NO_BUDGET", own_expired: { code: "COMMISSION_EXPIRED" } } }, "none"],
  ["planStatus", 200, { commission_expired: true, code: "COMMISSION_EXPIRED" }, "none"],
  ["say", 200, { commission_expired: true, code: "COMMISSION_EXPIRED" }, "violation"],
);

edge(
  "two workers may renew at once on one status",
  "commission.renew-when-expired client",
  async (s, lag) => {
    await openAndWait(s);
    s.endPlan(s.ada);
    await s.ada.planStatus();
    const first = await s.entry(s.ada.renewPlan());
    timed(await s.entry(s.ada.renewPlan()), endOf(first) + lag);
  },
  [-1, "pass"],
  [1, "undecided"],
);

t.test(
  "a key that is shown revoked tells of a missing request, unless the next key replaced it",
  async (t) => {
    async function shortfallsAfter(next) {
      const stage = new Stage("replaced");
      await openChannel(stage);
      await stage.ada.say();
      await stage.ada.revoke();
      stage.entries.pop();
      await next(stage);
      await stage.ben.sync();
      const { shortfalls } = await audit({ inputs: [{ name: "scene", content: harFile(stage.entries) }] });
      return shortfalls.map(({ reason }) => reason).join();
    }
    t.match(await shortfallsAfter(nothing), "missed requests");
    t.notMatch(await shortfallsAfter(({ ada }) => ada.publish()), "missed requests");
  },
);

for (const [duty, ask] of [
  ["receipt.replay server", (s, envelope) => s.ada.send(envelope)],
  ["receive.history-readable server", (s) => s.ben.receive()],
])
  edge(
    "a retired key may be a revoked one",
    duty,
    async (s, code) => {
      await openAndWait(s);
      const envelope = await s.ada.say();
      s.clock.advance(2 * WEEK);
      refused(await s.entry(ask(s, envelope)), 410, code);
    },
    ["PRIVATE_KEY_RETIRED", "undecided"],
    ["PRIVATE_CHANNEL_RETIRED", "violation"],
  );
