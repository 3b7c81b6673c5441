// Which unlabelled preimages belong to which artifacts.
import { getOrCreate } from "../../../base/collections.js";
import { bufferOf, latin1, type Bytes } from "../../../crypto/choices.js";
import type { Primitives } from "../../../crypto/primitives.js";
import type { Context } from "../constructions/artifacts.js";
import { isSignedBy } from "../constructions/transcripts.js";
import { TEXT_ENCODINGS } from "../layout/steps.js";
import { Finder } from "./finder.js";
import type { Samples, SignedSample } from "./gather.js";

interface Hashed {
  readonly preimage: Bytes;
  /** The hash as it was found, and the steps that spell it so. */
  readonly spelled: Bytes;
  readonly steps: readonly string[];
}

/** Byte strings, by their SHA-256 in every usual spelling. */
export class HashIndex extends Finder<Hashed> {
  private readonly known = new Set<Bytes>();
  private readonly nested = new Map<Bytes, Bytes[]>();

  constructor(private readonly crypto: Primitives) {
    super();
  }

  enter(preimage: Bytes): void {
    if (this.known.has(preimage)) return;
    this.known.add(preimage);
    const hash = this.crypto.sha256(bufferOf(preimage));
    const spell = (spelled: Bytes, ...steps: string[]): void =>
      this.add(spelled, { preimage, spelled, steps: ["sha256", ...steps] });
    spell(latin1(hash));
    for (const [name, encode] of Object.entries(TEXT_ENCODINGS)) spell(encode(hash), name);
  }

  has(preimage: Bytes): boolean {
    return this.known.has(preimage);
  }

  /** The bytes themselves, and all whose hash they hold at any depth. */
  unfold(bytes: Bytes): Set<Bytes> {
    const all = new Set([bytes]);
    for (const each of all) {
      const inner = getOrCreate(this.nested, each, () => this.within(each).map(({ preimage }) => preimage));
      for (const preimage of inner) all.add(preimage);
    }
    return all;
  }
}

export interface Sample {
  readonly preimage: Bytes;
  readonly context: Context;
}

export interface Paired extends Sample {
  readonly artifact: SignedSample;
}

export interface Pairing {
  readonly signed: Paired[];
  /** The distinct preimages. */
  readonly pool: Bytes[];
  readonly index: HashIndex;
}

/** Verifications to spend on preimages that show no sign of an artifact. */
const BLIND_TRIES = 20_000;

export function spellingsOfId(id: string): Bytes[] {
  const hex = id.replaceAll("-", "").toLowerCase();
  return [...new Set([id, id.toLowerCase(), hex, Buffer.from(hex, "hex").toString("latin1")])];
}

export function spellingsOfBytes(bytes: Uint8Array): Bytes[] {
  return [latin1(bytes), ...Object.values(TEXT_ENCODINGS).map((encode) => encode(bytes))];
}

/** The id that an artifact's transcript is all but sure to hold. */
function idOf({ kind, contexts: [context] }: SignedSample): string {
  const artifact = kind === "key_proof" ? undefined : context?.[kind];
  if (!artifact) return context?.signer?.key_id ?? "";
  return String("message_id" in artifact ? artifact.message_id : artifact.channel_id);
}

function likelyPreimages(
  artifacts: readonly SignedSample[],
  pool: Bytes[],
  index: HashIndex,
): Map<SignedSample, Set<Bytes>> {
  const finder = new Finder<SignedSample>();
  for (const artifact of artifacts)
    for (const needle of spellingsOfId(idOf(artifact))) finder.add(needle, artifact);
  const direct = new Map<Bytes, SignedSample[]>();
  const likely = new Map<SignedSample, Set<Bytes>>();
  for (const preimage of pool) {
    for (const bytes of index.unfold(preimage)) {
      for (const artifact of getOrCreate(direct, bytes, () => finder.within(bytes)))
        getOrCreate(likely, artifact, () => new Set()).add(preimage);
    }
  }
  return likely;
}

export function pair(crypto: Primitives, { signed }: Samples, preimages: Iterable<Uint8Array>): Pairing {
  const pool = [...new Set(Array.from(preimages, latin1))];
  const index = new HashIndex(crypto);
  for (const preimage of pool) index.enter(preimage);
  const likely = likelyPreimages(signed, pool, index);
  const paired = new Map<SignedSample, Paired>();
  const taken = new Set<Bytes>();

  function tryOn(artifact: SignedSample, preimage: Bytes): boolean {
    const context = artifact.contexts.find(
      ({ signer }) => signer && isSignedBy(crypto, signer, bufferOf(preimage), artifact.signature),
    );
    if (!context) return false;
    paired.set(artifact, { artifact, preimage, context });
    taken.add(preimage);
    return true;
  }

  // Key and channel ids recur in every message, so messages claim their preimages first.
  const isMessage = ({ kind }: SignedSample): number =>
    Number(kind === "envelope" || kind === "acknowledgement");
  for (const artifact of signed.toSorted((a, b) => isMessage(b) - isMessage(a))) {
    const near = [...(likely.get(artifact) ?? [])];
    near
      .sort((a, b) => Number(taken.has(a)) - Number(taken.has(b)))
      .some((preimage) => tryOn(artifact, preimage));
  }
  const rest = signed.filter((artifact) => !paired.has(artifact) && artifact.contexts.length > 0);
  const free = pool.filter((preimage) => !taken.has(preimage));
  let triesLeft = BLIND_TRIES;
  for (const artifact of rest.sort((a, b) => isMessage(a) - isMessage(b)))
    free.some((preimage) => triesLeft-- <= 0 || tryOn(artifact, preimage));
  return { signed: signed.flatMap((artifact) => paired.get(artifact) ?? []), pool, index };
}

/** Those that satisfy a signature or a reported digest, and those whose hash they hold, at any depth. */
export function usefulIn({ signed, index }: Pairing, samples: Samples): Set<Bytes> {
  const reported = samples.reported.flatMap(({ hex }) => index.at(hex, 0));
  return new Set([...signed, ...reported].flatMap(({ preimage }) => [...index.unfold(preimage)]));
}
