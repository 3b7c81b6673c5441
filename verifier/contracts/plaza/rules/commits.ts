import type { Topic } from "../../../audit/clause.js";
import { ANSWER_UNCLEAR, SERVER_CLOCK_UNKNOWN, STATE_UNSEEN, unlocated } from "../../../audit/gaps.js";
import { breach, PASS, violation, type Outcome } from "../../../audit/outcome.js";
import { REPLY_BODY } from "../../reading/content.js";
import { formatTime, SECOND_MS } from "../../reading/time.js";
import type { Commit } from "../history/commit.js";
import { isDone, mayHaveLanded, type Appearance } from "../history/facts.js";
import type { Relay } from "../history/relay.js";
import { ENVELOPE, historyRule, sends, STATUS, type Send } from "./shared.js";

/** A relay checks the deadline, and stamps the commit a moment later. */
const STAMP_LAG_MS = SECOND_MS;
const RETRY_REFUSED_AS_OLD =
  /^(?!.*(COMMISSION|TOKEN|CREDENTIAL|SESSION|AUTH|REVOK|CLOSED|FRIEND)).*(EXPIRED|RETIRED)/;
const RETRY_REFUSED_AS_CHANGED = /MESSAGE.*(CONFLICT|EXISTS|REUSED|CHANGED)|DUPLICATE/;

function judgeDeadline(commit: Commit, relay: Relay): Outcome {
  const { heading, createdAt, earliest, fact } = commit;
  const channel = relay.channels.get(heading.channel);
  const deadlines = [
    ["envelope", heading.expiresAt, undefined],
    ["channel", channel?.expiresAt, channel?.offer?.fact ?? channel?.facts.sightings[0]?.fact],
  ] as const;
  for (const [name, deadline, source] of deadlines) {
    if (deadline === undefined) continue;
    if (earliest > deadline + STAMP_LAG_MS) {
      return violation({
        message: `The relay committed a new message after its ${name} had expired.`,
        expected: `no later than ${formatTime(deadline)}`,
        observed: formatTime(earliest),
        pointer: STATUS,
        alongside: [source],
        assumes: createdAt === undefined,
      });
    }
    const latest = createdAt ?? relay.timeline.onServer(fact).end;
    if (latest > deadline + STAMP_LAG_MS) return latest === Infinity ? SERVER_CLOCK_UNKNOWN : STATE_UNSEEN;
  }
  return PASS;
}

/** A send of a message that was sent before, with the first attempt that may have landed. */
type Retry = Send & { readonly first: Appearance };

function* retries(relay: Relay): Generator<Retry> {
  for (const send of sends(relay)) {
    const { sends: attempts } = send.message;
    if (attempts.length === 1) continue;
    const first = attempts.find(({ fact }) => mayHaveLanded(fact));
    const isLater = first && attempts.indexOf(first) < attempts.findIndex(({ fact }) => fact === send.fact);
    if (isLater) yield { ...send, first };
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

function committedOther({ fact, heading, message }: Retry): Appearance | undefined {
  return message.sends.find((each) => each.fact !== fact && isDone(each.fact) && each.heading !== heading);
}

function judgeChanged(retry: Retry, { timeline }: Relay): Outcome | undefined {
  const { fact, heading, message } = retry;
  const other = committedOther(retry);
  if (!other || timeline.precedes(fact, other.fact)) return undefined;
  if (message.sends.find((each) => isDone(each.fact))?.heading === heading) return undefined;
  if (!isDone(fact)) return fact.handling === "refused" ? PASS : ANSWER_UNCLEAR;
  const isCiphertext = heading.ciphertext !== other.heading.ciphertext;
  return breach(isCiphertext, {
    message: `The server accepted another ${isCiphertext ? "ciphertext" : "envelope"} under a committed message id.`,
    pointer: STATUS,
    alongside: [other.fact],
  });
}

function judgeReplay(retry: Retry, { timeline }: Relay): Outcome | undefined {
  const { fact, heading, message, sequence, sequenceName, createdAt } = retry;
  const original = message.sends.find((each) => isDone(each.fact));
  if (original?.heading !== heading || original.fact === fact || committedOther(retry)) return undefined;
  const alongside = [original.fact];
  if (!isDone(fact)) {
    const isRuledOut = [RETRY_REFUSED_AS_OLD, RETRY_REFUSED_AS_CHANGED].some((code) =>
      code.test(fact.code ?? ""),
    );
    if (!isRuledOut || fact.effect !== "none" || !timeline.precedes(original.fact, fact))
      return ANSWER_UNCLEAR;
    return violation({
      message: "An exact retry of a committed send was refused its receipt.",
      observed: fact.code,
      pointer: STATUS,
      alongside,
    });
  }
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
      rules: [historyRule("server", (relay) => relay.commits, judgeDeadline)],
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
