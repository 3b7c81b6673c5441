import { mayBeMask } from "../../../base/masks.js";
import { pointersTo, pointerTo } from "../../../base/members.js";
import {
  breach,
  EXACT_BYTES,
  ourReading,
  PASS,
  recordedRight,
  RIGHT_ELSEWHERE,
  type Outcome,
  type Rule,
} from "../../../contract.js";
import { REPLY_BODY } from "../../common/reading/content.js";
import { mayBeSorted } from "../../common/reading/masks.js";
import type { Topic } from "../../common/topic.js";
import { unlocated } from "../../common/undecided.js";
import { DEFAULT_PAGE_SIZE, LARGEST_PAGE_SIZE } from "../constructions/constants.js";
import { eachCall } from "../scopes.js";
import type { Call } from "../wire/call.js";
import { keptNull, nullsKept } from "../wire/masks.js";
import { listIn, sequenceIn, sequenceOf, type Page } from "../wire/page.js";
import { idOf } from "../wire/shapes.js";
import { risingReceipts, skippingCursors } from "./retention.js";
import { show } from "./shared.js";

const CURSOR_UNDEFINED = ourReading("The contract names the cursor, and only implies what it must hold.");

function pageRule(check: (page: Page, call: Call) => Outcome | undefined): Rule {
  return eachCall.on("private_receive").always("server", (call) => call.page && check(call.page, call));
}

function afterOf(call: Call): bigint | undefined {
  return call.body && sequenceOf(call.body.value["after_seq"] ?? "0");
}

function judgeAddressee({ deliveries }: Page, call: Call): Outcome | undefined {
  const key = call.id("key_id");
  const asked = [
    ["recipient_key_id", key, "key"],
    ["channel_id", call.id("channel_id"), "channel"],
    ["connection_id", call.id("connection_id"), "connection"],
  ] as const;
  for (const { member } of deliveries) {
    for (const [name, expected, noun] of asked) {
      if (member.value[name] === expected) continue;
      const observed = idOf(member.value[name]);
      if (!expected || !observed || expected === observed) continue;
      // The asker's key as the sender's shows that the recorder did not give the two bodies different ids.
      const isOwn = noun === "key" && idOf(member.value["sender_key_id"]) === key;
      const values = { expected, observed, pointer: `${pointerTo(member)}/${name}` };
      return breach({
        message: `A page holds a message for another ${noun}.`,
        ...values,
        isSurplus: isOwn,
        given: [!isOwn && RIGHT_ELSEWHERE],
      });
    }
  }
  return key && deliveries.some(({ member }) => idOf(member.value["recipient_key_id"])) ? PASS : undefined;
}

function judgeSize(page: Page, { body, kind, members }: Call): Outcome | undefined {
  const { deliveries, isLegible } = page;
  const limit = body ? (body.value["limit"] ?? DEFAULT_PAGE_SIZE) : undefined;
  // A bad limit may be clamped or ignored, but never raises the maximum.
  const most =
    Number.isInteger(limit) && (limit as number) >= 1
      ? Math.min(limit as number, LARGEST_PAGE_SIZE)
      : LARGEST_PAGE_SIZE;
  if (!isLegible) return unlocated("The page's messages");
  // A relay that ignores the limit gives the same short page.
  if (deliveries.length <= most) return deliveries.length === most ? PASS : recordedRight(kind);
  const values = { expected: `at most ${most}`, observed: `${deliveries.length}` };
  return breach({
    message: "A page holds more messages than its limit.",
    ...values,
    pointer: REPLY_BODY,
    marks: pointersTo(listIn(page, members), deliveries[most]?.member),
    // A request without a limit may have lost it.
    isSurplus: body?.value["limit"] !== undefined || deliveries.length > LARGEST_PAGE_SIZE,
  });
}

