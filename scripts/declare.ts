// Writes the types of each entry as one file, with only what its exports reach.
import { writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { generateDtsBundle } from "dts-bundle-generator";

const ENTRIES = [
  ["index", "fixtures/library.ts"],
  ["contract", "verifier/contract.ts"],
] as const;

generateDtsBundle(
  ENTRIES.map(([, source]) => ({
    // Absolute, or an entry that the other imports is not found.
    filePath: resolve(source),
    output: { noBanner: true, exportReferencedTypes: false },
  })),
  // It skips the type check, which `npm run typecheck` makes.
  { preferredConfigPath: "scripts/tsconfig.declare.json" },
).forEach((types, index) => writeFileSync(`dist/${ENTRIES[index]![0]}.d.ts`, types));
