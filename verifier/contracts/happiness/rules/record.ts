import { mayBeMask } from "../../../base/masks.js";
import { childOf, holdsObject, isObject, named, pointerTo, type Member } from "../../../base/members.js";
import {
  breach,
  EXACT_BYTES,
  PASS,
  passedOn,
  RIGHT_ELSEWHERE,
  shownBy,
  type Claim,
  type Outcome,
} from "../../../contract.js";
import { REPLY_BODY } from "../../common/reading/content.js";
import { describe, describeKind } from "../../common/reading/describe.js";
import type { Topic } from "../../common/topic.js";
import { STATE_UNSEEN, unlocated } from "../../common/undecided.js";
import { isUlid, ulidTime } from "../constructions/ulid.js";
import { weekStart } from "../constructions/week.js";
import { isSameVersion, pointerToRecord, type Version } from "../events.js";
import { eachCall, eachCaller, eachRecord, type RecordInCall } from "../scopes.js";
import { consent, format, privateData, threats } from "../sources.js";
import type { Account, Attempt, Sighting } from "../state/account.js";
import { revisionsOf, surely } from "../state/consents.js";
import { allAbsent, CLOCK_SKEW_MS, deletionsIn, isExact, storedIn, type Stored } from "../state/records.js";
import type { Call } from "../wire/call.js";
import { BYTE_MEMBERS, textMember, type WireEnvelope } from "../wire/envelope.js";
import { inRecord, type ServedRecord } from "../wire/record.js";
import { unlessShifted } from "./id-time.js";
import { onSuccess } from "./shared.js";

const STABLE_METADATA = [
  ["receivedAt", "`received_at`"],
  ["week", "week"],
  ["revision", "consent revision"],
  ["digest", "digest"],
] as const;

/** What differs between a stored record and a later sight of it, if anything does. */
export function changeFrom({ content, version }: Stored, later: Version): string | undefined {
  if (content !== later.content) return "nonce, ciphertext or tag";
  if (!version || isSameVersion(version, later)) return undefined;
  const differs = (name: (typeof STABLE_METADATA)[number][0]): boolean =>
    version[name] !== undefined && later[name] !== undefined && version[name] !== later[name];
  return STABLE_METADATA.find(([name]) => differs(name))?.[1];
}

/** The member that `changeFrom` named. */
export function changedMember(record: ServedRecord, change: string | undefined): Member | undefined {
  const [name] = STABLE_METADATA.find(([, label]) => label === change) ?? [];
  return name ? (name === "digest" ? record.digests[0] : record[name])?.member : record.member;
}

/** What a missing member rests on. A logger that prunes a page to some size stops within its last record. */
function unlessPruned({ container: { parent, value } }: ServedRecord): Claim | false {
  return Array.isArray(parent?.value) && parent.value.at(-1) === value && EXACT_BYTES;
}

/** Only a check-in that came with a projection can leak one, so it is a kind of occasion of its own. */
function ofProjection({ route }: Call): string {
  return `${route} of a projection`;
}

/** A create's reply may tell its caller what was contributed, beside the object that holds the record. */
function isEcho(copy: Member, { member, receivedAt }: ServedRecord, { sent }: Call): boolean {
  if (!sent?.member.value["projection"]) return false;
  const holds = (outer: Member, inner: Member | undefined): boolean =>
    !!inner && `${pointerTo(inner)}/`.startsWith(`${pointerTo(outer)}/`);
  let whole: Member = member;
  while (whole.parent && !holds(whole, receivedAt?.member)) whole = whole.parent;
  return !holds(whole, copy);
}

function judgeRedaction({ record, call }: RecordInCall): Outcome {
  const own = childOf(record.member, "projection");
  const projection = own.value === undefined ? (named(record.metadata, "projection") ?? own) : own;
  const copy = record.metadata
    .filter(holdsObject)
    .find((each) => "rework_band" in each.value && !isEcho(each, record, call));
  if (projection.value === null && !copy)
    return call.sent?.member.value["projection"] || (call.page && record.revision?.value)
      ? passedOn(ofProjection(call))
      : PASS;
  const shown = copy ?? projection;
  const isMissing = shown.value === undefined;
  // Some recorders drop every null, and some masks replace one.
  const keepsNulls = isMissing && call.members.some(({ value }) => value === null);
  const isSurplus = isObject(shown.value);
  return breach({
    message: isMissing
      ? "A returned envelope has no `projection` member."
      : "A returned record still holds its projection.",
    expected: "`projection` null",
    observed: describeKind(shown.value),
    pointer: keepsNulls ? REPLY_BODY : pointerTo(shown),
    marks: [pointerTo(shown)],
    isSurplus,
    ...(isSurplus && { about: ofProjection(call) }),
    given: [!isSurplus && !keepsNulls && RIGHT_ELSEWHERE, isMissing && unlessPruned(record)],
  });
}

