import type { Topic } from "../../../core/clause.js";
import { ANSWER_UNCLEAR, STATE_UNSEEN } from "../../../core/gaps.js";
import { violation, warning } from "../../../core/legacy/outcome.js";
import { PASS, type Outcome } from "../../../core/outcome.js";
import { formatTime, SECOND_MS } from "../../../base/time.js";
import { Commit } from "../state/commit.js";
import { isDone, type ChannelSighting } from "../state/facts.js";
import type { Relay } from "../state/relay.js";
import {
  CHANNEL_UNSEEN,
  historyRule,
  ONE_SIDE_ONLY,
  onChannels,
  sends,
  STATUS,
  wasRecording,
  type OnChannel,
  type Send,
} from "./shared.js";

export const sightings = onChannels(({ facts }) => facts.sightings);

function judgePins({ expiresAt, keyIds, pointer, channel }: OnChannel<ChannelSighting>): Outcome {
  const [first] = channel.facts.sightings;
  const stated = channel.offer ? channel.pins : [first as ChannelSighting];
  const alongside = [stated[0]?.fact];
  const expected = stated.flatMap((each) => each.expiresAt ?? []);
  // A relay may store times to the second.
  if (
    expiresAt !== undefined &&
    expected.length > 0 &&
    expected.every((time) => Math.abs(time - expiresAt) >= SECOND_MS)
  ) {
    const values = { expected: formatTime(expected[0] as number), observed: formatTime(expiresAt) };
    return warning({
      message: "A reply gives a channel another expiry than it had.",
      ...values,
      pointer,
      alongside,
    });
  }
  const pinned =
    channel.pins.length > 0
      ? channel.pins.map(({ fact, peerKey }) => [fact.key, peerKey])
      : [first?.keyIds ?? []];
  if (
    new Set(keyIds).size >= 2 &&
    pinned.every((keys) => keys.length === 2 && keys.some((key) => !keyIds.includes(key as string)))
  )
    return warning({ message: "A reply gives a channel other keys than it had.", pointer, alongside });
  return channel.pins.length > 0 || channel.facts.sightings.length > 1 ? PASS : CHANNEL_UNSEEN;
}

function judgeEnding(
  { fact, phase, pointer, channel }: OnChannel<ChannelSighting>,
  relay: Relay,
): Outcome | undefined {
  const activation =
    phase === "inactive" || phase === "offered" ? channel.activated.setBefore(fact) : undefined;
  const [pin] = channel.pins;
  // A replayed offer may be answered with its stored first reply.
  if (!activation || !pin || fact.operation !== "private_status" || !relay.isBefore(fact, channel.expiresAt))
    return undefined;
  const keys = [pin.fact.key, pin.peerKey];
  const isExplained = (id: string | undefined): boolean => {
    const key = relay.keys.get(id);
    return !key || key.revoked.maybeSetBy(fact) || !relay.isBefore(fact, key.bundle?.expiresAt);
  };
  if (channel.closed.maybeSetBy(fact) || keys.some(isExplained)) return undefined;
  if (!relay.showsAllOf(keys, activation, fact) && !wasRecording(relay, keys, activation, fact))
    return ONE_SIDE_ONLY;
  return warning({
    message: "An active channel stopped being active, with no close, expiry or revocation to explain it.",
    pointer,
    alongside: [activation],
    assumes: true,
  });
}

function judgeAfterClose({ fact, phase, pointer, channel }: OnChannel<ChannelSighting>): Outcome | undefined {
  const close = channel.closed.setBefore(fact);
  if (!close) return undefined;
  if (phase !== "active" && phase !== "offered") return PASS;
  // A repeated write may be answered with its stored first reply.
  const isReplay = /offer|accept|send|ack/.test(fact.operation ?? "");
  return isReplay
    ? undefined
    : violation({ message: "A closed channel is shown as open again.", pointer, alongside: [close] });
}

function judgeSendAfterClose({ fact, heading, message }: Send, relay: Relay): Outcome | undefined {
  const close = relay.channels.get(heading.channel)?.closed.setBefore(fact);
  const commit = close && Commit.of(relay, message);
  if (!close || (commit && !relay.timeline.precedes(close, commit.attempt))) return undefined;
  if (!isDone(fact)) return fact.handling === "refused" ? PASS : ANSWER_UNCLEAR;
  const order = commit?.follows(close);
  if (!order) return STATE_UNSEEN;
  const assumes = order === "assumed";
  return warning({
    message: "The relay took a new message on a closed channel.",
    pointer: STATUS,
    alongside: [close],
    assumes,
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
      rules: [
        historyRule("server", sightings, judgeAfterClose),
        historyRule("server", sends, judgeSendAfterClose),
      ],
    },
  ],
};
