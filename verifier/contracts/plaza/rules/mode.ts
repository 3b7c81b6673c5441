import { groupBy } from "../../../base/collections.js";
import {
  ANSWER_UNCLEAR,
  breach,
  isDone,
  mayHaveLanded,
  ourReading,
  PASS,
  undecided,
  type Claim,
  type Outcome,
} from "../../../contract.js";
import { REQUEST_BODY, STATUS } from "../../common/reading/content.js";
import type { Topic } from "../../common/topic.js";
import { STATE_UNSEEN } from "../../common/undecided.js";
import type { Chat, PlazaEvent } from "../events.js";
import { acceptances, sightings } from "../state/channel.js";
import { eventsOf, type Detail } from "../state/event-index.js";
import type { Relay } from "../state/relay.js";
import { CODES } from "../wire/answer.js";
import { historyRule } from "./shared.js";

const OPERATION_UNKNOWN = undecided(
  "An ordinary operation with text succeeded on a private connection, and the contract does not say which ones send.",
  "List the ordinary sends under `plaintext_operations` in the profile.",
  "--profile FILE",
);
const BINDS_THE_RELAY = ourReading(
  "The contract binds the relay to refuse, and only implies that a client should not try.",
);

/** An ordinary request with text, and what is known of its connection's lock. */
interface Attempt extends Detail, Chat {
  /** The profile names its operation as a send, or the relay once refused it as one. */
  readonly isSend: boolean;
  /** An exchange that shows the lock was set before it. */
  readonly lock: Claim<PlazaEvent> | undefined;
  /** Whether an acceptance in the inputs may have come first. */
  readonly mayBeAccepted: boolean;
  /** The same request was made before the lock, so this may be its retry. */
  readonly isRetry: boolean;
  /** The last sealed message on its connection. */
  readonly lastSealed: PlazaEvent | undefined;
}

function* chats(relay: Relay): Generator<Attempt> {
  const { events, history, profile, commits } = relay;
  if (events.chats.length === 0) return;
  const refused = events.chats.filter(({ event }) => event.code === CODES.plaintextLocked);
  const sendNames = new Set([...refused.map(({ name }) => name), ...(profile.plaintext_operations ?? [])]);
  const accepts = eventsOf(acceptances(relay)).filter(mayHaveLanded);
  const active = sightings(relay).filter(({ phase }) => phase === "active");
  const [proofs, acceptsOn] = [
    [...accepts.filter(isDone), ...eventsOf([...active, ...refused, ...commits.values()])],
    accepts,
  ].map((list) => groupBy(list, ({ connection }) => connection));
  for (const [connection, own] of groupBy(events.chats, ({ event }) => event.connection)) {
    const locked = history.latch({ certain: proofs?.get(connection) ?? [] });
    const accepted = history.latch({ certain: [], possible: acceptsOn?.get(connection) ?? [] });
    const early = own.filter(
      ({ event, hasOwnId }) => hasOwnId && mayHaveLanded(event) && !locked.setBefore(event),
    );
    const retriable = new Set(early.map(({ content }) => content));
    const lastSealed = proofs?.get(connection)?.findLast(({ kind }) => kind === "private_send");
    for (const chat of own) {
      const { event, name, content } = chat;
      const [lock, mayBeAccepted] = [locked.setBefore(event), accepted.maybeSetBy(event)];
      yield {
        ...chat,
        isSend: sendNames.has(name),
        lock,
        mayBeAccepted,
        isRetry: retriable.has(content),
        lastSealed,
      };
    }
  }
}

function judgeLock({ event, lock, isSend, isRetry, hasOwnId }: Attempt, relay: Relay): Outcome | undefined {
  if (!lock || isRetry) return undefined;
  if (!isSend) return isDone(event) ? OPERATION_UNKNOWN : undefined;
  if (!isDone(event)) return event.code === CODES.plaintextLocked ? PASS : ANSWER_UNCLEAR;
  const message = "The relay took a plaintext send on a connection that had gone private.";
  // A request with an id of its own may repeat one from before the lock.
  return breach({
    message,
    pointer: STATUS,
    given: [lock, hasOwnId && relay.assumingNothingElseByCallerOf(event)],
  });
}

function judgeChatter(
  { event, lock, isSend, isRetry, lastSealed }: Attempt,
  { history }: Relay,
): Outcome | undefined {
  if (!isSend || (lock && isRetry)) return undefined;
  // Plaintext before the lock shows nothing, unless the conversation then went on sealed.
  if (!lock) return lastSealed && history.before(event, lastSealed) && PASS;
  const message = "The client sent plaintext on a connection that had gone private.";
  return breach({
    message,
    pointer: `${REQUEST_BODY}/operation`,
    isSurplus: true,
    given: [lock, BINDS_THE_RELAY],
  });
}

function judgeOtherFriendship(
  { event, lock, isSend, mayBeAccepted }: Attempt,
  relay: Relay,
): Outcome | undefined {
  if (!isSend || mayBeAccepted || (lock && lock.value.code !== CODES.plaintextLocked)) return undefined;
  if (isDone(event)) return lock ? undefined : PASS;
  if (event.code !== CODES.plaintextLocked) return undefined;
  const neverAccepted = relay.history.allTraffic(event);
  if (!neverAccepted) return STATE_UNSEEN;
  const message = "The relay refused ordinary chat on a friendship that never went private.";
  return breach({ message, pointer: STATUS, given: [neverAccepted] });
}

export const mode: Topic = {
  name: "mode",
  clauses: [
    {
      id: "plaza.mode.plaintext-lock",
      summary:
        "Once a channel has been accepted, its connection refuses plaintext for good: no round, expiry, revocation or close lifts that.",
      sources: [
        "/data/mode/legacy_plaintext_send_error",
        "/data/mode/plaintext_lock_scope",
        "/data/mode/new_rounds_do_not_unlock_plaintext",
        "/data/mode/expiry_revocation_or_close_downgrades_to_plaintext",
        "/data/commission_recovery/plaintext_fallback",
      ],
      needs: ["history"],
      severity: "high",
      remedy: {
        client: "Send with `private_send` on this connection, and wait for a new channel when there is none.",
        server:
          "Mark the connection at its first acceptance, never clear the mark, and refuse ordinary sends with `PRIVATE_MODE_ENFORCED`.",
      },
      readings: [
        "The contract does not list the ordinary operations that send plaintext. They are taken to be those that once drew `PRIVATE_MODE_ENFORCED`, and those in the profile's `plaintext_operations`.",
      ],
      rules: [historyRule("client", chats, judgeChatter), historyRule("server", chats, judgeLock)],
    },
    {
      id: "plaza.mode.other-friendships",
      summary: "A friendship with no accepted channel keeps ordinary chat.",
      sources: [
        "/data/mode/ordinary_other_friendships_remain_available",
        "/data/mode/mutual_acceptance_enforces_ciphertext",
        "/data/entry_privacy/ordinary_mode_explicitly_retained",
      ],
      needs: ["complete"],
      severity: "medium",
      remedy:
        "Keep the lock on the one connection, and set it at an acceptance, not at an offer or a published key.",
      rules: [historyRule("server", chats, judgeOtherFriendship)],
    },
  ],
};
