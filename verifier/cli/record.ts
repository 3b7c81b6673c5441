import { constants } from "node:os";
import { WireproofError } from "../base/errors.js";
import { EXIT } from "../base/exit-codes.js";
import { STOP_SIGNALS } from "../base/signals.js";
import { Preimages } from "../contracts/plaza/preimages/index.js";
import { reserve } from "../formats/files/reserve.js";
import { credentialsIn } from "../tools/record/body-places.js";
import { PREIMAGES_VARIABLE } from "../tools/record/messages.js";
import { recordProgram } from "../tools/record/program.js";
import { runProxy } from "../tools/record/proxy.js";
import { exchangeOf, Recorder } from "../tools/record/recorder.js";
import { Recording } from "../tools/record/recording.js";
import { Watch } from "../tools/record/watch.js";
import { auditOptionsOf, run as runAudit, type AuditFlags } from "./audit.js";
import { parseTarget } from "./grammar.js";
import { openOutput, settingsFiles, type Output } from "./output.js";
import { tell } from "./terminal.js";

interface RecordFlags extends AuditFlags {
  out: string;
  all?: true;
  audit?: true;
  preimages?: string;
  proxy?: string;
  port?: number;
}

/** Gives the program's exit code: as a shell does, 128 plus the number of a signal that ended it. */
async function fromProgram(
  command: string[],
  recording: Recording,
  recorder: Recorder,
  preimages?: Preimages,
): Promise<number> {
  let failure: Error | undefined;
  function write(action: () => void): void {
    try {
      if (!failure) action();
    } catch (error) {
      // A full disk is no reason to cut the program off in the middle of its work.
      failure = error as Error;
    }
  }
  const { code, signal, sawNode, leftRunning } = await recordProgram(command, {
    env: preimages && { [PREIMAGES_VARIABLE]: "1" },
    onStart: () => write(() => recording.start()),
    onEntry: (entry) =>
      write(() => {
        const exchange = recorder.take(entry) && preimages && exchangeOf(entry, recording.count);
        if (exchange) preimages?.notice(exchange, credentialsIn(exchange));
      }),
    onMessage(message) {
      if (message.type === "candidate")
        preimages?.offer(message.source, Buffer.from(message.bytes, "base64"));
    },
  });
  if (failure) throw failure;
  if (!sawNode) tell("No Node process took part. For a client in another language, use --proxy URL.");
  if (leftRunning) tell("The command left Node processes running. Their further traffic is not recorded.");
  return signal ? 128 + constants.signals[signal] : (code ?? 0);
}

async function fromProxy(
  target: URL,
  port: number | undefined,
  recording: Recording,
  recorder: Recorder,
): Promise<number> {
  const stop = new AbortController();
  // These stay, because under npx one Ctrl-C arrives twice.
  for (const signal of STOP_SIGNALS) process.on(signal, () => stop.abort());
  await runProxy({
    target,
    port,
    signal: stop.signal,
    onEntry: (entry) => void recorder.take(entry),
    onProblem: (message) => tell(`wireproof: ${message}`),
    onListening(url) {
      recording.start();
      // Nobody could use a proxy whose port was never told.
      process.stdout.write(`${url}\n`, (error) => error && !port && stop.abort());
      tell(`Use that URL in place of ${target.href.replace(/\/$/, "")}. Ctrl-C ends the recording.`);
    },
  });
  return 0;
}

function requireOneSource(command: string[], { out, proxy, port }: RecordFlags): void {
  const refuse = (message: string): never => {
    throw new WireproofError("usage", message);
  };
  if (proxy === undefined && !command[0]) refuse("name what to record: -- COMMAND, or --proxy URL");
  if (proxy !== undefined && command.length > 0) refuse("give a command or --proxy, not both");
  if (proxy === undefined && port !== undefined) refuse("--port needs --proxy");
  if (out === "-") refuse("--out needs a file: standard output belongs to the program");
}

async function auditRecording(
  { path, count }: Recording,
  code: number,
  flags: RecordFlags,
  output: Output,
): Promise<void> {
  // What a failed program never sent is not in the file, and no format may look green beside its exit code.
  const doubts =
    code === 0
      ? []
      : [`The recorded command failed with exit code ${code}, so its traffic may be incomplete.`];
  if (count > 0)
    return runAudit([path], flags, { ...output, publish: (report) => output.publish(report, doubts) });
  tell("Nothing was recorded, so nothing was audited.");
  process.exitCode = EXIT.tooLittleEvidence;
}

export async function run(command: string[], flags: RecordFlags): Promise<void> {
  requireOneSource(command, flags);
  const target = flags.proxy === undefined ? undefined : parseTarget(flags.proxy, "--proxy");
  const output = await openOutput({ ...flags, out: undefined });
  // Without --audit, a seed in the environment is the program's business alone.
  const watch = await Watch.open({ ...auditOptionsOf(flags), ...(!flags.audit && { seed: undefined }) });
  const [capture, preimageFile] = await reserve(
    [
      { path: flags.out, isStream: true },
      ...(flags.preimages === undefined ? [] : [{ path: flags.preimages }]),
    ],
    // A word of the command may name its script, or a file that the script reads.
    { inputs: [...settingsFiles(flags), ...command], overwrite: flags.overwrite },
  );
  const preimages = preimageFile && new Preimages(preimageFile, flags.out);
  const recording = Recording.create(capture);
  const recorder = new Recorder({
    recording,
    watch,
    keepsAll: Boolean(flags.all ?? target),
    onFinding: flags.audit && ((line) => tell(`wireproof: ${line}`)),
  });

  let code: number;
  try {
    code = await (target
      ? fromProxy(target, flags.port, recording, recorder)
      : fromProgram(command, recording, recorder, preimages));
  } catch (error) {
    recording.removeIfUnused();
    throw error;
  } finally {
    recording.close();
  }
  await recorder.judged;
  for (const line of [...recorder.summary(), ...(preimages?.finish() ?? [])]) tell(line);
  if (flags.audit) await auditRecording(recording, code, flags, output);
  if (code !== 0) process.exitCode = code;
}
