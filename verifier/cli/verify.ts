import { createHash } from "node:crypto";
import { createReadStream, existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { Report } from "../../reports/report.schema.js";
import { fileError } from "../capture/input-error.js";
import { FORMATS } from "../report/formats.js";
import { EXIT } from "../report/gate.js";
import { fingerprintOf, formatIssued, openReport, parsePublicKey } from "../report/signing/index.js";
import { field, fields, page, paragraph, type Text } from "../report/text/layout.js";
import { outcomeSentence } from "../report/text/outcome.js";
import { readText } from "./files.js";
import { stdoutPaint } from "./terminal.js";

async function digestOf(path: string): Promise<string> {
  const hash = createHash("sha256");
  try {
    for await (const chunk of path === "-" ? process.stdin : createReadStream(path)) hash.update(chunk);
  } catch (error) {
    throw fileError(path, error);
  }
  return hash.digest("hex");
}

/** Inputs are matched by content, so they may have been renamed or moved since the audit. */
async function checkInputs(report: Report, paths: string[]): Promise<{ allMatch: boolean; lines: string[] }> {
  const unseen = new Set(report.inputs);
  const lines: string[] = [];
  let allMatch = true;
  for (const path of paths) {
    const digest = await digestOf(path);
    const same = report.inputs.filter(({ sha256 }) => sha256 === digest);
    const namesakes = report.inputs.filter(({ name }) => basename(name) === basename(path));
    const mismatch = namesakes.length
      ? "differs from the file that was audited"
      : "is none of the audited files";
    lines.push(...field("input", [path, same.length ? "is the file that was audited" : mismatch]));
    allMatch &&= same.length > 0;
    for (const input of same.length ? same : namesakes) unseen.delete(input);
  }
  for (const { name } of unseen)
    lines.push(...field("input", [name, "was not given, so it was not checked"]));
  return { allMatch, lines };
}

/** People read the unsigned report.json, so say when it is not what was signed. */
function checkUnsignedCopy(report: Report, signedPath: string): string[] {
  const path = join(dirname(signedPath), FORMATS.json.file);
  if (!existsSync(path)) return [];
  const isSame = readText(path).replaceAll("\r\n", "\n") === FORMATS.json.render(report);
  return field(isSame ? "copy" : "WARNING", [
    path,
    isSame ? "is the signed report" : "is not the signed report: do not rely on it",
  ]);
}

function conclude(isAuthentic: boolean, sentence: Text, details: string[] = []): void {
  const paint = stdoutPaint();
  const verdict = isAuthentic ? paint("green", "AUTHENTIC") : paint("red", "NOT VERIFIED");
  process.exitCode = isAuthentic ? EXIT.passed : EXIT.failed;
  process.stdout.write(page([[verdict, ...paragraph(sentence), ...details]]));
}

export async function run(signedPath: string, inputs: string[], flags: { key: string }): Promise<void> {
  const key = parsePublicKey(readText(flags.key), flags.key);
  const signed = openReport(readText(signedPath), signedPath, key);
  if (!signed) {
    const wrongKey = `or ${flags.key} is not its signer's key.`;
    return conclude(false, [signedPath, "was cut short or changed after signing,", wrongKey]);
  }

  const { report, gate, issued } = signed;
  const { allMatch, lines } = await checkInputs(report, inputs);
  const sentence = allMatch
    ? [signedPath, "is unchanged since it was signed."]
    : [signedPath, "is authentic, but is not about every input given."];
  conclude(allMatch, sentence, [
    ...field("signer", [flags.key, `(${key.name})`]),
    ...field("key sha256", fingerprintOf(key)),
    ...field("issued", `${formatIssued(issued)}, by wireproof ${report.tool.version}`),
    ...lines,
    ...checkUnsignedCopy(report, signedPath),
    ...field("it says", outcomeSentence(report)),
    ...field("gate", gate.passed ? "passed" : "did not pass"),
    ...fields("", report.insufficient),
  ]);
}
