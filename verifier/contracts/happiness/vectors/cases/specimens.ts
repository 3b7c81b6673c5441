// The lawful values that cases start from.
import { madeUpBytes, madeUpHex } from "../../../common/vectors/drafts.js";
import { CHECKIN_MARKER } from "../../constructions/checkin-cipher.js";
import { makeUlid } from "../../constructions/ulid.js";

export const NOW = "2026-10-14T09:30:00.000Z";
export const SEED = madeUpHex("agent seed");
export const OTHER_SEED = madeUpHex("another agent's seed");
export const ID = makeUlid(Date.parse(NOW), madeUpBytes("id", 10));
export const OTHER_ID = makeUlid(Date.parse(NOW), madeUpBytes("another id", 10));
/** Its base64 has both characters that base64url replaces. */
export const NONCE = `fbffbf${madeUpHex("nonce", 9)}`;
/** One scalar value, two UTF-16 units, four UTF-8 bytes. */
export const EMOJI = "\u{1f642}";

export const CHECKIN = {
  v: CHECKIN_MARKER,
  id: ID,
  observed_at: NOW,
  blocked: false,
  rework_count: 1,
  runway_pressure: "watch",
};
