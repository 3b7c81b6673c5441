// Neither contract gives reply schemas, so replies are searched by shape, at any depth.

/** Too short for a key in any encoding, and plain enough to print. A long run of letters and digits may be a token. */
export const PRINTABLE_NAME = /^(?=[\w.-]{1,32}$)(?!(?=.*\d).*[A-Za-z\d]{20})/;

export type JsonObject = Readonly<Record<string, unknown>>;

/** A JSON value and the way to it. The root's name is the pointer of the whole body. */
export interface Member<Value = unknown> {
  readonly name: string;
  readonly value: Value;
  readonly parent?: Member | undefined;
}

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

const NO_MEMBERS: JsonObject = {};

/** Whatever is not an object counts as an empty one. */
export function objectOf(value: unknown): JsonObject {
  return isObject(value) ? value : NO_MEMBERS;
}

export function holdsText(member: Member): member is Member<string> {
  return typeof member.value === "string";
}

export function holdsInteger(member: Member): member is Member<number> {
  return Number.isInteger(member.value);
}

export function holdsBoolean(member: Member): member is Member<boolean> {
  return typeof member.value === "boolean";
}

export function holdsObject(member: Member): member is Member<JsonObject> {
  return isObject(member.value);
}

export function holdsArray(member: Member): member is Member<readonly unknown[]> {
  return Array.isArray(member.value);
}

export function childOf(parent: Member<JsonObject>, name: string): Member {
  return { name, value: Object.hasOwn(parent.value, name) ? parent.value[name] : undefined, parent };
}

/** The root and all below it, shallowest first. A member for which `isOpaque` holds is listed but not entered. */
export function membersOf(root: Member, isOpaque?: (member: Member) => boolean): Member[] {
  const members = [root];
  for (let index = 0; index < members.length; index++) {
    const parent = members[index]!;
    const { value } = parent;
    if (typeof value !== "object" || value === null || isOpaque?.(parent)) continue;
    if (Array.isArray(value))
      for (let at = 0; at < value.length; at++) members.push({ name: `${at}`, value: value[at], parent });
    else for (const name in value) members.push({ name, value: (value as JsonObject)[name], parent });
  }
  return members;
}

export function named(members: readonly Member[], name: string | RegExp): Member | undefined {
  return members.find(
    (member) => member.parent && (typeof name === "string" ? member.name === name : name.test(member.name)),
  );
}

/** The names from the root down, for telling what a nested member means. Never print it. */
export function pathOf({ name, parent }: Member): string {
  return parent ? `${pathOf(parent)}/${name}` : "";
}

/** RFC 6901 section 4. */
export function unescapePointer(text: string): string {
  return text.replaceAll("~1", "/").replaceAll("~0", "~");
}

export function memberAt(members: readonly Member[], pointer: string | undefined): Member | undefined {
  if (pointer === undefined) return undefined;
  const path = unescapePointer(pointer);
  return members.find((member) => pathOf(member) === path);
}

/** A JSON Pointer that is safe to print: it stops above any name that could be private. */
export function pointerTo(member: Member): string {
  if (!member.parent) return member.name;
  const names: string[] = [];
  let root = member;
  for (; root.parent; root = root.parent) names.push(root.name);
  return printablePointer(root.name, names.reverse());
}

export function pointersTo(...members: readonly (Member | undefined)[]): string[] {
  return members.flatMap((member) => (member ? pointerTo(member) : []));
}

export function printablePointer(base: string, names: readonly string[]): string {
  let pointer = base;
  for (const name of names) {
    if (!PRINTABLE_NAME.test(name)) break;
    pointer += `/${name}`;
  }
  return pointer;
}

/** The value at a JSON Pointer (RFC 6901) below the root. */
export function follow(document: unknown, pointer: string): unknown {
  if (!pointer.startsWith("/")) return undefined;
  let value = document;
  for (const step of pointer.slice(1).split("/")) {
    if (typeof value !== "object" || value === null) return undefined;
    const name = unescapePointer(step);
    // A list's length is no member.
    const isOwn = Object.prototype.propertyIsEnumerable.call(value, name);
    value = isOwn ? (value as JsonObject)[name] : undefined;
  }
  return value;
}

/** A copy as it reads once saved as JSON, and so without the members that are undefined. */
export function asSaved<Value>(value: Value): Value {
  return JSON.parse(JSON.stringify(value)) as Value;
}
