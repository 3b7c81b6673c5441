// Runs the rules on whatever the contracts present, and keeps the score.
import type { ClauseResult } from "../../reports/report.schema.js";
import { append, getOrCreate } from "../base/collections.js";
import { WireproofError } from "../base/errors.js";
import { placeKey, recordingOf, type Place } from "../formats/exchange.js";
import { HABITS } from "../formats/habits.js";
import type { Side } from "../formats/recorder.js";
import type { Citation, Premise } from "./claim.js";
import { isChecked, type CheckedClause, type Clause, type Party } from "./clause.js";
import type { Twins } from "./copies.js";
import type { Timed } from "./event.js";
import { Findings, type Cause, type Instance, type SetAside } from "./findings.js";
import type { History } from "./history.js";
import type { Narrowing } from "./narrowing.js";
import { citedBy, lostByRecorder, PASS, type Breach, type Outcome, type Undecided } from "./outcome.js";
import { CACHED } from "./playbacks.js";
import type { Recorders } from "./recorders.js";
import type { Emit, Occasion, Rule, Scope } from "./rule.js";
import { BODY_UNREAD, KEY_MISSING, PROBE_KEY_GONE } from "./undecided.js";
import { FILLED, isStated, Scales, UNDATED, type Grounds } from "./weigh.js";

const POINTER = /^\/(request|response)\/(body|url|headers)(?:\/([^/]*))?/;
const PREMISE_OF_PART = { body: "body", url: "url", headers: "header" } as const;
/** The order of cited exchanges is checked pair by pair. */
const MOST_ORDERED = 32;
/** More than a built-in contract has routes. */
const MOST_KINDS = 24;

/** How the occasions of one clause and party ended. A pass is only a count, to keep memory flat. */
export interface Tally {
  readonly counts: ClauseResult["counts"];
  /** Occasions left undecided, by reason. */
  readonly reasons: Map<string, { readonly why: Undecided; count: number }>;
  /** How many of those the recorder is to blame for. */
  lostByRecorder: number;
  /** By recording, the kinds of occasion that passed. */
  readonly passes: Map<number, Set<string>>;
  /** Passed too, and say nothing of a recorder: the kinds on which a flawed request was refused, and those with a circumstance. */
  readonly furtherPasses: Set<string>;
  /** By recording, the kinds of occasion that only show the recorder right. */
  readonly recordedRight: Map<number, Set<string>>;
}

interface BoundRule {
  readonly clause: CheckedClause;
  readonly run: Rule["run"];
  readonly emit: Emit;
  /** Undefined when it is for every kind of subject. */
  readonly kinds: readonly unknown[] | undefined;
}

/** Each kind's rules, with those for any other kind under `undefined`. */
function byKind(rules: readonly BoundRule[]): Map<unknown, BoundRule[]> {
  const named = new Set([undefined, ...rules.flatMap(({ kinds = [] }) => kinds)]);
  return new Map(
    [...named].map((kind) => [kind, rules.filter(({ kinds }) => kinds?.includes(kind) ?? true)]),
  );
}

function newSet(): Set<string> {
  return new Set();
}

function isTimed(citation: Citation): citation is Timed {
  return "start" in citation;
}

function countUndecided({ counts, reasons }: Tally, why: Undecided, count: number): void {
  counts.undecided += count;
  getOrCreate(reasons, why.reason, () => ({ why, count: 0 })).count += count;
}

export class Ledger {
  readonly statistics = new Map<string, number>();
  private readonly findings = new Findings();
  /** What a narrowed report leaves out. It still tells what the recorders keep right, as others' passes do. */
  private readonly othersFindings = new Findings();
  private readonly rules = new Map<object, Map<unknown, BoundRule[]>>();
  private readonly tallies = new Map<string, Tally>();
  private readonly provoked = new Set<string>();
  private readonly unread = new Set<string>();
  private readonly probeRecordings = new Set<number>();
  private readonly steps = new Map<ReturnType<typeof placeKey>, string>();
  /** The clause and message of each breach of a stated duty that needed no guess. */
  private readonly breached = new Set<string>();
  private breachedClauses: Set<string> | undefined;
  /** The history whose rules are running. */
  private history: Pick<History, "clockPremises" | "guessedFor"> | undefined;

