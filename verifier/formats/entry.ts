// Reads one HAR entry. What is particular to HAR ends here: `repair/` does the rest, for every format.
import { isObject, objectOf, type JsonObject } from "../base/members.js";
import { isUsualTime, parseTime } from "../base/time.js";
import type { Exchange, HeaderMap, Place, ProbeMark } from "./exchange.js";
import { HABITS, type Habit } from "./habits.js";
import { measured } from "./har.js";
import { codingOf, contentLength, type RecordedBody } from "./repair/body.js";
import { restoreExchange } from "./repair/index.js";
import { fromBase64Lines } from "./repair/wrappings.js";
import { wasCut } from "./split/scanner.js";

const ISO_8601 =
  /^(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d:\d\d)(?:[.,](\d+))? ?(?:Z|([+-]\d\d):?(\d\d)?)?(?:\[[\w/+-]+\])?$/i;
const BODILESS = new Set(["GET", "HEAD", "OPTIONS"]);
const TRUNCATED = /truncated|too large|size limit/i;

/** `skipped`: a sound entry that says nothing about any server. Unless `isAsWritten`, nobody vouches for it. */
export function toExchange(
  value: unknown,
  at: Place,
  isAsWritten = true,
): Exchange | "skipped" | "unreadable" {
  const entry = objectOf(value);
  const request = objectOf(entry.request);
  const response = objectOf(entry.response);
  if (typeof request.url !== "string") return "unreadable";
  const start = parseStartTime(entry.startedDateTime);
  const method = typeof request.method === "string" ? request.method.toUpperCase() : "";
  const status = measured(response.status) ?? 0;
  const { provoked, probe, recorded_by: author, habits } = objectOf(entry._wireproof);
  const recordedBy = isAsWritten && (author === "record" || author === "probe") ? author : undefined;
  const exchange = restoreExchange(
    {
      start: start ?? NaN,
      duration: measured(entry.time) || durationIn(entry),
      // An extract may be of a format that has none, and says what the source lost.
      owesDuration: !Array.isArray(habits),
      method,
      url: request.url,
      parameters: request.queryString,
      request: { headers: request.headers, body: (headers) => requestBody(method, request, headers) },
      reply: {
        status,
        headers: response.headers,
        body: (headers) => replyBody(response, headers, !!recordedBy),
      },
      isMocked: isMocked(entry) || isMocked(response),
      habits: Array.isArray(habits) ? habits.filter(isHabit) : undefined,
      recordedBy,
      provoked: Boolean(provoked),
      probe: isObject(probe) ? toProbeMark(probe) : undefined,
    },
    at,
  );
  if (typeof exchange === "string") return exchange;
  if (start === undefined || method === "") return "unreadable";
  if (isPreflight(exchange) || (method === "OPTIONS" && entry._resourceType === "preflight"))
    return "skipped";
  if (status === 304) return exchange;
  // Chrome's own redirect, as to HTTPS under HSTS. Nothing was sent.
  const isInternal =
    response.statusText === "Internal Redirect" || exchange.reply?.headers.has("non-authoritative-reason");
  if (status === 307 && isInternal) return "skipped";
  // As a rule the worker's own request has an entry too, even if it got no reply.
  const isPagesCopy = response._fetchedViaServiceWorker || entry._fetchedViaServiceWorker;
  const isBrowsers = isPagesCopy || (exchange.reply && answeredByBrowser(entry, response));
  return isBrowsers ? { ...exchange, habits: ["browser-answered"] } : exchange;
}

/** Epoch milliseconds, with any finer digits kept. A time without a zone is UTC, whatever the machine's zone. */
function parseStartTime(value: unknown): number | undefined {
  if (typeof value !== "string") return undefined;
  const usual = isUsualTime(value) ? parseTime(value) : undefined;
  if (usual !== undefined) return usual;
  const match = ISO_8601.exec(value);
  if (!match) return undefined;
  const [, date, time, fraction = "0", hours = "+00", minutes = "00"] = match;
  const instant = Date.parse(`${date}T${time}${hours}:${minutes}`) + Number(`0.${fraction}`) * 1000;
  return Number.isNaN(instant) ? undefined : instant;
}

/** For an entry whose `time` is missing or 0. `ssl` is a part of `connect`. */
function durationIn({ time, timings }: JsonObject): number | undefined {
  const { blocked, dns, connect, send, wait, receive } = objectOf(timings);
  const sum = [blocked, dns, connect, send, wait, receive].reduce(
    (all: number, each) => all + (measured(each) ?? 0),
    0,
  );
  return measured(wait) ? sum : measured(time);
}

function isHabit(name: unknown): name is Habit {
  return typeof name === "string" && Object.hasOwn(HABITS, name);
}

function toProbeMark({ contract, role, step, shortfalls, notes }: JsonObject): ProbeMark {
  const texts = (list: unknown): string[] => [list].flat().filter((item) => typeof item === "string");
  return {
    contract: texts(contract)[0] ?? "",
    role: texts(role)[0],
    step: texts(step).find((name) => /^[a-z\d-]{1,40}$/.test(name)),
    shortfalls: texts(shortfalls),
    notes: texts(notes),
  };
}

