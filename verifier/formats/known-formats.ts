// The formats besides HAR. The first that knows a file reads it, and what none knows is read as HAR or a bare document.
import type { Format } from "./format.js";
import { startOf } from "./other-files.js";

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
    sniff: (head) => /^(?=<)[^]*<(!DOCTYPE items\b|items (burpVersion|exportTime)=)/.test(startOf(head)),
    load: async () => (await import("./burp/items.js")).readBurp,
  },
];
