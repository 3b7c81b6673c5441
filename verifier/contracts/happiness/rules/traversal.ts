import type { Topic } from "../../../core/clause.js";
import { unlocated } from "../../../core/gaps.js";
import { breach, violation, warning } from "../../../core/legacy/outcome.js";
import { PASS, undecided, type Outcome } from "../../../core/outcome.js";
import { REPLY_BODY } from "../../../core/reading/content.js";
import { describe } from "../../../core/reading/describe.js";
import type { CallerHistory } from "../state/caller-history.js";
import type { Missing } from "../state/record-states.js";
import { spanOf, type Step, type Traversal } from "../state/traversals.js";
import { eachCaller } from "../scopes.js";
import { format, privateData, threats } from "../sources.js";
import { onSuccess } from "./shared.js";

const WRITES_OVERLAP = undecided(
  "A write overlapped a traversal of several pages, and may have changed what they held.",
  "Page through the records while the caller writes nothing.",
);

interface Listed {
  readonly id: string | undefined;
  readonly receivedAt: number | undefined;
}

/** The text supports the order of ids and that of receipt, which may differ by minutes. Either will do. */
function judgeOrder(records: readonly Listed[], message: string): Outcome | undefined {
  if (records.length < 2) return undefined;
  const descends = <T>(keyOf: (record: Listed) => T | undefined): boolean =>
    records.slice(1).every((record, index) => (keyOf(records[index] as Listed) as T) >= (keyOf(record) as T));
  if (descends(({ id }) => id) || descends(({ receivedAt }) => receivedAt)) return PASS;
  if (records.some(({ id, receivedAt }) => id === undefined || receivedAt === undefined))
    return unlocated("A record's id or `received_at`");
  return violation({ message, expected: "newest first, by id or by `received_at`", pointer: REPLY_BODY });
}

function judgeSeam({ page, previous }: Step, history: CallerHistory): Outcome | undefined {
  const [last, first] = [previous?.page.versions?.at(-1), page.versions?.[0]];
  if (!previous || !last || !first || !history.isAtRest(spanOf([previous.page, page]))) return undefined;
  const outcome = judgeOrder(
    [last, first],
    "A page starts with a newer record than the one before it ended with.",
  );
  return outcome?.kind === "breach" ? violation({ ...outcome, alongside: [previous.page], assumes: true }) : outcome;
}

function isStill(traversal: Traversal, history: CallerHistory): boolean {
  return traversal.pages.length === 1 || history.isAtRest(traversal.span);
}

function judgeCompleteness(
  { missing, pages, span, ids }: Traversal & { readonly missing: Missing | undefined },
  history: CallerHistory,
): Outcome {
  if (missing) {
    const isExplained =
      history.service.mayBeTornDown(span) || history.mayBeOvertaken(missing.proof, missing.id);
    return breach(!isExplained, {
      message: "A full traversal lacks a record that was stored and not deleted.",
      expected: `the record ${describe(missing.id)}`,
      observed: `${ids.length} other records`,
      pointer: REPLY_BODY,
      alongside: [missing.proof, ...pages],
      assumes: true,
    });
  }
  return new Set(ids).size === ids.length
    ? PASS
    : warning({ message: "A traversal gives one record twice.", pointer: REPLY_BODY, alongside: pages });
}

export const traversal: Topic = {
  name: "traversal",
  clauses: [
    {
      id: "happiness.reads.order",
      summary: "Records come newest first, within a page and from page to page.",
      sources: [privateData(1), privateData(2), format(4)],
      needs: ["exchange", "history"],
      rules: [
        onSuccess(["list", "export"], ({ records }) =>
          judgeOrder(
            records.map(({ id, receivedAt }) => ({ id, receivedAt: receivedAt?.value })),
            "A page's records are not newest first.",
          ),
        ),
        eachCaller.each("server", ({ steps }) => steps, judgeSeam),
      ],
    },
    {
      id: "happiness.reads.complete",
      summary:
        "A record lasts until its caller deletes it, and a full traversal with no write under way gives it once.",
      sources: [privateData(2), privateData(1), privateData(3), privateData(6), threats(2)],
      needs: ["history"],
      rules: [
        eachCaller.each(
          "server",
          (history) =>
            history.records.missingFrom(history.traversals.filter((each) => isStill(each, history))),
          judgeCompleteness,
        ),
        eachCaller.each(
          "server",
          (history) => history.traversals.filter((each) => !isStill(each, history)),
          () => WRITES_OVERLAP,
        ),
      ],
    },
  ],
};
