import { childOf, pointerTo } from "../../../base/members.js";
import { MINUTE_MS, SECOND_MS } from "../../../base/time.js";
import {
  ANSWER_UNCLEAR,
  breach,
  dateOf,
  despiteDate,
  EXACT_BYTES,
  GUARDED,
  isDone,
  ourReading,
  PASS,
  recordedRight,
  rightElsewhereOn,
  type BreachDetails,
  type Claim,
  type Outcome,
  type TimeRange,
} from "../../../contract.js";
import { REQUEST_BODY } from "../../common/reading/content.js";
import { describeDuration } from "../../common/reading/describe.js";
import type { Topic } from "../../common/topic.js";
import { SERVER_CLOCK_UNKNOWN } from "../../common/undecided.js";
import { isUlid, ulidTime } from "../constructions/ulid.js";
import { diagnoseId } from "../diagnosis/time.js";
import { eachCall, eachCaller, eachRecord, type RecordInCall } from "../scopes.js";
import { format } from "../sources.js";
import type { Account, Attempt } from "../state/account.js";
import { allAbsent, deletionsIn, mayBeStored, rangeAt } from "../state/records.js";
import type { Call } from "../wire/call.js";

export const ID_WINDOW_MS = 5 * MINUTE_MS;

const STORED_ID = "storing an id";
const SENT_ID = `${REQUEST_BODY}/id`;
const MAY_BE_RETRY = ourReading(
  "An id that was sent before may be sent again at any age, and this one may have been.",
);

/** How far the id's time lies outside the range, if that is too far: negative when it is earlier. */
function driftOf(id: string, { earliest, latest }: TimeRange): number | undefined {
  const time = ulidTime(id);
  const drift = time < earliest ? time - earliest : Math.max(0, time - latest);
  return Math.abs(drift) > ID_WINDOW_MS ? drift : undefined;
}

function outOfWindow(id: string, drift: number, details: BreachDetails): Outcome {
  const observed = `${describeDuration(drift)} ${drift < 0 ? "before" : "after"} the server's time`;
  return breach({
    expected: "within 5 min of receipt",
    observed,
    diagnose: () => diagnoseId(id, ulidTime(id) - drift),
    ...details,
  });
}

/** The record's own time of receipt, if this request made it. */
function receiptOf(attempt: Attempt, now: TimeRange, account: Account): TimeRange | undefined {
  const time = attempt.create.version?.receivedAt;
  if (time === undefined || !account.isFresh(attempt)) return undefined;
  return time >= now.earliest - SECOND_MS && time <= now.latest ? rangeAt(time) : undefined;
}

/** A refusal is likely to be for the id's time, so it bears that flaw out. */
function firstAttempts({ attempts }: Account): Attempt[] {
  return attempts
    .filter(({ sent, earlier }) => !earlier && isUlid(sent.id))
    .map((attempt) => Object.assign({ handling: attempt.create.handling }, attempt));
}

function isRefusedAsFlawed({ status, handling }: Attempt["create"]): boolean {
  return handling === "refused" && (status === 400 || status === 422);
}

/** A retry may be late through no one's fault, so only an id's first attempt is the client's to answer for. */
function judgeNewId(attempt: Attempt, account: Account): Outcome | undefined {
  const { create, sent, before } = attempt;
  const { history } = account;
  const receivedAt = create.version?.receivedAt;
  if (receivedAt !== undefined && !driftOf(sent.id, rangeAt(receivedAt))) return PASS;
  const now = history.serverTime(history.sendingOf(create));
  const receipt = receiptOf(attempt, now.value, account);
  const drift = driftOf(sent.id, receipt ?? now.value);
  if (!drift) return now.value.earliest > -Infinity ? PASS : SERVER_CLOCK_UNKNOWN;
  const wasSeen = mayBeStored(before) || deletionsIn(before).some(({ kind }) => kind === "delete");
  if (wasSeen || (isDone(create) && !receipt)) return undefined;
  // A 200 with a new receipt time may be the server's own fault: a replay that it stamped again.
  const isNew = (receipt && create.status === 201) || (history.allTraffic(create) && allAbsent(before));
  return outOfWindow(sent.id, drift, {
    message: "The client sent a new id whose time is more than five minutes off.",
    pointer: SENT_ID,
    given: [
      !receipt && (isRefusedAsFlawed(create) ? despiteDate(now) : now),
      drift < 0 && ((isNew && account.isFirstAttempt(attempt)) || MAY_BE_RETRY),
    ],
  });
}

