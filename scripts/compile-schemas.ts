// Turns each NAME.schema.json into NAME.schema.ts: its types and a ready validator, so start-up compiles nothing.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { Ajv } from "ajv";
import standalone from "ajv/dist/standalone/index.js";
import { compile, type JSONSchema } from "json-schema-to-typescript";

const ROOTS = ["verifier", "reports", "policies", "vectors", "fixtures"];

function validatorSource(schema: JSONSchema, typeName: string): string {
  const ajv = new Ajv({
    allErrors: true,
    verbose: true,
    allowUnionTypes: true,
    discriminator: true,
    strictTypes: false,
    keywords: ["tsType"],
    code: { source: true, esm: true },
  });
  const imports = new Set<string>();
  // Ajv's ESM output still calls require() for its run-time helpers.
  const code = standalone
    .default(ajv, ajv.compile(schema))
    .replace(/require\("ajv\/dist\/runtime\/(\w+)"\)/g, (_, helper: string) => {
      imports.add(`import ${helper} from "ajv/dist/runtime/${helper}.js";`);
      return helper;
    })
    .replace("export const validate =", `export const validate: ValidateFunction<${typeName}> =`);
  return ['import type { ValidateFunction } from "ajv";', ...imports, code].join("\n");
}

async function compileSchema(path: string): Promise<void> {
  const schema = JSON.parse(readFileSync(path, "utf8")) as JSONSchema & { title: string };
  const types = await compile(structuredClone(schema), schema.title, {
    bannerComment: `// @ts-nocheck\n// Generated from ${basename(path)} by \`npm run schemas\`.`,
    format: false,
    ignoreMinAndMaxItems: true,
  });
  writeFileSync(path.replace(/\.json$/, ".ts"), `${types}\n${validatorSource(schema, schema.title)}\n`);
}

for (const root of ROOTS) {
  for (const file of readdirSync(root, { recursive: true, encoding: "utf8" })) {
    if (file.endsWith(".schema.json")) await compileSchema(join(root, file));
  }
}
