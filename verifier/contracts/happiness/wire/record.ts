import { isDeepStrictEqual } from "node:util";
import { mayBeMask } from "../../../base/masks.js";
import {
  holdsArray,
  holdsText,
  membersOf,
  named,
  pathOf,
  type JsonObject,
  type Member,
} from "../../../base/members.js";
import { parseDate, timeOf } from "../../../base/time.js";
import type { Exchange } from "../../../contract.js";
import { contentOf, REPLY_BODY } from "../../common/reading/content.js";
import { digestOf } from "../../common/reading/digests.js";
import { mayBeCut } from "../../common/reading/masks.js";
import { WHOLE_ADDRESS } from "../constructions/address.js";
import {
  BYTE_MEMBERS,
  ENVELOPE_MEMBERS,
  isEnvelope,
  readEnvelope,
  textMember,
  type WireEnvelope,
} from "./envelope.js";

const DIGEST_NAME = /digest|sha|hash|checksum|fingerprint/i;
const CONSENT_REVISION_NAME = /consent_?(rev(ision)?|ver(sion)?)(?!o)/i;
const HASH_IN_HEX = /^[0-9a-f]{32,}$/i;
/** Shorter than a nonce, as "dummy" is. */
const PLAIN_WORD = /^[a-z]{1,15}$/i;
const MIDNIGHT = /^.{10}T00:00:00(\.0+)?(Z|\+00:00)$/;
const WEEK_START = /^(receipt_?|utc_?)?week$|start|begin|from|monday/i;

/** A value, and where the reply had it. */
export interface Found<Value> {
  readonly value: Value;
  readonly member: Member;
}

/** A stored check-in as a reply shows it: an envelope, with metadata in, beside or below it. */
export interface ServedRecord extends WireEnvelope {
  readonly container: Member;
  /** All that the container holds besides the envelope's own members. */
  readonly metadata: readonly Member[];
  readonly owner: Member<string> | undefined;
  readonly receivedAt: Found<number> | undefined;
  readonly week: Found<string> | undefined;
  readonly revision: Found<number | null> | undefined;
  /** Every value that has a digest's form, those named as one first. */
  readonly digests: readonly Found<string>[];
}

export function holdsAddress(member: Member): member is Member<string> {
  return holdsText(member) && member.value.startsWith("agnt1") && WHOLE_ADDRESS.test(member.value);
}

/** The account that a reply says it is about. */
function callerIn(members: readonly Member[]): Member<string> | undefined {
  const addresses = members.filter(holdsAddress);
  const stated = addresses.find(({ name }) => name === "caller");
  return stated ?? (addresses.length === 1 ? addresses[0] : undefined);
}

function find<Value>(
  members: readonly Member[],
  read: (member: Member) => Value | undefined,
): Found<Value> | undefined {
  for (const member of members) {
    const value = read(member);
    if (value !== undefined) return { value, member };
  }
  return undefined;
}

function mayBeFirstDay({ name, value }: Member): boolean {
  if (typeof value !== "string") return false;
  const isDate =
    value.length === 10 || (value.startsWith("T00:", 10) && MIDNIGHT.test(value) && /week/i.test(name));
  return isDate && !/end|through|until|next|prev|current|expir/i.test(name);
}

function isNamedForWeek({ name, parent }: Member): boolean {
  return /week|period/i.test(name) || /week/i.test(parent?.name ?? "");
}

function firstDay({ value }: Member): string | undefined {
  const date = (value as string).slice(0, 10);
  return parseDate(date) === undefined ? undefined : date;
}

/** The first day of a week: a bare date, or a midnight under a name that says so. */
export function weekIn(members: readonly Member[]): Found<string> | undefined {
  const dates = members.filter(mayBeFirstDay);
  const labelled = dates.filter(isNamedForWeek);
  if (labelled.length === 0)
    return dates.length === 1 && !named(members, /week|period/i) ? find(dates, firstDay) : undefined;
  const agree = labelled.length === 1 || new Set(labelled.map(firstDay)).size === 1;
  return find(agree ? labelled : labelled.filter(({ name }) => WEEK_START.test(name)), firstDay);
}

export function revisionOf(value: unknown): number | undefined {
  const revision = typeof value === "string" && /^\d{1,15}$/.test(value) ? Number(value) : value;
  return Number.isInteger(revision) ? (revision as number) : undefined;
}

/** By its name or its value, under a reading that `consentRevisionIn` does not know. */
export function mayBeRevision({ name, value }: Member): boolean {
  return /consent|rev/i.test(name) || value === null || revisionOf(value) !== undefined;
}

