// What can be wrong with a submitted envelope, one function for each clause.
import { childOf, pointerTo } from "../../../base/members.js";
import type { Flaw } from "../../../contract.js";
import { explainBase64url } from "../../../crypto/choices.js";
import { isCanonicalBase64url, sizeOfAnyBase64 } from "../../../crypto/encodings.js";
import { GCM_NONCE_BYTES, GCM_TAG_BYTES } from "../../../crypto/primitives.js";
import { describe } from "../../common/reading/describe.js";
import { schemaFlaws, worstFlaw } from "../../common/reading/schema-flaw.js";
import { isUlid } from "../constructions/ulid.js";
import { validate as isEnvelope } from "../schemas/envelope.schema.js";
import { validate as isProjection } from "../schemas/projection.schema.js";
import { textMember, type SentEnvelope } from "./envelope.js";

const MOST_REQUEST_BYTES = 8192;
const MOST_CIPHERTEXT_BYTES = 4096;
const FIELDS = [
  { part: "nonce", name: "nonce_b64url", fixedSize: GCM_NONCE_BYTES },
  { part: "ciphertext", name: "ciphertext_b64url", fixedSize: undefined },
  { part: "tag", name: "tag_b64url", fixedSize: GCM_TAG_BYTES },
] as const;

function bytesFlaw(
  envelope: SentEnvelope,
  { part, name, fixedSize }: (typeof FIELDS)[number],
): Flaw | undefined {
  const text = textMember(envelope, name);
  if (text === undefined) return undefined;
  const size = envelope.sizes?.[part] ?? sizeOfAnyBase64(text);
  const length = fixedSize ?? size;
  if (size !== undefined && size === length && isCanonicalBase64url(text)) return undefined;
  const pointer = pointerTo(childOf(envelope.member, name));
  const diagnose = (): string | undefined => explainBase64url(text, /[+/]/.test(text) ? fixedSize : length);
  if (size === undefined || /[+/]/.test(text))
    return { what: `an envelope whose \`${name}\` is not base64url`, pointer, diagnose };
  if (size === length)
    return { what: `an envelope whose \`${name}\` is padded or has stray bits`, pointer, inferred: true };
  return {
    what: `an envelope whose \`${name}\` has the wrong length`,
    pointer,
    expected: `${length} bytes`,
    observed: `${size} bytes`,
    diagnose,
    // The contract gives the nonce's length, and leaves the tag's to GCM's default.
    inferred: name === "tag_b64url",
  };
}

export function hasShape(envelope: SentEnvelope): boolean {
  return (envelope.hasShape ??=
    isEnvelope(envelope.member.value) && !FIELDS.some((field) => bytesFlaw(envelope, field)));
}

export function shapeFlaw(envelope: SentEnvelope): Flaw | undefined {
  if (hasShape(envelope)) return undefined;
  // An envelope that leaves `projection` out has none, which is all that null says.
  const flaws = schemaFlaws(isEnvelope, envelope.member, { noun: "an envelope" }, ({ params }) =>
    params["missingProperty"] === "projection" ? { inferred: true } : undefined,
  );
  return worstFlaw([...flaws, ...FIELDS.map((field) => bytesFlaw(envelope, field))]);
}

export function idFlaw({ id, member }: SentEnvelope): Flaw | undefined {
  if (id === undefined || isUlid(id)) return undefined;
  return {
    what: "an id that is not a canonical ULID",
    pointer: pointerTo(childOf(member, "id")),
    expected: "26 upper-case Crockford base32 characters",
    observed: describe(id),
  };
}

export function sizeFlaw({ canonical = "", sizes, member }: SentEnvelope): Flaw | undefined {
  // The ciphertext is part of the canonical form, and a character takes at most three bytes.
  if (canonical !== "" && canonical.length * 3 <= MOST_REQUEST_BYTES) return undefined;
  const limits = [
    ["a ciphertext", sizes?.ciphertext ?? 0, MOST_CIPHERTEXT_BYTES, childOf(member, "ciphertext_b64url")],
    ["an envelope whose canonical form is", Buffer.byteLength(canonical), MOST_REQUEST_BYTES, member],
  ] as const;
  const [noun, size, most, place] = limits.find((limit) => limit[1] > limit[2]) ?? [];
  return (
    place && {
      what: `${noun} over the size limit`,
      pointer: pointerTo(place),
      expected: `at most ${most} bytes`,
      observed: `${size} bytes`,
    }
  );
}

export function projectionFlaw({ member }: SentEnvelope): Flaw | undefined {
  const projection = childOf(member, "projection");
  if (projection.value === null || projection.value === undefined) return undefined;
  return worstFlaw(schemaFlaws(isProjection, projection, { noun: "a projection", isPrivate: true }));
}

export function envelopeFlaw(envelope: SentEnvelope): Flaw | undefined {
  return shapeFlaw(envelope) ?? idFlaw(envelope) ?? sizeFlaw(envelope) ?? projectionFlaw(envelope);
}
