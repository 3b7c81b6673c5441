import { join } from "node:path";

/** Where a source file's compiled form lies. */
export const bundleOf = (folder: string, source: string): string =>
  join(folder, source.replace(/\.ts$/, ".js"));
