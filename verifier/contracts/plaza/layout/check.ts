// Finds what a schema cannot: unknown names, steps that do not fit, cycles, and layouts too large to render.
import { suggestion } from "../../../base/schema-problem.js";
import {
  childrenOf,
  FORMS,
  isForm,
  isMention,
  parseMention,
  parseSteps,
  reach,
  type Form,
  type Layouts,
  type Part,
  type Path,
} from "./part.js";
import { STEPS } from "./steps.js";
import type { ValueType } from "./values.js";
import { FIELDS, isAtHand, LAYOUT_NAMES, ROLE_NAMES, SUBJECTS, type LayoutName } from "./vocabulary.js";

/** With every mention of a layout replaced by that layout. docs/inputs.md states the main figures. */
const LAYOUT_LIMITS = { depth: 32, parts: 5000, mebibytes: 4 } as const;

type Complain = (path: Path, problem: string) => Error;

interface Measure {
  readonly type: ValueType;
  readonly bytes: number;
}

const SMALL_BYTES = 64;
const OPTIONS = { join: "parts", each: "parts", sorted: "object", about: "either" } as const;
const TYPE_NAMES: Record<ValueType, string> = {
  uuid: "a UUID",
  time: "a time",
  base64url: "base64url text",
  number: "a number",
  text: "text",
  bytes: "bytes",
};

function formProblem(form: Form): string | undefined {
  if (FORMS.filter((name) => name in form).length !== 1) return `needs exactly one of ${FORMS.join(", ")}`;
  const stray = Object.entries(OPTIONS).find(([option, owner]) => option in form && !(owner in form));
  if (stray) return `has ${stray[0]}, which goes only with ${stray[1]}`;
  const names = (form.object ?? []).map((member) => Object.keys(member));
  if (names.some(({ length }) => length !== 1))
    return "needs one `- name: part` for each member of its object";
  if (new Set(names.flat()).size < names.length) return "gives one member of its object twice";
  return form.either && form.either.length < 2 ? "needs two or more readings under either" : undefined;
}

class Checker {
  private parts = 0;
  private bytes = 0;
  private readonly open: string[] = [];

  constructor(
    private readonly layouts: Layouts,
    private readonly complain: Complain,
  ) {}

  layout(name: string, depth: number): Measure {
    this.open.push(name);
    const { bytes } = this.part(this.layouts[name]!, [name], depth);
    this.open.pop();
    return { type: "bytes", bytes };
  }

  private part(part: Part, path: Path, depth: number): Measure {
    if (depth > LAYOUT_LIMITS.depth) throw this.pastLimit(`${LAYOUT_LIMITS.depth} levels of nesting`);
    if (isMention(part)) return this.mention(part, path, depth);
    if (typeof part === "number") return this.count({ type: "number", bytes: SMALL_BYTES });
    const form: Form = isForm(part) ? part : typeof part === "string" ? { text: part } : { parts: part };
    const problem = formProblem(form);
    if (problem) throw this.complain(path, problem);

    const children = childrenOf(part).map(([steps, child]) =>
      this.steps(this.part(child, [...path, ...steps], depth + 1), parseSteps(form.each), [...path, "each"]),
    );
    const growth = form.array || form.object ? 2 : 1;
    const own = (form.text ?? form.hex ?? form.object?.flatMap(Object.keys).join() ?? "").length;
    const bytes = children.reduce((sum, child) => sum + child.bytes * growth + (form.join?.length ?? 0), own);
    const types = new Set(form.either && children.map(({ type }) => type));
    const whole = this.count({ type: types.size === 1 ? [...types][0]! : "bytes", bytes });
    return this.steps(whole, parseSteps(form.then), [...path, "then"]);
  }

  private mention(text: string, path: Path, depth: number): Measure {
    const mention = parseMention(text);
    if (!mention)
      throw this.complain(path, "must read `$name | step`; for text that starts with $, use text:");
    const { name, argument, steps } = mention;
    const field = FIELDS.get(name);
    if (!field && !Object.hasOwn(this.layouts, name)) {
      const known = [...Object.keys(this.layouts), ...FIELDS.keys()];
      const kind = name.includes(".") ? "an unknown field" : "a layout that is not in this profile";
      throw this.complain(path, `names ${kind}; ${suggestion(name, known)}`);
    }
    if (argument !== undefined && field) throw this.complain(path, "gives an argument to a field");
    if (argument !== undefined && !ROLE_NAMES.includes(argument))
      throw this.complain(path, `has an unknown argument; ${suggestion(argument, ROLE_NAMES)}`);
    if (this.open.includes(name))
      throw this.complain(path, `makes a cycle: ${[...this.open, name].join(" > ")}`);
    const measure = field
      ? { type: field.type, bytes: field.longest ?? SMALL_BYTES }
      : this.layout(name, depth + 1);
    return this.steps(this.count(measure), steps, path);
  }

  private steps(input: Measure, names: readonly string[], path: Path): Measure {
    return names.reduce(({ type, bytes }, name) => {
      const step = STEPS.get(name);
      if (!step) throw this.complain(path, `has an unknown step; ${suggestion(name, [...STEPS.keys()])}`);
      if (step.takes && step.takes !== type)
        throw this.complain(
          path,
          `applies ${name} to ${TYPE_NAMES[type]}, but it takes ${TYPE_NAMES[step.takes]}`,
        );
      return this.count({ type: step.gives, bytes: bytes * step.growth + SMALL_BYTES });
    }, input);
  }

  private count(measure: Measure): Measure {
    const { parts, mebibytes } = LAYOUT_LIMITS;
    if (++this.parts > parts) throw this.pastLimit(`${parts} parts and steps`);
    this.bytes += measure.bytes;
    if (this.bytes > mebibytes * 2 ** 20) throw this.pastLimit(`${mebibytes} MiB`);
    return measure;
  }

  private pastLimit(limit: string): Error {
    return this.complain([this.open[0]!], `expands past the limit of ${limit}`);
  }
}

/** Each layout must serve one of the contract's transcripts, and draw only on what that can. */
function checkTranscripts(layouts: Layouts, complain: Complain): void {
  const unused = new Set(Object.keys(layouts));
  for (const name of LAYOUT_NAMES) {
    for (const { mention, path, through } of reach(layouts, name)) {
      unused.delete(String(path[0]));
      if (!mention) continue;
      if (!isAtHand(name, mention.name))
        throw complain(path, `uses ${mention.name}, which is not at hand when the ${name} is made`);
      const isOfBundle = SUBJECTS[mention.name as LayoutName] === "bundle";
      const hasBundle = SUBJECTS[name] === "bundle" || [...through, mention].some(({ argument }) => argument);
      if (isOfBundle && !hasBundle) throw complain(path, `must say whose, as in $${mention.name}(signer)`);
    }
  }
  for (const name of unused)
    throw complain([name], `is no transcript, and no layout mentions it; ${suggestion(name, LAYOUT_NAMES)}`);
  const payload = reach(layouts, "sealed_payload");
  if (payload.length > 0 && !payload.some(({ mention }) => mention?.name === "envelope_header"))
    throw complain(["sealed_payload"], "must hold the header's hash, as in $envelope_header | sha256 | hex");
}

/** Throws what `complain` makes of the first mistake. */
export function checkLayouts(layouts: Layouts, complain: Complain): void {
  for (const name of Object.keys(layouts)) {
    if (FIELDS.has(name)) throw complain([name], "is the name of a field");
    new Checker(layouts, complain).layout(name, 1);
  }
  checkTranscripts(layouts, complain);
}
