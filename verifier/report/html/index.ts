// The report as one page that needs no other file, no network and no script.
import { hash } from "node:crypto";
import { readFileSync } from "node:fs";
import type { Gate } from "../../../reports/statement.schema.js";
import { capitalised } from "../../base/words.js";
import type { FullReport } from "../../core/verdicts.js";
import { agentsSection } from "./agents.js";
import { basisSection } from "./basis.js";
import { clausesSection, coverage } from "./clauses.js";
import { entriesOf } from "./entries.js";
import { findingsSection } from "./findings.js";
import { el, element, embedded, type Anchor, type Content, type Markup } from "./markup.js";
import { blame, gateSection, headline, nextSection, outcome } from "./overview.js";
import { bullets, link } from "./parts.js";

const STYLES = ["base.css", "overview.css", "findings.css", "tables.css", "print.css"];

/** The build copies the folder beside the bundle. A browser hashes the text with LF, whatever Git checked out. */
function asset(name: string): string {
  return readFileSync(new URL(`page/${name}`, import.meta.url), "utf8").replaceAll("\r\n", "\n");
}

function hashSource(source: string): string {
  return `'sha256-${hash("sha256", source, "base64")}'`;
}

function head(title: string, style: string, script: string): Markup {
  const policy = [
    "default-src 'none'",
    `style-src ${hashSource(style)}`,
    `script-src ${hashSource(script)}`,
    "base-uri 'none'",
    "form-action 'none'",
    "require-trusted-types-for 'script'",
  ];
  return el(
    "head",
    element("meta", { charset: "utf-8" }),
    element("meta", { "http-equiv": "Content-Security-Policy", content: policy.join("; ") }),
    element("meta", { name: "viewport", content: "width=device-width, initial-scale=1" }),
    el("title", title),
    embedded("style", style),
  );
}

export function renderHtml(report: FullReport, gate: Gate): string {
  const entries = entriesOf(report, gate);
  const sections: [Anchor, Content][] = [
    ["findings", findingsSection(report, entries)],
    ["gate", gateSection(report, gate, entries)],
    ["agents", agentsSection(report, entries)],
    ["clauses", clausesSection(report, entries)],
    ["basis", basisSection(report, gate)],
  ];
  const links = sections.map(([anchor, content]) => content && link(anchor, capitalised(anchor)));
  const script = asset("filters.js");
  const page = element(
    "html",
    { lang: "en" },
    head(`${headline(report, gate)} · wireproof audit report`, STYLES.map(asset).join(""), script),
    el(
      "body",
      el("header", el("p", el("b", "wireproof"), " audit report"), el("nav", links)),
      el(
        "main",
        outcome(report, gate, entries),
        el("div.overview", blame(report, entries), coverage(report)),
        nextSection(report, gate),
        report.notes.length > 0 && el("section", el("h2", "Notes"), bullets(report.notes)),
        sections.map(([, content]) => content),
      ),
      embedded("script", script),
    ),
  );
  return `<!doctype html>\n${page.source}\n`;
}
