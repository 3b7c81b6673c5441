import type { Topic } from "../../../core/clause.js";
import { STATE_UNSEEN } from "../../../core/gaps.js";
import { breach, warning } from "../../../core/legacy/outcome.js";
import { PASS, type Outcome } from "../../../core/outcome.js";
import { REQUEST_BODY } from "../../../core/reading/content.js";
import { isObject } from "../../../core/reading/members.js";
import { projectionOf } from "../constructions/projection.js";
import { isUlid, ulidTime } from "../constructions/ulid.js";
import type { Attempt, CallerHistory } from "../state/caller-history.js";
import { surely } from "../state/consent-states.js";
import { allAbsent, wasDeleted } from "../state/record-states.js";
import { validate as isCheckin } from "../schemas/checkin.schema.js";
import { eachCaller } from "../scopes.js";
import { claim, consent, threats } from "../sources.js";
import { onPlaintext } from "./checkin.js";
import { ID_WINDOW_MS } from "./id-time.js";

const PROJECTION = `${REQUEST_BODY}/projection`;

const TIME_IN_NONCE = /^\d{13}(?=\.)/;

/**
 * Whether the envelope dates from after the caller came into view, so that it is no retry of an unseen request.
 * An id is on the client's clock, which may be minutes off. So is the time that clients put in their nonces by habit.
 */
function wasMadeInView({ create, sent }: Attempt, history: CallerHistory): boolean | undefined {
  if (history.service.complete) return true;
  if (!isUlid(sent.id)) return undefined;
  const [made, first] = [ulidTime(sent.id), history.firstCallBeside(create)];
  const stamp = Number(TIME_IN_NONCE.exec(first.nonce ?? "")?.[0]);
  if (stamp) return made > stamp;
  const { start, end } = first.date === undefined ? first : history.service.timeline.onServer(first);
  if (made > end + ID_WINDOW_MS) return true;
  return made < start - ID_WINDOW_MS ? false : undefined;
}

/** A replay lawfully keeps its projection after a revocation, so only a check-in that is new is judged. */
function judgeConsented(attempt: Attempt, history: CallerHistory): Outcome | undefined {
  const { create, before } = attempt;
  const isFresh = history.isFresh(attempt);
  if (
    before.some(({ state }) => typeof state === "object") ||
    (create.effect === "done" && !isFresh && !allAbsent(before))
  )
    return undefined;
  const possible = history.consent.possibleDuring(
    create.end < Infinity ? create : { ...create, end: create.start },
  );
  if (possible.some(({ state }) => state !== "unknown" && state.enabled)) return PASS;
  if (!surely(false, possible)) return STATE_UNSEEN;
  const isNew = wasMadeInView(attempt, history) ?? (history.isSurelyNew(attempt) && !wasDeleted(before));
  return breach(isNew && !history.followsUnreadCreate(create), {
    message: "A new check-in carries a projection although its caller's consent is off.",
    expected: "`projection` null",
    pointer: PROJECTION,
    alongside: possible.map(({ event }) => event),
    assumes: true,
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
      rules: [
        onPlaintext(
          (fields, { projection: sent }) => {
            if (!isCheckin(fields) || !isObject(sent)) return undefined;
            const isDerived = Object.entries(projectionOf(fields)).every(
              ([name, value]) => sent[name] === value,
            );
            return isDerived
              ? PASS
              : warning({
                  message: "A projection does not match the check-in that it came with.",
                  pointer: PROJECTION,
                });
          },
          ({ projection: sent }) => isObject(sent),
        ),
      ],
    },
  ],
};
