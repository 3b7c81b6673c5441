// What a recorded program tells the recorder: one JSON object a line, over a private socket.
// The program loads this file, so it imports nothing.
// Each event is sent as it happens, so the recorder knows of a request whose process died without a word.

/** The environment variable that holds the socket's address. */
export const CHANNEL_VARIABLE = "WIREPROOF_RECORDER";

/** Ours comes first, so that it also sees what the user's own preloads send. */
export function withPreload(preload: string, nodeOptions = ""): string {
  const ours = `--require "${preload.replace(/["\\]/g, "\\$&")}"`;
  return String(nodeOptions).includes(ours) ? nodeOptions : `${ours} ${nodeOptions}`.trim();
}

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
export type Notice =
  /** A `child` is a Node process that has been started, and will say `hello`. */
  | { type: "hello" | "child"; pid: number }
  /** Requests may pass unseen through this part of the program. */
  | { type: "escape"; part: string }
  /** It loaded a native addon, whose connections no tap sees. */
  | { type: "addon" }
  /** `bytes` is in base64. */
  | { type: "candidate"; source: Source; bytes: string }
  | (ExchangeEvent & { id: number });

/** How a byte string was seen: on its way into a signature, into a hash, or being made. */
export const SOURCES = ["signed", "hashed", "encoded"] as const;
export type Source = (typeof SOURCES)[number];

/** The bytes are the program's own, so whoever keeps them copies them first. */
export type Offer = (source: Source, bytes: Uint8Array) => void;

/** No transcript is shorter than an id. */
export const SHORTEST_CANDIDATE = 16;
/** The contract's longest ciphertext has 16,384 characters. This holds those in hex, and 8 KiB for the other fields. */
export const LONGEST_CANDIDATE = 40 * 1024;

/** Set in the program's environment when the recorder wants candidates. */
export const PREIMAGES_VARIABLE = "WIREPROOF_PREIMAGES";
