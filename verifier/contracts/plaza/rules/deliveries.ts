import { holdsText, membersOf, pointerTo } from "../../../base/members.js";
import { formatTime, SECOND_MS } from "../../../base/time.js";
import {
  breach,
  EXACT_BYTES,
  isDone,
  mayHaveLanded,
  PASS,
  RIGHT_ELSEWHERE,
  type Exchange,
  type Outcome,
} from "../../../contract.js";
import type { Topic } from "../../common/topic.js";
import { STATE_UNSEEN } from "../../common/undecided.js";
import type { Heading } from "../events.js";
import { eachCall } from "../scopes.js";
import type { Appearance, Delivery } from "../state/event-index.js";
import type { Relay } from "../state/relay.js";
import { callOf, type Call } from "../wire/call.js";
import { commitTimeIn, sequenceIn, type Stamp } from "../wire/page.js";
import { historyReadRule, lossRule } from "./retention.js";
import { deliveries, historyRule } from "./shared.js";

/** The parts of a heading, with the envelope's names for them. */
const MEMBER_NAMES = [
  ["ciphertext", "ciphertext"],
  ["round", "round_no"],
  ["sentAt", "sent_at"],
  ["expiresAt", "expires_at"],
  ["connection", "connection_id"],
  ["channel", "channel_id"],
  ["sender", "sender_id"],
  ["recipient", "recipient_id"],
  ["senderKey", "sender_key_id"],
  ["recipientKey", "recipient_key_id"],
] as const;

function judgeUnaltered({ heading, message, pointer }: Delivery): Outcome {
  if (message.sends.some((send) => send.heading === heading && mayHaveLanded(send.event))) return PASS;
  const original = message.sends.find(({ event }) => isDone(event)) ?? message.deliveries[0];
  if (!original || original.heading === heading) return STATE_UNSEEN;
  const part = original.heading.ciphertext === heading.ciphertext ? "header or signature" : "ciphertext";
  const changed = MEMBER_NAMES.filter(([key]) => original.heading[key] !== heading[key]);
  const isCutFrom = (short: Heading, long: Heading): boolean => short.mayBeCut && short.size < long.size;
  const mayBeCut = isCutFrom(heading, original.heading) || isCutFrom(original.heading, heading);
  const mayBeTrimmed = changed.length === 0 && heading.hasShortTime !== original.heading.hasShortTime;
  return breach({
    message: `A delivered envelope's ${part} differs from the one committed.`,
    pointer,
    marks: changed.map(([, name]) => `${pointer}/${name}`),
    alongside: [original.event],
    // A recorder may change a member in replies alone, and one that cuts texts or trims zeros spares some.
    given: [mayBeCut || mayBeTrimmed ? EXACT_BYTES : RIGHT_ELSEWHERE],
  });
}

/** A reader validates both again. A relay may put either beside the envelope, and a sanitiser may take either out. */
function judgeWhole({ page }: Call): Outcome | undefined {
  for (const { envelope, member, members } of page?.deliveries ?? []) {
    if (envelope) continue;
    const texts = [...membersOf(member), ...members].filter(holdsText);
    const has = (part: RegExp): boolean => texts.some(({ name }) => part.test(name));
    const lacking = !has(/cipher/i) ? "ciphertext" : !has(/sig/i) && "signature";
    // A relay may hide what a sender with a revoked key wrote.
    if (!lacking || texts.some(({ name, value }) => /revoked/i.test(name + value))) continue;
    const message = `A delivered envelope has no ${lacking}.`;
    return breach({ message, pointer: pointerTo(member), given: [EXACT_BYTES] });
  }
  return undefined;
}

function stampAt(exchange: Exchange, pointer: string): Stamp | undefined {
  return callOf(exchange).page?.deliveries.find(({ member }) => pointerTo(member) === pointer);
}

function judgeStamp(delivery: Delivery): Outcome | undefined {
  const { message, heading, sequence, sequenceName, createdAt, pointer } = delivery;
  const isComparable = (each: Appearance): boolean => each.heading === heading && isDone(each.event);
  const first = message.deliveries.find(isComparable) as Delivery;
  // Receipts that disagree with each other are another clause's finding, so any of them will do.
  const others = first === delivery ? message.sends.filter(isComparable) : [first];
  const sequences = others.filter(
    (each) => each.sequence !== undefined && sequence !== undefined && each.sequenceName === sequenceName,
  );
  const times = others.filter((each) => each.createdAt !== undefined && createdAt !== undefined);
  const details = { pointer, alongside: [others[0]?.event] };
  if (sequences.length > 0 && sequences.every((each) => each.sequence !== sequence)) {
    const values = { expected: `${sequences[0]?.sequence}`, observed: `${sequence}` };
    return breach({
      message: "One message has two sequences.",
      ...values,
      ...details,
      marks: (page) => [sequenceIn(stampAt(page, pointer))],
    });
  }
  // A receipt and a page may give the time with different precision.
  const tolerance = first === delivery ? SECOND_MS : 1;
  if (times.length > 0 && times.every((each) => Math.abs(each.createdAt! - createdAt!) >= tolerance)) {
    const values = { expected: formatTime(times[0]?.createdAt as number), observed: formatTime(createdAt!) };
    return breach({
      message: "One message has two commit times.",
      ...values,
      ...details,
      marks: (page) => [commitTimeIn(stampAt(page, pointer)?.members)],
    });
  }
  return sequences.length + times.length > 0 ? PASS : undefined;
}

