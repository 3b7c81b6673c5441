// The library's tools. Each loads on its first call, so that importing the library stays quick.
import type { AuditOptions } from "./audit-options.js";
import { usageError } from "./base/errors.js";
import { refuseStrayOptions } from "./base/option-names.js";
import { parseTarget } from "./base/target.js";
import type { Plan } from "./contracts/common/probe.js";
import type { AccountsSource } from "./contracts/plaza/probe/accounts.js";
import type { FullReport } from "./core/verdicts.js";
import type { Exploring } from "./tools/probe/agenda.js";
import type { Bounds } from "./tools/probe/bounds.js";
import type { Trace } from "./tools/probe/traces.js";
import type { FetchRecorder, FetchRecorderOptions } from "./tools/record/fetch.js";
import type { VectorOps, VectorOptions, VectorRun } from "./tools/vectors/in-process.js";

interface Probing extends Exploring, Pick<AuditOptions, "keys" | "profile"> {
  readonly url: string;
  readonly bounds?: Partial<Bounds> | undefined;
  /** Without it, the probe only reads. */
  readonly allowWrites?: boolean | undefined;
  /** Ends the probe early. It still deletes what it made. */
  readonly signal?: AbortSignal | undefined;
}

export type ProbeOptions = Probing &
  (
    | {
        readonly contract: "happiness";
        readonly allowAggregate?: boolean | undefined;
        /** The URL of the apex to which feedback may be sent. */
        readonly allowFeedback?: string | undefined;
      }
    | { readonly contract: "plaza"; readonly accounts: AccountsSource }
  );

export interface ProbeResult {
  readonly report: FullReport;
  /** The probe's traffic, in HAR Lines with pseudonyms for credentials. */
  readonly capture: string;
  /** The step behind each finding, with a `replay` that shows it again. */
  readonly traces: readonly Trace[];
}

const PROBING = ["contract", "url", "keys", "profile", "allowWrites", "signal"] as const;
const EXPLORING = ["seed", "rounds", "only", "replay", "bounds"] as const;

async function planOf(options: ProbeOptions): Promise<Plan> {
  const url = parseTarget(String(options.url), "url");
  if (options.contract === "plaza") {
    refuseStrayOptions("probe()", options, [...PROBING, ...EXPLORING, "accounts"]);
    return (await import("./contracts/plaza/probe/index.js")).plazaPlan({ ...options, url });
  }
  if (options.contract !== "happiness") throw usageError('probe() needs a contract: "happiness" or "plaza"');
  refuseStrayOptions("probe()", options, [...PROBING, ...EXPLORING, "allowAggregate", "allowFeedback"]);
  const apex =
    options.allowFeedback === undefined ? undefined : parseTarget(options.allowFeedback, "allowFeedback");
  return (await import("./contracts/happiness/probe/index.js")).happinessPlan({ ...options, url, apex });
}

/** Sends a running service real requests, as `wireproof probe` does, and audits them. */
export async function probe(options: ProbeOptions): Promise<ProbeResult> {
  const { keys, profile, signal: interrupt, seed, rounds, only, replay, bounds } = options;
  const plan = await planOf(options);
  const tool = await import("./tools/probe/index.js");
  const running = { seed, rounds, only, replay, bounds, interrupt, audit: { keys, profile } };
  const { report, capture, traces } = await tool.probe(plan, running);
  return { report, capture, traces };
}

/** Puts the test vectors to your functions, one for each op that you implement. */
export async function runVectors(ops: VectorOps, options: VectorOptions = {}): Promise<VectorRun> {
  return (await import("./tools/vectors/in-process.js")).runInProcess(ops, options);
}

/** A `fetch` that keeps what passes through it, for `audit`. */
export async function recordFetch(options: FetchRecorderOptions = {}): Promise<FetchRecorder> {
  refuseStrayOptions("recordFetch()", options, ["fetch", "clock"]);
  return (await import("./tools/record/fetch.js")).fetchRecorder(options);
}
