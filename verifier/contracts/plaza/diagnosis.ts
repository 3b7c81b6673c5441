// Names the usual mistake behind a signature that does not verify.
import { tryCanonicalJson } from "../../crypto/canonical-json.js";
import { fromAnyBase64, toBase64url, toHex, utf8 } from "../../crypto/encodings.js";
import type { Primitives } from "../../crypto/primitives.js";
import {
  DIGEST_KINDS,
  SIGNED_KINDS,
  type Bundle,
  type Context,
  type SignedKind,
  type TranscriptName,
} from "./constructions/artifacts.js";
import { bundleAsJson } from "./constructions/json-layouts.js";
import { Transcripts } from "./constructions/transcripts.js";
import { SUBJECTS } from "./constructions/vocabulary.js";
import type { Part } from "./layout/part.js";

export interface Subject {
  readonly kind: TranscriptName;
  readonly context: Context;
  readonly otherBundles: readonly Bundle[];
  /** Of other offers and envelopes. */
  readonly otherContexts: readonly Context[];
}

export interface FailedSignature extends Subject {
  readonly kind: SignedKind;
  readonly signature: Uint8Array;
}

type Guess = readonly [cause: string, bytes: Uint8Array | undefined];

/** Each try costs a verification. */
const MOST_OTHERS = 200;

function* otherBytes(
  crypto: Primitives,
  transcripts: Transcripts,
  kind: SignedKind,
  context: Context,
): Iterable<Guess> {
  for (const name of [...SIGNED_KINDS, ...DIGEST_KINDS]) {
    const bytes = transcripts.render(name, context);
    if (!bytes) continue;
    if (name !== kind) yield [`The ${name} transcript was signed in place of the ${kind} transcript.`, bytes];
    const hash = crypto.sha256(bytes);
    for (const spelled of [hash, utf8(toHex(hash)), utf8(toBase64url(hash))])
      yield [`The SHA-256 of the ${name} transcript was signed in place of the ${kind} transcript.`, spelled];
  }
  const artifact = kind === "key_proof" ? context.signer : context[kind];
  const members = Object.entries(artifact ?? {}).filter(([name]) => !name.endsWith("signature"));
  for (const write of [JSON.stringify, tryCanonicalJson]) {
    const json = write(Object.fromEntries(members)) ?? "";
    yield [`The ${SUBJECTS[kind]}'s JSON was signed in place of its transcript.`, utf8(json)];
  }
}

function* otherLayouts(
  crypto: Primitives,
  transcripts: Transcripts,
  { kind, context }: Subject,
): Iterable<Guess> {
  const under = (name: string, layout: Part): Uint8Array | undefined =>
    new Transcripts(crypto, { layouts: { ...transcripts.layouts, [name]: layout } }).render(kind, context);
  for (const sorted of [false, true]) {
    const cause = "The fingerprints were hashes of the bundles' JSON, not of the fingerprint transcript.";
    yield [cause, under("fingerprint", bundleAsJson(sorted))];
  }
}

function* otherValues(transcripts: Transcripts, failed: Subject): Iterable<Guess> {
  const { kind, context, otherBundles, otherContexts } = failed;
  const { signer, peer, offer } = context;
  const changed = (change: Context): Uint8Array | undefined =>
    transcripts.render(kind, { ...context, ...change });
  const swapped = "The two parties' roles were swapped in the transcript.";
  const turned = offer && { ...offer, key_id: offer.peer_key_id, peer_key_id: offer.key_id };
  yield [swapped, changed({ signer: peer, peer: signer })];
  yield [swapped, changed({ offer: turned })];
  yield [swapped, changed({ signer: peer, peer: signer, offer: turned })];

  for (const other of otherContexts.slice(-MOST_OTHERS)) {
    if (kind === "acceptance" && other.offer)
      yield ["The signature covers another offer.", changed({ offer: other.offer })];
    if (kind !== "acknowledgement" || !other.envelope) continue;
    const envelopeDigest = other.envelopeDigest ?? transcripts.hexDigest("envelope_digest", other);
    const cause = "The signature covers another envelope's digest.";
    yield [cause, changed({ envelopeDigest })];
    yield [cause, changed({ envelopeDigest, envelope: other.envelope })];
  }
  for (const other of otherBundles.slice(-MOST_OTHERS)) {
    if (peer && other.visitor_id === peer.visitor_id)
      yield [
        "The signature covers another bundle of the peer's.",
        changed({ peer: { ...other, key_id: peer.key_id } }),
      ];
  }
}

/** What the usual mistakes give in place of a transcript, each with a sentence that names it. */
export function* wrongBytes(crypto: Primitives, transcripts: Transcripts, subject: Subject): Iterable<Guess> {
  const signed = SIGNED_KINDS.find((kind) => kind === subject.kind);
  if (signed) yield* otherBytes(crypto, transcripts, signed, subject.context);
  yield* otherLayouts(crypto, transcripts, subject);
  yield* otherValues(transcripts, subject);
}

/** One sentence, or undefined when none of the usual mistakes explains the signature. */
export function diagnoseSignature(
  crypto: Primitives,
  transcripts: Transcripts,
  failed: FailedSignature,
): string | undefined {
  const { kind, signature, context, otherBundles } = failed;
  const keyOf = (bundle: Bundle | undefined): Uint8Array =>
    fromAnyBase64(bundle?.signing_public_key.x ?? "") ?? new Uint8Array();
  const verifies = (bundle: Bundle | undefined, bytes: Uint8Array | undefined): boolean =>
    bytes !== undefined && crypto.ed25519Verify(keyOf(bundle), bytes, signature);

  const right = transcripts.render(kind, context);
  if (verifies(context.signer, right)) return undefined;
  if (right && crypto.ed25519VerifyLax(keyOf(context.signer), right, signature))
    return "The signature or its key is not canonical: lax libraries accept it, and libsodium does not.";
  if (verifies(context.peer, right)) return "The peer's key made this signature.";
  const stranger = otherBundles.slice(-MOST_OTHERS).find((bundle) => verifies(bundle, right));
  if (stranger) {
    const isOwn = stranger.visitor_id === context.signer?.visitor_id;
    return `${isOwn ? "Another of this visitor's keys" : "Another visitor's key"} made this signature.`;
  }
  for (const [cause, bytes] of wrongBytes(crypto, transcripts, failed))
    if (verifies(context.signer, bytes)) return cause;
  return undefined;
}
