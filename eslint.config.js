import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import { createTypeScriptImportResolver } from "eslint-import-resolver-typescript";
import { importX } from "eslint-plugin-import-x";
import tseslint from "typescript-eslint";

/** What is in verifier/, lowest first. A layer imports only from those before it. docs/architecture.md explains them. */
const LAYERS = [
  ["base", "package-files.ts"],
  ["crypto"],
  ["formats"],
  ["core"],
  ["settings"],
  ["plugin"],
  ["contract.ts"],
  ["report/*", "report/!(gate|verify)/**", "report/gate/!(index.ts)"],
  ["contracts/common"],
  ["contracts/!(common)/**"],
  ["contracts/*.ts"],
  ["audit-options.ts"],
  ["audit.ts", "report/gate/index.ts"],
  ["report/verify"],
  ["tools"],
  ["library.ts"],
  ["index.ts", "worker.ts"],
  ["cli"],
].map((paths) => paths.map((path) => `verifier/${path}`));

const CONTRACT_NAMES = ["happiness", "plaza"];

/** Outside a contract's folder only these name it: the lists, the library's exports, and its own commands. */
const MAY_NAME_A_CONTRACT = [
  "contracts/*.ts",
  "{index,library}.ts",
  "cli/{keys-derive,probe,profile-learn,record}.ts",
];

/** A contract's own commands read and write files, so they alone may use formats/ and settings/. */
const CONTRACT_PROPER = [
  "verifier/contracts/*/!(library).ts",
  "verifier/contracts/*/!(learn|preimages|probe|sdk)/**/*.ts",
];
const ONLY_THE_INTERFACE =
  "A contract has only verifier/contract.ts, and the libraries in base/ and crypto/.";

const zones = [
  ...LAYERS.slice(0, -1).flatMap((target, index) =>
    [...LAYERS.slice(index + 1).flat(), "fixtures"].map((from) => ({ target, from })),
  ),
  {
    target: "plugins",
    from: "verifier",
    except: ["contract.ts", "base", "crypto"],
    message: ONLY_THE_INTERFACE,
  },
  {
    target: "verifier/contracts/*/**/*.ts",
    from: "verifier/{core,plugin,report}/**",
    message: ONLY_THE_INTERFACE,
  },
  {
    target: CONTRACT_PROPER,
    from: ["verifier/formats/**", "verifier/settings/!(*.schema.*)"],
    message: ONLY_THE_INTERFACE,
  },
  { target: ["verifier", "fixtures"], from: "plugins" },
  { target: ["verifier", "fixtures", "plugins"], from: ["scripts", "test"] },
  { target: "vectors/adapters", from: ["verifier", "fixtures"] },
];

/** A rule that compared times or places itself would state no premise, and a recorder could make it accuse. */
const ASK_THE_HISTORY = [
  "MemberExpression[computed=false][property.name=/^(start|end|date|clocks|startsEmpty)$/]",
  "ObjectPattern > Property[key.name=/^(start|end|date|clocks|startsEmpty)$/]",
  "MemberExpression[property.name=/^(input|recording)$/]:matches([object.name='at'], [object.property.name='at'])",
  "CallExpression[callee.name='recordingOf']",
].map((selector) => ({ selector, message: "Ask the History, whose answers carry their premises." }));

export default defineConfig(
  { ignores: ["dist/", "coverage/", ".tap/", "**/*.schema.ts", "test/contracts/plaza/sdks/*/"] },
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
  {
    files: ["verifier/**/*.ts"],
    ignores: MAY_NAME_A_CONTRACT.map((glob) => `verifier/${glob}`),
    rules: {
      "no-restricted-imports": [
        "error",
        {
          patterns: [
            { regex: `/(${CONTRACT_NAMES.join("|")})/`, message: "Use the list in contracts/index.ts." },
          ],
        },
      ],
    },
  },
  {
    files: ["verifier/contracts/*/rules/**/*.ts"],
    rules: { "no-restricted-syntax": ["error", ...ASK_THE_HISTORY] },
  },
);
