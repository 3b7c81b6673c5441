import { existsSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { Report } from "../../reports/report.schema.js";
import { usageError } from "../base/errors.js";
import { EXIT } from "../base/exit-codes.js";
import { LIMITS } from "../base/limits.js";
import { readJson } from "../formats/files/json-file.js";
import { writeTogether } from "../formats/files/output.js";
import {
  isSameFile,
  refuseLoss,
  reserve,
  type Overwrite,
  type Permission,
  type Wanted,
} from "../formats/files/reserve.js";
import { readText } from "../formats/files/whole-file.js";
import { FORMATS } from "../report/formats.js";
import { envelopeIn, type Attestation } from "../report/signing/index.js";
import { page } from "../report/text/layout.js";
import { verify } from "../report/verify/index.js";
import { reproductionSection, signatureSection, type UnsignedCopy } from "../report/verify/text.js";
import { renderFiles, SIGNED_FILES, unsignedFiles } from "./report-folder.js";
import { settingsFiles, settingsOptionsOf, type SettingsFlags } from "./settings-flags.js";
import { stdoutPaint, tell, withProgress } from "./terminal.js";

interface VerifyFlags extends Overwrite, SettingsFlags {
  key: string;
  reproduce?: true;
  policy?: string;
  baseline?: string;
  out?: string;
}

/** People read the unsigned report.json, so it must be what was signed. */
function unsignedCopy(report: Report, signedPath: string): UnsignedCopy | undefined {
  const path = join(dirname(signedPath), FORMATS.json.file.name);
  if (!existsSync(path) || isSameFile(path, signedPath)) return undefined;
  return {
    path,
    isSame: readText(path, LIMITS.reportBytes).replaceAll("\r\n", "\n") === FORMATS.json.render(report),
  };
}

/** Undefined for a pipe, which can be read only once, and for what is no JSON. */
async function envelopeAt(path: string): Promise<unknown> {
  if (!existsSync(path) || !statSync(path).isFile()) return undefined;
  return readJson(path, LIMITS.reportBytes).then(envelopeIn, () => undefined);
}

/** The formats' files, and last any other signed report, which could not stay beside them. */
async function wantedIn(folder: string, signedPath: string): Promise<Wanted[]> {
  const ours = await envelopeAt(signedPath);
  const wanted = unsignedFiles(folder);
  for (const path of SIGNED_FILES.map((name) => join(folder, name))) {
    const isOurs =
      isSameFile(path, signedPath) || (ours !== undefined && isDeepStrictEqual(await envelopeAt(path), ours));
    if (!isOurs) wanted.push({ path, objection: () => "is another signed report" });
  }
  return wanted;
}

async function writeAgain(
  folder: string,
  signed: Attestation,
  signedPath: string,
  permission: Permission,
): Promise<string[]> {
  const targets = await reserve(await wantedIn(folder, signedPath), permission);
  const files = await renderFiles(targets, signed);
  writeTogether(files, targets.slice(files.length));
  return files.map(({ path }) => path);
}

export async function run(report: string, inputs: string[], flags: VerifyFlags): Promise<void> {
  const { key, reproduce, policy, baseline, out, overwrite } = flags;
  const permission = { inputs: [report, ...inputs, key, ...settingsFiles(flags)], overwrite };
  if (out !== undefined) await refuseLoss(await wantedIn(out, report), permission);
  const result = await withProgress((onProgress) =>
    verify({ ...settingsOptionsOf(flags), report, key, inputs, reproduce, policy, baseline, onProgress }),
  );
  const { signed, reproduction } = result;
  const copy = signed && unsignedCopy(signed.report, report);
  const isCopyFalse = copy?.isSame === false;
  const verified = result.verified && !isCopyFalse;
  const written =
    out !== undefined && verified && signed && (await writeAgain(out, signed, report, permission));

  const paint = stdoutPaint();
  process.exitCode = verified ? EXIT.passed : EXIT.failed;
  process.stdout.write(
    page([
      signatureSection(result, { report, key, copy }, paint),
      reproduction ? reproductionSection(reproduction, paint) : [],
    ]),
  );
  if (flags.keys !== undefined && signed?.report.options.keys === false)
    tell("The report was made without keys, so --keys was not used.");
  if (written) tell(`Wrote ${written.join(", ")}`);
  else if (out !== undefined) tell(`Nothing was written to ${out}.`);
  if (reproduction?.status === "cannot-reproduce" && !isCopyFalse) {
    const causes = new Set(reproduction.obstacles.map(({ what }) => what));
    throw usageError(`cannot reproduce; not as in the report: ${[...causes].join(", ")}`);
  }
}
