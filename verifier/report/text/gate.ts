// What a policy or a baseline made of the report.
import type { Gate, GatePolicy, Standing } from "../../../reports/statement.schema.js";
import { bullet, counted, firstFew, type Paint } from "./layout.js";

const MOST_LINES = 12;

export function describeStanding({ status, reason, expires }: Standing): string {
  if (status === "waived") return `waived until ${expires}: ${reason}`;
  return status === "baseline" ? "known from the baseline" : "raised to a failure by the policy";
}

export function describeWaivedSignatures(waiver: GatePolicy["waived_signatures"][number]): string {
  return `Signatures under ${waiver.clause} stay unchecked until ${waiver.expires}: ${waiver.reason}`;
}

function listed(title: string, lines: readonly string[], paint: Paint): string[] {
  return lines.length ? [paint("bold", title), ...firstFew(lines, MOST_LINES).flatMap(bullet)] : [];
}

export function gateSections(
  { passed, reasons, findings = [], policy, baseline }: Gate,
  paint: Paint,
): string[][] {
  if (!policy && !baseline) return [];
  const having = (status: string): number => findings.filter((each) => each.status === status).length;
  const tolerated = [
    ...(having("waived") ? [`${counted(having("waived"), "finding")} waived.`] : []),
    ...(having("baseline") ? [`${counted(having("baseline"), "finding")} known from the baseline.`] : []),
    ...(policy?.waived_signatures ?? []).map(describeWaivedSignatures),
  ];
  const fixed = (baseline?.fixed ?? []).map(({ party, clause, message }) => `${party} ${clause}: ${message}`);
  return [
    listed("Fixed since the baseline", [...new Set(fixed)], paint),
    passed
      ? [paint("green", "The gate passed"), ...firstFew(tolerated, MOST_LINES).flatMap(bullet)]
      : listed("The gate did not pass", reasons, paint),
  ];
}
