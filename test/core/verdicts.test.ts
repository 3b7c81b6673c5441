import t from "tap";
import { ourReading } from "../../verifier/core/claim.js";
import { inputRule } from "../../verifier/core/input-rule.js";
import { breach, PASS, undecided } from "../../verifier/core/outcome.js";
import { auditToy, call, clause, eachExchange } from "./support.js";

const OUTCOMES = {
  pass: PASS,
  violation: breach({ message: "Broken." }),
  warning: breach({ message: "Suspect.", given: [ourReading("It is only implied.")] }),
  keyless: undecided("No key.", "Give one.", "--keys FILE"),
  lost: undecided("No body.", "Record again."),
};
const byName = eachExchange.always("server", ({ path }) => OUTCOMES[path.slice("/toy/".length)]);
const auditOf = (names, clauses = [clause([byName])]) =>
  auditToy(clauses, [names.map((name, second) => call(name, { second }))]);

for (const [names, verdict, outcome] of [
  [["pass"], "pass", "clean"],
  [["pass", "lost"], "pass", "clean"],
  [["pass", "warning"], "inconclusive", "clean"],
  [["pass", "warning", "violation"], "fail", "violations"],
  [["lost"], "inconclusive", "insufficient"],
  [["unrelated"], "unexercised", "insufficient"],
]) {
  t.test(`${names.join(" + ")} is ${verdict}`, async (t) => {
    t.has(await auditOf(names), { outcome, clauses: [{ verdict }] });
  });
}

t.test("a clause gives its commonest gap, with the remedy", async (t) => {
  const { clauses } = await auditOf(["lost", "keyless", "keyless"]);
  t.has(clauses[0], {
    counts: { undecided: 3 },
    reason: "No key.",
    remedy: "Give one.",
    flag: "--keys FILE",
  });
});

t.test("an unobservable clause gives its reason, and an advisory has no verdict", async (t) => {
  const hidden = { id: "toy.hidden", summary: "", sources: [], party: "server", unobservable: "Inside." };
  const report = await auditOf(["violation"], [hidden, clause([byName], { basis: "advisory" })]);
  t.equal(report.clauses.length, 1);
  t.has(report, {
    clauses: [{ verdict: "unobservable", reason: "Inside." }],
    findings: [{ level: "advisory" }],
  });
});

t.test("seeing signatures and checking none is too little evidence", async (t) => {
  const clauses = [
    clause([byName], { verifiesSignatures: true }),
    clause([eachExchange.always("client", () => PASS)], { id: "toy.other" }),
  ];
  t.match(await auditOf(["lost"], clauses), {
    outcome: "insufficient",
    insufficient: ["Signatures were seen"],
  });
  t.equal((await auditOf(["lost", "pass"], clauses)).outcome, "clean");
});

const flaw = { what: "a bad id" };
for (const [name, found, handling, client, server] of [
  ["a sound request", undefined, "accepted", "pass", "unexercised"],
  ["a flaw that is refused", flaw, "refused", "fail", "pass"],
  ["a flaw that is accepted", flaw, "accepted", "fail", "fail"],
  ["a flaw with an unclear answer", flaw, "unclear", "fail", "inconclusive"],
  ["a flaw that no server saw", flaw, undefined, "fail", "unexercised"],
  ["a flaw that a server may accept", { ...flaw, accepting: "lawful" }, "accepted", "fail", "unexercised"],
  ["an inferred flaw", { ...flaw, inferred: true }, "accepted", "inconclusive", "unexercised"],
  ["a lost body", OUTCOMES.lost, "accepted", "inconclusive", "inconclusive"],
]) {
  t.test(`blame for ${name}`, async (t) => {
    const rules = inputRule(
      eachExchange,
      ({ at }) => ({ at, handling }),
      () => found,
    );
    const { clauses } = await auditOf(["any"], [clause(rules)]);
    t.same(Object.fromEntries(clauses.map(({ party, verdict }) => [party, verdict])), { client, server });
  });
}
