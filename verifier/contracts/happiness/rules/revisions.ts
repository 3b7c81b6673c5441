import type { Topic } from "../../../core/clause.js";
import { ANSWER_UNCLEAR, STATE_UNSEEN, unlocated } from "../../../core/gaps.js";
import { breach, violation, warning } from "../../../core/legacy/outcome.js";
import { PASS, type Outcome } from "../../../core/outcome.js";
import { REPLY_BODY } from "../../../core/reading/content.js";
import { describeStatus } from "../../../core/reading/describe.js";
import type { CallerHistory } from "../state/caller-history.js";
import { allKnown, isWipe, revisionsOf, type ConsentPossibility } from "../state/consent-states.js";
import { keepsRevision, type Consent, type ConsentFact, type Fact, type PageFact } from "../state/facts.js";
import { eachCaller } from "../scopes.js";
import { consent as source, privateData } from "../sources.js";
import { STATUS } from "./shared.js";

function describeConsent({ enabled, revision }: Consent): string {
  return `${enabled ? "on" : "off"}${revision ? ` at revision ${revision}` : ""}`;
}

/** No consent may be exported as null, as nothing, or as a default that is off. */
function agree(state: Consent, shown: Consent): boolean {
  if (state.enabled !== shown.enabled) return false;
  return state.revision === undefined || shown.revision === undefined || state.revision === shown.revision;
}

function judgeExported(page: PageFact, history: CallerHistory): Outcome | undefined {
  const possible = history.consent.possibleDuring(page);
  const shown = page.consent;
  if (!shown) return unlocated("The consent record of an export");
  if (!allKnown(possible)) return STATE_UNSEEN;
  if (possible.some(({ state }) => agree(state, shown))) return PASS;
  if (possible.every(isWipe)) return undefined;
  return breach((shown.enabled || !history.service.mayBeTornDown(page)) && history.isSettled(possible), {
    message: "An export shows another consent than the one in force.",
    expected: [...new Set(possible.map(({ state }) => describeConsent(state)))].join(", or "),
    observed: describeConsent(shown),
    pointer: REPLY_BODY,
    alongside: possible.map(({ event }) => event),
    assumes: true,
  });
}

/** An overlapping change that won with the same expected revision, with no delete-all near either to restart the count. */
function rivalOf(
  write: ConsentFact,
  possible: readonly ConsentPossibility[],
  { facts, service: { timeline, strayWrite } }: CallerHistory,
): ConsentFact | undefined {
  const events = possible.map(({ event }) => event as ConsentFact | undefined);
  const rival = events.find(
    (other) =>
      other?.route === "consent" &&
      other.effect === "done" &&
      other.expected === write.expected &&
      !keepsRevision(other) &&
      // One signed request is a replay, which has its own clause, or was recorded twice.
      (other.signature === undefined ? other.start !== write.start : other.signature !== write.signature) &&
      other.at.input === write.at.input,
  );
  if (!rival || strayWrite || keepsRevision(write)) return undefined;
  const isBetween = (wipe: Fact): boolean =>
    ![rival, write].every((each) => timeline.precedes(wipe, each)) &&
    ![rival, write].every((each) => timeline.precedes(each, wipe));
  return facts.deletes.some(
    (deletion) => deletion.id === undefined && deletion.effect !== "none" && isBetween(deletion),
  )
    ? undefined
    : rival;
}

function judgeSwap(write: ConsentFact, history: CallerHistory): Outcome | undefined {
  const possible = history.consent.possibleDuring(write);
  const inForce = revisionsOf(possible);
  const details = {
    expected: "HTTP 409",
    observed: describeStatus(write.status, write.code),
    pointer: STATUS,
    assumes: true,
  };
  const rival = write.effect === "done" ? rivalOf(write, possible, history) : undefined;
  if (rival)
    return violation({
      ...details,
      message: "Two consent changes both won with the same expected revision.",
      alongside: [rival],
    });
  if (!inForce) return write.status === 409 ? STATE_UNSEEN : undefined;
  const alongside = possible.map(({ event }) => event);
  if (inForce.includes(write.expected as number)) {
    if (write.status !== 409 || inForce.length > 1 || history.service.mayBeTornDown(write))
      return write.status === 409 ? PASS : undefined;
    return warning({
      ...details,
      message: "A consent change with the current revision was refused as stale.",
      expected: "success",
      alongside,
    });
  }
  if (write.status === 409) return PASS;
  if (write.effect !== "done" && !(write.fromHandler && [400, 412, 422].includes(write.status)))
    return ANSWER_UNCLEAR;
  const message = `A consent change with a stale revision was ${write.effect === "done" ? "accepted" : "refused with the wrong status"}.`;
  return breach(history.isSettled(possible), { ...details, message, alongside });
}

export const revisions: Topic = {
  name: "revisions",
  clauses: [
    {
      id: "happiness.consent.revision",
      summary: "An export shows the consent that is in force, at its revision.",
      sources: [source(3), source(7), privateData(2)],
      needs: ["history"],
      rules: [
        eachCaller.each(
          "server",
          ({ facts }) => facts.pages.filter(({ route, effect }) => route === "export" && effect === "done"),
          judgeExported,
        ),
      ],
    },
    {
      id: "happiness.consent.compare-and-swap",
      summary: "A change that expects a stale revision gets 409, so two writers never both win one.",
      sources: [source(3)],
      needs: ["history"],
      rules: [
        eachCaller.each(
          "server",
          ({ facts }) =>
            facts.consents.filter(({ isWellFormed, expected }) => isWellFormed && expected !== undefined),
          judgeSwap,
        ),
      ],
    },
  ],
};
