import type { Topic } from "../../../core/clause.js";
import { ANSWER_UNCLEAR, unlocated } from "../../../core/gaps.js";
import { breach, violation } from "../../../core/legacy/outcome.js";
import { PASS, type Outcome } from "../../../core/outcome.js";
import { formatTime } from "../../../base/time.js";
import { REPLY_BODY } from "../../../core/reading/content.js";
import { isDone, mayHaveLanded, type Appearance, type Fact } from "../state/facts.js";
import type { Relay } from "../state/relay.js";
import { deadlineRules } from "./deadlines.js";
import { reasonOf, REFUSED_AS_INACTIVE } from "./retention.js";
import { ENVELOPE, historyRule, STATUS } from "./shared.js";

const RETRY_REFUSED_AS_OLD = /^(?!.*CLOSED).*(EXPIRED|RETIRED)/;
const RETRY_REFUSED_AS_CHANGED = /MESSAGE.*(CONFLICT|EXISTS|REUSED|CHANGED)|DUPLICATE/;

/** A send of a message that was sent before. */
interface Retry extends Appearance {
  /** The first attempt that may have landed. */
  readonly first: Appearance;
  /** The first that the relay took. */
  readonly original: Appearance | undefined;
  /** One that the relay took with another envelope than this. */
  readonly other: Appearance | undefined;
}

function* retries({ messages }: Relay): Generator<Retry> {
  for (const { sends } of messages) {
    const index = sends.findIndex(({ fact }) => mayHaveLanded(fact));
    if (index < 0 || index === sends.length - 1) continue;
    const [first, original] = [sends[index] as Appearance, sends.find(({ fact }) => isDone(fact))];
    const rival = sends.find(({ fact, heading }) => isDone(fact) && heading !== original?.heading);
    for (const send of sends.slice(index + 1))
      yield { first, original, other: send.heading === original?.heading ? rival : original, ...send };
  }
}

function judgeSameEnvelope({ heading, first }: Retry): Outcome {
  if (heading === first.heading) return PASS;
  const part = heading.ciphertext === first.heading.ciphertext ? "envelope" : "ciphertext";
  return violation({
    message: `The client sent another ${part} under a message id that it had used.`,
    pointer: ENVELOPE,
    alongside: [first.fact],
  });
}

function judgeChanged({ fact, heading, original, other }: Retry, { timeline }: Relay): Outcome | undefined {
  if (!other || timeline.precedes(fact, other.fact)) return undefined;
  if (original?.heading === heading) return undefined;
  if (!isDone(fact)) return fact.handling === "refused" ? PASS : ANSWER_UNCLEAR;
  const isCiphertext = heading.ciphertext !== other.heading.ciphertext;
  return breach(isCiphertext, {
    message: `The server accepted another ${isCiphertext ? "ciphertext" : "envelope"} under a committed message id.`,
    pointer: STATUS,
    alongside: [other.fact],
  });
}

function judgeRefusedReplay({ fact, heading }: Retry, original: Fact, relay: Relay): Outcome {
  const code = reasonOf(fact);
  const channel = relay.channels.get(heading.channel);
  const keys = [heading.senderKey, heading.recipientKey];
  const isRuledOut = RETRY_REFUSED_AS_OLD.test(code) || RETRY_REFUSED_AS_CHANGED.test(code);
  // "Not active" names the expiry only if no close or revocation could be meant.
  const seemsExpiry =
    REFUSED_AS_INACTIVE.test(code) &&
    relay.isPast(fact, channel?.expiresAt) &&
    !channel?.closed.maybeSetBy(fact) &&
    !keys.some((key) => relay.keys.get(key)?.revoked.maybeSetBy(fact));
  if (!(isRuledOut || seemsExpiry) || !relay.timeline.precedes(original, fact)) return ANSWER_UNCLEAR;
  return breach(isRuledOut || relay.showsAllOf(keys, original, fact), {
    message: "An exact retry of a committed send was refused its receipt.",
    observed: code,
    pointer: STATUS,
    alongside: [original],
    assumes: !isRuledOut,
  });
}

function judgeReplay(retry: Retry, relay: Relay): Outcome | undefined {
  const { fact, heading, original, other, sequence, sequenceName, createdAt } = retry;
  if (original?.heading !== heading || original.fact === fact || other) return undefined;
  const alongside = [original.fact];
  if (!isDone(fact)) return judgeRefusedReplay(retry, original.fact, relay);
  const pairs = [
    [
      "sequence",
      original.sequence?.toString(),
      sequenceName === original.sequenceName ? sequence?.toString() : undefined,
    ],
    [
      "commit time",
      ...[original.createdAt, createdAt].map((time) => (time === undefined ? time : formatTime(time))),
    ],
  ].filter(([, expected, observed]) => expected !== undefined && observed !== undefined);
  const [name, expected, observed] = pairs.find(([, was, is]) => was !== is) ?? [];
  if (!name) return pairs.length > 0 ? PASS : unlocated("The receipt");
  return violation({
    message: `An exact retry got a receipt with another ${name}.`,
    expected,
    observed,
    pointer: REPLY_BODY,
    alongside,
  });
}

export const commits: Topic = {
  name: "commits",
  clauses: [
    {
      id: "plaza.envelope.commit-deadline",
      summary:
        "No message is first committed after it or its channel has expired, so a retired channel takes none.",
      sources: [
        "/data/wire/receive/expiry_scope",
        "/data/wire/envelope/maximum_lifetime_hours",
        "/data/wire/channel/natural_expiry_renewal/retired_channel_accepts_new_send",
      ],
      needs: ["history"],
      rules: deadlineRules,
    },
    {
      id: "plaza.envelope.stable-id",
      summary:
        "A retry repeats the identical envelope, and other ciphertext under a committed message id is refused.",
      sources: ["/data/wire/envelope/stable_message_id"],
      needs: ["history"],
      rules: [
        historyRule("client", retries, judgeSameEnvelope),
        historyRule("server", retries, judgeChanged),
      ],
    },
    {
      id: "plaza.receipt.replay",
      summary: "An exact retry gets the stored receipt unchanged, even after an expiry.",
      sources: ["/data/wire/envelope/receipt_replay"],
      needs: ["history"],
      rules: [historyRule("server", retries, judgeReplay)],
    },
  ],
};
