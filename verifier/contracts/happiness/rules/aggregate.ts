import type { Topic } from "../../../core/clause.js";
import { unlocated } from "../../../core/gaps.js";
import { violation, warning } from "../../../core/legacy/outcome.js";
import { PASS, type Outcome } from "../../../core/outcome.js";
import type { Rule } from "../../../core/rule.js";
import { parseDate, timeOf } from "../../../base/time.js";
import { REPLY_BODY } from "../../../core/reading/content.js";
import { describe, describeStatus } from "../../../core/reading/describe.js";
import {
  holdsArray,
  holdsText,
  isObject,
  named,
  pathOf,
  pointerTo,
  type Member,
} from "../../../core/reading/members.js";
import { ADDRESS_PATTERN } from "../constructions/address.js";
import { PROJECTIONS } from "../constructions/projection.js";
import { isUlid } from "../constructions/ulid.js";
import { isMonday } from "../state/note-call.js";
import { eachCall } from "../scopes.js";
import { claim, consent, threats } from "../sources.js";
import { MINIMUM_COHORT, TOTAL_NAME, type Aggregate } from "../wire/aggregate.js";
import type { Call } from "../wire/call.js";
import { isEnvelope } from "../wire/envelope.js";
import { onSuccess, requestsTo, STATUS, URL_POINTER } from "./shared.js";

const COHORT_NOT_MET = "minimum_cohort_not_met";
const PROSE_NAME = /limit|caveat|note|notice|disclaim|warn|message|descr|meaning|defin/i;

/** What an aggregate must never hold, by its form. */
const FORBIDDEN: readonly (readonly [what: string, isThat: (member: Member) => boolean])[] = [
  [
    "an agent's address",
    ({ name, value }) =>
      ADDRESS_PATTERN.test(name) || (typeof value === "string" && ADDRESS_PATTERN.test(value)),
  ],
  ["an envelope", isEnvelope],
  [
    "a single projection",
    ({ value }) => isObject(value) && PROJECTIONS.some((each) => each.rework_band === value["rework_band"]),
  ],
  [
    "a row for each agent",
    (member) =>
      holdsArray(member) && member.value.some((row) => isObject(row) && typeof row["blocked"] === "boolean"),
  ],
  [
    "check-in ids",
    (member) => holdsArray(member) && member.value.some((item) => typeof item === "string" && isUlid(item)),
  ],
  [
    "the times of check-ins",
    (member) => holdsArray(member) && member.value.filter((item) => timeOf(item) !== undefined).length > 2,
  ],
  [
    "the time of a check-in",
    ({ name, value }) =>
      /received_at|observed_at|check_?in/i.test(name) &&
      !/through|until|as_?of|since|week|measured/i.test(name) &&
      typeof value === "string" &&
      timeOf(value) !== undefined,
  ],
  [
    "a check-in's text",
    (member) => /self_assessment/.test(member.name) && !!member.value && !PROSE_NAME.test(pathOf(member)),
  ],
];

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
    return warning({ message: "The client asked for an aggregate without a `week`.", pointer: URL_POINTER });
  const details = { observed: describe(week), pointer: URL_POINTER };
  if (parseDate(week) === undefined)
    return violation({
      ...details,
      message: "The client asked for a `week` that is no date.",
      expected: "YYYY-MM-DD",
    });
  return isMonday(week)
    ? PASS
    : warning({ ...details, message: "The client asked for a `week` that is not a Monday." });
}

function judgeCohort({ participants, total }: Aggregate): Outcome {
  // Each participant contributed at least once, so the total bounds them.
  const tooFew = [participants, total].find((count) => count && count.value < MINIMUM_COHORT);
  if (!tooFew) return participants ? PASS : unlocated("The number of participants");
  return violation({
    message: "An aggregate was published for fewer than three agents.",
    expected: `at least ${MINIMUM_COHORT}`,
    observed: `${tooFew.value}`,
    pointer: pointerTo(tooFew),
  });
}

