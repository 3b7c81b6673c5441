// Renders a deployment's layouts with the choices that implementers get wrong, at every depth.
import { getOrCreate } from "../../../base/collections.js";
import { bufferOf, HASHES, latin1, type Bytes, type Recoding } from "../../../crypto/choices.js";
import { parseJson, toHex } from "../../../crypto/encodings.js";
import { fast } from "../../../crypto/fast.js";
import { jsonChoices, styledJson, UNSORTED } from "../../../crypto/json-mistakes.js";
import { instead, worded, type Choose } from "../../../crypto/search.js";
import type { Context, TranscriptName } from "../constructions/artifacts.js";
import { isMention, type Form, type Layouts, type Part, type Reading } from "../layout/part.js";
import { Renderer, type Render } from "../layout/render.js";
import { bytesOf, textOf, type Value } from "../layout/values.js";
import {
  FIELDS,
  LAYOUT_NAMES,
  orient,
  scopeFor,
  SUBJECTS,
  type Field,
  type LayoutName,
  type LayoutScope,
} from "../layout/vocabulary.js";
import {
  artifactChoices,
  formChoices,
  habitOrSlip,
  listChoices,
  mentionChoices,
  roleChoices,
  VALUE_CHOICES,
} from "./choices.js";

const OTHER_HASHES = instead(worded((name) => `hashes are taken with ${name}, not with SHA-256`, HASHES));

/** Under a reading, a digest that was kept is only the fallback, so the choices within its transcript are tried. */
const FIRST_READING: Reading = new Map();

export class MistakenRenderer extends Renderer {
  private readonly parts = new Map<Part, Render>();
  private readonly wholes = new Map<string, Render>();
  /** The layout that is being compiled. */
  private current = "";
  /** That of the try under way. */
  private choose: Choose = (right: unknown) => right;

  constructor(private readonly all: Layouts) {
    const sha256 = (data: Uint8Array | string): Uint8Array => {
      const other = this.choose<Recoding | undefined>(undefined, OTHER_HASHES);
      return other ? bufferOf(other(latin1(bytesOf(data)))) : fast.sha256(data);
    };
    const fields = [...FIELDS].map(([name, field]): [string, Field] => {
      const choices = VALUE_CHOICES[field.type]?.(name) ?? {};
      const read = (scope: LayoutScope): unknown => {
        const value = field.read(scope);
        const isWellTyped = typeof value === (field.type === "number" ? "number" : "string");
        return isWellTyped ? this.choose(value as string, choices) : value;
      };
      return [name, { ...field, read }];
    });
    const crypto = { ...fast, sha256, sha256Hex: (data: Uint8Array | string) => toHex(sha256(data)) };
    super(crypto, all, new Map(fields));
  }

  /** One try at a transcript. Empty when the context lacks a value. */
  render(choose: Choose, name: TranscriptName, context: Context): Bytes[] {
    this.choose = choose;
    const value = this.layout(name)(scopeFor(name, context));
    return value === undefined ? [] : [latin1(bytesOf(value))];
  }

  override layout(name: string): Render {
    return getOrCreate(this.wholes, name, () => {
      const named = LAYOUT_NAMES.find((each) => each === name);
      const own = this.plain(name);
      return named ? this.whole(named, own) : own;
    });
  }

  override compile(part: Part): Render {
    return getOrCreate(this.parts, part, () => {
      const right = super.compile(part);
      if (!isMention(part) && typeof part !== "object") return right;
      const vary = isMention(part) ? this.varyMention(part) : this.varyForm(part);
      return (scope) => {
        const varied = vary(this.choose);
        return (varied === part ? right : super.compile(varied))(scope, FIRST_READING);
      };
    });
  }

  private plain(name: string): Render {
    const outer = this.current;
    this.current = name;
    const render = super.layout(name);
    this.current = outer;
    return render;
  }

  private varyMention(part: `$${string}`): (choose: Choose) => Part {
    const choices = mentionChoices(part);
    return (choose) => choose<Part>(part, choices);
  }

  private varyForm(part: Form | Part[]): (choose: Choose) => Part {
    const form = Array.isArray(part) ? { parts: part } : part;
    const key = (["parts", "array", "object"] as const).find((each) => form[each]);
    const items: Part[] = key ? form[key]! : [];
    const lists =
      items.length < 2
        ? {}
        : listChoices<Part>(
            this.current,
            key === "object" ? items.map((member) => Object.values(member)[0] as Part) : items,
          );
    const choices = formChoices(form, this.current);
    return (choose) => {
      const [varied, kept] = [choose(form, choices), choose<(Part | undefined)[]>(items, lists)];
      if (kept === items) return varied === form ? part : varied;
      return { ...varied, [key!]: kept.filter((item) => item !== undefined) };
    };
  }

  /** The choices that concern one of the contract's transcripts as a whole. */
  private whole(name: LayoutName, own: Render): Render {
    const subject = `the ${name} transcript`;
    const others: Record<string, () => Render> = {};
    for (const other of LAYOUT_NAMES.filter((each) => each in this.all)) {
      const words = `the ${other} transcript stands in place of ${subject}${SUBJECTS[other] === SUBJECTS[name] ? "" : "#rare"}`;
      others[`${words}#0`] = () => (scope) => this.plain(other)(orient(other, scope));
      others[`${words}#1`] = () => this.plain(other);
    }
    const roles = roleChoices(subject);
    const artifacts = artifactChoices(name);
    const styles = habitOrSlip("each transcript", subject, (noun) =>
      jsonChoices((habit) => `the JSON of ${noun} is written in another way (${habit})`),
    );
    const newline = (value: Value): Value => Buffer.concat([bytesOf(value), Buffer.from("\n")]);
    // A layout that only names another has no newline of its own.
    const ends = isMention(this.all[name]!)
      ? {}
      : habitOrSlip("each transcript", subject, (noun) => ({ [`${noun} ends with a newline`]: newline }));
    let isUnderWay = false;
    return (given) => {
      // Another layout that stands in for this one may mention it.
      if (isUnderWay) return own(given);
      const { choose } = this;
      const scope = choose(given, roles);
      isUnderWay = true;
      try {
        const right = choose(own, others)(scope);
        if (right === undefined) return undefined;
        const value = choose(right, artifacts, scope);
        const text = textOf(value) ?? "";
        const style = /^[[{]/.test(text) ? choose(undefined, styles) : undefined;
        const json = style && parseJson(text);
        return choose(json ? styledJson(json, { ...UNSORTED, ...style }) : value, ends);
      } finally {
        isUnderWay = false;
      }
    };
  }
}
