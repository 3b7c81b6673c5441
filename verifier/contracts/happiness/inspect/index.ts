import { pointerTo } from "../../../base/members.js";
import type { Derivation, Inspector, Section, Subject } from "../../../contract.js";
import type { Primitives } from "../../../crypto/primitives.js";
import { keyringOf, type Keyring } from "../keyring.js";
import type { HappinessSettings } from "../settings.js";
import { callOfDocument, callOfExchange, type Call } from "../wire/call.js";
import { BODY_KINDS } from "../wire/documents.js";
import { needsSignature, routeOf } from "../wire/routes.js";
import { SignatureChecker } from "../wire/signature.js";
import { recordSteps, sentSteps } from "./checkin.js";
import { signatureSteps } from "./signature.js";

function checkinSections(call: Call, keyring: Keyring): Section[] {
  const { sent, records, route, request, exchange } = call;
  const isUnread = route === "create" && !sent && (exchange !== undefined || request.root !== undefined);
  const missing = request.state === "lost" ? "the whole request body" : "a body that is a JSON object";
  const unread = isUnread
    ? [{ name: "canonical-envelope", about: "the envelope as canonical JSON", missing }]
    : [];
  return [
    { title: "Check-in sent", steps: sent ? sentSteps(call, sent, keyring) : unread },
    // The reply to a create repeats its envelope.
    ...records
      .filter(({ content }) => content !== sent?.content)
      .map((record) => ({
        title: `Record at ${pointerTo(record.member)}`,
        steps: recordSteps(call, record, keyring),
      })),
  ];
}

export function inspector(crypto: Primitives, { keys, profile }: HappinessSettings): Inspector {
  const keyring = keyringOf(crypto, keys);
  const reader = { crypto, at: undefined, profile };
  const secrets = [...keyring.values()].map(({ key }) => key);

  async function workOut(subject: Subject): Promise<Derivation> {
    if (subject.type === "document") {
      const body = BODY_KINDS[subject.kind];
      const sections = body ? checkinSections(callOfDocument(reader, subject, ...body), keyring) : [];
      return { subject: subject.kind, sections, secrets };
    }
    const route = routeOf(subject) ?? "other";
    const signatures = new SignatureChecker(crypto);
    const checked = await signatures.check(subject, route);
    // A signature that verifies proves a body that the recorder damaged. One that fails on a whole body is shown failing.
    const authentication =
      checked.state === "unchecked" ? signatures.restore(subject, route, checked) : checked;
    const exchange = authentication.state === "verified" ? authentication.exchange : subject;
    const call = callOfExchange(reader, exchange, route, authentication.caller);
    const isSigned = needsSignature(route, exchange) || exchange.headers.has("x-agent-sig");
    const steps = isSigned ? signatureSteps(call, exchange, authentication) : [];
    return {
      subject: route === "other" ? "request to an unknown route" : route,
      sections: [{ title: "Request signature", steps }, ...checkinSections(call, keyring)],
      secrets,
    };
  }
  return { workOut };
}
