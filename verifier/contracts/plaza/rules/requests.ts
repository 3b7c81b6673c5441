import { membersOf, pointerTo, type JsonObject, type Member } from "../../../base/members.js";
import { isLoopback } from "../../../base/url.js";
import {
  breach,
  EXACT_BYTES,
  inputRule,
  PASS,
  undeclared,
  type Claim,
  type Exchange,
  type Flaw,
  type Outcome,
  type Submission,
} from "../../../contract.js";
import { REQUEST_BODY, REQUEST_URL } from "../../common/reading/content.js";
import { asRecorded } from "../../common/reading/masks.js";
import type { Topic } from "../../common/topic.js";
import { ENDPOINT, ORIGIN, PROTOCOL, SUITE } from "../constructions/constants.js";
import { eachCall } from "../scopes.js";
import { CODES, isMarkup } from "../wire/answer.js";
import type { Call } from "../wire/call.js";
import { surplus } from "../wire/masks.js";
import { isOperation } from "../wire/operations.js";
import { mayHoldStrayMember } from "../wire/schema-errors.js";
import { artifactRule, formRule, NOUNS, type Artifact } from "./artifacts.js";
import { show } from "./shared.js";

export const LEGACY_NAME = /automation/i;

const HOST = new URL(ORIGIN).hostname;
const MISADDRESSED = [400, 404, 405];

const NOT_ITS_OWN_ORIGIN = undeclared({
  statement: "The deployment does not sign with an origin of its own.",
  otherwise: "It is a test deployment, and this is its origin.",
  remedy: "Give --profile a file that names the deployment's `plaza.origin`.",
  flag: "--profile",
});

function isPrivateRequest({ isPrivate, body }: Call): boolean {
  return isPrivate && body !== undefined;
}

/** Behind a gateway every URL may look wrong, so only a right one at the same host or the server's own protest tells. */
function addressOf({
  at,
  caller,
  isPrivate,
  exchange,
}: Call): (Submission & { exchange: Exchange }) | undefined {
  if (!isPrivate || !exchange) return undefined;
  const { origin, headers, reply, habits } = exchange;
  const isPublished = origin === ORIGIN || (origin.includes(HOST) && new URL(origin).hostname === HOST);
  const demandsTls =
    origin !== ORIGIN && (reply?.status === 426 || reply?.headers.get("location")?.startsWith(ORIGIN));
  // Behind a gateway that does not name the client's scheme, HTTPS is only our guess, and fixes no baseline's finding.
  const isGuessed =
    habits.includes("forwarded-url") && !headers.has("x-forwarded-proto") && !headers.has("forwarded");
  const kind = !isPublished ? "other host" : isGuessed ? "forwarded host" : "published host";
  return { at, caller, kind, handling: demandsTls ? "refused" : "unclear", exchange };
}

function judgeEndpoint(
  { method, origin, prefix, path, reply }: Exchange,
  isPublished: boolean,
): Outcome | undefined {
  const pointer = REQUEST_URL;
  // A recorder may fold a redirect, so it takes a refusal that a wrong method or path can explain.
  const unlessRefused = [!MISADDRESSED.includes(reply?.status ?? 0) && EXACT_BYTES];
  if (method !== "POST")
    return breach({
      message: "A private operation was not sent by POST.",
      pointer: "/request/method",
      // A gateway may fetch its error page with a GET, and log that.
      given: [...unlessRefused, isMarkup(reply?.body.text) && EXACT_BYTES],
    });
  // Another deployment may have its own path, or sit behind a proxy that ends TLS.
  if (!isPublished) return PASS;
  // HTTPS elsewhere in the file shows nothing, since only one of two gateways may sit behind a TLS terminator.
  if (origin.startsWith("http:"))
    return breach({ message: "A private operation was sent without TLS.", pointer, given: [EXACT_BYTES] });
  if (path === ENDPOINT && prefix === "") return PASS;
  // A prefix under which the relay answers is a gateway's.
  if (path === ENDPOINT && (reply?.status !== 404 || reply.body.text.includes("PRIVATE_"))) return undefined;
  return breach({
    message: "A private operation went to another path.",
    expected: ENDPOINT,
    pointer,
    given: unlessRefused,
  });
}

/** Behind a gateway, or in a bare document, a deployment's own origin looks like a wrong one. */
function doubtOfOrigin(value: string, { exchange, profile }: Call): Claim | undefined {
  if (profile.origin !== undefined || exchange?.origin === ORIGIN) return undefined;
  return !exchange || (isLoopback(exchange.origin) && isLoopback(value)) ? NOT_ITS_OWN_ORIGIN : EXACT_BYTES;
}

/** What follows an origin may be private, so it is only mentioned. */
function describeOrigin(url: string): string {
  const { origin } = new URL(url);
  return origin === url ? `"${origin}"` : `another spelling of "${origin}", such as with a slash or a path`;
}

