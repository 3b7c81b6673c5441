import {
  invalid,
  jsonOf,
  missingMemberCases,
  suite,
  valid,
  type Draft,
  type Suite,
} from "../../../common/vectors/drafts.js";
import type { Values } from "../../../common/vectors/op.js";
import type { Conversation } from "./conversation.js";

const cursor = (value: unknown): Values => ({ json: JSON.stringify(value) });

const CURSOR_FORMS = [
  valid("zero", "Catches 0 taken for a leading zero, or for no cursor.", cursor("0"), "0000000000000000"),
  valid("ten", "Catches the text read in another base.", cursor("10"), "000000000000000a"),
  valid("past-2-32", "Catches a cursor held in 32 bits.", cursor("4294967296"), "0000000100000000"),
  valid("past-2-53", "Catches a cursor held in a double.", cursor("9007199254740993"), "0020000000000001"),
  invalid("number", "Catches a JSON number accepted.", cursor(5)),
  invalid("null", "Catches null taken for 0.", cursor(null)),
  ...Object.entries({
    empty: "",
    "leading-zero": "01",
    negative: "-1",
    "negative-zero": "-0",
    "plus-sign": "+1",
    fraction: "1.0",
    exponent: "1e3",
    hex: "0x10",
    underscore: "1_000",
    "leading-space": " 1",
    "final-newline": "1\n",
    "non-ascii-digit": "1\u0661",
  }).map(([name, text]) =>
    invalid(
      name,
      "Catches a language's own number parser, or a loose pattern, taken for canonical decimal.",
      cursor(text),
    ),
  ),
];

const CURSOR_RANGE = [
  valid(
    "largest",
    "Catches an exclusive limit, or one held in a double.",
    cursor("9223372036854775807"),
    "7fffffffffffffff",
  ),
  invalid(
    "past-largest",
    "Catches the schema's pattern taken for the whole rule, or an unsigned integer.",
    cursor("9223372036854775808"),
  ),
  invalid(
    "wraps-to-one",
    "Catches 2^64 + 1 wrapped round, or a limit compared as text.",
    cursor("18446744073709551617"),
  ),
];

const CURSOR_ORDER = [
  valid("nine-before-ten", "Catches cursors compared as text.", { a: "9", b: "10" }, -1),
  valid(
    "hundred-after-twenty",
    "Catches cursors compared as text, or the wrong way round.",
    { a: "100", b: "20" },
    1,
  ),
  valid("equal", "Catches a cursor taken as later than itself.", { a: "7", b: "7" }, 0),
  valid(
    "neighbours-past-2-53",
    "Catches doubles, which merge the two.",
    { a: "9007199254740993", b: "9007199254740992" },
    1,
  ),
  valid("whole-range", "Catches a difference cut to 32 bits.", { a: "0", b: "9223372036854775807" }, -1),
];

/** A lawful request, then with a member too many, and with each one missing. */
function closedCases(name: string, request: object): Draft[] {
  const cases = [
    valid("ordinary", "Catches a lawful request refused.", jsonOf(request)),
    invalid("unknown-member", "Catches other members ignored.", jsonOf(request, { note: "hello" })),
    ...missingMemberCases(request, Object.keys(request).slice(1)),
  ];
  return cases.map((each) => ({ ...each, name: `${name}-${each.name}` }));
}

export function requestSuites({ acknowledgement: { context } }: Conversation): Suite[] {
  const { connection_id, channel_id, key_id } = context.acknowledgement!;
  const requests = {
    capabilities: { operation: "private_capabilities" },
    status: { operation: "private_status", connection_id },
    revoke: { operation: "private_key_revoke", key_id },
    offer: { operation: "private_channel_offer", ...context.offer },
    accept: { operation: "private_channel_accept", ...context.acceptance },
    close: { operation: "private_channel_close", connection_id, channel_id },
    receive: { operation: "private_receive", connection_id, channel_id, key_id },
    ack: { operation: "private_ack", ...context.acknowledgement },
  };
  const receive = (changes: object): Values => jsonOf(requests.receive, changes);
  return [
    ...Object.entries(requests).map(([name, request]) =>
      suite("request-check", `plaza.schema.${name}`, closedCases(name, request)),
    ),
    suite("request-check", "plaza.request.operation", [
      invalid(
        "unknown-operation",
        "Catches any operation that starts with private_.",
        jsonOf({ operation: "private_delete" }),
      ),
    ]),
    suite("request-check", "plaza.schema.offer", [
      invalid(
        "offer-date-only",
        "Catches a date taken for a time.",
        jsonOf(requests.offer, { expires_at: "2026-10-19" }),
      ),
    ]),
    suite("request-check", "plaza.schema.ack", [
      invalid(
        "ack-short-signature",
        "Catches a signature of any length.",
        jsonOf(requests.ack, { signature: "A".repeat(85) }),
      ),
    ]),
    suite("request-check", "plaza.schema.receive", [
      valid("receive-limit-1", "Catches an exclusive lower bound.", receive({ limit: 1, after_seq: "0" })),
      valid(
        "receive-limit-50",
        "Catches a client's page size of 20 or 40 taken for the relay's.",
        receive({ limit: 50 }),
      ),
      invalid("receive-limit-0", "Catches 0 taken for absent.", receive({ limit: 0 })),
      invalid("receive-limit-51", "Catches no upper bound.", receive({ limit: 51 })),
      invalid("receive-limit-text", "Catches text coerced to a number.", receive({ limit: "20" })),
      invalid(
        "receive-cursor-number",
        "Catches a JSON number taken for a cursor.",
        receive({ after_seq: 0 }),
      ),
    ]),
    suite("request-check", "plaza.receive.cursor-range", [
      valid(
        "receive-cursor-largest",
        "Catches an exclusive limit.",
        receive({ after_seq: "9223372036854775807" }),
      ),
      invalid(
        "receive-cursor-past-largest",
        "Catches the schema's pattern taken for the whole rule.",
        receive({ after_seq: "9223372036854775808" }),
      ),
    ]),
    suite("cursor", "plaza.schema.receive", CURSOR_FORMS),
    suite("cursor", "plaza.receive.cursor-range", CURSOR_RANGE),
    suite("cursor-order", "plaza.receive.order", CURSOR_ORDER),
  ];
}
