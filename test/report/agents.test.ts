// The scope, the auditor's words and the agents of a report, in every format, and a report narrowed to some agents.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import t from "tap";
import { Stage } from "../../fixtures/happiness/stage.js";
import { harFile } from "../../fixtures/har.js";
import { PLAZA_FAULTS } from "../../fixtures/plaza/faults/index.js";
import { validate } from "../../reports/report.schema.js";
import { audit, gate, render } from "../../verifier/index.js";
import { FORMAT_NAMES } from "../../verifier/report/formats.js";
import { namingPolicy } from "../../verifier/report/scope.js";
import { scratchFolder } from "../cli/run.js";
import { answered } from "../contracts/edges.js";
import { replyOf } from "../contracts/edits.js";
import { HOSTILE } from "./hostile.js";
import { activeIn } from "./inertness.js";
import { audited, reproduced } from "./verify/support.js";

const sample = (name: string) => readFileSync(`fixtures/captures/${name}.har`, "utf8");
const LAWFUL = sample("happiness-lawful");

async function* outputs(report, terms?) {
  for (const format of FORMAT_NAMES) yield [format, await render(format as "text", report, terms)];
}

t.test("every format gives the scope, the policy and the auditor's words, which stay inert", async (t) => {
  const about = { auditor: `Lovelace ${HOSTILE}`, client: "Babbage", build: "engine\nnumber two\n" };
  const { report, inputs } = await audited(LAWFUL, { about });
  const terms = await gate(report, { policy: "happiness-server" });
  t.same(report.scope.period, { from: "2026-10-07T09:30:00.000Z", to: "2026-10-08T09:30:09.400Z" });
  for await (const [format, output] of outputs(namingPolicy(report, terms), terms)) {
    const wanted = [
      "https://fullyagentnativeapps.com",
      "2026-10-08",
      "no sign of damage",
      "happiness-server",
    ];
    const lacking = [...wanted, "Lovelace", "Babbage", "number two", "confirmed"].filter(
      (words) => !output.includes(words),
    );
    t.same([lacking, activeIn(format, output)], [[], []], format);
  }
  t.has(await reproduced(report, inputs), { status: "reproduced" });
  const forged = { ...report, agents: report.agents.map((each) => ({ ...each, deletion: "confirmed" })) };
  t.match(await reproduced(forged, inputs), { differences: [{ where: /^the statement for .*\/deletion$/ }] });
});

t.test("every format gives what a learned profile leaves open", async (t) => {
  const layouts = { fingerprint: { either: ["a", "b"], about: "the order of the keys" } };
  const { report } = await audited(sample("plaza-lawful"), { profile: { plaza: { layouts } } });
  for await (const [format, output] of outputs(report)) t.match(output, /order\s+of\s+the\s+keys/, format);
  t.same(
    report.agents.map(({ counts }) => Object.values(counts)),
    [
      [1, 2, 2, 3, 2],
      [1, 2, 3, 2, 1],
    ],
    "keys, channels, and messages sent, delivered and acknowledged",
  );
});

t.test("a mistake in the auditor's words is named with its place", async (t) => {
  const path = join(scratchFolder(t), "about.yaml");
  for (const [text, message] of [
    ["auditer: Ada", /about.yaml:1: auditer .* did you mean auditor/],
    ["auditor: Ada\nbuild: 1.10", /about.yaml:2: build must be text; put it in quotes/],
    [`scope: ${"a".repeat(2001)}`, /about.yaml:1: scope .* 2000 characters/],
    ["# To do\nauditor:\nclient: ' '", /about.yaml: .*says nothing/],
  ] as const) {
    writeFileSync(path, text);
    await t.rejects(audited(LAWFUL, { about: path }), { message });
  }
});

t.test("thousands of agents leave every format but JSON small, with the troubling one first", async (t) => {
  const { report } = await audited(LAWFUL, {});
  const agents = Array.from({ length: 3000 }, (_, index) => ({
    ...report.agents[0],
    caller: `agent${index}x`,
  }));
  agents[0].deletion = "contradicted";
  for (const format of FORMAT_NAMES.filter((name) => name !== "json")) {
    const output = await render(format as "text", { ...report, agents });
    t.ok(output.length < 300_000, format);
    t.match(output, /3000\s+agents.*1\s+contradicted,\s+2999\s+confirmed/s);
  }
});

