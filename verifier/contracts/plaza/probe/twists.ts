// The ways in which a step may depart from the plain request. A form is lawful, and a flaw is not.
import { randomBytes, randomUUID } from "node:crypto";
import { DAY_MS, formatTime, HOUR_MS, MINUTE_MS, SECOND_MS } from "../../../base/time.js";
import { toBase64url, utf8 } from "../../../crypto/encodings.js";
import { withSpareBit } from "../../common/vectors/drafts.js";
import type { Bundle } from "../constructions/artifacts.js";
import {
  CIPHERTEXT_BYTES,
  LARGEST_PAGE_SIZE,
  LAST_SEQUENCE,
  LONGEST_LIFE_MS,
  PROTOCOL,
  SUITE,
} from "../constructions/constants.js";
import type { Friends } from "./friends.js";

export interface Twist {
  /** Laid over the artifact before it is signed, so that its signature is right. */
  readonly signed?: object;
  /** Laid over it afterwards. */
  readonly altered?: object;
  /** Laid over the request. */
  readonly beside?: object;
}

/** `plain` is the lawful artifact, and `earlier` the last other one of its kind. */
type Twister<Artifact = Signed> = (friends: Friends, plain: Artifact, earlier?: Artifact) => Twist;
type Twists<Artifact = Signed> = Readonly<Record<string, Twister<Artifact>>>;
type Signed = Readonly<{ signature?: string; request_key?: string }>;

export function twistOf<Artifact>(
  friends: Friends,
  table: Twists<Artifact>,
  name = "",
  plain?: Artifact,
  earlier?: Artifact,
): Twist {
  return table[name]?.(friends, plain as Artifact, earlier) ?? {};
}

/** A member that no request has. */
export const STRAY = { wireproof_probe: true };
export const NOTE = "A test by wireproof.";
const LEGACY = { automation_run_id: "00000000-0000-4000-8000-000000000001" };
/** As long as a JWK's `d`, and the secret of no key in use. */
const DECOY_SECRET = toBase64url(utf8("wireproof probe: not a real key."));
/** The audit allows an offer five minutes, since it has no start of its own. */
const OFFER_EXCESS_MS = 6 * MINUTE_MS;
/** What tries a bound starts a little back, so that no relay can refuse it as dated in the future. */
const AGE_MS = 3 * SECOND_MS;

const signed = (change: object) => (): Twist => ({ signed: change });
const beside = (change: object) => (): Twist => ({ beside: change });
const otherId = (name: string) => (): Twist => ({ signed: { [name]: randomUUID() } });
const ciphertextOf = (bytes: number) => (): Twist => ({
  signed: { ciphertext: toBase64url(randomBytes(bytes)) },
});

/** The same each time, so that a relay which remembers what it refused is found out. */
function forged(signature = ""): string {
  return (signature.startsWith("A") ? "B" : "A") + signature.slice(1);
}

/** The same instant, as a clock so many hours from UTC shows it. */
function inZone(time: number, hours: number): string {
  const offset = `${hours < 0 ? "-" : "+"}${String(Math.abs(hours)).padStart(2, "0")}:00`;
  return formatTime(time + hours * HOUR_MS).replace("Z", offset);
}

const sized =
  (bytes: number) =>
  ({ relay }: Friends): Twist => ({
    signed: { ...ciphertextOf(bytes)().signed, sent_at: relay.timeIn(-AGE_MS) },
  });

function living(startName: string, life: number, { age = AGE_MS, spellEnd = formatTime } = {}) {
  return ({ relay }: Friends): Twist => {
    const start = relay.now() - age;
    return { signed: { [startName]: formatTime(start), expires_at: spellEnd(start + life) } };
  };
}

const ending =
  (life: number, spell = formatTime) =>
  ({ relay }: Friends): Twist => ({ signed: { expires_at: spell(relay.now() + life) } });

function lifeFlaws(startName: string, longest: number): Twists<unknown> {
  return {
    "too-long": living(startName, longest + SECOND_MS),
    "too-long-backdated": living(startName, longest + MINUTE_MS, { age: 2 * MINUTE_MS }),
    "too-long-zoned": living(startName, longest + HOUR_MS, { spellEnd: (time) => inZone(time, -11) }),
    "other-protocol": signed({ protocol: `${PROTOCOL}0` }),
    "other-suite": signed({ suite: `${SUITE}0` }),
    "other-origin": signed({ origin: "https://wireproof.invalid" }),
    "stray-inside": signed(STRAY),
    "legacy-inside": signed(LEGACY),
  };
}

export const REQUEST_FLAWS = { stray: beside(STRAY), legacy: beside(LEGACY) } satisfies Twists<unknown>;

export const SIGNED_FLAWS: Twists = {
  ...REQUEST_FLAWS,
  forged: (_, { signature }) => ({ altered: { signature: forged(signature) } }),
  unsigned: () => ({ altered: { signature: undefined } }),
  // A relay that remembers the signatures which it has verified takes this one.
  "old-signature": (_, { signature }, earlier) => ({
    altered: { signature: earlier?.signature ?? forged(signature) },
  }),
};

function jwkFlaws(role: "signing" | "encryption"): Twists<Bundle> {
  const name = `${role}_public_key` as const;
  const changed =
    (change: (x: string) => object): Twister<Bundle> =>
    (_, { [name]: jwk }) => ({ signed: { [name]: { ...jwk, ...change(jwk.x) } } });
  return {
    [`${role}-spare-bit`]: changed((x) => ({ x: withSpareBit(x) })),
    [`${role}-secret`]: changed(() => ({ d: DECOY_SECRET })),
    [`${role}-curve`]: changed(() => ({ crv: role === "signing" ? "X25519" : "Ed25519" })),
  };
}

