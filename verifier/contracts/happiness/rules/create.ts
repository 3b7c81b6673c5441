import { groupBy, oncePer } from "../../../base/collections.js";
import {
  amid,
  ANSWER_UNCLEAR,
  breach,
  EXACT_BYTES,
  isDone,
  ourReading,
  PASS,
  shownBy,
  TRUE_STATUS,
  type Claim,
  type Outcome,
} from "../../../contract.js";
import { REQUEST_BODY, STATUS } from "../../common/reading/content.js";
import { describeStatus } from "../../common/reading/describe.js";
import type { Topic } from "../../common/topic.js";
import { STATE_UNSEEN } from "../../common/undecided.js";
import { ulidTime } from "../constructions/ulid.js";
import { isSameVersion, type CreateEvent, type SentCheckin } from "../events.js";
import { eachCaller } from "../scopes.js";
import { format, privateData, threats, transport } from "../sources.js";
import type { Account, Attempt } from "../state/account.js";
import { surely } from "../state/consents.js";
import { allAbsent, allStored, mayBeStored, storedIn, type Stored } from "../state/records.js";
import { inRecord } from "../wire/record.js";
import { CODES } from "../wire/routes.js";
import { ID_WINDOW_MS } from "./id-time.js";
import { changedMember, changeFrom } from "./record.js";

function isSame({ digest }: Stored, sent: SentCheckin): boolean {
  return digest !== undefined && digest === sent.digest;
}

/** A server may have dropped a projection or an unknown member, so its own digest has a say too. */
function isOther({ content, digest, version }: Stored, sent: SentCheckin): boolean {
  if (content !== sent.content) return !version?.mayBeAltered;
  return (
    sent.isWellFormed && digest !== undefined && digest !== sent.digest && version?.digest !== sent.digest
  );
}

function against(holds: (stored: Stored, sent: SentCheckin) => boolean): (account: Account) => Attempt[] {
  return ({ attempts }) =>
    attempts.filter(
      ({ before, sent }) => allStored(before) && storedIn(before).every((each) => holds(each, sent)),
    );
}

/** The handler read the envelope and turned it down. Other refusals have reasons that a capture cannot rule out. */
function handlerRefused({ status, fromHandler }: CreateEvent): boolean {
  return fromHandler && [400, 409, 422].includes(status);
}

function wrongAnswer(
  create: CreateEvent,
  message: string,
  expected: string,
  ...given: (Claim | undefined)[]
): Outcome {
  return breach({
    message,
    expected,
    observed: describeStatus(create.status, create.code),
    pointer: STATUS,
    given,
  });
}

/** By id, the creates that were answered as its first. */
const firstsOf = oncePer(({ creates }: Account) =>
  groupBy(
    creates.filter(({ status }) => status === 201),
    ({ version }) => version?.id,
  ),
);

function judgeReplay({ create, before }: Attempt, account: Account): Outcome | undefined {
  const { records, service } = account;
  const { version, status } = create;
  const stored = (): Claim => records.throughout(before, create);
  if (handlerRefused(create)) {
    const message = "An exact replay of a stored check-in was refused.";
    return wrongAnswer(create, message, "HTTP 200", stored(), service.notWiped(create));
  }
  if (!isDone(create)) return undefined;
  const changes = version ? storedIn(before).map((each) => changeFrom(each, version)) : [undefined];
  const isSameRecord = changes.includes(undefined);
  if (status !== 200) {
    const message = "An exact replay of a stored check-in was answered as if it were new.";
    // A record's only 201 may be its true first, which a slightly wrong clock puts after a replay.
    const firsts =
      version &&
      firstsOf(account)
        .get(version.id)
        ?.filter((each) => isSameVersion(each.version, version));
    // Two with one nonce may be two recorders' copies of that one.
    const isAnother = (each: CreateEvent): boolean =>
      each !== create && (!each.nonce || each.nonce !== create.nonce);
    const isSecond = version && firsts?.some(isAnother);
    const wasThere = isSecond ? records.sinceEarlier(version, create) : undefined;
    // It is also the first if it was received just now, and an earlier entry was given a later reply.
    const mayBeFirst = !isSecond && isSameRecord && account.isJustReceived(create);
    return wrongAnswer(
      create,
      message,
      "HTTP 200",
      wasThere ?? stored(),
      mayBeFirst ? EXACT_BYTES : undefined,
    );
  }
  if (isSameRecord) return PASS;
  const message = `An exact replay returned the record with another ${changes[0]}.`;
  const marks = version && inRecord(version.id, (record) => changedMember(record, changes[0]));
  return breach({ message, pointer: create.recordPointer, marks, given: [stored()] });
}

