// A redacted body as indented JSON, with the members at issue marked.
import { el, NEWLINE, type Content, type Markup } from "./markup.js";
import { joined } from "./parts.js";

const INDENT = "  ";

function isNested(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null;
}

/** The longest part of a pointer that the excerpt holds. Its names are plain, so none needs RFC 6901's escapes. */
export function reach(root: unknown, pointer: string): string {
  let [value, reached] = [root, ""];
  for (const name of pointer.split("/").slice(1)) {
    if (!isNested(value) || !Object.hasOwn(value, name)) break;
    [value, reached] = [value[name], `${reached}/${name}`];
  }
  return reached;
}

function scalar(value: unknown): Content {
  const isWithheld = typeof value === "string" && /^‹.*›$/.test(value);
  return isWithheld ? el("i", value) : JSON.stringify(value);
}

export function bodyOf(root: unknown, pointers: readonly string[]): Markup {
  const marked = new Set(pointers.map((pointer) => reach(root, pointer)));

  function member(label: string, value: unknown, pointer: string, indent: string): Content {
    const [open, close] = Array.isArray(value) ? "[]" : "{}";
    const inner = Object.entries(isNested(value) ? value : {}).map(([name, each]) =>
      member(
        Array.isArray(value) ? "" : `${JSON.stringify(name)}: `,
        each,
        `${pointer}/${name}`,
        indent + INDENT,
      ),
    );
    const nested = [
      open,
      inner.length > 0 && [NEWLINE, joined(inner, [",", NEWLINE]), NEWLINE, indent],
      close,
    ];
    const text = [label, isNested(value) ? nested : scalar(value)];
    return [indent, pointer && marked.has(pointer) ? el("mark", text) : text];
  }

  return el(marked.has("") ? "pre.whole" : "pre", member("", root, "", ""));
}
