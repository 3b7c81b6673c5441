import { oncePer } from "../../../base/collections.js";
import { holdsArray, pointersTo, pointerTo } from "../../../base/members.js";
import {
  amid,
  breach,
  derived,
  EXACT_BYTES,
  mayHaveLanded,
  ourReading,
  PASS,
  undecided,
  type BreachDetails,
  type Claim,
  type Outcome,
} from "../../../contract.js";
import { REPLY_BODY } from "../../common/reading/content.js";
import { describe } from "../../common/reading/describe.js";
import { mayBeSorted } from "../../common/reading/masks.js";
import type { Topic } from "../../common/topic.js";
import { unlocated } from "../../common/undecided.js";
import { isUlid } from "../constructions/ulid.js";
import { pointerToRecord } from "../events.js";
import { eachCaller } from "../scopes.js";
import { format, privateData, threats } from "../sources.js";
import type { Account, PageTurn, Traversal } from "../state/account.js";
import { storedBefore } from "../state/receipt-times.js";
import type { Comparison } from "../state/records.js";
import type { Call } from "../wire/call.js";
import { onSuccess } from "./shared.js";

const WRITES_OVERLAP = undecided(
  "A write overlapped a traversal of several pages, and may have changed what they held.",
  "Page through the records while the caller writes nothing.",
);
const NOTHING_TO_COMPARE = undecided(
  "No record was known to be stored when a traversal began, so there was nothing to compare it with.",
  "Record a check-in, and then a full list or export by the same caller.",
);
const ONCE_IMPLIED = ourReading(
  "The contract implies that a traversal gives each record once, and does not say so.",
);
const START_AFTER = "Start each page after the cursor's record, and not at it.";

interface Listed {
  readonly id: string | undefined;
  readonly receivedAt: number | undefined;
}

/** The text supports the order of ids and that of receipt, which may differ by minutes. Either will do. */
function judgeOrder(records: readonly Listed[], details: BreachDetails): Outcome | undefined {
  if (records.length < 2) return undefined;
  const descends = <T>(keyOf: (record: Listed) => T | undefined): boolean =>
    records.slice(1).every((record, index) => (keyOf(records[index] as Listed) as T) >= (keyOf(record) as T));
  if (descends(({ id }) => id) || descends(({ receivedAt }) => receivedAt)) return PASS;
  // A sanitiser's hash of an id has lost its order.
  if (records.some(({ id = "", receivedAt }) => !isUlid(id) || receivedAt === undefined))
    return unlocated("A record's id or `received_at`");
  return breach({ ...details, expected: "newest first, by id or by `received_at`" });
}

function judgePageOrder({ records }: Call): Outcome | undefined {
  const list = records[0]?.container.parent;
  const outcome = judgeOrder(
    records.map(({ id, receivedAt }) => ({ id, receivedAt: receivedAt?.value })),
    {
      message: "A page's records are not newest first.",
      pointer: list ? pointerTo(list) : REPLY_BODY,
    },
  );
  if (outcome?.kind !== "breach") return outcome;
  // A recorder may also sort the members of an object.
  const isAsSent = list && holdsArray(list) && !mayBeSorted(list.value);
  const times = records.map(({ receivedAt }) => receivedAt!);
  const late = times.findIndex(({ value }, index) => index > 0 && value > times[index - 1]!.value);
  const marks = pointersTo(times[late]?.member, times[late - 1]?.member);
  return { ...outcome, marks, given: [!isAsSent && EXACT_BYTES] };
}

function judgeSeam({ page, previous }: PageTurn, account: Account): Outcome | undefined {
  const [last, first] = [previous?.page.versions?.at(-1), page.versions?.[0]];
  const atRest = previous && account.addsNothing([previous.page, page]);
  if (!atRest || !last || !first) return undefined;
  const message = "A page starts with a newer record than the one before it ended with.";
  return judgeOrder([last, first], {
    message,
    pointer: pointerToRecord(page, first),
    alongside: [previous.page, { at: previous.page.at, pointer: pointerToRecord(previous.page, last) }],
    given: [atRest, !(page.isIndexed && previous.page.isIndexed) && EXACT_BYTES],
  });
}

/** A cursor that leads back to its own page, and to itself, leaves every later record out of reach. */
function judgeProgress({ page, previous }: PageTurn, account: Account): Outcome | undefined {
  if (!previous || !page.hasMore || page.next !== page.after) return undefined;
  const [ids, earlierIds] = [page, previous.page].map(({ versions }) => versions?.map(({ id }) => id).join());
  // Under one mask for every cursor, a retried page seems to follow itself.
  if (!ids || ids !== earlierIds || previous.page.after === page.after) return undefined;
  const atRest = account.addsNothing([previous.page, page]);
  if (!atRest) return undefined;
  return breach({
    message: "A cursor leads to the same records and the same cursor again, so the traversal never ends.",
    remedy: START_AFTER,
    pointer: page.listPointer,
    alongside: [previous.page],
    given: [atRest, EXACT_BYTES],
  });
}

export function isStill({ pages }: Traversal, account: Account): boolean {
  return pages.length === 1 || !!account.atRest(pages);
}

/** Points at some of a traversal's records, on whichever of its pages they stand. */
function pointingAt(
  { pages, last }: Traversal,
  isWanted: (index: number) => boolean,
): Partial<BreachDetails> {
  let index = 0;
  const cited = pages.flatMap((page) =>
    (page.versions ?? []).flatMap((_, item) =>
      isWanted(index++)
        ? { at: page.at, pointer: page.isIndexed ? `${page.listPointer}/${item}` : page.listPointer }
        : [],
    ),
  );
  const own = cited.filter(({ at }) => at === last.at).map(({ pointer }) => pointer);
  return { pointer: last.listPointer, marks: [last.listPointer, ...own], alongside: [...pages, ...cited] };
}

