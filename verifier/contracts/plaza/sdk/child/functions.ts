// Finds an SDK's functions, in its exports, objects, classes and factories, and calls them.
import { pathToFileURL } from "node:url";
import { types } from "node:util";
import { parseExpressionAt, type AnyNode } from "acorn";
import { recursive } from "acorn-walk";
import type { Arguments, Parameter } from "./arguments.js";
import { inOrder } from "./goal.js";
import { bytesIn, watch } from "./watch.js";

/** On the clock in watch.ts, which stands still while anything is at work. */
const WAIT_MS = { import: 4000, call: 2000 } as const;
/** The turns of its loops that an import or a call may take. */
export const TURNS = { import: 20_000_000, call: 1_000_000 } as const;
const [DEEPEST, MOST_FUNCTIONS] = [6, 3000];
const NAMELESS = ["p", "q", "r"];
const MAKER = /(^|\.)(create|make|init|load|build|open|get|use|from|parse|for|with|new|default)[^.]*$/i;
const ENCODER = /canon|encode|seriali[sz]e|stringify|bytes|frame|pack|jcs/i;
const OF_ONE_THING = /offer|accept|envelope|proof|fingerprint|ack[A-Z]|base64|b64|hex/i;

type Callee = (...given: unknown[]) => unknown;
type Members = Record<string, unknown>;

export interface Callable {
  readonly name: string;
  readonly module: string;
  readonly parameters: readonly Parameter[];
  /** It is at `path` in what the maker returns, or else in `root`. */
  readonly maker?: Callable | undefined;
  readonly root?: unknown;
  readonly path: readonly string[];
}

export class NoAnswer extends Error {}

async function within(milliseconds: number, promise: unknown): Promise<unknown> {
  if (!(promise instanceof Promise)) return promise;
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise((_, reject) => {
    timer = setTimeout(() => reject(new NoAnswer("it never finished")), milliseconds);
  });
  return Promise.race([promise, late]).finally(() => clearTimeout(timer));
}

const classes = new WeakSet<Callee>();
/** The functions that may turn any object into bytes. It is their last parameter. */
const encoders: Callable[] = [];
const sourceOf = (callee: unknown): string => Function.prototype.toString.call(callee);

function isClass(callee: Callee): boolean {
  return /^class\b/.test(sourceOf(callee)) || Object.getOwnPropertyNames(callee.prototype ?? {}).length > 1;
}

/** A destructured object has no name. */
function namesOf(parameter: AnyNode | null): Parameter[] {
  if (parameter?.type === "AssignmentPattern") return namesOf(parameter.left);
  if (parameter?.type === "RestElement") return NAMELESS;
  if (parameter?.type === "ArrayPattern") return [parameter.elements.flatMap(namesOf)];
  return [parameter?.type === "Identifier" ? parameter.name : ""];
}

function parametersOf(callee: Callee): Parameter[] {
  const options = {
    ecmaVersion: "latest",
    checkPrivateFields: false,
    allowSuperOutsideMethod: true,
  } as const;
  const source = sourceOf(callee).replaceAll("import.meta", "meta");
  for (const text of [`(${source})`, `({${source}})`]) {
    let found: AnyNode[] | undefined;
    try {
      recursive(parseExpressionAt(text, 0, options), undefined, {
        Function: ({ params }) => (found ??= params),
        MethodDefinition: ({ kind, value }) => kind === "constructor" && (found = value.params),
        PropertyDefinition: () => undefined,
      });
    } catch {
      continue;
    }
    const parent = Object.getPrototypeOf(callee) as Callee;
    if (found?.length === 0 && /\barguments\b/.test(source)) return NAMELESS;
    return found?.flatMap(namesOf) ?? (parent === Function.prototype ? [] : parametersOf(parent));
  }
  return Array.from({ length: callee.length }, () => "p");
}

/** The result is in a list, so that awaiting the call never asks it for a `then`. */
async function call({ maker, root, path, parameters }: Callable, given: Arguments): Promise<[unknown]> {
  let [value] = maker ? await call(maker, given) : [root];
  let holder: unknown;
  for (const key of path) [holder, value] = [value, (value as Members)[key]];
  if (typeof value !== "function") return [value];
  const [callee, list] = [value as Callee, given.list(parameters, maker ? "method" : "function")];
  const isNew = classes.has(callee);
  return [await within(WAIT_MS.call, isNew ? Reflect.construct(callee, list) : callee.apply(holder, list))];
}