const short: Twister<unknown> = ({ relay }) => ({ signed: { expires_at: relay.soon() } });
const extended: Twister<unknown> = ({ relay }) => ({ altered: { expires_at: relay.timeIn(30 * MINUTE_MS) } });

/** A `long` key outlasts any channel, and a `long` channel any message, so that only the bound on trial can refuse. */
export const FORMS = {
  publish: { short, long: ending(8 * DAY_MS), longest: living("created_at", LONGEST_LIFE_MS.bundle) },
  offer: { short, long: ending(2 * DAY_MS), longest: ending(LONGEST_LIFE_MS.channel - MINUTE_MS) },
  send: {
    longest: living("sent_at", LONGEST_LIFE_MS.envelope),
    smallest: sized(CIPHERTEXT_BYTES.least),
    largest: sized(CIPHERTEXT_BYTES.most),
    // A relay that stores these as typed values, and serves them respelt, breaks their signature.
    zoned: ending(HOUR_MS, (time) => inZone(time, 2)),
    "whole-seconds": ending(HOUR_MS, (time) => formatTime(time).replace(/\.\d+/, "")),
    microseconds: ending(HOUR_MS, (time) => formatTime(time).replace("Z", "123Z")),
    "upper-case-id": () => ({ signed: { message_id: randomUUID().toUpperCase() } }),
  },
} satisfies Record<string, Twists<unknown>>;

export const BUNDLE_FLAWS: Twists<Bundle> = {
  ...REQUEST_FLAWS,
  ...lifeFlaws("created_at", LONGEST_LIFE_MS.bundle),
  ...jwkFlaws("signing"),
  ...jwkFlaws("encryption"),
  forged: (_, { proof_signature }) => ({ altered: { proof_signature: forged(proof_signature) } }),
  unsigned: () => ({ altered: { proof_signature: undefined } }),
  extended,
};

/** Wrong only under a key id that is taken. */
export const REKEYED: Twister<Bundle> = ({ agents }, { visitor_id, device_id, key_id }) => ({
  altered: agents[0].newDevice({ visitor_id, device_id, key_id }).bundle,
});

export const OFFER_FLAWS: Twists = {
  ...SIGNED_FLAWS,
  extended,
  "too-long": ending(LONGEST_LIFE_MS.channel + OFFER_EXCESS_MS),
  "too-long-zoned": ending(LONGEST_LIFE_MS.channel + HOUR_MS, (time) => inZone(time, -11)),
  expired: ending(-10 * MINUTE_MS),
  "old-request-key": (_, { request_key }, earlier) => ({
    signed: { request_key: earlier?.request_key ?? request_key },
  }),
};

export const ENVELOPE_FLAWS: Twists = {
  ...SIGNED_FLAWS,
  ...lifeFlaws("sent_at", LONGEST_LIFE_MS.envelope),
  extended,
  swapped: () => ({ altered: ciphertextOf(CIPHERTEXT_BYTES.least)().signed ?? {} }),
  plaintext: signed({ plaintext: NOTE }),
  text: signed({ text: NOTE }),
  "text-beside": beside({ text: NOTE }),
  "too-small": ciphertextOf(CIPHERTEXT_BYTES.least - 1),
  "too-large": ciphertextOf(CIPHERTEXT_BYTES.most + 1),
  padded: () => ({ signed: { ciphertext: randomBytes(CIPHERTEXT_BYTES.least + 1).toString("base64") } }),
  "other-connection": otherId("connection_id"),
  "other-channel": otherId("channel_id"),
  "other-sender": otherId("sender_id"),
  "other-recipient": otherId("recipient_id"),
  "other-recipient-key": otherId("recipient_key_id"),
  expired: living("sent_at", MINUTE_MS, { age: 4 * MINUTE_MS }),
  "expired-zoned": living("sent_at", MINUTE_MS, { age: 4 * MINUTE_MS, spellEnd: (time) => inZone(time, 11) }),
  "last-round": ({ round = 1 }) => ({ signed: { round_no: round - 1 } }),
  "next-round": ({ round = 1 }) => ({ signed: { round_no: round + 1 } }),
};

/** Wrong only under a message id that is taken. */
export const RESEALED: Twister = signed({});

export const RECEIVE_FLAWS: Twists<unknown> = {
  ...REQUEST_FLAWS,
  "limit-0": beside({ limit: 0 }),
  "limit-negative": beside({ limit: -1 }),
  "limit-51": beside({ limit: LARGEST_PAGE_SIZE + 1 }),
  "limit-100": beside({ limit: 100 }),
  "cursor-too-large": beside({ after_seq: String(LAST_SEQUENCE + 1n) }),
  "cursor-padded": beside({ after_seq: "01" }),
  "other-connection": () => ({ beside: { connection_id: randomUUID() } }),
};

/** Other JSON texts of the same value. */
export const SPELLINGS: Readonly<Record<string, (request: object) => string>> = {
  reordered: (request) =>
    JSON.stringify(request, (_, value: unknown) =>
      value instanceof Object ? Object.fromEntries(Object.entries(value).reverse()) : value,
    ),
  escaped: (request) =>
    JSON.stringify(request, undefined, 2).replaceAll("/", "\\/").replaceAll("-", "\\u002d"),
};
