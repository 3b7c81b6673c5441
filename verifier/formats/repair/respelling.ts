// JSON that a recorder parsed and wrote out again. The declared length tells whether only its spelling changed.
import { escapeUnit } from "../../base/inert.js";
import { mapJson } from "../../base/json-text.js";

function asWritten(literal: string): string {
  return literal;
}

/** As JavaScript writes a string. */
function plainly(literal: string): string {
  return literal.includes("\\") ? JSON.stringify(JSON.parse(literal)) : literal;
}

function escaping(characters: RegExp): (literal: string) => string {
  const escape = (each: string): string => (each === "/" ? "\\/" : escapeUnit(each));
  return (literal) => plainly(literal).replace(characters, escape);
}

/** With the escapes of Python, PHP and Go. */
const SPELLINGS = [
  asWritten,
  plainly,
  escaping(/[^\0-\x7f]/g),
  escaping(/[^\0-\x7f]|\//g),
  escaping(/[<>&\u2028\u2029]/g),
];

function compact(text: string, spell: (literal: string) => string): string {
  return mapJson(text, (between) => between.replace(/\s+/g, ""), spell);
}

/** The JSON text without its white space, if that has the given length. Members keep their order. */
export function compactedTo(length: number, text: string): string | undefined {
  for (const spell of [asWritten, plainly]) {
    const candidate = compact(text, spell);
    if (Buffer.byteLength(candidate) === length) return candidate;
  }
  return undefined;
}

/** The white space that each usual layout adds to the compact form. */
function paddingsOf(text: string): number[] {
  const structure = mapJson(
    text,
    (between) => between.replace(/\s+/g, ""),
    () => "s",
  ).replace(/\{\}|\[\]/g, "e");
  let [depth, colons, commas, lines, levels] = [0, 0, 0, 0, 0];
  for (const character of structure) {
    if (character === ":") colons++;
    if (!",{[]}".includes(character)) continue;
    if (character === ",") commas++;
    else depth += "{[".includes(character) ? 1 : -1;
    lines++;
    levels += depth;
  }
  return [0, colons + commas, ...[1, 2, 4].map((width) => colons + lines + width * levels)];
}

/** Whether some usual way to write these values has the given length. If none has, values were changed. */
export function hasSpellingOf(length: number, text: string): boolean {
  const paddings = paddingsOf(text);
  return SPELLINGS.some((spell) => {
    const spare = length - Buffer.byteLength(compact(text, spell));
    // A final newline is usual too.
    return paddings.includes(spare) || paddings.includes(spare - 1);
  });
}
