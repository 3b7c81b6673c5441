import t from "tap";
import { Findings } from "../../verifier/core/findings.js";
import { breach, violation } from "../../verifier/core/outcome.js";
import { LIMITS } from "../../verifier/formats/limits.js";
import { at, auditToy, call, clause, eachExchange } from "./support.js";

const range = (from, to) => Array.from({ length: to - from + 1 }, (_, index) => from + index);

function merged(party, occasions, coverage = "callers") {
  const findings = new Findings(coverage);
  for (const { exchange, caller, ...details } of occasions) {
    findings.add(clause([]), party, violation({ message: "Broken.", ...details }), {
      at: at(exchange),
      caller,
    });
  }
  return findings.sorted().map((cause) => {
    const finding = findings.present(cause, (citation) => citation.at);
    return { ...finding, evidence: finding.evidence.map(({ exchange }) => exchange) };
  });
}

t.test("one cause is one finding, which shows and diagnoses its earliest occasion only", async (t) => {
  const diagnosed = [];
  const occasions = [3, 1, 2].map((exchange) => ({
    exchange,
    observed: `value ${exchange}`,
    diagnose: () => void diagnosed.push(exchange),
  }));
  const findings = merged("server", occasions);
  t.equal(findings.length, 1);
  t.has(findings[0], { count: 3, observed: "value 1", evidence: [1, 2, 3] });
  t.same(diagnosed, [1]);
});

t.test("other messages are other findings, in order of first evidence", async (t) => {
  const findings = merged("server", [
    { exchange: 2, message: "A." },
    { exchange: 1, message: "B." },
  ]);
  t.same(
    findings.map(({ message }) => message),
    ["B.", "A."],
  );
});

t.test("each client is its own culprit, and a server is one whoever met it", async (t) => {
  const occasions = [
    { exchange: 1, caller: "b" },
    { exchange: 2, caller: "a" },
  ];
  const callersOf = (party) => merged(party, occasions).map(({ caller, callers }) => [caller, callers]);
  t.same(callersOf("client"), [
    ["b", ["b"]],
    ["a", ["a"]],
  ]);
  t.same(callersOf("server"), [["", ["a", "b"]]]);
});

t.test("evidence and callers are capped, earliest first, and the count is not", async (t) => {
  const occasions = range(11, 60).map((exchange) => ({ exchange, caller: `c${exchange}` }));
  const [finding] = merged("server", occasions.toReversed());
  t.equal(finding.count, 50);
  t.same(finding.evidence, range(11, 30));
  t.same(
    finding.callers,
    range(11, 30).map((exchange) => `c${exchange}`),
  );
});

t.test("the cap keeps the proof of the first occasion", async (t) => {
  const evidenceWith = (...proof) => {
    const alongside = [undefined, ...proof.map((exchange) => ({ at: at(exchange) }))];
    return merged(
      "server",
      range(11, 60).map((exchange) => ({ exchange, alongside })),
    )[0].evidence;
  };
  t.same(evidenceWith(1, 99), [1, ...range(11, 28), 99]);
  t.same(evidenceWith(11, 12), range(11, 30), "and cites nothing twice");
  t.same(evidenceWith(1, 30), [1, ...range(11, 28), 30], "also where it is a late occasion itself");
});

t.test("a finding that needs the assumption says so", async (t) => {
  t.match(merged("server", [{ exchange: 1, assumes: true }])[0].assumption, "caller's own requests");
  t.match(merged("server", [{ exchange: 1, assumes: true }], "sampled")[0].assumption, "--sampled");
  t.equal(merged("server", [{ exchange: 1 }])[0].assumption, undefined);
});

t.test("findings past the limit end the audit, and occasions do not", async (t) => {
  const auditWith = (count, callerOf) => {
    const run = (_, emit) => {
      for (const index of range(1, count))
        emit(violation({ message: "Broken." }), { at: at(1), caller: callerOf(index) });
    };
    return auditToy([clause([{ scope: eachExchange, party: "client", run }])], [[call("a")]]);
  };
  await t.rejects(auditWith(LIMITS.findings + 1, String), {
    code: "limit-exceeded",
    message: /limit of 100000 findings, the last under toy.topic.name/,
  });
  t.has((await auditWith(LIMITS.findings + 1, () => "one")).findings, [{ count: LIMITS.findings + 1 }]);
});

for (const [basis, proven, assumes, coverage, level] of [
  ["stated", true, false, "sampled", "violation"],
  ["stated", true, true, "callers", "violation"],
  ["stated", true, true, "complete", "violation"],
  ["stated", true, true, "sampled", "warning"],
  ["stated", false, false, "complete", "warning"],
  ["inferred", true, false, "complete", "warning"],
  ["advisory", true, false, "complete", "advisory"],
]) {
  const found = breach(proven, { message: "Broken.", assumes });
  t.equal(
    new Findings(coverage).add(clause([], { basis }), "server", found, { at: at(1) }),
    level,
    `${basis}, proven ${proven}, assumes ${assumes}, ${coverage}: ${level}`,
  );
}
