import { withItem } from "../../../core/collections.js";
import { parseTime } from "../../../base/time.js";
import { fingerprint } from "../../../core/reading/digests.js";
import { pointerTo } from "../../../core/reading/members.js";
import type { Envelope } from "../constructions/artifacts.js";
import type { Call } from "../wire/call.js";
import { sequenceOf, type Delivery, type Page } from "../wire/page.js";
import type { Fact, Heading, Message } from "./facts.js";
import type { RelayFacts } from "./relay-facts.js";

/** The base64url characters that the box's first 32 bytes alone decide. */
const EPHEMERAL_KEY_CHARACTERS = 42;

function messageOf(relay: RelayFacts, { message_id, sender_id, connection_id }: Envelope): Message {
  return relay.message(message_id.toLowerCase(), relay.id(sender_id), relay.id(connection_id));
}

function headingOf(relay: RelayFacts, message: Message, envelope: Envelope, content: string): Heading {
  const hasIt = ({ heading }: { heading: Heading }): boolean => heading.content === content;
  return (
    (message.sends.findLast(hasIt) ?? message.deliveries.find(hasIt))?.heading ?? {
      content,
      ciphertext: fingerprint(envelope.ciphertext),
      ephemeralKey: fingerprint(envelope.ciphertext.slice(0, EPHEMERAL_KEY_CHARACTERS)),
      size: Buffer.byteLength(envelope.ciphertext, "base64url"),
      channel: relay.id(envelope.channel_id),
      recipient: relay.id(envelope.recipient_id),
      senderKey: relay.id(envelope.sender_key_id),
      recipientKey: relay.id(envelope.recipient_key_id),
      round: envelope.round_no,
      sentAt: parseTime(envelope.sent_at),
      expiresAt: parseTime(envelope.expires_at),
    }
  );
}

function noteDelivery(relay: RelayFacts, fact: Fact, delivery: Delivery): Message | undefined {
  const { envelope, content, sequence, sequenceName, createdAt, member } = delivery;
  if (!envelope || !content) return undefined;
  const message = messageOf(relay, envelope);
  const heading = headingOf(relay, message, envelope, content);
  const isKnown = message.deliveries.some(
    (each) => each.heading === heading && each.sequence === sequence && each.createdAt === createdAt,
  );
  if (!isKnown)
    message.deliveries = withItem(message.deliveries, {
      fact,
      heading,
      sequence,
      sequenceName,
      createdAt,
      pointer: relay.shared(pointerTo(member)),
    });
  return message;
}

function notePage(relay: RelayFacts, fact: Fact, call: Call, { deliveries, cursor, isLegible }: Page): void {
  const messages = deliveries
    .map((each) => noteDelivery(relay, fact, each))
    .filter((each) => each !== undefined);
  const after = sequenceOf(call.member("after_seq")?.value ?? "0");
  if (after === undefined || fact.channel === undefined) return;
  const sequences = deliveries.map(({ sequence }) => sequence).filter((each) => each !== undefined);
  relay.channel(fact.channel).pages.push({
    fact,
    after,
    // A copy sheds the room that `filter` reserved.
    messages: messages.slice(),
    last: sequences.length === 0 ? undefined : sequences.reduce((a, b) => (a > b ? a : b)),
    cursor: sequenceOf(cursor?.value),
    isLegible: isLegible && sequences.length === deliveries.length,
  });
}

export function noteMessages(relay: RelayFacts, fact: Fact, call: Call): void {
  if (call.page) notePage(relay, fact, call, call.page);
  if (!call.sentEnvelope) return;
  const { value: envelope, content } = call.sentEnvelope;
  const message = messageOf(relay, envelope);
  const heading = headingOf(relay, message, envelope, content);
  const { sequence, sequenceName, createdAt } = call.receipt ?? {};
  message.sends = withItem(message.sends, { fact, heading, sequence, sequenceName, createdAt });
}
