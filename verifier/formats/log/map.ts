// Loads a map, and reads one line of a log through it.
import { existsSync } from "node:fs";
import { follow } from "../../base/members.js";
import { parseTime, SECOND_MS, timeOf } from "../../base/time.js";
import { parseJson } from "../../crypto/encodings.js";
import { packageFile } from "../../package-files.js";
import type { HeaderMap } from "../exchange.js";
import { digestOfSettings, loadSettings } from "../files/settings-file.js";
import { requireRegularFile } from "../files/whole-file.js";
import { measured } from "../har.js";
import { inputError } from "../input-error.js";
import type { RecordedBody } from "../repair/body.js";
import type { Recorded } from "../repair/index.js";
import { fromBase64Lines } from "../repair/wrappings.js";
import { validate, type MapFile } from "./map.schema.js";

export const READY_MAPS = ["nginx", "apisix"];
const PLACEHOLDER = /(\??)\{(\/[^{}]*)\}/g;

/** `source` is a path, or the name of a ready map. */
export async function loadMap(source: string): Promise<{ map: MapFile; sha256: string }> {
  const isReady = READY_MAPS.includes(source);
  if (!isReady && /^[\w-]+$/.test(source) && !existsSync(source))
    throw inputError(source, `is no file, and no ready map: ${READY_MAPS.join(", ")}`);
  const path = isReady ? packageFile(`maps/${source}.yaml`) : source;
  requireRegularFile(path);
  const { value: map, mistake } = await loadSettings<MapFile>(path, validate, "map");
  if (!map.started && !map.ended) throw mistake([], "lacks the member started, or ended");
  if (map.duration_ms && map.duration_s) throw mistake(["duration_s"], "repeats duration_ms; keep one");
  return { map, sha256: digestOfSettings(map) };
}

/** Each member of the map, with each pointer that it uses. A query is left out, since no request needs one. */
export function pointersOf(map: MapFile): [member: string, pointer: string][] {
  return Object.entries(map).flatMap(([member, given]: [string, string | Record<string, string>]) => {
    const inText = (text: string): string[] =>
      member === "url" && text.includes("{")
        ? [...text.matchAll(PLACEHOLDER)].flatMap(([, mark, pointer]) => (mark ? [] : pointer!))
        : [text];
    return (typeof given === "string" ? inText(given) : Object.values(given)).map(
      (pointer): [string, string] => [member, pointer],
    );
  });
}

/** Gateways write null, "" or "-" for what a request did not have. */
function givenAt(line: object, pointer: string | undefined): unknown {
  const value = pointer === undefined ? undefined : follow(line, pointer);
  return value === null || value === "" || value === "-" ? undefined : value;
}

function textOf(value: unknown): string {
  return typeof value === "string" || typeof value === "number" ? String(value) : "";
}

/** As in a HAR, a time without a zone is UTC. */
export function instantOf(value: unknown): number | undefined {
  if (typeof value !== "string") return timeOf(value);
  // Python's and Java's loggers put a comma before the fraction.
  const text = value.replace(/(?<=:\d\d),/, ".").replace(/([+-]\d\d)(\d\d)$/, "$1:$2");
  return timeOf(measured(value)) ?? parseTime(text) ?? parseTime(`${text}Z`);
}

/** Some logs write the unit too, as in "0.007s". */
function durationIn(line: object, map: MapFile): number | undefined {
  const text = textOf(givenAt(line, map.duration_ms ?? map.duration_s));
  const [, digits, unit = map.duration_s ? "s" : "ms"] = /^(.+?) ?(m?s)?$/.exec(text) ?? [];
  const count = measured(digits);
  return count === undefined ? undefined : count * (unit === "s" ? SECOND_MS : 1);
}

function urlIn(line: object, url: string): string {
  if (!url.includes("{")) return textOf(givenAt(line, url));
  // A signature may cover the query, so an empty one must leave no "?" behind.
  return url.replace(PLACEHOLDER, (_, mark: string, pointer: string) => {
    const text = textOf(givenAt(line, pointer));
    return text === "" || text.startsWith("?") ? text : mark + text;
  });
}

