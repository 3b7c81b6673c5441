// The forms in which recorders store a body without losing any of it, and how each is undone.
import { unescape } from "node:querystring";
import { isTooComplex } from "../../base/json-text.js";
import { LIMITS } from "../../base/limits.js";
import { isObject, objectOf } from "../../base/members.js";
import { decodeUtf8, fromAnyBase64, parseJson } from "../../crypto/encodings.js";
import { decompress } from "../content-coding.js";
import type { Habit } from "../habits.js";

/** Text, or bytes that are not UTF-8. */
export type Content = string | Buffer;

/** A body with some wrappings taken off. */
export interface Unwrapped {
  /** Undefined if it expands past our limit. */
  readonly content: Content | undefined;
  readonly habits: readonly Habit[];
  /** In bytes, of each form on the way. A recorded length may describe any of them. */
  readonly lengths: readonly number[];
}

/** Such as a list of base64 chunks, of framed and compressed text that was JSON-encoded twice. */
const MOST_WRAPPINGS = 4;
/** A small body may always expand to this size. */
const LEAST_EXPANSION = 64 * 1024;
const MAGIC: Readonly<Record<string, string>> = { "1f8b": "gzip", "789c": "deflate", "28b5": "zstd" };

const ENTITIES: Readonly<Record<string, string>> = {
  quot: '"',
  amp: "&",
  lt: "<",
  gt: ">",
  "#34": '"',
  "#39": "'",
};
const CONTROLS: Readonly<Record<string, string>> = { n: "\n", r: "\r", t: "\t" };

/** As nginx and Python write bytes. */
function fromByteEscapes(text: string): Buffer {
  const byte = (_: string, hex?: string, other = ""): string =>
    hex ? String.fromCharCode(Number.parseInt(hex, 16)) : (CONTROLS[other] ?? other);
  return Buffer.from(
    Buffer.from(text)
      .toString("latin1")
      .replace(/\\(?:x([\da-f]{2})|(.))/gi, byte),
    "latin1",
  );
}

