// Helpers that several rule files use.
import type { Member } from "../../../base/members.js";
import {
  EXACT_BYTES,
  ourReading,
  REPLY_BODY_LOST,
  REQUEST_BODY_LOST,
  undeclared,
  type Claim,
  type Flaw,
  type Inspection,
  type Outcome,
  type Rule,
} from "../../../contract.js";
import type { HappinessProfile } from "../../../settings/profile.schema.js";
import { REQUEST_BODY } from "../../common/reading/content.js";
import type { PublicEvent } from "../events.js";
import { eachCall } from "../scopes.js";
import type { Call } from "../wire/call.js";
import type { Route } from "../wire/routes.js";

export const BY_WORDING = ourReading("This is judged by the wording of the reply.");
export const PLATFORM_MAY_REFUSE = ourReading(
  "The refusal lacks the handler's links, so it may be the platform's, for a reason that the capture does not show.",
);

export const NOT_FROM_GATEWAY = undeclared({
  statement: "This reply is the service's own, although it has none of the handler's links.",
  otherwise: "A gateway answered in its place, as with a login, an error page or a notice of maintenance.",
  remedy: "Record or probe behind any gateway.",
});

/** Selects the calls that have a request, as a bare reply does not. */
export function requests(call: Call): Call | undefined {
  return (call.exchange ?? call.request.root) ? call : undefined;
}

/** Without a signature that proves the body, any flaw in it may be the recorder's. */
export function asSent({ requestBytes }: Call, flaw: Flaw | undefined): Flaw | undefined {
  return flaw && { ...flaw, given: [...(flaw.given ?? []), requestBytes] };
}

export function inspectBody(call: Call, inspect: (root: Member) => Flaw | undefined): Inspection {
  const { request, exchange } = call;
  if (request.root) return asSent(call, inspect(request.root));
  // Without any header, nothing shows whether there was a body.
  if (request.state === "lost" || (request.text === "" && exchange?.headers.size === 0))
    return REQUEST_BODY_LOST;
  return {
    what: request.text === "" ? "a request without its body" : "a body that is not JSON",
    pointer: REQUEST_BODY,
    given: [call.requestBytes],
  };
}

/** A server rule on the successful replies of some routes. A reply that is not JSON is another clause's finding. */
export function onSuccess(routes: readonly Route[], check: (call: Call) => Outcome | undefined): Rule {
  return eachCall.on(...routes).when(
    "server",
    (call) => call.succeeded && call.reply.state !== "invalid",
    (call) => (call.reply.root ? check(call) : REPLY_BODY_LOST),
  );
}

export function wasServed({ path }: PublicEvent, fetches: readonly PublicEvent[]): boolean {
  return fetches.some((each) => each.path === path && each.effect === "done");
}

/** What a refused public read rests on. A proxy that wants a login turns some away, and not in the service's words. */
export function unlessProxys(fetch: PublicEvent, fetches: readonly PublicEvent[]): Claim | false {
  if (fetch.mayBeFromGateway) return NOT_FROM_GATEWAY;
  return (
    fetch.status === 401 && !fetch.code && !fetch.fromHandler && wasServed(fetch, fetches) && EXACT_BYTES
  );
}

const CLIENT_UNKNOWN = ourReading(
  "This duty binds only the reference client, and no profile says that this is that client.",
);

/** What a breach of the reference client's duty rests on. */
export function referenceOnly(profile: HappinessProfile): Claim | undefined {
  return isReferenceClient(profile) ? undefined : CLIENT_UNKNOWN;
}

/** Duties of the reference client bind only that program, and the example and canary built on it. */
export function isReferenceClient({ client }: HappinessProfile): boolean {
  return client !== undefined && client !== "other";
}
