import type { Topic } from "../../../core/clause.js";
import { ANSWER_UNCLEAR, STATE_UNSEEN } from "../../../core/gaps.js";
import { breach, violation, warning, type BreachDetails } from "../../../core/legacy/outcome.js";
import { PASS, type Outcome } from "../../../core/outcome.js";
import { REPLY_BODY, REQUEST_BODY } from "../../../core/reading/content.js";
import { describeStatus } from "../../../core/reading/describe.js";
import type { Attempt, CallerHistory } from "../state/caller-history.js";
import { surely } from "../state/consent-states.js";
import type { Fact, SentCheckin } from "../state/facts.js";
import { allAbsent, allStored, type Stored } from "../state/record-states.js";
import { eachCaller } from "../scopes.js";
import { format, privateData, threats, transport } from "../sources.js";
import { changeFrom } from "./record.js";
import { STATUS } from "./shared.js";

const CONFLICT = "idempotency_conflict";

function isSame({ digest }: Stored, sent: SentCheckin): boolean {
  return digest !== undefined && digest === sent.digest;
}

/** A server may have dropped a projection or an unknown member, so its own digest has a say too. */
function isOther({ content, digest, version }: Stored, sent: SentCheckin): boolean {
  if (content !== sent.content) return true;
  return (
    sent.isWellFormed && digest !== undefined && digest !== sent.digest && version?.digest !== sent.digest
  );
}

function against(
  holds: (stored: Stored, sent: SentCheckin) => boolean,
): (history: CallerHistory) => Attempt[] {
  return ({ attempts }) =>
    attempts.filter(
      ({ before, sent }) => allStored(before) && before.every(({ state }) => holds(state, sent)),
    );
}

/** The handler read the envelope and turned it down. Other refusals have reasons that a capture cannot rule out. */
function wasTurnedDown({ status, fromHandler }: Fact): boolean {
  return fromHandler && [400, 409, 422].includes(status);
}

function wrongAnswer({ create, before }: Attempt, message: string, expected: string): BreachDetails {
  const observed = describeStatus(create.status, create.code);
  return {
    message,
    expected,
    observed,
    pointer: STATUS,
    alongside: before.map(({ event }) => event),
    assumes: true,
  };
}

function judgeReplay(attempt: Attempt, { service }: CallerHistory): Outcome | undefined {
  const { create, before } = attempt;
  const { version } = create;
  if (wasTurnedDown(create))
    return breach(
      !service.mayBeTornDown(create),
      wrongAnswer(attempt, "An exact replay of a stored check-in was refused.", "HTTP 200"),
    );
  if (create.effect !== "done") return undefined;
  if (create.status !== 200)
    return violation(
      wrongAnswer(
        attempt,
        "An exact replay of a stored check-in was answered as if it were new.",
        "HTTP 200",
      ),
    );
  const changes = version ? before.map(({ state }) => changeFrom(state as Stored, version)) : [undefined];
  if (changes.includes(undefined)) return PASS;
  const message = `An exact replay returned the record with another ${changes[0]}.`;
  return violation({
    message,
    pointer: REPLY_BODY,
    alongside: before.map(({ event }) => event),
    assumes: true,
  });
}

function judgeConflict(attempt: Attempt, history: CallerHistory): Outcome | undefined {
  const { create, sent } = attempt;
  const expected = describeStatus(409, CONFLICT);
  if (create.status === 409 && create.code === CONFLICT) return PASS;
  if (create.effect === "done")
    return violation(wrongAnswer(attempt, "Other content under a stored id was accepted.", expected));
  // With a second fault in the request, either error is right.
  const hasNoOtherFault =
    sent.isWellFormed && (!sent.hasProjection || surely(true, history.consent.possibleDuring(create)));
  if (!wasTurnedDown(create) || !hasNoOtherFault || create.code === undefined) return ANSWER_UNCLEAR;
  return breach(
    !history.service.mayBeTornDown(create),
    wrongAnswer(attempt, "Other content under a stored id was refused with the wrong error.", expected),
  );
}

function otherHolder({ sent }: Attempt, { service, caller }: CallerHistory): Fact | undefined {
  return service.othersHolding(sent.id, caller)[0];
}

function judgeNeedlessConflict(attempt: Attempt, history: CallerHistory): Outcome | undefined {
  if (attempt.create.code !== CONFLICT || !allAbsent(attempt.before) || otherHolder(attempt, history))
    return undefined;
  return violation(wrongAnswer(attempt, "An id that holds no record drew a conflict.", "no conflict"));
}

function judgeSharedId(attempt: Attempt, history: CallerHistory): Outcome | undefined {
  const { create, before } = attempt;
  const holder = otherHolder(attempt, history);
  if (!holder || before.some(({ state }) => typeof state === "object")) return undefined;
  if (create.code !== CONFLICT) return create.effect === "done" ? PASS : undefined;
  if (!allAbsent(before)) return STATE_UNSEEN;
  return violation({
    ...wrongAnswer(attempt, "An id that only another caller holds drew a conflict.", "no conflict"),
    alongside: [holder],
  });
}

/** After a lost reply the first envelope may be stored, so a new encryption invites a conflict. */
function judgeRetry({ sent, earlier, before }: Attempt): Outcome | undefined {
  if (!earlier || earlier.create.effect === "none" || allAbsent(before)) return undefined;
  if (sent.digest === earlier.sent.digest) return PASS;
  return warning({
    message: "The client sent another envelope under an id that it had already used.",
    pointer: REQUEST_BODY,
    alongside: [earlier],
  });
}

export const create: Topic = {
  name: "create",
  clauses: [
    {
      id: "happiness.create.replay",
      summary:
        "An envelope equal in canonical form to a stored one gets 200 and the same record, at any age.",
      sources: [format(17), format(4), transport(4), privateData(6), threats(5)],
      needs: ["history"],
      rules: [eachCaller.each("server", against(isSame), judgeReplay)],
    },
    {
      id: "happiness.create.conflict",
      summary: "Other content under a stored id gets 409 `idempotency_conflict`, and a free id does not.",
      sources: [format(17), threats(5)],
      needs: ["history"],
      rules: [
        eachCaller.each("server", against(isOther), judgeConflict),
        eachCaller.each("server", ({ attempts }) => attempts, judgeNeedlessConflict),
      ],
    },
    {
      id: "happiness.create.id-per-caller",
      summary: "Ids are scoped by caller, so two callers may use the same one.",
      sources: [format(17), transport(4)],
      needs: ["history"],
      rules: [eachCaller.each("server", ({ attempts }) => attempts, judgeSharedId)],
    },
    {
      id: "happiness.create.retry-unchanged",
      summary: "A retry sends the same envelope, and does not encrypt again.",
      sources: [format(17)],
      needs: ["history"],
      basis: "inferred",
      rules: [eachCaller.each("client", ({ attempts }) => attempts, judgeRetry)],
    },
  ],
};
