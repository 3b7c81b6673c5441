// The values that a transcript function may be given, and the ways to spell each.
import { createPublicKey } from "node:crypto";
import type { JsonObject } from "../../../../base/members.js";
import type { Bundle, Context, TranscriptName } from "../../constructions/artifacts.js";
import { PROTOCOL, SUITE } from "../../constructions/constants.js";
import { ROLE_PAIRS, SUBJECTS } from "../../layout/vocabulary.js";
import type { Holder, Role } from "./names.js";

export type Side = Exclude<Role, "self" | "peer">;

/** An artifact's surroundings, with the parties by what they do. */
export interface Scene {
  readonly context: Context;
  readonly parties: Readonly<Record<Side, Partial<Bundle> | undefined>>;
  /** What the SDK's own functions gave for it: by `NAME` or `NAME SIDE`, one value for each function that may be right. */
  readonly derived: Map<string, (Buffer | undefined)[]>;
}

export function sceneOf(context: Context): Scene {
  const { signer, peer, offer, acceptance, envelope, acknowledgement } = context;
  const [first, second] = ROLE_PAIRS[1]!.of(context);
  const inOrder = acknowledgement || acceptance ? [peer, signer] : [signer, peer];
  // An artifact names a party's ids even when the capture lacks its bundle.
  const ids = envelope
    ? [
        { visitor_id: envelope.sender_id, key_id: envelope.sender_key_id },
        { visitor_id: envelope.recipient_id, key_id: envelope.recipient_key_id },
      ]
    : [{ key_id: acceptance?.peer_key_id }, { key_id: offer?.peer_key_id }];
  const [sender, recipient] = inOrder.map((bundle, index) => bundle ?? ids[index]);
  const [lower, higher] = ROLE_PAIRS[2]!.of(context);
  const parties = {
    sender,
    recipient,
    lower,
    higher,
    initiator: first ?? sender,
    responder: second ?? recipient,
  };
  return { context, parties, derived: new Map() };
}

/** For each artifact, the holders that its transcripts may draw on. Its own come first. */
const REACH = {
  bundle: ["party", "any"],
  offer: ["offer", "party", "any"],
  acceptance: ["acceptance", "offer", "party", "any"],
  envelope: ["envelope", "party", "offer", "any"],
  acknowledgement: ["acknowledgement", "envelope", "party", "offer", "any"],
} as const satisfies Record<string, readonly Holder[]>;

export function holdersOf(name: TranscriptName): readonly Holder[] {
  return REACH[SUBJECTS[name]];
}

export function artifactOf({ context, parties }: Scene, holder: Holder, side: Side): JsonObject {
  if (holder === "party") return parties[side] ?? {};
  if (holder !== "any") return context[holder] ?? {};
  const { signer, offer, acceptance, envelope, acknowledgement } = context;
  return {
    protocol: PROTOCOL,
    suite: SUITE,
    ...signer,
    ...offer,
    ...acceptance,
    ...envelope,
    ...acknowledgement,
  };
}

type Spellings = Readonly<Record<string, (value: never) => unknown>>;

const decoded = (text: string): Buffer => Buffer.from(text, "base64url");
const seconds = (time: string): number => Math.floor(Date.parse(time) / 1000);
const same = (value: unknown): unknown => value;
const ofBytes = <Value>(bytes: (value: Value) => Buffer, ...encodings: BufferEncoding[]): Spellings =>
  Object.fromEntries(encodings.map((each) => [each, (value: Value) => bytes(value).toString(each)]));

/** By a pattern for the value's name. The likeliest spelling comes first, and a hint in `names.ts` may pick another. */
const SPELLINGS: readonly (readonly [RegExp, Spellings])[] = [
  [/transcript$/, { bytes: Buffer.from, ...ofBytes(Buffer.from, "utf8") }],
  [
    /digest$|fingerprint|header/,
    { ...ofBytes(Buffer.from, "hex"), bytes: Buffer.from, ...ofBytes(Buffer.from, "base64url", "base64") },
  ],
  [
    /public_key$/,
    {
      jwk: (key: object) => ({ ...key }),
      text: ({ x }: { x: string }) => x,
      bytes: ({ x }: { x: string }) => decoded(x),
      ...ofBytes(({ x }: { x: string }) => decoded(x), "hex", "base64"),
      object: (key: JsonObject) => createPublicKey({ key, format: "jwk" }),
    },
  ],
  [/signature$/, { text: same, bytes: decoded, ...ofBytes(decoded, "hex", "base64") }],
  [/ciphertext/, { text: same, bytes: decoded, ...ofBytes(decoded, "hex", "base64") }],
  [/_id$|request_key/, { text: same, bytes: (id: string) => Buffer.from(id.replaceAll("-", ""), "hex") }],
  [
    /_at$/,
    {
      ...{ text: same, date: (time: string) => new Date(time), ms: Date.parse, seconds },
      bigMs: (time: string) => BigInt(Date.parse(time)),
      bigSeconds: (time: string) => BigInt(seconds(time)),
    },
  ],
  [/round_no/, { number: same, text: String, big: BigInt }],
  [/^/, { text: same }],
];

/** The first member names the family, whose values an SDK most likely spells alike. */
export function spellingsOf(value: string): readonly [string, Spellings] {
  const [pattern, spellings] = SPELLINGS.find(([each]) => each.test(value))!;
  return [value === "fingerprint" ? value : pattern.source, spellings];
}
