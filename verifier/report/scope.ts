// What was audited, when and for whom, as plain text. Each format makes it inert in its own way.
import type { Report, ReportScope } from "../../reports/report.schema.js";
import type { Gate } from "../../reports/statement.schema.js";
import { counted, firstFew } from "../base/words.js";

const MOST_LISTED = 6;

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

export function judgedText({
  matched,
  exchanges,
}: Pick<Report["inputs"][number], "matched" | "exchanges">): string {
  return `${matched} of ${counted(exchanges, "exchange")} judged`;
}
