// What an SDK's name for a parameter or a member may mean. A name only orders the search: the signature decides.
import { getOrCreate } from "../../../../base/collections.js";

/** Each word, and the others that count as it. */
const WORDS = [
  "id uuid identifier",
  "visitor agent user account",
  "key kid jwk pk pub pubkey public x",
  "signing sign ed verify verifying",
  "encryption enc encrypt box seal sealing dh kx agreement exchange curve",
  "bundle identity card party parties participant member",
  "fingerprint fp fpr thumbprint pin",
  "digest hash sha checksum",
  "signature sig",
  "proof possession pop",
  "connection conn friendship",
  "channel chan pins handshake negotiation session",
  "offer proposal propose invite",
  "accept acceptance consent confirm confirmation",
  "envelope env message msg packet",
  "header head aad",
  "ack acknowledgement acknowledgment acknowledge receipt",
  "expires expiry expire expiration exp until deadline after ttl end",
  "created issued iat before since",
  "sent timestamp ts",
  "request req idempotency nonce",
  "ciphertext cipher ct sealed",
  "protocol proto version",
  "suite ciphersuite alg algorithm",
  "origin site audience url",
  "label kind type purpose domain stage phase action operation op tag",
  "transcript preimage",
  ...["device", "round"],
];

export const ROLES = {
  initiator: "initiator init offerer offeror offered inviter proposer first alice left",
  responder: "responder acceptor accepter accepted invitee second bob right",
  sender: "sender from src author",
  recipient: "recipient receiver to dst rcpt target",
  lower: "lower low lo min",
  higher: "higher high hi max",
  self: "self own owner my me mine local our ours signer",
  peer: "peer remote their theirs them other friend counterparty",
} as const;
export type Role = keyof typeof ROLES;

/** Words that tell how a value is spelled. */
const HINTS = ["ms millis milliseconds", "seconds sec secs unix", "bytes raw buf buffer bin", "hex", "date"];
const FILLERS = "at by get no of the num number base iso text str string time epoch stored not valid".split(
  " ",
);

const lookup = (lines: readonly string[]): Map<string, string> =>
  new Map(lines.flatMap((line) => line.split(" ").map((word, _, [head]) => [word, head!] as const)));
const [WORD_OF, ROLE_OF, HINT_OF] = [lookup(WORDS), lookup(Object.values(ROLES)), lookup(HINTS)];

/** These tell the parties apart only beside another word, as in `keyA`. */
const LETTERS = lookup(["initiator a 1", "responder b 2"]);

export interface Name {
  readonly words: readonly string[];
  /** Those that mean nothing to us, such as `alice` or `options`. */
  readonly strange: readonly string[];
  readonly role: Role | undefined;
  readonly hint: string | undefined;
}

const names = new Map<string, Name>();

