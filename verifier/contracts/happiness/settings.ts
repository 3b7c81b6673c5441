// Agent Happiness's part of the keys file and of the profile. The schemas in settings/ give their form.
import { WireproofError } from "../../base/errors.js";
import type { HappinessProfile, KeysFile, Settings, SettingsOwner } from "../common/built-in.js";
import { decodeKey, homeAt, keysAt } from "../common/settings.js";
import { isAddress } from "./constructions/address.js";

export interface Keys {
  readonly seeds: Uint8Array[];
  /** By address. */
  readonly checkinKeys: ReadonlyMap<string, Uint8Array>;
}

export type HappinessSettings = Settings<Keys, HappinessProfile>;

export const SEED_VARIABLE = "AGENT_HAPPINESS_SEED_B64";
const NOT_AN_ADDRESS = "is not a valid agnt1 address";

/** `where` names the seed's source in the error. */
export function parseSeed(text: string, where: string): Uint8Array {
  const seed = decodeKey(text);
  if (typeof seed === "string") throw new WireproofError("unreadable-input", `${where}: the seed ${seed}`);
  return seed;
}

export const SETTINGS: SettingsOwner<HappinessSettings> = {
  name: "happiness",
  keyMembers: ["seeds", "checkin_keys"],
  readKeys: ({ seeds, checkin_keys = {} }: KeysFile, mistake) => ({
    seeds: keysAt<string>(["seeds"], seeds, decodeKey, mistake),
    checkinKeys: new Map(
      Object.entries(checkin_keys).map(([address, key]) => {
        const path = ["checkin_keys", address];
        if (!isAddress(address.trim())) throw mistake(path, `${NOT_AN_ADDRESS}; write \`ADDRESS: KEY\``);
        return [address.trim(), keysAt(path, key, decodeKey, mistake)[0]!];
      }),
    ),
  }),
  addSeed: ({ seeds }, text) => void seeds.push(parseSeed(text, SEED_VARIABLE)),
  secretsIn: ({ seeds, checkinKeys }) => [...seeds, ...checkinKeys.values()],
  settleProfile(profile, mistake) {
    const { owner, maintainers = [] } = profile;
    if (owner !== undefined && !isAddress(owner)) throw mistake(["owner"], NOT_AN_ADDRESS);
    const stranger = maintainers.findIndex((address) => !isAddress(address));
    if (stranger >= 0) throw mistake(["maintainers", stranger], NOT_AN_ADDRESS);
    profile.origins &&= profile.origins.map((text, index) => homeAt(["origins", index], text, mistake));
  },
};
