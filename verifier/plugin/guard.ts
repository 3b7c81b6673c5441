// Runs a plug-in's code, so that a failure names the plug-in and the place, and never becomes a finding.
import { WireproofError } from "../base/errors.js";
import type { Outcome } from "../core/outcome.js";
import type { Rule } from "../core/rule.js";
import type { Exchange, Place } from "../formats/exchange.js";
import { kindOf, lineOf } from "./thrown.js";
import { unlessReplaced } from "./unkept.js";

function isOutcome(value: Partial<Outcome>): boolean {
  if (value.kind === "breach") return typeof value.message === "string";
  return value.kind === "pass" || (value.kind === "undecided" && !!value.reason && !!value.remedy);
}

export class Guard {
  /** The one that a hook is being shown. */
  private exchange: Exchange | undefined;

  constructor(
    private readonly name: string,
    private readonly url: string | undefined,
  ) {}

  /** `where` follows "in". */
  run<Result>(where: string, action: () => Result, at?: Place): Result {
    let result: Result;
    try {
      result = action();
    } catch (cause) {
      throw this.thrown(where, cause, at);
    }
    if (!(result instanceof Promise)) return result;
    result.catch(() => {});
    throw this.failure(`returned a promise from ${where}, which must not be async`);
  }

  /** For a hook that may run rules on the exchange. */
  show(where: string, exchange: Exchange | undefined, action: () => void): void {
    this.exchange = exchange;
    this.run(where, action, exchange?.at);
    this.exchange = undefined;
  }

  /** For a step that runs later, and may run rules on the exchange that is being shown now. */
  resumed<Answer>(where: string, step: (answer: Answer) => void): (answer: Answer) => void {
    const { exchange } = this;
    return (answer) => this.show(where, exchange, () => step(answer));
  }

  /** A copy, with each of its functions under guard. A failure names the function, or else `where`. */
  hooks<Owner extends object>(owner: Owner, where?: string): Owner {
    const guarded = Object.entries(owner).map(([name, hook]: [string, unknown]) => {
      if (typeof hook !== "function") return [name, hook];
      const run = (...given: [{ at?: Place }?]): unknown =>
        this.run(
          where ?? name,
          () => hook.apply(owner, given),
          given[0]?.at?.exchange ? given[0].at : undefined,
        );
      return [name, run];
    });
    return Object.fromEntries(guarded) as Owner;
  }

  async runAsync<Result>(where: string, action: () => Result | Promise<Result>): Promise<Result> {
    try {
      return await action();
    } catch (cause) {
      throw this.thrown(where, cause);
    }
  }

  rule(id: string, { scope, party, run }: Rule): Rule {
    const where = `the rule for ${id}`;
    return {
      scope,
      party,
      run: (subject, emit) =>
        this.run(where, () =>
          run(subject, (outcome, occasion) => {
            if (!isOutcome(this.run(where, () => outcome)))
              throw this.failure(
                `gave neither PASS, breach({ message }) nor undecided(reason, remedy) in ${where}`,
              );
            if (occasion?.at?.exchange === undefined)
              throw this.failure(`gave an occasion without the \`at\` of its exchange in ${where}`);
            const { exchange } = this;
            const kept = exchange?.at === occasion.at ? unlessReplaced(outcome, exchange) : outcome;
            emit(this.outcome(where, kept), occasion);
          }),
        ),
    };
  }

  /** These run long after their rule. */
  private outcome(where: string, outcome: Outcome): Outcome {
    if (outcome.kind !== "breach") return outcome;
    const { diagnose, confirm, marks } = outcome;
    return {
      ...outcome,
      diagnose: diagnose && (() => this.run(where, diagnose)),
      marks: typeof marks === "function" ? (exchange) => this.run(where, () => [...marks(exchange)]) : marks,
      confirm: confirm && ((reference) => this.run(where, () => confirm(reference))),
    };
  }

  private thrown(where: string, cause: unknown, at?: Place): WireproofError {
    if (cause instanceof WireproofError) return cause;
    const place = at ? `, at exchange ${at.exchange} of input ${at.input + 1}` : "";
    return this.failure(`threw ${kindOf(cause)} in ${where}${lineOf(cause, this.url)}${place}`, cause);
  }

  private failure(deed: string, cause?: unknown): WireproofError {
    return new WireproofError("plugin-failed", `the plug-in ${this.name} ${deed}`, { cause });
  }
}
