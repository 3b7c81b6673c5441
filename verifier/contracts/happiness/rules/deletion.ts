import { isDeepStrictEqual } from "node:util";
import { lazy, oncePer } from "../../../base/collections.js";
import { countLeading } from "../../../base/sorted.js";
import {
  amid,
  breach,
  byStart,
  derived,
  EXACT_BYTES,
  inputRule,
  isDone,
  ourReading,
  PASS,
  passedOn,
  type Claim,
  type Occasion,
  type Outcome,
} from "../../../contract.js";
import { STATUS } from "../../common/reading/content.js";
import { describe, describeStatus } from "../../common/reading/describe.js";
import { hasDuplicateMembers } from "../../common/reading/duplicate-members.js";
import { schemaFlaws, worstFlaw } from "../../common/reading/schema-flaw.js";
import type { Topic } from "../../common/topic.js";
import { isUlid } from "../constructions/ulid.js";
import {
  idOf,
  isPage,
  isSameVersion,
  pointerToRecord,
  type CreateEvent,
  type DeleteEvent,
  type HappinessEvent,
  type PageEvent,
  type Version,
} from "../events.js";
import { validate as isConfirmation } from "../schemas/delete-all-request.schema.js";
import { eachCall, eachCaller } from "../scopes.js";
import { launch, privateData, threats } from "../sources.js";
import type { Account, Attempt, Sighting, Traversal } from "../state/account.js";
import { wasWiped } from "../state/consents.js";
import { isGateRefusal } from "../state/gate.js";
import { receivedBefore } from "../state/receipt-times.js";
import { allAbsent, allStored, deletionsIn, rangeAt, type Held } from "../state/records.js";
import type { Call } from "../wire/call.js";
import { refusesSignedBodyFor, refused, isBlamedOn } from "./refusals.js";
import { inspectBody, PLATFORM_MAY_REFUSE, requests } from "./shared.js";

const CONSENT_RECORD = "consent after a delete-all";
const PROJECTION = "projection after a deletion";
const MAY_BE_DEFAULT = ourReading(
  "The contract does not say what an export shows once the consent record is deleted, so this may be a default.",
);

function stillServed(
  version: Version,
  served: CreateEvent | PageEvent,
  { kind }: HappinessEvent,
  ...given: Claim[]
): Outcome {
  const message = "A record was still served after its deletion had succeeded.";
  return breach({
    message,
    observed: `the record ${describe(version.id)}`,
    pointer: isPage(served) ? pointerToRecord(served, version) : served.recordPointer,
    isSurplus: true,
    about: kind,
    given,
  });
}

/** The record that was served is the very one from before a deletion, whatever else happened in between. */
function survivor(
  version: Version,
  served: CreateEvent | PageEvent,
  before: Held,
  account: Account,
): Outcome | undefined {
  const { history, records } = account;
  for (const deletion of deletionsIn(before).filter(isDone)) {
    const deleted = history.before(deletion, served);
    if (!deleted) continue;
    const wasThere =
      records.sinceEarlier(version, deletion) ??
      receivedBefore(rangeAt(version.receivedAt ?? Infinity).latest, deletion, account);
    if (wasThere) return stillServed(version, served, deletion, wasThere, deleted);
  }
  return undefined;
}

function judgeSighting({ version, page, before }: Sighting, account: Account): Outcome | undefined {
  const [deletion] = deletionsIn(before);
  if (!deletion) return undefined;
  const mayBeSentAgain = before.value.some(
    ({ event, state }) =>
      event?.kind === "create" && typeof state === "object" && !isSameVersion(state.version, version),
  );
  const survived = mayBeSentAgain ? undefined : survivor(version, page, before, account);
  return survived ?? (allAbsent(before) ? stillServed(version, page, deletion, before) : undefined);
}

/** A deleted id is new again, so its record must date from this request. */
function judgeRecreation({ create, before }: Attempt, account: Account): Outcome | undefined {
  const { version } = create;
  const [deletion] = allAbsent(before) ? deletionsIn(before) : [];
  if (version?.receivedAt === undefined || !deletion) return undefined;
  const survived = survivor(version, create, before, account);
  const wasThere = survived ? undefined : account.records.sinceEarlier(version, create);
  return (
    survived ??
    (wasThere ? stillServed(version, create, deletion, wasThere, before) : passedOn(deletion.kind))
  );
}

