// Turns a call into facts.
import { ageOf } from "../../../core/legacy/timeline.js";
import { parseDate } from "../../../base/time.js";
import type { Exchange } from "../../../formats/exchange.js";
import { holdsText, isObject, membersOf, named } from "../../../core/reading/members.js";
import { weekStart } from "../constructions/week.js";
import { validate as isConsentRequest } from "../schemas/consent-request.schema.js";
import type { Call } from "../wire/call.js";
import { intakeIn } from "../wire/discovery.js";
import { holdsAddress } from "../wire/record.js";
import { isFeedbackRoute, isPublicRoute, lastSegment, needsSignature } from "../wire/routes.js";
import type { Authentication } from "../wire/signature.js";
import type { CallerFacts, ConsentFact, DeleteFact, Effect, Fact } from "./facts.js";
import { noteCreate, notePage } from "./note-records.js";
import type { AggregateFact, FeedbackFact, ServiceFacts } from "./service-facts.js";

const REQUEST_TIMEOUT = 408;
const CLIENT_WENT_AWAY = 499;

function isUnanswered({ status }: Call): boolean {
  return status < 200 || status >= 500 || status === REQUEST_TIMEOUT || status === CLIENT_WENT_AWAY;
}

function effectOf(call: Call): Effect {
  if (call.succeeded) return "done";
  // A browser resends a request whose connection dropped, and records only the refusal of that second copy.
  return isUnanswered(call) || call.status === 401 || call.status < 300 ? "maybe" : "none";
}

export function factOf(
  call: Call,
  exchange?: Exchange,
  date?: number,
  authentication?: Authentication,
): Fact {
  // A recorder's mask is the same in every request, and would make each a replay.
  const headers = authentication?.state === "unusable" ? undefined : exchange?.headers;
  return {
    at: call.at,
    caller: call.caller,
    start: exchange?.start ?? -Infinity,
    end: !exchange || isUnanswered(call) ? Infinity : exchange.end,
    date,
    route: call.route,
    status: call.status,
    code: call.code,
    effect: effectOf(call),
    fromHandler: call.fromHandler,
    linksDiscovery: call.links?.marksHandler ?? false,
    bodyParses: call.request.state === "json" || exchange?.body.text === "",
    nonce: headers?.get("x-agent-nonce"),
    signature: headers?.get("x-agent-sig"),
  };
}

/** A spread would give each copy a hidden class of its own, which takes kilobytes. */
function copyWith<More extends object>(fact: Fact, more: More): Fact & More {
  return Object.assign({}, fact, more);
}

function consentFact(fact: Fact, { request, consent }: Call): ConsentFact {
  const body = isObject(request.root?.value) ? request.root.value : {};
  const { enabled: asked, expected_revision: expected } = body;
  const enabled = consent?.enabled?.value ?? asked;
  return Object.assign(fact, {
    expected: Number.isInteger(expected) ? (expected as number) : undefined,
    result: typeof enabled === "boolean" ? { enabled, revision: consent?.revision?.value } : undefined,
    isWellFormed: isConsentRequest(body) && body.expected_revision >= 0,
  });
}

function deleteFact(
  facts: CallerFacts,
  fact: Fact,
  { route, receipt, succeeded }: Call,
  exchange: Exchange,
): DeleteFact {
  const keys = succeeded && receipt?.isLegible ? receipt.keys : undefined;
  const deleted = keys?.filter(
    (key) => !key.isLeftOver && key.wasLive !== false && key.owner === fact.caller,
  );
  // An id that was cut from a storage key would keep the whole key in memory.
  const shared = (id: string | undefined): string[] =>
    id === undefined ? [] : [facts.versions.get(id)?.[0]?.id ?? id];
  return Object.assign(fact, {
    id: route === "delete" ? lastSegment(exchange) : undefined,
    listedIds: deleted?.flatMap((key) => shared(key.checkinId)),
    liveIds: deleted?.flatMap((key) => (key.wasLive ? shared(key.checkinId) : [])) ?? [],
  });
}

export function isMonday(date: string): boolean {
  const time = parseDate(date);
  return time !== undefined && weekStart(time) === date;
}

