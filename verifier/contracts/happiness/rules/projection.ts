import { isObject, type JsonObject } from "../../../base/members.js";
import { breach, isDone, ourReading, PASS, type Outcome } from "../../../contract.js";
import { REQUEST_BODY } from "../../common/reading/content.js";
import type { Topic } from "../../common/topic.js";
import { STATE_UNSEEN } from "../../common/undecided.js";
import { projectionOf } from "../constructions/projection.js";
import { isUlid, ulidTime } from "../constructions/ulid.js";
import type { Unsealed } from "../decoding/unseal.js";
import type { HappinessEvent } from "../events.js";
import { validate as isCheckin } from "../schemas/checkin.schema.js";
import { eachCaller } from "../scopes.js";
import { claim, consent, threats } from "../sources.js";
import type { Account, Attempt } from "../state/account.js";
import { surely } from "../state/consents.js";
import { allAbsent, deletionsIn, mayBeStored } from "../state/records.js";
import { onPlaintext } from "./checkin.js";
import { ID_WINDOW_MS } from "./id-time.js";

const PROJECTION = `${REQUEST_BODY}/projection`;

const MAY_BE_RETRY = ourReading("A retry keeps the projection that it first had, and this may be one.");
const SELF_REPORT = ourReading(
  "The contract gives no thresholds for the bands, and calls a projection a self-report.",
);
const TIME_IN_NONCE = /^\d{13}(?=\.)/;

/** An id and a nonce this close were made for one request, with no time for another attempt between. */
const ONE_BREATH_MS = 20;

function stampOf({ nonce = "" }: HappinessEvent): number {
  return Number(TIME_IN_NONCE.exec(nonce)?.[0]);
}

/**
 * Whether the envelope dates from after the caller came into view, so that it is no retry of an unseen request.
 * An id is on the client's clock, which may be minutes off. So is the time that clients put in their nonces by habit.
 */
function wasMadeInView({ create, sent }: Attempt, account: Account): boolean | undefined {
  if (account.history.allTraffic(create)) return true;
  if (!isUlid(sent.id)) return undefined;
  const [made, first] = [ulidTime(sent.id), account.firstBeside(create)];
  const stamp = stampOf(first);
  if (stamp) return made > stamp;
  const { earliest, latest } = account.service.timeOf(first).value;
  if (made > latest + ID_WINDOW_MS) return true;
  return made < earliest - ID_WINDOW_MS ? false : undefined;
}

/** A replay lawfully keeps its projection after a revocation, so only a check-in that is new is judged. */
function judgeConsented(attempt: Attempt, account: Account): Outcome | undefined {
  const { create, sent, before } = attempt;
  if (mayBeStored(before) || (isDone(create) && !account.isFresh(attempt) && !allAbsent(before)))
    return undefined;
  const inForce = account.consent.metBy(attempt);
  if (inForce.value.some(({ state }) => state !== "unknown" && state.enabled)) return PASS;
  if (!surely(false, inForce)) return STATE_UNSEEN;
  const isNew =
    wasMadeInView(attempt, account) ?? (account.madeRecord(attempt) && deletionsIn(before).length === 0);
  const isJustMade = isUlid(sent.id) && Math.abs(stampOf(create) - ulidTime(sent.id)) <= ONE_BREATH_MS;
  return breach({
    message: "A new check-in carries a projection although its caller's consent is off.",
    expected: "`projection` null",
    pointer: PROJECTION,
    isSurplus: true,
    given: [inForce, !(isNew && isJustMade) && ((isNew && account.isFirstAttempt(attempt)) || MAY_BE_RETRY)],
  });
}

function judgeDerived(fields: JsonObject, { projection: sent }: Unsealed): Outcome | undefined {
  if (!isCheckin(fields) || !isObject(sent)) return undefined;
  const [name] = Object.entries(projectionOf(fields)).find(([each, value]) => sent[each] !== value) ?? [];
  if (name === undefined) return PASS;
  return breach({
    message: `A projection's \`${name}\` does not match the check-in that it came with.`,
    // The rule, since the check-in's own values are private.
    expected:
      name === "rework_band"
        ? "none for a `rework_count` of 0, once for 1, and repeated for more"
        : "the check-in's own value",
    pointer: `${PROJECTION}/${name}`,
    given: [SELF_REPORT],
  });
}

export const projection: Topic = {
  name: "projection",
  clauses: [
    {
      id: "happiness.projection.consent",
      summary: "A new check-in carries a projection only while its caller's consent is on.",
      sources: [consent(4), claim(2)],
      needs: ["history"],
      severity: "high",
      remedy:
        "Send `projection` as null until an opt-in has succeeded, and again after any revocation or delete-all.",
      readings: [
        "A projection after a revocation may be the retry of a request that the capture lacks. It is a violation if its id is later than the caller's first exchange, going by the time in that exchange's nonce. Where the nonce has no time, it is one if the reply shows the record to be new, or if the id is over 5 minutes later.",
      ],
      rules: [
        eachCaller.each(
          "client",
          ({ attempts }) => attempts.filter(({ sent, earlier }) => sent.hasProjection && !earlier),
          judgeConsented,
        ),
      ],
    },
    {
      id: "happiness.projection.derived",
      summary: "A projection matches its check-in. We read the bands as no rework, one, and two or more.",
      sources: [consent(6), threats(10)],
      needs: ["keys"],
      basis: "inferred",
      severity: "medium",
      remedy: "Compute the projection from the same check-in object that you encrypt.",
      rules: [onPlaintext(judgeDerived, ({ projection: sent }) => isObject(sent))],
    },
  ],
};
