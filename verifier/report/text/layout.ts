// The pieces that terminal text is built from. Each makes its text inert, so that no caller can forget to.
import { styleText } from "node:util";
import { inert } from "../../base/inert.js";

export type Tone = "red" | "green" | "yellow" | "cyan" | "bold";
export type Paint = (tone: Tone, text: string) => string;

export const PLAIN: Paint = (_, text) => inert(text);
export const COLOUR: Paint = (tone, text) =>
  styleText(tone === "bold" ? tone : ["bold", tone], inert(text), { validateStream: false });

/** Fixed, so that the same report gives the same text on any terminal. */
const WIDTH = 80;
const INDENT = "  ";
const LABEL_WIDTH = 12;

/** Prose, or pieces that each stay on one line, such as a path with spaces in it. */
export type Text = string | readonly string[];

/** Any space but the one between a flag and its value, which people copy together. */
const BREAK = /(?<!--[a-z]+) /;

/** Wraps under a hanging indent. A long word stays whole, so that paths and digests can be copied. */
export function hanging(lead: string, text: Text): string[] {
  const lines: string[] = [];
  let line = "";
  for (const word of (typeof text === "string" ? text.split(BREAK) : text).map(inert)) {
    if (line && lead.length + line.length + 1 + word.length > WIDTH) {
      lines.push(line);
      line = word;
    } else {
      line = line ? `${line} ${word}` : word;
    }
  }
  return [...lines, line].map((part, index) => (index ? " ".repeat(lead.length) : lead) + part);
}

export function paragraph(text: Text): string[] {
  return hanging(INDENT, text);
}

export function bullet(text: string): string[] {
  return hanging(`${INDENT}- `, text);
}

/** A labelled value, or nothing when there is none. */
export function field(label: string, value: Text | undefined): string[] {
  return value ? hanging(INDENT + label.padEnd(LABEL_WIDTH), value) : [];
}

/** One value a line, under one label. */
export function fields(label: string, values: readonly Text[]): string[] {
  return values.flatMap((value, index) => field(index ? "" : label, value));
}

/** Joins the sections that have lines, with a blank line between them. */
export function page(sections: readonly (readonly string[])[]): string {
  return sections
    .filter((lines) => lines.length > 0)
    .map((lines) => `${lines.join("\n")}\n`)
    .join("\n");
}
