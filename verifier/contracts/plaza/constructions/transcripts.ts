import { getOrCreate } from "../../../base/collections.js";
import { equalBytes, fromAnyBase64, toBase64, utf8 } from "../../../crypto/encodings.js";
import type { Primitives } from "../../../crypto/primitives.js";
import type { PlazaProfile } from "../../../settings/profile.schema.js";
import { otherReadingsOf, reach, type Layouts, type Reading } from "../layout/part.js";
import { Renderer, type Render } from "../layout/render.js";
import { TEXT_ENCODINGS } from "../layout/steps.js";
import { bytesOf, hashable, type Value } from "../layout/values.js";
import { orient, scopeFor, scopeOf, type LayoutName } from "../layout/vocabulary.js";
import type { Bundle, Context, DigestKind, SignedKind, TranscriptName } from "./artifacts.js";
import { ORIGIN, PROTOCOL, SUITE } from "./constants.js";

/** A hash as raw bytes, then in each text encoding. */
export const HASH_SPELLINGS: readonly string[][] = [
  [],
  ...Object.keys(TEXT_ENCODINGS).map((name) => [name]),
].map((steps) => ["sha256", ...steps]);

/** The key and the signature may be in any base64, since their spelling is judged apart. */
export function isSignedBy(
  crypto: Primitives,
  signer: Bundle,
  bytes: Uint8Array,
  signature: string,
): boolean {
  const [key, decoded] = [fromAnyBase64(signer.signing_public_key.x), fromAnyBase64(signature)];
  return !!key && !!decoded && crypto.ed25519Verify(key, bytes, decoded);
}

/** One deployment's transcripts, as its profile lays them out. */
export class Transcripts {
  readonly layouts: Layouts;
  /** An acknowledgement cannot be checked from a kept envelope digest alone. */
  readonly acksNeedCiphertext: boolean;
  private readonly renderer: Renderer;
  private readonly readings = new Map<LayoutName, Reading[]>();
  private readonly witnessed = new Map<SignedKind, boolean>();
  private readonly headerMarks: Render[];

  constructor(
    private readonly crypto: Primitives,
    readonly profile: PlazaProfile,
  ) {
    this.layouts = profile.layouts ?? {};
    this.renderer = new Renderer(crypto, this.layouts);
    const isDigestSure = this.readingsOf("envelope_digest").length === 0;
    this.acksNeedCiphertext = reach(this.layouts, "acknowledgement").some(
      ({ mention, through }) =>
        mention?.name === "envelope.ciphertext" &&
        !(
          isDigestSure &&
          through.some(({ name, steps }) => name === "envelope_digest" && steps[0] === "sha256")
        ),
    );
    const marks = this.has("sealed_payload")
      ? reach(this.layouts, "sealed_payload").flatMap(({ mention, part }) =>
          mention?.name === "envelope_header" ? [part] : [],
        )
      : HASH_SPELLINGS.map((steps) => ["$envelope_header", ...steps].join("|"));
    this.headerMarks = this.has("envelope_header") ? marks.map((mark) => this.renderer.compile(mark)) : [];
  }

  /** What each of this deployment's bundles and envelopes says of the protocol. */
  get constants(): Pick<Bundle, "protocol" | "suite" | "origin"> {
    return { protocol: PROTOCOL, suite: SUITE, origin: this.profile.origin ?? ORIGIN };
  }

  has(name: LayoutName): boolean {
    return Object.hasOwn(this.layouts, name);
  }

  /** Undefined without a layout, or when the context lacks or misspells a value that it needs. */
  render(name: TranscriptName, context: Context, reading?: Reading): Uint8Array | undefined {
    const value = this.rendered(name, context, reading);
    return value === undefined ? undefined : bytesOf(value);
  }

  digest(name: DigestKind, context: Context): Uint8Array | undefined {
    const bytes = this.render(name, context);
    return bytes && this.crypto.sha256(bytes);
  }

  hexDigest(name: DigestKind, context: Context): string | undefined {
    const value = this.rendered(name, context);
    return value === undefined ? undefined : this.crypto.sha256Hex(hashable(value));
  }

  /** What else the transcript could be, under the ambiguities that the profile records. */
  otherReadings(name: TranscriptName, context: Context): Uint8Array[] {
    if (this.readingsOf(name).length === 0) return [];
    const own = this.render(name, context);
    const distinct = new Map<string, Uint8Array>();
    for (const reading of this.readingsOf(name)) {
      const bytes = this.render(name, context, reading);
      if (bytes && !(own && equalBytes(own, bytes))) distinct.set(toBase64(bytes), bytes);
    }
    return [...distinct.values()];
  }

  everyReading(name: TranscriptName, context: Context): Uint8Array[] {
    return [this.render(name, context) ?? [], this.otherReadings(name, context)].flat();
  }

  /** A signature stored in the profile verifies under this layout. */
  isWitnessed(name: SignedKind): boolean {
    return getOrCreate(this.witnessed, name, () => {
      const witness = this.profile.witnesses?.[name];
      if (!witness) return false;
      const bytes = this.render(name, { ...witness, envelopeDigest: witness.envelope_digest });
      return !!bytes && isSignedBy(this.crypto, witness.signer, bytes, witness.signature);
    });
  }

  /** The hash is searched for, since the rest of a payload is the clients' own affair. */
  payloadBindsHeader(payload: Uint8Array, context: Context): boolean | undefined {
    const [bytes, scope] = [Buffer.from(payload), scopeOf(context)];
    const binds = [undefined, ...this.readingsOf("envelope_header")].some((reading) =>
      this.headerMarks.some((render) => {
        const mark = render(scope, reading);
        return mark !== undefined && bytes.includes(bytesOf(mark) as Buffer);
      }),
    );
    return binds || this.render("envelope_header", context) ? binds : undefined;
  }

  /** Without a payload layout: the header's hash, if that has a layout, and then the text. */
  payloadOf(text: string, context: Context): Uint8Array {
    const scope = orient("sealed_payload", { ...scopeOf(context), text });
    const value = this.has("sealed_payload") ? this.renderer.layout("sealed_payload")(scope) : undefined;
    if (value !== undefined) return bytesOf(value);
    return Buffer.concat([this.digest("envelope_header", context) ?? new Uint8Array(), utf8(text)]);
  }

  /** Whether the payload's own layout can write this text, and does so alike under every reading. */
  writesPayload(text: string, context: Context): boolean {
    if (!this.has("sealed_payload")) return false;
    const scope = orient("sealed_payload", { ...scopeOf(context), text });
    const payload = this.payloadOf(text, context);
    return [undefined, ...this.readingsOf("sealed_payload")].every((reading) => {
      const value = this.renderer.layout("sealed_payload")(scope, reading);
      return value !== undefined && equalBytes(bytesOf(value), payload);
    });
  }

  private rendered(name: TranscriptName, context: Context, reading?: Reading): Value | undefined {
    return this.has(name) ? this.renderer.layout(name)(scopeFor(name, context), reading) : undefined;
  }

  private readingsOf(name: LayoutName): Reading[] {
    return getOrCreate(this.readings, name, () => otherReadingsOf(this.layouts, name));
  }
}
