import { join } from "node:path";
import { loadProfile } from "../../audit-options.js";
import { WireproofError } from "../../base/errors.js";
import { OPS, VECTORS } from "../../contracts/vectors.js";
import { reference } from "../../crypto/reference.js";
import { remove, writeTogether } from "../../formats/files/output.js";
import { reserve, type Overwrite } from "../../formats/files/reserve.js";
import { memberOf } from "../../settings/index.js";
import type { Profile } from "../../settings/profile.schema.js";
import { readVectorFile } from "../../tools/vectors/corpus.js";
import { generate, pathOf, textOf } from "../../tools/vectors/generate.js";
import { tell } from "../terminal.js";

/** Without a path, the profile of the reference services. */
async function profileAt(path: string | undefined): Promise<{ profile: Profile; sha256?: string }> {
  if (path !== undefined) return loadProfile(path);
  return { profile: { plaza: (await import("../../../fixtures/plaza/profile.js")).FIXTURE_PROFILE } };
}

/** Whether the file is what an earlier run would have put there. */
async function holdsVectorsOf(out: string, path: string): Promise<boolean> {
  const file = await readVectorFile(join(out, path)).catch(() => undefined);
  return file !== undefined && pathOf(file) === path;
}

export async function run({
  profile: path,
  out,
  overwrite,
}: Overwrite & { profile?: string; out: string }): Promise<void> {
  if (out === "") throw new WireproofError("usage", "--out needs the name of a folder");
  const { profile, sha256 } = await profileAt(path);
  const plans = await Promise.all(
    VECTORS.map(({ name, plan }) => plan(reference, { own: memberOf(profile, name) ?? {}, sha256 })),
  );
  const files = plans.flatMap((plan) => generate(reference, OPS, plan));
  const paths = files.map(pathOf);

  const wanted = paths.map((each) => ({
    path: join(out, each),
    objection: async () =>
      (await holdsVectorsOf(out, each)) ? undefined : "exists and is not a valid vector file of that op",
  }));
  const targets = await reserve(wanted, { inputs: [path], overwrite });
  writeTogether(files.map((file, index) => ({ ...targets[index]!, text: textOf(file) })));
  // Vectors of an earlier profile would be run as if they were this one's.
  for (const stale of VECTORS.flatMap(({ name, ops }) =>
    ops.map((op) => pathOf({ contract: name, op: op.name })),
  )) {
    if (paths.includes(stale) || !(await holdsVectorsOf(out, stale))) continue;
    remove(join(out, stale));
    tell(`Removed ${join(out, stale)}, which was made for another profile.`);
  }

  for (const reason of plans.flatMap(({ leftOut }) => leftOut)) tell(`Left out ${reason}.`);
  tell(`Wrote ${files.flatMap(({ vectors }) => vectors).length} vectors for ${files.length} ops to ${out}`);
  for (const notice of new Set(files.flatMap((file) => file.notice ?? []))) tell(notice);
}
