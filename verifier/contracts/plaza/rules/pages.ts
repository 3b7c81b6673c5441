import type { Topic } from "../../../core/clause.js";
import { unlocated } from "../../../core/gaps.js";
import { violation, warning } from "../../../core/legacy/outcome.js";
import { PASS, type Outcome } from "../../../core/outcome.js";
import type { Rule } from "../../../core/rule.js";
import { REPLY_BODY } from "../../../core/reading/content.js";
import { pointerTo } from "../../../core/reading/members.js";
import { DEFAULT_PAGE_SIZE, LARGEST_PAGE_SIZE } from "../constructions/constants.js";
import { eachCall } from "../scopes.js";
import type { Call } from "../wire/call.js";
import { sequenceOf, type Page } from "../wire/page.js";
import { idOf } from "../wire/shapes.js";
import { skippingCursors } from "./retention.js";
import { risingReceipts } from "./sequences.js";
import { show } from "./shared.js";

function pageRule(check: (page: Page, call: Call) => Outcome | undefined): Rule {
  return eachCall.always("server", (call) => call.page && check(call.page, call));
}

function afterOf(call: Call): bigint | undefined {
  return call.body && sequenceOf(call.body.value["after_seq"] ?? "0");
}

function judgeAddressee({ deliveries }: Page, call: Call): Outcome | undefined {
  const asked = [
    ["recipient_key_id", call.id("key_id"), "key"],
    ["channel_id", call.id("channel_id"), "channel"],
    ["connection_id", call.id("connection_id"), "connection"],
  ] as const;
  for (const { member } of deliveries) {
    for (const [name, expected, noun] of asked) {
      if (member.value[name] === expected) continue;
      const observed = idOf(member.value[name]);
      if (!expected || !observed || expected === observed) continue;
      const pointer = `${pointerTo(member)}/${name}`;
      return violation({
        message: `A page holds a message for another ${noun}.`,
        expected,
        observed,
        pointer,
      });
    }
  }
  return deliveries.length > 0 && call.body ? PASS : undefined;
}

function judgeSize({ deliveries, isLegible }: Page, { body }: Call): Outcome {
  const limit = body ? (body.value["limit"] ?? DEFAULT_PAGE_SIZE) : undefined;
  // A bad limit may be clamped or ignored, but never raises the maximum.
  const most =
    Number.isInteger(limit) && (limit as number) >= 1
      ? Math.min(limit as number, LARGEST_PAGE_SIZE)
      : LARGEST_PAGE_SIZE;
  if (!isLegible) return unlocated("The page's messages");
  if (deliveries.length <= most) return PASS;
  const values = { expected: `at most ${most}`, observed: `${deliveries.length}` };
  return violation({ message: "A page holds more messages than its limit.", ...values, pointer: REPLY_BODY });
}

function judgeOrder({ deliveries, isLegible }: Page, call: Call): Outcome | undefined {
  if (!isLegible || deliveries.some(({ sequence }) => sequence === undefined))
    return unlocated("A message's sequence");
  // With no cursor given, a first sequence of 0 is lawful.
  let previous = call.member("after_seq")?.value === undefined ? undefined : afterOf(call);
  for (const [index, { sequence = 0n, member }] of deliveries.entries()) {
    if (previous !== undefined && sequence <= previous) {
      return violation({
        message:
          index === 0
            ? "A page holds a message at or before its cursor."
            : "A page's sequences do not ascend.",
        expected: `more than ${previous}`,
        observed: `${sequence}`,
        pointer: pointerTo(member),
      });
    }
    previous = sequence;
  }
  return deliveries.length > 0 ? PASS : undefined;
}

function judgeCursor({ cursor, deliveries }: Page, call: Call): Outcome | undefined {
  if (!cursor) {
    const missing = { message: "A page has no `next_after_seq`.", pointer: REPLY_BODY };
    // The contract does not say what an empty page's cursor is.
    return deliveries.length > 0 ? violation(missing) : undefined;
  }
  const pointer = pointerTo(cursor);
  const next = sequenceOf(cursor.value);
  if (cursor.value === null) return PASS;
  // Such a number may have lost its last digits before it was recorded.
  if (typeof cursor.value === "number" && cursor.value > Number.MAX_SAFE_INTEGER)
    return unlocated("The exact cursor");
  if (next === undefined)
    return warning({
      message: "A page's `next_after_seq` is no decimal.",
      observed: show(cursor.value),
      pointer,
    });
  const floor = [afterOf(call), ...deliveries.map(({ sequence }) => sequence)].find(
    (each) => each !== undefined && each > next,
  );
  if (floor === undefined) return PASS;
  return warning({
    message: "A page's `next_after_seq` goes back.",
    expected: `at least ${floor}`,
    observed: `${next}`,
    pointer,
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
      rules: [pageRule(judgeAddressee)],
    },
    {
      id: "plaza.receive.page-size",
      summary: "A page holds at most `limit` messages, or 20 without one, and never more than 50.",
      sources: ["/data/wire/receive/default_limit", "/data/wire/receive/maximum_limit"],
      needs: ["exchange"],
      rules: [pageRule(judgeSize)],
    },
    {
      id: "plaza.receive.order",
      summary: "A page's sequences ascend, all above `after_seq`.",
      sources: ["/data/wire/receive/order", "/data/wire/receive/after_seq"],
      needs: ["exchange", "history"],
      rules: [pageRule(judgeOrder), risingReceipts],
    },
    {
      id: "plaza.receive.next-cursor",
      summary: "A page gives `next_after_seq`, which never goes back and skips nothing.",
      sources: ["/data/wire/receive/next_cursor"],
      needs: ["exchange", "history"],
      rules: [pageRule(judgeCursor), skippingCursors],
    },
  ],
};
