export type {
  About,
  Agent,
  AgentState,
  ClauseResult,
  Evidence,
  Finding,
  FindingPremise,
  RecorderResult,
  Report,
  Shortfall,
} from "../reports/report.schema.js";
export type { FullReport } from "./core/verdicts.js";
export type { AuditOptions } from "./audit-options.js";
export { audit } from "./audit.js";
export type { Gate } from "../reports/statement.schema.js";
export { gate, type GateOptions } from "./report/gate/index.js";
export { diff, type Diff } from "./report/diff.js";
export { WireproofError, type ErrorCode } from "./base/errors.js";
export { happiness, type RecordRef } from "./contracts/happiness/library.js";
export { plaza, type TranscriptOf } from "./contracts/plaza/library.js";
export { render, type FormatName } from "./report/formats.js";
export { verify, type FileSource, type Verification, type VerifyOptions } from "./report/verify/index.js";
export type { Reproduction } from "./report/verify/reproduce.js";
export { probe, recordFetch, runVectors, type ProbeOptions, type ProbeResult } from "./library.js";
export type { FetchRecorder, FetchRecorderOptions } from "./tools/record/fetch.js";
export type { VectorAnswer, VectorOps, VectorOptions, VectorRun } from "./tools/vectors/in-process.js";
