import { validate as isReport, type Report } from "../../../reports/report.schema.js";
import { LIMITS } from "../../base/limits.js";
import { isObject } from "../../base/members.js";
import { firstProblem } from "../../base/schema-problem.js";
import { readJson } from "../../formats/files/json-file.js";
import { digestOfSettings } from "../../formats/files/settings-file.js";
import { inputError } from "../../formats/input-error.js";
import { unverifiedReportIn } from "../signing/index.js";
import { upgradedBaseline } from "../upgrade.js";
import type { Baseline } from "./baseline.js";

/** An earlier report, or the path of its report.json, report.dsse.json or report.sigstore.json. */
export type BaselineSource = string | Report;

export async function loadBaseline(source: BaselineSource, label = "baseline"): Promise<Baseline> {
  const name = typeof source === "string" ? source : label;
  const value = typeof source === "string" ? await readJson(source, LIMITS.reportBytes) : source;
  const report = unverifiedReportIn(value, name) ?? value;
  if (isReport(report)) return { report: upgradedBaseline(report), sha256: digestOfSettings(report) };
  const isMarked = isObject(report) && report.format === "wireproof.report/1";
  const cause = isMarked ? firstProblem(isReport) : "give an audit's report.json";
  throw inputError(name, `is not a report that this version can read: ${cause}`);
}
