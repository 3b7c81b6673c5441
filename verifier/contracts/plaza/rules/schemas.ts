import type { CheckedClause, Topic } from "../../../core/clause.js";
import type { Flaw } from "../../../core/input-rule.js";
import { REQUEST_BODY } from "../../../core/reading/content.js";
import { LAST_SEQUENCE } from "../constructions/constants.js";
import type { Call } from "../wire/call.js";
import type { Operation } from "../wire/operations.js";
import { formRule, servedRule, type Artifact } from "./artifacts.js";
import { requestFlaw, servedFlaw } from "./schema-flaws.js";

const CARRIED: Partial<Record<Operation, Artifact>> = {
  private_key_publish: "bundle",
  private_send: "envelope",
};

type Row = readonly [name: string, operation: Operation, noun: string, schema: number, ...sources: string[]];

const ROWS: readonly Row[] = [
  ["capabilities", "private_capabilities", "a capabilities request", 0, "/data/entry"],
  [
    "publish",
    "private_key_publish",
    "a publish request",
    1,
    "/data/wire/public_bundle/required",
    "/data/wire/public_bundle/request_field",
  ],
  ["revoke", "private_key_revoke", "a revoke request", 2],
  ["offer", "private_channel_offer", "an offer", 3, "/data/wire/channel/offer_requires"],
  ["accept", "private_channel_accept", "an acceptance", 4, "/data/wire/channel/accept_requires"],
  ["close", "private_channel_close", "a close request", 5],
  ["send", "private_send", "a send request", 6, "/data/wire/envelope/required"],
  [
    "receive",
    "private_receive",
    "a receive request",
    7,
    "/data/wire/receive/required",
    "/data/wire/receive/after_seq",
    "/data/wire/receive/maximum_limit",
  ],
  ["ack", "private_ack", "an acknowledgement", 8, "/data/wire/ack/required"],
  ["status", "private_status", "a status request", 9, "/data/friend_status"],
];

function schemaClause([name, operation, noun, schema, ...sources]: Row): CheckedClause {
  const kind = CARRIED[operation];
  const ids = operation === "private_capabilities" ? [] : ["/data/wire/identifiers"];
  return {
    id: `plaza.schema.${name}`,
    summary: `A \`${operation}\` request has all its required members, well formed, and no others.`,
    sources: [`/data/schemas/anyOf/${schema}`, ...sources, ...ids],
    needs: ["exchange"],
    rules: [
      ...formRule(
        (call) => call.operation === operation && call.request.root,
        (call) => requestFlaw(call, noun),
      ),
      ...(kind ? [servedRule(kind, (member) => servedFlaw(kind, operation, member))] : []),
    ],
  };
}

function cursorOf(call: Call): string | undefined {
  const cursor = call.operation === "private_receive" ? call.member("after_seq")?.value : undefined;
  return typeof cursor === "string" && /^(0|[1-9]\d{0,18})$/.test(cursor) ? cursor : undefined;
}

function cursorFlaw(call: Call): Flaw | undefined {
  const cursor = cursorOf(call) as string;
  if (BigInt(cursor) <= LAST_SEQUENCE) return undefined;
  return {
    what: "a cursor past the greatest sequence",
    pointer: `${REQUEST_BODY}/after_seq`,
    expected: `at most ${LAST_SEQUENCE}`,
    observed: cursor,
    accepting: "suspect",
    isSurplus: true,
  };
}

export const schemas: Topic = {
  name: "schemas",
  clauses: [
    ...ROWS.map(schemaClause),
    {
      id: "plaza.receive.cursor-range",
      summary: "`after_seq` fits a signed 64-bit integer.",
      sources: ["/data/wire/receive/after_seq"],
      needs: ["exchange"],
      rules: formRule(cursorOf, cursorFlaw),
    },
  ],
};