  constructor(
    clauses: readonly Clause[],
    private readonly recorders: Recorders,
    private readonly twins: Pick<Twins, "includePair" | "isUndated">,
    private readonly narrowing?: Pick<Narrowing, "concerns">,
  ) {
    const byScope = new Map<object, BoundRule[]>();
    for (const clause of clauses.filter(isChecked)) {
      for (const rule of clause.rules) {
        const { party } = rule;
        const own = this.emitterFor(clause, party, this.tallyOf(clause, party));
        const others = narrowing && this.emitterFor(clause, party, this.tallyOf(clause, "others"));
        const emit: Emit = others
          ? (outcome, occasion) =>
              (narrowing.concerns(occasion, party, outcome) ? own : others)(outcome, occasion)
          : own;
        const { scope = rule.scope, kinds } = rule.scope.narrows ?? {};
        append(byScope, scope, { clause, run: rule.run, emit, kinds });
      }
    }
    for (const [scope, rules] of byScope) this.rules.set(scope, byKind(rules));
  }

  judge<Subject>(scope: Scope<Subject>, subject: Subject): void {
    const rules = this.rules.get(scope);
    const own = rules?.get((subject as Partial<Occasion> | undefined)?.kind) ?? rules?.get(undefined);
    for (const { clause, run, emit } of own ?? []) {
      try {
        run(subject, emit);
      } catch (cause) {
        if (cause instanceof WireproofError) throw cause;
        // The cause's own message could quote the capture, so only its kind is shown.
        const kind = cause instanceof Error ? cause.name : "error";
        const message = `the rule for ${clause.id} threw a ${kind}: a bug in wireproof`;
        throw new WireproofError("rule-threw", message, { cause });
      }
    }
  }

  /** As `judge`, and gives the ids of the clauses that the subject breached. */
  judgeAndTell<Subject>(scope: Scope<Subject>, subject: Subject): ReadonlySet<string> {
    const breached = (this.breachedClauses = new Set<string>());
    this.judge(scope, subject);
    this.breachedClauses = undefined;
    return breached;
  }

  /** Whatever `judge` finds in a history rests on its clocks, whether or not the rule says so. */
  within(history: Pick<History, "clockPremises" | "guessedFor">, judge: () => void): void {
    this.history = history;
    judge();
    this.history = undefined;
  }

  /** The rules are running on times that are only a guess. */
  get isGuessing(): boolean {
    return this.history?.guessedFor !== undefined;
  }

  count(statistic: string, more = 1): void {
    this.statistics.set(statistic, (this.statistics.get(statistic) ?? 0) + more);
  }

  /** A probe sent this request wrong on purpose, which excuses the client only. */
  excuseClient(at: Place): void {
    this.provoked.add(placeKey(at));
    this.count("provoked_requests");
  }

  noteUnread(at: Place): void {
    this.unread.add(placeKey(at));
  }

  noteProbe(at: Place, step: string | undefined): void {
    this.probeRecordings.add(recordingOf(at));
    if (step) this.steps.set(placeKey(at), step);
  }

  /** The step of a probe that sent this request. */
  stepAt(at: Place): string | undefined {
    return this.steps.get(placeKey(at));
  }

  tallyOf(clause: Clause, party: Party | "others"): Tally {
    return getOrCreate(this.tallies, `${clause.id} ${party}`, () => ({
      counts: { passed: 0, violated: 0, warned: 0, undecided: 0 },
      reasons: new Map(),
      lostByRecorder: 0,
      passes: new Map(),
      furtherPasses: new Set(),
      recordedRight: new Map(),
    }));
  }

  /** By what is known of the recorders so far. */
  scales(): Scales {
    const grounds = [...this.findings.grounds(), ...this.othersFindings.grounds()];
    return new Scales(grounds, this.recorders, ({ id }, { first }, about) =>
      ["client", "server", "others"].some((party) => {
        const tally = this.tallies.get(`${id} ${party}`);
        const [passed, right] = [tally?.passes, tally?.recordedRight].map((each) =>
          each?.get(recordingOf(first)),
        );
        return about === undefined ? !!passed : !!(passed?.has(about) || right?.has(about));
      }),
    );
  }

