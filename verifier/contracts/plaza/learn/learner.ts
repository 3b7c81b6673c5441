// Learns the layouts from the inside out, so that each can mention those before it.
import { append } from "../../../base/collections.js";
import { tryCanonicalJson } from "../../../crypto/canonical-json.js";
import { latin1, type Bytes } from "../../../crypto/choices.js";
import { fromAnyBase64, utf8 } from "../../../crypto/encodings.js";
import {
  withoutSignature,
  type Context,
  type DigestKind,
  type TranscriptName,
} from "../constructions/artifacts.js";
import { Transcripts } from "../constructions/transcripts.js";
import { checkLayouts } from "../layout/check.js";
import type { Part } from "../layout/part.js";
import { enter, orient, scopeOf, type LayoutName } from "../layout/vocabulary.js";
import { draftOf, type Draft, type Tools } from "./draft.js";
import type { DigestSample } from "./gather.js";
import type { HashIndex, Sample } from "./pairing.js";
import { contentIn, levelsOf, namesIn, type Group } from "./tokens.js";

// Finds samples of the transcripts that are hashed and never signed.

const OF_KEY = /^(\w+)\.(?:signing|encryption)_public_key|^key_proof\((\w+)\)$/;
const OF_CHANNEL = /(connection|channel|message)_id$|^offer$|^offer\.signature$|^envelope(_header)?$/;
const OF_CONTENT = /^envelope(\.ciphertext|\.signature)?$/;

/** Whether a transcript that names these fields and layouts could be of this kind. */
const COULD_BE: Readonly<Record<DigestKind, (names: string[]) => boolean>> = {
  fingerprint: (names) =>
    names.some((name) => OF_KEY.test(name) || name === "key_proof") &&
    !names.some((name) => OF_CHANNEL.test(name)),
  offer_digest: (names) => names.some((name) => OF_CHANNEL.test(name)),
  envelope_header: (names) =>
    names.includes("envelope.message_id") && !names.some((name) => OF_CONTENT.test(name)),
  envelope_digest: (names) => names.some((name) => OF_CONTENT.test(name)),
};

/** Hashes whose preimage a client need not have logged: of a field, or of an artifact's JSON. */
export function guessedPreimages({ signer, peer, offer, envelope }: Context): Bytes[] {
  const keys = [signer, peer].flatMap((bundle) => [
    bundle?.signing_public_key,
    bundle?.encryption_public_key,
  ]);
  const objects = [signer, peer, offer, envelope, ...keys].filter((each) => each !== undefined);
  const fields = objects
    .flatMap((each): unknown[] => Object.values(each))
    .filter((value) => typeof value === "string");
  const json = [...objects, ...objects.map(withoutSignature)].flatMap((each) => [
    JSON.stringify(each),
    tryCanonicalJson(each) ?? "",
  ]);
  const decoded = fields.flatMap((value) => (value.length >= 43 && fromAnyBase64(value)) || []);
  return [...[...fields, ...json].map(utf8), ...decoded].map(latin1);
}

function samplesOf(kind: DigestKind, group: Group, draft: Draft): Sample[] {
  const roles = new Set(
    namesIn(group.inner).flatMap((name) => OF_KEY.exec(name)?.slice(1).filter(Boolean) ?? []),
  );
  if (kind === "fingerprint" && roles.size !== 1) return [];
  return draft.samples.map(({ context }, sample) => ({
    preimage: contentIn(group.inner, sample),
    context:
      kind === "fingerprint"
        ? { signer: enter(kind, [...roles][0], scopeOf(context)).bundle }
        : orient(kind, context),
  }));
}

