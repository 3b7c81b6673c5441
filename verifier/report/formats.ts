import type { Report } from "../../reports/report.schema.js";
import type { Gate } from "../../reports/statement.schema.js";
import { usageError } from "../base/errors.js";
import { toJson } from "../base/inert.js";
import type { FullReport } from "../core/verdicts.js";
import { gateOf } from "./gate/decide.js";
import type { Invocation } from "./invocation.js";
import { renderText } from "./text/index.js";
import { PLAIN, type Paint } from "./text/layout.js";
import { upgraded, upgradedGate } from "./upgrade.js";

export interface Format {
  /** Its name in the --out folder, if it is written there, and how such a file begins in every release. */
  readonly file?: { readonly name: string; readonly mark: RegExp };
  /**
   * A function of the report and the gate alone, except that a format without a file repeats what was `given` in its next
   * step. A format with much code loads it here, on demand.
   */
  readonly render: (report: Report, gate: Gate, paint: Paint, given?: Invocation) => string | Promise<string>;
}

/** For a format that interprets a report, which may be an earlier version's. */
function ofAnyVersion<Output>(
  write: (report: FullReport, gate: Gate, paint: Paint, given?: Invocation) => Output,
): (report: Report, gate: Gate, paint: Paint, given?: Invocation) => Output {
  return (report, gate, ...rest) => write(upgraded(report), upgradedGate(gate), ...rest);
}

export const FORMATS = {
  text: { render: ofAnyVersion(renderText) },
  json: { file: { name: "report.json", mark: /^\{\s*"format":\s*"wireproof\.report\// }, render: toJson },
  html: {
    file: {
      name: "report.html",
      mark: /^<!doctype html>\s*<html[^>]*>\s*<head>(\s*<meta [^>]*>)*\s*<title>[^<]* wireproof audit report</,
    },
    render: ofAnyVersion(async (report, gate) => (await import("./html/index.js")).renderHtml(report, gate)),
  },
  sarif: {
    file: {
      name: "report.sarif",
      mark: /^\{[^{]*\{\s*"tool":\s*\{\s*"driver":\s*\{\s*"name":\s*"wireproof"/,
    },
    render: ofAnyVersion(async (report, gate) =>
      (await import("./sarif/index.js")).renderSarif(report, gate),
    ),
  },
  junit: {
    file: { name: "report.junit.xml", mark: /^<\?xml [^>]*>\s*<testsuites name="wireproof audit"/ },
    render: ofAnyVersion(async (report, gate) =>
      (await import("./junit-audit.js")).renderJunit(report, gate),
    ),
  },
  markdown: {
    render: ofAnyVersion(async (report, gate, _, given) =>
      (await import("./markdown/index.js")).renderMarkdown(report, gate, given),
    ),
  },
} satisfies Record<FormatName, Format>;

export type FormatName = "text" | "json" | "html" | "sarif" | "junit" | "markdown";

export const FORMAT_NAMES = Object.keys(FORMATS);

/** The report as the command would print it, without colour. By default the gate is that of no policy. */
export async function render(
  format: FormatName,
  report: Report,
  gate: Gate = gateOf(report),
): Promise<string> {
  if (FORMAT_NAMES.includes(format)) return FORMATS[format].render(report, gate, PLAIN);
  throw usageError(`the format must be one of: ${FORMAT_NAMES.join(", ")}`);
}
