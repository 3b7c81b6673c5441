import { EXIT } from "../base/exit-codes.js";
import { SEED_VARIABLE } from "../contracts/index.js";
import { reserve, type Overwrite } from "../formats/files/reserve.js";
import type { ReadingOptions } from "../formats/format.js";
import { Draft } from "../tools/extract/file.js";
import { extract, type Extraction } from "../tools/extract/index.js";
import { describeExtraction, holdsSecrets } from "../tools/extract/text.js";
import { settingsFiles } from "./settings-files.js";
import { stdoutPaint } from "./terminal.js";

interface ExtractFlags extends Overwrite, ReadingOptions {
  out: string;
  plugin?: string[];
  origin?: string[];
  profile?: string;
  keys?: string;
}

function exitCodeOf(result: Extraction): number {
  if (holdsSecrets(result)) return EXIT.failed;
  const lacksEvidence = result.kept === 0 || result.incomplete.length + result.changed.length > 0;
  return lacksEvidence ? EXIT.tooLittleEvidence : EXIT.passed;
}

export async function run(inputs: string[], flags: ExtractFlags): Promise<void> {
  const { out, plugin: plugins, origin, profile, keys, tlsKeys, map, overwrite } = flags;
  const [{ mayReplace }] = await reserve([{ path: out }], {
    inputs: [...inputs, ...settingsFiles(flags)],
    overwrite,
  });
  const draft = new Draft(out);
  try {
    const seed = process.env[SEED_VARIABLE];
    const result = await extract(
      { inputs, plugins, origins: origin, profile, keys, seed, tlsKeys, map },
      draft,
    );
    if (result.kept > 0) draft.publish(mayReplace);
    process.exitCode = exitCodeOf(result);
    process.stdout.write(describeExtraction(result, out, stdoutPaint()));
  } finally {
    draft.discard();
  }
}
