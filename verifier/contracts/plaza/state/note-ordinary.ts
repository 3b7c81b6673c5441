// Facts from outside the ten private operations: plans, ordinary sends and downloads.
import { hash } from "node:crypto";
import { timeOf } from "../../../base/time.js";
import type { Exchange } from "../../../formats/exchange.js";
import { fingerprint } from "../../../core/reading/digests.js";
import { holdsText, membersOf, named } from "../../../core/reading/members.js";
import { CODES } from "../wire/answer.js";
import type { Call } from "../wire/call.js";
import { isDownload } from "../wire/operations.js";
import { idOf } from "../wire/shapes.js";
import type { CommissionFact, Fact } from "./facts.js";
import type { RelayFacts } from "./relay-facts.js";

function commissionKind({ operation, code, body }: Call): CommissionFact["kind"] | undefined {
  if (operation === "plan" && body?.value["renew_current"] === true) return "renewal";
  if (code === CODES.ownExpiry) return "own-expiry";
  if (code === CODES.peerExpiry) return "peer-expiry";
  return operation === "status" ? "status" : undefined;
}

function noteCommission(relay: RelayFacts, fact: Fact, call: Call, endedAt: number): void {
  const kind = commissionKind(call);
  if (!kind) return;
  const members = call.succeeded ? call.members : [];
  const isExpired = named(members, "commission_expired")?.value;
  relay.commission.push({
    fact,
    kind,
    endedAt,
    isExpired: kind === "own-expiry" || (typeof isExpired === "boolean" ? isExpired : undefined),
    expiresAt: timeOf(named(members, "commission_expires_at")?.value),
    times: kind === "peer-expiry" ? call.members.flatMap(({ value }) => timeOf(value) ?? []) : [],
  });
}

function noteDownload(relay: RelayFacts, fact: Fact, { path, reply }: Exchange): void {
  if (reply?.status !== 200) return;
  const { state, bytes, text } = reply.body;
  const isChecksum = path.endsWith(".sha256");
  const sha256 = isChecksum
    ? /\b[0-9a-f]{64}\b/.exec(text.toLowerCase())?.[0]
    : state === "whole"
      ? hash("sha256", bytes ?? text)
      : undefined;
  relay.downloads.push({ fact, path: path.replace(/\.sha256$/, ""), isChecksum, sha256 });
}

export function noteOrdinary(relay: RelayFacts, fact: Fact, call: Call, exchange: Exchange): void {
  if (isDownload(exchange)) noteDownload(relay, fact, exchange);
  noteCommission(relay, fact, call, exchange.end);
  const { body, operation, isPrivate, request } = call;
  if (isPrivate || !body || operation === undefined || fact.connection === undefined) return;
  const { action } = body.value;
  const texts = membersOf(body).filter(holdsText);
  relay.ordinary.push({
    fact,
    name: typeof action === "string" ? `${operation} ${action}` : operation,
    hasOwnId: texts.some(({ name }) => /^(message|request|client|idempotency).*(id|key)$/i.test(name)),
    hasText: texts.some(({ name, value }) => name !== "operation" && name !== "action" && !idOf(value)),
    content: fingerprint(request.text),
  });
}
