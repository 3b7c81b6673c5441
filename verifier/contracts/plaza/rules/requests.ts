import type { Topic } from "../../../core/clause.js";
import { inputRule, type Flaw, type Submission } from "../../../core/input-rule.js";
import { violation } from "../../../core/legacy/outcome.js";
import { PASS, type Outcome } from "../../../core/outcome.js";
import { isLoopback } from "../../../core/router.js";
import type { Exchange } from "../../../formats/exchange.js";
import { REQUEST_BODY } from "../../../core/reading/content.js";
import { membersOf, pointerTo, type JsonObject, type Member } from "../../../core/reading/members.js";
import { ENDPOINT, ORIGIN, PROTOCOL, SUITE } from "../constructions/constants.js";
import { eachCall } from "../scopes.js";
import { CODES } from "../wire/answer.js";
import type { Call } from "../wire/call.js";
import { isOperation } from "../wire/operations.js";
import { mayHoldStrayMember } from "../wire/schema-errors.js";
import { artifactRule } from "./artifacts.js";
import { show } from "./shared.js";

export const LEGACY_NAME = /automation/i;

function privateRequests(call: Call): Call | undefined {
  return call.isPrivate && call.body ? call : undefined;
}

function judgeEndpoint({ method, origin, path }: Exchange): Outcome {
  const pointer = "/request/url";
  if (method !== "POST")
    return violation({ message: "A private operation was not sent by POST.", pointer: "/request/method" });
  // Another deployment may have its own path, or sit behind a proxy that ends TLS.
  if (origin !== ORIGIN && (isLoopback(origin) || new URL(origin).host !== new URL(ORIGIN).host)) return PASS;
  if (origin !== ORIGIN) return violation({ message: "A private operation was sent without TLS.", pointer });
  return path === ENDPOINT
    ? PASS
    : violation({ message: "A private operation went to another path.", expected: ENDPOINT, pointer });
}

function constantFlaw(
  member: Member<JsonObject>,
  { exchange, profile }: Call,
  noun: string,
): Flaw | undefined {
  const { protocol, suite, origin } = member.value;
  if (protocol === PROTOCOL && suite === SUITE && origin === ORIGIN) return undefined;
  const lawful = {
    protocol: [PROTOCOL],
    suite: [SUITE],
    origin: [profile.origin ?? ORIGIN, ORIGIN, exchange?.origin, ...(profile.origins ?? [])],
  };
  for (const [name, values] of Object.entries(lawful)) {
    const value = member.value[name];
    if (typeof value !== "string" || values.includes(value)) continue;
    // Behind a proxy, or in a bare document, a test deployment's own origin looks like a wrong one.
    const mayBeItsOwn =
      name === "origin" &&
      profile.origin === undefined &&
      (!exchange || (isLoopback(exchange.origin) && isLoopback(value)));
    return {
      what: `${noun} that names another \`${name}\``,
      pointer: `${pointerTo(member)}/${name}`,
      expected: `"${values[0]}"`,
      observed: name === "origin" && URL.canParse(value) ? `"${new URL(value).origin}"` : show(value),
      inferred: mayBeItsOwn,
    };
  }
  return undefined;
}

function legacyMemberIn(call: Call): Member | undefined {
  return call.body && mayHoldStrayMember(call)
    ? membersOf(call.body).find(({ name, parent }) => parent && LEGACY_NAME.test(name))
    : undefined;
}

/** The contract does not list the legacy members, so the relay's own error identifies them too. */
function legacyFlaw(call: Call): Flaw | undefined {
  const member = legacyMemberIn(call);
  if (!member && call.code !== CODES.legacyFields) return undefined;
  return {
    what: "a private operation with a legacy automation member",
    pointer: member ? pointerTo(member) : REQUEST_BODY,
  };
}

/** Such a member breaks the schema too, so another code is no fault, and no proof of this guard. */
function legacySubmission(call: Call): (Submission & { flaw: Flaw | undefined }) | undefined {
  const { at, caller, handling, code } = call;
  const isOtherRefusal = handling === "refused" && code !== CODES.legacyFields;
  return (
    privateRequests(call) && {
      at,
      caller,
      handling: isOtherRefusal ? "unclear" : handling,
      flaw: legacyFlaw(call),
    }
  );
}

export const requests: Topic = {
  name: "requests",
  clauses: [
    {
      id: "plaza.request.endpoint",
      summary: "Private operations are POSTs over HTTPS to the one endpoint.",
      sources: ["/data/endpoint", "/data/method", "/data/transport/outbound_https_only"],
      needs: ["exchange"],
      rules: [
        eachCall.always("client", ({ isPrivate, exchange }) =>
          isPrivate && exchange ? judgeEndpoint(exchange) : undefined,
        ),
      ],
    },
    {
      id: "plaza.request.operation",
      summary: "A private operation is one of the ten that the contract lists.",
      sources: ["/data/operations", "/data/schemas/anyOf"],
      needs: ["exchange"],
      rules: inputRule(eachCall, privateRequests, ({ operation }) =>
        isOperation(operation)
          ? undefined
          : {
              what: "an unknown private operation",
              pointer: `${REQUEST_BODY}/operation`,
              accepting: "suspect",
            },
      ),
    },
    {
      id: "plaza.request.constants",
      summary: "Bundles and envelopes name this protocol, suite and origin.",
      sources: [
        "/data/protocol",
        "/data/suite",
        "/data/wire/origin",
        "/data/schemas/anyOf/1",
        "/data/schemas/anyOf/6",
      ],
      needs: ["exchange"],
      rules: [
        ...artifactRule("bundle", (member, call) => constantFlaw(member, call, "a bundle")),
        ...artifactRule("envelope", (member, call) => constantFlaw(member, call, "an envelope")),
      ],
    },
    {
      id: "plaza.request.legacy-fields",
      summary:
        "A private operation has no legacy automation member; one that has is refused with its own code.",
      sources: [
        "/data/authority/legacy_automation_fields_allowed",
        "/data/authority/legacy_automation_fields_error",
        "/data/schemas/anyOf",
      ],
      needs: ["exchange"],
      rules: inputRule(eachCall, legacySubmission, ({ flaw }) => flaw),
    },
  ],
};
