import { EXIT } from "../../base/exit-codes.js";
import { toJson } from "../../base/inert.js";
import { compareSides, readSide } from "../../tools/vectors/diff.js";
import { comparisonText } from "../../tools/vectors/text.js";
import { stdoutPaint } from "../terminal.js";

const FORMATS = { text: comparisonText, json: toJson };
const EXIT_BY_OUTCOME = {
  same: EXIT.passed,
  different: EXIT.failed,
  "nothing-compared": EXIT.tooLittleEvidence,
};

export async function run(a: string, b: string, { format }: { format: keyof typeof FORMATS }): Promise<void> {
  const comparison = compareSides(await readSide(a), await readSide(b));
  process.exitCode = EXIT_BY_OUTCOME[comparison.outcome];
  process.stdout.write(FORMATS[format](comparison, stdoutPaint()));
}
