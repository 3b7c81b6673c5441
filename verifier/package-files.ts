import { fileURLToPath } from "node:url";

/** A file that the package ships. This module is one folder below the root, in the source and in the bundle. */
export function packageFile(path: string): string {
  return fileURLToPath(new URL(`../${path}`, import.meta.url));
}
