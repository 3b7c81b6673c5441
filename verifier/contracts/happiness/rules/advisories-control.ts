// Where an agent cannot withdraw, or a withdrawal does not last.
import type { CheckedClause } from "../../../core/clause.js";
import { warning } from "../../../core/legacy/outcome.js";
import { type Outcome } from "../../../core/outcome.js";
import { countLeading } from "../../../core/sorted.js";
import type { Attempt, CallerHistory } from "../state/caller-history.js";
import type { ConsentFact, Fact } from "../state/facts.js";
import { isGateRefusal, PREVIEW_DENIED } from "../state/gate.js";
import { allAbsent, wasDeleted } from "../state/record-states.js";
import { eachCaller } from "../scopes.js";
import { consent, format, privateData, transport } from "../sources.js";
import { STATUS } from "./shared.js";

/** Only a preview list may lawfully keep callers from their own data. */
function* refusedWithdrawals({ facts: { consents, pages, deletes } }: CallerHistory): Generator<Fact> {
  yield* consents.filter((write) => isGateRefusal(write) && write.result?.enabled === false);
  for (const calls of [pages, deletes])
    yield* calls.filter(({ status, code }) => status === 403 && code === PREVIEW_DENIED);
}

function judgeReturn({ create, sent, before, earlier }: Attempt): Outcome | undefined {
  if (create.effect !== "done" || earlier?.sent.content !== sent.content) return undefined;
  if (earlier.create.effect === "none" || !allAbsent(before) || !wasDeleted(before)) return undefined;
  return warning({
    message: "A deleted check-in was accepted again when its envelope was sent once more.",
    pointer: STATUS,
    alongside: [earlier, ...before.map(({ event }) => event)],
  });
}

/** Each consent whose revision is no higher than the last one before a delete-all. */
function* restarts({ facts, service }: CallerHistory): Generator<Fact & { readonly proof: Fact[] }> {
  const { timeline } = service;
  const wipes = facts.deletes.filter(({ route, effect }) => route === "delete-all" && effect === "done");
  let last: { readonly write: ConsentFact; readonly revision: number } | undefined;
  for (const write of wipes.length > 0 ? facts.consents : []) {
    const revision = write.result?.revision;
    if (write.effect !== "done" || revision === undefined) continue;
    if (last && revision <= last.revision) {
      const wipe = wipes[countLeading(wipes, ({ start }) => start < write.start) - 1];
      if (wipe && timeline.precedes(last.write, wipe) && timeline.precedes(wipe, write))
        yield { ...write, proof: [last.write, wipe] };
    }
    last = { write, revision };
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
      eachCaller.each("server", refusedWithdrawals, ({ route }) =>
        warning({
          message:
            route === "consent"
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
      eachCaller.each("server", restarts, ({ proof }) =>
        warning({ message: "Consent revisions started over after a delete-all.", alongside: proof }),
      ),
    ],
  },
];
