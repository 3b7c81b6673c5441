import { named, pointerTo } from "../../../base/members.js";
import { parseDate } from "../../../base/time.js";
import {
  breach,
  ourReading,
  PASS,
  passedAmid,
  passedOn,
  RIGHT_ELSEWHERE,
  type Outcome,
  type Rule,
} from "../../../contract.js";
import { REPLY_BODY, REQUEST_URL, STATUS } from "../../common/reading/content.js";
import { describe, describeStatus } from "../../common/reading/describe.js";
import type { Topic } from "../../common/topic.js";
import { unlocated } from "../../common/undecided.js";
import { isMonday } from "../constructions/week.js";
import { eachCall, eachService } from "../scopes.js";
import { claim, consent, threats } from "../sources.js";
import type { AggregateRead } from "../state/recount.js";
import type { Service } from "../state/service.js";
import { forbiddenIn, unlistedIn } from "../wire/aggregate-content.js";
import { MINIMUM_COHORT, TOO_FEW, TOTAL_NAME, type Aggregate } from "../wire/aggregate.js";
import type { Call } from "../wire/call.js";
import { onSuccess, requests } from "./shared.js";

const COHORT_NOT_MET = "minimum_cohort_not_met";
const SMALL_COHORT = "of a small cohort";
const WEEK_IMPLIED = ourReading(
  "The contract shows `week` as a date, and only implies that it names a Monday and picks that week.",
);
const MEANING_UNKNOWN = ourReading(
  "The contract leaves member names open, so this member may be one that it allows.",
);

function onAggregate(
  isPublished: boolean,
  check: (aggregate: Aggregate, call: Call) => Outcome | undefined,
): Rule {
  return onSuccess(["aggregate"], (call) =>
    call.aggregate?.isPublished === isPublished ? check(call.aggregate, call) : undefined,
  );
}

function judgeWeekParameter(call: Call): Outcome {
  const week = call.parameter("week");
  if (week === undefined)
    return breach({
      message: "The client asked for an aggregate without a `week`.",
      pointer: REQUEST_URL,
      given: [WEEK_IMPLIED],
    });
  const details = { observed: describe(week), pointer: REQUEST_URL };
  if (parseDate(week) === undefined)
    return breach({
      ...details,
      message: "The client asked for a `week` that is no date.",
      expected: "YYYY-MM-DD",
    });
  return isMonday(week)
    ? PASS
    : breach({
        ...details,
        message: "The client asked for a `week` that is not a Monday.",
        given: [WEEK_IMPLIED],
      });
}

/** The reads of a week that was withheld although somebody had contributed to it. */
function withheldCohorts({ aggregates, recount, gate, statedOwners }: Service): AggregateRead[] {
  const [stated] = statedOwners;
  return aggregates.filter((read) => {
    const { isPublished, week } = read.aggregate;
    return !isPublished && week !== undefined && recount.hasContributor(read, gate().owner ?? stated);
  });
}

function judgeCohort({ participants, total }: Aggregate): Outcome {
  // Each participant contributed at least once, so the total bounds them.
  const tooFew = [participants, total].find((count) => count && count.value < MINIMUM_COHORT);
  if (!tooFew) return participants ? PASS : unlocated("The number of participants");
  return breach({
    message: "An aggregate was published for fewer than three agents.",
    expected: `at least ${MINIMUM_COHORT}`,
    observed: `${tooFew.value}`,
    pointer: pointerTo(tooFew),
    circumstances: [SMALL_COHORT],
  });
}

function judgeUnpublished(
  { total, participants, signals, splits, otherIntegers }: Aggregate,
  { members, status, exchange }: Call,
): Outcome {
  // A week with three participants would be published, so a 3 under a vaguer name may be the minimum.
  const mayBeMinimum = participants?.value === MINIMUM_COHORT && !/particip/i.test(participants.name);
  const count = total ?? (mayBeMinimum ? undefined : participants) ?? signals[0] ?? splits[0];
  const reason = named(members, "reason");
  if (count)
    return breach({
      message: "An unpublished aggregate holds counts.",
      pointer: pointerTo(count),
      isSurplus: true,
    });
  if (named(members, "published")?.value !== false) {
    return reason || otherIntegers.length === 0
      ? breach({
          message: "An aggregate without counts does not say `published` false.",
          remedy: "Add `published` false to the reply for a week that is withheld.",
          pointer: REPLY_BODY,
        })
      : unlocated("The `published` flag");
  }
  if (reason?.value !== COHORT_NOT_MET) {
    const values = { expected: `"${COHORT_NOT_MET}"`, observed: describe(reason?.value) };
    return breach({
      ...values,
      message: "An unpublished aggregate has the wrong `reason`.",
      pointer: reason ? pointerTo(reason) : REPLY_BODY,
      // Sanitisers take a `reason` for free text.
      given: [!/^[a-z_ ]+$/i.test(String(reason?.value ?? "")) && RIGHT_ELSEWHERE],
    });
  }
  if (exchange && status !== 200) return wrongStatus(status, undefined);
  const other = participants ?? otherIntegers[0];
  return other
    ? breach({
        message: "An unpublished aggregate holds a number that may be a count.",
        pointer: pointerTo(other),
        isSurplus: true,
        given: [MEANING_UNKNOWN],
      })
    : PASS;
}

function wrongStatus(status: number, code: string | undefined): Outcome {
  return breach({
    message: "A week below the minimum cohort was not answered with 200.",
    expected: "HTTP 200",
    observed: describeStatus(status, code),
    pointer: STATUS,
  });
}

