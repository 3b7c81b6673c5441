// Turns a call into its event.
import { isMasked } from "../../../base/masks.js";
import {
  holdsArray,
  holdsText,
  isObject,
  membersOf,
  named,
  pointerTo,
  type JsonObject,
  type Member,
} from "../../../base/members.js";
import { isRefusalStatus } from "../../../base/statuses.js";
import { timeOf } from "../../../base/time.js";
import {
  ageOf,
  dateOf,
  deploymentOf,
  HABITS,
  type Body,
  type Effect,
  type Exchange,
} from "../../../contract.js";
import { REPLY_BODY } from "../../common/reading/content.js";
import { hasDuplicateMembers } from "../../common/reading/duplicate-members.js";
import { PROJECTIONS } from "../constructions/projection.js";
import { isUlid } from "../constructions/ulid.js";
import { isMonday } from "../constructions/week.js";
import { NO_CONSENT, type Consent, type HappinessEvent } from "../events.js";
import type * as events from "../events.js";
import { validate as isConsentRequest } from "../schemas/consent-request.schema.js";
import { isExact } from "../state/records.js";
import type { Call } from "../wire/call.js";
import type { ServedConsent } from "../wire/consent.js";
import { intakeIn } from "../wire/discovery.js";
import { envelopeFlaw } from "../wire/envelope-flaws.js";
import { holdsAddress, mayBeRevision } from "../wire/record.js";
import { isFeedbackRoute, isPublicRoute, lastSegment, needsSignature } from "../wire/routes.js";
import type { Authentication } from "../wire/signature.js";
import { digestOmitsProjection, isForeign, type Owner } from "./envelopes.js";

/** What one kind of event adds to every event. */
type Details<E extends HappinessEvent> = Omit<E, keyof HappinessEvent>;

const REFUSED_AS_FLAWED = [400, 413, 422];
/** Less than any check-in takes. */
const FEWEST_CIPHERTEXT_BYTES = 160;
const PLAIN_QUERY = /^\??(limit=([1-9]\d?|100)(&after=[^&]+)?|after=[^&]+(&limit=([1-9]\d?|100))?)?$/;
/** A ULID, a UUID or up to 32 hex digits, with or without a short prefix. */
const REQUEST_ID =
  /^([a-z]{1,8}[-_])?([0-9A-Z]{26}|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{8,32})$/;

function pointerAt(member: Member | undefined): string {
  return member ? pointerTo(member) : REPLY_BODY;
}

function isUnanswered({ status }: Call): boolean {
  return status < 200 || (status >= 400 && !isRefusalStatus(status));
}

function effectOf(call: Call): Effect {
  if (call.succeeded) return "done";
  // A browser resends a request whose connection dropped, and records only the refusal of that second copy.
  return isUnanswered(call) || call.status === 401 || call.status < 300 ? "maybe" : "none";
}

function sentCheckin({ sent }: Call): events.SentCheckin | undefined {
  if (sent?.id === undefined) return undefined;
  const value = sent.member.value["projection"] ?? null;
  const isSent = (lawful: object): boolean => {
    for (const name in lawful) if ((value as JsonObject)[name] !== (lawful as JsonObject)[name]) return false;
    return true;
  };
  return {
    id: sent.id,
    content: sent.content,
    digest: sent.digest,
    // A logger may write null as a text.
    hasProjection: value !== null && value !== "" && value !== "null",
    projection: isObject(value) ? PROJECTIONS.find(isSent) : undefined,
    isWellFormed: envelopeFlaw(sent) === undefined,
  };
}

function isFlawless({ sent, request }: Call): boolean {
  if (!sent?.sizes || envelopeFlaw(sent) || sent.member.value["projection"] !== null) return false;
  const isStrictJson =
    request.text.trimStart() === request.text && !hasDuplicateMembers(request.text, sent.member.value);
  return isStrictJson && sent.sizes.ciphertext >= FEWEST_CIPHERTEXT_BYTES;
}

function ofCreate(call: Call, isAsSent: boolean, owner: Owner): Details<events.CreateEvent> {
  const sent = isAsSent ? sentCheckin(call) : undefined;
  const [record] = call.records;
  const version = record && owner.versionOf(call, record, sent);
  return {
    sent,
    version,
    recordPointer: pointerAt(record?.container),
    digestOmitsProjection: digestOmitsProjection(call),
    lacksRevision:
      !!sent?.hasProjection && !!record && !record.revision && !record.metadata.some(mayBeRevision),
    isRefusedFlawless: REFUSED_AS_FLAWED.includes(call.status) && isFlawless(call),
  };
}

/** Of the times in a consent record, only one under a name like these is taken for its own. */
function sinceOf(enabled: Member | undefined): number | undefined {
  const record = isObject(enabled?.parent?.value) ? Object.entries(enabled.parent.value) : [];
  return timeOf(record.find(([name]) => /effective|updated|changed/i.test(name))?.[1]);
}

function consentOf(enabled: boolean, served: ServedConsent | undefined): Consent {
  return { enabled, revision: served?.revision?.value, since: sinceOf(served?.enabled) };
}

