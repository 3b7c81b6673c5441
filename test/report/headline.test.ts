import t from "tap";
import { gateOf } from "../../verifier/report/gate/decide.js";
import { loadTerms } from "../../verifier/report/gate/index.js";
import { headlineOf } from "../../verifier/report/headline.js";
import { GATED } from "./gated.js";
import { finding, report, row, unproven } from "./sample.js";

const [LINK, OTHER] = ["happiness.reply.link", "happiness.reply.json"];
const subsets = (items) => items.reduce((all, item) => all.flatMap((each) => [each, [...each, item]]), [[]]);
const until = { reason: "Agreed.", expires: "2999-01-01" };

/** For each title: its exit code, and what its sentence must count first. */
const TITLES = {
  FAILED: [1, /^\d+ (new )?violations? (by|\()/],
  "FAILED THE GATE": [1, /^\d+ [a-z ]*(raised to a failure|in the policy|no longer checked)/],
  UNPROVEN: [3, /^(No violation proven, )?\d+ (new )?unproven findings? about/],
  "REQUIREMENT NOT MET": [3, /^(No violation proven, )?\d+ required dut/],
  "TOO LITTLE EVIDENCE": [3, /^(No violation proven, )?\d+ shortfalls? in the evidence/],
  "PASSED WITH EXCEPTIONS": [0, /^(No violation proven, )?\d+ [a-z ]*(waived|known from the baseline)/],
  "PASSED WITH WARNINGS": [0, /^No violation found, \d+ warning/],
  CLEAN: [0, /^No violation found(, \d+ advisor\w+)?\.$/],
};

t.test(
  "under any findings, shortfalls and terms, the title, the sentence and the exit code agree",
  async (t) => {
    const findings = [
      finding({ clause: LINK }),
      unproven({ clause: OTHER }),
      finding({ clause: OTHER, level: "warning" }),
      finding({ clause: "happiness.advisory.thin-crowd", level: "advisory" }),
    ];
    const parts = [
      { require: ["happiness.auth.signature"] },
      { raise: { warnings: ["*"], advisories: ["*"] } },
      { waive: [{ clause: LINK, ...until }] },
      { waive_shortfalls: [{ shortfall: "cut-short", ...until }] },
    ];
    const policies = await Promise.all(
      subsets(parts).map(
        async (own) => own[0] && (await loadTerms({ policy: Object.assign({}, ...own) })).policy,
      ),
    );
    const baselines = [undefined, report({ findings }), report({ clauses: [row({ id: "toy.gone" })] })];
    const [seen, wrong] = [new Set(), []];
    for (const own of subsets(findings))
      for (const shortfalls of [[], [{ name: "cut-short", reason: "Cut." }]])
        for (const policy of policies)
          for (const before of baselines)
            for (const doubts of [[], ["The command failed."]]) {
              const subject = report({ findings: own, shortfalls });
              const gate = gateOf(subject, {
                policy,
                baseline: before && { report: before, sha256: "" },
                doubts,
              });
              const { title, sentence } = headlineOf(subject, gate);
              const [exit, opening] = TITLES[title];
              const isCounted = own.includes(findings[0]) === /\d+ (new )?violation/.test(sentence);
              const isBoth = /No violation.*violation/.test(sentence);
              if (exit !== gate.exit_code || !opening.test(sentence) || !isCounted || isBoth)
                wrong.push(`${title} ${sentence}`);
              seen.add(title);
            }
    t.same([...new Set(wrong)], []);
    t.same([...seen].sort(), Object.keys(TITLES).sort());
  },
);

t.test("the sentence says why, in plain words", async (t) => {
  const sentences = {
    known: "3 violations known from the baseline, 1 advisory.",
    "raised advisory": "2 advisories raised to a failure.",
    "expired waiver": "1 flaw in the policy, 2 advisories.",
    "waived shortfall": "No violation proven, 1 shortfall waived.",
  };
  for (const [name, sentence] of Object.entries(sentences))
    t.equal(headlineOf(GATED[name].report, GATED[name].gate).sentence, sentence);
});
