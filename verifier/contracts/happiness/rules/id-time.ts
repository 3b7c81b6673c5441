import type { Topic } from "../../../core/clause.js";
import { ANSWER_UNCLEAR, SERVER_CLOCK_UNKNOWN } from "../../../core/gaps.js";
import { breach, violation, warning, type BreachDetails } from "../../../core/legacy/outcome.js";
import { PASS, type Outcome } from "../../../core/outcome.js";
import type { Span } from "../../../core/legacy/timeline.js";
import { MINUTE_MS, SECOND_MS } from "../../../base/time.js";
import { REQUEST_BODY } from "../../../core/reading/content.js";
import { describeDuration } from "../../../core/reading/describe.js";
import { childOf, pointerTo } from "../../../core/reading/members.js";
import { isUlid, ulidTime } from "../constructions/ulid.js";
import type { Attempt, CallerHistory } from "../state/caller-history.js";
import { allAbsent } from "../state/record-states.js";
import { eachCall, eachCaller, eachRecord } from "../scopes.js";
import { format } from "../sources.js";
import type { Call } from "../wire/call.js";

export const ID_WINDOW_MS = 5 * MINUTE_MS;

/** How far the id's time lies outside the span: negative when it is earlier. */
function driftOf(id: string, received: Span): number {
  const time = ulidTime(id);
  return time < received.start ? time - received.start : Math.max(0, time - received.end);
}

/** A time on a whole second may have lost its fraction. */
function spanAt(time: number): Span {
  return { start: time, end: time % SECOND_MS === 0 ? time + SECOND_MS - 1 : time };
}

function outOfWindow(message: string, drift: number, pointer: string): BreachDetails {
  const observed = `${describeDuration(drift)} ${drift < 0 ? "before" : "after"} the server's time`;
  return { message, expected: "within 5 min of receipt", observed, pointer };
}

/** A retry may be late through no one's fault, so only an id's first attempt is the client's to answer for. */
function judgeNewId(attempt: Attempt, history: CallerHistory): Outcome | undefined {
  const { create, sent, before } = attempt;
  const receivedAt = create.version?.receivedAt;
  const now = history.service.timeline.onServer(
    create.end < Infinity ? create : { ...create, end: create.start },
  );
  if (receivedAt !== undefined && Math.abs(driftOf(sent.id, spanAt(receivedAt))) <= ID_WINDOW_MS) return PASS;
  const isFresh =
    history.isFresh(attempt) &&
    receivedAt !== undefined &&
    receivedAt >= now.start - SECOND_MS &&
    receivedAt <= now.end;
  const drift = driftOf(sent.id, isFresh ? spanAt(receivedAt) : now);
  if (Math.abs(drift) <= ID_WINDOW_MS) return now.start > -Infinity ? PASS : SERVER_CLOCK_UNKNOWN;
  // An id that was stored, or whose first attempt came before the capture or in another input, may be sent at any age.
  const wasSeen =
    before.some(({ state }) => typeof state === "object") ||
    before.some(({ event }) => event?.route === "delete");
  if (wasSeen || (create.effect === "done" && !isFresh)) return undefined;
  // A 200 with a new receipt time may be the server's own fault: a replay that it stamped again.
  const isFirstAttempt =
    ((isFresh && create.status === 201) || (history.service.complete && allAbsent(before))) &&
    !history.followsUnreadCreate(create);
  const details = outOfWindow(
    "The client sent a new id whose time is more than five minutes off.",
    drift,
    `${REQUEST_BODY}/id`,
  );
  return breach(drift > 0 || isFirstAttempt, { ...details, assumes: drift < 0 && isFirstAttempt });
}

function judgeRefusedId({ create, sent, before }: Attempt, { service }: CallerHistory): Outcome | undefined {
  const drift = driftOf(sent.id, service.timeline.onServer(create));
  if (
    create.effect === "done" ||
    Math.abs(drift) <= ID_WINDOW_MS ||
    before.some(({ state }) => typeof state === "object")
  )
    return undefined;
  return create.status === 400 || create.status === 422 ? PASS : ANSWER_UNCLEAR;
}

function judgeBareId({ sent, reader: { at } }: Call): Outcome | undefined {
  if (sent?.id === undefined || !isUlid(sent.id)) return undefined;
  if (at === undefined) return SERVER_CLOCK_UNKNOWN;
  const drift = driftOf(sent.id, { start: at, end: at });
  if (Math.abs(drift) <= ID_WINDOW_MS) return PASS;
  return warning(
    outOfWindow(
      "At the given time this id would be refused, unless it is already stored.",
      drift,
      `${REQUEST_BODY}/id`,
    ),
  );
}

export const idTime: Topic = {
  name: "id-time",
  clauses: [
    {
      id: "happiness.envelope.id-time",
      summary: "The time in a new id is within five minutes of its receipt, either way.",
      sources: [format(4)],
      needs: ["history"],
      rules: [
        eachCaller.each(
          "client",
          ({ attempts }) => attempts.filter(({ sent, earlier }) => !earlier && isUlid(sent.id)),
          judgeNewId,
        ),
        eachCall.when("client", ({ exchange }) => !exchange, judgeBareId),
        eachCaller.each(
          "server",
          ({ attempts }) => attempts.filter(({ sent }) => isUlid(sent.id)),
          judgeRefusedId,
        ),
        eachRecord.always("server", ({ record: { id, receivedAt, member } }) => {
          if (id === undefined || !receivedAt || !isUlid(id)) return undefined;
          const drift = driftOf(id, spanAt(receivedAt.value));
          if (Math.abs(drift) <= ID_WINDOW_MS) return PASS;
          return violation(
            outOfWindow(
              "The server stored an id whose time is more than five minutes from its receipt.",
              drift,
              pointerTo(childOf(member, "id")),
            ),
          );
        }),
      ],
    },
  ],
};
