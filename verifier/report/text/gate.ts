// What a policy or a baseline made of the report.
import type { Gate, GateBaseline, GoneFinding, WaivedShortfall } from "../../../reports/statement.schema.js";
import { counted, firstFew } from "../../base/words.js";
import { bullet, type Paint } from "./layout.js";

const MOST_LINES = 12;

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

function listed(title: string, lines: readonly string[], paint: Paint): string[] {
  return lines.length ? [paint("bold", title), ...firstFew(lines, MOST_LINES).flatMap(bullet)] : [];
}

/** How many findings the gate lets pass, and why. */
function toleratedFindings({ findings = [] }: Gate): string[] {
  return Object.entries({ waived: "waived", baseline: "known from the baseline" }).flatMap(
    ([status, words]) => {
      const count = findings.filter((each) => each.status === status).length;
      return count ? `${counted(count, "finding is", "findings are")} ${words}.` : [];
    },
  );
}

export function gateSections(gate: Gate, paint: Paint): string[][] {
  const { passed, reasons, policy, baseline } = gate;
  if (!policy && !baseline) return [];
  const tolerated = [...toleratedFindings(gate), ...(policy?.waived_shortfalls ?? []).map(describeWaived)];
  return [
    ...goneFindings(gate).map(([title, lines]) => listed(title, lines, paint)),
    passed
      ? [paint("green", "The gate passed"), ...firstFew(tolerated, MOST_LINES).flatMap(bullet)]
      : listed("The gate did not pass", reasons, paint),
  ];
}
