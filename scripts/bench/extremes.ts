// The entries that cost the most memory and are still within the limits.
import { createWriteStream, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import type { HarEntry } from "../../fixtures/har.js";
import { LIMITS, MIB } from "../../verifier/base/limits.js";
import type { Subject } from "./subject.js";

export interface Extreme {
  readonly name: string;
  enlarge(entry: HarEntry): object;
}

/** Several in a row, since one's garbage may still be there when the next is read. */
const ENTRIES = 6;
/** Left for what the entry held already. */
const SPARE = 10_000;

/** Names that differ, because V8 keeps a shape for each. Each object counts as two values. */
function tinyObjects(values: number): object[] {
  return Array.from({ length: (values - SPARE) / 2 }, (_, index) => ({ [`n${index}`]: index }));
}

/** One character outside Latin-1 doubles a string's size in memory. */
function longText(unit: string, bytes: number): string {
  const written = JSON.stringify(JSON.stringify(unit)).length - JSON.stringify('""').length;
  return `€${unit.repeat((bytes - 10 * SPARE) / written)}`;
}

/** Adds a member to the request's body and to the reply's. */
function withMember({ request, response, ...rest }: HarEntry, extra: unknown, encoding?: "base64"): object {
  const grown = (text = ""): object => {
    const json = JSON.stringify({ ...(JSON.parse(text || "{}") as object), extra });
    return { mimeType: "application/json", text: Buffer.from(json).toString(encoding), encoding };
  };
  const unsized = ({ headers }: Pick<HarEntry["request"], "headers">): object => ({
    headers: headers.filter(({ name }) => name.toLowerCase() !== "content-length"),
    bodySize: -1,
  });
  return {
    ...rest,
    request: { ...request, ...unsized(request), postData: grown(request.postData?.text) },
    response: { ...response, ...unsized(response), content: grown(response.content.text) },
  };
}

export const EXTREMES: readonly Extreme[] = [
  { name: "tiny values in bodies", enlarge: (entry) => withMember(entry, tinyObjects(LIMITS.bodyValues)) },
  { name: "long bodies", enlarge: (entry) => withMember(entry, longText("a", LIMITS.textBytes)) },
  { name: "bodies of escapes", enlarge: (entry) => withMember(entry, longText("\n%+", LIMITS.textBytes)) },
  {
    name: "base64 bodies",
    enlarge: (entry) => withMember(entry, longText("a", LIMITS.textBytes * 0.75), "base64"),
  },
  {
    name: "many headers",
    enlarge({ request, ...rest }) {
      const length = (LIMITS.entryValues - SPARE) / 3;
      const more = Array.from({ length }, (_, index) => ({ name: `h${index}`, value: "" }));
      return { ...rest, request: { ...request, headers: [...request.headers, ...more] } };
    },
  },
  {
    name: "every limit at once",
    enlarge: (entry) => ({
      ...withMember(entry, [tinyObjects(LIMITS.bodyValues), longText("a", LIMITS.textBytes - MIB)]),
      _values: tinyObjects(LIMITS.entryValues),
      _text: longText("a", LIMITS.entryBytes - 2 * LIMITS.textBytes - 3 * MIB),
    }),
  },
  {
    name: "videos of 100 MB",
    enlarge: (entry) => ({
      ...entry,
      response: { ...entry.response, content: { text: "A".repeat(100e6), encoding: "base64" } },
    }),
  },
];

/** Each overwrites the last, as together they would take gigabytes. */
export async function writeExtreme(
  subject: Subject,
  extreme: Extreme,
  folder: string,
): Promise<{ file: string; keysFile: string }> {
  const { keys, specimens } = await subject.traffic(1);
  const [file, keysFile] = [join(folder, "extreme.jsonl"), join(folder, "extreme.keys.json")];
  async function* lines(): AsyncGenerator<string> {
    let count = 0;
    for await (const { entry } of specimens) {
      yield `${JSON.stringify(extreme.enlarge(entry))}\n`;
      if (++count === ENTRIES) break;
    }
  }
  await pipeline(lines, createWriteStream(file));
  writeFileSync(keysFile, JSON.stringify(keys));
  return { file, keysFile };
}
