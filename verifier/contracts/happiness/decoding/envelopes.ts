// Each distinct envelope of one owner is opened once and hashed once, however often it is sent or served.
import { getOrCreate, groupBy } from "../../../base/collections.js";
import { ByteByHash, hashOf } from "../../../base/hashes.js";
import { memoiseLatest } from "../../../base/memoise.js";
import { Piles } from "../../../base/piles.js";
import type { Scratch } from "../../../base/scratch.js";
import type { Occasion, Place } from "../../../contract.js";
import { tryCanonicalJson } from "../../../crypto/canonical-json.js";
import type { Primitives } from "../../../crypto/primitives.js";
import { PROJECTIONS } from "../constructions/projection.js";
import type { FailedSeal } from "../diagnosis/seal.js";
import { isSameVersion, type CreateEvent, type SentCheckin, type Version } from "../events.js";
import type { Call } from "../wire/call.js";
import { ENVELOPE_MEMBERS } from "../wire/envelope.js";
import { mayBeAltered, type ServedRecord } from "../wire/record.js";

/** One encryption by a caller. */
export interface Sealing extends Occasion {
  readonly id: string;
  readonly content: string;
  readonly nonce: string;
  /** The start of the ciphertext, enough to recognise a copy. */
  readonly opening: string;
  readonly pointer: string;
  /** Seen in a request. One seen only in replies may have been spoiled by either side. */
  readonly wasSent: boolean;
  /** That request's signature proves it. */
  readonly isSigned: boolean;
  /** Undefined without a key. */
  readonly opens: boolean | undefined;
  readonly failure: FailedSeal | undefined;
}

interface SealingName {
  readonly id: string | undefined;
  readonly content: string;
}

const PROJECTION_TEXTS = [null, ...PROJECTIONS].map(
  (projection) => `"projection":${tryCanonicalJson(projection)}`,
);

type Fit = Pick<SentCheckin, "digest" | "projection">;

/** A record hides its projection, which its digest covers, so all 25 are tried. */
function digestThatFits(crypto: Primitives, record: ServedRecord): Fit | undefined {
  const own = Object.entries(record.member.value).filter(([name]) => ENVELOPE_MEMBERS.has(name));
  const redacted = tryCanonicalJson({ id: record.id, ...Object.fromEntries(own), projection: null });
  for (const text of record.digests.length > 0 && redacted ? PROJECTION_TEXTS : []) {
    const digest = crypto.sha256Hex((redacted as string).replace('"projection":null', text));
    if (record.digests.some(({ value }) => value === digest))
      return { digest, projection: PROJECTIONS[PROJECTION_TEXTS.indexOf(text) - 1] };
  }
  return undefined;
}

export function isForeign({ owner }: ServedRecord, caller: string | undefined): boolean {
  return owner !== undefined && caller !== undefined && owner.value !== caller;
}

export function digestOmitsProjection({ sent, records: [record], reader }: Call): boolean {
  const hasDigest = (digest: string | undefined): boolean =>
    !!record?.digests.some(({ value }) => value === digest);
  if (!record || !sent?.member.value["projection"] || hasDigest(sent.digest)) return false;
  return hasDigest(
    reader.crypto.sha256Hex(tryCanonicalJson({ ...sent.member.value, projection: null }) ?? ""),
  );
}

type Asked = Pick<SentCheckin, "id" | "digest" | "isWellFormed">;

/** A version, and where the inputs first show it. */
export interface Shown {
  readonly at: Place;
  readonly version: Version;
}

/** What one owner sealed and what was served as theirs, in file order and with bare documents included. */
export interface Envelopes {
  /** Undefined for bare documents and requests that name no signer. */
  readonly caller: string | undefined;
  /** What was sent and not returned. */
  readonly unanswered: readonly Asked[];
  /** Records whose request is not at hand, and that are no altered copy of one whose request is. */
  readonly servedOnly: readonly Shown[];
  /** One for each id and content. */
  readonly sealings: readonly Sealing[];
}

type Entry = { readonly owner: number } & ({ asked: Asked } | Shown | { sealing: Sealing });

/** Each shows more of a sealing than the one before. */
export const SIGHTS = { served: 1, sent: 2, sentWithProjection: 3 };

/** The flags that `met` has for a version. */
const [FITS, MAY_BE_ALTERED] = [1, 2];
const sharedWeek = memoiseLatest((week: string) => week);

/** Lets the events that show one version share its object. A long history is packed, and gains nothing by that. */
class SharedVersions {
  private byId: Map<string, Version> | undefined = new Map();

  constructor(private readonly most: number) {}

  of(version: Version): Version {
    const known = this.byId?.get(version.id);
    const isSame = known?.digestFits === version.digestFits && known.mayBeAltered === version.mayBeAltered;
    if (isSame && isSameVersion(known, version)) return known;
    if (this.byId && this.byId.set(version.id, version).size > this.most) this.byId = undefined;
    return version;
  }
}

/** Notes one owner's envelopes as they come. */
export class Owner {
  private readonly shard: string;
  private wasTold = false;