function isLate({ create, sent }: Attempt, { service }: Account): boolean {
  return service.timeOf(create).value.earliest > ulidTime(sent.id) + ID_WINDOW_MS;
}

function outlivesConsent({ create, sent }: Attempt, { consent }: Account): boolean {
  return sent.hasProjection && surely(false, consent.during(create));
}

function judgeConflict({ create, sent, before }: Attempt, { consent, records, service }: Account): Outcome {
  if (create.status === 409 && create.code === CODES.conflict) return PASS;
  const [expected, stored] = [describeStatus(409, CODES.conflict), records.throughout(before, create)];
  if (isDone(create)) {
    // A reply that gives the stored record back shows that the id was taken.
    const { version } = create;
    const returned =
      version && version.content !== sent.content ? records.sinceEarlier(version, create) : undefined;
    return wrongAnswer(create, "Other content under a stored id was accepted.", expected, returned ?? stored);
  }
  // With a second fault in the request, either error is right.
  const inForce = sent.hasProjection ? consent.during(create) : undefined;
  const hasNoOtherFault = sent.isWellFormed && (!inForce || surely(true, inForce));
  const message = "Other content under a stored id was refused with the wrong error.";
  if (create.status === 200 && create.code === CODES.conflict)
    return wrongAnswer(create, message, expected, TRUE_STATUS);
  if (!handlerRefused(create) || !hasNoOtherFault || create.code === undefined) return ANSWER_UNCLEAR;
  return wrongAnswer(create, message, expected, stored, inForce, service.notWiped(create));
}

function judgeFreeId({ create, sent, before }: Attempt, { othersHolding }: Account): Outcome | undefined {
  if (create.code !== CODES.conflict || !allAbsent(before) || othersHolding(sent.id).length > 0)
    return undefined;
  return wrongAnswer(create, "An id that holds no record drew a conflict.", "no conflict", before);
}

function judgeSharedId(
  { create, sent, before }: Attempt,
  { othersHolding, history }: Account,
): Outcome | undefined {
  const holders = othersHolding(sent.id);
  if (holders.length === 0 || mayBeStored(before)) return undefined;
  if (create.code !== CODES.conflict)
    return isDone(create) && holders.some((holder) => history.mayPrecede(holder, create)) ? PASS : undefined;
  if (!allAbsent(before)) return STATE_UNSEEN;
  const message = "An id that only another caller holds drew a conflict.";
  return wrongAnswer(create, message, "no conflict", before, shownBy(true, holders[0] as CreateEvent));
}

/** How far back to look for an overlapping create of the same id. */
const MOST_RIVALS = 16;

/** Of two creates of one id that overlap, with no deletion near, one came second and met the other's record. */
function judgeRace(
  clash: (one: Attempt, other: Attempt) => string | undefined,
  expected: string,
): (attempt: Attempt, account: Account) => Outcome | undefined {
  return (attempt, account) => {
    const { history, deletes, service } = account;
    const { create, sent } = attempt;
    for (
      let [rival, left] = [attempt.earlier, MOST_RIVALS];
      rival && left > 0;
      rival = rival.earlier, left--
    ) {
      const other = rival.create;
      const overlaps =
        isDone(other) && history.inOneRecording(other, create) && history.mayPrecede(create, other);
      // One signed request is a replay, which has its own clause, or was recorded twice.
      const message = overlaps && other.signature !== create.signature && clash(rival, attempt);
      if (!message) continue;
      const undeleted = account.noneDuring(
        [other, create],
        deletes.filter(({ id = sent.id }) => id === sent.id),
      );
      if (undeleted)
        return wrongAnswer(
          create,
          message,
          expected,
          undeleted,
          shownBy(true, other),
          service.notWiped(create),
        );
    }
    return undefined;
  };
}

