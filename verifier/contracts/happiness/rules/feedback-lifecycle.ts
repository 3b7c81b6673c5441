import type { Topic } from "../../../core/clause.js";
import { groupBy } from "../../../core/collections.js";
import { inputRule, type Inspection, type Submission } from "../../../core/input-rule.js";
import { breach, violation } from "../../../core/legacy/outcome.js";
import { PASS, undecided, type Outcome } from "../../../core/outcome.js";
import { REPLY_BODY, REQUEST_BODY } from "../../../core/reading/content.js";
import { describe, describeStatus } from "../../../core/reading/describe.js";
import { named, pointerTo } from "../../../core/reading/members.js";
import type { Fact } from "../state/facts.js";
import type { FeedbackFact } from "../state/service-facts.js";
import type { ServiceHistory } from "../state/service-history.js";
import { eachService } from "../scopes.js";
import { feedback } from "../sources.js";
import type { Call } from "../wire/call.js";
import { onSuccess, STATUS } from "./shared.js";

const ROLES_UNKNOWN = undecided(
  "A caller other than the reporter was served, and may be the owner or a maintainer.",
  "Name the owner and the maintainers in a profile.",
  "--profile FILE",
);

/** A request about a report, with all that came before it on that report. */
interface Visit extends Submission {
  readonly request: FeedbackFact;
  readonly creation: FeedbackFact | undefined;
  readonly earlier: readonly FeedbackFact[];
  /** Every request about that report. */
  readonly all: readonly FeedbackFact[];
}

function visits(applies: (request: FeedbackFact) => boolean): (service: ServiceHistory) => Visit[] {
  return ({ facts, timeline }) =>
    [...groupBy(facts.feedback, ({ reportId }) => reportId ?? "").values()].flatMap((requests) =>
      requests.filter(applies).map((request) => {
        const earlier =
          request.reportId === undefined ? [] : requests.filter((other) => timeline.precedes(other, request));
        const { at, caller, effect, status } = request;
        const handling =
          effect === "done" ? "accepted" : [400, 403, 404, 409, 422].includes(status) ? "refused" : "unclear";
        return {
          at,
          caller,
          handling,
          request,
          earlier,
          all: requests,
          creation: earlier.find(({ route }) => route === "feedback-create"),
        };
      }),
    );
}

function judgeReceipt({ members }: Call): Outcome {
  const inReport = members.filter(({ parent }) => parent?.name === "report");
  const absent = ["id", "status_url"].find((name) => !named(inReport, name)?.value);
  if (absent)
    return violation({ message: `A feedback receipt has no \`report.${absent}\`.`, pointer: REPLY_BODY });
  for (const [name, expected] of [
    ["state", "received"],
    ["lifecycle_revision", 1],
  ] as const) {
    const member = named(inReport, name) ?? named(members, name);
    if (member?.value === expected) continue;
    const values = { expected: describe(expected), observed: describe(member?.value) };
    return violation({
      ...values,
      message: `A new report's receipt has the wrong \`${name}\`.`,
      pointer: member ? pointerTo(member) : REPLY_BODY,
    });
  }
  return PASS;
}

function wipeBetween({ request, creation }: Visit, { audit }: ServiceHistory): Fact | undefined {
  const deletes = audit.services.flatMap((service) => service.callers.get(request.caller)?.deletes ?? []);
  return deletes.find(
    ({ at, id, start, end }) =>
      id === undefined &&
      at.input === request.at.input &&
      start > (creation?.end ?? Infinity) &&
      end < request.start,
  );
}

function judgeReporter({ request, creation }: Visit, message: string, wipe?: Fact): Outcome | undefined {
  if (request.status !== 404 && request.status !== 410) return request.effect === "done" ? PASS : undefined;
  return violation({
    message,
    observed: describeStatus(request.status, request.code),
    pointer: STATUS,
    alongside: [creation, wipe],
  });
}

