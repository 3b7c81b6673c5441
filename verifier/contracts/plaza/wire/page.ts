// Receive pages and receipts: where a message's sequence and commit time stand.
import {
  holdsArray,
  holdsObject,
  membersOf,
  named,
  type JsonObject,
  type Member,
} from "../../../base/members.js";
import { timeOf } from "../../../base/time.js";
import type { Content } from "../../common/reading/content.js";
import type { Envelope } from "../constructions/artifacts.js";
import { MEMBERS } from "../layout/vocabulary.js";
import { contentOfEnvelope, envelopeOf, isEnvelopeLike, looksLikeEnvelope } from "./shapes.js";

const SEQUENCE_NAME = /^(message_?)?seq(uence)?_?(no|num|number|id)?$/i;
const NOT_A_SEQUENCE =
  /round|count|total|limit|size|length|bytes|version|remaining|budget|attempt|_at$|time|next|last|after/i;
/** Without a cursor to echo it, a decimal of any other name may count something else. */
const POSITION_NAME = /seq|pos|cursor|offset|index|ordinal|serial|^(row_?)?id$/i;
/** These have times and numbers of their own. */
const OTHER_RECORD = /sender|recipient|peer|key|bundle|channel|connection|^ack/i;
const LIST_NAME = /^(messages|envelopes|deliveries|items)$/;
const SIGNED: ReadonlySet<string> = new Set(MEMBERS.envelope);

/** What the relay adds to a message when it commits it. */
export interface Stamp {
  readonly sequence: bigint | undefined;
  /** Members of different names may count different things. */
  readonly sequenceName: string | undefined;
  readonly createdAt: number | undefined;
  /** The members beside the envelope. */
  readonly members: readonly Member[];
}

export interface Delivery extends Stamp {
  readonly member: Member<JsonObject>;
  /** Undefined when some of its members are missing or sit elsewhere. */
  readonly envelope: Envelope | undefined;
  readonly content: string | undefined;
}

export interface Page {
  readonly deliveries: readonly Delivery[];
  /** The member `next_after_seq`. */
  readonly cursor: Member | undefined;
  /** The reply has one list, and every message in it was read, so one that is absent is really absent. */
  readonly isLegible: boolean;
}

function isDecimal(value: unknown): value is string | number {
  return typeof value === "string" ? value.length <= 20 && /^\d+$/.test(value) : Number.isSafeInteger(value);
}

export function sequenceOf(value: unknown): bigint | undefined {
  return isDecimal(value) ? BigInt(value) : undefined;
}

function decimalsIn(members: readonly Member[]): Member[] {
  return members.filter(({ name, value }) => isDecimal(value) && !NOT_A_SEQUENCE.test(name));
}

/** `echoed` is the name of the member that the page's cursor repeats. */
function stampOf(members: readonly Member[], echoed?: string): Stamp {
  const decimals = decimalsIn(members);
  const texts = decimals.filter(({ name, value }) => typeof value === "string" && POSITION_NAME.test(name));
  const sequence =
    decimals.find(({ name }) => name === echoed) ??
    decimals.find(({ name }) => SEQUENCE_NAME.test(name)) ??
    (texts.length === 1 ? texts[0] : undefined);
  return {
    sequence: sequenceOf(sequence?.value),
    sequenceName: sequence?.name,
    createdAt: timeOf(commitTimeIn(members)?.value),
    members,
  };
}

export function sequenceIn(stamp: Stamp | undefined): Member | undefined {
  return stamp?.members.find(({ name }) => name === stamp.sequenceName);
}

export function commitTimeIn(members: readonly Member[] = []): Member | undefined {
  return named(members, /^created_?at$/i) ?? named(members, /^(committed|stored)_?at$/i);
}

/** The list that holds a page's messages, or would. */
export function listIn({ deliveries: [first] }: Page, members: readonly Member[]): Member | undefined {
  return (first ? itemOf(first.member)?.parent : members.find(holdsArray)) ?? members[0];
}

/** The list item that holds this member, which may be the member itself. */
function itemOf(member: Member): Member | undefined {
  return member.parent && (holdsArray(member.parent) ? member : itemOf(member.parent));
}

function envelopesBelow(member: Member): number {
  const values = holdsObject(member) ? Object.values(member.value) : [];
  return values.filter(isEnvelopeLike).length;
}

function besideEnvelope(envelope: Member): Member[] {
  const { parent: holder = envelope } = envelope;
  const item = itemOf(envelope) ?? (envelopesBelow(holder) > 1 ? envelope : holder);
  const isOther = (each: Member): boolean =>
    each !== item && each.value !== envelope.value && OTHER_RECORD.test(each.name);
  return membersOf(item, isOther).filter(
    ({ name, parent }) => !(parent?.value === envelope.value && SIGNED.has(name)),
  );
}

