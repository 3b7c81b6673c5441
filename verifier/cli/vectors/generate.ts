import { join } from "node:path";
import { WireproofError } from "../../base/errors.js";
import { happinessPlan } from "../../contracts/happiness/vectors/plan.js";
import { OPS } from "../../contracts/ops.js";
import { plazaPlan } from "../../contracts/plaza/vectors/plan.js";
import { reference } from "../../crypto/reference.js";
import { remove, writeTogether } from "../../formats/files/output.js";
import { reserve, type Overwrite } from "../../formats/files/reserve.js";
import { loadProfile, type PlazaProfile } from "../../settings/profile.js";
import { readVectorFile } from "../../tools/vectors/corpus.js";
import { generate, pathOf, textOf } from "../../tools/vectors/generate.js";
import { tell } from "../terminal.js";

async function layoutSource(path: string | undefined): Promise<{ profile: PlazaProfile; notice: string }> {
  if (path === undefined) {
    return {
      profile: (await import("../../../fixtures/plaza/profile.js")).FIXTURE_PROFILE,
      notice:
        "The Plaza transcript vectors use the fixtures' layout, which is made up. Passing them is no proof of working with the real service.",
    };
  }
  const { profile, sha256 } = await loadProfile(path);
  return {
    profile: profile.plaza ?? {},
    notice: `The Plaza transcript vectors use the layouts of the profile with digest ${sha256.slice(0, 16)}, and are only as right as it is.`,
  };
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
  const { profile, notice } = await layoutSource(path);
  const plans = [happinessPlan(reference), plazaPlan(reference, profile, notice)];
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
  for (const { name } of OPS) {
    const stale = pathOf({ contract: "plaza", op: name });
    if (paths.includes(stale) || !(await holdsVectorsOf(out, stale))) continue;
    remove(join(out, stale));
    tell(`Removed ${join(out, stale)}, which was made for another profile.`);
  }

  for (const reason of plans.flatMap(({ leftOut }) => leftOut)) tell(`Left out ${reason}.`);
  tell(`Wrote ${files.flatMap(({ vectors }) => vectors).length} vectors for ${files.length} ops to ${out}`);
  if (files.some((file) => file.notice)) tell(notice);
}
