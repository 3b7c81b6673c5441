/** Controls (escape among them), bidirectional and other invisible formatting, line separators, lone surrogates. */
const ACTIVE = /[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\p{Cs}]/gu;

function escapeUnit(unit: string): string {
  return `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
}

/** Spells out, as JSON would, each character that could move the cursor, or hide or reorder text. */
export function inert(text: string): string {
  return text.replace(ACTIVE, (character) => character.split("").map(escapeUnit).join(""));
}