function ofConsent({ request, consent }: Call, isAsSent: boolean): Details<events.ConsentEvent> {
  const body = isAsSent && isObject(request.root?.value) ? request.root.value : {};
  const { enabled: asked, expected_revision: expected } = body;
  const enabled = consent?.enabled?.value ?? asked;
  return {
    expected: Number.isInteger(expected) ? (expected as number) : undefined,
    result: typeof enabled === "boolean" ? consentOf(enabled, consent) : undefined,
    revisionPointer: pointerAt(consent?.revision?.member),
    isWellFormed: isConsentRequest(body) && body.expected_revision >= 0,
  };
}

function ofDelete(call: Call, exchange: Exchange): Details<events.DeleteEvent> {
  const { route, receipt, succeeded, caller } = call;
  const { at, start, end } = exchange;
  const keys = succeeded && receipt?.isLegible ? receipt.keys : undefined;
  const deleted = keys?.filter((key) => !key.isLeftOver && key.wasLive !== false && key.owner === caller);
  const requestId = named(call.members, /^(request|receipt)_?id$/i)?.value;
  return {
    receipt: typeof requestId === "string" && REQUEST_ID.test(requestId) ? requestId : undefined,
    leavesKeys: !!keys?.some(({ isLeftOver }) => isLeftOver),
    failure:
      route === "delete-all" && !succeeded && call.fromHandler
        ? { at, start, end, date: dateOf(exchange) }
        : undefined,
    id: route === "delete" ? lastSegment(exchange) : undefined,
    listedIds: deleted?.flatMap((key) => key.checkinId ?? []),
    keysPointer: pointerAt(keys?.length ? keys[0]?.member.parent : keys && call.members.find(holdsArray)),
    liveIds: deleted?.flatMap((key) => (key.wasLive ? (key.checkinId ?? []) : [])) ?? [],
    projectedIds: deleted?.flatMap((key) => (key.wasLive ? (key.observedId ?? []) : [])) ?? [],
  };
}

function ofPage(call: Call, { query }: Exchange, owner: Owner): Details<events.PageEvent> {
  const { route, page, records } = call;
  const versions = records.flatMap((record) => owner.versionOf(call, record) ?? []);
  const foreign = records
    .filter((record) => isForeign(record, call.caller))
    .flatMap(({ id, owner: other, receivedAt }) =>
      id ? { id, owner: other!.value, receivedAt: receivedAt?.value } : [],
    );
  const consent = route === "export" ? page?.consent : undefined;
  const list = records[0]?.container.parent ?? page?.frame.find(holdsArray);
  return {
    listPointer: pointerAt(list),
    isIndexed: !!list && holdsArray(list) && list.value.length === versions.length,
    consentPointer: pointerAt(
      consent === "none" ? page && named(page.frame, /consent/i) : consent?.enabled?.parent,
    ),
    after: call.parameter("after") || undefined,
    hasQuery: query.includes("=") && !/=(&|$)/.test(query),
    limit: call.parameter("limit"),
    isPlainQuery: call.status >= 400 && PLAIN_QUERY.test(query),
    hasMore: page?.hasMore,
    next: page?.next,
    versions: page?.isLegible && records.every(({ id }) => id) ? versions : undefined,
    consent: consent === "none" ? NO_CONSENT : consent?.enabled && consentOf(consent.enabled.value, consent),
    ...(foreign.length > 0 && { foreign }),
  };
}

function publishedIn(call: Call): events.Published | undefined {
  if (!call.aggregate) return undefined;
  const { isPublished, signalsAreNamed, week, total, participants, signals } = call.aggregate;
  const about = week?.value ?? call.parameter("week");
  return {
    isPublished,
    signalsAreNamed,
    week: about && isMonday(about) ? about : undefined,
    total: total?.value,
    participants: participants?.value,
    signals: signals.map(({ value }) => value),
  };
}

/** A pseudonym or a mask changes a body's digest, and so does a logger that parses JSON. */
function downloadIn({ reply, recordedBy, habits }: Exchange): Body | undefined {
  const body = reply?.body;
  if (body?.state !== "unconfirmed") return body?.state === "whole" ? body : undefined;
  const wasParsed = habits.includes("reserialised-body") || habits.includes("encoded-body");
  return recordedBy || wasParsed || isMasked(body.text) ? undefined : body;
}

function ofFetch(call: Call, exchange: Exchange): Details<events.PublicEvent> {
  const { route, succeeded, discovery, reader } = call;
  const { path, headers, reply } = exchange;
  const download = route === "other" && succeeded ? downloadIn(exchange) : undefined;
  const isOwner = ({ name, parent }: Member): boolean => name === "owner" || parent?.name === "owner";
  const { previewList, ...kept } = discovery ?? {};
  return {
    path,
    wasSigned: [...headers.keys()].some((name) => name.startsWith("x-agent-")),
    mayBeFromGateway: call.mayBeFromGateway,
    sha256: download && reader.crypto.sha256Hex(download.bytes ?? download.text),
    isWhole: reply?.body.state === "whole",
    isOpen:
      succeeded && (route === "discovery" || route === "health") ? intakeIn(call.members)?.value : undefined,
    discovery: discovery && (kept as events.PublicEvent["discovery"]),
    aggregate: publishedIn(call),
    owner:
      succeeded && route === "owner" ? call.members.filter(holdsAddress).find(isOwner)?.value : undefined,
  };
}

