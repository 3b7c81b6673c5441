import type { Report } from "../../reports/report.schema.js";
import type { Gate } from "../../reports/statement.schema.js";
import { toJson } from "./json.js";
import { renderText } from "./text/index.js";
import type { Paint } from "./text/layout.js";

export interface Format {
  /** Its name in the --out folder, if it is written there. */
  readonly file?: string;
  /** A function of the report and the gate alone. A format with much code loads it here, on demand. */
  render(report: Report, gate: Gate, paint: Paint): string | Promise<string>;
}

export const FORMATS = {
  text: { render: renderText },
  json: { file: "report.json", render: toJson },
  html: {
    file: "report.html",
    render: async (report, gate) => (await import("./html/index.js")).renderHtml(report, gate),
  },
  sarif: {
    file: "report.sarif",
    render: async (report, gate) => (await import("./sarif/index.js")).renderSarif(report, gate),
  },
  junit: {
    file: "report.junit.xml",
    render: async (report, gate) => (await import("./junit-audit.js")).renderJunit(report, gate),
  },
} satisfies Record<FormatName, Format>;

export type FormatName = "text" | "json" | "html" | "sarif" | "junit";

export const FORMAT_NAMES = Object.keys(FORMATS);
