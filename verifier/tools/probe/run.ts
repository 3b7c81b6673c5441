import type { Finding } from "../../../reports/report.schema.js";
import { groupBy, lazy } from "../../base/collections.js";
import { Halt, Skip, WrongService, type Model, type Move } from "../../contracts/common/probe.js";
import { vouchedFor } from "../../formats/source-marks.js";
import { captureText, type HarEntry } from "../record/har-entry.js";
import { describeSigned, Pseudonyms } from "../record/pseudonyms.js";
import {
  CLEAN_UP,
  describePermit,
  describeStep,
  permitsOf,
  play,
  whyNotRun,
  type Agenda,
  type Item,
} from "./agenda.js";
import { CLEAN_UP_BOUNDS, DEFAULT_BOUNDS, SHRINKING_BOUNDS, type Bounds } from "./bounds.js";
import { HttpProber, overHttp, type Transport } from "./prober.js";
import { tracesOf, type Played, type Trace } from "./traces.js";

/** More steps than this, left out for one reason, share a note. */
const MOST_NAMED = 3;

export interface RunOptions {
  readonly bounds?: Bounds | undefined;
  /** Ends the plan and starts the clean-up. */
  readonly interrupt?: AbortSignal | undefined;
  /** Ends the clean-up too. */
  readonly abandon?: AbortSignal | undefined;
  readonly tell?: ((line: string) => void) | undefined;
  readonly transport?: Transport | undefined;
  /** Audits a capture. Without it, nothing is traced or shrunk. */
  readonly judge?: ((capture: string) => Promise<readonly Finding[]>) | undefined;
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
  readonly traces: Trace[];
  /** Set when there is nothing to audit: a `Halt` for a service that is not there, or else a bug. */
  readonly failure: unknown;
}

function captureOf(entries: readonly HarEntry[], { contract, roles }: Agenda, remarks?: Remarks): HarEntry[] {
  return entries.map((entry, index) => {
    const probe = {
      contract,
      role: roles?.[new URL(entry.request.url).origin],
      ...entry._wireproof?.probe,
      ...(index === entries.length - 1 && remarks),
    };
    return vouchedFor({ ...entry, _wireproof: { ...entry._wireproof, probe } }, "probe", index + 1);
  });
}

class Run {
  readonly remarks: Remarks = { shortfalls: [], notes: [] };
  readonly played: Played[] = [];
  /** The traffic of the steps that always run, which an audit of any other share may need. */
  private readonly opening: HarEntry[] = [];

  constructor(
    readonly plan: Agenda,
    private readonly prober: HttpProber,
    private readonly tell: (line: string) => void,
    private readonly judge: NonNullable<RunOptions["judge"]> = async () => [],
  ) {}

  async runSteps(): Promise<void> {
    const { prober, remarks } = this;
    for (const [reason, items] of groupBy(this.plan.steps, whyNotRun)) {
      const titles =
        items.length > MOST_NAMED
          ? [`${items.length} steps, which --dry-run lists`]
          : items.map(({ title }) => title);
      for (const title of titles) remarks.notes.push(`Not run: ${title} (${reason}).`);
    }
    for (const item of this.plan.steps.filter((each) => whyNotRun(each) === undefined)) {
      this.tell(`  ${describeStep(item)}`);
      const start = prober.entries.length;
      const played = await this.runItem(item, ({ essential, message }) =>
        remarks[essential ? "shortfalls" : "notes"].push(`Not run: ${item.title} (${message}).`),
      );
      if (item.moves) this.played.push(played);
      if (item.always) this.opening.push(...prober.entries.slice(start));
    }
  }

  /** A step of a cut sequence may lack what it needs, which only means that the cut was too deep. */
  again(item: Item, moves: readonly Move[]): Promise<Played> {
    const run: Item["run"] = (prober) => play(this.plan.model as Model, moves, prober);
    return this.runItem({ ...item, moves, run }, () => {});
  }

  /** These audits stay in memory, and so need no pseudonyms. */
  findingsIn(entries: readonly HarEntry[]): Promise<readonly Finding[]> {
    return this.judge(captureText(captureOf(entries, this.plan)));
  }

