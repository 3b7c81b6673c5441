// What was audited, when and for whom, as plain text. Each format makes it inert in its own way.
import type { Report, ReportScope } from "../../reports/report.schema.js";
import type { Gate } from "../../reports/statement.schema.js";
import { firstFew } from "./text/layout.js";

const MOST_LISTED = 6;

/** The JSON format has no gate, so the command puts the policy's name in the report too. */
export function namingPolicy<Full extends Report>(report: Full, { policy }: Gate): Full {
  const { scope } = report;
  return scope && policy?.name !== undefined ? { ...report, scope: { ...scope, policy: policy.name } } : report;
}

/** Such as "2026-10-15 03:50:00 to 04:10:09 UTC". */
function periodText({ from, to }: NonNullable<ReportScope["period"]>): string {
  const [first = "", last = ""] = [from, to].map((time) => time.replace("T", " ").replace(/(\.\d+)?Z$/, ""));
  const day = first.slice(0, first.indexOf(" ") + 1);
  return `${first}${first === last ? "" : ` to ${last.replace(day, "")}`} UTC`;
}

export function originsOf({ scope }: Report): string[] {
  return firstFew([...new Set(scope?.origins.map(({ origin }) => origin))], MOST_LISTED);
}

export function periodOf({ scope }: Report): string | undefined {
  return scope?.period && periodText(scope.period);
}

/** Labelled facts, without those that the report lacks. The recorders are told with the inputs. */
export function scopeFacts(report: Report, gate: Gate): [label: string, text: string][] {
  const { scope, about, options } = report;
  const callers = options.callers && firstFew(options.callers, MOST_LISTED).join(", ");
  const ambiguities = scope?.ambiguities && firstFew(scope.ambiguities, MOST_LISTED).join("; ");
  const facts = {
    Service: originsOf(report).join(", "),
    Period: periodOf(report),
    Narrowed: callers && `To ${callers}. It says nothing of other agents, or of the service as a whole.`,
    Policy: gate.policy?.name ?? scope?.policy,
    Ambiguous: ambiguities && `The profile leaves open, and every reading was accepted: ${ambiguities}.`,
    Auditor: about?.auditor,
    Client: about?.client,
    Scope: about?.scope,
    Build: about?.build,
    Provenance: about?.provenance,
  };
  return Object.entries(facts).flatMap(([label, text]) => (text ? [[label, text.replace(/\s*\n\s*/g, " ")]] : []));
}