  /** The breaches so far. */
  weigh(): { causes: Cause[]; setAside: SetAside[] } {
    return this.findings.weighOn(this.scales());
  }

  /** Weighs the breaches for good, and adds them to the tallies. */
  close(): { causes: Cause[]; setAside: SetAside[] } {
    const weighed = this.weigh();
    for (const { clause, party, level, count } of weighed.causes)
      this.tallyOf(clause, party).counts[level === "violation" ? "violated" : "warned"] += count;
    for (const { clause, party, habit, count, first } of weighed.setAside) {
      // Some habits show only in the breaches that they explain, and the recorder's line must name those too.
      if (!this.recorders.all().some(({ habits }) => habits.has(habit)))
        this.recorders.of(first.at)?.habits.set(habit, count);
      const why = lostByRecorder(
        `The recorder ${HABITS[habit].does}.`,
        "Record the traffic again, as it travels.",
      );
      const tally = this.tallyOf(clause, party);
      countUndecided(tally, why, count);
      tally.lostByRecorder += count;
    }
    return weighed;
  }

  /** Nearly every outcome is a plain pass like an earlier one, and then only the count changes. */
  private emitterFor(clause: CheckedClause, party: Party, tally: Tally): Emit {
    const { counts } = tally;
    let latestRecording = -1;
    let kinds: (string | undefined)[] = [];
    return (outcome, occasion) => {
      if (this.isGuessing && outcome.kind !== "breach") return;
      if (outcome === PASS) {
        const recording = recordingOf(occasion.at);
        const { kind } = occasion;
        if (recording !== latestRecording) [latestRecording, kinds] = [recording, []];
        if (kinds.includes(kind)) return void counts.passed++;
        if (kinds.length < MOST_KINDS) kinds.push(kind);
      }
      this.record(clause, party, tally, outcome, occasion);
    };
  }

  private record(
    clause: CheckedClause,
    party: Party,
    tally: Tally,
    outcome: Outcome,
    occasion: Occasion,
  ): void {
    const { at } = occasion;
    if (outcome.kind === "pass") {
      const recording = recordingOf(at);
      if (outcome.isUncounted)
        return void getOrCreate(tally.recordedRight, recording, newSet).add(outcome.about ?? "");
      tally.counts.passed++;
      const about = outcome.about ?? occasion.kind ?? "";
      (outcome.isGuard ? tally.furtherPasses : getOrCreate(tally.passes, recording, newSet)).add(about);
      for (const each of outcome.circumstances ?? []) tally.furtherPasses.add(`${about} ${each}`);
    } else if (party === "client" && this.provoked.size > 0 && this.provoked.has(placeKey(at))) {
      return;
    } else if (outcome.kind === "undecided") {
      const why = this.trueReason(outcome, at);
      countUndecided(tally, why, 1);
      if (why.isRecorders && this.recorders.of(at)) tally.lostByRecorder++;
    } else {
      this.recordBreach(clause, party, outcome, occasion);
    }
  }

  private recordBreach(clause: CheckedClause, party: Party, breach: Breach, occasion: Occasion): void {
    this.breachedClauses?.add(clause.id);
    const isOthers = this.narrowing?.concerns(occasion, party, breach) === false;
    const cause = `${clause.id} ${breach.message} ${isOthers}`;
    if (this.isGuessing && (this.breached.has(cause) || (clause.basis ?? "stated") !== "stated")) return;
    const { instance, grounds } = this.proofOf(clause, breach, occasion, party);
    if (!this.isGuessing && isStated(grounds)) this.breached.add(cause);
    (isOthers ? this.othersFindings : this.findings).add(party, instance, grounds);
  }

  /** A rule sees what is missing, and not always why. */
  private trueReason(why: Undecided, at: Place): Undecided {
    if (why === KEY_MISSING && this.probeRecordings.has(recordingOf(at))) return PROBE_KEY_GONE;
    return why.lacksBody && this.unread.has(placeKey(at)) ? BODY_UNREAD : why;
  }

