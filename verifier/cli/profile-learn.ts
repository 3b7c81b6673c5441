import { existsSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { WireproofError } from "../base/errors.js";
import { EXIT } from "../base/exit-codes.js";
import { withInputs } from "../capture/input.js";
import { LAYOUT_NAMES } from "../contracts/plaza/constructions/vocabulary.js";
import { learnProfile } from "../contracts/plaza/learning/index.js";
import { readPreimages } from "../contracts/plaza/learning/preimage-file.js";
import { profileText, summaryText } from "../contracts/plaza/learning/wording.js";
import { gatherSamples } from "../contracts/plaza/signatures/gather.js";
import { fast } from "../crypto/fast.js";
import { prepareFolder, writeWhole } from "../files/output.js";
import { loadKeys } from "../settings/keys.js";
import { loadProfile, type Profile } from "../settings/profile.js";
import { tell } from "./terminal.js";

interface LearnFlags {
  preimages: string;
  out: string;
  keys?: string;
}

/** Learning again keeps what a profile says besides its layouts. Any other file is left alone. */
async function earlierProfile(out: string): Promise<Profile> {
  if (!existsSync(out) || (statSync(out).isFile() && statSync(out).size === 0)) return {};
  try {
    return (await loadProfile(out)).profile;
  } catch (cause) {
    throw new WireproofError(
      "unwritable-output",
      `${out}: exists and is not a valid profile, so it will not be overwritten`,
      { cause },
    );
  }
}

export async function run(captures: string[], flags: LearnFlags): Promise<void> {
  const earlier = await earlierProfile(flags.out);
  const { x25519 } = await loadKeys(flags.keys);
  const preimages = await readPreimages(flags.preimages);
  const learned = learnProfile(fast, await withInputs(captures, gatherSamples), preimages, x25519);
  const lost = LAYOUT_NAMES.filter(
    (name) => earlier.plaza?.layouts?.[name] !== undefined && !learned.proofs.has(name),
  );

  process.stdout.write(summaryText(learned, captures));
  if (learned.proofs.size === 0) {
    process.exitCode = EXIT.tooLittleEvidence;
    return tell(`No layout was learned, so ${flags.out} was not written.`);
  }
  if (lost.length > 0) {
    const problem = `has layouts that this run did not learn (${lost.join(", ")}); give another --out`;
    throw new WireproofError("unwritable-output", `${flags.out}: ${problem}`);
  }
  prepareFolder(dirname(flags.out));
  writeWhole(flags.out, profileText({ ...earlier, plaza: { ...earlier.plaza, ...learned.profile } }));
  tell(
    `Wrote ${flags.out}, with ${learned.proofs.size} of ${LAYOUT_NAMES.length} layouts. Give it to wireproof audit as --profile.`,
  );
}
