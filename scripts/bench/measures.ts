// Each measure throws unless the work was really done: a fast run that checked nothing is no result.
import { verify } from "node:crypto";
import type { Report } from "../../reports/report.schema.js";
import type { Capture } from "./capture.js";
import { measureNode } from "./process.js";
import type { Subject } from "./subject.js";

export interface Timing {
  readonly seconds: number;
  readonly peakBytes?: number;
}

function expectCount(what: string, actual: number | undefined, expected: number): void {
  if (actual !== expected) throw new Error(`${what}: expected ${expected}, counted ${actual ?? "none"}`);
}

export function timeBareLoop({ signatures }: Capture): Timing {
  let verified = 0;
  const start = performance.now();
  for (const { key, message, signature } of signatures) if (verify(null, message, key, signature)) verified++;
  const seconds = (performance.now() - start) / 1000;
  expectCount("signatures that the bare loop verified", verified, signatures.length);
  return { seconds };
}

export function timeAudit(command: string, subject: Subject, capture: Capture, withKeys: boolean): Timing {
  const keys = withKeys ? ["--keys", capture.keysFile] : [];
  const run = measureNode([command, "audit", capture.file, "--format", "json", ...keys]);
  if (run.stdout === "") throw new Error(`the audit wrote no report (exit ${run.status})`);
  const { outcome, findings, inputs, clauses } = JSON.parse(run.stdout) as Report;
  const faults = findings.filter(({ level }) => level !== "advisory").map(({ clause }) => clause);
  if (run.status !== 0 || outcome !== "clean" || faults.length > 0) {
    throw new Error(`the audit was not clean: ${[`exit ${run.status}`, outcome, ...faults].join(", ")}`);
  }
  const passes = (clause: string): number | undefined =>
    clauses.find(({ id, party }) => id === clause && party === "client")?.counts.passed;
  expectCount("exchanges that the audit matched", inputs[0]?.matched, capture.exchanges);
  expectCount(
    "signatures that the audit verified",
    passes(subject.signatureClause),
    capture.signatures.length,
  );
  expectCount("messages that the audit opened", passes(subject.openingClause), withKeys ? capture.sealed : 0);
  return run;
}

/** The median time, or the slower of the middle two, and the highest peak. */
export function summarise(timings: readonly Timing[]): Timing {
  const seconds = timings.map((timing) => timing.seconds).sort((a, b) => a - b)[timings.length >> 1]!;
  const peaks = timings.flatMap(({ peakBytes }) => peakBytes ?? []);
  return { seconds, peakBytes: peaks.length > 0 ? Math.max(...peaks) : undefined };
}