  constructor(
    readonly caller: string | undefined,
    private readonly number: number,
    private readonly entries: Piles<Entry>,
    /** What is known of each id, sealing and version that was met. */
    private readonly met: ByteByHash,
    private readonly shared: SharedVersions,
    private readonly onTelling: (occasion: Occasion) => void,
  ) {
    this.shard = `${number}`;
  }

  /** The best sight of this sealing so far, or 0. */
  sightOf({ id = "", content }: SealingName): number {
    return this.met.get(hashOf(this.number, id, content)) ?? 0;
  }

  noteSealing(sealing: Sealing, sight: number, earlier: number): void {
    this.met.set(hashOf(this.number, sealing.id, sealing.content), sight);
    if (earlier < SIGHTS.sent) this.entries.add(this.shard, { owner: this.number, sealing });
  }

  noteCreate({ sent, version }: CreateEvent): void {
    const answered = version?.content === sent?.content ? version?.id : undefined;
    if (answered !== undefined) this.met.set(hashOf(this.number, answered), 1);
    if (!sent || answered === sent.id) return;
    const { id, digest, isWellFormed } = sent;
    this.entries.add(this.shard, { owner: this.number, asked: { id, digest, isWellFormed } });
  }

  wasAnswered(id: string): boolean {
    return this.met.get(hashOf(this.number, id)) !== undefined;
  }

  /** `sent` saves the search for the digest. */
  versionOf(call: Call, record: ServedRecord, sent?: SentCheckin): Version | undefined {
    const { id, content, digests } = record;
    if (id === undefined || isForeign(record, call.caller)) return undefined;
    const [receivedAt, week, revision] = [
      record.receivedAt?.value,
      record.week?.value,
      record.revision?.value,
    ];
    const versionWith = (digest: string | undefined, flags: number): Version =>
      this.shared.of({
        // Equal texts are kept once.
        id: id === sent?.id ? sent.id : id,
        content,
        receivedAt,
        week: week && sharedWeek(week),
        revision,
        digest,
        digestFits: (flags & FITS) !== 0,
        mayBeAltered: (flags & MAY_BE_ALTERED) !== 0,
      });
    const form = hashOf(this.number, id, content, receivedAt ?? "", week ?? "", `${revision}`);
    const isAsSent = digests.some(({ value }) => value === sent?.digest);
    for (const digest of digests.length > 0 ? digests.map(({ value }) => value) : [undefined]) {
      const flags = this.met.get(hashOf(form, digest ?? ""));
      // A request that is read after the record can still show that its digest fits.
      if (flags !== undefined && (flags & FITS || !isAsSent)) return versionWith(digest, flags);
    }
    const fitting = isAsSent ? sent : digestThatFits(call.reader.crypto, record);
    const digest = fitting?.digest ?? digests[0]?.value;
    const flags =
      (fitting ? FITS : 0) |
      (content !== sent?.content && (!fitting || isAsSent) && mayBeAltered(record) ? MAY_BE_ALTERED : 0);
    this.met.set(hashOf(form, digest ?? ""), flags);
    const version = versionWith(digest, flags);
    if (fitting?.projection && !this.wasTold) this.onTelling({ at: call.at, caller: this.caller });
    this.wasTold ||= !!fitting?.projection;
    if (content !== sent?.content) this.entries.add(this.shard, { owner: this.number, at: call.at, version });
    return version;
  }
}

/** Every owner's envelopes, kept packed until all inputs have been read. */
export class Owners {
  private readonly entries: Piles<Entry>;
  private readonly met = new ByteByHash();
  private readonly shared: SharedVersions;
  private readonly all: Owner[] = [];
  private readonly byDeployment = new Map<string, Map<string | undefined, Owner>>();

  /** `onTelling` is told of each owner's first digest that shows a record's projection. */
  constructor(
    scratch: Scratch,
    private readonly onTelling: (occasion: Occasion) => void,
  ) {
    this.entries = new Piles(scratch);
    this.shared = new SharedVersions(scratch.room.loose);
  }

  of(deployment: string, caller: string | undefined): Owner {
    const owners = getOrCreate(this.byDeployment, deployment, () => new Map<string | undefined, Owner>());
    return getOrCreate(owners, caller, () => {
      const owner = new Owner(caller, this.all.length, this.entries, this.met, this.shared, this.onTelling);
      this.all.push(owner);
      return owner;
    });
  }

  /** One owner's at a time. */
  *envelopes(): Generator<Envelopes> {
    for (const part of this.entries.parts()) {
      for (const [owner, entries] of groupBy(part, ({ owner }) => this.all[owner])) {
        const sealings = entries.filter((each) => "sealing" in each).map(({ sealing }) => sealing);
        yield {
          caller: owner.caller,
          unanswered: entries.filter((each) => "asked" in each).map(({ asked }) => asked),
          servedOnly: entries
            .filter((each) => "version" in each)
            .filter(({ version }) => !owner.wasAnswered(version.id)),
          // One that was served and then sent keeps its place, and counts as sent.
          sealings: sealings.every(({ wasSent }) => wasSent)
            ? sealings
            : [...new Map(sealings.map((each) => [`${each.id} ${each.content}`, each])).values()],
        };
      }
    }
  }
}
