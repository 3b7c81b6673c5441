import { reach } from "../../../crypto/layout/walk.js";
import type { SignedKind } from "../constructions/artifacts.js";
import type { Transcripts } from "../constructions/transcripts.js";
import type { Witness } from "../constructions/witness.js";
import type { Paired } from "./pairing.js";

/** The shortest sample that the layout renders, with no more of its context than the layout draws on. */
export function witnessOf(
  transcripts: Transcripts,
  kind: SignedKind,
  samples: readonly Paired[],
): Witness | undefined {
  const shortestFirst = samples.toSorted((a, b) => a.preimage.length - b.preimage.length);
  const sample = shortestFirst.find(({ context }) => transcripts.render(kind, context));
  if (!sample) return undefined;
  const { context, artifact } = sample;
  const { signer, peer, offer, acceptance, envelope, acknowledgement } = context;
  const names = reach(transcripts.layouts, kind).map(
    ({ mention }) => `${mention?.name}(${mention?.argument})`,
  );
  const usesOffer = names.some((name) => /^offer|initiator|responder/.test(name));
  const digest =
    kind === "acknowledgement" && !transcripts.acksNeedCiphertext
      ? transcripts.hexDigest("envelope_digest", context)
      : undefined;
  const witness = {
    signature: artifact.signature,
    ...{ signer, peer, offer: usesOffer ? offer : undefined, acceptance, acknowledgement },
    envelope: digest ? { ...envelope, ciphertext: undefined } : envelope,
    envelope_digest: digest,
  };
  // A copy, without the undefined members and with nothing shared that YAML would write as an alias.
  return JSON.parse(JSON.stringify(witness)) as Witness;
}
