// wireproof/contract: the interface between a contract and the engine. docs/plugins.md describes it.
import type { FullReport } from "./core/verdicts.js";
import type { Sample, TrialOptions } from "./plugin/trial.js";

// A contract.
export { defineContract, eventOf } from "./plugin/definition.js";
export type { ClauseDefinition, Context, Detail, Mistake, Outline } from "./core/definition.js";
export type { AllowList } from "./core/allow-list.js";
export type { Check, Derivation, Inspector, Section, Step, Subject } from "./core/inspector.js";

// Exchanges, and what outlives them.
export type { Body, Exchange, HeaderMap, Place } from "./formats/exchange.js";
export { parseJsonBody } from "./formats/body.js";
export { isMasked } from "./formats/repair/masks.js";
export {
  dateOf,
  deploymentOf,
  isDone,
  mayHaveLanded,
  type Effect,
  type Event,
  type Timed,
} from "./core/event.js";
export type { History, TimeRange } from "./core/history.js";
export type { Change, Latch, Possibility, Register } from "./core/register.js";

// Rules and their outcomes.
export type { Party, Severity } from "./core/clause.js";
export { Scope, type Handling, type Occasion, type Rule } from "./core/rule.js";
export { inputRule, type Flaw, type Inspection, type Submission } from "./core/input-rule.js";
export {
  breach,
  isUndecided,
  lostByRecorder,
  PASS,
  passedOn,
  undecided,
  type BreachDetails,
  type Outcome,
  type Undecided,
} from "./core/outcome.js";
export { ANSWER_UNCLEAR, HEADERS_LOST, REPLY_BODY_LOST, REQUEST_BODY_LOST } from "./core/gaps.js";

// What a proof rests on.
export {
  derived,
  EXACT_BYTES,
  ourReading,
  RIGHT_ELSEWHERE,
  shownBy,
  undeclared,
  type Claim,
} from "./core/claim.js";

export type { Sample };

/** Audits a few exchanges against one contract, for its tests. The engine loads only when this is called. */
export async function testContract(
  contract: { readonly interfaceVersion: number },
  samples: readonly Sample[],
  options: TrialOptions = {},
): Promise<FullReport> {
  return (await import("./plugin/trial.js")).tryOut(contract, samples, options);
}
