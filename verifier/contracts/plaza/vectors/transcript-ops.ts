import { fromAnyBase64 } from "../../../crypto/encodings.js";
import type { Layouts } from "../../../crypto/layout/part.js";
import type { Primitives } from "../../../crypto/primitives.js";
import { openBox } from "../../../crypto/sealed-box.js";
import { bytesIn, defineOp, need, type Op, type Values } from "../../../tools/vectors/op.js";
import {
  DIGEST_KINDS,
  SIGNED_KINDS,
  type Context,
  type DigestKind,
  type SignedKind,
  type TranscriptName,
} from "../constructions/artifacts.js";
import { Transcripts } from "../constructions/transcripts.js";
import type { LayoutName } from "../constructions/vocabulary.js";

type Input = Context & { layouts: Layouts };

/** Happiness has envelopes too, so Plaza's ops say "message". */
export const OP_NAMES: Readonly<Record<TranscriptName, string>> = {
  key_proof: "key-proof",
  offer: "offer",
  acceptance: "acceptance",
  envelope: "message",
  acknowledgement: "acknowledgement",
  fingerprint: "fingerprint",
  offer_digest: "offer-digest",
  envelope_header: "message-header",
  envelope_digest: "message-digest",
};

/** The digests that the contract says each signature covers, by the name of their step. */
export const COVERED: Readonly<Record<SignedKind, Record<string, DigestKind>>> = {
  key_proof: {},
  offer: { signer_fingerprint: "fingerprint", peer_fingerprint: "fingerprint" },
  acceptance: { offer_digest: "offer_digest" },
  envelope: { header_digest: "envelope_header" },
  acknowledgement: { envelope_digest: "envelope_digest" },
};

/** The layouts that each op cannot do without. */
const LAYOUTS_NEEDED: ReadonlyMap<string, readonly LayoutName[]> = new Map<string, LayoutName[]>([
  ...SIGNED_KINDS.flatMap((kind) =>
    ["sign", "verify"].map((verb): [string, LayoutName[]] => [`${OP_NAMES[kind]}-${verb}`, [kind]]),
  ),
  ...DIGEST_KINDS.map((kind): [string, LayoutName[]] => [OP_NAMES[kind], [kind]]),
  ["message-payload", ["sealed_payload", "envelope_header"]],
  ["message-open", ["sealed_payload", "envelope_header"]],
]);

export function missingLayouts(op: string, layouts: Layouts): LayoutName[] {
  return (LAYOUTS_NEEDED.get(op) ?? []).filter((name) => !Object.hasOwn(layouts, name));
}

function transcriptsOf(crypto: Primitives, { layouts }: Input): Transcripts {
  return new Transcripts(crypto, { layouts });
}

function render(crypto: Primitives, name: TranscriptName, input: Input): Uint8Array {
  return need(transcriptsOf(crypto, input).render(name, input), `no ${name} transcript fits this input`);
}

function coveredDigests(crypto: Primitives, kind: SignedKind, input: Input): Values {
  const transcripts = transcriptsOf(crypto, input);
  return Object.fromEntries(
    Object.entries(COVERED[kind]).map(([step, name]) => [
      step,
      transcripts.digest(name, step === "peer_fingerprint" ? { signer: input.peer } : input),
    ]),
  );
}

function signatureOps(kind: SignedKind): Op[] {
  const steps = [...Object.keys(COVERED[kind]), "transcript"];
  const sign = (input: Input & { seed: string }, crypto: Primitives): Values => {
    const transcript = render(crypto, kind, input);
    const signature = crypto.ed25519Sign(bytesIn(input.seed), transcript);
    return { ...coveredDigests(crypto, kind, input), transcript, signature };
  };
  const verify = (input: Input, crypto: Primitives): Values => {
    const transcript = render(crypto, kind, input);
    const text = kind === "key_proof" ? input.signer!.proof_signature : input[kind]!.signature!;
    const [key, signature] = [fromAnyBase64(input.signer!.signing_public_key.x), fromAnyBase64(text)];
    const isGood = key && signature && crypto.ed25519Verify(key, transcript, signature);
    need(isGood, "the signature does not verify");
    return { ...coveredDigests(crypto, kind, input), transcript, accepted: true };
  };
  return [
    defineOp(`${OP_NAMES[kind]}-sign`, [...steps, "signature"], sign),
    defineOp(`${OP_NAMES[kind]}-verify`, [...steps, "accepted"], verify),
  ];
}

function digestOp(kind: DigestKind): Op {
  return defineOp(OP_NAMES[kind], ["transcript", "digest"], (input: Input, crypto) => {
    const transcript = render(crypto, kind, input);
    return { transcript, digest: crypto.sha256(transcript) };
  });
}

export const TRANSCRIPT_OPS: readonly Op[] = [
  ...SIGNED_KINDS.flatMap(signatureOps),
  ...DIGEST_KINDS.map(digestOp),

  defineOp("message-payload", ["header_digest", "payload"], (input: Input & { text: string }, crypto) => ({
    header_digest: crypto.sha256(render(crypto, "envelope_header", input)),
    payload: transcriptsOf(crypto, input).payloadOf(input.text, input),
  })),

  defineOp("message-open", ["header_digest", "payload"], (input: Input & { secret_key: string }, crypto) => {
    const [secret, box] = [bytesIn(input.secret_key), fromAnyBase64(input.envelope!.ciphertext!)];
    const payload = need(
      box && openBox(crypto, secret, crypto.x25519PublicKey(secret), box),
      "it does not open",
    );
    need(transcriptsOf(crypto, input).payloadBindsHeader(payload, input), "it was sealed for another header");
    return { header_digest: crypto.sha256(render(crypto, "envelope_header", input)), payload };
  }),
];
