import { Halt, Skip, WrongService, type Plan } from "../../contracts/common/probe.js";
import { vouchedFor } from "../../formats/source-marks.js";
import type { HarEntry } from "../record/har-entry.js";
import { describeSigned, Pseudonyms } from "../record/pseudonyms.js";
import { CLEAN_UP_BOUNDS, DEFAULT_BOUNDS, type Bounds } from "./bounds.js";
import { describePermit, whyNotRun, withheldPermits } from "./describe.js";
import { overHttp, Visit, type Transport } from "./visit.js";

export interface RunOptions {
  readonly bounds?: Bounds;
  /** Ends the plan and starts the clean-up. */
  readonly interrupt?: AbortSignal;
  /** Ends the clean-up too. */
  readonly abandon?: AbortSignal;
  readonly tell?: (line: string) => void;
  readonly transport?: Transport;
}

interface Account {
  /** Why the run cannot exit 0. */
  readonly shortfalls: string[];
  readonly notes: string[];
}

export interface ProbeRun extends Account {
  /** With pseudonyms for credentials. The last one carries the shortfalls and notes, so that any audit of the capture repeats them. */
  readonly entries: HarEntry[];
  /** What to say of the entries when they are saved. */
  readonly cautions: string[];
  /** Set when there is nothing to audit: a `Halt` for a service that is not there, or else a bug. */
  readonly failure: unknown;
}

async function runSteps(
  plan: Plan,
  visit: Visit,
  account: Account,
  tell: (line: string) => void,
): Promise<void> {
  for (const step of plan.steps) {
    const reason = whyNotRun(step);
    if (reason !== undefined) {
      account.notes.push(`Not run: ${step.title} (${reason}).`);
      continue;
    }
    tell(`  ${step.title}`);
    try {
      await step.run(visit);
    } catch (error) {
      if (!(error instanceof Skip)) throw error;
      account[error.essential ? "shortfalls" : "notes"].push(`Not run: ${step.title} (${error.message}).`);
    }
  }
}

/** Returns what may remain. One failure does not keep the rest from being tried. */
async function cleanUp(visit: Visit): Promise<string[]> {
  const remaining: string[] = [];
  for (const undo of [...visit.undos].reverse()) {
    if (!visit.undos.has(undo)) continue;
    const outcome = await undo.remove().catch((error: Error) => error);
    if (outcome === true) continue;
    remaining.push(`${undo.what} (${outcome ? outcome.message : "the service did not confirm it"})`);
  }
  return remaining;
}

function captureOf(
  entries: readonly HarEntry[],
  { contract, roles }: Plan,
  account: Account,
  pseudonyms: Pseudonyms,
): HarEntry[] {
  for (const entry of entries) pseudonyms.learn(entry);
  return entries.map((entry, index) => {
    const probe = {
      contract,
      role: roles?.[new URL(entry.request.url).origin],
      ...(index === entries.length - 1 && account),
    };
    const safe = { ...pseudonyms.apply(entry), _wireproof: { ...entry._wireproof, probe } };
    return vouchedFor(safe, "probe", index + 1);
  });
}

/** Never throws: whatever goes wrong, the clean-up runs and the traffic is handed back. */
export async function runPlan(plan: Plan, options: RunOptions = {}): Promise<ProbeRun> {
  const never = new AbortController().signal;
  const { bounds = DEFAULT_BOUNDS, interrupt = never, abandon = never, tell = () => {} } = options;
  const visit = new Visit({ origins: plan.origins, transport: options.transport ?? overHttp, tell, abandon });
  const account: Account = { shortfalls: [], notes: [] };
  let failure: unknown;

  visit.allow(bounds, interrupt);
  try {
    await runSteps(plan, visit, account, tell);
  } catch (error) {
    account.shortfalls.push(`The probe stopped early: ${(error as Error).message}.`);
    if (!(error instanceof Halt) || error instanceof WrongService || !visit.wasAnswered) failure = error;
  }

  if (visit.unanswered.length > 0) {
    account.shortfalls.push(
      `Requests that met a redirect, which is never followed, or a server error: ${visit.unanswered.length}. The first: ${visit.unanswered[0]}.`,
    );
  }

  if (visit.undos.size > 0) tell("  Clean up");
  visit.allow({ ...bounds, ...CLEAN_UP_BOUNDS }, abandon, { isCleanUp: true });
  for (const what of await cleanUp(visit)) {
    account.shortfalls.push(`The probe could not delete ${what}.`);
    tell(`Could not delete ${what}.`);
  }
  for (const what of visit.left) {
    account.notes.push(`Left on the service: ${what}.`);
    tell(`Left on the service: ${what}.`);
  }
  for (const permit of withheldPermits(plan)) {
    if (permit.essential) account.shortfalls.push(`The probe did not write. ${describePermit(permit)}`);
    else account.notes.push(describePermit(permit));
  }
  const pseudonyms = new Pseudonyms();
  const entries = captureOf(visit.entries, plan, account, pseudonyms);
  return { ...account, entries, cautions: describeSigned(pseudonyms), failure };
}
