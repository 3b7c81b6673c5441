import type { Remarks } from "./format.js";
import type { Habit } from "./habits.js";

/** Where an exchange or a bare document stands in the inputs. */
export interface Place {
  /** The index into the audit's inputs, from 0. */
  readonly input: number;
  /** The index among that file's recordings, from 0. Only an extract joins several. */
  readonly recording: number;
  /** Position in the file, from 1. */
  readonly exchange: number;
  /** 1 in a file that has no lines. */
  readonly line: number;
  /** In such a file, the place as the user's own tool shows it, such as "frame 12". */
  readonly locator?: string;
}

/** More than a command line can name. */
const MOST_INPUTS = 2 ** 20;

/** A key that tells all of an audit's recordings apart. */
export function recordingOf({ input, recording }: Place): number {
  return recording * MOST_INPUTS + input;
}

/** A key that tells all of an audit's exchanges apart. A report gives an input by its name. */
export function placeKey({ input, exchange }: { input: number | string; exchange: number }): string {
  return `${input} ${exchange}`;
}

/** One line of a message's head, as it was sent. */
export interface Header {
  name: string;
  value: string;
}

/** `wanted` is in lower case. Repeated headers are joined, as in a `HeaderMap`. */
export function headerIn(headers: readonly Header[], wanted: string): string | undefined {
  const found = headers.filter(({ name }) => name.toLowerCase() === wanted);
  return found.length > 0 ? found.map(({ value }) => value).join(", ") : undefined;
}

/** Lower-case names. Repeated headers are joined with ", ", as RFC 9110 section 5.3 allows. */
export type HeaderMap = ReadonlyMap<string, string>;

export interface Body {
  /**
   * `whole`: the text is what travelled ("" for no body).
   * `unconfirmed`: there is text to read, which may not be the bytes that travelled.
   * `damaged`: the recorder dropped, cut or changed it, and `text` is whatever is left.
   */
  readonly state: "whole" | "unconfirmed" | "damaged";
  readonly text: string;
  /** The exact bytes, only where they are not UTF-8. `text` is then "", or what a compressed request says. */
  readonly bytes?: Uint8Array;
  /** The text was past our limit, and was passed over. The body then counts as damaged. */
  readonly tooLong?: true;
}

export interface Reply {
  readonly status: number;
  readonly headers: HeaderMap;
  readonly body: Body;
}

export interface Exchange {
  readonly type: "exchange";
  readonly at: Place;
  /** Epoch milliseconds on the recorder's clock. */
  readonly start: number;
  /** When the reply ended; Infinity when there was none or the duration is unknown. */
  readonly end: number;
  /** Upper case. */
  readonly method: string;
  /** Normalised: lower case, without credentials or a default port. */
  readonly origin: string;
  /** What stands before the contract's own path, in a deployment that is mounted below its origin's root. */
  readonly prefix: string;
  /** Cut from the raw URL and never decoded, because signatures cover it. */
  readonly path: string;
  /** Raw, with its leading "?"; "" when the URL has none. */
  readonly query: string;
  readonly headers: HeaderMap;
  readonly body: Body;
  /** Undefined when no reply was recorded: the server may still have acted. */
  readonly reply: Reply | undefined;
  /** What the recorder is seen to have done to it. */
  readonly habits: readonly Habit[];
  /** The wireproof command that wrote it (`_wireproof.recorded_by`). */
  readonly recordedBy: "record" | "probe" | undefined;
  /** A probe sent this request wrong on purpose (`_wireproof.provoked`). */
  readonly provoked: boolean;
  readonly probe?: ProbeMark;
}

/** What a probe wrote in `_wireproof.probe`. It can widen an audit or keep it from exit 0, and excuses nothing. */
export interface ProbeMark {
  /** The contract that the user said this origin serves. */
  readonly contract: string;
  /** Which of the contract's origins it stands for. */
  readonly role: string | undefined;
  /** The step that sent it. */
  readonly step: string | undefined;
  readonly shortfalls: readonly string[];
  readonly notes: readonly string[];
}

/** An input that is one JSON value rather than a capture. */
export interface BareDocument {
  readonly type: "document";
  readonly at: Place;
  readonly text: string;
  readonly value: unknown;
}

/** The characters in an exchange's method, URL and headers. */
export function headLength({ method, origin, path, query, headers, reply }: Exchange): number {
  let length = method.length + origin.length + path.length + query.length;
  const add = (value: string, name: string): void => void (length += name.length + value.length);
  headers.forEach(add);
  reply?.headers.forEach(add);
  return length;
}

export function bodyLength(body: Body | undefined): number {
  return body?.bytes?.length ?? body?.text.length ?? 0;
}

/** A cache hit, or a page's copy of what a service worker answered. It says nothing of the server. */
export function isBrowsers({ habits }: Exchange): boolean {
  return habits.includes("browser-answered");
}

export type CaptureItem = Exchange | BareDocument;

export interface InputSummary extends Partial<Readonly<Remarks>> {
  /** Of the file as stored, before any decompression. */
  readonly sha256: string;
  /** Every entry, including those that yield no exchange. A bare document counts as one. */
  readonly entries: number;
  /** Entries that lack a usable URL, method or start time. */
  readonly unreadable: number;
  readonly firstUnreadable?: Place;
  readonly cutShort: boolean;
  /** Present if `record` may have missed requests: the parts of its command that the file names as the cause. */
  readonly escaped?: readonly string[];
  /** `record` cannot rule out that something on its machine reached the service unseen. */
  readonly mayBeBypassed?: true;
  /** Only for an extract of several recordings. */
  readonly recordings?: number;
  /** The files beside it that hold its bodies, each by its path from the input's folder. */
  readonly attachments?: readonly { readonly name: string; readonly sha256: string }[];
}

/** One input. It can be read more than once, standard input too. */
export interface Input {
  /** As the user gave it; "-" is standard input. */
  readonly name: string;
  /** Yields batches in file order, and returns the summary. */
  read(): AsyncGenerator<CaptureItem[], InputSummary>;
  /** Removes the private spool, if there is one. */
  close(): Promise<void>;
}
