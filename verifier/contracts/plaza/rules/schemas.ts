import type { ErrorObject } from "ajv";
import type { CheckedClause, Topic } from "../../../audit/clause.js";
import { inputRule, type Flaw } from "../../../audit/input-rule.js";
import { hasDuplicateMembers } from "../../../capture/duplicate-members.js";
import { REQUEST_BODY } from "../../reading/content.js";
import { holdsObject, pointerTo, type JsonObject, type Member } from "../../reading/members.js";
import { flawOf, worstFlaw } from "../../reading/schema-flaw.js";
import { parseInstant } from "../../reading/time.js";
import { LAST_SEQUENCE } from "../constructions/constants.js";
import { validate } from "../schemas/request.schema.js";
import { eachCall } from "../scopes.js";
import type { Call } from "../wire/call.js";
import { DocumentCall } from "../wire/documents.js";
import { isWrite, type Operation } from "../wire/operations.js";
import { isSignature } from "../wire/shapes.js";
import { PRIVATE_JWK_NAME } from "./bundles.js";
import { PLAINTEXT_NAME } from "./envelopes.js";
import { LEGACY_NAME } from "./requests.js";
import { objectIn, show } from "./shared.js";

const TIMES = ["created_at", "sent_at", "expires_at"];

/** One cause is one finding, and these members have clauses of their own. */
function hasOwnClause({ keyword, params, instancePath }: ErrorObject): boolean {
  if (keyword !== "additionalProperties") return false;
  const name = String(params["additionalProperty"]);
  if (instancePath.endsWith("_public_key")) return PRIVATE_JWK_NAME.test(name);
  return LEGACY_NAME.test(name) || (instancePath === "/envelope" && PLAINTEXT_NAME.test(name));
}

function errorsOf(call: Call): ErrorObject[] {
  if (!(call instanceof DocumentCall)) return validate(call.body?.value) ? [] : (validate.errors ?? []);
  const name = call.operation === "private_send" ? "envelope" : "bundle";
  validate({ operation: call.operation, [name]: call.request.root?.value });
  return (validate.errors ?? []).filter(({ instancePath }) => instancePath !== "");
}

/** What a pattern cannot say: times are in the calendar, and base64url decodes to just one spelling. */
function valueFlaws(member: Member<JsonObject>, noun: string): Flaw[] {
  const { value } = member;
  const flaws: Flaw[] = [];
  const pointer = (name: string): string => `${pointerTo(member)}/${name}`;
  for (const name of TIMES) {
    const time = value[name];
    if (typeof time === "string" && !parseInstant(time))
      flaws.push({
        what: `${noun} with a wrong \`${name}\``,
        pointer: pointer(name),
        expected: "an RFC 3339 time",
        observed: show(time),
      });
  }
  for (const name of ["signature", "proof_signature"]) {
    const signature = value[name];
    if (isSignature(signature) && !/[AQgw]$/.test(signature))
      flaws.push({
        what: "a signature whose spare base64url bits are not zero",
        pointer: pointer(name),
        inferred: true,
      });
  }
  const { ciphertext } = value;
  if (typeof ciphertext === "string" && ciphertext.length % 4 === 1)
    flaws.push({
      what: "a ciphertext of a length that encodes no bytes",
      pointer: pointer("ciphertext"),
      inferred: true,
    });
  return flaws;
}

function inspect(call: Call, noun: string): Flaw | undefined {
  const root = call.request.root as Member;
  const artifact = objectIn(call, "bundle") ?? objectIn(call, "envelope");
  const isBare = call instanceof DocumentCall;
  const flaws = errorsOf(call)
    .filter((error) => !hasOwnClause(error))
    .map((error) => (isBare ? { ...error, instancePath: error.instancePath.replace(/^\/\w+/, "") } : error))
    .map((error) => flawOf(error, root, { noun: isBare ? "a document" : noun, closed: true, show }));
  const holder = artifact ?? root;
  if (holdsObject(holder)) flaws.push(...valueFlaws(holder, noun));
  if (hasDuplicateMembers(call.request.text, root.value))
    flaws.push({ what: `${noun} with a repeated member`, pointer: REQUEST_BODY, inferred: true });
  const flaw = worstFlaw(flaws);
  // Answering a bad read stores nothing that the contract forbids.
  return flaw && !flaw.inferred && !isWrite(call.operation) ? { ...flaw, accepting: "suspect" } : flaw;
}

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
    "/data/wire/receive/optional",
    "/data/wire/receive/maximum_limit",
  ],
  ["ack", "private_ack", "an acknowledgement", 8, "/data/wire/ack/required"],
  ["status", "private_status", "a status request", 9, "/data/friend_status"],
];

function schemaClause([name, operation, noun, schema, ...sources]: Row): CheckedClause {
  const ids = operation === "private_capabilities" ? [] : ["/data/wire/identifiers"];
  return {
    id: `plaza.schema.${name}`,
    summary: `A \`${operation}\` request has all its required members, well formed, and no others.`,
    sources: [`/data/schemas/anyOf/${schema}`, ...sources, ...ids],
    needs: ["exchange"],
    rules: inputRule(
      eachCall,
      (call) => (call.operation === operation && call.request.root ? call : undefined),
      (call) => inspect(call, noun),
    ),
  };
}

function cursorOf(call: Call): string | undefined {
  const cursor = call.operation === "private_receive" ? call.member("after_seq")?.value : undefined;
  return typeof cursor === "string" && /^(0|[1-9]\d{0,18})$/.test(cursor) ? cursor : undefined;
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
      rules: inputRule(
        eachCall,
        (call) => (cursorOf(call) === undefined ? undefined : call),
        (call) =>
          BigInt(cursorOf(call) as string) <= LAST_SEQUENCE
            ? undefined
            : {
                what: "a cursor past the greatest sequence",
                pointer: `${REQUEST_BODY}/after_seq`,
                expected: `at most ${LAST_SEQUENCE}`,
                observed: cursorOf(call),
                accepting: "suspect",
              },
      ),
    },
  ],
};
