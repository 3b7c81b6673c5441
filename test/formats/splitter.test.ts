import { deepStrictEqual, equal, match } from "node:assert/strict";
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import t from "tap";
import { JsonScanner, wasCut } from "../../verifier/formats/split/scanner.js";
import { Splitter } from "../../verifier/formats/split/splitter.js";
import { entry, har, harLines, read } from "./support.js";

const awkward = fc.string({ unit: fc.constantFrom(...'"\\{}[],:\n aé😀\ufeff'), maxLength: 90, size: "max" });
const entries = fc.array(
  fc.tuple(awkward, fc.jsonValue({ maxDepth: 2 })).map(([comment, _extra]) => entry({ comment, _extra })),
  { minLength: 1, maxLength: 4 },
);
const format = fc.constantFrom(
  (list) => har(list),
  (list) => `\ufeff${har(list, "\t").replaceAll("\n", "\r\n")}`,
  (list) =>
    JSON.stringify({ a: { entries: [1] }, log: { pages: [{ entries: [] }], entries: list }, z: [] }, null, 1),
  (list) => harLines(list).trimEnd(),
  (list) => `\n${harLines(list).replaceAll("\n", "\r\n\r\n")}`,
);

function split(bytes, size) {
  const parts = [];
  const splitter = new Splitter("in.har", (part) => parts.push(part));
  for (let at = 0; at < bytes.length; at += size) splitter.push(bytes.subarray(at, at + size));
  equal(splitter.end(), true);
  return parts;
}

t.test("any formatting and chunking gives the same entries", async (t) => {
  const property = fc.property(entries, format, fc.integer({ min: 1, max: 200 }), (list, write, size) => {
    const bytes = Buffer.from(write(list));
    const parts = split(bytes, size);
    equal(JSON.stringify(parts.map((part) => part.value)), JSON.stringify(list));
    deepStrictEqual(parts, split(bytes, bytes.length));
  });
  t.doesNotThrow(() => fc.assert(property, { seed: 2, numRuns: 300 }));
});

t.test("any truncation gives a prefix and says so", async (t) => {
  const property = fc.asyncProperty(
    entries,
    format,
    fc.boolean(),
    fc.nat(999),
    async (list, write, zip, share) => {
      const text = write(list);
      const bytes = zip ? gzipSync(text) : Buffer.from(text);
      const kept = bytes.subarray(0, 4 + Math.floor(((bytes.length - 4) * share) / 1000));
      const { items } = await read(bytes);
      const cut = await read(kept).catch((error) => error);
      if (cut instanceof Error) return match(cut.message, /^in\.har(:\d+)?: is cut short before its first/);
      deepStrictEqual(cut.items, items.slice(0, cut.items.length));
      // HAR Lines that stops between two lines is a whole file.
      const isLines = !zip && text.trimStart().startsWith('{"started');
      const betweenLines =
        isLines && /[\r\n]/.test(bytes.toString("latin1", kept.length - 1, kept.length + 1));
      equal(cut.cutShort, !betweenLines);
    },
  );
  await t.resolves(fc.assert(property, { seed: 3, numRuns: 500 }));
});

t.test(
  "an entry that holds entries, nests too deeply or is no UTF-8 is read exactly among its like",
  async (t) => {
    const around = (odd) => [entry(), entry(), odd, entry(), entry()];
    const nested = around(entry({ _hops: [entry(), entry()] }));
    t.same(
      split(Buffer.from(har(nested)), Infinity).map(({ value }) => value),
      nested,
    );
    const text = harLines(around(entry({ comment: "ODD" })));
    const deep = (levels) => text.replace('"ODD"', "[".repeat(levels) + "]".repeat(levels));
    t.equal((await read(deep(511))).entries, 5);
    await t.rejects(read(deep(512)), { code: "limit-exceeded", message: /^in.har:3: / });
    await t.rejects(read(Buffer.from(text.replace("ODD", "\xff"), "latin1")), {
      message: "in.har:3: is not valid UTF-8",
    });
  },
);

t.test("exactly the strings past the limit are cut, wherever the chunks and the escapes fall", async (t) => {
  const LONGEST = 60;
  const property = fc.property(fc.array(awkward), fc.integer({ min: 1, max: 200 }), (texts, size) => {
    const bytes = Buffer.from(JSON.stringify(texts));
    const scanner = new JsonScanner(2, LONGEST);
    for (let at = 0; at < bytes.length; at += size) {
      scanner.push(bytes.subarray(at, at + size));
      equal(scanner.scan(false), at + size < bytes.length ? "hungry" : "closed");
    }
    equal(scanner.scanned.length + scanner.cutBytes, bytes.length);
    deepStrictEqual(
      JSON.parse(scanner.scanned.toString()).map((text) => (wasCut(text) ? null : text)),
      texts.map((text) => (Buffer.byteLength(JSON.stringify(text)) - 2 > LONGEST ? null : text)),
    );
  });
  t.doesNotThrow(() => fc.assert(property, { seed: 4, numRuns: 500 }));
});
