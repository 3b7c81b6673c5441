import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { WireproofError } from "../../base/errors.js";
import { happinessPlan } from "../../contracts/happiness/vectors/plan.js";
import { OPS } from "../../contracts/ops.js";
import { plazaPlan } from "../../contracts/plaza/vectors/plan.js";
import { reference } from "../../crypto/reference.js";
import { prepareFolder, remove, writeTogether } from "../../files/output.js";
import { loadProfile, type PlazaProfile } from "../../settings/profile.js";
import { readVectorFile } from "../../vectors/corpus.js";
import { generate, pathOf, textOf } from "../../vectors/generate.js";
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

export async function run({ profile: path, out }: { profile?: string; out: string }): Promise<void> {
  if (out === "") throw new WireproofError("usage", "--out needs the name of a folder");
  const { profile, notice } = await layoutSource(path);
  const plans = [happinessPlan(reference), plazaPlan(reference, profile, notice)];
  const files = plans.flatMap((plan) => generate(reference, OPS, plan));
  const paths = files.map(pathOf);

  for (const each of paths) {
    if (!existsSync(join(out, each)) || (await holdsVectorsOf(out, each))) continue;
    const problem = "exists and is not a valid vector file of that op, so nothing was written";
    throw new WireproofError("unwritable-output", `${join(out, each)}: ${problem}`);
  }
  for (const each of paths) prepareFolder(dirname(join(out, each)));
  writeTogether(new Map(files.map((file) => [join(out, pathOf(file)), textOf(file)])));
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
