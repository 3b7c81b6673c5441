import { PRINTABLE_NAME } from "../base/members.js";
import { parseJsonBody } from "../formats/body.js";
import type { Body } from "../formats/exchange.js";

/** Whether a member's value is public by the contract. Whatever it does not vouch for is hidden. */
export type IsPublic = (name: string, value: string | number | boolean) => boolean;

const MOST_MEMBERS = 120;
const MOST_ITEMS = 3;
const MOST_DEPTH = 8;

function hidden(what: string): string {
  return `‹${what}›`;
}

/** Without a list of them, which for a long text would take many times its size. */
function codePointsIn(text: string): number {
  let count = 0;
  for (let at = 0; at < text.length; at += text.codePointAt(at)! > 0xffff ? 2 : 1) count++;
  return count;
}

/** A copy that keeps a value's structure and public values. `cited` holds the pointers that must stay in it. */
export function redact(root: unknown, base: string, cited: readonly string[], isPublic: IsPublic): unknown {
  let room = MOST_MEMBERS;
  const isCited = (pointer: string): boolean => cited.some((each) => `${each}/`.startsWith(`${pointer}/`));

  function copy(name: string, value: unknown, pointer: string, depth: number): unknown {
    if (value === null) return null;
    if (typeof value !== "object") {
      if (isPublic(name, value as string | number | boolean)) return value;
      return hidden(typeof value === "string" ? `${codePointsIn(value)} characters` : typeof value);
    }
    const isList = Array.isArray(value);
    if (depth > MOST_DEPTH && !isCited(pointer)) return hidden(isList ? "list" : "object");
    const kept = Object.entries(value)
      .filter(([key], index) => {
        const fits = room > 0 && (!isList || index < MOST_ITEMS);
        return PRINTABLE_NAME.test(key) && (fits || isCited(`${pointer}/${key}`));
      })
      .slice(0, MOST_MEMBERS);
    room -= kept.length;
    const members = kept.map(([key, each]) => [
      key,
      copy(isList ? name : key, each, `${pointer}/${key}`, depth + 1),
    ]);
    const omitted = Object.keys(value).length - kept.length;
    // A list with gaps keeps its indexes as names, so that pointers into it still hold.
    if (omitted > 0) return Object.fromEntries([...members, ["…", hidden(`${omitted} more`)]]);
    return isList ? members.map(([, each]) => each) : Object.fromEntries(members);
  }

  return copy("", root, base, 0);
}

/** Undefined when there is no body. */
export function redactBody(body: Body, base: string, cited: readonly string[], isPublic: IsPublic): unknown {
  const parsed = parseJsonBody(body);
  if (parsed) return redact(parsed.value, base, cited, isPublic);
  if (body.state === "damaged") return hidden("not recorded whole");
  return body.bytes || body.text !== "" ? hidden("not JSON") : undefined;
}
