import { isObject, type JsonObject, type Member } from "../../../base/members.js";
import { memoiseLatest } from "../../../base/memoise.js";
import { tryCanonicalJson } from "../../../crypto/canonical-json.js";
import { fromAnyBase64, sizeOfAnyBase64 } from "../../../crypto/encodings.js";
import type { Primitives } from "../../../crypto/primitives.js";
import { fingerprint } from "../../common/reading/digests.js";
import { ENVELOPE_MARKER, type Sealed } from "../constructions/checkin-cipher.js";

export const BYTE_MEMBERS = ["nonce_b64url", "ciphertext_b64url", "tag_b64url"] as const;
export const ENVELOPE_MEMBERS: ReadonlySet<string> = new Set([
  "v",
  "id",
  "alg",
  ...BYTE_MEMBERS,
  "projection",
]);

/** An envelope in a request or a reply, read as far as it can be. It may be malformed in any way. */
export interface WireEnvelope {
  readonly member: Member<JsonObject>;
  readonly id: string | undefined;
  /** Stands for nonce, ciphertext and tag together. */
  readonly content: string;
}

/** In bytes. */
export type Sizes = Readonly<Record<keyof Sealed, number>>;

export interface SentEnvelope extends WireEnvelope {
  /** Undefined when a number is too large to have a canonical form. */
  readonly canonical: string | undefined;
  readonly digest: string | undefined;
  readonly sizes: Sizes | undefined;
}

interface Hashed {
  readonly text: string;
  readonly sha256: string;
}

function hasCiphertext(value: unknown): boolean {
  return isObject(value) && "ciphertext_b64url" in value;
}

export function isEnvelope(member: Member): member is Member<JsonObject> {
  const { value } = member;
  // A wrapper may repeat the marker of the envelope in it.
  return (
    hasCiphertext(value) ||
    (isObject(value) && value["v"] === ENVELOPE_MARKER && !Object.values(value).some(hasCiphertext))
  );
}

export function textMember({ member }: Pick<WireEnvelope, "member">, name: string): string | undefined {
  const value = member.value[name];
  return typeof value === "string" ? value : undefined;
}

/** The reply to a create repeats the envelope of its request. */
const contentOf = memoiseLatest(fingerprint);

export function readEnvelope(member: Member<JsonObject>): WireEnvelope {
  // Padding changes no byte.
  const part = (name: string): string => textMember({ member }, name) ?? "";
  const text = `${part("nonce_b64url")}.${part("ciphertext_b64url")}.${part("tag_b64url")}`;
  const content = contentOf(text.includes("=") ? text.replaceAll("=", "") : text);
  return { member, id: textMember({ member }, "id"), content };
}

function readBytes<T>(
  envelope: WireEnvelope,
  read: (text: string) => T | undefined,
): Record<keyof Sealed, T> | undefined {
  const [nonce, ciphertext, tag] = BYTE_MEMBERS.map((name) => {
    const text = textMember(envelope, name);
    return text === undefined ? undefined : read(text);
  });
  return nonce === undefined || ciphertext === undefined || tag === undefined
    ? undefined
    : { nonce, ciphertext, tag };
}

export function sealedOf(envelope: WireEnvelope): Sealed | undefined {
  return readBytes(envelope, fromAnyBase64);
}

/** Without a key, the rules seldom need the bytes themselves. */
export function sizesOf(envelope: WireEnvelope): Sizes | undefined {
  return readBytes(envelope, sizeOfAnyBase64);
}

/** `hashed` is a text whose digest is known, which is most often the canonical form. */
export function readSentEnvelope(
  crypto: Primitives,
  member: Member<JsonObject>,
  hashed?: Hashed,
): SentEnvelope {
  const envelope = readEnvelope(member);
  const canonical = tryCanonicalJson(member.value);
  const digest = canonical && (canonical === hashed?.text ? hashed.sha256 : crypto.sha256Hex(canonical));
  return { member, id: envelope.id, content: envelope.content, canonical, digest, sizes: sizesOf(envelope) };
}
