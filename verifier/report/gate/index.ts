import type { Report } from "../../../reports/report.schema.js";
import type { Gate } from "../../../reports/statement.schema.js";
import { usageError } from "../../base/errors.js";
import { refuseStrayOptions } from "../../base/option-names.js";
import { contractsWith } from "../../contracts/index.js";
import { clausesOf } from "../../core/contract.js";
import type { BaselineSource } from "./baseline-file.js";
import { gateOf, type Terms } from "./decide.js";
import type { PolicySource } from "./policy-file.js";

/** Now, to the second, unless SOURCE_DATE_EPOCH fixes it as the Reproducible Builds convention has it. */
export function issueTime(): Date {
  const seconds = process.env.SOURCE_DATE_EPOCH || String(Math.floor(Date.now() / 1000));
  if (/^\d{1,11}$/.test(seconds)) return new Date(Number(seconds) * 1000);
  throw usageError(`SOURCE_DATE_EPOCH must be whole seconds since 1970, not "${seconds}"`);
}

export interface GateOptions {
  /** A policy's path or content, or the name of a ready one, such as `happiness-client`. */
  readonly policy?: PolicySource | undefined;
  /** An earlier report, or its path. Findings that it holds already do not fail the gate; shortfalls still do. */
  readonly baseline?: BaselineSource | undefined;
  /** The plug-ins whose clauses the policy names, as for `audit`. */
  readonly plugins?: readonly string[] | undefined;
  /** When the waivers' expiry is judged: now, or SOURCE_DATE_EPOCH, by default. Never before the last exchange. */
  readonly issued?: Date | undefined;
}

/** The readers load on demand, so that an audit without terms does not pay for them. */
export async function loadTerms({ policy, baseline, plugins }: GateOptions): Promise<Terms> {
  return {
    ...(policy !== undefined && {
      policy: await (await import("./policy.js")).loadPolicy(policy, clausesOf(await contractsWith(plugins))),
    }),
    ...(baseline !== undefined && {
      baseline: await (await import("./baseline-file.js")).loadBaseline(baseline),
    }),
  };
}

/** Whether a report passes, and why not. Throws a WireproofError if the policy or baseline cannot be read. */
export async function gate(report: Report, options: GateOptions = {}): Promise<Gate> {
  refuseStrayOptions("gate", options, ["policy", "baseline", "plugins", "issued"]);
  const { issued = issueTime() } = options;
  // No waiver expires before an invalid time.
  if (!(issued instanceof Date && Number.isFinite(issued.getTime())))
    throw usageError("issued must be a valid Date");
  return gateOf(report, await loadTerms(options), issued);
}
