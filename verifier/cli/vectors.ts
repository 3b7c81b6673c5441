// `vectors run`, `vectors diff` and `vectors adapter`.
import { createInterface } from "node:readline";
import { loadProfile } from "../audit-options.js";
import { usageError } from "../base/errors.js";
import { EXIT } from "../base/exit-codes.js";
import { toJson } from "../base/inert.js";
import { VECTORS } from "../contracts/vectors.js";
import type { Engine } from "../crypto/primitives.js";
import { loadProvider } from "../crypto/providers.js";
import { memberOf } from "../settings/index.js";
import { AdapterSession } from "../tools/vectors/adapter.js";
import { loadCorpus, type Filters } from "../tools/vectors/corpus.js";
import { compareSides, readSide } from "../tools/vectors/diff.js";
import { replies } from "../tools/vectors/own-adapter.js";
import { runVectors } from "../tools/vectors/runner.js";
import { comparisonText, runJunit, runText } from "../tools/vectors/text.js";
import { stdoutPaint, tell } from "./terminal.js";

const RUN_FORMATS = { text: runText, json: toJson, junit: runJunit };
const DIFF_FORMATS = { text: comparisonText, json: toJson };
const EXIT_BY_OUTCOME = {
  passed: EXIT.passed,
  same: EXIT.passed,
  failed: EXIT.failed,
  different: EXIT.failed,
  incomplete: EXIT.tooLittleEvidence,
  "nothing-ran": EXIT.tooLittleEvidence,
  "nothing-compared": EXIT.tooLittleEvidence,
};
const LONGEST_TIMEOUT_S = 3600;
const MOST_LOG_CHARACTERS = 16_384;

interface RunFlags extends Filters {
  vectors?: string;
  timeout: string;
  format: keyof typeof RUN_FORMATS;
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

export async function run(command: string[], flags: RunFlags): Promise<void> {
  const adapter = new AdapterSession(command, timeoutMs(flags.timeout), logRelay());
  const corpus = await loadCorpus(flags.vectors);
  const result = await runVectors(adapter, corpus, flags).finally(() => adapter.close());
  process.exitCode = EXIT_BY_OUTCOME[result.outcome];
  process.stdout.write(RUN_FORMATS[flags.format](result, stdoutPaint()));
}

export async function diff(
  a: string,
  b: string,
  { format }: { format: keyof typeof DIFF_FORMATS },
): Promise<void> {
  const comparison = compareSides(await readSide(a), await readSide(b));
  process.exitCode = EXIT_BY_OUTCOME[comparison.outcome];
  process.stdout.write(DIFF_FORMATS[format](comparison, stdoutPaint()));
}

export async function actAsAdapter(flags: { engine: Engine; profile?: string }): Promise<void> {
  const profile = flags.profile === undefined ? undefined : (await loadProfile(flags.profile)).profile;
  const parts = VECTORS.map(
    ({ name, ops, adapt }) => (profile && adapt?.(memberOf(profile, name) ?? {})) ?? { ops, fixedInput: {} },
  );
  const adapter = {
    crypto: await loadProvider(flags.engine),
    ops: parts.flatMap(({ ops }) => ops),
    fixedInput: Object.fromEntries(parts.flatMap(({ fixedInput }) => Object.entries(fixedInput))),
  };
  if (process.stdin.isTTY)
    tell("Waiting for requests. To test it: wireproof vectors run -- wireproof vectors adapter");
  try {
    for await (const reply of replies(adapter, createInterface({ input: process.stdin })))
      process.stdout.write(reply);
  } finally {
    // An open pipe would keep the process alive after an error.
    process.stdin.destroy();
  }
}
