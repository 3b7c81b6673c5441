import {
  ANSWER_UNCLEAR,
  breach,
  GUARDED,
  isUndecided,
  ourReading,
  PASS,
  passedOn,
  recordedRight,
  undecided,
  undeclared,
  type CheckedClause,
  type Claim,
  type Outcome,
} from "../../../contract.js";
import type { Topic } from "../../common/topic.js";
import type { SignedKind } from "../constructions/artifacts.js";
import { eachServed, eachSignature, type CheckedSignature } from "../scopes.js";
import { isTaken, type Mismatch } from "../signatures/checker.js";
import type { Signed } from "../signatures/signed.js";

export const RELAYED_TRULY: Claim = undeclared({
  statement: "The relay showed the keys and the offer as their owners made them.",
  otherwise: "The relay changed them, and the client rightly used others.",
  remedy: "Add the capture in which they were published or offered.",
});

const LAYOUT_RIGHT: Claim = undeclared({
  statement: "The profile's layout for this signature is the relay's.",
  otherwise: "The layout is wrong, and the relay refused the request for another flaw.",
  remedy: "Add a capture in which the relay accepts such a signature, or give a learned profile.",
});

const PIECED = ourReading(
  "What was signed is put together from the relay's description of the channel, which may spell a value otherwise.",
);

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

/** A recorder may treat replies otherwise than requests, so a good signature speaks only for its own side. */
function sideOf({ kind, source }: Pick<Signed, "kind" | "source">): string {
  return source === "request" ? kind : `served ${kind}`;
}

export function pointerToSignature({
  kind,
  pointer,
  source,
}: Pick<Signed, "kind" | "pointer" | "source">): string {
  return pointer + (source === "report" ? "" : kind === "key_proof" ? "/proof_signature" : "/signature");
}

function badSignature(subject: string, signed: Signed, mismatch: Mismatch, doubt: Claim | false): Outcome {
  const { diagnose, confirm, isAsSigned, isLayoutUntried } = mismatch;
  const message = `${subject} ${NOUNS[signed.kind]} does not verify.`;
  return breach({
    message,
    pointer: pointerToSignature(signed),
    about: sideOf(signed),
    diagnose,
    confirm,
    given: [isAsSigned, doubt, isLayoutUntried && LAYOUT_RIGHT],
  });
}

function judgeSigner(signed: CheckedSignature): Outcome {
  const { verification, source } = signed;
  if (verification === "verified") return source === "request" ? PASS : passedOn(sideOf(signed));
  if (isUndecided(verification)) return verification;
  if (source !== "request") return BAD_ONLY_IN_REPLY;
  return badSignature("The client sent", signed, verification, !verification.isFirstHand && RELAYED_TRULY);
}

function judgeRelay(signed: CheckedSignature): Outcome | undefined {
  const { verification, source, handling } = signed;
  const isServed = source !== "request";
  if (verification === "verified" || (!isServed && handling === undefined)) return undefined;
  // One whose reply was lost may be served later, and the two are one occasion in whichever order they are read.
  if (isUndecided(verification)) return !isServed && handling === "refused" ? undefined : verification;
  if (verification.isLayoutUntried) return undefined;
  if (!isTaken(signed)) return handling === "refused" ? GUARDED : ANSWER_UNCLEAR;
  // A bundle that only the relay vouches for is the relay's own word against it.
  return badSignature(
    isServed ? "The server served" : "The server accepted",
    signed,
    verification,
    verification.isPieced && PIECED,
  );
}

const READINGS = [
  "The contract does not publish the bytes of any of its five signatures, so only a profile can say what they are. A mismatch is a violation if the relay refused the request for its form, or if another signature of that kind in the recording fits the layout. If only the profile's witness fits, it is unproven. So is a refused one whose layout nothing accepted confirms or contradicts.",
  "A recorder cannot spoil a signature by spelling a body anew, because transcripts are made of values. But if a signed value looks masked or cut, or a time lacks the zeros that end its fraction, good signatures beside it prove nothing.",
  "The relay answers for a bad signature that only a reply shows. A signer is never blamed on the relay's word, nor for a bundle that no client vouches for, nor for an offer that the relay misreported.",
];

function signatureClause(id: string, kind: SignedKind, summary: string, sources: string[]): CheckedClause {
  const served = kind === "key_proof" ? "bundle" : kind === "envelope" && kind;
  const servedAsSent = recordedRight(sideOf({ kind, source: "reply" }));
  const noun = `${kind === "key_proof" ? "bundle" : kind}'s`;
  return {
    id,
    summary,
    sources,
    needs: ["profile"],
    verifiesSignatures: true,
    severity: "high",
    remedy: {
      client: `Sign the ${noun} shared transcript with your own key, and change no member afterwards; wireproof inspect shows its bytes.`,
      server: `Verify the ${noun} signature before storing it, and serve what was verified unchanged.`,
    },
    readings: READINGS,
    rules: [
      eachSignature.on(kind).always("client", judgeSigner),
      eachSignature.on(kind).always("server", judgeRelay),
      ...(served
        ? [
            eachServed.when(
              "server",
              (each) => each.wasTaken && each.kind === served,
              () => servedAsSent,
            ),
          ]
        : []),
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
