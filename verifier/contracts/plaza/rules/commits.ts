import { formatTime } from "../../../base/time.js";
import {
  amid,
  ANSWER_UNCLEAR,
  breach,
  isDone,
  mayHaveLanded,
  ourReading,
  PASS,
  type Claim,
  type Outcome,
} from "../../../contract.js";
import { REPLY_BODY, STATUS } from "../../common/reading/content.js";
import type { Topic } from "../../common/topic.js";
import { unlocated } from "../../common/undecided.js";
import { differAsSent } from "../state/echoes.js";
import type { Appearance } from "../state/event-index.js";
import type { Relay } from "../state/relay.js";
import { callOf } from "../wire/call.js";
import { commitTimeIn, sequenceIn } from "../wire/page.js";
import { deadlineRules } from "./deadlines.js";
import { ENVELOPE, historyRule, judgeRefusal, reasonOf, REFUSED_AS_INACTIVE } from "./shared.js";

/** Reasons that the contract rules out for an exact retry: age, and that the message exists. A retired key may be a revoked one. */
const NO_REASON =
  /^(?!.*CLOSED)(PRIVATE_|(?=.*(MESSAGE|ENVELOPE|CHANNEL|KEY|SEND|DEADLINE|REQUEST|RETRY|RECEIPT|TTL)).*)(EXPIRED|(?<!KEY_)RETIRED)|(MESSAGE|ENVELOPE|CIPHERTEXT|IDEMPOTEN|REPLAY|RETRY|(^|_)ID_).*(CONFLICT|EXISTS|REUSE|CHANGED)|(CIPHERTEXT|IDEMPOTENCY|REPLAY|RETRY)_MISMATCH|DUPLICATE/;
const ONLY_CIPHERTEXT = ourReading("The contract demands a refusal only where the ciphertext has changed.");

/** A send of a message that was sent before. */
interface Retry extends Appearance {
  /** The first attempt that may have landed. */
  readonly first: Appearance;
  /** The first that the relay took. */
  readonly original: Appearance | undefined;
  /** One that the relay took with another envelope than this. */
  readonly other: Appearance | undefined;
  /** A page that shows the first attempt committed, although its reply was lost. */
  readonly delivered: Appearance | undefined;
}

function* retries({ events }: Relay): Generator<Retry> {
  for (const namesakes of events.messages.values()) {
    for (const { sends, deliveries } of namesakes) {
      const index = sends.findIndex(({ event }) => mayHaveLanded(event));
      if (index < 0 || index === sends.length - 1) continue;
      const [first, original] = [sends[index] as Appearance, sends.find(({ event }) => isDone(event))];
      const rival = sends.find(({ event, heading }) => isDone(event) && heading !== original?.heading);
      const delivered = isDone(first.event)
        ? undefined
        : deliveries.find(({ heading }) => heading === first.heading);
      for (const send of sends.slice(index + 1))
        yield {
          first,
          original,
          delivered,
          other: send.heading === original?.heading ? rival : original,
          ...send,
        };
    }
  }
}

function judgeSameEnvelope(retry: Retry, relay: Relay): Outcome {
  const { heading, first } = retry;
  if (heading === first.heading) return PASS;
  const isCiphertext = heading.ciphertext !== first.heading.ciphertext;
  return breach({
    message: `The client sent another ${isCiphertext ? "ciphertext" : "envelope"} under a message id that it had used.`,
    pointer: isCiphertext ? `${ENVELOPE}/ciphertext` : ENVELOPE,
    alongside: [first.event],
    isSurplus: differAsSent(retry, first, relay),
  });
}

function judgeChanged(retry: Retry, relay: Relay): Outcome | undefined {
  const { event, heading, original, delivered } = retry;
  const taken = original?.heading === heading ? undefined : retry.other;
  const other = taken ?? (delivered?.heading === heading ? undefined : delivered);
  if (!other || !relay.history.mayPrecede(other.event, event)) return undefined;
  if (!isDone(event)) return judgeRefusal(event);
  const isCiphertext = heading.ciphertext !== other.heading.ciphertext;
  return breach({
    message: `The server accepted another ${isCiphertext ? "ciphertext" : "envelope"} under a committed message id.`,
    pointer: isCiphertext ? `${ENVELOPE}/ciphertext` : ENVELOPE,
    alongside: [other.event],
    isSurplus: differAsSent(retry, other, relay),
    given: [!isCiphertext && ONLY_CIPHERTEXT],
  });
}

