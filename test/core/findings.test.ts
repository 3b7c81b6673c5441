import t from "tap";
import { breach } from "../../verifier/core/outcome.js";
import { LIMITS } from "../../verifier/base/limits.js";
import { at, auditToy, call, clause, eachExchange } from "./support.js";

const range = (from, to) => Array.from({ length: to - from + 1 }, (_, index) => from + index);

async function merged(party, occasions) {
  const run = (_, emit) => {
    for (const { exchange, caller, ...details } of occasions)
      emit(breach({ message: "Broken.", ...details }), { at: at(exchange), caller });
  };
  const { findings } = await auditToy([clause([{ scope: eachExchange, party, run }])], [[call("a")]]);
  return findings.map((finding) => ({
    ...finding,
    evidence: finding.evidence.map(({ exchange }) => exchange),
  }));
}

t.test("one cause is one finding, which shows and diagnoses its earliest occasion only", async (t) => {
  const diagnosed = [];
  const occasions = [3, 1, 2].map((exchange) => ({
    exchange,
    observed: `value ${exchange}`,
    diagnose: () => void diagnosed.push(exchange),
  }));
  const findings = await merged("server", occasions);
  t.equal(findings.length, 1);
  t.has(findings[0], { count: 3, observed: "value 1", evidence: [1, 2, 3] });
  t.same(diagnosed, [1]);
});

t.test("other messages are other findings, in order of first evidence", async (t) => {
  const findings = await merged("server", [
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
  const callersOf = async (party) =>
    (await merged(party, occasions)).map(({ caller, callers }) => [caller, callers]);
  t.same(await callersOf("client"), [
    ["b", ["b"]],
    ["a", ["a"]],
  ]);
  t.same(await callersOf("server"), [["", ["a", "b"]]]);
});

t.test("evidence and callers are capped, earliest first, and the count is not", async (t) => {
  const occasions = range(11, 60).map((exchange) => ({ exchange, caller: `c${exchange}` }));
  const [finding] = await merged("server", occasions.toReversed());
  t.equal(finding.count, 50);
  t.same(finding.evidence, range(11, 30));
  t.same(
    finding.callers,
    range(11, 30).map((exchange) => `c${exchange}`),
  );
});

t.test("the cap keeps the proof of the first occasion", async (t) => {
  const evidenceWith = async (...proof) => {
    const alongside = [undefined, ...proof.map((exchange) => ({ at: at(exchange) }))];
    return (
      await merged(
        "server",
        range(11, 60).map((exchange) => ({ exchange, alongside })),
      )
    )[0].evidence;
  };
  t.same(await evidenceWith(1, 99), [1, ...range(11, 28), 99]);
  t.same(await evidenceWith(11, 12), range(11, 30), "and cites nothing twice");
  t.same(await evidenceWith(1, 30), [1, ...range(11, 28), 30], "also where it is a late occasion itself");
});

t.test("findings past the limit end the audit, and occasions do not", async (t) => {
  const auditWith = (count, callerOf) => {
    const run = (_, emit) => {
      for (const index of range(1, count))
        emit(breach({ message: "Broken." }), { at: at(1), caller: callerOf(index) });
    };
    return auditToy([clause([{ scope: eachExchange, party: "client", run }])], [[call("a")]]);
  };
  await t.rejects(auditWith(LIMITS.findings + 1, String), {
    code: "limit-exceeded",
    message: /limit of 100000 findings, the last under toy.topic.name/,
  });
  t.has((await auditWith(LIMITS.findings + 1, () => "one")).findings, [{ count: LIMITS.findings + 1 }]);
});
