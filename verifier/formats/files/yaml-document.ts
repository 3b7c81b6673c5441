import type { ErrorCode, Node } from "yaml";
import type { Path } from "../../base/schema-problem.js";
import { inputError } from "../input-error.js";
import { requireFewAliases, worthParsing } from "./yaml-limits.js";

export interface YamlDocument {
  readonly value: unknown;
  /** The line of the value at `path`, or of its nearest ancestor. */
  lineOf(path: Path): number | undefined;
}

const QUOTE_STARS = "text that starts with * needs quotes";

/** The library's own messages can quote the file. */
const CAUSES: Partial<Record<ErrorCode, string>> = {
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

/** JSON is YAML too, so one parser gives both their line numbers. */
export async function parseYaml(name: string, text: string): Promise<YamlDocument> {
  const yaml = await import("yaml");
  const { LineCounter, isMap, isScalar, isSeq, parseDocument, visit } = yaml;
  const lineCounter = new LineCounter();
  const document = parseDocument(worthParsing(yaml, name, text), {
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

  requireFewAliases(yaml, name, document.contents);
  visit(document, {
    Map(place, map): void {
      // The library's own check compares every pair of names.
      const names = new Set<string>();
      for (const { key } of map.items) {
        if (!isScalar(key)) continue;
        if (names.has(String(key.value)))
          throw inputError(name, "this member is given twice", lineCounter.linePos(key.range![0]).line);
        names.add(String(key.value));
      }
      // A name with nothing after it is a section left empty. In a list's item, such as a waiver, it is a value left out.
      if (typeof place === "number") return;
      map.items = map.items.filter(
        ({ value }) => !(isScalar(value) && value.value === null && !value.source),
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
    const node = isMap(parent)
      ? parent.items.find(({ key }) => String(key) === step)?.key
      : isSeq(parent) && parent.items[Number(step)];
    const range = (node as Node | undefined)?.range;
    return range ? lineCounter.linePos(range[0]).line : lineOf(path.slice(0, -1));
  }

  try {
    return { value: document.toJS() ?? {}, lineOf };
  } catch {
    throw inputError(name, `a YAML alias (*name) is undefined or expands too far; ${QUOTE_STARS}`);
  }
}
