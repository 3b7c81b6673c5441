// The names that Plaza's layouts may use.
import type { JsonObject } from "../../../base/members.js";
import {
  isDigestKind,
  type Bundle,
  type Context,
  type SignedKind,
  type TranscriptName,
} from "../constructions/artifacts.js";
import type { ValueType } from "./values.js";

export type LayoutName = TranscriptName | "sealed_payload";

export interface LayoutScope extends Context {
  /** The bundle that a layout was mentioned for. The signer's, unless it says otherwise. */
  readonly bundle?: Bundle | undefined;
  /** The message, in a sealed payload. */
  readonly text?: string | undefined;
}

type Pair = readonly [Bundle | undefined, Bundle | undefined];

const LONGEST_CIPHERTEXT = 16_384;

function holds(bundle: Bundle | undefined, keyId: unknown): boolean {
  if (typeof keyId !== "string" || !bundle) return false;
  return bundle.key_id === keyId || bundle.key_id.toLowerCase() === keyId.toLowerCase();
}

function byOffer({ signer, peer, offer, acceptance }: Context): Pair {
  const initiatorKey = offer?.key_id ?? acceptance?.peer_key_id;
  const responderKey = offer?.peer_key_id ?? acceptance?.key_id;
  if (holds(signer, initiatorKey) || holds(peer, responderKey)) return [signer, peer];
  return holds(peer, initiatorKey) || holds(signer, responderKey) ? [peer, signer] : [undefined, undefined];
}

function sortedBy(member: "visitor_id" | "key_id"): (context: Context) => Pair {
  return ({ signer, peer }) => {
    if (!signer || !peer) return [undefined, undefined];
    return signer[member] <= peer[member] ? [signer, peer] : [peer, signer];
  };
}

/** Each way to tell a channel's two bundles apart, with its names for them. */
export const ROLE_PAIRS: readonly { names: readonly [string, string]; of(context: Context): Pair }[] = [
  { names: ["signer", "peer"], of: ({ signer, peer }) => [signer, peer] },
  { names: ["initiator", "responder"], of: byOffer },
  { names: ["lower_visitor", "higher_visitor"], of: sortedBy("visitor_id") },
  { names: ["lower_key", "higher_key"], of: sortedBy("key_id") },
];

const ROLES = new Map<string, (scope: LayoutScope) => Bundle | undefined>(
  ROLE_PAIRS.flatMap(({ names, of }) =>
    names.map((name, side) => [name, (scope) => of(scope)[side]] as const),
  ),
);

/** What may stand in `$layout(argument)`. */
export const ROLE_NAMES = [...ROLES.keys()];

export const CONSTANTS = ["protocol", "suite", "origin"] as const;

export const MEMBERS = {
  bundle: [
    ...CONSTANTS,
    ...["visitor_id", "device_id", "key_id", "signing_public_key.x", "encryption_public_key.x"],
    ...["created_at", "expires_at", "proof_signature"],
  ],
  offer: ["connection_id", "channel_id", "key_id", "peer_key_id", "request_key", "expires_at", "signature"],
  acceptance: ["connection_id", "channel_id", "key_id", "peer_key_id", "signature"],
  envelope: [
    ...CONSTANTS,
    ...["connection_id", "channel_id", "round_no", "message_id", "sender_id", "recipient_id"],
    ...["sender_key_id", "recipient_key_id", "sent_at", "expires_at", "ciphertext", "signature"],
  ],
  acknowledgement: ["connection_id", "channel_id", "key_id", "message_id", "signature"],
} as const satisfies Record<string, readonly string[]>;

export type Artifact = keyof typeof MEMBERS;

/** The artifact that each layout is about. */
export const SUBJECTS: Readonly<Record<LayoutName, Artifact>> = {
  key_proof: "bundle",
  fingerprint: "bundle",
  offer: "offer",
  offer_digest: "offer",
  acceptance: "acceptance",
  envelope_header: "envelope",
  envelope: "envelope",
  envelope_digest: "envelope",
  acknowledgement: "acknowledgement",
  sealed_payload: "envelope",
};

export const LAYOUT_NAMES = Object.keys(SUBJECTS) as LayoutName[];

