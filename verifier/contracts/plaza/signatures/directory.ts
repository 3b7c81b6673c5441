import { groupBy, lazy } from "../../../base/collections.js";
import { PackedMap } from "../../../base/packed-map.js";
import type { Scratch } from "../../../base/scratch.js";
import { parseTime } from "../../../base/time.js";
import type { Submission } from "../../../contract.js";
import type { Bundle, Context, DigestKind, Offer, SignedKind } from "../constructions/artifacts.js";
import type { Neighbours } from "../diagnosis/transcripts.js";
import { idOf } from "../wire/shapes.js";

/** One version of a thing. An id has several only when somebody broke a rule. */
export interface Version<Value> {
  readonly value: Value;
  readonly content: string;
  /** A client sent it, or signed over it, so it is not just the relay's word. */
  isFirstHand: boolean;
  /** The relay was seen to take it from a request. */
  wasTaken: boolean;
}

/** What acknowledgements need of an envelope. */
export type KeptEnvelope = Pick<Context, "envelope" | "envelopeDigest">;

/** A way to read an artifact: its context, and the versions that went into it. */
export interface Reading {
  readonly context: Context;
  readonly uses: readonly Version<unknown>[];
}

/** Each form that a channel's offer may have, and the version that it comes from. */
type Offers = readonly (readonly [Partial<Offer> | undefined, (Version<unknown> | undefined)?])[];

/** Each version multiplies the readings to try, and a lawful history has one. */
const MOST_VERSIONS = 4;

interface Store<Value> {
  get(id: string): Value | undefined;
  set(id: string, value: Value): void;
  values(): Iterable<Value>;
}

class Versions<Value> {
  constructor(private readonly byId: Store<Version<Value>[]> = new Map()) {}

  of(id: unknown): readonly Version<Value>[] {
    return this.byId.get(id as string) ?? this.byId.get(idOf(id) ?? "") ?? [];
  }

  find(id: unknown, content: string | undefined): Version<Value> | undefined {
    return this.of(id).find((version) => version.content === content);
  }

  all(): Value[] {
    return [...this.byId.values()].flat().map(({ value }) => value);
  }

  /** True when this version is new. */
  add(id: unknown, content: string, isFirstHand: boolean, valueOf: () => Value): boolean {
    const key = idOf(id);
    if (!key) return false;
    const versions = this.byId.get(key);
    const known = versions?.find((version) => version.content === content);
    if (known) {
      known.isFirstHand ||= isFirstHand;
      return false;
    }
    const version = { value: valueOf(), content, isFirstHand, wasTaken: false };
    this.byId.set(key, versions?.toSpliced(MOST_VERSIONS - 1, 1, version) ?? [version]);
    return true;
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
  readonly envelopes: Versions<KeptEnvelope>;
  /** The expiries that replies gave each channel, unless they repeated its offer's. */
  readonly reportedExpiries = new Versions<string>();
  /** By channel, a reply that showed it active, until its offer tells which signature there is the acceptance's. */
  readonly shownActive = new Map<unknown, Submission & { pointer: string; signatures: string[] }>();

  private readonly groups = lazy(() => ({
    bundles: this.bundles.all(),
    ofVisitor: groupBy(this.bundles.all(), ({ visitor_id }) => visitor_id),
    ofConnection: groupBy(
      this.offers.all().map((offer) => ({ offer })),
      ({ offer }) => offer.connection_id,
    ),
  }));

  private readonly ofChannel = lazy(() =>
    groupBy(this.envelopes.all(), ({ envelope }) => envelope?.channel_id),
  );

  /** With scratch space, it can take any number of envelopes. */
  constructor(scratch?: Scratch) {
    this.envelopes = new Versions(scratch && new PackedMap(scratch));
  }

  /** Whether a reply gave the channel another expiry than its offer did, which its acceptor may have signed. */
  isMisreported(channel: unknown): boolean {
    const offered = this.offers.of(channel).map(({ value }) => parseTime(value.expires_at ?? ""));
    return (
      offered.length > 0 &&
      this.reportedExpiries.of(channel).some(({ value }) => !offered.includes(parseTime(value)))
    );
  }

  /** `own` holds the artifact alone. */
  readingsOf(kind: SignedKind, own: Context): Reading[] {
    const { offer, acceptance, envelope, acknowledgement } = own;
    if (kind === "key_proof") return [{ context: own, uses: [] }];
    const readings: Reading[] = [];
    const add = (
      offers: Offers,
      signerKey: unknown,
      peerKey: unknown,
      kept?: Version<KeptEnvelope>,
    ): void => {
      const { envelope, envelopeDigest } = kept?.value ?? own;
      for (const [offer, version] of offers) {
        for (const signer of this.bundles.of(signerKey)) {
          for (const peer of orNone(this.bundles.of(peerKey))) {
            readings.push({
              context: {
                signer: signer.value,
                peer: peer?.value,
                offer,
                acceptance,
                envelope,
                envelopeDigest,
                acknowledgement,
              },
              uses: [kept, version, signer, peer].filter((each) => each !== undefined),
            });
          }
        }
      }
    };
    if (kind === "offer") add([[offer]], offer?.key_id, offer?.peer_key_id);
    if (kind === "envelope")
      add(this.offersOf(envelope?.channel_id), envelope?.sender_key_id, envelope?.recipient_key_id);
    if (kind === "acceptance") {
      const { connection_id, channel_id, key_id, peer_key_id } = acceptance ?? {};
      const roles = { connection_id, channel_id, key_id: peer_key_id, peer_key_id: key_id };
      add(this.offersOf(channel_id, roles), key_id, peer_key_id);
    }
    if (kind === "acknowledgement") {
      const { channel_id, key_id, message_id } = acknowledgement ?? {};
      for (const kept of orNone(this.envelopes.of(message_id)))
        add(this.offersOf(channel_id), key_id, kept?.value.envelope?.sender_key_id, kept);
    }
    return readings;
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

  /** The likeliest first. Ask only once every input has been read. */
  neighboursOf({ signer, peer, acceptance, acknowledgement }: Context, most: number): Neighbours {
    const { bundles, ofVisitor, ofConnection } = this.groups();
    const own = [signer, peer].flatMap((each) => ofVisitor.get(each?.visitor_id ?? "")?.slice(0, most) ?? []);
    return {
      bundles: [...new Set([...own, ...bundles.slice(0, most)])].filter(
        (each) => each !== signer && each !== peer,
      ),
      contexts:
        (acknowledgement && this.ofChannel().get(acknowledgement.channel_id ?? "")) ??
        ofConnection.get(acceptance?.connection_id ?? "") ??
        [],
    };
  }

  private offersOf(channel: unknown, roles?: Partial<Offer>): Offers {
    const sent = this.offers.of(channel);
    const versions = sent.length === 0 && roles ? this.reportedOffers.of(channel) : sent;
    return orNone(versions).map((version) => [
      version && roles ? { ...roles, ...version.value } : version?.value,
      version,
    ]);
  }
}
