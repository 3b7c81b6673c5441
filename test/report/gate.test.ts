import { readFileSync } from "node:fs";
import t from "tap";
import { audit, gate, render, verify } from "../../verifier/index.js";
import { fits } from "../../verifier/report/gate/waivers.js";
import { finding, recorder, report, row, unproven } from "./sample.js";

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
  clauses: [
    row({ id: LINK, verdict: "unexercised", counts: NO_PASS, passed_on: undefined }),
    row({ id: JSON_REPLY }),
  ],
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
  t.match(await under(idle, policy), {
    exit_code: 3,
    unmet: [{ clause: LINK, reason: /did not put it to the test/ }],
  });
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
    [{ require: ["happiness.storage.bulk-*"] }, /no audit can pass/],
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

const CUT = { name: "cut-short", reason: "a.har is cut short." };
const DAMAGED = { name: "damaged-clauses", reason: "Two were lost.", clauses: [LINK, JSON_REPLY] };
const lacking = (subject, ...shortfalls) =>
  report({ ...subject, shortfalls, insufficient: shortfalls.map(({ reason }) => reason) });
const excuse = (shortfall, clause?) => ({
  shortfall,
  ...(clause && { clause }),
  reason: "Soon.",
  expires: "2027-01-31",
});
const doubted = { ...warned, outcome: "unproven", findings: [unproven({ clause: LINK })] };

t.test("neither a waiver of findings nor a baseline makes up for a shortfall", async (t) => {
  const thin = lacking(broken, CUT);
  t.equal(await exitUnder(thin, { waive: [waiver()] }), 3);
  t.match(await gate(thin, { baseline: thin }), { exit_code: 3, reasons: [CUT.reason] });
});

t.test("a shortfall is waived by its name, for a time, and leaves the others", async (t) => {
  const policy = { waive_shortfalls: [excuse("cut-short")] };
  t.match(await under(lacking(clean, CUT), policy), {
    exit_code: 0,
    policy: { waived_shortfalls: [{ shortfall: "cut-short" }] },
  });
  t.same((await under(lacking(clean, DAMAGED, CUT), policy)).reasons, [DAMAGED.reason]);
  t.match(await under(lacking(clean, CUT), policy, { issued: new Date("2027-02-01") }), {
    exit_code: 1,
    reasons: [/cut-short .* expired/, CUT.reason],
  });
  t.match(await under(clean, policy), { exit_code: 1, reasons: [/matches nothing/] });
  t.equal(await exitUnder(lacking(doubted, CUT), policy), 3, "nor does it settle an unproven finding");
  await t.rejects(under(clean, { waive_shortfalls: [excuse("cutshort")] }), /shortfall must be one of/);
});

t.test("a policy can name every shortfall that a report can have", async (t) => {
  const schema = (path) => JSON.parse(readFileSync(path, "utf8"));
  t.strictSame(
    schema("policies/policy.schema.json").properties.waive_shortfalls.items.properties.shortfall.enum,
    schema("reports/report.schema.json").definitions.shortfall.properties.name.enum,
  );
});

t.test("a shortfall about clauses is waived clause by clause", async (t) => {
  const waiving = (subject, ...args) => under(subject, { waive_shortfalls: [excuse(...args)] });
  const partly = await waiving(lacking(clean, DAMAGED), "damaged-clauses", LINK);
  t.match(partly, { exit_code: 3, reasons: [JSON_REPLY] });
  t.notMatch(partly.reasons.join(), LINK);
  t.match(await render("text", lacking(clean, DAMAGED), partly), /mattered\.\s+\(damaged-clauses\)/);
  for (const clause of [undefined, "happiness.reply.*"])
    t.equal((await waiving(lacking(clean, DAMAGED), "damaged-clauses", clause)).exit_code, 0);
  t.equal((await waiving(lacking(clean, DAMAGED), "unchecked-signatures", LINK)).exit_code, 1);
  t.equal((await waiving(lacking(clean, CUT), "cut-short", LINK)).exit_code, 1, "it is about no clause");
});

