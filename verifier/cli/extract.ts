import { EXIT } from "../base/exit-codes.js";
import { reserve, type Overwrite } from "../formats/files/reserve.js";
import { Draft } from "../tools/extract/file.js";
import { extract, type Extraction } from "../tools/extract/index.js";
import { describeExtraction, holdsSecrets } from "../tools/extract/text.js";
import { settingsFiles, settingsOptionsOf, type SettingsFlags } from "./settings-flags.js";
import { stdoutPaint } from "./terminal.js";

interface ExtractFlags extends Overwrite, SettingsFlags {
  out: string;
  origin?: string[];
}

function exitCodeOf(result: Extraction): number {
  if (holdsSecrets(result)) return EXIT.failed;
  const lacksEvidence = result.kept === 0 || result.incomplete.length + result.changed.length > 0;
  return lacksEvidence ? EXIT.tooLittleEvidence : EXIT.passed;
}

export async function run(inputs: string[], flags: ExtractFlags): Promise<void> {
  const { out, origin, overwrite } = flags;
  const [{ mayReplace }] = await reserve([{ path: out }], {
    inputs: [...inputs, ...settingsFiles(flags)],
    overwrite,
  });
  const draft = new Draft(out);
  try {
    const result = await extract({ ...settingsOptionsOf(flags), inputs, origins: origin }, draft);
    if (result.kept > 0) draft.publish(mayReplace);
    process.exitCode = exitCodeOf(result);
    process.stdout.write(describeExtraction(result, out, stdoutPaint()));
  } finally {
    draft.discard();
  }
}
