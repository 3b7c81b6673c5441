// A source is a JSON Pointer into a contract file. Inside Markdown it goes on with `#heading-slug/N`,
// where N counts paragraphs, fenced code blocks and list items from 1 under that heading.
import GithubSlugger from "github-slugger";
import { Lexer, type Token, type Tokens } from "marked";
import { follow } from "../../../base/members.js";
import { canonicalJson } from "../../../crypto/canonical-json.js";
import { parseJson } from "../../../crypto/encodings.js";

function blocksOf(token: Token): string[] {
  if (token.type === "space") return [];
  const blocks: { raw: string }[] = token.type === "list" ? (token as Tokens.List).items : [token];
  return blocks.map(({ raw }) => raw.trim());
}

/** Each block's text by `heading-slug/N`. Text under no heading has no blocks. */
function markdownBlocks(markdown: string): Map<string, string> {
  const slugger = new GithubSlugger();
  const blocks = new Map<string, string>();
  let section: { slug: string; count: number } | undefined;
  // Inline markup is left unparsed: it is of no use here, and can be slow.
  for (const token of new Lexer().blockTokens(markdown.replace(/\r\n?/g, "\n"))) {
    if (token.type === "heading") {
      section = { slug: slugger.slug(token.text), count: 0 };
    } else if (section) {
      for (const text of blocksOf(token)) blocks.set(`${section.slug}/${++section.count}`, text);
    }
  }
  return blocks;
}

/** A string that reads as JSON keeps its quotes, so that "200" differs from 200. */
function textOf(value: unknown): string {
  return typeof value === "string" && parseJson(value) === undefined ? value : canonicalJson(value);
}

/** The text that a source names in a parsed contract file, or undefined if it names nothing. */
export function resolveSource(contract: unknown, source: string): string | undefined {
  const [pointer = "", ...fragment] = source.split("#");
  const value = follow(contract, pointer);
  if (fragment.length === 0) return value === undefined ? undefined : textOf(value);
  return typeof value === "string" ? markdownBlocks(value).get(fragment.join("#")) : undefined;
}

/**
 * The text of every value that holds no other, and of every Markdown block in one, by source, in the file's order.
 * An object or list is not listed itself: it has changed when anything within it has.
 */
export function* sourcesIn(pointer: string, value: unknown): Generator<[source: string, text: string]> {
  const children = typeof value === "object" && value !== null ? Object.entries(value) : [];
  if (children.length === 0) yield [pointer, textOf(value)];
  for (const [name, child] of children) {
    yield* sourcesIn(`${pointer}/${name.replaceAll("~", "~0").replaceAll("/", "~1")}`, child);
  }
  if (typeof value !== "string") return;
  for (const [block, text] of markdownBlocks(value)) yield [`${pointer}#${block}`, text];
}
