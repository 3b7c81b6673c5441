// Each distinct envelope of one owner is opened once and hashed once, however often it is sent or served.
import { append } from "../../../base/collections.js";
import type { Occasion } from "../../../contract.js";
import { tryCanonicalJson } from "../../../crypto/canonical-json.js";
import type { Primitives } from "../../../crypto/primitives.js";
import { PROJECTIONS } from "../constructions/projection.js";
import type { FailedSeal } from "../diagnosis/seal.js";
import type { CreateEvent, SentCheckin, Version } from "../events.js";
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

/** What one owner sealed and what was served as theirs, in file order and with bare documents included. */
export class Envelopes {
  readonly creates: CreateEvent[] = [];
  /** By id. */
  readonly versions = new Map<string, Version[]>();
  /** One for each id and content. */
  readonly sealings = new Map<string, Sealing>();

  /** Undefined for bare documents and requests that name no signer. */
  constructor(readonly caller: string | undefined) {}

  sealingOf(envelope: SealingName): Sealing | undefined {
    return this.sealings.get(this.keyOf(envelope));
  }

  keepSealing(sealing: Sealing): void {
    this.sealings.set(this.keyOf(sealing), sealing);
  }

  /** `sent` saves the search for the digest, and lends its strings so that each is kept once. */
  versionOf(call: Call, record: ServedRecord, sent?: SentCheckin): Version | undefined {
    const { id, content, digests } = record;
    if (id === undefined || isForeign(record, call.caller)) return undefined;
    const [receivedAt, week, revision] = [
      record.receivedAt?.value,
      record.week?.value,
      record.revision?.value,
    ];
    const hasDigest = (digest: string | undefined): boolean => digests.some(({ value }) => value === digest);
    const isSame = (other: Version): boolean =>
      other.content === content &&
      other.receivedAt === receivedAt &&
      other.week === week &&
      other.revision === revision &&
      (other.digest === undefined ? digests.length === 0 : hasDigest(other.digest));
    const known = this.versions.get(id)?.find(isSame);
    if (known) return known;
    const fitting = hasDigest(sent?.digest) ? sent : digestThatFits(call.reader.crypto, record);
    const version = {
      at: call.at,
      id: id === sent?.id ? sent.id : id,
      content,
      receivedAt,
      week,
      revision,
      digest: fitting?.digest ?? digests[0]?.value,
      digestFits: fitting !== undefined,
      mayBeAltered: content !== sent?.content && (!fitting || fitting === sent) && mayBeAltered(record),
      digestShowsProjection: fitting?.projection !== undefined,
    };
    append(this.versions, version.id, version);
    return version;
  }

  /** A content nearly always has one id, and is then its own key, which takes no more memory. */
  private keyOf({ id, content }: SealingName): string {
    const first = this.sealings.get(content);
    return !first || first.id === id ? content : `${id} ${content}`;
  }
}
