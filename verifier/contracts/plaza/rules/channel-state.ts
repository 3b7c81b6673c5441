import { pointerTo } from "../../../base/members.js";
import { formatTime, SECOND_MS } from "../../../base/time.js";
import { breach, isDone, ourReading, PASS, type Outcome } from "../../../contract.js";
import { STATUS } from "../../common/reading/content.js";
import type { Topic } from "../../common/topic.js";
import { STATE_UNSEEN } from "../../common/undecided.js";
import { keysOf, sightings, type OnChannel } from "../state/channel.js";
import type { Send, Sighting } from "../state/event-index.js";
import type { Relay } from "../state/relay.js";
import { callOf } from "../wire/call.js";
import { CHANNEL_UNSEEN, historyRule, judgeRefusal, ONE_SIDE_ONLY, sends } from "./shared.js";

const CLOSE_ENDS_SENDING = ourReading(
  "The contract implies that a closed channel takes no new message, and does not state it.",
);

function judgePins({ event, expiresAt, keyIds, pointer, channel }: OnChannel<Sighting>): Outcome | undefined {
  // Where the negotiation is out of sight, the first reply stands for it.
  const first = channel.events.sightings.slice(0, 1).filter((each) => each.event !== event);
  const stated = channel.offer ? channel.pins : first;
  const pinned = channel.pins.length > 0 ? channel.pins.map(keysOf) : first.map((each) => each.keyIds);
  if (pinned.length === 0) return CHANNEL_UNSEEN;
  const details = { pointer, alongside: [(stated[0] ?? channel.pins[0])?.event] };

  const expected = expiresAt === undefined ? [] : stated.flatMap((each) => each.expiresAt ?? []);
  // A relay may store times to the second.
  if (expected.length > 0 && expected.every((time) => Math.abs(time - expiresAt!) >= SECOND_MS)) {
    const values = { expected: formatTime(expected[0] as number), observed: formatTime(expiresAt!) };
    return breach({
      message: "A reply gives a channel another expiry than it had.",
      ...values,
      ...details,
      marks: (exchange) => [
        callOf(exchange).channels.find(({ member }) => pointerTo(member) === pointer)?.expiresAt,
      ],
    });
  }
  const hasPairs = new Set(keyIds).size >= 2 && pinned.every((keys) => keys.length === 2);
  if (hasPairs && pinned.every((keys) => keys.some((key) => !keyIds.includes(key as string))))
    return breach({ message: "A reply gives a channel other keys than it had.", ...details });
  return hasPairs || expected.length > 0 ? PASS : undefined;
}

function judgeEnding(
  { event, phase, pointer, channel }: OnChannel<Sighting>,
  relay: Relay,
): Outcome | undefined {
  const [pin] = channel.pins;
  // A replayed offer may be answered with its stored first reply.
  if (!pin || event.kind !== "private_status" || phase === "active" || phase === "closed") return undefined;
  const keys = keysOf(pin);
  const activation = channel.activated.setBefore(event);
  const isLive = relay.isBefore(event, channel.expiresAt) && relay.areUnexpired(keys, event);
  if (!activation || !isLive || channel.closed.maybeSetBy(event) || relay.maybeRevoked(keys, event))
    return undefined;
  const untouched = relay.nothingElseBy(keys.map(relay.ownerOf), activation.value, event);
  if (!untouched) return ONE_SIDE_ONLY;
  return breach({
    message: "An active channel stopped being active, with no close, expiry or revocation to explain it.",
    remedy: "End a channel only on a close, on its expiry, or when one of its keys is revoked or expires.",
    pointer,
    given: [activation, isLive, untouched],
  });
}

function judgeAfterClose({ event, phase, pointer, channel }: OnChannel<Sighting>): Outcome | undefined {
  const close = channel.closed.setBefore(event);
  if (!close) return undefined;
  if (phase !== "active" && phase !== "offered") return PASS;
  // A repeated write may be answered with its stored first reply.
  if (/offer|accept|send|ack/.test(event.kind)) return undefined;
  return breach({
    message: "A closed channel is shown as open again.",
    pointer,
    isSurplus: true,
    given: [close],
  });
}

function judgeSendAfterClose({ event, heading, message }: Send, relay: Relay): Outcome | undefined {
  const close = relay.channels.get(heading.channel)?.closed.setBefore(event);
  const commit = close && relay.commits.get(message);
  if (!close || (commit && relay.history.mayPrecede(commit.attempt, close.value))) return undefined;
  if (!isDone(event)) return judgeRefusal(event);
  const isNew = commit?.follows(close.value);
  if (!isNew) return STATE_UNSEEN;
  return breach({
    message: "The relay took a new message on a closed channel.",
    pointer: STATUS,
    given: [isNew, CLOSE_ENDS_SENDING],
  });
}

export const channelState: Topic = {
  name: "channel-state",
  clauses: [
    {
      id: "plaza.channel.reported-pins",
      summary:
        "Replies give a channel the keys and expiry of its offer, and keep it active until something ends it.",
      sources: ["/data/wire/channel/mutual_key_pins"],
      needs: ["history"],
      basis: "inferred",
      severity: "medium",
      remedy: "Report a channel's keys, expiry and state from its stored row, and never rewrite the pins.",
      rules: [historyRule("server", sightings, judgePins), historyRule("server", sightings, judgeEnding)],
    },
    {
      id: "plaza.channel.stays-closed",
      summary: "A closed channel never reopens by itself, and takes no new message.",
      sources: [
        "/data/wire/channel/natural_expiry_renewal/explicit_close_automatically_reopened",
        "/data/client/local_mcp/continuation/reopen",
      ],
      needs: ["history"],
      severity: "high",
      remedy: "Make a close final: check for it on each send, and let no request clear it.",
      rules: [
        historyRule("server", sightings, judgeAfterClose),
        historyRule("server", sends, judgeSendAfterClose),
      ],
    },
  ],
};
