import type { Level, Report, ReportInput } from "../../../reports/report.schema.js";
import type { Gate } from "../../../reports/statement.schema.js";
import { gateProblems } from "../gate/decide.js";
import { bullet, counted, firstFew, paragraph, type Paint, type Text, type Tone } from "./layout.js";

const MOST_INPUTS = 3;

const HEADLINES: Record<Gate["exit_code"], [Tone, string]> = {
  0: ["green", "CLEAN"],
  1: ["red", "FAILED"],
  3: ["yellow", "TOO LITTLE EVIDENCE"],
};

/** Such as "3 violations (1 by the client, 2 by the server), 1 warning." */
export function outcomeSentence({ findings, options }: Report): string {
  const at = (level: Level): Report["findings"] => findings.filter((finding) => finding.level === level);
  const violations = at("violation");
  const shares = (["client", "server"] as const)
    .map((party) => ({ party, count: violations.filter((finding) => finding.party === party).length }))
    .filter(({ count }) => count > 0);
  const blame =
    shares.length > 1
      ? `(${shares.map(({ party, count }) => `${count} by the ${party}`).join(", ")})`
      : `by the ${shares[0]?.party}`;
  const none = options.party
    ? `No violation found (only the ${options.party} was judged)`
    : "No violation found";

  const parts = [violations.length ? `${counted(violations.length, "violation")} ${blame}` : none];
  if (at("warning").length) parts.push(counted(at("warning").length, "warning"));
  // The text names each advisory once, however many findings it has.
  const advisories = new Set(at("advisory").map(({ clause }) => clause)).size;
  if (advisories) parts.push(counted(advisories, "advisory", "advisories"));
  return `${parts.join(", ")}.`;
}

function describeInput({ name, exchanges, matched, cut_short }: ReportInput): Text {
  return [
    `${name}:`,
    `${matched} of ${counted(exchanges, "exchange")} judged${cut_short ? ", cut short" : ""}`,
  ];
}

/** A run that passes by a waiver or a baseline is not called clean. */
export function headlineOf({ outcome }: Report, { exit_code, passed, unmet = [] }: Gate): [Tone, string] {
  if (passed && outcome !== "clean") return ["green", "PASSED WITH EXCEPTIONS"];
  // A required clause may have failed on ample evidence, with a finding that the baseline holds.
  if (exit_code === 3 && unmet.length > 0) return ["yellow", "REQUIREMENT NOT MET"];
  return HEADLINES[exit_code];
}

export function outcomeSection(report: Report, gate: Gate, paint: Paint): string[] {
  return [
    `${paint(...headlineOf(report, gate))}  ${outcomeSentence(report)}`,
    ...firstFew(report.inputs.map(describeInput), MOST_INPUTS).flatMap(paragraph),
    ...gateProblems(report, gate).shortfalls.flatMap(bullet),
  ];
}