/** A wrapper may have members of like names, and the one nearest to the envelope is the record's own. */
function nearestFirst(members: Member[], envelope: Member): Member[] {
  if (members.length < 2) return members;
  const path = pathOf(envelope).split("/");
  const shared = (member: Member): number =>
    pathOf(member)
      .split("/")
      .findIndex((name, depth) => name !== path[depth]);
  return members.toSorted((a, b) => shared(b) - shared(a));
}

function consentRevisionIn(members: readonly Member[], envelope: Member): Found<number | null> | undefined {
  const read = ({ value }: Member): number | null | undefined => (value === null ? null : revisionOf(value));
  // An object named for consent may be the caller's present consent, so a member of the record's own comes first.
  const own = members.filter(({ name }) => CONSENT_REVISION_NAME.test(name));
  if (own.length > 0) return find(nearestFirst(own, envelope), read);
  const nested = members.filter(
    ({ name, parent }) => /^rev(ision)?$/i.test(name) && /consent/i.test(parent?.name ?? ""),
  );
  return find(nearestFirst(nested, envelope), read);
}

function digestsIn(members: readonly Member[], owner: Member | undefined): Found<string>[] {
  const digests: Found<string>[] = [];
  for (const member of members) {
    // An address has as many characters as a digest in base64.
    const value = member === owner || holdsAddress(member) ? undefined : digestOf(member.value);
    if (value !== undefined) digests[DIGEST_NAME.test(member.name) ? "unshift" : "push"]({ value, member });
  }
  return digests;
}

/** The array item that holds the envelope or, outside any array, all that holds it and no other. */
function containerOf(envelope: Member, others: readonly Member[]): Member {
  for (let member: Member | undefined = envelope; member?.parent; member = member.parent) {
    if (holdsArray(member.parent)) return member;
  }
  const holdsOther = (ancestor: Member): boolean =>
    others.some(
      (other) => other !== envelope && (other.parent === ancestor || other.parent?.parent === ancestor),
    );
  let container = envelope;
  while (container.parent && !holdsOther(container.parent)) container = container.parent;
  return container;
}

function readRecord(member: Member<JsonObject>, container: Member, sent?: WireEnvelope): ServedRecord {
  const isOwn = ({ name, parent }: Member): boolean =>
    parent?.value === member.value && ENVELOPE_MEMBERS.has(name);
  const metadata = membersOf(container, isOwn).filter((each) => !isOwn(each));
  const owner = callerIn(metadata);
  const [received] = nearestFirst(
    metadata.filter(({ name }) => name === "received_at"),
    member,
  );
  const time = timeOf(received?.value);
  const { id, content } = readEnvelope(member, sent);
  return {
    member,
    // The id may sit beside the envelope instead of in it.
    id: id ?? metadata.filter(holdsText).find(({ name }) => name === "id")?.value,
    content,
    container,
    metadata,
    owner,
    receivedAt: received && time !== undefined ? { value: time, member: received } : undefined,
    week: weekIn(metadata),
    revision: consentRevisionIn(metadata, member),
    digests: digestsIn(metadata, owner),
  };
}

/** Recorders cut long values and mask secret-looking ones, in some records and not in others. */
export function mayBeAltered(record: ServedRecord): boolean {
  const values = BYTE_MEMBERS.map((name) => textMember(record, name));
  return (
    mayBeCut(textMember(record, "ciphertext_b64url")) ||
    values.some((value) => !value || PLAIN_WORD.test(value) || mayBeMask(value) || HASH_IN_HEX.test(value)) ||
    record.digests.some(({ member }) => mayBeMask(member.value))
  );
}

/** Every record in a reply, in the order served. */
export function recordsIn(root: Member, sent?: WireEnvelope): ServedRecord[] {
  const envelopes = membersOf(root, isEnvelope).filter(isEnvelope);
  const records = envelopes.map((envelope) => readRecord(envelope, containerOf(envelope, envelopes), sent));
  if (records.length < 2) return records;
  // A reply may give its list a second time, under another name.
  const list = records[0]?.container.parent;
  const isCopy = (other: Member | undefined): boolean =>
    other !== list && isDeepStrictEqual(other?.value, list?.value);
  const copies = new Set([...new Set(records.map(({ container }) => container.parent))].filter(isCopy));
  return records.filter(({ container }) => !copies.has(container.parent));
}

/** For a breach's `marks`: a member of one record in the reply. */
export function inRecord(
  id: string,
  pick: (record: ServedRecord) => Member | undefined,
): (exchange: Exchange) => (Member | undefined)[] {
  return ({ reply }) => {
    const { root } = contentOf(reply?.body, REPLY_BODY);
    return (root ? recordsIn(root) : []).filter((record) => record.id === id).map(pick);
  };
}
