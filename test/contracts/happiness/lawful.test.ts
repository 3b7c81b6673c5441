// What a lawful service, a cache or a recorder may do and the reference ones do not, each beside a guilty twin.
import t from "tap";
import { HOUR, MINUTE, SECOND } from "../../../fixtures/clock.js";
import { Stage } from "../../../fixtures/happiness/stage.js";
import { harFile } from "../../../fixtures/har.js";
import { audit } from "../../../verifier/index.js";
import { findingsIn, replyOf, violations, withHeaders, withReply } from "../edits.js";

const FAILED = { error: { code: "storage_error", message: "Try again.", retryable: true } };
const EXAMPLE = { profile: { happiness: { client: "example" } } };

t.test("a write that began before the capture may land after its first read", async (t) => {
  const scenes = {
    "reads.complete": [(ada, id) => ada.delete(id), (ada) => ada.list()],
    "delete.receipt-keys": [(ada, id) => ada.delete(id), (ada, id) => ada.delete(id)],
    "consent.revision": [(ada) => ada.setConsent(false), (ada) => ada.export()],
    "consent.compare-and-swap": [(ada) => ada.setConsent(false), (ada) => ada.setConsent(true)],
  };
  for (const [clause, [write, look]] of Object.entries(scenes)) {
    for (const isLate of [false, true]) {
      const { ada, clock, entries } = new Stage("in flight");
      const { id } = await ada.checkIn();
      await ada.setConsent(true);
      await ada.export();
      if (isLate) clock.advance(6 * SECOND);
      await ada.export();
      await write(ada, id);
      entries.pop();
      await look(ada, id);
      t.same(await violations(entries.slice(2)), isLate ? [clause] : [], clause);
      t.same(await violations(entries), [clause], "the state was made in view");
    }
  }
});

t.test("a create that began before the capture may land after an empty page", async (t) => {
  const { ada, entries } = new Stage("create in flight");
  await ada.list();
  await ada.checkIn();
  await ada.list();
  t.same(await violations(entries.toSpliced(1, 1)), []);
  t.same(await violations(entries.toSpliced(1, 1), { coverage: "complete" }), ["reads.own-records"]);
});

t.test("a cached aggregate is as old as its Age says", async (t) => {
  const stage = new Stage("cache");
  const { ada, ben, cyd, clock, entries } = stage;
  await ada.aggregate();
  for (const agent of [ada, ben, cyd]) {
    await agent.setConsent(true);
    await agent.contribute();
  }
  clock.advance(MINUTE);
  await ada.aggregate();
  const [old, now] = [entries[0], entries.pop()];
  const hit = { ...now, response: old.response };
  const complete = { coverage: "complete", profile: { happiness: { owner: stage.owner.identity.address } } };
  const aged = (entry, age) => violations([...entries, withHeaders(entry, "response", { age })], complete);
  t.same(await aged(hit, "61"), [], "with the origin's Date");
  t.same(await aged(withReply(now, replyOf(old)), "61"), [], "with the cache's Date");
  t.same(await aged(hit, "30"), ["aggregate.recount"]);
  t.same(await aged(withReply(now, replyOf(old)), "soon"), ["aggregate.recount"]);
});

t.test("cached discovery does not vouch for the gate", async (t) => {
  const { ada, clock, settings, entries } = new Stage("cached gate");
  await ada.discovery();
  await ada.discovery();
  settings.intake = false;
  clock.advance(SECOND);
  await ada.checkIn();
  await ada.discovery();
  const [old, , refused, last] = entries;
  const hit = (age) => withHeaders({ ...last, response: old.response }, "response", { age });
  t.same(await violations([old, refused, hit("2")]), []);
  t.same(await violations([old, refused, hit(undefined)]), ["intake.open"]);
});

t.test("a cached Date says nothing of the server's clock", async (t) => {
  const { ada, clock, entries } = new Stage("cached date");
  await ada.discovery();
  clock.advance(HOUR);
  await ada.discovery();
  await ada.checkIn();
  const [old, now, create] = entries;
  const hit = (age) => withHeaders({ ...now, response: old.response }, "response", { age });
  const undated = withHeaders(create, "response", { date: undefined });
  const refused = withReply(undated, FAILED, 503);
  t.same(await violations([hit("3600"), refused]), []);
  t.same(await violations([hit(undefined), refused]), ["envelope.id-time"]);
});

t.test("masked signatures are no replay", async (t) => {
  const { ada, ben, entries } = new Stage("masks");
  for (const agent of [ada, ben, ada]) {
    await agent.checkIn();
    await agent.list();
  }
  const masked = (values) => violations(entries.map((entry) => withHeaders(entry, "request", values)));
  const [pub, sig] = [`${"x".repeat(43)}=`, `${"X".repeat(86)}==`];
  t.same(await masked({ "x-agent-sig": "[REDACTED]", "x-agent-nonce": "[REDACTED]" }), []);
  t.same(await masked({ "x-agent-sig": undefined, "x-agent-nonce": "nonce" }), []);
  t.same(await masked({ "x-agent-sig": sig, "x-agent-nonce": "x".repeat(30) }), []);
  t.same(await masked({ "x-agent-pub": pub, "x-agent-sig": sig }), []);
  const replay = { ...entries[1], time: entries[1].time + 1 };
  t.same(await violations([...entries, replay]), ["auth.replay-refused"]);
});

