// Reads a HAR, HAR Lines or a bare document.
import { LIMITS, MIB } from "../base/limits.js";
import { toExchange } from "./entry.js";
import { bodyLength, headLength, type CaptureItem, type Exchange, type InputSummary } from "./exchange.js";
import { entryIn } from "./har.js";
import { limitError } from "./input-error.js";
import { attach, namesFiles } from "./playwright/attachments.js";
import { Folder } from "./playwright/folder.js";
import { SourceMarks } from "./source-marks.js";
import type { PlainSource } from "./source.js";
import { CUT_MARK } from "./split/scanner.js";
import { Splitter, type Part } from "./split/splitter.js";

/** Few exchanges at a time, so that they are garbage before V8 takes them for long-lived. */
export const BATCH_BYTES = 32 * 1024;

/** The first `skip` entries are counted, and not yielded. */
export async function* readHar(
  source: PlainSource,
  input: number,
  skip = 0,
): AsyncGenerator<CaptureItem[], InputSummary> {
  const { name } = source;
  const folder = new Folder((await source.stored.file())?.path);
  const marks = new SourceMarks();
  const parts: Part[] = [];
  const splitter = new Splitter(name, (part) => parts.push(part));
  let entries = 0;

  function itemOf(part: Part, entry: unknown): CaptureItem | "skipped" | "unreadable" {
    const recording = part.kind === "entry" ? marks.read(entry, part.bytes > LIMITS.textBytes) : 0;
    const at = { input, recording, exchange: ++entries, line: part.line };
    if (part.kind === "document") return { type: "document", at, text: part.text, value: part.value };
    const item = toExchange(entry, at, marks.isAsWritten);
    if (item === "unreadable") marks.noteUnreadable(at);
    if (part.bytes > LIMITS.headBytes && typeof item === "object") requireShortHead(name, item);
    return item;
  }

  async function* batches(): AsyncGenerator<CaptureItem[]> {
    const batch: CaptureItem[] = [];
    let attachedBytes = 0;
    for (const part of parts.splice(0)) {
      const entry = entryIn(part.value);
      const hasFiles = part.kind === "entry" && namesFiles(entry);
      if (hasFiles) await attach(entry, (file) => folder.read(file));
      const item = itemOf(part, entry);
      if (typeof item === "string" || entries <= skip) continue;
      batch.push(item);
      if (hasFiles && item.type === "exchange")
        attachedBytes += bodyLength(item.body) + bodyLength(item.reply?.body);
      if (attachedBytes < BATCH_BYTES) continue;
      attachedBytes = 0;
      yield batch.splice(0);
    }
    if (batch.length > 0) yield batch;
  }

  source.ending = undefined;
  for await (const chunk of source.chunks()) {
    for (let at = 0; at < chunk.length; at += BATCH_BYTES) {
      splitter.push(chunk.subarray(at, at + BATCH_BYTES));
      if (parts.length > 0) yield* batches();
    }
  }
  const { sha256, cutShort } = await source.finish();
  const whole = splitter.end(cutShort);
  yield* batches();
  const { attachments } = folder;
  return marks.addedTo({
    sha256,
    entries,
    cutShort: !whole,
    ...(attachments && { attachments }),
  });
}

/** Unlike a body, a URL or a header cannot be left unread: the rules would judge what is left of it. */
export function requireShortHead(name: string, exchange: Exchange): void {
  const { method, origin, path, query, headers, reply } = exchange;
  const texts = [method, origin + path + query, ...headers, ...(reply?.headers ?? [])].flat();
  if (headLength(exchange) <= LIMITS.headBytes && !texts.some((text) => text.includes(CUT_MARK))) return;
  const cause = `this entry's URL and headers are larger than the limit of ${LIMITS.headBytes / MIB} MiB`;
  const { line, locator } = exchange.at;
  throw limitError(locator ? `${name}, ${locator}` : name, cause, locator ? undefined : line);
}
