// Records the calls that a test makes through one `fetch`, in its own process.
import { captureText, harEntryOf, type HarEntry, type Observed } from "./har-entry.js";
import { Pseudonyms } from "./pseudonyms.js";

export interface FetchRecorderOptions {
  /** What sends the requests. By default, the global `fetch` as it is now. */
  readonly fetch?: typeof fetch | undefined;
  /** Dates the requests, in epoch milliseconds. Give a service's clock if it was set. */
  readonly clock?: { now(): number } | undefined;
}

export interface FetchRecorder {
  /** Give this to the client. It returns once the whole reply has arrived. */
  readonly fetch: typeof fetch;
  /** An input for `audit`, in HAR Lines with pseudonyms for credentials. It waits for the calls under way. */
  capture(): Promise<{ name: string; content: string }>;
}

const bytesOf = async (message: Request | Response): Promise<Uint8Array> =>
  new Uint8Array(await message.clone().arrayBuffer());

async function replyOf(response: Response): Promise<Pick<Observed, "reply" | "failure">> {
  // The reply that we see is another request's.
  if (response.redirected) return { failure: "was redirected" };
  const body = await bytesOf(response).catch(() => undefined);
  const { status, headers } = response;
  return { reply: { status, headers, body, decoded: true, cutShort: body ? undefined : "broke off" } };
}

export function fetchRecorder({ fetch: send = fetch, clock = Date }: FetchRecorderOptions): FetchRecorder {
  const entries: HarEntry[] = [];
  const calls: Promise<unknown>[] = [];

  async function call(...given: Parameters<typeof fetch>): Promise<Response> {
    const request = new Request(...given);
    const { method, url, headers } = request;
    const sent = { method, url: url.split("#")[0]!, headers, body: await bytesOf(request) };
    const [startedAt, start] = [clock.now(), performance.now()];
    let outcome = {};
    try {
      const response = await send(request);
      outcome = await replyOf(response);
      return response;
    } finally {
      entries.push(harEntryOf({ ...sent, startedAt, durationMs: performance.now() - start, ...outcome }));
    }
  }

  return {
    fetch(...given): Promise<Response> {
      const response = call(...given);
      calls.push(Promise.allSettled([response]).then(() => undefined));
      return response;
    },
    async capture(): ReturnType<FetchRecorder["capture"]> {
      await Promise.all(calls);
      const pseudonyms = new Pseudonyms();
      for (const entry of entries) pseudonyms.learn(entry);
      return { name: "fetch.jsonl", content: captureText(entries.map((entry) => pseudonyms.apply(entry))) };
    },
  };
}