function echoedName(items: readonly (readonly Member[])[], cursor: bigint | undefined): string | undefined {
  const echoes = decimalsIn(items.at(-1) ?? []).filter(({ value }) => sequenceOf(value) === cursor);
  return (echoes.find(({ name }) => SEQUENCE_NAME.test(name)) ?? echoes[0])?.name;
}

/** A logger that shortens a list leaves a note in place of the rest. */
function fillOneList(envelopes: readonly Member[]): boolean {
  const [list, other] = new Set(envelopes.map((each) => itemOf(each)?.parent ?? each));
  return !!list && !other && (!holdsArray(list) || list.value.length <= envelopes.length);
}

/** No message can be hiding in a layout that we do not know. `after` is the cursor that was asked for. */
function isEmpty(text: string, members: readonly Member[], after: unknown): boolean {
  if (/message_id\\*"/.test(text)) return false;
  const lists = members.filter(holdsArray);
  const own = members.filter(({ name }) => LIST_NAME.test(name));
  // Go writes null for an empty list. So may a recorder for a full one, but then the cursor has moved.
  const isUnmoved = sequenceOf(named(members, "next_after_seq")?.value) === sequenceOf(after ?? "0");
  const isBlank = ({ value }: Member): boolean =>
    Array.isArray(value) ? value.length === 0 : value === null && isUnmoved;
  return [lists, own].some((some) => some.length > 0 && some.every(isBlank));
}

/** A database may give a big integer back as text. */
function asCommitted(envelope: JsonObject): JsonObject {
  const round = envelope["round_no"];
  return typeof round === "string" && isDecimal(round) ? { ...envelope, round_no: Number(round) } : envelope;
}

export function readPage({ text }: Content, members: readonly Member[], after: unknown): Page {
  // A row may repeat the members of the envelope that it holds.
  const envelopes = members.filter(looksLikeEnvelope).filter((each) => envelopesBelow(each) === 0);
  const cursor = named(members, "next_after_seq");
  const items = envelopes.map(besideEnvelope);
  const echoed = echoedName(items, sequenceOf(cursor?.value));
  const deliveries = envelopes.map((member, index): Delivery => {
    const envelope = envelopeOf(asCommitted(member.value));
    const content = envelope && contentOfEnvelope(envelope);
    const { sequence, sequenceName, createdAt, members } = stampOf(items[index] as Member[], echoed);
    return { sequence, sequenceName, createdAt, members, member, envelope, content };
  });
  const isLegible =
    envelopes.length === 0
      ? isEmpty(text, members, after)
      : deliveries.every(({ envelope }) => envelope) && fillOneList(envelopes);
  return { deliveries, cursor, isLegible };
}

/** A reply may describe the channel too, with times of its own, so only the message's own object is read. */
export function readReceipt(members: readonly Member[], messageId: string): Stamp {
  const holders = members
    .filter(({ value, parent }) => parent && typeof value === "string" && value.toLowerCase() === messageId)
    .map(({ parent }) => parent as Member);
  const sequenceHolder = members.find(
    ({ name, parent }) => SEQUENCE_NAME.test(name) && !OTHER_RECORD.test(parent?.name ?? ""),
  )?.parent;
  if (sequenceHolder && !holders.includes(sequenceHolder)) holders.push(sequenceHolder);
  const stamps = holders.map((holder) => stampOf(membersOf(holder, (member) => member !== holder)));
  return stamps.find(({ sequence }) => sequence !== undefined) ?? stamps[0] ?? stampOf([]);
}

/** A sequence has 63 bits, and JSON.parse rounds a number past 53. Every string is matched, so that digits inside one are never taken for a number. */
const STRING_AND_LONG_VALUE = /("[^"\\]*(?:\\.[^"\\]*)*")(?:\s*:\s*(\d{16,19})(?![\d.eE]))?/g;

function isRounded({ name, value }: Member): boolean {
  // An envelope's round is signed as a number, and must stay one.
  return typeof value === "number" && value > Number.MAX_SAFE_INTEGER && name !== "round_no";
}

/** A relay or a recorder that holds numbers as doubles writes only these two forms, and has rounded already. */
function mayComeFromDouble(digits: string): boolean {
  return [Number(digits), BigInt(Number(digits))].some((value) => String(value) === digits);
}

/** The members of a reply, with each integer that parsing rounded as its decimal text, if that is surely exact. */
export function exactMembersOf(root: Member, text: string): Member[] {
  const members = membersOf(root);
  if (!members.some(isRounded)) return members;
  const isExact = ([, , digits]: RegExpMatchArray): boolean =>
    digits !== undefined && !mayComeFromDouble(digits);
  if (![...text.matchAll(STRING_AND_LONG_VALUE)].some(isExact)) return members;
  const quoted = text.replace(STRING_AND_LONG_VALUE, (whole, name: string, digits?: string) =>
    isRounded({ name: name.slice(1, -1), value: Number(digits) }) ? `${name}:"${digits}"` : whole,
  );
  return membersOf({ name: root.name, value: JSON.parse(quoted) });
}
