// Turns the envelopes and records of a call into facts.
import { append } from "../../../core/collections.js";
import { tryCanonicalJson } from "../../../crypto/canonical-json.js";
import type { Primitives } from "../../../crypto/primitives.js";
import { isObject } from "../../../core/reading/members.js";
import { PROJECTIONS } from "../constructions/projection.js";
import type { Projection } from "../schemas/projection.schema.js";
import type { Call } from "../wire/call.js";
import { envelopeFlaw } from "../wire/envelope-flaws.js";
import { ENVELOPE_MEMBERS, type SentEnvelope } from "../wire/envelope.js";
import type { ServedRecord } from "../wire/record.js";
import type { CallerFacts, Consent, CreateFact, Fact, PageFact, SentCheckin, Version } from "./facts.js";

export const NO_CONSENT: Consent = { enabled: false, revision: undefined };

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

/** `sent` saves the search for the digest, and lends its strings so that each is kept once. */
export function versionOf(
  facts: CallerFacts,
  fact: Fact,
  call: Call,
  record: ServedRecord,
  sent?: SentCheckin,
): Version | undefined {
  const { id, content, digests } = record;
  if (id === undefined || isForeign(record, call.caller)) return undefined;
  const [receivedAt, week, revision] = [record.receivedAt?.value, record.week?.value, record.revision?.value];
  const known = facts.versions
    .get(id)
    ?.find(
      (other) =>
        other.content === content &&
        other.receivedAt === receivedAt &&
        other.week === week &&
        other.revision === revision &&
        (other.digest === undefined
          ? digests.length === 0
          : digests.some(({ value }) => value === other.digest)),
    );
  if (known) {
    if (fact.end < known.firstSeen.end) known.firstSeen = fact;
    return known;
  }
  const fitting = digests.some(({ value }) => value === sent?.digest)
    ? sent
    : digestThatFits(call.reader.crypto, record);
  const digest = fitting?.digest ?? digests[0]?.value;
  const version = {
    id: id === sent?.id ? sent.id : id,
    content,
    receivedAt,
    week,
    revision,
    digest,
    digestFits: fitting !== undefined,
    digestShowsProjection: fitting?.projection !== undefined,
    answersCreate: false,
    firstSeen: fact,
  };
  append(facts.versions, version.id, version);
  return version;
}

function lawfulProjection(value: unknown): Projection | undefined {
  if (!isObject(value)) return undefined;
  const { blocked, rework_band, runway_pressure } = value;
  return PROJECTIONS.find(
    (each) =>
      each.blocked === blocked &&
      each.rework_band === rework_band &&
      each.runway_pressure === runway_pressure,
  );
}

function sentCheckin(envelope: SentEnvelope | undefined): SentCheckin | undefined {
  if (envelope?.id === undefined) return undefined;
  const { id, content, digest, member } = envelope;
  const projection = member.value["projection"] ?? null;
  const isWellFormed = envelopeFlaw(envelope) === undefined;
  return {
    id,
    content,
    digest,
    hasProjection: projection !== null,
    projection: lawfulProjection(projection),
    isWellFormed,
  };
}

export function digestOmitsProjection({ sent, records: [record], reader }: Call): boolean {
  if (
    !sent ||
    !record ||
    !sent.member.value["projection"] ||
    record.digests.some(({ value }) => value === sent.digest)
  )
    return false;
  const redacted = reader.crypto.sha256Hex(
    tryCanonicalJson({ ...sent.member.value, projection: null }) ?? "",
  );
  return record.digests.some(({ value }) => value === redacted);
}

export function noteCreate(facts: CallerFacts, fact: Fact, call: Call): CreateFact {
  const sent = sentCheckin(call.sent);
  const [record] = call.records;
  const version = record && versionOf(facts, fact, call, record, sent);
  if (version && version.content === sent?.content) {
    version.answersCreate = true;
    version.digestFits ||= version.digest === sent.digest;
  }
  return Object.assign(fact, { sent, version, digestOmitsProjection: digestOmitsProjection(call) });
}

function exportedConsent({ route, page }: Call): Consent | undefined {
  const consent = route === "export" ? page?.consent : undefined;
  if (consent === "none") return NO_CONSENT;
  return consent?.enabled && { enabled: consent.enabled.value, revision: consent.revision?.value };
}

export function notePage(facts: CallerFacts, fact: Fact, call: Call): PageFact {
  const { page, records } = call;
  const versions = records
    .map((record) => versionOf(facts, fact, call, record))
    .filter((version) => version !== undefined);
  return Object.assign(fact, {
    after: call.parameter("after") || undefined,
    hasMore: page?.hasMore,
    next: page?.next,
    versions: page?.isLegible && records.every(({ id }) => id !== undefined) ? versions : undefined,
    consent: exportedConsent(call),
  });
}
