// From a capture's artifacts and a client's preimages to a profile.
import { asSaved } from "../../../base/members.js";
import type { Place } from "../../../contract.js";
import { latin1, type Bytes } from "../../../crypto/choices.js";
import type { Primitives } from "../../../crypto/primitives.js";
import type { PlazaProfile } from "../../../settings/profile.schema.js";
import {
  SIGNED_KINDS,
  type Context,
  type DigestKind,
  type SignedKind,
  type TranscriptName,
  type Witness,
} from "../constructions/artifacts.js";
import { ORIGIN } from "../constructions/constants.js";
import { Transcripts } from "../constructions/transcripts.js";
import { reach, type Layouts } from "../layout/part.js";
import { LAYOUT_NAMES, signedKindOf, type LayoutName } from "../layout/vocabulary.js";
import type { Samples } from "./gather.js";
import { embeddedHeaders, openAll, payloadLayout, sealedHeaders } from "./headers.js";
import { guessedPreimages, Learner } from "./learner.js";
import { Lengths } from "./lengths.js";
import { pair, type Paired } from "./pairing.js";

// How the bytes of a refused artifact differ from those that the server accepts.

export interface Difference {
  readonly kind: SignedKind;
  readonly at: Place;
  readonly offset: number;
  readonly expected: string;
  readonly signed: string;
}

const SHOWN_BYTES = 24;

