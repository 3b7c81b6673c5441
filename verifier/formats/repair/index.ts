// Makes an exchange of what a reader found, whatever the format: it repairs what lost nothing, and notes each habit.
import type { Body, Exchange, HeaderMap, Place, Reply } from "../exchange.js";
import { HABITS, NO_HABITS, type Habit } from "../habits.js";
import {
  codingOf,
  contentLength,
  LOST_BODY,
  NO_BODY,
  restoreBody,
  type RecordedBody,
  type Repair,
} from "./body.js";
import { restoreHeaders, restoreUrl } from "./head.js";

export interface RecordedMessage {
  /** A list of `{name, value}`, of pairs or of lines, or an object. */
  readonly headers: unknown;
  /** A format may need the restored headers to make sense of its sizes. */
  body(headers: HeaderMap): RecordedBody;
}

/** One request and its reply, as a format holds them. */
export interface Recorded extends Pick<Exchange, "start" | "recordedBy" | "provoked" | "probe"> {
  readonly duration: number | undefined;
  /** The format gives every reply a duration, so a missing one is damage. */
  readonly owesDuration?: boolean;
  readonly method: string;
  /** Absolute, or a path if a header names the host. */
  readonly url: string;
  /** The query, where the format keeps it apart: as text, or in any form that headers can have. */
  readonly parameters?: unknown;
  readonly request: RecordedMessage;
  readonly reply: (RecordedMessage & { readonly status: number }) | undefined;
  /** The format says that a test answered the request itself. */
  readonly isMocked?: boolean;
  /** What an earlier reading found, and an extract remembers. */
  readonly habits?: readonly Habit[];
}

/** What WireMock, Charles, Postman and others add to a reply that they made up. */
const MOCK_HEADER = /mock|^matched-stub-|^x-(beeceptor-rule|imposter-|charles-map-local|srv-span)/;
const SWITCHING_PROTOCOLS = 101;
/** What nginx and AWS's load balancers log when the connection closed before any reply. */
const CLOSED_EARLY = [444, 460, 499];

/** What nginx, Express and scripts log for a request without a body. */
const FILLERS: readonly unknown[] = ["-", "{}", "null", "undefined", "None"];
const OFTEN_FILLED = ["GET", "HEAD", "DELETE"];

/** A body that travelled has a length or chunks, and as a rule a type. */
function isFiller({ content, sentSize, doubt }: RecordedBody, method: string, headers: HeaderMap): boolean {
  if (!OFTEN_FILLED.includes(method) || content === undefined || doubt === "damaged") return false;
  const isEmptyJson =
    typeof content === "object" && !(content instanceof Uint8Array) && Object.keys(content).length === 0;
  if (!(isEmptyJson || FILLERS.includes(content))) return false;
  if (contentLength(headers) || headers.has("transfer-encoding")) return false;
  return method !== "DELETE" || !(sentSize || headers.has("content-type"));
}

function isMock({ headers }: Reply): boolean {
  for (const name of headers.keys()) if (MOCK_HEADER.test(name) && headers.get(name) !== "false") return true;
  return headers.get("x-powered-by") === "msw";
}

/** A Date, or a body with headers, shows that the server did answer. */
function wasAnswered(reply: RecordedMessage, repair: Repair): boolean {
  const { headers } = restoreHeaders(reply.headers, repair);
  return headers.has("date") || (headers.size > 0 && reply.body(headers).content !== undefined);
}

function restoreReply({ method, reply }: Recorded, repair: Repair): Reply | undefined {
  if (reply?.status === 0 && wasAnswered(reply, repair)) repair.habits.push("absent-status");
  // An interim reply, such as 100 Continue, is no answer.
  if (!reply || (reply.status < 200 && reply.status !== SWITCHING_PROTOCOLS)) return undefined;
  if (CLOSED_EARLY.includes(reply.status) && !repair.isExact) return undefined;
  const { status } = reply;
  const { headers } = restoreHeaders(reply.headers, repair);
  // Any text is the cache's; the server sent none now.
  if (status === 304) return { status, headers, body: LOST_BODY };
  const recorded = reply.body(headers);
  const hasNone = method === "HEAD" || status === 204 || status === 205 || status < 200;
  const isEmpty = hasNone && recorded.content === undefined && !recorded.doubt;
  return { status, headers, body: isEmpty ? NO_BODY : restoreBody(recorded, headers, repair) };
}

/** A signature may cover a request's compressed bytes, so they stay beside its text. */
function restoreRequestBody({ method, request }: Recorded, headers: HeaderMap, repair: Repair): Body {
  const recorded = request.body(headers);
  if (!repair.isExact && isFiller(recorded, method, headers)) {
    repair.habits.push("filled-body");
    return NO_BODY;
  }
  const body = restoreBody(recorded, headers, repair);
  if (body.state === "damaged" || body.text === "" || !codingOf(headers)) return body;
  const { content } = recorded;
  return content instanceof Uint8Array ? { ...body, bytes: content } : { ...body, state: "unconfirmed" };
}

/** `skipped`: it is not HTTP. */
export function restoreExchange(recorded: Recorded, at: Place): Exchange | "skipped" | "unreadable" {
  const { start, duration = Infinity, method, recordedBy, provoked, probe } = recorded;
  const repair: Repair = { isExact: recordedBy !== undefined, habits: [] };
  const head = restoreHeaders(recorded.request.headers, repair);
  const url = restoreUrl(recorded.url, recorded.parameters, head, repair);
  if (typeof url !== "object") return url ? "skipped" : "unreadable";

  const body = restoreRequestBody(recorded, head.headers, repair);
  const answer = recorded.isMocked ? undefined : restoreReply(recorded, repair);
  const isMocked = recorded.isMocked || (answer && isMock(answer));
  const reply = isMocked ? undefined : answer;
  if (isMocked) repair.habits.push("mocked-reply");
  if (reply && duration === Infinity && recorded.owesDuration) repair.habits.push("no-durations");
  // An extract's own loss of a body is no news beside what it remembers.
  const habits = recorded.habits
    ? [
        ...recorded.habits,
        ...repair.habits.filter((habit) => habit !== "absent-body" || !isLossy(recorded.habits)),
      ]
    : repair.habits;
  const isDamaged = (each: Body | undefined): boolean => each?.state === "damaged" && each !== LOST_BODY;
  if ((isDamaged(body) || isDamaged(reply?.body)) && !isLossy(habits)) habits.push("absent-body");
  return {
    type: "exchange",
    at,
    start,
    end: reply ? start + duration : Infinity,
    method,
    origin: url.origin,
    prefix: "",
    path: url.path,
    query: url.query,
    headers: head.headers,
    body,
    reply,
    habits: habits.length > 0 ? [...new Set(habits)] : NO_HABITS,
    recordedBy,
    provoked,
    ...(probe && { probe }),
  };
}

function isLossy(habits: readonly Habit[] = []): boolean {
  return habits.some((habit) => HABITS[habit].part === "body" && HABITS[habit].effect !== "repaired");
}
