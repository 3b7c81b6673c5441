import type { Keys } from "../settings/keys.js";
import type { Profile } from "../settings/profile.js";

/** What the user knows beyond the captures. */
export interface Settings {
  readonly keys: Keys;
  readonly profile: Profile;
}
