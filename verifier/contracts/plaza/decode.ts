// Judges one exchange or document on its own, and turns an exchange into its event.
import { getOrCreate } from "../../base/collections.js";
import { objectOf } from "../../base/members.js";
import {
  dateOf,
  deploymentOf,
  recordingOf,
  type Audit,
  type BareDocument,
  type Exchange,
  type Place,
} from "../../contract.js";
import type { PlazaProfile } from "../../settings/profile.schema.js";
import { BareRequests } from "../common/reading/bare-requests.js";
import { bodiesOf } from "../common/reading/content.js";
import { Cryptography } from "./cryptography.js";
import { isAnonymous, type Data, type PlazaEvent } from "./events.js";
import { eachClientFile } from "./files/judge.js";
import { eachCall } from "./scopes.js";
import type { PlazaSettings } from "./settings.js";
import { Call } from "./wire/call.js";
import { Credentials, type Credential } from "./wire/credentials.js";
import { DataReader } from "./wire/data.js";
import { callOfDocument, WIRE_KINDS } from "./wire/documents.js";
import { isOperation } from "./wire/operations.js";
import { NIL_UUID } from "./wire/shapes.js";

export interface Tools {
  readonly audit: Audit<PlazaEvent>;
  readonly profile: PlazaProfile;
  readonly cryptography: Cryptography;
  readonly credentials: Credentials;
  readonly bare: BareRequests;
  readonly reader: DataReader;
  /** Whose each bearer seems to be so far. It only labels findings. */
  readonly visitors: Map<string | undefined, string>;
  /** By recording, its first success, while no reply has had a member. */
  readonly blankSuccesses: Map<number, Place | "has-members">;
}

export function toolsFor(audit: Audit<PlazaEvent>, settings: PlazaSettings): Tools {
  return {
    audit,
    profile: settings.profile,
    cryptography: new Cryptography(audit, settings),
    credentials: new Credentials(),
    bare: new BareRequests(audit),
    reader: new DataReader(),
    visitors: new Map(),
    blankSuccesses: new Map(),
  };
}

export function callerOf(exchange: Exchange, { credentials, visitors }: Tools): string | undefined {
  const { bearer } = credentials.of(exchange);
  return visitors.get(bearer) ?? bearer;
}

/** A write that does not say what it wrote to, as when a recorder has masked its ids. */
function hidesItsSubject(call: Call, { sent }: Data): boolean {
  if (call.kind === "private_send") return !sent;
  if (call.kind === "private_key_revoke") return !call.id("key_id");
  return call.kind.startsWith("private_channel_") && !call.id("channel_id");
}

/** A channel's times may be old, so they test the Date only where this request set them or they lie after it. */
function doneAtOf({ kind, channels, receipt }: Call, exchange: Exchange): number | undefined {
  const latest = channels[0]?.closedAt ?? channels[0]?.createdAt;
  if (latest !== undefined && latest > (dateOf(exchange) ?? Infinity)) return latest;
  return kind === "private_channel_offer" ? channels[0]?.createdAt : receipt?.createdAt;
}

function eventOf(call: Call, exchange: Exchange, credential: Credential, reader: DataReader): PlazaEvent {
  const { at, caller, kind, effect, isPrivate, status, code, handling = "unclear" } = call;
  const [bundle, envelope, fields] = [call.sentBundle?.value, call.sentEnvelope?.value, call.body?.value];
  const data = reader.read(call, exchange);
  return {
    at,
    start: exchange.start,
    // A write with no clear answer may land after its client gave up.
    end: effect === "maybe" ? Infinity : exchange.end,
    date: dateOf(exchange),
    kind,
    deployment: deploymentOf(exchange),
    caller,
    effect,
    isUnread: call.isUnread || hidesItsSubject(call, data),
    doneAt: doneAtOf(call, exchange),
    credential,
    isPrivate,
    status,
    code,
    handling,
    connection: reader.id(fields?.["connection_id"]),
    channel: reader.id(fields?.["channel_id"]),
    key: reader.id(bundle?.key_id ?? envelope?.sender_key_id ?? fields?.["key_id"]),
    claimed: reader.id(bundle?.visitor_id ?? envelope?.sender_id),
    data,
  };
}

