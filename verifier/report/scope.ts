// What was audited, when and for whom, as plain text. Each format makes it inert in its own way.
import type { RecorderResult, Report, ReportInput, ReportScope } from "../../reports/report.schema.js";
import type { Gate } from "../../reports/statement.schema.js";
import { groupBy } from "../base/collections.js";
import { counted, firstFew } from "../base/words.js";
import type { FullReport } from "../core/verdicts.js";

const MOST_LISTED = 6;
const MOST_RECORDINGS = 12;

/** The JSON format has no gate, so the command puts the policy's name in the report too. */
export function namingPolicy<Full extends Report>(report: Full, { policy }: Gate): Full {
  const { scope } = report;
  return scope && policy?.name !== undefined
    ? { ...report, scope: { ...scope, policy: policy.name } }
    : report;
}

/** Such as "2026-10-15 03:50 to 04:10 UTC". */
function periodText({ from, to }: NonNullable<ReportScope["period"]>): string {
  const [first = "", last = ""] = [from, to].map((time) => time.replace("T", " ").replace(/:[\d.]+Z$/, ""));
  const day = first.slice(0, first.indexOf(" ") + 1);
  return `${first}${first === last ? "" : ` to ${last.replace(day, "")}`} UTC`;
}

/** Labelled facts, without those that the report lacks. The recorders are told with the inputs. */
export function scopeFacts({ scope, about, options }: Report, gate: Gate): [label: string, text: string][] {
  const callers = options.callers && firstFew(options.callers, MOST_LISTED).join(", ");
  const ambiguities = scope?.ambiguities && firstFew(scope.ambiguities, MOST_LISTED).join("; ");
  const facts = {
    Service: firstFew([...new Set(scope?.origins.map(({ origin }) => origin))], MOST_LISTED).join(", "),
    Period: scope?.period && periodText(scope.period),
    Narrowed: callers && `To ${callers}. It says nothing of other agents, or of the service as a whole.`,
    Policy: gate.policy?.name ?? scope?.policy,
    Ambiguous: ambiguities && `The profile leaves open, and every reading was accepted: ${ambiguities}.`,
    Auditor: about?.auditor,
    Client: about?.client,
    Scope: about?.scope,
    Build: about?.build,
    Provenance: about?.provenance,
  };
  return Object.entries(facts).flatMap(([label, text]) =>
    text ? [[label, text.replace(/\s*\n\s*/g, " ")]] : [],
  );
}

export function scopeLines(report: Report, gate: Gate): string[] {
  return scopeFacts(report, gate).map(([label, text]) => `${label}: ${text}`);
}

export function judgedText({ matched, exchanges }: ReportInput): string {
  return `${matched} of ${counted(exchanges, "exchange")} judged`;
}

/** Recordings that fared alike share a line. */
function recorderLines(recorders: readonly RecorderResult[]): string[] {
  const alike = groupBy(recorders, ({ summary }) => summary);
  const lines = [...alike].map(([summary, own]) => {
    const numbers = own.flatMap(({ recording }) => (recording ? String(recording) : []));
    if (alike.size === 1 || numbers.length === 0) return summary;
    return `Recording${numbers.length > 1 ? "s" : ""} ${firstFew(numbers, MOST_RECORDINGS).join(", ")}: ${summary}`;
  });
  return firstFew(lines, MOST_RECORDINGS);
}

/** What was made of each input's recorders, by the input's name. */
export function recorderLinesByInput({ recorders }: FullReport): Map<string, string[]> {
  const byInput = groupBy(recorders, ({ input }) => input);
  return new Map([...byInput].map(([input, own]) => [input, recorderLines(own)]));
}

/** For the formats that have no list of inputs. */
export function recorderNotes(report: FullReport): string[] {
  return [...recorderLinesByInput(report)].flatMap(([input, lines]) =>
    lines.map((line) => `${input}: ${line}`),
  );
}
