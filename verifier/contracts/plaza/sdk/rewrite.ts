// Changes the copy of an SDK so that its functions can be called before their arguments are known.
// No change can make a wrong layout, since a signature must still verify over whatever they return.
import { isBuiltin } from "node:module";
import { parse, type AnyNode, type Program } from "acorn";
import { ancestor } from "acorn-walk";
import { MIB } from "../../../base/limits.js";
import { isCode, type Files } from "./copy.js";
import { WATCH, type Job } from "./job.js";

const ON_TOPIC = /transcript|fingerprint|envelope|offer|proof/i;
const MOST_MEMBERS = 40;
const HASHES = /sha_?256|hash|digest/i;
const SIGNS = /^(sign|sign[A-Z]\w*|\w+Sign|\w*detached)$/;
const LOADS_KEY = /^(createPrivateKey|importKey|importJWK)$/;
/** Past the first size only a file that names a transcript is changed, so that a vendored library stays as it is. */
const [LARGE, LARGEST] = [MIB / 4, 4 * MIB];

function programOf(text: string): Program | undefined {
  for (const sourceType of ["module", "commonjs"] as const) {
    try {
      return parse(text, { ecmaVersion: "latest", sourceType });
    } catch {
      // Node will say what is wrong, if the file is ever imported.
    }
  }
  return undefined;
}

function nameOf(node: AnyNode | null | undefined): string[] {
  if (node?.type === "Identifier") return [node.name];
  if (node?.type === "Literal" && typeof node.value === "string") return [node.value];
  if (node?.type === "Property") return nameOf(node.key);
  return node?.type === "MemberExpression" ? nameOf(node.property) : [];
}

/** The names that a module declares at its top, whether or not it exports them. */
function declaredIn(node: AnyNode | null | undefined): string[] {
  if (node?.type === "ExportNamedDeclaration") return declaredIn(node.declaration);
  if (node?.type === "VariableDeclaration") return node.declarations.flatMap(({ id }) => nameOf(id));
  return node?.type === "FunctionDeclaration" || node?.type === "ClassDeclaration" ? nameOf(node.id) : [];
}

class Rewriter {
  readonly labels = new Set<string>();
  readonly shapes = new Set<string>();

  private readonly lists = new Map<string, string[]>();

  constructor(private readonly paths: readonly string[]) {}

  /** The member names that an expression lists, as far as its text shows. */
  private namesIn(node: AnyNode | null | undefined): string[] {
    const inAll = (nodes: (AnyNode | null)[]): string[] =>
      [...new Set(nodes.flatMap((each) => this.namesIn(each)))].slice(0, MOST_MEMBERS);
    switch (node?.type) {
      case "Literal":
        return nameOf(node).flatMap((text) => (/^[\w./:, -]{2,600}$/.test(text) ? text.split(/[ ,]+/) : []));
      case "Property":
        return nameOf(node);
      case "Identifier":
        return this.lists.get(node.name) ?? [];
      case "SpreadElement":
        return this.namesIn(node.argument);
      case "ArrayExpression":
        return inAll(node.elements);
      case "ObjectExpression":
      case "ObjectPattern":
        return inAll(node.properties);
      case "MemberExpression":
        return this.namesIn(node.object);
      case "CallExpression":
      case "NewExpression":
        return inAll([node.callee, ...node.arguments]);
      default:
        return [];
    }
  }

