import type { ClauseResult } from "../../reports/report.schema.js";
import { WireproofError } from "../base/errors.js";
import type { Locator } from "../capture/exchange.js";
import { isChecked, type CheckedClause, type Clause, type Party } from "./clause.js";
import { getOrCreate, lazy } from "./collections.js";
import { Findings, type Coverage } from "./findings.js";
import { KEY_MISSING, PROBE_KEY_GONE } from "./gaps.js";
import type { Breach, Citation, Outcome, Undecided } from "./outcome.js";
import type { Emit, Occasion, Rule, Scope } from "./rule.js";

const RECORD_LONGER =
  "The capture ends while this request runs, and may lack one that overlapped it. Record one more exchange after it.";

/** How the occasions of one clause and party ended. A pass is only a count, to keep memory flat. */
export interface Tally {
  readonly counts: ClauseResult["counts"];
  /** Occasions left undecided, by reason. */
  readonly gaps: Map<string, { readonly gap: Undecided; count: number }>;
}

interface BoundRule {
  readonly clause: CheckedClause;
  readonly rule: Rule;
  readonly emit: Emit;
}

/** Runs the rules on whatever the contracts present, and keeps the score. */
export class Ledger {
  readonly findings: Findings;
  readonly statistics = new Map<string, number>();
  private readonly rules = new Map<object, BoundRule[]>();
  private readonly tallies = new Map<string, Tally>();
  private readonly provoked = new Set<string>();
  private readonly cutOffs: (() => Set<string>)[] = [];
  private readonly probeInputs = new Set<number>();

  constructor(clauses: readonly Clause[], coverage: Coverage) {
    this.findings = new Findings(coverage);
    for (const clause of clauses.filter(isChecked)) {
      for (const rule of clause.rules) {
        const tally = this.tallyOf(clause, rule.party);
        const emit: Emit = (outcome, occasion) => this.record(clause, rule.party, tally, outcome, occasion);
        getOrCreate(this.rules, rule.scope, () => []).push({ clause, rule, emit });
      }
    }
  }

  judge<Subject>(scope: Scope<Subject>, subject: Subject): void {
    for (const { clause, rule, emit } of this.rules.get(scope) ?? []) {
      try {
        rule.run(subject, emit);
      } catch (cause) {
        if (cause instanceof WireproofError) throw cause;
        // The cause's own message could quote the capture, so only its kind is shown.
        const kind = cause instanceof Error ? cause.name : "error";
        throw new WireproofError(
          "rule-threw",
          `the rule for ${clause.id} threw a ${kind}: a bug in wireproof`,
          {
            cause,
          },
        );
      }
    }
  }

  count(statistic: string): void {
    this.statistics.set(statistic, (this.statistics.get(statistic) ?? 0) + 1);
  }

  /** A probe sent this request wrong on purpose, which excuses the client only. */
  excuseClient(at: Locator): void {
    this.provoked.add(`${at.input} ${at.exchange}`);
    this.count("provoked_requests");
  }

  /** These replies may reflect a request that their input does not hold, so the one assumption does not cover them. */
  withdrawAssumption(findReplies: () => readonly Citation[]): void {
    this.cutOffs.push(lazy(() => new Set(findReplies().map(({ at }) => `${at.input} ${at.exchange}`))));
  }

  /** This input is a probe's capture. */
  noteProbe({ input }: Locator): void {
    this.probeInputs.add(input);
  }

  tallyOf(clause: Clause, party: Party): Tally {
    return getOrCreate(this.tallies, `${clause.id} ${party}`, () => ({
      counts: { passed: 0, violated: 0, warned: 0, undecided: 0 },
      gaps: new Map(),
    }));
  }

  private weighed(breach: Breach, occasion: Occasion): Breach {
    const isCutOff = (cited: Citation | undefined): boolean =>
      cited !== undefined &&
      this.cutOffs.some((places) => places().has(`${cited.at.input} ${cited.at.exchange}`));
    const isInDoubt = breach.assumes && (isCutOff(occasion) || breach.alongside?.some(isCutOff));
    return isInDoubt ? { ...breach, proven: false, remedy: RECORD_LONGER } : breach;
  }

  private record(
    clause: CheckedClause,
    party: Party,
    tally: Tally,
    outcome: Outcome,
    occasion: Occasion,
  ): void {
    if (outcome.kind === "pass") {
      tally.counts.passed++;
    } else if (party === "client" && this.provoked.has(`${occasion.at.input} ${occasion.at.exchange}`)) {
      return;
    } else if (outcome.kind === "undecided") {
      tally.counts.undecided++;
      const gap =
        outcome === KEY_MISSING && this.probeInputs.has(occasion.at.input) ? PROBE_KEY_GONE : outcome;
      getOrCreate(tally.gaps, gap.reason, () => ({ gap, count: 0 })).count++;
    } else if (this.findings.add(clause, party, this.weighed(outcome, occasion), occasion) === "violation") {
      tally.counts.violated++;
    } else {
      tally.counts.warned++;
    }
  }
}
