// What a capture proves about channels and messages, and what something unseen could explain.
import { DAY, HOUR, isoTime, MINUTE, WEEK } from "../../../fixtures/clock.js";
import {
  converse,
  offerChannel,
  openAndWait,
  openChannel,
  publishKeys,
  renew,
} from "../../../fixtures/plaza/faults/scenes.js";
import { answered, edited, endOf, refused, replaced, startOf, timed, unanswered } from "../edges.js";
import { replyOf } from "../edits.js";
import { edge, OTHER_ID } from "./edge.js";

const keyOf = ({ device }) => device.bundle.key_id;
const taken = (entry) => answered(entry, { data: {} }, 200);
const nothing = () => {};

edge(
  "another visitor's key is a stranger's, and one's own second key is only suspect",
  "ack.recipient-only client",
  async (s, who) => {
    await openAndWait(s);
    const envelope = await s.ada.say();
    await s[who].publish();
    await s.ben.ack(envelope, { key_id: keyOf(s[who]) });
  },
  ["cyd", "violation: somebody other"],
  ["ben", "warning: another key"],
);

edge(
  "an unknown message was never committed only if both friends were in view",
  "ack.recipient-only client",
  async (s, change) => {
    await openChannel(s);
    await s.ben.ack(s.ada.seal());
    change(s);
  },
  [nothing, "warning"],
  [(s) => s.entries.splice(4, 2) && s.entries.splice(1, 1), "undecided"],
  [(s) => s.splitAt(s.entries[5]), "undecided"],
);

edge(
  "acknowledgements of two messages are no retry",
  "ack.retry client",
  async (s) => {
    await openChannel(s);
    const [one, other] = [await s.ada.say(), await s.ada.say()];
    await s.loseReply(() => s.ben.ack(one));
    await s.ben.ack(other);
  },
  ["none"],
);

edge(
  "a stranger who was refused first is not taken for a friend",
  "authority.friends-only server",
  async (s) => [await s.cyd.publish(), await s.cyd.sync(), await openChannel(s)],
  ["pass"],
);

edge(
  "a friend who makes no request is known by the key that an offer pins",
  "authority.friends-only server",
  async (s, isBroken) => {
    await s.unseen(() => s.ben.publish());
    for (const step of [() => s.ada.publish(), () => s.ada.sync(), () => s.ada.offer()]) await step();
    if (isBroken) s.breaks("friendship-unchecked");
    await s.cyd.publish();
    await s.cyd.sync();
  },
  [false, "clear"],
  [true, "violation: three visitors"],
);

edge(
  "another's revocation took hold only if the owner's own cannot explain it",
  "authority.own-keys server",
  async (s, own, isAfter) => {
    await publishKeys(s);
    s.breaks("key-owner-unchecked");
    await s.ada.revoke({ key_id: keyOf(s.ben) });
    if (!isAfter) own(await s.entry(s.ben.revoke()));
    await s.ada.sync();
    own(await s.entry(isAfter ? s.ben.revoke() : s.ben.sync()));
  },
  [nothing, false, "warning"],
  [(entry) => refused(entry, 400), false, "violation"],
  [nothing, true, "violation"],
);

edge(
  "a stored time may lose its fraction",
  "channel.reported-pins server",
  async (s, off) => {
    await offerChannel(s);
    edited(
      s.entries.at(-1),
      ({ data }) => (data.channel.expires_at = isoTime(Date.parse(data.channel.expires_at) + off)),
    );
  },
  [999, "pass"],
  [1000, "warning: another expiry"],
);

edge(
  "without the offer, the first reply gives the keys",
  "channel.reported-pins server",
  async (s, changeFirst) => {
    await offerChannel(s);
    changeFirst(s.entries.at(-1));
    replaced(await s.entry(s.ben.sync()), "peer_key_id", OTHER_ID);
    s.seenBy(s.ben);
  },
  [nothing, "warning: other keys"],
  [(entry) => edited(entry, ({ data }) => (data.channel.device_key_id = data.keys[0].key_id)), "undecided"],
);

