// Every value that a transcript may hold, spelled every usual way.
import { append, getOrCreate, groupBy } from "../../../base/collections.js";
import { latin1, type Bytes } from "../../../crypto/choices.js";
import type { Primitives } from "../../../crypto/primitives.js";
import { isDigestKind, type Context, type TranscriptName } from "../constructions/artifacts.js";
import { everyOrder } from "../constructions/specimens.js";
import { HASH_SPELLINGS } from "../constructions/transcripts.js";
import { parseMention, type Layouts, type Part } from "../layout/part.js";
import { Renderer, type Render } from "../layout/render.js";
import { INTEGERS, TEXT_ENCODINGS } from "../layout/steps.js";
import { bytesOf, type ValueType } from "../layout/values.js";
import {
  AT_HAND,
  CONSTANTS,
  FIELDS,
  isAtHand,
  ROLE_NAMES,
  ROLE_PAIRS,
  scopeOf,
  signedKindOf,
  SUBJECTS,
  type LayoutName,
} from "../layout/vocabulary.js";
import { Finder } from "./finder.js";
import { aboutSpelling, eitherOf } from "./tokens.js";

const ENCODINGS = Object.keys(TEXT_ENCODINGS);
const NUMBER = ["", ...Object.keys(INTEGERS).map((name) => ` | ${name}`)];
const piped = (...steps: string[]): string[] => ["", ...steps.map((step) => ` | ${step}`)];
const after = (step: string, endings: string[]): string[] => endings.map((ending) => ` | ${step}${ending}`);

const SPELLINGS: Record<ValueType, readonly string[]> = {
  uuid: [...piped("lower"), ...after("uuid", piped("hex", "base64url", "base64", "upper-hex"))],
  time: [
    ...piped("iso", "percent"),
    ...["millis", "seconds", "micros"].flatMap((unit) => after(unit, NUMBER)),
  ],
  base64url: ["", ...after("decode", piped("hex", "base64", "base64url-padded", "upper-hex"))],
  number: NUMBER,
  text: piped("percent"),
  bytes: piped("json", "percent", ...ENCODINGS),
};

/** Short enough to turn up by chance, so they count only where they vary. `constant-numbers.ts` seeks the rest. */
export const SMALL_NUMBERS = [
  "$envelope.round_no",
  "$envelope.ciphertext | length",
  "$envelope.ciphertext | decode | length",
];

export function spellingsOfNumber(number: string): string[] {
  return NUMBER.map((ending) => number + ending);
}

/** The artifact's own values come first, since a capture may lack the others. */
function mentionsFor(name: TranscriptName, layouts: Layouts): string[] {
  const subject = SUBJECTS[name];
  const roles = subject === "bundle" ? [] : ROLE_NAMES;
  const artifacts = AT_HAND[subject].filter((holder) => holder !== "bundle" && !roles.includes(holder));
  const holders = subject === "bundle" ? [subject] : [subject, "", ...roles, ...artifacts.slice(1)];
  const fields = holders.flatMap((holder) =>
    [...FIELDS].filter(([field, { type }]) => {
      const isHeld = holder
        ? field.startsWith(`${holder}.`)
        : (CONSTANTS as readonly string[]).includes(field);
      return isHeld && type !== "number" && isAtHand(name, field);
    }),
  );
  const nested = (Object.keys(layouts) as LayoutName[]).flatMap((layout) => {
    // The hash of a signed transcript is left to the index, so that it can be given a digest's name.
    const hashes = isDigestKind(layout) ? HASH_SPELLINGS : [];
    const endings = [...SPELLINGS.bytes, ...hashes.map((steps) => ` | ${steps.join(" | ")}`)];
    const isOfBundle = SUBJECTS[layout] === "bundle" && subject !== "bundle";
    const heads = isOfBundle ? roles.map((role) => `$${layout}(${role})`) : [`$${layout}`];
    const isEarlier = AT_HAND[subject].includes(SUBJECTS[layout]) && layout !== name;
    return isEarlier ? heads.flatMap((head) => endings.map((ending) => head + ending)) : [];
  });
  return [
    ...fields.flatMap(([field, { type }]) => SPELLINGS[type].map((ending) => `$${field}${ending}`)),
    ...nested,
  ];
}

