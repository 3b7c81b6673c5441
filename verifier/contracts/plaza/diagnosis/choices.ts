// What implementers get wrong in each kind of part that a layout can have.
import { tryCanonicalJson } from "../../../crypto/canonical-json.js";
import { arrangements, SEPARATORS, type Recoding } from "../../../crypto/choices.js";
import { fromAnyBase64, toBase64 } from "../../../crypto/encodings.js";
import { SPACED, styledJson, UNSORTED } from "../../../crypto/json-mistakes.js";
import { instead, rare, several, worded, type Choices } from "../../../crypto/search.js";
import { withoutSignature } from "../constructions/artifacts.js";
import { isMention, parseMention, parseSteps, withSteps, type Form, type Part } from "../layout/part.js";
import type { Value, ValueType } from "../layout/values.js";
import { FIELDS, SUBJECTS, type LayoutName, type LayoutScope } from "../layout/vocabulary.js";

/** A habit shows in every value of its kind, and a slip in one. */
export function habitOrSlip<Each>(
  kind: string,
  name: string,
  table: (noun: string) => Record<string, Each>,
): Record<string, Each> {
  return { ...table(kind), ...rare(table(name)) };
}

/** As JavaScript, Go, Python and Rust write a time that they have parsed. */
const TIME_SPELLINGS = ["Z", "+00:00"].flatMap((zone) =>
  [
    (iso: string) => iso,
    (iso: string) => iso.replace(/\.?0*Z/, "Z"),
    (iso: string) => iso.replace(".000", ""),
    (iso: string) => iso.replace(/\.\d+/, ""),
    (iso: string) => iso.replace("Z", "000Z"),
  ].map(
    (spell): Recoding =>
      (text) =>
        spell(new Date(text).toISOString()).replace("Z", zone),
  ),
);

