// What a policy or a baseline made of the report.
import type { Gate, Standing } from "../../../reports/statement.schema.js";
import { groupBy } from "../../core/collections.js";
import { describeStanding, describeWaivedSignatures } from "../text/gate.js";
import { linksTo, type Entry } from "./entries.js";
import { el, type Content } from "./markup.js";
import { bullets, capitalised, folded, section } from "./parts.js";

const MOST_UNFOLDED = 12;

function listed(title: string, items: readonly Content[]): Content {
  const rest = items.slice(MOST_UNFOLDED);
  return (
    items.length > 0 && [
      el("h3", title),
      bullets(items.slice(0, MOST_UNFOLDED)),
      rest.length > 0 && folded(`${rest.length} more`, bullets(rest)),
    ]
  );
}

/** One line for the findings that share a clause and a standing. */
function having(status: Standing["status"], entries: readonly Entry[]): Content[] {
  const groups = groupBy(entries, ({ finding, standing }) =>
    standing?.status === status
      ? finding.clause + (standing.reason ? `, ${describeStanding(standing)}` : "")
      : undefined,
  );
  return [...groups].map(([text, own]) => [
    own.length > 1 ? "Findings " : "Finding ",
    linksTo(own),
    ` under ${text}`,
  ]);
}

export function gateSection({ passed, reasons, policy, baseline }: Gate, entries: readonly Entry[]): Content {
  if (!policy && !baseline) return undefined;
  const terms = [policy && "a policy", baseline && "a baseline"].filter(Boolean).join(" and ");
  const signatures = (policy?.waived_signatures ?? []).map(describeWaivedSignatures);
  const fixed = (baseline?.fixed ?? []).map(({ party, level, clause, message }) => [
    message,
    " ",
    el("span.note", `${capitalised(party)} ${level} · `, el("code", clause)),
  ]);
  return section(
    "gate",
    "Gate",
    el("p", `This audit was held to ${terms}, and `, el("strong", passed ? "passed" : "did not pass"), "."),
    listed("Why it did not pass", reasons),
    listed("Raised to a failure", having("raised", entries)),
    listed("Waived", [...having("waived", entries), ...signatures]),
    listed("Known from the baseline", having("baseline", entries)),
    listed("Fixed since the baseline", fixed),
  );
}
