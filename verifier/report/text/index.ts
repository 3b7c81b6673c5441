import type { Report } from "../../../reports/report.schema.js";
import type { Gate } from "../../../reports/statement.schema.js";
import { advisorySections } from "./advisories.js";
import { coverageSections } from "./coverage.js";
import { findingSections } from "./findings.js";
import { bullet, page, type Paint } from "./layout.js";
import { outcomeSection } from "./outcome.js";

export function renderText(report: Report, gate: Gate, paint: Paint): string {
  const { findings, notes } = report;
  return page([
    outcomeSection(report, gate, paint),
    ...findingSections(findings, paint),
    ...advisorySections(findings, paint),
    notes.length ? [paint("bold", "Notes"), ...notes.flatMap(bullet)] : [],
    ...coverageSections(report, paint),
  ]);
}
