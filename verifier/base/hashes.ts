// Remembers a little about each of millions of things, by a hash of 53 bits. Two things may share one, so it proves nothing.

/** Never 0. */
export function hashOf(...parts: readonly (string | number)[]): number {
  let high = 0x2545f491;
  let low = 0x1b873593;
  for (const part of parts) {
    const isText = typeof part === "string";
    for (let at = 0; isText && at < part.length; at++) {
      high = Math.imul(high ^ part.charCodeAt(at), 0x9e3779b1);
      low = Math.imul(low ^ (high >>> 13), 0x85ebca6b);
    }
    high = Math.imul(high ^ (high >>> 15) ^ (isText ? part.length : part), 0xc2b2ae35);
    low = Math.imul(low ^ (low >>> 16) ^ (isText ? 0 : part / 2 ** 32), 0x27d4eb2f) ^ (high >>> 11);
  }
  return (high >>> 11) * 2 ** 32 + (low >>> 0) || 1;
}

const FULLEST = 0.7;

/** Gives a hash a value below 256. It takes a fifth of a Map's room, and costs the collector nothing. */
export class ByteByHash {
  private hashes = new Float64Array(256);
  private values = new Uint8Array(256);
  private size = 0;

  get(hash: number): number | undefined {
    const place = this.placeOf(hash);
    return this.hashes[place] === hash ? this.values[place] : undefined;
  }

  set(hash: number, value: number): void {
    const place = this.placeOf(hash);
    if (this.hashes[place] !== hash) this.size++;
    this.hashes[place] = hash;
    this.values[place] = value;
    if (this.size > this.hashes.length * FULLEST) this.grow();
  }

  private placeOf(hash: number): number {
    const { hashes } = this;
    let place = hash & (hashes.length - 1);
    while (hashes[place] !== 0 && hashes[place] !== hash) place = (place + 1) & (hashes.length - 1);
    return place;
  }

  private grow(): void {
    const { hashes, values } = this;
    this.hashes = new Float64Array(2 * hashes.length);
    this.values = new Uint8Array(2 * values.length);
    this.size = 0;
    hashes.forEach((hash, place) => hash !== 0 && this.set(hash, values[place]!));
  }
}