edge(
  "the end of either key explains the end of a channel",
  "channel.reported-pins server",
  async (s, keyLife, between) => {
    await s.ada.publish();
    await s.ben.publish({ expires_at: s.timeIn(keyLife) });
    await s.ada.sync();
    await s.ada.offer();
    await s.ben.sync();
    await s.ben.accept();
    await between(s);
    s.clock.advance(HOUR);
    replaced(await s.entry(s.ada.sync()), "state", "suspended");
  },
  [DAY, nothing, "warning: stopped being active"],
  [MINUTE, nothing, "pass"],
  [DAY, (s) => s.ben.revoke(), "pass"],
);

edge(
  "one unknown key cannot be offered to itself",
  "channel.acceptor client",
  async (s) => [await s.unseen(() => publishKeys(s)), await s.ada.offer({ peer_key_id: keyOf(s.ada) })],
  ["violation: one visitor's"],
);

edge(
  "an acceptance may answer either of two offers under one channel id",
  "channel.acceptor client",
  async (s, second, change) => {
    await offerChannel(s);
    await s.cyd.publish();
    const { channel_id } = s.ada.pins.offer;
    if (second)
      unanswered(
        await s.entry(
          s[second].offer({ channel_id, ...(second === "ada" && { peer_key_id: keyOf(s.cyd) }) }),
        ),
      );
    await s.ben.accept(change?.(s));
  },
  ["ada", undefined, "pass"],
  ["ben", undefined, "pass"],
  [undefined, (s) => ({ key_id: keyOf(s.ada), peer_key_id: keyOf(s.ben) }), "warning: initiator's key"],
);

edge(
  "a request key may be answered with its first channel",
  "channel.request-key server",
  async (s, answer) => {
    await offerChannel(s);
    const first = replyOf(s.entries[3]);
    s.breaks("request-key-reused").add("live-channel-replaced");
    await answer(await s.entry(s.ada.offer({ request_key: s.ada.pins.offer.request_key })), first, s);
  },
  [(entry, first) => answered(entry, first), "pass"],
  [(entry, first, s) => answered(entry, first) && s.ada.sync(), "warning"],
  [taken, "warning"],
);

edge(
  "an acceptance after the close may repeat one from out of sight",
  "channel.dead-offer server",
  async (s, before, change) => {
    await offerChannel(s);
    s.breaks("dead-offer-accepted");
    await before(s);
    await s.ada.close();
    await s.ben.accept();
    change?.(s);
  },
  [nothing, undefined, "warning"],
  [nothing, (s) => s.entries.splice(3, 1), "warning"],
  [nothing, (s) => s.entries.splice(3, 2), "undecided"],
  [async (s) => [await s.unseen(() => s.ben.accept()), await s.ada.sync()], undefined, "none"],
);

async function retried(s, first, second, between = nothing) {
  await openAndWait(s);
  const envelope = await s.ada.say();
  first(s.entries.at(-1));
  await between(s, envelope);
  second(await s.entry(s.ada.send(envelope)));
}
const receipt = (members) => (entry) => edited(entry, ({ data }) => Object.assign(data.receipt, members));

edge(
  "only what both receipts give under one name is compared",
  "receipt.replay server",
  retried,
  [nothing, receipt({ seq: undefined, position: "9" }), "pass"],
  [nothing, receipt({ created_at: undefined }), "pass"],
  [nothing, receipt({ created_at: "2026-11-18T14:00:00.000Z" }), "violation: another commit time"],
  [
    nothing,
    nothing,
    async (s, { message_id }) => [s.breaks("message-id-unchecked"), await s.ada.say("Other", { message_id })],
    "none",
  ],
);

edge(
  "one message id's boxes must differ in their ephemeral key too",
  "seal.ephemeral-key client",
  async (s, isSameBox, isSameId) => {
    await openChannel(s);
    const sealing = { ephemeralSecret: Buffer.alloc(32, 1) };
    const { message_id, ciphertext } = await s.ada.say("One", {}, sealing);
    await s.ada.say("Other", { ...(isSameId && { message_id }), ...(isSameBox && { ciphertext }) }, sealing);
  },
  [true, true, "none"],
  [false, true, "warning"],
  [true, false, "warning"],
);

/** One message, its receipt, and a page for each change. */
async function delivered(s, receiptChange, ...changes) {
  await openAndWait(s);
  s.nextMinute();
  receipt(receiptChange)(await s.entry(s.ada.say()));
  for (const change of changes)
    edited(await s.entry(s.ben.receive({ after_seq: "0" })), ({ data }) =>
      Object.assign(data.messages[0], change),
    );
}
const stamped = (time) => ({ created_at: `2026-11-18T14:07:${time}Z` });

