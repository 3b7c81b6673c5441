// What may follow a `|`.
import { parseTime } from "../../../base/time.js";
import { fromAnyBase64, fromHex, toBase64, toBase64url, toHex } from "../../../crypto/encodings.js";
import type { Primitives } from "../../../crypto/primitives.js";
import { bytesOf, RawJson, textOf, type Value, type ValueType } from "./values.js";

// Ways to write a whole number. Each gives undefined for a number that it cannot hold.
type Writer = (number: number) => Uint8Array | undefined;

function bigEndian(width: number): Writer {
  return (number) =>
    number < 256 ** width ? Buffer.from(number.toString(16).padStart(width * 2, "0"), "hex") : undefined;
}

function littleEndian(width: number): Writer {
  return (number) => bigEndian(width)(number)?.reverse();
}

function digits(radix: number, width: number, ending = ""): Writer {
  return (number) => Buffer.from(number.toString(radix).padStart(width, "0") + ending);
}

/** Unsigned LEB128, as in Protocol Buffers. */
function varint(number: number): Uint8Array {
  const bytes: number[] = [];
  for (; number >= 128; number = Math.floor(number / 128)) bytes.push((number % 128) + 128);
  return Uint8Array.of(...bytes, number);
}

/** A number below `inline` is added to `base`. A larger one follows the tag of the least width that holds it. */
function tagged(base: number, inline: number, firstTag: number): Writer {
  return (number) => {
    if (number < inline) return Uint8Array.of(base + number);
    const rank = [1, 2, 4, 8].findIndex((width) => number < 256 ** width);
    return Uint8Array.of(firstTag + rank, ...bigEndian(2 ** rank)(number)!);
  };
}

/** RFC 8949, section 3. */
function cborHead(majorType: number): Writer {
  return tagged(majorType * 32, 24, majorType * 32 + 24);
}

function double(number: number): Uint8Array {
  const bytes = Buffer.alloc(8);
  bytes.writeDoubleBE(number);
  return bytes;
}

const PLAIN: Record<string, Writer> = {
  u64be: bigEndian(8),
  u64le: littleEndian(8),
  u32be: bigEndian(4),
  u32le: littleEndian(4),
  u24be: bigEndian(3),
  u16be: bigEndian(2),
  u16le: littleEndian(2),
  varint,
  u8: bigEndian(1),
};

export const INTEGERS: Readonly<Record<string, Writer>> = {
  ...PLAIN,
  cbor: cborHead(0),
  msgpack: tagged(0, 128, 0xcc),
  f64be: double,
};

/** What goes before a value to give its length in bytes. */
export const PREFIXES: Readonly<Record<string, Writer>> = Object.fromEntries(
  Object.entries({
    "cbor-text": cborHead(3),
    "cbor-bytes": cborHead(2),
    "msgpack-text": tagged(0xa0, 32, 0xd9),
    "msgpack-bytes": tagged(0, 0, 0xc4),
    ...PLAIN,
    hex8: digits(16, 8),
    hex4: digits(16, 4),
    colon: digits(10, 1, ":"),
    space: digits(10, 1, " "),
    decimal: digits(10, 1),
  }).map(([name, write]) => [`prefix-${name}`, write]),
);

interface Transform {
  /** Any value, when absent. */
  readonly takes?: ValueType;
  readonly gives: ValueType;
  /** The output's size as a multiple of the input's. 0 when it is small whatever the input. */
  readonly growth: number;
  apply(value: Value, crypto: Primitives): Value | undefined;
}

/** Ways to write bytes as text, the usual ones first. */
export const TEXT_ENCODINGS: Readonly<Record<string, (bytes: Uint8Array) => string>> = {
  hex: toHex,
  base64url: toBase64url,
  base64: toBase64,
  "upper-hex": (bytes) => toHex(bytes).toUpperCase(),
  "base64url-padded": (bytes) => toBase64(bytes).replaceAll("+", "-").replaceAll("/", "_"),
  "base64-unpadded": (bytes) => toBase64(bytes).replaceAll("=", ""),
};

function onText(gives: ValueType, growth: number, change: (text: string) => Value | undefined): Transform {
  const apply = (value: Value): Value | undefined => {
    const text = textOf(value);
    return text === undefined ? undefined : change(text);
  };
  return { gives, growth, apply };
}

function onTime(gives: ValueType, change: (epochMs: number) => Value): Transform {
  const read = (text: string): Value | undefined => {
    const time = parseTime(text);
    return time === undefined ? undefined : change(time);
  };
  return { ...onText(gives, 0, read), takes: "time" };
}

function stepsOf<Each>(
  table: Readonly<Record<string, Each>>,
  step: (each: Each) => Transform,
): [string, Transform][] {
  return Object.entries(table).map(([name, each]) => [name, step(each)]);
}

export const STEPS: ReadonlyMap<string, Transform> = new Map([
  ...Object.entries<Transform>({
    uuid: { ...onText("bytes", 0, (text) => fromHex(text.toLowerCase().replaceAll("-", ""))), takes: "uuid" },
    lower: { ...onText("uuid", 1, (text) => text.toLowerCase()), takes: "uuid" },
    decode: { ...onText("bytes", 1, fromAnyBase64), takes: "base64url" },
    seconds: onTime("number", (time) => Math.floor(time / 1000)),
    millis: onTime("number", Math.floor),
    micros: onTime("number", (time) => Math.round(time * 1000)),
    iso: onTime("text", (time) => new Date(time).toISOString()),
    decimal: { ...onText("text", 0, (text) => text), takes: "number" },
    length: { gives: "number", growth: 0, apply: (value) => bytesOf(value).length },
    sha256: { gives: "bytes", growth: 0, apply: (value, crypto) => crypto.sha256(bytesOf(value)) },
    json: onText("text", 2, (text) => JSON.stringify(text)),
    raw: onText("text", 1, (text) => new RawJson(text)),
    percent: onText("text", 3, (text) => encodeURIComponent(Buffer.from(text).toString())),
    netstring: {
      gives: "bytes",
      growth: 1,
      apply: (value) => Buffer.concat([`${bytesOf(value).length}:`, value, ","].map(bytesOf)),
    },
  }),
  ...stepsOf(TEXT_ENCODINGS, (encode) => ({
    gives: "text",
    growth: 2,
    apply: (value) => encode(bytesOf(value)),
  })),
  ...stepsOf(INTEGERS, (write) => ({
    takes: "number",
    gives: "bytes",
    growth: 0,
    apply: (value) => (Number.isSafeInteger(value) && Number(value) >= 0 ? write(Number(value)) : undefined),
  })),
  ...stepsOf(PREFIXES, (write) => ({
    gives: "bytes",
    growth: 1,
    apply(value): Value | undefined {
      const bytes = bytesOf(value);
      const prefix = write(bytes.length);
      return prefix && Buffer.concat([prefix, bytes]);
    },
  })),
]);
