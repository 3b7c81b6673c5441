// Where an agent cannot withdraw, or a withdrawal does not last.
import type { Claim } from "../../../core/claim.js";
import type { CheckedClause } from "../../../core/clause.js";
import { breach, type Outcome } from "../../../core/outcome.js";
import { REPLY_BODY } from "../../../core/reading/content.js";
import type { Occasion } from "../../../core/rule.js";
import { countLeading } from "../../../core/sorted.js";
import { isDone, type HappinessEvent } from "../events.js";
import { eachCaller } from "../scopes.js";
import { consent, format, privateData, transport } from "../sources.js";
import type { Account, Attempt } from "../state/account.js";
import { isGateRefusal, PREVIEW_DENIED } from "../state/gate.js";
import { allAbsent, deletionsIn } from "../state/records.js";
import { STATUS } from "./shared.js";

/** Only a preview list may lawfully keep callers from their own data. */
function* refusedWithdrawals({ consents, pages, deletes }: Account): Generator<HappinessEvent> {
  yield* consents.filter((write) => isGateRefusal(write) && write.result?.enabled === false);
  for (const calls of [pages, deletes])
    yield* calls.filter(({ status, code }) => status === 403 && code === PREVIEW_DENIED);
}

function judgeReturn({ create, sent, before, earlier }: Attempt): Outcome | undefined {
  if (!isDone(create) || earlier?.sent.content !== sent.content) return undefined;
  if (earlier.create.effect === "none" || !allAbsent(before) || deletionsIn(before).length === 0)
    return undefined;
  return breach({
    message: "A deleted check-in was accepted again when its envelope was sent once more.",
    pointer: STATUS,
    alongside: [earlier.create],
    given: [before],
  });
}

/** Each consent whose revision is no higher than the last one before a delete-all. */
function* restarts({
  consents,
  deletes,
  history,
}: Account): Generator<Occasion & { readonly given: Claim[] }> {
  const wipes = deletes.filter((deletion) => deletion.id === undefined && isDone(deletion));
  const writes =
    wipes.length > 0 ? consents.filter((write) => isDone(write) && write.result?.revision !== undefined) : [];
  for (const [index, write] of writes.entries()) {
    const last = writes[index - 1];
    if (!last || (write.result?.revision ?? 0) > (last.result?.revision ?? 0)) continue;
    const wipe = wipes[countLeading(wipes, (each) => history.elapsed(each, write).value > 0) - 1];
    const [first, second] = wipe ? [history.before(last, wipe), history.before(wipe, write)] : [];
    if (first && second) yield { ...write, given: [first, second] };
  }
}

export const CONTROL_ADVISORIES: readonly CheckedClause[] = [
  {
    id: "happiness.advisory.gate-blocks-opt-out",
    summary:
      "With intake off an agent cannot revoke consent, and one left off a preview list cannot read or delete its data.",
    remedy: "Let revocations, reads and deletions through every gate.",
    sources: [transport(5), transport(6), consent(7)],
    needs: ["exchange"],
    basis: "advisory",
    rules: [
      eachCaller.each("server", refusedWithdrawals, ({ kind }) =>
        breach({
          message:
            kind === "consent"
              ? "A shut gate refused an agent's attempt to revoke consent."
              : "A preview list kept an agent from reading or deleting its own data.",
          pointer: STATUS,
        }),
      ),
    ],
  },
  {
    id: "happiness.advisory.deleted-id-returns",
    summary: "Nothing marks a deleted id, so a late retry of the create undoes the deletion.",
    remedy: "Remember each deleted id, and refuse it, until it is too old to be accepted as new.",
    sources: [privateData(3), format(4), format(17)],
    needs: ["history"],
    basis: "advisory",
    rules: [eachCaller.each("server", ({ attempts }) => attempts, judgeReturn)],
  },
  {
    id: "happiness.advisory.revision-restarts",
    summary: "A delete-all forgets the consent revision, so a stale opt-in can match it again.",
    remedy: "Keep the last revision through a delete-all, or start each new count from the clock.",
    sources: [privateData(4), consent(3)],
    needs: ["history"],
    basis: "advisory",
    rules: [
      eachCaller.each("server", restarts, ({ given }) =>
        breach({ message: "Consent revisions started over after a delete-all.", pointer: REPLY_BODY, given }),
      ),
    ],
  },
];
