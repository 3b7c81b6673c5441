import type { AuditOptions } from "../audit-options.js";
import { audit } from "../audit.js";
import { SEED_VARIABLE } from "../contracts/index.js";
import type { Party } from "../core/clause.js";
import { openOutput, type Output, type OutputFlags } from "./output.js";
import { withProgress } from "./terminal.js";

export interface AuditFlags extends OutputFlags {
  origin?: string[];
  as?: string;
  at?: string;
  complete?: true;
  sampled?: true;
  faithful?: true;
  party?: Party;
  caller?: string[];
  engine?: AuditOptions["engine"];
}

export function auditOptionsOf(flags: AuditFlags): Omit<AuditOptions, "inputs"> {
  const { keys, profile, origin, as, at, party, engine, complete, sampled, faithful } = flags;
  const coverage = complete ? "complete" : sampled ? "sampled" : faithful ? "callers" : "undeclared";
  const seed = process.env[SEED_VARIABLE];
  return {
    tlsKeys: flags.tlsKeys,
    map: flags.map,
    plugins: flags.plugin,
    keys,
    profile,
    origins: origin,
    as,
    at,
    party,
    callers: flags.caller,
    about: flags.about,
    engine,
    coverage,
    seed,
  };
}

export async function run(inputs: string[], flags: AuditFlags, opened?: Output): Promise<void> {
  const output = opened ?? (await openOutput(flags, inputs));
  const report = await withProgress((onProgress) =>
    audit({
      ...auditOptionsOf(flags),
      inputs,
      onProgress,
    }),
  );
  await output.publish(report);
}
