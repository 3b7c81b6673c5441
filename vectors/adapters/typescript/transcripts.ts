// Agent Plaza's ops that sign, verify or hash a transcript. The input's `layouts` is ignored: see layout.ts.
import * as layout from "./layout.js";
import { demand, type Op, type Ops, type Steps } from "./op.js";
import { sha256, sign, verifies } from "./primitives.js";
import { openBox } from "./sealed-box.js";
import { type Bytes, decode, fromHex } from "./spelling.js";

/** Each op gets only the members that exist by its point in the conversation. */
type Conversation = Record<"signer" | "peer", layout.Bundle> &
  Record<"offer" | "acceptance" | "envelope" | "acknowledgement", layout.Wire>;
type SignedSteps = (input: Conversation) => Promise<Steps & { transcript: Bytes }>;

const headerDigest = (envelope: layout.Wire): Promise<Bytes> => sha256(layout.envelopeHeader(envelope));

const keyProofSteps: SignedSteps = async ({ signer }) => ({ transcript: layout.keyProof(signer) });

const offerSteps: SignedSteps = async ({ offer, signer, peer }) => ({
  signer_fingerprint: await sha256(layout.fingerprint(signer)),
  peer_fingerprint: await sha256(layout.fingerprint(peer)),
  transcript: await layout.offer(offer, signer, peer),
});

const acceptanceSteps: SignedSteps = async ({ acceptance, offer, signer, peer }) => {
  const offered = await layout.offer(offer, peer, signer);
  return { offer_digest: await sha256(offered), transcript: await layout.acceptance(acceptance, offered) };
};

const messageSteps: SignedSteps = async ({ envelope }) => ({
  header_digest: await headerDigest(envelope),
  transcript: await layout.envelope(envelope),
});

const acknowledgementSteps: SignedSteps = async ({ acknowledgement, envelope }) => ({
  envelope_digest: await sha256(await layout.envelopeDigest(envelope)),
  transcript: await layout.acknowledgement(acknowledgement, envelope),
});

function signatureOps(
  name: string,
  stepsOf: SignedSteps,
  subject: keyof Conversation,
  member = "signature",
): Ops {
  return {
    async [`${name}-sign`](input: Conversation & { seed: string }) {
      const steps = await stepsOf(input);
      return { ...steps, signature: sign(fromHex(input.seed), steps.transcript) };
    },
    async [`${name}-verify`](input: Conversation) {
      const steps = await stepsOf(input);
      const publicKey = decode(input.signer.signing_public_key.x, "base64url");
      const signature = decode(String(input[subject][member]), "base64url");
      demand(verifies(publicKey, steps.transcript, signature), "the signature is wrong");
      return { ...steps, accepted: true };
    },
  };
}

function digestOp(transcriptOf: (input: Conversation) => Bytes | Promise<Bytes>): Op {
  return async (input) => {
    const transcript = await transcriptOf(input);
    return { transcript, digest: await sha256(transcript) };
  };
}

export const transcriptOps: Ops = {
  ...signatureOps("key-proof", keyProofSteps, "signer", "proof_signature"),
  ...signatureOps("offer", offerSteps, "offer"),
  ...signatureOps("acceptance", acceptanceSteps, "acceptance"),
  ...signatureOps("message", messageSteps, "envelope"),
  ...signatureOps("acknowledgement", acknowledgementSteps, "acknowledgement"),
  fingerprint: digestOp(({ signer }) => layout.fingerprint(signer)),
  "offer-digest": digestOp(({ offer, signer, peer }) => layout.offer(offer, signer, peer)),
  "message-header": digestOp(({ envelope }) => layout.envelopeHeader(envelope)),
  "message-digest": digestOp(({ envelope }) => layout.envelopeDigest(envelope)),
  "message-payload": async ({ envelope, text }: Conversation & { text: string }) => ({
    header_digest: await headerDigest(envelope),
    payload: await layout.sealedPayload(envelope, text),
  }),
  async "message-open"({ envelope, secret_key }: Conversation & { secret_key: string }) {
    const { plaintext } = openBox(fromHex(secret_key), decode(String(envelope.ciphertext), "base64url"));
    demand(await layout.payloadBinds(plaintext, envelope), "the payload belongs to another header");
    return { header_digest: await headerDigest(envelope), payload: plaintext };
  },
};
