import { createWriteStream, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import type { Signature, Subject } from "./subject.js";

export interface Capture {
  readonly file: string;
  readonly keysFile: string;
  readonly bytes: number;
  readonly exchanges: number;
  readonly signatures: readonly Signature[];
  /** Distinct encrypted messages. */
  readonly sealed: number;
}

/** Writes a HAR with exactly `size` signed exchanges, and the unsigned ones that fall between them. */
export async function writeCapture(subject: Subject, size: number, folder: string): Promise<Capture> {
  const file = join(folder, `${subject.name}.har`);
  const keysFile = join(folder, `${subject.name}-keys.json`);
  const { keys, specimens } = subject.traffic();
  const signatures: Signature[] = [];
  const sealed = new Set<string>();
  let exchanges = 0;
  let signed = 0;

  async function* text(): AsyncGenerator<string> {
    yield '{"log":{"version":"1.2","creator":{"name":"wireproof-bench","version":"1"},"entries":[\n';
    for await (const specimen of specimens) {
      yield (exchanges++ === 0 ? "" : ",\n") + JSON.stringify(specimen.entry);
      signatures.push(...specimen.signatures);
      if (specimen.sealed !== undefined) sealed.add(specimen.sealed);
      if (specimen.signatures.length > 0 && ++signed === size) break;
    }
    yield "\n]}}\n";
  }

  await pipeline(text, createWriteStream(file));
  writeFileSync(keysFile, JSON.stringify(keys));
  return { file, keysFile, bytes: statSync(file).size, exchanges, signatures, sealed: sealed.size };
}
