// GitHub shows an alert only if its rule has both descriptions and help.
import type { ReportingDescriptor } from "sarif";
import type { Report } from "../../../reports/report.schema.js";
import { plainMessage } from "./syntax.js";

const RUN_RULES = {
  "wireproof.gate.evidence": {
    summary: "The inputs hold enough evidence for a verdict.",
    help: "A run that checked too little does not pass. The text report names the flag that would check the most.",
  },
  "wireproof.gate.duty": {
    summary: "Each duty that the policy requires, or that passed in the baseline, passes.",
    help: "Capture traffic that exercises the clause. `wireproof explain CLAUSE` gives the evidence that it needs.",
  },
  "wireproof.gate.policy": {
    summary: "The policy names real clauses, and each of its waivers is in date and in use.",
    help: "Correct the name, or renew or remove the waiver.",
  },
  "wireproof.report.overflow": {
    summary: "The results fit in one upload.",
    help: "The least grave results were left out. The JSON report has them all.",
  },
};

export type RunRule = keyof typeof RUN_RULES;

function rule(id: string, summary: string, help: readonly string[]): ReportingDescriptor {
  const [tag = id] = id.split(".");
  return {
    id,
    shortDescription: plainMessage(summary),
    fullDescription: plainMessage(summary),
    help: plainMessage(...help),
    properties: { tags: [tag] },
  };
}

function clauseRule(id: string, summary: string, sources: readonly string[]): ReportingDescriptor {
  return rule(id, summary, [
    summary,
    `In the contract: ${sources.join(", ")}`,
    `More: wireproof explain ${id}`,
  ]);
}

export function rulesFor(ids: ReadonlySet<string>, { clauses, findings }: Report): ReportingDescriptor[] {
  const rules = [
    // An advisory has no row, so its finding must describe it.
    ...findings.map(({ clause, message, sources }) => clauseRule(clause, message, sources)),
    ...clauses.map(({ id, summary, sources }) => clauseRule(id, summary, sources)),
    ...Object.entries(RUN_RULES).map(([id, { summary, help }]) => rule(id, summary, [help])),
  ];
  return [...new Map(rules.map((each) => [each.id, each])).values()].filter(({ id }) => ids.has(id));
}
