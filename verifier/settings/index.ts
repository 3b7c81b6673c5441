// Loads the keys and the profile, and hands each contract its own part. What the parts mean is the contract's to say.
import { usageError } from "../base/errors.js";
import { asSaved } from "../base/members.js";
import { describePath } from "../base/schema-problem.js";
import type { Contract, Given, SettingsByContract } from "../core/contract.js";
import type { Definition } from "../core/definition.js";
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
export function memberOf(profile: Profile, name: string): Record<string, unknown> | undefined {
  return Object.hasOwn(profile, name)
    ? (profile as Record<string, Record<string, unknown>>)[name]
    : undefined;
}

type Owner = Pick<Contract, "name" | "isPlugin" | "settings" | "keys">;

/** Holds a file to its schema, but for the plug-ins' members, which are theirs to check. */
function besidePlugins<File>(
  fits: Validator<File>,
  plugins: readonly string[],
  hint?: string,
): Validator<File> {
  const validate: Validator<File> = (value): value is File => {
    fits(value);
    validate.errors = (fits.errors ?? []).flatMap((error) => {
      if (error.instancePath !== "" || error.keyword !== "additionalProperties") return error;
      if (plugins.includes(error.params.additionalProperty)) return [];
      // So that a slip in a plug-in's name gets its suggestion too.
      const properties = {
        ...error.parentSchema?.properties,
        ...Object.fromEntries(plugins.map((name) => [name, {}])),
      };
      return {
        ...error,
        params: { ...error.params, hint },
        parentSchema: { properties },
      };
    });
    return validate.errors.length === 0;
  };
  return validate;
}

/** `settings` has what each contract made of its member, if the profile has one. */
export async function readProfile(
  owners: readonly Owner[],
  source: ProfileSource,
): Promise<{ profile: Profile; sha256: string; settings: Map<string, unknown> }> {
  const plugins = owners.filter(({ isPlugin }) => isPlugin).map(({ name }) => name);
  const fits = besidePlugins(isProfile, plugins, "or the name of a plug-in that is given with --plugin");
  const { value, mistake } = await loadSettings<Profile>(source, fits, "profile");
  if (typeof source === "string" && Object.keys(value).length === 0) throw inputError(source, "is empty");
  // A copy, without the undefined members that a caller's object may have.
  const profile = asSaved(value);
  const settings = new Map<string, unknown>();
  for (const owner of owners) {
    const own = memberOf(profile, owner.name);
    if (own !== undefined)
      settings.set(
        owner.name,
        owner.settings?.(own, (path, problem) => mistake([owner.name, ...path], problem)),
      );
  }
  return { profile, sha256: digestOfSettings(profile), settings };
}

function withoutProfile(owner: Owner): unknown {
  return owner.settings?.({}, (path, problem) => {
    return usageError(`${describePath([owner.name, ...path])} ${problem}; give it with --profile`);
  });
}

function holdsNothing(file: KeysFile): boolean {
  return Object.values(file).every((member) => Object.keys(member as object).length === 0);
}

export async function readSettings(
  owners: readonly Owner[],
  { keys: source = {}, seed, profile }: SettingsSources,
): Promise<LoadedSettings> {
  const membersOf = (some: readonly Owner[]): string[] => some.flatMap(({ keys }) => keys?.members ?? []);
  const fits = besidePlugins(isKeysFile, membersOf(owners.filter(({ isPlugin }) => isPlugin)));
  const { value, mistake } = await loadSettings(source, fits, "keys");
  // Whoever passes keys expects them to be used; an audit without them would quietly check less.
  if (typeof source === "string" && holdsNothing(value)) {
    const members = membersOf(owners).join(", ");
    throw inputError(source, `holds no keys; give ${members.replace(/, (\w+)$/, " or $1")}`);
  }
  const keyed = owners.map((owner) => {
    // A plug-in is shown no other contract's keys.
    const own = Object.fromEntries(
      Object.entries(value).filter(([name]) => owner.keys?.members.includes(name)),
    );
    return {
      owner,
      keys: owner.keys?.read(own, mistake, owner.isPlugin || !seed?.trim() ? undefined : seed),
    };
  });
  const loaded = profile === undefined ? undefined : await readProfile(owners, profile);
  const settings = keyed.map(({ owner, keys }): [string, Given] => [
    owner.name,
    {
      keys,
      // A command that judges nothing does without the settings that a contract demands.
      get settings() {
        return loaded?.settings.has(owner.name) ? loaded.settings.get(owner.name) : withoutProfile(owner);
      },
    },
  ]);
  const secrets = keyed.flatMap(({ owner, keys }) => owner.keys?.secretsIn(keys) ?? []);
  return { settings: Object.fromEntries(settings), secrets, profileSha256: loaded?.sha256 };
}

/** For a command that is one contract's own. Other contracts' members are held to the schemas alone. */
export async function readOwnSettings<Settings, Keys>(
  owner: Pick<Definition<Settings, never, never, Keys>, "name" | "settings" | "keys">,
  sources: SettingsSources,
): Promise<{ profile: Settings; keys: Keys }> {
  const { settings, keys } = (await readSettings([owner as Owner], sources)).settings[owner.name] as Given<
    Settings,
    Keys
  >;
  return { profile: settings, keys };
}
