// Decides how far a recorded body can be trusted. Nothing is repaired: doubt makes a check inconclusive.
import { decodeUtf8, fromAnyBase64 } from "../crypto/encodings.js";
import type { Body, HeaderMap } from "./exchange.js";
import { measured, recordOrEmpty, type HarObject } from "./har.js";
import { wasCut } from "./json-scanner.js";
import { LIMITS } from "./limits.js";

type State = Body["state"];

interface Recorded {
  readonly text: string;
  readonly bytes?: Uint8Array;
  readonly length: number;
  /** The text cannot be what travelled, whatever its length. */
  readonly garbled: boolean;
}

const EMPTY: Body = { state: "whole", text: "" };
const LOST: Body = { state: "damaged", text: "" };
const TOO_LONG: Body = { ...LOST, tooLong: true };
const USUALLY_BODILESS = new Set(["GET", "HEAD", "DELETE", "OPTIONS"]);
/** How Polly stores a compressed reply. */
const HEX_CHUNKS = /^\["[\da-f]{16}[\da-f",]*"\]$/;
/** A surrogate without its pair: under the `u` flag a pair is one code point. */
const LONE_SURROGATE = /\p{Surrogate}/u;

/** An extract keeps the doubts about its source's bodies. The mark can only lower trust. */
function withDoubt(body: Body, holder: unknown): Body {
  const { _doubt: doubt } = recordOrEmpty(holder);
  if (doubt === "damaged") return { ...body, state: doubt };
  return doubt === "unconfirmed" && body.state === "whole" ? { ...body, state: doubt } : body;
}

/** The reader has cut such a text, a live recording holds all of it, and an extract has only the mark. */
function isTooLong(holder: unknown): boolean {
  const { text, _doubt: doubt } = recordOrEmpty(holder);
  return (
    doubt === "too-long" || (typeof text === "string" && (text.length > LIMITS.textBytes || wasCut(text)))
  );
}

export function requestBody(method: string, request: HarObject, headers: HeaderMap): Body {
  if (isTooLong(request.postData)) return TOO_LONG;
  return withDoubt(measuredRequestBody(method, request, headers), request.postData);
}

function measuredRequestBody(method: string, request: HarObject, headers: HeaderMap): Body {
  const postData = recordOrEmpty(request.postData);
  const recorded = readText(postData);
  if (!recorded) return sentNoBody(method, request, headers) ? EMPTY : LOST;
  if (isEncoded(headers) && !recorded.bytes) return toBody(recorded, "damaged");
  // Beside text, a size of 0 is a recorder's default, not a measurement.
  return toBody(
    recorded,
    compare(recorded, contentLength(headers) ?? (measured(request.bodySize) || undefined)),
  );
}

function sentNoBody(method: string, request: HarObject, headers: HeaderMap): boolean {
  const declared = contentLength(headers);
  if (declared !== undefined) return declared === 0;
  const size = measured(request.bodySize);
  const { text, params, _file } = recordOrEmpty(request.postData);
  if (size || _file || headers.has("transfer-encoding") || (Array.isArray(params) && params.length > 0))
    return false;
  if (USUALLY_BODILESS.has(method)) return size === 0 || method !== "DELETE" || !request.postData;
  // Playwright gives a dropped Blob the size 0, so a content type is a sign of one.
  return size === 0 && (text === "" || !headers.has("content-type"));
}

export function replyBody(method: string, status: number, response: HarObject, headers: HeaderMap): Body {
  if (status !== 304 && isTooLong(response.content)) return TOO_LONG;
  const body = withDoubt(measuredReplyBody(method, status, response, headers), response.content);
  // A pseudonym keeps the body's length, and changes its digest.
  const isChanged = body.state === "whole" && recordOrEmpty(response.content)._pseudonyms === true;
  return isChanged ? { ...body, state: "unconfirmed" } : body;
}

function measuredReplyBody(method: string, status: number, response: HarObject, headers: HeaderMap): Body {
  // Any text is the cache's; the server sent none now.
  if (status === 304) return LOST;
  const content = recordOrEmpty(response.content);
  const recorded = readText(content);
  const declared = contentLength(headers);
  const size = measured(content.size);
  const bodySize = measured(response.bodySize);
  const brokeOff = Boolean(response._error || response._failureText);

  if (!recorded) {
    if (method === "HEAD" || status === 204 || status === 205 || status < 200) return EMPTY;
    if (declared !== undefined) return declared === 0 ? EMPTY : LOST;
    const sizesSayEmpty = size === 0 && (bodySize === 0 || (bodySize === undefined && content.text === ""));
    return sizesSayEmpty && !brokeOff ? EMPTY : LOST;
  }
  const encoded = isEncoded(headers);
  if (!encoded && declared !== undefined) return toBody(recorded, compare(recorded, declared));
  // `bodySize` may include chunk framing, so it can confirm a length but not refute one.
  const state = encoded
    ? decodedState(recorded, content, declared ?? bodySize)
    : compare(recorded, size || (bodySize === recorded.length ? bodySize : undefined));
  return toBody(recorded, state === "whole" && brokeOff ? "unconfirmed" : state);
}

/** For a reply with Content-Encoding, whose text the recorder is meant to have decoded. */
function decodedState(recorded: Recorded, content: HarObject, wireSize: number | undefined): State {
  if (recorded.bytes || HEX_CHUNKS.test(recorded.text)) return "damaged";
  const size = measured(content.size);
  if (!size) return "unconfirmed";
  // mitmproxy writes the compressed size, and the difference as `compression`.
  const saved = typeof content.compression === "number" ? content.compression : 0;
  if (size === wireSize) return saved === 0 ? "unconfirmed" : compare(recorded, size + saved);
  if (recorded.length === size || recorded.length === size + saved) return "whole";
  return recorded.length < size ? "damaged" : "unconfirmed";
}

function readText({ text, encoding }: HarObject): Recorded | undefined {
  if (typeof text !== "string" || text === "") return undefined;
  if (!encoding) {
    const length = Buffer.byteLength(text);
    return { text, length, garbled: length !== text.length && LONE_SURROGATE.test(text) };
  }
  const bytes = encoding === "base64" ? fromAnyBase64(text.replace(/[\r\n]/g, "")) : undefined;
  if (!bytes) return { text, length: 0, garbled: true };
  const decoded = decodeUtf8(bytes);
  const { length } = bytes;
  return decoded === undefined
    ? { text: "", bytes, length, garbled: false }
    : { text: decoded, length, garbled: false };
}

function compare(recorded: Recorded, expected: number | undefined): State {
  if (expected === undefined) return "unconfirmed";
  return recorded.length === expected ? "whole" : "damaged";
}

function toBody({ text, bytes, garbled }: Recorded, state: State): Body {
  if (garbled) return { state: "damaged", text };
  return bytes ? { state, text, bytes } : { state, text };
}

function contentLength(headers: HeaderMap): number | undefined {
  return measured(Number.parseInt(headers.get("content-length") ?? "", 10));
}

function isEncoded(headers: HeaderMap): boolean {
  const coding = headers.get("content-encoding");
  return Boolean(coding) && coding?.toLowerCase() !== "identity";
}
