import { SECOND_MS } from "../../../base/time.js";
import { derived, mayHaveLanded, type Claim } from "../../../contract.js";
import type { PlazaEvent, Heading } from "../events.js";
import type { Send } from "./event-index.js";
import type { Relay } from "./relay.js";

/** An envelope sent this soon after its own `sent_at` was made just then, by a clock close to the recorder's. */
const FRESH_MS = 10 * SECOND_MS;

/** A message that the relay took, and when. A success may be only the retry of a send that is not in the inputs. */
export class Commit {
  /** The first success. */
  readonly event: PlazaEvent;
  readonly heading: Heading;
  readonly createdAt: number | undefined;
  /** The earliest attempt that may have landed. */
  readonly attempt: PlazaEvent;

  constructor(
    private readonly relay: Relay,
    readonly success: Send,
  ) {
    const { event, heading, message } = success;
    const times = [...message.sends, ...message.deliveries].flatMap((each) =>
      each.heading === heading ? (each.createdAt ?? []) : [],
    );
    this.event = event;
    this.heading = heading;
    this.createdAt = times.length > 0 ? times.reduce((a, b) => Math.min(a, b)) : undefined;
    this.attempt = (
      message.sends.find((send) => send.heading === heading && mayHaveLanded(send.event)) ?? success
    ).event;
  }

  /** No attempt came before the first in the inputs. */
  get isFirst(): Claim<true> | undefined {
    const { relay, heading, attempt } = this;
    const { history } = relay;
    const [from, to] = [this.notYetCommittedAt(), history.sendingOf(attempt)];
    return history.nothingElse({ callers: [heading.sender], from, to, endsAtSending: true });
  }

  /** The earliest that it can have been committed, by the relay's clock. */
  get earliest(): Claim<number> | undefined {
    if (this.createdAt !== undefined) return derived(this.createdAt);
    const [isFirst, time] = [this.isFirst, this.relay.history.serverTime(this.attempt)];
    return isFirst && derived(time.value.earliest, time, isFirst);
  }

  /** It was committed after the event. The relay's own stamp may show that, and then nothing else need hold. */
  follows(event: PlazaEvent): Claim<true> | undefined {
    const order = this.relay.history.before(event, this.attempt);
    const isNew = order && (this.relay.isBefore(event, this.createdAt) ?? this.isFirst);
    return isNew && derived(true, order, isNew);
  }

  /** An exchange of its recording at which the relay did not have it yet. */
  private notYetCommittedAt(): PlazaEvent | undefined {
    const { relay, attempt, createdAt, heading } = this;
    const { history } = relay;
    const first = history.firstOf(heading.sender, attempt);
    if (!first) return undefined;
    // A channel that was still only offered had no messages.
    const offered = relay.channels.get(heading.channel)?.lastOffered;
    if (offered && history.inOneRecording(offered, attempt) && offered.start >= first.start) return offered;
    if (createdAt !== undefined && relay.isBefore(history.sendingOf(first), Infinity))
      return relay.firstBefore(heading.sender, attempt, createdAt);
    const isFresh = Math.abs((heading.sentAt ?? 0) - attempt.start) <= FRESH_MS;
    return isFresh && attempt.start - first.end > FRESH_MS ? first : undefined;
  }
}