function quote(bytes: Bytes): string {
  const escape = (byte: string): string => `\\x${byte.charCodeAt(0).toString(16).padStart(2, "0")}`;
  const shown = bytes
    .slice(0, SHOWN_BYTES)
    .replace(/[^ -~\n]|["\\]/g, escape)
    .replaceAll("\n", "\\n");
  return bytes === "" ? "nothing" : `"${shown}"${bytes.length > SHOWN_BYTES ? "…" : ""}`;
}

/** A refused client may have signed anything, its message too, so only bytes that are public anyway are shown. */
function quotePublic(bytes: Bytes, expected: Bytes, { context }: Paired): string {
  const known = expected + JSON.stringify(context);
  const words = bytes.slice(0, SHOWN_BYTES).match(/[a-zA-Z\x80-\xff]{3,}|\d{3,}/g) ?? [];
  return words.every((word) => known.includes(word)) ? quote(bytes) : `${bytes.length} other bytes`;
}

export function differenceOf(transcripts: Transcripts, sample: Paired): Difference | undefined {
  const {
    artifact: { kind, at },
    context,
    preimage,
  } = sample;
  const rendered = transcripts.render(kind, context);
  if (!rendered) return undefined;
  const expected = latin1(rendered);
  if (transcripts.everyReading(kind, context).map(latin1).includes(preimage)) return undefined;
  let [offset, tail] = [0, 0];
  while (expected[offset] === preimage[offset]) offset++;
  const room = Math.min(expected.length, preimage.length) - offset;
  while (tail < room && expected.at(-tail - 1) === preimage.at(-tail - 1)) tail++;
  const middle = (bytes: Bytes): Bytes => bytes.slice(offset, bytes.length - tail);
  return {
    kind,
    at,
    offset,
    expected: quote(middle(expected)),
    signed: quotePublic(middle(preimage), expected, sample),
  };
}

/** The shortest sample that the layout renders, with no more of its context than the layout draws on. */
export function witnessOf(
  transcripts: Transcripts,
  kind: SignedKind,
  samples: readonly Paired[],
): Witness | undefined {
  const shortestFirst = samples.toSorted((a, b) => a.preimage.length - b.preimage.length);
  const sample = shortestFirst.find(({ context }) => transcripts.render(kind, context));
  if (!sample) return undefined;
  const { context, artifact } = sample;
  const { signer, peer, offer, acceptance, envelope, acknowledgement } = context;
  const names = reach(transcripts.layouts, kind).map(
    ({ mention }) => `${mention?.name}(${mention?.argument})`,
  );
  const usesOffer = names.some((name) => /^offer|initiator|responder/.test(name));
  const digest =
    kind === "acknowledgement" && !transcripts.acksNeedCiphertext
      ? transcripts.hexDigest("envelope_digest", context)
      : undefined;
  const witness = {
    signature: artifact.signature,
    ...{ signer, peer, offer: usesOffer ? offer : undefined, acceptance, acknowledgement },
    envelope: digest ? { ...envelope, ciphertext: undefined } : envelope,
    envelope_digest: digest,
  };
  // A copy, without the undefined members and with nothing shared that YAML would write as an alias.
  return asSaved(witness) as Witness;
}

export interface Learned {
  readonly profile: PlazaProfile;
  /** For each layout learned, the number of distinct samples that it reproduces. */
  readonly proofs: ReadonlyMap<LayoutName, number>;
  /** For each of the others, why not. */
  readonly gaps: ReadonlyMap<LayoutName, string>;
  readonly differences: readonly Difference[];
}

function whyNoSample(name: LayoutName, { signed }: Samples, hasKeys: boolean, miss?: string): string {
  const kind = signedKindOf(name);
  const artifacts = signed.filter((each) => each.kind === kind && each.accepted);
  if (artifacts.length === 0) return `the capture holds no ${kind} that the server accepted`;
  if (artifacts.every(({ contexts }) => contexts.length === 0))
    return "the capture lacks the signers' bundles";
  if (name === kind)
    return miss ?? `no preimage verifies under an accepted signature (${artifacts.length} tried)`;
  if (name === "sealed_payload" || name === "envelope_header")
    return hasKeys
      ? "no payload that the keys open holds a preimage's hash"
      : "give --keys, so that payloads can be opened";
  return "no preimage's hash is in a signed transcript or a reply";
}

function membersOf(transcripts: Transcripts, { reported }: Samples): PlazaProfile["members"] {
  const members: Record<string, string[]> = {};
  for (const { kind, member, hex, contexts } of reported) {
    const isRight = contexts.some((context) => transcripts.hexDigest(kind, context) === hex);
    if (isRight && !members[kind]?.includes(member)) (members[kind] ??= []).push(member);
  }
  return members;
}

/** A test deployment's own origin, when all its accepted bundles agree on it. */
function originOf(accepted: readonly Paired[]): Pick<PlazaProfile, "origin"> {
  const [origin, ...others] = new Set(accepted.map(({ context }) => context.signer?.origin ?? ""));
  const isOwn = origin !== undefined && origin !== ORIGIN && others.length === 0;
  return isOwn && /^https?:/.test(origin) && URL.canParse(origin) && new URL(origin).origin === origin
    ? { origin }
    : {};
}

/** `misses` say why the source of the preimages had none for a transcript. */
export function learnProfile(
  crypto: Primitives,
  samples: Samples,
  preimages: readonly Uint8Array[],
  secrets: readonly Uint8Array[] = [],
  misses?: ReadonlyMap<LayoutName, string>,
): Learned {
  const { signed, pool, index } = pair(crypto, samples, preimages);
  const accepted = signed.filter(({ artifact }) => artifact.accepted);
  const of = (kind: SignedKind): Paired[] => accepted.filter(({ artifact }) => artifact.kind === kind);
  const contextsOf = (kind: SignedKind): Context[] =>
    samples.signed.flatMap((each) => (each.kind === kind && each.accepted ? each.contexts : []));
  const everyContext = SIGNED_KINDS.flatMap(contextsOf);
  const layouts: Layouts = {};
  const rendered = (name: TranscriptName): string[] => {
    const transcripts = new Transcripts(crypto, { layouts });
    const bytes = contextsOf(signedKindOf(name)).flatMap(
      (context) => transcripts.render(name, context) ?? [],
    );
    return [...new Set(bytes.map(latin1))];
  };
  for (const preimage of new Set(everyContext.flatMap(guessedPreimages))) index.enter(preimage);

  const learner = new Learner({ crypto, index, lengths: new Lengths(), layouts }, samples.reported);
  const learn = (kind: SignedKind, ...digests: DigestKind[]): void => {
    learner.signed(kind, of(kind), digests);
    for (const preimage of rendered(kind)) index.enter(preimage);
  };
  learn("key_proof");
  learn("offer", "fingerprint");
  learn("acceptance", "fingerprint", "offer_digest");
  learner.fromReplies("fingerprint");
  learner.fromReplies("offer_digest");
  const opened = openAll(crypto, contextsOf("envelope"), secrets);
  const sealed = sealedHeaders(opened, index);
  const headers = sealed.length > 0 ? sealed : embeddedHeaders(of("envelope"), pool, index);
  learner.digest("envelope_header", [headers]);
  learn("envelope", "fingerprint", "envelope_header");
  learn("acknowledgement", "envelope_digest");
  learner.fromReplies("envelope_digest");
  const payload = "envelope_header" in layouts ? payloadLayout(opened, sealed, index) : undefined;
  if (payload) layouts["sealed_payload"] = payload;

  const names = LAYOUT_NAMES.filter((name) => name in layouts);
  const transcripts = new Transcripts(crypto, { layouts });
  const proofsOf = (name: LayoutName): number => {
    if (name === "sealed_payload") return sealed.length;
    if (name === signedKindOf(name))
      return of(name).filter(({ context }) => transcripts.render(name, context)).length;
    return rendered(name).filter((bytes) => index.has(bytes)).length || 1;
  };
  const witnesses = SIGNED_KINDS.map((kind) => [kind, witnessOf(transcripts, kind, of(kind))] as const);
  return {
    profile: {
      ...originOf(accepted),
      layouts: Object.fromEntries(names.map((name) => [name, layouts[name]!])),
      members: membersOf(transcripts, samples),
      witnesses: Object.fromEntries(witnesses.filter(([, witness]) => witness)),
    },
    proofs: new Map(names.map((name) => [name, proofsOf(name)])),
    gaps: new Map(
      LAYOUT_NAMES.filter((name) => !names.includes(name)).map((name) => [
        name,
        learner.failures.get(name) ?? whyNoSample(name, samples, secrets.length > 0, misses?.get(name)),
      ]),
    ),
    differences: signed.flatMap(
      (sample) => (!sample.artifact.accepted && differenceOf(transcripts, sample)) || [],
    ),
  };
}
