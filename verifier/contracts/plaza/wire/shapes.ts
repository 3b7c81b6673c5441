// Recognises Plaza's objects and values by their form, wherever a reply nests them.
import { holdsObject, isObject, type JsonObject, type Member } from "../../../base/members.js";
import { countLowerHex, fingerprint } from "../../common/reading/digests.js";
import type { Bundle, Envelope } from "../constructions/artifacts.js";
import { MEMBERS } from "../layout/vocabulary.js";

const UUID = /^[0-9a-f]{8}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{12}$/i;
/** What a recorder puts for every id alike. */
export const NIL_UUID = "00000000-0000-0000-0000-000000000000";
const SIGNATURE = /^[\w-]{86}$/;

const BUNDLE_TEXTS = MEMBERS.bundle.filter((name) => !name.includes("."));

function isLowerCaseUuid(text: string): boolean {
  const hasDashes = text[8] === "-" && text[13] === "-" && text[18] === "-" && text[23] === "-";
  return text.length === 36 && hasDashes && countLowerHex(text) === 32;
}

/** UUIDs are signed as sent and compared without case. Anything else is no id, so it is never printed as one. */
export function idOf(value: unknown): string | undefined {
  if (typeof value !== "string" || value === NIL_UUID) return undefined;
  return isLowerCaseUuid(value) ? value : UUID.test(value) ? value.toLowerCase() : undefined;
}

export function isSignature(value: unknown): value is string {
  return typeof value === "string" && SIGNATURE.test(value);
}

export function looksLikeBundle(member: Member): member is Member<JsonObject> {
  return holdsObject(member) && "signing_public_key" in member.value && "proof_signature" in member.value;
}

export function isEnvelopeLike(value: unknown): value is JsonObject {
  return isObject(value) && "ciphertext" in value && "sender_key_id" in value;
}

export function looksLikeEnvelope(member: Member): member is Member<JsonObject> {
  return isEnvelopeLike(member.value);
}

/** The contract's members alone, in its order. Undefined when one is missing or of another type. */
export function bundleOf(value: unknown): Bundle | undefined {
  if (!isObject(value) || BUNDLE_TEXTS.some((name) => typeof value[name] !== "string")) return undefined;
  const [signing, encryption] = [value["signing_public_key"], value["encryption_public_key"]];
  if (!isObject(signing) || !isObject(encryption) || !idOf(value["key_id"])) return undefined;
  if (typeof signing["x"] !== "string" || typeof encryption["x"] !== "string") return undefined;
  const publicPart = ({ kty, crv, x }: JsonObject): JsonObject => ({ kty, crv, x });
  const { protocol, suite, origin, visitor_id, device_id, key_id, created_at, expires_at } = value;
  return {
    protocol,
    suite,
    origin,
    visitor_id,
    device_id,
    key_id,
    signing_public_key: publicPart(signing),
    encryption_public_key: publicPart(encryption),
    created_at,
    expires_at,
    proof_signature: value["proof_signature"],
  } as unknown as Bundle;
}

/** As `bundleOf`. */
export function envelopeOf(value: unknown): Envelope | undefined {
  if (!isObject(value) || !idOf(value["message_id"])) return undefined;
  const envelope: Record<string, unknown> = {};
  for (const name of MEMBERS.envelope) {
    if (typeof value[name] !== (name === "round_no" ? "number" : "string")) return undefined;
    envelope[name] = value[name];
  }
  return envelope as unknown as Envelope;
}

/** As `contentOfArtifact`, in half the time. Only members that hold a line break could run into each other. */
export function contentOfEnvelope(envelope: Envelope): string {
  return fingerprint(Object.values(envelope).join("\n"));
}

/** Equal for equal values, whatever order a relay gave the members. */
export function contentOfArtifact(artifact: object): string {
  return fingerprint(JSON.stringify(artifact));
}