  /** One failure does not keep the rest from being tried. What a `Halt` cuts short waits for the last clean-up. */
  async cleanUp({ isLast = false } = {}): Promise<void> {
    const { prober } = this;
    prober.step = CLEAN_UP;
    for (const undo of [...prober.undos].reverse()) {
      if (!prober.undos.has(undo) || (undo.isLasting && !isLast)) continue;
      const outcome = await undo.remove().catch((error: Error) => error);
      const halt = outcome instanceof Error && [outcome, outcome.cause].find((each) => each instanceof Halt);
      if (halt && !isLast) throw halt;
      prober.undos.delete(undo);
      if (outcome === true) continue;
      const what = `${undo.what} (${outcome ? outcome.message : "the service did not confirm it"})`;
      this.remarks.shortfalls.push(`The probe could not delete ${what}.`);
      this.tell(`Could not delete ${what}.`);
    }
  }

  private async runItem(item: Item, onSkip: (skip: Skip) => void): Promise<Played> {
    const { prober } = this;
    if (item.moves) await this.cleanUp();
    const start = prober.entries.length;
    prober.step = item.name;
    await item.run(prober).catch((error: unknown) => {
      if (!(error instanceof Skip)) throw error;
      onSkip(error);
    });
    if (item.moves) await this.cleanUp();
    const share = prober.entries.slice(start);
    return {
      item,
      requests: share.length,
      findings: lazy(() => this.findingsIn([...this.opening, ...share])),
    };
  }
}

/** Never throws: whatever goes wrong, the clean-up runs and the traffic is handed back. */
export async function runPlan(plan: Agenda, options: RunOptions = {}): Promise<ProbeRun> {
  const never = new AbortController().signal;
  const { bounds = DEFAULT_BOUNDS, interrupt = never, abandon = never, tell = () => {}, judge } = options;
  const transport = options.transport ?? overHttp;
  const prober = new HttpProber({ origins: plan.origins, transport, tell, abandon });
  const run = new Run(plan, prober, tell, judge);
  const { shortfalls, notes } = run.remarks;
  let failure: unknown;
  let traces: Trace[] = [];
  let shrinking: Partial<Bounds> = SHRINKING_BOUNDS;

  prober.allow(bounds, interrupt);
  try {
    await run.runSteps();
  } catch (error) {
    shortfalls.push(`The probe stopped early: ${(error as Error).message}.`);
    if (!(error instanceof Halt) || error instanceof WrongService || !prober.wasAnswered) failure = error;
    shrinking = { requests: 0 };
  }
  if (prober.unanswered.length > 0) {
    shortfalls.push(
      `Requests that met a redirect, which is never followed, or a server error: ${prober.unanswered.length}. The first: ${prober.unanswered[0]}.`,
    );
  }

  try {
    const findings = judge && !failure ? await run.findingsIn(prober.entries) : [];
    if (run.played.length > 0 && findings.some(({ level }) => level !== "advisory"))
      tell("  Shrink what showed each finding");
    prober.allow({ ...bounds, ...shrinking }, interrupt);
    traces = await tracesOf(findings, run);
  } catch (error) {
    failure = error;
  }

  if (prober.undos.size > 0) tell("  Clean up");
  prober.allow({ ...bounds, ...CLEAN_UP_BOUNDS }, abandon, { isCleanUp: true });
  await run.cleanUp({ isLast: true });
  for (const what of prober.left) {
    notes.push(`Left on the service: ${what}.`);
    tell(`Left on the service: ${what}.`);
  }
  for (const permit of permitsOf(plan).filter(({ given }) => !given)) {
    if (permit.essential) shortfalls.push(`The probe did not write. ${describePermit(permit)}`);
    else notes.push(describePermit(permit));
  }
  const pseudonyms = new Pseudonyms();
  for (const entry of prober.entries) pseudonyms.learn(entry);
  const safe = prober.entries.map((entry) => pseudonyms.apply(entry));
  const entries = captureOf(safe, plan, run.remarks);
  return { shortfalls, notes, entries, cautions: describeSigned(pseudonyms), traces, failure };
}
