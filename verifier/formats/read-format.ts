// Numbers what a format's reader finds, and makes exchanges of it.
import { isPreflight, toExchange } from "./entry.js";
import { bodyLength, type CaptureItem, type Exchange, type InputSummary, type Place } from "./exchange.js";
import type { Format, Found, Remarks } from "./format.js";
import { BATCH_BYTES, requireShortHead } from "./read-har.js";
import { restoreExchange } from "./repair/index.js";
import { SourceMarks } from "./source-marks.js";
import type { PlainSource } from "./source.js";

/** About what an exchange takes without its bodies. */
const HEAD_WEIGHT = 1024;

function exchangeOf(found: Found, at: Place, marks: SourceMarks): Exchange | "skipped" | "unreadable" {
  if ("harEntry" in found) return toExchange(found.harEntry, at, marks.isAsWritten);
  const { recorded } = found;
  if (typeof recorded === "string") return recorded;
  const exchange = restoreExchange(recorded, at);
  if (typeof exchange === "object" && isPreflight(exchange)) return "skipped";
  const isUsable = recorded.method !== "" && !Number.isNaN(new Date(recorded.start).getTime());
  return isUsable || exchange === "skipped" ? exchange : "unreadable";
}

export async function* readFormat(
  format: Format,
  source: PlainSource,
  input: number,
): AsyncGenerator<CaptureItem[], InputSummary> {
  const read = await format.load();
  const remarks: Remarks = { format: format.name, cutShort: false, notes: [], undecoded: [], counts: {} };
  const batch: CaptureItem[] = [];
  let [entries, weight] = [0, 0];
  const marks = new SourceMarks();
  source.ending = undefined;
  for await (const found of read(source, remarks)) {
    const { line = 1, locator } = found;
    const recording = "harEntry" in found ? marks.read(found.harEntry, false) : 0;
    const at = { input, recording, exchange: ++entries, line, ...(locator && { locator }) };
    const item = exchangeOf(found, at, marks);
    if (item === "unreadable") marks.noteUnreadable(at);
    if (typeof item === "string") continue;
    requireShortHead(source.name, item);
    batch.push(item);
    weight += HEAD_WEIGHT + bodyLength(item.body) + bodyLength(item.reply?.body);
    if (weight < BATCH_BYTES) continue;
    weight = 0;
    yield batch.splice(0);
  }
  if (batch.length > 0) yield batch;
  const { sha256, cutShort } = await source.finish();
  return marks.addedTo({ ...remarks, sha256, entries, cutShort: cutShort || remarks.cutShort });
}
