// Each run throws unless the work was really done: a fast run that checked nothing is no result.
import { createPublicKey, verify } from "node:crypto";
import type { Report } from "../../reports/report.schema.js";
import { memoise } from "../../verifier/base/memoise.js";
import { toBase64url } from "../../verifier/crypto/encodings.js";
import type { Capture } from "./capture.js";
import { measureNode, type ProcessRun } from "./process.js";
import type { Flaw, Subject } from "./subject.js";

const importKey = memoise((x) => createPublicKey({ format: "jwk", key: { kty: "OKP", crv: "Ed25519", x } }));

function expectCount(what: string, actual: number | undefined, expected: number): void {
  if (actual !== expected) throw new Error(`${what}: expected ${expected}, counted ${actual ?? "none"}`);
}

/** In seconds. Keys are imported and messages built before the clock starts. */
export function timeBareLoop(capture: Capture): number {
  const ready = capture
    .readSignatures()
    .map((each) => ({ ...each, key: importKey(toBase64url(each.publicKey)) }));
  let verified = 0;
  const start = performance.now();
  for (const { key, message, signature } of ready) if (verify(null, message, key, signature)) verified++;
  const seconds = (performance.now() - start) / 1000;
  expectCount("signatures that the bare loop verified", verified, capture.signatures);
  return seconds;
}

/** `command` is what follows `node` and precedes `audit`. */
export function runAudit(
  command: readonly string[],
  subject: Subject,
  capture: Capture,
  withKeys: boolean,
  flaw?: Flaw,
): ProcessRun {
  const keys = withKeys ? ["--keys", capture.keysFile] : [];
  const run = measureNode([...command, "audit", capture.file, "--format", "json", ...subject.flags, ...keys]);
  if (run.stdout === "") throw new Error(`the audit wrote no report (exit ${run.status})`);
  const { outcome, findings, inputs, clauses } = JSON.parse(run.stdout) as Report;
  if (flaw) {
    const [ids, all] =
      flaw === "seals"
        ? [[subject.openingClause], capture.sealed]
        : [subject.signatureClauses, capture.signatures];
    const own = findings.filter(({ clause, party }) => party === "client" && ids.includes(clause));
    const failed = own.reduce((sum, { count }) => sum + count, 0);
    if (failed < 0.75 * all) throw new Error(`the audit found only ${failed} of ${all} wrong`);
    const named = own.filter(({ diagnosis }) => diagnosis).length;
    expectCount("findings with a cause", named, flaw === "one mistake" ? own.length : 0);
    return run;
  }
  const faults = findings.filter(({ level }) => level !== "advisory").map(({ clause }) => clause);
  if (run.status !== 0 || outcome !== "clean" || faults.length > 0) {
    throw new Error(`the audit was not clean: ${[`exit ${run.status}`, outcome, ...faults].join(", ")}`);
  }
  const passes = (...ids: string[]): number =>
    clauses
      .filter(({ id, party }) => ids.includes(id) && party === "client")
      .reduce((sum, { counts }) => sum + counts.passed, 0);
  expectCount("entries that the audit read", inputs[0]?.exchanges, capture.exchanges + capture.unrelated);
  expectCount("exchanges that the audit matched", inputs[0]?.matched, capture.exchanges);
  expectCount("signatures that the audit verified", passes(...subject.signatureClauses), capture.signatures);
  expectCount("messages that the audit opened", passes(subject.openingClause), withKeys ? capture.sealed : 0);
  return run;
}
