import { getOrCreate } from "../../../base/collections.js";
import { memoise } from "../../../base/memoise.js";
import {
  breach,
  ourReading,
  PASS,
  Scope,
  type CheckedClause,
  type Outcome,
  type Submission,
} from "../../../contract.js";
import type { Topic } from "../../common/topic.js";
import type { SignedKind } from "../constructions/artifacts.js";
import { holdsDigest, literalsOf, namesBothFingerprints, unbound } from "../constructions/coverage.js";
import type { Transcripts } from "../constructions/transcripts.js";
import { CONSTANTS, MEMBERS } from "../layout/vocabulary.js";
import type { Signed } from "../signatures/signed.js";
import { pointerToSignature } from "./signatures.js";

type LayoutInUse = Submission &
  Pick<Signed, "kind" | "pointer" | "source"> & { readonly transcripts: Transcripts };

/** Once for each kind: the first signature that the server accepted and that verifies. */
export const eachLayout = new Scope<LayoutInUse>();

/** Given a layout, what it leaves out, in words. */
type Lacks = (transcripts: Transcripts, kind: SignedKind) => string[];

interface Duty {
  readonly name: string;
  readonly summary: string;
  readonly sources: readonly string[];
  /** What the contract says is bound. */
  readonly stated: readonly Lacks[];
  /** What a signer would expect to be. */
  readonly implied: readonly Lacks[];
}

function facts(...names: string[]): Lacks {
  return (transcripts, kind) =>
    unbound(transcripts, kind, names).map((name) => name.replace(".", "'s ").replace(/\.x$/, ""));
}

function ofBoth(member: string): string[] {
  return [`signer.${member}`, `peer.${member}`];
}

/** A party's fingerprint is missed only when the layout neither names it nor binds any of its keys. */
const fingerprints: Lacks = (transcripts, kind) =>
  (namesBothFingerprints(transcripts, kind) ? [] : ["signer", "peer"]).flatMap((role) => {
    const keys = ["signing_public_key.x", "encryption_public_key.x", "proof_signature"].map(
      (key) => `${role}.${key}`,
    );
    return unbound(transcripts, kind, keys).length === keys.length ? [`${role}'s fingerprint`] : [];
  });

const label: Lacks = (transcripts, kind) =>
  literalsOf(transcripts, kind).some((literal) => /[^\s,:;|\0]/.test(literal)) ? [] : ["a domain label"];

function digestOf(artifact: string, ...wholes: string[]): Lacks {
  return (transcripts, kind) =>
    holdsDigest(transcripts, kind, artifact, [
      artifact,
      `${artifact}_digest`,
      `${artifact}.signature`,
      ...wholes,
    ])
      ? []
      : [`the ${artifact}'s digest`];
}

/** A signature stands for all that it covers, so whoever binds one binds that too. */
function unlessSigned(signature: string, signed: SignedKind, lacks: Lacks): Lacks {
  return (transcripts, kind) => {
    const lacking = lacks(transcripts, kind);
    if (unbound(transcripts, kind, [signature]).length > 0) return lacking;
    return transcripts.has(signed) && lacks(transcripts, signed).length > 0 ? lacking : [];
  };
}

const pinnedIds = facts(
  ...ofBoth("visitor_id"),
  ...ofBoth("key_id"),
  "origin",
  "suite",
  "connection_id",
  "channel_id",
  "offer.expires_at",
);
const pins: Lacks = (transcripts, kind) => [
  ...pinnedIds(transcripts, kind),
  ...fingerprints(transcripts, kind),
];

const pinnedKeys: Lacks = (transcripts, kind) =>
  unbound(transcripts, kind, ofBoth("proof_signature")).length === 0
    ? []
    : facts(...ofBoth("signing_public_key.x"), ...ofBoth("encryption_public_key.x"))(transcripts, kind);

const BUNDLE_FACTS = MEMBERS.bundle.slice(CONSTANTS.length, -1).map((member) => `signer.${member}`);
const ROUTE = ["connection_id", "channel_id", "message_id"];
const PINS = "/data/wire/channel/mutual_key_pins";

const DUTIES: Readonly<Record<SignedKind, Duty>> = {
  key_proof: {
    name: "key-proof",
    summary: "A key proof's transcript has a domain label, and covers the bundle's other members.",
    sources: ["/data/wire/public_bundle/proof"],
    stated: [label],
    implied: [facts(...CONSTANTS, ...BUNDLE_FACTS)],
  },
  offer: {
    name: "offer",
    summary:
      "An offer signs both visitors, key ids and fingerprints, and the origin, suite, connection, channel and expiry.",
    sources: [PINS],
    stated: [pins],
    implied: [pinnedKeys],
  },
  acceptance: {
    name: "acceptance",
    summary: "An acceptance signs the offer's digest, and with it or beside it the channel's pins.",
    sources: [PINS],
    stated: [digestOf("offer"), unlessSigned("offer.signature", "offer", pins)],
    implied: [],
  },
  envelope: {
    name: "envelope",
    summary: "An envelope's signature covers its ciphertext, and its other members too.",
    sources: ["/data/wire/envelope/signature", "/data/transport/server_receives/3"],
    stated: [facts("ciphertext")],
    implied: [
      facts(
        ...CONSTANTS,
        ...ROUTE,
        "round_no",
        ...ofBoth("visitor_id"),
        ...ofBoth("key_id"),
        "sent_at",
        "envelope.expires_at",
      ),
    ],
  },
  acknowledgement: {
    name: "acknowledgement",
    summary: "An acknowledgement signs the stored envelope's digest.",
    sources: ["/data/wire/ack/signature"],
    stated: [digestOf("envelope", "envelope.ciphertext")],
    implied: [unlessSigned("envelope.signature", "envelope", facts(...ROUTE, "signer.key_id", "ciphertext"))],
  },
};

const ONLY_EXPECTED = ourReading(
  "A signer would expect these to be signed, and the contract does not list them.",
);

/** The profile alone decides what is lacking. Both parties ask, and so does each of a probe's many audits. */
const lackingUnder = memoise(() => new Map<Lacks, string[]>(), 64);

function judge(layout: LayoutInUse, verb: string): Outcome {
  const { kind, transcripts } = layout;
  const known = lackingUnder(kind + JSON.stringify(transcripts.profile));
  const lacking = (list: readonly Lacks[]): string[] =>
    list.flatMap((lacks) => getOrCreate(known, lacks, () => lacks(transcripts, kind)));
  const stated = lacking(DUTIES[kind].stated);
  const missing = stated.length > 0 ? stated : lacking(DUTIES[kind].implied);
  if (missing.length === 0) return PASS;
  return breach({
    message: `${verb} a signature whose ${kind} transcript leaves out: ${missing.join(", ")}.`,
    marks: [pointerToSignature(layout)],
    given: [stated.length === 0 && ONLY_EXPECTED],
  });
}

function clauseOf([kind, { name, summary, sources }]: [string, Duty]): CheckedClause {
  const applies = (layout: LayoutInUse): boolean => layout.kind === kind;
  return {
    id: `plaza.layout.${name}`,
    summary,
    sources,
    needs: ["profile"],
    severity: "high",
    remedy: "Add what is left out to the transcript, in clients and server alike.",
    rules: [
      eachLayout.when("client", applies, (layout) => judge(layout, "The client made")),
      eachLayout.when("server", applies, (layout) => judge(layout, "The server accepted")),
    ],
  };
}

export const bindings: Topic = { name: "bindings", clauses: Object.entries(DUTIES).map(clauseOf) };
