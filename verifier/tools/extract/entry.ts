// Builds an entry anew from what the audit reads of one, so that nothing else of the source can slip through.
import type { Body, Exchange, HeaderMap } from "../../formats/exchange.js";
import { toBase64 } from "../../crypto/encodings.js";
import { harEntryOf, type HarEntry, type HarText } from "../record/har-entry.js";

/** With any digits finer than a millisecond, which may decide the order of two requests. */
function startTimeOf(start: number): string {
  const whole = Math.floor(start);
  const finer = start === whole ? "" : (start - whole).toFixed(6).slice(2);
  return new Date(whole).toISOString().replace("Z", `${finer}Z`);
}

function contentOf(
  { state, text, bytes, tooLong }: Body,
  headers: HeaderMap,
): { size: number; content: HarText } {
  // What is left of a compressed body cannot be searched for credentials.
  const isOpaque = state === "damaged" && (headers.get("content-encoding") ?? "identity") !== "identity";
  const kept = isOpaque
    ? { text: "" }
    : bytes
      ? { text: toBase64(bytes), encoding: "base64" as const }
      : { text };
  return {
    size: state === "whole" ? (bytes?.length ?? Buffer.byteLength(text)) : -1,
    content: {
      mimeType: headers.get("content-type") ?? "",
      ...kept,
      ...(state !== "whole" && { _doubt: tooLong ? "too-long" : state }),
    },
  };
}

export function entryOf(exchange: Exchange): HarEntry {
  const { start, end, method, origin, path, query, headers, body, reply, provoked, probe, habits } = exchange;
  const entry = harEntryOf({
    startedAt: start,
    durationMs: end === Infinity ? -1 : end - start,
    method,
    url: origin + path + query,
    headers,
    reply: reply && {
      status: reply.status,
      headers: reply.headers,
      decoded: true,
    },
    provoked,
  });
  entry.startedDateTime = startTimeOf(start);
  if (habits.length > 0) entry._wireproof = { ...entry._wireproof, habits };
  if (probe) entry._wireproof = { ...entry._wireproof, probe };

  const sent = contentOf(body, headers);
  entry.request.bodySize = sent.size;
  if (sent.size !== 0 || headers.has("content-type")) entry.request.postData = sent.content;
  if (reply) {
    const { size, content } = contentOf(reply.body, reply.headers);
    entry.response.content = { size, ...content };
    entry.response.bodySize = size === 0 ? 0 : -1;
  }
  return entry;
}
