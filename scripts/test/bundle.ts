// Compiles tests together, so that they share their modules and need no loader.
import { readFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { build, type BuildOptions, type Plugin } from "esbuild";

/** The tests get the module `standIn` when they import "tap". */
export async function bundleTests(root: string, standIn: string, options: BuildOptions): Promise<void> {
  const plugin: Plugin = {
    name: "tests",
    setup(bundler) {
      bundler.onResolve({ filter: /^tap$/ }, ({ importer }) =>
        importer === standIn ? { external: true } : { path: standIn },
      );
      // From where its source lies, a module finds its data files and learns that it is not the main script.
      bundler.onLoad({ filter: /\.ts$/ }, ({ path }) => ({
        contents: readFileSync(path, "utf8")
          .replace(/\bimport\.meta\.url\b/g, () => `"${pathToFileURL(path).href}"`)
          .replace(/\bimport\.meta\.filename\b/g, () => JSON.stringify(path)),
        loader: "ts",
        resolveDir: dirname(path),
      }));
    },
  };
  await build({
    absWorkingDir: resolve(root),
    outbase: ".",
    bundle: true,
    splitting: true,
    format: "esm",
    platform: "node",
    target: "node20.19",
    plugins: [plugin],
    logLevel: "error",
    ...options,
  });
}
