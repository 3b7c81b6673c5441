import { readFileSync } from "node:fs";
import t from "tap";
import { audit, gate, verify } from "../../verifier/index.js";
import { fits } from "../../verifier/report/gate/waivers.js";
import { finding, report, row } from "./sample.js";

const [LINK, JSON_REPLY, SIGNATURE] = [
  "happiness.reply.link",
  "happiness.reply.json",
  "happiness.auth.signature",
];
const issued = new Date("2027-01-31T23:59:59Z");
const waiver = (changes = {}) => ({
  clause: LINK,
  reason: "Fix is on its way.",
  expires: "2027-01-31",
  ...changes,
});
const linkFinding = (changes = {}) => finding({ clause: LINK, ...changes });
const NO_PASS = { passed: 0, violated: 0, warned: 0, undecided: 0 };

const clean = report({ clauses: [row({ id: LINK }), row({ id: JSON_REPLY })] });
const failing = (...findings) =>
  report({
    outcome: "violations",
    clauses: [row({ id: LINK, verdict: "fail" }), row({ id: JSON_REPLY })],
    findings,
  });
const broken = failing(linkFinding({ caller: "ada" }));
const warned = report({
  clauses: [row({ id: LINK, verdict: "inconclusive" }), row({ id: JSON_REPLY })],
  findings: [linkFinding({ level: "warning" })],
});
const idle = report({
  clauses: [row({ id: LINK, verdict: "unexercised", counts: NO_PASS }), row({ id: JSON_REPLY })],
});

const under = (subject, policy, more = {}) => gate(subject, { policy, issued, ...more });
const exitUnder = async (...args) => (await under(...args)).exit_code;

t.test("a pattern's * stands for any text, and nothing else is special", async (t) => {
  for (const pattern of ["a.bc.d", "*", "a.*", "*.d", "a*c*d", "**d"]) t.ok(fits("a.bc.d", pattern), pattern);
  for (const pattern of ["a.bc", "a.b..d", "*.c.*", "a.bc.d*d", "b*"])
    t.notOk(fits("a.bc.d", pattern), pattern);
});

t.test("a required clause must pass", async (t) => {
  const policy = { party: "server", require: [LINK] };
  t.equal(await exitUnder(clean, policy), 0);
  t.equal(await exitUnder(broken, policy), 1);
  t.equal(await exitUnder(warned, policy), 3);
  t.match(await under(idle, policy), { exit_code: 3, unmet: [{ clause: LINK, reason: /never arose/ }] });
  t.match(await under(clean, { require: ["plaza.receive.order"] }), {
    exit_code: 3,
    reasons: [/not judged/],
  });
});

t.test("a pattern requires all that could pass, less the exceptions", async (t) => {
  const require = ["happiness.reply.*"];
  const { unmet } = await under(clean, { party: "server", require });
  t.same(
    unmet.map(({ clause }) => clause),
    ["happiness.reply.error-shape", "happiness.reply.contention"],
  );
  t.equal(await exitUnder(clean, { party: "server", require, except: ["*shape", "*contention"] }), 0);
});

t.test("--party narrows a requirement on both, and cannot lift one on the other", async (t) => {
  const options = { ...clean.options, party: "client" };
  const ofClient = report({ options, clauses: [row({ id: SIGNATURE, party: "client" })] });
  t.equal(await exitUnder(ofClient, { require: [SIGNATURE] }), 0);
  t.equal(await exitUnder(ofClient, { require: [SIGNATURE], party: "server" }), 3);
  t.equal(await exitUnder(ofClient, { require: [LINK] }), 3);
});

