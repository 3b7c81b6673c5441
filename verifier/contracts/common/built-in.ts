// What only a built-in contract has, and so is no part of the promise in verifier/contract.ts.

// Its own hooks into the engine: bare documents, a catalog by topic, and checks that run ahead.
export type { Objection, Shown, Standing, Statement } from "../../core/agents.js";
export type { CheckedClause, Topic, UnobservableClause } from "../../core/clause.js";
export type { AgentsHook, Audit, Definition, Sign } from "../../core/definition.js";
export type { Emit } from "../../core/rule.js";
export type { BareDocument } from "../../formats/exchange.js";

// Secret keys, and a place in the settings' schemas.
export { DECRYPTED } from "../../core/claim.js";
export { KEY_MISSING } from "../../core/gaps.js";
export { requireSmallPlaintext } from "../../formats/body.js";
export type { KeysFile } from "../../settings/keys.schema.js";
export type { HappinessProfile, PlazaProfile, Profile } from "../../settings/profile.schema.js";

// State and assessments of a recorder that it works out itself, from the engine's own clocks and limits.
export { despiteGaps, HEADERS_STRIPPED, rightElsewhereOn } from "../../core/claim.js";
export { ageOf, byStart, DATE_LAG_MS, type Span } from "../../core/event.js";
export { SERVER_CLOCK_UNKNOWN, STATE_UNSEEN, unlocated } from "../../core/gaps.js";
export { GUARDED, recordedRight } from "../../core/outcome.js";
export { isLoopback } from "../../base/origins.js";
export { SpanCounter, SpanIndex, union } from "../../core/spans.js";
export { isTooComplex, isUnread } from "../../formats/body.js";
export { placeKey, recordingOf } from "../../formats/exchange.js";
export { HABITS, type Habit } from "../../formats/habits.js";

// Patterns for its allow-list.
export { ANY, LABEL, SHA256 } from "./forms.js";
