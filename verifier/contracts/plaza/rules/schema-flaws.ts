// What is wrong with the form of a request, or of a bundle or an envelope in a reply.
import type { ErrorObject } from "ajv";
import { EXACT_BYTES } from "../../../core/claim.js";
import type { Flaw } from "../../../core/input-rule.js";
import { parseInstant } from "../../../base/time.js";
import { hasDuplicateMembers } from "../../../formats/duplicate-members.js";
import { REQUEST_BODY } from "../../../core/reading/content.js";
import { holdsObject, pointerTo, type JsonObject, type Member } from "../../../core/reading/members.js";
import { flawOf, worstFlaw } from "../../../core/reading/schema-flaw.js";
import { validate } from "../schemas/request.schema.js";
import type { Call } from "../wire/call.js";
import { DocumentCall } from "../wire/documents.js";
import { asRecorded, mayBeMask, surplus } from "../wire/masks.js";
import { isWrite, type Operation } from "../wire/operations.js";
import { schemaErrorsOf } from "../wire/schema-errors.js";
import { isSignature } from "../wire/shapes.js";
import { NOUNS, objectIn, type Artifact } from "./artifacts.js";
import { PRIVATE_JWK_NAME } from "./bundles.js";
import { PLAINTEXT_NAME } from "./envelopes.js";
import { LEGACY_NAME } from "./requests.js";
import { show } from "./shared.js";

const TIMES = ["created_at", "sent_at", "expires_at"];

/** One cause is one finding, and these members have clauses of their own. */
function hasOwnClause({ keyword, params, instancePath }: ErrorObject): boolean {
  if (keyword !== "additionalProperties") return false;
  const name = String(params["additionalProperty"]);
  if (instancePath.endsWith("_public_key")) return PRIVATE_JWK_NAME.test(name);
  return LEGACY_NAME.test(name) || (instancePath === "/envelope" && PLAINTEXT_NAME.test(name));
}

/** A recorder may remove or change a member, and adds only notes of its own, such as `_truncated`. */
function flawFrom(error: ErrorObject, root: Member, noun: string): Flaw {
  const flaw = flawOf(error, root, { noun, closed: true, show });
  const { keyword, params, instancePath, data } = error;
  if (keyword === "additionalProperties") {
    const name = String(params["additionalProperty"]);
    return /^[_$@.]/.test(name) ? { ...flaw, given: [EXACT_BYTES] } : { ...flaw, ...surplus(name) };
  }
  // A request without an optional member does not show how the recorder treats it.
  const isOptional = instancePath === "/after_seq" || instancePath === "/limit";
  const mayBeRetyped = isOptional && (keyword === "type" || !/^[-+\d. ]+$/.test(String(data)));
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

export function requestFlaw(call: Call, noun: string): Flaw | undefined {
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
export function servedFlaw(
  kind: Artifact,
  operation: Operation,
  member: Member<JsonObject>,
): Flaw | undefined {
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
