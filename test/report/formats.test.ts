import { stripVTControlCharacters } from "node:util";
import t from "tap";
import { FORMATS } from "../../verifier/report/formats.js";
import { gateOf } from "../../verifier/report/gate/decide.js";
import { COLOUR, PLAIN } from "../../verifier/report/text/layout.js";
import { finding, recorder, report, row, unproven } from "./sample.js";

const text = (subject, paint = PLAIN) => FORMATS.text.render(subject, gateOf(subject), paint);

t.test("the text gives the outcome, findings by gravity, notes, then coverage", async (t) => {
  const details = {
    caller: "agnt1a",
    expected: "200",
    observed: "409",
    diagnosis: "A slip.",
    assumption: "No gaps.",
    count: 7,
  };
  const subject = report({
    outcome: "violations",
    notes: ["A note."],
    findings: [finding({ level: "warning", party: "client" }), finding(details)],
  });
  const inOrder = [
    "^FAILED  1 violation by the server, 1 warning",
    "a.har: 5 of 6 exchanges",
    "VIOLATION  server  toy.a.b",
    ...Object.values(details),
    "a.har:40, exchange 3, /response/status",
    "WARNING  client",
    "A note",
    "Checked 1 of 1",
  ];
  t.match(text(subject), new RegExp(inOrder.join(".*"), "s"));
  t.not(text(subject, COLOUR), text(subject));
  t.equal(stripVTControlCharacters(text(subject, COLOUR)), text(subject));
});

t.test("a clean run fits a screen, however many inputs and reasons it has", async (t) => {
  const open = (changes) => row({ verdict: "inconclusive", ...changes });
  const clauses = [
    row(),
    row({ party: "client", verdict: "unexercised" }),
    row({ verdict: "unobservable" }),
    open({ reason: "No profile.", flag: "--profile", remedy: "Give one." }),
    ...Array(4).fill(open({ reason: "No key.", flag: "--keys", remedy: "Give the keys." })),
    ...Array.from({ length: 30 }, (_, index) =>
      open({ reason: `Reason ${index}: ${"so long ".repeat(14)}` }),
    ),
  ];
  const output = text(report({ clauses, inputs: Array(50).fill(report().inputs[0]) }));
  const lines = output.split("\n");
  t.ok(
    lines.length <= 24 && lines.every((line) => line.length <= 80 || /^ +wireproof/.test(line)),
    "24 by 80",
    { output },
  );
  t.match(output, /Checked 1 of 38 .* 4 {2}No key\..*Next: .* 4 duties:\n.*--keys keys.yaml/s);

  const tallied = [...output.matchAll(/^ +(\d+) {2}/gm)].reduce((sum, [, count]) => sum + Number(count), 0);
  t.equal(tallied, 37, "every unchecked duty is counted");
});

t.test("advisories are named once, after the findings, and leave a clean run on one screen", async (t) => {
  const findings = [..."0123456789", "0"].map((digit) =>
    finding({ level: "advisory", clause: `toy.advisory.a-known-weakness-${digit}` }),
  );
  const clauses = [..."abcd"].map((letter) =>
    row({ verdict: "inconclusive", reason: `${letter} ${"so long ".repeat(14)}`, remedy: "Supply it." }),
  );
  const output = text(
    report({
      findings,
      clauses: [row(), row({ party: "client" }), row({ verdict: "unexercised" }), ...clauses],
    }),
  );
  t.ok(output.split("\n").length <= 24, "24 lines", { output });
  t.match(output, /^CLEAN .*, 10 advisories\..*wireproof explain toy\.advisory\).* other reasons/s);
  t.equal(output.match(/a-known-weakness-\d/g)?.length, 10);
  t.match(text(report({ findings: [...findings, finding({ level: "warning" })] })), /WARNING.*Advisories/s);
});

t.test("what people copy stays on one line", async (t) => {
  const input = `${"My Captures/".repeat(8)}a.har`;
  const flag = "--origin toy=https://staging.example";
  const output = text(
    report({
      notes: [`${"word ".repeat(12)}${flag}`],
      inputs: [{ ...report().inputs[0], name: input }],
      findings: [finding({ evidence: [{ input, exchange: 3, line: 40, pointer: "" }] })],
    }),
  );
  for (const whole of [flag, `${input}:\n`, `${input}:40`, "exchange 3"]) t.match(output, whole);
});

