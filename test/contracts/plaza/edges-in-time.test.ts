// Ties and limits in time: lifetimes, deadlines, rounds and plans.
import { DAY, HOUR, isoTime, MINUTE, SECOND, WEEK } from "../../../fixtures/clock.js";
import {
  offerChannel,
  openAndWait,
  openChannel,
  publishKeys,
} from "../../../fixtures/plaza/faults/scenes.js";
import {
  answered,
  edited,
  endOf,
  instantAt,
  refused,
  replaced,
  startOf,
  timed,
  unanswered,
  undated,
  withoutBody,
} from "../edges.js";
import { replyOf } from "../edits.js";
import { edge } from "./edge.js";

const TOLERANCE = 5 * MINUTE;
const createdAt = (entry, time) =>
  replaced(entry, "created_at", Number.isFinite(time) ? isoTime(time) : undefined);

edge(
  "an envelope must outlast its own beginning, to the last digit",
  "envelope.lifetime client",
  async (s, expires_at) => {
    await openChannel(s);
    s.inputs = [s.ada.seal(undefined, { sent_at: "2026-11-18T14:05:00.000Z", expires_at })];
  },
  ["2026-11-18T14:05:00.000Z", "warning"],
  ["2026-11-18T14:05:00.0001Z", "pass"],
);

edge(
  "an offer is held to its channel's creation, or else to the reply's date",
  "channel.lifetime client",
  async (s, lifetime, created) => {
    await publishKeys(s);
    s.breaks("channel-lifetime-unchecked");
    const now = s.nextMinute();
    const offer = await s.entry(s.ada.offer({ expires_at: isoTime(now + lifetime) }));
    createdAt(instantAt(offer, now), now + created);
  },
  [WEEK + 1000, 0, "pass"],
  [WEEK + 1001, 0, "warning"],
  [WEEK + 2000, NaN, "pass"],
  [WEEK + 2001, NaN, "warning"],
  [WEEK + TOLERANCE, 0, "warning"],
  [WEEK + TOLERANCE + 1, 0, "violation"],
  [0, 0, "warning: already expired"],
  [0, -1, "pass"],
  [1, NaN, "pass"],
);

edge(
  "a refusal bears out an offer's lifetime, unless its code names another reason",
  "channel.lifetime client",
  async (s, code) => {
    await publishKeys(s);
    refused(await s.entry(s.ada.offer({ expires_at: s.timeIn(2 * WEEK) })), 400, code);
    s.options = { coverage: undefined, profile: undefined };
  },
  ["INVALID_EXPIRY", "violation"],
  ["PRIVATE_KEY_NOT_CURRENT", "warning: bytes"],
  ["PRIVATE_SIGNATURE_INVALID", "warning: bytes"],
);

edge(
  "a status alone shows a channel's lifetime",
  "channel.lifetime server",
  async (s, excess) => {
    await offerChannel(s);
    s.seenBy(s.ben);
    createdAt(s.entries.at(-1), Date.parse(s.ada.pins.offer.expires_at) - WEEK - excess);
  },
  [1000, "none"],
  [1001, "warning"],
  [TOLERANCE, "warning"],
  [TOLERANCE + 1, "violation"],
);

edge(
  "a commit may be stamped a second after its deadline",
  "envelope.commit-deadline server",
  async (s, late, side, deadline = "envelope") => {
    await openAndWait(s);
    const end = Date.parse(s.ada.pins.offer.expires_at);
    if (deadline === "channel") s.goTo(end - HOUR);
    await s.ada.say();
    const { expires_at } = await s.ada.say(undefined, { expires_at: s.timeIn(2 * HOUR) });
    const [sent, read] = [s.entries.at(-1), await s.entry(s.ben.receive())];
    const time = isoTime((deadline === "channel" ? end : Date.parse(expires_at)) + late);
    edited(sent, ({ data }) => (data.receipt.created_at = time));
    edited(read, ({ data }) => (data.messages[1].created_at = time));
    if (side === "page") s.inputs = [replyOf(read)];
    else s.seenBy(s[side]);
  },
  [1000, "ada", "none"],
  [1001, "ada", "violation"],
  [1000, "ben", "none"],
  [1001, "ben", "violation: its envelope had"],
  [1001, "ben", "channel", "violation: its channel had"],
  [1001, "page", "violation"],
);

