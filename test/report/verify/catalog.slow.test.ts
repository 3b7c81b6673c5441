import t from "tap";
import { FAULTS } from "../../../fixtures/faults.js";
import { CONTRACTS } from "../../../verifier/contracts/index.js";
import { compareWithoutKeys } from "../../../verifier/report/verify/without-keys.js";
import { audited, reproduced, withFindings } from "./support.js";

const STRANGERS = {
  seeds: [Buffer.alloc(32, 7).toString("base64")],
  x25519: [Buffer.alloc(32, 9).toString("base64url")],
};

/** Few faults need keys, but each specimen's secrets hold those of its agents. */
function keysOf({ options, secrets }) {
  const sized = secrets.filter((secret) => /^[\w+/-]{43}=?$/.test(secret));
  return options.keys ?? { seeds: [...sized, ...STRANGERS.seeds], x25519: [...sized, ...STRANGERS.x25519] };
}

const asSaved = (report) => JSON.parse(JSON.stringify(report));
/** `verify` audits again each time, so most faults go straight to the comparison that it then makes. */
const THROUGH_VERIFY = 16;

let [opened, forged] = [0, 0];
for (const [index, fault] of FAULTS.entries()) {
  t.test(fault.name, async (t) => {
    const specimen = await fault.faulty();
    const { content, options, secrets } = specimen;
    const { inputs, report } = await audited(content, { ...options, keys: keysOf(specimen) });
    const keyless = asSaved((await audited(content, { ...options, keys: undefined })).report);
    const text = JSON.stringify([report, keyless]);
    t.notOk(
      secrets.some((secret) => text.includes(secret)),
      "no cause gives a secret away",
    );

    async function differencesIn(signed, status) {
      if (index % THROUGH_VERIFY > 0)
        return compareWithoutKeys(asSaved(signed), keyless, CONTRACTS).differences;
      const result = await reproduced(signed, inputs, { profile: options.profile });
      t.has(result, { verified: status !== "differs", status });
      return result.differences ?? [];
    }

    t.same(await differencesIn(report, "reproduced-without-keys"), []);
    if (report.clauses.some(({ id, verdict }) => id.endsWith(".opens") && verdict === "pass")) opened++;

    const isOwn = (finding) => fault.trips.some(({ clause }) => clause === finding.clause);
    const target = keyless.findings.find(isOwn) ?? keyless.findings[0];
    if (!target) return;
    forged++;
    const others = report.findings.filter(
      ({ clause, message }) => clause !== target.clause || message !== target.message,
    );
    const added = [...report.findings, { ...target, caller: "another", callers: ["another"] }];
    for (const findings of [others, added]) {
      const differences = await differencesIn(withFindings(report, findings), "differs");
      t.ok(
        differences.some(({ where }) => where.includes(`under ${target.clause}`)),
        "it names the finding",
      );
    }
  });
}

t.test("the keys opened something, and a finding was forged, for most faults", async (t) => {
  t.ok(opened > FAULTS.length / 2, `${opened} of ${FAULTS.length}`);
  t.ok(forged > FAULTS.length * 0.9, `${forged} of ${FAULTS.length}`);
});
