// Agent Happiness's part of the keys file and of the profile. The schemas in settings/ give their form.
import { WireproofError } from "../../base/errors.js";
import type { Definition } from "../../contract.js";
import type { KeysFile } from "../../settings/keys.schema.js";
import type { HappinessProfile } from "../../settings/profile.schema.js";
import { decodeKey, homeAt, keysAt } from "../common/settings.js";
import { isAddress } from "./constructions/address.js";
import type { Tools } from "./decode.js";

export interface Keys {
  readonly seeds: Uint8Array[];
  /** By address. */
  readonly checkinKeys: ReadonlyMap<string, Uint8Array>;
}

export interface HappinessSettings {
  readonly keys: Keys;
  readonly profile: HappinessProfile;
}

export const SEED_VARIABLE = "AGENT_HAPPINESS_SEED_B64";
const NOT_AN_ADDRESS = "is not a valid agnt1 address";

/** `where` names the seed's source in the error. */
export function parseSeed(text: string, where: string): Uint8Array {
  const seed = decodeKey(text);
  if (typeof seed === "string") throw new WireproofError("unreadable-input", `${where}: the seed ${seed}`);
  return seed;
}

export const SETTINGS: Pick<
  Definition<HappinessProfile, Tools, never, Keys>,
  "name" | "keys" | "settings" | "originsIn"
> = {
  name: "happiness",
  keys: {
    members: ["seeds", "checkin_keys"],
    read: ({ seeds, checkin_keys = {} }: KeysFile, mistake, seed) => ({
      seeds: [
        ...keysAt<string>(["seeds"], seeds, decodeKey, mistake),
        ...(seed ? [parseSeed(seed, SEED_VARIABLE)] : []),
      ],
      checkinKeys: new Map(
        Object.entries(checkin_keys).map(([address, key]) => {
          const path = ["checkin_keys", address];
          if (!isAddress(address.trim())) throw mistake(path, `${NOT_AN_ADDRESS}; write \`ADDRESS: KEY\``);
          return [address.trim(), keysAt(path, key, decodeKey, mistake)[0]!];
        }),
      ),
    }),
    secretsIn: ({ seeds, checkinKeys }) => [...seeds, ...checkinKeys.values()],
    areUnused: ({ keyring, unsealer }) => keyring.size > 0 && unsealer.used.size === 0,
    unusedNote: "The keys fit no check-in in the inputs, so nothing was decrypted.",
  },
  settings(profile: HappinessProfile, mistake) {
    const { owner, maintainers = [] } = profile;
    if (owner !== undefined && !isAddress(owner)) throw mistake(["owner"], NOT_AN_ADDRESS);
    const stranger = maintainers.findIndex((address) => !isAddress(address));
    if (stranger >= 0) throw mistake(["maintainers", stranger], NOT_AN_ADDRESS);
    // In place, so that a report's digest of the profile does not depend on how a URL was spelt.
    profile.origins &&= profile.origins.map((text, index) => homeAt(["origins", index], text, mistake));
    return profile;
  },
  originsIn: ({ origins = [] }) => origins,
};
