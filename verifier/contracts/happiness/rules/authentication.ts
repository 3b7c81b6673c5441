import { pointerTo } from "../../../base/members.js";
import {
  ANSWER_UNCLEAR,
  breach,
  EXACT_BYTES,
  GUARDED,
  ourReading,
  PASS,
  REQUEST_BODY_LOST,
  RIGHT_ELSEWHERE,
  undecided,
  type Outcome,
  type Party,
  type Rule,
} from "../../../contract.js";
import { STATUS } from "../../common/reading/content.js";
import { describe, describeStatus } from "../../common/reading/describe.js";
import type { Topic } from "../../common/topic.js";
import { HEADERS_LOST } from "../../common/undecided.js";
import { eachSigning, type Signing } from "../decoding/signings.js";
import type { PublicEvent } from "../events.js";
import { eachService, eachSignature } from "../scopes.js";
import { feedback, format, privateData, threats, transport } from "../sources.js";
import type { Service } from "../state/service.js";
import { TOO_FEW } from "../wire/aggregate.js";
import { pathPart } from "../wire/discovery.js";
import { holdsAddress } from "../wire/record.js";
import { isPublicRoute, needsSignature } from "../wire/routes.js";
import { onSuccess, unlessProxys, wasServed } from "./shared.js";

const LAYOUT_UNCONFIRMED = undecided(
  "No signature that the server accepted verifies, so it may use another `ag3nt-req:v1` layout.",
  "Add a capture with a correctly signed request.",
);

const PATH_GUESSED = ourReading(
  "The contract gives no path for this route, so the path may be another route's.",
);
/** The contract gives no status for a missing signature, and feedback hides a report with a 404. */
const REFUSALS = [400, 401, 403, 404];

function blame(party: Party, request: string): string {
  return `The ${party === "client" ? "client sent" : "server served"} ${request}.`;
}

function judgeMissing(
  party: Party,
  { authentication, standing, succeeded, status, isException, diagnose }: Signing,
): Outcome | undefined {
  if (authentication.state !== "unusable") return undefined;
  if (standing === "lost") return HEADERS_LOST;
  if (party === "server" && !succeeded) return REFUSALS.includes(status) ? GUARDED : ANSWER_UNCLEAR;
  const { header } = authentication;
  return breach({
    message: blame(party, `a protected request without a usable \`${header}\``),
    pointer: `/request/headers/${header}`,
    given: [!authentication.request && !isException && EXACT_BYTES],
    diagnose,
    ...(party === "server" && { expected: "a refusal", observed: `HTTP ${status}` }),
  });
}

function judgeMismatch(party: Party, signing: Signing): Outcome | undefined {
  const { authentication, standing, succeeded, status, isException, diagnose } = signing;
  if (authentication.state === "unusable") return undefined;
  if (standing === "fits" || standing === "lost")
    return party === "server" ? undefined : standing === "fits" ? PASS : REQUEST_BODY_LOST;
  if (party === "server" && !succeeded) return status === 401 || status === 403 ? GUARDED : ANSWER_UNCLEAR;
  if (standing === "layout-unknown") return LAYOUT_UNCONFIRMED;
  const { credentials, transcripts } = authentication;
  return breach({
    message: blame(party, "a request whose signature does not verify"),
    expected: "an Ed25519 signature over the `ag3nt-req:v1` lines, as the public ag3nt client builds them",
    observed: `a signature that fits the path neither with nor without its query, and HTTP ${status}`,
    pointer: "/request/headers/x-agent-sig",
    given: [!isException && EXACT_BYTES],
    diagnose,
    confirm: (reference) =>
      !transcripts.some((each) =>
        reference.ed25519Verify(credentials.publicKey, each, credentials.signature),
      ),
  });
}

function forBothParties(judge: typeof judgeMissing): Rule[] {
  return (["client", "server"] as const).map((party) =>
    eachSigning.always(party, (signing) => judge(party, signing)),
  );
}

function judgePublicFetch(fetch: PublicEvent, { discoveries, fetches }: Service): Outcome | undefined {
  if (fetch.effect === "done") return PASS;
  if (fetch.status !== 401 && !(fetch.status === 403 && fetch.fromHandler)) return undefined;
  // That is no demand for a signature, and has a clause of its own.
  if (TOO_FEW.test(fetch.code ?? "")) return undefined;
  // The contract gives no path for health and privacy, so a guessed one proves nothing.
  const isThatRoute =
    fetch.kind === "aggregate" ||
    fetch.kind === "discovery" ||
    discoveries.some(({ discovery: { locations } }) =>
      locations.some((location) => pathPart(location) === fetch.path),
    ) ||
    wasServed(fetch, fetches);
  return breach({
    given: [!isThatRoute && PATH_GUESSED, unlessProxys(fetch, fetches)],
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
      severity: { client: "medium", server: "high" },
      remedy: {
        client:
          "Send `x-agent-pub`, `x-agent-nonce` and `x-agent-sig` with every write, report and /api/me/ request.",
        server:
          "Answer 401 before the handler runs when a protected request lacks any of the three signature headers.",
      },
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
      severity: { client: "medium", server: "high" },
      remedy: {
        client: "Sign the five lines over the very bytes that you send; wireproof inspect shows each step.",
        server:
          "Verify the signature over the raw body bytes before the handler runs, and answer 401 when it fails.",
      },
      readings: [
        "A signature may cover the path with or without its query. It may also cover a gateway's prefix, whether that is in the recorded URL or in a header such as `X-Forwarded-Prefix` or `X-Original-URI`.",
      ],
      rules: [
        eachSignature.when(
          "client",
          ({ authentication }) => authentication.state === "verified" && !authentication.undone,
          () => PASS,
        ),
        ...forBothParties(judgeMismatch),
      ],
    },
    {
      id: "happiness.auth.caller",
      summary: "The signer's address is the only account: a reply that names a caller names that one.",
      sources: [transport(2), format(17), privateData(5)],
      needs: ["exchange"],
      severity: "high",
      remedy: "Take the account from the verified signing key alone, never from a body, query or cache.",
      rules: [
        onSuccess(["create", "consent", "list", "export", "delete", "delete-all"], (call) => {
          const named = (call.page?.frame ?? call.members).filter(
            ({ name, value }) => name === "caller" && typeof value === "string",
          );
          if (call.caller === undefined || named.length === 0) return undefined;
          const other = named.find(({ value }) => value !== call.caller);
          if (!other) return PASS;
          return breach({
            message: "A reply names another caller than the one who signed the request.",
            expected: call.caller,
            observed: holdsAddress(other) ? other.value : describe(other.value),
            pointer: pointerTo(other),
            // A sanitiser may put anything in the place of every address, but for another address.
            given: [!holdsAddress(other) && RIGHT_ELSEWHERE],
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
      severity: "medium",
      remedy: "Exempt health, discovery, privacy and the weekly aggregate from the signature check.",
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
