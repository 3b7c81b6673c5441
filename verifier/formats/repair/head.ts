// Restores headers, and the URL that the client asked for.
import { unescape } from "node:querystring";
import { isMask, isMasked } from "../../base/masks.js";
import { isObject } from "../../base/members.js";
import { memoise } from "../../base/memoise.js";
import { isInternalHost, isLoopback, splitUrl, type SplitUrl } from "../../base/url.js";
import type { HeaderMap } from "../exchange.js";
import type { Repair } from "./body.js";

type Pair = readonly [name: string, value: string];

/** No sender repeats a value in these, so a list of two equal values shows a recorder's doubling. */
const SINGLE_HEADERS = ["host", "date", "content-type", "signature"];
/** No client spells these so, and CGI and many loggers do. */
const CGI_NAME = /^(http_host|content_type|user_agent|access_control_request_method)$|^(http_)?x_forwarded_/;
const LONGEST_PLAIN_NAME = 64;
/** As nginx writes a quote, and as JSON that was encoded twice leaves a slash or another character. */
const ESCAPE = /\\{1,2}(?:(["/])|(?:x(?=22)|u00)([2-7][\da-f]))/gi;
/** What nginx and Envoy log for a header that was not sent. */
const ABSENT = "-";
const ORIGINAL_TARGET = [
  "x-original-url",
  "x-original-uri",
  "x-forwarded-uri",
  "x-rewrite-url",
  "x-replaced-path",
  "x-envoy-original-path",
];
/** What loggers put for a path's parameter. */
const TEMPLATE = /^(\{\w+\}|:[a-z_]+|<\w+>)$/i;

/** Polly writes lists, and scripts write numbers. */
function textsOf(value: unknown): string[] {
  return [value]
    .flat()
    .flatMap((part) => (typeof part === "object" || part === undefined ? [] : `${part as string}`));
}

/** From a list of `{name, value}`, of pairs or of lines, or from an object. */
function pairsOf(given: unknown): Pair[] {
  const items: unknown[] =
    typeof given === "string" ? given.split(/\r?\n/) : Array.isArray(given) ? given : [];
  const named = (isObject(given) ? Object.entries(given) : items).map((item): readonly unknown[] => {
    if (typeof item === "string") return /^(:?[^\s:]+):[ \t]*(.*)/.exec(item)?.slice(1) ?? [];
    return isObject(item) ? [item.name ?? item.key, item.value] : Array.isArray(item) ? item : [];
  });
  return named.flatMap(([name, value]) => {
    const texts = textsOf(value);
    return typeof name === "string"
      ? (texts.length > 0 ? texts : [""]).map((text): Pair => [name, text])
      : [];
  });
}

/** In lower case, or "" for a name that may need repair. One string for each name is also quicker to look up. */
const plainName = memoise((name) => (/^:|_/.test(name) ? "" : name.toLowerCase()));

/** The form that nearly all captures have, with no name twice. */
function plainHeaders(given: unknown): Map<string, string> | undefined {
  if (!Array.isArray(given)) return undefined;
  const headers = new Map<string, string>();
  for (const header of given as unknown[]) {
    if (!isObject(header) || typeof header.name !== "string" || typeof header.value !== "string")
      return undefined;
    const name = header.name.length < LONGEST_PLAIN_NAME && plainName(header.name);
    if (!name || header.value === ABSENT || asSent(header.value) !== header.value) return undefined;
    headers.set(name, header.value);
  }
  return headers.size === given.length ? headers : undefined;
}

/** White space around a value is no part of it (RFC 9110, 5.5), and a script that splits a head may leave some. */
function asSent(value: string): string {
  const trimmed = value.trim();
  // Whatever escapes a value escapes its quotes too, so beside a bare one each backslash is the sender's.
  if (!trimmed.includes("\\") || /(?<!\\)"/.test(trimmed)) return trimmed;
  return trimmed
    .replace(/\\r$/, "")
    .replace(ESCAPE, (_, mark?: string, hex = "") => mark ?? String.fromCharCode(Number.parseInt(hex, 16)));
}

/** Any client sends some standard name with a hyphen, so underscores in the place of them all are a logger's. */
function hasCgiNames(names: readonly string[]): boolean {
  const odd = names.filter((name) => name.includes("_"));
  const areAllOdd = odd.length > 1 && !names.some((name) => /^(?!x-).*-/.test(name));
  return areAllOdd || odd.some((name) => CGI_NAME.test(name));
}

function halfOf(value: string | undefined): string | undefined {
  if (value?.[(value.length - 1) >> 1] !== ",") return undefined;
  const half = value.slice(0, (value.length - 1) >> 1);
  return value === `${half}, ${half}` || value === `${half},${half}` ? half : undefined;
}

function isJoinedTwice(headers: HeaderMap): boolean {
  return SINGLE_HEADERS.some((name) => halfOf(headers.get(name)));
}

export interface RestoredHeaders {
  readonly headers: HeaderMap;
  /** HTTP/2's, with their colons. */
  readonly pseudo?: HeaderMap;
}

export function restoreHeaders(given: unknown, { isExact, habits }: Repair): RestoredHeaders {
  const plain = plainHeaders(given);
  if (plain && (isExact || !isJoinedTwice(plain))) return { headers: plain };

  const [headers, pseudo, seen] = [new Map<string, string>(), new Map<string, string>(), new Set<string>()];
  const written = pairsOf(given);
  const all = written.map(([name, value]): Pair => [name.toLowerCase(), isExact ? value : asSent(value)]);
  const pairs = all.filter(([, value]) => isExact || value !== ABSENT);
  const isCgi = !isExact && hasCgiNames(pairs.map(([name]) => name));
  for (const [spelling, value] of pairs) {
    const name = isCgi ? spelling.replace(/^http_/, "").replaceAll("_", "-") : spelling;
    const earlier = headers.get(name);
    if (name.startsWith(":")) pseudo.set(name, value);
    else if (!isExact && seen.has(`${name}:${value}`)) habits.push("doubled-headers");
    else headers.set(name, earlier === undefined ? value : `${earlier}, ${value}`);
    seen.add(`${name}:${value}`);
  }
  if (!isExact && isJoinedTwice(headers)) {
    habits.push("doubled-headers");
    for (const [name, value] of headers) headers.set(name, halfOf(value) ?? value);
  }
  const wasRespelt = all.some(([, value], index) => value !== written[index]![1]);
  if (isCgi || wasRespelt || pairs.length < all.length || (headers.size > 0 && !Array.isArray(given)))
    habits.push("reshaped-headers");
  return { headers, pseudo };
}

/** The entry of the proxy that is nearest to the client. */
function firstOf(list: string | undefined): string | undefined {
  return list?.split(",", 1)[0]?.trim() || undefined;
}

/** RFC 7239 section 4. */
function forwarded(headers: HeaderMap, name: "host" | "proto"): string | undefined {
  const element = firstOf(headers.get("forwarded"));
  const value = element && new RegExp(`(?:^|;)\\s*${name}="?([^;"]+)`, "i").exec(element)?.[1];
  const found = value ?? firstOf(headers.get(`x-forwarded-${name}`));
  return found && isMasked(found) ? undefined : found;
}

function publicOrigin(origin: string, { headers, pseudo }: RestoredHeaders): string {
  const own = origin.slice(origin.indexOf("/") + 2);
  const asked = headers.get("host") ?? pseudo?.get(":authority") ?? own;
  const isBehind = asked !== own && isInternalHost(own) && !isInternalHost(asked);
  const host = forwarded(headers, "host") ?? (isBehind ? asked : own);
  // An inner hop may speak HTTP whatever the client spoke, so only the URL itself can show that there was no TLS.
  const proto = forwarded(headers, "proto") ?? (host === own || isInternalHost(host) ? undefined : "https");
  const isSecure =
    origin.startsWith("https") ||
    own.endsWith(":443") ||
    proto?.toLowerCase() === "https" ||
    headers.get("x-forwarded-ssl") === "on";
  if (host === own && isSecure === origin.startsWith("https")) return origin;
  const url = splitUrl(`${isSecure ? "https" : "http"}://${isSecure ? host.replace(/:80$/, "") : host}`);
  return typeof url === "object" ? url.origin : origin;
}

function beforeGateway(url: SplitUrl, head: RestoredHeaders): SplitUrl {
  const { headers } = head;
  const origin = publicOrigin(url.origin, head);
  const target = headers.get(ORIGINAL_TARGET.find((name) => headers.has(name)) ?? "");
  const original = target && !hasMask(target) && splitUrl(target.startsWith("/") ? origin + target : target);
  if (typeof original === "object") return { ...original, query: original.query || url.query };
  const prefix = firstOf(headers.get("x-forwarded-prefix"))?.replace(/\/$/, "");
  const isStripped = prefix?.startsWith("/") && !`${url.path}/`.startsWith(`${prefix}/`);
  return origin === url.origin && !isStripped
    ? url
    : { origin, path: (isStripped ? prefix : "") + url.path, query: url.query };
}

/** Some recorders decode the values, and some do not. */
function queryOf(parameters: unknown): string {
  if (typeof parameters === "string") return parameters === "" ? "" : parameters.replace(/^\??/, "?");
  const spell = (text: string): string =>
    /%[\da-f]{2}/i.test(text) ? text : new URLSearchParams({ "": text }).toString().slice(1);
  const pairs = pairsOf(parameters).map((pair) => pair.map(spell).join("="));
  return pairs.length > 0 ? `?${pairs.join("&")}` : "";
}

export function hasMask(target: string): boolean {
  // Most URLs hold nothing that a mask could be made of.
  if (!/[^\w/?&=.-]|\.\.|xxx|ed\b|ED|XXX|HIDDEN|__/.test(target)) return false;
  const [path = "", query = ""] = target.split("?");
  const looksMasked = (part: string): boolean => isMask(unescape(part));
  return (
    path.split("/").some((segment) => looksMasked(segment) || TEMPLATE.test(unescape(segment))) ||
    query.split("&").some((pair) => looksMasked(pair.slice(pair.indexOf("=") + 1)))
  );
}

/** `parameters` are the query's, where the format keeps them apart from the URL. */
export function restoreUrl(
  written: string,
  parameters: unknown,
  head: RestoredHeaders,
  { isExact, habits }: Repair,
): SplitUrl | "not-http" | undefined {
  const { headers, pseudo } = head;
  const host = written.startsWith("/") && (pseudo?.get(":authority") ?? headers.get("host"));
  const scheme = host && (pseudo?.get(":scheme") ?? (isLoopback(`http://${host}`) ? "http" : "https"));
  const recorded = splitUrl(host ? `${scheme}://${host}${written}` : written);
  if (typeof recorded !== "object" || isExact) return recorded;

  let url = beforeGateway(recorded, head);
  if (host || url.origin !== recorded.origin || url.path !== recorded.path || url.query !== recorded.query)
    habits.push("forwarded-url");
  // Datadog writes a question mark for an id, where others write a template.
  if (url.query === "?" && /.\/$/.test(url.path)) url = { ...url, path: `${url.path}{id}`, query: "" };
  if (url.query === "" || hasMask(url.query)) {
    const query = /\?.*/.exec(pseudo?.get(":path") ?? "")?.[0] ?? queryOf(parameters);
    if (query !== "" && (url.query === "" || !hasMask(query))) {
      url = { ...url, query };
      habits.push("moved-query");
    }
  }
  if (hasMask(url.path + url.query)) habits.push("masked-query");
  return url;
}
