// The formats besides HAR. The first that knows a file reads it, and what none knows is read as HAR or a bare document.
import { parseJson } from "../crypto/encodings.js";
import type { Format, ReadingOptions } from "./format.js";
import { startOf } from "./other-files.js";

export const PACKET_CAPTURE = "packet capture";
export const JSON_LOG = "log of JSON lines";
/** pcapng; and pcap in micro- or nanoseconds, in either byte order. */
const PACKET_MAGIC = /^(0a0d0d0a.{8}(1a2b3c4d|4d3c2b1a)|a1b2(c3d4|3c4d)|(d4c3|4d3c)b2a1)/;
const HAR_MARK = /"startedDateTime"\s*:|^\s*\{\s*"log"\s*:\s*\{\s*"(?:version|creator|entries|pages)"/;
const OBJECT_LINE = /^\{[ \t]*".*\}\s*$/s;
const LINES_TRIED = 20;

/** A map is for every input but a HAR or an indented document. Without one, it takes two lines to tell a log from a document. */
function isLog(head: Buffer, { map }: ReadingOptions): boolean {
  if (head.includes('"startedDateTime":')) return false;
  const text = new TextDecoder().decode(head).trim();
  if (HAR_MARK.test(text)) return false;
  if (map !== undefined) return !/^\{.*\n/s.test(text) || parseJson(text) === undefined;
  const lines = text.split("\n", LINES_TRIED);
  return (
    !text.startsWith("[") && lines.filter((line) => OBJECT_LINE.test(line) && parseJson(line)).length > 1
  );
}

export const FORMATS: readonly Format[] = [
  {
    name: "zip",
    sniff: (head) => /^504b(0304|0506)/.test(head.toString("hex", 0, 4)),
    load: async () => (await import("./playwright/zip.js")).readZip,
  },
  {
    name: "mitmproxy flows",
    sniff: (head) => /^\d{2,12}:\d\d?:[a-z_]{2}/.test(head.toString("latin1", 0, 32)),
    load: async () => (await import("./mitmproxy/flows.js")).readFlows,
  },
  {
    name: "Burp saved items",
    sniff: (head) =>
      /^(?=<)[^]*<(!DOCTYPE items\b|items (burpVersion|exportTime)=|items>\s*<item>\s*<time>)/.test(
        startOf(head),
      ),
    load: async () => (await import("./burp/items.js")).readBurp,
  },
  {
    name: PACKET_CAPTURE,
    sniff: (head) => PACKET_MAGIC.test(head.toString("hex", 0, 12)),
    load: async () => (await import("./packets/index.js")).readPackets,
  },
  // Last, since with a map it takes whatever is left.
  { name: JSON_LOG, sniff: isLog, load: async () => (await import("./log/index.js")).readLog },
];
