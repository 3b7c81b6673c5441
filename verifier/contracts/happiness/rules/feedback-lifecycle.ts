import { groupBy, oncePer } from "../../../base/collections.js";
import { named, pointerTo } from "../../../base/members.js";
import {
  amid,
  breach,
  EXACT_BYTES,
  byStart,
  derived,
  inputRule,
  isDone,
  mayHaveLanded,
  PASS,
  RIGHT_ELSEWHERE,
  undecided,
  undeclared,
  type Claim,
  type History,
  type Inspection,
  type Outcome,
  type Submission,
} from "../../../contract.js";
import { REPLY_BODY, REQUEST_BODY, STATUS } from "../../common/reading/content.js";
import { describe, describeStatus } from "../../common/reading/describe.js";
import type { Topic } from "../../common/topic.js";
import { isFetch, type FeedbackEvent, type HappinessEvent } from "../events.js";
import { eachService } from "../scopes.js";
import { feedback } from "../sources.js";
import type { Service } from "../state/service.js";
import type { Call } from "../wire/call.js";
import { onSuccess } from "./shared.js";

const ROLES_UNKNOWN = undecided(
  "A caller other than the reporter was served, and may be the owner or a maintainer.",
  "In a profile, give the addresses of `happiness.owner` and `happiness.maintainers`.",
  "--profile FILE",
);

const ROLES_AS_KNOWN = undeclared({
  statement: "This caller is neither the app's owner nor one of the platform's maintainers.",
  otherwise: "The caller holds one of those roles.",
  remedy: "Give --profile a file that names `happiness.owner` and `happiness.maintainers`.",
  flag: "--profile",
});

/** A request about a report, with all that came before it on that report. */
interface Visit extends Submission {
  readonly request: FeedbackEvent;
  readonly creation: FeedbackEvent | undefined;
  readonly earlier: readonly FeedbackEvent[];
  /** Every request about that report. */
  readonly all: readonly FeedbackEvent[];
}

function visits(applies: (request: FeedbackEvent) => boolean): (service: Service) => Visit[] {
  return ({ feedback: requests, history }) =>
    [...groupBy(requests, ({ reportId }) => reportId ?? "").values()].flatMap((all) =>
      all.filter(applies).map((request): Visit => {
        const { at, kind, caller, status, reportId } = request;
        const earlier = reportId === undefined ? [] : all.filter((other) => history.before(other, request));
        const handling = isDone(request)
          ? "accepted"
          : [400, 403, 404, 409, 422].includes(status)
            ? "refused"
            : "unclear";
        const creation = earlier.find((other) => other.kind === "feedback-create");
        return { at, kind, caller, handling, request, earlier, all, creation };
      }),
    );
}

function wipesIn(history: History<HappinessEvent>): HappinessEvent[] {
  const wipes = Array.from(history.parts(), (part) => part.filter(({ kind }) => kind === "delete-all"));
  return wipes.flat().sort(byStart);
}

/** Check-ins and the owner's name live on the tenant's origin, and feedback on the apex. */
const onTenants = oncePer(({ all }: Service) => ({
  wipes: groupBy(all.flatMap(wipesIn).filter(mayHaveLanded), ({ caller }) => caller),
  owners: all.flatMap((history) =>
    history.each("owner").flatMap((each) => (isFetch(each) && each.owner) || []),
  ),
}));

function judgeReceipt({ members }: Call): Outcome {
  const inReport = members.filter(({ parent }) => parent?.name === "report");
  const absent = ["id", "status_url"].find((name) => !named(inReport, name)?.value);
  if (absent)
    return breach({
      message: `A feedback receipt has no \`report.${absent}\`.`,
      pointer: REPLY_BODY,
      given: [RIGHT_ELSEWHERE],
    });
  for (const [name, expected] of [
    ["state", "received"],
    ["lifecycle_revision", 1],
  ] as const) {
    const member = named(inReport, name) ?? named(members, name);
    if (member?.value === expected) continue;
    const values = { expected: describe(expected), observed: describe(member?.value) };
    return breach({
      ...values,
      message: `A new report's receipt has the wrong \`${name}\`.`,
      pointer: member ? pointerTo(member) : REPLY_BODY,
      // Some loggers write every number as text, and some sanitisers take out `state`.
      given: [(!member || member.value === String(expected)) && RIGHT_ELSEWHERE],
    });
  }
  return PASS;
}

/** The reporter's delete-all came between the report's creation and this request. */
function wipedBetween({ request, creation, caller = "" }: Visit, service: Service): Claim | undefined {
  const { history } = service;
  if (creation?.caller !== caller) return undefined;
  const wipe = onTenants(service)
    .wipes.get(caller)
    ?.find(
      (each) =>
        history.inOneRecording(each, request) &&
        history.before(creation, each) &&
        history.before(each, request),
    );
  return wipe && derived(true, history.before(creation, wipe), history.before(wipe, request));
}

/** A refusal without an error code may be a firewall's or a gateway's. */
function byTheService({ code }: Visit["request"]): Claim | false {
  return code === undefined && EXACT_BYTES;
}

