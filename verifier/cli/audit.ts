import type { AuditOptions } from "../audit-options.js";
import { audit } from "../audit.js";
import type { Party } from "../core/clause.js";
import type { FullReport } from "../core/verdicts.js";
import { openOutput, type OutputFlags } from "./output.js";
import { settingsOptionsOf } from "./settings-flags.js";
import { withProgress } from "./terminal.js";

export interface AuditFlags extends OutputFlags {
  origin?: string[];
  as?: string;
  at?: string;
  complete?: true;
  sampled?: true;
  faithful?: true;
  party?: Party;
  engine?: AuditOptions["engine"];
}

export function auditOptionsOf(flags: AuditFlags): Omit<AuditOptions, "inputs"> {
  const { origin, as, at, party, caller, about, engine, complete, sampled, faithful } = flags;
  const coverage = complete ? "complete" : sampled ? "sampled" : faithful ? "callers" : "undeclared";
  return {
    ...settingsOptionsOf(flags),
    origins: origin,
    as,
    at,
    party,
    callers: caller,
    about,
    engine,
    coverage,
  };
}

export function auditFiles(inputs: string[], flags: AuditFlags): Promise<FullReport> {
  return withProgress((onProgress) => audit({ ...auditOptionsOf(flags), inputs, onProgress }));
}

export async function run(inputs: string[], flags: AuditFlags): Promise<void> {
  const output = await openOutput(flags, inputs);
  await output.publish(await auditFiles(inputs, flags));
}