const ECHOED_MEMBERS = ["v", "id", "alg", ...BYTE_MEMBERS];

function spelling(envelope: WireEnvelope, name: string): string | undefined {
  return textMember(envelope, name)?.replaceAll("=", "");
}

function judgeEcho({ sent, requestBytes, records: [record] }: Call): Outcome | undefined {
  if (!sent || !record) return undefined;
  // A member that the reply leaves out of the envelope may sit beside it.
  const altered = ECHOED_MEMBERS.find((name) => {
    if (sent.member.value[name] === record.member.value[name]) return false;
    const [was, is] = [spelling(sent, name), spelling(record, name)];
    return was !== undefined && was !== is && (is !== undefined || !named(record.metadata, name));
  });
  if (altered === undefined) return PASS;
  const [was, is] = [spelling(sent, altered), spelling(record, altered)];
  return breach({
    message: `The record returned for a create has another \`${altered}\` than was sent.`,
    pointer: pointerTo(childOf(record.member, altered)),
    // A recorder cuts or masks a value, and does not spell another in its place.
    given: [requestBytes, (mayBeMask(is) || is?.length !== was?.length) && EXACT_BYTES],
  });
}

function judgeLaterSight({ version, page, before }: Sighting): Outcome | undefined {
  const stored = storedIn(before);
  if (stored.length === 0 || before.value.some(({ state }) => state === "unknown")) return undefined;
  const changes = stored.map((each) => changeFrom(each, version));
  if (changes.includes(undefined)) return PASS;
  // Only a record that was stored again has another time of receipt, so one with the same time needs no more proof.
  const { receivedAt } = version;
  const isSameRecord = isExact(receivedAt) && stored.every((each) => each.version?.receivedAt === receivedAt);
  return breach({
    message: `A stored record came back with another ${changes[0]}.`,
    pointer: pointerToRecord(page, version),
    marks: inRecord(version.id, (record) => changedMember(record, changes[0])),
    given: [
      isSameRecord ? shownBy(true, ...before.evidence) : before,
      [version, ...stored.map((each) => each.version)].some((each) => each?.mayBeAltered) && EXACT_BYTES,
    ],
  });
}

function judgeMetadata({ record, call }: RecordInCall): Outcome {
  const { metadata, owner, receivedAt, week, digests } = record;
  if (owner && receivedAt && week && digests.length > 0) return PASS;
  const claimed = [
    owner,
    receivedAt?.member,
    week?.member,
    record.revision?.member,
    ...digests.map(({ member }) => member),
  ];
  const spare = metadata.filter(
    (member) => !claimed.includes(member) && ["string", "number"].includes(typeof member.value),
  );
  // A member whose name is open is missing only when no value is left that could be it.
  const parts = [
    ["`received_at`", receivedAt, named(metadata, "received_at") !== undefined],
    ["caller", owner, call.reply.text.includes("agnt1")],
    ["digest", digests[0], spare.length >= 32 || spare.some(({ value }) => String(value).length >= 32)],
    ["receipt week", week, spare.length > 0],
  ] as const;
  const [name, , mayBeThere] = parts.find(([, found]) => !found) ?? parts[0];
  if (mayBeThere) return unlocated(`A record's ${name}`);
  return breach({
    message: `A returned record has no ${name}.`,
    pointer: pointerTo(record.container),
    // A sanitiser may take some members out of every record.
    given: [RIGHT_ELSEWHERE, unlessPruned(record)],
  });
}

/** The Date header may come from another machine, so it takes the id's very time to show where this one came from. */
function judgeReceiptTime({ create, sent, before }: Attempt, { history }: Account): Outcome | undefined {
  const receivedAt = create.version?.receivedAt;
  if (!isUlid(sent.id) || receivedAt !== ulidTime(sent.id) || deletionsIn(before).length > 0)
    return undefined;
  const now = history.serverTime(create);
  if (receivedAt > now.value.earliest - CLOCK_SKEW_MS && receivedAt < now.value.latest + CLOCK_SKEW_MS)
    return undefined;
  const message = "A new record's `received_at` is the time in its id, and not that of its receipt.";
  return breach({ message, pointer: create.recordPointer, given: [before, now] });
}

