import fc from "fast-check";
import t from "tap";
import { compareDigests, digestSources } from "../../../verifier/contracts/common/drift/compare.js";
import { impactsOf, readCopy } from "../../../verifier/contracts/common/drift/copy.js";
import { outcomeOfCopy } from "../../../verifier/contracts/common/drift/judge-served.js";
import { PLAIN } from "../../../verifier/report/text/layout.js";
import { quoteClause } from "../../../verifier/tools/drift/index.js";
import { copyWith, edited, EDITION, LIBRARY, reworded } from "./support.js";

const line = ({ change, source, now, clauses }) => [change, source, now ?? [], clauses].flat().join(" ");

for (const [name, edit, expected] of [
  ["members in another order", (c) => (c.limits = { home: c.limits.home, loans: 3 }), []],
  ["CRLF in the text", reworded(/\n/g, "\r\n"), []],
  ["an edited paragraph", reworded("once", "twice"), ["changed /text#loans/2 renewal"]],
  ["an inserted paragraph", reworded("A loan", "New.\n\nA loan"), ["appeared /text#loans/1"]],
  ["an inserted item", reworded("- Books", "- Films\n- Books"), ["appeared /text#loans/3"]],
  ["a removed paragraph", reworded("A loan lasts a week.", ""), ["went /text#loans/1 length"]],
  ["a further source", reworded("Maps", "Charts"), ["changed /text#loans/4 length"]],
  ["a renamed heading", reworded("Fines", "Fees"), ["moved /text#fines/1 /text#fees/1 fine"]],
  ["text above the first heading", reworded(/^/, "Draft.\n\n"), ["changed /text"]],
  ["a number turned to text", (c) => (c.limits.loans = "3"), ["changed /limits/loans limits"]],
  ["a new member", (c) => (c.limits.holds = { a: 1, b: 2 }), ["appeared /limits/holds limits"]],
  ["an object turned to null", (c) => (c.limits = null), ["changed /limits limits"]],
  ["a new marker", (c) => (c.kind = "archive"), ["changed /kind"]],
  ["two items swapped", (c) => c.forms[0].fields.reverse(), ["moved /forms/0/fields/0 /forms/0/fields/1"]],
  [
    "an item inserted before an edited one",
    (c) => c.forms.splice(1, 1, { name: "hold" }, { name: "return", fields: ["desk", "item"] }),
    ["appeared /forms/1", "appeared /forms/2/fields/0 return"],
  ],
] as const) {
  t.test(name, async (t) => t.same(impactsOf(copyWith(edit)).map(line), expected));
}

t.test("one insertion anywhere is one difference, and only equal lists have none", async (t) => {
  const list = fc.array(fc.nat(4), { minLength: 1 });
  const compare = (a, b) =>
    compareDigests(digestSources({ list: a }), digestSources({ list: b })).differences;
  fc.assert(
    fc.property(list, list, fc.nat(12), fc.nat(6), (items, others, index, item) => {
      const changes = compare(items, items.toSpliced(index, 0, item)).map(({ change }) => change);
      const isSame = `${items}` === `${others}`;
      return `${changes}` === "appeared" && (compare(items, others).length === 0) === isSame;
    }),
    { seed: 1, numRuns: 300 },
  );
  t.pass("holds");
});

t.test("what is no copy says why", async (t) => {
  const read = (text) => readCopy(text, [EDITION]);
  t.equal(read("{"), "not-json");
  for (const text of ["null", "[1]", '{"a":1e999}']) t.equal(read(text), "no-contract");
  t.equal(read(edited((c) => (c.forms = Array(30_000).fill(0)))), "too-large");
  t.equal(read("[".repeat(600) + "]".repeat(600)), "too-large");
});

t.test("a served copy draws a warning, unless it only names its own origin", async (t) => {
  const staged = JSON.stringify(LIBRARY).replace(EDITION.origin, "https://staging.example");
  t.same(outcomeOfCopy(EDITION, staged, "https://staging.example"), { kind: "pass" });
  t.match(outcomeOfCopy(EDITION, staged, EDITION.origin), {
    kind: "breach",
    message: /1 source changed.*: limits\.$/,
  });
  t.equal(outcomeOfCopy(EDITION, staged.slice(0, -9), EDITION.origin), undefined);
});

t.test("a quotation follows its source, says what became of it, and is inert", async (t) => {
  const quote = (edit) => quoteClause(EDITION.clauses[1], copyWith(edit), PLAIN).flat();
  t.same(quote(reworded("A loan", "New.\n\nA loan")), [
    "  /text#loans/2",
    "  now at /text#loans/3",
    "  | It renews once.",
  ]);
  t.same(quote(reworded("It renews once.", "New.\n\nIt renews twice.")).slice(1), [
    "  | New.",
    "  or it may be /text#loans/3, which is new too",
    "  | It renews twice.",
  ]);
  t.same(quote(reworded("It renews once.", "")), ["  /text#loans/2  GONE from this copy"]);
  t.same(quote(reworded("once.", "\x1b[2J\nnever\u202e")), [
    "  /text#loans/2  CHANGED since the clause was written",
    "  | It renews \\u001b[2J",
    "  | never\\u202e",
  ]);
});