function noteSubstance(
  { at, kind, effect, isUnread, isPrivate, data }: PlazaEvent,
  audit: Audit<PlazaEvent>,
): void {
  // The capabilities need no credential, and so try nothing of the relay.
  const isAuthenticated =
    (isOperation(kind) && kind !== "private_capabilities") || kind === "status" || kind === "plan";
  if (isAuthenticated && effect === "done") audit.noteSubstance("accepted", at);
  else if (isAuthenticated || isUnread || (isPrivate && !isOperation(kind)))
    audit.noteSubstance("attempted", at);
  else if (data.download?.isChecksum === false && data.download.sha256)
    audit.noteSubstance("public-result", at);
}

/** The relay does not serve what is not an operation, and a page or a receipt has members, whatever the lengths say. */
function lostABody(
  { status, effect, kind, request, reply, isUnread }: Call,
  { method, recordedBy }: Exchange,
): boolean {
  if (recordedBy || method !== "POST" || status < 200 || status >= 300 || effect === "none") return false;
  if (request.state === "invalid" || (isUnread && request.root)) return true;
  const owesMembers = kind === "private_receive" || kind === "private_send";
  return owesMembers && (reply.state === "invalid" || (!!reply.root && !reply.text.includes(":")));
}

/** A logger may write the request in the reply's place, or turn the contract's own names to camel case. */
function seemsRewritten({ isPrivate, request, reply, page }: Call): boolean {
  if (page && !page.cursor && /"(nextAfterSeq|senderKeyId)"/i.test(reply.text)) return true;
  return isPrivate && reply.text === request.text;
}

/** Some sanitisers write the nil UUID for every id. A client may ask about that id, but is not called so itself. */
function hasZeroedIds({ body }: Call): boolean {
  const { bundle, envelope } = objectOf(body?.value);
  return (objectOf(bundle)["visitor_id"] ?? objectOf(envelope)["sender_id"]) === NIL_UUID;
}

function noteBlankSuccess({ at, reply, succeeded }: Call, { blankSuccesses }: Tools): void {
  if (reply.text.includes(":")) blankSuccesses.set(recordingOf(at), "has-members");
  else if (succeeded) getOrCreate(blankSuccesses, recordingOf(at), () => at);
}

export function finish({ audit, cryptography, bare, blankSuccesses }: Tools): void {
  bare.finish();
  cryptography.finish();
  // A refusal may come under a status of success, so a recorder that writes `{}` for every reply hides it.
  for (const at of blankSuccesses.values()) if (at !== "has-members") audit.noteHabit("absent-body", at);
}

function* judgeExchange(exchange: Exchange, credential: Credential, tools: Tools): Generator<void, void> {
  const { audit, visitors } = tools;
  const bodies = bodiesOf(exchange);
  yield;
  const { bearer } = credential;
  const call = new Call(exchange.at, bodies, tools.profile, exchange, (claimed, succeeded) => {
    if (bearer && claimed && succeeded) getOrCreate(visitors, bearer, () => claimed);
    return visitors.get(bearer) ?? claimed ?? bearer;
  });
  yield;
  tools.cryptography.prepare(call);
  yield;
  audit.judge(eachCall, call);
  yield;
  const event = eventOf(call, exchange, credential, tools.reader);
  noteSubstance(event, audit);
  if (isAnonymous(event) && event.effect === "done") tools.bare.add(event);
  if (lostABody(call, exchange)) audit.noteHabit("absent-body", exchange.at);
  if ((seemsRewritten(call) || hasZeroedIds(call)) && !audit.isVouchedFor(call.at))
    audit.noteHabit("rewritten-body", call.at);
  if (!exchange.recordedBy) noteBlankSuccess(call, tools);
  audit.emit(event);
}

export function decode(exchange: Exchange, tools: Tools): void {
  tools.audit.inStages(judgeExchange(exchange, tools.credentials.of(exchange), tools));
}

export function decodeDocument(
  document: BareDocument,
  kind: string,
  { audit, profile, cryptography }: Tools,
): void {
  if (!WIRE_KINDS.includes(kind))
    return audit.judge(eachClientFile, { ...document, kind, now: audit.at, profile });
  const call = callOfDocument(document, kind, profile);
  audit.judge(eachCall, call);
  cryptography.hold(call);
}
