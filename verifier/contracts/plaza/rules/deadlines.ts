// No message is first committed after it or its channel has expired.
import { pointerTo } from "../../../base/members.js";
import { formatTime, SECOND_MS, timeOf } from "../../../base/time.js";
import {
  breach,
  recordedRight,
  rightElsewhereOn,
  type Flaw,
  type Outcome,
  type Rule,
} from "../../../contract.js";
import { STATUS } from "../../common/reading/content.js";
import { SERVER_CLOCK_UNKNOWN, STATE_UNSEEN } from "../../common/undecided.js";
import type { Commit } from "../state/commit.js";
import type { Delivery, Send } from "../state/event-index.js";
import type { Relay } from "../state/relay.js";
import { CLOCK_TOLERANCE_MS } from "../state/rounds.js";
import { servedRule } from "./artifacts.js";
import { ENVELOPE, historyRule, judgeRefusal, sends, unsentDeliveries } from "./shared.js";

/** A relay checks the deadline, and stamps the commit a moment later. */
const STAMP_LAG_MS = SECOND_MS;

/** A sanitiser may move every time in the replies. A commit soon after its envelope's date shows that it did not. */
const PROMPT = "a prompt commit";

function notePrompt({ heading, createdAt = NaN }: Send): Outcome | undefined {
  return Math.abs(createdAt - (heading.sentAt ?? NaN)) <= CLOCK_TOLERANCE_MS
    ? recordedRight(PROMPT)
    : undefined;
}

function judgeDeadline(commit: Commit, relay: Relay): Outcome | undefined {
  const { heading, createdAt, event } = commit;
  const channel = relay.channels.get(heading.channel);
  const latest = createdAt ?? relay.history.serverTime(event).value.latest;
  const deadlines = [
    ["envelope", heading.expiresAt, undefined],
    ["channel", channel?.expiresAt, channel?.offer ?? channel?.events.sightings[0]],
  ] as const;
  let outcome: Outcome | undefined;
  for (const [name, deadline, source] of deadlines) {
    if (deadline === undefined) continue;
    // A relay that ignores deadlines takes a timely message too.
    outcome ??= recordedRight(event.kind);
    if (latest <= deadline + STAMP_LAG_MS) continue;
    const { earliest } = commit;
    if (earliest && earliest.value > deadline + STAMP_LAG_MS) {
      return breach({
        message: `The relay committed a new message after its ${name} had expired.`,
        expected: `no later than ${formatTime(deadline)}`,
        observed: formatTime(earliest.value),
        pointer: name === "envelope" ? `${ENVELOPE}/expires_at` : STATUS,
        alongside: [source?.event],
        given: [earliest, createdAt !== undefined && rightElsewhereOn(PROMPT)],
      });
    }
    outcome = latest === Infinity ? SERVER_CLOCK_UNKNOWN : STATE_UNSEEN;
  }
  return outcome;
}

function judgeLateSend({ event, heading, message }: Send, relay: Relay): Outcome | undefined {
  if (event.effect !== "none" || relay.commits.has(message)) return undefined;
  const deadlines = [heading.expiresAt, relay.channels.get(heading.channel)?.expiresAt];
  return deadlines.some((deadline) => relay.isPast(event, deadline)) ? judgeRefusal(event) : undefined;
}

/** A delivery's own commit time shows a late commit, with no sight of the send. */
function lateFlaw(
  name: string,
  deadline: number | undefined,
  createdAt: number | undefined,
): Flaw | undefined {
  if (deadline === undefined || createdAt === undefined || createdAt <= deadline + STAMP_LAG_MS)
    return undefined;
  return {
    what: `a message that it committed after its ${name} had expired`,
    expected: `no later than ${formatTime(deadline)}`,
    observed: formatTime(createdAt),
  };
}

function judgeDeliveredLate(
  { heading, createdAt, pointer }: Delivery,
  { channels }: Relay,
): Outcome | undefined {
  const flaw =
    lateFlaw("envelope", heading.expiresAt, createdAt) ??
    lateFlaw("channel", channels.get(heading.channel)?.expiresAt, createdAt);
  return flaw && breach({ ...flaw, message: `The relay served ${flaw.what}.`, pointer });
}

/** A page on its own joins no history. */
const lateInBarePage = servedRule("envelope", (envelope, { exchange, page }) => {
  if (exchange) return undefined;
  const { createdAt } = page?.deliveries.find(({ member }) => member === envelope) ?? {};
  const flaw = lateFlaw("envelope", timeOf(envelope.value["expires_at"]), createdAt);
  return flaw && { ...flaw, pointer: pointerTo(envelope) };
});

export const deadlineRules: readonly Rule[] = [
  historyRule("server", (relay) => relay.commits.values(), judgeDeadline),
  historyRule("server", sends, notePrompt),
  historyRule("server", sends, judgeLateSend),
  historyRule("server", unsentDeliveries, judgeDeliveredLate),
  lateInBarePage,
];
