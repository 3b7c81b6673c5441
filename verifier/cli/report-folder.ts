import { join } from "node:path";
import { prepareFolder, remove, writeTogether } from "../files/output.js";
import { readText } from "../files/whole-file.js";
import { FORMATS, type Format } from "../report/formats.js";
import type { Attestation } from "../report/signing/index.js";
import { PLAIN } from "../report/text/layout.js";

export const SIGNED_FILE = "report.dsse.json";

export interface ReportFolder {
  /** Returns the paths written. */
  write(attestation: Attestation): Promise<string[]>;
  /** Removes an earlier run's report, which must not lie beside a new capture. */
  clear(): void;
}

async function loadSigner(keyPath: string): Promise<(attestation: Attestation) => string> {
  const { parsePrivateKey, signReport } = await import("../report/signing/index.js");
  const key = parsePrivateKey(readText(keyPath), keyPath);
  return (attestation) => signReport(attestation, key);
}

/** Every format that has a file, by its path in the folder. */
export async function renderFiles(
  folder: string,
  { report, gate }: Attestation,
): Promise<Map<string, string>> {
  const files = new Map<string, string>();
  for (const { file, render } of Object.values<Format>(FORMATS)) {
    if (file) files.set(join(folder, file), await render(report, gate, PLAIN));
  }
  return files;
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
    async write(attestation) {
      const files = await renderFiles(folder, attestation);
      const signedPath = join(folder, SIGNED_FILE);
      if (sign) files.set(signedPath, sign(attestation));

      // An earlier run's signature must never lie beside this run's report.
      writeTogether(files, signedPath);
      return [...files.keys()];
    },
  };
}
