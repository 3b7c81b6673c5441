import type { Party, Topic } from "../../../core/clause.js";
import { ANSWER_UNCLEAR, HEADERS_LOST, REQUEST_BODY_LOST } from "../../../core/gaps.js";
import { breach, violation } from "../../../core/legacy/outcome.js";
import { PASS, undecided, type Outcome } from "../../../core/outcome.js";
import type { Rule } from "../../../core/rule.js";
import { describe, describeStatus } from "../../../core/reading/describe.js";
import { pointerTo } from "../../../core/reading/members.js";
import { recordingOf } from "../../../formats/exchange.js";
import type { PublicEvent } from "../events.js";
import type { Service } from "../state/service.js";
import { eachFailedSignature, eachService, eachSignature, type FailedSignature } from "../scopes.js";
import { feedback, format, privateData, threats, transport } from "../sources.js";
import { pathPart } from "../wire/discovery.js";
import { holdsAddress } from "../wire/record.js";
import { isPublicRoute, needsSignature } from "../wire/routes.js";
import { onSuccess, STATUS } from "./shared.js";

const LAYOUT_UNCONFIRMED = undecided(
  "No signature that the server accepted verifies, so it may use another `ag3nt-req:v1` layout.",
  "Add a capture with a correctly signed request.",
);

function judgeMissing(
  party: Party,
  { event, authentication, signing }: FailedSignature,
): Outcome | undefined {
  const { at, effect, status } = event;
  if (authentication.state !== "unusable") return undefined;
  if (party === "server" && effect !== "done") return status >= 400 && status < 500 ? PASS : ANSWER_UNCLEAR;
  // A recorder that strips these headers strips them everywhere, and the server then seems to accept it all.
  const mayBeStripped =
    !signing.recordingsSigned.has(recordingOf(at)) &&
    (status !== 401 || signing.recordingsServingUnsigned.has(recordingOf(at)));
  if (authentication.masked || mayBeStripped) return HEADERS_LOST;
  return violation({
    message: `The ${party === "client" ? "client sent" : "server served"} a protected request without a usable \`${authentication.header}\`.`,
    pointer: "/request/headers",
    ...(party === "server" && { expected: "a refusal", observed: `HTTP ${status}` }),
  });
}

function judgeMismatch(
  party: Party,
  { event, authentication, signing }: FailedSignature,
): Outcome | undefined {
  const { effect, status } = event;
  // A redirect carries the signature of the first path to the next one.
  if (authentication.state !== "mismatch" || signing.redirected.has(event.signature)) return undefined;
  if (party === "server" && effect !== "done")
    return status === 401 || status === 403 ? PASS : ANSWER_UNCLEAR;
  if (status !== 401 && !signing.layoutIsConfirmed) return LAYOUT_UNCONFIRMED;
  return violation({
    message: `The ${party === "client" ? "client sent" : "server served"} a request whose signature does not verify.`,
    expected: "an Ed25519 signature over the `ag3nt-req:v1` lines, as the public ag3nt client builds them",
    observed: `a signature that fits the path neither with nor without its query, and HTTP ${status}`,
    pointer: "/request/headers/x-agent-sig",
    diagnose: authentication.diagnose,
    confirm: authentication.confirm,
  });
}

function forBothParties(judge: typeof judgeMissing): Rule[] {
  return (["client", "server"] as const).map((party) =>
    eachFailedSignature.always(party, (failure) => judge(party, failure)),
  );
}

function judgePublicFetch(fetch: PublicEvent, facts: Service): Outcome | undefined {
  if (fetch.effect === "done") return PASS;
  if (fetch.status !== 401 && !(fetch.status === 403 && fetch.fromHandler)) return undefined;
  // The contract gives no path for health and privacy, so a guessed one proves nothing.
  const isThatRoute =
    fetch.kind === "aggregate" ||
    fetch.kind === "discovery" ||
    facts.discoveries.some(({ discovery: { locations } }) =>
      locations.some((location) => pathPart(location) === fetch.path),
    ) ||
    facts.fetches.some(({ path, effect }) => path === fetch.path && effect === "done");
  return breach(isThatRoute, {
    message: `The server refused an unsigned read of the public ${fetch.kind} route.`,
    observed: describeStatus(fetch.status, fetch.code),
    pointer: STATUS,
  });
}

export const authentication: Topic = {
  name: "authentication",
  clauses: [
    {
      id: "happiness.auth.required",
      summary: "Writes, feedback and everything under /api/me/ are signed, and are not served otherwise.",
      sources: [transport(2), transport(3), threats(2), feedback(3), feedback(7)],
      needs: ["exchange"],
      verifiesSignatures: true,
      rules: [
        eachSignature.when(
          "client",
          ({ call, authentication }) =>
            authentication.state !== "unusable" &&
            !!call.exchange &&
            needsSignature(call.route, call.exchange),
          () => PASS,
        ),
        ...forBothParties(judgeMissing),
      ],
    },
    {
      id: "happiness.auth.signature",
      summary: "A request's `ag3nt-req:v1` signature verifies over its method, path, body and nonce.",
      sources: [transport(2), threats(2), feedback(3)],
      needs: ["exchange"],
      verifiesSignatures: true,
      rules: [
        eachSignature.when(
          "client",
          ({ authentication }) => authentication.state === "verified",
          () => PASS,
        ),
        eachSignature.when(
          "client",
          ({ authentication }) => authentication.state === "unchecked",
          () => REQUEST_BODY_LOST,
        ),
        ...forBothParties(judgeMismatch),
      ],
    },
    {
      id: "happiness.auth.caller",
      summary: "The signer's address is the only account: a reply that names a caller names that one.",
      sources: [transport(2), format(17), privateData(5)],
      needs: ["exchange"],
      rules: [
        onSuccess(["create", "consent", "list", "export", "delete", "delete-all"], (call) => {
          const named = (call.page?.frame ?? call.members).filter(
            ({ name, value }) => name === "caller" && typeof value === "string",
          );
          if (call.caller === undefined || named.length === 0) return undefined;
          const other = named.find(({ value }) => value !== call.caller);
          if (!other) return PASS;
          return violation({
            message: "A reply names another caller than the one who signed the request.",
            expected: call.caller,
            observed: holdsAddress(other) ? other.value : describe(other.value),
            pointer: pointerTo(other),
          });
        }),
      ],
    },
    {
      id: "happiness.auth.public-routes",
      summary:
        "Health, discovery, the privacy text and the weekly aggregate can be read without a signature.",
      sources: [transport(3)],
      needs: ["exchange"],
      rules: [
        eachService.each(
          "server",
          ({ fetches }) => fetches.filter(({ wasSigned, kind }) => !wasSigned && isPublicRoute(kind)),
          judgePublicFetch,
        ),
      ],
    },
  ],
};
