import { replyBody, requestBody } from "./entry-body.js";
import type { Exchange, HeaderMap, Place, ProbeMark, Reply } from "./exchange.js";
import { NO_HABITS } from "./habits.js";
import { isRecord, measured, recordOrEmpty, type HarObject } from "./har.js";
import { parseStartTime } from "./start-time.js";
import { splitUrl } from "./url.js";

/** `skipped`: a sound entry that says nothing about any server. */
export function toExchange(value: unknown, at: Place): Exchange | "skipped" | "unreadable" {
  const entry = recordOrEmpty(value);
  const request = recordOrEmpty(entry.request);
  const response = recordOrEmpty(entry.response);

  const url = typeof request.url === "string" ? splitUrl(request.url) : undefined;
  if (url === "not-http") return "skipped";
  const start = parseStartTime(entry.startedDateTime);
  if (!url || start === undefined || typeof request.method !== "string" || !request.method)
    return "unreadable";

  const method = request.method.toUpperCase();
  const headers = headerMap(request.headers);
  const reply = toReply(method, response);
  if (method === "OPTIONS" && isPreflight(entry, headers)) return "skipped";
  if (reply && reply.status !== 304 && answeredByBrowser(entry, response)) return "skipped";
  const { provoked, probe, recorded_by: author } = recordOrEmpty(entry._wireproof);
  const body = requestBody(method, request, headers);
  const isDamaged = body.state === "damaged" || (reply?.body.state === "damaged" && reply.status !== 304);
  return {
    type: "exchange",
    at,
    start,
    end: reply ? start + (measured(entry.time) ?? Infinity) : Infinity,
    method,
    origin: url.origin,
    prefix: "",
    path: url.path,
    query: url.query,
    headers,
    body,
    reply,
    habits: isDamaged ? ["absent-body"] : NO_HABITS,
    recordedBy: author === "record" || author === "probe" ? author : undefined,
    provoked: Boolean(provoked),
    ...(isRecord(probe) && { probe: toProbeMark(probe) }),
  };
}

function toProbeMark({ contract, role, shortfalls, notes }: HarObject): ProbeMark {
  const texts = (list: unknown): string[] => [list].flat().filter((item) => typeof item === "string");
  return {
    contract: texts(contract)[0] ?? "",
    role: texts(role)[0],
    shortfalls: texts(shortfalls),
    notes: texts(notes),
  };
}

function toReply(method: string, response: HarObject): Reply | undefined {
  const status = measured(response.status);
  if (status === undefined || status < 100) return undefined;
  const headers = headerMap(response.headers);
  return { status, headers, body: replyBody(method, status, response, headers) };
}

function headerMap(list: unknown): HeaderMap {
  const headers = new Map<string, string>();
  if (!Array.isArray(list)) return headers;
  for (const header of list as unknown[]) {
    if (!isRecord(header) || typeof header.name !== "string" || header.name.startsWith(":")) continue;
    const name = header.name.toLowerCase();
    const value = typeof header.value === "string" ? header.value : looseHeaderValue(header.value);
    const earlier = headers.get(name);
    headers.set(name, earlier === undefined ? value : `${earlier}, ${value}`);
  }
  return headers;
}

/** Polly writes lists, and scripts write numbers. */
function looseHeaderValue(value: unknown): string {
  return [value]
    .flat()
    .filter((part) => typeof part !== "object")
    .join(", ");
}

function isPreflight(entry: HarObject, headers: HeaderMap): boolean {
  return (
    headers.has("access-control-request-method") ||
    headers.has("origin") ||
    entry._resourceType === "preflight"
  );
}

/** A cache hit, or a page's copy of what a service worker answered. */
function answeredByBrowser(entry: HarObject, response: HarObject): boolean {
  const chrome = entry._fromCache || response._fetchedViaServiceWorker || entry._fetchedViaServiceWorker;
  const fetchType = entry._fetchType ?? response._fetchType;
  const safari = typeof fetchType === "string" && /cache|service worker/i.test(fetchType);
  const firefox =
    entry.time === 0 &&
    (response.httpVersion === "" || (response.headersSize === 0 && "_securityState" in entry));
  // Nothing transferred is also what a broken download shows, and a worker's own request is the real one.
  const playwright =
    response._transferSize === 0 && !entry._serviceWorkerRef && !response._error && !response._failureText;
  return Boolean(chrome) || safari || firefox || playwright;
}
