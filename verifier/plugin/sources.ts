// Finds what a plug-in is made of, so that a report's digest changes whenever its code does.
import { hash } from "node:crypto";
import { existsSync, realpathSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { attempt } from "../base/errors.js";
import { MIB } from "../base/limits.js";
import { readWhole } from "../formats/files/whole-file.js";

const MOST_BYTES = 16 * MIB;
/** One in a comment counts too, which does no harm. */
const SPECIFIER = /\b(?:from|import|require)\s*\(?\s*["'`]([^"'`\n]+)["'`]/g;
const PACKAGE = /^(?:@[\w.-]+\/)?\w[\w.-]*(?=\/|$)/;

/** A package stands for itself by its package.json. A report gives wireproof's own version. */
function fileNamed(specifier: string, importer: string): string | undefined {
  const { resolve } = createRequire(importer);
  const name = PACKAGE.exec(specifier)?.[0];
  if (name === "wireproof" || specifier.startsWith("node:")) return undefined;
  if (name)
    return resolve
      .paths(name)
      ?.map((folder) => join(folder, name, "package.json"))
      .find(existsSync);
  // If it is a true import, loading says what is missing.
  return attempt(() => resolve(specifier.startsWith("file:") ? fileURLToPath(specifier) : specifier));
}

/** By path, the SHA-256 of the file and of each that it imports, directly or not. */
export function sourcesOf(file: string): Map<string, string> {
  const path = existsSync(file) ? realpathSync(file) : file;
  const digests = new Map([[path, ""]]);
  for (const each of digests.keys()) {
    const bytes = readWhole(each === path ? file : each, MOST_BYTES);
    digests.set(each, hash("sha256", bytes));
    for (const [, specifier = ""] of each.endsWith(".json") ? [] : bytes.toString().matchAll(SPECIFIER)) {
      const imported = fileNamed(specifier, each);
      if (imported && !digests.has(imported)) digests.set(imported, "");
    }
  }
  return digests;
}
