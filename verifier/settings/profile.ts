import type { Path } from "../base/schema-problem.js";
import { inputError } from "../formats/input-error.js";
import { splitUrl } from "../formats/url.js";
import { isAddress } from "../contracts/happiness/constructions/address.js";
import { checkPlazaLayouts } from "../contracts/plaza/constructions/check-layouts.js";
import { digestOfSettings, loadSettings, type Settings } from "../formats/files/settings-file.js";
import { validate, type HappinessProfile, type PlazaProfile, type Profile } from "./profile.schema.js";

export type { HappinessProfile, PlazaProfile, Profile };
export type ProfileSource = string | Profile;

type Mistake = Settings<Profile>["mistake"];

const NOT_AN_ADDRESS = "is not a valid agnt1 address";

export async function loadProfile(source: ProfileSource): Promise<{ profile: Profile; sha256: string }> {
  const { value, mistake } = await loadSettings(source, validate, "profile");
  if (typeof source === "string" && Object.keys(value).length === 0)
    throw inputError(source, undefined, "is empty");
  // A copy, without the undefined members that a caller's object may have.
  const profile = JSON.parse(JSON.stringify(value)) as Profile;
  if (profile.happiness) settleHappiness(profile.happiness, mistake);
  if (profile.plaza) settlePlaza(profile.plaza, mistake);
  return { profile, sha256: digestOfSettings(profile) };
}

/** Checks the addresses, and spells the origins as exchanges do. */
function settleHappiness(happiness: HappinessProfile, mistake: Mistake): void {
  const { owner, maintainers = [] } = happiness;
  if (owner !== undefined && !isAddress(owner)) throw mistake(["happiness", "owner"], NOT_AN_ADDRESS);
  const stranger = maintainers.findIndex((address) => !isAddress(address));
  if (stranger >= 0) throw mistake(["happiness", "maintainers", stranger], NOT_AN_ADDRESS);

  happiness.origins &&= happiness.origins.map((text, index) =>
    homeAt(["happiness", "origins", index], text, mistake),
  );
}

function settlePlaza(plaza: PlazaProfile, mistake: Mistake): void {
  // Bundles and envelopes name an origin without its path.
  plaza.origins &&= plaza.origins.flatMap((text, index) => {
    const home = homeAt(["plaza", "origins", index], text, mistake);
    return [...new Set([home, new URL(home).origin])];
  });
  if (plaza.origin !== undefined) plaza.origin = originAt(["plaza", "origin"], plaza.origin, mistake);
  checkPlazaLayouts(plaza.layouts ?? {}, (path, problem) => mistake(["plaza", "layouts", ...path], problem));
}

/** An origin, with the path below which the contract is served. */
function homeAt(path: Path, text: string, mistake: Mistake): string {
  return originAt(path, text, mistake) + new URL(text.trim()).pathname.replace(/\/+$/, "");
}

function originAt(path: Path, text: string, mistake: Mistake): string {
  const url = splitUrl(text.trim());
  if (typeof url === "object") return url.origin;
  throw mistake(path, "must be a URL that starts with http:// or https://");
}