edge(
  "a receipt may round the commit time, and a second page may not",
  "receive.stable-sequence server",
  delivered,
  [stamped("00.000"), stamped("00.999"), "pass"],
  [stamped("00.000"), stamped("01.000"), "violation: two commit times"],
  [stamped("00.000"), stamped("00.000"), stamped("00.001"), "violation: two commit times"],
  [{ seq: undefined }, {}, "pass"],
  [{}, { seq: undefined }, "pass"],
  [{ seq: undefined }, {}, { seq: "9" }, "violation: two sequences"],
  [{ seq: undefined }, { created_at: undefined }, "none"],
);

edge(
  "a delivery may agree with any one of two receipts",
  "receive.stable-sequence server",
  async (s) => [
    await retried(s, nothing, receipt({ seq: "9", ...stamped("30.000") })),
    await s.ben.receive(),
  ],
  ["pass"],
);

edge(
  "the part that differs is named",
  "receive.unaltered server",
  async (s, name, value) => [await converse(s), replaced(s.entries.at(-2), name, value)],
  ["ciphertext", "A".repeat(64), "violation: envelope's ciphertext differs"],
  ["round_no", 2, "violation: header or signature"],
);

edge(
  "an empty page may be short, but may not pass the message or stand still",
  "receive.no-loss server",
  async (s, seq, after_seq, next_after_seq) => {
    await openAndWait(s);
    receipt({ seq })(await s.entry(s.ada.say()));
    answered(await s.entry(s.ben.receive({ after_seq })), { data: { messages: [], next_after_seq } });
  },
  ["5", "1", "2", "none"],
  ["5", "1", "1", "violation: sequence 5"],
  ["5", "1", "5", "violation"],
  ["5", "1", undefined, "violation"],
  [undefined, "0", "2", "violation"],
  [undefined, "1", "1", "none"],
);

edge(
  "receipts of another name count like pages until one disagrees",
  "receive.no-loss server",
  async (s, position) => {
    await openAndWait(s);
    for (const each of ["1", "2", position])
      receipt({ seq: undefined, position: each })(await s.entry(s.ada.say()));
    edited(await s.entry(s.ben.receive()), ({ data }) => data.messages.splice(1, 1));
  },
  ["3", "violation: steps over"],
  ["7", "pass"],
);

edge(
  "an inactive channel is no reason once it is over, if it was ever accepted",
  "receive.history-readable server",
  async (s, scene, isClosed) => {
    await scene(s);
    if (isClosed) await s.ada.close();
    refused(await s.entry(s.ben.receive()), 409, "CHANNEL_NOT_ACTIVE");
  },
  [openChannel, true, "violation"],
  [openChannel, false, "none"],
  [offerChannel, true, "warning"],
);

edge(
  "an empty page for a revoked key may be its refusal",
  "receive.revoked-key server",
  async (s) => [
    await openChannel(s),
    await s.ben.revoke(),
    s.breaks("revoked-key-reads"),
    await s.ben.receive(),
  ],
  ["undecided"],
);

edge(
  "a key's owner is proven only by the owner's own publication",
  "envelope.pins client",
  async (s, isPublishedInView) => {
    await openChannel(s);
    await s.ada.say(undefined, { recipient_id: OTHER_ID });
    if (!isPublishedInView) s.seenBy(s.ada);
  },
  [true, "violation: does not own"],
  [false, "warning: does not own"],
);

edge(
  "a send precedes the acceptance only if none can be out of sight",
  "envelope.before-acceptance client",
  async (s, code, change) => {
    await offerChannel(s);
    await change(s, () => s.entry(s.ada.say()).then((entry) => refused(entry, 409, code)));
  },
  ["CHANNEL_IS_STILL_PENDING", async (s, send) => [await send(), s.seenBy(s.ada)], "violation"],
  ["CHANNEL_PENDING", async (s, send) => [await s.ada.close(), await send(), s.seenBy(s.ada)], "undecided"],
  [
    "CHANNEL_PENDING",
    async (s, send) => [s.clock.advance(2 * WEEK), await send(), s.seenBy(s.ada)],
    "undecided",
  ],
  ["CHANNEL_PENDING", async (s, send) => [await s.ada.sync(), s.splitAt(await send())], "undecided"],
  [
    "CHANNEL_PENDING",
    async (s, send) => [await s.ada.sync(), await send(), s.seenBy(s.ada), s.splitAt(s.entries.at(-2))],
    "undecided",
  ],
  ["CHANNEL_PENDING", async (s, send) => [taken(s.entries[3]), s.entries.pop(), await send()], "undecided"],
  ["REFUSED_HERE", async (s, send) => [await s.ada.sync(), await send()], "violation: not yet accepted"],
);

