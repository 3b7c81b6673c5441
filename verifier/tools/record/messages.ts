// What a recorded program tells the recorder: one JSON object a line, over a private socket.
// Each event is sent as it happens, so the recorder knows of a request whose process died without a word.
import type { CandidateMessage } from "./preimages/candidate.js";

/** The environment variable that holds the socket's address. */
export const CHANNEL_VARIABLE = "WIREPROOF_RECORDER";

export type Pairs = [name: string, value: string][];

/** `at` is in epoch milliseconds, and `bytes` in base64. */
export type ExchangeEvent =
  | { type: "request"; at: number; method: string; url: string; headers: Pairs }
  /** The headers as they were written, once a connection stands. */
  | { type: "request-headers"; headers: Pairs }
  | { type: "request-bytes" | "reply-bytes"; bytes: string }
  | { type: "request-end" }
  | { type: "reply"; status: number; headers: Pairs }
  | { type: "end"; at: number; failure?: string | undefined };

/** `id` tells apart the exchanges of one thread. */
export type Message = { type: "hello" } | CandidateMessage | (ExchangeEvent & { id: number });
