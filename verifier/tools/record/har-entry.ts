import { STATUS_CODES } from "node:http";
import { MIB } from "../../base/limits.js";
import { decodeUtf8 } from "../../crypto/encodings.js";
import { decompress } from "../../formats/content-coding.js";
import { headerIn } from "../../formats/exchange.js";

/** The largest body that a recording keeps, before and after decompression. */
export const MOST_KEPT_BYTES = 32 * MIB;

/**
 * HAR holds a reply with its Content-Encoding undone. Mislabelled text stays as it came. Bytes that stay compressed
 * give undefined: no rule can read them, and a credential in them could not be replaced.
 */
export function decodeContent(sent: Buffer, contentEncoding: string): Buffer | undefined {
  const plain = decompress(sent, contentEncoding, MOST_KEPT_BYTES);
  return Buffer.isBuffer(plain) ? plain : decodeUtf8(sent) === undefined ? undefined : sent;
}

/** Names and values in the order sent. A `Headers`, a `Map` and `Object.entries` all fit. */
export type HeaderList = Iterable<readonly [string, string]>;

export interface Message {
  readonly headers: HeaderList;
  /** The bytes as they travelled, without chunk framing. Text stands for its UTF-8. */
  readonly body?: Uint8Array | string | undefined;
  /** Why the body is not all there, if it is not. */
  readonly cutShort?: string | undefined;
}

interface ObservedReply extends Message {
  readonly status: number;
  /** The body's Content-Encoding is undone already, as `fetch` does. */
  readonly decoded?: boolean | undefined;
}

export interface Observed extends Message {
  /** Epoch milliseconds, or a date. */
  readonly startedAt: number;
  readonly durationMs: number;
  readonly method: string;
  readonly url: string;
  readonly reply?: ObservedReply | undefined;
  /** Why there is no reply. */
  readonly failure?: string | undefined;
  readonly provoked?: boolean | undefined;
}

export interface HarPair {
  name: string;
  value: string;
}

export interface HarText {
  mimeType: string;
  text: string;
  encoding?: "base64";
  /** A credential in it was replaced, so its digest is not that of what travelled. */
  _pseudonyms?: true;
  /** In an extract: the source did not show this body to be whole. */
  _doubt?: "damaged" | "unconfirmed" | "too-long";
}

export interface HarMessage {
  httpVersion: string;
  cookies: [];
  headers: HarPair[];
  headersSize: number;
  bodySize: number;
}

/** The members of a HAR 1.2 entry that wireproof writes. */
export interface HarEntry {
  startedDateTime: string;
  time: number;
  request: HarMessage & { method: string; url: string; queryString: HarPair[]; postData?: HarText };
  response: HarMessage & {
    status: number;
    statusText: string;
    content: HarText & { size: number };
    redirectURL: string;
    _error?: string;
  };
  cache: object;
  timings: { send: number; wait: number; receive: number };
  _wireproof?: { provoked?: true; probe?: object; source?: object; habits?: readonly string[] };
}

/** The Host that a client sent to the proxy, which replaces it. A recording keeps it only for a contract that lists it. */
export const CLIENTS_HOST = "X-Wireproof-Host";

const UNKNOWN_SIZE = -1;

export function harEntryOf(observed: Observed): HarEntry {
  const { startedAt, durationMs, reply, failure = "no reply", provoked } = observed;
  return {
    startedDateTime: new Date(startedAt).toISOString(),
    time: durationMs,
    request: harRequest(observed),
    response: harResponse(reply ?? { status: 0, headers: [], cutShort: failure }),
    cache: {},
    timings: { send: 0, wait: durationMs, receive: 0 },
    ...(provoked && { _wireproof: { provoked: true } }),
  };
}

/** As HAR Lines. */
export function captureText(entries: readonly HarEntry[]): string {
  return entries.map((entry) => `${JSON.stringify(entry)}\n`).join("");
}

export function queryPairs(url: string): HarPair[] {
  return pairs(new URLSearchParams(/\?([^#]*)/.exec(url)?.[1]));
}

function harRequest({ method, url, headers, body = "", cutShort }: Observed): HarEntry["request"] {
  // A reader could take the start of a chunked body for all of it, so none is kept.
  const bytes = Buffer.from(cutShort ? "" : body);
  const message = harMessage(headers, cutShort ? UNKNOWN_SIZE : bytes.length);
  const hasBody = bytes.length > 0 || Boolean(cutShort);
  return {
    method,
    url,
    ...message,
    queryString: queryPairs(url),
    ...(hasBody && { postData: harText(message, bytes) }),
  };
}

function harResponse({ status, headers, body = "", cutShort, decoded }: ObservedReply): HarEntry["response"] {
  const sent = Buffer.from(body);
  const message = harMessage(headers, sent.length);
  const coding = headerIn(message.headers, "content-encoding") ?? "";
  const content = decoded ? sent : decodeContent(sent, coding);
  const bytes = content ?? Buffer.alloc(0);
  const error = cutShort ?? (content ? undefined : "could not be decompressed");
  return {
    status,
    statusText: STATUS_CODES[status] ?? "",
    ...message,
    ...(decoded && coding !== "" && { bodySize: UNKNOWN_SIZE }),
    content: { size: bytes.length, ...harText(message, bytes) },
    redirectURL: headerIn(message.headers, "location") ?? "",
    ...(error && { _error: error }),
  };
}

function harMessage(headers: HeaderList, bodySize: number): HarMessage {
  const list = pairs(headers);
  return {
    httpVersion: list[0]?.name.startsWith(":") ? "HTTP/2.0" : "HTTP/1.1",
    cookies: [],
    headers: list,
    headersSize: UNKNOWN_SIZE,
    bodySize,
  };
}

function harText(message: HarMessage, bytes: Buffer): HarText {
  const mimeType = headerIn(message.headers, "content-type") ?? "";
  const text = decodeUtf8(bytes);
  return text === undefined
    ? { mimeType, text: bytes.toString("base64"), encoding: "base64" }
    : { mimeType, text };
}

function pairs(entries: HeaderList): HarPair[] {
  return Array.from(entries, ([name, value]) => ({ name, value }));
}
