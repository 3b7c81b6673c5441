import { usageError } from "../../base/errors.js";
import { EXIT } from "../../base/exit-codes.js";
import { toJson } from "../../base/inert.js";
import { AdapterSession } from "../../tools/vectors/adapter.js";
import { loadCorpus, type Filters } from "../../tools/vectors/corpus.js";
import { runVectors } from "../../tools/vectors/runner.js";
import { runJunit, runText } from "../../tools/vectors/text.js";
import { stdoutPaint, tell } from "../terminal.js";

const FORMATS = { text: runText, json: toJson, junit: runJunit };
const EXIT_BY_OUTCOME = {
  passed: EXIT.passed,
  failed: EXIT.failed,
  incomplete: EXIT.tooLittleEvidence,
  "nothing-ran": EXIT.tooLittleEvidence,
};
const LONGEST_TIMEOUT_S = 3600;
const MOST_LOG_CHARACTERS = 16_384;

interface Flags extends Filters {
  vectors?: string;
  timeout: string;
  format: keyof typeof FORMATS;
}

function timeoutMs(text: string): number {
  const seconds = Number(text);
  if (seconds > 0 && seconds <= LONGEST_TIMEOUT_S) return Math.ceil(seconds * 1000);
  throw usageError(`--timeout takes a number of seconds, above 0 and up to ${LONGEST_TIMEOUT_S}`);
}

/** Passes on the start of the adapter's standard error, marked as its own. */
function logRelay(): (line: string) => void {
  let room = MOST_LOG_CHARACTERS;
  return (line) => {
    if (room < 0 || line === "") return;
    room -= line.length + 1;
    if (room >= 0) tell(`adapter: ${line}`);
    else tell("wireproof: the rest of the adapter's log is left out; --id ID runs one vector alone");
  };
}

export async function run(command: string[], flags: Flags): Promise<void> {
  const adapter = new AdapterSession(command, timeoutMs(flags.timeout), logRelay());
  const corpus = await loadCorpus(flags.vectors);
  const result = await runVectors(adapter, corpus, flags).finally(() => adapter.close());
  process.exitCode = EXIT_BY_OUTCOME[result.outcome];
  process.stdout.write(FORMATS[flags.format](result, stdoutPaint()));
}
