import type { Party } from "../audit/clause.js";
import { WireproofError } from "../errors.js";
import { audit } from "../index.js";
import { FORMATS, type FormatName } from "../report/formats.js";
import { gateOf } from "../report/gate.js";
import { restrainHeap } from "./heap.js";
import { openReportFolder } from "./report-folder.js";
import { stdoutPaint, tell, withProgress } from "./terminal.js";

interface AuditFlags {
  keys?: string;
  profile?: string;
  origin?: string[];
  as?: string;
  at?: string;
  complete?: true;
  sampled?: true;
  party?: Party;
  format: FormatName;
  out?: string;
  sign?: string;
  engine?: "fast" | "reference";
}

export async function run(inputs: string[], flags: AuditFlags): Promise<void> {
  const { origin, complete, sampled, format, out, sign, ...options } = flags;
  if (sign !== undefined && out === undefined) {
    throw new WireproofError("usage", "--sign writes report.dsse.json to a folder: add --out DIR");
  }
  const folder = out === undefined ? undefined : await openReportFolder(out, sign);

  const report = await withProgress((onProgress) =>
    audit({
      ...options,
      inputs,
      origins: origin,
      coverage: complete ? "complete" : sampled ? "sampled" : "callers",
      seed: process.env.AGENT_HAPPINESS_SEED_B64,
      onProgress(exchanges) {
        restrainHeap(exchanges);
        onProgress?.(exchanges);
      },
    }),
  );
  const gate = gateOf(report);
  const written = folder?.write(report, gate);

  process.exitCode = gate.exit_code;
  process.stdout.write(FORMATS[format].render(report, gate, stdoutPaint()));
  if (written) tell(`Wrote ${written.join(", ")}`);
}