edge(
  "an ordinary send is told by its operation and its action",
  "mode.plaintext-lock server",
  async (s, ...members) => {
    const chat = (change) =>
      s.entry(s.ada.call({ operation: "chat", connection_id: s.ada.seat.connectionId, ...change }));
    const [early, late] = members;
    if (early) taken(await chat(early));
    await openChannel(s);
    refused(await chat({ action: "send", text: "First" }), 409, "PRIVATE_MODE_ENFORCED");
    taken(await chat(late ?? early));
  },
  [undefined, { action: "send", text: "Hi" }, "violation"],
  [undefined, { action: "report", text: "Hi" }, "undecided"],
  [undefined, { action: "send" }, "pass"],
  ...["message_id", "clientkey", "request_dedupe_key"].map((name) => [
    { action: "send", text: "Hi", [name]: "1" },
    undefined,
    "pass",
  ]),
  ...["last_message_id", "message_ids"].map((name) => [
    { action: "send", text: "Hi", [name]: "1" },
    undefined,
    "violation",
  ]),
);

edge(
  "an acceptance that got no answer proves no lock",
  "mode.plaintext-lock server",
  async (s) => {
    await offerChannel(s);
    s.profiled({ plaintext_operations: [(await s.ada.chat()).request.operation] });
    await s.loseRequest(() => s.ben.accept());
    await s.ada.chat();
  },
  ["none"],
);

/** A channel of an hour, with one key that lasts this long, and time enough for the channel to run out. */
async function outlived(s, keyLife = 4 * WEEK) {
  await s.ada.publish();
  await s.ben.publish({ expires_at: s.timeIn(keyLife) });
  await s.ada.sync();
  await s.ada.offer({ expires_at: s.timeIn(HOUR) });
  await s.ben.sync();
  await s.ben.accept();
  s.clock.advance(2 * HOUR);
}

edge(
  "a status after an old offer's replay",
  "renewal.old-offer-replay server",
  async (s, shown, before = nothing, after = nothing, keyLife) => {
    await outlived(s, keyLife);
    const old = { operation: "private_channel_offer", ...s.ada.pins.offer };
    const [oldStatus] = await s.unseen(() => s.ada.sync());
    await renew(s);
    await s.ada.call(old);
    await before(s);
    const status = await s.entry(s.ada.sync());
    if (shown.startsWith("old")) answered(status, replyOf(oldStatus));
    if (shown === "another") replaced(status, "channel_id", OTHER_ID);
    if (shown !== "old") replaced(status, "state", shown.replace("old ", ""));
    await after(s, status);
  },
  ["offered", "pass"],
  ["old active", "violation: displaced"],
  ["another", "none"],
  ["old", (s) => s.ben.revoke(), "none"],
  ["old", (s) => s.clock.advance(2 * DAY), nothing, DAY, "none"],
  ["old", async (s) => refused(await s.entry(s.ben.close()), 400), "violation"],
  ["old", nothing, (s) => s.ben.close(), "violation"],
  ["old", nothing, (s) => (s.options.coverage = "sampled"), "violation"],
  [
    "old",
    nothing,
    (s) => s.entries.splice(0, 3) && s.entries.forEach((each) => replaced(each, "keys", [])),
    "violation",
  ],
  [
    "old",
    nothing,
    async (s, status) => [
      s.breaks("live-channel-replaced"),
      timed(await s.entry(s.ben.offer()), endOf(status)),
    ],
    "none",
  ],
  ["retired", nothing, nothing, "violation"],
  ["retired", nothing, (s) => s.ben.sync(), "violation"],
  ["retired", nothing, async (s) => [await s.ben.sync(), (s.options.coverage = "sampled")], "warning"],
  ["retired", (s) => s.nextMinute(), (s, status) => s.splitAt(status), "undecided"],
);