edge(
  "only the refusal of a late message shows that the relay keeps deadlines",
  "envelope.commit-deadline server",
  async (s, wait) => {
    await openAndWait(s);
    const envelope = s.ada.seal("Hello", { expires_at: s.timeIn(HOUR) });
    s.clock.advance(wait);
    await s.ada.send(envelope);
  },
  [MINUTE, "none"],
  [2 * HOUR, "pass"],
);

/** A send on a closed channel, by a sender whose first exchange in view is the close. */
async function sentAfterClose(s, after, created, age = 0, change) {
  await s.unseen(() => openChannel(s));
  s.breaks("closed-channel-takes-sends");
  const now = s.nextMinute();
  const close = instantAt(await s.entry(s.ada.close()), now);
  s.goTo(now + after);
  const send = await s.entry(s.ada.say(undefined, { sent_at: s.timeIn(-age), expires_at: s.timeIn(HOUR) }));
  createdAt(send, now + created);
  await change?.(s, close, send);
}

edge(
  "a send is new if it was committed, or freshly made, after its sender came into view",
  "channel.stays-closed server",
  sentAfterClose,
  [MINUTE, 2000, "undecided"],
  [MINUTE, 2001, "warning: closed channel"],
  [10_000, NaN, "undecided"],
  [10_001, NaN, "warning"],
  [MINUTE, NaN, 10_000, "warning"],
  [MINUTE, NaN, 10_001, "undecided"],
  [MINUTE, NaN, -10_001, "undecided"],
  [MINUTE, 0, 0, (s) => s.complete(), "warning"],
  [MINUTE, 0, 0, (s) => s.entries.forEach(undated), "warning"],
);

edge(
  "only an assumed order is withdrawn from a sampled capture",
  "round.current server",
  async (s, created, coverage) => {
    await openAndWait(s);
    await s.ben.finishRound();
    await s.ben.startRound();
    s.breaks("round-unchecked");
    const now = s.nextMinute();
    instantAt(await s.entry(s.ada.sync()), now);
    s.clock.advance(5 * SECOND);
    createdAt(
      await s.entry(
        s.ada.say(undefined, { round_no: 1, sent_at: s.timeIn(-MINUTE), expires_at: s.timeIn(HOUR) }),
      ),
      now + created,
    );
    if (coverage === "late") s.entries.splice(0, s.entries.length - 2);
    else s.options.coverage = coverage;
  },
  [2001, "sampled", "violation: earlier round"],
  [2000, "sampled", "warning"],
  [2000, "callers", "violation"],
  [2000, "late", "undecided"],
);

edge(
  "a round that has not begun is proven by a later status",
  "round.current server",
  async (s, round_no, later) => {
    await openAndWait(s);
    s.breaks("round-unchecked");
    await s.ada.say(undefined, { round_no });
    if (later) replaced(await s.entry(s.ada.sync()), "round_no", later);
  },
  [2, undefined, "undecided"],
  [3, undefined, "warning: had not begun"],
  [2, 1, "violation: had not begun"],
  [3, 2, "violation"],
  [2, 2, "none"],
);

edge(
  "of two overlapping statuses the lower round binds",
  "round.current client",
  async (s, ...rounds) => {
    await openAndWait(s);
    const now = s.clock.now();
    for (const round of rounds) replaced(timed(await s.entry(s.ada.sync()), now), "round_no", round);
    await s.ada.say();
  },
  [2, 1, "pass"],
  [1, 2, "pass"],
  [2, 3, "violation"],
);

