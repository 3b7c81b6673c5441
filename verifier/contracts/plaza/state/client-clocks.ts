// A client dates what it signs by its own clock, and may save it for a while before sending it.
import { MINUTE_MS } from "../../../base/time.js";
import type { Fact } from "./facts.js";
import type { Relay } from "./relay.js";

/** The contract does not say how far off a client's clock may be. */
export const CLOCK_TOLERANCE_MS = 5 * MINUTE_MS;

/** How long signing and saving may take. */
const PROMPT_MS = 250;

/**
 * How far the clock of a key's device is ahead of a request's recorder. No date is later than its request, so the
 * freshest shows the lead. It is trusted only if the key's bundle, which is rarely kept waiting, shows the same.
 */
export function clockLeads({ keys, messages }: Relay): (fact: Fact) => number | undefined {
  const freshest = new Map<string, number>();
  const placeOf = ({ key, at }: Fact): string => `${key} ${at.input}`;
  for (const { fact, heading } of messages.flatMap(({ sends }) => sends)) {
    const lead = (heading.sentAt ?? -Infinity) - fact.start;
    freshest.set(placeOf(fact), Math.max(lead, freshest.get(placeOf(fact)) ?? -Infinity));
  }
  return (fact) => {
    const published = keys.get(fact.key)?.facts.publications.find(({ isServed }) => !isServed);
    if (published?.createdAt === undefined || published.fact.at.input !== fact.at.input) return undefined;
    const [byBundle, byEnvelopes = -Infinity] = [
      published.createdAt - published.fact.start,
      freshest.get(placeOf(fact)),
    ];
    return byEnvelopes > byBundle + PROMPT_MS ? undefined : Math.max(byBundle, byEnvelopes);
  };
}
