// Which round a connection was in, and when a client made an envelope.
import { groupBy, oncePer } from "../../../base/collections.js";
import { countLeading } from "../../../base/sorted.js";
import { MINUTE_MS } from "../../../base/time.js";
import { derived, recordingOf, type Claim } from "../../../contract.js";
import type { Fact } from "../events.js";
import { firstAttempt, type RoundSighting, type Send } from "./facts.js";
import type { Relay } from "./relay.js";

/** The contract does not say how far off a client's clock may be. */
export const CLOCK_TOLERANCE_MS = 5 * MINUTE_MS;
/** How long signing and saving may take. */
const PROMPT_MS = 250;

/** Whether the send can be its message's first attempt. */
export function mayBeFirst({ fact, message }: Send, { history }: Relay): boolean {
  return history.mayPrecede(fact, firstAttempt(message.sends) ?? fact);
}

/** A retry must keep its round, and a number that is no round at all is the schema's finding. */
export const roundSends: (relay: Relay) => readonly Send[] = oncePer((relay: Relay) =>
  relay.facts.sends.filter(
    (send) => Number.isInteger(send.heading.round) && send.heading.round >= 1 && mayBeFirst(send, relay),
  ),
);

export interface RoundUse {
  readonly fact: Fact;
  readonly send: Send;
  /** The lowest round that status replies show its connection had reached. Rounds only rise, so no gap can lower it. */
  readonly reached: RoundSighting | undefined;
  /** The next status reply. */
  readonly later: RoundSighting | undefined;
}

/** `placeOf` tells whose status replies count for a send. */
export function* roundUses(relay: Relay, placeOf: (fact: Fact) => string | undefined): Generator<RoundUse> {
  const { history } = relay;
  const places = new Map(
    [...groupBy(relay.facts.rounds, ({ fact }) => placeOf(fact))].map(([place, shown]) => {
      const register = history.register<RoundSighting | undefined>({
        owner: undefined,
        empty: undefined,
        unknown: undefined,
        changes: shown.map((state) => ({ event: state.fact, state, certain: true })),
        isRead: () => true,
        longestWriteMs: 0,
      });
      return [place, { shown, register }];
    }),
  );
  for (const send of roundSends(relay)) {
    const { fact } = send;
    const { shown = [], register } = places.get(placeOf(fact) ?? "") ?? {};
    const possible = register?.during(fact).value.map(({ state }) => state) ?? [];
    const reached = possible.includes(undefined)
      ? undefined
      : possible.sort((a, b) => a!.round - b!.round)[0];
    const next = shown[countLeading(shown, (each) => each.fact.start <= fact.end)];
    yield { fact, send, reached, later: next && history.before(fact, next.fact) && next };
  }
}

function deviceOf({ key, at }: Fact): string {
  return `${key} ${recordingOf(at)}`;
}

/** No date is later than its request, so a device's freshest shows how far its clock is ahead of the recorder's. */
const freshestLeads = oncePer(({ facts }: Relay) => {
  const leads = new Map<string, number>();
  for (const { fact, heading } of facts.sends)
    leads.set(
      deviceOf(fact),
      Math.max((heading.sentAt ?? -Infinity) - fact.start, leads.get(deviceOf(fact)) ?? -Infinity),
    );
  return leads;
});

/** The lead is trusted only if the key's bundle, which is rarely kept waiting, shows the same as its envelopes. */
function clockLead(fact: Fact, relay: Relay): Claim<number> | undefined {
  const { history } = relay;
  const published = relay.keys.get(fact.key)?.facts.publications.find(({ isServed }) => !isServed);
  if (published?.createdAt === undefined || !history.inOneRecording(published.fact, fact)) return undefined;
  const byBundle = published.createdAt - published.fact.start;
  const byEnvelopes = freshestLeads(relay).get(deviceOf(fact)) ?? -Infinity;
  if (byEnvelopes > byBundle + PROMPT_MS) return undefined;
  const allEnvelopes = history.nothingUnseen({
    callers: [published.owner],
    from: published.fact,
    to: fact,
    endsAtSending: true,
  });
  return derived(Math.max(byBundle, byEnvelopes), allEnvelopes);
}

/** The envelope is dated after the event. The value says whether its maker's clock is known well enough to prove that. */
export function datedAfter({ fact, heading }: Send, event: Fact, relay: Relay): Claim<boolean> | undefined {
  const { sentAt = -Infinity } = heading;
  const lead = clockLead(fact, relay);
  const madeAt = sentAt - (lead?.value ?? 0);
  // One dated after its own send comes from a fast clock, which hides when it was made.
  if (madeAt <= relay.history.clocks.seenFrom(recordingOf(fact.at), event).end || madeAt > fact.end)
    return undefined;
  const known = relay.isBefore(event, sentAt - CLOCK_TOLERANCE_MS) ?? lead;
  return derived(known !== undefined, known, relay.history.before(event, fact));
}
