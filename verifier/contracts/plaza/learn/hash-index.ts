import { getOrCreate } from "../../../core/collections.js";
import { TEXT_ENCODINGS } from "../../../crypto/layout/steps.js";
import type { Primitives } from "../../../crypto/primitives.js";
import { binaryOf, bytesFrom, Finder, type Binary } from "./binary.js";

export interface Hashed {
  readonly preimage: Binary;
  /** The hash as it was found, and the steps that spell it so. */
  readonly spelled: Binary;
  readonly steps: readonly string[];
}

/** Byte strings, by their SHA-256 in every usual spelling. */
export class HashIndex extends Finder<Hashed> {
  private readonly known = new Set<Binary>();
  private readonly nested = new Map<Binary, Binary[]>();

  constructor(private readonly crypto: Primitives) {
    super();
  }

  enter(preimage: Binary): void {
    if (this.known.has(preimage)) return;
    this.known.add(preimage);
    const hash = this.crypto.sha256(bytesFrom(preimage));
    const spell = (spelled: Binary, ...steps: string[]): void =>
      this.add(spelled, { preimage, spelled, steps: ["sha256", ...steps] });
    spell(binaryOf(hash));
    for (const [name, encode] of Object.entries(TEXT_ENCODINGS)) spell(encode(hash), name);
  }

  has(preimage: Binary): boolean {
    return this.known.has(preimage);
  }

  /** The bytes themselves, and all whose hash they hold at any depth. */
  unfold(bytes: Binary): Set<Binary> {
    const all = new Set([bytes]);
    for (const each of all) {
      const inner = getOrCreate(this.nested, each, () => this.within(each).map(({ preimage }) => preimage));
      for (const preimage of inner) all.add(preimage);
    }
    return all;
  }
}
