// What a report says of each agent. It rests on that agent's own exchanges alone, so that it can be handed to it.
import { groupBy } from "../../base/collections.js";
import { isDone, type AgentsHook, type Statement } from "../../contract.js";
import type { PlazaEvent } from "./events.js";
import { eachRelay } from "./scopes.js";
import type { Relay } from "./state/relay.js";

/** An id, or a message. */
type Thing = unknown;

/** A count, what its first exchange shows, and the things that one successful exchange adds to it. */
type Count = readonly [name: string, shows: string, thingsIn: (event: PlazaEvent, relay: Relay) => Thing[]];

/** The sketch shows all of these, so the first part counts them. */
const IN_SKETCH: readonly Count[] = [
  // An acceptance may name either key first, and a revocation may succeed by doing nothing.
  [
    "keys",
    "a key",
    ({ kind, key }) => (kind === "private_channel_accept" || kind === "private_key_revoke" ? [] : [key]),
  ],
  ["channels", "a channel", ({ channel, data }) => (data.terms?.isDiverted ? [] : [channel])],
];

/** Each part counts its own, and the engine adds them up. */
const IN_EACH_PART: readonly Count[] = [
  [
    "messages_sent",
    "a message sent",
    ({ data: { sent } }, { events }) => [sent && events.messageOf(sent.heading)],
  ],
  [
    "messages_delivered",
    "a delivery",
    ({ data: { page } }, { events }) => page?.items.map(({ heading }) => events.messageOf(heading)) ?? [],
  ],
  [
    "messages_acknowledged",
    "an acknowledgement",
    ({ connection, data: { ack } }) => [ack && `${connection} ${ack.message}`],
  ],
];

function statementOn(caller: string, successes: readonly PlazaEvent[], relay: Relay): Statement {
  const { isFirst } = relay.part;
  const own = successes.filter((event) => relay.owns(event));
  const tallies = [...IN_SKETCH, ...IN_EACH_PART].map((count) => {
    const [name, shows, thingsIn] = count;
    const counted = IN_EACH_PART.includes(count) ? own : isFirst ? successes : [];
    const things = new Set<Thing>();
    // Most repeat the one before, and a comparison is quicker than the set.
    let latest: Thing;
    for (const event of counted)
      for (const thing of thingsIn(event, relay)) if (thing && thing !== latest) things.add((latest = thing));
    const first = isFirst && successes.find((event) => thingsIn(event, relay).some(Boolean));
    return { name, shows, count: things.size, first };
  });
  return {
    caller,
    counts: Object.fromEntries(tallies.map(({ name, count }) => [name, count])),
    evidence: tallies.flatMap(({ shows, first }) => (first ? { shows, at: first.at } : [])),
  };
}

export const AGENTS: AgentsHook<Relay, PlazaEvent> = {
  scope: eachRelay,
  *statementsOn(relay) {
    for (const [caller, own] of groupBy(relay.events.all, relay.callers.callerOf))
      yield statementOn(
        caller,
        own.filter((event) => event.isPrivate && isDone(event)),
        relay,
      );
  },
  *idsIn({ data: { bundles = [], sent, page } }) {
    for (const { key, owner } of bundles) yield [key, owner];
    for (const { heading } of [...(sent ? [sent] : []), ...(page?.items ?? [])]) {
      yield [heading.senderKey, heading.sender];
      yield [heading.recipientKey, heading.recipient];
    }
  },
};