/** Only a later receipt can show a projection, since no read returns one. */
function judgeProjectionsGone(deletion: DeleteEvent, account: Account): Outcome | undefined {
  const { records, history, deletes, creates } = account;
  // Where the record is listed too, the clause on a receipt's keys has the finding.
  const listed = new Set(deletion.listedIds);
  for (const id of deletion.projectedIds.filter((each) => !listed.has(each))) {
    const before = records.during(id, deletion);
    if (!allAbsent(before)) continue;
    const earlier = deletes.findLast(
      (each) => (each.id ?? id) === id && isDone(each) && history.before(each, deletion),
    );
    if (!earlier || creates.some((each) => (idOf(each) ?? id) === id && !history.before(each, earlier)))
      continue;
    return breach({
      message: "A check-in's projection was still stored after its deletion had succeeded.",
      remedy: "Delete the key under `projection-observations/` together with the record.",
      observed: `the projection of ${describe(id)}`,
      pointer: deletion.keysPointer,
      about: PROJECTION,
      given: [before, history.before(earlier, deletion), account.noneSince(earlier, deletion)],
    });
  }
  return undefined;
}

function judgeConsentGone(page: PageEvent, { consent, history }: Account): Outcome | undefined {
  const shown = page.consent;
  const inForce = shown && consent.during(page);
  if (!inForce || !wasWiped(inForce)) return undefined;
  const wipes = inForce.evidence as DeleteEvent[];
  const wipe = wipes.findLast((each) => isDone(each) && history.before(each, page));
  if (!wipe) return undefined;
  const details = { pointer: page.consentPointer, about: CONSENT_RECORD, isSurplus: true };
  const earlier = consent.showing(shown).find(({ event }) => history.before(event, wipe));
  const survived = earlier && derived(true, history.before(earlier.event, wipe), history.before(wipe, page));
  if (shown.enabled)
    return breach({
      ...details,
      message: "Consent was still on after a delete-all had succeeded.",
      remedy: "Revoke consent as the first step of a delete-all, and then delete its record.",
      given: [survived ?? inForce],
    });
  if (!shown.revision) {
    const hadRecord = consent
      .during(wipe)
      .value.some(({ state }) => state !== "unknown" && (state.enabled || state.revision));
    return hadRecord ? passedOn(CONSENT_RECORD) : undefined;
  }
  // A delete-all that is still under way has written a revocation, and not yet deleted it.
  if (!wipes.every((each) => history.before(each, page) ?? (each.fromHandler && !isDone(each))))
    return undefined;
  // A time in whole seconds does not tell one record from all others, and still tells it from a default.
  const isNoDefault = consent
    .during(wipe)
    .value.some(({ state }) => state !== "unknown" && !!state.since && isDeepStrictEqual(state, shown));
  return breach({
    ...details,
    message: "An export still held a consent record after a delete-all had succeeded.",
    remedy: "Delete the keys under the consent prefix too, once the revocation is written.",
    observed: `consent off at revision ${shown.revision}`,
    given: survived ? [survived] : [inForce, !isNoDefault && MAY_BE_DEFAULT],
  });
}

/** Each deletion of something that was there, with the first full traversal after it, if that shows it gone. */
function* confirmed({ deletes, traversals, records, history, creates, pages }: Account): Generator<Occasion> {
  const firstServed = pages.find(({ versions }) => versions?.length)?.versions?.[0]?.id;
  const stored = lazy(() => creates.filter(isDone));
  const hadRecord = (wipe: DeleteEvent): boolean => {
    const latest = stored()[countLeading(stored(), (each) => byStart(each, wipe) < 0) - 1];
    return [latest && idOf(latest), firstServed].some(
      (id) => id !== undefined && allStored(records.during(id, wipe)),
    );
  };
  let next = 0;
  for (const deletion of deletes.filter(isDone)) {
    while (traversals[next] && !history.before(deletion, traversals[next]!.span)) next++;
    const traversal = traversals[next];
    if (!traversal) return;
    const { id, liveIds, kind } = deletion;
    const removed =
      id === undefined
        ? liveIds
        : liveIds.includes(id) || allStored(records.during(id, deletion))
          ? [id]
          : [];
    const emptied = id === undefined && traversal.ids.length === 0 && hadRecord(deletion);
    const listed = listedIn(traversal);
    if (emptied || (removed.length > 0 && !removed.some((each) => listed.has(each))))
      yield { ...traversal, kind };
  }
}

const listedIn = oncePer(({ ids }: Traversal) => new Set(ids));