function judgeReporter({ request }: Visit, message: string, order: Claim | undefined): Outcome | undefined {
  if (request.status !== 404 && request.status !== 410) return isDone(request) ? PASS : undefined;
  return breach({
    message,
    observed: describeStatus(request.status, request.code),
    pointer: STATUS,
    given: [order, byTheService(request)],
  });
}

function isStranger({ caller, creation }: Visit, service: Service): boolean {
  const { owner, maintainers = [] } = service.profile;
  return ![creation?.caller, owner, ...maintainers, ...onTenants(service).owners].includes(caller);
}

function judgeAccess(visit: Visit, service: Service): Outcome | undefined {
  const { request, creation, caller } = visit;
  const { owner, maintainers } = service.profile;
  const isStatus = request.kind === "feedback-status";
  if (caller === undefined || (request.kind !== "feedback-inbox" && !creation)) return undefined;
  if (caller === creation?.caller) {
    if (!isStatus || wipedBetween(visit, service)) return undefined;
    const created = service.history.before(creation, request);
    return judgeReporter(visit, "A report's status was refused to its reporter.", created);
  }
  const details = {
    observed: describeStatus(request.status, request.code),
    pointer: STATUS,
    alongside: [creation],
  };
  if (isStatus && request.status === 403) {
    const message = "A stranger's status read was refused with another status than 404.";
    return breach({ ...details, message, expected: "HTTP 404", given: [byTheService(request)] });
  }
  if (!isDone(request)) return visit.handling === "refused" ? PASS : undefined;
  if (!isStranger(visit, service)) return PASS;
  if (owner === undefined && onTenants(service).owners.length === 0) return ROLES_UNKNOWN;
  return breach({
    ...details,
    message:
      "Feedback was shown to, or changed by, a caller who is not its reporter, the owner or a known maintainer.",
    expected: "a refusal",
    given: [(owner === undefined || maintainers === undefined) && ROLES_AS_KNOWN],
  });
}

function inspectWithdrawal({ request, creation, earlier }: Visit): Inspection {
  if (creation?.caller && request.caller && creation.caller !== request.caller)
    return {
      what: "a withdrawal by another caller than the reporter",
      pointer: REQUEST_BODY,
      alongside: [creation],
      isSurplus: true,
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

function judgeReread({ request, earlier, all, caller }: Visit, { history }: Service): Outcome | undefined {
  const isOwn = (other: FeedbackEvent): boolean =>
    other.caller === caller && history.inOneRecording(other, request);
  const conflict = earlier.findLast((other) => isOwn(other) && other.kind === "feedback-update");
  if (conflict?.status !== 409) return undefined;
  // The read may end in the very millisecond in which the next change begins.
  const reads = all.filter(
    (other) => isOwn(other) && other.kind === "feedback-status" && history.elapsed(other, request).value >= 0,
  );
  const unread = history.none(reads, { callers: [caller], from: conflict, to: request, endsAtSending: true });
  if (!unread) return PASS;
  return breach({
    message: "After a 409 the client changed the report again without reading its status.",
    pointer: REQUEST_BODY,
    given: [history.before(conflict, request), unread],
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
      severity: "low",
      remedy:
        "Return `report.id` and `report.status_url`, and start each report as `received` at revision 1.",
      rules: [onSuccess(["feedback-create"], judgeReceipt)],
    },
    {
      id: "happiness.feedback.access",
      summary:
        "A report's status is for its reporter, the owner and maintainers, and 404 to others. The inbox and dispositions are for the last two.",
      sources: [feedback(7)],
      needs: ["history", "profile"],
      severity: "high",
      remedy:
        "Check the caller's role for the report on each read and change, and answer a stranger with 404.",
      rules: [
        eachService.each(
          "server",
          visits(({ kind, withdrawal }) => kind !== "feedback-create" && !withdrawal),
          amid(judgeAccess, { "by a stranger": isStranger }),
        ),
      ],
    },
    {
      id: "happiness.feedback.withdrawal",
      summary: "Only the reporter withdraws a report, with a reason, while it is still open.",
      sources: [feedback(7)],
      needs: ["history"],
      severity: { client: "low", server: "medium" },
      remedy: {
        client: "Withdraw only your own open report, and give a reason that is not empty.",
        server: "Check the reporter, the reason and the report's state before taking a withdrawal.",
      },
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
      severity: "low",
      remedy: "On a 409, fetch the report's status URL and decide again from what it shows.",
      rules: [
        eachService.each(
          "client",
          visits(({ kind }) => kind === "feedback-update"),
          judgeReread,
        ),
      ],
    },
    {
      id: "happiness.feedback.survives-deletion",
      summary: "Deleting check-in data leaves the caller's feedback alone.",
      sources: [feedback(8)],
      needs: ["history"],
      severity: "medium",
      remedy: "Limit a delete-all to the check-in, consent and projection prefixes.",
      rules: [
        eachService.each(
          "server",
          visits(({ kind }) => kind === "feedback-status"),
          (visit, service) => {
            const wipe = wipedBetween(visit, service);
            return wipe && judgeReporter(visit, "A report was gone after its reporter's delete-all.", wipe);
          },
        ),
      ],
    },
  ],
};
