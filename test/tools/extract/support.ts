import { join } from "node:path";
import { auditWithoutCauses } from "../../../verifier/audit.js";
import { Draft } from "../../../verifier/tools/extract/file.js";
import { extract } from "../../../verifier/tools/extract/index.js";

/** All that a report judges, without the positions, which an extract changes. */
function judgementsOf({ outcome, clauses, findings, insufficient }) {
  return {
    outcome,
    clauses,
    shortfalls: insufficient.length,
    findings: findings.map(({ clause, party, level, message, caller, count }) => [
      clause,
      party,
      level,
      message,
      caller,
      count,
    ]),
  };
}

let made = 0;

/** `audited` is the inputs' report, if the caller has it already. */
export async function assertSameVerdicts(t, folder, inputs, options = {}, audited = undefined) {
  const draft = new Draft(join(folder, `${++made}.har`));
  const result = await extract({ ...options, inputs }, draft);
  const [source, copy] = [
    audited ?? (await auditWithoutCauses({ ...options, inputs })),
    await auditWithoutCauses({ ...options, inputs: [draft.path] }),
  ];
  t.equal(
    JSON.stringify(judgementsOf(copy), null, 1),
    JSON.stringify(judgementsOf(source), null, 1),
    "the same verdicts",
  );
  t.strictSame(result.changed, []);
  return { ...result, path: draft.path, report: copy };
}