function judgeRepeat(
  deletion: DeleteEvent,
  { records, service, othersHolding }: Account,
): Outcome | undefined {
  const { id = "", status, code, listedIds } = deletion;
  const [holder] = othersHolding(id);
  if (isDone(deletion)) {
    const before = records.during(id, deletion);
    const wasAbsent =
      allAbsent(before) || (!allStored(before) && (holder || listedIds?.includes(id) === false));
    return wasAbsent ? PASS : undefined;
  }
  // Without its code, a 403 may be the gate's.
  const revealsHolder = holder && status === 403 && code !== undefined && !isGateRefusal(deletion);
  // The five minutes bind only a new id.
  const isTooOld =
    status === 400 && isBlamedOn(/(^|_)(ulid|id)_(time|skew|stale|too_old|expired)/i, deletion);
  if (!deletion.fromHandler || !(revealsHolder || isTooOld || [404, 409, 410].includes(status)))
    return undefined;
  return breach({
    message: revealsHolder
      ? "Deleting an id that another caller holds was refused, which reveals that it exists."
      : "Deleting an id did not succeed.",
    expected: "success, whether or not the id is stored",
    observed: describeStatus(status, code),
    pointer: STATUS,
    alongside: [revealsHolder ? holder : undefined],
    given: [
      service.notWiped(deletion),
      status === 403 && !deletion.linksDiscovery && PLATFORM_MAY_REFUSE,
      // A gateway that changed the path would draw a 404 too.
      deletion.auth !== "verified" && EXACT_BYTES,
    ],
  });
}

function judgeExactConfirmation(call: Call): Outcome | undefined {
  if (!refusesSignedBodyFor(/confirm/i, call)) return undefined;
  const { root, text } = call.request;
  const isExact = isConfirmation(root?.value) && !hasDuplicateMembers(text, root?.value);
  return isExact
    ? refused(call, "A delete-all with the exact confirmation was refused as unconfirmed.")
    : undefined;
}

export const deletion: Topic = {
  name: "deletion",
  clauses: [
    {
      id: "happiness.delete.removed",
      summary: "A deleted record is served no more, and a delete-all leaves neither records nor consent.",
      sources: [privateData(3), privateData(4), "/deletion_caveat"],
      needs: ["history"],
      severity: "high",
      remedy: "Delete every key, and any cached copy, before answering with success.",
      readings: [
        "Storing a record again gives it a new `received_at`. The same time in two replies therefore means the same record, and no unrecorded request can explain it.",
        "After a delete-all, an export may show no consent, or a default that is off and has no revision. The consent record from before the delete-all is a violation. Any other that is off at some revision is a warning.",
      ],
      rules: [
        eachCaller.each(
          "server",
          ({ deletes, sightings }) => (deletes.length > 0 ? sightings() : undefined),
          judgeSighting,
        ),
        eachCaller.each("server", ({ attempts }) => attempts, judgeRecreation),
        eachCaller.each("server", ({ deletes }) => deletes, judgeProjectionsGone),
        eachCaller.each("server", ({ pages }) => pages, judgeConsentGone),
        eachCaller.each("server", confirmed, () => PASS),
      ],
    },
    {
      id: "happiness.delete.repeatable",
      summary:
        "Deleting an id succeeds when it is absent too, so another caller's id looks like an absent one.",
      sources: [privateData(3), launch(2), threats(2)],
      needs: ["history"],
      severity: "medium",
      remedy:
        "Look only under the caller's own prefix, and answer with a receipt even when nothing is there.",
      rules: [
        eachCaller.each(
          "server",
          ({ deletes }) => deletes.filter(({ id }) => id !== undefined && isUlid(id)),
          amid(judgeRepeat, {
            "of another caller's id": ({ id = "" }, { othersHolding }) => othersHolding(id).length > 0,
          }),
        ),
      ],
    },
    {
      id: "happiness.delete.confirmation",
      summary: "A delete-all has the exact marker and confirmation text.",
      sources: [privateData(4)],
      needs: ["exchange"],
      severity: { client: "low", server: "high" },
      remedy: {
        client:
          "Send the delete-all marker as `v`, and the contract's sentence as `confirm`, letter for letter.",
        server: "Compare `v` and `confirm` exactly before deleting anything, and answer 400 otherwise.",
      },
      rules: [
        ...inputRule(eachCall.on("delete-all"), requests, (call) =>
          inspectBody(call, (root) => worstFlaw(schemaFlaws(isConfirmation, root, { noun: "a delete-all" }))),
        ),
        eachCall.on("delete-all").always("server", judgeExactConfirmation),
      ],
    },
  ],
};
