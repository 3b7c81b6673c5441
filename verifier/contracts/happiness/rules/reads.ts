import { oncePer } from "../../../base/collections.js";
import { named, pointersTo, pointerTo, type Member } from "../../../base/members.js";
import {
  breach,
  byStart,
  EXACT_BYTES,
  isDone,
  mayHaveLanded,
  ourReading,
  PASS,
  passedAmid,
  type BreachDetails,
  type Outcome,
} from "../../../contract.js";
import { REPLY_BODY, REQUEST_URL } from "../../common/reading/content.js";
import { describe } from "../../common/reading/describe.js";
import type { Topic } from "../../common/topic.js";
import { unlocated } from "../../common/undecided.js";
import { isAddress } from "../constructions/address.js";
import { isForeign } from "../decoding/envelopes.js";
import { isCreate, isDelete, pointerToRecord, type PageEvent, type Version } from "../events.js";
import { eachCall, eachCaller, eachRecord, type RecordInCall } from "../scopes.js";
import { privateData, status, threats, transport } from "../sources.js";
import type { Account, Sighting } from "../state/account.js";
import { allAbsent, deletionsIn, isExact, mayBeStored } from "../state/records.js";
import type { Service } from "../state/service.js";
import type { Call } from "../wire/call.js";
import { anothersKey, readReceipt } from "../wire/receipt.js";
import { onSuccess } from "./shared.js";

const MOST_PER_PAGE = 100;
const BESIDE_OTHERS = "while another caller has records";
const OPAQUE = ourReading(
  "The contract calls the cursor opaque, and does not say where a client must get it.",
);
const CURSOR_IMPLIED = ourReading("The contract implies that `next_after` leads on whenever there is more.");
const LIMIT_IMPLIED = ourReading("The contract gives the range of `limit`, and only implies what it does.");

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

function judgeLimit(call: Call): Outcome | undefined {
  const limit = call.parameter("limit");
  if (limit === undefined) return undefined;
  if (limitOf(call) !== undefined) return PASS;
  return breach({
    message: "The client asked for a page with a `limit` out of range.",
    expected: `1 to ${MOST_PER_PAGE}`,
    observed: describe(limit),
    pointer: REQUEST_URL,
    // No mask looks like a number.
    isSurplus: /^-?[1-9]\d*$/.test(limit),
  });
}

const cursorsGiven = oncePer(({ pages }: Account) => ({
  given: new Set(pages.map(({ next }) => next)),
  areAllLegible: pages.every((page) => !mayHaveLanded(page) || page.hasMore !== undefined),
}));

function judgeCursor(page: PageEvent, account: Account): Outcome | undefined {
  if (page.after === undefined) return undefined;
  const { given, areAllLegible } = cursorsGiven(account);
  if (given.has(page.after)) return PASS;
  // A cursor never expires, so it may come from any page before the inputs.
  const allPages = account.history.allTraffic(page, account.caller);
  if (!allPages || !areAllLegible) return undefined;
  const message = "The client used a cursor that the server had not given.";
  return breach({
    message,
    remedy: "Pass the last page's `next_after` back unchanged as `after`.",
    pointer: REQUEST_URL,
    given: [allPages, OPAQUE],
  });
}

function judgeOwner({ record, call }: RecordInCall): Outcome | undefined {
  // A bare page names no reader, but all of its records must have the same one.
  const [first] = call.records;
  const reader = call.caller ?? (record === first ? undefined : first?.owner?.value);
  if (!record.owner || reader === undefined) return undefined;
  if (!isForeign(record, reader)) return PASS;
  return breach({
    message: "A page holds another caller's record.",
    expected: reader,
    observed: record.owner.value,
    pointer: pointerTo(record.owner),
    circumstances: [BESIDE_OTHERS],
    // A pseudonym can have the form of an address, and not its checksum.
    isSurplus: isAddress(record.owner.value),
    given: [!isAddress(record.owner.value) && EXACT_BYTES],
  });
}

export function judgeProvenance({ version, page, before }: Sighting, account: Account): Outcome | undefined {
  if (mayBeStored(before)) return undefined;
  const { creates } = account;
  const foreign = (message: string, more: Partial<BreachDetails>): Outcome =>
    breach({ ...more, message, pointer: pointerToRecord(page, version), isSurplus: true });
  const author = account
    .othersHolding(version.id)
    .find(({ sent, status }) => sent?.content === version.content && status === 201);
  if (
    author &&
    creates.every(({ sent }) => sent && !(sent.id === version.id && sent.content === version.content))
  ) {
    // A caller can store a copy of another's envelope, which would then have a time of receipt of its own.
    const isAuthors = isExact(version.receivedAt) && version.receivedAt === author.version?.receivedAt;
    const notCopied = isAuthors ? undefined : account.noneSince(account.firstBeside(page), page);
    return foreign("A page holds another caller's record.", { alongside: [author], given: [notCopied] });
  }
  if (!allAbsent(before) || deletionsIn(before).length > 0) return undefined;
  return foreign("A page holds a record that its caller had not stored.", {
    observed: describe(version.id),
    given: [before],
  });
}

