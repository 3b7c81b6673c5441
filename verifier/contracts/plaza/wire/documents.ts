import { isObject, membersOf, named, type Member } from "../../../base/members.js";
import type { BareDocument } from "../../../contract.js";
import type { PlazaProfile } from "../../../settings/profile.schema.js";
import { jsonContent, NO_CONTENT, REPLY_BODY, REQUEST_BODY } from "../../common/reading/content.js";
import { isRepeated } from "../../common/reading/several-replies.js";
import { Call, type CallerOf } from "./call.js";
import { isOperation } from "./operations.js";

/** Bare documents that travel in a request or a reply. */
export const WIRE_KINDS: readonly string[] = ["bundle", "envelope", "receive-page", "private-request"];

export function wireKindOf(value: unknown): string | undefined {
  if (!isObject(value)) return undefined;
  const root: Member = { name: "", value };
  const { operation, protocol } = value;
  const isMarked = typeof protocol === "string" && protocol.startsWith("agent-plaza");
  if (typeof operation === "string" && isOperation(operation)) return "private-request";
  // A broken one must still be judged as Plaza's, so any member of its own will do.
  const has = (...names: string[]): boolean => names.some((name) => name in value);
  if (has("signing_public_key", "proof_signature") || (isMarked && has("key_id"))) return "bundle";
  if (has("sender_key_id", "recipient_key_id") || (has("message_id") && (isMarked || has("ciphertext"))))
    return "envelope";
  const members = membersOf(root);
  return named(members, "next_after_seq") && !isRepeated(members, "next_after_seq")
    ? "receive-page"
    : undefined;
}

/** A bundle or an envelope alone. It is judged as the member of a request, and cited as the whole document. */
export class DocumentCall extends Call {
  override member(name: string): Member | undefined {
    return name === "bundle" || name === "envelope" ? this.request.root : undefined;
  }
}

export function callOfDocument(
  { at, value, text }: BareDocument,
  kind: string,
  profile: PlazaProfile,
  callerOf?: CallerOf,
): Call {
  if (kind === "receive-page") {
    const reply = jsonContent(REPLY_BODY, value, text);
    return new Call(
      at,
      { request: NO_CONTENT, reply, operation: "private_receive" },
      profile,
      undefined,
      callerOf,
    );
  }
  const bodies = { request: jsonContent(REQUEST_BODY, value, text), reply: NO_CONTENT };
  if (kind === "private-request") return new Call(at, bodies, profile, undefined, callerOf);
  const operation = kind === "bundle" ? "private_key_publish" : "private_send";
  return new DocumentCall(at, { ...bodies, operation }, profile, undefined, callerOf);
}
