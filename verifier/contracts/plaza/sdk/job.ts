// What passes between wireproof and the process that runs an SDK.
import type { Context, SignedKind, TranscriptName } from "../constructions/artifacts.js";

/** The global through which the rewritten copy reaches `child/watch.ts`. */
export const WATCH = "__wireproof";
/** The child writes one `Message` a line here, apart from whatever the SDK prints. */
export const REPORT_DESCRIPTOR = 3;

/** An artifact that the relay accepted. All of it is public. */
export interface Case {
  readonly kind: SignedKind;
  readonly signature: string;
  readonly context: Context;
}

export interface Job {
  /** The SDK's own code within the copy, and the files of it to import. */
  readonly own: readonly string[];
  readonly modules: readonly string[];
  /** The short strings and member names in their code, and their lists of member names. */
  readonly labels: readonly string[];
  readonly shapes: readonly (readonly string[])[];
  readonly cases: readonly Case[];
  /** The digests that replies gave, in hex, each after its subject. */
  readonly reported: readonly (readonly [subject: string, hex: string])[];
}

export function subjectOf(name: TranscriptName, { signer, offer, envelope }: Context): string {
  if (name === "fingerprint") return `${name} ${signer?.key_id}`;
  return `${name} ${name === "offer_digest" ? offer?.channel_id : envelope?.message_id}`;
}

export type Message =
  | { readonly type: "bytes" | "found" | "missed"; readonly name: TranscriptName; readonly text: string }
  | { readonly type: "unloaded"; readonly name: string; readonly text: string };