function judgeWeek(served: RecordInCall): Outcome {
  const { week, receivedAt } = served.record;
  if (!week || !receivedAt) return unlocated("A record's week or `received_at`");
  const expected = weekStart(receivedAt.value);
  if (week.value === expected) return PASS;
  const message = "A record's week does not start on the UTC Monday of its `received_at`.";
  return breach({
    message,
    expected,
    observed: week.value,
    pointer: pointerTo(week.member),
    given: [unlessShifted(served)],
  });
}

function judgeRevision(attempt: Attempt, account: Account): Outcome | undefined {
  const { create, sent } = attempt;
  const revision = create.version?.revision;
  const made = account.madeRecord(attempt);
  if (!made || (!revision && !sent.hasProjection)) return undefined;
  if (revision === undefined && !create.lacksRevision) return unlocated("A record's consent revision");
  const inForce = account.consent.during(create);
  if (!revision && !surely(true, inForce)) return undefined;
  if (revision === undefined)
    return breach({
      message: "A record that was made with a projection has no consent revision.",
      pointer: create.recordPointer,
      // A sanitiser may take that member out of every record.
      given: [account.consent.throughout(inForce, create), made, RIGHT_ELSEWHERE],
    });
  const revisions = revisionsOf(inForce) ?? revisionsOf(account.consent.metBy(attempt));
  if (!revisions) return STATE_UNSEEN;
  if (revision !== null && revisions.includes(revision)) return PASS;
  return breach({
    message: "A new record names another consent revision than the one in force.",
    expected: revisions.join(" or "),
    observed: describe(revision),
    pointer: create.recordPointer,
    marks: inRecord(sent.id, (record) => record.revision?.member),
    given: [account.consent.throughout(inForce, create), made],
  });
}

export const record: Topic = {
  name: "record",
  clauses: [
    {
      id: "happiness.record.redacted",
      summary: "Every returned envelope has `projection` null.",
      sources: [format(17), threats(6)],
      needs: ["exchange"],
      severity: "high",
      remedy: "Set `projection` to null before the record is stored, and clear it in those already stored.",
      rules: [eachRecord.always("server", judgeRedaction)],
    },
    {
      id: "happiness.record.unaltered",
      summary:
        "A record holds the envelope that was submitted, and neither it nor its metadata ever changes.",
      sources: [format(17), privateData(1), threats(5)],
      needs: ["history"],
      severity: "high",
      remedy: "Write a record once, with `ifAbsent`, and return its stored members as they are.",
      rules: [
        eachCall.always("server", judgeEcho),
        eachCaller.each("server", (history) => history.sightings(), judgeLaterSight),
      ],
    },
    {
      id: "happiness.record.metadata",
      summary:
        "A record adds the caller, `received_at`, the receipt week, the consent revision and a digest.",
      sources: [format(17), privateData(1)],
      needs: ["exchange"],
      severity: "low",
      remedy:
        "Store the caller, receipt time, week, consent revision and digest with the record, and return all five.",
      rules: [
        eachRecord.always("server", judgeMetadata),
        eachCaller.each(
          "server",
          ({ attempts }) => attempts.filter(({ before }) => allAbsent(before)),
          judgeReceiptTime,
        ),
        onSuccess(["create"], ({ records }) =>
          records.length > 0 ? undefined : unlocated("The created record"),
        ),
      ],
    },
    {
      id: "happiness.record.week",
      summary: "A record's week starts on the UTC Monday of its `received_at`.",
      sources: [format(5), format(17), consent(6)],
      needs: ["exchange"],
      severity: "medium",
      remedy: "Work out the week from `received_at` in UTC, with Monday as its first day.",
      rules: [eachRecord.always("server", judgeWeek)],
    },
    {
      id: "happiness.record.consent-revision",
      summary:
        "A record made with a projection names the consent revision in force; any other may name none.",
      sources: [format(17), consent(3)],
      needs: ["history"],
      severity: "medium",
      remedy: "Read the live consent under the same lease as the write, and store that revision.",
      rules: [eachCaller.each("server", ({ attempts }) => attempts, judgeRevision)],
    },
  ],
};
