import { inputRule, type Flaw, type Rule } from "../../../contract.js";
import { REQUEST_BODY } from "../../common/reading/content.js";
import { hasDuplicateMembers } from "../../common/reading/duplicate-members.js";
import type { Topic } from "../../common/topic.js";
import { digestOmitsProjection } from "../decoding/envelopes.js";
import { eachCall } from "../scopes.js";
import { consent, format } from "../sources.js";
import type { Call } from "../wire/call.js";
import { idFlaw, projectionFlaw, shapeFlaw, sizeFlaw } from "../wire/envelope-flaws.js";
import type { SentEnvelope } from "../wire/envelope.js";
import { asSent, inspectBody, requests } from "./shared.js";

function envelopeRule(
  applies: (sent: SentEnvelope) => boolean,
  flawOf: (sent: SentEnvelope) => Flaw | undefined,
): Rule[] {
  const select = (call: Call): Call | undefined => (call.sent && applies(call.sent) ? call : undefined);
  return inputRule(eachCall, select, (call) =>
    asSent(call, withHarm(call, flawOf(call.sent as SentEnvelope))),
  );
}

/** A server that drops a malformed projection unread has done no harm that a reply could show. */
function withHarm(call: Call, flaw: Flaw | undefined): Flaw | undefined {
  if (flaw?.inferred) return flaw;
  return flaw?.pointer?.startsWith(`${REQUEST_BODY}/projection`) && digestOmitsProjection(call)
    ? { ...flaw, accepting: "suspect" }
    : flaw;
}

function shapeFlawIn({ sent, request }: Call): Flaw | undefined {
  if (!sent) return { what: "an envelope that is not a JSON object", pointer: REQUEST_BODY };
  const repeated = {
    what: "an envelope with a repeated member",
    remedy: { client: "Write the body with a JSON serialiser, so that each member appears once." },
    pointer: REQUEST_BODY,
    inferred: true,
  };
  return shapeFlaw(sent) ?? (hasDuplicateMembers(request.text, sent.member.value) ? repeated : undefined);
}

export const envelope: Topic = {
  name: "envelope",
  clauses: [
    {
      id: "happiness.envelope.shape",
      summary:
        "An envelope has its marker, algorithm, id, projection, and a 12-byte nonce, ciphertext and tag in base64url.",
      sources: [format(15), format(16), format(12)],
      needs: ["exchange"],
      severity: "medium",
      remedy: {
        client:
          "Send exactly the seven members, with the contract's `v` and `alg`, and the bytes in base64url.",
        server:
          "Check the envelope's members, constants and decoded lengths before storing it, and answer 400 otherwise.",
      },
      rules: inputRule(eachCall.on("create"), requests, (call) => inspectBody(call, () => shapeFlawIn(call))),
    },
    {
      id: "happiness.envelope.id",
      summary: "An envelope's id is a ULID in upper case.",
      sources: [format(4), format(16)],
      needs: ["exchange"],
      severity: "medium",
      remedy: {
        client: "Generate the id as 26 upper-case Crockford base32 characters.",
        server:
          "Test the id against the ULID pattern without changing its case, and answer 400 when it fails.",
      },
      rules: envelopeRule(({ id }) => id !== undefined, idFlaw),
    },
    {
      id: "happiness.envelope.size",
      summary: "The canonical request is at most 8192 bytes, and the decoded ciphertext at most 4096.",
      sources: [format(17)],
      needs: ["exchange"],
      severity: "medium",
      remedy: {
        client: "Shorten the assessment, and measure the ciphertext and the request before sending.",
        server:
          "Measure the canonical request and the decoded ciphertext before storing, and refuse what is over the limit.",
      },
      rules: envelopeRule(() => true, sizeFlaw),
    },
    {
      id: "happiness.projection.shape",
      summary:
        "A projection has `blocked`, a `rework_band` of none, once or repeated, and a `runway_pressure`.",
      sources: [consent(4), consent(5), consent(6), format(16)],
      needs: ["exchange"],
      severity: "medium",
      remedy: {
        client: "Send only `blocked`, `rework_band` and `runway_pressure`, each with a listed value.",
        server: "Validate the projection before storing it, and answer 400 for any other member or value.",
      },
      rules: envelopeRule(({ member }) => (member.value["projection"] ?? null) !== null, projectionFlaw),
    },
  ],
};