/** One list of samples for each hash in a draft that could be of this kind, the likeliest first. */
function nestedSamples(kind: DigestKind, draft: Draft, reported: ReadonlySet<Bytes>): Sample[][] {
  const groups = levelsOf(draft.tokens)
    .flat()
    .filter((token): token is Group => token.type === "group" && token.spellings[0]![0] === "sha256")
    .filter(({ inner }) => COULD_BE[kind](namesIn(inner)));
  const isReported = ({ inner }: Group): number =>
    Number(draft.samples.some((_, sample) => reported.has(contentIn(inner, sample))));
  const breadth = ({ inner }: Group): number => {
    const names = namesIn(inner);
    return names.length + (names.some((name) => /^(offer|envelope)(\.signature)?$/.test(name)) ? 100 : 0);
  };
  return groups
    .sort((a, b) => isReported(b) - isReported(a) || breadth(b) - breadth(a))
    .map((group) => samplesOf(kind, group, draft))
    .filter(({ length }) => length > 0);
}

/** One list for each reply member that carried digests of this kind. */
export function reportedSamples(
  kind: DigestKind,
  reported: readonly DigestSample[],
  index: HashIndex,
): Sample[][] {
  const byMember = new Map<string, Sample[]>();
  for (const { kind: its, member, hex, contexts } of reported) {
    const [hit] = index.at(hex, 0);
    if (its === kind && hit && contexts.length === 1)
      append(byMember, member, { preimage: hit.preimage, context: contexts[0]! });
  }
  return [...byMember.values()].sort((a, b) => b.length - a.length);
}

export class Learner {
  /** Why a transcript that had samples has no layout. */
  readonly failures = new Map<LayoutName, string>();
  private readonly reportedPreimages: Set<Bytes>;

  constructor(
    private readonly tools: Tools,
    private readonly reported: readonly DigestSample[],
  ) {
    this.reportedPreimages = new Set(
      reported.flatMap(({ hex }) => tools.index.at(hex, 0)).map(({ preimage }) => preimage),
    );
  }

  /** `digests` are those that the transcript may hold. What a signature covers outranks what a reply reports. */
  signed(name: TranscriptName, samples: readonly Sample[], digests: readonly DigestKind[]): void {
    let draft = samples.length > 0 ? draftOf(this.tools, name, samples) : undefined;
    for (const kind of digests.filter((each) => !(each in this.tools.layouts))) {
      const nested = typeof draft === "object" ? nestedSamples(kind, draft, this.reportedPreimages) : [];
      if (this.digest(kind, nested)) draft = draftOf(this.tools, name, samples);
    }
    if (draft !== undefined) this.adopt(name, draft, samples);
  }

  /** Learns a digest's transcript from the first list of samples that yields one. */
  digest(kind: DigestKind, choices: readonly (readonly Sample[])[]): boolean {
    return choices.some((samples) => {
      if (samples.length === 0 || kind in this.tools.layouts) return false;
      const draft = draftOf(this.tools, kind, samples);
      const isOfKind = typeof draft === "string" || COULD_BE[kind](namesIn(draft.tokens));
      return isOfKind && this.adopt(kind, draft, samples);
    });
  }

  fromReplies(kind: DigestKind): void {
    this.digest(kind, reportedSamples(kind, this.reported, this.tools.index));
  }

  private adopt(name: TranscriptName, draft: Draft | string, samples: readonly Sample[]): boolean {
    const problem = typeof draft === "string" ? draft : this.problemWith(name, draft.part, samples);
    if (problem !== undefined) this.failures.set(name, problem);
    else this.tools.layouts[name] = (draft as Draft).part;
    return problem === undefined;
  }

  /** Nothing is written that a profile could not hold, or that fails on a sample. */
  private problemWith(name: TranscriptName, part: Part, samples: readonly Sample[]): string | undefined {
    const layouts = { ...this.tools.layouts, [name]: part };
    try {
      checkLayouts(layouts, (_, problem) => new RangeError(`its layout ${problem}`));
    } catch (error) {
      return (error as Error).message;
    }
    const transcripts = new Transcripts(this.tools.crypto, { layouts });
    const rendered = samples.map(({ context }) => transcripts.render(name, context));
    const wrong = rendered.filter(
      (bytes, index) => bytes && latin1(bytes) !== samples[index]!.preimage,
    ).length;
    if (wrong > 0 || !rendered.some(Boolean))
      return `the best layout fails on ${wrong || samples.length} of ${samples.length} samples`;
    return undefined;
  }
}
