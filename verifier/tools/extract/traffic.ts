// The contracts' exchanges among the inputs, as the audit would take them.
import { CONTRACTS } from "../../contracts/index.js";
import { withHomes, type Placed, type SettingsByContract } from "../../core/contract.js";
import { Duplicates } from "../../core/copies.js";
import { Router } from "../../core/router.js";
import {
  recordingOf,
  type CaptureItem,
  type Exchange,
  type Input,
  type InputSummary,
} from "../../formats/exchange.js";
import { inputError } from "../../formats/input-error.js";
import { vouchedFor, type SourceMark } from "../../formats/source-marks.js";
import type { HarEntry } from "../record/har-entry.js";
import { Pseudonyms } from "../record/pseudonyms.js";
import { entryOf } from "./entry.js";

export class Traffic {
  readonly router: Router<Placed>;
  readonly pseudonyms = new Pseudonyms();
  /** One for each input, once `survey` has run. */
  readonly summaries: InputSummary[] = [];
  kept = 0;

  constructor(
    private readonly inputs: readonly Input[],
    settings: SettingsByContract,
    origins: string[],
  ) {
    this.router = new Router(withHomes(CONTRACTS, settings, origins));
  }

  /** A first pass, because a token may be echoed before the exchange that shows it to be one. */
  async survey(): Promise<void> {
    await this.learn();
    if (this.router.hasMissedSome) await this.learn();
  }

  /** Each input stays a recording of its own: joined, the gap between two would look like lost records. */
  async *entries(): AsyncGenerator<HarEntry> {
    const unreadable = this.summaries.reduce((sum, summary) => sum + summary.unreadable, 0);
    let losses: SourceMark = {
      ...(this.summaries.some(({ cutShort }) => cutShort) && { cut_short: true }),
      ...(unreadable > 0 && { unreadable }),
    };
    const recordings = new Set<number>();
    let position = 0;
    for await (const exchange of this.exchanges()) {
      const entry = this.pseudonyms.apply(entryOf(exchange));
      const recording = recordings.add(recordingOf(exchange.at)).size;
      const source: SourceMark = { ...losses, ...(recording > 1 && { recording }) };
      losses = {};
      const marked =
        Object.keys(source).length > 0 ? { ...entry, _wireproof: { ...entry._wireproof, source } } : entry;
      position++;
      yield exchange.recordedBy ? vouchedFor(marked, exchange.recordedBy, position) : marked;
    }
  }

  private async learn(): Promise<void> {
    this.kept = 0;
    for await (const exchange of this.exchanges()) {
      this.pseudonyms.learn(entryOf(exchange));
      this.kept++;
    }
  }

  /** With those that an audit counts as unjudged, since without them the extract would look clean. */
  private async *exchanges(): AsyncGenerator<Exchange> {
    const duplicates = this.inputs.length > 1 ? new Duplicates() : undefined;
    for (const [index, input] of this.inputs.entries()) {
      for await (const items of this.batchesOf(input, index)) {
        for (const item of items) {
          if (item.type === "document")
            throw inputError(
              input.name,
              undefined,
              "is one JSON document, not a capture, so it has no traffic to extract",
            );
          const match = this.router.route(item);
          const isRepeat =
            match && duplicates?.isRepeat(match.exchange, match.entry.contract.identify(match.exchange));
          if (match ? !isRepeat : this.router.concerns(item)) yield item;
        }
      }
    }
  }

  private async *batchesOf(input: Input, index: number): AsyncGenerator<CaptureItem[]> {
    const summary = yield* input.read();
    if ((this.summaries[index] ??= summary).sha256 !== summary.sha256)
      throw inputError(input.name, undefined, "it changed while it was read; extract from a copy");
  }
}
