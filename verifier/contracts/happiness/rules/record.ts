import type { Topic } from "../../../core/clause.js";
import { STATE_UNSEEN, unlocated } from "../../../core/gaps.js";
import { violation } from "../../../core/legacy/outcome.js";
import { PASS, type Outcome } from "../../../core/outcome.js";
import { REPLY_BODY } from "../../../core/reading/content.js";
import { describe, describeKind } from "../../../core/reading/describe.js";
import { childOf, holdsObject, named, pointerTo } from "../../../core/reading/members.js";
import { weekStart } from "../constructions/week.js";
import type { Attempt, CallerHistory, Sighting } from "../state/caller-history.js";
import { revisionsOf, surely } from "../state/consent-states.js";
import type { Version } from "../state/facts.js";
import type { Stored } from "../state/record-states.js";
import { eachCall, eachCaller, eachRecord, type RecordInCall } from "../scopes.js";
import { consent, format, privateData, threats } from "../sources.js";
import type { Call } from "../wire/call.js";
import { BYTE_MEMBERS, textMember } from "../wire/envelope.js";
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
  const differs = (name: (typeof STABLE_METADATA)[number][0]): boolean =>
    version?.[name] !== undefined && later[name] !== undefined && version[name] !== later[name];
  return STABLE_METADATA.find(([name]) => differs(name))?.[1];
}

function judgeRedaction({ record }: RecordInCall): Outcome {
  const own = childOf(record.member, "projection");
  const projection = own.value === undefined ? (named(record.metadata, "projection") ?? own) : own;
  const copy = record.metadata.filter(holdsObject).find(({ value }) => "rework_band" in value);
  if (projection.value === null && !copy) return PASS;
  const shown = copy ?? projection;
  const message =
    shown.value === undefined
      ? "A returned envelope has no `projection` member."
      : "A returned record still holds its projection.";
  return violation({
    message,
    expected: "`projection` null",
    observed: describeKind(shown.value),
    pointer: pointerTo(shown),
  });
}

function judgeEcho({ sent, records: [record] }: Call): Outcome | undefined {
  if (!sent || !record) return undefined;
  const spelling = (envelope: typeof sent | typeof record, name: string): string | undefined =>
    textMember(envelope, name)?.replaceAll("=", "");
  // A member that the reply leaves out of the envelope may sit beside it.
  const altered = ["v", "id", "alg", ...BYTE_MEMBERS].find((name) => {
    if (sent.member.value[name] === record.member.value[name]) return false;
    const [was, is] = [spelling(sent, name), spelling(record, name)];
    return was !== undefined && was !== is && (is !== undefined || !named(record.metadata, name));
  });
  if (altered === undefined) return PASS;
  return violation({
    message: `The record returned for a create has another \`${altered}\` than was sent.`,
    pointer: pointerTo(childOf(record.member, altered)),
  });
}

function judgeLaterSight({ version, before }: Sighting): Outcome | undefined {
  if (before.some(({ state }) => state === "unknown")) return undefined;
  const stored = before.filter(({ state }) => state !== "absent");
  const changes = stored.map(({ state }) => changeFrom(state as Stored, version));
  if (stored.length === 0) return undefined;
  if (changes.includes(undefined)) return PASS;
  return violation({
    message: `A stored record came back with another ${changes[0]}.`,
    pointer: REPLY_BODY,
    alongside: [stored[0]?.event],
    assumes: true,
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
  return violation({ message: `A returned record has no ${name}.`, pointer: pointerTo(record.container) });
}

function judgeWeek({ record: { week, receivedAt } }: RecordInCall): Outcome {
  if (!week || !receivedAt) return unlocated("A record's week or `received_at`");
  const expected = weekStart(receivedAt.value);
  if (week.value === expected) return PASS;
  const message = "A record's week does not start on the UTC Monday of its `received_at`.";
  return violation({ message, expected, observed: week.value, pointer: pointerTo(week.member) });
}

function judgeRevision({ create, sent }: Attempt, history: CallerHistory): Outcome | undefined {
  const revision = create.version?.revision;
  if (revision === undefined)
    return sent.hasProjection ? unlocated("A record's consent revision") : undefined;
  const possible = history.consent.possibleDuring(create);
  const counts = sent.hasProjection && surely(true, possible);
  if (!counts && !revision) return PASS;
  const inForce = revisionsOf(possible);
  if (!inForce) return STATE_UNSEEN;
  if (revision !== null && inForce.includes(revision)) return PASS;
  return violation({
    message: "A new record names another consent revision than the one in force.",
    expected: inForce.join(" or "),
    observed: describe(revision),
    pointer: REPLY_BODY,
    alongside: possible.map(({ event }) => event),
    assumes: true,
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
      rules: [eachRecord.always("server", judgeRedaction)],
    },
    {
      id: "happiness.record.unaltered",
      summary:
        "A record holds the envelope that was submitted, and neither it nor its metadata ever changes.",
      sources: [format(17), privateData(1), threats(5)],
      needs: ["history"],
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
      rules: [
        eachRecord.always("server", judgeMetadata),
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
      rules: [eachRecord.always("server", judgeWeek)],
    },
    {
      id: "happiness.record.consent-revision",
      summary:
        "A record made with a projection names the consent revision in force; any other may name none.",
      sources: [format(17), consent(3)],
      needs: ["history"],
      rules: [
        eachCaller.each(
          "server",
          (history) => history.attempts.filter((attempt) => history.isSurelyNew(attempt)),
          judgeRevision,
        ),
      ],
    },
  ],
};