function withdrawalIn({ request }: Call): events.FeedbackEvent["withdrawal"] {
  const members = request.root ? membersOf(request.root) : [];
  const texts = members.filter(holdsText);
  const others = texts.filter(({ value }) => !/^withdrawn?$/i.test(value));
  if (others.length === texts.length) return undefined;
  const reason = named(members, /reason/i);
  if (reason) return { reason: holdsText(reason) && reason.value !== "" };
  return { reason: others.length === 0 ? false : undefined };
}

function ofFeedback(call: Call, exchange: Exchange): Details<events.FeedbackEvent> {
  const { route, members } = call;
  const created = members.find(({ name, parent }) => name === "id" && parent?.name === "report")?.value;
  const createdId = typeof created === "string" || typeof created === "number" ? String(created) : undefined;
  return {
    reportId:
      route === "feedback-create"
        ? createdId
        : route === "feedback-inbox"
          ? undefined
          : lastSegment(exchange),
    text: exchange.body.text || undefined,
    withdrawal: route === "feedback-update" ? withdrawalIn(call) : undefined,
  };
}

function isPublicRead({ route }: Call, { method, reply }: Exchange): boolean {
  return method === "GET" && !!reply && (isPublicRoute(route) || route === "owner" || route === "other");
}

/** A write whose signer, route or id the recorder may have lost. A signature that verifies proves all three. */
function isUnreadWrite({ route, caller }: Call, exchange: Exchange): boolean {
  const { method, path, recordedBy } = exchange;
  // A probe records what it sent, so what is missing was left out on purpose.
  if (recordedBy === "probe") return false;
  if (route === "other") return /^(POST|DELETE)$/.test(method) && path.startsWith("/api/");
  if (route === "delete" && !isUlid(lastSegment(exchange))) return true;
  return caller === undefined && ["create", "consent", "delete", "delete-all"].includes(route);
}

function detailsOf(call: Call, exchange: Exchange, isVerified: boolean, owner: Owner): object {
  const isAsSent =
    isVerified ||
    !exchange.habits.some((habit) => HABITS[habit].part === "body" && HABITS[habit].effect === "altered");
  switch (call.route) {
    case "create":
      return ofCreate(call, isAsSent, owner);
    case "consent":
      return ofConsent(call, isAsSent);
    case "list":
    case "export":
      return ofPage(call, exchange, owner);
    case "delete":
    case "delete-all":
      return ofDelete(call, exchange);
    default:
      if (isFeedbackRoute(call.route)) return ofFeedback(call, exchange);
      return isPublicRead(call, exchange) ? ofFetch(call, exchange) : {};
  }
}

function timeIn(call: Call): number | undefined {
  const { status, records, consent, receipt } = call;
  const created = status === 201 ? records[0]?.receivedAt?.value : undefined;
  return receipt ? timeOf(named(call.members, /complet/i)?.value) : (created ?? sinceOf(consent?.enabled));
}

export function eventOf(
  call: Call,
  exchange: Exchange,
  { state: auth }: Authentication,
  owner: Owner,
): HappinessEvent {
  const { at, route, status } = call;
  const failed = auth === "unusable" || auth === "mismatch";
  // Anyone can name a key: a request that failed to prove it, and was turned away, is not that caller's.
  const isNobodys = failed && (status === 401 || !needsSignature(route, exchange));
  // A recorder's mask is the same in every request, and would make each a replay.
  const headers = auth === "unusable" ? undefined : exchange.headers;
  const time = timeIn(call);
  const event: HappinessEvent = {
    at,
    kind: route,
    deployment: deploymentOf(exchange),
    caller: isNobodys ? undefined : call.caller,
    start: exchange.start - (isPublicRead(call, exchange) ? ageOf(exchange) : 0),
    end: isUnanswered(call) ? Infinity : exchange.end,
    date: dateOf(exchange),
    effect: failed && status === 401 ? "none" : effectOf(call),
    isUnread: auth !== "verified" && isUnreadWrite(call, exchange),
    handledAt: isExact(time) ? time : undefined,
    doneAt: isExact(time) ? undefined : time,
    handling: call.handling,
    status,
    code: call.code,
    fromHandler: call.fromHandler,
    linksDiscovery: call.links?.marksHandler ?? false,
    bodyParses: call.request.state === "json" || exchange.body.text === "",
    auth,
    nonce: headers?.get("x-agent-nonce"),
    signature: headers?.get("x-agent-sig"),
  };
  // A spread would give each event a hidden class of its own, which takes kilobytes.
  return Object.assign(event, detailsOf(call, exchange, auth === "verified", owner));
}