t.test("controls stay inert in every string", async (t) => {
  const hostile = "a\x1b[2J\r\n\x07\x7f\x9b\u202e\u2066\u2028\u{e0041}\ud800é😀";
  const strings = (...names) => Object.fromEntries(names.map((name) => [name, hostile]));
  const subject = report({
    outcome: "violations",
    notes: [hostile],
    shortfalls: [{ name: "cut-short", reason: hostile }],
    recorders: [recorder(strings("input", "summary"))],
    contracts: [{ ...report().contracts[0], title: hostile }],
    inputs: [{ ...report().inputs[0], name: hostile }],
    clauses: [row({ verdict: "inconclusive", ...strings("reason", "remedy", "flag") })],
    findings: [
      finding({
        ...strings(
          "clause",
          "message",
          "caller",
          "expected",
          "observed",
          "diagnosis",
          "remedy",
          "assumption",
          "doubt",
        ),
        unproven: true,
        premises: [strings("name", "statement", "otherwise", "remedy")],
        evidence: [{ input: hostile, pointer: hostile, exchange: 1, line: 1 }],
      }),
    ],
  });
  const json = FORMATS.json.render(subject);
  for (const output of [text(subject), json]) t.match(output, /^[\n -~é😀]+$/u);
  t.match(text(subject), String.raw`a\u001b[2J\u000d\u000a`);
  t.strictSame(JSON.parse(json), subject, "JSON loses nothing");
});

t.test(
  "every format gives an unproven finding's premises, both explanations and remedy, and the recorder",
  async (t) => {
    const subject = report({ outcome: "unproven", findings: [unproven()], recorders: [recorder()] });
    t.match(gateOf(subject), { passed: false, exit_code: 3, reasons: [/may have violated toy.a.b/] });
    for (const format of ["text", "html", "sarif", "junit"]) {
      const output = await FORMATS[format].render(subject, gateOf(subject), PLAIN);
      const inOrder =
        /Not all is shown.*Nothing is missing.*The server broke the contract.*A write went unrecorded.*Vouch for it/s;
      t.ok(inOrder.test(output), format);
      t.ok(
        /(UNPROVEN|Unproven).{1,40}No violation proven, 1 unproven finding about the server/.test(output),
        format,
      );
      t.ok(output.includes("It left no sign."), format);
    }
  },
);

t.test(
  "every format says why a plain warning is no violation, and does not call the run clean",
  async (t) => {
    const subject = report({ findings: [finding({ level: "warning", doubt: "It is only implied." })] });
    for (const format of ["text", "html", "sarif", "junit"]) {
      const output = await FORMATS[format].render(subject, gateOf(subject), PLAIN);
      t.ok(output.includes("It is only implied.") && /passed with warnings/i.test(output), format);
      t.notOk(/CLEAN|>Clean|broke the contract/.test(output), format);
    }
  },
);

t.test("every format gives the name by which a shortfall can be waived", async (t) => {
  const subject = report({
    outcome: "insufficient",
    shortfalls: [{ name: "cut-short", reason: "It ends early." }],
  });
  for (const format of ["text", "html", "sarif", "junit"])
    t.ok(
      (await FORMATS[format].render(subject, gateOf(subject), PLAIN)).includes("It ends early. (cut-short)"),
      format,
    );
});

t.test("advice that several premises share is given once", async (t) => {
  const premises = ["Add more. Or vouch.", "Keep dates. Or vouch."].map((remedy) => ({
    ...unproven().premises[0],
    remedy,
  }));
  t.match(
    text(report({ findings: [unproven({ premises })] })),
    "to settle   Add more. Keep dates. Or vouch.\n",
  );
});

t.test("among many inputs and recordings, each recorder with a habit keeps its line", async (t) => {
  const inputs = [..."abcde"].map((name) => ({ ...report().inputs[0], name }));
  const habits = [{ name: "cut-body", count: 1, repaired: false }];
  const recorders = [
    recorder({ input: "a" }),
    recorder({ input: "e", recording: 1 }),
    recorder({ input: "e", recording: 2, habits, summary: "It cut bodies." }),
    recorder({ input: "e", recording: 3 }),
  ];
  t.match(
    text(report({ inputs, recorders })),
    /e: 5 of 6.*Recordings 1, 3: It left.*Recording 2: It cut bodies.*and 4 more/s,
  );
});

t.test("the gate follows the outcome", async (t) => {
  t.same(gateOf(report({ findings: [finding({ level: "warning" })] })), {
    passed: true,
    exit_code: 0,
    reasons: [],
  });
  t.same(gateOf(report({ outcome: "violations", findings: [finding(), finding()] })), {
    passed: false,
    exit_code: 1,
    reasons: ["The server violated toy.a.b."],
  });
  t.same(
    gateOf(report({ outcome: "insufficient", shortfalls: [{ name: "cut-short", reason: "Cut short." }] })),
    {
      passed: false,
      exit_code: 3,
      reasons: ["Cut short."],
    },
  );
});