/** What exists by the time that each artifact is made. */
export const AT_HAND: Record<Artifact, readonly string[]> = {
  bundle: ["bundle"],
  offer: ["offer", "bundle", ...ROLE_NAMES],
  acceptance: ["acceptance", "offer", "bundle", ...ROLE_NAMES],
  envelope: ["envelope", "offer", "bundle", ...ROLE_NAMES],
  acknowledgement: ["acknowledgement", "envelope", "offer", "bundle", ...ROLE_NAMES],
};

export function isAtHand(layout: LayoutName, field: string): boolean {
  if (field === "text") return layout === "sealed_payload";
  if (field === `${layout}.signature`) return false;
  if (layout === "key_proof" && field === "bundle.proof_signature") return false;
  const isSealed = layout === "envelope_header" || layout === "sealed_payload";
  if (isSealed && /^envelope\.(ciphertext|signature)$/.test(field)) return false;
  return !field.includes(".") || AT_HAND[SUBJECTS[layout]].includes(field.split(".")[0]!);
}

export function typeOf(member: string): ValueType {
  if (/_id$|^request_key$/.test(member)) return "uuid";
  if (/signature$|\.x$|^ciphertext$/.test(member)) return "base64url";
  return member.endsWith("_at") ? "time" : member === "round_no" ? "number" : "text";
}

export interface Field {
  readonly type: ValueType;
  /** The longest lawful value, where that is more than a line. */
  readonly longest?: number;
  /** Anything but text or a number counts as missing. */
  read(scope: LayoutScope): unknown;
}

type NamedField = [string, Field];

function fieldsOf(
  holder: string,
  members: readonly string[],
  find: (scope: LayoutScope) => unknown,
): NamedField[] {
  return members.map((member) => {
    const [name, inner] = member.split(".") as [string, string?];
    const read = (scope: LayoutScope): unknown => {
      const value = (find(scope) as JsonObject | undefined)?.[name];
      return inner ? (value as JsonObject | undefined)?.[inner] : value;
    };
    const longest = member === "ciphertext" ? LONGEST_CIPHERTEXT : undefined;
    return [`${holder}.${member}`, { type: typeOf(member), longest, read }];
  });
}

/** A layout's signer is whoever signs its own artifact: in an acceptance, the offer's signer is the peer. */
export function orient(layout: string, scope: LayoutScope): LayoutScope {
  const { signer, peer } = scope;
  const subject = SUBJECTS[layout as LayoutName];
  if (!(LAYOUT_NAMES as string[]).includes(layout) || subject === "bundle") return scope;
  const keyId = subject === "envelope" ? scope.envelope?.sender_key_id : scope[subject]?.key_id;
  const isTurned = !holds(signer, keyId) && holds(peer, keyId);
  return isTurned ? { ...scope, signer: peer, peer: signer, bundle: peer } : scope;
}

export const FIELDS: ReadonlyMap<string, Field> = new Map<string, Field>([
  ...CONSTANTS.map((name): NamedField => [name, { type: "text", read: ({ bundle }) => bundle?.[name] }]),
  ...Object.entries(MEMBERS).flatMap(([holder, members]) =>
    fieldsOf(holder, members, (scope) => scope[holder as Artifact]),
  ),
  ...[...ROLES].flatMap(([role, find]) => fieldsOf(role, MEMBERS.bundle, find)),
  ["text", { type: "text", longest: LONGEST_CIPHERTEXT, read: ({ text }) => text }],
]);

/** The scope in which a layout is rendered when another mentions it. */
export function enter(layout: string, role: string | undefined, scope: LayoutScope): LayoutScope {
  return orient(layout, role === undefined ? scope : { ...scope, bundle: ROLES.get(role)!(scope) });
}

/** Member by member, since a spread with a new member gives each result a shape of its own, which V8 reads slowly. */
export function scopeOf(context: LayoutScope): LayoutScope {
  const { signer, peer, offer, acceptance, envelope, envelopeDigest, acknowledgement, text } = context;
  return { signer, peer, offer, acceptance, envelope, envelopeDigest, acknowledgement, text, bundle: signer };
}

/** A digest may be asked for from either end of the channel. A signature's signer is the one given. */
export function scopeFor(name: TranscriptName, context: Context): LayoutScope {
  return isDigestKind(name) ? orient(name, scopeOf(context)) : scopeOf(context);
}

/** The signature that goes with a layout's artifact. */
export function signedKindOf(layout: LayoutName): SignedKind {
  const subject = SUBJECTS[layout];
  return subject === "bundle" ? "key_proof" : subject;
}
