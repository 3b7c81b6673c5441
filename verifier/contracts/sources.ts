// A source is a JSON Pointer into a contract file. Inside Markdown it goes on with `#heading-slug/N`,
// where N counts paragraphs, fenced code blocks and list items from 1 under that heading.
import GithubSlugger from "github-slugger";
import { Lexer, type Token, type Tokens } from "marked";
import { canonicalJson } from "../crypto/canonical-json.js";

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
  for (const token of Lexer.lex(markdown)) {
    if (token.type === "heading") {
      section = { slug: slugger.slug(token.text), count: 0 };
    } else if (section) {
      for (const text of blocksOf(token)) blocks.set(`${section.slug}/${++section.count}`, text);
    }
  }
  return blocks;
}

/** RFC 6901. */
function follow(document: unknown, pointer: string): unknown {
  if (!pointer.startsWith("/")) return undefined;
  let value = document;
  for (const step of pointer.slice(1).split("/")) {
    if (typeof value !== "object" || value === null) return undefined;
    const name = step.replaceAll("~1", "/").replaceAll("~0", "~");
    value = Object.entries(value).find(([member]) => member === name)?.[1];
  }
  return value;
}

function textOf(value: unknown): string {
  return typeof value === "string" ? value : canonicalJson(value);
}

/** The text that a source names in a parsed contract file, or undefined if it names nothing. */
export function resolveSource(contract: unknown, source: string): string | undefined {
  const [pointer = "", ...fragment] = source.split("#");
  const value = follow(contract, pointer);
  if (fragment.length === 0) return value === undefined ? undefined : textOf(value);
  return typeof value === "string" ? markdownBlocks(value).get(fragment.join("#")) : undefined;
}

/** The text of every top-level member and of every Markdown block in one, by source, in the file's order. */
export function listSources(contract: object): Map<string, string> {
  const sources = new Map<string, string>();
  for (const [name, value] of Object.entries(contract)) {
    const pointer = `/${name.replaceAll("~", "~0").replaceAll("/", "~1")}`;
    sources.set(pointer, textOf(value));
    if (typeof value !== "string") continue;
    for (const [block, text] of markdownBlocks(value)) sources.set(`${pointer}#${block}`, text);
  }
  return sources;
}
