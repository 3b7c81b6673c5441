import type { ErrorCode, Node } from "yaml";
import { inputError } from "../capture/input-error.js";
import type { Path } from "./schema-problem.js";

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
  DUPLICATE_KEY: "this member is given twice",
  MISSING_CHAR: "a quote, comma, colon or space is missing",
  MULTIPLE_DOCS: "a second YAML document starts here; keep one",
  TAB_AS_INDENT: "YAML is indented with spaces, not tabs",
};

/** No setting is a number this long, but a hex key can look like one. */
const LONGEST_NUMBER = 31;

/** JSON is YAML too, so one parser gives both their line numbers. */
export async function parseYaml(name: string, text: string): Promise<YamlDocument> {
  const { LineCounter, isMap, isScalar, isSeq, parseDocument, visit } = await import("yaml");
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { lineCounter, logLevel: "error", prettyErrors: false });
  const [error] = document.errors;
  if (error) {
    const cause = CAUSES[error.code] ?? "is not valid YAML or JSON";
    throw inputError(name, lineCounter.linePos(error.pos[0]).line, cause);
  }

  visit(document, {
    // A name with nothing after it is a section left empty.
    Pair: (_, { value }) =>
      isScalar(value) && value.value === null && !value.source ? visit.REMOVE : undefined,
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
    throw inputError(name, undefined, `a YAML alias (*name) is undefined or expands too far; ${QUOTE_STARS}`);
  }
}
