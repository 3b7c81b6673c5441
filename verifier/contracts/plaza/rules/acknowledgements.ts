import type { Topic } from "../../../core/clause.js";
import { repeats } from "../../../core/collections.js";
import { STATE_UNSEEN } from "../../../core/gaps.js";
import type { Inspection } from "../../../core/input-rule.js";
import { breach, violation } from "../../../core/legacy/outcome.js";
import { PASS, type Outcome } from "../../../core/outcome.js";
import { REQUEST_BODY } from "../../../core/reading/content.js";
import { mayHaveLanded, type AckFact, type Appearance, type Fact } from "../state/facts.js";
import type { Relay } from "../state/relay.js";
import { eachCall } from "../scopes.js";
import type { Call } from "../wire/call.js";
import { historyInputRule, historyRule, wasRecording } from "./shared.js";

const READER_PAGE_SIZE = 40;
/** The reader also looks up its own roster, so only what it must not do is listed. */
const FORBIDDEN_TO_READER = /^(private_(key_|channel_|send)|plan$|send$)/;

/** The input has had both friends in view since before the channel could hold a message. */
function showsWholeChannel(fact: Fact, relay: Relay): boolean {
  const { offer, lastOffered } = relay.channels.get(fact.channel) ?? {};
  return !!offer && !!lastOffered && wasRecording(relay, [offer.fact.key, offer.peerKey], lastOffered, fact);
}

function ackFlaw({ fact, message: id }: AckFact, relay: Relay): Inspection {
  let shown: Appearance[] = [];
  for (const { sends, deliveries } of relay.facts.messages.get(id) ?? [])
    shown = [...shown, ...deliveries, ...sends.filter((send) => mayHaveLanded(send.fact))];
  const [first] = shown;
  const suspect = { inferred: true, accepting: "suspect" } as const;
  if (!first) {
    const what = "an acknowledgement of a message that was never committed";
    return relay.complete || showsWholeChannel(fact, relay)
      ? { what, pointer: `${REQUEST_BODY}/message_id`, assumes: true, ...suspect }
      : STATE_UNSEEN;
  }
  if (!fact.key || shown.some(({ heading }) => heading.recipientKey === fact.key)) return undefined;
  const owner = relay.ownerOf(fact.key);
  const isStranger =
    fact.key === first.heading.senderKey || (owner !== undefined && owner !== first.heading.recipient);
  return {
    what: `an acknowledgement ${isStranger ? "from somebody other than the recipient" : "with another key than the message was sent to"}`,
    expected: first.heading.recipientKey,
    observed: fact.key,
    pointer: `${REQUEST_BODY}/key_id`,
    alongside: [first.fact],
    ...(!isStranger && suspect),
  };
}

function retriedAcks({ facts }: Relay): (AckFact & { readonly earlier: AckFact })[] {
  if (!facts.acks.some(({ fact }) => fact.effect === "maybe")) return [];
  const again = repeats(facts.acks, ({ fact, message }) => `${fact.key} ${message}`);
  return [...again].filter(({ earlier }) => earlier.fact.effect === "maybe");
}

function judgeRetriedAck(
  { signature, earlier }: AckFact & { readonly earlier: AckFact },
  { profile }: Relay,
): Outcome | undefined {
  if (signature === earlier.signature) return PASS;
  return breach(profile.client === "history-reader", {
    message: "An acknowledgement whose reply was lost was retried with another signature.",
    pointer: `${REQUEST_BODY}/signature`,
    alongside: [earlier.fact],
  });
}

function isReaders({ profile, exchange, operation }: Call): boolean {
  return profile.client === "history-reader" && exchange !== undefined && operation !== undefined;
}

function judgeReaderOperation({ operation = "", profile }: Call): Outcome {
  if (!FORBIDDEN_TO_READER.test(operation) && !profile.plaintext_operations?.includes(operation)) return PASS;
  return violation({
    message: "The history reader did more than receive and acknowledge.",
    pointer: `${REQUEST_BODY}/operation`,
  });
}

function judgeReaderLimit(call: Call): Outcome | undefined {
  const limit = call.member("limit")?.value;
  if (call.operation !== "private_receive") return undefined;
  if (typeof limit !== "number" || limit <= READER_PAGE_SIZE) return PASS;
  const values = { expected: `at most ${READER_PAGE_SIZE}`, observed: `${limit}` };
  return violation({
    message: "The history reader asked for too large a page.",
    ...values,
    pointer: `${REQUEST_BODY}/limit`,
  });
}

export const acknowledgements: Topic = {
  name: "acknowledgements",
  clauses: [
    {
      id: "plaza.ack.recipient-only",
      summary: "Only its recipient acknowledges a message, and only a committed one.",
      sources: ["/data/wire/ack/confirms", "/data/wire/ack/signature"],
      needs: ["history"],
      rules: historyInputRule(({ facts }) => facts.acks, ackFlaw),
    },
    {
      id: "plaza.ack.retry",
      summary: "The history reader retries a lost acknowledgement exactly as it saved it.",
      sources: ["/data/read_only_history/recovery/lost_ack"],
      needs: ["history"],
      rules: [historyRule("client", retriedAcks, judgeRetriedAck)],
    },
    {
      id: "plaza.reader.operations",
      summary: "The history reader only receives and acknowledges: it sends no text, key, offer or plan.",
      sources: [
        "/data/read_only_history/authority/permitted_network_operations",
        "/data/read_only_history/authority/forbidden_network_effects",
      ],
      needs: ["profile"],
      rules: [eachCall.when("client", isReaders, judgeReaderOperation)],
    },
    {
      id: "plaza.reader.page-size",
      summary: "The history reader asks for at most 40 messages at a time.",
      sources: ["/data/read_only_history/cli/receive"],
      needs: ["profile"],
      rules: [eachCall.when("client", isReaders, judgeReaderLimit)],
    },
  ],
};
