// Loads the keys and the profile, and hands each contract its own part. What the parts mean is the contract's to say.
import type { Settings, SettingsByContract, SettingsOwner } from "../core/contract.js";
import { digestOfSettings, loadSettings, type Validator } from "../formats/files/settings-file.js";
import { inputError } from "../formats/input-error.js";
import { validate as isKeysFile, type KeysFile } from "./keys.schema.js";
import { validate as isProfile, type Profile } from "./profile.schema.js";

export type KeysSource = string | KeysFile;
/** A plug-in's settings stand under its name. */
export type ProfileSource = string | Profile | (Profile & Readonly<Record<string, unknown>>);

export interface SettingsSources {
  readonly keys?: KeysSource | undefined;
  /** One more key, from the environment. Blank means unset. */
  readonly seed?: string | undefined;
  readonly profile?: ProfileSource | undefined;
}

export interface LoadedSettings {
  readonly settings: SettingsByContract;
  /** Every key that was given, so that no output shows one. */
  readonly secrets: readonly Uint8Array[];
  readonly profileSha256: string | undefined;
}

/** A contract's member of a profile, which is under its name. */
export function memberOf(profile: Profile, name: string): object | undefined {
  return Object.hasOwn(profile, name) ? (profile as Record<string, object>)[name] : undefined;
}

/** Holds a profile to the schema, but for the plug-ins' members, which are theirs to check. */
function profileValidator(owners: readonly SettingsOwner[]): Validator<Profile> {
  const plugins = owners.filter(({ isPlugin }) => isPlugin).map(({ name }) => name);
  const validate: Validator<Profile> = (value): value is Profile => {
    isProfile(value);
    validate.errors = (isProfile.errors ?? []).flatMap((error) => {
      if (error.instancePath !== "" || error.keyword !== "additionalProperties") return error;
      if (plugins.includes(error.params.additionalProperty)) return [];
      // So that a slip in a plug-in's name gets its suggestion too.
      const properties = {
        ...error.parentSchema?.properties,
        ...Object.fromEntries(plugins.map((name) => [name, {}])),
      };
      return {
        ...error,
        params: { ...error.params, hint: "or the name of a plug-in that is given with --plugin" },
        parentSchema: { properties },
      };
    });
    return validate.errors.length === 0;
  };
  return validate;
}

export async function readProfile(
  owners: readonly SettingsOwner[],
  source: ProfileSource,
): Promise<{ profile: Profile; sha256: string }> {
  const { value, mistake } = await loadSettings<Profile>(source, profileValidator(owners), "profile");
  if (typeof source === "string" && Object.keys(value).length === 0)
    throw inputError(source, undefined, "is empty");
  // A copy, without the undefined members that a caller's object may have.
  const profile = JSON.parse(JSON.stringify(value)) as Profile;
  for (const owner of owners) {
    const own = memberOf(profile, owner.name);
    if (own !== undefined)
      owner.settleProfile(own, (path, problem) => mistake([owner.name, ...path], problem));
  }
  return { profile, sha256: digestOfSettings(profile) };
}

function holdsNothing(file: KeysFile): boolean {
  return Object.values(file).every((member) => Object.keys(member as object).length === 0);
}

export async function readSettings(
  owners: readonly SettingsOwner[],
  { keys: source = {}, seed, profile }: SettingsSources,
): Promise<LoadedSettings> {
  const { value, mistake } = await loadSettings(source, isKeysFile, "keys");
  const keyed = owners.map((owner) => ({ owner, keys: owner.readKeys(value, mistake) }));
  // Whoever passes keys expects them to be used; an audit without them would quietly check less.
  if (typeof source === "string" && holdsNothing(value)) {
    const members = owners.flatMap(({ keyMembers }) => keyMembers).join(", ");
    throw inputError(source, undefined, `holds no keys; give ${members.replace(/, (\w+)$/, " or $1")}`);
  }
  if (seed?.trim()) for (const { owner, keys } of keyed) owner.addSeed?.(keys, seed);

  const loaded = profile === undefined ? undefined : await readProfile(owners, profile);
  const settings = keyed.map(({ owner: { name }, keys }): [string, Settings] => [
    name,
    { keys, profile: memberOf(loaded?.profile ?? {}, name) ?? {} },
  ]);
  const secrets = keyed.flatMap(({ owner, keys }) => owner.secretsIn(keys));
  return { settings: Object.fromEntries(settings), secrets, profileSha256: loaded?.sha256 };
}

/** For a command that is one contract's own. Other contracts' members are held to the schemas alone. */
export async function readOwnSettings<Own extends Settings>(
  owner: SettingsOwner<Own>,
  sources: SettingsSources,
): Promise<Own> {
  return (await readSettings([owner], sources)).settings[owner.name] as Own;
}
