// What a lawful relay or a recorder may do and the reference ones do not, each beside a guilty twin.
import t from "tap";
import { harFile } from "../../../fixtures/har.js";
import { converse, offerChannel, openAndWait } from "../../../fixtures/plaza/faults/scenes.js";
import { FIXTURE_PROFILE } from "../../../fixtures/plaza/profile.js";
import { Stage } from "../../../fixtures/plaza/stage.js";
import { audit } from "../../../verifier/index.js";
import { findingsIn, replyOf, violations, withHeaders, withReply } from "../edits.js";

async function staged(scene, ...defects) {
  const stage = new Stage("lawful", { defects: new Set(defects) });
  await scene(stage);
  return stage;
}

const under = (token, entries) =>
  entries.map((entry) => withHeaders(entry, "request", { authorization: token }));

t.test("one made-up token for both friends makes no acceptance of one's own offer", async (t) => {
  const { ada, ben, entries } = await staged(offerChannel);
  await ben.accept();
  for (const token of ["Bearer abc", "Basic c3RhZ2luZzpzaGFyZWQtcGFzc3dvcmQ="])
    t.same(await violations(under(token, entries.slice(2))), [], token);
  const taken = entries.pop();
  const refused = withReply(taken, { error: { code: "RATE_LIMITED" } }, 429);
  t.same(await violations(under("Bearer abc", [...entries.slice(2), refused])), [], "though it was refused");
  const own = under(`Bearer ${ada.seat.account.token}`, [taken]);
  t.same(await violations([...entries, ...own]), ["channel.acceptor"], "beside another token");
});

t.test("one made-up token does not make two plans one", async (t) => {
  const stage = await staged(converse);
  const { ada, ben, entries } = stage;
  stage.endPlan(ada);
  await ada.planStatus();
  await ben.planStatus();
  await ada.renewPlan();
  t.same(await violations(under("Bearer abc", entries)), []);
  const tail = under(`Bearer ${ada.seat.account.token}`, entries.splice(-3));
  t.same(await violations([...entries, ...tail]), ["commission.renew-when-expired"]);
});

t.test("an expired credential is a lawful reason to refuse history or a receipt", async (t) => {
  const { ada, ben, entries } = await staged(openAndWait);
  const envelope = await ada.say();
  await ada.send(envelope);
  await ben.receive();
  const last = entries.splice(-2);
  const refused = (code, status) =>
    violations([...entries, ...last.map((entry) => withReply(entry, { error: { code } }, status))]);
  t.same(await refused("KEY_EXPIRED", 401), []);
  for (const code of ["API_KEY_EXPIRED", "GRANT_EXPIRED", "OWNER_DELEGATION_EXPIRED"])
    t.same(await refused(code, 403), [], code);
  t.same(await refused("KEY_EXPIRED", 410), ["receipt.replay", "receive.history-readable"]);
});

t.test("a stored receipt may show its channel as it was", async (t) => {
  const { ada, entries } = await staged(openAndWait);
  const envelope = await ada.say();
  await ada.close();
  await ada.send(envelope);
  await ada.sync();
  const [retry, status] = entries.splice(-2);
  const channel = { channel_id: envelope.channel_id, state: "active" };
  const stored = withReply(retry, { ...replyOf(entries.at(-2)), channel }, 200);
  t.same(await violations([...entries, stored]), []);
  t.same(await violations([...entries, withReply(status, { channel })]), ["channel.stays-closed"]);
});

t.test("a sender out of sight may have revoked its key, which may hide its messages", async (t) => {
  const { ada, ben, entries } = await staged(openAndWait);
  await ada.say();
  await ben.receive();
  await ben.receive({ after_seq: "0" });
  const [seen, again] = entries.splice(-2);
  const empty = withReply(again, { messages: [], next_after_seq: "0" });
  t.same(await violations([seen, empty]), []);
  t.match(await findingsIn([seen, empty]), [{ clause: "plaza.receive.no-loss", level: "warning" }]);
  t.same(await violations([...entries, seen, empty]), ["receive.no-loss"], "with the sender in view");
  await ben.receive({ after_seq: "0" });
  t.same(await violations([seen, empty, entries.pop()]), ["receive.no-loss"], "served again later");
  await ada.revoke();
  await ben.sync();
  const shown = withReply(entries.at(-1), { key_id: ada.keyId, revoked_at: empty.startedDateTime });
  t.same(await violations([...entries.slice(0, -2), seen, empty, shown]), [], "shown revoked later");
});

