// One deployment's history, as the rules ask about it.
import {
  derived,
  isDone,
  mayHaveLanded,
  type Claim,
  type History,
  type Latch,
  type Timed,
} from "../../../contract.js";
import type { PlazaProfile } from "../../../settings/profile.schema.js";
import type { Fact } from "../events.js";
import { callersOf, type Callers } from "./callers.js";
import { Channel } from "./channel.js";
import { Commit } from "./commit.js";
import { bundleIn, factsIn, type Facts, type KeyFacts, type Message, type Publication } from "./facts.js";

type Id = string | undefined;

export interface Key {
  readonly facts: KeyFacts;
  readonly bundle: Publication | undefined;
  readonly revoked: Latch<Fact>;
}

export class Relay {
  readonly facts: Facts;
  readonly callers: Callers;
  readonly keys = new Map<Id, Key>();
  readonly channels = new Map<Id, Channel>();
  readonly commits = new Map<Message, Commit>();

  constructor(
    readonly history: History<Fact>,
    readonly profile: PlazaProfile,
  ) {
    this.facts = factsIn(history.events);
    this.callers = callersOf(history.events);
    for (const [id, key] of this.facts.keys) this.keys.set(id, this.keyOf(key));
    for (const [id, channel] of this.facts.channels) this.channels.set(id, new Channel(channel, history));
    for (const send of this.facts.sends)
      if (isDone(send.fact) && !this.commits.has(send.message))
        this.commits.set(send.message, new Commit(this, send));
    this.noteUnseenRequests();
  }

  readonly ownerOf = (key: Id): Id => this.keys.get(key)?.bundle?.owner;

  /** The whole exchange lies at or after this time, by the relay's clock. */
  isPast(fact: Fact, time: number | undefined): Claim | undefined {
    const { history } = this;
    return time !== undefined && history.clocks.onServer(fact).start >= time
      ? history.serverTime(fact)
      : undefined;
  }

  /** The whole exchange lies before this time, by the relay's clock. */
  isBefore(fact: Timed, time: number | undefined): Claim | undefined {
    const { history } = this;
    return time !== undefined && history.clocks.onServer(fact).end < time
      ? history.serverTime(fact)
      : undefined;
  }

  /** The visitor's first exchange in the recording of `beside`, if it came before this time on the relay's clock. */
  firstBefore(visitor: Id, beside: Fact, time: number | undefined): Fact | undefined {
    const first = this.history.firstOf(visitor, beside);
    // Whatever a probe names, it has made since.
    if (this.history.isProbed(beside)) return first;
    return first && this.isBefore(this.history.sendingOf(first), time) && first;
  }

  /** These visitors asked nothing in the stretch but what the inputs hold. Undefined where the inputs do not cover it. */
  nothingElseBy(callers: readonly Id[], from: Fact | undefined, to: Timed): Claim<true> | undefined {
    const stretch = { callers, from, to };
    return this.history.sees(stretch) ? this.history.nothingUnseen(stretch) : undefined;
  }

  /** Its caller had asked nothing during the recording but what that holds. */
  nothingElseByCallerOf(to: Fact): Claim<true> {
    const caller = this.callers.callerOf(to);
    const from = this.history.firstOf(caller, to) ?? to;
    return this.history.nothingUnseen({ callers: caller ? [caller] : [], from, to });
  }

  /** Nothing at all had happened by then but what the inputs hold. */
  nothingElseBefore(to: Fact): Claim<true> {
    return this.history.nothingUnseen({ callers: [], from: undefined, to });
  }

  /** Whether an exchange in the inputs may have revoked one of these keys by the end of this one. */
  maybeRevoked(keys: readonly Id[], fact: Fact): boolean {
    return keys.some((key) => this.keys.get(key)?.revoked.maybeSetBy(fact));
  }

  /** None of these keys has run out by the end of the exchange. */
  areUnexpired(keys: readonly Id[], fact: Fact): Claim | undefined {
    const each = keys.map((key) => this.isBefore(fact, this.keys.get(key)?.bundle?.expiresAt));
    return each.every(Boolean) ? derived(true, ...each) : undefined;
  }

  private keyOf(facts: KeyFacts): Key {
    const bundle = bundleIn(facts);
    // Revoking another's key, or one not yet published, may succeed by doing nothing.
    const takesHold = (fact: Fact): boolean =>
      isDone(fact) &&
      [undefined, bundle?.owner].includes(this.callers.visitorOf(fact)) &&
      (!bundle || bundle.isServed || !!this.history.before(bundle.fact, fact));
    const certain = [...facts.revocations.filter(takesHold), ...facts.shownRevoked];
    return {
      facts,
      bundle,
      revoked: this.history.latch({ certain, possible: facts.revocations.filter(mayHaveLanded) }),
    };
  }

  /** A reply may show the fruit of a send, an offer or a revocation that was made during the recording, and is not in it. */
  private noteUnseenRequests(): void {
    const { history, facts } = this;
    // The request may be there, unread.
    if (facts.all.some((fact) => fact.isUnread && mayHaveLanded(fact))) return;
    const note = (reply: Fact, createdAt: number | undefined, authors: readonly Id[]): void => {
      if (authors.every((author) => this.firstBefore(author, reply, createdAt)))
        for (const author of authors) history.noteUnseenRequest(reply, author as string);
    };
    for (const delivery of facts.deliveries) {
      const { sends, deliveries, sender } = delivery.message;
      if (sends.length === 0 && deliveries[0] === delivery) note(delivery.fact, delivery.createdAt, [sender]);
    }
    for (const {
      offers,
      sightings: [first],
    } of facts.channels.values()) {
      // Either friend may have made the offer.
      const friends = [...new Set(first?.keyIds)].map(this.ownerOf);
      if (first && offers.length === 0 && friends.length === 2) note(first.fact, first.createdAt, friends);
    }
    const unexplained = [...facts.keys].filter(
      ([, key]) => key.shownRevoked[0] && !key.revocations.some(mayHaveLanded),
    );
    const lastUses = new Map(
      unexplained.length > 0
        ? facts.all.filter((fact) => fact.claimed && isDone(fact)).map((fact) => [fact.key, fact])
        : [],
    );
    for (const [
      id,
      {
        shownRevoked: [shown],
      },
    ] of unexplained) {
      const use = lastUses.get(id);
      if (use && shown && history.inOneRecording(use, shown))
        history.noteUnseenRequest(shown, use.claimed as string);
    }
  }
}
