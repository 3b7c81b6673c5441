import { runAudit } from "./core/engine.js";
import type { FullReport } from "./core/verdicts.js";
import { recordedOptions, type AuditOptions } from "./audit-options.js";
import { refuseStrayOptions } from "./base/option-names.js";
import type { Input } from "./formats/exchange.js";
import { withInputs } from "./formats/input.js";
import { CONTRACTS } from "./contracts/index.js";
import { loadKeys } from "./settings/keys.js";
import { loadProfile } from "./settings/profile.js";

/** Judges the inputs against the contracts. Throws a WireproofError when it cannot run. */
export async function audit(options: AuditOptions): Promise<FullReport> {
  refuseStrayOptions("audit", options, [
    "inputs",
    "keys",
    "seed",
    "profile",
    "origins",
    "as",
    "at",
    "coverage",
    "party",
    "engine",
    "onProgress",
  ]);
  return withInputs(options.inputs, (inputs) => auditOpened(inputs, options));
}

/** Leaves the inputs open, for a caller that reads them again. */
export async function auditOpened(
  inputs: readonly Input[],
  options: Omit<AuditOptions, "inputs">,
): Promise<FullReport> {
  const recorded = recordedOptions({ ...options, inputs: inputs.map(({ name }) => name) });
  const keys = await loadKeys(options.keys, options.seed);
  const loaded = options.profile === undefined ? undefined : await loadProfile(options.profile);
  return runAudit({
    contracts: CONTRACTS,
    settings: { keys, profile: loaded?.profile ?? {} },
    inputs,
    options: {
      ...recorded,
      keys: keys.seeds.length + keys.checkinKeys.size + keys.x25519.length > 0,
      ...(loaded && { profile_sha256: loaded.sha256 }),
    },
    onProgress: options.onProgress,
  });
}
