// Restores a body that lost nothing, and says what became of any other.
import { gzipSync } from "node:zlib";
import { isTooComplex } from "../../base/json-text.js";
import { LIMITS } from "../../base/limits.js";
import { hasCutMarker, isPlaceholder, masksIn } from "../../base/masks.js";
import { lacksDecoderFor } from "../content-coding.js";
import type { Body, HeaderMap } from "../exchange.js";
import type { Habit } from "../habits.js";
import { compactedTo, hasSpellingOf } from "./respelling.js";
import {
  codingShownBy,
  contentOf,
  heldIn,
  HOLDER,
  isBinary,
  parsed,
  SERIALISED_BUFFER,
  unwrappings,
  type Content,
  type Unwrapped,
} from "./wrappings.js";

/** A body as some format holds it. */
export interface RecordedBody {
  /** Text, bytes, or parsed JSON. Undefined if the recorder kept none. */
  readonly content: string | Uint8Array | object | undefined;
  /** Its length in bytes on the wire, where that is known without a Content-Length. */
  readonly sentSize?: number | undefined;
  /** Its length once decompressed, by the recorder's count. That may be a count of what the recorder stored. */
  readonly size?: number | undefined;
  /** Without content: the recorder says that there was no body. */
  readonly isEmpty?: boolean;
  /** What the format itself says of it. `unconfirmed`: the transfer broke off, or the bytes were changed. */
  readonly doubt?: "too-long" | "cut" | "damaged" | "unconfirmed" | undefined;
}

/** One exchange's repair. */
export interface Repair {
  /** The recorder is known to keep bytes as they are, so whatever looks odd did travel. */
  readonly isExact: boolean;
  readonly habits: Habit[];
}

