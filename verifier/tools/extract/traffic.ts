// An extract's entries. Each is built anew from what the audit reads, so that nothing else of the source can slip through.
import { type Placed } from "../../core/contract.js";
import { Duplicates } from "../../core/copies.js";
import { Router } from "../../core/router.js";
import { toBase64 } from "../../crypto/encodings.js";
import {
  isBrowsers,
  recordingOf,
  type Body,
  type CaptureItem,
  type Exchange,
  type HeaderMap,
  type Input,
  type InputSummary,
} from "../../formats/exchange.js";
import { inputError } from "../../formats/input-error.js";
import { GAPS, vouchedFor, type SourceMark } from "../../formats/source-marks.js";
import { harEntryOf, type HarEntry, type HarText } from "../record/har-entry.js";
import { PluginNeeds } from "../record/plugin-needs.js";
import { Pseudonyms } from "../record/pseudonyms.js";

/** With any digits finer than a millisecond, which may decide the order of two requests. */
function startTimeOf(start: number): string {
  const whole = Math.floor(start);
  const finer = start === whole ? "" : (start - whole).toFixed(6).slice(2);
  return new Date(whole).toISOString().replace("Z", `${finer}Z`);
}

function contentOf(
  { state, text, bytes, tooLong }: Body,
  headers: HeaderMap,
): { size: number; content: HarText } {
  // What is left of a compressed body cannot be searched for credentials.
  const isOpaque = state === "damaged" && (headers.get("content-encoding") ?? "identity") !== "identity";
  const kept = isOpaque
    ? { text: "" }
    : bytes
      ? { text: toBase64(bytes), encoding: "base64" as const }
      : { text };
  return {
    size: state === "whole" ? (bytes?.length ?? Buffer.byteLength(text)) : -1,
    content: {
      mimeType: headers.get("content-type") ?? "",
      ...kept,
      ...(state !== "whole" && { _doubt: tooLong ? "too-long" : state }),
    },
  };
}

function entryOf(exchange: Exchange): HarEntry {
  const { start, end, method, origin, path, query, headers, body, reply, provoked, probe, habits } = exchange;
  const entry = harEntryOf({
    startedAt: start,
    durationMs: end === Infinity ? -1 : end - start,
    method,
    url: origin + path + query,
    headers,
    reply: reply && {
      status: reply.status,
      headers: reply.headers,
      decoded: true,
    },
    provoked,
  });
  entry.startedDateTime = startTimeOf(start);
  if (habits.length > 0 || (reply && end === Infinity)) entry._wireproof = { ...entry._wireproof, habits };
  if (probe) entry._wireproof = { ...entry._wireproof, probe };

  const sent = contentOf(body, headers);
  entry.request.bodySize = sent.size;
  if (sent.size !== 0 || headers.has("content-type")) entry.request.postData = sent.content;
  if (reply) {
    const { size, content } = contentOf(reply.body, reply.headers);
    entry.response.content = { size, ...content };
    entry.response.bodySize = size === 0 ? 0 : -1;
  }
  return entry;
}

/** The contracts' exchanges among the inputs, as the audit would take them. */
export class Traffic {
  readonly router: Router<Placed>;
  readonly pseudonyms = new Pseudonyms();
  /** One for each input, once `survey` has run. */
  readonly summaries: InputSummary[] = [];
  kept = 0;

  constructor(
    private readonly inputs: readonly Input[],
    contracts: readonly Placed[],
  ) {
    this.router = new Router(contracts);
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
      ...(this.summaries.some(({ undecoded }) => undecoded?.length) && { undecoded: true }),
    };
    const escaped = [...new Set(this.summaries.flatMap((summary) => summary.escaped ?? []))];
    const gaps = this.summaries.some((summary) => summary.escaped)
      ? { gaps: GAPS.escaped, escaped }
      : this.summaries.some(({ mayBeBypassed }) => mayBeBypassed) && { gaps: GAPS.possible };
    const recordings = new Set<number>();
    let position = 0;
    for await (const exchange of this.exchanges()) {
      const entry = this.pseudonyms.apply(entryOf(exchange), PluginNeeds.of(this.router, exchange));
      const recording = recordings.add(recordingOf(exchange.at)).size;
      const source: SourceMark = { ...losses, ...(recording > 1 && { recording }) };
      losses = {};
      const marks = { ...entry._wireproof, ...(Object.keys(source).length > 0 && { source }), ...gaps };
      const marked = Object.keys(marks).length > 0 ? { ...entry, _wireproof: marks } : entry;
      position++;
      yield exchange.recordedBy ? vouchedFor(marked, exchange.recordedBy, position) : marked;
    }
  }

  private async learn(): Promise<void> {
    this.kept = 0;
    for await (const exchange of this.exchanges()) {
      this.pseudonyms.learn(entryOf(exchange), PluginNeeds.of(this.router, exchange));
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
              "is one JSON document, not a capture, so it has no traffic to extract",
            );
          const match = this.router.route(item);
          const isRepeat =
            match &&
            !isBrowsers(item) &&
            duplicates?.isRepeat(match.exchange, match.entry.contract.identify(match.exchange));
          if (match ? !isRepeat : this.router.concerns(item)) yield item;
        }
      }
    }
  }

  private async *batchesOf(input: Input, index: number): AsyncGenerator<CaptureItem[]> {
    const summary = yield* input.read();
    if ((this.summaries[index] ??= summary).sha256 !== summary.sha256)
      throw inputError(input.name, "it changed while it was read; extract from a copy");
  }
}
