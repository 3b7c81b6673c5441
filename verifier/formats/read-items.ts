import { createHash } from "node:crypto";
import { toExchange } from "./entry.js";
import { headLength, type CaptureItem, type Exchange, type InputSummary } from "./exchange.js";
import { Gunzip } from "./gunzip.js";
import { inputError } from "./input-error.js";
import { LIMITS, MIB } from "./limits.js";
import { SourceMarks } from "./source-marks.js";
import { CUT_MARK } from "./split/scanner.js";
import { Splitter, type Part } from "./split/splitter.js";
import type { StoredBytes } from "./stored-bytes.js";

/** Few exchanges at a time, so that they are garbage before V8 takes them for long-lived. */
const BATCH_BYTES = 32 * 1024;
const GZIP_MAGIC = "\x1f\x8b";
const ZIP_MAGIC = "PK\x03\x04";

/** The first `skip` entries are counted, and not yielded. */
export async function* readItems(
  name: string,
  input: number,
  stored: StoredBytes,
  skip = 0,
): AsyncGenerator<CaptureItem[], InputSummary> {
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

  const hash = createHash("sha256");
  let gunzip: Gunzip | null | undefined;
  try {
    for await (const chunk of stored.chunks()) {
      hash.update(chunk);
      if (gunzip === undefined) gunzip = decompressorFor(name, chunk);
      for await (const plain of gunzip?.push(chunk) ?? [chunk]) {
        for (let at = 0; at < plain.length; at += BATCH_BYTES) {
          splitter.push(plain.subarray(at, at + BATCH_BYTES));
          if (batch.length > 0) yield batch.splice(0);
        }
      }
    }
    const { rest = [], cutShort = false } = (await gunzip?.end()) ?? {};
    for (const plain of rest) splitter.push(plain);
    const whole = splitter.end(cutShort);
    if (batch.length > 0) yield batch;
    return marks.addedTo({ sha256: hash.digest("hex"), entries, unreadable, cutShort: !whole });
  } finally {
    gunzip?.close();
  }
}

/** Unlike a body, a URL or a header cannot be left unread: the rules would judge what is left of it. */
function requireShortHead(name: string, exchange: Exchange): void {
  const { method, origin, path, query, headers, reply } = exchange;
  const texts = [method, origin + path + query, ...headers, ...(reply?.headers ?? [])].flat();
  if (headLength(exchange) <= LIMITS.headBytes && !texts.some((text) => text.includes(CUT_MARK))) return;
  const cause = `this entry's URL and headers are larger than the limit of ${LIMITS.headBytes / MIB} MiB`;
  throw inputError(name, exchange.at.line, cause, "limit-exceeded");
}

function decompressorFor(name: string, firstChunk: Buffer): Gunzip | null {
  const magic = firstChunk.toString("latin1", 0, ZIP_MAGIC.length);
  if (magic === ZIP_MAGIC)
    throw inputError(name, undefined, "is a zip archive; unpack it and give the HAR inside");
  return magic.startsWith(GZIP_MAGIC) ? new Gunzip(name) : null;
}
