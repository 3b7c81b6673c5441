import type { Topic } from "../../../core/clause.js";
import { groupBy } from "../../../core/collections.js";
import { ANSWER_UNCLEAR, STATE_UNSEEN } from "../../../core/gaps.js";
import { breach, violation } from "../../../core/legacy/outcome.js";
import { PASS, undecided, type Outcome } from "../../../core/outcome.js";
import { Register } from "../../../core/legacy/register.js";
import { countLeading } from "../../../core/sorted.js";
import { CLOCK_TOLERANCE_MS } from "../state/client-clocks.js";
import { Commit } from "../state/commit.js";
import { isDone, type Fact, type RoundSighting } from "../state/facts.js";
import type { Relay } from "../state/relay.js";
import { finishedRoundRule, firstSends } from "./finished-rounds.js";
import { ENVELOPE, historyRule, type Send } from "./shared.js";

const ROUND_UNSEEN = undecided(
  "No reply before the send gave the current round.",
  "Record a `private_status` first.",
);
const POINTER = `${ENVELOPE}/round_no`;

/** A send, with the lowest round that status replies show its connection had reached by then, and the next reply's. */
type RoundUse = Pick<Send, "fact" | "heading" | "message"> &
  Readonly<Record<"reached" | "later", RoundSighting | undefined>>;

function roundUses(seenBy: (fact: Fact) => string): (relay: Relay) => Generator<RoundUse> {
  return function* (relay) {
    const { timeline, complete } = relay;
    const shown = groupBy(relay.facts.rounds, ({ fact }) => seenBy(fact));
    const registers = new Map(
      [...shown].map(([place, sightings]) => {
        const changes = sightings.map((state) => ({ event: state.fact, state, certain: true }));
        return [
          place,
          new Register<RoundSighting | undefined, Fact>({ timeline, complete }, undefined, changes),
        ];
      }),
    );
    for (const send of firstSends(relay)) {
      const place = seenBy(send.fact);
      const possible =
        registers
          .get(place)
          ?.possibleDuring(send.fact)
          .map(({ state }) => state) ?? [];
      const reached = possible.includes(undefined)
        ? undefined
        : possible.sort((a, b) => a!.round - b!.round)[0];
      const own = shown.get(place) ?? [];
      const next = own[countLeading(own, ({ fact }) => fact.start <= send.fact.end)];
      const later = next && timeline.precedes(send.fact, next.fact) ? next : undefined;
      yield { fact: send.fact, heading: send.heading, message: send.message, reached, later };
    }
  };
}

function judgeClientRound({ fact, heading, message, reached }: RoundUse, relay: Relay): Outcome | undefined {
  if (!reached) return ROUND_UNSEEN;
  if (heading.round >= reached.round) return PASS;
  // An envelope saved before the status reply must be retried as it is.
  const { sentAt = -Infinity } = heading;
  const lead = relay.clockLeads()(fact);
  const madeAt = sentAt - (lead ?? 0);
  // One dated after its own send comes from a fast clock, which hides when it was made.
  const isMadeSince =
    message.sends[0]?.fact === fact &&
    madeAt > relay.timeline.seenFrom(fact.at.input, reached.fact).end &&
    madeAt <= fact.end;
  const commit = Commit.of(relay, message);
  if (!isMadeSince || (commit && !commit.follows(reached.fact))) return STATE_UNSEEN;
  const values = { expected: `${reached.round}`, observed: `${heading.round}` };
  const isLongSince = sentAt > relay.timeline.onServer(reached.fact).end + CLOCK_TOLERANCE_MS;
  return breach(lead !== undefined || isLongSince, {
    message: "The client sent a new message in a round that it knew had passed.",
    ...values,
    pointer: POINTER,
    alongside: [reached.fact],
  });
}

function judgeServerRound(
  { fact, heading, message, reached, later }: RoundUse,
  relay: Relay,
): Outcome | undefined {
  if (!reached || heading.round === reached.round) return undefined;
  if (!isDone(fact)) return fact.handling === "refused" ? PASS : ANSWER_UNCLEAR;
  const values = { expected: `${reached.round}`, observed: `${heading.round}`, pointer: POINTER };
  if (heading.round > reached.round) {
    if (later && later.round >= heading.round) return undefined;
    // With no later status, a new round may have begun out of sight; several at once are unlikely.
    if (!later && heading.round === reached.round + 1) return STATE_UNSEEN;
    return breach(later !== undefined, {
      message: "The relay took a message in a round that had not begun.",
      ...values,
      alongside: [reached.fact, later?.fact],
    });
  }
  const order = Commit.of(relay, message)?.follows(reached.fact);
  if (!order) return STATE_UNSEEN;
  return violation({
    message: "The relay took a new message in an earlier round.",
    ...values,
    alongside: [reached.fact],
    assumes: order === "assumed",
  });
}

export const rounds: Topic = {
  name: "rounds",
  clauses: [
    {
      id: "plaza.round.current",
      summary: "A new message uses the connection's current round.",
      sources: ["/data/mode/current_round_only"],
      needs: ["history"],
      rules: [
        historyRule(
          "client",
          roundUses(({ connection, caller }) => `${connection} ${caller}`),
          judgeClientRound,
        ),
        historyRule(
          "server",
          roundUses(({ connection }) => `${connection}`),
          judgeServerRound,
        ),
      ],
    },
    {
      id: "plaza.round.finished",
      summary: "A finished round refuses new messages with its own code, and stays finished.",
      sources: ["/data/mode/completed_round_error", "/data/mode/completed_round_automatically_reopened"],
      needs: ["history"],
      rules: [finishedRoundRule],
    },
  ],
};
