import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Report } from "../../reports/report.schema.js";
import { WireproofError } from "../base/errors.js";
import { EXIT } from "../base/exit-codes.js";
import { LIMITS } from "../capture/limits.js";
import { prepareFolder, refuseToReplace, writeTogether } from "../files/output.js";
import { readText } from "../files/whole-file.js";
import { FORMATS } from "../report/formats.js";
import type { Attestation } from "../report/signing/index.js";
import { field, page } from "../report/text/layout.js";
import { reproductionSection, signatureSection } from "../verify/text.js";
import { verify } from "../verify.js";
import { renderFiles, SIGNED_FILE } from "./report-folder.js";
import { stdoutPaint, tell, withProgress } from "./terminal.js";
import { tuneV8 } from "./v8-flags.js";

interface VerifyFlags {
  key: string;
  reproduce?: true;
  keys?: string;
  profile?: string;
  policy?: string;
  baseline?: string;
  out?: string;
}

function readReport(path: string): string {
  return readText(path, LIMITS.reportBytes);
}

/** People read the unsigned report.json, so say when it is not what was signed. */
function checkUnsignedCopy(report: Report, signedPath: string): string[] {
  const path = join(dirname(signedPath), FORMATS.json.file);
  if (!existsSync(path)) return [];
  const isSame = readReport(path).replaceAll("\r\n", "\n") === FORMATS.json.render(report);
  return field(isSame ? "copy" : "WARNING", [
    path,
    isSame ? "is the signed report" : "is not the signed report: do not rely on it",
  ]);
}

async function writeAgain(
  folder: string,
  signed: Attestation,
  signedPath: string,
  given: string[],
): Promise<string[]> {
  prepareFolder(folder);
  const neighbour = join(folder, SIGNED_FILE);
  if (existsSync(neighbour) && readReport(neighbour) !== readReport(signedPath))
    throw new WireproofError(
      "unwritable-output",
      `${neighbour}: is another signed report; choose another folder`,
    );
  const files = await renderFiles(folder, signed);
  for (const path of files.keys()) refuseToReplace(path, [signedPath, ...given]);
  writeTogether(files);
  return [...files.keys()];
}

export async function run(report: string, inputs: string[], { out, ...flags }: VerifyFlags): Promise<void> {
  const result = await withProgress((show) =>
    verify({
      ...flags,
      report,
      inputs,
      seed: process.env.AGENT_HAPPINESS_SEED_B64,
      onProgress(exchanges) {
        tuneV8(exchanges);
        show?.(exchanges);
      },
    }),
  );
  const { verified, signed, reproduction } = result;
  const copy = signed ? checkUnsignedCopy(signed.report, report) : [];
  const given = [...inputs, ...Object.values(flags).filter((value) => typeof value === "string")];
  const written = out !== undefined && verified && signed && (await writeAgain(out, signed, report, given));

  const paint = stdoutPaint();
  process.exitCode = verified ? EXIT.passed : EXIT.failed;
  process.stdout.write(
    page([
      [...signatureSection(result, { report, key: flags.key }, paint), ...copy],
      reproduction ? reproductionSection(reproduction, paint) : [],
    ]),
  );
  if (flags.keys !== undefined && signed?.report.options.keys === false)
    tell("The report was made without keys, so --keys was not used.");
  if (written) tell(`Wrote ${written.join(", ")}`);
  else if (out !== undefined) tell(`Nothing was written to ${out}.`);
  if (reproduction?.status === "cannot-reproduce") {
    const causes = new Set(reproduction.obstacles.map(({ what }) => what));
    throw new WireproofError("usage", `cannot reproduce; not as in the report: ${[...causes].join(", ")}`);
  }
}