function racers({ attempts }: Account): Attempt[] {
  return attempts.filter(({ create, earlier, before }) => earlier && isDone(create) && !allStored(before));
}

function bothWon({ sent: one }: Attempt, { sent: other }: Attempt): string | undefined {
  return one.content === other.content
    ? undefined
    : "Two overlapping creates of one id, with different content, both succeeded.";
}

function bothNew(one: Attempt, other: Attempt): string | undefined {
  if (one.sent.digest === undefined || one.sent.digest !== other.sent.digest) return undefined;
  const [first, second] = [one, other].map(({ create }) => create.version?.receivedAt);
  const isTwice =
    (one.create.status === 201 && other.create.status === 201) || (!!first && !!second && first !== second);
  return isTwice ? "Two overlapping creates of one envelope were both answered as new." : undefined;
}

/** After a lost reply the first envelope may be stored, so a new encryption invites a conflict. */
function judgeRetry({ sent, earlier, before }: Attempt): Outcome | undefined {
  if (!earlier || earlier.create.effect === "none" || allAbsent(before)) return undefined;
  if (sent.digest === earlier.sent.digest) return PASS;
  return breach({
    message: "The client sent another envelope under an id that it had already used.",
    pointer: REQUEST_BODY,
    alongside: [earlier.create],
    given: [
      ourReading(
        "The contract says how the server answers a changed envelope, and does not forbid sending one.",
      ),
    ],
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
      severity: "medium",
      remedy:
        "Look the id up first, and when the canonical digests match, answer 200 with the stored record untouched.",
      rules: [
        eachCaller.each(
          "server",
          against(isSame),
          amid(judgeReplay, { "after five minutes": isLate, "after a revocation": outlivesConsent }),
        ),
        eachCaller.each("server", racers, judgeRace(bothNew, "HTTP 200 and the same record")),
      ],
    },
    {
      id: "happiness.create.conflict",
      summary: "Other content under a stored id gets 409 `idempotency_conflict`, and a free id does not.",
      sources: [format(17), threats(5)],
      needs: ["history"],
      severity: "high",
      remedy:
        "Compare the digest with the stored one, and answer 409 `idempotency_conflict` only when they differ.",
      rules: [
        eachCaller.each(
          "server",
          against(isOther),
          amid(judgeConflict, {
            "with only its projection changed": ({ sent, before }) =>
              storedIn(before).every(({ content }) => content === sent.content),
          }),
        ),
        eachCaller.each("server", racers, judgeRace(bothWon, describeStatus(409, CODES.conflict))),
        eachCaller.each("server", ({ attempts }) => attempts, judgeFreeId),
      ],
    },
    {
      id: "happiness.create.id-per-caller",
      summary: "Ids are scoped by caller, so two callers may use the same one.",
      sources: [format(17), transport(4)],
      needs: ["history"],
      severity: "medium",
      remedy: "Put the caller in the storage key, as in checkins/CALLER/ID.",
      rules: [eachCaller.each("server", ({ attempts }) => attempts, judgeSharedId)],
    },
    {
      id: "happiness.create.retry-unchanged",
      summary: "A retry sends the same envelope, and does not encrypt again.",
      sources: [format(17)],
      needs: ["history"],
      basis: "inferred",
      severity: "medium",
      remedy: "Keep the prepared envelope and send that on a retry; give new content a new id.",
      rules: [eachCaller.each("client", ({ attempts }) => attempts, judgeRetry)],
    },
  ],
};
