import { toHex } from "../../../crypto/encodings.js";
import type { Primitives } from "../../../crypto/primitives.js";
import { anyAnswer, oneAnswer, valid, type Draft } from "../../../tools/vectors/drafts.js";
import type { Values } from "../../../tools/vectors/op.js";
import type { Context, DigestKind, SignedKind, TranscriptName } from "../constructions/artifacts.js";
import type { Transcripts } from "../constructions/transcripts.js";
import { signedKindOf } from "../constructions/vocabulary.js";
import { converse, type Conversation, type Stage, type Variation } from "./conversation.js";
import { COVERED } from "./transcript-ops.js";

/** A case, or why this profile cannot have it. */
export type Attempt = Draft | { readonly name: string; readonly obstacle: string };

interface Scene {
  readonly name: string;
  readonly note: string;
  readonly variation: Variation;
  readonly conversation: Conversation;
}

export interface Workshop {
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
  { transcripts, isLearned, scenes }: Workshop,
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

export function signCases(shop: Workshop, kind: SignedKind): Attempt[] {
  return lawfulCases(shop, kind, ({ context, seed }) => ({
    ...withSignature(context, kind, undefined),
    seed: toHex(seed),
  }));
}

export function digestCases(shop: Workshop, kind: DigestKind): Attempt[] {
  return lawfulCases(shop, kind, ({ context }) =>
    kind === "envelope_header" ? beforeSealing(context) : { ...context },
  );
}