edge(
  "a client knew the round if it dated the envelope after the status, by a clock that is known",
  "round.current client",
  async (s, made, earlierLead, change) => {
    await openAndWait(s);
    if (earlierLead) await s.ada.say(undefined, { sent_at: s.timeIn(earlierLead) });
    await s.ben.finishRound();
    await s.ben.startRound();
    const now = s.nextMinute();
    const status = instantAt(await s.entry(s.ada.sync()), now);
    s.clock.advance(10 * MINUTE);
    const send = await s.entry(
      s.ada.say(undefined, { round_no: 1, sent_at: isoTime(now + made), expires_at: s.timeIn(HOUR) }),
    );
    change?.(s, status, send, now + made);
  },
  [0, 0, undefined, "undecided"],
  [1, 0, undefined, "violation"],
  [250, 250, undefined, "undecided"],
  [251, 250, undefined, "violation"],
  [251, 251, undefined, "warning"],
  [1, -5000, undefined, "violation"],
  [TOLERANCE + 2000, 251, undefined, "warning"],
  [TOLERANCE + 2001, 251, undefined, "violation"],
  [MINUTE, 0, (s) => s.splitAt(s.entries[2]), "warning"],
  [MINUTE, 251, (s, status, send, made) => undated(timed(send, made - 40)), "warning"],
  [MINUTE, 251, (s, status, send, made) => timed(send, made - 41), "undecided"],
);

/** The relay takes a send although a status showed the plan expired. */
async function sentWhileExpired(s, ...changes) {
  await openAndWait(s);
  s.breaks("commission-unchecked");
  s.endPlan(s.ada);
  const before = await s.entry(s.ada.planStatus());
  s.nextMinute();
  const send = await s.entry(s.ada.say());
  const after = await s.entry(s.ada.planStatus());
  for (const change of changes) await change(s, { before, send, after });
}
const otherLapse = (s, { after }) => replaced(after, "commission_expires_at", isoTime(startOf(after)));
const noLapse = (s, { before, after }) =>
  [before, after].map((each) => replaced(each, "commission_expires_at", null));
const current = (s, { after }) => replaced(after, "commission_expired", false);
const unbracketed = (s, { after }) => s.entries.splice(s.entries.indexOf(after), 1);
const complete = (s) => s.complete();
const renewing =
  (at, who = "ada", change = (entry) => entry) =>
  async (s, entries) =>
    change(undated(timed(await s.entry(s[who].renewPlan()), at(entries), 40)));
const midway = ({ send }) => startOf(send) - 5000;

edge(
  "a renewal that may have come first excuses a send",
  "authority.commission server",
  sentWhileExpired,
  ["violation"],
  [renewing(midway), "none"],
  [otherLapse, renewing(midway, "ada", unanswered), "none"],
  [noLapse, renewing(midway, "ada", unanswered), "none"],
  [unbracketed, renewing(midway, "ada", unanswered), "none"],
  [(s, { send, after }) => timed(after, endOf(send)), renewing(midway, "ada", unanswered), "none"],
  [otherLapse, renewing(({ send }) => endOf(send), "ada", unanswered), "none"],
  [otherLapse, renewing(({ send }) => endOf(send) + 1, "ada", unanswered), "violation"],
  [otherLapse, renewing(({ before }) => startOf(before) - 40), "none"],
  [otherLapse, renewing(({ before }) => startOf(before) - 41), "violation"],
);

edge(
  "so does one that may hide under an unknown token or in a lost body",
  "authority.commission server",
  sentWhileExpired,
  [otherLapse, renewing(midway, "ben"), "violation"],
  [otherLapse, renewing(midway, "cyd"), "undecided"],
  [renewing(midway, "cyd"), "violation"],
  [
    otherLapse,
    async (s, entries) => undated(timed(await s.entry(s.cyd.planStatus()), midway(entries))),
    "violation",
  ],
  [unbracketed, "warning"],
  [current, "undecided"],
  [current, complete, "violation"],
);