function judgeOrder(page: Page, call: Call): Outcome | undefined {
  const { deliveries, isLegible } = page;
  if (!isLegible || deliveries.some(({ sequence }) => sequence === undefined))
    return unlocated("A message's sequence");
  // With no cursor given, a first sequence of 0 is lawful.
  const after = call.member("after_seq")?.value === undefined ? undefined : afterOf(call);
  let previous = after;
  for (const [index, { sequence = 0n, member }] of deliveries.entries()) {
    if (previous !== undefined && sequence <= previous) {
      // A recorder may put one number for every sequence.
      const mayBeMasked = sequence === 0n || (index > 0 && sequence === previous);
      return breach({
        message:
          index === 0
            ? "A page holds a message at or before its cursor."
            : "A page's sequences do not ascend.",
        expected: `more than ${previous}`,
        observed: `${sequence}`,
        pointer: pointerTo(member),
        marks: pointersTo(sequenceIn(deliveries[index]), sequenceIn(deliveries[index - 1])),
        isSurplus: !mayBeMasked,
        given: [
          mayBeMasked && RIGHT_ELSEWHERE,
          index > 0 && mayBeSorted(listIn(page, call.members)?.value) && EXACT_BYTES,
        ],
      });
    }
    previous = sequence;
  }
  return deliveries.length > (after ? 0 : 1) ? PASS : undefined;
}

function judgeCursor({ cursor, deliveries }: Page, call: Call): Outcome | undefined {
  // The contract does not say what the cursor of an empty page or of the last one is.
  if (cursor ? cursor.value === null : deliveries.length === 0) return undefined;
  if (!cursor)
    return breach({
      message: "A page has no `next_after_seq`.",
      pointer: REPLY_BODY,
      given: [RIGHT_ELSEWHERE, nullsKept(call)],
    });
  const { value } = cursor;
  const next = sequenceOf(value);
  // Such a number may have lost its last digits before it was recorded.
  if (mayBeMask(value) || (typeof value === "number" && value > Number.MAX_SAFE_INTEGER))
    return unlocated("The exact cursor");
  const implied = { pointer: pointerTo(cursor), given: [CURSOR_UNDEFINED] };
  if (next === undefined)
    return breach({ message: "A page's `next_after_seq` is no decimal.", observed: show(value), ...implied });
  const floor = [afterOf(call), ...deliveries.map(({ sequence }) => sequence)].find(
    (each) => each !== undefined && each > next,
  );
  if (floor === undefined) return PASS;
  return breach({
    message: "A page's `next_after_seq` goes back.",
    expected: `at least ${floor}`,
    observed: `${next}`,
    ...implied,
  });
}

export const pages: Topic = {
  name: "pages",
  clauses: [
    {
      id: "plaza.receive.recipient-only",
      summary: "A page holds only messages to the key and on the channel that were asked for.",
      sources: ["/data/wire/receive/recipient_only"],
      needs: ["exchange"],
      severity: "high",
      remedy: "Filter messages by both the channel and the recipient's key id.",
      rules: [pageRule(judgeAddressee)],
    },
    {
      id: "plaza.receive.page-size",
      summary: "A page holds at most `limit` messages, or 20 without one, and never more than 50.",
      sources: ["/data/wire/receive/default_limit", "/data/wire/receive/maximum_limit"],
      needs: ["exchange"],
      severity: "low",
      remedy: "Cap the query at `limit`, with 20 as its default and 50 as its greatest value.",
      readings: [
        "Only a full page shows that the limit is kept, since a shorter one would look the same from a relay that ignores it.",
      ],
      rules: [pageRule(judgeSize)],
    },
    {
      id: "plaza.receive.order",
      summary: "A page's sequences ascend, all above `after_seq`.",
      sources: ["/data/wire/receive/order", "/data/wire/receive/after_seq"],
      needs: ["exchange", "history"],
      severity: "medium",
      remedy: "Select sequences greater than `after_seq`, and sort them as numbers, lowest first.",
      readings: [
        "A sequence that is given as text is exact. A relay or a recorder may have rounded a JSON number past 2^53, so such numbers count only in a reply where one of them is too precise to have been rounded.",
      ],
      rules: [pageRule(judgeOrder), risingReceipts],
    },
    {
      id: "plaza.receive.next-cursor",
      summary: "A page gives `next_after_seq`, which never goes back and skips nothing.",
      sources: ["/data/wire/receive/next_cursor"],
      needs: ["exchange", "history"],
      severity: "high",
      remedy: "Set `next_after_seq` to the page's last sequence, or to `after_seq` when the page is empty.",
      rules: [pageRule(judgeCursor), eachCall.always("server", keptNull), skippingCursors],
    },
  ],
};
