// Inputs are matched by content, so they may have been renamed, moved or reordered since the audit.
import { createHash } from "node:crypto";
import { basename } from "node:path";
import type { Report } from "../../../reports/report.schema.js";
import type { NamedBytes } from "../../formats/input.js";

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

export async function matchInputs({ inputs }: Report, given: readonly NamedBytes[]): Promise<MatchedInputs> {
  const byDigest = new Map<string, NamedBytes>();
  const unseen = new Set(inputs);
  const checks: InputCheck[] = [];
  for (const file of given) {
    const digest = await digestOf(file);
    byDigest.set(digest, file);
    const same = inputs.filter(({ sha256 }) => sha256 === digest);
    const namesakes = inputs.filter(({ name }) => basename(name) === basename(file.name));
    checks.push({
      name: file.name,
      status: same.length ? "matches" : namesakes.length ? "changed" : "unknown",
    });
    for (const input of same.length ? same : namesakes) unseen.delete(input);
  }
  for (const { name } of unseen) checks.push({ name, status: "not-given" });
  const audited = inputs.flatMap(({ name, sha256 }) => {
    const file = byDigest.get(sha256);
    return file ? [{ name, stored: file.stored }] : [];
  });
  return { checks, audited };
}
