// Writes the library's types as one file, with only what its exports reach.
import { writeFileSync } from "node:fs";
import { generateDtsBundle } from "dts-bundle-generator";

const [types] = generateDtsBundle([
  { filePath: "verifier/index.ts", output: { noBanner: true, exportReferencedTypes: false } },
]);
writeFileSync("dist/index.d.ts", types!);