t.test("a name that selects nothing fails the gate", async (t) => {
  const flawed = [
    [{ require: ["happiness.reply.lnk"] }, /is no clause. Did you mean happiness.reply.link\?/],
    [{ require: ["happiness.reply"] }, /Did you mean happiness.reply.\*\?/],
    [{ require: ["happiness.storage.*"] }, /no audit can pass/],
    [{ require: [LINK], party: "client" }, /no audit can pass for the client/],
    [{ require: [LINK], except: [JSON_REPLY] }, /does not require/],
    [{ raise: { warnings: ["happiness.advisory.*"] } }, /draws no warning/],
    [{ raise: { advisories: [LINK] } }, /is no advisory/],
    [{ waive: [waiver({ clause: "nothing" })] }, /is no clause/],
  ];
  for (const [policy, reason] of flawed)
    t.match(await under(clean, policy), { exit_code: 1, reasons: [reason] });
});

t.test("warnings and advisories fail only where the policy raises them", async (t) => {
  const advised = report({
    findings: [finding({ clause: "happiness.advisory.thin-crowd", level: "advisory" })],
  });
  const [warnings, advisories] = [{ raise: { warnings: ["*"] } }, { raise: { advisories: ["*"] } }];
  t.match(await under(warned, warnings), { exit_code: 1, findings: [{ index: 0, status: "raised" }] });
  t.equal(await exitUnder(warned, { ...warnings, party: "client" }), 0);
  t.equal(await exitUnder(warned, advisories), 0);
  t.equal(await exitUnder(advised, advisories), 1);
  t.equal(await exitUnder(advised, warnings), 0);
});

t.test("a waiver holds through its last day in UTC, and then fails the gate", async (t) => {
  const policy = { require: [LINK], waive: [waiver()] };
  t.match(await under(broken, policy), {
    exit_code: 0,
    findings: [{ status: "waived", expires: "2027-01-31" }],
  });
  const later = { issued: new Date("2027-02-01T00:00:00Z") };
  t.match(await under(broken, policy, later), { exit_code: 1, reasons: [/expired/, /violated/] });
  t.equal(await exitUnder(warned, { waive: [waiver()] }, later), 1);
  t.equal(await exitUnder(broken, { waive: [waiver({ expires: "2027-02-01T00:30:00+01:00" })] }), 1);
  await t.rejects(under(broken, { waive: [waiver({ expires: "2027-02-30" })] }), /expires must be a date/);
  await t.rejects(under(broken, { waive: [waiver({ reason: " " })] }), /reason must be/);
});

t.test("a waiver covers only what it names, and must cover something", async (t) => {
  for (const narrow of [{ party: "server" }, { caller: "ada" }, { message: "broke" }, { clause: "*.link" }])
    t.equal(await exitUnder(broken, { waive: [waiver(narrow)] }), 0);
  for (const miss of [{ party: "client" }, { caller: "ben" }, { message: "bent" }, { clause: JSON_REPLY }])
    t.match(await under(broken, { waive: [waiver(miss)] }), {
      exit_code: 1,
      reasons: [/matches nothing/, /violated/],
    });
  t.equal(await exitUnder(clean, { waive: [waiver()] }), 1);
  t.equal(
    await exitUnder(failing(...broken.findings, linkFinding()), { waive: [waiver({ caller: "ada" })] }),
    1,
  );
});

t.test("waiving a violation does not make up for too little evidence", async (t) => {
  t.equal(await exitUnder({ ...broken, insufficient: ["a.har is cut short."] }, { waive: [waiver()] }), 3);
});

t.test("a baseline tolerates what it holds, whoever the caller is now", async (t) => {
  const against = (subject) => gate(subject, { baseline: broken });
  t.match(await against(failing(linkFinding({ caller: "ben" }))), {
    exit_code: 0,
    findings: [{ status: "baseline" }],
  });
  t.equal((await against(failing(linkFinding({ message: "Another cause." })))).exit_code, 1);
  const oneMore = await against(failing(linkFinding({ caller: "ben" }), linkFinding({ caller: "ada" })));
  t.equal(oneMore.exit_code, 1);
  t.same(oneMore.findings, [{ index: 1, status: "baseline" }]);
  t.equal(
    (await gate(broken, { baseline: warned })).exit_code,
    1,
    "a warning that became a violation is new",
  );
});

