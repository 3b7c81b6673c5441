// Bundles the two commands and the library. Each import() becomes a chunk that loads only when it is needed.
import {
  copyFileSync,
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { basename, join, relative, resolve } from "node:path";
import { build, type OutputFile, type Plugin } from "esbuild";
import { CONTRACTS } from "../verifier/contracts/index.js";
import { RULES } from "../verifier/tools/record/allow-list.js";
import { ES_BUILDS } from "./es-builds.js";

const DIST = "dist";

const ENTRIES = {
  wireproof: "verifier/cli/main.ts",
  index: "fixtures/library.ts",
  contract: "verifier/contract.ts",
  "wireproof-worker": "verifier/worker.ts",
  "wireproof-fixture": "fixtures/cli.ts",
};

const AUDITS: Record<string, string> = { wireproof: "verifier/cli/audit.ts", index: "verifier/index.ts" };

// Commander is CommonJS, and calls require() for Node's own modules.
const PROVIDE_REQUIRE =
  'import { createRequire as bundleRequire } from "node:module"; const require = bundleRequire(import.meta.url);';

/**
 * esbuild makes a chunk for each set of import()s that share some code, which would cut an audit into a hundred files.
 * Here every import() of our own also brings the audit, so all share it alike, and it stays in one piece.
 */
const auditInOnePiece = (entry: string): Plugin => ({
  name: "audit-in-one-piece",
  setup(plugin) {
    const audit = JSON.stringify(resolve(entry));
    plugin.onResolve({ filter: /^\./ }, ({ kind, path, resolveDir }) =>
      kind === "dynamic-import"
        ? { namespace: "lazy", path: relative(".", join(resolveDir, path)) }
        : undefined,
    );
    plugin.onLoad({ filter: /./, namespace: "lazy" }, ({ path }) => ({
      contents: `import ${audit}; export * from ${JSON.stringify(resolve(path))};`,
      resolveDir: ".",
    }));
  },
});

/** One build for each entry, so that a command starts from few files and holds no other entry's code. */
async function bundle(name: string, entry: string): Promise<OutputFile[]> {
  const { outputFiles } = await build({
    entryPoints: { [name]: entry },
    outdir: DIST,
    chunkNames: `${name}.[name].[hash]`,
    bundle: true,
    splitting: true,
    format: "esm",
    platform: "node",
    target: "node20.19",
    alias: ES_BUILDS,
    // It starts its threads from files of its own.
    external: ["tinypool"],
    banner: { js: PROVIDE_REQUIRE },
    // A small audit spends a fifth of its time compiling.
    minifyWhitespace: true,
    lineLimit: 400,
    plugins: name in AUDITS ? [auditInOnePiece(AUDITS[name]!)] : [],
    write: false,
  });
  return outputFiles;
}

/** One CommonJS file for each: --require takes no other kind and, unlike --import, reaches every worker thread. */
async function bundleScripts(): Promise<OutputFile[]> {
  const { outputFiles } = await build({
    entryPoints: {
      preload: "verifier/tools/record/preload/main.ts",
      "sdk-search": "verifier/contracts/plaza/sdk/child/main.ts",
    },
    outdir: DIST,
    outExtension: { ".js": ".cjs" },
    bundle: true,
    platform: "node",
    target: "node20.19",
    write: false,
  });
  return outputFiles;
}

/** One file for each, so that its digest covers all of it. It takes the interface from the package, as any other does. */
async function bundlePlugins(): Promise<OutputFile[]> {
  const names = existsSync("plugins") ? readdirSync("plugins") : [];
  const { outputFiles } = await build({
    entryPoints: Object.fromEntries(names.map((name) => [name, `plugins/${name}/index.ts`])),
    outdir: join(DIST, "plugins"),
    bundle: true,
    format: "esm",
    platform: "node",
    target: "node20.19",
    plugins: [
      {
        name: "interface",
        setup: ({ onResolve }) =>
          onResolve({ filter: /\/verifier\/contract\.js$/ }, () => ({
            path: "../contract.js",
            external: true,
          })),
      },
    ],
    write: false,
  });
  return outputFiles;
}

/** The addon is one file that a user may copy, so the rules go into its text. */
function addonText(): string {
  const origins = CONTRACTS.flatMap((contract) => contract.origins);
  const rules = JSON.stringify({ ...RULES, origins }, (_, value: unknown) =>
    value instanceof RegExp ? { source: value.source, flags: value.flags } : value,
  );
  const source = readFileSync("verifier/tools/record/mitmproxy-addon.py", "utf8");
  return source.replace('"RULES_AS_JSON"', () => JSON.stringify(rules));
}

/** esbuild leaves these in patterns, and a single one makes V8 hold the whole file at two bytes a character. */
function inAscii(code: string): string {
  return code.replace(/[^\0-\x7f]/g, (each) => `\\u${each.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** By renaming, so that a command which starts during a build never reads half a file. */
function install({ path, text }: OutputFile): void {
  const draft = `${path}.${process.pid}.tmp`;
  writeFileSync(draft, inAscii(text), { mode: text.startsWith("#!") ? 0o755 : 0o644 });
  renameSync(draft, path);
}

function removeStaleChunks(name: string, files: OutputFile[]): void {
  const fresh = new Set(files.map(({ path }) => basename(path)));
  for (const file of readdirSync(DIST)) {
    const isStale = file.startsWith(`${name}.`) && file.endsWith(".js") && !fresh.has(file);
    if (isStale) rmSync(join(DIST, file), { force: true });
  }
}

mkdirSync(join(DIST, "plugins"), { recursive: true });
writeFileSync(join(DIST, "mitmproxy-addon.py"), addonText());
copyFileSync("fixtures/plaza/profile.yaml", join(DIST, "profile.yaml"));
cpSync("verifier/report/html/page", join(DIST, "page"), { recursive: true });
[...(await bundleScripts()), ...(await bundlePlugins())].forEach(install);
for (const [name, entry] of Object.entries(ENTRIES)) {
  const files = await bundle(name, entry);
  // esbuild lists an entry before its chunks, and the chunks must be there first.
  files.toReversed().forEach(install);
  removeStaleChunks(name, files);
}
