// Explains a signature, a digest or a payload that does not fit its transcript.
import { lazy } from "../../../base/collections.js";
import {
  asIs,
  bufferOf,
  hashing,
  latin1,
  prehashes,
  SPELLINGS,
  type Bytes,
} from "../../../crypto/choices.js";
import { passesSodiumChecks } from "../../../crypto/ed25519-checks.js";
import { fromAnyBase64 } from "../../../crypto/encodings.js";
import { fast } from "../../../crypto/fast.js";
import { anyOf, Diagnoser, explainValue, wordsOf, type Choices } from "../../../crypto/search.js";
import {
  SIGNED_KINDS,
  type Bundle,
  type Context,
  type DigestKind,
  type SignedKind,
  type TranscriptName,
} from "../constructions/artifacts.js";
import type { Transcripts } from "../constructions/transcripts.js";
import { MistakenRenderer } from "./mistaken-renderer.js";

/** What a confused client might have used instead. */
export interface Neighbours {
  readonly bundles: readonly Bundle[];
  /** Of other offers and envelopes. */
  readonly contexts: readonly Context[];
}

export const MOST_NEIGHBOURS = 50;
const NONE: Neighbours = { bundles: [], contexts: [] };

type Other<Value> = Choices<Value, () => Neighbours>;

function eachNeighbour<Value>(
  name: string,
  take: (right: Value, near: Neighbours, at: number) => Value | undefined,
): Other<Value> {
  return anyOf(name, MOST_NEIGHBOURS, (at) => (right, near) => take(right, near(), at) ?? right);
}

/** The same context, with the key of another bundle. */
function signedBy(context: Context, other: Bundle | undefined, isOwn: boolean): Context | undefined {
  return other && (other.visitor_id === context.signer?.visitor_id) === isOwn ? { signer: other } : undefined;
}

const SIGNERS: Other<Context> = {
  "the peer's key made this signature": ({ peer }) => ({ signer: peer }),
  ...eachNeighbour<Context>("another of this visitor's keys made this signature", (right, { bundles }, at) =>
    signedBy(right, bundles[at], true),
  ),
  ...eachNeighbour<Context>("another visitor's key made this signature", (right, { bundles }, at) =>
    signedBy(right, bundles[at], false),
  ),
};
const CONTEXTS: Other<Context> = {
  ...eachNeighbour<Context>(
    "the signature covers another offer",
    (right, { contexts }, at) =>
      right.acceptance && contexts[at]?.offer && { ...right, offer: contexts[at].offer },
  ),
  ...eachNeighbour<Context>(
    "the signature covers another envelope's digest",
    (right, { contexts }, at) =>
      right.acknowledgement &&
      contexts[at] && {
        ...right,
        envelope: contexts[at].envelope,
        envelopeDigest: contexts[at].envelopeDigest,
      },
  ),
  ...eachNeighbour<Context>(
    "the signature covers another bundle of the peer's",
    ({ peer, ...right }, { bundles }, at) =>
      peer && bundles[at]?.visitor_id === peer.visitor_id
        ? { ...right, peer: { ...bundles[at], key_id: peer.key_id } }
        : undefined,
  ),
};
const PREHASHES = new Map(SIGNED_KINDS.map((kind) => [kind, prehashes(`the ${kind} transcript`)]));
const hash = hashing("the transcript");

function keyOf({ signer }: Context): Uint8Array {
  return fromAnyBase64(signer?.signing_public_key.x ?? "") ?? new Uint8Array();
}

/** One audit's diagnoses under one profile. */
export class TranscriptDiagnoses {
  private readonly renderer = lazy(() => new MistakenRenderer(this.transcripts.layouts));
  private readonly signatures = new Diagnoser();
  private readonly payloads = new Diagnoser();

  constructor(private readonly transcripts: Transcripts) {}

  signature(
    kind: SignedKind,
    context: Context,
    signature: Uint8Array,
    neighbours = (): Neighbours => NONE,
  ): string | undefined {
    const right = this.transcripts.render(kind, context);
    if (!passesSodiumChecks(keyOf(context), signature))
      return right && fast.ed25519VerifyLax(keyOf(context), right, signature)
        ? "the signature or its key is not canonical: lax libraries accept it, and libsodium does not"
        : undefined;
    const near = lazy(neighbours);
    const cause = this.signatures.explain({
      build: (choose) => {
        const key = latin1(keyOf(choose(context, SIGNERS, near)));
        const messages = this.renderer().render(choose, kind, choose(context, CONTEXTS, near));
        return messages.map((message) => [key, choose(message, PREHASHES.get(kind)!)] as const);
      },
      fits: ([key, message]) => fast.ed25519Verify(bufferOf(key), bufferOf(message), signature),
    });
    return cause || undefined;
  }

  transcript(name: TranscriptName, context: Context, observed: Uint8Array): string | undefined {
    return explainValue(latin1(observed), (choose) => this.renderer().render(choose, name, context));
  }

  digest(kind: DigestKind, context: Context, observed: Uint8Array): string | undefined {
    return explainValue(latin1(observed), (choose) =>
      this.renderer()
        .render(choose, kind, context)
        .map((bytes) => hash(choose, bytes)),
    );
  }

  /** For a payload that does not hold its header's hash. */
  binding(context: Context, payload: Uint8Array): string | undefined {
    const text = latin1(payload);
    const spellingOf = (digest: Bytes): string | undefined =>
      Object.entries({ ...SPELLINGS, "raw bytes": asIs }).find(([, spell]) =>
        text.includes(spell(digest)),
      )?.[0];
    let spelling: string | undefined;
    const cause = this.payloads.explain({
      build: (choose) =>
        this.renderer()
          .render(choose, "envelope_header", context)
          .map((bytes) => hash(choose, bytes)),
      // A shorter value could turn up by chance.
      fits: (digest) => digest.length >= 16 && !!(spelling = spellingOf(digest)),
    });
    return cause === ""
      ? `the payload holds the header's hash in ${wordsOf(spelling!)}, where the layout has another form`
      : cause;
  }
}
