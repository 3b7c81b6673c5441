// SARIF 2.1.0, within what GitHub code scanning accepts.
import { hash } from "node:crypto";
import type { Location, Log, Result } from "sarif";
import type { Evidence, Report } from "../../../reports/report.schema.js";
import type { Gate } from "../../../reports/statement.schema.js";
import { groupBy } from "../../base/collections.js";
import { toJson } from "../../base/inert.js";
import { counted } from "../../base/words.js";
import type { FullReport } from "../../core/verdicts.js";
import { agentsSummary } from "../agents.js";
import { goneFindings } from "../gate/words.js";
import { headlineOf } from "../headline.js";
import { recorderNotes, scopeLines } from "../scope.js";
import { alertsOf, LEVELS, rulesFor, runAlert, type Alert } from "./alerts.js";
import { artifactAt, plainMessage } from "./syntax.js";

const SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

/** GitHub shows no more. */
export const MOST_RESULTS = 5_000;
const MOST_PLACES = 10;

function lineIn(input: string, startLine: number): Location {
  return { physicalLocation: { artifactLocation: artifactAt(input), region: { startLine } } };
}

function locationOf({ input, line, locator, exchange, pointer }: Evidence): Location {
  const message = plainMessage([locator, `exchange ${exchange}`, pointer].filter(Boolean).join(", "));
  return { ...lineIn(input, line), message };
}

/** GitHub annotates one place: the earliest where the fault shows. It shows another only if the message links to it. */
function placed({ lines, evidence }: Alert, { inputs }: Report): Result {
  const first = evidence.find(({ offending }) => offending) ?? evidence[0];
  const others = evidence.filter((place) => place !== first).slice(0, MOST_PLACES - 1);
  const links = others.map(({ exchange }, index) => `[exchange ${exchange}](${index + 1})`);
  return {
    message: {
      text: plainMessage(...lines).text + (links.length > 0 ? `\nsee also: ${links.join(", ")}` : ""),
    },
    // A result without a location is not shown at all.
    locations: [first ? locationOf(first) : lineIn(inputs[0]?.name ?? "-", 1)],
    ...(others.length > 0 && {
      relatedLocations: others.map((place, index) => ({ id: index + 1, ...locationOf(place) })),
    }),
  };
}

/** Alerts of one cause, such as two clients with the same fault, are numbered in order. */
function resultsOf(alerts: readonly Alert[], report: Report): Result[] {
  return [...groupBy(alerts, ({ cause }) => cause)].flatMap(([cause, alike]) => {
    const digest = hash("sha256", cause).slice(0, 16);
    return alike.map((alert, index) => ({
      ruleId: alert.rule,
      level: alert.level,
      ...placed(alert, report),
      ...(alert.severity && { properties: { severity: alert.severity } }),
      // GitHub's upload action computes primaryLocationLineHash from the file, and warns of any other.
      partialFingerprints: { "wireproofCause/v1": `${digest}:${index + 1}` },
      // Every result has this member, or none may (3.27.23).
      suppressions:
        alert.waiver === undefined
          ? []
          : [{ kind: "external", status: "accepted", justification: plainMessage(alert.waiver).text }],
    }));
  });
}

function withinLimit(alerts: readonly Alert[]): readonly Alert[] {
  if (alerts.length <= MOST_RESULTS) return alerts;
  const kept = LEVELS.flatMap((level) => alerts.filter((alert) => alert.level === level));
  const left = kept.splice(MOST_RESULTS - 1);
  const text = `${counted(left.length, "more result")} did not fit in this file.`;
  return [runAlert("wireproof.report.overflow", left[0]?.level ?? "note", text, ""), ...kept];
}

export function renderSarif(report: FullReport, gate: Gate): string {
  const alerts = withinLimit(alertsOf(report, gate));
  const rules = rulesFor(new Set(alerts.map(({ rule }) => rule)), report);
  const digests = new Map(report.inputs.map(({ name, sha256 }) => [artifactAt(name).uri, sha256]));
  const gone = goneFindings(gate).flatMap(([title, lines]) => lines.map((line) => `${title}: ${line}`));
  const agents = report.agents?.length ? [agentsSummary(report).join(" ")] : [];
  const notes = [...scopeLines(report, gate), ...recorderNotes(report), ...agents, ...report.notes, ...gone];
  const { title, sentence } = headlineOf(report, gate);
  const invocation = {
    // The audit ran, whatever it found.
    executionSuccessful: true,
    exitCode: gate.exit_code,
    exitCodeDescription: `${title}: ${sentence}`,
    toolExecutionNotifications: notes.map((note) => ({
      level: "note" as const,
      message: plainMessage(note),
    })),
  };
  return toJson({
    $schema: SCHEMA,
    version: "2.1.0",
    runs: [
      {
        tool: { driver: { name: report.tool.name, semanticVersion: report.tool.version, rules } },
        invocations: [invocation],
        artifacts: [...digests].map(([uri, sha256]) => ({
          location: { uri },
          hashes: { "sha-256": sha256 },
        })),
        results: resultsOf(alerts, report),
      },
    ],
  } satisfies Log);
}