function judgeOrigin(
  { event, message: { sends, sender }, createdAt, pointer }: Delivery,
  relay: Relay,
): Outcome {
  if (sends.some((send) => mayHaveLanded(send.event) && relay.history.mayPrecede(send.event, event)))
    return PASS;
  const neverSent = relay.nothingElseBy([sender], relay.firstBefore(sender, event, createdAt), event);
  if (!neverSent) return STATE_UNSEEN;
  const message = "The relay delivered a message that it had never accepted.";
  return breach({ message, pointer, isSurplus: true, alongside: [sends[0]?.event], given: [neverSent] });
}

export const deliveryHistory: Topic = {
  name: "deliveries",
  clauses: [
    {
      id: "plaza.receive.unaltered",
      summary: "An envelope is delivered as it was committed.",
      sources: [
        "/data/transport/durable_offline_ciphertext",
        "/data/wire/receive/committed_ciphertext_history_retained",
      ],
      needs: ["history"],
      severity: "high",
      remedy: "Store the envelope whole, and return it without rewriting any member.",
      rules: [
        historyRule("server", deliveries, judgeUnaltered),
        eachCall.on("private_receive").always("server", judgeWhole),
      ],
    },
    {
      id: "plaza.receive.stable-sequence",
      summary: "A message keeps one sequence and one commit time, so a retry makes no second delivery.",
      sources: [
        "/data/wire/receive/order",
        "/data/wire/receive/local_history_validation",
        "/data/wire/envelope/receipt_replay",
      ],
      needs: ["history"],
      severity: "medium",
      remedy: "Assign the sequence and commit time once, under a unique index on the message id.",
      rules: [historyRule("server", deliveries, judgeStamp)],
    },
    {
      id: "plaza.receive.no-loss",
      summary:
        "Every committed envelope stays retrievable, after its expiry, its acknowledgement and a renewal too.",
      sources: [
        "/data/transport/durable_offline_ciphertext",
        "/data/wire/receive/committed_ciphertext_history_retained",
        "/data/wire/receive/expiry_scope",
        "/data/wire/channel/natural_expiry_renewal/old_acceptance_and_ciphertext_retained",
      ],
      needs: ["history"],
      severity: "high",
      remedy:
        "Select every stored envelope above `after_seq`, and purge or hide none because it expired or was acknowledged.",
      readings: [
        "A message is lost when a later page steps over its sequence, or when an empty page from below it leaves it out. Gaps in the sequence and short pages are lawful, and so is hiding the messages of a sender whose key is revoked.",
        "A poll without `after_seq` asks for the history from its start.",
        "The sender's key was not revoked if this page or a later one holds its messages. Otherwise an empty page is a violation only where the input is known to hold all of the sender's requests since the commit.",
      ],
      rules: [lossRule],
    },
    {
      id: "plaza.receive.nothing-invented",
      summary: "Nothing is delivered that was not sent and accepted.",
      sources: [
        "/data/transport/server_receives",
        "/data/wire/receive/committed_ciphertext_history_retained",
      ],
      needs: ["complete"],
      basis: "inferred",
      severity: "high",
      remedy: "Store a message only after every check has passed, and roll it back when the send is refused.",
      rules: [historyRule("server", deliveries, judgeOrigin)],
    },
    {
      id: "plaza.receive.history-readable",
      summary: "History stays readable after a close or an expiry, and whatever the peer's plan.",
      sources: [
        "/data/wire/receive/closed_or_expired_channel_history_readable",
        "/data/wire/receive/expired_public_key_history_readable",
        "/data/authority/committed_history_requires_peer_to_renew_ordinary_plan",
        "/data/commission_recovery/committed_history_requires_new_owner_authorization",
      ],
      needs: ["history"],
      severity: "high",
      remedy:
        "Apply the checks of expiry, closing and plans to new sends only, and not to `private_receive`.",
      readings: [
        "A refusal is a breach only when its code gives a reason that the contract rules out, such as a closed channel. A 401, a code that names a credential or a plan, and any other refusal may have a reason that a capture cannot show. The same goes for every other duty to serve a request.",
      ],
      rules: [historyReadRule],
    },
  ],
};
