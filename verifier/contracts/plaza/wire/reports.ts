// What a reply says about channels, keys and digests.
import { digestOf } from "../../reading/digests.js";
import {
  childOf,
  holdsObject,
  holdsText,
  membersOf,
  pathOf,
  type JsonObject,
  type Member,
} from "../../reading/members.js";
import { timeOf } from "../../reading/time.js";
import { idOf, isSignature, looksLikeBundle, looksLikeEnvelope } from "./shapes.js";

/** The contract names only the first two, and `closed_at`. Any other state is just not active. */
export type Phase = "offered" | "active" | "closed" | "inactive";

export interface ChannelReport {
  readonly member: Member<JsonObject>;
  readonly id: string;
  readonly phase: Phase;
  readonly expiresAt: Member | undefined;
  readonly createdAt: number | undefined;
  readonly requestKey: string | undefined;
  readonly keyIds: readonly string[];
  readonly signatures: readonly string[];
}

/** A value shaped like a digest, or named as a fingerprint, and the key, channel or message beside it. */
export interface ReportedDigest {
  readonly kind: "fingerprint" | "offer_digest" | "envelope_digest";
  readonly member: Member<string>;
  readonly id: string;
  readonly hex: string | undefined;
}

const KNOWN_STATE = /^(offered|active|closed|expired|retired)$/;

function childrenOf(object: Member<JsonObject>): Member[] {
  return Object.keys(object.value).map((name) => childOf(object, name));
}

function channelIdOf({ name, value }: Member<JsonObject>): string | undefined {
  return idOf(value["channel_id"] ?? (/channel$/i.test(name) ? value["id"] : undefined));
}

/** `status` and `state` may describe the request, the message or the friendship instead. */
function stateOf({ name, value }: Member<JsonObject>): string | undefined {
  if ("message_id" in value || "next_after_seq" in value) return undefined;
  const isOwnObject = /channel/i.test(name) || "closed_at" in value;
  const state = value["channel_state"] ?? value["state"] ?? (isOwnObject ? value["status"] : undefined);
  if (typeof state !== "string") return undefined;
  return isOwnObject || KNOWN_STATE.test(state.toLowerCase()) ? state.toLowerCase() : undefined;
}

function isChannel(member: Member): member is Member<JsonObject> {
  return holdsObject(member) && channelIdOf(member) !== undefined && stateOf(member) !== undefined;
}

function phaseOf(member: Member<JsonObject>): Phase {
  const state = stateOf(member);
  if (state === "offered" || state === "active") return member.value["closed_at"] ? "closed" : state;
  // A relay may stamp `closed_at` on a channel that a renewal retired, which took no close from either side.
  return state === "closed" ? state : "inactive";
}

export function channelsIn(members: readonly Member[]): ChannelReport[] {
  return members.filter(isChannel).map((member) => {
    const isOpaque = (each: Member): boolean => each !== member && (isChannel(each) || looksLikeBundle(each));
    const texts = membersOf(member, isOpaque).filter(holdsText);
    const expiresAt = childOf(member, "expires_at");
    return {
      member,
      id: channelIdOf(member) as string,
      phase: phaseOf(member),
      expiresAt: timeOf(expiresAt.value) === undefined ? undefined : expiresAt,
      createdAt: timeOf(member.value["created_at"]),
      requestKey: texts.find(({ name, value }) => name === "request_key" && idOf(value))?.value,
      keyIds: texts.flatMap(({ name, value }) => (/key_?id$/i.test(name) ? (idOf(value) ?? []) : [])),
      signatures: texts.map(({ value }) => value).filter(isSignature),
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

/** `asked` is the message that the request was about. */
function ownerOf(member: Member, asked: string | undefined): Pick<ReportedDigest, "kind" | "id"> | undefined {
  const key = keyBeside(member);
  if (key) return { kind: "fingerprint", id: key };
  const { parent } = member;
  if (!parent || !holdsObject(parent) || /fingerprint/i.test(pathOf(member))) return undefined;
  const beside = childrenOf(parent).find(looksLikeEnvelope) ?? parent;
  const message = idOf(beside.value["message_id"]) ?? (isChannel(parent) ? undefined : asked);
  if (message) return { kind: "envelope_digest", id: message };
  const channel = channelIdOf(parent);
  return channel ? { kind: "offer_digest", id: channel } : undefined;
}

export function digestsIn(members: readonly Member[], asked: string | undefined): ReportedDigest[] {
  const digests: ReportedDigest[] = [];
  for (const member of members) {
    if (!holdsText(member) || member.name === "x") continue;
    const hex = member.value.length <= 80 ? digestOf(member.value) : undefined;
    const owner = hex !== undefined || /fingerprint$/i.test(member.name) ? ownerOf(member, asked) : undefined;
    if (owner) digests.push({ ...owner, member, hex });
  }
  return digests;
}

export function revokedKeysIn(members: readonly Member[]): string[] {
  return members.flatMap((member) =>
    member.name === "revoked_at" && timeOf(member.value) !== undefined ? (keyBeside(member) ?? []) : [],
  );
}
