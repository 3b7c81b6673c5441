import { hash } from "node:crypto";
import { join } from "node:path";
import { loadProfile } from "../audit-options.js";
import { LIMITS } from "../base/limits.js";
import { OPS, VECTORS } from "../contracts/vectors.js";
import { reference } from "../crypto/reference.js";
import { writeTogether } from "../formats/files/output.js";
import { reserve, type Overwrite } from "../formats/files/reserve.js";
import { EDITED, holdsOnlySums, sumLine, sumsIn } from "../formats/files/sums.js";
import { readWhole } from "../formats/files/whole-file.js";
import { memberOf } from "../settings/index.js";
import type { Profile } from "../settings/profile.schema.js";
import { readVectorFile } from "../tools/vectors/corpus.js";
import { generate, pathOf, textOf } from "../tools/vectors/generate.js";
import { tell } from "./terminal.js";

const SUMS_FILE = "vectors.sha256";

/** Without a path, the profile of the reference services. */
async function profileAt(path: string | undefined): Promise<{ profile: Profile; sha256?: string }> {
  if (path !== undefined) return loadProfile(path);
  return { profile: { plaza: (await import("../../fixtures/plaza/profile.js")).FIXTURE_PROFILE } };
}

async function holdsVectorsOf(out: string, path: string): Promise<boolean> {
  const file = await readVectorFile(join(out, path)).catch(() => undefined);
  return file !== undefined && pathOf(file) === path;
}

export async function run({
  profile: path,
  out,
  overwrite,
}: Overwrite & { profile?: string; out: string }): Promise<void> {
  const { profile, sha256 } = await profileAt(path);
  const plans = await Promise.all(
    VECTORS.map(({ name, plan }) => plan(reference, { own: memberOf(profile, name) ?? {}, sha256 })),
  );
  const files = plans.flatMap((plan) => generate(reference, OPS, plan));
  const texts = new Map(files.map((file) => [pathOf(file), textOf(file)]));
  // Vectors of an earlier profile would be run as if they were this one's.
  const stale: string[] = [];
  for (const each of VECTORS.flatMap(({ name, ops }) =>
    ops.map((op) => pathOf({ contract: name, op: op.name })),
  ))
    if (!texts.has(each) && (await holdsVectorsOf(out, each))) stale.push(each);

  const sumsPath = join(out, SUMS_FILE);
  const wanted = [...texts.keys(), ...stale].map((name) => ({
    path: join(out, name),
    async objection(file: string): Promise<string | undefined> {
      if (!(await holdsVectorsOf(out, name))) return "exists and is not a valid vector file of that op";
      const [bytes, sum] = [readWhole(file, LIMITS.vectorBytes), sumsIn(sumsPath).get(name)];
      if (sum === hash("sha256", bytes) || texts.get(name) === bytes.toString()) return undefined;
      return sum ? EDITED : `holds other vectors, and no ${SUMS_FILE} shows that wireproof wrote them`;
    },
  }));
  const objection = (file: string): string | undefined =>
    holdsOnlySums(file) ? undefined : "is not a list of digests that wireproof wrote";
  const targets = await reserve([{ path: sumsPath, objection }, ...wanted], { inputs: [path], overwrite });
  const contents = [[...texts].map(([name, text]) => sumLine(name, text)).join(""), ...texts.values()];
  writeTogether(
    contents.map((text, index) => ({ ...targets[index]!, text })),
    targets.slice(contents.length),
  );
  for (const each of stale) tell(`Removed ${join(out, each)}, which was made for another profile.`);

  for (const reason of plans.flatMap(({ leftOut }) => leftOut)) tell(`Left out ${reason}.`);
  tell(`Wrote ${files.flatMap(({ vectors }) => vectors).length} vectors for ${files.length} ops to ${out}`);
  for (const notice of new Set(files.flatMap((file) => file.notice ?? []))) tell(notice);
}
