import { equalBytes, toBase64url } from "../../../crypto/encodings.js";
import { invalid, madeUpBytes, slug, withBitFlipped } from "../../../tools/vectors/drafts.js";
import type { Values } from "../../../tools/vectors/op.js";
import { withUnreducedScalar } from "../../../tools/vectors/weak-ed25519.js";
import type { Context, SignedKind } from "../constructions/artifacts.js";
import { typeOf } from "../constructions/vocabulary.js";
import { madeUpUuid } from "./conversation.js";
import { lawfulCases, withSignature, type Attempt, type Workshop } from "./transcript-cases.js";

/** Values that each signature is there to protect, as `holder.member`. */
const PROTECTED: Readonly<Record<SignedKind, string>> = {
  key_proof:
    "signer.origin signer.visitor_id signer.device_id signer.key_id signer.encryption_public_key signer.created_at signer.expires_at",
  offer:
    "offer.connection_id offer.channel_id offer.expires_at peer.visitor_id peer.encryption_public_key signer.encryption_public_key",
  acceptance: "acceptance.connection_id acceptance.channel_id offer.expires_at peer.encryption_public_key",
  envelope:
    "envelope.channel_id envelope.round_no envelope.message_id envelope.recipient_id envelope.sent_at envelope.expires_at envelope.ciphertext",
  acknowledgement: "acknowledgement.channel_id acknowledgement.message_id envelope.ciphertext",
};

function otherValue(member: string, value: unknown): unknown {
  if (typeof value === "object") return { ...value, x: toBase64url(madeUpBytes("another key")) };
  if (typeof value === "number") return value + 1;
  const type = typeOf(member);
  if (type === "time") return new Date(Date.parse(String(value)) + 1000).toISOString();
  if (type === "base64url") return toBase64url(withBitFlipped(Buffer.from(String(value), "base64url"), -1));
  return type === "uuid" ? madeUpUuid(`another ${member}`) : "https://relay.example";
}

export function verifyCases(shop: Workshop, kind: SignedKind): Attempt[] {
  const { crypto, transcripts } = shop;
  const lawful = lawfulCases(shop, kind, ({ context }) => ({ ...context }));
  const { context, seed, peerSeed } = shop.scenes[0]!.conversation[kind];
  const transcript = transcripts.render(kind, context);
  if (!transcript || "obstacle" in lawful[0]!) return lawful;

  const tampered = (field: string): Attempt => {
    const [holder, member] = field.split(".") as [keyof Context, string];
    const artifact = context[holder] as Values;
    const input = { ...context, [holder]: { ...artifact, [member]: otherValue(member, artifact[member]) } };
    const name = `changed-${slug(field)}`;
    const readings = [transcripts.render(kind, input), ...transcripts.otherReadings(kind, input)];
    return readings.some((bytes) => bytes && equalBytes(bytes, transcript))
      ? { name, obstacle: `the layout may not cover ${field}` }
      : invalid(name, `Catches a signature that still passes after ${field} was changed.`, input);
  };
  const forged = (name: string, note: string, signature: Uint8Array): Attempt =>
    invalid(name, note, withSignature(context, kind, toBase64url(signature)));
  const signature = crypto.ed25519Sign(seed, transcript);
  return [
    ...lawful,
    ...PROTECTED[kind].split(" ").map(tampered),
    forged("flipped-signature", "Catches the result of verifying ignored.", withBitFlipped(signature, 40)),
    forged(
      "signed-by-peer",
      "Catches the other party's key accepted.",
      crypto.ed25519Sign(peerSeed, transcript),
    ),
    forged(
      "signed-digest",
      "Catches a signature over the transcript's hash accepted.",
      crypto.ed25519Sign(seed, crypto.sha256(transcript)),
    ),
    forged(
      "s-plus-l",
      "Catches S with the group order added, which libsodium refuses.",
      withUnreducedScalar(signature),
    ),
  ];
}
