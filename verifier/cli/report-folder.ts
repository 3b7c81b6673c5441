// The files of one report in an --out folder, and which earlier ones they may take the place of.
import { hash } from "node:crypto";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { lazy } from "../base/collections.js";
import { LIMITS } from "../base/limits.js";
import { isObject } from "../base/members.js";
import { heedSignals } from "../formats/files/drafts.js";
import { modeOf, remove, writeTogether, type NewFile, type Target } from "../formats/files/output.js";
import { reserve, type Permission, type Wanted } from "../formats/files/reserve.js";
import { EDITED, holdsOnlySums, sumLine, sumsIn } from "../formats/files/sums.js";
import { readStart, readText, readWhole } from "../formats/files/whole-file.js";
import { storedAt } from "../formats/input.js";
import { FORMATS, type Format } from "../report/formats.js";
import type { Attestation } from "../report/signing/index.js";
import { PLAIN } from "../report/text/layout.js";
import { tell } from "./terminal.js";

/** The envelope, and the same in a Sigstore bundle. */
export const SIGNED_FILES = ["report.dsse.json", "report.sigstore.json"];

const FILES = Object.values<Format>(FORMATS).flatMap(({ file, render }) => (file ? { ...file, render } : []));
const SUMS_FILE = "report.sha256";
const NOT_A_REPORT = "is not a report that wireproof wrote";

interface ReportFolder {
  /** Returns the paths written. */
  write(attestation: Attestation): Promise<string[]>;
  /** Removes an earlier run's report, which must not lie beside a new capture. */
  clear(): void;
}

interface FolderOptions extends Permission {
  /** The signing key's path. */
  readonly sign: string | undefined;
  /** What is to be audited. Undefined for traffic that is yet to happen. */
  readonly captures: readonly string[] | undefined;
}

/** The signer gives the texts of `SIGNED_FILES`. */
async function loadSigner(keyPath: string): Promise<(attestation: Attestation) => string[]> {
  const { bundleOf, parsePrivateKey, signReport } = await import("../report/signing/index.js");
  const key = parsePrivateKey(readText(keyPath), keyPath);
  return (attestation) => {
    const envelope = signReport(attestation, key);
    return [envelope, bundleOf(envelope, key)];
  };
}

/** Every format that has a file, and their sums. An unsigned report can be made again, so it gives way unless it was edited. */
export function unsignedFiles(folder: string): Wanted[] {
  const sumsPath = join(folder, SUMS_FILE);
  const reports = FILES.map(({ name, mark }): Wanted => ({
    path: join(folder, name),
    objection(path) {
      if (!mark.test(readStart(path))) return NOT_A_REPORT;
      // Without its sum, a file is known only by how it begins.
      const sum = sumsIn(sumsPath).get(name);
      if (sum === undefined || sum === hash("sha256", readWhole(path, LIMITS.reportBytes))) return undefined;
      return EDITED;
    },
  }));
  const objection = (path: string): string | undefined =>
    holdsOnlySums(path) && FILES.every(({ name }) => sumsIn(sumsPath).has(name)) ? undefined : NOT_A_REPORT;
  return [...reports, { path: sumsPath, objection }];
}

/** `targets` are in the order of `unsignedFiles`. */
export async function renderFiles(
  targets: readonly Target[],
  { report, gate }: Attestation,
): Promise<NewFile[]> {
  const files: NewFile[] = [];
  for (const [index, { render }] of FILES.entries())
    files.push({ ...targets[index]!, text: await render(report, gate, PLAIN) });
  const sums = FILES.map(({ name }, index) => sumLine(name, files[index]!.text));
  return [...files, { ...targets[FILES.length]!, text: sums.join("") }];
}

/** Undefined if one is a pipe, whose bytes are known only after the audit. */
async function digestsOf(captures: readonly string[]): Promise<string[] | undefined> {
  const { digestOf } = await import("../report/verify/inputs.js");
  const inputs = captures.map(storedAt);
  for (const { stored } of inputs) if (!(await stored.file())) return undefined;
  return Promise.all(inputs.map(digestOf));
}

async function signedDigests(path: string): Promise<Set<unknown> | undefined> {
  const { readJson } = await import("../formats/files/json-file.js");
  const { unverifiedReportIn } = await import("../report/signing/index.js");
  const report = await readJson(path, LIMITS.reportBytes)
    .then((envelope) => unverifiedReportIn(envelope, path))
    .catch(() => undefined);
  if (!isObject(report) || !Array.isArray(report.inputs)) return undefined;
  return new Set(report.inputs.map((input: unknown) => isObject(input) && input.sha256));
}

function signedFiles(folder: string, audited: () => Promise<string[] | undefined>): Wanted[] {
  return SIGNED_FILES.map((name) => ({
    path: join(folder, name),
    async objection(path) {
      const signed = await signedDigests(path);
      if (!signed) return NOT_A_REPORT;
      const digests = await audited();
      return digests && !isDeepStrictEqual(signed, new Set(digests))
        ? "is a signed report of other inputs"
        : undefined;
    },
  }));
}

/** Checks the key and the folder now, so that a long audit does not end in a failure to save it. */
export async function openReportFolder(folder: string, options: FolderOptions): Promise<ReportFolder> {
  const { captures } = options;
  const sign = options.sign === undefined ? undefined : await loadSigner(options.sign);
  const reserveFor = (audited: () => Promise<string[] | undefined>): Promise<readonly Target[]> =>
    reserve([...signedFiles(folder, lazy(audited)), ...unsignedFiles(folder)], options);
  const earlier = await reserveFor(async () => (captures ? digestsOf(captures) : []));
  const modes = new Map(earlier.map(({ path }) => [path, modeOf(path)]));

  return {
    clear() {
      for (const { path, mayReplace } of earlier) if (mayReplace) remove(path);
    },
    async write(attestation) {
      // Again, since the folder may have changed, and piped inputs are known only now.
      const digests = attestation.report.inputs.map(({ sha256 }) => sha256);
      const targets = await reserveFor(() => Promise.resolve(digests));
      const signed = targets.slice(0, SIGNED_FILES.length);
      const files = await renderFiles(targets.slice(signed.length), attestation);
      if (sign) files.push(...sign(attestation).map((text, index) => ({ ...signed[index]!, text })));
      const dropped = sign ? [] : signed.map(({ path }) => path).filter((path) => existsSync(path));

      // An earlier run's signature must never lie beside this run's report.
      writeTogether(
        files.map((file) => ({ ...file, mode: modes.get(file.path) })),
        signed,
      );
      await heedSignals();
      if (dropped.length > 0) tell(`Removed ${dropped.join(" and ")}, which signed the earlier report.`);
      return files.map(({ path }) => path);
    },
  };
}
