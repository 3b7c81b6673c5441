// Replaying an old offer leaves the channel that replaced it alone.
import { groupBy } from "../../../core/collections.js";
import { breach } from "../../../core/legacy/outcome.js";
import { PASS, type Outcome } from "../../../core/outcome.js";
import type { Rule } from "../../../core/rule.js";
import { countLeading } from "../../../core/sorted.js";
import { byStart } from "../../../core/legacy/timeline.js";
import type { Channel } from "../state/channel.js";
import { mayHaveLanded, type ChannelSighting, type Consent, type Fact } from "../state/facts.js";
import type { Relay } from "../state/relay.js";
import { sightings } from "./channel-state.js";
import { historyRule, ONE_SIDE_ONLY, wasRecording, type OnChannel } from "./shared.js";

type AfterReplay = OnChannel<ChannelSighting> & { readonly replay: Fact; readonly current: Channel };

/** The status replies that follow a replay of an old offer, while the channel that replaced it should stand. */
function* afterReplays(relay: Relay): Generator<AfterReplay> {
  const shown = groupBy(
    [...sightings(relay)].filter(({ isCurrent }) => isCurrent).sort((a, b) => byStart(a.fact, b.fact)),
    ({ fact }) => fact.connection,
  );
  for (const [connection, channels] of relay.offered()) {
    for (const [index, current] of channels.entries()) {
      const [since, next] = [current.offer!.fact, channels[index + 1]?.offer?.fact];
      const old = channels[index - 1];
      // Of two offers that overlap, either may have made the newer channel.
      if (!old || !relay.timeline.precedes(old.offer!.fact, since)) continue;
      const replay = old.facts.offers.find(({ fact }) => relay.timeline.precedes(since, fact))?.fact;
      if (!replay) continue;
      const statuses = shown.get(connection) ?? [];
      const before = (event: Fact): number => countLeading(statuses, ({ fact }) => byStart(fact, event) < 0);
      for (const sighting of statuses.slice(before(replay), next && before(next))) {
        const isBetween =
          relay.timeline.precedes(replay, sighting.fact) &&
          (!next || relay.timeline.precedes(sighting.fact, next));
        const isOurs = sighting.channel === current || sighting.channel === old;
        if (isBetween && isOurs) yield { ...sighting, replay, current };
      }
    }
  }
}

function judgeAfterReplay(
  { fact, phase, pointer, channel, replay, current }: AfterReplay,
  relay: Relay,
): Outcome | undefined {
  if (channel === current && (phase === "active" || phase === "offered")) return PASS;
  const { fact: offer, peerKey } = current.offer as Consent;
  const keys = [offer.key, peerKey];
  const mayHaveEnded = keys.some((id) => {
    const key = relay.keys.get(id);
    return key?.revoked.maybeSetBy(fact) || !relay.isBefore(fact, key?.bundle?.expiresAt ?? Infinity);
  });
  const isClosed = current.facts.closes.some(
    (close) => mayHaveLanded(close) && !relay.timeline.precedes(fact, close),
  );
  if (isClosed || mayHaveEnded || !relay.isBefore(fact, current.expiresAt)) return undefined;
  const isProven = channel !== current || relay.showsAllOf(keys, offer, fact);
  if (!isProven && !wasRecording(relay, keys, offer, fact)) return ONE_SIDE_ONLY;
  const message = "Replaying an old offer displaced the channel that had replaced it.";
  return breach(isProven, { message, pointer, alongside: [offer, replay], assumes: channel === current });
}

export const offerReplayRule: Rule = historyRule("server", afterReplays, judgeAfterReplay);
