// GitHub's Markdown. No escape stops a mention, an issue number or an address from becoming a link there, but a code
// span does. So every word that is not plainly a word is set as code, and no caller can forget to.
import { inert } from "../../base/inert.js";
import { shortened } from "../../base/words.js";

/** GitHub refuses a comment of more than 65,536 characters. */
export const MOST_BYTES = 60_000;
const LONGEST_TEXT = 600;

/** Letters or a number. A commit's id and a ticket's, such as GH-1, are neither. */
const PLAIN_WORD = /^(?!.*\b[\da-f]{7,}\b)(\p{L}+(['’-]\p{L}+)*'?|\d+([.,]\d+)*)$/iu;

function clipped(text: string): string {
  return inert(shortened(text, LONGEST_TEXT));
}

/** A backtick would end the span, and a bar the table's cell. */
function span(text: string): string {
  return `\`${text.replaceAll("`", "\\u0060").replaceAll("|", "\\u007c")}\``;
}

export function code(text: string): string {
  return text.trim() && span(clipped(text));
}

function word(text: string): string {
  const quoted = /^([("]?)`([^`]+)`((?:'?s)?[)"]?[.,:;?]?)$/.exec(text);
  const [, before = "", core = "", after = ""] = quoted ?? /^([("]?)(.+?)([)"]?[.,:;?]?)$/s.exec(text) ?? [];
  return before + (!quoted && PLAIN_WORD.test(core) ? core : span(core)) + after;
}

/** Any text, as one line. What stands between backticks stays code. */
export function words(text: string): string {
  const pieces = clipped(text).match(/[("]?`[^`]+`[^ ]*|[^ ]+/g) ?? [];
  // A number with a full stop would start a list.
  return pieces
    .map(word)
    .join(" ")
    .replace(/^(\d+)([.)])(?= |$)/, "$1\\$2");
}

// The rest take Markdown that the functions above made, and give a block, or nothing if they get nothing.

export function list(items: readonly string[]): string {
  return items.map((item) => `- ${item}`).join("\n");
}

export function table(headings: readonly string[], rows: readonly (readonly (string | number)[])[]): string {
  const lines = [headings, headings.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`);
  return rows.length > 0 ? lines.join("\n") : "";
}

export function section(title: string, ...blocks: readonly string[]): string[] {
  return blocks.some(Boolean) ? [`### ${title}`, ...blocks] : [];
}

/** Indented, because no text can close such a block as it could a fence. */
export function commands(lines: readonly string[]): string {
  return lines.map((line) => `    ${inert(line)}`).join("\n");
}

/** As many whole blocks as fit, so the least needed go last. */
export function document(blocks: readonly string[]): string {
  const all = blocks.filter(Boolean);
  let bytes = 0;
  const kept = all.filter((block) => (bytes += Buffer.byteLength(block) + 2) < MOST_BYTES - 100);
  if (kept.length < all.length)
    kept.push("The rest did not fit here. The text and JSON formats have all of it.");
  return `${kept.join("\n\n")}\n`;
}
