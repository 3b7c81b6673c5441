// What a report says of each agent. It rests on that agent's own exchanges alone, so that it can be handed to it.
import { groupBy } from "../../base/collections.js";
import { isDone, type AgentsHook, type Statement } from "../../contract.js";
import type { PlazaEvent, Heading } from "./events.js";
import { eachRelay } from "./scopes.js";
import type { Relay } from "./state/relay.js";

type Id = string | undefined;

function messageOf({ sender, connection, id }: Heading): string {
  return `${sender} ${connection} ${id}`;
}

/** Each count, what its first exchange shows, and the things that one successful exchange adds to it. */
const COUNTS: readonly (readonly [name: string, shows: string, thingsIn: (event: PlazaEvent) => Id[]])[] = [
  // An acceptance may name either key first, and a revocation may succeed by doing nothing.
  ["keys", "a key", ({ kind, key }) => (/_(accept|revoke)$/.test(kind) ? [] : [key])],
  ["channels", "a channel", ({ channel, data }) => (data.terms?.isDiverted ? [] : [channel])],
  ["messages_sent", "a message sent", ({ data: { sent } }) => [sent && messageOf(sent.heading)]],
  [
    "messages_delivered",
    "a delivery",
    ({ data: { page } }) => page?.items.map(({ heading }) => messageOf(heading)) ?? [],
  ],
  [
    "messages_acknowledged",
    "an acknowledgement",
    ({ connection, data: { ack } }) => [ack && `${connection} ${ack.message}`],
  ],
];

function statementOn(caller: string, successes: readonly PlazaEvent[]): Statement {
  const tallies = COUNTS.map(([name, shows, thingsIn]) => {
    const things = new Set(successes.flatMap(thingsIn).filter(Boolean));
    return {
      name,
      shows,
      count: things.size,
      first: successes.find((event) => thingsIn(event).some(Boolean)),
    };
  });
  return {
    caller,
    counts: Object.fromEntries(tallies.map(({ name, count }) => [name, count])),
    evidence: tallies.flatMap(({ shows, first }) => (first ? { shows, at: first.at } : [])),
  };
}

export const AGENTS: AgentsHook<Relay, PlazaEvent> = {
  scope: eachRelay,
  *statementsOn({ events, callers }) {
    for (const [caller, own] of groupBy(events.all, callers.callerOf))
      yield statementOn(
        caller,
        own.filter((event) => event.isPrivate && isDone(event)),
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