t.test("an unproven finding exits 3 under any terms, unless they waive, hold or raise it", async (t) => {
  t.equal(await exitUnder(doubted, { party: "server", require: [JSON_REPLY] }), 3);
  t.equal((await gate(doubted, { baseline: idle })).exit_code, 3);
  t.equal((await gate(doubted, { baseline: warned })).exit_code, 3, "a plain warning is another finding");
  t.equal(await exitUnder(doubted, { require: [LINK], waive: [waiver()] }), 0);
  t.equal(await exitUnder(doubted, { raise: { warnings: [LINK] } }), 1);
  for (const [now, baseline] of [
    [doubted, doubted],
    [doubted, broken],
    [broken, doubted],
  ])
    t.match(await gate(now, { baseline }), { exit_code: 0, findings: [{ status: "baseline" }] });
  const both = failing(...broken.findings, ...doubted.findings);
  t.equal((await gate(both, { baseline: broken })).exit_code, 0, "one cause, proven on some occasions only");
});

t.test("the headline names the gravest thing in the way", async (t) => {
  const cases = [
    ["CLEAN", clean],
    ["PASSED WITH WARNINGS", warned],
    ["PASSED WITH EXCEPTIONS", doubted, { waive: [waiver()] }],
    ["UNPROVEN", lacking(doubted, CUT), { require: [LINK] }],
    ["TOO LITTLE EVIDENCE", lacking(broken, CUT), { waive: [waiver()] }],
    ["REQUIREMENT NOT MET", idle, { require: [LINK] }],
    ["FAILED", failing(...broken.findings, ...doubted.findings)],
    ["FAILED THE GATE", doubted, { raise: { warnings: ["*"] } }],
  ];
  for (const [headline, subject, policy] of cases)
    t.equal((await render("text", subject, await under(subject, policy))).split("  ")[0], headline);
});

t.test("a baseline pairs by clause, party and occasion, whatever the caller or wording", async (t) => {
  const ofClient = (caller, changes = {}) => linkFinding({ party: "client", caller, ...changes });
  const baseline = failing(ofClient("ada"));
  const against = (...findings) => gate(failing(...findings), { baseline });
  for (const same of [
    ofClient("ben"),
    ofClient("ben", { message: "Reworded." }),
    ofClient("ada", { occasions: ["list", "read"] }),
  ])
    t.match(await against(same), { exit_code: 0, findings: [{ status: "baseline" }] });
  for (const other of [{ occasions: ["write"] }, { party: "server" }, { clause: JSON_REPLY }])
    t.equal((await against(ofClient("ada", other))).exit_code, 1, JSON.stringify(other));
  for (const extra of [ofClient("ben"), ofClient("ada", { message: "Another cause." })]) {
    const oneMore = await against(extra, ofClient("ada"));
    t.same([oneMore.exit_code, oneMore.findings], [1, [{ index: 1, status: "baseline" }]]);
  }
  t.equal(
    (await gate(broken, { baseline: warned })).exit_code,
    1,
    "a warning that became a violation is new",
  );
});

t.test("a known fault is new once it reaches a kind of occasion that had only passed", async (t) => {
  const baseline = failing(linkFinding({ occasions: ["write"] }));
  const result = await gate(failing(linkFinding({ occasions: ["read", "write"] })), { baseline });
  t.same([result.exit_code, result.baseline.fixed, result.baseline.not_tried_again], [1, [], []]);
});

t.test("a finding is fixed only if each of its kinds of occasion came up again and passed", async (t) => {
  const fate = async (subject, changes = {}) => {
    const { fixed, not_tried_again } = (await gate(subject, { baseline: failing(linkFinding(changes)) }))
      .baseline;
    return [fixed.length, not_tried_again.map(({ occasions }) => occasions)];
  };
  t.same(await fate(clean), [1, []]);
  t.same(await fate(idle), [0, [["read"]]]);
  t.same(await fate(clean, { occasions: ["read", "write"] }), [0, [["write"]]]);
  t.same(await fate(clean, { keyed: true }), [0, [["read"]]], "only keys could show it");
  t.same(await fate({ ...clean, options: { ...clean.options, keys: true } }, { keyed: true }), [1, []]);
  t.same(await fate(warned), [0, []], "it has only sunk to a warning");
});

