import {
  amid,
  ANSWER_UNCLEAR,
  breach,
  derived,
  despiteGaps,
  isDone,
  ourReading,
  PASS,
  shownBy,
  type Claim,
  type Outcome,
} from "../../../contract.js";
import { STATUS } from "../../common/reading/content.js";
import { describeStatus } from "../../common/reading/describe.js";
import type { Topic } from "../../common/topic.js";
import { STATE_UNSEEN, unlocated } from "../../common/undecided.js";
import { isConsent, keepsRevision, type Consent, type ConsentEvent, type PageEvent } from "../events.js";
import { eachCaller } from "../scopes.js";
import { consent as source, privateData } from "../sources.js";
import type { Account } from "../state/account.js";
import { consentsIn, revisionsOf, wasWiped, type InForce } from "../state/consents.js";
import { isExact } from "../state/records.js";

const MAY_LOSE_SWAP = ourReading(
  "The contract does not say that only a stale revision can fail the compare-and-swap.",
);

function describeConsent({ enabled, revision }: Consent): string {
  return `${enabled ? "on" : "off"}${revision ? ` at revision ${revision}` : ""}`;
}

/** No consent may be exported as null, as nothing, or as a default that is off. */
function agree(state: Consent, shown: Consent): boolean {
  if (state.enabled !== shown.enabled) return false;
  return state.revision === undefined || shown.revision === undefined || state.revision === shown.revision;
}

/** By its exact time the exported record is one that a write in view made, and it is altered or was since replaced. */
function contradiction(
  shown: Consent,
  page: PageEvent,
  inForce: InForce,
  account: Account,
): Claim | undefined {
  const { consents, history } = account;
  const { enabled, revision = Infinity, since } = shown;
  const made = isExact(since)
    ? consents.findLast((write) => isDone(write) && write.result?.since === since)
    : undefined;
  if (made?.result?.revision === undefined || revision > made.result.revision) return undefined;
  if (revision < made.result.revision || enabled !== made.result.enabled) return shownBy(true, made);
  const next = (inForce.evidence as ConsentEvent[]).find(
    (write) => isDone(write) && history.before(made, write) && history.before(write, page),
  );
  return next && derived(true, history.before(made, next), history.before(next, page));
}

function judgeExported(page: PageEvent, account: Account): Outcome | undefined {
  const shown = page.consent;
  if (!shown) return unlocated("The consent record of an export");
  const inForce = account.consent.during(page);
  const possible = consentsIn(inForce);
  if (!possible) return STATE_UNSEEN;
  if (possible.some((state) => agree(state, shown))) return PASS;
  // What a delete-all leaves is that clause's to judge.
  if (wasWiped(inForce)) return undefined;
  return breach({
    message: "An export shows another consent than the one in force.",
    expected: [...new Set(possible.map(describeConsent))].join(", or "),
    observed: describeConsent(shown),
    pointer: page.consentPointer,
    given: [
      contradiction(shown, page, inForce, account) ?? account.consent.throughout(inForce, page),
      !shown.enabled && account.service.notWiped(page),
    ],
  });
}

function follows(enabled: boolean): (page: PageEvent, account: Account) => boolean {
  return (page, { consent }) =>
    consent
      .during(page)
      .value.every(({ state }) => state !== "unknown" && state.enabled === enabled && !!state.revision);
}

/** An overlapping change won with the same expected revision, and no delete-all came between to restart the count. */
function otherWinner(write: ConsentEvent, inForce: InForce, account: Account): Claim | undefined {
  const { history, wipes } = account;
  const rival = (inForce.evidence as ConsentEvent[]).find(
    (other) =>
      isConsent(other) &&
      isDone(other) &&
      other.expected === write.expected &&
      !keepsRevision(other) &&
      // One signed request is a replay, which has its own clause, or was recorded twice.
      (other.signature === undefined
        ? history.elapsed(other, write).value !== 0
        : other.signature !== write.signature) &&
      history.inOneRecording(other, write),
  );
  if (!rival || !isDone(write) || keepsRevision(write)) return undefined;
  const noWipe = account.noneDuring([rival, write], wipes);
  return noWipe && derived(true, noWipe, shownBy(true, rival));
}

/** The reply counts on from the revision in force, and not from the expected one, so the count had not started over. */
function countsOn(write: ConsentEvent, revisions: readonly number[], { consents }: Account): boolean {
  const step = ({ expected = NaN, result }: ConsentEvent): number => (result?.revision ?? NaN) - expected;
  return (
    step(write) > 1 &&
    revisions.includes((write.result?.revision ?? NaN) - 1) &&
    consents.some((other) => step(other) === 1)
  );
}

function judgeSwap(write: ConsentEvent, account: Account): Outcome | undefined {
  const { status, code, expected } = write;
  const inForce = account.consent.during(write);
  const answer = (message: string, wanted: string, ...given: Claim[]): Outcome =>
    breach({ message, expected: wanted, observed: describeStatus(status, code), pointer: STATUS, given });
  const revisions = revisionsOf(inForce);
  const stillInForce = revisions && countsOn(write, revisions, account) ? despiteGaps(inForce) : undefined;
  const rival = otherWinner(write, inForce, account);
  if (rival)
    return answer(
      "Two consent changes both won with the same expected revision.",
      "HTTP 409",
      stillInForce ?? rival,
    );
  if (!revisions) return status === 409 ? STATE_UNSEEN : undefined;
  if (revisions.includes(expected as number)) {
    if (status !== 409) return undefined;
    // With another write under way, it lost the race.
    if (revisions.length > 1) return PASS;
    const message = "A consent change with the current revision was refused as stale.";
    return account.service.isLive(write) ? answer(message, "success", inForce, MAY_LOSE_SWAP) : undefined;
  }
  if (status === 409) return PASS;
  if (!isDone(write) && !(write.fromHandler && [400, 412, 422].includes(status))) return ANSWER_UNCLEAR;
  const message = `A consent change with a stale revision was ${isDone(write) ? "accepted" : "refused with the wrong status"}.`;
  return answer(message, "HTTP 409", stillInForce ?? account.consent.throughout(inForce, write));
}

export const revisions: Topic = {
  name: "revisions",
  clauses: [
    {
      id: "happiness.consent.revision",
      summary: "An export shows the consent that is in force, at its revision.",
      sources: [source(3), source(7), privateData(2)],
      needs: ["history"],
      severity: "high",
      remedy: "Read the live consent record for each export page, and not a cached copy.",
      readings: [
        "Each consent change has an effective time of its own, so the same time in two replies means the same consent record. A new check-in's record also names the consent revision that it met. Either can rule out an unrecorded change.",
      ],
      rules: [
        eachCaller.each(
          "server",
          ({ pages }) => pages.filter((page) => page.kind === "export" && isDone(page)),
          amid(judgeExported, { "after an opt-in": follows(true), "after a revocation": follows(false) }),
        ),
      ],
    },
    {
      id: "happiness.consent.compare-and-swap",
      summary: "A change that expects a stale revision gets 409, so two writers never both win one.",
      sources: [source(3)],
      needs: ["history"],
      severity: "high",
      remedy:
        "Compare `expected_revision` and write in one conditional step, and answer 409 only on a mismatch.",
      rules: [
        eachCaller.each(
          "server",
          ({ consents }) =>
            consents.filter(({ isWellFormed, expected }) => isWellFormed && expected !== undefined),
          judgeSwap,
        ),
      ],
    },
  ],
};