function judgeAccess(visit: Visit, service: ServiceHistory): Outcome | undefined {
  const { request, creation, caller } = visit;
  const { owner, maintainers } = service.profile;
  const isStatus = request.route === "feedback-status";
  if (caller === undefined || (request.route !== "feedback-inbox" && !creation)) return undefined;
  if (caller === creation?.caller)
    return isStatus && !wipeBetween(visit, service)
      ? judgeReporter(visit, "A report's status was refused to its reporter.")
      : undefined;
  const observed = describeStatus(request.status, request.code);
  if (isStatus && request.status === 403)
    return violation({
      message: "A stranger's status read was refused with another status than 404.",
      expected: "HTTP 404",
      observed,
      pointer: STATUS,
    });
  if (request.effect !== "done") return visit.handling === "refused" ? PASS : undefined;
  const owners = [owner, ...service.audit.services.flatMap(({ statedOwners }) => [...statedOwners])].filter(
    Boolean,
  );
  if (owners.includes(caller) || maintainers?.includes(caller)) return PASS;
  if (owners.length === 0) return ROLES_UNKNOWN;
  // Only the user can know who the platform's maintainers are.
  return breach(owner !== undefined && maintainers !== undefined, {
    message:
      "Feedback was shown to, or changed by, a caller who is not its reporter, the owner or a known maintainer.",
    expected: "a refusal",
    observed,
    pointer: STATUS,
    alongside: [creation],
  });
}

function inspectWithdrawal({ request, creation, earlier }: Visit): Inspection {
  if (creation && creation.caller !== request.caller)
    return {
      what: "a withdrawal by another caller than the reporter",
      pointer: REQUEST_BODY,
      alongside: [creation],
    };
  if (request.withdrawal?.reason === false)
    return { what: "a withdrawal without a reason", pointer: REQUEST_BODY };
  // The contract lists no terminal states, but a withdrawn report is surely in one.
  const withdrawn = earlier.find(({ withdrawal, effect }) => withdrawal && effect === "done");
  return (
    withdrawn && {
      what: "a withdrawal of a report that was already withdrawn",
      pointer: REQUEST_BODY,
      alongside: [withdrawn],
      inferred: true,
    }
  );
}

function judgeReread({ request, earlier, all }: Visit, { timeline }: ServiceHistory): Outcome | undefined {
  const isOwn = ({ caller, at }: Fact): boolean => caller === request.caller && at.input === request.at.input;
  const conflict = earlier.findLast((other) => isOwn(other) && other.route === "feedback-update");
  if (conflict?.status !== 409) return undefined;
  // The read may end in the very millisecond in which the next change begins.
  const mayBeBetween = (other: Fact): boolean =>
    !timeline.precedes(other, conflict) && other.start <= request.start;
  if (all.some((other) => isOwn(other) && other.route === "feedback-status" && mayBeBetween(other)))
    return PASS;
  return violation({
    message: "After a 409 the client changed the report again without reading its status.",
    alongside: [conflict],
    assumes: true,
  });
}

export const feedbackLifecycle: Topic = {
  name: "feedback-lifecycle",
  clauses: [
    {
      id: "happiness.feedback.receipt",
      summary:
        "A new report's receipt has its id and status URL, in state `received` at lifecycle revision 1.",
      sources: [feedback(7)],
      needs: ["exchange"],
      rules: [onSuccess(["feedback-create"], judgeReceipt)],
    },
    {
      id: "happiness.feedback.access",
      summary:
        "A report's status is for its reporter, the owner and maintainers, and 404 to others. The inbox and dispositions are for the last two.",
      sources: [feedback(7)],
      needs: ["history", "profile"],
      rules: [
        eachService.each(
          "server",
          visits(({ route, withdrawal }) => route !== "feedback-create" && !withdrawal),
          judgeAccess,
        ),
      ],
    },
    {
      id: "happiness.feedback.withdrawal",
      summary: "Only the reporter withdraws a report, with a reason, while it is still open.",
      sources: [feedback(7)],
      needs: ["history"],
      rules: inputRule(
        eachService,
        visits(({ withdrawal }) => withdrawal !== undefined),
        inspectWithdrawal,
      ),
    },
    {
      id: "happiness.feedback.conflict-reread",
      summary: "After a transition conflict, the client reads the status before it tries again.",
      sources: [feedback(7)],
      needs: ["history"],
      rules: [
        eachService.each(
          "client",
          visits(({ route }) => route === "feedback-update"),
          judgeReread,
        ),
      ],
    },
    {
      id: "happiness.feedback.survives-deletion",
      summary: "Deleting check-in data leaves the caller's feedback alone.",
      sources: [feedback(8)],
      needs: ["history"],
      rules: [
        eachService.each(
          "server",
          visits(({ route }) => route === "feedback-status"),
          (visit, service) => {
            const wipe = visit.caller === visit.creation?.caller ? wipeBetween(visit, service) : undefined;
            return wipe && judgeReporter(visit, "A report was gone after its reporter's delete-all.", wipe);
          },
        ),
      ],
    },
  ],
};
