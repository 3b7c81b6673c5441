// What a reply says about channels, keys, digests and rounds.
import { groupBy } from "../../../base/collections.js";
import {
  childOf,
  holdsArray,
  holdsObject,
  holdsText,
  membersOf,
  pathOf,
  type JsonObject,
  type Member,
} from "../../../base/members.js";
import { memoise } from "../../../base/memoise.js";
import { timeOf } from "../../../base/time.js";
import { digestOf } from "../../common/reading/digests.js";
import { idOf, isEnvelopeLike, isSignature, looksLikeBundle, looksLikeEnvelope } from "./shapes.js";

/** The contract names only the first two, and `closed_at`. Any other state is just not active. */
export type Phase = "offered" | "active" | "closed" | "inactive";

export interface ChannelReport {
  readonly member: Member<JsonObject>;
  readonly id: string;
  readonly phase: Phase;
  readonly expiresAt: Member | undefined;
  readonly closedAt: number | undefined;
  readonly createdAt: number | undefined;
  readonly requestKey: string | undefined;
  readonly keyIds: readonly string[];
  /** Those that may be the offer's or the acceptance's. */
  readonly signatures: readonly string[];
  /** Every expiry in the report, as it is spelled there. */
  readonly expiries: readonly string[];
}

/** A value shaped like a digest, or named as a fingerprint, and the key, channel or message beside it. */
export interface ReportedDigest {
  readonly kind: "fingerprint" | "offer_digest" | "envelope_digest";
  readonly member: Member<string>;
  readonly id: string;
  readonly hex: string | undefined;
}

const NO_CONSENT = /proof|server|relay|site|receipt|attest|message|close/i;
const KNOWN_STATE = /^(offered|active|closed|expired|retired)$/;

const camelCase = memoise((name) => name.replace(/_./g, (joint) => joint.charAt(1).toUpperCase()));

function childrenOf(object: Member<JsonObject>): Member[] {
  return Object.keys(object.value).map((name) => childOf(object, name));
}

/** The member of this name, in snake case or camel case. */
function fieldOf(object: Member<JsonObject>, name: string): Member {
  return childOf(object, name in object.value ? name : camelCase(name));
}

/** Some languages write a time that was never set as their year 0, 1 or 1970. */
function isStamped(value: unknown): boolean {
  return typeof value === "string" ? !/^(000[01]-|1970-|$)/.test(value) : Boolean(value);
}

function isNamedChannel({ name, parent }: Member): boolean {
  return /channels?$/i.test(parent && holdsArray(parent) ? parent.name : name);
}

function channelIdOf(member: Member<JsonObject>): string | undefined {
  const { channel_id, channelId, id } = member.value;
  return idOf(channel_id ?? channelId ?? (id !== undefined && isNamedChannel(member) ? id : undefined));
}

/** `status` and `state` may describe the request, the message or the friendship instead. */
function stateOf(member: Member<JsonObject>): string | undefined {
  const { name, value } = member;
  if ("message_id" in value || "messageId" in value || "next_after_seq" in value) return undefined;
  const isOwnObject =
    /channel/i.test(name) || isNamedChannel(member) || fieldOf(member, "closed_at").value !== undefined;
  const state =
    fieldOf(member, "channel_state").value ??
    fieldOf(member, "channel_status").value ??
    value["state"] ??
    (isOwnObject ? value["status"] : undefined);
  if (typeof state !== "string") return undefined;
  if (
    childrenOf(member).some(
      (child) => isNamedChannel(child) && isChannel(child) && channelIdOf(child) === channelIdOf(member),
    )
  )
    return undefined;
  return isOwnObject || KNOWN_STATE.test(state.toLowerCase()) ? state.toLowerCase() : undefined;
}

function isChannel(member: Member): member is Member<JsonObject> {
  return holdsObject(member) && channelIdOf(member) !== undefined && stateOf(member) !== undefined;
}

function phaseOf(member: Member<JsonObject>): Phase {
  const state = stateOf(member);
  if (state === "offered" || state === "active")
    return isStamped(fieldOf(member, "closed_at").value) || member.value["closed"] === true
      ? "closed"
      : state;
  // A relay may stamp `closed_at` on a channel that a renewal retired, which took no close from either side.
  return state === "closed" ? state : "inactive";
}

/** A key's row or a past transition may name a channel too. Where the states differ, only the channel's own object counts. */
function withoutStrays(all: Member<JsonObject>[]): Member<JsonObject>[] {
  if (all.length < 2) return all;
  return [...groupBy(all, channelIdOf).values()].flatMap((own) =>
    new Set(own.map(phaseOf)).size > 1 ? own.filter(isNamedChannel) : own,
  );
}

