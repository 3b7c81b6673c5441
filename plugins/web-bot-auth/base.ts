// The signature base of RFC 9421, section 2.
import * as sf from "structured-headers";
import { attempt } from "../../verifier/base/errors.js";
import type { Exchange } from "../../verifier/contract.js";

/** What a capture allows a component's value to have been, likeliest first. With `isOpen` there are more. */
interface Value {
  readonly values: readonly string[];
  readonly isOpen?: boolean;
}

export type Line = Value & { readonly name: string; readonly identifier: string };

/** Why there is no base. `part` is the header or "url" that lacks something, and so may be a recorder's doing. */
export type Obstacle = { readonly problem: string; readonly part?: string };

const MOST_BASES = 32;
const FIELD_NAME = /^[a-z\d!#$%&'*+.^_`|~-]+$/;

export const authorityOf = (origin: string): string => origin.slice(origin.indexOf("//") + 2);
export const withHost = (origin: string, host: string): string => `${origin.split(":")[0]}://${host}`;
export const serialise = (member: sf.Item | sf.InnerList): string => sf.serializeList([member]);

/** The engine cuts off the prefix that --origin declares, and leaves a slash where nothing follows it. */
export function pathsOf({ prefix, path }: Exchange): string[] {
  return prefix && path === "/" ? [prefix, prefix + path] : [prefix + path];
}

const targetsOf = (request: Exchange): string[] => pathsOf(request).map((path) => path + request.query);

const DERIVED: Record<string, (request: Exchange) => string[]> = {
  "@method": ({ method }) => [method],
  "@authority": ({ origin }) => [authorityOf(origin)],
  "@scheme": ({ origin }) => origin.split(":", 1),
  "@path": pathsOf,
  "@query": ({ query }) => [query || "?"],
  // Unlike the authority, it keeps the Host header's spelling.
  "@target-uri": (request) => {
    const { origin, headers } = request;
    const spelt = withHost(origin, headers.get("host") ?? "");
    return product(
      [URL.parse(spelt)?.origin === origin ? [origin, spelt] : [origin], targetsOf(request)],
      "",
    );
  },
  // Captures do not keep the request line, so each of its forms will do.
  "@request-target": (request) => {
    const { method, origin, path } = request;
    return [
      ...product([["", origin], targetsOf(request)], ""),
      ...(method === "OPTIONS" && path === "/" ? ["*"] : []),
      ...(method === "CONNECT" ? [authorityOf(origin), `${authorityOf(origin)}:443`] : []),
    ];
  },
};

/** Libraries differ on five marks, which forms escape and URLs need not. */
function encodings(text: string): string[] {
  const asForm = new URLSearchParams({ "": text }).toString().slice(1);
  return [asForm.replaceAll("+", "%20"), encodeURIComponent(text)];
}

function queryParameter(query: string, name: unknown): Value | Obstacle {
  if (typeof name !== "string") return { problem: "@query-param is covered without a name." };
  const [found, again] = [...new URLSearchParams(query)].filter(([each]) => encodings(each).includes(name));
  if (again) return { problem: "A covered query parameter occurs more than once.", part: "url" };
  if (!found) return { problem: "A covered query parameter is absent.", part: "url" };
  return { values: encodings(found[1]) };
}

/** The ways to join one text from each list, as far as the limit and one more. */
function product(lists: readonly string[][], glue: string): string[] {
  return lists.reduce((all, list) =>
    all.flatMap((start) => list.map((each) => start + glue + each)).slice(0, MOST_BASES + 1),
  );
}

/** Repeated lines reach us joined, so any comma may have been the end of one. */
function asBytes(value: string): Value {
  const pieces = value.split(", ").map((each, index) => (index === 0 ? [each] : [`, ${each}`, `\n${each}`]));
  const cuts = product(pieces, "").map((cut) => cut.split("\n"));
  const values = (["latin1", "utf8"] as const).flatMap((encoding) =>
    cuts.map((lines) => lines.map((line) => serialise([Buffer.from(line, encoding), new Map()])).join(", ")),
  );
  return { values, isOpen: cuts.length > MOST_BASES };
}

function asStructured(value: string, key: unknown, part: string): Value | Obstacle {
  const dictionary = attempt(() => sf.parseDictionary(value));
  const member = dictionary?.get(key as string);
  const whole = [
    dictionary && sf.serializeDictionary(dictionary),
    attempt(() => sf.serializeList(sf.parseList(value))),
  ];
  const values = (key === undefined ? whole : [member && serialise(member)]).filter(
    (each) => each !== undefined,
  );
  if (values.length === 0)
    return { problem: "A covered header is not a structured field, or lacks the covered member.", part };
  // The parser cannot tell 1.0 from 1, so the header's own spelling is tried too.
  return /(^|[=( ])-?\d+\.0+($|[,;) ])/.test(value)
    ? { values: [...values, value], isOpen: true }
    : { values };
}

function field(
  part: string,
  text: string | undefined,
  parameters: sf.Parameters,
  { habits }: Exchange,
): Value | Obstacle {
  // Captures hold no trailers.
  if (parameters.get("tr")) return { values: [text ?? ""], isOpen: true };
  if (text === undefined) return { problem: "A covered header is absent.", part };
  const value = text.replace(/\r?\n[ \t]+/g, " ").trim();
  if (parameters.get("bs")) return asBytes(value);
  if (/[^\t -~]/.test(value))
    return { problem: "A covered header is not ASCII, and lacks the bs flag.", part };
  if (parameters.has("key") || parameters.get("sf")) return asStructured(value, parameters.get("key"), part);
  // HTTP/2 sends each cookie as a line of its own. Equal lines were taken for a recorder's doubling, and merged.
  const crumbs = part === "cookie" ? [value.replaceAll(", ", "; ")] : [];
  return {
    values: [value, ...crumbs, ...(habits.includes("doubled-headers") ? [`${value}, ${value}`] : [])],
  };
}

function valueOf([name, parameters]: sf.Item, message: Exchange): Value | Obstacle {
  if (typeof name !== "string") return { problem: "A covered component's name is not a quoted string." };
  const own = name === "@query-param" ? ["name"] : name.startsWith("@") ? [] : ["sf", "key", "bs", "tr"];
  const applies = (each: string): boolean => own.includes(each) || (each === "req" && !!message.reply);
  const isClash = parameters.has("bs") && (parameters.has("sf") || parameters.has("key"));
  if (isClash || ![...parameters.keys()].every(applies))
    return { problem: "A covered component has a parameter that does not apply to it." };
  const reply = parameters.get("req") ? undefined : message.reply;
  if (name.startsWith("@")) {
    if (name === "@query-param" && !reply) return queryParameter(message.query, parameters.get("name"));
    const values = reply ? name === "@status" && [String(reply.status)] : DERIVED[name]?.(message);
    return values ? { values } : { problem: "A derived component is covered that this message cannot have." };
  }
  if (!FIELD_NAME.test(name))
    return { problem: "A covered header's name is not a field name in lower case." };
  // HTTP/2 has no Host header.
  const implied = name === "host" ? authorityOf(message.origin) : undefined;
  return field(name, (reply ?? message).headers.get(name) ?? implied, parameters, message);
}

/** The order of a component's parameters makes no difference to which one it is. */
export function identityOf([name, parameters]: sf.Item): string {
  return serialise([name, new Map([...parameters].sort(([a], [b]) => (a < b ? -1 : 1)))]);
}

/** `last` is the value of the last line. The signature is over the message's reply if it has one. */
export function linesOf(covered: readonly sf.Item[], last: string, message: Exchange): Line[] | Obstacle {
  if (new Set(covered.map(identityOf)).size < covered.length)
    return { problem: "A component is covered twice." };
  const lines: Line[] = [];
  for (const item of covered) {
    const value = valueOf(item, message);
    if ("problem" in value) return value;
    lines.push({ ...value, name: item[0] as string, identifier: serialise(item) });
  }
  return [...lines, { name: "@signature-params", identifier: '"@signature-params"', values: [last] }];
}

export function basesOf(lines: readonly Line[] | Obstacle): string[] {
  const spell = ({ identifier, values }: Line): string[] =>
    [...new Set(values)].map((each) => `${identifier}: ${each}`);
  return "problem" in lines ? [] : product(lines.map(spell), "\n");
}

/** Whether a signature that fits none of `basesOf` may still be right. */
export function isOpen(lines: readonly Line[]): boolean {
  return lines.some((line) => line.isOpen) || basesOf(lines).length > MOST_BASES;
}
