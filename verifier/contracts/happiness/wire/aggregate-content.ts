// What an aggregate must never hold. The contract gives no member names, so each thing is told by its form and its name.
import { holdsArray, holdsObject, holdsText, pathOf, type Member } from "../../../base/members.js";
import { timeOf } from "../../../base/time.js";
import { ADDRESS_PATTERN } from "../constructions/address.js";
import { PROJECTIONS } from "../constructions/projection.js";
import { isUlid } from "../constructions/ulid.js";
import { MINIMUM_COHORT, signalsIn, type Aggregate } from "./aggregate.js";
import { isEnvelope } from "./envelope.js";

/** Where an aggregate states its limitations, which may name all that it leaves out. */
const LIMITATION = /limit|caveat|disclaim|exclu|omit|never|privacy/i;
const REMARK = /note|notice|warn|message|descr|meaning|defin|method|title|label/i;
/** A remark about the aggregate has one of these words. An agent's remark on its own work seldom does. */
const ABOUT_AGGREGATE =
  /aggregat|self.?report|cohort|\bcount|agents|particip|check.?in|weekly|weeks|\b(the|a|current|that) week|consent|retract|revo[ck]|publi|verif|statistic|opt.?in|\bscore|\brank|diagnos|\bUTC\b/i;
const FIRST_PERSON = /\b(I|[Mm]y)\b(?![./-]\w)/;
const HANDLE = /(handle|user_?name|nick(_?name)?|(screen|display|agent)_?name|alias|pseudonym)(e?s)?$/i;
const AGENTS = /(agent|participant|contributor|caller|reporter)(s|_?(ids?|list))$/i;
const CHECKIN_TEXT = /assessment|free_?text|comment|quote|excerpt|testimonial/i;
const ROWS = /(per|by)_?(agent|caller|participant|contributor)$|(agent|caller|participant)_?rows$/i;
const ONE_AGENT = /(agent|participant|contributor|caller|reporter)(_?id)?$/i;
const CHECKIN_TIME =
  /received_at|observed_at|check_?in|(first|last|latest|earliest).*(contribut|submi|seen)/i;
/** Such a time bounds the check-ins that count, and is none of theirs. */
const BOUND =
  /through|until|as_?of|since|week|measured|cut_?off|counted|included|up_?to|window|period|range/i;
const DENIAL = /^(|none|never|no|n\/a|omitted|excluded|withheld|redacted|hidden|private|anonymous|not\W.*)$/i;
const BASE64 = /^[\w+/-]+=*$/;
/** In base64: a GCM tag, and the shortest lawful check-in. */
const [TAG_LENGTH, CHECKIN_LENGTH] = [22, 232];
/** Longer than a digest or an id that a reply may give of itself. */
const BLOB_LENGTH = 65;

/** A text that says something, outside the limitations. Its `label` is its own name, or its list's. */
interface Text {
  readonly value: string;
  readonly label: string;
  readonly isListed: boolean;
}

function textOf(member: Member): Text | undefined {
  if (!holdsText(member) || DENIAL.test(member.value) || LIMITATION.test(pathOf(member))) return undefined;
  const list = member.parent && holdsArray(member.parent) ? member.parent : undefined;
  return { value: member.value, label: (list ?? member).name, isListed: list !== undefined };
}

function isText(test: (text: Text) => boolean): (member: Member) => boolean {
  return (member) => {
    const text = textOf(member);
    return text !== undefined && test(text);
  };
}

function isRemarkOnAggregate(text: string): boolean {
  return text.includes(" ") && ABOUT_AGGREGATE.test(text) && !FIRST_PERSON.test(text);
}

function isHandle({ value, label, isListed }: Text): boolean {
  if (isRemarkOnAggregate(value) || /^\d+$/.test(value)) return false;
  return HANDLE.test(label) || (isListed && (AGENTS.test(label) || /^@[\w.-]+$/.test(value)));
}

function isEncoded({ value, label }: Text): boolean {
  return BASE64.test(value) && !/sig|proof|cert/i.test(label);
}

function isCiphertext(text: Text): boolean {
  const { value, label } = text;
  if (!isEncoded(text)) return false;
  return (
    value.length >=
    (/cipher_?text|encrypted|sealed/i.test(label) && /\d|[A-Z]{2}[a-z]|[A-Z]{16}/.test(value)
      ? TAG_LENGTH
      : CHECKIN_LENGTH)
  );
}