edge(
  "a negotiation is new if its channel was made, or still offered, in view",
  "authority.commission server",
  async (s, step, created, change) => {
    await (step === "offer" ? publishKeys(s) : offerChannel(s));
    const client = step === "offer" ? s.ada : s.ben;
    const first = instantAt(
      s.entries[step === "offer" ? 0 : 1],
      s.clock.now() - (s.clock.now() % MINUTE) - MINUTE,
    );
    s.breaks("commission-unchecked");
    s.endPlan(client);
    const now = s.nextMinute();
    instantAt(await s.entry(client.planStatus()), now);
    s.clock.advance(3 * SECOND);
    const write = createdAt(await s.entry(client[step]()), created({ first: startOf(first), status: now }));
    await client.planStatus();
    change?.(s, write);
  },
  ["offer", ({ first }) => first + 2000, undefined, "warning"],
  ["offer", ({ first }) => first + 2001, undefined, "violation"],
  ["offer", () => NaN, undefined, "warning"],
  ["offer", () => NaN, (s, write) => answered(write, { data: {} }), "warning"],
  ["offer", ({ status }) => status + 2000, (s) => (s.options.coverage = "sampled"), "warning"],
  ["offer", ({ status }) => status + 2001, (s) => (s.options.coverage = "sampled"), "violation"],
  ["offer", ({ status }) => status + 2001, (s, write) => unanswered(write), "none"],
  ["accept", () => NaN, undefined, "violation"],
  ["accept", () => NaN, (s) => s.entries.splice(4, 1) && answered(s.entries[3], { data: {} }), "warning"],
  [
    "accept",
    () => NaN,
    (s) => (s.inputs = [s.entries.slice(2, 5), [...s.entries.slice(0, 2), ...s.entries.slice(5)]]),
    "warning",
  ],
);

/** Ada is refused for her own expiry, and renews without asking. */
async function renewedBlindly(s, before, after) {
  await s.unseen(() => openChannel(s));
  await s.ada.sync();
  // These show whose tokens they are.
  await s.ada.receive();
  await s.ben.receive();
  s.nextMinute();
  const earlier = await before?.(s);
  s.endPlan(s.ada);
  const error = await s.entry(s.ada.say());
  const renewal = await s.entry(s.ada.renewPlan());
  await after?.(s, { earlier, error, renewal });
}
const sending = (who, change) => (s) => s.entry(s[who].say(undefined, change?.(s)));
const asking = (s) => s.entry(s.ada.planStatus());

edge(
  "the plan must have been current in view, or its status may have been read before",
  "commission.renew-when-expired client",
  renewedBlindly,
  [undefined, undefined, "warning: without reading"],
  [sending("ada"), undefined, "violation: without reading"],
  [sending("ben"), undefined, "warning"],
  [sending("ada"), (s, { earlier }) => createdAt(earlier, 1e12), "warning"],
  [sending("ada"), (s, { earlier, renewal }) => timed(earlier, startOf(renewal) - 40), "warning"],
  [sending("ada"), (s, { earlier, renewal }) => timed(earlier, startOf(renewal) - 41), "violation"],
  [sending("ada"), (s, { error }) => s.splitAt(error), "warning"],
  [(s) => s.ada.renewPlan(), undefined, "violation: without reading"],
  [asking, undefined, "violation: without reading"],
  [asking, (s, { earlier, error }) => timed(earlier, startOf(error)), "violation: showed as current"],
  [
    sending("ada"),
    async (s, { error }) => timed(await s.entry(s.cyd.planStatus()), endOf(error) + 1),
    "undecided",
  ],
  [
    sending("ada"),
    async (s, { error }) => timed(await s.entry(s.ben.planStatus()), endOf(error) + 1),
    "violation",
  ],
);

edge(
  "a status in the renewal's own millisecond, or one that touches a later one, may justify it",
  "commission.renew-when-expired client",
  async (s, change) => {
    await openAndWait(s);
    s.endPlan(s.ada);
    const expired = await s.entry(s.ada.planStatus());
    const later = replaced(await s.entry(s.ada.planStatus()), "commission_expired", false);
    const renewal = await s.entry(s.ada.renewPlan());
    change(s, expired, later, renewal);
  },
  [(s, expired, later) => timed(later, endOf(expired)), "pass"],
  [(s, expired, later) => timed(later, endOf(expired) + 1), "violation"],
  [
    (s, expired, later, renewal) => s.entries.splice(-3, 3, renewal, timed(expired, startOf(renewal))),
    "pass",
  ],
);

