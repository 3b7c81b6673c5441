import { PRINTABLE_NAME } from "../base/members.js";
import { parseJsonBody } from "../formats/body.js";
import type { Body, HeaderMap } from "../formats/exchange.js";

type Scalar = string | number | boolean;

/** Whether a member's value is public by the contract. Whatever it does not vouch for is hidden. */
export type IsPublic = (name: string, value: Scalar) => boolean;
type MayShow = (name: string, value: Scalar, pointer: string) => boolean;

const MOST_MEMBERS = 120;
const MOST_ITEMS = 3;
const MOST_DEPTH = 8;
const MEDIA_TYPE = /^(application|text|multipart)\/[a-z.+-]{1,48}(; ?charset=[\w-]{1,12})?$/i;

function hidden(what: string): string {
  return `‹${what}›`;
}

/** Stands for a text, by its length. It makes no list of the characters, which would take many times their size. */
export function withheld(text: string): string {
  let count = 0;
  for (let at = 0; at < text.length; at += text.codePointAt(at)! > 0xffff ? 2 : 1) count++;
  return hidden(`${count} characters`);
}

/** A copy that keeps a value's structure and public values. `cited` holds the pointers that must stay in it. */
export function redact(root: unknown, base: string, cited: readonly string[], mayShow: MayShow): unknown {
  const paths = cited.map((pointer) => `${pointer}/`);
  const isCited = (pointer: string): boolean => paths.some((path) => path.startsWith(`${pointer}/`));

  function copy(
    name: string,
    value: unknown,
    pointer: string,
    depth: number,
    room: { left: number },
  ): unknown {
    if (value === null) return null;
    if (typeof value !== "object") {
      if (mayShow(name, value as Scalar, pointer)) return value;
      return typeof value === "string" ? withheld(value) : hidden(typeof value);
    }
    const isList = Array.isArray(value);
    if (depth > MOST_DEPTH && !isCited(pointer)) return hidden(isList ? "list" : "object");
    const all = Object.entries(value);
    const needed = new Set(isCited(pointer) ? all.filter(([key]) => isCited(`${pointer}/${key}`)) : []);
    // A long list shows its cited items in place of its first ones.
    const firstItems = needed.size > 0 && all.length > MOST_ITEMS ? 0 : MOST_ITEMS;
    const most = Math.min(room.left, isList ? firstItems : MOST_MEMBERS);
    const kept = all.filter(
      (entry, index) => (index < most || needed.has(entry)) && PRINTABLE_NAME.test(entry[0]),
    );
    room.left -= kept.length;
    const members = kept.map((entry) => {
      const [key, each] = entry;
      // What is cited has room of its own, so that nothing before it can crowd it out.
      const own = needed.has(entry) ? { left: MOST_MEMBERS } : room;
      return [key, copy(isList ? name : key, each, `${pointer}/${key}`, depth + 1, own)];
    });
    const omitted = all.length - kept.length;
    // A list with gaps keeps its indexes as names, so that pointers into it still hold.
    if (omitted > 0) return Object.fromEntries([...members, ["…", hidden(`${omitted} more`)]]);
    return isList ? members.map(([, each]) => each) : Object.fromEntries(members);
  }

  return copy("", root, base, 0, { left: MOST_MEMBERS });
}

/** Undefined when there is no body. */
export function redactBody(body: Body, base: string, cited: readonly string[], mayShow: MayShow): unknown {
  const parsed = parseJsonBody(body);
  if (parsed) return redact(parsed.value, base, cited, mayShow);
  if (body.state === "damaged") return hidden("not recorded whole");
  return body.bytes || body.text !== "" ? hidden("not JSON") : undefined;
}

/** Only the cited headers. Besides a media type, only a value that `shown` has under its pointer is public. */
export function redactHeaders(
  headers: HeaderMap | undefined,
  base: string,
  cited: readonly string[],
  shown: Readonly<Record<string, string | undefined>> = {},
): Record<string, string> | undefined {
  const pointers = cited.filter((pointer) => `${pointer}/`.startsWith(`${base}/`)).sort();
  const entries = pointers.flatMap((pointer): [string, string][] => {
    const name = pointer.slice(base.length + 1);
    if (name === "") return [];
    const value = headers?.get(name);
    if (value === undefined) return [[name, hidden("absent")]];
    return [
      [name, name === "content-type" && MEDIA_TYPE.test(value) ? value : (shown[pointer] ?? withheld(value))],
    ];
  });
  return pointers.length > 0 ? Object.fromEntries(entries) : undefined;
}
