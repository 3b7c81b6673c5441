// Accepted signatures that prove less than they seem to.
import type { CheckedClause } from "../../../core/clause.js";
import { breach, type Outcome } from "../../../core/outcome.js";
import type { Rule } from "../../../core/rule.js";
import type { Exchange } from "../../../formats/exchange.js";
import { startsWithWeakPoint } from "../../../crypto/ed25519-checks.js";
import { fromAnyBase64 } from "../../../crypto/encodings.js";
import { eachSignature } from "../scopes.js";
import { threats, transport } from "../sources.js";
import { needsSignature } from "../wire/routes.js";
import type { Authentication } from "../wire/signature.js";
import { URL_POINTER } from "./shared.js";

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

export const SIGNATURE_ADVISORIES: readonly CheckedClause[] = [
  {
    id: "happiness.advisory.query-unsigned",
    summary: "A signature over the path alone lets `after` and `limit` be changed on the way.",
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
            pointer: URL_POINTER,
          }),
      ),
    ],
  },
  {
    id: "happiness.advisory.weak-signature",
    summary:
      "A lax Ed25519 verifier takes small-order keys, for which anyone can sign, and altered copies of a signature.",
    remedy: "Verify as libsodium does: refuse small-order points and encodings that are not canonical.",
    sources: [transport(2), threats(2)],
    needs: ["exchange"],
    basis: "advisory",
    rules: [onAccepted(({ weak }) => weak, adviseOnWeak)],
  },
];
