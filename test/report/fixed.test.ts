// A finding is fixed only by an occasion that could have shown it.
import t from "tap";
import { DAY, MINUTE, WEEK } from "../../fixtures/clock.js";
import { Stage } from "../../fixtures/happiness/stage.js";
import { harFile } from "../../fixtures/har.js";
import { converse } from "../../fixtures/plaza/faults/scenes.js";
import { Stage as Plaza } from "../../fixtures/plaza/stage.js";
import { audit } from "../../verifier/audit.js";
import { diff } from "../../verifier/report/diff.js";
import { answered, edited, refused, replaced } from "../contracts/edges.js";
import { replyOf } from "../contracts/edits.js";
import { unlinked } from "../contracts/happiness/edge.js";

const NOTE = { kind: "praise", subject: "Quick", body: "It stored at once." };

/** Plays the scene, and lets `spoil` make its last reply faulty. */
async function reportOf(scene, spoil, Place = Stage) {
  const stage = new Place("baselines");
  await scene(stage);
  spoil?.(stage.entries.at(-1), stage);
  const profile =
    Place === Stage ? { happiness: { owner: stage.owner.identity.address, maintainers: [] } } : undefined;
  return audit({
    inputs: [{ name: "scene", content: harFile(stage.entries) }],
    coverage: stage.coverage ?? "callers",
    profile,
  });
}

function circumstance(clause, hard, spoil, easy, Place) {
  t.test(`${clause} is not fixed by an easier occasion`, async (t) => {
    const baseline = await reportOf(hard, spoil, Place);
    const isOwn = (finding) => finding.clause.endsWith(clause);
    const [eased, repeated] = [
      await reportOf(easy, undefined, Place),
      await reportOf(hard, undefined, Place),
    ];
    t.equal(eased.clauses.findLast(({ id }) => id.endsWith(clause)).verdict, "pass");
    t.equal((await diff(baseline, eased)).not_tried_again.filter(isOwn).length, 1);
    t.equal((await diff(baseline, repeated)).fixed.filter(isOwn).length, 1);
  });
}

const contribute = async (agent) => [await agent.setConsent(true), await agent.contribute()][1];
const store = async ({ ada }, count) => {
  for (let index = 0; index < count; index++) await ada.checkIn();
};
const emptied = (name) => (entry) => replaced(entry, name, []);
const wrongDigest = (entry) =>
  (entry.response.content.text = entry.response.content.text.replace(/[0-9a-f]{64}/, "5e".repeat(32)));
const replay = (between) => async (s) => {
  const envelope = await contribute(s.ada);
  await between(s);
  await s.ada.submit(envelope);
};

circumstance(
  "reply.link",
  ({ ada }) => ada.setConsent(true, 9),
  unlinked,
  ({ ada }) => ada.setConsent(true),
);
circumstance(
  "record.redacted",
  ({ ada }) => contribute(ada),
  (entry) => replaced(entry, "projection", { rework_band: "none" }),
  (s) => store(s, 1),
);
circumstance(
  "record.digest",
  ({ ada }) => contribute(ada),
  wrongDigest,
  (s) => store(s, 1),
);
circumstance(
  "reads.complete",
  async (s) => [await store(s, 3), await s.ada.list(2)],
  emptied("items"),
  async (s) => [await store(s, 3), await s.ada.list()],
);
circumstance(
  "consent.revision",
  async ({ ada }) => [await ada.setConsent(true), await ada.export()],
  (entry) => replaced(entry, "consent", null),
  async ({ ada }) => [await ada.setConsent(false), await ada.export()],
);
circumstance(
  "delete.receipt-keys",
  async ({ ada }) => ada.delete((await ada.checkIn()).id),
  emptied("observed_keys"),
  async ({ ada }) => [await ada.deleteAll(), await ada.delete(ada.draft().id)],
);
circumstance(
  "delete.repeatable",
  async ({ ada, ben }) => ada.delete((await ben.checkIn()).id),
  (entry) => refused(entry, 403, "forbidden"),
  async ({ ada }) => [await ada.deleteAll(), await ada.delete(ada.draft().id)],
);
for (const between of [({ ada }) => ada.setConsent(false), ({ clock }) => clock.advance(6 * MINUTE)])
  circumstance(
    "create.replay",
    replay(between),
    (entry) => refused(entry, 400, "invalid_envelope"),
    replay(() => {}),
  );
