import { equalBytes, toBase64url, toHex } from "../../../../crypto/encodings.js";
import type { Primitives } from "../../../../crypto/primitives.js";
import {
  anyAnswer,
  invalid,
  madeUpBytes,
  oneAnswer,
  slug,
  valid,
  withBitFlipped,
  type Draft,
} from "../../../common/vectors/drafts.js";
import type { Values } from "../../../common/vectors/op.js";
import { withUnreducedScalar } from "../../../common/vectors/weak-ed25519.js";
import type { Context, DigestKind, SignedKind, TranscriptName } from "../../constructions/artifacts.js";
import type { Transcripts } from "../../constructions/transcripts.js";
import { signedKindOf, typeOf } from "../../layout/vocabulary.js";
import { COVERED } from "../ops.js";
import { converse, madeUpUuid, type Conversation, type Stage, type Variation } from "./conversation.js";

/** A case, or why this profile cannot have it. */
export type Attempt = Draft | { readonly name: string; readonly obstacle: string };

interface Scene {
  readonly name: string;
  readonly note: string;
  readonly variation: Variation;
  readonly conversation: Conversation;
}

export interface Tools {
  readonly crypto: Primitives;
  readonly transcripts: Transcripts;
  /** Its layouts were inferred from samples, and not written from knowledge. */
  readonly isLearned: boolean;
  /** The ordinary one comes first. */
  readonly scenes: readonly Scene[];
}

const VARIATIONS: [name: string, note: string, variation: Variation][] = [
  ["ordinary", "Catches a wrong label, order, separator or spelling of a digest.", {}],
  ["parties-swapped", "Catches the parties put in another order than the layout's.", { swapped: true }],
  ["reply", "Catches the initiator taken for the sender.", { reply: true }],
  ["round-300", "Catches a round written in one byte, in hex or as a float.", { round: 300 }],
  ["whole-seconds", "Catches a time printed again, which drops its .000.", { timeEnding: ".000Z" }],
  ["time-offset", "Catches a time respelled otherwise than the layout says.", { timeEnding: "+02:00" }],
  ["upper-case-ids", "Catches an id respelled otherwise than the layout says.", { upperCaseIds: true }],
];

export function scenesOf(crypto: Primitives, transcripts: Transcripts): Scene[] {
  return VARIATIONS.map(([name, note, variation]) => ({
    name,
    note,
    variation,
    conversation: converse(crypto, transcripts, variation),
  }));
}

/** One lawful case for each scene that bears on the transcript. */
export function lawfulCases(
  { transcripts, isLearned, scenes }: Tools,
  layout: TranscriptName,
  inputOf: (stage: Stage) => Values,
): Attempt[] {
  const kind = signedKindOf(layout);
  const hasMessage = kind === "envelope" || kind === "acknowledgement";
  const shown = layout === kind ? [layout, ...Object.values(COVERED[kind])] : [layout];
  return scenes
    .filter(({ variation }) => hasMessage || !(variation.reply || variation.round))
    .map(({ name, note, variation, conversation }) => {
      const input = inputOf(conversation[kind]);
      if (!transcripts.render(layout, input))
        return { name, obstacle: "the layout cannot be written from this input" };
      if (shown.some((each) => transcripts.otherReadings(each, input).length > 0))
        return anyAnswer(name, "The profile has more than one reading of this input.", input);
      // A client need not handle spellings that it never writes.
      const isUnusual = variation.upperCaseIds || variation.timeEnding?.startsWith("+");
      if (isUnusual && isLearned)
        return anyAnswer(
          name,
          "The samples may not show whether this spelling is kept or normalized.",
          input,
        );
      return (isUnusual ? oneAnswer : valid)(name, note, input);
    });
}

export function withSignature(context: Context, kind: SignedKind, signature: string | undefined): Values {
  return kind === "key_proof"
    ? { ...context, signer: { ...context.signer, proof_signature: signature } }
    : { ...context, [kind]: { ...context[kind], signature } };
}

export function beforeSealing(context: Context): Values {
  return { ...context, envelope: { ...context.envelope, ciphertext: undefined, signature: undefined } };
}

export function signCases(tools: Tools, kind: SignedKind): Attempt[] {
  return lawfulCases(tools, kind, ({ context, seed }) => ({
    ...withSignature(context, kind, undefined),
    seed: toHex(seed),
  }));
}

export function digestCases(tools: Tools, kind: DigestKind): Attempt[] {
  return lawfulCases(tools, kind, ({ context }) =>
    kind === "envelope_header" ? beforeSealing(context) : { ...context },
  );
}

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

export function verifyCases(tools: Tools, kind: SignedKind): Attempt[] {
  const { crypto, transcripts } = tools;
  const lawful = lawfulCases(tools, kind, ({ context }) => ({ ...context }));
  const { context, seed, peerSeed } = tools.scenes[0]!.conversation[kind];
  const transcript = transcripts.render(kind, context);
  if (!transcript || "obstacle" in lawful[0]!) return lawful;

  const tampered = (field: string): Attempt => {
    const [holder, member] = field.split(".") as [keyof Context, string];
    const artifact = context[holder] as Values;
    const input = { ...context, [holder]: { ...artifact, [member]: otherValue(member, artifact[member]) } };
    const name = `changed-${slug(field)}`;
    return transcripts.everyReading(kind, input).some((bytes) => equalBytes(bytes, transcript))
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
