// One lawful conversation, from two bundles to an acknowledgement.
import { toBase64url } from "../../../../crypto/encodings.js";
import type { Primitives } from "../../../../crypto/primitives.js";
import { sealBox } from "../../../../crypto/sealed-box.js";
import { madeUpBytes, madeUpHex } from "../../../common/vectors/drafts.js";
import type { Bundle, Context, SignedKind } from "../../constructions/artifacts.js";
import type { Transcripts } from "../../constructions/transcripts.js";

export interface Variation {
  /** The party whose ids sort last makes the offer. */
  readonly swapped?: boolean;
  /** The responder sends the message. */
  readonly reply?: boolean;
  readonly round?: number;
  /** What follows the seconds in each time. */
  readonly timeEnding?: string;
  readonly upperCaseIds?: boolean;
}

/** One signed artifact with all that came before it, and the secrets of its two ends. */
export interface Stage {
  readonly context: Context & { readonly signer: Bundle };
  readonly seed: Uint8Array;
  readonly peerSeed: Uint8Array;
  readonly peerSecret: Uint8Array;
}

export type Conversation = Readonly<Record<SignedKind, Stage>>;

interface Party {
  readonly bundle: Bundle;
  readonly seed: Uint8Array;
  readonly secret: Uint8Array;
}

export const TEXT = "Shall we compare notes?";

export function madeUpUuid(label: string, first = ""): string {
  return (first + madeUpHex(label)).replace(/^(.{8})(.{4}).(.{3}).(.{3})(.{12}).*/, "$1-$2-4$3-a$4-$5");
}

export function sealFor(crypto: Primitives, recipient: Bundle, payload: Uint8Array): string {
  const key = Buffer.from(recipient.encryption_public_key.x, "base64url");
  return toBase64url(sealBox(crypto, key, payload, madeUpBytes(`ephemeral ${crypto.sha256Hex(payload)}`)));
}

/** Where a layout is missing, the signature is only of the right form. */
export function signatureOf(
  crypto: Primitives,
  transcripts: Transcripts,
  kind: SignedKind,
  { context, seed }: Pick<Stage, "context" | "seed">,
): string {
  const transcript = transcripts.render(kind, context);
  return toBase64url(
    transcript ? crypto.ed25519Sign(seed, transcript) : madeUpBytes(`${kind} signature`, 64),
  );
}

export function converse(crypto: Primitives, transcripts: Transcripts, variation: Variation): Conversation {
  const { swapped, reply, round = 1, timeEnding = ".250Z", upperCaseIds } = variation;
  const { constants } = transcripts;
  const id = (label: string, first = ""): string =>
    upperCaseIds ? madeUpUuid(label, first).toUpperCase() : madeUpUuid(label, first);
  const time = (dayAndHour: string): string => `2026-10-${dayAndHour}:30:00${timeEnding}`;

  const party = (name: string, first: string): Party => {
    const [seed, secret] = [madeUpBytes(`${name} seed`), madeUpBytes(`${name} secret`)];
    const signer = {
      ...constants,
      visitor_id: id(`${name} visitor`, first),
      device_id: id(`${name} device`),
      key_id: id(`${name} key`, first),
      signing_public_key: { kty: "OKP", crv: "Ed25519", x: toBase64url(crypto.ed25519PublicKey(seed)) },
      encryption_public_key: { kty: "OKP", crv: "X25519", x: toBase64url(crypto.x25519PublicKey(secret)) },
      ...{ created_at: time(`1${first}T08`), expires_at: time(`2${first}T08`) },
    } as Bundle;
    const proof = signatureOf(crypto, transcripts, "key_proof", { context: { signer }, seed });
    return { bundle: { ...signer, proof_signature: proof }, seed, secret };
  };
  const [low, high] = [party("first", "1"), party("second", "3")];
  const [initiator, responder] = swapped ? [high, low] : [low, high];
  const [sender, recipient] = reply ? [responder, initiator] : [initiator, responder];

  let history: Context = {};
  const stage = (kind: SignedKind, from: Party, to: Party, artifact: object): Stage => {
    const ends = { signer: from.bundle, peer: to.bundle };
    const signature = signatureOf(crypto, transcripts, kind, {
      context: { ...ends, ...history, [kind]: artifact },
      seed: from.seed,
    });
    history = { ...history, [kind]: { ...artifact, signature } };
    return { context: { ...ends, ...history }, seed: from.seed, peerSeed: to.seed, peerSecret: to.secret };
  };
  const route = { connection_id: id("connection"), channel_id: id("channel") };
  const pins = (from: Party, to: Party): object => ({
    ...route,
    key_id: from.bundle.key_id,
    peer_key_id: to.bundle.key_id,
  });

  const offer = stage("offer", initiator, responder, {
    ...pins(initiator, responder),
    request_key: id("request"),
    expires_at: time("19T09"),
  });
  const acceptance = stage("acceptance", responder, initiator, pins(responder, initiator));
  const header = {
    ...{ ...constants, ...route, round_no: round, message_id: id("message") },
    ...{ sender_id: sender.bundle.visitor_id, recipient_id: recipient.bundle.visitor_id },
    ...{ sender_key_id: sender.bundle.key_id, recipient_key_id: recipient.bundle.key_id },
    ...{ sent_at: time("14T09"), expires_at: time("14T21") },
  };
  const payload = transcripts.payloadOf(TEXT, {
    ...history,
    signer: sender.bundle,
    peer: recipient.bundle,
    envelope: header,
  });
  const envelope = stage("envelope", sender, recipient, {
    ...header,
    ciphertext: sealFor(crypto, recipient.bundle, payload),
  });
  const acknowledgement = stage("acknowledgement", recipient, sender, {
    ...route,
    key_id: recipient.bundle.key_id,
    message_id: header.message_id,
  });
  return {
    key_proof: { ...offer, context: { signer: initiator.bundle } },
    offer,
    acceptance,
    envelope,
    acknowledgement,
  };
}