edge(
  "a current status does not excuse answering the peer's expiry twice",
  "commission.peer-renewal client",
  async (s) => {
    await openAndWait(s);
    s.endPlan(s.ben);
    for (let turn = 0; turn < 2; turn++) {
      await s.ada.say();
      await s.ada.planStatus();
      await s.ada.renewPlan();
    }
  },
  ["violation: keeps renewing"],
);

edge(
  "only another known agent's renewal is blamed for a revived plan",
  "commission.renewal-preserves server",
  async (s, ...renewers) => {
    await publishKeys(s);
    s.endPlan(s.ada);
    const expired = await s.entry(s.ada.planStatus());
    for (const who of renewers)
      timed(await s.entry(s[who].renewPlan()), startOf(expired) + (who === "ada" ? -1 : 100));
    replaced(await s.entry(s.ada.planStatus()), "commission_expired", false);
    s.complete();
  },
  ["ben", "violation"],
  ["cyd", "undecided"],
  ["ben", "ada", "none"],
);

edge(
  "a channel is active too soon only if it was made while its acceptor was in view",
  "renewal.fresh-signatures server",
  async (s, created, change) => {
    await publishKeys(s);
    const now = s.nextMinute();
    const offer = instantAt(await s.entry(s.ada.offer()), now);
    replaced(createdAt(offer, now + created), "state", "active");
    await s.ada.capabilities();
    await change?.(s);
  },
  [0, undefined, "violation"],
  [0, (s) => (s.options.coverage = "undeclared"), "warning"],
  [0, (s) => s.seenBy(s.ada), "undecided"],
  [NaN, undefined, "undecided"],
  [-MINUTE + 2000, (s) => instantAt(s.entries[1], startOf(s.entries[0])), "undecided"],
  [-MINUTE + 2001, (s) => instantAt(s.entries[1], startOf(s.entries[0])), "violation"],
  [0, (s) => withoutBody(s.entries[2]), "undecided"],
);

edge(
  "a message is invented only if it was committed while its sender was in view",
  "receive.nothing-invented server",
  async (s, created) => {
    const opening = s.clock.now();
    await openAndWait(s);
    instantAt(s.entries[0], opening);
    await s.unseen(() => s.ada.say());
    createdAt(await s.entry(s.ben.receive()), opening + created);
    await s.ada.sync();
  },
  [2000, "undecided"],
  [2001, "warning"],
  [NaN, "undecided"],
);

edge(
  "a channel is live until the whole exchange lies before its expiry",
  "renewal.live-channel server",
  async (s, early, answer) => {
    await publishKeys(s);
    const end = s.nextMinute() + DAY;
    await s.ada.offer({ expires_at: isoTime(end) });
    s.goTo(end - early);
    answer?.(instantAt(await s.entry(s.ada.offer()), end - early));
    s.complete();
  },
  [3000, () => {}, "pass"],
  [2000, () => {}, "none"],
  [3000, (entry) => refused(entry, 429), "undecided"],
);

edge(
  "a late commit takes a prompt one beside it, or a sanitiser may have moved every time in the replies",
  "envelope.commit-deadline server",
  async (s, age) => {
    await openChannel(s);
    s.breaks("deadline-unchecked");
    const now = s.nextMinute();
    await s.ada.say(undefined, { sent_at: isoTime(now - age), expires_at: isoTime(now + HOUR) });
    await s.ada.say(undefined, { sent_at: isoTime(now - 2 * HOUR), expires_at: isoTime(now - HOUR) });
    s.options.coverage = undefined;
  },
  [0, "violation"],
  [2 * HOUR, "warning: contrast"],
);
