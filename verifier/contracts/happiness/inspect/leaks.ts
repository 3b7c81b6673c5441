// Why a piece of a request may be private. Each answer is undefined for text of the contract's own form.
import { isDeepStrictEqual } from "node:util";
import { isObject } from "../../../base/members.js";
import type { Exchange } from "../../../contract.js";
import { fromAnyBase64 } from "../../../crypto/encodings.js";
import { GCM_TAG_BYTES } from "../../../crypto/primitives.js";
import { MAY_LEAK, readsAsText, UNENCRYPTED } from "../../common/inspect.js";
import { ALGORITHM, ENVELOPE_MARKER } from "../constructions/checkin-cipher.js";
import { PROJECTIONS } from "../constructions/projection.js";
import { isUlid } from "../constructions/ulid.js";
import { validate as isConsent } from "../schemas/consent-request.schema.js";
import { validate as isDeleteAll } from "../schemas/delete-all-request.schema.js";
import type { Call } from "../wire/call.js";
import { isFeedbackRoute, lastSegment } from "../wire/routes.js";

const PLAIN_QUERY = /^(\??((limit=\d{0,9}|(after|cursor)=[\w-]{0,40}|week\w*=[\d-]{0,10})(&|$))*)$/;
/** A counter, a UUID or random digits, perhaps after a time; but not 32 bytes in hex or base64, as a key would be. */
const PLAIN_NONCE = /^(\d{10,19}[.:])?[\w.:+/=-]{0,42}$/;

const bytesIn = (value: unknown): Uint8Array | undefined =>
  typeof value === "string" ? fromAnyBase64(value) : undefined;
const isShort = (value: unknown): boolean => (bytesIn(value)?.length ?? Infinity) <= GCM_TAG_BYTES;
const isId = (value: unknown): boolean => typeof value === "string" && isUlid(value.toUpperCase());

const PLAIN_MEMBERS = new Map<string, (value: unknown) => boolean>([
  ["v", (value) => value === ENVELOPE_MARKER],
  ["alg", (value) => value === ALGORITHM],
  ["id", isId],
  ["nonce_b64url", isShort],
  ["tag_b64url", isShort],
  ["ciphertext_b64url", (value) => bytesIn(value) !== undefined],
  ["projection", (value) => [null, ...PROJECTIONS].some((each) => isDeepStrictEqual(each, value))],
]);

export function memberLeak(name: string, value: unknown): string | undefined {
  if (!PLAIN_MEMBERS.get(name)?.(value)) return MAY_LEAK;
  return name === "ciphertext_b64url" && readsAsText(bytesIn(value) as Uint8Array) ? UNENCRYPTED : undefined;
}

export function envelopeLeak(envelope: unknown): string | undefined {
  if (!isObject(envelope)) return MAY_LEAK;
  return Object.entries(envelope)
    .map(([name, value]) => memberLeak(name, value))
    .find(Boolean);
}

export function bodyLeak({ route, request: { root, text } }: Call, { body }: Exchange): string | undefined {
  if (text === "" && !body.bytes) return undefined;
  if (isFeedbackRoute(route)) return "feedback is free text, which may be private";
  // Parsing drops the first of two members with one name, and with it whatever that held.
  const [written, kept] = [text, JSON.stringify(root?.value ?? null)].map(
    (json) => json.split(/"\s*:/).length,
  );
  if (!root || written !== kept) return MAY_LEAK;
  return isConsent(root.value) || isDeleteAll(root.value) ? undefined : envelopeLeak(root.value);
}

export function transcriptLeak({ route }: Call, exchange: Exchange, nonce: string): string | undefined {
  const endsWithId = route === "delete" || route === "feedback-status" || route === "feedback-update";
  const isPlainPath = route !== "other" && (!endsWithId || /^[\w-]{1,42}$/.test(lastSegment(exchange)));
  return isPlainPath && PLAIN_QUERY.test(exchange.query) && PLAIN_NONCE.test(nonce) ? undefined : MAY_LEAK;
}
