import { createWriteStream, existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { deserialize, serialize } from "node:v8";
import type { Flaw, Signature, Subject } from "./subject.js";
import { unrelatedEntry } from "./unrelated.js";

export interface Shape {
  /** Signed exchanges. The unsigned ones that fall between them are extra. */
  readonly signed: number;
  /** The callers or channels that share them. */
  readonly units: number;
  /** Unrelated traffic fills the file up to this size. */
  readonly leastBytes?: number;
  readonly flaw?: Flaw;
}

interface Counts {
  readonly bytes: number;
  /** Those of the contract. */
  readonly exchanges: number;
  readonly unrelated: number;
  readonly signatures: number;
  /** Distinct encrypted messages. */
  readonly sealed: number;
}

export interface Capture extends Counts {
  readonly file: string;
  readonly keysFile: string;
  readSignatures(): Signature[];
}

async function generate(subject: Subject, shape: Shape, stem: string): Promise<Counts> {
  const { keys, specimens } = await subject.traffic(shape.units, shape.flaw);
  const bytesEach = (shape.leastBytes ?? 0) / shape.signed;
  const signatures: Signature[] = [];
  const sealed = new Set<string>();
  let [exchanges, unrelated, signed, bytes] = [0, 0, 0, 0];

  function line(entry: object): string {
    const text = (bytes === 0 ? "" : ",\n") + JSON.stringify(entry);
    bytes += Buffer.byteLength(text);
    return text;
  }

  async function* text(): AsyncGenerator<string> {
    yield '{"log":{"version":"1.2","creator":{"name":"wireproof-bench","version":"1"},"entries":[\n';
    for await (const specimen of specimens) {
      yield line(specimen.entry);
      exchanges++;
      signatures.push(...specimen.signatures);
      if (specimen.sealed !== undefined) sealed.add(specimen.sealed);
      if (specimen.signatures.length > 0) signed++;
      while (bytes < signed * bytesEach) yield line(unrelatedEntry(unrelated++, specimen.entry));
      if (signed === shape.signed) break;
    }
    yield "\n]}}\n";
  }

  await pipeline(text, createWriteStream(`${stem}.har`));
  writeFileSync(`${stem}.keys.json`, JSON.stringify(keys));
  writeFileSync(`${stem}.signatures`, serialize(signatures));
  const { size } = statSync(`${stem}.har`);
  return { bytes: size, exchanges, unrelated, signatures: signatures.length, sealed: sealed.size };
}

/** Generates a HAR file, unless the folder holds it already. */
export async function captureOf(subject: Subject, shape: Shape, folder: string): Promise<Capture> {
  const name = [subject.name, shape.signed, shape.units, shape.leastBytes ?? [], shape.flaw?.split(" ") ?? []]
    .flat()
    .join("-");
  const stem = join(folder, name);
  // Written last, so that an interrupted capture is not reused.
  const countsFile = `${stem}.counts.json`;
  if (!existsSync(countsFile)) {
    console.error(`generating ${name}.har`);
    writeFileSync(countsFile, JSON.stringify(await generate(subject, shape, stem)));
  }
  return {
    ...(JSON.parse(readFileSync(countsFile, "utf8")) as Counts),
    file: `${stem}.har`,
    keysFile: `${stem}.keys.json`,
    readSignatures: () => deserialize(readFileSync(`${stem}.signatures`)) as Signature[],
  };
}
