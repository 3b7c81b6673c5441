// Reads a HAR, HAR Lines or a bare document.
import { toExchange } from "./entry.js";
import { headLength, type CaptureItem, type Exchange, type InputSummary } from "./exchange.js";
import { inputError } from "./input-error.js";
import { LIMITS, MIB } from "./limits.js";
import { SourceMarks } from "./source-marks.js";
import type { PlainSource } from "./source.js";
import { CUT_MARK } from "./split/scanner.js";
import { Splitter, type Part } from "./split/splitter.js";

/** Few exchanges at a time, so that they are garbage before V8 takes them for long-lived. */
export const BATCH_BYTES = 32 * 1024;

/** The first `skip` entries are counted, and not yielded. */
export async function* readItems(
  source: PlainSource,
  input: number,
  skip = 0,
): AsyncGenerator<CaptureItem[], InputSummary> {
  const { name } = source;
  const batch: CaptureItem[] = [];
  let entries = 0;
  let unreadable = 0;
  const marks = new SourceMarks();
  const splitter = new Splitter(name, (part: Part) => {
    const recording = part.kind === "entry" ? marks.read(part.value, part.bytes > LIMITS.textBytes) : 0;
    const at = { input, recording, exchange: ++entries, line: part.line };
    const item =
      part.kind === "entry"
        ? toExchange(part.value, at, marks.isAsWritten)
        : ({ type: "document", at, text: part.text, value: part.value } as const);
    const isLarge = part.kind === "entry" && part.bytes > LIMITS.headBytes;
    if (isLarge && typeof item === "object" && item.type === "exchange") requireShortHead(name, item);
    if (item === "unreadable") unreadable++;
    else if (item !== "skipped" && entries > skip) batch.push(item);
  });

  source.ending = undefined;
  for await (const chunk of source.chunks()) {
    for (let at = 0; at < chunk.length; at += BATCH_BYTES) {
      splitter.push(chunk.subarray(at, at + BATCH_BYTES));
      if (batch.length > 0) yield batch.splice(0);
    }
  }
  const { sha256, cutShort } = await source.finish();
  const whole = splitter.end(cutShort);
  if (batch.length > 0) yield batch;
  return marks.addedTo({ sha256, entries, unreadable, cutShort: !whole });
}

/** Unlike a body, a URL or a header cannot be left unread: the rules would judge what is left of it. */
export function requireShortHead(name: string, exchange: Exchange): void {
  const { method, origin, path, query, headers, reply } = exchange;
  const texts = [method, origin + path + query, ...headers, ...(reply?.headers ?? [])].flat();
  if (headLength(exchange) <= LIMITS.headBytes && !texts.some((text) => text.includes(CUT_MARK))) return;
  const cause = `this entry's URL and headers are larger than the limit of ${LIMITS.headBytes / MIB} MiB`;
  throw inputError(name, exchange.at.line, cause, "limit-exceeded");
}
