// The one way to make markup. Every string that passes through here is text, so no caller can forget to escape it.
import { inertMarkup } from "../../base/inert.js";

/** Only `element` and `embedded` make one. */
class Markup {
  constructor(readonly source: string) {}
}
export type { Markup };

export type Content = Markup | string | number | false | undefined | readonly Content[];

/** Built from fixed words and numbers, so that no text of a report becomes an id or a URL. */
export type Anchor =
  | "findings"
  | "agents"
  | "gate"
  | "clauses"
  | "basis"
  | `${"finding" | "clause"}-${number}`
  | `finding-${number}-${number}`;

type PlainName = "charset" | "content" | "http-equiv" | "lang" | "name" | "role" | "scope" | "type" | "value";

/** No `style`, `src` or handler is among them. */
export type Attributes = {
  readonly [name in PlainName | "class" | `aria-${string}` | `data-${string}`]?: string | number;
} & {
  readonly id?: Anchor;
  readonly href?: `#${Anchor}`;
  readonly open?: boolean;
  readonly hidden?: boolean;
};

const VOID_TAGS = new Set(["br", "input", "meta"]);

export const NEWLINE = new Markup("\n");

function sourceOf(content: Content): string {
  if (content instanceof Markup) return content.source;
  if (typeof content === "object") return content.map(sourceOf).join("");
  return content === false || content === undefined ? "" : inertMarkup(String(content));
}

function attribute([name, value]: [string, string | number | boolean | undefined]): string {
  if (value === undefined || value === false) return "";
  return value === true ? ` ${name}` : ` ${name}="${inertMarkup(String(value))}"`;
}

export function element(tag: string, attributes: Attributes, ...content: Content[]): Markup {
  const start = `<${tag}${Object.entries(attributes).map(attribute).join("")}>`;
  return new Markup(VOID_TAGS.has(tag) ? start : `${start}${sourceOf(content)}</${tag}>`);
}

/** An element with no attribute but its class, as in `el("p.note", text)`. */
export function el(selector: string, ...content: Content[]): Markup {
  const [tag = "", ...classes] = selector.split(".");
  return element(tag, classes.length ? { class: classes.join(" ") } : {}, content);
}

/** For the page's own style sheet and script, which hold nothing of a report. */
export function embedded(tag: "style" | "script", source: string): Markup {
  return new Markup(`<${tag}>${source}</${tag}>`);
}
