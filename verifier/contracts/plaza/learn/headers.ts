// Finds samples of the envelope's header, and how a sealed payload spells its hash.
import { bufferOf, latin1, type Bytes } from "../../../crypto/choices.js";
import { equalBytes, fromAnyBase64 } from "../../../crypto/encodings.js";
import type { Primitives } from "../../../crypto/primitives.js";
import { openBox } from "../../../crypto/sealed-box.js";
import type { Context } from "../constructions/artifacts.js";
import { HASH_SPELLINGS } from "../constructions/transcripts.js";
import type { Part } from "../layout/part.js";
import { Finder } from "./finder.js";
import { spellingsOfBytes, spellingsOfId, type HashIndex, type Sample } from "./pairing.js";
import { aboutSpelling, eitherOf } from "./tokens.js";

export interface Opened {
  readonly context: Context;
  readonly payload: Bytes;
}

export function openAll(
  crypto: Primitives,
  contexts: readonly Context[],
  secrets: readonly Uint8Array[],
): Opened[] {
  const pairs = secrets.map((secret) => ({ secret, key: crypto.x25519PublicKey(secret) }));
  return contexts.flatMap((context) => {
    const [box, wanted] = [context.envelope?.ciphertext, context.peer?.encryption_public_key.x].map((text) =>
      fromAnyBase64(text ?? ""),
    );
    for (const { secret, key } of pairs.filter(
      ({ key }) => !context.peer || (wanted && equalBytes(key, wanted)),
    )) {
      const payload = box && openBox(crypto, secret, key, box);
      if (payload) return [{ context, payload: latin1(payload) }];
    }
    return [];
  });
}

/** A payload may hold other hashes, of its text for one. A header names its message and its channel. */
function namesMessage(index: HashIndex, preimage: Bytes, { envelope }: Context): boolean {
  const texts = [...index.unfold(preimage)];
  return [envelope?.message_id, envelope?.channel_id].every((id) =>
    spellingsOfId(id ?? "").some((needle) => texts.some((text) => text.includes(needle))),
  );
}

export function sealedHeaders(opened: readonly Opened[], index: HashIndex): Sample[] {
  return opened.flatMap(({ context, payload }) => {
    const hit = index.within(payload).find(({ preimage }) => namesMessage(index, preimage, context));
    return hit ? [{ preimage: hit.preimage, context }] : [];
  });
}

/** Preimages that stand whole within an envelope's transcript. */
export function embeddedHeaders(
  envelopes: readonly Sample[],
  pool: readonly Bytes[],
  index: HashIndex,
): Sample[] {
  const ids = new Finder<Sample>();
  for (const sample of envelopes)
    for (const needle of spellingsOfId(sample.context.envelope?.message_id ?? "")) ids.add(needle, sample);
  const headers = new Map<Sample, Bytes>();
  for (const header of pool) {
    for (const sample of ids.within(header)) {
      const spellings = [...spellingsOfBytes(bufferOf(header)), JSON.stringify(header)];
      const isWithin = spellings.some((each) => sample.preimage.includes(each));
      if (isWithin && header !== sample.preimage && namesMessage(index, header, sample.context))
        headers.set(sample, header);
    }
  }
  return [...headers].map(([{ context }, preimage]) => ({ preimage, context }));
}

/** Only the hash is learned: the rest of a payload is message text. Undefined unless the payloads agree. */
export function payloadLayout(
  opened: readonly Opened[],
  headers: readonly Sample[],
  index: HashIndex,
): Part | undefined {
  const headerOf = new Map(headers.map(({ context, preimage }) => [context, preimage]));
  const found = opened
    .filter(({ context }) => headerOf.has(context))
    .map(({ context, payload }) =>
      index.within(payload).filter(({ preimage }) => preimage === headerOf.get(context)),
    );
  const common = HASH_SPELLINGS.flatMap((steps) => {
    const hits = found.map((each) => each.find((hit) => hit.steps.join() === steps.join()));
    return hits[0] && !hits.includes(undefined) ? [hits[0]] : [];
  });
  const longest = common.filter(({ spelled }) =>
    common.every((other) => other.spelled.length <= spelled.length),
  );
  const either = longest.map(({ steps }) => ["$envelope_header", ...steps].join(" | "));
  if (either.length === 0) return undefined;
  return [eitherOf(either, aboutSpelling(longest.map(({ steps }) => steps))), "$text"];
}
