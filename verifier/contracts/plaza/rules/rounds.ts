import type { Topic } from "../../../audit/clause.js";
import { getOrCreate, groupBy } from "../../../audit/collections.js";
import { ANSWER_UNCLEAR, STATE_UNSEEN } from "../../../audit/gaps.js";
import { Latch } from "../../../audit/latch.js";
import { breach, PASS, undecided, violation, type Outcome } from "../../../audit/outcome.js";
import { Register } from "../../../audit/register.js";
import { Commit } from "../history/commit.js";
import { isDone, mayHaveLanded, type Fact, type RoundSighting } from "../history/facts.js";
import type { Relay } from "../history/relay.js";
import { CODES } from "../wire/answer.js";
import { ENVELOPE, historyRule, sends, STATUS, type Send } from "./shared.js";

const ROUND_UNSEEN = undecided(
  "No reply before the send gave the current round.",
  "Record a `private_status` first.",
);
const POINTER = `${ENVELOPE}/round_no`;

/** The first attempt of a message, since a retry must keep its round. */
function* firstSends(relay: Relay): Generator<Send> {
  for (const send of sends(relay)) {
    const first = send.message.sends.find(({ fact }) => mayHaveLanded(fact))?.fact;
    if (!first || !relay.timeline.precedes(first, send.fact)) yield send;
  }
}

/** A send, with the lowest round that status replies show its connection had reached by then. */
type RoundUse = Send & { readonly reached: RoundSighting | undefined };

function roundUses(seenBy: (fact: Fact) => string): (relay: Relay) => Generator<RoundUse> {
  return function* (relay) {
    const { timeline, complete } = relay;
    const registers = new Map(
      [...groupBy(relay.facts.rounds, ({ fact }) => seenBy(fact))].map(([place, sightings]) => {
        const changes = sightings.map((state) => ({ event: state.fact, state, certain: true }));
        return [
          place,
          new Register<RoundSighting | undefined, Fact>({ timeline, complete }, undefined, changes),
        ];
      }),
    );
    for (const send of firstSends(relay)) {
      const possible =
        registers
          .get(seenBy(send.fact))
          ?.possibleDuring(send.fact)
          .map(({ state }) => state) ?? [];
      const reached = possible.includes(undefined)
        ? undefined
        : possible.sort((a, b) => a!.round - b!.round)[0];
      yield { ...send, reached };
    }
  };
}

function judgeClientRound({ fact, heading, message, reached }: RoundUse, relay: Relay): Outcome | undefined {
  if (!reached) return ROUND_UNSEEN;
  if (heading.round >= reached.round) return PASS;
  // An envelope saved before the status reply must be retried as it is.
  const isMadeSince = message.sends[0]?.fact === fact && (heading.sentAt ?? -Infinity) > reached.fact.end;
  const commit = Commit.of(relay, message);
  if (!isMadeSince || (commit && !commit.follows(reached.fact))) return STATE_UNSEEN;
  const values = { expected: `${reached.round}`, observed: `${heading.round}` };
  return violation({
    message: "The client sent a new message in a round that it knew had passed.",
    ...values,
    pointer: POINTER,
    alongside: [reached.fact],
  });
}

function judgeServerRound({ fact, heading, message, reached }: RoundUse, relay: Relay): Outcome | undefined {
  if (!reached || heading.round === reached.round) return undefined;
  if (!isDone(fact)) return fact.handling === "refused" ? PASS : ANSWER_UNCLEAR;
  const values = { expected: `${reached.round}`, observed: `${heading.round}`, pointer: POINTER };
  if (heading.round > reached.round) {
    const later = relay.facts.rounds.find(
      (each) => each.fact.connection === fact.connection && relay.timeline.precedes(fact, each.fact),
    );
    if (!later || later.round >= heading.round) return later ? undefined : STATE_UNSEEN;
    return violation({
      message: "The relay took a message in a round that had not begun.",
      ...values,
      alongside: [reached.fact, later.fact],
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

type LateSend = Send & { readonly refusal: Fact; readonly wasCurrent: boolean };

function* sendsInFinishedRounds(relay: Relay): Generator<LateSend> {
  const all = [...firstSends(relay)];
  const place = (fact: Fact, round: number): string => `${fact.connection} ${round}`;
  const refusals = groupBy(
    all.filter(({ fact }) => fact.code === CODES.roundFinished),
    ({ fact, heading }) => place(fact, heading.round),
  );
  if (refusals.size === 0) return;
  const uses = [
    ...relay.facts.rounds,
    ...relay.commits.map(({ fact, heading }) => ({ fact, round: heading.round })),
  ];
  const begun = groupBy(uses, ({ fact, round }) => place(fact, round));
  const latches = new Map<string, readonly [finished: Latch<Fact>, begun: Latch<Fact>]>();
  for (const send of all) {
    const key = place(send.fact, send.heading.round);
    const latch = (events: readonly { fact: Fact }[] = []): Latch<Fact> =>
      new Latch(
        relay.timeline,
        events.map(({ fact }) => fact),
      );
    const [finished, current] = getOrCreate(
      latches,
      key,
      () => [latch(refusals.get(key)), latch(begun.get(key))] as const,
    );
    const refusal = finished.setBefore(send.fact);
    if (refusal) yield { ...send, refusal, wasCurrent: current.setBefore(refusal) !== undefined };
  }
}

function judgeFinished({ fact, message, refusal, wasCurrent }: LateSend, relay: Relay): Outcome {
  if (!isDone(fact)) return fact.code === CODES.roundFinished ? PASS : ANSWER_UNCLEAR;
  const wasRefused = message.sends.some((each) => each.fact === refusal);
  const order = wasRefused ? "surely" : Commit.of(relay, message)?.follows(refusal);
  if (!order) return STATE_UNSEEN;
  // The same code may answer a round that has not begun yet.
  return breach(wasCurrent, {
    message: "A finished round took a new message.",
    pointer: STATUS,
    alongside: [refusal],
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
      rules: [historyRule("server", sendsInFinishedRounds, judgeFinished)],
    },
  ],
};
