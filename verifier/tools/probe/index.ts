// A whole probe, without the command line.
import type { AuditOptions } from "../../audit-options.js";
import { audit, auditWithoutCauses } from "../../audit.js";
import { WireproofError, usageError } from "../../base/errors.js";
import { Halt, type Plan } from "../../contracts/common/probe.js";
import type { FullReport } from "../../core/verdicts.js";
import { captureText } from "../record/har-entry.js";
import { agendaOf, type Agenda, type Exploring } from "./agenda.js";
import { boundsFor, DEFAULT_ROUNDS, type Bounds } from "./bounds.js";
import { runPlan, type ProbeRun, type RunOptions } from "./run.js";

export const CAPTURE_FILE = "capture.jsonl";

export interface ProbeOptions extends Exploring, Omit<RunOptions, "bounds" | "judge"> {
  readonly bounds?: { [Name in keyof Bounds]?: number | undefined } | undefined;
  /** For every audit of the probe's traffic. */
  readonly audit?: Omit<AuditOptions, "inputs"> | undefined;
}

export interface ProbeResult extends Omit<ProbeRun, "failure"> {
  readonly report: FullReport;
  /** The entries, as HAR Lines. */
  readonly capture: string;
}

function auditText(content: string, options: ProbeOptions, judge = audit): Promise<FullReport> {
  return judge({ ...options.audit, inputs: [{ name: CAPTURE_FILE, content }] });
}

/** Finds any mistake in the options and their files before the service is touched. */
export async function prepare(
  plan: Plan,
  options: ProbeOptions,
): Promise<[Agenda, RunOptions & { bounds: Bounds }]> {
  if (options.audit?.party === "client")
    throw usageError("--party client would judge the probe itself, and not the service");
  await auditText('{"log":{"entries":[]}}', options);
  const bounds = boundsFor(options.rounds ?? DEFAULT_ROUNDS, options.bounds);
  // A replay is shrunk already.
  const judge: RunOptions["judge"] =
    options.replay === undefined
      ? async (capture) => (await auditText(capture, options, auditWithoutCauses)).findings
      : undefined;
  return [await agendaOf(plan, options), { ...options, bounds, judge }];
}

export function refuseUnusable({ failure }: ProbeRun): void {
  if (failure instanceof Halt)
    throw new WireproofError("unusable-service", `could not probe: ${failure.message}`);
}

/** Runs the script, explores, shrinks, cleans up and audits. Throws a WireproofError when it cannot run. */
export async function probe(plan: Plan, options: ProbeOptions = {}): Promise<ProbeResult> {
  const run = await runPlan(...(await prepare(plan, options)));
  refuseUnusable(run);
  const { failure, ...result } = run;
  if (failure) throw failure;
  const capture = captureText(run.entries);
  return { ...result, capture, report: await auditText(capture, options) };
}