export const NO_BODY: Body = { state: "whole", text: "" };
export const LOST_BODY: Body = { state: "damaged", text: "" };
const TOO_LONG: Body = { ...LOST_BODY, tooLong: true };
/** A surrogate without its pair: under the `u` flag a pair is one code point. */
const LONE_SURROGATE = /\p{Surrogate}/u;
/** A later byte of a UTF-8 character, read as Latin-1 or as the Windows-1252 that browsers mean by it. */
const TAIL = "[\x80-\xbf€‚ƒ„…†‡ˆ‰Š‹ŒŽ‘’“”•–—˜™š›œžŸ]";
const MISREAD = new RegExp(`[\xc2-\xdf]${TAIL}|[\xe0-\xef]${TAIL}{2}|[\xf0-\xf4]${TAIL}{3}`, "g");
const JSON_START = /^\s*[[{]/;
/** Compressed data, stored as text in some way. */
const STILL_PACKED = /^\[?"?[\w+/-]{16}[\w+/=",-]*\]?$/;
/** By this share, from gzip's default, with other levels and with Brotli. */
const COMPRESSORS_DIFFER = 0.15;

export function contentLength(headers: HeaderMap): number | undefined {
  const length = Number.parseInt(headers.get("content-length") ?? "", 10);
  return length >= 0 ? length : undefined;
}

export function codingOf(headers: HeaderMap): string | undefined {
  const coding = headers.get("content-encoding");
  return coding && coding.toLowerCase() !== "identity" ? coding : undefined;
}

/** Loggers cut at sizes such as 500, 1024 and 4095. */
function isRound(size: number): boolean {
  return size % 100 === 0 || size % 128 === 0 || (size + 1) % 256 === 0;
}

function isJson(content: Content): boolean {
  return typeof content === "string" && JSON_START.test(content) && parsed(content) !== undefined;
}

function isMisread(text: string): boolean {
  const rest = text.replace(MISREAD, "");
  return text.includes("\ufffd") || (rest !== text && Buffer.byteLength(rest) === rest.length);
}

/** What suggests that a recorder changed a JSON text, though a sender could have written it too. */
export function tracesIn(text: string): string[] {
  return [...masksIn(text), ...(isMisread(text) ? new Set(text.replace(/[\0-\x7f]+/g, "")) : [])];
}

function toBody(content: Content, state: Body["state"]): Body {
  return typeof content === "string" ? { state, text: content } : { state, text: "", bytes: content };
}

function noting(habit: Habit, body: Body, { habits }: Repair): Body {
  habits.push(habit);
  return body;
}

export function restoreBody(recorded: RecordedBody, headers: HeaderMap, repair: Repair): Body {
  const { content: given, doubt } = recorded;
  if (doubt === "too-long") return TOO_LONG;
  const sentSize = contentLength(headers) ?? recorded.sentSize;
  if (given === undefined) {
    const isEmpty = !doubt && (sentSize === undefined ? recorded.isEmpty : sentSize === 0);
    return isEmpty ? NO_BODY : noting("absent-body", LOST_BODY, repair);
  }
  const isParsed = typeof given !== "string" && !(given instanceof Uint8Array);
  const stored = isParsed ? JSON.stringify(given) : typeof given === "string" ? given : contentOf(given);
  if (stored.length > LIMITS.textBytes) return TOO_LONG;
  if (doubt === "damaged") return toBody(stored, doubt);
  if (doubt === "cut") return noting("cut-body", toBody(stored, "damaged"), repair);
  if (isParsed) repair.habits.push("encoded-body");

  const body = restoreContent(stored, codingOf(headers), sentSize, recorded.size, repair);
  // Bytes that are no text, where JSON was promised and no length bears them out, were decoded wrongly.
  if (
    body.state === "unconfirmed" &&
    body.bytes &&
    !repair.isExact &&
    headers.get("content-type")?.includes("json")
  )
    return noting("misdecoded-body", { ...body, state: "damaged" }, repair);
  return doubt && body.state === "whole" ? { ...body, state: doubt } : body;
}

function restoreContent(
  stored: Content,
  coding: string | undefined,
  sentSize: number | undefined,
  size: number | undefined,
  repair: Repair,
): Body {
  const length = Buffer.byteLength(stored);
  const declared = coding ? undefined : sentSize;
  const expected = declared ?? size;
  // A sender may wrap its body too, and then the length that it declares is that of the wrapping.
  const isAsSent = repair.isExact ? !coding : length === declared && !codingShownBy(stored);
  const isPlain =
    typeof stored === "string" &&
    length === stored.length &&
    /^\{"(?!type": ?"Buffer"|data": ?\[\d)/.test(stored) &&
    !HOLDER.test(stored);
  const inner = isAsSent || isPlain ? undefined : unwrap(stored, coding, expected);
  const content = inner ? inner.content : stored;
  if (content === undefined) return TOO_LONG;
  if (inner) repair.habits.push(...inner.habits);

  const wasCompressed = inner?.habits.includes("compressed-body") ?? false;
  if (coding && !wasCompressed && !isPlain && (isBinary(content) || STILL_PACKED.test(content as string)))
    return noting(lacksDecoderFor(coding) ? "zstd-body" : "opaque-body", toBody(content, "damaged"), repair);
  // Decompression fails on data that is not all there.
  const fits = wasCompressed || (expected !== undefined && (inner?.lengths ?? [length]).includes(expected));
  if (fits) return inspected(content, true, repair);
  if (expected === undefined) return inspected(content, !!coding && compressesTo(sentSize, content), repair);
  const restored = typeof content === "string" ? trimmedTo(expected, content, repair) : undefined;
  if (restored !== undefined) return inspected(restored, true, repair);
  // The recorder's count may be of the compressed bytes.
  return (coding && length > expected) || isCompressedLength(expected, content)
    ? inspected(content, false, repair)
    : ofOtherLength(content, expected, repair);
}

/** JSON shows by itself that it is whole. Other text that was stored decompressed has only the compressed length. */
function compressesTo(length: number | undefined, content: Content): boolean {
  if (length === undefined || typeof content !== "string" || JSON_START.test(content)) return false;
  return gzipSync(content).length === length;
}

/** Some clients, such as axios, take Content-Encoding away as they decompress, and leave the length. */
function isCompressedLength(length: number, content: Content): boolean {
  // Indentation makes a body longer too.
  if (typeof content !== "string" || !JSON_START.test(content) || JSON.stringify(parsed(content)) !== content)
    return false;
  const own = gzipSync(content).length;
  // A short body hardly shrinks, so only the very length tells it from one that was changed.
  const isFarShorter = length <= Buffer.byteLength(content) * (1 - COMPRESSORS_DIFFER);
  return isFarShorter
    ? Math.abs(own / length - 1) < COMPRESSORS_DIFFER
    : own === length && !hasSpellingOf(length, content);
}

function unwrap(
  stored: Content,
  coding: string | undefined,
  expected: number | undefined,
): Unwrapped | undefined {
  for (const inner of unwrappings(stored, coding)) {
    const { content, habits, lengths } = inner;
    // Without a Content-Encoding, compressed data may be a file that was sent as it is.
    const isCompressed = content === undefined || habits.includes("compressed-body");
    if (isCompressed && coding) return inner;
    if (content !== undefined && (isJson(content) || (!isCompressed && lengths.at(-1) === expected)))
      return inner;
  }
  return undefined;
}

/** Takes out what a recorder added, if that leaves the declared length. */
function trimmedTo(length: number, text: string, { habits }: Repair): string | undefined {
  const unpadded = [text.replace(/\r?\n$/, ""), text.trim()].find(
    (each) => Buffer.byteLength(each) === length,
  );
  const restored = unpadded ?? (isJson(text) ? compactedTo(length, text) : undefined);
  if (restored !== undefined) habits.push(unpadded === undefined ? "indented-body" : "padded-body");
  return restored;
}

/** For a body that no length speaks against. A recorder may have corrected the lengths, or dropped them. */
function inspected(content: Content, fits: boolean, repair: Repair): Body {
  const body = toBody(content, fits ? "whole" : "unconfirmed");
  if (typeof content !== "string") return body;
  const length = Buffer.byteLength(content);
  const isAscii = length === content.length;
  const spoilt = (habit: Habit, state: Body["state"]): Body =>
    noting(habit, { state, text: content }, repair);
  if (!isAscii && LONE_SURROGATE.test(content)) return spoilt("misdecoded-body", "damaged");
  if (repair.isExact) return body;

  const isClosed = content.startsWith("{") && content.endsWith("}");
  if (isPlaceholder(content)) return spoilt("absent-body", "damaged");
  // JSON in a JSON string or a serialised Buffer, with a length that fits: a logger's wrapping, or the sender's.
  if (/^"[[{]\\"/.test(content) || SERIALISED_BUFFER.test(content) || heldIn(content))
    return spoilt("rewritten-body", "damaged");
  if (!isClosed && !JSON_START.test(content))
    return /truncated\W*$/i.test(content.slice(-32)) ? spoilt("cut-body", "damaged") : body;
  // Parsing every body twice would be dear, so it takes a reason.
  const isAtLimit = isRound(length) || isRound(content.length);
  const isMarked = (!isClosed || content.includes("...") || content.includes("…")) && hasCutMarker(content);
  if ((isAtLimit || isMarked || (!fits && !isClosed)) && !isTooComplex(content) && !isJson(content))
    return spoilt("cut-body", "damaged");
  // The rules still read these, since a signature may show that the sender wrote them.
  if (masksIn(content).length > 0) return spoilt("masked-body", "unconfirmed");
  return !isAscii && isMisread(content) ? spoilt("misdecoded-body", "unconfirmed") : body;
}

function ofOtherLength(content: Content, expected: number, repair: Repair): Body {
  const spoilt = (habit: Habit): Body => noting(habit, toBody(content, "damaged"), repair);
  const isShorter = Buffer.byteLength(content) < expected;
  if (typeof content !== "string") return spoilt(isShorter ? "cut-body" : "rewritten-body");
  if (isPlaceholder(content)) return spoilt("absent-body");
  if (!isJson(content) && (isShorter || hasCutMarker(content))) return spoilt("cut-body");
  if (isMisread(content) || LONE_SURROGATE.test(content)) return spoilt("misdecoded-body");
  if (masksIn(content).length > 0) return spoilt("masked-body");
  return isJson(content) && hasSpellingOf(expected, content)
    ? noting("reserialised-body", toBody(content, "unconfirmed"), repair)
    : spoilt("rewritten-body");
}
