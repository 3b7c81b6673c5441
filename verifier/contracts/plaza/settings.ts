// Agent Plaza's part of the keys file and of the profile. The schemas in settings/ give their form.
import type { Definition } from "../../contract.js";
import type { KeysFile } from "../../settings/keys.schema.js";
import type { PlazaProfile } from "../../settings/profile.schema.js";
import { decodeKey, homeAt, keysAt, originAt } from "../common/settings.js";
import type { Tools } from "./decode.js";
import { checkLayouts } from "./layout/check.js";
import { doubtsOf } from "./layout/part.js";

export interface Keys {
  readonly x25519: Uint8Array[];
}

export interface PlazaSettings {
  readonly keys: Keys;
  readonly profile: PlazaProfile;
}

/** Raw, or a private JWK (RFC 8037, section 2). */
function decodeX25519(given: string | Record<string, unknown>): Uint8Array | string {
  if (typeof given === "string") return decodeKey(given);
  const { kty, crv, d } = given;
  if (kty !== "OKP" || crv !== "X25519") return "is not an X25519 JWK (kty OKP, crv X25519)";
  return typeof d === "string" ? decodeKey(d) : "is a public JWK; the private one has the member d";
}

type Hooks = "name" | "keys" | "settings" | "originsIn" | "ambiguitiesIn";

export const SETTINGS: Pick<Definition<PlazaProfile, Tools, never, Keys>, Hooks> = {
  name: "plaza",
  keys: {
    members: ["x25519"],
    read: ({ x25519 }: KeysFile, mistake) => ({ x25519: keysAt(["x25519"], x25519, decodeX25519, mistake) }),
    secretsIn: ({ x25519 }) => x25519,
    areUnused: ({ cryptography }) => cryptography.hasUnusedKeys,
    unusedNote: "The X25519 keys fit no envelope in the inputs, so none was opened.",
  },
  settings(profile: PlazaProfile, mistake) {
    // Bundles and envelopes name an origin without its path.
    profile.origins &&= profile.origins.flatMap((text, index) => {
      const home = homeAt(["origins", index], text, mistake);
      return [...new Set([home, new URL(home).origin])];
    });
    if (profile.origin !== undefined) profile.origin = originAt(["origin"], profile.origin, mistake);
    checkLayouts(profile.layouts ?? {}, (path, problem) => mistake(["layouts", ...path], problem));
    return profile;
  },
  originsIn: ({ origins = [] }) => origins,
  ambiguitiesIn({ layouts = {} }) {
    const doubts = Object.keys(layouts).flatMap((name) =>
      [...doubtsOf(layouts, name).keys()].map((doubt) =>
        typeof doubt === "string" ? doubt : `a part of ${name}`,
      ),
    );
    return [...new Set(doubts)].sort();
  },
};
