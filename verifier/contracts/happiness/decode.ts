// Judges each exchange and bare document by itself, and emits the events that the history rules go by.
import {
  deploymentOf,
  type Audit,
  type BareDocument,
  type Exchange,
  type TimeRange,
} from "../../contract.js";
import { bodiesOf } from "../common/reading/content.js";
import { Owners } from "./decoding/envelopes.js";
import { eventOf } from "./decoding/event-of.js";
import { Signings } from "./decoding/signings.js";
import { Unsealer } from "./decoding/unseal.js";
import { isCreate, type HappinessEvent } from "./events.js";
import { keyringOf, PrivateValues, type Keyring } from "./keyring.js";
import * as scopes from "./scopes.js";
import type { HappinessSettings } from "./settings.js";
import { Call, callOfDocument, type Reader } from "./wire/call.js";
import { BODY_KINDS } from "./wire/documents.js";
import { habitBehind } from "./wire/recorder-signs.js";
import { isFeedbackRoute, needsSignature, routeOf, TENANT_ORIGIN, type Route } from "./wire/routes.js";
import { callerOf, SignatureChecker, type Authentication } from "./wire/signature.js";

/** The keys and caches of one audit. */
export interface Tools extends Reader {
  readonly audit: Audit<HappinessEvent>;
  readonly keyring: Keyring;
  readonly signatures: SignatureChecker;
  readonly signings: Signings;
  readonly unsealer: Unsealer;
  readonly privateValues: PrivateValues;
  readonly owners: Owners;
}

export function toolsFor(audit: Audit<HappinessEvent>, { keys, profile }: HappinessSettings): Tools {
  const { crypto, at } = audit;
  const keyring = keyringOf(crypto, keys);
  return {
    audit,
    crypto,
    at,
    profile,
    keyring,
    signatures: new SignatureChecker(crypto, audit.presumesGood),
    signings: new Signings(audit),
    unsealer: new Unsealer(crypto, keyring),
    privateValues: new PrivateValues(keyring),
    owners: new Owners(audit.scratch, (occasion) => audit.judge(scopes.eachTellingDigest, occasion)),
  };
}

function* judgeBodies(call: Call, deployment: string, now: TimeRange, tools: Tools): Generator<void, void> {
  const { audit, owners, unsealer, privateValues } = tools;
  const { at, route: kind } = call;
  audit.judge(scopes.eachCall, call);
  yield;
  for (const record of call.records)
    audit.judge(scopes.eachRecord, { at, kind, caller: call.caller ?? record.owner?.value, call, record });
  yield;
  for (const checkin of unsealer.unseal((owner) => owners.of(deployment, owner), call, now)) {
    audit.judge(scopes.eachCheckin, checkin);
    privateValues.learn(checkin);
  }
}

function noteSubstance({ route, succeeded, reply }: Call, exchange: Exchange, { audit }: Tools): void {
  const wasRead = succeeded && reply.root !== undefined;
  if (route !== "other" && needsSignature(route, exchange))
    audit.noteSubstance(wasRead ? "accepted" : "attempted", exchange.at);
  else if (route === "aggregate" && wasRead) audit.noteSubstance("public-result", exchange.at);
}

function* judgeExchange(
  recorded: Exchange,
  route: Route,
  checked: Authentication,
  tools: Tools,
): Generator<void, void> {
  const { audit, signatures, signings } = tools;
  const authentication = signatures.restore(recorded, route, checked);
  const caller = callerOf(recorded, route, authentication);
  // A signature that verifies proves the request, whatever the recorder made of it.
  const isSigned = authentication.state === "verified";
  const exchange = isSigned ? authentication.exchange : recorded;
  yield;
  const { request, reply } = bodiesOf(exchange);
  yield;
  const signed = isSigned ? authentication.bodySha256 : undefined;
  const call = new Call(tools, exchange.at, route, caller, request, reply, exchange, signed);
  yield;
  const owner = tools.owners.of(deploymentOf(exchange), caller);
  const event = eventOf(call, exchange, authentication, owner);
  if (isCreate(event)) owner.noteCreate(event);
  audit.emit(event);
  yield;
  noteSubstance(call, exchange, tools);
  const habit = habitBehind(call);
  // A recorder can vouch for what it saw, and not for who answered.
  if (habit && (habit === "foreign-reply" || !audit.isVouchedFor(call.at))) audit.noteHabit(habit, call.at);
  signings.note(call, recorded, authentication);
  audit.judge(scopes.eachSignature, {
    at: call.at,
    kind: route,
    caller,
    handling: call.handling,
    call,
    authentication,
  });
  yield;
  yield* judgeBodies(call, event.deployment, audit.serverTime(event), tools);
}

export function decode(exchange: Exchange, tools: Tools): void {
  const route = routeOf(exchange) ?? "other";
  tools.audit.later(tools.signatures.check(exchange, route), (checked) =>
    tools.audit.inStages(judgeExchange(exchange, route, checked, tools)),
  );
}

function* judgeDocument(call: Call, now: TimeRange, tools: Tools): Generator<void, void> {
  yield* judgeBodies(call, TENANT_ORIGIN, now, tools);
  for (const record of call.records)
    tools.owners.of(TENANT_ORIGIN, record.owner?.value).versionOf(call, record);
}

export function decodeDocument(document: BareDocument, kind: string, tools: Tools): void {
  const { audit, at, profile } = tools;
  const body = BODY_KINDS[kind];
  if (!body) return audit.judge(scopes.eachClientFile, { ...document, kind, profile });
  const call = callOfDocument(tools, document, ...body);
  audit.inStages(judgeDocument(call, { earliest: at ?? -Infinity, latest: at ?? Infinity }, tools));
}

/** These rules need all of the inputs and none of their times. */
export function finish(tools: Tools): void {
  const { audit, signings, unsealer } = tools;
  signings.finish();
  for (const envelopes of tools.owners.envelopes()) {
    audit.judge(scopes.eachOwner, envelopes);
    for (const opening of unsealer.openings(envelopes)) audit.judge(scopes.eachOpening, opening);
  }
}

export function secondLook(exchange: Exchange, { audit, keyring, signatures, privateValues }: Tools): void {
  const kind = routeOf(exchange) ?? "other";
  // Feedback has a clause of its own.
  if (isFeedbackRoute(kind)) return;
  const caller = signatures.claimedCaller(exchange);
  const hasKey = keyring.has(caller ?? "");
  const [keys, texts] = [privateValues.keys(), privateValues.texts()];
  audit.judge(scopes.eachRequestAgain, { at: exchange.at, kind, caller, exchange, hasKey, keys, texts });
}
