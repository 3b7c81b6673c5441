// wireproof/contract: the interface between a contract and the engine. docs/plugins.md describes it.
import type { FullReport } from "./core/verdicts.js";
import type { Sample, TrialOptions } from "./plugin/trial.js";

// A contract.
export { defineContract } from "./core/definition.js";
export type {
  AgentsHook,
  Audit,
  ClauseDefinition,
  Context,
  Definition,
  Detail,
  Mistake,
  Outline,
  Sign,
} from "./core/definition.js";
export type { Objection, Shown, Standing, Statement } from "./core/agents.js";
export type { AllowList } from "./core/allow-list.js";
export type { Check, Derivation, Inspector, Section, Step, Subject } from "./core/inspector.js";
export { withheld } from "./core/redact.js";

// Exchanges, and what a recorder may have done to them.
export {
  placeKey,
  recordingOf,
  type BareDocument,
  type Body,
  type Exchange,
  type HeaderMap,
  type Place,
  type Reply,
} from "./formats/exchange.js";
export { isUnread, parseJsonBody } from "./formats/body.js";
export { HABITS, type Habit } from "./formats/habits.js";
export { isMasked } from "./base/masks.js";

// Events, and their history.
export {
  ageOf,
  byStart,
  DATE_LAG_MS,
  dateOf,
  deploymentOf,
  eventOf,
  isDone,
  mayHaveLanded,
  type Effect,
  type Event,
  type Timed,
} from "./core/event.js";
export type { PartsHook } from "./core/event-store.js";
export type { History, TimeRange } from "./core/history.js";
export type { Change, Latch, Possibility, Register } from "./core/register.js";

// Rules and their outcomes.
export type { CheckedClause, Clause, Party, UnobservableClause } from "./core/clause.js";
export { Scope, type Emit, type Handling, type Occasion, type Rule } from "./core/rule.js";
export { inputRule, type Flaw, type Inspection, type Submission } from "./core/input-rule.js";
export {
  amid,
  breach,
  GUARDED,
  isUndecided,
  lostByRecorder,
  PASS,
  passedAmid,
  passedOn,
  recordedRight,
  undecided,
  type BreachDetails,
  type Outcome,
  type Undecided,
} from "./core/outcome.js";
export { ANSWER_UNCLEAR, KEY_MISSING, REPLY_BODY_LOST, REQUEST_BODY_LOST } from "./core/undecided.js";

// What a proof rests on.
export {
  DECRYPTED,
  derived,
  despiteDate,
  despiteGaps,
  EXACT_BYTES,
  HEADERS_STRIPPED,
  ourReading,
  RIGHT_ELSEWHERE,
  rightElsewhereOn,
  shownBy,
  TRUE_STATUS,
  undeclared,
  type Claim,
} from "./core/claim.js";

/** Audits a few exchanges against one contract, for its tests. The engine loads only when this is called. */
export async function testContract(
  contract: { readonly interfaceVersion: number },
  samples: readonly Sample[],
  options: TrialOptions = {},
): Promise<FullReport> {
  return (await import("./plugin/trial.js")).tryOut(contract, samples, options);
}
