// A header's hash may travel only inside the sealed box. The sender encoded the payload, though, and the box gives its size.
import { getOrCreate } from "../../../core/collections.js";
import type { Context } from "../../../contracts/plaza/constructions/artifacts.js";
import { binaryOf, bytesFrom, type Binary } from "../../../contracts/plaza/learn/binary.js";
import type { HashIndex } from "../../../contracts/plaza/learn/hash-index.js";
import { sealedHeaders, type Opened } from "../../../contracts/plaza/learn/headers.js";
import { piecesOf } from "../../../contracts/plaza/seals/message-text.js";
import { utf8 } from "../../../crypto/encodings.js";

/** An ephemeral public key and a tag. */
const BOX_OVERHEAD = 48;
/** Shorter pieces of a payload, such as a version or a scrap of a raw hash, stand in any header by chance. */
const SHORTEST_PIECE = 3;

export interface Payload extends Opened {
  readonly header: Binary;
}

/** Candidates of the size that an envelope seals, which hold the hash of a candidate that names that envelope. */
export function payloadsAmong(
  candidates: readonly Binary[],
  envelopes: readonly Context[],
  index: HashIndex,
): Payload[] {
  const bySize = new Map<number, Context[]>();
  for (const context of envelopes) {
    const size = Buffer.byteLength(context.envelope?.ciphertext ?? "", "base64url") - BOX_OVERHEAD;
    getOrCreate(bySize, size, () => []).push(context);
  }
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
export function repeatsPayload(candidate: Binary, { payload, context }: Payload): boolean {
  const known = JSON.stringify(context);
  return piecesOf(bytesFrom(payload))
    .filter((piece) => piece.length >= SHORTEST_PIECE && !known.includes(piece))
    .flatMap((piece) => [piece, JSON.stringify(piece).slice(1, -1)])
    .some((spelling) => candidate.includes(binaryOf(utf8(spelling))));
}
