import { WireproofError } from "../base/errors.js";
import { isUnread } from "../capture/body.js";
import {
  bodyLength,
  headLength,
  type BareDocument,
  type CaptureItem,
  type Exchange,
  type Input,
  type InputSummary,
} from "../capture/exchange.js";
import type { Session } from "./contract.js";
import type { Excerpts } from "./excerpts.js";
import type { Ledger } from "./ledger.js";
import { Duplicates, Router, type Routed } from "./router.js";
import { VerifyAhead } from "./verify-ahead.js";

export interface Participant<Settings> extends Routed<Settings> {
  readonly session: Session;
  matched: number;
}

export interface ReadInput extends InputSummary {
  readonly name: string;
  readonly matched: number;
  readonly isDocument: boolean;
  /** The numbers of the matched exchanges with a body that is past our limits. */
  readonly unread: readonly number[];
}

export interface PipelineOptions {
  /** The kind of the bare documents among the inputs. */
  readonly as?: string | undefined;
  readonly onProgress?: ((exchanges: number) => void) | undefined;
}

async function readAll(
  input: Input,
  visit: (items: CaptureItem[]) => Promise<void> | void,
): Promise<InputSummary> {
  let summary!: InputSummary;
  async function* batches(): AsyncGenerator<CaptureItem[]> {
    summary = yield* input.read();
  }
  // Unlike calls to `next`, the loop ends the reading when `visit` throws.
  for await (const items of batches()) await visit(items);
  return summary;
}

/** Carries the inputs through the contracts' sessions: exchange rules, a second look if asked for, history rules. */
export class Pipeline<Settings> {
  readonly router: Router<Settings, Participant<Settings>>;
  /** What probes said of their own runs. */
  readonly probed = { shortfalls: new Set<string>(), notes: new Set<string>() };
  /** Matched requests whose body the recorder dropped or changed. */
  damagedRequests = 0;
  private readonly ahead = new VerifyAhead();
  private readonly unread: number[] = [];
  private seen = 0;

  constructor(
    private readonly participants: readonly Participant<Settings>[],
    private readonly ledger: Ledger,
    private readonly options: PipelineOptions,
  ) {
    this.router = new Router(participants);
  }

  async run(inputs: readonly Input[]): Promise<ReadInput[]> {
    const duplicates = inputs.length > 1 ? new Duplicates() : undefined;
    const read: ReadInput[] = [];
    for (const input of inputs) read.push(await this.firstPass(input, duplicates));
    await this.secondPass(inputs, read);
    for (const { session } of this.participants) session.conclude();
    return read;
  }

  /** Reads each input only as far as its last cited exchange. */
  async fetchExcerpts(inputs: readonly Input[], excerpts: Excerpts): Promise<void> {
    for (const [index, input] of inputs.entries()) {
      const last = excerpts.lastNeeded.get(index);
      if (last === undefined) continue;
      for await (const items of input.read()) {
        for (const item of items) {
          const participant =
            item.type === "document"
              ? this.router.routeDocument(item, this.options.as)?.entry
              : this.router.route(item);
          if (participant) excerpts.visit(item, input.name, participant.session);
        }
        if ((items.at(-1)?.at.exchange ?? 0) >= last) break;
      }
    }
  }

  private async firstPass(input: Input, duplicates: Duplicates | undefined): Promise<ReadInput> {
    let matched = 0;
    let isDocument = false;
    const summary = await readAll(input, async (items) => {
      for (const item of items) {
        isDocument = item.type === "document";
        if (item.type === "document" ? this.takeDocument(item) : this.takeExchange(item, duplicates))
          matched++;
        if (this.ahead.isFull) await this.ahead.makeRoom();
      }
      this.options.onProgress?.((this.seen += items.length));
    });
    await this.ahead.finish();
    return { ...summary, name: input.name, matched, isDocument, unread: this.unread.splice(0) };
  }

  private takeExchange(exchange: Exchange, duplicates: Duplicates | undefined): boolean {
    exchange.probe?.shortfalls.forEach((reason) => this.probed.shortfalls.add(reason));
    exchange.probe?.notes.forEach((note) => this.probed.notes.add(note));
    const participant = this.router.route(exchange);
    if (!participant) return false;
    if (duplicates?.isRepeat(exchange, participant.contract.identify(exchange))) {
      this.ledger.count("exchanges_recorded_twice");
      return true;
    }
    participant.matched++;
    const { body, reply } = exchange;
    if (body.state === "damaged" && !body.tooLong) this.damagedRequests++;
    if (isUnread(body) || isUnread(reply?.body)) this.unread.push(exchange.at.exchange);
    if (exchange.probe) this.ledger.noteProbe(exchange.at);
    if (exchange.provoked) this.ledger.excuseClient(exchange.at);
    this.ahead.add(
      participant.session.prepare(exchange),
      headLength(exchange) + bodyLength(body) + bodyLength(reply?.body),
    );
    const copy = participant.contract.prepareCopy?.(exchange, this.ledger);
    if (copy) this.ahead.add(copy);
    return true;
  }

  private takeDocument(document: BareDocument): boolean {
    const routed = this.router.routeDocument(document, this.options.as);
    if (!routed) return false;
    routed.entry.matched++;
    routed.entry.session.judgeDocument(document, routed.kind);
    return true;
  }

  private async secondPass(inputs: readonly Input[], read: readonly ReadInput[]): Promise<void> {
    const lookers = new Map(
      this.participants.map((each) => [each, each.matched ? each.session.secondLook() : undefined]),
    );
    if (![...lookers.values()].some(Boolean)) return;
    const duplicates = inputs.length > 1 ? new Duplicates() : undefined;
    for (const [index, input] of inputs.entries()) {
      if (!read[index]?.matched) continue;
      const { sha256 } = await readAll(input, (items) => {
        for (const item of items) {
          if (item.type !== "exchange") continue;
          const participant = this.router.route(item);
          if (!participant || duplicates?.isRepeat(item, participant.contract.identify(item))) continue;
          lookers.get(participant)?.(item);
        }
      });
      if (sha256 !== read[index].sha256) {
        throw new WireproofError(
          "unreadable-input",
          `${input.name}: it changed during the audit; audit a copy`,
        );
      }
    }
  }
}