  /** One for each reason why the cited replies may not be the server's answers to these requests. */
  private livePremises({ at, handling }: Occasion, cited: readonly Citation[], party: Party): Premise[] {
    const { recorders, twins, history } = this;
    const own = recorders.of(at);
    const doubts: (string | false | undefined)[] = [];
    if (party === "server") {
      const doubt = own && recorders.playbacksOf(own).doubtAt(at);
      // What a cache serves, the server once said.
      doubts.push(own?.mayHaveFilled(at) && FILLED, doubt !== CACHED && doubt?.name);
      doubts.push(handling === "accepted" && twins.isUndated(at) && UNDATED);
    }
    const mayBePlayedBack = (each: Citation): boolean => {
      const recorder = recorders.of(each.at);
      return !!recorder && recorders.playbacksOf(recorder).mayBePlayedBack(each.at);
    };
    const premises = doubts.flatMap((about): Premise[] => (about ? [{ name: "live", about }] : []));
    // A history is judged once all has been read, so what each recording shows is known.
    return history && cited.some(mayBePlayedBack) ? [{ name: "live", standing: "unshown" }] : premises;
  }

  /** Adds the premises that every proof has, so that no rule can forget them. */
  proofOf(
    clause: CheckedClause,
    breach: Breach,
    occasion: Occasion,
    party: Party = "server",
  ): { instance: Instance; grounds: Grounds } {
    const { at, caller, handling } = occasion;
    const claims = (breach.given ?? []).filter((claim) => !!claim);
    const support = citedBy(breach);
    const cited = [occasion, ...support];
    const own = this.recorders.of(at);
    const citedRecorders = cited.map((each) => this.recorders.of(each.at));
    const recorders = own ? [...new Set(citedRecorders)].filter((each) => !!each) : [];

    const isAdded = breach.isSurplus ?? clause.discloses ?? false;
    const [, side, part, member] = (isAdded ? undefined : POINTER.exec(breach.pointer ?? "")) ?? [];
    const premises: Premise[] = claims.flatMap((claim) => claim.premises);
    // A mask may look like anything, even like something that should not be there.
    const alteration = cited
      .map((each, index) => citedRecorders[index]?.alterationAt(each.at, "body"))
      .find(Boolean);
    if (alteration) premises.push({ name: "body", standing: "refuted", habit: alteration });
    else if (!isAdded) premises.push({ name: "body" });
    if (part === "url" || part === "headers") {
      const habit = own?.alterationAt(at, part);
      premises.push({ name: PREMISE_OF_PART[part], ...(habit && { standing: "refuted", habit }) });
    }
    // The body of a success bears its status out, unless the recorder lost it.
    const lostBody = cited.some((each, index) => citedRecorders[index]?.lostBodyAt(each.at));
    const mayBeFailure = handling ? handling !== "accepted" : own?.hasRefusals;
    if ((breach.pointer === "/response/status" && mayBeFailure) || (party === "server" && lostBody))
      premises.push({ name: "status" });

    // Nothing tells who made a request that lost its credentials.
    if (
      cited.some(
        (each, index) => citedRecorders[index]?.alterationAt(each.at, "headers") === "stripped-headers",
      )
    )
      premises.push({ name: "header", standing: "refuted", habit: "stripped-headers" });
    premises.push(...this.livePremises(occasion, cited, party));
    if (this.twins.includePair(cited)) premises.push({ name: "distinct" });
    const { guessedFor } = this.history ?? {};
    if (guessedFor) premises.push({ name: "clock", standing: "refuted", habit: guessedFor });
    const timed = cited.filter(isTimed).slice(0, MOST_ORDERED);
    if (this.history)
      premises.push(...this.history.clockPremises([{ at, start: -Infinity, end: Infinity }, ...timed]));

    return {
      instance: { breach, at, caller, support: support.map(({ at, pointer }) => ({ at, pointer })) },
      grounds: {
        clause,
        recorders,
        premises,
        side: side as Side | undefined,
        part: part as "body" | "url" | "headers" | undefined,
        header: part === "headers" ? member : undefined,
        isInWhole: member === undefined,
        handling,
        about: breach.about ?? occasion.kind ?? "",
        circumstances: breach.circumstances ?? [],
      },
    };
  }
}
