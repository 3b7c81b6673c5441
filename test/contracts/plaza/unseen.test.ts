// What a capture lacks or hides never accuses, and what it shows of itself needs nobody's word.
import { offerChannel, openAndWait } from "../../../fixtures/plaza/faults/scenes.js";
import { answered, edited, headed, refused, replaced, withoutBody } from "../edges.js";
import { replyOf } from "../edits.js";
import { edge } from "./edge.js";

const declared = (coverage) => (s) => (s.options.coverage = coverage);
const EMPTY = { data: { messages: [], next_after_seq: "0" } };

/** Ada's message is missing from Ben's page. */
async function emptied(s, between, after) {
  await openAndWait(s);
  await s.ada.say();
  s.nextMinute();
  await between?.(s);
  s.nextMinute();
  answered(await s.entry(s.ben.receive({ after_seq: "0" })), EMPTY, 200);
  s.nextMinute();
  await after?.(s);
}

/** Keeps the body's length, as a careful sanitiser does. */
function hidingKey(entry) {
  const { postData } = entry.request;
  postData.text = postData.text.replace(/[\da-f-]{36}/, "0".repeat(36));
}

edge(
  "an empty page accuses only if its sender cannot have revoked its key",
  "receive.no-loss server",
  emptied,
  [undefined, undefined, "violation"],
  [undefined, declared("undeclared"), "warning: no-gaps"],
  [undefined, declared("sampled"), "warning: no-gaps"],
  [undefined, async (s) => [await s.ben.receive({ after_seq: "0" }), declared("sampled")(s)], "violation"],
  [(s) => s.ada.revoke(), undefined, "none"],
  [(s) => s.loseReply(() => s.ada.revoke()), undefined, "none"],
  [async (s) => withoutBody(await s.entry(s.ada.revoke())), undefined, "undecided"],
  [async (s) => hidingKey(await s.entry(s.ada.revoke())), undefined, "undecided"],
  [(s) => s.unseen(() => s.ada.revoke()), (s) => s.ada.sync(), "undecided"],
);

edge(
  "a page passes only if it owed a message",
  "receive.no-loss server",
  async (s, side) => {
    await openAndWait(s);
    await s.ada.say();
    await s.ben.receive();
    if (side) s.seenBy(s[side]);
  },
  [undefined, "pass"],
  ["ben", "none"],
);

edge(
  "a message that its sender's recorded requests lack shows that others are missing too",
  "commission.renew-when-expired client",
  async (s, isSendSeen) => {
    await openAndWait(s);
    await (isSendSeen ? s.ada.say() : s.unseen(() => s.ada.say()));
    await s.ben.receive();
    await s.ada.planStatus();
    await s.ada.renewPlan();
  },
  [true, "violation"],
  [false, "undecided: recorder"],
);

edge(
  "a lone token that is too plain to be real may stand for two agents",
  "commission.renew-when-expired client",
  async (s, token) => {
    await s.unseen(() => offerChannel(s));
    s.endPlan(s.ada);
    await s.ben.planStatus();
    await s.ada.renewPlan();
    for (const entry of s.entries) headed(entry, "request", { authorization: token });
  },
  ["Bearer abc", "warning: same text"],
  ["Bearer [REDACTED]", "none"],
);

edge(
  "a revoked key's read passes only on a refusal that could be about the key",
  "receive.revoked-key server",
  async (s, status, code) => [
    await openAndWait(s),
    await s.ben.revoke(),
    refused(await s.entry(s.ben.receive()), status, code),
  ],
  [403, "KEY_REVOKED", "pass"],
  [429, "RATE_LIMITED", "undecided"],
);

edge(
  "under masked tokens, the status that gave a new round may be the peer's",
  "round.current client",
  async (s, token) => {
    await openAndWait(s);
    await s.ben.finishRound();
    await s.ben.startRound();
    await s.ada.sync();
    s.nextMinute();
    await s.ada.say(undefined, { round_no: 1 });
    if (token) for (const entry of s.entries) headed(entry, "request", { authorization: token });
  },
  [undefined, "violation"],
  ["Bearer [REDACTED]", "warning: sender's own"],
);

edge(
  "two ciphertexts under one id need nobody's word once another message has come back unchanged",
  "envelope.stable-id client",
  async (s, isEchoed, sequence) => {
    await openAndWait(s);
    await s.ada.say();
    if (isEchoed) await s.ben.receive();
    const envelope = await s.ada.say();
    const receipt = replyOf(s.entries.at(-1));
    s.nextMinute();
    const retry = await s.entry(s.ada.send({ ...envelope, ciphertext: s.ada.seal().ciphertext }));
    replaced(answered(retry, receipt, 200), "seq", sequence);
    s.options = { coverage: undefined, profile: undefined };
  },
  [true, "3", "violation"],
  [false, "3", "warning: body"],
  [true, "2", "warning: body"],
);

edge(
  "a ciphertext of a round length was not cut if a longer one verifies",
  "envelope.signature client",
  async (s, length) => {
    await openAndWait(s);
    await s.ada.say("a".repeat(length));
    const envelope = s.ada.seal("b".repeat(1200));
    const sent = await s.entry(s.ada.send({ ...envelope, ciphertext: envelope.ciphertext.slice(0, 1024) }));
    answered(sent, { data: {} }, 200);
    s.profiled();
    declared(undefined)(s);
  },
  [2000, "violation"],
  [1, "warning: bytes"],
);

edge(
  "a page that is in the order of its items' texts may have been sorted",
  "receive.order server",
  async (s, labels) => {
    await openAndWait(s);
    await s.ada.say();
    await s.ada.say();
    edited(await s.entry(s.ben.receive()), ({ data }) => {
      data.messages = data.messages.reverse().map((each, index) => ({ label: labels[index], ...each }));
    });
    declared(undefined)(s);
  },
  ["ab", "warning: bytes"],
  ["ba", "violation"],
);

edge(
  "a GET may be a folded redirect, unless the relay refused it as one",
  "request.endpoint client",
  async (s, status) => {
    await openAndWait(s);
    refused(await s.entry(s.ben.receive()), status).request.method = "GET";
    declared(undefined)(s);
  },
  [405, "violation"],
  [409, "warning: bytes"],
);

edge(
  "a GET may be a gateway's own, for its error page",
  "request.endpoint client",
  async (s, reply) => {
    await openAndWait(s);
    answered(await s.entry(s.ben.receive()), reply, 404).request.method = "GET";
    declared(undefined)(s);
  },
  [{ error: { code: "NOT_FOUND" } }, "violation"],
  ["<html><h1>404 Not Found</h1></html>", "warning: bytes"],
);

edge(
  "a notice of maintenance under status 200 serves nobody",
  "authority.credential server",
  async (s, reply) => {
    await openAndWait(s);
    headed(answered(await s.entry(s.ben.sync()), reply, 200), "request", { authorization: undefined });
  },
  [{ status: "ok" }, "violation"],
  [{ message: "Closed, and now unavailable." }, "violation"],
  [{ status: "maintenance", message: "Back soon." }, "undecided"],
);
