// Verifies signatures and opens sealed boxes with libsodium, which is faster than OpenSSL. The batches run on the pool.
import { createRequire } from "node:module";
import { lazy } from "../base/collections.js";
import { attempt } from "../base/errors.js";

interface Sodium {
  readonly crypto_box_SEALBYTES: number;
  crypto_sign_verify_detached(signature: Uint8Array, message: Uint8Array, publicKey: Uint8Array): boolean;
  crypto_box_seal_open(into: Uint8Array, box: Uint8Array, publicKey: Uint8Array, secret: Uint8Array): boolean;
}

export type Arguments = readonly [Uint8Array, Uint8Array, Uint8Array];

/** The arguments of all jobs lie end to end in `bytes`. */
export interface Batch {
  readonly names: readonly (keyof typeof JOBS)[];
  readonly lengths: readonly number[];
  readonly bytes: Uint8Array;
}

const JOBS = {
  verify: (sodium: Sodium, publicKey: Uint8Array, message: Uint8Array, signature: Uint8Array): boolean =>
    sodium.crypto_sign_verify_detached(signature, message, publicKey),
  open(sodium: Sodium, secret: Uint8Array, publicKey: Uint8Array, box: Uint8Array): Uint8Array | undefined {
    const plaintext = new Uint8Array(box.length - sodium.crypto_box_SEALBYTES);
    return sodium.crypto_box_seal_open(plaintext, box, publicKey, secret) ? plaintext : undefined;
  },
};

export const loadSodium = lazy(() =>
  attempt(() => createRequire(import.meta.url)("sodium-native") as Sodium),
);

export function jobsIn({ names, lengths, bytes }: Batch): Arguments[] {
  let [at, index] = [0, 0];
  const take = (): Uint8Array => bytes.subarray(at, (at += lengths[index++]!));
  return names.map(() => [take(), take(), take()]);
}

/** Undefined without the package, which is optional, or if it refuses an argument. */
export function runBatch(batch: Batch): unknown[] | undefined {
  const sodium = loadSodium();
  return (
    sodium && attempt(() => jobsIn(batch).map((job, index) => JOBS[batch.names[index]!](sodium, ...job)))
  );
}
