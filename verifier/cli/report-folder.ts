import { join } from "node:path";
import type { Report } from "../../reports/report.schema.js";
import type { Gate } from "../../reports/statement.schema.js";
import { WireproofError } from "../errors.js";
import { FORMATS, type Format } from "../report/formats.js";
import { PLAIN } from "../report/text/layout.js";
import { prepareFolder, readText, remove, writeWhole } from "./files.js";

const SIGNED_FILE = "report.dsse.json";

export interface ReportFolder {
  /** Returns the paths written. */
  write(report: Report, gate: Gate): string[];
  /** Removes an earlier run's report, which must not lie beside a new capture. */
  clear(): void;
}

/** SOURCE_DATE_EPOCH is the Reproducible Builds convention for fixing "now". */
function fixedIssueTime(): Date | undefined {
  const seconds = process.env.SOURCE_DATE_EPOCH;
  if (!seconds) return undefined;
  if (/^\d{1,11}$/.test(seconds)) return new Date(Number(seconds) * 1000);
  throw new WireproofError("usage", `SOURCE_DATE_EPOCH must be whole seconds since 1970, not "${seconds}"`);
}

async function loadSigner(keyPath: string): Promise<(report: Report, gate: Gate) => string> {
  const { parsePrivateKey, signReport } = await import("../report/signing/index.js");
  const key = parsePrivateKey(readText(keyPath), keyPath);
  const issued = fixedIssueTime();
  return (report, gate) => signReport({ report, gate, issued: issued ?? new Date() }, key);
}

/** Checks the key and the folder now, so that a long audit does not end in a failure to save it. */
export async function openReportFolder(folder: string, keyPath?: string): Promise<ReportFolder> {
  const sign = keyPath === undefined ? undefined : await loadSigner(keyPath);
  prepareFolder(folder);

  return {
    clear() {
      const files = [SIGNED_FILE, ...Object.values<Format>(FORMATS).flatMap(({ file }) => file ?? [])];
      for (const file of files) remove(join(folder, file));
    },
    write(report, gate) {
      const files = new Map<string, string>();
      for (const { file, render } of Object.values<Format>(FORMATS)) {
        if (file) files.set(join(folder, file), render(report, gate, PLAIN));
      }
      const signedPath = join(folder, SIGNED_FILE);
      if (sign) files.set(signedPath, sign(report, gate));

      // First, so that an earlier run's signature never lies beside this run's report.
      remove(signedPath);
      for (const [path, text] of files) writeWhole(path, text);
      return [...files.keys()];
    },
  };
}
