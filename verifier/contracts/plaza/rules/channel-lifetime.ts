import { SERVER_CLOCK_UNKNOWN } from "../../../core/gaps.js";
import type { Inspection } from "../../../core/input-rule.js";
import { breach } from "../../../core/legacy/outcome.js";
import { type Outcome } from "../../../core/outcome.js";
import type { Rule } from "../../../core/rule.js";
import { SECOND_MS } from "../../../base/time.js";
import { REQUEST_BODY } from "../../../core/reading/content.js";
import { describeDuration } from "../../../core/reading/describe.js";
import { LONGEST_LIFE_MS } from "../constructions/constants.js";
import { CLOCK_TOLERANCE_MS } from "../state/client-clocks.js";
import type { ChannelSighting, Consent } from "../state/facts.js";
import type { Relay } from "../state/relay.js";
import { sightings } from "./channel-state.js";
import { historyInputRule, historyRule, offers, type OnChannel } from "./shared.js";

/** An offer has no start of its own, so its client's clock has a say. */
function lifetimeFlaw({ fact, expiresAt, channel }: OnChannel<Consent>, relay: Relay): Inspection {
  if (expiresAt === undefined) return undefined;
  const pointer = `${REQUEST_BODY}/expires_at`;
  const createdAt = channel.facts.sightings.find((each) => each.fact === fact)?.createdAt;
  const latest = Math.min(relay.timeline.onServer(fact).end, createdAt ?? Infinity);
  if (latest === Infinity) return SERVER_CLOCK_UNKNOWN;
  const lifetime = expiresAt - latest;
  if (lifetime > LONGEST_LIFE_MS.channel + (createdAt === undefined ? 0 : 1000)) {
    return {
      what: "an offer for a channel that lives too long",
      expected: `at most ${describeDuration(LONGEST_LIFE_MS.channel)}`,
      observed: describeDuration(Math.floor(lifetime / 1000) * 1000),
      pointer,
      ...(lifetime - LONGEST_LIFE_MS.channel <= CLOCK_TOLERANCE_MS && {
        inferred: true,
        accepting: "suspect",
      }),
    };
  }
  const mayBeReplay = channel.facts.offers[0]?.fact !== fact || (createdAt ?? Infinity) < expiresAt;
  if (mayBeReplay || !relay.isPast(fact, expiresAt)) return undefined;
  return { what: "an offer that had already expired", pointer, inferred: true, accepting: "suspect" };
}

/** The relay's own two times show the lifetime, when the offer is out of sight. */
function judgeShownLifetime({
  createdAt,
  expiresAt,
  pointer,
  channel,
}: OnChannel<ChannelSighting>): Outcome | undefined {
  if (channel.offer || createdAt === undefined || expiresAt === undefined) return undefined;
  const excess = expiresAt - createdAt - LONGEST_LIFE_MS.channel;
  if (excess <= SECOND_MS) return undefined;
  return breach(excess > CLOCK_TOLERANCE_MS, {
    message: "The relay holds a channel that lives too long.",
    expected: `at most ${describeDuration(LONGEST_LIFE_MS.channel)}`,
    observed: describeDuration(expiresAt - createdAt),
    pointer,
  });
}

export const lifetimeRules: readonly Rule[] = [
  ...historyInputRule(offers, lifetimeFlaw),
  historyRule("server", sightings, judgeShownLifetime),
];
