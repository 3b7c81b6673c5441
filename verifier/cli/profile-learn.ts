import { existsSync, realpathSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { Lexer } from "yaml";
import { loadProfile } from "../audit-options.js";
import { usageError } from "../base/errors.js";
import { EXIT } from "../base/exit-codes.js";
import { contractsWith } from "../contracts/index.js";
import { LAYOUT_NAMES } from "../contracts/plaza/layout/vocabulary.js";
import { profileText, readPreimages, summaryText } from "../contracts/plaza/learn/files.js";
import { gatherSamples } from "../contracts/plaza/learn/gather.js";
import { learnProfile } from "../contracts/plaza/learn/index.js";
import { readSdk } from "../contracts/plaza/sdk/copy.js";
import { preimagesFromSdk } from "../contracts/plaza/sdk/index.js";
import { SETTINGS } from "../contracts/plaza/settings.js";
import { fast } from "../crypto/fast.js";
import { writeTogether } from "../formats/files/output.js";
import { reserve, type Overwrite } from "../formats/files/reserve.js";
import { readText } from "../formats/files/whole-file.js";
import { withInputs } from "../formats/input.js";
import { readOwnSettings } from "../settings/index.js";
import type { Profile } from "../settings/profile.schema.js";
import { settingsFiles, type SettingsFlags } from "./settings-flags.js";
import { tell } from "./terminal.js";

interface LearnFlags extends Overwrite, Omit<SettingsFlags, "profile"> {
  sdk?: string;
  preimages?: string;
  out: string;
}

async function profileAt(path: string, { plugin }: LearnFlags): Promise<Profile | undefined> {
  return (await loadProfile(path, plugin).catch(() => undefined))?.profile;
}

function commentsIn(yaml: string): string[] {
  return [...new Lexer().lex(yaml)].filter((token) => token.startsWith("#")).map((token) => token.trim());
}

/** Learning adds to a profile, and keeps its other members. Says what the file would lose all the same. */
async function lossTo(
  path: string,
  flags: LearnFlags,
  learned?: Profile["plaza"],
): Promise<string | undefined> {
  const earlier = await profileAt(path, flags);
  if (!earlier) return "exists and is not a valid profile";
  const ours = commentsIn(profileText({}));
  if (commentsIn(readText(path)).some((comment) => !ours.includes(comment)))
    return "has comments that wireproof did not write";
  if (!learned) return undefined;

  const { layouts = {}, members = {}, origin } = earlier.plaza ?? {};
  const held = LAYOUT_NAMES.filter((name) => layouts[name] !== undefined);
  const lost = held.filter((name) => learned.layouts?.[name] === undefined);
  if (lost.length > 0) return `has layouts that this run did not learn (${lost.join(", ")})`;
  const other = held.filter((name) => !isDeepStrictEqual(layouts[name], learned.layouts?.[name]));
  if (other.length > 0) return `has other layouts than this run learned (${other.join(", ")})`;
  if (origin && origin !== (learned.origin ?? origin)) return "has another origin than this run learned";
  const fewer = (Object.keys(members) as (keyof typeof members)[]).find((kind) =>
    members[kind]?.some((name) => !learned.members?.[kind]?.includes(name)),
  );
  return fewer && `has names in members.${fewer} that this run did not learn`;
}

export async function run(captures: string[], flags: LearnFlags): Promise<void> {
  if (flags.sdk === undefined && flags.preimages === undefined)
    throw usageError("profile learn needs --sdk ZIP|FOLDER, or --preimages FILE");
  await contractsWith(flags.plugin);
  const permission = {
    inputs: [...captures, flags.sdk, flags.preimages, ...settingsFiles(flags)],
    overwrite: flags.overwrite,
  };
  await reserve([{ path: flags.out, objection: (path) => lossTo(path, flags) }], permission);
  const { x25519 } = (await readOwnSettings(SETTINGS, { keys: flags.keys })).keys;
  const given = flags.preimages === undefined ? [] : await readPreimages(flags.preimages);
  const ours = permission.inputs.flatMap((path) => (path && existsSync(path) ? realpathSync(path) : []));
  const sdk = flags.sdk === undefined ? undefined : await readSdk(flags.sdk, ours);
  const samples = await withInputs({ ...flags, inputs: captures }, gatherSamples);
  const isRun = sdk && samples.signed.some(({ accepted }) => accepted);
  if (isRun) tell(`Running the code in ${flags.sdk}: on a copy, in a confined process, with no keys.`);
  const { preimages = [], misses, notes } = isRun ? await preimagesFromSdk(fast, sdk, samples) : {};
  const learned = learnProfile(fast, samples, [...given, ...preimages], x25519, misses);
  if (learned.proofs.size === 0) {
    process.stdout.write(summaryText(learned, captures, notes));
    process.exitCode = EXIT.tooLittleEvidence;
    return tell(`No layout was learned, so ${flags.out} was not written.`);
  }
  const [target] = await reserve(
    [{ path: flags.out, objection: (path) => lossTo(path, flags, learned.profile) }],
    permission,
  );
  const earlier = await profileAt(flags.out, flags);
  process.stdout.write(summaryText(learned, captures, notes));
  writeTogether([
    { ...target, text: profileText({ ...earlier, plaza: { ...earlier?.plaza, ...learned.profile } }) },
  ]);
  tell(
    `Wrote ${flags.out}, with ${learned.proofs.size} of ${LAYOUT_NAMES.length} layouts. Give it to wireproof audit as --profile.`,
  );
}
