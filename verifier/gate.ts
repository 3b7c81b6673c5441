import type { Report } from "../reports/report.schema.js";
import type { Gate } from "../reports/statement.schema.js";
import { clausesOf } from "./audit/contract.js";
import { CONTRACTS } from "./contracts/index.js";
import { WireproofError } from "./errors.js";
import { gateOf, type Terms } from "./report/gate.js";
import type { BaselineSource } from "./report/gating/baseline-file.js";
import type { PolicySource } from "./report/gating/policy.js";
import { issueTime } from "./report/issue-time.js";

export interface GateOptions {
  /** A policy's path or content, or the name of a ready one, such as `happiness-client`. */
  readonly policy?: PolicySource | undefined;
  /** An earlier report, or its path. Findings that it holds already do not fail the gate. */
  readonly baseline?: BaselineSource | undefined;
  /** When the waivers' expiry is judged: now, or SOURCE_DATE_EPOCH, by default. */
  readonly issued?: Date | undefined;
}

/** The readers load on demand, so that an audit without terms does not pay for them. */
export async function loadTerms({ policy, baseline }: GateOptions): Promise<Terms> {
  return {
    ...(policy !== undefined && {
      policy: await (await import("./report/gating/policy.js")).loadPolicy(policy, clausesOf(CONTRACTS)),
    }),
    ...(baseline !== undefined && {
      baseline: await (await import("./report/gating/baseline-file.js")).loadBaseline(baseline),
    }),
  };
}

/** An option that went unread, or a time that no waiver expires before, would let the gate pass. */
function refuseMisuse(options: GateOptions): void {
  if (typeof options !== "object")
    throw new WireproofError(
      "usage",
      'gate takes its options as an object, such as { policy: "happiness-client" }',
    );
  const stray = Object.keys(options).find((name) => !["policy", "baseline", "issued"].includes(name));
  if (stray !== undefined)
    throw new WireproofError("usage", `gate has no option ${stray}: it takes policy, baseline and issued`);
  const { issued } = options;
  if (issued !== undefined && !(issued instanceof Date && Number.isFinite(issued.getTime())))
    throw new WireproofError("usage", "issued must be a valid Date");
}

/** Whether a report passes, and why not. Throws a WireproofError if the policy or baseline cannot be read. */
export async function gate(report: Report, options: GateOptions = {}): Promise<Gate> {
  refuseMisuse(options);
  return gateOf(report, await loadTerms(options), options.issued ?? issueTime());
}