t.test("the peer's expiry error may give the caller's own expiry", async (t) => {
  const stage = await staged(openAndWait);
  const { ada, ben, entries } = stage;
  stage.endPlan(ben);
  await ben.planStatus();
  await ada.planStatus();
  await ada.say();
  const error = entries.pop();
  const giving = (status) => {
    const [, expiry] = /commission_expires_at":\s*"([^"]+)/.exec(status.response.content.text);
    return [...entries, withReply(error, { ...replyOf(error), expiry })];
  };
  t.same(await violations(under("[REDACTED]", giving(entries.at(-1)))), []);
  t.same(await violations(giving(entries.at(-2))), ["commission.peer-expiry"]);
  t.match(
    (await findingsIn(under("[REDACTED]", giving(entries.at(-2))))).filter(
      ({ level }) => level !== "advisory",
    ),
    [{ clause: "plaza.commission.peer-expiry", level: "warning", unproven: true }],
    "under masked tokens, the lapsed plan may be the caller's own",
  );
});

t.test("an ordinary operation's expiry error need not give the relay's guidance", async (t) => {
  const { ada, entries } = await staged(openAndWait);
  await ada.call({ operation: "inbox" });
  await ada.say();
  const bare = (entry) => violations([withReply(entry, { error: { code: "COMMISSION_EXPIRED" } }, 410)]);
  t.same(await bare(entries.at(-2)), []);
  t.same(await bare(entries.at(-1)), ["commission.own-expiry"]);
});

t.test("sequences past 2^53 are read exactly, as text and as numbers", async (t) => {
  const { ada, ben, entries } = await staged(openAndWait);
  const envelopes = [await ada.say(), await ada.say(), await ada.say()];
  await ben.receive();
  const [page] = entries.splice(-1);
  const sends = entries.splice(-3);
  for (const quote of ['"', ""]) {
    const seq = (index) => `${quote}${2n ** 60n + 3n + BigInt(index)}${quote}`;
    const receipts = sends.map((send, index) =>
      withReply(send, `{"message_id":"${envelopes[index].message_id}","seq":${seq(index)}}`),
    );
    const row = (index) => `{"seq": ${seq(index)},"envelope":${JSON.stringify(envelopes[index])}}`;
    const serving = (...indexes) => {
      const text = `{"messages":[${indexes.map(row)}],"next_after_seq":${seq(2)}}`;
      return violations([...entries, ...receipts, withReply(page, text)]);
    };
    t.same(await serving(0, 1, 2), []);
    t.same(await serving(0, 2), ["receive.no-loss"]);
    t.same(await serving(1, 0, 2), ["receive.order"]);
  }
});

t.test("a lost renewal that is listed twice was not repeated", async (t) => {
  const stage = await staged(openAndWait);
  const { ada, entries } = stage;
  stage.endPlan(ada);
  await ada.planStatus();
  await stage.loseReply(() => ada.renewPlan());
  t.same(await violations([...entries, entries.at(-1)]), []);
  await ada.renewPlan();
  t.same(await violations(entries), ["commission.uncertain-renewal"]);
});

t.test("as many digests pass when the replies come before what they stand for", async (t) => {
  const { entries } = await staged(converse);
  const countsIn = async (entries) => {
    const inputs = [{ name: "in.har", content: harFile(entries) }];
    const { clauses } = await audit({ inputs, profile: { plaza: FIXTURE_PROFILE } });
    return clauses.find(({ id }) => id === "plaza.reply.digests").counts;
  };
  const inOrder = await countsIn(entries);
  t.ok(inOrder.passed > 0);
  t.same(await countsIn(entries.toReversed()), inOrder);
});

t.test(
  "an acceptance that only a status shows is checked, though the file lists the newest first",
  async (t) => {
    const { ada, ben, entries } = await staged(offerChannel);
    await ben.accept();
    entries.pop();
    await ada.sync();
    for (const list of [entries, entries.toReversed()]) {
      const { clauses } = await audit({
        inputs: [{ name: "in", content: harFile(list) }],
        profile: { plaza: FIXTURE_PROFILE },
      });
      const row = clauses.find(
        ({ id, party }) => id === "plaza.channel.acceptance-signature" && party === "client",
      );
      t.equal(row.counts.passed, 1);
    }
  },
);