/** A curried function is called until it gives something else. What is not yet bytes may go to an encoder. */
export async function callThrough(callable: Callable, given: Arguments): Promise<[unknown]> {
  let [value] = await call(callable, given);
  for (let step = 1; step < DEEPEST && typeof value === "function" && value !== watch.stub; step++)
    value = await within(WAIT_MS.call, value(...given.list(parametersOf(value as Callee), `step ${step}`)));
  const isData = Object(value) === value && !bytesIn(value) && !types.isProxy(value);
  if (!isData || encoders.length === 0) return [value];
  const encoder =
    encoders[Number(given.choose("encoder", () => inOrder(["none", ...Object.keys(encoders)])))];
  if (!encoder) return [value];
  const list = [...given.list(encoder.parameters.slice(0, -1), "encoder"), value];
  return [await within(WAIT_MS.call, at(encoder.root, encoder.path)(...list))];
}

/** An object's own members and those of its classes. */
function membersOf(value: object): [string, PropertyDescriptor][] {
  const isBuiltIn = (each: object): boolean =>
    Object.hasOwn(each, "constructor") && sourceOf(each.constructor).includes("[native code]");
  const members: [string, PropertyDescriptor][] = [];
  for (let each = value; each && !isBuiltIn(each); each = Object.getPrototypeOf(each) as object)
    members.push(...Object.entries(Object.getOwnPropertyDescriptors(each)));
  return members.filter(([name]) => !/^(constructor|prototype|caller|arguments)$/.test(name));
}

export class Functions {
  readonly all: Callable[] = [];
  private readonly seen = new Set<unknown>([watch.stub, globalThis, process]);

  /** `code` is the text of the SDK's own files. A function of Node or of a library is never called on a guess. */
  constructor(private readonly code: string) {}

  /** Returns what went wrong, if anything did. */
  async load(module: string): Promise<unknown> {
    watch.reset(TURNS.import);
    try {
      const exports = import(pathToFileURL(module).href).then((each) => [each]);
      const [root] = (await within(WAIT_MS.import, exports)) as [unknown];
      return this.add(root, { name: "", module, parameters: [], root, path: [] });
    } catch (error) {
      return error;
    }
  }

  /** After the exports, whose names are the better ones. `given` makes arguments for classes and factories. */
  async addHidden(given: () => Arguments): Promise<void> {
    for (const [module, getters] of watch.declared) {
      const root = Object.fromEntries(getters.map(([name, get]) => [name, watch.orStub(get)]));
      this.add(root, { name: "", module, parameters: [], root, path: [] });
    }
    for (const maker of this.all.filter(
      ({ name, root, path }) => MAKER.test(name) || classes.has(at(root, path)),
    )) {
      watch.reset(TURNS.call);
      const callee = at(maker.root, maker.path);
      const [made] = await call(maker, given()).catch(() => [classes.has(callee) && callee.prototype]);
      const [name, seen] = [maker.name.replace(/^default$/, ""), new Set([watch.stub])];
      if (!ArrayBuffer.isView(made)) this.add(made, { ...maker, name, maker, path: [] }, seen);
    }
  }

  private add(value: unknown, place: Callable, seen = this.seen, isGetter = false): undefined {
    const isNew = Object(value) === value && !seen.has(value) && !ArrayBuffer.isView(value);
    if (this.all.length >= MOST_FUNCTIONS || place.path.length > DEEPEST) return;
    if (isGetter && place.maker && value !== watch.stub && typeof value !== "function")
      this.all.push({ ...place, parameters: [] });
    if (!isNew) return;
    seen.add(value);
    if (typeof value === "function") {
      if (!this.code.includes(sourceOf(value)) && !`${value.name}`.startsWith("bound ")) return;
      if (isClass(value as Callee)) classes.add(value as Callee);
      const name = place.name.replace(/^default$/, () => `default${value.name}`);
      const callable = { ...place, name, parameters: parametersOf(value as Callee) };
      this.all.push(callable);
      const isEncoder = ENCODER.test(name) && !OF_ONE_THING.test(name) && !place.maker;
      if (isEncoder && [1, 2].includes(callable.parameters.length)) encoders.push(callable);
    }
    const members = watch.orStub(() => membersOf(value as object)) as [string, PropertyDescriptor][];
    for (const [key, { get }] of members) {
      const name = [place.name.replace(/^(default|module\.exports)$/, ""), key].filter(Boolean).join(".");
      const member = watch.orStub(() => (value as Members)[key]);
      this.add(member, { ...place, name, path: [...place.path, key] }, seen, get !== undefined);
    }
  }
}

function at(root: unknown, path: readonly string[]): Callee {
  return path.reduce((value, key) => (value as Members)[key], root) as Callee;
}
