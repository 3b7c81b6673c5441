import type { Topic } from "../../../core/clause.js";
import { inputRule } from "../../../core/input-rule.js";
import { breach, violation } from "../../../core/legacy/outcome.js";
import { PASS, type Outcome } from "../../../core/outcome.js";
import { SECOND_MS } from "../../../base/time.js";
import { REPLY_BODY } from "../../../core/reading/content.js";
import { describe, describeStatus } from "../../../core/reading/describe.js";
import { schemaFlaws, worstFlaw } from "../../../core/reading/schema-flaw.js";
import { isUlid } from "../constructions/ulid.js";
import type { Attempt, CallerHistory, Sighting } from "../state/caller-history.js";
import { isWipe } from "../state/consent-states.js";
import type { DeleteFact, Fact, PageFact } from "../state/facts.js";
import { isGateRefusal } from "../state/gate.js";
import { allAbsent, allStored, wasDeleted } from "../state/record-states.js";
import { validate as isConfirmation } from "../schemas/delete-all-request.schema.js";
import { eachCall, eachCaller } from "../scopes.js";
import { launch, privateData, threats } from "../sources.js";
import { inspectBody, requestsTo, STATUS } from "./shared.js";

function stillServed(id: string, deletion: Fact | undefined, assumes: boolean): Outcome {
  const message = "A record was still served after its deletion had succeeded.";
  return violation({
    message,
    observed: `the record ${describe(id)}`,
    pointer: REPLY_BODY,
    alongside: [deletion],
    assumes,
  });
}

/** A deletion between the first sight of this very record and now. Storing it again would have changed its `received_at`. */
function deletionSince(
  { version, before, event }: Sighting,
  { service: { timeline } }: CallerHistory,
): Fact | undefined {
  if (
    version.receivedAt === undefined ||
    before.some(
      (other) =>
        typeof other.state === "object" &&
        other.event?.route === "create" &&
        other.event !== version.firstSeen,
    )
  )
    return undefined;
  const deletions = before.flatMap((other) =>
    other.event?.route.startsWith("delete") && other.event.effect === "done" ? [other.event] : [],
  );
  return deletions.find(
    (deletion) => timeline.precedes(version.firstSeen, deletion) && timeline.precedes(deletion, event),
  );
}

function judgeSighting(sighting: Sighting, history: CallerHistory): Outcome | undefined {
  const { version, before } = sighting;
  const deletion = deletionSince(sighting, history);
  if (deletion) return stillServed(version.id, deletion, false);
  return allAbsent(before) && wasDeleted(before)
    ? stillServed(version.id, before[0]?.event, true)
    : undefined;
}

/** A deleted id is new again, so its record must date from this request. */
function judgeRecreation({ create, before }: Attempt, { service }: CallerHistory): Outcome | undefined {
  const { version } = create;
  if (version?.receivedAt === undefined || !allAbsent(before) || !wasDeleted(before)) return undefined;
  const isOld = version.firstSeen !== create && service.timeline.precedes(version.firstSeen, create);
  // A coarse clock could give the old record and the new one the same time.
  const mayCoincide =
    version.receivedAt % SECOND_MS === 0 && create.start - version.firstSeen.start < SECOND_MS;
  return isOld && !mayCoincide ? stillServed(version.id, before[0]?.event, true) : PASS;
}

function judgeConsentGone(page: PageFact, { consent }: CallerHistory): Outcome | undefined {
  const possible = consent.possibleDuring(page);
  if (!page.consent || !possible.every(isWipe)) return undefined;
  if (!page.consent.enabled) return PASS;
  return violation({
    message: "Consent was still on after a delete-all had succeeded.",
    pointer: REPLY_BODY,
    alongside: [possible[0]?.event],
    assumes: true,
  });
}

/** Full traversals that began after some deletion had succeeded. */
function traversalsAfterDeletion({ traversals, facts, service }: CallerHistory): CallerHistory["traversals"] {
  const deletion = facts.deletes.find(({ effect }) => effect === "done");
  return deletion ? traversals.filter(({ span }) => service.timeline.precedes(deletion, span)) : [];
}

function judgeRepeat(deletion: DeleteFact, { records, service, caller }: CallerHistory): Outcome | undefined {
  const id = deletion.id as string;
  if (deletion.effect === "done") return allStored(records.during(id, deletion)) ? undefined : PASS;
  const [holder] = service.othersHolding(id, caller);
  // Without its code, a 403 may be the gate's.
  const isOwnRefusal = deletion.status === 403 && deletion.code !== undefined && !isGateRefusal(deletion);
  const revealsHolder = isOwnRefusal && holder !== undefined;
  if (!deletion.fromHandler || !(revealsHolder || [404, 409, 410].includes(deletion.status)))
    return undefined;
  // A 403 from the platform may have a reason that the capture does not show.
  return breach(!service.mayBeTornDown(deletion) && (deletion.status !== 403 || deletion.linksDiscovery), {
    message: revealsHolder
      ? "Deleting an id that another caller holds was refused, which reveals that it exists."
      : "Deleting an id did not succeed.",
    expected: "success, whether or not the id is stored",
    observed: describeStatus(deletion.status, deletion.code),
    pointer: STATUS,
    alongside: [revealsHolder ? holder : undefined],
  });
}

export const deletion: Topic = {
  name: "deletion",
  clauses: [
    {
      id: "happiness.delete.removed",
      summary: "A deleted record is served no more, and a delete-all leaves neither records nor consent.",
      sources: [privateData(3), privateData(4), "/deletion_caveat"],
      needs: ["history"],
      rules: [
        eachCaller.each(
          "server",
          (history) => (history.facts.deletes.length > 0 ? history.sightings() : undefined),
          judgeSighting,
        ),
        eachCaller.each("server", ({ attempts }) => attempts, judgeRecreation),
        eachCaller.each("server", ({ facts }) => facts.pages, judgeConsentGone),
        eachCaller.each("server", traversalsAfterDeletion, () => PASS),
      ],
    },
    {
      id: "happiness.delete.repeatable",
      summary:
        "Deleting an id succeeds when it is absent too, so another caller's id looks like an absent one.",
      sources: [privateData(3), launch(2), threats(2)],
      needs: ["history"],
      rules: [
        eachCaller.each(
          "server",
          ({ facts }) => facts.deletes.filter(({ id }) => id !== undefined && isUlid(id)),
          judgeRepeat,
        ),
      ],
    },
    {
      id: "happiness.delete.confirmation",
      summary: "A delete-all has the exact marker and confirmation text.",
      sources: [privateData(4)],
      needs: ["exchange"],
      rules: inputRule(eachCall, requestsTo("delete-all"), (call) =>
        inspectBody(call, (root) => worstFlaw(schemaFlaws(isConfirmation, root, { noun: "a delete-all" }))),
      ),
    },
  ],
};
