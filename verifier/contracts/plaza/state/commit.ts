import { SECOND_MS } from "../../../base/time.js";
import { isDone, mayHaveLanded, type Appearance, type Fact, type Heading, type Message } from "./facts.js";
import type { Relay } from "./relay.js";

/** An envelope sent this soon after its own `sent_at` was made just then, by a clock close to the recorder's. */
const FRESH_MS = 10 * SECOND_MS;

/** A message that the relay took, and when. A success may be only the retry of a send from before the capture. */
export class Commit {
  /** The first success. */
  readonly fact: Fact;
  readonly heading: Heading;
  readonly createdAt: number | undefined;
  /** The earliest attempt that may have landed. */
  readonly attempt: Fact;

  constructor(
    private readonly relay: Relay,
    readonly message: Message,
    readonly success: Appearance,
  ) {
    const isSame = ({ heading }: Appearance): boolean => heading === success.heading;
    const times = [...message.sends, ...message.deliveries]
      .filter(isSame)
      .map(({ createdAt }) => createdAt)
      .filter((time) => time !== undefined);
    this.fact = success.fact;
    this.heading = success.heading;
    this.createdAt = times.length > 0 ? times.reduce((a, b) => Math.min(a, b)) : undefined;
    this.attempt = (message.sends.find((send) => isSame(send) && mayHaveLanded(send.fact)) ?? success).fact;
  }

  static of(relay: Relay, message: Message): Commit | undefined {
    const success = message.sends.find(({ fact }) => isDone(fact));
    return success && new Commit(relay, message, success);
  }

  /** No attempt precedes the capture, if the input holds all of the sender's requests since its first there. */
  get isFirst(): boolean {
    const { relay, attempt, createdAt, heading } = this;
    if (relay.complete) return true;
    const first = relay.callers.firstExchange(this.message.sender, attempt.at.input);
    if (!first || relay.facts.hasUnreadRequest) return false;
    // A channel that was still only offered since then had no messages yet.
    const offered = relay.channels.get(heading.channel)?.lastOffered;
    if (offered?.at.input === attempt.at.input && offered.start >= first.start) return true;
    const since = relay.inViewFrom(first);
    if (createdAt !== undefined && since < Infinity) return createdAt > since;
    const isFresh = Math.abs((heading.sentAt ?? 0) - attempt.start) <= FRESH_MS;
    return isFresh && attempt.start - first.end > FRESH_MS;
  }

  /** Whether it was committed after the event: `surely` by the relay's own clock, `assumed` by `isFirst`. */
  follows(event: Fact | undefined): "surely" | "assumed" | undefined {
    const { timeline } = this.relay;
    if (!event || !timeline.precedes(event, this.attempt)) return undefined;
    if (this.createdAt !== undefined && this.createdAt > timeline.onServer(event).end) return "surely";
    return this.isFirst ? "assumed" : undefined;
  }

  /** The earliest that it can have been committed, by the relay's clock. */
  get earliest(): number {
    return this.createdAt ?? (this.isFirst ? this.relay.timeline.onServer(this.attempt).start : -Infinity);
  }
}
