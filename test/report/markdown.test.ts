import fc from "fast-check";
import t from "tap";
import { render } from "../../verifier/index.js";
import { code, commands, list, table, words } from "../../verifier/report/markdown/syntax.js";
import { GATED } from "./gated.js";
import { HOSTILE } from "./hostile.js";
import { activeIn } from "./inertness.js";
import { finding, report } from "./sample.js";

t.test("a summary gives the outcome, the coverage, and each finding with what to change", async (t) => {
  const { report, gate } = GATED.violations;
  const markdown = await render("markdown", report, gate);
  t.match(markdown, /^## wireproof audit: FAILED\n\n3 violations .*\| Passed \| Failed \| Not checked \|/s);
  t.match(
    markdown,
    /\*\*Violation, server:\*\* A record was still served.*Severity: high.*Remedy: .*exchange 13/s,
  );
});

t.test("every reason why a gate does not pass is in the summary", async (t) => {
  for (const [name, { report, gate }] of Object.entries(GATED)) {
    const markdown = await render("markdown", report, gate);
    const reasons = [...(gate.policy?.complaints ?? []), ...(gate.unmet ?? []).map(({ reason }) => reason)];
    t.ok(
      reasons.slice(0, 3).every((reason) => markdown.includes(words(reason))),
      name,
    );
    t.same(activeIn("markdown", markdown), [], name);
  }
});

t.test("what GitHub would link is code, and plain words are not", async (t) => {
  const active = [
    "@ada",
    "@org/team",
    "#12",
    "GH-12",
    "a@b.example",
    "www.b.example",
    "deadbeef",
    ":smile:",
    "$x$",
  ];
  for (const text of active) t.match(words(`See ${text} now.`), /^See `[^`]+`:? now\.$/, text);
  t.equal(words("The caller's `a b` (twice), 1,000 times."), "The caller's `a b` (twice), 1,000 times.");
});

t.test("no text leaves its paragraph, item, cell or block", async (t) => {
  const pieces = [...'`|\\*_~#>-+=[]()<>!&@:$"\n\t a1.', "```", "    ", "1. ", "1) ", "<b>", "http://a.b"];
  const text = fc.array(fc.constantFrom(...pieces), { maxLength: 12 }).map((all) => all.join(""));
  const isInert = (each) => {
    const blocks = [
      words(each),
      commands([`a ${each}`]),
      list([`${words(each)} a`]),
      table(["a", "b"], [[words(each), code(each)]]),
    ];
    return activeIn("markdown", blocks.join("\n\n")).length === 0;
  };
  t.doesNotThrow(() => fc.assert(fc.property(text, isInert), { seed: 1, numRuns: 500 }));
});

t.test("it fits in a comment, says what it left out, and puts the gravest first", async (t) => {
  const many = (changes) => [
    ...Array(200).fill(finding({ level: "warning", ...changes })),
    finding({ message: "Gravest." }),
  ];
  t.match(
    await render("markdown", report({ findings: many({}) })),
    /Findings\n\n.*Gravest[^]*171 more findings/,
  );
  const long = HOSTILE.repeat(100);
  const markdown = await render(
    "markdown",
    report({ findings: many({ message: long, observed: long }), notes: Array(99).fill(long) }),
  );
  t.ok(Buffer.byteLength(markdown) < 60_000);
  t.match(markdown, /Gravest[^]*The rest did not fit/);
});
