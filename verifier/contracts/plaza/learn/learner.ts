// Learns the layouts from the inside out, so that each can mention those before it.
import type { Part } from "../../../crypto/layout/part.js";
import type { DigestKind, TranscriptName } from "../constructions/artifacts.js";
import { checkPlazaLayouts } from "../constructions/check-layouts.js";
import { Transcripts } from "../constructions/transcripts.js";
import type { LayoutName } from "../constructions/vocabulary.js";
import type { DigestSample } from "../signatures/gather.js";
import { binaryOf, type Binary } from "./binary.js";
import { COULD_BE, nestedSamples, reportedSamples } from "./digests.js";
import { draftOf, type Draft, type Workbench } from "./draft.js";
import type { Sample } from "./pairing.js";
import { namesIn } from "./tokens.js";

export class Learner {
  /** Why a transcript that had samples has no layout. */
  readonly failures = new Map<LayoutName, string>();
  private readonly reportedPreimages: Set<Binary>;

  constructor(
    private readonly bench: Workbench,
    private readonly reported: readonly DigestSample[],
  ) {
    this.reportedPreimages = new Set(
      reported.flatMap(({ hex }) => bench.index.at(hex, 0)).map(({ preimage }) => preimage),
    );
  }

  /** `digests` are those that the transcript may hold. What a signature covers outranks what a reply reports. */
  signed(name: TranscriptName, samples: readonly Sample[], digests: readonly DigestKind[]): void {
    let draft = samples.length > 0 ? draftOf(this.bench, name, samples) : undefined;
    for (const kind of digests.filter((each) => !(each in this.bench.layouts))) {
      const nested = typeof draft === "object" ? nestedSamples(kind, draft, this.reportedPreimages) : [];
      if (this.digest(kind, nested)) draft = draftOf(this.bench, name, samples);
    }
    if (draft !== undefined) this.adopt(name, draft, samples);
  }

  /** Learns a digest's transcript from the first list of samples that yields one. */
  digest(kind: DigestKind, choices: readonly (readonly Sample[])[]): boolean {
    return choices.some((samples) => {
      if (samples.length === 0 || kind in this.bench.layouts) return false;
      const draft = draftOf(this.bench, kind, samples);
      const isOfKind = typeof draft === "string" || COULD_BE[kind](namesIn(draft.tokens));
      return isOfKind && this.adopt(kind, draft, samples);
    });
  }

  fromReplies(kind: DigestKind): void {
    this.digest(kind, reportedSamples(kind, this.reported, this.bench.index));
  }

  private adopt(name: TranscriptName, draft: Draft | string, samples: readonly Sample[]): boolean {
    const problem = typeof draft === "string" ? draft : this.problemWith(name, draft.part, samples);
    if (problem !== undefined) this.failures.set(name, problem);
    else this.bench.layouts[name] = (draft as Draft).part;
    return problem === undefined;
  }

  /** Nothing is written that a profile could not hold, or that fails on a sample. */
  private problemWith(name: TranscriptName, part: Part, samples: readonly Sample[]): string | undefined {
    const layouts = { ...this.bench.layouts, [name]: part };
    try {
      checkPlazaLayouts(layouts, (_, problem) => new RangeError(`its layout ${problem}`));
    } catch (error) {
      return (error as Error).message;
    }
    const transcripts = new Transcripts(this.bench.crypto, { layouts });
    const rendered = samples.map(({ context }) => transcripts.render(name, context));
    const wrong = rendered.filter(
      (bytes, index) => bytes && binaryOf(bytes) !== samples[index]!.preimage,
    ).length;
    if (wrong > 0 || !rendered.some(Boolean))
      return `the best layout fails on ${wrong || samples.length} of ${samples.length} samples`;
    return undefined;
  }
}