t.test("a narrowed report holds an agent's own findings, and nothing of the others", async (t) => {
  for (const name of ["happiness-faulty", "plaza-faulty"]) {
    const { report: whole, inputs } = await audited(sample(name), { coverage: "callers" });
    const [own, ...others] = whole.agents.map(({ caller }) => caller);
    const report = await audit({ inputs, coverage: "callers", callers: [own] });
    t.ok(validate(report));
    t.same(report.agents, whole.agents.slice(0, 1));
    const owned = ({ findings }) =>
      findings.filter(({ callers }) => callers.includes(own)).map((each) => `${each.level} ${each.message}`);
    t.same(new Set(owned(report)), new Set(owned(whole)));
    t.ok(owned(report).length > 0);
    for await (const [format, output] of outputs(report)) {
      const shown = [own, ...others].filter((caller) => output.includes(caller));
      t.same([shown, /Narrowed|"callers"/.test(output)], [[own], true], `${name} as ${format}`);
    }
    t.has(await reproduced(report, inputs), { status: "reproduced" });
  }
});

t.test("a record that leaked to an agent is a finding of its own, without the other's ids", async (t) => {
  const stage = new Stage("narrowed");
  const { ada, ben, cyd, entries } = stage;
  const { id } = await ben.checkIn();
  await ben.list();
  await ada.list();
  answered(entries[2], replyOf(entries[1]));
  await cyd.send("DELETE", "/api/me/data", { body: {} });
  // Another reply at that URL shows that no cassette gave Ada that page.
  await stage.agent("dee").list();
  const narrowed = async (...agents) =>
    (await audited(harFile(entries), { callers: agents.map(({ identity }) => identity.address) })).report;

  const report = await narrowed(ada);
  t.match(report.findings, [{ clause: "happiness.reads.own-records", observed: "‹another agent's›" }]);
  t.notMatch(JSON.stringify(report), new RegExp(`${id}|${ben.identity.address}`));
  t.same(
    report.exchanges.map(({ exchange }) => exchange),
    [3],
  );
  t.equal((await narrowed(ben)).outcome, "violations", "it is the owner's finding too");
  const cyds = await narrowed(cyd);
  t.notMatch(JSON.stringify(cyds.findings), "own-records");
  t.same(
    (await gate(cyds, { baseline: report })).baseline.not_tried_again,
    [],
    "nor does a baseline tell of others",
  );
  t.equal((await narrowed(ben, ada)).agents.length, 2);
  t.match(cyds.shortfalls, [{ name: "nothing-accepted" }], "others' successes do not count");
  await t.rejects(narrowed(ben, stage.owner), { code: "usage", message: /number 2 matches no agent/ });
  await t.rejects(narrowed(), { code: "usage" });
});

t.test("the agent whose record was served to another hears of it, and not of whom", async (t) => {
  const stage = new Stage("victim", { defects: new Set(["lists-other-callers"]) });
  const { ada, ben, cyd, entries } = stage;
  await ben.checkIn();
  await ada.checkIn();
  await ada.list();
  await cyd.checkIn();
  const narrowed = async ({ identity }) =>
    (await audited(harFile(entries), { callers: [identity.address] })).report;
  const report = await narrowed(ben);
  t.match(report, { outcome: "violations", findings: [{ clause: "happiness.reads.own-records" }] });
  t.ok(validate(report));
  for await (const [format, output] of outputs(report)) t.notMatch(output, ada.identity.address, format);
  t.same(report.exchanges, []);

  const bystander = await narrowed(cyd);
  const waiver = { clause: "happiness.reads.own-records", reason: "Of others.", expires: "2999-01-01" };
  t.same((await gate(bystander, { policy: { waive: [waiver] } })).reasons, [], "a waiver may be for others");
});

t.test(
  "a narrowed report earns nothing by a public page, and no shortfall names another agent",
  async (t) => {
    const { ada, ben, entries } = new Stage("thin");
    await ada.checkIn();
    await ben.send("GET", "/.well-known/agenthappiness.json");
    const options = { callers: [ben.identity.address] };
    t.match((await audited(harFile(entries), options)).report.shortfalls, [{ name: "nothing-accepted" }]);

    const inputs = [{ name: `${ada.identity.address}.har`, content: harFile(entries).slice(0, -3) }];
    const { shortfalls, insufficient } = await audit({ inputs, ...options });
    t.equal(shortfalls[0].name, "cut-short");
    t.notMatch(JSON.stringify([shortfalls, insufficient]), ada.identity.address);
  },
);

t.test("a message that the relay dropped concerns its sender too", async (t) => {
  const { content, options } = await PLAZA_FAULTS.find(({ name }) => name === "message-dropped").faulty();
  const { report, inputs } = await audited(content, options);
  t.equal(report.agents.length, 2);
  for (const { caller } of report.agents) {
    const { findings } = await audit({ ...options, inputs, callers: [caller] });
    t.match(findings[0], { clause: "plaza.receive.no-loss", level: "violation" });
  }
});
