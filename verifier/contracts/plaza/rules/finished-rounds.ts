// A round that the relay has called finished takes no new message.
import { getOrCreate, groupBy } from "../../../core/collections.js";
import { ANSWER_UNCLEAR, STATE_UNSEEN } from "../../../core/gaps.js";
import { Latch } from "../../../core/legacy/latch.js";
import { breach } from "../../../core/legacy/outcome.js";
import { PASS, type Outcome } from "../../../core/outcome.js";
import type { Rule } from "../../../core/rule.js";
import { Commit } from "../state/commit.js";
import { isDone, mayHaveLanded, type Fact } from "../state/facts.js";
import type { Relay } from "../state/relay.js";
import { CODES } from "../wire/answer.js";
import { historyRule, sends, STATUS, type Send } from "./shared.js";

/** The first attempt of a message, since a retry must keep its round. */
export function* firstSends(relay: Relay): Generator<Send> {
  for (const send of sends(relay)) {
    // A number that is no round at all is the schema's finding.
    if (!Number.isInteger(send.heading.round) || send.heading.round < 1) continue;
    const first = send.message.sends.find(({ fact }) => mayHaveLanded(fact))?.fact;
    if (!first || !relay.timeline.precedes(first, send.fact)) yield send;
  }
}

type LateSend = Send & { readonly refusal: Fact; readonly wasCurrent: boolean };

function* sendsInFinishedRounds(relay: Relay): Generator<LateSend> {
  if (!relay.facts.all.some(({ code }) => code === CODES.roundFinished)) return;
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

export const finishedRoundRule: Rule = historyRule("server", sendsInFinishedRounds, judgeFinished);
