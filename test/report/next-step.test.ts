import t from "tap";
import { shellWord } from "../../verifier/base/shell.js";
import { PREMISES } from "../../verifier/core/claim.js";
import { gateOf } from "../../verifier/report/gate/decide.js";
import { inert } from "../../verifier/base/inert.js";
import { nextStep } from "../../verifier/report/next-step.js";
import { GATED } from "./gated.js";
import { HOSTILE } from "./hostile.js";
import { report, row, unproven } from "./sample.js";

const open = (changes) =>
  row({ verdict: "inconclusive", reason: "Missing.", remedy: "Supply it.", ...changes });
const resting = (...names) => unproven({ premises: names.map((name) => ({ name, ...PREMISES[name] })) });
const KEYLESS = Array(3).fill(open({ flag: "--keys FILE" }));
const step = (changes, flags?) => {
  const subject = report(changes);
  return nextStep(subject, gateOf(subject), flags && { inputs: ["my run.har", "-b"], flags });
};
const withOptions = (changes) => ({ options: { ...report().options, ...changes } });

t.test("Plaza's unchecked signatures call for learning a profile, and auditing with it", async (t) => {
  const { report, gate } = GATED["unchecked signatures"];
  // A plain profile.yaml may be another program's, or another deployment's.
  const profile = `profile-${report.inputs[0].sha256.slice(0, 8)}.yaml`;
  t.same(
    nextStep(report, gate, { inputs: ["a.pcap"], flags: { "--tls-keys": "tls", "--out": "out" } }).commands,
    [
      `wireproof profile learn a.pcap --tls-keys tls --sdk sdk.zip --out ${profile}`,
      `wireproof audit a.pcap --tls-keys tls --out out --profile ${profile}`,
    ],
  );
});

t.test("the command repeats what was given, and words stand for what a report does not record", async (t) => {
  t.same(step({ clauses: KEYLESS }, { "--plugin": ["a", "b c"], "--faithful": true }).commands, [
    "wireproof audit 'my run.har' ./-b --plugin a --plugin 'b c' --faithful --keys keys.yaml",
  ]);
  t.match(step({ clauses: KEYLESS, ...withOptions({ keys: true }) }, { "--keys": "k.yml" }), {
    advice: /do not open everything.* k\.yml/,
    commands: [/ --keys k\.yml$/],
  });
  t.same(step({ clauses: KEYLESS, ...withOptions({ profile_sha256: "0", party: "client" }) }).commands, [
    "wireproof audit a.har --keys keys.yaml --profile PROFILE --party client",
  ]);
});

t.test("what keeps the gate from passing goes before what would check the most", async (t) => {
  const flagFor = (finding, coverage = "undeclared") =>
    step({ clauses: KEYLESS, findings: [finding], ...withOptions({ coverage }) }).commands[0].split(
      "a.har ",
    )[1];
  t.equal(flagFor(resting("no-gaps", "clock")), "--faithful");
  t.equal(flagFor(resting("clock", "all-traffic"), "callers"), "--complete");
  t.equal(flagFor(resting("clock", "quiet-end")), "--keys keys.yaml", "no flag would settle it");
  t.equal(
    flagFor(resting("clock"), "sampled"),
    "--keys keys.yaml --sampled",
    "a sample cannot be vouched for",
  );
});

t.test(
  "where no flag would help, it explains the clause that the gate demands, or the commonest",
  async (t) => {
    const { report, gate } = GATED["known, with another required"];
    t.match(nextStep(report, gate).commands, [/^wireproof explain happiness\./]);
    t.match(step({ clauses: [open({})] }), { advice: /^Supply it/, commands: ["wireproof explain toy.a.b"] });
    t.equal(step({}), undefined);
  },
);

t.test("a damaged capture calls for a new recording, and not for keys", async (t) => {
  const scope = { origins: [{ origin: "http://toy.example", contract: "toy", exchanges: 5 }] };
  const commandFor = (name) =>
    step(
      { clauses: KEYLESS, scope, shortfalls: [{ name, reason: "Short." }] },
      { "--policy": "p", "--map": "m" },
    ).commands;
  t.same(commandFor("damaged-exchanges"), [
    `wireproof record --out again-${report().inputs[0].sha256.slice(0, 8)}.jsonl --proxy http://toy.example --audit --policy p`,
  ]);
  t.match(commandFor("refused-requests"), [/^wireproof audit /]);
});

t.test("a quoted word is safe to print as it is", async (t) => {
  for (const word of [HOSTILE, "::a::", "a ::b", "##[a]", "##vso[a]"]) {
    const line = `wireproof ${shellWord(word)}`;
    t.equal(inert(line), line);
  }
});
