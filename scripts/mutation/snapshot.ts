// A private copy of the project with the mutants compiled in, and its commands and tests bundled.
import { execFileSync } from "node:child_process";
import { cpSync, existsSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { ES_BUILDS } from "../es-builds.js";
import { bundleTests } from "../test/bundle.js";
import { cached, digest, instrument, type Mutant } from "./mutants.js";

/** Returns the files that git does not ignore. The compiled schemas are copied too. */
export function copyProject(snapshot: string): string[] {
  const files = execFileSync("git", ["ls-files", "-z", "--cached", "--others", "--exclude-standard"])
    .toString()
    .split("\0")
    .filter(existsSync);
  const generated = files
    .filter((file) => file.endsWith(".schema.json"))
    .map((file) => file.replace(/json$/, "ts"));
  for (const file of [...files, ...generated.filter(existsSync)]) cpSync(file, join(snapshot, file));
  symlinkSync(resolve("node_modules"), join(snapshot, "node_modules"));
  return files;
}

export async function plantMutants(snapshot: string, files: string[]): Promise<Mutant[]> {
  const switchFile = join(snapshot, "scripts/mutation/switch.ts");
  writeFileSync(switchFile, readFileSync(switchFile, "utf8").replace("<snapshot>", snapshot));
  const header = `import { stryCov_9fa48, stryMutAct_9fa48 } from ${JSON.stringify(switchFile)};\n`;
  const all: Mutant[] = [];
  for (const file of files) {
    const source = readFileSync(join(snapshot, file), "utf8");
    const { code, mutants } = await cached(`source-${digest(file, source)}`, () => instrument(file, source));
    writeFileSync(join(snapshot, file), header + code);
    all.push(...mutants);
  }
  return all;
}

export const BUNDLED = "bundled";

export async function bundle(snapshot: string, tests: string[]): Promise<void> {
  // The build itself loads the contracts, with no mutant on.
  writeFileSync(join(snapshot, "orders.json"), "{}");
  execFileSync(process.execPath, ["--import=tsx", "scripts/bundle.ts"], { cwd: snapshot });
  await bundleTests(snapshot, join(snapshot, "scripts/mutation/tap.ts"), {
    entryPoints: tests,
    outdir: BUNDLED,
    external: ["esbuild", "libsodium-wrappers"],
    alias: ES_BUILDS,
    banner: {
      js: 'import { createRequire as bundleRequire } from "node:module"; const require = bundleRequire(import.meta.url);',
    },
  });
}
