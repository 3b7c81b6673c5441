// Finds the values of a JSON text where they stand. A parser would lose repeated members, and refuse a text cut short.
import { matches, RULES } from "./allow-list.js";

interface Holder {
  readonly name: string;
  readonly parent: Holder | undefined;
  /** The member being read. A list's items go by the list's name. */
  member: string;
  hasSignature?: true;
  /** It has a member that a contract signs, so the contract says what its signature covers. */
  isKnown?: true;
}

export interface JsonValue {
  readonly kind: "name" | "string" | "number" | "bytes";
  readonly start: number;
  /** As written, and without its quotes. */
  readonly raw: string;
  readonly name: string;
  readonly holder: Holder;
}

const TOKEN = /"([^"]*)"?(\s*:)?|(\[(?:\s*\d{1,3}\s*,){15,4096}\s*\d{1,3}\s*\])|(\d[\d.eE+-]*)|[{}[\]]/g;
/** Bounds the search for a signature above a value. */
const MOST_SIGNED_DEPTH = 64;

export function valuesIn(text: string): JsonValue[] {
  const values: JsonValue[] = [];
  let holder: Holder = { name: "", parent: undefined, member: "" };
  // A pattern that stepped over escapes itself would overflow its stack on a long string.
  const unescaped = text.replace(/\\[^]/g, "__");
  for (const { 0: token, 1: quoted, 2: colon, 3: bytes, 4: number, index } of unescaped.matchAll(TOKEN)) {
    const { member } = holder;
    const name = RULES.nameless.test(member) && RULES.credential.test(holder.name) ? holder.name : member;
    if (quoted !== undefined) {
      const string = text.slice(index + 1, index + 1 + quoted.length);
      values.push({ kind: colon ? "name" : "string", start: index + 1, raw: string, name, holder });
      if (!colon) continue;
      holder.member = string;
      if (RULES.signature.test(string)) holder.hasSignature = true;
      else if (matches(RULES.signedMembers, string)) holder.isKnown = true;
    } else if (bytes ?? number) {
      values.push({ kind: bytes ? "bytes" : "number", start: index, raw: token, name, holder });
    } else if (token === "{" || token === "[") holder = { name, parent: holder, member: name };
    else holder = holder.parent ?? holder;
  }
  return values;
}

/** A signature that no contract describes may cover all of the object that holds it. */
export function isSigned({ name, holder }: JsonValue): boolean {
  let each: Holder | undefined = holder;
  for (let depth = 0; each && depth < MOST_SIGNED_DEPTH; each = each.parent, depth++)
    if (each.hasSignature && (!each.isKnown || matches(RULES.signedMembers, name))) return true;
  return false;
}
