// Finds, for each finding against the server, a few steps that show it again. The audit alone says whether they do.
import type { Finding } from "../../../reports/report.schema.js";
import { Halt, type Move, type Plan } from "../../contracts/common/probe.js";
import { CLEAN_UP, type Item } from "./agenda.js";
import { isBurst, type Replay } from "./replay.js";
import { shrink } from "./shrink.js";

/** The most replays that one run makes. */
export const MOST_REPLAYS = 8;

export interface Trace extends Pick<Finding, "clause" | "level" | "message"> {
  /** The step that `replay` was cut from, or else the first that showed the finding. */
  readonly step: string;
  /** Findings that the same steps show share one. */
  readonly replay?: Replay;
}

/** A step that was run, with its share of the traffic. */
export interface Played {
  readonly item: Item;
  readonly requests: number;
  /** What an audit of that share finds. */
  findings(): Promise<readonly Finding[]>;
}

/** A run whose steps are done, and may be played again. */
interface FinishedRun {
  readonly plan: Plan;
  readonly played: readonly Played[];
  /** Plays other moves under the item's name. Throws `Halt` once no more may be sent. */
  again(item: Item, moves: readonly Move[]): Promise<Played>;
}

/** A clean-up deletes and reads too. Steps that need its help would not explain the finding, so they come last. */
async function shows(played: Played, finding: Finding, inCleanUp: boolean): Promise<boolean> {
  return (await played.findings()).some(
    ({ clause, level, message, step }) =>
      clause === finding.clause &&
      level === finding.level &&
      message === finding.message &&
      (inCleanUp || step !== CLEAN_UP),
  );
}

async function firstShowing(plays: readonly Played[], finding: Finding): Promise<Played | undefined> {
  for (const inCleanUp of [false, true])
    for (const played of plays) if (await shows(played, finding, inCleanUp)) return played;
  return undefined;
}

async function shrunk(run: FinishedRun, start: Played, finding: Finding): Promise<Played> {
  const inCleanUp = !(await shows(start, finding, false));
  let least = start;
  // One lucky play must not leave a file that seldom shows its race, so that takes two plays in three.
  const takes = async (moves: readonly Move[]): Promise<boolean> => {
    const needed = least.item.moves?.some(isBurst) ? 2 : 1;
    for (let [hits, misses] = [0, 0]; misses < needed;) {
      const played = await run.again(start.item, moves);
      if (!(await shows(played, finding, inCleanUp))) misses++;
      else if (++hits === needed) {
        least = played;
        return true;
      }
    }
    return false;
  };
  await shrink(start.item.moves ?? [], takes).catch((error: unknown) => {
    if (!(error instanceof Halt)) throw error;
  });
  return least;
}

export async function tracesOf(findings: readonly Finding[], run: FinishedRun): Promise<Trace[]> {
  const { contract, steps: script } = run.plan;
  const shortestFirst = run.played.toSorted((a, b) => a.requests - b.requests);
  const replays = new Map<Played | string, Replay>();
  const traces: Trace[] = [];
  const violationsFirst = ["violation", "warning"].flatMap((level) =>
    findings.filter((finding) => finding.party === "server" && finding.level === level),
  );
  for (const finding of violationsFirst) {
    const { clause, level, message, step = CLEAN_UP } = finding;
    const task = script.find(({ name }) => name === step);
    const known = [...replays.keys()].filter((each) => typeof each === "object");
    // Every audit of a share holds the steps that always run, and so their findings.
    let played = task?.always ? undefined : await firstShowing([...known, ...shortestFirst], finding);
    const hasRoom = replays.size < MOST_REPLAYS;
    if (played && !replays.has(played) && hasRoom) played = await shrunk(run, played, finding);
    const source = played ?? task?.name;
    if (source && !replays.has(source) && hasRoom) {
      const steps = played ? { steps: [...(played.item.moves ?? [])] } : { only: step };
      replays.set(source, { v: "wireproof.replay/1", contract, clause, ...steps });
    }
    const replay = source && replays.get(source);
    traces.push({ clause, level, message, step: played?.item.name ?? step, ...(replay && { replay }) });
  }
  return traces;
}
