import { Latch } from "../../../core/legacy/latch.js";
import type { Timeline } from "../../../core/legacy/timeline.js";
import type { Phase } from "../wire/reports.js";
import { factsOf, isDone, mayHaveLanded, type ChannelFacts, type Consent, type Fact } from "./facts.js";

export function namesKeys(
  { fact, peerKey }: Consent,
  one: string | undefined,
  other: string | undefined,
): boolean {
  return (fact.key === one && peerKey === other) || (fact.key === other && peerKey === one);
}

/** What is known of one channel. Its facts are in order of their start. */
export class Channel {
  /** The first offer that the relay took. */
  readonly offer: Consent | undefined;
  /** The offers that may stand or, failing those, the acceptances that were taken: each names the two pinned keys. */
  readonly pins: readonly Consent[];
  readonly connection: string | undefined;
  readonly expiresAt: number | undefined;
  readonly activated: Latch<Fact>;
  readonly closed: Latch<Fact>;
  /** The latest exchange that showed it still waiting for its acceptance. */
  readonly lastOffered: Fact | undefined;

  constructor(
    readonly facts: ChannelFacts,
    timeline: Timeline,
  ) {
    const { offers, acceptances, closes, sightings } = facts;
    const latch = (writes: readonly Fact[], phase: Phase): Latch<Fact> => {
      const shown = factsOf(sightings.filter((each) => each.phase === phase));
      return new Latch(
        timeline,
        [...writes.filter(isDone), ...shown],
        writes.filter(({ effect }) => effect === "maybe"),
      );
    };
    // A crossing offer, or one with a used request key, may be answered with the channel that won.
    const exists = sightings.length > 0 || acceptances.some(({ fact }) => isDone(fact));
    this.offer = offers.find(({ fact, isDiverted }) => isDone(fact) && (exists || !isDiverted));
    this.pins = this.offer
      ? offers.filter(({ fact }) => mayHaveLanded(fact))
      : acceptances.filter(({ fact }) => isDone(fact));
    this.connection = (this.pins[0] ?? sightings[0])?.fact.connection;
    const expiries = (this.offer ? this.pins : sightings).flatMap(({ expiresAt }) => expiresAt ?? []);
    this.expiresAt = expiries.length > 0 ? expiries.reduce((a, b) => Math.max(a, b)) : undefined;
    this.activated = latch(factsOf(acceptances), "active");
    this.closed = latch(closes, "closed");
    this.lastOffered = sightings.findLast(({ phase }) => phase === "offered")?.fact;
  }
}
