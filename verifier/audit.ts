import { mapOf, recordedOptions, settingsOf, type AuditOptions } from "./audit-options.js";
import { refuseStrayOptions } from "./base/option-names.js";
import { runAudit, type Job } from "./core/engine.js";
import type { FullReport } from "./core/verdicts.js";
import type { Input } from "./formats/exchange.js";
import { withInputs } from "./formats/input.js";

/** Judges the inputs against the contracts. Throws a WireproofError when it cannot run. */
export async function audit(options: AuditOptions): Promise<FullReport> {
  refuseStrayOptions("audit", options, [
    "inputs",
    "tlsKeys",
    "map",
    "plugins",
    "keys",
    "seed",
    "profile",
    "origins",
    "as",
    "at",
    "coverage",
    "party",
    "callers",
    "about",
    "engine",
    "onProgress",
  ]);
  return withInputs(options, (inputs) => auditOpened(inputs, options));
}

/** The same verdicts, without the search for each finding's cause, which can take a second. */
export function auditWithoutCauses(options: AuditOptions & Pick<Job, "room">): Promise<FullReport> {
  return withInputs(options, (inputs) => auditOpened(inputs, { ...options, skipsDiagnosis: true }));
}

/** Leaves the inputs open, for a caller that reads them again. */
export async function auditOpened(
  inputs: readonly Input[],
  options: Omit<AuditOptions, "inputs"> & Pick<Job, "skipsDiagnosis" | "room">,
): Promise<FullReport> {
  const { contracts, settings, secrets, profileSha256, about } = await settingsOf(options);
  const recorded = recordedOptions({ ...options, inputs: inputs.map(({ name }) => name) }, contracts);
  const map = await mapOf(options);
  return runAudit({
    contracts,
    settings,
    inputs,
    options: {
      ...recorded,
      keys: secrets.length > 0,
      ...(options.tlsKeys !== undefined && { tls_keys: true }),
      ...(map && { map_sha256: map.sha256 }),
      ...(profileSha256 && { profile_sha256: profileSha256 }),
    },
    about,
    skipsDiagnosis: options.skipsDiagnosis,
    room: options.room,
    onProgress: options.onProgress,
  });
}
