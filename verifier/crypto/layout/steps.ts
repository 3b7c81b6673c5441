// What may follow a `|`.
import { parseTime } from "../../base/time.js";
import { fromAnyBase64, fromHex, toBase64, toBase64url, toHex } from "../encodings.js";
import type { Primitives } from "../primitives.js";
import { INTEGERS, PREFIXES } from "./integers.js";
import { bytesOf, RawJson, textOf, type Value, type ValueType } from "./values.js";

export interface Step {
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

function onText(gives: ValueType, growth: number, change: (text: string) => Value | undefined): Step {
  const apply = (value: Value): Value | undefined => {
    const text = textOf(value);
    return text === undefined ? undefined : change(text);
  };
  return { gives, growth, apply };
}

function onTime(gives: ValueType, change: (epochMs: number) => Value): Step {
  const read = (text: string): Value | undefined => {
    const time = parseTime(text);
    return time === undefined ? undefined : change(time);
  };
  return { ...onText(gives, 0, read), takes: "time" };
}

function stepsOf<Each>(table: Readonly<Record<string, Each>>, step: (each: Each) => Step): [string, Step][] {
  return Object.entries(table).map(([name, each]) => [name, step(each)]);
}

export const STEPS: ReadonlyMap<string, Step> = new Map([
  ...Object.entries<Step>({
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
