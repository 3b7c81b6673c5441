// A witness is one accepted signature with the public values that it covers. It lets a profile prove its layout.
import type { Context } from "./artifacts.js";

export interface Witness extends Omit<Context, "envelopeDigest"> {
  readonly signature: string;
  readonly signer: NonNullable<Context["signer"]>;
  /** In hex. */
  readonly envelope_digest?: string;
}

export function contextOfWitness(witness: Witness): Context {
  const { envelope_digest: envelopeDigest, ...context } = witness;
  return { ...context, envelopeDigest };
}
