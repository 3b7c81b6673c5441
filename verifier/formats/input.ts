import { availableParallelism } from "node:os";
import { MIB } from "../base/limits.js";
import type { CaptureItem, Input, InputSummary } from "./exchange.js";
import type { Format, ReadingOptions } from "./format.js";
import { FORMATS } from "./known-formats.js";
import { refuseOtherFile } from "./other-files.js";
import { readHar } from "./read-har.js";
import { PlainSource } from "./source.js";
import { bytesAtPath, bytesInMemory, type StoredBytes } from "./stored-bytes.js";

/** A path, "-" for standard input, or content in memory. */
export type InputSource = string | { name: string; content: string | Uint8Array };

/** A smaller file is read before a thread would have warmed up. */
const THREAD_FROM_BYTES = 16 * MIB;

/** Touches nothing until the input is read. `index` is its place among the audit's inputs. */
export function openInput(source: InputSource, index = 0, options: ReadingOptions = {}): Input {
  return inputOver(storedAt(source), index, options);
}

/** Opens the sources for the length of `work`. */
export async function withInputs<Result>(
  { inputs: sources, tlsKeys, map }: ReadingOptions & { readonly inputs: readonly InputSource[] },
  work: (inputs: Input[]) => Promise<Result>,
): Promise<Result> {
  const inputs = sources.map((source, index) => openInput(source, index, { tlsKeys, map }));
  try {
    return await work(inputs);
  } finally {
    await Promise.all(inputs.map((input) => input.close()));
  }
}

export interface NamedBytes {
  readonly name: string;
  readonly stored: StoredBytes;
}

export function storedAt(source: InputSource): NamedBytes {
  return typeof source === "string"
    ? { name: source, stored: bytesAtPath(source) }
    : { name: source.name, stored: bytesInMemory(source.content) };
}

async function formatOf(source: PlainSource): Promise<Format | undefined> {
  const head = await source.head();
  const format = FORMATS.find((each) => each.sniff(head, source.options));
  if (!format) refuseOtherFile(source.name, head);
  return format;
}

export function inputOver({ name, stored }: NamedBytes, index: number, options: ReadingOptions = {}): Input {
  const source = new PlainSource(name, stored, options);
  let sniffed: Promise<Format | undefined> | undefined;
  async function* read(): AsyncGenerator<CaptureItem[], InputSummary> {
    const format = await (sniffed ??= formatOf(source));
    if (format) return yield* (await import("./read-format.js")).readFormat(format, source, index);
    const file = await stored.file();
    let lastYielded = 0;
    if (file && file.size >= THREAD_FROM_BYTES && availableParallelism() > 1) {
      const { readOnThread } = await import("./thread/client.js");
      const end = yield* readOnThread({ name, index, path: file.path });
      if (typeof end !== "number") return end;
      lastYielded = end;
    }
    return yield* readHar(source, index, lastYielded);
  }
  return { name, read, close: () => source.close() };
}
