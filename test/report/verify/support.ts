import { outcomeOf } from "../../../verifier/core/shortfalls.js";
import { audit, gate, verify } from "../../../verifier/index.js";
import { generateSigningKey, parsePrivateKey, signReport } from "../../../verifier/report/signing/index.js";

const { privateKey, publicKey } = generateSigningKey();
const issued = new Date("2027-01-15T08:00:00Z");

/** Signs a report, honest or not, with the gate that follows from it, and reproduces it. */
export async function reproduced(report, inputs, options = {}, forgedGate = undefined) {
  const attestation = { report, issued, gate: forgedGate ?? (await gate(report, { issued })) };
  const content = signReport(attestation, parsePrivateKey(privateKey, "key"));
  const { verified, reproduction } = await verify({
    report: { name: "signed", content },
    key: { name: "key", content: publicKey },
    inputs,
    reproduce: true,
    ...options,
  });
  return { verified, ...reproduction };
}

export async function audited(content, options) {
  const inputs = [content].flat().map((each, index) => ({ name: `capture-${index}`, content: each }));
  return { inputs, report: await audit({ ...options, inputs }) };
}

/** As a careful forger would: the counts, verdicts and outcome follow the new findings. */
export function withFindings(report, findings) {
  const clauses = report.clauses.map((row) => {
    const own = findings.filter(({ clause, party }) => clause === row.id && party === row.party);
    const sum = (level) => own.reduce((total, each) => total + (each.level === level ? each.count : 0), 0);
    const counts = { ...row.counts, violated: sum("violation"), warned: sum("warning") };
    if (counts.violated === row.counts.violated && counts.warned === row.counts.warned) return row;
    const open = counts.passed ? "pass" : counts.undecided ? "inconclusive" : "unexercised";
    return { ...row, counts, verdict: counts.violated ? "fail" : counts.warned ? "inconclusive" : open };
  });
  const outcome = outcomeOf(findings, report.shortfalls);
  return { ...report, findings, clauses, outcome };
}
