// Takes from a call what its event keeps.
import { hash } from "node:crypto";
import { getOrCreate } from "../../../base/collections.js";
import { mayBeMask } from "../../../base/masks.js";
import { holdsText, membersOf, named, pointerTo, type Member } from "../../../base/members.js";
import { memoise } from "../../../base/memoise.js";
import { formatTime, parseTime, timeOf } from "../../../base/time.js";
import type { Exchange } from "../../../contract.js";
import { fromBase64url } from "../../../crypto/encodings.js";
import { fingerprint } from "../../common/reading/digests.js";
import { hasDuplicateMembers } from "../../common/reading/duplicate-members.js";
import { mayBeCut } from "../../common/reading/masks.js";
import type { Bundle, Envelope } from "../constructions/artifacts.js";
import { ORIGIN } from "../constructions/constants.js";
import type {
  Chat,
  Data,
  Download,
  Heading,
  KeyBundle,
  PageView,
  Paging,
  PlanNews,
  Terms,
} from "../events.js";
import { CODES } from "./answer.js";
import type { Call, Found } from "./call.js";
import { isDownload, isOperation } from "./operations.js";
import { sequenceOf, type Page } from "./page.js";
import { currentRoundIn, revokedKeysIn } from "./reports.js";
import { schemaErrorsOf } from "./schema-errors.js";
import { idOf, isSignature } from "./shapes.js";

/** The base64url characters that the box's first 32 bytes alone decide. */
const EPHEMERAL_KEY_CHARACTERS = 42;
const SHORT_TIME = /:\d\d(\.\d?[1-9])?Z$/;
const FINGERPRINT_NAME = /^((initiator|recipient|peer|key)_)*fingerprint$/;
const OWN_ID_NAME = /^(message|request|client|idempotency).*(id|key)$/i;

function signatureIn(call: Call): string | undefined {
  const signature = call.body?.value["signature"];
  return isSignature(signature) && !mayBeMask(signature) ? signature : undefined;
}

function pagingOf({ body }: Call): Paging {
  const { after_seq, limit } = body?.value ?? {};
  return { after: sequenceOf(after_seq ?? "0"), limit: typeof limit === "number" ? limit : undefined };
}

/** It fits its schema, names the right origin, and spells each value in the one way that no relay could mind. */
function isWellFormed(call: Call): boolean {
  const { operation, request, profile, sentBundle, sentEnvelope } = call;
  if (!request.root || !isOperation(operation) || schemaErrorsOf(call).length > 0) return false;
  const origin = profile.origin ?? ORIGIN;
  const isPlain = ({ name, value }: Member<string>): boolean => {
    if (/^x$|signature$|^ciphertext$/.test(name)) return fromBase64url(value) !== undefined;
    if (name.endsWith("_at")) return formatTime(parseTime(value) ?? 0) === value;
    return name.endsWith("_id") ? idOf(value) === value : true;
  };
  return (
    ((sentBundle ?? sentEnvelope)?.value.origin ?? origin) === origin &&
    membersOf(request.root).filter(holdsText).every(isPlain) &&
    !hasDuplicateMembers(request.text, request.root.value)
  );
}

function planKindOf({ operation, code, body }: Call): PlanNews["kind"] | undefined {
  if (operation === "plan" && body?.value["renew_current"] === true) return "renewal";
  if (code === CODES.ownExpiry) return "own-expiry";
  if (code === CODES.peerExpiry) return "peer-expiry";
  return operation === "status" ? "status" : undefined;
}

function planNewsOf(call: Call, kind: PlanNews["kind"]): PlanNews {
  const members = call.succeeded ? call.members : [];
  const isExpired = named(members, "commission_expired")?.value;
  return {
    kind,
    isExpired: kind === "own-expiry" || (typeof isExpired === "boolean" ? isExpired : undefined),
    expiresAt: timeOf(named(members, "commission_expires_at")?.value),
    times: kind === "peer-expiry" ? call.members.flatMap(({ value }) => timeOf(value) ?? []) : [],
  };
}

function chatOf(call: Call): Chat | undefined {
  const { body, operation, request } = call;
  if (!body || operation === undefined || call.id("connection_id") === undefined) return undefined;
  const { action } = body.value;
  const texts = membersOf(body).filter(holdsText);
  if (texts.every(({ name, value }) => name === "operation" || name === "action" || idOf(value)))
    return undefined;
  return {
    name: typeof action === "string" ? `${operation} ${action}` : operation,
    hasOwnId: texts.some(({ name }) => OWN_ID_NAME.test(name)),
    content: fingerprint(request.text),
  };
}

function downloadOf(exchange: Exchange): Download | undefined {
  const { path, reply } = exchange;
  if (reply?.status !== 200 || !isDownload(exchange)) return undefined;
  const { state, bytes, text } = reply.body;
  if (!path.endsWith(".sha256"))
    return { path, isChecksum: false, sha256: state === "whole" ? hash("sha256", bytes ?? text) : undefined };
  const sha256 = /\b[0-9a-f]{64}\b/.exec(text.toLowerCase())?.[0];
  return { path: path.replace(/\.sha256$/, ""), isChecksum: true, sha256 };
}

/** A page mostly holds envelopes that were sent just before. */
const MOST_HEADINGS = 5000;

/** Works out once what recurs in the events. */
export class DataReader {
  private readonly ids = new Map<unknown, string>();
  private readonly headings = new Map<string, Heading>();
  private readonly bundles = new Map<string, KeyBundle>();
  private readonly shared = memoise((text) => text);

