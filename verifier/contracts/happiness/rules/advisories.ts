// Weaknesses that remain when the contract is kept: withdrawals that fail or do not last, and signatures that prove little.
// A report may travel further than its capture, so no advisory shows a value, a length or a count of answers.
import { countLeading } from "../../../base/sorted.js";
import {
  breach,
  isDone,
  type Claim,
  type Exchange,
  type Occasion,
  type Outcome,
  type Rule,
} from "../../../contract.js";
import { startsWithWeakPoint } from "../../../crypto/ed25519-checks.js";
import { fromAnyBase64 } from "../../../crypto/encodings.js";
import { REPLY_BODY, REQUEST_URL, STATUS } from "../../common/reading/content.js";
import type { Topic } from "../../common/topic.js";
import type { HappinessEvent } from "../events.js";
import { eachCaller, eachSignature } from "../scopes.js";
import { consent, format, privateData, threats, transport } from "../sources.js";
import type { Account, Attempt } from "../state/account.js";
import { isGateRefusal } from "../state/gate.js";
import { allAbsent, deletionsIn } from "../state/records.js";
import { CODES, needsSignature } from "../wire/routes.js";
import type { Authentication } from "../wire/signature.js";
import { LEAK_ADVISORIES } from "./advisories-leaks.js";

/** Only a preview list may lawfully keep callers from their own data. */
function* refusedWithdrawals({ consents, pages, deletes }: Account): Generator<HappinessEvent> {
  yield* consents.filter((write) => isGateRefusal(write) && write.result?.enabled === false);
  for (const calls of [pages, deletes])
    yield* calls.filter(({ status, code }) => status === 403 && code === CODES.previewDenied);
}

function judgeReturn({ create, sent, before, earlier }: Attempt): Outcome | undefined {
  if (!isDone(create) || earlier?.sent.content !== sent.content) return undefined;
  if (earlier.create.effect === "none" || !allAbsent(before) || deletionsIn(before).length === 0)
    return undefined;
  return breach({
    message: "A deleted check-in was accepted again when its envelope was sent once more.",
    pointer: STATUS,
    alongside: [earlier.create],
    given: [before],
  });
}

/** Each consent whose revision is no higher than the last one before a delete-all. */
function* restarts({
  consents,
  wipes: all,
  history,
}: Account): Generator<Occasion & { readonly given: Claim[] }> {
  const wipes = all.filter(isDone);
  const writes =
    wipes.length > 0 ? consents.filter((write) => isDone(write) && write.result?.revision !== undefined) : [];
  for (const [index, write] of writes.entries()) {
    const last = writes[index - 1];
    if (!last || (write.result?.revision ?? 0) > (last.result?.revision ?? 0)) continue;
    const wipe = wipes[countLeading(wipes, (each) => history.elapsed(each, write).value > 0) - 1];
    const [first, second] = wipe ? [history.before(last, wipe), history.before(wipe, write)] : [];
    if (first && second) yield { ...write, given: [first, second] };
  }
}

type Verified = Extract<Authentication, { state: "verified" }>;

/** A public route answers whatever the signature, so its success shows nothing. */
function onAccepted(
  applies: (signature: Verified) => boolean,
  advise: (exchange: Exchange) => Outcome,
): Rule {
  return eachSignature.always("server", ({ authentication, call: { succeeded, route, exchange } }) => {
    if (authentication.state !== "verified" || !applies(authentication)) return undefined;
    return succeeded && exchange && needsSignature(route, exchange) ? advise(exchange) : undefined;
  });
}

function adviseOnWeak({ headers }: Exchange): Outcome {
  const publicKey = fromAnyBase64(headers.get("x-agent-pub")?.trim() ?? "");
  return publicKey && startsWithWeakPoint(publicKey)
    ? breach({
        message: "The server accepted a degenerate key, for which anyone can sign.",
        pointer: "/request/headers/x-agent-pub",
      })
    : breach({
        message: "The server accepted a signature in a form that a strict verifier refuses.",
        pointer: "/request/headers/x-agent-sig",
      });
}

export const advisories: Topic = {
  name: "advisories",
  clauses: [
    ...LEAK_ADVISORIES,
    {
      id: "happiness.advisory.gate-blocks-opt-out",
      summary:
        "With intake off an agent cannot revoke consent, and one left off a preview list cannot read or delete its data.",
      severity: "medium",
      remedy: "Let revocations, reads and deletions through every gate.",
      sources: [transport(5), transport(6), consent(7)],
      needs: ["exchange"],
      basis: "advisory",
      rules: [
        eachCaller.each("server", refusedWithdrawals, ({ kind }) =>
          breach({
            message:
              kind === "consent"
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
      severity: "medium",
      remedy: "Remember each deleted id, and refuse it, until it is too old to be accepted as new.",
      sources: [privateData(3), format(4), format(17)],
      needs: ["history"],
      basis: "advisory",
      rules: [eachCaller.each("server", ({ attempts }) => attempts, judgeReturn)],
    },
    {
      id: "happiness.advisory.revision-restarts",
      summary: "A delete-all forgets the consent revision, so a stale opt-in can match it again.",
      severity: "low",
      remedy: "Keep the last revision through a delete-all, or start each new count from the clock.",
      sources: [privateData(4), consent(3)],
      needs: ["history"],
      basis: "advisory",
      rules: [
        eachCaller.each("server", restarts, ({ given }) =>
          breach({
            message: "Consent revisions started over after a delete-all.",
            pointer: REPLY_BODY,
            given,
          }),
        ),
      ],
    },
    {
      id: "happiness.advisory.query-unsigned",
      summary: "A signature over the path alone lets `after` and `limit` be changed on the way.",
      severity: "low",
      remedy: "Sign the path with its query, and accept no other form.",
      sources: [transport(2)],
      needs: ["exchange"],
      basis: "advisory",
      rules: [
        onAccepted(
          ({ coversQuery }) => !coversQuery,
          () =>
            breach({
              message: "The server accepted a request whose signature leaves out its query.",
              pointer: REQUEST_URL,
            }),
        ),
      ],
    },
    {
      id: "happiness.advisory.weak-signature",
      summary:
        "A lax Ed25519 verifier takes small-order keys, for which anyone can sign, and altered copies of a signature.",
      severity: "medium",
      remedy: "Verify as libsodium does: refuse small-order points and encodings that are not canonical.",
      sources: [transport(2), threats(2)],
      needs: ["exchange"],
      basis: "advisory",
      rules: [onAccepted(({ weak }) => weak, adviseOnWeak)],
    },
  ],
};