export function nameOf(text: string): Name {
  return getOrCreate(names, text, () => {
    const parts =
      text
        .replace(/(b|base)64(url|u)?|(?<=sha|x|ed|curve)\d+/gi, "_")
        .match(/[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+/g) ?? [];
    const all = parts
      .map((part) => part.toLowerCase())
      .map((word) => (WORD_OF.has(word.replace(/s$/, "")) && !WORD_OF.has(word) ? word.slice(0, -1) : word));
    const among = (known: Map<string, string>): string[] => all.flatMap((word) => known.get(word) ?? []);
    const isKnown = (word: string): boolean => [WORD_OF, ROLE_OF, HINT_OF].some((known) => known.has(word));
    const curve = /x25519/i.test(text) ? ["encryption"] : [];
    const words = [...new Set([...among(WORD_OF), ...curve, ...(all.includes("kid") ? ["id"] : [])])];
    const letter = words.length > 0 ? all.find((word) => LETTERS.has(word)) : undefined;
    return {
      words,
      strange: all.filter((word) => !isKnown(word) && word !== letter && !FILLERS.includes(word)),
      role: (among(ROLE_OF).at(-1) ?? LETTERS.get(letter!)) as Role | undefined,
      hint: among(HINT_OF)[0],
    };
  });
}

/** Whose value it is, and the words that say so. */
const HOLDERS = {
  envelope: ["envelope", "header"],
  offer: ["offer", "channel"],
  party: ["bundle"],
  acceptance: ["accept"],
  acknowledgement: ["ack"],
  any: [],
} as const satisfies Record<string, readonly string[]>;
export type Holder = keyof typeof HOLDERS;

/** Each holder's values, and their usual names. An empty one is a role alone, and `self` is the holder as an object. */
const VALUES: Record<Holder, Record<string, string>> = {
  any: {
    self: "request",
    ...{ protocol: "protocol", suite: "suite", origin: "origin", label: "label" },
    ...{ connection_id: "connection id,connection", channel_id: "channel id,channel" },
  },
  envelope: {
    self: "envelope,header",
    ...{ message_id: "id,envelope", round_no: "round", sent_at: "sent,created", expires_at: "expires" },
    ...{ ciphertext: "ciphertext,encryption", signature: "signature" },
    ...{ envelope_digest: "digest", envelope_header: "header digest" },
    ...{ envelope_header_transcript: "header,header transcript", envelope_transcript: "envelope,transcript" },
  },
  offer: {
    self: "offer,channel",
    channel_id: "id",
    request_key: "request key,request id",
    expires_at: "expires",
    signature: "signature",
    ...{ offer_digest: "digest", offer_transcript: "offer,transcript" },
  },
  party: {
    self: "bundle,key,key bundle,visitor,device,",
    ...{ visitor_id: "visitor id,id,visitor,", key_id: "key id,key", device_id: "device id,device" },
    fingerprint: "fingerprint,key fingerprint,key digest,digest",
    signing_public_key: "signing key,signature key,signing,key",
    encryption_public_key: "encryption key,encryption",
    ...{ created_at: "created,key created", expires_at: "expires,key expires" },
    proof_signature: "proof signature,proof,signature",
  },
  acceptance: { self: "accept", signature: "signature" },
  acknowledgement: { self: "ack", signature: "signature" },
};

export interface Option {
  readonly id: string;
  /** How unlikely it is. */
  readonly cost: number;
}

/** Where a name stands. */
interface Setting {
  /** The holders that the transcript may draw on, and those that the enclosing object is about. */
  readonly holders: readonly Holder[];
  readonly focus: readonly Holder[];
  /** The enclosing object's name, so that `channel.id` reads as `channel_id`. */
  readonly within: string;
  /** The meanings to try first for a name that says nothing. */
  readonly expected: readonly string[];
}

/** A name that costs less than `OBJECT` is taken for a value. An unknown one is first tried as an object, which can be watched. */
const COST = { OBJECT: 4, ARTIFACT: 5, ABSENT: 6, UNRELATED: 7 } as const;

function costOf(name: Name, usual: string, holder: Holder, { focus, within }: Setting): number {
  const wanted = usual.split(" ").filter(Boolean);
  const own: readonly string[] = HOLDERS[holder];
  const isMeant = usual ? wanted.some((word) => name.words.includes(word)) : name.role && !name.words[0];
  if (!isMeant) return Infinity;
  const missing = wanted.filter((word) => !name.words.includes(word));
  const supplied = missing.filter((word) => nameOf(within).words.includes(word)).length;
  const unexplained = name.words.filter((word) => !wanted.includes(word) && !own.includes(word)).length;
  const isNamed = name.words.some((word) => own.includes(word)) || (holder === "party" && name.role);
  const distance = isNamed || holder === "any" || focus[0] === holder ? 0 : focus.includes(holder) ? 1 : 2;
  const strayRole = name.role && holder !== "party" ? 2 : 0;
  const oddness = 2 * (missing.length - supplied) - supplied + 3 * unexplained + strayRole;
  return oddness + distance + Math.min(name.strange.length, 1);
}

/** The ids are `HOLDER.VALUE`, `any.self` for an object of any kind, `pair`, `method` and `absent`. */
export function meaningsOf(text: string, setting: Setting): Option[] {
  const name = nameOf(text);
  const meanings = setting.holders.flatMap((holder) =>
    Object.entries(VALUES[holder]).map(([value, usual]) => {
      const [id, isObject] = [`${holder}.${value}`, value === "self"];
      const near = Math.min(...usual.split(",").map((each) => costOf(name, each, holder, setting)));
      const likely = isObject && holder === "any" ? COST.OBJECT : COST.ARTIFACT;
      const most = isObject || setting.expected.includes(id) ? likely : COST.UNRELATED;
      const cost = Math.min(near + (isObject && name.hint ? 2 : 0), most);
      // On a tie an object goes first, since it shows when it is the wrong thing.
      return { id, cost, isObject };
    }),
  );
  const isPlural = /(ies|[^ses]s|[ld]es)$/.test(text) && !name.hint && !name.role;
  return [
    ...meanings.sort((a, b) => Number(b.isObject) - Number(a.isObject)),
    { id: "pair", cost: isPlural ? Math.min(...meanings.map(({ cost }) => cost)) + 1 : COST.UNRELATED },
    { id: "method", cost: COST.ABSENT },
    { id: "absent", cost: COST.ABSENT },
  ];
}

/** Whether a name plainly means one of Plaza's values. */
export function isFamiliar(text: string): boolean {
  const { words, strange, role } = nameOf(text);
  return /^[a-z]\w*$/.test(text) && strange.length === 0 && (words.length > 0 || role !== undefined);
}
