// Compiles checked layouts into functions from a scope to bytes.
import { fromHex } from "../../../crypto/encodings.js";
import type { Primitives } from "../../../crypto/primitives.js";
import {
  doubtOf,
  isMention,
  parseMention,
  parseSteps,
  type Form,
  type Layouts,
  type Part,
  type Reading,
} from "./part.js";
import { STEPS } from "./steps.js";
import { hashable, joined, jsonOf, RawJson, type Value } from "./values.js";
import { enter, FIELDS, type LayoutScope } from "./vocabulary.js";

/** Undefined when the scope lacks a value, or a step cannot read it. */
export type Render = (scope: LayoutScope, reading?: Reading) => Value | undefined;

function combine(renders: Render[], build: (values: Value[]) => Value | undefined): Render {
  return (scope, reading) => {
    const values: Value[] = [];
    for (const render of renders) {
      const value = render(scope, reading);
      if (value === undefined) return undefined;
      values.push(value);
    }
    return build(values);
  };
}

/** Without names, an array. */
function jsonList(values: Value[], names?: string[]): Value | undefined {
  const texts = values.map(jsonOf);
  if (texts.includes(undefined)) return undefined;
  return new RawJson(
    names ? `{${texts.map((text, index) => `${names[index]}:${text}`).join()}}` : `[${texts.join()}]`,
  );
}

export class Renderer {
  private readonly compiled = new Map<string, Render>();

  constructor(
    private readonly crypto: Primitives,
    private readonly layouts: Layouts,
    private readonly fields = FIELDS,
  ) {}

  /** To another layout, a layout is bytes or text, even if it is a JSON array or a lone number. */
  layout(name: string): Render {
    if (!this.compiled.has(name)) this.compiled.set(name, this.compile([this.layouts[name]!]));
    return this.compiled.get(name)!;
  }

  compile(part: Part): Render {
    if (isMention(part)) return this.mention(part);
    if (typeof part !== "object") return () => part;
    const form = Array.isArray(part) ? { parts: part } : part;
    return this.piped(this.form(form), parseSteps(form.then));
  }

  private form(form: Form): Render {
    const { parts, join = "", each, array, object, either } = form;
    const compileAll = (list: Part[]): Render[] =>
      list.map((part) => this.piped(this.compile(part), parseSteps(each)));
    if (parts) return combine(compileAll(parts), (values) => joined(values, join));
    if (array) return combine(compileAll(array), jsonList);
    if (object) {
      const members = object.flatMap((member) => Object.entries(member));
      if (form.sorted) members.sort(([a], [b]) => (a < b ? -1 : 1));
      const names = members.map(([name]) => JSON.stringify(name));
      return combine(compileAll(members.map(([, part]) => part)), (values) => jsonList(values, names));
    }
    if (either) {
      const [options, doubt] = [compileAll(either), doubtOf(form)];
      return (scope, reading) => (options[reading?.get(doubt) ?? 0] ?? options[0]!)(scope, reading);
    }
    const literal = form.text ?? Buffer.from(form.hex!.replaceAll(" ", ""), "hex");
    return () => literal;
  }

  private mention(text: string): Render {
    const { name, argument, steps } = parseMention(text)!;
    const field = this.fields.get(name);
    if (field) {
      return this.piped((scope) => {
        const value = field.read(scope);
        return typeof value === "string" || typeof value === "number" ? value : undefined;
      }, steps);
    }
    const layout = this.layout(name);
    const entered: Render = (scope, reading) => layout(enter(name, argument, scope), reading);
    if (steps[0] !== "sha256") return this.piped(entered, steps);
    // Hashing straight to hex is far quicker than by way of a buffer.
    const isHex = steps[1] === "hex";
    const hashed: Render = (scope, reading) => {
      const value = entered(scope, reading);
      if (value === undefined) return undefined;
      return isHex ? this.crypto.sha256Hex(hashable(value)) : this.crypto.sha256(hashable(value));
    };
    const known: Render = (scope) => {
      const kept = name === "envelope_digest" ? scope.envelopeDigest : undefined;
      return kept === undefined || isHex ? kept : fromHex(kept);
    };
    // A digest that was kept is of the first reading, so under another it is only the fallback.
    const digest: Render = (scope, reading) =>
      (reading && hashed(scope, reading)) ?? known(scope) ?? hashed(scope);
    return this.piped(digest, steps.slice(isHex ? 2 : 1));
  }

  private piped(source: Render, names: readonly string[]): Render {
    return names.reduce<Render>((before, name) => {
      const step = STEPS.get(name)!;
      return (scope, reading) => {
        const value = before(scope, reading);
        return value === undefined ? undefined : step.apply(value, this.crypto);
      };
    }, source);
  }
}
