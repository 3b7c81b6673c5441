// An HTTP message as Burp keeps it: in the form of HTTP/1.1, even if it travelled as HTTP/2.
import { LIMITS } from "../../base/limits.js";
import type { Header, HeaderMap } from "../exchange.js";
import type { RecordedBody } from "../repair/body.js";
import type { RecordedMessage } from "../repair/index.js";
import { withoutFraming } from "../repair/wrappings.js";
import type { Field } from "./xml.js";

/** Replies such as 100 Continue, which Burp keeps in front of the final one. */
const INTERIM = /^(?:HTTP\/[\d.]+ 1(?!01)\d\d[^\n]*\n(?:[^\r\n][^\n]*\n)*\r?\n)+/;
const LONGEST_INTERIM = 16 * 1024;
const CHUNK_SIZE = /^[\da-f]+(;[^\n]*)?\r?\n/i;

export interface Message extends RecordedMessage {
  /** The words of its first line. */
  readonly start: readonly string[];
  readonly headers: readonly Header[];
}

function headerOf(line: string): Header | undefined {
  const colon = line.indexOf(":", 1);
  if (colon < 0) return undefined;
  const unfolded = line.slice(colon + 1).replace(/\r?\n/g, "");
  return { name: line.slice(0, colon), value: unfolded.trim() };
}

function bodyOf(rest: Buffer, headers: HeaderMap, isExact: boolean): RecordedBody {
  if (rest.length > LIMITS.textBytes) return { content: undefined, doubt: "too-long" };
  const start = rest.toString("latin1", 0, 64);
  const isChunked = /chunked/i.test(headers.get("transfer-encoding") ?? "");
  if (isChunked && /^0+\r?\n/.test(start)) return { content: undefined, isEmpty: true };
  // A streamed reply is kept without its body.
  if (rest.length === 0)
    return { content: undefined, isEmpty: !isChunked && !headers.get("content-type")?.includes("json") };
  const content = isChunked && CHUNK_SIZE.test(start) ? withoutFraming(rest) : rest;
  if (!content) return { content: rest, doubt: "cut" };
  return { content, sentSize: isExact ? content.length : undefined };
}

/** Undefined if there is none, or its head has no end. */
export function messageIn(field: Field | undefined): Message | undefined {
  if (!field) return undefined;
  const all = Buffer.from(field.text, field.isBase64 ? "base64" : "latin1");
  const bytes = all.subarray(INTERIM.exec(all.toString("latin1", 0, LONGEST_INTERIM))?.[0].length);
  // A request that was typed or generated may end its lines with LF alone.
  const blank = /\r?\n\r?\n/.exec(bytes.toString("latin1"));
  if (!blank) return undefined;
  const [first = "", ...lines] = bytes.toString("utf8", 0, blank.index).split(/\r?\n(?![ \t])/);
  const rest = bytes.subarray(blank.index + blank[0].length);
  return {
    start: first.split(" "),
    headers: lines.flatMap((line) => headerOf(line) ?? []),
    // Without base64, an editor or git may have changed the line ends.
    body: (headers) => bodyOf(rest, headers, field.isBase64),
  };
}