function headersIn(line: object, where: MapFile["request_headers"]): unknown {
  if (typeof where === "object")
    return Object.entries(where)
      .map(([name, pointer]) => ({ name, value: givenAt(line, pointer) }))
      .filter(({ value }) => value !== undefined);
  const value = givenAt(line, where);
  const headers = typeof value === "string" && /^[[{]/.test(value) ? parseJson(value) : value;
  return isAlternating(headers)
    ? headers.flatMap((name, at) => (at % 2 === 0 ? { name, value: headers[at + 1] } : []))
    : headers;
}

/** Names and values by turns, as in Node's `rawHeaders`. */
function isAlternating(list: unknown): list is string[] {
  return (
    Array.isArray(list) &&
    list.length % 2 === 0 &&
    list.every((each, at) => typeof each === "string" && (at % 2 === 1 || /^:?[^\s:]+$/.test(each)))
  );
}

function bodyIn(
  line: object,
  where: MapFile["request_body"],
  isBytes: boolean,
  isEmpty: boolean,
): RecordedBody {
  const value = givenAt(line, typeof where === "object" ? where.base64 : where);
  if (value === undefined) return { content: undefined, isEmpty };
  if (typeof where === "object") {
    const content = typeof value === "string" ? fromBase64Lines(value) : undefined;
    return content ? { content } : { content, doubt: "damaged" };
  }
  if (typeof value === "string")
    return { content: isBytes && !/[^\0-\xff]/.test(value) ? Buffer.from(value, "latin1") : value };
  // Parsing kept the values and lost their spelling, even if the length comes out the same.
  return { content: typeof value === "object" ? value! : JSON.stringify(value), doubt: "unconfirmed" };
}

/** For a request with neither a body nor a Content-Length in the log. */
function sentNoBody(map: MapFile, method: string, headers: HeaderMap): boolean {
  if (headers.has("transfer-encoding")) return false;
  if (["GET", "HEAD", "OPTIONS"].includes(method)) return true;
  const names = map.request_headers ?? {};
  const keepsLength =
    typeof names === "string" || Object.keys(names).some((name) => /^content-length$/i.test(name));
  const signs = [keepsLength, map.request_body !== undefined, !headers.has("content-type")];
  return signs.filter(Boolean).length >= (method === "DELETE" ? 2 : 3);
}

/** Returns the member that does not fit, if one does not. `isBytes`: the line was read one byte to a character. */
export function recordedIn(line: object, map: MapFile, isBytes: boolean): Recorded | keyof MapFile {
  const [started, ended] = [map.started, map.ended].map((pointer) => instantOf(givenAt(line, pointer)));
  const span = started !== undefined && ended !== undefined ? measured(ended - started) : undefined;
  const duration = durationIn(line, map) ?? span;
  const start = started ?? (ended === undefined ? undefined : ended - (duration ?? 0));
  const method = textOf(givenAt(line, map.method)).toUpperCase();
  const url = urlIn(line, map.url);
  const status = measured(givenAt(line, map.status) ?? 0);
  if (!/^[A-Z-]+$/.test(method)) return "method";
  if (!/^(?:\/|[a-z]+:\/\/[^/])/i.test(url)) return "url";
  if (start === undefined) return map.started ? "started" : "ended";
  if (status === undefined || status > 999) return "status";
  return {
    start,
    duration,
    method,
    url,
    request: {
      headers: headersIn(line, map.request_headers),
      body: (headers) => bodyIn(line, map.request_body, isBytes, sentNoBody(map, method, headers)),
    },
    reply: {
      status,
      headers: headersIn(line, map.response_headers),
      body: () => bodyIn(line, map.response_body, isBytes, false),
    },
    recordedBy: undefined,
    provoked: false,
  };
}