function judgeContent({ members, aggregate }: Call): Outcome | undefined {
  if (!aggregate) return undefined;
  const forbidden = forbiddenIn(members, aggregate);
  // An unpublished week that holds nothing says little of the published ones.
  const about = aggregate.isPublished ? undefined : "unpublished aggregate";
  if (forbidden)
    return breach({
      message: `An aggregate holds ${forbidden.what}.`,
      pointer: pointerTo(forbidden.member),
      isSurplus: true,
      about,
    });
  if (about) return passedOn(about);
  if (!named(members, TOTAL_NAME))
    return breach({
      message: `A published aggregate has no \`${TOTAL_NAME}\`.`,
      remedy: `Add \`${TOTAL_NAME}\`, the number of check-ins whose projections count, to each published week.`,
      pointer: REPLY_BODY,
    });
  const unlisted = unlistedIn(members, aggregate);
  if (!unlisted) return PASS;
  return breach({
    message: "A published aggregate holds a member that the contract does not list.",
    pointer: pointerTo(unlisted),
    isSurplus: true,
    given: [MEANING_UNKNOWN],
  });
}

function judgeCounts({ participants, total, signals, week }: Aggregate, call: Call): Outcome {
  const negative = [total, participants, ...signals].find((count) => count && count.value < 0);
  if (negative)
    return breach({
      message: "An aggregate holds a negative count.",
      remedy: "Count from the live summaries on each read, in place of subtracting from a running total.",
      pointer: pointerTo(negative),
    });
  const bound = participants ?? total;
  const excess = signals.find(({ value }) => bound && value > bound.value);
  if (excess)
    return breach({
      message: "An at-least-once count exceeds the participants.",
      expected: `at most ${bound?.value}`,
      observed: `${excess.value}`,
      pointer: pointerTo(excess),
    });
  if (!participants || !total) return unlocated("The number of participants");
  if (participants.value > total.value) {
    return breach({
      message: "An aggregate has more participants than contributed check-ins.",
      expected: `at most ${total.value}`,
      observed: `${participants.value}`,
      pointer: pointerTo(participants),
    });
  }
  const asked = call.parameter("week");
  if (!week || asked === undefined || !isMonday(asked) || week.value === asked)
    return signals.length > 0 ? PASS : unlocated("One of the at-least-once counts");
  return breach({
    message: "An aggregate is for another week than was asked for.",
    remedy: "Answer for the week in the query, and include it in any cache key.",
    expected: asked,
    observed: week.value,
    pointer: pointerTo(week.member),
    given: [WEEK_IMPLIED],
  });
}

export const aggregate: Topic = {
  name: "aggregate",
  clauses: [
    {
      id: "happiness.aggregate.week-parameter",
      summary: "An aggregate is asked for by a date, which we take to be its Monday.",
      sources: [consent(8)],
      needs: ["exchange"],
      severity: "low",
      remedy: "Pass the week's UTC Monday as `week=YYYY-MM-DD`.",
      rules: [eachCall.on("aggregate").each("client", requests, judgeWeekParameter)],
    },
    {
      id: "happiness.aggregate.minimum-cohort",
      summary: "A published week has at least three participants.",
      sources: [consent(8), threats(6)],
      needs: ["exchange"],
      severity: "high",
      remedy:
        "Count distinct consenting agents other than the owner, and withhold the week when they are under three.",
      rules: [
        onAggregate(true, judgeCohort),
        eachService.each("server", withheldCohorts, () => passedAmid(SMALL_COHORT)),
      ],
    },
    {
      id: "happiness.aggregate.unpublished",
      summary:
        "Any other week gets 200, `published` false, the reason `minimum_cohort_not_met`, and no counts.",
      sources: [consent(8)],
      needs: ["exchange"],
      severity: "high",
      remedy:
        "Return early for a small cohort, with 200, `published` false and the reason, before any count is added.",
      rules: [
        onAggregate(false, judgeUnpublished),
        eachCall.on("aggregate").when(
          "server",
          ({ status, reply, code = "" }) =>
            status >= 400 && (reply.text.includes(COHORT_NOT_MET) || (status < 500 && TOO_FEW.test(code))),
          ({ status, code }) => wrongStatus(status, code),
        ),
      ],
    },
    {
      id: "happiness.aggregate.content",
      summary: "An aggregate holds only its week, counts and caveats: nothing of any one agent or check-in.",
      sources: [consent(9), consent(10), consent(12), consent(13), claim(2)],
      needs: ["exchange"],
      severity: "high",
      remedy: "Build the reply from a fixed list of the allowed members, and drop this one.",
      readings: [
        "The contract lists what an aggregate may hold and gives few member names, so members are told by their form and their name.",
        "An address, a check-in's id or time, an envelope and a single projection are violations. So are one agent's answers in a list, and anything that is kept for each agent.",
        "Text is a violation under a name for handles, assessments, comments or quotes, and so is a list of texts under a name for agents. Base64 is one if it is as long as a check-in, or stands under a name for ciphertext.",
        "A count of 1 or 2 is a violation for a combination of signals, or in a breakdown beside the three signals. A count of 1 for a single signal is lawful, because the minimum of three applies to participants.",
        "Any other count or list draws a warning, and so does a sentence that is neither a limitation nor a remark on the aggregate.",
      ],
      rules: [onSuccess(["aggregate"], judgeContent)],
    },
    {
      id: "happiness.aggregate.counts",
      summary:
        "No at-least-once count exceeds the participants, and they do not exceed the contributed check-ins.",
      sources: [consent(6), consent(10), consent(11)],
      needs: ["exchange"],
      severity: "medium",
      remedy:
        "Count each agent once in each at-least-once figure, and take all figures from the same agents.",
      rules: [onAggregate(true, judgeCounts)],
    },
  ],
};
