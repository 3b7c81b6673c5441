import type { CheckedClause, Topic } from "../../../core/clause.js";
import { ANSWER_UNCLEAR } from "../../../core/gaps.js";
import { breach, type BreachDetails } from "../../../core/legacy/outcome.js";
import { isUndecided, PASS, undecided, type Outcome } from "../../../core/outcome.js";
import type { SignedKind } from "../constructions/artifacts.js";
import { eachSignature, type CheckedSignature } from "../scopes.js";
import type { Mismatch } from "../signatures/checker.js";
import type { Signed } from "../signatures/signed.js";

const BAD_ONLY_IN_REPLY = undecided(
  "A signature fails only as the relay served it, which proves nothing against its signer.",
  "Add the signer's own capture.",
);

const NOUNS: Readonly<Record<SignedKind, string>> = {
  key_proof: "a bundle whose proof",
  offer: "an offer whose signature",
  acceptance: "an acceptance whose signature",
  envelope: "an envelope whose signature",
  acknowledgement: "an acknowledgement whose signature",
};

function detailsOf(
  subject: string,
  { kind, pointer, source }: Signed,
  { diagnose, confirm }: Mismatch,
): BreachDetails {
  const member = source === "report" ? "" : kind === "key_proof" ? "/proof_signature" : "/signature";
  return {
    message: `${subject} ${NOUNS[kind]} does not verify.`,
    pointer: pointer + member,
    diagnose,
    confirm,
  };
}

function judgeSigner({ signed, verification }: CheckedSignature): Outcome {
  if (verification === "verified") return PASS;
  if (isUndecided(verification)) return verification;
  if (signed.source !== "request") return BAD_ONLY_IN_REPLY;
  return breach(verification.isFirstHand, detailsOf("The client sent", signed, verification));
}

function judgeRelay({ signed, verification }: CheckedSignature): Outcome | undefined {
  const isServed = signed.source !== "request";
  const isTaken = isServed || signed.handling === "accepted";
  if (verification === "verified" || (!isServed && signed.handling === undefined)) return undefined;
  if (isUndecided(verification)) return isTaken ? verification : undefined;
  if (!isTaken) return signed.handling === "refused" ? PASS : ANSWER_UNCLEAR;
  // A bundle that only the relay vouches for is the relay's own word against it.
  return breach(
    !verification.isPieced,
    detailsOf(isServed ? "The server served" : "The server accepted", signed, verification),
  );
}

function signatureClause(id: string, kind: SignedKind, summary: string, sources: string[]): CheckedClause {
  const isOfKind = ({ signed }: CheckedSignature): boolean => signed.kind === kind;
  return {
    id,
    summary,
    sources,
    needs: ["profile"],
    verifiesSignatures: true,
    rules: [
      eachSignature.when("client", isOfKind, judgeSigner),
      eachSignature.when("server", isOfKind, judgeRelay),
    ],
  };
}

export const signatures: Topic = {
  name: "signatures",
  clauses: [
    signatureClause(
      "plaza.bundle.proof",
      "key_proof",
      "A bundle's proof verifies under the bundle's own signing key.",
      ["/data/wire/public_bundle/proof"],
    ),
    signatureClause(
      "plaza.channel.offer-signature",
      "offer",
      "An offer's signature verifies under its author's pinned key.",
      ["/data/wire/channel/mutual_key_pins", "/data/wire/channel/fingerprints"],
    ),
    signatureClause(
      "plaza.channel.acceptance-signature",
      "acceptance",
      "An acceptance's signature verifies under its author's pinned key, over this offer.",
      [
        "/data/wire/channel/mutual_key_pins",
        "/data/security_boundaries/key_rotation_requires_fresh_mutual_verification",
      ],
    ),
    signatureClause(
      "plaza.envelope.signature",
      "envelope",
      "An envelope's signature verifies under the sender's pinned key.",
      ["/data/wire/envelope/signature"],
    ),
    signatureClause(
      "plaza.ack.signature",
      "acknowledgement",
      "An acknowledgement's signature verifies under the recipient's key, over the stored envelope's digest.",
      ["/data/wire/ack/signature"],
    ),
  ],
};
