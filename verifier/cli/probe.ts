import { join } from "node:path";
import { loadProfile } from "../audit-options.js";
import { audit } from "../audit.js";
import { inert } from "../base/inert.js";
import { STOP_SIGNALS } from "../base/signals.js";
import { parseTarget } from "../base/target.js";
import type { Plan } from "../contracts/common/probe.js";
import { remove, writePrivate, writeTogether, type Target } from "../formats/files/output.js";
import { reserve } from "../formats/files/reserve.js";
import type { ProfileSource } from "../settings/index.js";
import { describePlan, describeStart } from "../tools/probe/agenda.js";
import { CAPTURE_FILE, prepare, refuseUnusable } from "../tools/probe/index.js";
import type { Replay } from "../tools/probe/replay.js";
import { runPlan, type ProbeRun, type RunOptions } from "../tools/probe/run.js";
import { MOST_REPLAYS, type Trace } from "../tools/probe/traces.js";
import { captureText } from "../tools/record/har-entry.js";
import { auditOptionsOf, type AuditFlags } from "./audit.js";
import { openOutput } from "./output.js";
import { settingsFiles } from "./settings-flags.js";
import { tell } from "./terminal.js";

interface ProbeFlags extends AuditFlags {
  allowWrites?: true;
  dryRun?: true;
  timeout: number;
  maxTime?: number;
  maxRequests?: number;
  seed?: number;
  rounds?: number;
  only?: string[];
  replay?: string;
}

const UNSAVED = {
  inputs: [`DIR/${CAPTURE_FILE}`],
  toSave: "This probe saved no capture, so first run it again with --out DIR.",
};

/** Under npx one Ctrl-C arrives twice: from the terminal, and passed on by npm. */
const SAME_PRESS_MS = 500;

/** The first signal starts the clean-up, and a later one gives it up. */
async function runInterruptibly(plan: Plan, options: RunOptions): Promise<ProbeRun> {
  const [interrupt, abandon] = [new AbortController(), new AbortController()];
  let firstSignal: number | undefined;
  function onSignal(): void {
    if (firstSignal === undefined)
      tell("Stopping, and deleting what the probe made. Ctrl-C again leaves it.");
    firstSignal ??= performance.now();
    interrupt.abort();
    if (performance.now() - firstSignal > SAME_PRESS_MS) abandon.abort();
  }
  for (const signal of STOP_SIGNALS) process.on(signal, onSignal);
  try {
    return await runPlan(plan, { ...options, interrupt: interrupt.signal, abandon: abandon.signal });
  } finally {
    for (const signal of STOP_SIGNALS) process.off(signal, onSignal);
  }
}

/** One step to a line. */
function replayText({ steps, ...heading }: Replay): string {
  const lines = steps?.map((move) => `    ${JSON.stringify(move)}`).join(",\n");
  const members = JSON.stringify(heading, null, 2).slice(0, -2);
  return `${members}${lines ? `,\n  "steps": [\n${lines}\n  ]` : ""}\n}\n`;
}

/** Without a folder, each replay is shown in its file's place. */
function saveReplays(traces: readonly Trace[], files: readonly Target[]): void {
  const replays = [...new Set(traces.flatMap(({ replay }) => replay ?? []))];
  for (const [index, file] of files.entries()) {
    const replay = replays[index];
    if (replay) writeTogether([{ ...file, text: replayText(replay) }]);
    else if (file.mayReplace) remove(file.path);
  }
  for (const [index, replay] of replays.entries()) {
    const own = traces.filter((trace) => trace.replay === replay);
    const clauses = [...new Set(own.map(({ clause }) => clause))].join(", ");
    const how = files[index]
      ? `--replay ${files[index].path}`
      : `--replay a file of ${JSON.stringify(replay)}`;
    tell(`Step ${own[0]?.step} showed ${clauses}. To see that again: ${how}`);
  }
}

async function probe(plan: Plan, flags: ProbeFlags): Promise<void> {
  const { seed, rounds, only, replay, out, overwrite } = flags;
  const bounds = { requests: flags.maxRequests, seconds: flags.maxTime, replySeconds: flags.timeout };
  const options = auditOptionsOf(flags);
  const [agenda, running] = await prepare(plan, { seed, rounds, only, replay, bounds, tell, audit: options });
  if (flags.dryRun) {
    process.stdout.write(`${describePlan(agenda, running.bounds).map(inert).join("\n")}\n`);
    return;
  }
  const replayFiles = Array.from({ length: replay ? 0 : MOST_REPLAYS }, (_, n) => `replay-${n + 1}.json`);
  const wanted =
    out === undefined ? [] : [CAPTURE_FILE, ...replayFiles].map((name) => ({ path: join(out, name) }));
  const [capture, ...files] = await reserve(wanted, { inputs: [...settingsFiles(flags), replay], overwrite });
  const output = await openOutput(flags);

  for (const line of describeStart(agenda, running.bounds)) tell(line);
  const run = await runInterruptibly(agenda, running);
  refuseUnusable(run);
  const content = captureText(run.entries);
  if (capture) {
    writePrivate(capture, content);
    // Only now, so that a full disk leaves the earlier capture with its report.
    output.clear();
    for (const line of [`Wrote ${capture.path}`, ...run.cautions]) tell(line);
  }
  if (run.failure) throw run.failure;
  saveReplays(run.traces, files);
  const report = await audit({ ...options, inputs: [capture?.path ?? { name: CAPTURE_FILE, content }] });
  await output.publish(report, [], capture ? undefined : UNSAVED);
}

/** A plan reads its own contract's settings, and knows of no plug-in's. */
async function profileForPlan({ profile, plugin }: ProbeFlags): Promise<ProfileSource | undefined> {
  if (profile === undefined || plugin === undefined) return profile;
  const { happiness, plaza } = (await loadProfile(profile, plugin)).profile;
  return { happiness, plaza };
}

export async function runHappiness(
  url: string,
  flags: ProbeFlags & { allowAggregate?: true; allowFeedback?: string },
): Promise<void> {
  const { happinessPlan } = await import("../contracts/happiness/probe/index.js");
  const { keys, allowWrites, allowAggregate, allowFeedback } = flags;
  const profile = await profileForPlan(flags);
  const apex = allowFeedback === undefined ? undefined : parseTarget(allowFeedback, "--allow-feedback");
  await probe(
    await happinessPlan({ url: parseTarget(url, "URL"), keys, profile, allowWrites, allowAggregate, apex }),
    flags,
  );
}

export async function runPlaza(url: string, flags: ProbeFlags & { accounts: string }): Promise<void> {
  const { plazaPlan } = await import("../contracts/plaza/probe/index.js");
  await probe(
    await plazaPlan({ ...flags, profile: await profileForPlan(flags), url: parseTarget(url, "URL") }),
    flags,
  );
}
