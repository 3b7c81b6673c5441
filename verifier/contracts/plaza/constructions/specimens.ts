// Made-up contexts, for finding out what a layout depends on.
import { hash } from "node:crypto";
import { CONSTANTS, MEMBERS, typeOf } from "../layout/vocabulary.js";
import type { Bundle, Context, SignedKind } from "./artifacts.js";
import { ORIGIN, PROTOCOL, SUITE } from "./constants.js";

/** Values that the contract makes equal are one fact, such as an offer's `key_id` and its signer's. */
export type Facts = Record<string, string | number>;

const OWN_MEMBERS = MEMBERS.bundle.slice(CONSTANTS.length);
const SHARED = [
  "connection_id",
  "channel_id",
  "request_key",
  "round_no",
  "message_id",
  "sent_at",
  "ciphertext",
];

const FACT_NAMES = [
  ...CONSTANTS,
  ...SHARED,
  ...["signer", "peer"].flatMap((role) => OWN_MEMBERS.map((member) => `${role}.${member}`)),
  ...["offer.expires_at", "offer.signature", "envelope.expires_at", "envelope.signature"],
];

/** Rounds on both sides of the sizes at which integer encodings part ways. */
const ROUNDS = [5, 30, 200, 300];

/** The low bits of `variant` choose whose visitor id and whose key id sorts first. */
export function madeUp(name: string, variant: number, salt = ""): string | number {
  const bytes = hash("sha512", `${name} ${variant} ${salt}`, "buffer");
  if (name === "round_no") return ROUNDS[variant % ROUNDS.length]! + salt.length;
  const type = typeOf(
    name
      .split(".")
      .slice(name.includes(".") ? 1 : 0)
      .join("."),
  );
  if (type === "time") return new Date(1.8e12 + bytes.readUInt32BE()).toISOString();
  if (type === "base64url") return bytes.toString("base64url", 0, name.endsWith(".x") ? 32 : 64);
  if (type !== "uuid") return { protocol: PROTOCOL, suite: SUITE, origin: ORIGIN }[name] + salt;
  const isLow = name.startsWith("signer.") === Boolean(variant & (name.endsWith("key_id") ? 2 : 1));
  return `${isLow ? "0" : "f"}${bytes.toString("hex")}`.replace(
    /^(.{8})(.{4})(.{4})(.{4})(.{12}).*/,
    "$1-$2-$3-$4-$5",
  );
}

export function factsOf(variant: number): Facts {
  return Object.fromEntries(FACT_NAMES.map((name) => [name, madeUp(name, variant)]));
}

function bundleOf(facts: Facts, role: string): Bundle {
  const members = OWN_MEMBERS.map((member) => {
    const value = facts[`${role}.${member}`];
    return member.endsWith(".x") ? [member.slice(0, -2), { x: value }] : [member, value];
  });
  return Object.fromEntries([...CONSTANTS.map((name) => [name, facts[name]]), ...members]) as Bundle;
}

/** `initiates` says whether the signer made the offer, where the kind leaves that open. */
export function contextOf(kind: SignedKind, facts: Facts, initiates = true): Context {
  const [signer, peer] = [bundleOf(facts, "signer"), bundleOf(facts, "peer")];
  const isInitiator = kind === "offer" || (kind !== "acceptance" && initiates);
  const [initiator, responder] = isInitiator ? [signer, peer] : [peer, signer];
  const [sender, recipient] = kind === "acknowledgement" ? [peer, signer] : [signer, peer];
  const shared = Object.fromEntries([...CONSTANTS, ...SHARED].map((name) => [name, facts[name]]));
  const signed = (artifact: string): object => ({
    ...shared,
    expires_at: facts[`${artifact}.expires_at`],
    signature: facts[`${artifact}.signature`],
  });
  return {
    signer,
    peer,
    offer: { ...signed("offer"), key_id: initiator.key_id, peer_key_id: responder.key_id },
    acceptance: { ...shared, key_id: responder.key_id, peer_key_id: initiator.key_id },
    envelope: {
      ...signed("envelope"),
      ...{ sender_id: sender.visitor_id, recipient_id: recipient.visitor_id },
      ...{ sender_key_id: sender.key_id, recipient_key_id: recipient.key_id },
    },
    acknowledgement: { ...shared, key_id: recipient.key_id },
  };
}

/** Every way that the two parties can be ordered. Parts that agree on all of these mean the same. */
export function everyOrder(kind: SignedKind): Context[] {
  return Array.from({ length: 8 }, (_, variant) => contextOf(kind, factsOf(variant), variant < 4));
}
