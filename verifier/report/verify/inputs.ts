// Inputs are matched by content, so they may have been renamed, moved or reordered since the audit.
import { createHash } from "node:crypto";
import { basename, dirname, join } from "node:path";
import type { Report, ReportInput } from "../../../reports/report.schema.js";
import type { NamedBytes } from "../../formats/input.js";
import { Folder } from "../../formats/playwright/folder.js";

export interface InputCheck {
  /** As it was given or, if it was not, as the report names it. */
  readonly name: string;
  /** `changed`: the report has an input of this name, with other bytes. `unknown`: it has none like it. */
  readonly status: "matches" | "changed" | "unknown" | "not-given";
}

export interface MatchedInputs {
  readonly checks: InputCheck[];
  /** The report's inputs that were given, in its order and under its names. */
  readonly audited: NamedBytes[];
}

export async function digestOf({ stored }: NamedBytes): Promise<string> {
  const hash = createHash("sha256");
  for await (const chunk of stored.chunks()) hash.update(chunk);
  return hash.digest("hex");
}

/** An input's attached files must lie beside it. Only those that are missing or changed are listed. */
async function checkAttachments(file: NamedBytes, { attachments = [] }: ReportInput): Promise<InputCheck[]> {
  const folder = new Folder((await file.stored.file())?.path);
  return attachments.flatMap(({ name, sha256 }): InputCheck[] => {
    const digest = folder.digestOf(name);
    return digest === sha256
      ? []
      : [{ name: join(dirname(file.name), name), status: digest ? "changed" : "not-given" }];
  });
}

export async function matchInputs({ inputs }: Report, given: readonly NamedBytes[]): Promise<MatchedInputs> {
  const byDigest = new Map<string, NamedBytes>();
  const unseen = new Set(inputs);
  const attached = new Set(inputs.flatMap(({ attachments = [] }) => attachments.map(({ sha256 }) => sha256)));
  const checks: InputCheck[] = [];
  for (const file of given) {
    const digest = await digestOf(file);
    byDigest.set(digest, file);
    const same = inputs.filter(({ sha256 }) => sha256 === digest);
    const namesakes = inputs.filter(({ name }) => basename(name) === basename(file.name));
    checks.push({
      name: file.name,
      status: same.length || attached.has(digest) ? "matches" : namesakes.length ? "changed" : "unknown",
    });
    for (const check of same[0] ? await checkAttachments(file, same[0]) : []) checks.push(check);
    for (const input of same.length ? same : namesakes) unseen.delete(input);
  }
  for (const { name } of unseen) checks.push({ name, status: "not-given" });
  const audited = inputs.flatMap(({ name, sha256 }) => {
    const file = byDigest.get(sha256);
    return file ? [{ name, stored: file.stored }] : [];
  });
  return { checks, audited };
}