function aggregateFact(fact: Fact, call: Call): AggregateFact[] {
  if (!call.aggregate) return [];
  const { isPublished, signalsAreNamed, week, total, participants, signals } = call.aggregate;
  const about = week?.value ?? call.parameter("week");
  const reading = {
    isPublished,
    signalsAreNamed,
    week: about && isMonday(about) ? about : undefined,
    total: total?.value,
    participants: participants?.value,
    signals: signals.map(({ value }) => value),
  };
  return [copyWith(fact, reading)];
}

function withdrawalIn({ request }: Call): FeedbackFact["withdrawal"] {
  const members = request.root ? membersOf(request.root) : [];
  const texts = members.filter(holdsText);
  const others = texts.filter(({ value }) => !/^withdrawn?$/i.test(value));
  if (others.length === texts.length) return undefined;
  const reason = named(members, /reason/i);
  if (reason) return { reason: holdsText(reason) && reason.value !== "" };
  return { reason: others.length === 0 ? false : undefined };
}

function feedbackFact(fact: Fact, call: Call, exchange: Exchange): FeedbackFact {
  const created = call.members.find(({ name, parent }) => name === "id" && parent?.name === "report")?.value;
  const createdId = typeof created === "string" || typeof created === "number" ? String(created) : undefined;
  return {
    ...fact,
    reportId:
      call.route === "feedback-create"
        ? createdId
        : call.route === "feedback-inbox"
          ? undefined
          : lastSegment(exchange),
    text: exchange.body.text || undefined,
    withdrawal: call.route === "feedback-update" ? withdrawalIn(call) : undefined,
  };
}

function notePublic(service: ServiceFacts, request: Fact, call: Call, exchange: Exchange): void {
  // A cache shows what the service said earlier.
  const age = ageOf(exchange);
  const fact = age > 0 ? copyWith(request, { start: request.start - age }) : request;
  const { route, succeeded, discovery } = call;
  const { body } = exchange.reply ?? {};
  if (exchange.method === "GET" && body && (isPublicRoute(route) || route === "other")) {
    const isDownload = route === "other" && succeeded && body.state !== "damaged";
    const sha256 = isDownload ? call.reader.crypto.sha256Hex(body.bytes ?? body.text) : undefined;
    const wasSigned = [...exchange.headers.keys()].some((name) => name.startsWith("x-agent-"));
    if (!wasSigned) service.unsignedReads.push(request);
    service.fetches.push(
      copyWith(fact, { path: exchange.path, wasSigned, sha256, isWhole: body.state === "whole" }),
    );
  }
  if (!succeeded) return;
  const intake = route === "discovery" || route === "health" ? intakeIn(call.members) : undefined;
  if (intake) service.intake.push(copyWith(fact, { isOpen: intake.value }));
  if (discovery) {
    const { previewList, ...kept } = discovery;
    service.discoveries.push(copyWith(fact, kept));
  }
  if (route === "owner") {
    const owner = call.members
      .filter(holdsAddress)
      .find(({ name, parent }) => name === "owner" || parent?.name === "owner");
    if (owner) service.statedOwners.add(owner.value);
  }
  service.aggregates.push(...aggregateFact(fact, call));
}

function notePrivate(facts: CallerFacts, fact: Fact, call: Call, exchange: Exchange): void {
  facts.calls.push(fact);
  if (call.route === "create") facts.creates.push(noteCreate(facts, fact, call));
  else if (call.route === "consent") facts.consents.push(consentFact(fact, call));
  else if (call.route === "list" || call.route === "export") facts.pages.push(notePage(facts, fact, call));
  else if (call.route === "delete" || call.route === "delete-all")
    facts.deletes.push(deleteFact(facts, fact, call, exchange));
}

export function noteCall(
  service: ServiceFacts,
  fact: Fact,
  call: Call,
  exchange: Exchange,
  authentication: Authentication,
): void {
  const failed = authentication.state === "unusable" || authentication.state === "mismatch";
  notePublic(service, fact, call, exchange);
  if (failed && needsSignature(call.route, exchange))
    service.unsigned.push(copyWith(fact, { authentication }));
  // Anyone can name a key: a request that failed to prove it, and was turned away, is not that caller's.
  if (failed && (call.status === 401 || !needsSignature(call.route, exchange))) return;
  if (isFeedbackRoute(call.route)) service.feedback.push(feedbackFact(fact, call, exchange));
  notePrivate(service.of(call.caller), fact, call, exchange);
}