/** The channel had expired, and had ended in no other way that "not active" could mean. */
function hadOnlyExpired({ event, heading, first, original }: Retry, relay: Relay): Claim[] | undefined {
  const { channel: id, sender, recipient } = heading;
  const channel = relay.channels.get(id);
  const expired = relay.isPast(event, channel?.expiresAt);
  const unclosed = channel?.closed.unsetThrough({
    callers: [sender, recipient],
    from: (original ?? first).event,
    to: event,
  });
  return expired && unclosed && [expired, unclosed];
}

function judgeRefusedReplay(retry: Retry, stored: Appearance, relay: Relay): Outcome {
  const { event, heading, sequence, createdAt } = retry;
  const repeatsReceipt =
    sequence === undefined
      ? createdAt !== undefined && createdAt === stored.createdAt
      : sequence === stored.sequence;
  if (repeatsReceipt) return PASS;
  // The receipt is owed only while neither key is revoked, whatever the code then says.
  if (relay.maybeRevoked([heading.senderKey, heading.recipientKey], event)) return ANSWER_UNCLEAR;
  const code = reasonOf(event);
  // The contract does not say whether a closed channel still gives receipts.
  if (code.includes("CHANNEL") && relay.channels.get(heading.channel)?.closed.maybeSetBy(event))
    return ANSWER_UNCLEAR;
  const committed = relay.history.before(stored.event, event);
  const ruledOut = NO_REASON.test(code) ? [] : REFUSED_AS_INACTIVE.test(code) && hadOnlyExpired(retry, relay);
  if (!committed || !ruledOut) return ANSWER_UNCLEAR;
  return breach({
    message: "An exact retry of a committed send was refused its receipt.",
    observed: code,
    pointer: STATUS,
    given: [committed, ...ruledOut],
  });
}

function judgeReplay(retry: Retry, relay: Relay): Outcome | undefined {
  const { event, heading, original, other, delivered, sequence, sequenceName, createdAt } = retry;
  const stored = original ?? delivered;
  if (stored?.heading !== heading || stored.event === event || other) return undefined;
  if (!original || !isDone(event)) return judgeRefusedReplay(retry, stored, relay);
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
  ].filter((pair) => !pair.includes(undefined));
  const [name, expected, observed] = pairs.find(([, was, is]) => was !== is) ?? [];
  if (!name) return pairs.length > 0 ? PASS : unlocated("The receipt");
  const message = `An exact retry got a receipt with another ${name}.`;
  return breach({
    message,
    expected,
    observed,
    pointer: REPLY_BODY,
    marks(exchange) {
      const { receipt } = callOf(exchange);
      return [name === "sequence" ? sequenceIn(receipt) : commitTimeIn(receipt?.members)];
    },
    alongside: [original.event],
    isSurplus: name === "sequence" && differAsSent(retry, original, relay),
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
      severity: "medium",
      remedy:
        "Compare both expiries with the database's time inside the transaction that commits a new message.",
      readings: [
        "A commit may be stamped a second late.",
        "A send came after another exchange if its `created_at` says so. Failing that, it is new if it was made while its sender was being recorded and no earlier attempt is missing. Otherwise a success may be the replayed receipt of an earlier send.",
      ],
      rules: deadlineRules,
    },
    {
      id: "plaza.envelope.stable-id",
      summary:
        "A retry repeats the identical envelope, and other ciphertext under a committed message id is refused.",
      sources: ["/data/wire/envelope/stable_message_id"],
      needs: ["history"],
      severity: { client: "medium", server: "high" },
      remedy: {
        client:
          "Save the signed envelope before its first send, and resend that object without sealing again.",
        server: "Compare a known `message_id` with its stored envelope, and refuse any difference.",
      },
      readings: ["A message id is unique for one sender on one connection."],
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
      severity: "medium",
      remedy: "Look up the stored receipt before checking expiries, and return it without a new write.",
      rules: [
        historyRule(
          "server",
          retries,
          amid(judgeReplay, {
            "after its expiry": ({ event, heading }, relay) => relay.isPast(event, heading.expiresAt),
          }),
        ),
      ],
    },
  ],
};
