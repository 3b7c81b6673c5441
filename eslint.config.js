import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import { createTypeScriptImportResolver } from "eslint-import-resolver-typescript";
import { importX } from "eslint-plugin-import-x";
import tseslint from "typescript-eslint";

/** What is in verifier/, lowest first. A layer imports only from those before it. docs/architecture.md explains them. */
const LAYERS = [
  ["base", "package-files.ts"],
  ["crypto"],
  ["capture"],
  ["files"],
  ["audit"],
  ["report"],
  ["kit"],
  ["contracts", "settings"],
  ["audit-options.ts", "audit.ts", "gate.ts", "render.ts", "constructions.ts"],
  ["drift", "live", "vectors"],
  ["extract", "inspect", "verify", "verify.ts"],
  ["index.ts"],
  ["cli"],
].map((names) => names.map((name) => `verifier/${name}`));

const zones = [
  ...LAYERS.slice(0, -1).map((target, index) => ({
    target,
    from: [...LAYERS.slice(index + 1).flat(), "fixtures"],
  })),
  { target: "verifier/contracts/happiness", from: "verifier/contracts/plaza" },
  { target: "verifier/contracts/plaza", from: "verifier/contracts/happiness" },
  { target: ["verifier", "fixtures"], from: ["scripts", "test"] },
  { target: "vectors/adapters", from: ["verifier", "fixtures"] },
];

export default defineConfig(
  { ignores: ["dist/", "coverage/", ".tap/", "**/*.schema.ts"] },
  js.configs.recommended,
  tseslint.configs.recommended,
  { rules: { "@typescript-eslint/no-unused-vars": ["error", { ignoreRestSiblings: true }] } },
  {
    files: ["**/*.ts"],
    ignores: ["test/**"],
    plugins: { "import-x": importX },
    settings: {
      "import-x/extensions": [".ts"],
      "import-x/parsers": { "@typescript-eslint/parser": [".ts"] },
      "import-x/ignore": ["node_modules", "\\.schema\\.ts$"],
      "import-x/resolver-next": [createTypeScriptImportResolver()],
    },
    rules: {
      "@typescript-eslint/explicit-function-return-type": ["error", { allowExpressions: true }],
      "import-x/no-restricted-paths": ["error", { zones }],
      "import-x/no-cycle": ["error", { ignoreExternal: true }],
      "import-x/no-duplicates": "error",
      "import-x/order": [
        "error",
        { groups: ["builtin", "external", "parent", "sibling", "index"], alphabetize: { order: "asc" } },
      ],
    },
  },
);