/** The first record of each of the two callers who went longest without deleting. */
const longestKept = oncePer(({ callers }: Service) => {
  const kept = [...callers.values()].flatMap((calls) => {
    const create = calls.find((call) => isCreate(call) && isDone(call));
    return create ? { create, deletion: calls.find(isDelete) } : [];
  });
  const deleted = kept.filter(({ deletion }) => deletion).sort((a, b) => byStart(b.deletion!, a.deletion!));
  return [...kept.filter(({ deletion }) => !deletion), ...deleted].slice(0, 2);
});

/** The last pages that hold nothing of another caller, who had a record all the while. */
function pagesBesideOthers({ pages, caller, service, history, othersHolding }: Account): PageEvent[] {
  const { create, deletion } = longestKept(service).find((each) => each.create.caller !== caller) ?? {};
  if (!create) return [];
  const isOwn = ({ id }: Version): boolean => othersHolding(id).length === 0;
  return pages
    .filter((page) => page.hasMore === false && page.versions?.every(isOwn) && !page.foreign)
    .filter((page) => history.before(create, page) && (!deletion || history.before(page, deletion)));
}

function judgePageSize(call: Call): Outcome | undefined {
  const isOver = Number(call.parameter("limit")) > MOST_PER_PAGE;
  const [limit, size] = [isOver ? MOST_PER_PAGE : limitOf(call), call.records.length];
  if (limit === undefined) return undefined;
  if (size <= limit) return call.page?.hasMore ? PASS : undefined;
  return breach({
    message: `A page holds more records than ${isOver ? "the largest `limit`" : "were asked for"}.`,
    expected: `at most ${limit}`,
    observed: `${size}`,
    pointer: REPLY_BODY,
    marks: pointersTo(call.records[limit]?.container.parent, call.records[limit]?.container),
    given: [LIMIT_IMPLIED],
  });
}

/** Beside its records, a page may give storage keys, as of its cursor or of the caller's projections. */
function judgeOtherKeys(call: Call): Outcome | undefined {
  const { page, caller } = call;
  // What the caller itself gave as a cursor may be echoed.
  const own = call.parameter("after");
  const foreign =
    page && caller && anothersKey(readReceipt(page.frame.filter(({ value }) => value !== own)), caller);
  if (!foreign) return undefined;
  return breach({
    message: "A page gives another caller's storage key.",
    pointer: pointerTo(foreign.member),
    isSurplus: true,
  });
}

function judgeExport({ page, members }: Call): Outcome | undefined {
  if (!page) return undefined;
  for (const [name, expected, holds] of EXPORT_MEMBERS) {
    const member = named(page.frame, name);
    if (holds(member?.value)) continue;
    // Some loggers leave out every null, or every false.
    const blank = name === "next_after" ? null : name === "consistency" ? undefined : false;
    const mayBeDropped = !member && blank !== undefined && !members.some(({ value }) => value === blank);
    return breach({
      message: member ? `An export page has the wrong \`${name}\`.` : `An export page has no \`${name}\`.`,
      expected,
      observed: describe(member?.value),
      pointer: member ? pointerTo(member) : REPLY_BODY,
      given: [mayBeDropped && EXACT_BYTES],
    });
  }
  if (page.hasMore && page.next === undefined) {
    const message = "An export page says that there is more, and gives no cursor.";
    return breach({
      message,
      remedy: "Set `next_after` to the page's last key whenever `has_more` is true.",
      pointer: pointerTo(named(page.frame, "next_after") as Member),
      given: [CURSOR_IMPLIED],
    });
  }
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
      severity: "low",
      remedy: "Keep `limit` a whole number from 1 to 100, and pass `next_after` back unchanged as `after`.",
      rules: [
        eachCall.on("list", "export").when("client", ({ exchange }) => !!exchange, judgeLimit),
        eachCaller.each("client", ({ pages }) => pages, judgeCursor),
      ],
    },
    {
      id: "happiness.reads.own-records",
      summary: "Lists and exports hold only records that their caller stored.",
      sources: [privateData(1), privateData(2), transport(3), threats(2), status(1)],
      needs: ["exchange", "history"],
      severity: "high",
      remedy: "List only keys under the verified caller's prefix, whatever the cursor says.",
      rules: [
        eachRecord.when("server", ({ call }) => !!call.page, judgeOwner),
        eachCall.on("list", "export").always("server", judgeOtherKeys),
        eachCaller.each("server", ({ sightings }) => sightings(), judgeProvenance),
        eachCaller.each("server", pagesBesideOthers, () => passedAmid(BESIDE_OTHERS)),
      ],
    },
    {
      id: "happiness.reads.page-size",
      summary: "A page holds no more records than its `limit`.",
      sources: [privateData(1), privateData(2)],
      needs: ["exchange"],
      basis: "inferred",
      severity: "low",
      remedy: "Cut the page to `limit` records, and leave the rest to the next cursor.",
      rules: [onSuccess(["list", "export"], judgePageSize)],
    },
    {
      id: "happiness.export.shape",
      summary:
        "An export page says `snapshot` false and `consistency` live, and has `has_more` and `next_after`.",
      sources: [privateData(2)],
      needs: ["exchange"],
      severity: "medium",
      remedy:
        "Put `snapshot` false, `consistency` live, `has_more` and `next_after` on every export page, the last too.",
      rules: [onSuccess(["export"], judgeExport)],
    },
  ],
};
