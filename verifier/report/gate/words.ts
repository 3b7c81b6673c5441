// What a finished gate has to say, in plain words for the formats to lay out.
import type { Shortfall } from "../../../reports/report.schema.js";
import type {
  Gate,
  GateBaseline,
  GoneFinding,
  UnmetDuty,
  WaivedShortfall,
} from "../../../reports/statement.schema.js";
import { EXIT } from "../../base/exit-codes.js";
import type { FullReport } from "../../core/verdicts.js";
import { judgedFindings } from "../findings.js";
import { reasonsFor } from "./decide.js";
import { unwaived } from "./waivers.js";

/** The report's shortfalls, as far as the policy does not waive them. */
export function openShortfalls({ shortfalls }: FullReport, { policy }: Gate): Shortfall[] {
  return unwaived(shortfalls, policy?.waived_shortfalls ?? []);
}

/** Why a gate does not pass, besides its failing findings. A format that left these out could look green on such a run. */
interface GateProblems {
  readonly unproven: readonly string[];
  /** Each with the name by which a policy can waive it. */
  readonly shortfalls: readonly string[];
  readonly complaints: readonly string[];
  readonly unmet: readonly UnmetDuty[];
  /** The shortfalls that would be among them without the policy. */
  readonly waived: readonly WaivedShortfall[];
}

export function gateProblems(report: FullReport, gate: Gate): GateProblems {
  const { shortfalls = report.insufficient, policy, unmet = [] } = gate;
  // A stored gate has only the reasons, and some of them are no shortfall of the report.
  const named = new Map(
    openShortfalls(report, gate).map(({ name, reason }) => [reason, `${reason} (${name})`]),
  );
  return {
    unproven: reasonsFor(EXIT.tooLittleEvidence, judgedFindings(report, gate)),
    shortfalls: shortfalls.map((reason) => named.get(reason) ?? reason),
    complaints: policy?.complaints ?? [],
    unmet,
    waived: policy?.waived_shortfalls ?? [],
  };
}

export function describeWaived({ shortfall, clause, expires, reason }: WaivedShortfall): string {
  return `The shortfall ${shortfall}${clause ? ` under ${clause}` : ""} is waived until ${expires}: ${reason}`;
}

function describeGone({ party, clause, message, occasions }: GoneFinding): string {
  const kinds = occasions?.filter(Boolean) ?? [];
  const unknown =
    occasions?.length === 0 ? " The earlier report does not say on what kind of occasion it showed." : "";
  return `${party} ${clause}: ${message}${kinds.length > 0 ? ` Not shown to pass on: ${kinds.join(", ")}.` : unknown}`;
}

/** The baseline's findings that are gone, and the duties that its other findings hide, by heading. */
export function goneFindings(
  { baseline }: { baseline?: Omit<GateBaseline, "sha256"> },
  since = "the baseline",
): [string, string[]][] {
  const described = (gone: readonly GoneFinding[] = []): string[] => [...new Set(gone.map(describeGone))];
  return [
    [`Fixed since ${since}`, described(baseline?.fixed)],
    ["Not tried again, so not known to be fixed", described(baseline?.not_tried_again)],
    [
      "Required, and not checked while a known fault stands",
      baseline?.hidden?.map(({ party, clause }) => `${party} ${clause}`) ?? [],
    ],
  ];
}