function judgeRefusedId({ create, sent, before }: Attempt, { history }: Account): Outcome | undefined {
  if (isDone(create) || mayBeStored(before) || !driftOf(sent.id, history.serverTime(create).value))
    return undefined;
  return isRefusedAsFlawed(create) ? { ...GUARDED, about: STORED_ID } : ANSWER_UNCLEAR;
}

function judgeBareId({ sent, reader: { at } }: Call): Outcome | undefined {
  if (sent?.id === undefined || !isUlid(sent.id)) return undefined;
  if (at === undefined) return SERVER_CLOCK_UNKNOWN;
  const drift = driftOf(sent.id, { earliest: at, latest: at });
  const message = "At the given time this id would be refused, unless it is already stored.";
  return drift ? outOfWindow(sent.id, drift, { message, pointer: SENT_ID, given: [MAY_BE_RETRY] }) : PASS;
}

/** A sanitiser may fix or shift the times in bodies. Where `received_at` is off its id, only a create's Date can bear it out. */
export function unlessShifted({
  call: { route, status, exchange },
  record,
}: RecordInCall): Claim | undefined {
  const { id = "", receivedAt } = record;
  if (!exchange || !receivedAt || !isUlid(id) || !driftOf(id, rangeAt(receivedAt.value))) return undefined;
  const isDated =
    route === "create" && Math.abs(receivedAt.value - (dateOf(exchange) ?? NaN)) <= ID_WINDOW_MS;
  if (!isDated) return EXACT_BYTES;
  // A replay's time may meet its Date by chance.
  return status === 201 ? undefined : rightElsewhereOn(STORED_ID);
}

function judgeStoredId(served: RecordInCall): Outcome | undefined {
  const { id, receivedAt, member } = served.record;
  if (id === undefined || !receivedAt || !isUlid(id)) return undefined;
  const drift = driftOf(id, rangeAt(receivedAt.value));
  // A server that never checks the time stores a timely id too.
  if (!drift) return recordedRight(STORED_ID);
  return outOfWindow(id, drift, {
    message: "The server stored an id whose time is more than five minutes from its receipt.",
    pointer: pointerTo(childOf(member, "id")),
    about: STORED_ID,
    given: [unlessShifted(served)],
  });
}

export const idTime: Topic = {
  name: "id-time",
  clauses: [
    {
      id: "happiness.envelope.id-time",
      summary: "The time in a new id is within five minutes of its receipt, either way.",
      sources: [format(4)],
      needs: ["history"],
      severity: "low",
      remedy: {
        client: "Make the id just before its first send, from a correct clock.",
        server:
          "Decode the time of an id that is not yet stored, and refuse it when it is over five minutes off.",
      },
      readings: [
        "An old id may be a replay, and a 200 may be a replay that the server stamped again. It is the client's violation only if the reply is 201, or if `--complete` shows that the id was unused.",
      ],
      rules: [
        eachCaller.each("client", firstAttempts, judgeNewId),
        eachCall.when("client", ({ exchange }) => !exchange, judgeBareId),
        eachCaller.each(
          "server",
          ({ attempts }) => attempts.filter(({ sent }) => isUlid(sent.id)),
          judgeRefusedId,
        ),
        eachRecord.always("server", judgeStoredId),
      ],
    },
  ],
};
