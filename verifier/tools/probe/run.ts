import { Halt, Skip, WrongService, type Permit, type Plan, type Task } from "../../contracts/common/probe.js";
import { vouchedFor } from "../../formats/source-marks.js";
import type { HarEntry } from "../record/har-entry.js";
import { describeSigned, Pseudonyms } from "../record/pseudonyms.js";
import { CLEAN_UP_BOUNDS, DEFAULT_BOUNDS, describeBounds, type Bounds } from "./bounds.js";
import { HttpProber, overHttp, type Transport } from "./prober.js";

function missingPermits({ needs = [] }: Task): Permit[] {
  return needs.filter(({ given }) => !given);
}

function whyNotRun(step: Task): string | undefined {
  const flags = missingPermits(step).map(({ flag }) => flag);
  return step.omitted ?? (flags.length > 0 ? `needs ${flags.join(" and ")}` : undefined);
}

function permitsOf({ steps }: Plan): Permit[] {
  return [...new Set(steps.flatMap(({ needs = [], omitted }) => (omitted ? [] : needs)))];
}

function withheldPermits(plan: Plan): Permit[] {
  return permitsOf(plan).filter(({ given }) => !given);
}

function describePermit({ flag, effect }: Permit): string {
  return `${flag} would ${effect}.`;
}

export function describeStart({ contract, origins, preamble = [] }: Plan, bounds: Bounds): string[] {
  return [`Probe of ${contract} at ${origins.join(" and ")}`, ...preamble, describeBounds(bounds)];
}

/** What --dry-run prints. */
export function describePlan(plan: Plan, bounds: Bounds): string[] {
  const steps = plan.steps.map((step) => {
    const reason = whyNotRun(step);
    return reason === undefined ? `  run      ${step.title}` : `  not run  ${step.title} (${reason})`;
  });
  const effects = permitsOf(plan).map((each) =>
    each.given ? `${each.flag} will ${each.effect}.` : describePermit(each),
  );
  return [...describeStart(plan, bounds), "", ...steps, "", ...effects, "Nothing was sent."];
}

export interface RunOptions {
  readonly bounds?: Bounds;
  /** Ends the plan and starts the clean-up. */
  readonly interrupt?: AbortSignal;
  /** Ends the clean-up too. */
  readonly abandon?: AbortSignal;
  readonly tell?: (line: string) => void;
  readonly transport?: Transport;
}

interface Remarks {
  /** Why the run cannot exit 0. */
  readonly shortfalls: string[];
  readonly notes: string[];
}

export interface ProbeRun extends Remarks {
  /** With pseudonyms for credentials. The last one carries the shortfalls and notes, so that any audit of the capture repeats them. */
  readonly entries: HarEntry[];
  /** What to say of the entries when they are saved. */
  readonly cautions: string[];
  /** Set when there is nothing to audit: a `Halt` for a service that is not there, or else a bug. */
  readonly failure: unknown;
}

async function runSteps(
  plan: Plan,
  prober: HttpProber,
  remarks: Remarks,
  tell: (line: string) => void,
): Promise<void> {
  for (const step of plan.steps) {
    const reason = whyNotRun(step);
    if (reason !== undefined) {
      remarks.notes.push(`Not run: ${step.title} (${reason}).`);
      continue;
    }
    tell(`  ${step.title}`);
    try {
      await step.run(prober);
    } catch (error) {
      if (!(error instanceof Skip)) throw error;
      remarks[error.essential ? "shortfalls" : "notes"].push(`Not run: ${step.title} (${error.message}).`);
    }
  }
}

/** Returns what may remain. One failure does not keep the rest from being tried. */
async function cleanUp(prober: HttpProber): Promise<string[]> {
  const remaining: string[] = [];
  for (const undo of [...prober.undos].reverse()) {
    if (!prober.undos.has(undo)) continue;
    const outcome = await undo.remove().catch((error: Error) => error);
    if (outcome === true) continue;
    remaining.push(`${undo.what} (${outcome ? outcome.message : "the service did not confirm it"})`);
  }
  return remaining;
}

function captureOf(
  entries: readonly HarEntry[],
  { contract, roles }: Plan,
  remarks: Remarks,
  pseudonyms: Pseudonyms,
): HarEntry[] {
  for (const entry of entries) pseudonyms.learn(entry);
  return entries.map((entry, index) => {
    const probe = {
      contract,
      role: roles?.[new URL(entry.request.url).origin],
      ...(index === entries.length - 1 && remarks),
    };
    const safe = { ...pseudonyms.apply(entry), _wireproof: { ...entry._wireproof, probe } };
    return vouchedFor(safe, "probe", index + 1);
  });
}

/** Never throws: whatever goes wrong, the clean-up runs and the traffic is handed back. */
export async function runPlan(plan: Plan, options: RunOptions = {}): Promise<ProbeRun> {
  const never = new AbortController().signal;
  const { bounds = DEFAULT_BOUNDS, interrupt = never, abandon = never, tell = () => {} } = options;
  const prober = new HttpProber({
    origins: plan.origins,
    transport: options.transport ?? overHttp,
    tell,
    abandon,
  });
  const remarks: Remarks = { shortfalls: [], notes: [] };
  let failure: unknown;

  prober.allow(bounds, interrupt);
  try {
    await runSteps(plan, prober, remarks, tell);
  } catch (error) {
    remarks.shortfalls.push(`The probe stopped early: ${(error as Error).message}.`);
    if (!(error instanceof Halt) || error instanceof WrongService || !prober.wasAnswered) failure = error;
  }

  if (prober.unanswered.length > 0) {
    remarks.shortfalls.push(
      `Requests that met a redirect, which is never followed, or a server error: ${prober.unanswered.length}. The first: ${prober.unanswered[0]}.`,
    );
  }

  if (prober.undos.size > 0) tell("  Clean up");
  prober.allow({ ...bounds, ...CLEAN_UP_BOUNDS }, abandon, { isCleanUp: true });
  for (const what of await cleanUp(prober)) {
    remarks.shortfalls.push(`The probe could not delete ${what}.`);
    tell(`Could not delete ${what}.`);
  }
  for (const what of prober.left) {
    remarks.notes.push(`Left on the service: ${what}.`);
    tell(`Left on the service: ${what}.`);
  }
  for (const permit of withheldPermits(plan)) {
    if (permit.essential) remarks.shortfalls.push(`The probe did not write. ${describePermit(permit)}`);
    else remarks.notes.push(describePermit(permit));
  }
  const pseudonyms = new Pseudonyms();
  const entries = captureOf(prober.entries, plan, remarks, pseudonyms);
  return { ...remarks, entries, cautions: describeSigned(pseudonyms), failure };
}
