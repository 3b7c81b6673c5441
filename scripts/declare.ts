// Writes the types of each entry as one file, with only what its exports reach.
import { writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { generateDtsBundle } from "dts-bundle-generator";

const ENTRIES = ["index", "contract"];

generateDtsBundle(
  ENTRIES.map((name) => ({
    // Absolute, or an entry that the other imports is not found.
    filePath: resolve(`verifier/${name}.ts`),
    output: { noBanner: true, exportReferencedTypes: false },
  })),
  { preferredConfigPath: "tsconfig.json" },
).forEach((types, index) => writeFileSync(`dist/${ENTRIES[index]}.d.ts`, types));
