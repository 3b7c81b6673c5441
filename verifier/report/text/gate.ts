// What a policy or a baseline made of the report.
import type { Gate } from "../../../reports/statement.schema.js";
import { counted, firstFew } from "../../base/words.js";
import { describeWaived, goneFindings } from "../gate/words.js";
import { bullet, type Paint } from "./layout.js";

const MOST_LINES = 12;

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