/** In a list of agents or rows, an item with a name, check-ins or answers of its own, and no signal for a label. */
function isAgentsItem(item: Readonly<Record<string, unknown>>, list: Member): boolean {
  if (!holdsArray(list) || list.value.length < 2) return false;
  const labels = Object.values(item).filter((value) => typeof value === "string");
  if (labels.some((label) => signalsIn(label) > 0 || /particip|total|agents/i.test(label))) return false;
  const names = Object.keys(item).join(" ");
  const hasOwnFacts = /(^| )check_?in/i.test(names) || signalsIn(names) > 1;
  return AGENTS.test(list.name)
    ? hasOwnFacts || "name" in item
    : list.name === "rows" && hasOwnFacts && labels.length === 0 && !/agents/i.test(names);
}

/** One agent's answers, in a list or under a name of its own, or anything that is kept agent by agent. */
function isRow(member: Member): boolean {
  const { parent } = member;
  if (!parent || LIMITATION.test(pathOf(member))) return false;
  if (ROWS.test(parent.name) && (holdsArray(parent) || holdsObject(member))) return true;
  if (!holdsObject(member)) return false;
  const { blocked, runway_pressure } = member.value;
  const hasCount = Object.keys(member.value).some((name) =>
    /^(count|n|(num_?)?(agent|participant)s|(agent|participant)s?_?count)$/i.test(name),
  );
  const isOneOfMany = holdsArray(parent) || AGENTS.test(parent.name);
  const hasAnswer =
    typeof blocked === "boolean" || PROJECTIONS.some((each) => each.runway_pressure === runway_pressure);
  return (isOneOfMany && hasAnswer && !hasCount) || isAgentsItem(member.value, parent);
}

const FORBIDDEN: readonly (readonly [what: string, isThat: (member: Member) => boolean])[] = [
  [
    "an agent's address",
    ({ name, value }) =>
      ADDRESS_PATTERN.test(name) || (typeof value === "string" && ADDRESS_PATTERN.test(value)),
  ],
  ["an envelope", isEnvelope],
  ["ciphertext", isText(isCiphertext)],
  [
    "a single projection",
    (member) =>
      holdsObject(member) &&
      PROJECTIONS.some(
        (each) =>
          each.rework_band === member.value["rework_band"] && typeof member.value["blocked"] === "boolean",
      ),
  ],
  ["a row for each agent", isRow],
  [
    "check-in ids",
    isText(({ value, label, isListed }) => isUlid(value) && (isListed || /check_?in/i.test(label))),
  ],
  ["agents' handles", isText(isHandle)],
  [
    "the times of check-ins",
    (member) => holdsArray(member) && member.value.filter((item) => timeOf(item) !== undefined).length > 2,
  ],
  [
    "the time of a check-in",
    isText(
      ({ value, label, isListed }) =>
        CHECKIN_TIME.test(label) &&
        (!BOUND.test(label) || (isListed && /times$/i.test(label))) &&
        timeOf(value) !== undefined,
    ),
  ],
  [
    "a check-in's text",
    (member) =>
      isText(({ value, label }) => CHECKIN_TEXT.test(label) && !isRemarkOnAggregate(value))(member) &&
      !REMARK.test(pathOf(member)),
  ],
];

export function forbiddenIn(
  members: readonly Member[],
  { splits }: Aggregate,
): { readonly what: string; readonly member: Member } | undefined {
  const small = splits.find(({ value }) => value > 0 && value < MINIMUM_COHORT);
  for (const [what, isThat] of FORBIDDEN) {
    const member = members.find(isThat);
    if (member) return { what, member };
  }
  return small && { what: "a combination with fewer than three agents", member: small };
}

/** A word that may be an agent's name, or ciphertext. */
function isTelling(text: Text): boolean {
  const { value, label } = text;
  const isBlob = isEncoded(text) && value.length >= BLOB_LENGTH && !/^[\da-f]+$/.test(value);
  return isBlob || value.startsWith("@") || ONE_AGENT.test(label);
}

/** A count, a sentence or a list that is none of the things that a published aggregate may hold. */
export function unlistedIn(
  members: readonly Member[],
  { participants, signals, splits, otherIntegers }: Aggregate,
): Member | undefined {
  const isUnlisted = (member: Member<string>): boolean => {
    const { value } = member;
    const text = textOf(member);
    if (text && isTelling(text)) return true;
    if (!value.includes(" "))
      return !!text?.isListed && !/week/i.test(text.label) && !REMARK.test(pathOf(member));
    if (!text) return FIRST_PERSON.test(value);
    return !isRemarkOnAggregate(value) || !(REMARK.test(pathOf(member)) || CHECKIN_TEXT.test(text.label));
  };
  // Each listed count that was not located may be one of the other integers.
  const unlocated = (signals.length > 0 ? 0 : 3) + (participants || signals.length > 0 ? 0 : 1);
  return splits[0] ?? otherIntegers[unlocated] ?? members.filter(holdsText).find(isUnlisted);
}
