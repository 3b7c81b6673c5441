// The signature base of RFC 9421, section 2.
import * as sf from "structured-headers";
import { attempt } from "./keys.js";

/** A request, or a reply with its request. */
export interface Message {
  readonly method: string;
  /** With the host in lower case, and no default port. */
  readonly origin: string;
  readonly path: string;
  readonly query: string;
  readonly headers: ReadonlyMap<string, string>;
  /** Equal lines of a header were taken for a recorder's doubling, and merged. */
  readonly hadDoubles: boolean;
  readonly reply?: { readonly status: number; readonly headers: ReadonlyMap<string, string> } | undefined;
}

/** What a capture allows a component's value to have been, likeliest first. With `isOpen` there are more. */
export interface Line {
  readonly name: string;
  readonly identifier: string;
  readonly values: readonly string[];
  readonly isOpen?: boolean;
}

/** Why there is no base. `part` is the header or "url" that lacks something, and so may be a recorder's doing. */
export interface Obstacle {
  readonly problem: string;
  readonly part?: string;
}

type Value = Pick<Line, "values" | "isOpen"> | Obstacle;

const MOST_BASES = 32;
const FIELD_NAME = /^[a-z\d!#$%&'*+.^_`|~-]+$/;

export const authorityOf = (origin: string): string => origin.slice(origin.indexOf("//") + 2);

const DERIVED = new Map<string, (message: Message) => string[]>([
  ["@method", ({ method }) => [method]],
  ["@authority", ({ origin }) => [authorityOf(origin)]],
  ["@scheme", ({ origin }) => [origin.slice(0, origin.indexOf(":"))]],
  ["@path", ({ path }) => [path]],
  ["@query", ({ query }) => [query || "?"]],
  [
    "@target-uri",
    // Unlike the authority, it keeps the Host header's spelling.
    ({ origin, path, query, headers }) => {
      const spelt = origin.replace(/(?<=\/\/).*/, (own) => headers.get("host") ?? own);
      const isSame = attempt(() => new URL(spelt).origin) === origin;
      return [origin + path + query, ...(isSame ? [spelt + path + query] : [])];
    },
  ],
  [
    "@request-target",
    // Captures do not keep the request line, so each of its forms will do.
    ({ method, origin, path, query }) => [
      path + query,
      origin + path + query,
      ...(method === "OPTIONS" && path === "/" ? ["*"] : []),
      ...(method === "CONNECT" ? [authorityOf(origin), `${authorityOf(origin)}:443`] : []),
    ],
  ],
]);

/** Libraries differ on five marks, which forms escape and URLs need not. */
function encodings(text: string): string[] {
  return [
    new URLSearchParams({ "": text }).toString().slice(1).replaceAll("+", "%20"),
    encodeURIComponent(text),
  ];
}

function queryParameter(query: string, name: unknown): Value {
  if (typeof name !== "string") return { problem: "@query-param is covered without a name." };
  const [found, again] = [...new URLSearchParams(query)].filter(([each]) => encodings(each).includes(name));
  if (again) return { problem: "A covered query parameter occurs more than once.", part: "url" };
  return found
    ? { values: encodings(found[1]) }
    : { problem: "A covered query parameter is absent.", part: "url" };
}

function product(lists: readonly (readonly string[])[], glue: string): string[] {
  const [first = [], ...rest] = lists;
  const grow = (all: readonly string[], list: readonly string[]): string[] =>
    all.flatMap((start) => list.map((each) => start + glue + each)).slice(0, MOST_BASES + 1);
  return rest.reduce<string[]>(grow, [...first]);
}

export function serialise(member: sf.Item | sf.InnerList): string {
  return sf.serializeList([member]);
}

function field(name: string, text: string, parameters: sf.Parameters, hadDoubles: boolean): Value {
  const value = text.replace(/\r?\n[ \t]+/g, " ").trim();
  if (parameters.get("bs")) {
    // Repeated lines reach us joined, so any comma may have been the end of one.
    const [first = "", ...rest] = value.split(", ");
    const cuts = product([[first], ...rest.map((each) => [`, ${each}`, `\n${each}`])], "");
    const wrap = (encoding: BufferEncoding) => (cut: string) =>
      cut
        .replace(/.+|^$/g, (line) => `:${Buffer.from(line, encoding).toString("base64")}:`)
        .replaceAll("\n", ", ");
    return {
      values: [...cuts.map(wrap("latin1")), ...cuts.map(wrap("utf8"))],
      isOpen: cuts.length > MOST_BASES,
    };
  }
  if (/[^\t -~]/.test(value))
    return { problem: "A covered header is not ASCII, and lacks the bs flag.", part: name };
  if (!parameters.has("key") && !parameters.get("sf")) {
    // HTTP/2 sends each cookie as a line of its own.
    const crumbs = name === "cookie" ? [value.replaceAll(", ", "; ")] : [];
    return { values: [value, ...crumbs, ...(hadDoubles ? [`${value}, ${value}`] : [])] };
  }
  const dictionary = attempt(() => sf.parseDictionary(value));
  const member = dictionary?.get(parameters.get("key") as string);
  const values = parameters.has("key")
    ? [member && serialise(member)]
    : [
        dictionary && sf.serializeDictionary(dictionary),
        attempt(() => sf.serializeList(sf.parseList(value))),
      ];
  if (values.every((each) => each === undefined))
    return {
      problem: "A covered header is not a structured field, or lacks the covered member.",
      part: name,
    };
  // The parser cannot tell 1.0 from 1, so the header's own spelling is tried too.
  const isOpen = /(^|[=( ])-?\d+\.0+($|[,;) ])/.test(value);
  return { values: [...values.filter((each) => each !== undefined), ...(isOpen ? [value] : [])], isOpen };
}

function valueOf([name, parameters]: sf.Item, message: Message): Value {
  if (typeof name !== "string") return { problem: "A covered component's name is not a quoted string." };
  const own = name === "@query-param" ? ["name"] : name.startsWith("@") ? [] : ["sf", "key", "bs", "tr"];
  const isClash = parameters.has("bs") && (parameters.has("sf") || parameters.has("key"));
  if (
    isClash ||
    [...parameters.keys()].some((each) => !own.includes(each) && !(each === "req" && message.reply))
  )
    return { problem: "A covered component has a parameter that does not apply to it." };
  const reply = parameters.get("req") ? undefined : message.reply;
  if (name === "@status" && reply) return { values: [String(reply.status)] };
  if (name === "@query-param" && !reply) return queryParameter(message.query, parameters.get("name"));
  const derive = reply ? undefined : DERIVED.get(name);
  if (derive) return { values: derive(message) };
  if (name.startsWith("@"))
    return { problem: "A derived component is covered that this message cannot have." };
  if (!FIELD_NAME.test(name))
    return { problem: "A covered header's name is not a field name in lower case." };
  // HTTP/2 has no Host header, and captures hold no trailers.
  const text =
    (reply ?? message).headers.get(name) ?? (name === "host" ? authorityOf(message.origin) : undefined);
  if (parameters.get("tr")) return { values: [text ?? ""], isOpen: true };
  if (text === undefined) return { problem: "A covered header is absent.", part: name };
  return field(name, text, parameters, message.hadDoubles);
}

/** The order of a component's parameters makes no difference to which one it is. */
export function identityOf([name, parameters]: sf.Item): string {
  return serialise([name, new Map([...parameters].sort(([a], [b]) => (a < b ? -1 : 1)))]);
}

/** `parameters` is the signature's member of Signature-Input, as text. */
export function linesOf(
  covered: readonly sf.Item[],
  parameters: string,
  message: Message,
): Line[] | Obstacle {
  if (new Set(covered.map(identityOf)).size < covered.length)
    return { problem: "A component is covered twice." };
  const lines: Line[] = [];
  for (const item of covered) {
    const value = valueOf(item, message);
    if ("problem" in value) return value;
    lines.push({
      ...value,
      name: item[0] as string,
      identifier: serialise(item),
      values: [...new Set(value.values)],
    });
  }
  return [...lines, { name: "@signature-params", identifier: '"@signature-params"', values: [parameters] }];
}

export function basesOf(lines: readonly Line[]): string[] {
  return product(
    lines.map(({ identifier, values }) => values.map((value) => `${identifier}: ${value}`)),
    "\n",
  );
}

/** Whether a signature that fits none of `basesOf` may still be right. */
export function isOpen(lines: readonly Line[]): boolean {
  return lines.some((line) => line.isOpen) || basesOf(lines).length > MOST_BASES;
}
