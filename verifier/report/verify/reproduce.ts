import type { Report } from "../../../reports/report.schema.js";
import type { AuditOptions } from "../../audit-options.js";
import { auditOpened } from "../../audit.js";
import { inputOver } from "../../formats/input.js";
import { loadTerms, type GateOptions } from "../../gate.js";
import { gateOf } from "../gate.js";
import type { Attestation } from "../signing/index.js";
import { loadProfile } from "../../settings/profile.js";
import { differences, reportDifferences, type Difference } from "./differences.js";
import type { MatchedInputs } from "./inputs.js";
import { obstaclesTo, type Obstacle } from "./obstacles.js";
import { compareWithoutKeys, type Left } from "./without-keys.js";

/** What the first audit was given, and a report records only by its digest or not at all. */
export type ReproduceOptions = Pick<AuditOptions, "keys" | "seed" | "profile" | "onProgress"> &
  Pick<GateOptions, "policy" | "baseline">;

export type Reproduction =
  | { readonly status: "reproduced" }
  | { readonly status: "reproduced-without-keys"; readonly left: Left }
  | {
      readonly status: "differs";
      readonly differences: readonly Difference[];
      /** All that needs no key is the same, so other keys than the auditor's would explain it. */
      readonly onlyByKeys: boolean;
    }
  | { readonly status: "cannot-reproduce"; readonly obstacles: readonly Obstacle[] };

/** Without the members that are undefined, as it reads once signed. */
function asSaved<Value>(value: Value): Value {
  return JSON.parse(JSON.stringify(value)) as Value;
}

/** An input's `last_exchange` is optional, so a report that does not state it is not held to it. */
function datedLike(signed: Report, again: Report): Report {
  const inputs = again.inputs.map(({ last_exchange, ...input }, index) =>
    last_exchange && signed.inputs[index]?.last_exchange ? { ...input, last_exchange } : input,
  );
  return { ...again, inputs };
}

export async function reproduce(
  signed: Attestation,
  { checks, audited }: MatchedInputs,
  { keys, seed, profile, policy, baseline, onProgress }: ReproduceOptions,
): Promise<Reproduction> {
  const { report, gate, issued } = signed;
  const terms = await loadTerms({ policy, baseline });
  const loaded = profile === undefined ? undefined : await loadProfile(profile);
  const obstacles = obstaclesTo(signed, { ...terms, inputs: checks, profile: loaded });
  if (obstacles.length > 0) return { status: "cannot-reproduce", obstacles };

  const { coverage, engine, origins, party, as, at } = report.options;
  const recorded = { coverage, engine, origins, party, as, at, profile, onProgress };
  const auditAgain = async (secrets: Pick<AuditOptions, "keys" | "seed">): Promise<Report> =>
    asSaved(await auditOpened(audited.map(inputOver), { ...recorded, ...secrets }));

  // Keys that the auditor did not have would find what the report could not.
  const fresh = await auditAgain(report.options.keys ? { keys, seed } : {});
  const again = datedLike(report, fresh);
  const partial = report.options.keys && !again.options.keys ? compareWithoutKeys(report, again) : undefined;
  // The gate follows from the report, so it needs no keys of its own. The inputs say how early a waiver can be judged.
  const inGate = differences(
    "gate",
    gate,
    asSaved(gateOf({ ...report, inputs: fresh.inputs }, terms, issued)),
  );
  const found = [...(partial?.differences ?? reportDifferences(report, again)), ...inGate];
  if (found.length === 0)
    return partial ? { status: "reproduced-without-keys", left: partial.left } : { status: "reproduced" };

  const onlyByKeys =
    again.options.keys &&
    inGate.length === 0 &&
    compareWithoutKeys(report, datedLike(report, await auditAgain({}))).differences.length === 0;
  return { status: "differs", differences: found, onlyByKeys };
}
