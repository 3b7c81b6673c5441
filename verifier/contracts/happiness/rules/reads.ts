import type { Topic } from "../../../core/clause.js";
import { unlocated } from "../../../core/gaps.js";
import { breach, violation, warning } from "../../../core/legacy/outcome.js";
import { PASS, type Outcome } from "../../../core/outcome.js";
import { REPLY_BODY } from "../../../core/reading/content.js";
import { describe } from "../../../core/reading/describe.js";
import { named, pointerTo } from "../../../core/reading/members.js";
import type { CallerHistory, Sighting } from "../state/caller-history.js";
import type { PageFact } from "../state/facts.js";
import { isForeign } from "../state/note-records.js";
import { allAbsent, wasDeleted } from "../state/record-states.js";
import { eachCall, eachCaller, eachRecord, type RecordInCall } from "../scopes.js";
import { privateData, status, threats, transport } from "../sources.js";
import type { Call } from "../wire/call.js";
import { onSuccess, URL_POINTER } from "./shared.js";

const MOST_PER_PAGE = 100;

const EXPORT_MEMBERS: readonly (readonly [
  name: string,
  expected: string,
  holds: (value: unknown) => boolean,
])[] = [
  ["snapshot", "false", (value) => value === false],
  ["consistency", '"live"', (value) => value === "live"],
  ["has_more", "a boolean", (value) => typeof value === "boolean"],
  ["next_after", "a cursor, or null", (value) => value !== undefined],
];

function limitOf(call: Call): number | undefined {
  const limit = call.parameter("limit") ?? "";
  return /^\d+$/.test(limit) && Number(limit) >= 1 && Number(limit) <= MOST_PER_PAGE
    ? Number(limit)
    : undefined;
}

function judgeLimit(call: Call): Outcome {
  const limit = call.parameter("limit");
  if (limit === undefined || limitOf(call) !== undefined) return PASS;
  return violation({
    message: "The client asked for a page with a `limit` out of range.",
    expected: `1 to ${MOST_PER_PAGE}`,
    observed: describe(limit),
    pointer: URL_POINTER,
  });
}

function* strangeCursors({ facts, service }: CallerHistory): Generator<PageFact> {
  // Unless the inputs are complete and legible, a cursor may come from a page that was not seen.
  if (
    !service.complete ||
    facts.pages.some(({ effect, hasMore }) => effect !== "none" && hasMore === undefined)
  )
    return;
  const given = new Set(facts.pages.map(({ next }) => next));
  for (const page of facts.pages) if (page.after !== undefined && !given.has(page.after)) yield page;
}

function judgeOwner({ record, call }: RecordInCall): Outcome | undefined {
  // A bare page names no reader, but all of its records must have the same one.
  const reader = call.caller ?? call.records[0]?.owner?.value;
  if (!record.owner || reader === undefined) return undefined;
  if (!isForeign(record, reader)) return PASS;
  return violation({
    message: "A page holds another caller's record.",
    expected: reader,
    observed: record.owner.value,
    pointer: pointerTo(record.owner),
  });
}

function judgeProvenance({ version, before }: Sighting, history: CallerHistory): Outcome | undefined {
  const { service, caller, facts } = history;
  if (before.some(({ state }) => typeof state === "object")) return undefined;
  const author = service
    .othersHolding(version.id, caller)
    .find((create) => create.sent?.content === version.content && create.status === 201);
  if (author && !facts.sealingOf(version)?.wasSent && !facts.creates.some(({ sent }) => !sent)) {
    return violation({
      message: "A page holds another caller's record.",
      pointer: REPLY_BODY,
      alongside: [author],
      assumes: true,
    });
  }
  if (!allAbsent(before) || wasDeleted(before)) return undefined;
  return breach(history.isSettled(before, version.id), {
    message: "A page holds a record that its caller had not stored.",
    observed: describe(version.id),
    pointer: REPLY_BODY,
    alongside: before.map(({ event }) => event),
    assumes: true,
  });
}

function judgeExport({ page }: Call): Outcome | undefined {
  if (!page) return undefined;
  for (const [name, expected, holds] of EXPORT_MEMBERS) {
    const member = named(page.frame, name);
    if (holds(member?.value)) continue;
    const message = member
      ? `An export page has the wrong \`${name}\`.`
      : `An export page has no \`${name}\`.`;
    return violation({
      message,
      expected,
      observed: describe(member?.value),
      pointer: member ? pointerTo(member) : REPLY_BODY,
    });
  }
  if (page.hasMore && page.next === undefined)
    return warning({
      message: "An export page says that there is more, and gives no cursor.",
      pointer: REPLY_BODY,
    });
  return page.isLegible ? PASS : unlocated("An export's list of records");
}

export const reads: Topic = {
  name: "reads",
  clauses: [
    {
      id: "happiness.reads.query",
      summary: "A page is asked for with a `limit` from 1 to 100, and with a cursor that the server gave.",
      sources: [privateData(1), privateData(2)],
      needs: ["exchange"],
      rules: [
        eachCall.when(
          "client",
          ({ route, exchange }) => (route === "list" || route === "export") && !!exchange,
          judgeLimit,
        ),
        eachCaller.each("client", strangeCursors, () =>
          warning({
            message: "The client used a cursor that the server had not given.",
            pointer: URL_POINTER,
            assumes: true,
          }),
        ),
      ],
    },
    {
      id: "happiness.reads.own-records",
      summary: "Lists and exports hold only records that their caller stored.",
      sources: [privateData(1), privateData(2), transport(3), threats(2), status(1)],
      needs: ["exchange", "history"],
      rules: [
        eachRecord.when("server", ({ call }) => !!call.page, judgeOwner),
        eachCaller.each("server", (history) => history.sightings(), judgeProvenance),
      ],
    },
    {
      id: "happiness.reads.page-size",
      summary: "A page holds no more records than its `limit`.",
      sources: [privateData(1), privateData(2)],
      needs: ["exchange"],
      basis: "inferred",
      rules: [
        onSuccess(["list", "export"], (call) => {
          const limit = limitOf(call);
          if (limit === undefined) return undefined;
          if (call.records.length <= limit) return PASS;
          return warning({
            message: "A page holds more records than were asked for.",
            expected: `at most ${limit}`,
            observed: `${call.records.length}`,
            pointer: REPLY_BODY,
          });
        }),
      ],
    },
    {
      id: "happiness.export.shape",
      summary:
        "An export page says `snapshot` false and `consistency` live, and has `has_more` and `next_after`.",
      sources: [privateData(2)],
      needs: ["exchange"],
      rules: [onSuccess(["export"], judgeExport)],
    },
  ],
};
