import { pointerTo } from "../../../base/members.js";
import {
  breach,
  derived,
  EXACT_BYTES,
  isDone,
  PASS,
  passedOn,
  type Claim,
  type Outcome,
} from "../../../contract.js";
import { REPLY_BODY } from "../../common/reading/content.js";
import type { Topic } from "../../common/topic.js";
import { unlocated } from "../../common/undecided.js";
import { idOf, type DeleteEvent, type PageEvent } from "../events.js";
import { validate as isConfirmation } from "../schemas/delete-all-request.schema.js";
import { eachCall, eachCaller } from "../scopes.js";
import { privateData, threats } from "../sources.js";
import type { Account, Traversal } from "../state/account.js";
import type { Call } from "../wire/call.js";

const CONSENT = "consent after a partial deletion";

function judgePartial({ receipt, error, succeeded, code, request }: Call): Outcome | undefined {
  // Without the confirmation nothing was to be deleted, whatever keys the refusal names.
  if (!succeeded && request.state !== "lost" && !isConfirmation(request.root?.value)) return undefined;
  const left = receipt?.keys.find(({ isLeftOver }) => isLeftOver);
  if (succeeded)
    return (
      left &&
      breach({
        message: "A delete-all reported success while keys remained.",
        remedy:
          "Page through each prefix until it is empty, and answer with a retryable error if any key is left.",
        isSurplus: true,
        pointer: pointerTo(left.member),
      })
    );
  if (!receipt?.keys.length) {
    if (!/partial|incomplete/i.test(code ?? "")) return undefined;
    return receipt?.hasList
      ? unlocated("The keys that a partial deletion left")
      : breach({
          message: "A partial deletion has no receipt of the keys that remain.",
          pointer: REPLY_BODY,
        });
  }
  if (error?.["retryable"] !== false) return error?.["retryable"] === true ? PASS : undefined;
  return breach({
    message: "A partial deletion is not marked retryable.",
    expected: "true",
    observed: "false",
    pointer: `${REPLY_BODY}/error/retryable`,
  });
}

/** A record that the traversal lacks, and that only this delete-all can have removed. A store is paged from one end. */
function removedBy(wipe: DeleteEvent, traversal: Traversal, account: Account): Claim | undefined {
  const { creates, deletes, pages, records, history } = account;
  const { ids, span } = traversal;
  const stored = creates.filter((create) => isDone(create) && history.before(create, wipe)).map(idOf);
  const served =
    pages.findLast((each) => each.versions?.length && history.before(each, wipe))?.versions ?? [];
  const held = [stored[0], stored.at(-1), served[0]?.id, served.at(-1)?.id]
    .flatMap((id) => (id === undefined || ids.includes(id) ? [] : records.during(id, span)))
    .find(({ value }) => value.every(({ event, state }) => event === wipe || typeof state === "object"));
  if (!held || traversal.pages.length === 1) return held;
  // Another write could have shifted the pages.
  const isStill = account.noneDuring(
    [span, span],
    [...creates, ...deletes].filter((each) => each !== wipe),
  );
  return isStill && derived(true, held, isStill);
}

/** The revocation may be the step that failed, but not once a record has gone. */
function judgeRevokedFirst(traversal: Traversal, account: Account): Outcome | undefined {
  const { consent, history } = account;
  const page = traversal.pages[0] as PageEvent;
  const inForce = consent.during(page);
  const wipe = inForce.value
    .map(({ event }) => event as DeleteEvent | undefined)
    .find((each) => each?.failure);
  const isOver = wipe?.failure && history.before(wipe.failure, page);
  if (!page.consent || !isOver) return undefined;
  const wasOn = inForce.value.every(
    ({ event, state }) =>
      event === wipe || (state !== "unknown" && state.enabled && !!event && history.before(event, wipe)),
  );
  const removed = wasOn && removedBy(wipe, traversal, account);
  if (!removed) return undefined;
  if (!page.consent.enabled) return passedOn(CONSENT);
  return breach({
    message: "Consent was still on after a delete-all had begun to delete records.",
    remedy: "Revoke consent as the first step of a delete-all, and go on only if that succeeds.",
    pointer: traversal.last.listPointer,
    alongside: [{ at: page.at, pointer: page.consentPointer }],
    about: CONSENT,
    // A logger may have shortened the page.
    given: [inForce, isOver, removed, EXACT_BYTES],
  });
}

export const partialDeletion: Topic = {
  name: "partial-deletion",
  clauses: [
    {
      id: "happiness.delete.partial",
      summary:
        "A delete-all that fails midway is a retryable error, with a receipt of the keys that remain. If it deleted any, consent is off.",
      sources: [privateData(4), threats(7)],
      needs: ["exchange", "history"],
      severity: "high",
      remedy:
        "When any key survives, answer with an error whose `retryable` is true, and list the keys that are left.",
      rules: [
        eachCall.on("delete-all").when("server", ({ receipt }) => !!receipt, judgePartial),
        eachCaller.each(
          "server",
          ({ wipes, traversals }) => (wipes.some(({ failure }) => failure) ? traversals : undefined),
          judgeRevokedFirst,
        ),
      ],
    },
  ],
};
