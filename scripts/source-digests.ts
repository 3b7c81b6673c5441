// Usage: tsx scripts/source-digests.ts CONTRACT-FILE
// Records a digest of each source of the contract NAME.json, so that the catalog holds none of its text.
import { readFileSync, writeFileSync } from "node:fs";
import { basename } from "node:path";
import { toJson } from "../verifier/base/inert.js";
import { digestSources } from "../verifier/contracts/common/drift/compare.js";

export function renderSourceDigests(contractText: string): string {
  return toJson(digestSources(JSON.parse(contractText) as object));
}

if (process.argv[1] === import.meta.filename) {
  const [contractFile] = process.argv.slice(2);
  if (contractFile) {
    const digests = renderSourceDigests(readFileSync(contractFile, "utf8"));
    writeFileSync(`verifier/contracts/${basename(contractFile, ".json")}/source-digests.json`, digests);
  } else {
    console.error("Name the contract's file, such as happiness.json.");
    process.exitCode = 2;
  }
}
