// The form of each request, and of a bundle or an envelope in a reply.
import type { ErrorObject } from "ajv";
import { mayBeMask } from "../../../base/masks.js";
import { holdsObject, isObject, pointerTo, type JsonObject, type Member } from "../../../base/members.js";
import { parseInstant } from "../../../base/time.js";
import { EXACT_BYTES, type CheckedClause, type Flaw } from "../../../contract.js";
import { explainBase64url, SIGNATURE_WRAPPINGS } from "../../../crypto/choices.js";
import { parseJson } from "../../../crypto/encodings.js";
import { REQUEST_BODY } from "../../common/reading/content.js";
import { hasDuplicateMembers } from "../../common/reading/duplicate-members.js";
import { asRecorded } from "../../common/reading/masks.js";
import { flawOf, worstFlaw } from "../../common/reading/schema-flaw.js";
import type { Topic } from "../../common/topic.js";
import { LAST_SEQUENCE } from "../constructions/constants.js";
import { validate } from "../schemas/request.schema.js";
import { eachCall } from "../scopes.js";
import type { Call } from "../wire/call.js";
import { DocumentCall } from "../wire/documents.js";
import { surplus } from "../wire/masks.js";
import { isWrite, type Operation } from "../wire/operations.js";
import { schemaErrorsOf } from "../wire/schema-errors.js";
import { isSignature } from "../wire/shapes.js";
import { formRule, NOUNS, objectIn, servedRule, type Artifact } from "./artifacts.js";
import { PRIVATE_JWK_NAME } from "./bundles.js";
import { PLAINTEXT_NAME } from "./envelopes.js";
import { LEGACY_NAME } from "./requests.js";
import { show } from "./shared.js";

/** With those that Rails adds to the parameters that it logs. */
const LOGGERS_NAME = /^[_$@.]|^(controller|action|format)$/;
const TIMES = ["created_at", "sent_at", "expires_at"];

/** One cause is one finding, and these members have clauses of their own. */
function hasOwnClause({ keyword, params, instancePath }: ErrorObject): boolean {
  if (keyword !== "additionalProperties") return false;
  const name = String(params["additionalProperty"]);
  if (instancePath.endsWith("_public_key")) return PRIVATE_JWK_NAME.test(name);
  return LEGACY_NAME.test(name) || (instancePath === "/envelope" && PLAINTEXT_NAME.test(name));
}

function spellingOf({ keyword, instancePath: path, data: value }: ErrorObject): string | undefined {
  if (keyword !== "pattern" || typeof value !== "string") return undefined;
  if (path.endsWith("signature")) return explainBase64url(value, 64, SIGNATURE_WRAPPINGS);
  if (path.endsWith("/x")) return explainBase64url(value, 32);
  return path.endsWith("/ciphertext") ? explainBase64url(value) : undefined;
}

/** Besides notes such as `_truncated`, a logger may add its model's unset members as null, or as Rails does, a copy of the others. */
function isLoggers(name: string, holder: JsonObject): boolean {
  const value = holder[name];
  const copy = typeof value === "string" ? parseJson(value) : value;
  const isCopy = isObject(copy) && Object.keys(copy).every((each) => Object.hasOwn(holder, each));
  return LOGGERS_NAME.test(name) || value === null || isCopy;
}

