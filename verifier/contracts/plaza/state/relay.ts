import { groupBy, lazy } from "../../../core/collections.js";
import { Latch } from "../../../core/legacy/latch.js";
import { byStart, type Timeline } from "../../../core/legacy/timeline.js";
import type { PlazaProfile } from "../../../settings/profile.js";
import { Callers } from "./callers.js";
import { Channel } from "./channel.js";
import { clockLeads } from "./client-clocks.js";
import { Commit } from "./commit.js";
import {
  factsOf,
  isDone,
  type CommissionFact,
  type Consent,
  type Detail,
  type Fact,
  type KeyFacts,
  type Message,
  type Publication,
} from "./facts.js";
import type { RelayFacts } from "./relay-facts.js";

export interface Key {
  readonly facts: KeyFacts;
  /** As its owner published it or, failing that, as it was first served. */
  readonly bundle: Publication | undefined;
  readonly revoked: Latch<Fact>;
}

function sortAll({ all, keys, channels, messages, acks, rounds, ordinary, commission }: RelayFacts): void {
  const sort = (...lists: Detail[][]): void => {
    for (const list of lists) if (list.length > 1) list.sort((a, b) => byStart(a.fact, b.fact));
  };
  all.sort(byStart);
  sort(acks, rounds, ordinary, commission);
  for (const { publications } of keys.values()) sort(publications);
  for (const { offers, acceptances, sightings, pages } of channels.values())
    sort(offers, acceptances, sightings, pages);
  for (const namesakes of messages.values())
    for (const { sends, deliveries } of namesakes) sort(sends, deliveries);
}

function bundleIn({ publications }: KeyFacts): Publication | undefined {
  return (
    publications.find(({ isServed, fact }) => !isServed && isDone(fact)) ??
    publications.find(({ isServed }) => isServed)
  );
}

/** One origin's history, as the rules ask about it. */
export class Relay {
  readonly timeline: Timeline;
  /** The inputs hold every request, and each could be read. */
  readonly complete: boolean;
  readonly callers: Callers;
  readonly keys = new Map<string | undefined, Key>();
  readonly channels = new Map<string | undefined, Channel>();
  readonly messages: readonly Message[];
  readonly commits: readonly Commit[];
  /** The channels of each connection whose offer was taken, oldest first. */
  readonly offered: () => Map<string, Channel[]> = lazy(() => {
    const channels = [...this.channels.values()].filter(
      (each) => each.offer && !this.isStale(each.offer, each),
    );
    channels.sort((a, b) => byStart(a.offer!.fact, b.offer!.fact));
    return groupBy(channels, ({ connection }) => connection);
  });

  readonly clockLeads: () => ReturnType<typeof clockLeads> = lazy(() => clockLeads(this));

  constructor(
    readonly facts: RelayFacts,
    readonly profile: PlazaProfile,
    isDeclaredComplete: boolean,
  ) {
    sortAll(facts);
    this.timeline = facts.timeline;
    this.complete = isDeclaredComplete && !facts.hasUnreadRequest;
    const bundles = new Map([...facts.keys].map(([id, key]) => [id, bundleIn(key)]));
    this.callers = new Callers(facts, (key) => bundles.get(key ?? "")?.owner);
    for (const [id, key] of facts.keys) this.keys.set(id, this.keyOf(key, bundles.get(id)));
    for (const [id, channel] of facts.channels) this.channels.set(id, new Channel(channel, this.timeline));
    this.messages = [...facts.messages.values()].flat();
    this.commits = this.messages.flatMap((message) => Commit.of(this, message) ?? []);
  }

  ownerOf(key: string | undefined): string | undefined {
    return this.keys.get(key)?.bundle?.owner;
  }

  /** Whether all that the owners of these keys did between the two exchanges is in the inputs. */
  showsAllOf(keys: readonly (string | undefined)[], from: Fact, to: Fact): boolean {
    if (this.facts.hasUnreadRequest) return false;
    return this.complete || keys.every((key) => this.callers.isPresent(this.ownerOf(key), from, to));
  }

  /** An offer whose channel was over when it was answered repeats an earlier one, seen or not. */
  private isStale({ fact, expiresAt }: Consent, { facts }: Channel): boolean {
    const isShownClosed = facts.sightings.some((each) => each.fact === fact && each.phase === "closed");
    return isShownClosed || this.isPast(fact, expiresAt);
  }

  /** Whether the caller of `to` may have made such a request since `from`, in a lost body or under another token. */
  mayHide(kind: CommissionFact["kind"], from: Fact, to: Fact): boolean {
    const { facts, callers, timeline } = this;
    const strays = factsOf(facts.commission.filter((each) => each.kind === kind)).filter(
      ({ caller }) => caller !== to.caller,
    );
    return [...facts.unread, ...strays].some(
      (each) =>
        (each.caller === to.caller || !callers.visitorOf(each) || !callers.visitorOf(to)) &&
        !timeline.precedes(each, from) &&
        !timeline.precedes(to, each),
    );
  }

  /** Whether the whole exchange lies at or after this time, by the relay's clock. */
  isPast(fact: Fact, time: number | undefined): boolean {
    return time !== undefined && this.timeline.onServer(fact).start >= time;
  }

  /** By the relay's clock, a time from which the input has been recording the caller of this, its first exchange. */
  inViewFrom(first: Fact): number {
    // A request with no answer has no end.
    return this.timeline.onServer(
      first.end < Infinity ? first : { at: first.at, start: first.start, end: first.start },
    ).end;
  }

  isBefore(fact: Fact, time: number | undefined): boolean {
    return time !== undefined && this.timeline.onServer(fact).end < time;
  }

  private keyOf(facts: KeyFacts, bundle: Publication | undefined): Key {
    // Revoking another's key, or one not yet published, may succeed by doing nothing.
    const takesHold = (fact: Fact): boolean =>
      isDone(fact) &&
      [undefined, bundle?.owner].includes(this.callers.visitorOf(fact)) &&
      (!bundle || bundle.isServed || this.timeline.precedes(bundle.fact, fact));
    const certain = [...facts.revocations.filter(takesHold), ...facts.shownRevoked];
    const possible = facts.revocations.filter(({ effect }) => effect !== "none");
    return { facts, bundle, revoked: new Latch(this.timeline, certain, possible) };
  }
}