edge(
  "a refused renewal is proven only if nothing else can explain it",
  "renewal.allowed server",
  async (s, code, before, status = 409, after = nothing) => {
    await outlived(s);
    await before(s);
    refused(await s.entry(s.ada.offer()), status, code);
    await s.ben.sync();
    replaced(s.entries.at(-1), "channel", null);
    after(s);
  },
  ["CHANNEL_EXISTS", nothing, "violation"],
  ["CHANNEL_EXISTS", nothing, 503, "undecided"],
  ["CHANNEL_EXISTS", nothing, 409, (s) => s.seenBy(s.ada), "undecided"],
  ["CHANNEL_EXISTS", (s) => s.ben.close(), "none"],
  ["CHANNEL_EXISTS", (s) => s.loseRequest(() => s.ben.offer()), "undecided"],
  ["PRIVATE_CHANNEL_KEY_CHANGED", (s) => s.loseRequest(() => s.ben.offer()), "undecided"],
);

edge(
  "other keys are proven wrong only while both old ones live",
  "renewal.key-changed server",
  async (s, keyLife, before = nothing, answer = nothing) => {
    await outlived(s, keyLife);
    s.breaks("key-change-unchecked").add("dead-key-serves");
    await before(s);
    await s.ada.publish();
    answer(await s.entry(s.ada.offer()), s);
    s.complete();
  },
  [DAY, "violation"],
  [90 * MINUTE, "warning"],
  [DAY, (s) => s.ben.close(), "none"],
  [DAY, nothing, (entry, s) => answered(entry, replyOf(s.entries[3])), "undecided"],
  [DAY, nothing, (entry, s) => replaced(entry, "created_at", isoTime(startOf(s.entries[0]))), "none"],
  [
    DAY,
    nothing,
    (entry, s) => replaced(entry, "created_at", replyOf(s.entries[3]).data.channel.created_at),
    "violation",
  ],
  [DAY, (s) => s.entries.slice(3).forEach((each) => replaced(each, "created_at", undefined)), "violation"],
  [DAY, (s) => s.loseRequest(() => s.ben.offer()), "none"],
  [DAY, (s) => s.loseRequest(() => s.ben.offer({ expires_at: s.ada.pins.offer.expires_at })), "violation"],
  [DAY, (s) => s.loseRequest(() => s.ben.offer({ expires_at: "soon" })), "none"],
);

edge(
  "one side proves a wrong key change if a later status shows the old channel unclosed",
  "renewal.allowed server",
  async (s, state) => {
    await outlived(s);
    s.breaks("renewal-refused");
    await s.ada.offer();
    replaced(await s.entry(s.ada.sync()), "state", state);
    s.seenBy(s.ada);
  },
  ["expired", "violation: as a key change"],
  ["closed", "warning"],
);

edge(
  "a message id is its sender's, on one connection",
  "envelope.stable-id client",
  async (s, who, connection) => {
    await openChannel(s);
    const { message_id } = await s.ada.say();
    await s[who].say("Other", { message_id, ...(connection && { connection_id: connection }) });
  },
  ["ada", undefined, "violation"],
  ["ben", undefined, "none"],
  ["ada", OTHER_ID, "none"],
);

edge(
  "a retry whose first attempt was lost has nothing to be compared with",
  "receipt.replay server",
  retried,
  [unanswered, nothing, "none"],
  [unanswered, unanswered, "none"],
  [taken, nothing, "undecided"],
  [nothing, taken, "undecided"],
);

edge(
  "a message is judged against what was committed before it",
  "envelope.stable-id server",
  async (s, first, second) => {
    await openAndWait(s);
    s.breaks("message-id-unchecked");
    const { message_id } = await s.ada.say();
    first(s.entries.at(-1));
    second(await s.entry(s.ada.say("Other", { message_id })));
  },
  [nothing, nothing, "violation"],
  [unanswered, nothing, "none"],
  [unanswered, unanswered, "none"],
);

edge(
  "only the exact retry of a commit is owed no receipt",
  "receipt.after-revocation server",
  async (s, first, text) => {
    await openAndWait(s);
    s.breaks("receipt-outlives-revocation");
    const envelope = await s.ada.say();
    first(s.entries.at(-1));
    await s.ada.revoke();
    taken(await s.entry(s.ada.send(text ? s.ada.seal(text, { message_id: envelope.message_id }) : envelope)));
  },
  [nothing, undefined, "warning"],
  [unanswered, undefined, "none"],
  [nothing, "Other", "none"],
);

