// The fixtures' made-up Plaza layout, which is not the real service's. Put your client's transcripts here.
import { parse } from "./canonical.js";
import { sha256 } from "./primitives.js";
import { isObject } from "./shapes.js";
import { type Bytes, toHex, utf8 } from "./spelling.js";

export type Wire = Record<string, unknown>;
export type Bundle = Wire & Record<"signing_public_key" | "encryption_public_key", { x: string }>;

const lines = (label: string, values: unknown[]): Bytes =>
  utf8([`wireproof-fixture/${label}`, ...values].join("\n"));
const pick = (source: Wire, names: string): unknown[] => names.split(" ").map((name) => source[name]);
const hashed = async (transcript: Bytes): Promise<string> => toHex(await sha256(transcript));

function bundleValues(bundle: Bundle): unknown[] {
  return [
    ...pick(bundle, "protocol suite origin visitor_id device_id key_id"),
    bundle.signing_public_key.x,
    bundle.encryption_public_key.x,
    ...pick(bundle, "created_at expires_at"),
  ];
}

export const keyProof = (bundle: Bundle): Bytes => lines("key-proof", bundleValues(bundle));
export const fingerprint = (bundle: Bundle): Bytes => lines("fingerprint", bundleValues(bundle));

export async function offer(request: Wire, initiator: Bundle, responder: Bundle): Promise<Bytes> {
  return lines("offer", [
    ...pick(initiator, "protocol suite origin"),
    ...pick(request, "connection_id channel_id"),
    ...[initiator.visitor_id, request.key_id, await hashed(fingerprint(initiator))],
    ...[responder.visitor_id, request.peer_key_id, await hashed(fingerprint(responder))],
    request.expires_at,
  ]);
}

export async function acceptance(request: Wire, offered: Bytes): Promise<Bytes> {
  const values = pick(request, "connection_id channel_id key_id peer_key_id");
  return lines("acceptance", [...values, await hashed(offered)]);
}

export function envelopeHeader(message: Wire): Bytes {
  return lines("header", [
    ...pick(message, "protocol suite origin connection_id channel_id round_no message_id"),
    ...pick(message, "sender_id recipient_id sender_key_id recipient_key_id sent_at expires_at"),
  ]);
}

export async function envelope(message: Wire): Promise<Bytes> {
  return lines("envelope", [await hashed(envelopeHeader(message)), message.ciphertext]);
}

export async function envelopeDigest(message: Wire): Promise<Bytes> {
  return lines("envelope-digest", [await hashed(await envelope(message)), message.signature]);
}

export async function acknowledgement(request: Wire, message: Wire): Promise<Bytes> {
  const values = pick(request, "connection_id channel_id key_id message_id");
  return lines("acknowledgement", [...values, await hashed(await envelopeDigest(message))]);
}

export async function sealedPayload(message: Wire, text: string): Promise<Bytes> {
  return utf8(JSON.stringify({ header_sha256: await hashed(envelopeHeader(message)), text }));
}

export async function payloadBinds(payload: Uint8Array, message: Wire): Promise<boolean> {
  const content = parse(Buffer.from(payload).toString());
  return isObject(content) && content.header_sha256 === (await hashed(envelopeHeader(message)));
}
