import t from "tap";
import { FAULTS } from "../../../fixtures/faults.js";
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

let [opened, forged] = [0, 0];
for (const fault of FAULTS) {
  t.test(fault.name, async (t) => {
    const specimen = await fault.faulty();
    const { content, options } = specimen;
    const { profile } = options;
    const { inputs, report } = await audited(content, { ...options, keys: keysOf(specimen) });
    const honest = await reproduced(report, inputs, { profile });
    t.has(honest, { verified: true, status: "reproduced-without-keys", differences: undefined });
    if (report.clauses.some(({ id, verdict }) => id.endsWith(".opens") && verdict === "pass")) opened++;

    const keyless = (await audited(content, { ...options, keys: undefined })).report.findings;
    const isOwn = (finding) => fault.trips.some(({ clause }) => clause === finding.clause);
    const target = keyless.find(isOwn) ?? keyless[0];
    if (!target) return;
    forged++;
    const others = report.findings.filter(
      ({ clause, message }) => clause !== target.clause || message !== target.message,
    );
    const added = [...report.findings, { ...target, caller: "another", callers: ["another"] }];
    for (const findings of [others, added]) {
      const forgery = await reproduced(withFindings(report, findings), inputs, { profile });
      t.has(forgery, { verified: false, status: "differs" });
      t.ok(
        forgery.differences.some(({ where }) => where.includes(`under ${target.clause}`)),
        "it names the finding",
      );
    }
  });
}

t.test("the keys opened something, and a finding was forged, for most faults", async (t) => {
  t.ok(opened > FAULTS.length / 2, `${opened} of ${FAULTS.length}`);
  t.ok(forged > FAULTS.length * 0.9, `${forged} of ${FAULTS.length}`);
});
