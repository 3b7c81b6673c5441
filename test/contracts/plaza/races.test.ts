// Lawful histories that are rare in the soak, each beside the breach that it resembles.
import t from "tap";
import { HOUR, MINUTE, SECOND } from "../../../fixtures/clock.js";
import { harFile } from "../../../fixtures/har.js";
import { converse, openAndWait, outliveChannel, renew } from "../../../fixtures/plaza/faults/scenes.js";
import { Stage } from "../../../fixtures/plaza/stage.js";
import { audit } from "../../../verifier/index.js";

async function violations(entries, coverage = "callers") {
  const { findings } = await audit({ inputs: [{ name: "capture", content: harFile(entries) }], coverage });
  return findings
    .filter(({ level }) => level === "violation")
    .map(({ clause }) => clause.replace("plaza.", ""));
}

async function staged(scene, defect?) {
  const stage = new Stage("races", { defects: new Set(defect ? [defect] : []) });
  await scene(stage);
  return stage;
}

function shift(entry, by) {
  entry.startedDateTime = new Date(Date.parse(entry.startedDateTime) + by).toISOString();
}

t.test("an envelope saved before a new round is no fault, though its client's clock is fast", async (t) => {
  for (const isSaved of [true, false]) {
    const stage = await staged(converse);
    const { ada, ben, clock, entries } = stage;
    const saved = ada.seal();
    await ben.finishRound();
    await ben.startRound();
    await ada.sync();
    clock.advance(5 * SECOND);
    await ada.send(isSaved ? saved : ada.seal(undefined, { round_no: 1 }));
    for (const entry of entries) shift(entry, -3 * SECOND);
    t.same(await violations(entries), isSaved ? [] : ["round.current"]);
    t.same(await violations(entries.slice(2)), [], "without the bundle, the client's clock is unknown");
  }
});

t.test("a renewal may rest on a status from before the capture", async (t) => {
  const stage = await staged(converse);
  const { ada, entries } = stage;
  stage.endPlan(ada);
  await ada.say();
  await ada.renewPlan();
  t.same(await violations(entries), ["commission.renew-when-expired"]);
  t.same(await violations(entries.slice(-2)), []);
});

t.test("a renewal may rest on the slower of two status reads", async (t) => {
  const stage = await staged(converse);
  const { ada, entries } = stage;
  await ada.planStatus();
  stage.endPlan(ada);
  await ada.planStatus();
  await ada.renewPlan();
  const slow = entries.at(-2);
  shift(slow, -300);
  t.same(await violations(entries), ["commission.renew-when-expired"]);
  slow.time += 300;
  t.same(await violations(entries), []);
});

t.test("a plan that is expired before and after a send may have been renewed between", async (t) => {
  const stage = await staged(openAndWait);
  const { ada, entries } = stage;
  stage.endPlan(ada);
  await ada.planStatus();
  await ada.renewPlan();
  const renewal = entries.at(-1);
  await ada.say();
  stage.endPlan(ada);
  await ada.planStatus();
  t.same(
    await violations(
      entries.filter((each) => each !== renewal),
      "sampled",
    ),
    [],
  );
  delete renewal.request.postData;
  t.same(await violations(entries), []);
});

t.test("a lost renewal does not excuse a send within one lapse", async (t) => {
  const stage = await staged(openAndWait, "commission-unchecked");
  const { ada, entries } = stage;
  stage.endPlan(ada);
  await ada.planStatus();
  await stage.loseRequest(() => ada.renewPlan());
  await ada.say();
  await ada.planStatus();
  t.same(await violations(entries), ["authority.commission"]);
});

t.test("an offer from before the capture may be replayed under an expired plan", async (t) => {
  const stage = await staged(converse);
  const { ada, clock, entries } = stage;
  clock.advance(MINUTE);
  const cut = entries.length;
  stage.endPlan(ada);
  await ada.planStatus();
  await ada.call({ operation: "private_channel_offer", ...ada.pins.offer });
  await ada.planStatus();
  t.same(await violations(entries.slice(cut)), []);
});

t.test("new keys may follow a renewal whose reply was lost, once that is closed", async (t) => {
  const stage = await staged(outliveChannel);
  const { ada, ben, entries } = stage;
  await stage.loseReply(() => ada.offer({ expires_at: stage.timeIn(HOUR) }));
  await ben.sync();
  await ben.close();
  await ada.publish();
  t.equal((await ada.offer()).code, undefined);
  t.same(await violations(entries, "complete"), []);
});

t.test("a caller is in view from its first request, though that got no answer", async (t) => {
  const stage = await staged(async (stage) => {
    await stage.loseReply(() => stage.ada.publish());
    await outliveChannel(stage);
    await renew(stage);
  }, "renewal-self-accepts");
  t.same(await violations(stage.entries), ["renewal.fresh-signatures"]);
});