/** What sets a mention apart from another with the same bytes: mostly, how it tells the parties apart. */
function traitOf(mention: string): string {
  const { name, argument } = parseMention(mention)!;
  const role = argument ?? name.split(".")[0]!;
  const pair = ROLE_PAIRS.find(({ names }) => names.includes(role));
  if (pair && !name.endsWith("_at")) return `${pair.names[0]} first`;
  return name.endsWith("_id") ? "ids as sent" : name;
}

export class Candidates {
  /** The long values of the first sample. */
  readonly long = new Finder<Bytes>();
  private readonly byFirstByte = new Map<string, string[]>();
  private readonly firsts = new Map<string, Bytes>();
  private readonly renders = new Map<string, Render>();
  private readonly values = new Map<string, (Bytes | undefined)[]>();
  private readonly renderer: Renderer;
  private readonly orders: Context[];

  constructor(
    crypto: Primitives,
    layouts: Layouts,
    private readonly name: TranscriptName,
    readonly contexts: readonly Context[],
  ) {
    this.renderer = new Renderer(crypto, layouts);
    this.orders = everyOrder(signedKindOf(name));
    const varying = SMALL_NUMBERS.filter(
      (number) => this.mayHold(number) && new Set(this.valuesOf(number)).size > 1,
    );
    for (const mention of [...mentionsFor(name, layouts), ...varying.flatMap(spellingsOfNumber)]) {
      const value = this.valueIn(mention, contexts[0]!);
      if (!value) continue;
      append(this.byFirstByte, value[0]!, mention);
      this.long.add(value, value);
      this.firsts.set(mention, value);
    }
  }

  mayHold(number: string): boolean {
    return (
      AT_HAND[SUBJECTS[this.name]].includes("envelope") && isAtHand(this.name, parseMention(number)!.name)
    );
  }

  valuesOf(mention: string): (Bytes | undefined)[] {
    return getOrCreate(this.values, mention, () =>
      this.contexts.map((context) => this.valueIn(mention, context)),
    );
  }

  /** The values that start at these positions in every sample, longest first. */
  at(texts: readonly Bytes[], positions: readonly number[]): { part: Part; values: Bytes[] }[] {
    const matching = (this.byFirstByte.get(texts[0]![positions[0]!]!) ?? []).filter(
      (mention) =>
        texts[0]!.startsWith(this.firsts.get(mention)!, positions[0]) &&
        this.valuesOf(mention).every(
          (value, index) => value && texts[index]!.startsWith(value, positions[index]),
        ),
    );
    const tied = groupBy(matching, (mention) => this.valuesOf(mention).join("").length);
    return [...tied]
      .sort(([a], [b]) => b - a)
      .map(([, mentions]) => ({
        part: this.partOf(mentions),
        values: this.valuesOf(mentions[0]!) as Bytes[],
      }));
  }

  /** Drops each mention that the contract makes equal to an earlier one. */
  distinct(mentions: readonly string[]): string[] {
    const meanings = mentions.map((mention) =>
      this.orders.map((order) => this.valueIn(mention, order)).join("\n"),
    );
    return mentions.filter((_, index) => meanings.indexOf(meanings[index]!) === index);
  }

  /** Which value it is and how it is spelled are two doubts, so that each turns on its own. */
  private partOf(mentions: readonly string[]): Part {
    const bySteps = groupBy(this.distinct(mentions), (mention) => parseMention(mention)!.steps.join());
    const options = [...bySteps.values()].map((rivals) =>
      eitherOf(rivals, `${this.name}: ${rivals.map(traitOf).join(", or ")}`),
    );
    return eitherOf(options, aboutSpelling([...bySteps.keys()].map((steps) => steps.split(","))));
  }

  private valueIn(mention: string, context: Context): Bytes | undefined {
    const value = getOrCreate(this.renders, mention, () => this.renderer.compile(mention))(scopeOf(context));
    return value === undefined ? undefined : latin1(bytesOf(value));
  }
}
