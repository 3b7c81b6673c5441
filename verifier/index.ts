export type { ClauseResult, Evidence, Finding, Report } from "../reports/report.schema.js";
export type { AuditOptions } from "./audit-options.js";
export { audit } from "./audit.js";
export type { Gate } from "../reports/statement.schema.js";
export { gate, type GateOptions } from "./gate.js";
export { WireproofError, type ErrorCode } from "./errors.js";
export { happiness, plaza, type RecordRef, type TranscriptOf } from "./constructions.js";
export { render, type FormatName } from "./render.js";