const recordedPagesOf = oncePer(({ pages }: Account) => ({
  hasCursors: pages.some(({ after }) => after !== undefined),
  longest: pages.reduce((most, { versions = [] }) => Math.max(most, versions.length), 0),
}));

/** A last page whose query was dropped looks like a whole traversal, and so does a list that a logger capped. */
function isRecordedWhole({ last, ids }: Traversal, account: Account): boolean {
  const { hasCursors, longest } = recordedPagesOf(account);
  return last.hasQuery && (last.auth === "verified" || hasCursors) && longest > ids.length;
}

/** The id of a record that the traversal lacks, although it was stored throughout. */
export function lossIn(traversal: Traversal & Comparison, account: Account): Claim<string> | undefined {
  const { missing, span } = traversal;
  const older = !missing && storedBefore(span, account);
  if (older) return isRecordedWhole(traversal, account) ? older : derived(older.value, older, EXACT_BYTES);
  if (!missing) return undefined;
  const { id, stored } = missing;
  return derived(id, isRecordedWhole(traversal, account) ? account.records.throughout(stored, span) : stored);
}

export function judgeCompleteness(traversal: Traversal & Comparison, account: Account): Outcome | undefined {
  const { listsKnown, pages, last, ids } = traversal;
  const atRest: Claim | undefined = pages.length > 1 ? account.atRest(pages) : undefined;
  const loss = lossIn(traversal, account);
  if (loss) {
    const newer = ids.findLastIndex((id) => id > loss.value);
    return breach({
      message: "A full traversal lacks a record that was stored and not deleted.",
      expected: `the record ${describe(loss.value)}`,
      observed: `${ids.length} other records`,
      ...pointingAt(traversal, (index) => index === newer || index === newer + 1),
      given: [loss, atRest, account.service.notWiped(last)],
    });
  }
  if (new Set(ids).size < ids.length) {
    const message = "A traversal gives one record twice.";
    const seen = new Set<string>();
    const twice = ids.find((id) => seen.has(id) || !seen.add(id))!;
    const places = [ids.indexOf(twice), ids.lastIndexOf(twice)];
    return breach({
      message,
      remedy: START_AFTER,
      ...pointingAt(traversal, (index) => places.includes(index)),
      given: [atRest, ONCE_IMPLIED],
    });
  }
  return listsKnown ? PASS : ids.length > 0 ? NOTHING_TO_COMPARE : undefined;
}

/** Writes may change later pages: each can shift a cursor that counts records by one, and so excuses one loss. */
function judgeLiveTraversal(traversal: Traversal & Comparison, account: Account): Outcome {
  const { missing, lost, pages, last, span } = traversal;
  const { history, creates, deletes, service } = account;
  if (!missing || !pages.every(({ hasQuery }) => hasQuery)) return WRITES_OVERLAP;
  const writes = [...creates, ...deletes].filter(
    (write) => mayHaveLanded(write) && history.mayPrecede(write, span) && history.mayPrecede(span, write),
  );
  if (lost <= writes.length) return WRITES_OVERLAP;
  return breach({
    message: "A full traversal lacks more untouched records than the writes during it can explain.",
    expected: `the record ${describe(missing.id)}`,
    observed: `${lost} records missing, and ${writes.length} written meanwhile`,
    pointer: last.listPointer,
    alongside: [...pages, ...writes],
    given: [missing.stored, account.noneSince(pages[0], span), service.notWiped(last)],
  });
}

export const traversal: Topic = {
  name: "traversal",
  clauses: [
    {
      id: "happiness.reads.order",
      summary: "Records come newest first, within a page and from page to page.",
      sources: [privateData(1), privateData(2), format(4)],
      needs: ["exchange", "history"],
      severity: "low",
      remedy: "Sort all of the caller's records newest first before cutting them into pages.",
      rules: [
        onSuccess(["list", "export"], judgePageOrder),
        eachCaller.each("server", ({ turns }) => turns, amid(judgeSeam, { "from page to page": () => true })),
      ],
    },
    {
      id: "happiness.reads.complete",
      summary:
        "A record lasts until its caller deletes it, and a full traversal with no write under way gives it once. A write excuses one gap at most.",
      sources: [privateData(2), privateData(1), privateData(3), privateData(6), threats(2)],
      needs: ["history"],
      severity: "high",
      remedy:
        "Start each page right after the last record returned, and remove a record only when its caller deletes it.",
      readings: [
        "A record that a later page shows was stored during a traversal if its `received_at` and its id are both more than a minute older than that.",
        "The store may have been wiped at the sunset, so data that is lost after it draws only a warning. There was no wipe if that reply or a later one accepts a write, serves or lists a record, or publishes a week, or if the profile says that the pilot graduated.",
      ],
      rules: [
        eachCaller.each(
          "server",
          (account) => account.records.compare(account.traversals.filter((each) => isStill(each, account))),
          amid(judgeCompleteness, { "over several pages": ({ pages }) => pages.length > 1 }),
        ),
        eachCaller.each(
          "server",
          (account) => account.records.compare(account.traversals.filter((each) => !isStill(each, account))),
          judgeLiveTraversal,
        ),
        eachCaller.each("server", ({ turns }) => turns, judgeProgress),
      ],
    },
  ],
};