edge(
  "a second page may differ from the first in its envelope alone",
  "receive.unaltered server",
  async (s) => [await delivered(s, {}, {}, {}), replaced(s.entries.at(-1), "round_no", 2)],
  ["violation"],
);

edge(
  "a cursor may not pass a message that the page left out",
  "receive.next-cursor server",
  async (s, cursor) => {
    await openAndWait(s);
    await s.ada.say();
    await s.ada.say();
    replaced(await s.entry(s.ben.receive({ limit: 1 })), "next_after_seq", cursor);
  },
  ["1", "pass"],
  ["2", "warning: skips a committed message"],
);

edge(
  "a page that ends before its cursor may have been shortened, unless it is full or its recorder kept a longer one",
  "receive.next-cursor server",
  async (s, limit, otherLimit, isApart) => {
    s.options.coverage = undefined;
    await openAndWait(s);
    await s.ada.say();
    await s.ada.say();
    edited(await s.entry(s.ben.receive({ limit })), ({ data }) => {
      data.messages.length = 1;
      data.next_after_seq = "2";
    });
    await s.ben.receive({ after_seq: "2" });
    await s.ben.receive({ after_seq: otherLimit === 1 ? "1" : "0", limit: otherLimit });
    if (isApart) s.inputs = [s.entries.slice(0, -1), s.entries.slice(-1)];
  },
  [1, 1, false, "violation"],
  [5, 2, false, "violation"],
  [5, 2, true, "warning: recorded byte for byte"],
  [5, 1, false, "warning: recorded byte for byte"],
);

edge(
  "the reason for refusing history",
  "receive.history-readable server",
  async (s, code, before = nothing) => {
    await openChannel(s);
    await before(s);
    refused(await s.entry(s.ben.receive()), 410, code);
  },
  ["PEER_COMMISSION_EXPIRED", "violation"],
  ["CHANNEL_HAS_EXPIRED", "violation"],
  ["CHANNEL_HAS_EXPIRED", (s) => s.loseReply(() => s.ben.revoke()), "none"],
  ["THE_CURSOR_OF_CHANNEL_EXPIRED", "none"],
  ["APIKEY_EXPIRED", "none"],
);

edge(
  "a close is a reason to refuse a receipt, and an expiry is not",
  "receipt.replay server",
  (s, code) => retried(s, nothing, (entry) => refused(entry, 410, code)),
  ["CHANNEL_EXPIRED", "violation"],
  ["CHANNEL_CLOSED_OR_EXPIRED", "undecided"],
);

edge(
  "a signature serves one channel and one expiry",
  "renewal.fresh-signatures client",
  async (s, change) => {
    await offerChannel(s);
    await s.ada.offer({ ...s.ada.pins.offer, ...change(s) });
  },
  [() => ({}), "pass"],
  [(s) => ({ expires_at: s.timeIn(DAY) }), "violation: old signature"],
  [() => ({ channel_id: OTHER_ID }), "violation"],
);

edge(
  "two keys of one visitor make no channel",
  "channel.acceptor client",
  async (s) => {
    await publishKeys(s);
    const peer_key_id = keyOf(s.ada);
    await s.ada.publish();
    await s.ada.offer({ peer_key_id });
  },
  ["violation: one visitor's"],
);

edge(
  "a key that is no id is the schema's finding",
  "channel.acceptor client",
  async (s, name) => [await offerChannel(s), await s.ben.accept({ [name]: "none" })],
  ["key_id", "none"],
  ["peer_key_id", "none"],
);

edge(
  "an envelope may follow either of two offers under one channel id",
  "envelope.pins client",
  async (s, change) => {
    await offerChannel(s);
    await s.loseReply(() =>
      s.ada.offer({
        channel_id: s.ada.pins.offer.channel_id,
        peer_key_id: OTHER_ID,
        expires_at: s.timeIn(DAY),
      }),
    );
    await s.ada.say(undefined, change);
  },
  [{}, "pass"],
  [{ sender_key_id: "none" }, "none"],
  [{ recipient_key_id: "none" }, "none"],
);

edge(
  "and a reply may give the expiry of either",
  "channel.reported-pins server",
  async (s) => {
    await offerChannel(s);
    await s.loseReply(() =>
      s.ada.offer({ channel_id: s.ada.pins.offer.channel_id, expires_at: s.timeIn(DAY) }),
    );
    await s.ada.sync();
    replaced(await s.entry(s.ada.sync()), "expires_at", undefined);
  },
  ["pass"],
);

