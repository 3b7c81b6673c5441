// Turns a call into facts.
import { parseTime, timeOf } from "../../../base/time.js";
import type { Exchange } from "../../../formats/exchange.js";
import { pointerTo } from "../../../core/reading/members.js";
import type { Bundle } from "../constructions/artifacts.js";
import type { Call, Found } from "../wire/call.js";
import type { Credential } from "../wire/credentials.js";
import { revokedKeysIn } from "../wire/reports.js";
import { currentRoundIn } from "../wire/round.js";
import { idOf, isSignature } from "../wire/shapes.js";
import type { Consent, Fact } from "./facts.js";
import { noteMessages } from "./note-messages.js";
import { noteOrdinary } from "./note-ordinary.js";
import type { RelayFacts } from "./relay-facts.js";

function factOf(relay: RelayFacts, call: Call, exchange: Exchange, bearer: string | undefined): Fact {
  const { at, caller, operation, code, effect, handling = "unclear", sentBundle, sentEnvelope } = call;
  const fields = call.body?.value ?? {};
  return {
    at,
    start: exchange.start,
    // A write with no clear answer may land after its client gave up.
    end: effect === "maybe" ? Infinity : exchange.end,
    date: relay.timeline.observe(exchange),
    caller,
    bearer,
    operation: operation && relay.shared(operation),
    code,
    effect,
    handling,
    connection: relay.id(fields["connection_id"]),
    channel: relay.id(fields["channel_id"]),
    key: relay.id(sentBundle?.value.key_id ?? sentEnvelope?.value.sender_key_id ?? fields["key_id"]),
    claimed: relay.id(sentBundle?.value.visitor_id ?? sentEnvelope?.value.sender_id),
  };
}

function noteBundle(relay: RelayFacts, fact: Fact, found: Found<Bundle>, isServed: boolean): void {
  const { value, content, member } = found;
  const { publications } = relay.key(relay.id(value.key_id) as string);
  if (isServed && publications.some((each) => each.isServed && each.content === content)) return;
  publications.push({
    fact,
    content,
    owner: relay.id(value.visitor_id),
    createdAt: parseTime(value.created_at),
    expiresAt: parseTime(value.expires_at),
    encryptionKey: value.encryption_public_key.x,
    pointer: pointerTo(member),
    isServed,
  });
}

function noteKeys(relay: RelayFacts, fact: Fact, call: Call): void {
  if (call.sentBundle) noteBundle(relay, fact, call.sentBundle, false);
  for (const served of call.servedBundles) noteBundle(relay, fact, served, true);
  for (const { kind, id, hex, member } of call.digests) {
    if (
      kind !== "fingerprint" ||
      !hex ||
      !/^((initiator|recipient|peer|key)_)*fingerprint$/.test(member.name)
    )
      continue;
    const { fingerprints } = relay.key(id);
    if (fingerprints.every((each) => each.hex !== hex))
      fingerprints.push({ fact, hex, pointer: pointerTo(member) });
  }
  if (call.operation === "private_key_revoke" && fact.key) relay.key(fact.key).revocations.push(fact);
  if (call.operation !== "private_status" || !call.succeeded) return;
  for (const key of revokedKeysIn(call.members)) relay.key(key).shownRevoked.push(fact);
}

function consentOf(relay: RelayFacts, fact: Fact, call: Call): Consent {
  const { peer_key_id, signature, request_key, expires_at } = call.body?.value ?? {};
  return {
    fact,
    peerKey: relay.id(peer_key_id),
    signature: isSignature(signature) ? signature : undefined,
    requestKey: idOf(request_key),
    isDiverted: call.channels.length > 0 && call.channels.every(({ id }) => relay.id(id) !== fact.channel),
    expiresAt: typeof expires_at === "string" ? parseTime(expires_at) : undefined,
  };
}

function noteChannels(relay: RelayFacts, fact: Fact, call: Call): void {
  const { operation, channels } = call;
  const channel = fact.channel === undefined ? undefined : relay.channel(fact.channel);
  if (operation === "private_channel_offer") channel?.offers.push(consentOf(relay, fact, call));
  if (operation === "private_channel_accept") channel?.acceptances.push(consentOf(relay, fact, call));
  if (operation === "private_channel_close") channel?.closes.push(fact);
  if (operation === "private_receive") channel?.reads.push(fact);
  for (const { id, phase, expiresAt, createdAt, keyIds, member } of channels) {
    relay.channel(id).sightings.push({
      fact,
      phase,
      expiresAt: timeOf(expiresAt?.value),
      createdAt,
      keyIds: keyIds.map((key) => relay.id(key) as string),
      pointer: relay.shared(pointerTo(member)),
      isCurrent: operation === "private_status" && channels.length === 1,
    });
  }
  if (operation !== "private_status" || !call.succeeded) return;
  const round = currentRoundIn(call.members);
  if (round !== undefined) relay.rounds.push({ fact, round });
}

export function noteCall(relay: RelayFacts, call: Call, exchange: Exchange, credential: Credential): void {
  const fact = factOf(relay, call, exchange, credential.bearer);
  relay.all.push(fact);
  if (credential.isShort) relay.shortTokens.add(credential.bearer);
  if (exchange.method === "POST" && call.request.state === "lost") relay.unread.push(fact);
  noteOrdinary(relay, fact, call, exchange);
  if (!call.isPrivate) return;
  if (!credential.isPresent && call.operation !== "private_capabilities") relay.anonymous.push(fact);
  noteKeys(relay, fact, call);
  noteChannels(relay, fact, call);
  noteMessages(relay, fact, call);
  const message = call.operation === "private_ack" ? call.id("message_id") : undefined;
  const signature = call.member("signature")?.value;
  if (message) relay.acks.push({ fact, message, signature: isSignature(signature) ? signature : undefined });
}
