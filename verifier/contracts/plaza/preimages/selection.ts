// Which candidates may be written: those that the traffic proves, and that hold nothing private.
import { groupBy } from "../../../base/collections.js";
import { bufferOf, latin1, type Bytes } from "../../../crypto/choices.js";
import { utf8 } from "../../../crypto/encodings.js";
import type { Primitives } from "../../../crypto/primitives.js";
import { SEAL_OVERHEAD_BYTES } from "../../../crypto/sealed-box.js";
import type { Context, Envelope, TranscriptName } from "../constructions/artifacts.js";
import type { Samples } from "../learn/gather.js";
import { embeddedHeaders, sealedHeaders, type Opened } from "../learn/headers.js";
import { pair, usefulIn, type HashIndex, type Pairing } from "../learn/pairing.js";
import { piecesOf } from "../seals/message-text.js";
import { Marks, type Secrets } from "./marks.js";

// A header's hash may travel only inside the sealed box. The sender encoded the payload, though, and the box gives its size.

/** Shorter pieces of a payload, such as a version or a scrap of a raw hash, stand in any header by chance. */
const SHORTEST_PIECE = 3;

interface Payload extends Opened {
  readonly header: Bytes;
}

/** Candidates of the size that an envelope seals, which hold the hash of a candidate that names that envelope. */
function payloadsAmong(
  candidates: readonly Bytes[],
  envelopes: readonly Context[],
  index: HashIndex,
): Payload[] {
  const bySize = groupBy(
    envelopes,
    ({ envelope }) => Buffer.byteLength(envelope?.ciphertext ?? "", "base64url") - SEAL_OVERHEAD_BYTES,
  );
  return candidates.flatMap((payload) => {
    const contexts = bySize.get(payload.length);
    if (!contexts || index.unfold(payload).size === 1) return [];
    const opened = contexts.map((context) => ({ context, payload }));
    return sealedHeaders(opened, index).map(({ context, preimage }) => ({
      context,
      payload,
      header: preimage,
    }));
  });
}

/** The relay never saw this header, so it may hold message text, even one too short to look for everywhere. */
function repeatsPayload(candidate: Bytes, { payload, context }: Payload): boolean {
  const known = JSON.stringify(context);
  return piecesOf(bufferOf(payload))
    .filter((piece) => piece.length >= SHORTEST_PIECE && !known.includes(piece))
    .flatMap((piece) => [piece, JSON.stringify(piece).slice(1, -1)])
    .some((spelling) => candidate.includes(latin1(utf8(spelling))));
}

/** `nested`: another transcript holds its hash, and only learning can name it. */
type Role = TranscriptName | "nested";

export interface Selection {
  readonly kept: ReadonlyMap<Bytes, Role>;
  /** The sealed payloads that prove headers. They hold message text, and never leave memory. */
  readonly payloads: readonly Bytes[];
  /** Proved, and yet not safe to write. */
  readonly withheld: number;
  /** The signatures that the relay accepted, and how many of them a kept preimage satisfies. */
  readonly signatures: { readonly accepted: number; readonly satisfied: number };
}

/**
 * The relay can rebuild what it accepted, and it knows no message text or secret key. A refused signature may cover
 * anything, and so may a digest beside an id that is no artifact's, such as an ordinary message's.
 */
function vouchedFor({ signed, reported }: Samples): Samples {
  return {
    signed: signed.filter(({ accepted }) => accepted),
    reported: reported.filter(({ contexts }) => contexts.length > 0),
  };
}

/** A transcript holds some public value of an artifact, itself or through a hash. A bare token, key or text does not. */
function transcriptTest({ signed }: Samples, { index }: Pairing): (candidate: Bytes) => boolean {
  const values = new Marks();
  const signingKeys = new Set<Bytes>();
  for (const context of signed.flatMap(({ contexts }) => contexts)) {
    values.addValuesIn(JSON.stringify(context));
    signingKeys.add(latin1(Buffer.from(context.signer?.signing_public_key.x ?? "", "base64url")));
  }
  // libsodium's secret signing key is the seed, then the public key.
  const isSecretKey = (bytes: Bytes): boolean => bytes.length === 64 && signingKeys.has(bytes.slice(32));
  return (candidate) =>
    !isSecretKey(candidate) && [...index.unfold(candidate)].some((each) => values.areIn(each));
}

/** Those that a payload binds, or else those that stand whole in an envelope's transcript. */
function headersOf(
  { signed, index }: Pairing,
  unsigned: readonly Bytes[],
  payloads: readonly Payload[],
): Bytes[] {
  if (payloads.length > 0) return payloads.map(({ header }) => header);
  const envelopes = signed.filter(({ artifact }) => artifact.kind === "envelope");
  return embeddedHeaders(envelopes, unsigned, index).map(({ preimage }) => preimage);
}

/** All that is proved. A later role is the surer one. */
function rolesOf(samples: Samples, pairing: Pairing, headers: readonly Bytes[]): Map<Bytes, Role> {
  const { signed, index } = pairing;
  const roles = new Map<Bytes, Role>();
  for (const each of usefulIn(pairing, samples)) roles.set(each, "nested");
  for (const header of headers) for (const each of index.unfold(header)) roles.set(each, "nested");
  for (const { kind, hex } of samples.reported)
    for (const { preimage } of index.at(hex, 0)) roles.set(preimage, kind);
  for (const header of headers) roles.set(header, "envelope_header");
  for (const { artifact, preimage } of signed) roles.set(preimage, artifact.kind);
  return roles;
}

export function select(
  crypto: Primitives,
  everything: Samples,
  candidates: readonly Bytes[],
  secrets: Secrets,
): Selection {
  const samples = vouchedFor(everything);
  const pairing = pair(crypto, samples, candidates.map(bufferOf));
  const { signed, index } = pairing;
  const signedBytes = new Set(signed.map(({ preimage }) => preimage));
  const unsigned = candidates.filter((each) => !signedBytes.has(each));
  const envelopes = samples.signed.flatMap(({ kind, contexts }) => (kind === "envelope" ? contexts : []));
  const payloads = payloadsAmong(unsigned, envelopes, index);
  const roles = rolesOf(samples, pairing, headersOf(pairing, unsigned, payloads));

  const withText = new Set<Bytes>();
  for (const found of payloads) {
    secrets.addTextOf(found.payload, found.context.envelope as Envelope);
    withText.add(found.payload);
    for (const each of index.unfold(found.header)) if (repeatsPayload(each, found)) withText.add(each);
  }
  const isTranscript = transcriptTest(samples, pairing);
  const isSafe = (each: Bytes): boolean =>
    (signedBytes.has(each) || isTranscript(each)) && !withText.has(each) && !secrets.areIn(each);
  const kept = new Map([...roles].filter(([preimage]) => isSafe(preimage)));
  const satisfied = signed.filter(({ preimage }) => kept.has(preimage)).length;
  return {
    kept,
    payloads: payloads.map(({ payload }) => payload),
    withheld: roles.size - kept.size,
    signatures: { accepted: samples.signed.length, satisfied },
  };
}
