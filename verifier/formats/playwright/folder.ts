// The files beside a HAR. A capture is a stranger's text, so nothing that it names outside its own folder is opened.
import { hash } from "node:crypto";
import { readFileSync, realpathSync, statSync } from "node:fs";
import { dirname, isAbsolute, join, relative, sep } from "node:path";
import { LIMITS } from "../../base/limits.js";
import type { InputSummary } from "../exchange.js";
import type { Attached } from "./attachments.js";

/** No step of it goes up, or to a hidden file such as .env. */
function staysWithin(path: string): boolean {
  return !isAbsolute(path) && !path.split(/[\\/]/).some((step) => step.startsWith(".") && step !== ".");
}

export class Folder {
  private readonly digests = new Map<string, string>();
  private root: string | undefined;

  /** `harPath` is undefined for input from a pipe or from memory, which has no folder. */
  constructor(private readonly harPath: string | undefined) {}

  /** What was read, in order of first use. */
  get attachments(): InputSummary["attachments"] {
    return this.digests.size > 0 ? [...this.digests].map(([name, sha256]) => ({ name, sha256 })) : undefined;
  }

  digestOf(name: string): string | undefined {
    if (!this.digests.has(name)) this.read(name);
    return this.digests.get(name);
  }

  read(name: string): Attached {
    if (this.harPath === undefined || !staysWithin(name)) return undefined;
    try {
      this.root ??= dirname(realpathSync.native(this.harPath));
      const path = realpathSync.native(join(this.root, name.replaceAll("\\", sep)));
      if (!staysWithin(relative(this.root, path))) return undefined;
      const stats = statSync(path);
      if (!stats.isFile()) return undefined;
      if (stats.size > LIMITS.textBytes) return "too-long";
      const bytes = readFileSync(path);
      const digest = hash("sha256", bytes);
      // A file that changes while it is in use is not the one that the report names.
      if (digest !== (this.digests.get(name) ?? digest)) return undefined;
      this.digests.set(name, digest);
      return bytes;
    } catch {
      return undefined;
    }
  }
}
