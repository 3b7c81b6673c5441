import { groupBy } from "../../../base/collections.js";
import {
  ANSWER_UNCLEAR,
  breach,
  GUARDED,
  isDone,
  ourReading,
  PASS,
  undecided,
  undeclared,
  type Claim,
  type Outcome,
} from "../../../contract.js";
import type { Topic } from "../../common/topic.js";
import { STATE_UNSEEN } from "../../common/undecided.js";
import type { PlazaEvent } from "../events.js";
import { eventsOf, type Send } from "../state/event-index.js";
import type { Relay } from "../state/relay.js";
import { datedAfter, roundSends, roundUses, type RoundUse } from "../state/rounds.js";
import { CODES } from "../wire/answer.js";
import { ENVELOPE, historyRule, judgeRefusal } from "./shared.js";

const ROUND_UNSEEN = undecided(
  "No reply before the send gave the current round.",
  "Record a `private_status` first.",
);
const CLOCK_UNKNOWN = ourReading(
  "The client dates its envelopes by its own clock, so it may have made this one before it read the round.",
);
const MAY_BE_EARLY = ourReading(
  "Nothing shows that the round had begun, and the same code may answer a round that has not.",
);
const ROUNDS_UNDEFINED = ourReading(
  "The contract does not say how rounds begin, so several may have passed out of sight.",
);
const OWN_STATUS = undeclared({
  statement: "The status that gave the new round was the sender's own.",
  otherwise: "The peer read that status, and the sender did not know of the new round.",
  remedy: "Keep the Authorization header, or a pseudonym for it.",
});
const pointer = `${ENVELOPE}/round_no`;

/** Requests whose tokens are masked count as one caller's. */
function asTheClientSawIt(relay: Relay): Iterable<RoundUse> {
  const { holderOf } = relay.callers;
  return roundUses(relay, (event) => event.connection && `${event.connection} ${holderOf(event)}`);
}

function asAnyoneSawIt(relay: Relay): Iterable<RoundUse> {
  return roundUses(relay, ({ connection }) => connection);
}

function judgeClientRound({ event, send, reached }: RoundUse, relay: Relay): Outcome {
  const { heading, message } = send;
  if (!reached) return ROUND_UNSEEN;
  if (heading.round >= reached.round) return PASS;
  // An envelope saved before the status reply must be retried as it is.
  const madeSince = message.sends[0] === send && datedAfter(send, reached.event, relay);
  const commit = relay.commits.get(message);
  const isNew = commit?.follows(reached.event);
  if (!madeSince || (commit && !isNew)) return STATE_UNSEEN;
  return breach({
    message: "The client sent a new message in a round that it knew had passed.",
    expected: `${reached.round}`,
    observed: `${heading.round}`,
    pointer,
    isSurplus: true,
    alongside: [reached.event],
    given: [
      madeSince,
      isNew,
      !madeSince.value && CLOCK_UNKNOWN,
      relay.callers.holderOf(event) ? relay.callers.oneAgentBehind(event) : OWN_STATUS,
    ],
  });
}

function judgeServerRound({ event, send, reached, later }: RoundUse, relay: Relay): Outcome | undefined {
  const { round } = send.heading;
  if (!reached || round === reached.round) return undefined;
  if (!isDone(event)) return judgeRefusal(event);
  const details = { expected: `${reached.round}`, observed: `${round}`, pointer, isSurplus: true };
  if (round < reached.round) {
    const isNew = relay.commits.get(send.message)?.follows(reached.event);
    return isNew
      ? breach({ message: "The relay took a new message in an earlier round.", ...details, given: [isNew] })
      : STATE_UNSEEN;
  }
  if (later && later.round >= round) return undefined;
  // With no later status, a new round may have begun out of sight; several at once are unlikely.
  if (!later && round === reached.round + 1) return STATE_UNSEEN;
  return breach({
    message: "The relay took a message in a round that had not begun.",
    ...details,
    alongside: [reached.event, later?.event],
    given: [later ? relay.history.before(event, later.event) : ROUNDS_UNDEFINED],
  });
}

type LateSend = Send & { readonly finished: Claim<PlazaEvent>; readonly hadBegun: Claim | undefined };

function* sendsInFinishedRounds(relay: Relay): Generator<LateSend> {
  const { events, history, commits } = relay;
  const isRefusal = ({ code }: PlazaEvent): boolean => code === CODES.roundFinished;
  if (!events.all.some(isRefusal)) return;
  const uses = [
    ...events.rounds,
    ...[...commits.values()].map(({ event, heading }) => ({ event, round: heading.round })),
  ];
  const usesIn = groupBy(uses, ({ event, round }) => `${event.connection} ${round}`);
  for (const [place, own] of groupBy(
    roundSends(relay),
    ({ event, heading }) => event.connection && `${event.connection} ${heading.round}`,
  )) {
    const over = history.latch({ certain: eventsOf(own).filter(isRefusal) });
    const begun = history.latch({ certain: eventsOf(usesIn.get(place) ?? []) });
    for (const send of own) {
      const finished = over.setBefore(send.event);
      if (finished) yield { ...send, finished, hadBegun: begun.setBefore(finished.value) };
    }
  }
}

function judgeFinished({ event, message, finished, hadBegun }: LateSend, { commits }: Relay): Outcome {
  if (!isDone(event)) return event.code === CODES.roundFinished ? GUARDED : ANSWER_UNCLEAR;
  const wasRefused = message.sends.some((each) => each.event === finished.value);
  const isNew = wasRefused ? finished : commits.get(message)?.follows(finished.value);
  if (!isNew) return STATE_UNSEEN;
  return breach({
    message: "A finished round took a new message.",
    pointer,
    isSurplus: true,
    given: [isNew, hadBegun ?? MAY_BE_EARLY],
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
      severity: "medium",
      remedy: {
        client:
          "Read the connection's round with `private_status`, and seal new messages with that `round_no`.",
        server:
          "Compare `round_no` with the connection's current round, and refuse a new message in any other.",
      },
      readings: [
        "A saved envelope is sent as it is, so a client knew that its round had passed only if it made the envelope after a status said so. That is a violation if its key's bundle shows the client's clock, or if 5 minutes lie between. Otherwise it is a warning.",
      ],
      rules: [
        historyRule("client", asTheClientSawIt, judgeClientRound),
        historyRule("server", asAnyoneSawIt, judgeServerRound),
      ],
    },
    {
      id: "plaza.round.finished",
      summary: "A finished round refuses new messages with its own code, and stays finished.",
      sources: ["/data/mode/completed_round_error", "/data/mode/completed_round_automatically_reopened"],
      needs: ["history"],
      severity: "medium",
      remedy:
        "Answer a new message in a finished round with `PRIVATE_NEW_ROUND_NEEDED`, and leave the round as it is.",
      rules: [historyRule("server", sendsInFinishedRounds, judgeFinished)],
    },
  ],
};
