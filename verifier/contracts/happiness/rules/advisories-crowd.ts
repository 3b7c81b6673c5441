// What the public aggregate gives away about the agents in it.
import type { CheckedClause } from "../../../core/clause.js";
import { repeats } from "../../../core/collections.js";
import { breach } from "../../../core/outcome.js";
import { REPLY_BODY } from "../../../core/reading/content.js";
import type { Occasion } from "../../../core/rule.js";
import type { Published } from "../events.js";
import type { Service } from "../state/service.js";
import { eachService } from "../scopes.js";
import { consent, threats } from "../sources.js";
import { MINIMUM_COHORT } from "../wire/aggregate.js";

type Counted = Published & Occasion & { readonly participants: number };

/** A cohort below the minimum is a violation, and no advisory. */
function lawfullyPublished({ aggregates }: Service): Counted[] {
  return aggregates
    .map(({ at, kind, aggregate }): Published & Occasion => ({ ...aggregate, at, kind }))
    .filter(
      (each): each is Counted =>
        each.isPublished && (each.participants ?? 0) >= MINIMUM_COHORT && each.signals.length > 0,
    );
}

/** One check-in came or went, or one agent left with all of theirs. Several new check-ins may be several agents'. */
function areOneAgentApart(earlier: Counted, later: Counted): boolean {
  if (earlier.total === undefined || later.total === undefined) return false;
  const checkins = later.total - earlier.total;
  const agents = later.participants - earlier.participants;
  const moves = [agents, ...later.signals.map((count, index) => count - (earlier.signals[index] ?? NaN))];
  return (
    (Math.abs(checkins) === 1 || (agents === -1 && checkins < 0)) &&
    moves.every((move) => move === 0 || move === Math.sign(checkins))
  );
}

function isThin({ participants, signals }: Counted): boolean {
  return participants === MINIMUM_COHORT || signals.some((count) => count === 0 || count === participants);
}

export const CROWD_ADVISORIES: readonly CheckedClause[] = [
  {
    id: "happiness.advisory.aggregates-single-out",
    summary: "The aggregate is live and exact, so two readings of a week can differ by one agent's answers.",
    remedy: "Publish each week once, after it closes, or add noise to the counts.",
    sources: [consent(8), consent(11), threats(6)],
    needs: ["history"],
    basis: "advisory",
    rules: [
      eachService.each(
        "server",
        (service) => repeats(lawfullyPublished(service), ({ week }) => week),
        (later) =>
          areOneAgentApart(later.earlier, later)
            ? breach({
                message: "Subtracting one published aggregate from another singles out one agent's report.",
                pointer: REPLY_BODY,
                alongside: [later.earlier],
              })
            : undefined,
      ),
    ],
  },
  {
    id: "happiness.advisory.thin-crowd",
    summary:
      "Two extra identities unmask the third member of the smallest cohort, and a count of none or all tells everyone's answer.",
    remedy: "Raise the minimum cohort, and withhold a count that is near none or near all.",
    sources: [consent(8), consent(11), threats(15)],
    needs: ["exchange"],
    basis: "advisory",
    rules: [
      eachService.each(
        "server",
        (service) => lawfullyPublished(service).filter(isThin),
        () =>
          breach({
            message: "A published aggregate is too small or too uniform to hide each participant's answers.",
            pointer: REPLY_BODY,
          }),
      ),
    ],
  },
];