edge(
  "a status alone shows the lock, and a refused acceptance does not explain one",
  "mode.other-friendships server",
  async (s, accept) => {
    await offerChannel(s);
    await accept(s);
    refused(await s.entry(s.ada.chat()), 409, "PRIVATE_MODE_ENFORCED");
    s.complete();
  },
  [async (s) => refused(await s.entry(s.ben.accept()), 400), "violation"],
  [async (s) => [await s.unseen(() => s.ben.accept()), await s.ada.sync()], "none"],
);

edge(
  "a lost body may have closed the channel",
  "renewal.key-changed server",
  async (s, before) => {
    await outlived(s);
    s.breaks("key-change-unchecked");
    await before(s);
    await s.ada.publish();
    await s.ada.offer();
    await s.ben.sync();
  },
  [nothing, "violation"],
  [async (s) => delete (await s.entry(s.ben.sync())).request.postData, "undecided"],
  [(s) => s.loseRequest(() => s.ben.revoke()), "none"],
  [
    (s) => s.entries.push(timed(s.entries.splice(1, 1)[0], s.clock.now())) && s.entries.splice(3, 2),
    "undecided",
  ],
);

edge(
  "a send with a revoked key is new only if it cannot repeat an older one",
  "key.revoked-or-expired server",
  async (s, change) => {
    await openAndWait(s);
    s.breaks("dead-key-serves");
    await s.ada.revoke();
    s.nextMinute();
    await s.ada.say();
    change(s);
  },
  [nothing, "warning: a revoked key"],
  [(s) => s.splitAt(s.entries.at(-1)), "undecided"],
);

edge(
  "a time that is the caller's own too discloses nothing",
  "commission.peer-expiry server",
  async (s, ...readers) => {
    await openChannel(s);
    const time = s.timeIn(-HOUR);
    s.endPlan(s.ben);
    for (const who of readers) replaced(await s.entry(s[who].planStatus()), "commission_expires_at", time);
    edited(await s.entry(s.ada.say()), ({ error }) => (error.since = time));
  },
  ["ben", "violation: the time at which"],
  ["ben", "ada", "pass"],
);

edge(
  "a token is its usual visitor's",
  "authority.own-keys client",
  async (s) => {
    s.breaks("key-owner-unchecked");
    await s.ada.publish({ visitor_id: s.ben.seat.account.visitor_id });
    await converse(s);
  },
  ['violation: "count":1'],
);

edge(
  "it passes only where the client had a chance to renew twice",
  "commission.sdk-recovery client",
  async (s, then) => {
    await openChannel(s);
    s.endPlan(s.ada);
    await s.ada.planStatus();
    await then(s);
    await s.ada.sync();
  },
  [({ ada }) => ada.renewPlan(), "none"],
  [async ({ ada }) => [await ada.renewPlan(), await ada.planStatus()], "none"],
  [async (s) => [await s.loseRequest(() => s.ada.renewPlan()), await s.ada.planStatus()], "pass"],
  [
    async (s) => [
      await s.ada.renewPlan(),
      s.endPlan(s.ada),
      await s.ada.planStatus(),
      await s.ada.renewPlan(),
    ],
    "pass",
  ],
);

edge(
  "a cursor that skips a message is proven only by a reader that followed it, and a page that has the message",
  "receive.next-cursor server",
  async (s, ...cursors) => {
    await openChannel(s);
    s.breaks("cursor-skips");
    await s.ada.say();
    await s.ada.say();
    await s.ben.receive({ limit: 1 });
    for (const after_seq of cursors) await s.ben.receive({ after_seq });
  },
  ["2", "warning"],
  ["0", "warning"],
  ["2", "0", "violation"],
);

edge(
  "an old offer's replay is judged under any later channel",
  "renewal.old-offer-replay server",
  async (s, isFaulty) => {
    await offerChannel(s);
    const { offer } = s.ada.pins;
    for (let count = 0; count < 2; count++) {
      await s.ada.close();
      await s.ada.offer();
    }
    if (isFaulty) s.breaks("old-offer-revives");
    await s.ada.call({ operation: "private_channel_offer", ...offer });
    await s.ada.sync();
  },
  [false, "pass"],
  [true, "violation"],
);
