import type { ClauseResult, Finding, Report } from "../../reports/report.schema.js";

export function row(changes: Partial<ClauseResult> = {}): ClauseResult {
  const counts = { passed: 1, violated: 0, warned: 0, undecided: 0 };
  return {
    id: "toy.a.b",
    party: "server",
    summary: "A duty.",
    sources: ["/v"],
    verdict: "pass",
    counts,
    passed_on: ["read"],
    ...changes,
  };
}

export function finding(changes: Partial<Finding> = {}): Finding {
  return {
    clause: "toy.a.b",
    sources: ["/v"],
    level: "violation",
    party: "server",
    message: "It broke.",
    caller: "",
    callers: [],
    occasions: ["read"],
    count: 1,
    evidence: [{ input: "a.har", exchange: 3, line: 40, pointer: "/response/status" }],
    ...changes,
  };
}

export const PREMISE = {
  name: "no-gaps",
  statement: "Nothing is missing.",
  otherwise: "A write went unrecorded.",
  remedy: "Vouch for it.",
};

export function unproven(changes: Partial<Finding> = {}): Finding {
  return finding({
    level: "warning",
    unproven: true,
    doubt: "Not all is shown.",
    premises: [PREMISE],
    ...changes,
  });
}

export function recorder(changes = {}) {
  return { input: "a.har", exchanges: 5, damaged: 0, habits: [], summary: "It left no sign.", ...changes };
}

export function report(changes: Partial<Report> = {}): Report {
  return {
    format: "wireproof.report/1",
    outcome: "clean",
    insufficient: changes.shortfalls?.map(({ reason }) => reason) ?? [],
    shortfalls: [],
    recorders: [],
    notes: [],
    tool: { name: "wireproof", version: "0.0.0" },
    options: { coverage: "undeclared", engine: "fast", keys: false, origins: [] },
    contracts: [{ name: "toy", title: "Toy", sha256: "0".repeat(64), matched: 5 }],
    inputs: [{ name: "a.har", sha256: "1".repeat(64), exchanges: 6, matched: 5, cut_short: false }],
    clauses: [row()],
    findings: [],
    statistics: {},
    ...changes,
  };
}