/** Loggers escape a body for their own format, and some exports forget to undo that. Each shows at the start of JSON. */
const ESCAPINGS: readonly (readonly [RegExp, (text: string) => Uint8Array | string | undefined])[] = [
  [/^\[?\{\\"/, (text): string | undefined => parseJson(`"${text}"`) as string | undefined],
  [/^\[?\{\s*\\x22/, fromByteEscapes],
  [/^b'.*'$/s, (text): Buffer => fromByteEscapes(text.slice(2, -1))],
  [/^%[57]B/i, unescape],
  [
    /^\[?\{&/,
    (text): string =>
      text.replace(/&(#?\w+);/g, (all, name: string) =>
        Object.hasOwn(ENTITIES, name) ? ENTITIES[name]! : all,
      ),
  ],
];

export function contentOf(bytes: Uint8Array): Content {
  return decodeUtf8(bytes) ?? Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
}

export function parsed(text: string): unknown {
  return isTooComplex(text) ? undefined : parseJson(text);
}

export function fromBase64Lines(text: string): Uint8Array | undefined {
  return fromAnyBase64(text.replace(/[\r\n]/g, ""));
}

function fromHexDigits(text: string): Uint8Array | undefined {
  return text.length % 2 === 0 && !/[^\da-f]/i.test(text) ? Buffer.from(text, "hex") : undefined;
}

/** RFC 9112 section 7.1. Undefined unless the last chunk is there. */
export function withoutFraming(content: Content): Buffer | undefined {
  const sizeLine = /^([\da-f]{1,8})(?:;[^\n]*)?\r?(?:\n|$)/i;
  if (!sizeLine.test(content.slice(0, 64).toString())) return undefined;
  const bytes = Buffer.from(content);
  const chunks: Buffer[] = [];
  for (let at = 0, line; (line = sizeLine.exec(bytes.toString("latin1", at, at + 64)));) {
    const [start, size] = [at + line[0].length, Number.parseInt(line[1]!, 16)];
    if (size === 0) return chunks.length > 0 ? Buffer.concat(chunks) : undefined;
    chunks.push(bytes.subarray(start, (at = start + size)));
    if (bytes[at] === 0x0d) at++;
    if (bytes[at++] !== 0x0a) break;
  }
  return undefined;
}

/** How Node serialises a Buffer, with its two members in either order. */
export const SERIALISED_BUFFER =
  /^\s*(?:\[\s*)?\{\s*(?:"type": ?"Buffer",\s*"data": ?\[|"data": ?\[[\d,\s]*\],\s*"type": ?"Buffer")/;

function fromBufferJson(value: unknown): Uint8Array | undefined {
  const { type, data } = (value ?? {}) as { type?: unknown; data?: unknown };
  return type === "Buffer" && Array.isArray(data) && data.every(Number.isInteger)
    ? Buffer.from(data)
    : undefined;
}

/** How an object starts that may hold a body: a cassette's, a log shipper's, or a framework's whole response. */
export const HOLDER =
  /^\{\s*"(?:string|encoding|statusCode|isBase64Encoded|headers|(?:body|message|text|raw)": ?"[[{]|status": ?\d)/;
const HOLDERS_NOTE = /^(encoding|status(Code)?|isBase64Encoded|(multiValueH|h)eaders)$/;

/** The body in such an object, if it has nothing else but notes on the reply. */
export function heldIn(content: string): string | undefined {
  const members = HOLDER.test(content) ? Object.entries(objectOf(parsed(content))) : [];
  const [held, other] = members.filter(([name]) => !HOLDERS_NOTE.test(name));
  if (!held || other) return undefined;
  const [name, value] = held;
  if (typeof value === "string")
    return name === "string" || typeof parsed(value) === "object" ? value : undefined;
  // A service may put its result beside a status, but hardly beside headers.
  return isObject(value) && members.some(([each]) => each === "headers") ? JSON.stringify(value) : undefined;
}

function* joinedChunks(chunks: readonly unknown[]): Generator<Uint8Array> {
  for (const read of [fromHexDigits, fromBase64Lines, (text: string): Buffer => Buffer.from(text)]) {
    const pieces = chunks.map((chunk) => (typeof chunk === "string" ? read(chunk) : fromBufferJson(chunk)));
    if (pieces.every((piece) => piece !== undefined)) yield Buffer.concat(pieces);
  }
}

/** Each way in which the content may be a wrapping of something else. */
function* innerForms(content: Content): Generator<readonly [Habit, Uint8Array | string | undefined]> {
  yield ["chunked-body", withoutFraming(content)];
  if (typeof content !== "string") return;
  if (content.startsWith("\ufeff")) yield ["padded-body", content.slice(1)];
  const value =
    /^\s*(?:"|\[\s*")/.test(content) || SERIALISED_BUFFER.test(content) ? parsed(content) : undefined;
  if (Array.isArray(value)) for (const joined of joinedChunks(value)) yield ["chunked-body", joined];
  else yield ["encoded-body", typeof value === "string" ? value : fromBufferJson(value)];

  yield ["encoded-body", heldIn(content)];
  for (const [start, undo] of ESCAPINGS) if (start.test(content)) yield ["encoded-body", undo(content)];
  if (/^[\w+/-]{3}/.test(content)) yield ["encoded-body", fromHexDigits(content) ?? fromBase64Lines(content)];
}

/** Compressed data that is very short, or was read as text, shows by its control characters. */
export function isBinary(content: Content): boolean {
  return typeof content !== "string" || [...content.slice(0, 64)].some((character) => character < "\t");
}

/** The Content-Encoding that these bytes show by their start. */
export function codingShownBy(content: Content): string | undefined {
  return typeof content === "string" ? undefined : MAGIC[content.toString("hex", 0, 2)];
}

/** What the content may stand for, the most unwrapped first. `coding` is the message's Content-Encoding. */
export function* unwrappings(content: Content, coding: string | undefined, depth = 0): Generator<Unwrapped> {
  if (depth === MOST_WRAPPINGS) return;
  const length = Buffer.byteLength(content);
  function* within(habit: Habit, inner: Content, innerCoding: string | undefined): Generator<Unwrapped> {
    for (const deeper of unwrappings(inner, innerCoding, depth + 1))
      yield {
        content: deeper.content,
        habits: [habit, ...deeper.habits],
        lengths: [length, ...deeper.lengths],
      };
    yield { content: inner, habits: [habit], lengths: [length, Buffer.byteLength(inner)] };
  }

  // Some recorders store compressed data with a character for each byte.
  const isByteString = typeof content === "string" && /^(?=.*[\x80-\xff])[\0-\xff]*$/s.test(content);
  const packed = isByteString ? Buffer.from(content, "latin1") : content;
  const applied = coding ?? codingShownBy(packed);

  if (applied && isBinary(packed)) {
    const most = Math.min(LIMITS.textBytes, Math.max(LEAST_EXPANSION, LIMITS.decompressedRatio * length));
    const sent = Buffer.from(packed);
    const plain = decompress(sent, applied, most);
    if (plain === "too-long") yield { content: undefined, habits: [], lengths: [] };
    else if (plain && plain !== sent) {
      const inner = contentOf(plain);
      yield { content: inner, habits: ["compressed-body"], lengths: [sent.length, plain.length] };
    }
  }
  for (const [habit, inner] of innerForms(content))
    if (inner?.length) yield* within(habit, typeof inner === "string" ? inner : contentOf(inner), coding);
}
