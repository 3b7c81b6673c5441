// The YAML library bounds little by itself: a few megabytes of brackets fill the memory, and a few aliases the day.
import { LIMITS } from "../../base/limits.js";
import { limitError } from "../input-error.js";

type Yaml = typeof import("yaml");

function pastLimit(name: string, limit: string): Error {
  return limitError(name, `is past the limit of ${limit}`);
}

/** The text, or as much of it as shows that it is not YAML. */
export function worthParsing({ Lexer, Parser }: Yaml, name: string, text: string): string {
  const { settingsDepth, settingsTokens } = LIMITS;
  const parser = new Parser();
  let tokens = 0;
  for (const token of new Lexer().lex(text)) {
    if ([...parser.next(token)].some(({ type }) => type === "error")) return text.slice(0, parser.offset);
    // The stack also holds the document and the latest value.
    if (parser.stack.length > settingsDepth + 2) throw pastLimit(name, `${settingsDepth} levels of nesting`);
    if (++tokens > settingsTokens) throw pastLimit(name, `${settingsTokens} YAML tokens`);
  }
  return text;
}

/** An alias counts again each time that another alias repeats it. */
export function requireFewAliases(yaml: Yaml, name: string, root: unknown): void {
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
