import type { Report } from "../reports/report.schema.js";
import type { Gate } from "../reports/statement.schema.js";
import { WireproofError } from "./base/errors.js";
import { FORMAT_NAMES, FORMATS, type FormatName } from "./report/formats.js";
import { gateOf } from "./report/gate.js";
import { PLAIN } from "./report/text/layout.js";

export type { FormatName };

/** The report as the command would print it, without colour. By default the gate is that of no policy. */
export async function render(
  format: FormatName,
  report: Report,
  gate: Gate = gateOf(report),
): Promise<string> {
  if (FORMAT_NAMES.includes(format)) return FORMATS[format].render(report, gate, PLAIN);
  throw new WireproofError("usage", `the format must be one of: ${FORMAT_NAMES.join(", ")}`);
}