  id(value: unknown): string | undefined {
    const known = this.ids.get(value);
    const id = known ?? idOf(value);
    if (id !== undefined && known === undefined) this.ids.set(id, id);
    return id;
  }

  read(call: Call, exchange: Exchange): Data {
    const planKind = planKindOf(call);
    const data: { -readonly [Name in keyof Data]: Data[Name] } = call.isPrivate
      ? this.ofOperation(call)
      : { chat: chatOf(call), download: downloadOf(exchange) };
    const { sentBundle, servedBundles, digests, channels } = call;
    if (call.asWritten.handling === "refused" && isWellFormed(call)) data.misjudged = pagingOf(call);
    if (planKind) data.plan = planNewsOf(call, planKind);
    if (sentBundle || servedBundles.length > 0) {
      const served = servedBundles.map((each) => this.bundle(each, true));
      data.bundles = sentBundle ? [this.bundle(sentBundle, false), ...served] : served;
    }
    const fingerprints = digests
      .filter(({ kind, hex, member }) => kind === "fingerprint" && hex && FINGERPRINT_NAME.test(member.name))
      .map(({ id, hex = "", member }) => ({ key: id, hex, pointer: pointerTo(member) }));
    if (fingerprints.length > 0) data.fingerprints = fingerprints;
    if (channels.length > 0) {
      data.channels = channels.map(({ id, phase, expiresAt, createdAt, keyIds, member }) => ({
        id,
        phase,
        expiresAt: timeOf(expiresAt?.value),
        createdAt,
        keyIds,
        pointer: pointerTo(member),
      }));
    }
    return data;
  }

  private ofOperation(call: Call): Data {
    const { operation, sentEnvelope, page, members } = call;
    if (page) return { page: this.page(page, call) };
    if (sentEnvelope) {
      const { sequence, sequenceName, createdAt } = call.receipt ?? {};
      const heading = this.heading(sentEnvelope.value, sentEnvelope.content);
      return { sent: { heading, sequence, sequenceName, createdAt } };
    }
    if (operation === "private_channel_offer" || operation === "private_channel_accept")
      return { terms: this.terms(call) };
    if (operation === "private_status" && call.succeeded)
      return { revokedKeys: revokedKeysIn(members), round: currentRoundIn(members) };
    const message = operation === "private_ack" ? call.id("message_id") : undefined;
    const signature = call.body?.value["signature"];
    return message ? { ack: { message, signature: isSignature(signature) ? signature : undefined } } : {};
  }

  private bundle({ value, content, member }: Found<Bundle>, isServed: boolean): KeyBundle {
    const pointer = pointerTo(member);
    return getOrCreate(this.bundles, content + pointer, () => ({
      key: this.id(value.key_id) as string,
      content,
      owner: this.id(value.visitor_id),
      createdAt: parseTime(value.created_at),
      expiresAt: parseTime(value.expires_at),
      encryptionKey: value.encryption_public_key.x,
      pointer,
      isServed,
    }));
  }

  private terms(call: Call): Terms {
    const { peer_key_id, request_key, expires_at } = call.body?.value ?? {};
    return {
      peerKey: this.id(peer_key_id),
      signature: signatureIn(call),
      requestKey: idOf(request_key),
      isDiverted: call.channels.length > 0 && call.channels.every(({ id }) => id !== call.id("channel_id")),
      expiresAt: typeof expires_at === "string" ? parseTime(expires_at) : undefined,
    };
  }

  private heading(envelope: Envelope, content: string): Heading {
    if (this.headings.size >= MOST_HEADINGS) this.headings.clear();
    return getOrCreate(this.headings, content, () => ({
      id: envelope.message_id.toLowerCase(),
      content,
      ciphertext: fingerprint(envelope.ciphertext),
      ephemeralKey: fingerprint(envelope.ciphertext.slice(0, EPHEMERAL_KEY_CHARACTERS)),
      size: Buffer.byteLength(envelope.ciphertext, "base64url"),
      mayBeCut: mayBeCut(envelope.ciphertext),
      hasShortTime: SHORT_TIME.test(envelope.sent_at) || SHORT_TIME.test(envelope.expires_at),
      connection: this.id(envelope.connection_id),
      channel: this.id(envelope.channel_id),
      sender: this.id(envelope.sender_id),
      recipient: this.id(envelope.recipient_id),
      senderKey: this.id(envelope.sender_key_id),
      recipientKey: this.id(envelope.recipient_key_id),
      round: envelope.round_no,
      sentAt: parseTime(envelope.sent_at),
      expiresAt: parseTime(envelope.expires_at),
    }));
  }

  private page({ deliveries, cursor, isLegible }: Page, call: Call): PageView {
    const sequences = deliveries.map(({ sequence }) => sequence).filter((each) => each !== undefined);
    const { after, limit } = pagingOf(call);
    return {
      after,
      limit,
      items: deliveries
        .filter(({ envelope }) => envelope)
        .map(({ envelope, content, sequence, sequenceName, createdAt, member }) => ({
          heading: this.heading(envelope as Envelope, content as string),
          sequence,
          sequenceName,
          createdAt,
          pointer: this.shared(pointerTo(member)),
        })),
      last: sequences.length === 0 ? undefined : sequences.reduce((a, b) => (a > b ? a : b)),
      cursor: sequenceOf(cursor?.value),
      isLegible: isLegible && sequences.length === deliveries.length,
    };
  }
}
