import { randomBytes, randomUUID } from "node:crypto";
import { HOUR_MS } from "../../../base/time.js";
import { toBase64url } from "../../../crypto/encodings.js";
import { fast } from "../../../crypto/fast.js";
import { sealBox } from "../../../crypto/sealed-box.js";
import type { Bundle, Context, SignedKind } from "../constructions/artifacts.js";
import { ORIGIN, PROTOCOL, SUITE } from "../constructions/constants.js";
import type { Transcripts } from "../constructions/transcripts.js";
import type { Line } from "./line.js";

/** Whatever a killed probe leaves behind runs out soon. Each outlasts what depends on it. */
export const LIFE_MS = { bundle: 3 * HOUR_MS, channel: 2 * HOUR_MS, envelope: HOUR_MS } as const;

const KEY_BYTES = 32;
const TEXT = "This is a test message from wireproof. It needs no answer.";

export function constantsOf({ profile }: Transcripts): Pick<Bundle, "protocol" | "suite" | "origin"> {
  return { protocol: PROTOCOL, suite: SUITE, origin: profile.origin ?? ORIGIN };
}

/** A well-formed signature by a key that nobody has. */
export function forgery(): string {
  return toBase64url(fast.ed25519Sign(randomBytes(KEY_BYTES), new Uint8Array()));
}

/** Throwaway keys and their bundle. The probe opens no box, so it keeps only the signing secret, in memory. */
export class Device {
  readonly bundle: Bundle;
  readonly #seed = randomBytes(KEY_BYTES);

  /** `change` is laid over the bundle before it is signed, so that it is the only flaw. */
  constructor(
    private readonly transcripts: Transcripts,
    line: Line,
    visitorId: string,
    change: object = {},
  ) {
    const signingKey = toBase64url(fast.ed25519PublicKey(this.#seed));
    const encryptionKey = toBase64url(fast.x25519PublicKey(randomBytes(KEY_BYTES)));
    this.bundle = {
      ...constantsOf(transcripts),
      ...{ visitor_id: visitorId, device_id: randomUUID(), key_id: randomUUID() },
      signing_public_key: { kty: "OKP", crv: "Ed25519", x: signingKey },
      encryption_public_key: { kty: "OKP", crv: "X25519", x: encryptionKey },
      ...{ created_at: line.timeIn(0), expires_at: line.timeIn(LIFE_MS.bundle), proof_signature: "" },
      ...change,
    };
    this.bundle.proof_signature ||= this.sign("key_proof", {});
  }

  /** A value too malformed for the layout has no transcript, so no signature over it can be right. */
  sign(kind: SignedKind, context: Context): string {
    const transcript = this.transcripts.render(kind, { ...context, signer: this.bundle });
    return transcript ? toBase64url(fast.ed25519Sign(this.#seed, transcript)) : forgery();
  }

  seal(context: Context & { readonly peer: Bundle }): string {
    const payload = this.transcripts.payloadOf(TEXT, { ...context, signer: this.bundle });
    const recipientKey = Buffer.from(context.peer.encryption_public_key.x, "base64url");
    return toBase64url(sealBox(fast, recipientKey, payload, randomBytes(KEY_BYTES)));
  }
}