/** Firefox has put the base64 label on plain text, and Polly puts it on a list of chunks. */
function storedIn({ text, encoding }: JsonObject): RecordedBody["content"] {
  if (typeof text !== "string") return typeof text === "object" && text !== null ? text : undefined;
  if (text === "") return undefined;
  return (encoding === "base64" && fromBase64Lines(text)) || text;
}

/** An extract keeps the doubts about its source's bodies in `_doubt`. The mark can only lower trust. */
function doubtIn({ text, comment, _doubt: doubt, _truncated: isCut }: JsonObject): RecordedBody["doubt"] {
  if (doubt === "too-long" || (typeof text === "string" && wasCut(text))) return "too-long";
  if (doubt === "damaged" || doubt === "unconfirmed") return doubt;
  return isCut === true || (typeof comment === "string" && TRUNCATED.test(comment)) ? "cut" : undefined;
}

function requestBody(method: string, request: JsonObject, headers: HeaderMap): RecordedBody {
  const postData = objectOf(request.postData);
  const content = storedIn(postData);
  // Gateways log the size of the whole request, which says nothing of a body where the method has none.
  const size = BODILESS.has(method) && !request.postData ? undefined : measured(request.bodySize);
  return {
    content,
    // Some recorders count characters, and a size of 0 is also a default.
    sentSize:
      (typeof content === "string" && size === content.length ? Buffer.byteLength(content) : size) ||
      undefined,
    isEmpty: content === undefined && sentNoBody(method, request, size, headers),
    doubt: doubtIn(postData),
  };
}

function sentNoBody(
  method: string,
  request: JsonObject,
  size: number | undefined,
  headers: HeaderMap,
): boolean {
  const { text, params, _file } = objectOf(request.postData);
  if (_file || headers.has("transfer-encoding") || (Array.isArray(params) && params.length > 0)) return false;
  if (BODILESS.has(method)) return true;
  if (method === "DELETE") return size === 0 || !request.postData;
  // Playwright gives a dropped Blob the size 0, so a content type is a sign of one.
  return size === 0 && (text === "" || !headers.has("content-type"));
}

function replyBody(response: JsonObject, headers: HeaderMap, isExact: boolean): RecordedBody {
  const holder = objectOf(response.content);
  const content = storedIn(holder);
  const [size, bodySize] = [measured(holder.size), measured(response.bodySize)];
  // A pseudonym keeps the body's length, and changes its digest.
  const isChanged = response._error || response._failureText || holder._pseudonyms === true;
  const doubt = doubtIn(holder) ?? (isChanged && content !== undefined ? "unconfirmed" : undefined);
  if (content === undefined) {
    const sizesSayEmpty = size === 0 && (bodySize === 0 || (bodySize === undefined && holder.text === ""));
    // A recorder that keeps no bodies may write their sizes as 0.
    const promisesJson = !isExact && headers.get("content-type")?.includes("json");
    return { content, doubt, isEmpty: sizesSayEmpty && !isChanged && !promisesJson };
  }
  const length = typeof content === "string" ? Buffer.byteLength(content) : NaN;
  // Some recorders count characters.
  if (typeof content === "string" && size === content.length && !codingOf(headers))
    return { content, doubt, size: length };
  // `bodySize` may include chunk framing, so it can confirm a length but not refute one.
  if (!codingOf(headers)) return { content, doubt, size: size || (bodySize === length ? length : undefined) };
  // mitmproxy writes the compressed size, and the difference as `compression`.
  const saved = typeof holder.compression === "number" ? holder.compression : 0;
  if (!size) return { content, doubt };
  if (size === (contentLength(headers) ?? bodySize))
    return { content, doubt, size: saved ? size + saved : undefined };
  return { content, doubt, size: length === size + saved ? length : size };
}

/** Playwright's mark, and those of scripts that write HAR. */
function isMocked({ _wasFulfilled, _mocked, _isMock, _fromMock, _stubbed }: JsonObject): boolean {
  return Boolean(_wasFulfilled || _mocked || _isMock || _fromMock || _stubbed);
}

export function isPreflight({ method, headers }: Exchange): boolean {
  return method === "OPTIONS" && (headers.has("access-control-request-method") || headers.has("origin"));
}

/** A cache hit, or a page's copy of what a service worker answered. */
function answeredByBrowser(entry: JsonObject, response: JsonObject): boolean {
  const fetchType = entry._fetchType ?? response._fetchType;
  const safari = typeof fetchType === "string" && /cache|service worker/i.test(fetchType);
  const firefox =
    entry.time === 0 &&
    (response.httpVersion === "" || (response.headersSize === 0 && "_securityState" in entry));
  // Nothing transferred is also what a broken download shows, and a worker's own request is the real one.
  const playwright =
    response._transferSize === 0 && !entry._serviceWorkerRef && !response._error && !response._failureText;
  return (!!entry._fromCache && entry._fromCache !== "false") || safari || firefox || playwright;
}
