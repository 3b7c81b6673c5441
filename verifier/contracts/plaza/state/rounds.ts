// Which round a connection was in, and when a client made an envelope.
import { groupBy, oncePer } from "../../../base/collections.js";
import { countLeading } from "../../../base/sorted.js";
import { MINUTE_MS } from "../../../base/time.js";
import { derived, recordingOf, type Claim } from "../../../contract.js";
import type { PlazaEvent } from "../events.js";
import { firstAttempt, type RoundSighting, type Send } from "./event-index.js";
import { acrossParts, type Relay } from "./relay.js";

/** The contract does not say how far off a client's clock may be. */
export const CLOCK_TOLERANCE_MS = 5 * MINUTE_MS;
/** How long signing and saving may take. */
const PROMPT_MS = 250;

/** Whether the send can be its message's first attempt. */
export function mayBeFirst({ event, message }: Send, { history }: Relay): boolean {
  return history.mayPrecede(event, firstAttempt(message.sends) ?? event);
}

/** A retry must keep its round, and a number that is no round at all is the schema's finding. */
export const roundSends: (relay: Relay) => readonly Send[] = oncePer((relay: Relay) =>
  relay.events.sends.filter(
    (send) => Number.isInteger(send.heading.round) && send.heading.round >= 1 && mayBeFirst(send, relay),
  ),
);

export interface RoundUse {
  readonly event: PlazaEvent;
  readonly send: Send;
  /** The lowest round that status replies show its connection had reached. Rounds only rise, so no gap can lower it. */
  readonly reached: RoundSighting | undefined;
  /** The next status reply. */
  readonly later: RoundSighting | undefined;
}

/** `placeOf` tells whose status replies count for a send. */
export function* roundUses(
  relay: Relay,
  placeOf: (event: PlazaEvent) => string | undefined,
): Generator<RoundUse> {
  const { history } = relay;
  const places = new Map(
    [...groupBy(relay.events.rounds, ({ event }) => placeOf(event))].map(([place, shown]) => {
      const register = history.register<RoundSighting | undefined>({
        owner: undefined,
        empty: undefined,
        unknown: undefined,
        changes: shown.map((state) => ({ event: state.event, state, certain: true })),
        isRead: () => true,
        longestWriteMs: 0,
      });
      return [place, { shown, register }];
    }),
  );
  for (const send of roundSends(relay)) {
    const { event } = send;
    const { shown = [], register } = places.get(placeOf(event) ?? "") ?? {};
    const possible = register?.during(event).value.map(({ state }) => state) ?? [];
    const reached = possible.includes(undefined)
      ? undefined
      : possible.sort((a, b) => a!.round - b!.round)[0];
    const next = shown[countLeading(shown, (each) => each.event.start <= event.end)];
    yield { event, send, reached, later: next && history.before(event, next.event) && next };
  }
}

function deviceOf({ key, at }: PlazaEvent): string {
  return `${key} ${recordingOf(at)}`;
}

/** No date is later than its request, so a device's freshest shows how far its clock is ahead of the recorder's. */
const freshestLeads = acrossParts((relays) => {
  const leads = new Map<string, number>();
  for (const { events } of relays)
    for (const { event, heading } of events.sends)
      leads.set(
        deviceOf(event),
        Math.max((heading.sentAt ?? -Infinity) - event.start, leads.get(deviceOf(event)) ?? -Infinity),
      );
  return leads;
});

/** The lead is trusted only if the key's bundle, which is rarely kept waiting, shows the same as its envelopes. */
function clockLead(event: PlazaEvent, relay: Relay): Claim<number> | undefined {
  const { history } = relay;
  const published = relay.keys.get(event.key)?.events.publications.find(({ isServed }) => !isServed);
  if (published?.createdAt === undefined || !history.inOneRecording(published.event, event)) return undefined;
  const byBundle = published.createdAt - published.event.start;
  const byEnvelopes = freshestLeads(relay).get(deviceOf(event)) ?? -Infinity;
  if (byEnvelopes > byBundle + PROMPT_MS) return undefined;
  const allEnvelopes = history.nothingUnseen({
    callers: [published.owner],
    from: published.event,
    to: event,
    endsAtSending: true,
  });
  return derived(Math.max(byBundle, byEnvelopes), allEnvelopes);
}

/** The envelope is dated after `earlier`. The value says whether its maker's clock is known well enough to prove that. */
export function datedAfter(
  { event, heading }: Send,
  earlier: PlazaEvent,
  relay: Relay,
): Claim<boolean> | undefined {
  const { sentAt = -Infinity } = heading;
  const lead = clockLead(event, relay);
  const madeAt = sentAt - (lead?.value ?? 0);
  // One dated after its own send comes from a fast clock, which hides when it was made.
  if (madeAt <= relay.history.clocks.seenFrom(recordingOf(event.at), earlier).end || madeAt > event.end)
    return undefined;
  const known = relay.isBefore(earlier, sentAt - CLOCK_TOLERANCE_MS) ?? lead;
  return derived(known !== undefined, known, relay.history.before(earlier, event));
}
