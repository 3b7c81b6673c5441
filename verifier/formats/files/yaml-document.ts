// The YAML library bounds little by itself: a few megabytes of brackets fill the memory, and a few aliases the day.
import * as yaml from "yaml";
import { LIMITS } from "../../base/limits.js";
import type { Path } from "../../base/schema-problem.js";
import { inputError, limitError } from "../input-error.js";

export interface YamlDocument {
  readonly value: unknown;
  /** The line of the value at `path`, or of its nearest ancestor. */
  lineOf(path: Path): number | undefined;
}

const QUOTE_STARS = "text that starts with * needs quotes";

/** The library's own messages can quote the file. */
const CAUSES: Partial<Record<yaml.ErrorCode, string>> = {
  BAD_ALIAS: QUOTE_STARS,
  BAD_INDENT: "the indentation is wrong, or a bracket is not closed",
  BLOCK_AS_IMPLICIT_KEY: "the indentation is wrong, or a value with a colon needs quotes",
  MISSING_CHAR: "a quote, comma, colon or space is missing",
  MULTIPLE_DOCS: "a second YAML document starts here; keep one",
  TAB_AS_INDENT: "YAML is indented with spaces, not tabs",
};

/** No setting is a number this long, but a hex key can look like one. */
const LONGEST_NUMBER = 31;

/** What text picks up on its way through a web page or a chat. */
function pastingMistake(text: string, line: number): string | undefined {
  const faulty = text.split("\n", line).at(-1)!;
  if (faulty.startsWith("```")) return "this is a Markdown fence; remove it";
  return faulty.includes("\u00a0") ? "this line has a no-break space; type a plain one" : undefined;
}

function pastLimit(name: string, limit: string): Error {
  return limitError(name, `is past the limit of ${limit}`);
}

/** The text, or as much of it as shows that it is not YAML. */
function worthParsing(name: string, text: string): string {
  const { settingsDepth, settingsTokens } = LIMITS;
  const parser = new yaml.Parser();
  let tokens = 0;
  for (const token of new yaml.Lexer().lex(text)) {
    if ([...parser.next(token)].some(({ type }) => type === "error")) return text.slice(0, parser.offset);
    // The stack also holds the document and the latest value.
    if (parser.stack.length > settingsDepth + 2) throw pastLimit(name, `${settingsDepth} levels of nesting`);
    if (++tokens > settingsTokens) throw pastLimit(name, `${settingsTokens} YAML tokens`);
  }
  return text;
}

/** An alias counts again each time that another alias repeats it. */
function requireFewAliases(name: string, root: unknown): void {
  const withinAnchor = new Map<string, number>();
  function aliasesIn(node: unknown): number {
    if (yaml.isAlias(node)) return 1 + (withinAnchor.get(node.source) ?? 0);
    if (yaml.isPair(node)) return aliasesIn(node.key) + aliasesIn(node.value);
    if (!yaml.isCollection(node)) return 0;
    const count = (node.items as unknown[]).reduce<number>((sum, item) => sum + aliasesIn(item), 0);
    if (node.anchor) withinAnchor.set(node.anchor, count);
    return count;
  }
  if (aliasesIn(root) > LIMITS.settingsAliases)
    throw pastLimit(name, `${LIMITS.settingsAliases} YAML aliases (*name), with those that they repeat`);
}

/** JSON is YAML too, so one parser gives both their line numbers. */
export function parseYaml(name: string, text: string): YamlDocument {
  const lineCounter = new yaml.LineCounter();
  const document = yaml.parseDocument(worthParsing(name, text), {
    lineCounter,
    logLevel: "error",
    prettyErrors: false,
    uniqueKeys: false,
  });
  const [error] = document.errors;
  if (error) {
    const { line } = lineCounter.linePos(error.pos[0]);
    const cause = pastingMistake(text, line) ?? CAUSES[error.code] ?? "is not valid YAML or JSON";
    throw inputError(name, cause, line);
  }

  requireFewAliases(name, document.contents);
  yaml.visit(document, {
    Map(place, map): void {
      // The library's own check compares every pair of names.
      const names = new Set<string>();
      for (const { key } of map.items) {
        if (!yaml.isScalar(key)) continue;
        if (names.has(String(key.value)))
          throw inputError(name, "this member is given twice", lineCounter.linePos(key.range![0]).line);
        names.add(String(key.value));
      }
      // A name with nothing after it is a section left empty. In a list's item, such as a waiver, it is a value left out.
      if (typeof place === "number") return;
      map.items = map.items.filter(
        ({ value }) => !(yaml.isScalar(value) && value.value === null && !value.source),
      );
    },
    Scalar(_, scalar): void {
      if (typeof scalar.value === "number" && scalar.source!.length > LONGEST_NUMBER)
        scalar.value = scalar.source;
    },
  });

  function lineOf(path: Path): number | undefined {
    if (path.length === 0) return undefined;
    const parent = document.getIn(path.slice(0, -1), true);
    const step = String(path.at(-1));
    const node = yaml.isMap(parent)
      ? parent.items.find(({ key }) => String(key) === step)?.key
      : yaml.isSeq(parent) && parent.items[Number(step)];
    const range = (node as yaml.Node | undefined)?.range;
    return range ? lineCounter.linePos(range[0]).line : lineOf(path.slice(0, -1));
  }

  try {
    return { value: document.toJS() ?? {}, lineOf };
  } catch {
    throw inputError(name, `a YAML alias (*name) is undefined or expands too far; ${QUOTE_STARS}`);
  }
}