/** A recorder may remove or change a member, and makes up none that says anything. */
function flawFrom(error: ErrorObject, root: Member, noun: string): Flaw {
  const { keyword, params, instancePath, data } = error;
  const flaw = {
    ...flawOf(error, root, { noun, closed: true, show }),
    diagnose: () => spellingOf(error),
  };
  if (keyword === "additionalProperties") {
    const name = String(params["additionalProperty"]);
    return isLoggers(name, data as JsonObject)
      ? { ...flaw, given: [EXACT_BYTES] }
      : { ...flaw, ...surplus(name) };
  }
  // No mask makes a value too large, or writes another of the contract's own labels.
  const isLabel = (keyword === "enum" || keyword === "const") && show(data).startsWith('"');
  if (isLabel || keyword === "maximum" || keyword === "maxLength") return { ...flaw, ...surplus(data) };
  // A request without an optional member does not show how the recorder treats it.
  const isOptional = instancePath === "/after_seq" || instancePath === "/limit";
  const mayBeRetyped = isOptional && (keyword === "type" || !data || !/^[-+\d. ]+$/.test(String(data)));
  return { ...flaw, given: [mayBeRetyped ? EXACT_BYTES : asRecorded(data)] };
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
        given: [asRecorded(time)],
      });
  }
  for (const name of ["signature", "proof_signature"]) {
    const signature = value[name];
    if (isSignature(signature) && !/[AQgw]$/.test(signature) && !mayBeMask(signature))
      flaws.push({
        what: "a signature whose spare base64url bits are not zero",
        remedy: { client: "Encode the signature's 64 bytes with a standard base64url encoder." },
        pointer: pointer(name),
        inferred: true,
      });
  }
  const { ciphertext } = value;
  if (typeof ciphertext === "string" && ciphertext.length % 4 === 1 && !mayBeMask(ciphertext))
    flaws.push({
      what: "a ciphertext of a length that encodes no bytes",
      pointer: pointer("ciphertext"),
      inferred: true,
    });
  return flaws;
}

function requestFlaw(call: Call, noun: string): Flaw | undefined {
  const root = call.request.root as Member;
  const artifact = objectIn(call, "bundle") ?? objectIn(call, "envelope");
  const isBare = call instanceof DocumentCall;
  const flaws = schemaErrorsOf(call)
    .filter((error) => !hasOwnClause(error))
    .map((error) => (isBare ? { ...error, instancePath: error.instancePath.replace(/^\/\w+/, "") } : error))
    .map((error) => flawFrom(error, root, isBare ? "a document" : noun));
  const holder = artifact ?? root;
  if (holdsObject(holder)) flaws.push(...valueFlaws(holder, noun));
  if (hasDuplicateMembers(call.request.text, root.value))
    flaws.push({ what: `${noun} with a repeated member`, pointer: REQUEST_BODY, inferred: true });
  const flaw = worstFlaw(flaws);
  // Answering a bad read stores nothing that the contract forbids.
  return flaw && !flaw.inferred && !isWrite(call.operation) ? { ...flaw, accepting: "suspect" } : flaw;
}

/** A relay may add members to what it serves, or keep some beside it, so only wrong values count. */
function servedFlaw(kind: Artifact, operation: Operation, member: Member<JsonObject>): Flaw | undefined {
  const place = `/${kind}`;
  validate({ operation, [kind]: member.value });
  const error = validate.errors?.find(
    ({ instancePath, keyword }) =>
      instancePath.startsWith(`${place}/`) && !["additionalProperties", "required", "type"].includes(keyword),
  );
  return (
    error && flawFrom({ ...error, instancePath: error.instancePath.slice(place.length) }, member, NOUNS[kind])
  );
}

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
    severity: kind ? "medium" : "low",
    remedy: {
      client: `Correct the member at issue, and check each \`${operation}\` against its published schema before sending.`,
      server: `Validate each \`${operation}\` against its published schema, unknown members too, before acting on it.`,
    },
    rules: [
      ...formRule(
        eachCall.on(operation),
        (call) => call.request.root,
        (call) => requestFlaw(call, noun),
      ),
      ...(kind ? [servedRule(kind, (member) => servedFlaw(kind, operation, member))] : []),
    ],
  };
}

function cursorOf(call: Call): string | undefined {
  const cursor = call.member("after_seq")?.value;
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
      severity: "low",
      remedy: {
        client: 'Start with `after_seq` "0", and pass back each `next_after_seq` unchanged.',
        server: "Parse `after_seq` as a big integer, and refuse it above 9223372036854775807.",
      },
      rules: formRule(eachCall.on("private_receive"), cursorOf, cursorFlaw),
    },
  ],
};
