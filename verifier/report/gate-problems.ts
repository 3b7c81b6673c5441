// Why a gate fails, besides its findings. A format that left these out could look green on a failed run.
import type { Report } from "../../reports/report.schema.js";
import type { Gate, UnmetDuty } from "../../reports/statement.schema.js";

export interface GateProblems {
  readonly shortfalls: readonly string[];
  readonly complaints: readonly string[];
  readonly unmet: readonly UnmetDuty[];
}

export function gateProblems(report: Report, { shortfalls, policy, unmet = [] }: Gate): GateProblems {
  return { shortfalls: shortfalls ?? report.insufficient, complaints: policy?.complaints ?? [], unmet };
}
