// A sequence has 63 bits, and JSON.parse rounds a number past 53.
import { membersOf, type Member } from "../../../core/reading/members.js";

/** Every string is matched, so that digits inside one are never taken for a number. */
const STRING_AND_LONG_VALUE = /("[^"\\]*(?:\\.[^"\\]*)*")(?:\s*:\s*(\d{16,19})(?![\d.eE]))?/g;

function isRounded({ name, value }: Member): boolean {
  // An envelope's round is signed as a number, and must stay one.
  return typeof value === "number" && value > Number.MAX_SAFE_INTEGER && name !== "round_no";
}

/** A relay or a recorder that holds numbers as doubles writes only these two forms, and has rounded already. */
function mayComeFromDouble(digits: string): boolean {
  return [Number(digits), BigInt(Number(digits))].some((value) => String(value) === digits);
}

/** The members of a reply, with each integer that parsing rounded as its decimal text, if that is surely exact. */
export function exactMembersOf(root: Member, text: string): Member[] {
  const members = membersOf(root);
  if (!members.some(isRounded)) return members;
  const isExact = ([, , digits]: RegExpMatchArray): boolean =>
    digits !== undefined && !mayComeFromDouble(digits);
  if (![...text.matchAll(STRING_AND_LONG_VALUE)].some(isExact)) return members;
  const quoted = text.replace(STRING_AND_LONG_VALUE, (whole, name: string, digits?: string) =>
    isRounded({ name: name.slice(1, -1), value: Number(digits) }) ? `${name}:"${digits}"` : whole,
  );
  return membersOf({ name: root.name, value: JSON.parse(quoted) });
}