t.test("nothing is fixed by an audit that sees less than the baseline did", async (t) => {
  const fixed = async (now, before = {}) =>
    (await gate({ ...clean, ...now }, { baseline: { ...broken, ...before } })).baseline.fixed.length;
  const lacking = (...clauses) => ({ shortfalls: [{ name: "damaged-clauses", reason: "Lost.", clauses }] });
  const profiled = { options: { ...clean.options, profile_sha256: "0".repeat(64) } };
  t.equal(await fixed(lacking(LINK)), 0);
  t.equal(await fixed(lacking(LINK, SIGNATURE), lacking(SIGNATURE)), 0);
  t.equal(await fixed(lacking(SIGNATURE), lacking(SIGNATURE)), 1);
  t.equal(await fixed({}, profiled), 0);
  t.equal(await fixed(profiled, profiled), 1);
});

t.test("a ready policy lets off only the duties that a known fault hides", async (t) => {
  const [OPENS, FIELDS, ID_TIME] = ["checkin.opens", "checkin.fields", "envelope.id-time"].map(
    (name) => `happiness.${name}`,
  );
  const unchecked = (id, more = {}) =>
    row({ id, party: "client", verdict: "unexercised", counts: NO_PASS, passed_on: undefined, ...more });
  const run = (changes = {}) =>
    report({
      clauses: [row({ id: OPENS, party: "client", verdict: "fail" }), unchecked(FIELDS), unchecked(ID_TIME)],
      findings: [finding({ clause: OPENS, party: "client" })],
      ...changes,
    });
  const hidden = async (subject, baseline = subject, policy: object | string = "happiness-client") =>
    (await under(subject, policy, { baseline })).baseline.hidden?.map(({ clause }) => clause).sort();
  const recorders = [recorder({ vouched_by: "probe" })];
  t.same(await hidden(run()), [FIELDS], "another topic may only lack traffic");
  t.same(await hidden(run({ recorders })), [FIELDS, ID_TIME], "a probe tried them all");
  t.notOk(await hidden(run({ recorders, findings: [] })), "no fault");
  t.notOk(await hidden(run(), run({ findings: [] })), "a new fault");
  t.notOk(await hidden(run({ recorders, findings: [linkFinding()] })), "the other party's fault");
  t.notOk(await hidden(run(), run({ clauses: [row({ id: FIELDS, party: "client" })] })), "it passed before");
  t.notOk(
    await hidden(run({ clauses: [unchecked(FIELDS, { flag: "--keys FILE" })] })),
    "keys would check it",
  );
  t.notOk(
    await hidden(run(), run(), { extends: "happiness-client", require: [FIELDS] }),
    "the user named it",
  );

  const except = ["auth.*", "envelope.*", "secrecy.*", "checkin.c*", "checkin.n*", "checkin.ob*"];
  const policy = { extends: "happiness-client", except: except.map((name) => `happiness.${name}`) };
  const result = await under(run(), policy, { baseline: run() });
  t.same(result.reasons, []);
  t.match(
    await render("text", run(), result),
    /^PASSED WITH EXC.*1 required duty hidden.*client happiness.checkin.fields/s,
  );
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
  "a waiver of unchecked signatures leaves every other shortfall, however they are worded and ordered",
  async (t) => {
    const content = readFileSync("fixtures/captures/plaza-lawful.har").subarray(0, -100);
    const cut = await audit({ inputs: [{ name: "cut.har", content }] });
    const reworded = {
      ...cut,
      shortfalls: cut.shortfalls.map((each) => ({ ...each, reason: each.reason.toUpperCase() })).reverse(),
    };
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

t.test("a required duty is met if the baseline knows all of its findings, and only then", async (t) => {
  const policy = { require: [LINK] };
  for (const known of [broken, doubted, warned])
    t.equal(await exitUnder(known, policy, { baseline: known }), 0);
  const worse = failing(...broken.findings, linkFinding({ message: "Another cause." }));
  t.same((await under(worse, policy, { baseline: broken })).reasons, [`The server violated ${LINK}.`]);
  for (const baseline of [broken, idle])
    t.equal(await exitUnder(idle, policy, { baseline }), 3, "it must still be put to the test");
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
