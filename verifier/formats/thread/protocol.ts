import type { ErrorCode } from "../../base/errors.js";
import type { InputSummary } from "../exchange.js";

export interface Job {
  readonly name: string;
  readonly index: number;
  readonly path: string;
}

export interface WorkerData extends Job {
  /** One shared number: the weight of what was sent and is not yet judged. */
  readonly backlog: Int32Array;
}

export type Message =
  | { readonly packed: unknown[]; readonly weight: number }
  /** Undefined when the thread leaves the rest of the file to the main thread. */
  | { readonly summary: InputSummary | undefined }
  | { readonly code: ErrorCode; readonly message: string };
