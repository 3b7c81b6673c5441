// One pass over the traffic: it routes each exchange to its contract, assesses the recorders, and gathers the histories.
import type { ReportOptions } from "../../reports/report.schema.js";
import { getOrCreate } from "../base/collections.js";
import type { Scratch } from "../base/scratch.js";
import { GATEWAY_ERRORS } from "../base/statuses.js";
import type { Backlog } from "../crypto/backlog.js";
import type { Primitives } from "../crypto/primitives.js";
import { recordingOf, type BareDocument, type Exchange } from "../formats/exchange.js";
import { Agents } from "./agents.js";
import { Clocks } from "./clocks.js";
import { clausesOf, withHomes, type Contract, type Placed, type SettingsByContract } from "./contract.js";
import { Twins } from "./copies.js";
import type { Audit, Context, Outline, Substance } from "./definition.js";
import { EventStore } from "./event-store.js";
import { deploymentOf, type Event } from "./event.js";
import { Extent } from "./extent.js";
import { History, rangeOf } from "./history.js";
import { Ledger } from "./ledger.js";
import type { Narrowing } from "./narrowing.js";
import { Recorders } from "./recorders.js";
import { possibleAliases, Router, type Found, type Match } from "./router.js";
import { VerifyAhead } from "./verify-ahead.js";

/** One contract's part in one audit. */
export interface Participant extends Placed {
  readonly audit: Context;
  /** Both by deployment. */
  readonly events: Map<string, EventStore>;
  readonly clocks: Map<string, Clocks>;
  readonly histories: History[];
  matched: number;
}

export interface Brief {
  readonly contracts: readonly Contract[];
  readonly settings: SettingsByContract;
  readonly crypto: Primitives;
  readonly scratch: Scratch;
  readonly options: Pick<ReportOptions, "coverage" | "origins" | "as" | "at" | "tls_keys" | "map_sha256">;
  readonly narrowing?: Narrowing | undefined;
  /** Without one, no signature is presumed good. */
  readonly backlog?: Backlog;
}

export class Judge {
  readonly recorders: Recorders;
  readonly twins = new Twins();
  readonly ahead = new VerifyAhead();
  readonly ledger: Ledger;
  readonly agents: Agents;
  readonly extent = new Extent();
  readonly participants: readonly Participant[];
  readonly router: Router<Participant>;
  readonly substance = new Set<Substance>();
  /** Exchanges whose server never answered, as far as the inputs show. */
  unanswered = 0;

  /** `found` is an earlier pass's. */
  constructor(
    readonly brief: Brief,
    found?: Found,
  ) {
    const { contracts, settings, options } = brief;
    this.recorders = new Recorders(options.coverage);
    this.ledger = new Ledger(clausesOf(contracts), this.recorders, this.twins, brief.narrowing);
    this.agents = new Agents(this.ledger, this.recorders);
    this.participants = withHomes(contracts, settings, options.origins).map((each) => this.enlist(each));
    this.router = new Router(this.participants, found);
  }

  /** What waits for a slow check is left in `ahead`. */
  take(matches: readonly Match<Participant>[]): void {
    // However many contracts judge it, it was recorded once.
    const { entry, exchange } = matches[0] as Match<Participant>;
    const { contract } = entry;
    const lists = matches.map((each) => each.entry.contract.allowList);
    const recorder = this.recorders.observe(exchange, lists);
    const outlineOf = (each: Exchange): Outline => contract.outline(each, entry.audit);
    if (!recorder.voucher && this.recorders.playbacksOf(recorder).isPlayback(exchange, outlineOf))
      recorder.note("replayed-reply", exchange.at);
    if (contract.namesInSnakeCase && exchange.reply) recorder.noteNamesIn(exchange.reply.body.text);
    if (!this.brief.narrowing?.isOthers(exchange.at))
      for (const each of matches) this.extent.observe(each.entry.contract.name, exchange);
    this.twins.observe(exchange, contract.identify(exchange));
    if (!exchange.reply || GATEWAY_ERRORS.includes(exchange.reply.status)) this.unanswered++;
    if (exchange.probe) this.ledger.noteProbe(exchange.at, exchange.probe.step);
    if (exchange.provoked) this.ledger.excuseClient(exchange.at);
    for (const match of matches) decode(match);
  }

  /** False if it is no contract's. */
  takeDocument(document: BareDocument): boolean {
    const routed = this.router.routeDocument(document, this.brief.options.as);
    if (!routed) return false;
    const { entry, kind } = routed;
    entry.matched++;
    // A document stands on its own.
    entry.audit.noteSubstance("public-result");
    entry.contract.documents?.decode(document, kind, entry.audit);
    return true;
  }

