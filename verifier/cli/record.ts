import { usageError } from "../base/errors.js";
import { EXIT } from "../base/exit-codes.js";
import { STOP_SIGNALS } from "../base/signals.js";
import { parseTarget } from "../base/target.js";
import { Preimages } from "../contracts/plaza/preimages/index.js";
import { reserve } from "../formats/files/reserve.js";
import { credentialsIn } from "../tools/record/body-places.js";
import { PREIMAGES_VARIABLE } from "../tools/record/messages.js";
import { recordProgram, runToEnd } from "../tools/record/program.js";
import { runProxy, type ProxyOptions } from "../tools/record/proxy.js";
import { exchangeOf, Recorder } from "../tools/record/recorder.js";
import { Recording } from "../tools/record/recording.js";
import { Watch } from "../tools/record/watch.js";
import { auditFiles, auditOptionsOf, type AuditFlags } from "./audit.js";
import { openOutput, type Output } from "./output.js";
import { settingsFiles } from "./settings-flags.js";
import { tell } from "./terminal.js";

interface RecordFlags extends AuditFlags {
  out: string;
  all?: true;
  audit?: true;
  preimages?: string;
  proxy?: string;
  port?: number;
}

/** Where the command finds the proxy. */
const URL_VARIABLE = "WIREPROOF_URL";
const URL_WORD = "{url}";

type Write = (action: () => void) => void;

/** A full disk is no reason to cut the program off in the middle of its work, so a failure waits for its end. */
async function withPatientWrites(run: (write: Write) => Promise<number>): Promise<number> {
  let failure: Error | undefined;
  const code = await run((action) => {
    try {
      action();
    } catch (error) {
      failure ??= error as Error;
    }
  });
  if (failure) throw failure;
  return code;
}

/** Gives the program's exit code. */
async function fromProgram(
  command: string[],
  recording: Recording,
  recorder: Recorder,
  write: Write,
  preimages?: Preimages,
): Promise<number> {
  const { code, sawNode } = await recordProgram(command, {
    env: preimages && { [PREIMAGES_VARIABLE]: "1" },
    onStart: () => write(() => recording.start()),
    onEscape: (part) => write(() => recording.noteEscape(part)),
    onEntry: (entry) =>
      write(() => {
        const exchange = recorder.take(entry) && preimages && exchangeOf(entry, recording.count);
        if (exchange) preimages?.notice(exchange, credentialsIn(exchange));
      }),
    onMessage(message) {
      if (message.type === "addon") write(() => recording.noteBypass());
      if (message.type === "candidate")
        preimages?.offer(message.source, Buffer.from(message.bytes, "base64"));
    },
  });
  if (!sawNode) tell("No Node process took part. For a client in another language, use --proxy URL.");
  return code;
}

/** With a command, the proxy lives as long as that does, so what it sends after a signal is recorded too. */
async function fromProxy(
  command: string[],
  { target, port }: Pick<ProxyOptions, "target" | "port">,
  recording: Recording,
  recorder: Recorder,
  write: Write,
): Promise<number> {
  const stop = new AbortController();
  const end = (): void => stop.abort();
  let ended = Promise.resolve(0);
  // These stay, because under npx one Ctrl-C arrives twice.
  if (command.length === 0) for (const signal of STOP_SIGNALS) process.on(signal, end);
  await runProxy({
    target,
    port,
    signal: stop.signal,
    onEntry: (entry) => write(() => void recorder.take(entry)),
    onEscape: (part) => write(() => recording.noteEscape(part)),
    onBypass: () => write(() => recording.noteBypass()),
    onProblem: (message) => tell(`wireproof: ${message}`),
    onListening(url) {
      if (command.length > 0) {
        const words = command.map((word) => word.replaceAll(URL_WORD, () => url));
        ended = runToEnd(words, { [URL_VARIABLE]: url }, () => write(() => recording.start()));
        return void ended.then(end, end);
      }
      recording.start();
      // Nobody could use a proxy whose port was never told.
      process.stdout.write(`${url}\n`, (error) => error && !port && end());
      tell(`Use that URL in place of ${target.href.replace(/\/$/, "")}. Ctrl-C ends the recording.`);
    },
  });
  return ended;
}

function requireOneSource(command: string[], { out, proxy, port }: RecordFlags): void {
  if (proxy === undefined && !command[0]) throw usageError("name what to record: -- COMMAND, or --proxy URL");
  if (command[0] === "") throw usageError("the command is empty");
  if (proxy === undefined && port !== undefined) throw usageError("--port needs --proxy");
  if (out === "-") throw usageError("--out needs a file: standard output belongs to the program");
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
  if (count > 0) return output.publish(await auditFiles([path], flags), doubts);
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
    const record = (write: Write): Promise<number> =>
      target
        ? fromProxy(command, { target, port: flags.port }, recording, recorder, write)
        : fromProgram(command, recording, recorder, write, preimages);
    code = await (command.length > 0 ? withPatientWrites(record) : record((action) => action()));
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
