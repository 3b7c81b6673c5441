import { isObject, type JsonObject, type Member } from "../../../base/members.js";
import { tryCanonicalJson } from "../../../crypto/canonical-json.js";
import { sizeOfAnyBase64 } from "../../../crypto/encodings.js";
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
  /** Kept by `hasShape`, since the event and two rules ask. */
  hasShape: boolean | undefined;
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
  return textOr(member.value[name], undefined);
}

function textOr<Other>(value: unknown, other: Other): string | Other {
  return typeof value === "string" ? value : other;
}

function contentOf({
  nonce_b64url: nonce,
  ciphertext_b64url: ciphertext,
  tag_b64url: tag,
}: JsonObject): string {
  const text = `${textOr(nonce, "")}.${textOr(ciphertext, "")}.${textOr(tag, "")}`;
  // Padding changes no byte.
  return fingerprint(text.includes("=") ? text.replaceAll("=", "") : text);
}

/** `sent` saves hashing what the reply to a create repeats. */
export function readEnvelope(member: Member<JsonObject>, sent?: WireEnvelope): WireEnvelope {
  const { value } = member;
  const isEcho = sent && BYTE_MEMBERS.every((name) => value[name] === sent.member.value[name]);
  return { member, id: textOr(value["id"], undefined), content: isEcho ? sent.content : contentOf(value) };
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

/** `sizes` are those that `sizesOf` gave, if it has been asked. */
export function sealedOf(envelope: WireEnvelope, sizes = sizesOf(envelope)): Sealed | undefined {
  return sizes && readBytes(envelope, (text) => Buffer.from(text, "base64"));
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
  const { id, content } = envelope;
  return { member, id, content, canonical, digest, sizes: sizesOf(envelope), hasShape: undefined };
}
