import t from "tap";
import type { Specimen } from "../fixtures/fault.js";
import { FAULTS, LAWFUL_RUNS } from "../fixtures/faults.js";
import webBotAuth from "../plugins/web-bot-auth/index.js";
import { forParty, hasVerdict, isChecked, partiesOf, SEVERITIES } from "../verifier/core/clause.js";
import { auditWithoutCauses } from "../verifier/audit.js";
import { CONTRACTS } from "../verifier/contracts/index.js";
import { obstaclesToAction } from "./actionable.js";

const clausesOf = (contract) => contract.clauses;
const WITHOUT_VERDICT = new Set(
  CONTRACTS.flatMap(clausesOf)
    .filter((clause) => !hasVerdict(clause))
    .map(({ id }) => id),
);
const dutiesOf = (clause) => partiesOf(clause).map((party) => `${clause.id} ${party}`);
const describe = ({ level, clause, party, message }) => `${level} ${clause} ${party}: ${message}`;
const repeated = (names) => names.filter((name, index) => names.indexOf(name) !== index);

/** Every audit here also checks that the report keeps the specimen's secrets. report/verify/catalog adds the causes. */
async function audited(t, { content, options, secrets }: Specimen, coverage = "callers") {
  const report = await auditWithoutCauses({ inputs: [{ name: "specimen", content }], coverage, ...options });
  const text = JSON.stringify(report);
  t.notOk(
    secrets.some((secret) => text.includes(secret)),
    "the report holds no seed, derived key or assessment",
  );
  return report;
}

t.test("each clause that can fail has a severity and a remedy for each party that it binds", async (t) => {
  const clauses = [...CONTRACTS.flatMap(clausesOf), ...webBotAuth.clauses].filter(isChecked);
  const lacking = clauses.flatMap((clause) =>
    partiesOf(clause).flatMap((party) => {
      const remedy = forParty(clause.remedy, party) ?? "";
      const isOneSentence = /^[A-Z].{15,}\S$/.test(remedy) && !/\. [A-Z]/.test(remedy);
      const isAdvised = SEVERITIES.includes(forParty(clause.severity, party)) && isOneSentence;
      return isAdvised && remedy !== clause.summary ? [] : `${clause.id} ${party}`;
    }),
  );
  t.same(lacking, []);
});

for (const contract of CONTRACTS) {
  const clauses = clausesOf(contract);
  const faults = FAULTS.filter((fault) => fault.contract === contract.name);

  t.test(`${contract.name}: each clause has an id, a summary and sources`, async (t) => {
    const idForm = new RegExp(`^${contract.name}(\\.[a-z0-9]+(-[a-z0-9]+)*){2}$`);
    t.same(repeated(clauses.map(({ id }) => id)), []);
    for (const { id, summary, sources } of clauses) {
      t.match(id, idForm);
      t.ok(summary.trim(), `${id} has a summary`);
      t.ok(sources.length >= 1 && sources.length <= 5, `${id} has one to five sources`);
    }
  });

  t.test(`${contract.name}: faults and checked duties cover each other`, async (t) => {
    const duties = clauses.filter(isChecked).flatMap(dutiesOf);
    const tripped = faults.flatMap(({ trips }) => trips.map(({ clause, party }) => `${clause} ${party}`));
    t.same(
      duties.filter((duty) => !tripped.includes(duty)),
      [],
      "duties without a fault",
    );
    t.same(
      tripped.filter((duty) => !duties.includes(duty)),
      [],
      "faults without a duty",
    );
    t.same(repeated(faults.map(({ name }) => name)), []);
  });

  t.test(`${contract.name}: the lawful run breaks nothing and passes most duties`, async (t) => {
    const report = await audited(t, await LAWFUL_RUNS[contract.name](), "undeclared");
    t.same(report.findings.filter(({ level }) => level !== "advisory").map(describe), []);
    t.equal(report.outcome, "clean");
    const checked = report.clauses.filter(
      ({ id, verdict }) => id.startsWith(`${contract.name}.`) && verdict !== "unobservable",
    );
    const passed = checked.filter(({ verdict }) => verdict === "pass");
    t.ok(passed.length > 0.75 * checked.length, `${passed.length} of ${checked.length} pass`);
  });
}

for (const fault of FAULTS) {
  t.test(`${fault.contract} fault ${fault.name}`, async (t) => {
    const report = await audited(t, await fault.faulty());
    const { findings } = report;
    t.same(
      findings.flatMap((finding) => obstaclesToAction(finding, report)),
      [],
      "each finding can be acted on",
    );
    for (const { clause, party, level } of fault.trips) {
      const found = findings.filter((finding) => finding.clause === clause && finding.party === party);
      t.ok(
        found.some((finding) => finding.level === level),
        `${level} of ${clause} by the ${party}`,
        {
          findings: findings.map(describe),
        },
      );
    }
    // Whoever draws an advisory has kept the contract.
    const culprits = fault.trips.filter(({ level }) => level !== "advisory").map(({ party }) => party);
    const accused = findings.filter(({ level, party }) => level === "violation" && !culprits.includes(party));
    t.same(accused.map(describe), [], "no innocent party is accused");

    const nearMiss = await audited(t, await fault.nearMiss());
    for (const { clause, party } of fault.trips) {
      if (WITHOUT_VERDICT.has(clause)) {
        // All that can show is the finding's absence.
        const drawn = nearMiss.findings.filter((finding) => finding.clause === clause);
        t.same(drawn.map(describe), [], `the near miss draws no ${clause}`);
        continue;
      }
      const result = nearMiss.clauses.find((each) => each.id === clause && each.party === party);
      t.match(
        result,
        { verdict: "pass", counts: { warned: 0 } },
        `the near miss passes ${clause} (${party})`,
      );
    }
    const violations = nearMiss.findings.filter(({ level }) => level === "violation");
    t.same(violations.map(describe), [], "the near miss is lawful");
  });
}
