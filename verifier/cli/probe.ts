import { join } from "node:path";
import { loadProfile } from "../audit-options.js";
import { WireproofError } from "../base/errors.js";
import { STOP_SIGNALS } from "../base/signals.js";
import { Halt, type Plan } from "../contracts/common/probe.js";
import { writePrivate } from "../formats/files/output.js";
import { reserve } from "../formats/files/reserve.js";
import { audit } from "../index.js";
import { inert } from "../report/inert.js";
import type { ProfileSource } from "../settings/index.js";
import { describePlan, describeStart, runPlan, type ProbeRun, type RunOptions } from "../tools/probe/run.js";
import { auditOptionsOf, type AuditFlags } from "./audit.js";
import { parseTarget } from "./grammar.js";
import { openOutput, settingsFiles } from "./output.js";
import { tell } from "./terminal.js";

interface ProbeFlags extends AuditFlags {
  allowWrites?: true;
  dryRun?: true;
  timeout: number;
  maxTime: number;
  maxRequests: number;
}

const CAPTURE_FILE = "capture.jsonl";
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

async function probe(plan: Plan, flags: ProbeFlags): Promise<void> {
  if (flags.party === "client")
    throw new WireproofError("usage", "--party client would judge the probe itself, and not the service");
  const bounds = {
    requests: Math.ceil(flags.maxRequests),
    seconds: flags.maxTime,
    replySeconds: flags.timeout,
  };
  const options = auditOptionsOf(flags);
  // An audit of nothing finds any mistake in its options and files before the service is touched.
  await audit({ ...options, inputs: [{ name: CAPTURE_FILE, content: '{"log":{"entries":[]}}' }] });
  if (flags.dryRun) {
    process.stdout.write(`${describePlan(plan, bounds).map(inert).join("\n")}\n`);
    return;
  }
  const wanted = flags.out === undefined ? [] : [{ path: join(flags.out, CAPTURE_FILE) }];
  const [capture] = await reserve(wanted, { inputs: settingsFiles(flags), overwrite: flags.overwrite });
  const output = await openOutput(flags);

  for (const line of describeStart(plan, bounds)) tell(line);
  const { entries, cautions, failure } = await runInterruptibly(plan, { bounds, tell });
  if (failure instanceof Halt)
    throw new WireproofError("unusable-service", `could not probe: ${failure.message}`);
  const content = entries.map((entry) => `${JSON.stringify(entry)}\n`).join("");
  if (capture) {
    writePrivate(capture, content);
    // Only now, so that a full disk leaves the earlier capture with its report.
    output.clear();
    for (const line of [`Wrote ${capture.path}`, ...cautions]) tell(line);
  }
  if (failure) throw failure;
  await output.publish(
    await audit({ ...options, inputs: [capture?.path ?? { name: CAPTURE_FILE, content }] }),
  );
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