  /** SQLite counts as missing, since it opens files without asking the permission model. */
  private isMissing(module: string): boolean {
    if (isBuiltin(module)) return module === "node:sqlite";
    const name = /^(@[^/]+\/)?[^./#][^/]*/.exec(module)?.[0];
    return name !== undefined && !this.paths.some((path) => path.includes(`node_modules/${name}/`));
  }

  rewrite(path: string, text: string): string {
    const program = programOf(text);
    const first = program?.body.find((node) => !("directive" in node));
    if (!program || !first) return text;
    // At one place, what ends there goes before what starts. Inner nodes are met first.
    const edits: { at: number; order: number; add: string; to?: number }[] = [];
    const wrap = ({ start, end }: AnyNode, before: string, after: string): void => {
      const order = edits.length + 1;
      edits.push({ at: start, order: -order, add: before }, { at: end, order: order - 1e9, add: after });
    };
    const source = ({ start, end }: AnyNode): string => text.slice(start, end);
    const noteShape = (node: AnyNode): void => {
      const names = this.namesIn(node);
      if (names.length > 2) this.shapes.add(names.join(" "));
      for (const name of names) this.labels.add(name);
    };

    // A check that fails is counted, and the function goes on, unless its author catches the failure.
    const goOn = (node: AnyNode, _: unknown, ancestors: AnyNode[]): void => {
      const near = ancestors.findLast(({ type }) => /Function|TryStatement/.test(type));
      const handler = near?.type === "TryStatement" && near.handler;
      const isCaught = handler && node.end <= handler.start && !source(handler).includes("throw");
      if (!isCaught && !("directive" in node)) wrap(node, "try{", `}catch(e){${WATCH}.complain(e)}`);
    };
    const countTurns = ({ body }: { body: AnyNode }): void => wrap(body, `{${WATCH}.turn();`, "}");
    ancestor(program, {
      ThrowStatement: goOn,
      ExpressionStatement: goOn,
      WhileStatement: countTurns,
      DoWhileStatement: countTurns,
      ForStatement: countTurns,
      // A transcript may exist only on its way to being signed, and the SDK is given no key to sign with.
      CallExpression: (node) => {
        const name = nameOf(node.callee).join();
        const use = SIGNS.test(name) ? "signed" : HASHES.test(name) && "hashed";
        for (const each of node.arguments)
          if (use && each.type !== "SpreadElement") wrap(each, `${WATCH}.${use}((`, "))");
        if (LOADS_KEY.test(name) && !/\b(await|yield)\b/.test(source(node)))
          wrap(node, `${WATCH}.keyOrStub(()=>`, ")");
      },
      // What fails at import, such as opening a store, leaves a stub in its place.
      VariableDeclarator: ({ id, init }, _, ancestors) => {
        const isAtTop = ancestors.every(({ type }) => /^(Program|Export|Variable)/.test(type));
        if (isAtTop && id.type === "Identifier") this.lists.set(id.name, this.namesIn(init));
        if (!init || !isAtTop || /Function|Class|Literal/.test(init.type)) return;
        if (init.type === "AwaitExpression") wrap(init, "await(async()=>(", `))().catch(()=>${WATCH}.stub)`);
        else if (!/\bawait\b/.test(source(init))) wrap(init, `${WATCH}.orStub(()=>(`, "))");
      },
      ImportDeclaration: ({ source: { value }, specifiers, start, end }) => {
        const stubs = specifiers.map(({ local }) => `var ${local.name}=${WATCH}.stub;`);
        if (this.isMissing(String(value))) edits.push({ at: start, order: 0, add: stubs.join(""), to: end });
      },
      Literal: noteShape,
      ArrayExpression: noteShape,
      ObjectExpression: noteShape,
      ObjectPattern: noteShape,
      MemberExpression: (node) => nameOf(node).forEach((name) => this.labels.add(name)),
    });

    // First of all, so that the hoisted functions are known even if the import then fails.
    const getters = program.body.flatMap(declaredIn).map((name) => `[${JSON.stringify(name)},()=>${name}]`);
    const declare = `;${WATCH}.declared.push([${JSON.stringify(path)},[${getters.join()}]]);`;
    edits.push({ at: first.start, order: -Infinity, add: declare });
    let [result, done] = ["", 0];
    for (const { at, add, to = at } of edits.sort((a, b) => a.at - b.at || a.order - b.order)) {
      result += text.slice(done, at) + add;
      done = to;
    }
    return result + text.slice(done);
  }
}

export interface Rewritten extends Omit<Job, "cases" | "reported"> {
  readonly files: ReadonlyMap<string, Buffer | string>;
}

export function rewriteSdk(originals: Files): Rewritten {
  const paths = [...originals.keys()];
  const rewriter = new Rewriter(paths);
  const files = new Map<string, Buffer | string>(originals);
  const [own, modules]: [string[], string[]] = [[], []];
  for (const path of paths.filter((each) => isCode(each) && !/(^|\/)node_modules\//.test(each))) {
    const text = new TextDecoder().decode(originals.get(path));
    if (text.length > LARGE && !/transcript/i.test(text)) continue;
    own.push(path);
    if (text.length <= LARGEST) files.set(path, rewriter.rewrite(path, text));
    if (ON_TOPIC.test(path + text)) modules.push(path);
  }
  const shapes = [...rewriter.shapes].map((names) => names.split(" "));
  return { files, own, modules, labels: [...rewriter.labels], shapes };
}
