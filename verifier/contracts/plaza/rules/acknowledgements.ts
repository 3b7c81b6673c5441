import { repeats } from "../../../base/collections.js";
import { mayBeMask } from "../../../base/masks.js";
import { breach, mayHaveLanded, ourReading, PASS, type Inspection, type Outcome } from "../../../contract.js";
import { REQUEST_BODY } from "../../common/reading/content.js";
import type { Topic } from "../../common/topic.js";
import { STATE_UNSEEN } from "../../common/undecided.js";
import { eachCall } from "../scopes.js";
import { keysOf } from "../state/channel.js";
import type { AckDetail, Send } from "../state/event-index.js";
import type { Relay } from "../state/relay.js";
import type { Call } from "../wire/call.js";
import { historyInputRule, historyRule } from "./shared.js";

const READER_PAGE_SIZE = 40;
/** The reader also looks up its own roster, so only what it must not do is listed. */
const FORBIDDEN_TO_READER = /^(private_(key_|channel_|send)|plan$|send$)/;
const READERS_DUTY = ourReading(
  "This binds only the history reader, and the profile does not say that the client is one.",
);
const IMPLIED = { inferred: true, accepting: "suspect" } as const;

function ackFlaw({ event, message: id }: AckDetail, relay: Relay): Inspection {
  const shown: Send[] = [];
  for (const { sends, deliveries } of relay.events.messages.get(id) ?? []) {
    for (const delivery of deliveries) shown.push(delivery);
    for (const send of sends) if (mayHaveLanded(send.event)) shown.push(send);
  }
  const [first] = shown;
  if (!first) {
    // A channel has no messages while it is only offered.
    const { offer, lastOffered } = relay.channels.get(event.channel) ?? {};
    const neverSent = relay.nothingElseBy(
      offer ? keysOf(offer).map(relay.ownerOf) : [undefined],
      lastOffered,
      event,
    );
    const what = "an acknowledgement of a message that was never committed";
    return neverSent
      ? { what, pointer: `${REQUEST_BODY}/message_id`, given: [neverSent], ...IMPLIED }
      : STATE_UNSEEN;
  }
  if (shown.some(({ heading }) => heading.recipientKey === event.key)) return undefined;
  const { senderKey, recipientKey, recipient } = first.heading;
  const isStranger = event.key === senderKey || ![undefined, recipient].includes(relay.ownerOf(event.key));
  return {
    what: `an acknowledgement ${isStranger ? "from somebody other than the recipient" : "with another key than the message was sent to"}`,
    expected: recipientKey,
    observed: event.key,
    pointer: `${REQUEST_BODY}/key_id`,
    alongside: [first.event],
    ...(!isStranger && IMPLIED),
  };
}

type RetriedAck = AckDetail & { readonly earlier: AckDetail };

function retriedAcks({ events }: Relay): RetriedAck[] {
  if (!events.acks.some(({ event }) => event.effect === "maybe")) return [];
  const again = repeats(events.acks, ({ event, message, signature }) =>
    signature && !mayBeMask(signature) ? `${event.key} ${message}` : undefined,
  );
  return [...again].filter(({ earlier }) => earlier.event.effect === "maybe");
}

function judgeRetriedAck({ signature, earlier }: RetriedAck, { profile }: Relay): Outcome {
  if (signature === earlier.signature) return PASS;
  return breach({
    message: "An acknowledgement whose reply was lost was retried with another signature.",
    pointer: `${REQUEST_BODY}/signature`,
    alongside: [earlier.event],
    given: [profile.client !== "history-reader" && READERS_DUTY],
  });
}

function isReaders({ profile, exchange, operation }: Call): boolean {
  return profile.client === "history-reader" && exchange !== undefined && operation !== undefined;
}

function judgeReaderOperation({ operation = "", profile }: Call): Outcome {
  if (!FORBIDDEN_TO_READER.test(operation) && !profile.plaintext_operations?.includes(operation)) return PASS;
  const message = "The history reader did more than receive and acknowledge.";
  return breach({ message, pointer: `${REQUEST_BODY}/operation`, isSurplus: true });
}

function judgeReaderLimit(call: Call): Outcome | undefined {
  const limit = call.member("limit")?.value ?? 0;
  if (call.operation !== "private_receive" || typeof limit !== "number") return undefined;
  if (limit <= READER_PAGE_SIZE) return PASS;
  return breach({
    message: "The history reader asked for too large a page.",
    expected: `at most ${READER_PAGE_SIZE}`,
    observed: `${limit}`,
    pointer: `${REQUEST_BODY}/limit`,
    isSurplus: true,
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
      severity: "medium",
      remedy: {
        client: "Acknowledge only messages that a page delivered to your own key.",
        server:
          "Look the message up, and refuse unless it is committed and the caller's key is its recipient's.",
      },
      rules: historyInputRule(({ events }) => events.acks.filter(({ event }) => event.key), ackFlaw),
    },
    {
      id: "plaza.ack.retry",
      summary: "The history reader retries a lost acknowledgement exactly as it saved it.",
      sources: ["/data/read_only_history/recovery/lost_ack"],
      needs: ["history"],
      severity: "low",
      remedy: "Save the signed acknowledgement before sending it, and resend that without signing again.",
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
      severity: "medium",
      remedy: "Limit the reader's requests to `private_receive` and `private_ack`.",
      readings: ["The history reader's limits are judged only when the profile's `client` names it."],
      rules: [eachCall.when("client", isReaders, judgeReaderOperation)],
    },
    {
      id: "plaza.reader.page-size",
      summary: "The history reader asks for at most 40 messages at a time.",
      sources: ["/data/read_only_history/cli/receive"],
      needs: ["profile"],
      severity: "low",
      remedy: "Cap the reader's `limit` at 40.",
      readings: ["This limit is judged only when the profile's `client` names the history reader."],
      rules: [eachCall.when("client", isReaders, judgeReaderLimit)],
    },
  ],
};