t.test("a finding is fixed only if its clause was checked again", async (t) => {
  t.match(await gate(clean, { baseline: broken }), { exit_code: 0, baseline: { fixed: [{ clause: LINK }] } });
  t.same((await gate(idle, { baseline: broken })).baseline.fixed, []);
});

t.test("a clause that passed in the baseline must not go unchecked", async (t) => {
  const regressed = { exit_code: 1, unmet: [{ clause: LINK, demanded_by: "baseline" }] };
  t.match(await gate(idle, { baseline: clean }), regressed);
  t.match(await gate(warned, { baseline: clean }), regressed);
  t.match(await gate(report(), { baseline: clean }), regressed);
  t.equal(await exitUnder(warned, { waive: [waiver()] }, { baseline: clean }), 0);
  t.equal((await gate(clean, { baseline: idle })).exit_code, 0);
});

t.test(
  "a waiver of unchecked signatures leaves every other shortfall, however they are worded",
  async (t) => {
    const content = readFileSync("fixtures/captures/plaza-lawful.har").subarray(0, -100);
    const cut = await audit({ inputs: [{ name: "cut.har", content }] });
    const reworded = { ...cut, insufficient: cut.insufficient.map((reason) => reason.toUpperCase()) };
    const policy = { waive_unchecked_signatures: [waiver({ clause: "plaza.*" })] };
    for (const each of [cut, reworded]) {
      const { exit_code, shortfalls } = await under(each, policy);
      t.same([each.insufficient.length, exit_code, shortfalls.length], [2, 3, 1]);
      t.match(shortfalls[0], /cut short/i);
    }
  },
);

t.test("a damaged baseline is refused with the place of its flaw", async (t) => {
  const baseline = failing(linkFinding({ party: "Server" }));
  await t.rejects(gate(clean, { baseline }), /findings item 1\.party must be one of/);
});

t.test("a misspelt ready policy gets their names", async (t) => {
  await t.rejects(under(clean, "happiness"), /happiness: is no file, and no ready policy: happiness-server/);
});

t.test("a baseline does not meet a requirement", async (t) => {
  t.equal(await exitUnder(broken, { require: [LINK] }, { baseline: broken }), 3);
});

t.test("except cannot take back a whole requirement", async (t) => {
  const cancelled = { exit_code: 1, reasons: [/takes all of that back/] };
  t.match(await under(idle, { require: [LINK], except: ["happiness.*"] }), cancelled);
  t.match(await under(idle, { require: [LINK, JSON_REPLY], except: [LINK] }), cancelled);
  t.match(await under(idle, { extends: "happiness-server", except: ["*"] }), cancelled);
  const { policy } = await under(idle, { extends: "happiness-server", except: ["happiness.reply.*"] });
  t.same(policy.complaints, []);
});

t.test("--party cannot lift a raise or a baseline that is about the other party", async (t) => {
  const only = (party, id) => report({ options: { ...clean.options, party }, clauses: [row({ id, party })] });
  const ofClient = only("client", SIGNATURE);
  t.equal(await exitUnder(ofClient, { raise: { warnings: ["*"] } }), 0);
  t.equal(await exitUnder(ofClient, { raise: { warnings: ["*"] }, party: "server" }), 1);
  t.equal(await exitUnder(ofClient, { raise: { warnings: [LINK] } }), 1);
  t.equal((await gate(ofClient, { baseline: clean })).exit_code, 0);
  t.equal((await gate(ofClient, { baseline: only("server", LINK) })).exit_code, 1);
});

t.test("the library refuses options that it would otherwise pass over", async (t) => {
  for (const options of ["happiness-client", { polcy: "happiness-client" }, { require: [LINK] }])
    await t.rejects(gate(clean, options), { code: "usage" });
  await t.rejects(under(broken, { waive: [waiver()] }, { issued: new Date("soon") }), /valid Date/);
});

t.test("audit and verify refuse a misspelt option too", async (t) => {
  await t.rejects(audit({ inputs: ["a.har"], kyes: "keys.yaml" }), /audit has no option kyes/);
  await t.rejects(verify({ report: "a", key: "b", reproduse: true }), /verify has no option reproduse/);
});