export const VALUE_CHOICES: Partial<Record<ValueType, (name: string) => Choices<string>>> = {
  time: (name) =>
    habitOrSlip("a time", name, (noun) =>
      several(`${noun} was parsed and written again, not kept as it was spelled`, TIME_SPELLINGS),
    ),
  uuid: (name) =>
    habitOrSlip<Recoding>("an id", name, (noun) => ({
      ...several<Recoding>(`${noun}'s case was changed`, [
        (id) => id.toUpperCase(),
        (id) => id.toLowerCase(),
      ]),
      [`${noun} lacks its hyphens`]: (id) => id.replaceAll("-", ""),
    })),
  base64url: (name) => ({
    ...habitOrSlip<Recoding>("a base64url value", name, (noun) => ({
      [`${noun} is padded`]: (text) => text.padEnd(Math.ceil(text.length / 4) * 4, "="),
      [`${noun} is in standard base64`]: (text) => toBase64(fromAnyBase64(text) ?? new Uint8Array()),
    })),
    ...(name.endsWith(".x") &&
      habitOrSlip("a key", name, (noun) =>
        several(
          `${noun} is written as its whole JWK, not as its x`,
          [JSON.stringify, tryCanonicalJson].map(
            (write): Recoding =>
              (x) =>
                write({ kty: "OKP", crv: name.includes("signing") ? "Ed25519" : "X25519", x })!,
          ),
        ),
      )),
  }),
  number: (name) => ({
    [`${name} is written as text, not as a number`]: String,
    [`${name} is written with a fraction, as 1.0`]: (number) => `${number}.0`,
    [`${name} is counted from 0#rare`]: (number) => String(Number(number) - 1),
  }),
  text: (name) => ({
    [`${name.replace(/.*\./, "")} has a trailing slash${name.endsWith("origin") ? "" : "#rare"}`]: (text) =>
      `${text}/`,
    "the origin lacks its scheme#rare": (text) => text.replace(/^https?:\/\//, ""),
  }),
};

/** Steps of the layout language that are taken for one another. */
const FAMILIES = [
  ["hex", "base64url", "base64", "upper-hex"],
  ["seconds", "millis", "micros", "iso"],
  ...["", "prefix-"].map((kind) =>
    ["u64be", "u64le", "u32be", "u32le", "u16be", "u8", "decimal"].map((each) => kind + each),
  ),
];
const ADDED_STEPS: Partial<Record<ValueType, Record<string, string[]>>> = {
  base64url: {
    "was decoded, not kept as text": ["decode"],
    "was turned into hex": ["decode", "hex"],
    "was hashed#rare": ["sha256", "hex"],
    "was decoded and hashed#rare": ["decode", "sha256", "hex"],
  },
  uuid: { "is its 16 bytes, not its text": ["uuid"] },
  time: { "is in epoch milliseconds": ["millis"], "is in epoch seconds": ["seconds"] },
};
const NOUNS: Partial<Record<ValueType, string>> = {
  base64url: "a base64url value",
  uuid: "an id",
  time: "a time",
};

function stepChoices(noun: string, steps: readonly string[], type?: ValueType): Record<string, string[]> {
  const table = worded(
    (added) => `${noun} ${added}`,
    (steps.length === 0 && type && ADDED_STEPS[type]) || {},
  );
  for (const [at, step] of steps.entries()) {
    const skipped = step === "hex" ? "is raw bytes, not hex" : `was not put through ${step}`;
    table[`${noun} ${skipped}`] = steps.toSpliced(at, 1);
    for (const other of FAMILIES.find((family) => family.includes(step)) ?? [])
      table[`${noun} is in ${other.replace("upper-", "upper-case ")}, not ${step}`] = steps.with(at, other);
  }
  return table;
}

const typeOf = (part: Part): ValueType | undefined =>
  isMention(part) ? FIELDS.get(parseMention(part)!.name)?.type : undefined;
const nameOf = (part: Part): string => (isMention(part) ? part.slice(1).split("|")[0]!.trim() : "a label");

export function mentionChoices(part: `$${string}`): Choices<Part> {
  const { steps } = parseMention(part)!;
  const [name, type] = [nameOf(part), typeOf(part)];
  const kind = type ? (NOUNS[type] ?? name) : "a hash in the transcript";
  const changed = habitOrSlip(kind, name, (noun) => stepChoices(noun, steps, type));
  return instead({
    ...Object.fromEntries(
      Object.entries(changed).map(([words, others]) => [words, withSteps(`$${name}`, others)]),
    ),
    ...rare(several<Part>(`${name} is blank in the transcript`, ["", "undefined", "null", "None"])),
  });
}

export function formChoices(form: Form, layout: string): Choices<Form> {
  const subject = `the ${layout} transcript`;
  const table: Record<string, (form: Form) => Form> = {};
  for (const key of ["each", "then"] as const)
    for (const [words, steps] of Object.entries(
      stepChoices(key === "each" ? "each part" : subject, parseSteps(form[key])),
    ))
      table[words] = (varied) => ({ ...varied, [key]: steps.join("|") || undefined });
  for (const [name, join] of form.join ? Object.entries({ ...SEPARATORS, "line feeds": "\n" }) : [])
    Object.assign(
      table,
      habitOrSlip("each transcript", subject, (noun) => ({
        [`the parts of ${noun} are joined by ${name}`]: (varied: Form) => ({ ...varied, join }),
      })),
    );
  return table;
}

/** Parts left out or swapped, and one value in the place of another of its kind. */
export function listChoices<Item>(layout: string, parts: readonly Part[]): Choices<(Item | undefined)[]> {
  const names = parts.map((part, at) => (at === 0 && !isMention(part) ? "its label" : nameOf(part)));
  const table = { ...arrangements<Item>(`the ${layout} transcript`, names) };
  for (const [at, part] of parts.entries())
    for (const [from, other] of parts.entries())
      if (isMention(part) && isMention(other) && typeOf(part) === typeOf(other) && typeOf(part) !== "text")
        table[`${names[from]} stands in place of ${names[at]}#rare`] = (items) => items.with(at, items[from]);
  return table;
}

function swapped(scope: LayoutScope): LayoutScope {
  const { signer, peer, bundle } = scope;
  return { ...scope, signer: peer, peer: signer, bundle: bundle === signer ? peer : signer };
}

function turnedKeys<Keys extends { key_id?: string; peer_key_id?: string }>(keys?: Keys): Keys | undefined {
  return keys && { ...keys, key_id: keys.peer_key_id, peer_key_id: keys.key_id };
}

function turned({ offer, envelope: sent, ...scope }: LayoutScope): LayoutScope {
  return {
    ...scope,
    offer: turnedKeys(offer),
    envelope: sent && {
      ...sent,
      sender_id: sent.recipient_id,
      recipient_id: sent.sender_id,
      sender_key_id: sent.recipient_key_id,
      recipient_key_id: sent.sender_key_id,
    },
  };
}

export function artifactChoices(layout: LayoutName): Choices<Value, LayoutScope> {
  const artifact = SUBJECTS[layout];
  const views: ((value: object) => object)[] = [
    withoutSignature,
    (value) => value,
    (value) => ({ ...withoutSignature(value), ciphertext: undefined }),
  ];
  const writers = views.flatMap((view) =>
    [UNSORTED, {}, { ...UNSORTED, ...SPACED }, SPACED].map(
      (style) => (_: Value, scope: LayoutScope) => styledJson(view(scope[artifact] ?? {}), style),
    ),
  );
  const asJson = `the ${artifact}'s JSON stands in place of the ${layout} transcript`;
  const ofKey = (
    name: string,
    value: (scope: LayoutScope) => Value | undefined,
  ): Choices<Value, LayoutScope> => ({
    [`${name} stands in place of the ${layout} transcript#rare`]: (right, scope) => value(scope) ?? right,
  });
  return {
    ...several(asJson, writers.slice(0, 2)),
    ...rare(several(asJson, writers)),
    ...ofKey("the signing key", ({ bundle }) => fromAnyBase64(bundle?.signing_public_key.x ?? "")),
    ...ofKey("the signing key's JWK", ({ bundle }) => tryCanonicalJson(bundle?.signing_public_key)),
    ...ofKey("the ciphertext", ({ envelope }) => fromAnyBase64(envelope?.ciphertext ?? "")),
    ...ofKey("the ciphertext's text", ({ envelope }) => envelope?.ciphertext),
  };
}

export function roleChoices(subject: string): Choices<LayoutScope> {
  return several(`the two parties' roles were swapped in ${subject}`, [
    swapped,
    turned,
    (scope) => swapped(turned(scope)),
    (scope) => ({ ...scope, acceptance: turnedKeys(scope.acceptance) }),
  ]);
}
