// Where a finished audit goes: through the gate, to the report folder, standard output and the exit code.
import { existsSync, statSync } from "node:fs";
import { Command } from "commander";
import type { Report } from "../../reports/report.schema.js";
import { usageError } from "../base/errors.js";
import type { Overwrite } from "../formats/files/reserve.js";
import { FORMATS, type FormatName } from "../report/formats.js";
import { gateOf } from "../report/gate/decide.js";
import { issueTime, loadTerms } from "../report/gate/index.js";
import type { Invocation } from "../report/invocation.js";
import { namingPolicy } from "../report/scope.js";
import { gateSections } from "../report/text/gate.js";
import { page, PLAIN } from "../report/text/layout.js";
import { addAuditOptions, addReadingOptions } from "./grammar.js";
import { openReportFolder } from "./report-folder.js";
import { settingsFiles, type SettingsFlags } from "./settings-flags.js";
import { stdoutPaint, tell } from "./terminal.js";

export interface OutputFlags extends Overwrite, SettingsFlags {
  about?: string;
  accounts?: string;
  caller?: string[];
  format: FormatName;
  out?: string | undefined;
  sign?: string;
  policy?: string;
  baseline?: string;
}

export interface Output {
  /** `doubts` are further reasons why the evidence is too little. `unsaved` stands for inputs that no file holds. */
  publish(report: Report, doubts?: readonly string[], unsaved?: Omit<Invocation, "flags">): Promise<void>;
  /** Removes an earlier run's report from the folder. */
  clear(): void;
}

/** The `audit` command that would give this report, whichever command did. Leave to overwrite is not passed on. */
function invocationFromFlags({ inputs }: Report, flags: OutputFlags): Invocation {
  const values: Record<string, unknown> = { ...flags, overwrite: undefined };
  const given = addAuditOptions(addReadingOptions(new Command()))
    .options.filter((option) => values[option.attributeName()] !== option.defaultValue)
    .map((option) => [option.long, values[option.attributeName()]]);
  const isFile = (name: string): boolean => name !== "-" && existsSync(name) && statSync(name).isFile();
  return {
    inputs: inputs.map(({ name }) => (isFile(name) ? name : "CAPTURE")),
    flags: { ...(Object.fromEntries(given) as Invocation["flags"]), "--caller": flags.caller },
  };
}

/** Reads all that can be wrong before the work starts. Traffic that is yet to happen has no `captures`. */
export async function openOutput(flags: OutputFlags, captures?: readonly string[]): Promise<Output> {
  const { format, out, sign, policy, overwrite } = flags;
  if (sign !== undefined && out === undefined) {
    throw usageError("--sign writes report.dsse.json to a folder: add --out DIR");
  }
  const needsTime = (sign ?? policy) !== undefined;
  if (needsTime) issueTime();
  const terms = await loadTerms({ ...flags, plugins: flags.plugin });
  const inputs = [...(captures ?? []), ...settingsFiles(flags)];
  const folder =
    out === undefined ? undefined : await openReportFolder(out, { inputs, overwrite, sign, captures });

  return {
    clear: () => folder?.clear(),
    async publish(audited, doubts = [], unsaved) {
      const issued = needsTime ? issueTime() : new Date();
      const gate = gateOf(audited, { ...terms, doubts }, issued);
      const report = namingPolicy(audited, gate);
      const written = await folder?.write({ report, gate, issued });

      process.exitCode = gate.exit_code;
      process.stdout.write(
        await FORMATS[format].render(report, gate, stdoutPaint(), {
          ...invocationFromFlags(report, flags),
          ...unsaved,
        }),
      );
      // A log of any other format would not say why the exit code differs from the report's outcome.
      if (format !== "text") process.stderr.write(page(gateSections(gate, PLAIN)));
      if (format === "json" && !terms.policy && !terms.baseline) doubts.forEach(tell);
      if (written) tell(`Wrote ${written.join(", ")}`);
    },
  };
}