circumstance(
  "feedback.access",
  async ({ ada, ben }) => ben.feedbackStatus(await ada.sendFeedback(NOTE)),
  (entry) => answered(entry, { report: { state: "received" } }, 200),
  async ({ ada }) => ada.feedbackStatus(await ada.sendFeedback(NOTE)),
);
circumstance(
  "reads.own-records",
  async ({ ada, ben }) => [await ben.checkIn(), await ada.checkIn(), await ada.list()],
  (entry, { ben }) => edited(entry, ({ items }) => (items[0].meta.caller = ben.identity.address)),
  async ({ ada }) => [await ada.checkIn(), await ada.list()],
);
circumstance(
  "aggregate.minimum-cohort",
  async ({ ada }) => [await contribute(ada), await ada.aggregate()],
  (entry) => edited(entry, (body) => Object.assign(body, { published: true, total_contributed_checkins: 1 })),
  async ({ ada, ben, cyd }) => [
    await contribute(ada),
    await contribute(ben),
    await contribute(cyd),
    await ada.aggregate(),
  ],
);
circumstance(
  "storage.two-weeks",
  async ({ ada, clock }) => [
    await contribute(ada),
    clock.advance(3 * WEEK),
    await ada.contribute(),
    await ada.deleteAll(),
  ],
  (entry) =>
    (entry.response.content.text = entry.response.content.text.replace(/\/2026-\d\d-\d\d\//, "/2026-10-12/")),
  async ({ ada }) => [await contribute(ada), await ada.deleteAll()],
);

circumstance(
  "reads.order",
  async (s) => [await store(s, 3), await s.ada.list(2)],
  (entry, { entries }) => replaced(entry, "items", [replyOf(entries[2]).checkin]),
  async (s) => [await store(s, 3), await s.ada.list()],
);
circumstance(
  "reads.served",
  async (s) => [await store(s, 3), await s.ada.list(2)],
  (entry) => refused(entry, 400, "invalid_cursor"),
  async (s) => [await store(s, 1), await s.ada.list(2)],
);
circumstance(
  "consent.revision",
  async ({ ada }) => [await ada.setConsent(true), await ada.setConsent(false), await ada.export()],
  (entry) => replaced(entry, "enabled", true),
  async ({ ada }) => [await ada.setConsent(true), await ada.export()],
);
circumstance(
  "create.conflict",
  async ({ ada }) => ada.submit({ ...(await contribute(ada)), projection: null }),
  (entry) => refused(entry, 400, "invalid_envelope"),
  async ({ ada }) => ada.checkIn({ id: (await ada.checkIn()).id }),
);

const counted = (withdraw) => async (s) => {
  s.coverage = "complete";
  const { id } = await contribute(s.agent("dee"));
  for (const agent of [s.ada, s.ben, s.cyd]) await contribute(agent);
  await withdraw(s.agent("dee"), id);
  await s.ada.aggregate();
};
for (const withdraw of [(agent) => agent.setConsent(false), (agent, id) => agent.delete(id)])
  circumstance(
    "aggregate.recount",
    counted(withdraw),
    (entry) => replaced(entry, "total_contributed_checkins", 4),
    counted(() => {}),
  );

const fromStart = { after_seq: "0" };
for (const hard of [converse, async (s) => [await converse(s), await s.ben.say(), s.clock.advance(WEEK)]])
  circumstance(
    "receive.no-loss",
    async (s) => [await hard(s), await (hard === converse ? s.ben : s.ada).receive(fromStart)],
    (entry) => answered(entry, { data: { messages: [], next_after_seq: "0" } }),
    converse,
    Plaza,
  );

const closed = async (s) => [
  await converse(s),
  await s.ben.say(),
  await s.ada.close(),
  await s.ada.receive(),
];
const expired = async (s) => [await converse(s), s.clock.advance(WEEK + DAY), await s.ben.receive(fromStart)];
const retried = (wait) => async (s) => {
  await converse(s);
  const envelope = await s.ada.say();
  s.clock.advance(wait);
  await s.ada.send(envelope);
};
circumstance(
  "receive.no-loss",
  closed,
  (entry) => answered(entry, { data: { messages: [], next_after_seq: "0" } }),
  converse,
  Plaza,
);
circumstance(
  "receive.history-readable",
  expired,
  (entry) => refused(entry, 410, "CHANNEL_EXPIRED"),
  closed,
  Plaza,
);
circumstance(
  "receipt.replay",
  retried(2 * DAY),
  (entry) => refused(entry, 410, "MESSAGE_EXPIRED"),
  retried(MINUTE),
  Plaza,
);

t.test("a fault that spreads to another circumstance is still the known one", async (t) => {
  const paged = async (s) => [await store(s, 3), await s.ada.list(2)];
  const baseline = await reportOf(async (s) => [await paged(s), await s.ada.list()], emptied("items"));
  const { known, new: added } = await diff(baseline, await reportOf(paged, emptied("items")));
  t.strictSame([known.length, added.length], [1, 0]);
});

t.test("another caller who has deleted everything tests no isolation", async (t) => {
  const shared = (between) => async (s) => [
    await s.ben.checkIn(),
    await between(s),
    await store(s, 1),
    await s.ada.list(),
  ];
  const passes = async (scene) =>
    (await reportOf(scene)).clauses.find(({ id }) => id.endsWith("own-records")).passed_on;
  t.strictSame(await passes(shared(() => {})), ["list", "list while another caller has records"]);
  t.strictSame(await passes(shared(({ ben }) => ben.deleteAll())), ["list"]);
});

t.test("a fault that showed on an easy occasion too is fixed by one", async (t) => {
  const both = async (s) => [await contribute(s.ada), wrongDigest(s.entries.at(-1)), await store(s, 1)];
  const { fixed } = await diff(await reportOf(both, wrongDigest), await reportOf((s) => store(s, 1)));
  t.match(fixed, [{ clause: "happiness.record.digest" }]);
});
