import { validate as isReport, type Report } from "../../../reports/report.schema.js";
import { firstProblem } from "../../base/schema-problem.js";
import { isRecord } from "../../capture/har.js";
import { inputError } from "../../capture/input-error.js";
import { LIMITS } from "../../capture/limits.js";
import { readJson } from "../../files/json-file.js";
import { digestOfSettings } from "../../files/settings-file.js";
import { unverifiedReportIn } from "../signing/statement.js";
import type { Baseline } from "./baseline.js";

/** An earlier report, or the path of its report.json or report.dsse.json. */
export type BaselineSource = string | Report;

export async function loadBaseline(source: BaselineSource): Promise<Baseline> {
  const name = typeof source === "string" ? source : "baseline";
  const value = typeof source === "string" ? await readJson(source, LIMITS.reportBytes) : source;
  const report = unverifiedReportIn(value, name) ?? value;
  if (isReport(report)) return { report, sha256: digestOfSettings(report) };
  const isMarked = isRecord(report) && report.format === "wireproof.report/1";
  const cause = isMarked ? firstProblem(isReport) : "give an audit's report.json";
  throw inputError(name, undefined, `is not a report that this version can read: ${cause}`);
}
