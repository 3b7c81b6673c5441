/** Controls (escape among them), bidirectional and other invisible formatting, line separators, and what XML forbids. */
const HIDDEN = /[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\p{Cs}\ufffe\uffff]/u;
/** CI runners obey `##[name]` in a job's log, and `::name::` at the start of a line, where wrapping can put any word. */
const LOG_COMMAND = /(?<!\S):(?=:)|#(?=#(?:vso)?\[)/u;
const ACTIVE = new RegExp(`${HIDDEN.source}|${LOG_COMMAND.source}`, "gu");

export function escapeUnit(unit: string): string {
  return `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
}

/** Spells out, as JSON would, each character that could move the cursor, command a runner, or hide or reorder text. */
export function inert(text: string): string {
  return text.replace(ACTIVE, (character) => character.split("").map(escapeUnit).join(""));
}

const ENTITIES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;" };

/** For the text or a quoted attribute of HTML or XML. */
export function inertMarkup(text: string): string {
  return inert(text).replace(/[&<>"]/g, (character) => ENTITIES[character] ?? "");
}

/** Indented JSON that is safe to print: JSON.stringify alone lets C1 and bidirectional controls through. */
export function toJson(value: unknown): string {
  return `${JSON.stringify(value, null, 2).replace(/[^\n]+/g, inert)}\n`;
}