function constantFlaw(
  member: Member<JsonObject>,
  call: Call,
  kind: Artifact,
): Flaw | "unreadable" | undefined {
  const { protocol, suite, origin } = member.value;
  if (protocol === PROTOCOL && suite === SUITE && origin === ORIGIN) return undefined;
  const { exchange, profile } = call;
  const seen = [exchange?.origin, exchange?.origin.replace(/^http:/, "https:")];
  const lawful = {
    protocol: [PROTOCOL],
    suite: [SUITE],
    origin: [profile.origin ?? ORIGIN, ORIGIN, ...seen, ...(profile.origins ?? [])],
  };
  for (const [name, values] of Object.entries(lawful)) {
    const value = member.value[name];
    if (typeof value !== "string" || values.includes(value)) continue;
    const doubt = name === "origin" ? doubtOfOrigin(value, call) : undefined;
    return {
      what: `${NOUNS[kind]} that names another \`${name}\``,
      pointer: `${pointerTo(member)}/${name}`,
      expected: `"${values[0]}"`,
      observed: name === "origin" && URL.canParse(value) ? describeOrigin(value) : show(value),
      given: [doubt ?? asRecorded(value)],
      ...(doubt === NOT_ITS_OWN_ORIGIN && { accepting: "lawful" }),
    };
  }
  return [protocol, suite, origin].every((each) => typeof each === "string") ? undefined : "unreadable";
}

/** The contract does not list the legacy members, so the relay's own error identifies them too. */
function legacyFlaw(call: Call): Flaw | undefined {
  const members = call.body && mayHoldStrayMember(call) ? membersOf(call.body) : [];
  const member = members.find(({ name, parent }) => parent && LEGACY_NAME.test(name));
  if (!member && call.code !== CODES.legacyFields) return undefined;
  const pointer = member ? pointerTo(member) : REQUEST_BODY;
  return { what: "a private operation with a legacy automation member", pointer, isSurplus: true };
}

/** Such a member breaks the schema too, so another code is no fault, and no proof of this guard. */
function legacySubmission(call: Call): Submission | undefined {
  if (!isPrivateRequest(call)) return undefined;
  return call.handling === "refused" && call.code !== CODES.legacyFields
    ? { ...call.asWritten, handling: "unclear" }
    : call;
}

function unknownOperation({ operation }: Call): Flaw | undefined {
  if (isOperation(operation)) return undefined;
  const pointer = `${REQUEST_BODY}/operation`;
  return { what: "an unknown private operation", pointer, accepting: "suspect", ...surplus(operation) };
}

export const requests: Topic = {
  name: "requests",
  clauses: [
    {
      id: "plaza.request.endpoint",
      summary: "Private operations are POSTs over HTTPS to the one endpoint.",
      sources: ["/data/endpoint", "/data/method", "/data/transport/outbound_https_only"],
      needs: ["exchange"],
      severity: "medium",
      remedy: "Send the operation as a POST to /api/agent-connect, over HTTPS.",
      readings: [
        "A client used plain HTTP if the server sent it on to HTTPS, or if somebody vouches for the capture. Otherwise the recorder may sit behind a proxy that ends TLS, and the finding is unproven.",
      ],
      rules: [
        eachCall.each("client", addressOf, ({ exchange, kind }) =>
          judgeEndpoint(exchange, kind !== "other host"),
        ),
      ],
    },
    {
      id: "plaza.request.operation",
      summary: "A private operation is one of the ten that the contract lists.",
      sources: ["/data/operations", "/data/schemas/anyOf"],
      needs: ["exchange"],
      severity: "low",
      remedy: {
        client: "Correct `operation` to one of the names that `private_capabilities` lists.",
        server: "Refuse any `private_` operation that is not in the contract's list.",
      },
      rules: formRule(eachCall, isPrivateRequest, unknownOperation),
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
      severity: "medium",
      remedy: {
        client: "Copy `protocol`, `suite` and `origin` from the contract, letter for letter.",
        server: "Compare `protocol`, `suite` and `origin` with the relay's own, and refuse any other value.",
      },
      readings: [
        "A bundle may name the contract's origin, its URL's or the profile's. If a test deployment names another, the finding is unproven until a profile gives its `origin`.",
      ],
      rules: [
        ...artifactRule("bundle", (member, call) => constantFlaw(member, call, "bundle")),
        ...artifactRule("envelope", (member, call) => constantFlaw(member, call, "envelope")),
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
      severity: "low",
      remedy: {
        client: "Leave the automation members out, and keep that ledger in the local runtime.",
        server: "Look for automation members first, and refuse them with `PRIVATE_NATIVE_LOCAL_LEDGER`.",
      },
      rules: inputRule(eachCall, legacySubmission, (_, call) => legacyFlaw(call)),
    },
  ],
};
