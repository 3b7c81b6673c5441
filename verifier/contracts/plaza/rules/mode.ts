import type { Topic } from "../../../core/clause.js";
import { groupBy } from "../../../core/collections.js";
import { ANSWER_UNCLEAR, STATE_UNSEEN } from "../../../core/gaps.js";
import { Latch } from "../../../core/legacy/latch.js";
import { violation, warning } from "../../../core/legacy/outcome.js";
import { PASS, undecided, type Outcome } from "../../../core/outcome.js";
import { REQUEST_BODY } from "../../../core/reading/content.js";
import { factsOf, isDone, mayHaveLanded, type Fact, type OrdinaryFact } from "../state/facts.js";
import type { Relay } from "../state/relay.js";
import { CODES } from "../wire/answer.js";
import { historyRule, STATUS } from "./shared.js";

const OPERATION_UNKNOWN = undecided(
  "An ordinary operation with text succeeded on a private connection, and the contract does not say which ones send.",
  "List the ordinary sends under `plaintext_operations` in the profile.",
  "--profile FILE",
);

/** An ordinary request with text, and what is known of its connection's lock. */
interface Chat extends OrdinaryFact {
  /** The profile names its operation as a send, or the relay once refused it as one. */
  readonly isSend: boolean;
  /** An exchange that shows the lock was set before it. */
  readonly lock: Fact | undefined;
  /** Whether an acceptance that we saw may have come first. */
  readonly mayBeAccepted: boolean;
  /** The same request was made before the lock, so this may be its retry. */
  readonly isRetry: boolean;
}

function* chats({ facts, timeline, profile, channels, commits }: Relay): Generator<Chat> {
  const texts = facts.ordinary.filter(({ hasText }) => hasText);
  if (texts.length === 0) return;
  const refused = texts.filter(({ fact }) => fact.code === CODES.plaintextLocked);
  const sendNames = new Set([...refused.map(({ name }) => name), ...(profile.plaintext_operations ?? [])]);
  const all = [...channels.values()].map((channel) => channel.facts);
  const accepts = factsOf(all.flatMap(({ acceptances }) => acceptances)).filter(mayHaveLanded);
  const shown = factsOf(all.flatMap(({ sightings }) => sightings.filter(({ phase }) => phase === "active")));
  const byConnection = (events: Fact[]): Map<string, Fact[]> =>
    groupBy(events, ({ connection }) => connection);
  const proofs = byConnection([
    ...accepts.filter(isDone),
    ...shown,
    ...factsOf(refused),
    ...factsOf(commits),
  ]);
  const acceptsOf = byConnection(accepts);
  for (const [connection, own] of groupBy(texts, ({ fact }) => fact.connection)) {
    const locked = new Latch(timeline, proofs.get(connection) ?? []);
    const accepted = new Latch(timeline, [], acceptsOf.get(connection));
    const early = new Set(
      own.flatMap(({ fact, content, hasOwnId }) =>
        hasOwnId && mayHaveLanded(fact) && !locked.setBefore(fact) ? content : [],
      ),
    );
    for (const chat of own) {
      const { fact, name, content } = chat;
      const lock = locked.setBefore(fact);
      yield {
        ...chat,
        isSend: sendNames.has(name),
        lock,
        mayBeAccepted: accepted.maybeSetBy(fact),
        isRetry: early.has(content),
      };
    }
  }
}

function judgeLock({ fact, lock, isSend, isRetry }: Chat): Outcome | undefined {
  if (!lock || isRetry) return undefined;
  if (!isSend) return isDone(fact) ? OPERATION_UNKNOWN : undefined;
  if (!isDone(fact)) return fact.code === CODES.plaintextLocked ? PASS : ANSWER_UNCLEAR;
  return violation({
    message: "The relay took a plaintext send on a connection that had gone private.",
    pointer: STATUS,
    alongside: [lock],
  });
}

/** The contract binds the relay; that the client should not try is our inference. */
function judgeChatter({ lock, isSend, isRetry }: Chat): Outcome | undefined {
  if (!isSend) return undefined;
  if (!lock || isRetry) return PASS;
  return warning({
    message: "The client sent plaintext on a connection that had gone private.",
    pointer: REQUEST_BODY,
    alongside: [lock],
  });
}

function judgeOtherFriendship(
  { fact, lock, isSend, mayBeAccepted }: Chat,
  { complete }: Relay,
): Outcome | undefined {
  if (!isSend || mayBeAccepted || (lock && lock.code !== CODES.plaintextLocked)) return undefined;
  if (isDone(fact)) return lock ? undefined : PASS;
  if (fact.code !== CODES.plaintextLocked) return undefined;
  if (!complete) return STATE_UNSEEN;
  return violation({
    message: "The relay refused ordinary chat on a friendship that never went private.",
    pointer: STATUS,
    assumes: true,
  });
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
      rules: [historyRule("server", chats, judgeOtherFriendship)],
    },
  ],
};