  /** Call once every exchange has been taken. */
  finishReading(): void {
    const unseen = this.twins.unseenBehindBrowsers();
    for (const recorder of this.recorders.all()) {
      const count = unseen.get(recordingOf(recorder.first));
      if (count) recorder.noteThroughout("browser-answered", count);
    }
    for (const { contract, audit, clocks } of this.participants) {
      contract.finish?.(audit);
      for (const recorder of this.recorders.all()) {
        for (const { byRecording } of clocks.values()) {
          const flaw = byRecording.get(recordingOf(recorder.first))?.flaw(recorder);
          if (flaw) recorder.noteThroughout(flaw.habit, flaw.exchanges);
        }
      }
    }
  }

  judgeHistories(): void {
    for (const { contract, audit, events, clocks, homes, histories } of this.participants) {
      const all = [...events].map(([deployment, own]) => {
        const callerOf = contract.callersIn?.(own.sketch(), own.weightOf).callerOf;
        return new History(
          deployment,
          own,
          getOrCreate(clocks, deployment, newClocks),
          this.recorders,
          callerOf,
        );
      });
      for (const history of all) histories.push(history);
      this.noteSplitHosts(all, homes);
      for (const history of [...all, ...all.flatMap((each) => each.withLikeliestTimes() ?? [])])
        this.ledger.within(history, () => contract.judgeHistory?.(history, audit, all));
    }
  }

  /** Nothing shows whether these are one service or two, so each is judged alone, and with gaps. */
  private noteSplitHosts(all: readonly History[], homes: ReadonlySet<string>): void {
    const aliases = possibleAliases(all.map(({ deployment }) => deployment));
    const suspects = all.filter(({ deployment }) => !homes.has(deployment) && aliases.has(deployment));
    if (suspects.length === 0 || all.length === 1) return;
    const visits = new Map<string, Set<History>>();
    const visitOf = (history: History, event: Event): string | undefined => {
      const caller = history.callerOf(event);
      return caller && `${recordingOf(event.at)} ${caller}`;
    };
    const kinds = new Map(all.map((history) => [history, new Set(history.events.map(({ kind }) => kind))]));
    for (const history of all) {
      for (const visit of new Set(history.events.map((event) => visitOf(history, event))))
        if (visit) getOrCreate(visits, visit, () => new Set()).add(history);
    }
    for (const history of suspects) {
      for (const event of history.everyEvent()) {
        // A contract may have two origins that share no route.
        const isSplit = (other: History): boolean => other !== history && !!kinds.get(other)?.has(event.kind);
        if ([...(visits.get(visitOf(history, event) ?? "") ?? [])].some(isSplit))
          this.recorders.of(event.at)?.note("split-hosts", event.at);
      }
    }
  }

  private enlist(placed: Placed): Participant {
    const { ledger, recorders, substance } = this;
    const { crypto, scratch, settings, options, narrowing, backlog } = this.brief;
    const [events, clocks] = [new Map<string, EventStore>(), new Map<string, Clocks>()];
    const { name, agents, parts, isPlugin } = placed.contract;
    const newStore = (): EventStore => new EventStore(scratch, parts);
    const audit: Audit = {
      crypto,
      scratch,
      at: options.at === undefined ? undefined : Date.parse(options.at),
      emit: (event) => getOrCreate(events, event.deployment, newStore).add(event),
      judge: (scope, subject) => {
        if (scope !== agents?.scope || ledger.isGuessing) return ledger.judge(scope, subject);
        const breached = ledger.judgeAndTell(scope, subject);
        for (const each of agents.statementsOn(subject, breached)) this.agents.add(name, each);
      },
      later: (answer, step) => this.ahead.add(answer, step),
      presumesGood: (publicKey, message, signature) =>
        !isPlugin && !!backlog?.takes(publicKey, message, signature),
      inStages: (stages) => this.ahead.addStages(stages),
      count: (statistic) => ledger.count(statistic),
      noteSubstance: (each, at) => {
        if (!narrowing || (at && narrowing.isOwn(at))) substance.add(each);
      },
      noteHabit: (habit, at) => recorders.of(at)?.note(habit, at),
      isVouchedFor: (at) => recorders.of(at)?.voucher !== undefined,
      noteSignedBody: (at, wholeBody) => recorders.of(at)?.noteSignedBody(wholeBody),
      serverTime: (event) => rangeOf(getOrCreate(clocks, event.deployment, newClocks).onServer(event)),
    };
    const { settings: own, keys } = settings[name] ?? {};
    return {
      ...placed,
      audit: { ...audit, settings: own, state: placed.contract.start?.(own, audit, keys) },
      events,
      clocks,
      histories: [],
      matched: 0,
    };
  }
}

function decode({ entry, exchange }: Match<Participant>): void {
  entry.matched++;
  getOrCreate(entry.clocks, deploymentOf(exchange), newClocks).observe(exchange);
  entry.contract.decode(exchange, entry.audit);
}

function newClocks(): Clocks {
  return new Clocks();
}