function judgeUnpublished(
  { total, participants, signals, otherIntegers }: Aggregate,
  { members, status, exchange }: Call,
): Outcome {
  const count = total ?? participants ?? signals[0];
  const reason = named(members, "reason");
  if (count)
    return violation({ message: "An unpublished aggregate holds counts.", pointer: pointerTo(count) });
  if (named(members, "published")?.value !== false) {
    return reason || otherIntegers.length === 0
      ? violation({
          message: "An aggregate without counts does not say `published` false.",
          pointer: REPLY_BODY,
        })
      : unlocated("The `published` flag");
  }
  if (reason?.value !== COHORT_NOT_MET) {
    const values = { expected: `"${COHORT_NOT_MET}"`, observed: describe(reason?.value) };
    return violation({
      ...values,
      message: "An unpublished aggregate has the wrong `reason`.",
      pointer: reason ? pointerTo(reason) : REPLY_BODY,
    });
  }
  if (exchange && status !== 200) return wrongStatus(status, undefined);
  const [other] = otherIntegers;
  return other
    ? warning({
        message: "An unpublished aggregate holds a number that may be a count.",
        pointer: pointerTo(other),
      })
    : PASS;
}

function wrongStatus(status: number, code: string | undefined): Outcome {
  return violation({
    message: "A week below the minimum cohort was not answered with 200.",
    expected: "HTTP 200",
    observed: describeStatus(status, code),
    pointer: STATUS,
  });
}

function judgeContent({ members, aggregate }: Call): Outcome {
  for (const [what, isThat] of FORBIDDEN) {
    const found = members.find(isThat);
    if (found) return violation({ message: `An aggregate holds ${what}.`, pointer: pointerTo(found) });
  }
  if (!aggregate?.isPublished) return PASS;
  if (!named(members, TOTAL_NAME))
    return violation({ message: `A published aggregate has no \`${TOTAL_NAME}\`.`, pointer: REPLY_BODY });
  const prose = members
    .filter(holdsText)
    .find((member) => member.value.includes(" ") && !PROSE_NAME.test(pathOf(member)));
  const extra = (aggregate.signals.length > 0 ? aggregate.otherIntegers[0] : undefined) ?? prose;
  return extra
    ? warning({
        message: "A published aggregate holds a member that the contract does not list.",
        pointer: pointerTo(extra),
      })
    : PASS;
}

function judgeCounts({ participants, total, signals, week }: Aggregate, call: Call): Outcome {
  const negative = [total, participants, ...signals].find((count) => count && count.value < 0);
  if (negative)
    return violation({ message: "An aggregate holds a negative count.", pointer: pointerTo(negative) });
  const bound = participants ?? total;
  const excess = signals.find(({ value }) => bound && value > bound.value);
  if (excess)
    return violation({
      message: "An at-least-once count exceeds the participants.",
      expected: `at most ${bound?.value}`,
      observed: `${excess.value}`,
      pointer: pointerTo(excess),
    });
  if (!participants || !total) return unlocated("The number of participants");
  if (participants.value > total.value) {
    return violation({
      message: "An aggregate has more participants than contributed check-ins.",
      expected: `at most ${total.value}`,
      observed: `${participants.value}`,
      pointer: pointerTo(participants),
    });
  }
  const asked = call.parameter("week");
  if (!week || asked === undefined || !isMonday(asked) || week.value === asked) return PASS;
  return warning({
    message: "An aggregate is for another week than was asked for.",
    expected: asked,
    observed: week.value,
    pointer: pointerTo(week.member),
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
      rules: [eachCall.each("client", requestsTo("aggregate"), judgeWeekParameter)],
    },
    {
      id: "happiness.aggregate.minimum-cohort",
      summary: "A published week has at least three participants.",
      sources: [consent(8), threats(6)],
      needs: ["exchange"],
      rules: [onAggregate(true, judgeCohort)],
    },
    {
      id: "happiness.aggregate.unpublished",
      summary:
        "Any other week gets 200, `published` false, the reason `minimum_cohort_not_met`, and no counts.",
      sources: [consent(8)],
      needs: ["exchange"],
      rules: [
        onAggregate(false, judgeUnpublished),
        eachCall.when(
          "server",
          ({ route, status, reply }) =>
            route === "aggregate" && status >= 400 && reply.text.includes(COHORT_NOT_MET),
          ({ status, code }) => wrongStatus(status, code),
        ),
      ],
    },
    {
      id: "happiness.aggregate.content",
      summary: "An aggregate holds only its week, counts and caveats: nothing of any one agent or check-in.",
      sources: [consent(9), consent(10), consent(12), consent(13), claim(2)],
      needs: ["exchange"],
      rules: [onSuccess(["aggregate"], judgeContent)],
    },
    {
      id: "happiness.aggregate.counts",
      summary:
        "No at-least-once count exceeds the participants, and they do not exceed the contributed check-ins.",
      sources: [consent(6), consent(10), consent(11)],
      needs: ["exchange"],
      rules: [onAggregate(true, judgeCounts)],
    },
  ],
};