export function channelsIn(members: readonly Member[]): ChannelReport[] {
  return withoutStrays(members.filter(isChannel)).map((member) => {
    const isOpaque = (each: Member): boolean =>
      each !== member && (isChannel(each) || looksLikeBundle(each) || looksLikeEnvelope(each));
    const texts = membersOf(member, isOpaque).filter(holdsText);
    const expiresAt = fieldOf(member, "expires_at");
    return {
      member,
      id: channelIdOf(member) as string,
      phase: phaseOf(member),
      expiresAt: timeOf(expiresAt.value) === undefined ? undefined : expiresAt,
      createdAt: timeOf(fieldOf(member, "created_at").value),
      closedAt: timeOf(fieldOf(member, "closed_at").value),
      requestKey: texts.find(({ name, value }) => /^request_?key$/i.test(name) && idOf(value))?.value,
      keyIds: texts.flatMap(({ name, value }) => (/key_?id$/i.test(name) ? (idOf(value) ?? []) : [])),
      signatures: texts.flatMap(({ name, value }) =>
        isSignature(value) && !NO_CONSENT.test(name) ? value : [],
      ),
      expiries: texts.flatMap(({ name, value }) => (/^expires_?at$/i.test(name) ? value : [])),
    };
  });
}

/** `initiator_fingerprint` goes with `initiator_key_id`, and a plain one with `key_id` or the bundle beside it. */
function keyBeside({ name, parent }: Member): string | undefined {
  if (!parent || !holdsObject(parent)) return undefined;
  const role = /^(.+?)_?(key_?)?(fingerprint|fp)$/i.exec(name)?.[1];
  if (role !== undefined && role !== "key") return idOf(parent.value[`${role}_key_id`]);
  if (channelIdOf(parent) ?? "message_id" in parent.value) return undefined;
  return idOf(parent.value["key_id"] ?? childrenOf(parent).find(looksLikeBundle)?.value["key_id"]);
}

function isBelow({ name, parent }: Member, pattern: RegExp): boolean {
  return !!parent && (pattern.test(name) || isBelow(parent, pattern));
}

/** `asked` is the message that the request was about. */
function ownerOf(member: Member, asked: string | undefined): Pick<ReportedDigest, "kind" | "id"> | undefined {
  const key = keyBeside(member);
  if (key) return { kind: "fingerprint", id: key };
  const { parent } = member;
  if (!parent || !holdsObject(parent) || isBelow(member, /fingerprint/i)) return undefined;
  const beside = Object.values(parent.value).find(isEnvelopeLike) ?? parent.value;
  const message = idOf(beside["message_id"]) ?? (isChannel(parent) ? undefined : asked);
  if (message) return { kind: "envelope_digest", id: message };
  const channel = channelIdOf(parent);
  return channel ? { kind: "offer_digest", id: channel } : undefined;
}

export function digestsIn(members: readonly Member[], asked: string | undefined): ReportedDigest[] {
  const digests: ReportedDigest[] = [];
  for (const member of members) {
    if (!holdsText(member) || member.name === "x" || member.value === "") continue;
    const hex = member.value.length <= 80 ? digestOf(member.value) : undefined;
    const owner = hex !== undefined || /fingerprint$/i.test(member.name) ? ownerOf(member, asked) : undefined;
    if (owner) digests.push({ kind: owner.kind, id: owner.id, member, hex });
  }
  return digests;
}

export function revokedKeysIn(members: readonly Member[]): string[] {
  return members.flatMap((member) =>
    member.name === "revoked_at" && isStamped(member.value) && timeOf(member.value) !== undefined
      ? (keyBeside(member) ?? [])
      : [],
  );
}

const ROUND_NAME = /^(current_?)?round(_?(no|number))?$/i;
/** A channel or a message may keep the round in which it was made. */
const PAST = /channel|message|envelope|receipt|last|previous|history|\/\d+\//i;

/** The connection's current round, when a status reply leaves no doubt of it. */
export function currentRoundIn(members: readonly Member[]): number | undefined {
  const all = members.filter(({ name, value }) => typeof value === "number" && ROUND_NAME.test(name));
  const current = all.filter(({ name }) => /^current/i.test(name));
  const candidates = current.length > 0 ? current : all.filter((each) => !PAST.test(pathOf(each)));
  const [round, ...others] = new Set(candidates.map(({ value }) => value as number));
  return others.length === 0 ? round : undefined;
}
