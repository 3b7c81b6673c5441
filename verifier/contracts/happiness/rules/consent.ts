import { holdsText, isObject, pointerTo, type Member } from "../../../base/members.js";
import { timeOf } from "../../../base/time.js";
import {
  breach,
  EXACT_BYTES,
  inputRule,
  PASS,
  type BreachDetails,
  type Flaw,
  type Outcome,
} from "../../../contract.js";
import { REPLY_BODY } from "../../common/reading/content.js";
import { schemaFlaws, worstFlaw } from "../../common/reading/schema-flaw.js";
import type { Topic } from "../../common/topic.js";
import { STATE_UNSEEN, unlocated } from "../../common/undecided.js";
import { keepsRevision, type ConsentEvent } from "../events.js";
import { validate as isConsentRequest } from "../schemas/consent-request.schema.js";
import { eachCall, eachCaller } from "../scopes.js";
import { consent as source } from "../sources.js";
import type { Account } from "../state/account.js";
import { consentsIn, surely } from "../state/consents.js";
import type { Call } from "../wire/call.js";
import { BY_WORDING, inspectBody, onSuccess, requests } from "./shared.js";

const CAVEAT = /retract|recall|already|cached|copie[sd]|fetched|irrevers|take back|withdraw|undo/i;

function requestFlaw(root: Member): Flaw | undefined {
  const expected = isObject(root.value) ? root.value["expected_revision"] : undefined;
  const isOdd = typeof expected === "number" && !(Number.isInteger(expected) && expected >= 0);
  const odd = {
    what: "an `expected_revision` that is no whole number from 0",
    pointer: `${pointerTo(root)}/expected_revision`,
    inferred: true,
  };
  return worstFlaw([
    ...schemaFlaws(isConsentRequest, root, { noun: "a consent change" }),
    isOdd ? odd : undefined,
  ]);
}

function notRaised(
  expected: number | undefined,
  revision: number | undefined,
  pointer: string,
): BreachDetails {
  const message = "A consent change did not raise the revision.";
  return { message, expected: `above ${expected}`, observed: `${revision}`, pointer };
}

/** A revocation is retried to finish its cleanup, and then finds nothing to change. */
function judgeKeptRevision(write: ConsentEvent, { consent }: Account): Outcome | undefined {
  const inForce = consent.during(write);
  if (!consentsIn(inForce)) return STATE_UNSEEN;
  if (!surely(true, inForce)) return undefined;
  return breach({
    ...notRaised(write.expected, write.result?.revision, write.revisionPointer),
    given: [inForce],
  });
}

function judgeReply({ consent, request, members }: Call): Outcome | undefined {
  const asked = request.root?.value;
  const { enabled, revision } = consent ?? {};
  if (!revision) {
    const mayBeThere = members.some(
      ({ value }) =>
        timeOf(value) === undefined && /^\d+$/.test(typeof value === "object" ? "" : String(value)),
    );
    return mayBeThere
      ? unlocated("The new consent revision")
      : breach({ message: "A consent reply has no revision.", pointer: REPLY_BODY });
  }
  if (isConsentRequest(asked) && revision.value <= asked.expected_revision) {
    const mayBeRepeat = !asked.enabled && !enabled?.value && revision.value === asked.expected_revision;
    if (mayBeRepeat) return undefined;
    return breach(notRaised(asked.expected_revision, revision.value, pointerTo(revision.member)));
  }
  if (isConsentRequest(asked) && enabled && enabled.value !== asked.enabled) {
    return breach({
      message: "A consent reply shows the opposite of what was asked.",
      remedy: "Store the request's `enabled`, and answer from the record as it is after the write.",
      pointer: pointerTo(enabled),
    });
  }
  if (members.some(({ value }) => timeOf(value) !== undefined)) return PASS;
  const mayBeThere = members.some(
    ({ value }) =>
      typeof value !== "object" && /\d{4}/.test(String(value)) && !String(value).startsWith("agnt1"),
  );
  // A sanitiser may have put any word for the time.
  const hasStandIn = members.filter(holdsText).some(({ name }) => /effective|time|_at$/i.test(name));
  return mayBeThere
    ? unlocated("The effective time of a consent change")
    : breach({
        message: "A consent reply has no effective time.",
        pointer: REPLY_BODY,
        given: [hasStandIn && EXACT_BYTES],
      });
}

function judgeCaveat({ members }: Call): Outcome {
  if (
    members
      .filter(holdsText)
      .some(({ name, value }) => value.includes(" ") && (CAVEAT.test(value) || /revocation/i.test(name)))
  )
    return PASS;
  return breach({
    given: [BY_WORDING],
    message: "The reply does not seem to warn that a fetched aggregate cannot be taken back.",
    pointer: REPLY_BODY,
  });
}

export const consent: Topic = {
  name: "consent",
  clauses: [
    {
      id: "happiness.consent.request",
      summary: "A consent change has its marker, a boolean `enabled` and an `expected_revision`.",
      sources: [source(1), source(2)],
      needs: ["exchange"],
      severity: "medium",
      remedy: {
        client:
          "Send the consent marker as `v`, `enabled` as a boolean, and the revision that you last read.",
        server: "Validate all three members before changing consent, and answer 400 otherwise.",
      },
      rules: inputRule(eachCall.on("consent"), requests, (call) => inspectBody(call, requestFlaw)),
    },
    {
      id: "happiness.consent.reply",
      summary: "A successful consent change returns a higher revision, and the time when it took effect.",
      sources: [source(3)],
      needs: ["exchange"],
      severity: "medium",
      remedy: "Raise the revision on every change, and return it with the server's time.",
      readings: [
        "Every change must raise the revision, except a revocation while consent may already be off. That may be the retry that finishes a cleanup.",
      ],
      rules: [
        onSuccess(["consent"], judgeReply),
        eachCaller.each("server", ({ consents }) => consents.filter(keepsRevision), judgeKeptRevision),
      ],
    },
    {
      id: "happiness.consent.caveat",
      summary:
        "The opt-in reply and the public privacy text warn that a fetched aggregate stays out. This is judged by wording.",
      sources: [source(13), "/revocation_caveat"],
      needs: ["exchange"],
      basis: "inferred",
      severity: "low",
      remedy:
        "Add a sentence that says that revoking cannot take back an aggregate that someone already has.",
      rules: [
        onSuccess(["consent", "privacy"], (call) =>
          call.consent?.enabled?.value === false ? undefined : judgeCaveat(call),
        ),
      ],
    },
  ],
};
