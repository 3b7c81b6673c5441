import type { Check, Step } from "../../../contract.js";
import { fromBase64url } from "../../../crypto/encodings.js";
import type { Context, DigestKind, SignedKind } from "../constructions/artifacts.js";
import { isSignedBy } from "../constructions/transcripts.js";
import { MOST_NEIGHBOURS } from "../diagnosis/transcripts.js";
import type { Signed } from "../signatures/signed.js";
import { ADD_CAPTURE, digestSteps, renderedStep, type Tools } from "./layouts.js";

/** The digests that go into each signature, and those that follow from it. */
const DIGESTS: Readonly<Record<SignedKind, readonly [before: DigestKind[], after: DigestKind[]]>> = {
  key_proof: [[], ["fingerprint"]],
  offer: [["fingerprint"], ["offer_digest"]],
  acceptance: [["fingerprint", "offer_digest"], []],
  envelope: [["envelope_header"], ["envelope_digest"]],
  acknowledgement: [["envelope_digest"], []],
};

/** Of the ways to read an artifact, the one under which it verifies, or else the latest. */
export function bestReading(
  { crypto, transcripts, directory }: Tools,
  { kind, own, signature }: Signed,
): { context: Context; verified?: Uint8Array } {
  const contexts = directory.readingsOf(kind, own).map(({ context }) => context);
  for (const context of contexts) {
    const { signer } = context;
    const verified = transcripts
      .everyReading(kind, context)
      .find((bytes) => signer && isSignedBy(crypto, signer, bytes, signature));
    if (verified) return { context, verified };
  }
  return {
    context: contexts.at(-1) ?? {
      ...own,
      ...directory.envelopes.of(own.acknowledgement?.message_id)[0]?.value,
    },
  };
}

function checkOf(
  tools: Tools,
  { kind, signature: text }: Signed,
  context: Context,
  verifies: boolean,
): Check {
  const signature = fromBase64url(text);
  if (signature?.length !== 64) {
    const cause = verifies ? "the right bytes were signed, and only the spelling is wrong" : undefined;
    return { holds: false, says: "the signature is not 64 bytes in unpadded base64url", cause };
  }
  if (verifies) return { holds: true, says: "the signature verifies" };
  const { transcripts, directory, diagnoses } = tools;
  const doubt = transcripts.isWitnessed(kind) ? "" : " under the profile's layout";
  return {
    holds: false,
    says: `the signature does not verify${doubt}`,
    cause: diagnoses.signature(kind, context, signature, () =>
      directory.neighboursOf(context, MOST_NEIGHBOURS),
    ),
  };
}

export function transcriptSteps(tools: Tools, signed: Signed): Step[] {
  const { kind, signature } = signed;
  const { context, verified } = bestReading(tools, signed);
  const rendered = renderedStep(tools, kind, context);
  const { signer } = context;
  const wasUsed = signer && ((bytes: Uint8Array) => isSignedBy(tools.crypto, signer, bytes, signature));
  const transcript: Step = {
    name: "transcript",
    about: `the profile's ${kind} layout, which is signed`,
    ...rendered,
    bytes: verified ?? rendered.bytes,
    check: rendered.bytes && wasUsed && checkOf(tools, signed, context, verified !== undefined),
    missing: rendered.missing ?? (wasUsed ? undefined : `the signer's bundle, to verify it: ${ADD_CAPTURE}`),
    wasUsed,
  };
  if (!tools.transcripts.has(kind)) return [transcript];
  const stepsOf = (digest: DigestKind): Step[] =>
    digest === "fingerprint" && kind !== "key_proof"
      ? (["signer", "peer"] as const).flatMap((role) =>
          digestSteps(tools, digest, { signer: context[role] }, `${role}-`),
        )
      : digestSteps(tools, digest, context);
  const [before, after] = DIGESTS[kind];
  return [...before.flatMap(stepsOf), transcript, ...after.flatMap(stepsOf)];
}
