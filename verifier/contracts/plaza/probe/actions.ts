// The steps of Plaza's model, as a replay file holds them. Keys and channels are made on first use. Ann offers and
// sends, and Ben accepts, receives and acknowledges, unless `as` names another's token. The other members are:
// - `key`, `peer`, `signer`: the key named as the caller's, as the other end's, and the one that signs. A key's name
//   begins with its owner's.
// - `channel`, `message`: a name. An offer or a send repeats a known one, or makes a new one. Other steps take the latest.
// - `form`, `flaw`, `spelt`: a lawful variant, an unlawful one, and another JSON text of the same request.
// - `after`, `limit`, `through`: the cursor (`next` goes on from the last page), the page size, and whether to read to the end.
// `chat` sends plaintext, and `wait` outlasts everything of `form: short`.
//
// No step tries what a lawful relay may answer either way: one message id on two channels, a key of small order, or a
// forged signature on a repeat that changes nothing.
import type { Argument, Model } from "../../common/probe.js";
import { LARGEST_PAGE_SIZE, LAST_SEQUENCE } from "../constructions/constants.js";
import * as twists from "./twists.js";

/** The two friends, the stranger, and a caller with no credential. */
const PEOPLE = ["ann", "ben", "cyd", "nobody"] as const;
export type Person = (typeof PEOPLE)[number];

/** As text, nearly any sequence lies below the nines and above the powers of ten. The rest overflow 32 bits and a double. */
export const CURSORS = [
  "0",
  "9",
  "10",
  "99",
  "100",
  "1000000",
  "4294967296",
  "9007199254740993",
  `${LAST_SEQUENCE}`,
];

export const FLAWS = {
  publish: { ...twists.BUNDLE_FLAWS, rekeyed: twists.REKEYED },
  revoke: twists.REQUEST_FLAWS,
  offer: twists.OFFER_FLAWS,
  accept: twists.SIGNED_FLAWS,
  close: twists.REQUEST_FLAWS,
  send: { ...twists.ENVELOPE_FLAWS, resealed: twists.RESEALED },
  receive: twists.RECEIVE_FLAWS,
  ack: twists.SIGNED_FLAWS,
};

const as = PEOPLE;
const SIGNING = { as, key: "name", peer: "name", signer: "name" } as const;
const flaws = (action: keyof typeof FLAWS): { flaw: Argument } => ({ flaw: Object.keys(FLAWS[action]) });
const forms = (action: keyof typeof twists.FORMS): { form: Argument } => ({
  form: Object.keys(twists.FORMS[action]),
});

export const ACTIONS = {
  publish: { as, key: "name", ...forms("publish"), ...flaws("publish") },
  revoke: { as, key: "name", ...flaws("revoke") },
  offer: { ...SIGNING, channel: "name", ...forms("offer"), ...flaws("offer") },
  accept: { ...SIGNING, channel: "name", ...flaws("accept") },
  close: { as, channel: "name", ...flaws("close") },
  status: { as },
  send: {
    ...SIGNING,
    channel: "name",
    message: "name",
    spelt: Object.keys(twists.SPELLINGS),
    ...forms("send"),
    ...flaws("send"),
  },
  receive: {
    ...{ as, key: "name", channel: "name", through: "flag" },
    ...{ after: ["next", ...CURSORS], limit: { min: 1, max: LARGEST_PAGE_SIZE }, ...flaws("receive") },
  },
  ack: { ...SIGNING, message: "name", ...flaws("ack") },
  chat: { as },
  wait: {},
} as const satisfies Model["actions"];

type Named = "key" | "peer" | "signer" | "channel" | "message" | "form" | "flaw" | "spelt" | "after";

export type Members = Readonly<
  { as?: Person; limit?: number; through?: boolean; times?: number } & Partial<Record<Named, string>>
>;
export type Act = Members & { readonly do: keyof typeof ACTIONS };
