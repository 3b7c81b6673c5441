import { getOrCreate } from "../../../audit/collections.js";
import type { Bundle, Context, DigestKind, Offer, SignedKind } from "../constructions/artifacts.js";
import { idOf } from "../wire/shapes.js";

/** One version of a thing. An id has several only when somebody broke a rule. */
export interface Version<Value> {
  readonly value: Value;
  readonly content: string;
  /** A client sent it, or signed over it, so it is not just the relay's word. */
  isFirstHand: boolean;
}

/** What acknowledgements need of an envelope. */
export type KeptEnvelope = Pick<Context, "envelope" | "envelopeDigest">;

/** A way to read an artifact: its context, and the versions that went into it. */
export interface Reading {
  readonly context: Context;
  readonly uses: readonly Version<unknown>[];
}

/** Each version multiplies the readings to try, and a lawful history has one. */
const MOST_VERSIONS = 4;
const MOST_NEIGHBOURS = 50;

class Versions<Value> {
  private readonly byId = new Map<string | undefined, Version<Value>[]>();

  of(id: unknown): readonly Version<Value>[] {
    return this.byId.get(idOf(id)) ?? [];
  }

  /** The first few that fit, for a diagnosis. */
  some(fits: (value: Value) => boolean): Value[] {
    return [...this.byId.values()]
      .flatMap((versions) => versions.map(({ value }) => value).filter(fits))
      .slice(0, MOST_NEIGHBOURS);
  }

  /** True when this version is new. */
  add(id: unknown, content: string, isFirstHand: boolean, valueOf: () => Value): boolean {
    if (!idOf(id)) return false;
    const versions = getOrCreate(this.byId, idOf(id), () => []);
    const known = versions.find((version) => version.content === content);
    if (known) known.isFirstHand ||= isFirstHand;
    else versions.splice(MOST_VERSIONS - 1, 1, { value: valueOf(), content, isFirstHand });
    return !known;
  }
}

function orNone<Value>(versions: readonly Version<Value>[]): readonly (Version<Value> | undefined)[] {
  return versions.length > 0 ? versions : [undefined];
}

/** The bundles, offers and envelopes that one relay's traffic showed: all that transcripts draw on. */
export class Directory {
  readonly bundles = new Versions<Bundle>();
  readonly offers = new Versions<Partial<Offer>>();
  /** Offers as replies describe them, without the ids, whose roles and spelling an acceptance gives. */
  readonly reportedOffers = new Versions<Partial<Offer>>();
  readonly envelopes = new Versions<KeptEnvelope>();

  /** `own` holds the artifact alone. */
  readingsOf(kind: SignedKind, own: Context): Reading[] {
    const { offer, acceptance, envelope, acknowledgement } = own;
    if (kind === "key_proof") return [{ context: own, uses: [] }];
    if (kind === "offer")
      return this.withBundles({ context: own, uses: [] }, offer?.key_id, offer?.peer_key_id);
    if (kind === "envelope") {
      return this.withOffer({ context: own, uses: [] }, envelope?.channel_id).flatMap((reading) =>
        this.withBundles(reading, envelope?.sender_key_id, envelope?.recipient_key_id),
      );
    }
    if (kind === "acceptance") {
      const { connection_id, channel_id, key_id, peer_key_id } = acceptance ?? {};
      const roles = { connection_id, channel_id, key_id: peer_key_id, peer_key_id: key_id };
      return this.withOffer({ context: own, uses: [] }, acceptance?.channel_id, roles).flatMap((reading) =>
        this.withBundles(reading, acceptance?.key_id, acceptance?.peer_key_id),
      );
    }
    return orNone(this.envelopes.of(acknowledgement?.message_id)).flatMap((kept) => {
      const reading = { context: { ...own, ...kept?.value }, uses: kept ? [kept] : [] };
      return this.withOffer(reading, acknowledgement?.channel_id).flatMap((each) =>
        this.withBundles(each, acknowledgement?.key_id, kept?.value.envelope?.sender_key_id),
      );
    });
  }

  /** The contexts of the key, channel or message that a reply gave a digest for. */
  contextsOfDigest(kind: DigestKind, id: string): Context[] {
    if (kind === "fingerprint") return this.bundles.of(id).map(({ value }) => ({ signer: value }));
    const [signedKind, owns] =
      kind === "offer_digest"
        ? (["offer", this.offers.of(id).map(({ value }): Context => ({ offer: value }))] as const)
        : (["envelope", this.envelopes.of(id).map(({ value }): Context => value)] as const);
    return owns.flatMap((own) => this.readingsOf(signedKind, own).map(({ context }) => context));
  }

  /** What a confused client might have used instead. */
  neighboursOf(kind: SignedKind, context: Context): { otherBundles: Bundle[]; otherContexts: Context[] } {
    const channel = context.acknowledgement?.channel_id;
    const connection = context.acceptance?.connection_id;
    const others: Context[] =
      kind === "acknowledgement"
        ? this.envelopes.some(({ envelope }) => envelope?.channel_id === channel)
        : this.offers.some(({ connection_id }) => connection_id === connection).map((offer) => ({ offer }));
    return {
      otherBundles: this.bundles.some(({ key_id }) => key_id !== context.signer?.key_id),
      otherContexts: others.map((other) => ({ ...context, ...other })),
    };
  }

  private withOffer({ context, uses }: Reading, channel: unknown, roles?: Partial<Offer>): Reading[] {
    const sent = this.offers.of(channel);
    const versions = sent.length === 0 && roles ? this.reportedOffers.of(channel) : sent;
    return orNone(versions).map((version) => ({
      context: { ...context, offer: version && { ...roles, ...version.value } },
      uses: version ? [...uses, version] : uses,
    }));
  }

  private withBundles({ context, uses }: Reading, signerKey: unknown, peerKey: unknown): Reading[] {
    return this.bundles.of(signerKey).flatMap((signer) =>
      orNone(this.bundles.of(peerKey)).map((peer) => ({
        context: { ...context, signer: signer.value, peer: peer?.value },
        uses: peer ? [...uses, signer, peer] : [...uses, signer],
      })),
    );
  }
}