t.test("a page's script is not shown the Link header of another origin", async (t) => {
  const { ada, entries } = new Stage("safelist");
  await ada.list();
  const safe = { "content-type": "application/json", "cache-control": "no-store" };
  const bare = { ...entries[0], response: { ...entries[0].response, headers: [] } };
  t.same(await violations([withHeaders(bare, "response", safe)]), []);
  t.same(await violations([withHeaders(bare, "response", { ...safe, server: "edge" })]), ["reply.link"]);
});

t.test("a reply without its Link is no pass where the recorder kept no Date", async (t) => {
  const { ada, entries } = new Stage("undated");
  for (let round = 0; round < 3; round++) await ada.list();
  const bare = { ...entries[2], response: { ...entries[2].response, headers: [] } };
  const content = harFile([
    ...entries.slice(0, 2),
    withHeaders(bare, "response", { "content-type": "application/json" }),
  ]);
  t.has(await audit({ inputs: [{ name: "undated", content }] }), {
    outcome: "insufficient",
    shortfalls: [{ name: "damaged-clauses", clauses: ["happiness.reply.link"] }],
  });
});

t.test("a list beside the preview addresses is not taken for them", async (t) => {
  const { ada, entries } = new Stage("preview");
  await ada.discovery();
  const rest = Object.entries(replyOf(entries[0])).filter(([name]) => !/preview/.test(name));
  const showing = (members) =>
    violations([withReply(entries[0], { ...Object.fromEntries(rest), ...members })]);
  t.same(await showing({ preview: { applies_to: ["create", "export"], addresses: [] } }), []);
  t.same(await showing({ preview: { methods: ["POST"], count: 0 } }), []);
  t.same(await showing({ preview: { methods: ["POST"], addresses: ["*"] } }), ["preview.list"]);
  t.same(await showing({ preview: ["*"] }), ["preview.list"]);
});

t.test("a deletion that fails midway may leave its caller's summaries suppressed", async (t) => {
  const stage = new Stage("suppressed");
  const { ada, ben, cyd, entries } = stage;
  await ada.aggregate();
  for (const agent of [ada, ben, cyd]) {
    await agent.setConsent(true);
    await agent.contribute();
  }
  await ada.delete((await ada.checkIn()).id);
  await ada.aggregate();
  const [deletion, read] = entries.splice(-2);
  const unpublished = withReply(read, replyOf(entries[0]));
  const complete = { coverage: "complete", profile: { happiness: { owner: stage.owner.identity.address } } };
  t.same(await violations([...entries, withReply(deletion, FAILED, 500), unpublished], complete), []);
  t.same(await violations([...entries, deletion, unpublished], complete), ["aggregate.recount"]);
});

t.test("a revocation that only finishes its cleanup may keep the revision", async (t) => {
  const { ada, entries } = new Stage("cleanup");
  await ada.setConsent(true);
  await ada.setConsent(false);
  await ada.setConsent(false);
  const [optIn, first, retry] = entries;
  const failed = withReply(first, FAILED, 500);
  t.same(await violations([optIn, failed, withReply(retry, replyOf(first))]), []);
  t.same(await violations([withReply(retry, replyOf(first))]), [], "with the first attempt out of view");
  const stuck = first.response.content.text.replace(/(revision":\s*)2/, "$11");
  t.same(await violations([optIn, withReply(first, stuck)]), ["consent.reply"]);
  await ada.setConsent(true, 2);
  const next = withReply(entries[3], optIn.response.content.text.replace(/(revision":\s*)1/, "$13"), 200);
  t.same(await violations([optIn, first, withReply(retry, replyOf(first)), next]), []);
});

t.test("the example's health read", async (t) => {
  const { ada, entries } = new Stage("example");
  await ada.send("GET", "/api/health");
  const { id } = await ada.checkIn();
  await ada.export();
  await ada.delete(id);
  const [health, ...run] = entries;
  const messages = async (first, options = {}) =>
    (await findingsIn([...first, ...run], { ...EXAMPLE, ...options }))
      .filter(({ clause }) => clause === "happiness.client.example")
      .map(({ level, message }) => `${level}: ${message}`);
  const gap = Date.parse(run[0].startedDateTime) - Date.parse(health.startedDateTime);
  t.same(await messages([{ ...health, time: gap }]), [], "may end as the write begins");
  t.same(await messages([{ ...health, response: { status: 0 } }]), [], "may be lost by the recorder alone");
  t.same(await messages([]), [], "may precede the capture");
  t.same(await messages([], { coverage: "complete" }), [
    "violation: The example wrote without a signed health read first.",
  ]);
  t.same(await messages([withReply(health, FAILED, 503)]), [
    "violation: The example wrote although its health read had failed.",
  ]);
});

t.test("a consent change that is listed twice did not win twice", async (t) => {
  const { ada, entries } = new Stage("twice");
  await ada.setConsent(true);
  await ada.setConsent(true, 0);
  await ada.discovery();
  const [first, second, later] = entries;
  t.same(await violations([first, first, later]), []);
  t.same(await violations([first, { ...first, request: second.request }, later]), [
    "consent.compare-and-swap",
  ]);
});

t.test("a recorder that keeps no headers may have dropped a body too", async (t) => {
  const { ada, entries } = new Stage("bare");
  await ada.deleteAll();
  const bodiless = (headers) =>
    violations([
      { ...entries[0], request: { ...entries[0].request, headers, postData: undefined, bodySize: 0 } },
    ]);
  t.same(await bodiless([]), []);
  t.same(await bodiless([{ name: "accept", value: "*/*" }]), ["delete.confirmation"]);
});
