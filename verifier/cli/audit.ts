import type { Report } from "../../reports/report.schema.js";
import type { AuditOptions } from "../audit-options.js";
import type { Party } from "../audit/clause.js";
import { WireproofError } from "../errors.js";
import { audit } from "../index.js";
import { FORMATS, type FormatName } from "../report/formats.js";
import { gateOf } from "../report/gate.js";
import { restrainHeap } from "./heap.js";
import { openReportFolder, type ReportFolder } from "./report-folder.js";
import { stdoutPaint, tell, withProgress } from "./terminal.js";

export interface AuditFlags {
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

export function auditOptionsOf(flags: AuditFlags): Omit<AuditOptions, "inputs"> {
  const { keys, profile, origin, as, at, party, engine, complete, sampled } = flags;
  const coverage = complete ? "complete" : sampled ? "sampled" : "callers";
  const seed = process.env.AGENT_HAPPINESS_SEED_B64;
  return { keys, profile, origins: origin, as, at, party, engine, coverage, seed };
}

export async function openOutput({ out, sign }: AuditFlags): Promise<ReportFolder | undefined> {
  if (sign !== undefined && out === undefined) {
    throw new WireproofError("usage", "--sign writes report.dsse.json to a folder: add --out DIR");
  }
  return out === undefined ? undefined : openReportFolder(out, sign);
}

export function publish(report: Report, { format }: AuditFlags, folder: ReportFolder | undefined): void {
  const gate = gateOf(report);
  const written = folder?.write(report, gate);

  process.exitCode = gate.exit_code;
  process.stdout.write(FORMATS[format].render(report, gate, stdoutPaint()));
  if (written) tell(`Wrote ${written.join(", ")}`);
}

export async function run(inputs: string[], flags: AuditFlags): Promise<void> {
  const folder = await openOutput(flags);
  const report = await withProgress((onProgress) =>
    audit({
      ...auditOptionsOf(flags),
      inputs,
      onProgress(exchanges) {
        restrainHeap(exchanges);
        onProgress?.(exchanges);
      },
    }),
  );
  publish(report, flags, folder);
}
