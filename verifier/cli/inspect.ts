import { usageError } from "../base/errors.js";
import { EXIT } from "../base/exit-codes.js";
import { toJson } from "../base/inert.js";
import { inspect } from "../tools/inspect/index.js";
import type { Inspection } from "../tools/inspect/inspection.js";
import { inspectionText } from "../tools/inspect/text.js";
import { settingsOptionsOf, type SettingsFlags } from "./settings-flags.js";
import { stdoutPaint } from "./terminal.js";

interface InspectFlags extends SettingsFlags {
  exchange?: string;
  mine?: string;
  step?: string;
  origin?: string[];
  as?: string;
  showSecrets?: true;
  format: "text" | "json";
}

function exchangeNumber(text: string): number {
  const digits = /^#?0*([1-9]\d{0,14})$/.exec(text.trim())?.[1];
  if (digits === undefined) throw usageError("--exchange takes a whole number, counted from 1");
  return Number(digits);
}

function exitCodeOf({ mine, steps }: Inspection): number {
  if (mine) return mine.same ? EXIT.passed : EXIT.failed;
  return steps.some(({ length }) => length !== undefined) ? EXIT.passed : EXIT.tooLittleEvidence;
}

export async function run(inputs: string[], flags: InspectFlags): Promise<void> {
  const { exchange, origin, format, ...options } = flags;
  if (options.step !== undefined && options.mine === undefined)
    throw usageError("--step names the step to compare your bytes with: add --mine FILE");
  const inspection = await inspect({
    ...options,
    ...settingsOptionsOf(flags),
    inputs,
    origins: origin,
    exchange: exchange === undefined ? undefined : exchangeNumber(exchange),
  });
  process.exitCode = exitCodeOf(inspection);
  process.stdout.write(format === "json" ? toJson(inspection) : inspectionText(inspection, stdoutPaint()));
}
