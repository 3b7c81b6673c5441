// No message is first committed after it or its channel has expired.
import { SERVER_CLOCK_UNKNOWN, STATE_UNSEEN } from "../../../core/gaps.js";
import type { Flaw } from "../../../core/input-rule.js";
import { violation } from "../../../core/legacy/outcome.js";
import { PASS, type Outcome } from "../../../core/outcome.js";
import type { Rule } from "../../../core/rule.js";
import { formatTime, SECOND_MS, timeOf } from "../../../base/time.js";
import { pointerTo } from "../../../core/reading/members.js";
import type { Commit } from "../state/commit.js";
import type { Relay } from "../state/relay.js";
import { servedRule } from "./artifacts.js";
import { historyRule, STATUS, unsentDeliveries, type Delivery } from "./shared.js";

/** A relay checks the deadline, and stamps the commit a moment later. */
const STAMP_LAG_MS = SECOND_MS;

function judgeDeadline(commit: Commit, relay: Relay): Outcome {
  const { heading, createdAt, earliest, fact } = commit;
  const channel = relay.channels.get(heading.channel);
  const deadlines = [
    ["envelope", heading.expiresAt, undefined],
    ["channel", channel?.expiresAt, channel?.offer?.fact ?? channel?.facts.sightings[0]?.fact],
  ] as const;
  for (const [name, deadline, source] of deadlines) {
    if (deadline === undefined) continue;
    if (earliest > deadline + STAMP_LAG_MS) {
      return violation({
        message: `The relay committed a new message after its ${name} had expired.`,
        expected: `no later than ${formatTime(deadline)}`,
        observed: formatTime(earliest),
        pointer: STATUS,
        alongside: [source],
        assumes: createdAt === undefined,
      });
    }
    const latest = createdAt ?? relay.timeline.onServer(fact).end;
    if (latest > deadline + STAMP_LAG_MS) return latest === Infinity ? SERVER_CLOCK_UNKNOWN : STATE_UNSEEN;
  }
  return PASS;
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
  return flaw && violation({ ...flaw, message: `The relay served ${flaw.what}.`, pointer });
}

/** A page on its own joins no history. */
const lateInBarePage = servedRule("envelope", (envelope, { exchange, page }) => {
  if (exchange) return undefined;
  const { createdAt } = page?.deliveries.find(({ member }) => member === envelope) ?? {};
  const flaw = lateFlaw("envelope", timeOf(envelope.value["expires_at"]), createdAt);
  return flaw && { ...flaw, pointer: pointerTo(envelope) };
});

export const deadlineRules: readonly Rule[] = [
  historyRule("server", (relay) => relay.commits, judgeDeadline),
  historyRule("server", unsentDeliveries, judgeDeliveredLate),
  lateInBarePage,
];
