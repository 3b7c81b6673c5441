// Audits a few exchanges that a test writes out, on the same engine as any capture.
import { refuseStrayOptions } from "../base/option-names.js";
import { runAudit } from "../core/engine.js";
import type { Coverage } from "../core/recorders.js";
import type { FullReport } from "../core/verdicts.js";
import { withInputs } from "../formats/input.js";
import { readSettings } from "../settings/index.js";
import { adapt } from "./adapt.js";

interface SampleMessage {
  readonly headers?: Readonly<Record<string, string>>;
  /** Text, or a value to send as JSON. */
  readonly body?: unknown;
}

export interface Sample extends SampleMessage {
  readonly url: string;
  /** GET by default. */
  readonly method?: string;
  /** An empty 200 by default, and null for a request that got no reply. */
  readonly reply?: (SampleMessage & { readonly status?: number }) | null;
  /** In epoch milliseconds. By default the samples follow one another, ten seconds apart. */
  readonly start?: number;
  readonly durationMs?: number;
}

export interface TrialOptions {
  /** The profile's member under the contract's name. */
  readonly settings?: object;
  /** As for `audit`, but `callers` by default, which is --faithful. */
  readonly coverage?: Coverage;
}

const FIRST_START = Date.UTC(2026, 0, 1);
const APART_MS = 10_000;

function partsOf(
  { headers = {}, body = "" }: SampleMessage,
  more = {},
): { headers: object[]; content: object } {
  const isText = typeof body === "string";
  const text = isText ? body : JSON.stringify(body);
  const all = new Map<string, string>(
    Object.entries({ ...more, ...(!isText && { "content-type": "application/json" }) }),
  );
  for (const [name, value] of Object.entries(headers)) all.set(name.toLowerCase(), value);
  return {
    headers: [...all].map(([name, value]) => ({ name, value })),
    content: { mimeType: all.get("content-type") ?? "", text, size: Buffer.byteLength(text) },
  };
}

function entryOf(sample: Sample, index: number): object {
  refuseStrayOptions("a sample", sample, [
    "url",
    "method",
    "headers",
    "body",
    "reply",
    "start",
    "durationMs",
  ]);
  const {
    url,
    method = "GET",
    reply = {},
    start = FIRST_START + index * APART_MS,
    durationMs = 100,
  } = sample;
  const { headers, content } = partsOf(sample);
  return {
    startedDateTime: new Date(start).toISOString(),
    time: durationMs,
    request: {
      method,
      url,
      headers,
      ...(sample.body === undefined ? { bodySize: 0 } : { postData: content }),
    },
    response: reply
      ? {
          status: reply.status ?? 200,
          ...partsOf(reply, { date: new Date(start + durationMs).toUTCString() }),
        }
      : { status: 0, headers: [], content: {} },
  };
}

export async function tryOut(
  plugin: object,
  samples: readonly Sample[],
  options: TrialOptions,
): Promise<FullReport> {
  refuseStrayOptions("testContract", options, ["settings", "coverage"]);
  const { settings: own, coverage = "callers" } = options;
  const contract = adapt(plugin, { label: "under test", sha256: "0".repeat(64) });
  const { settings } = await readSettings([contract], { profile: own && { [contract.name]: own } });
  const content = JSON.stringify({ log: { version: "1.2", entries: samples.map(entryOf) } });
  return withInputs({ inputs: [{ name: "samples", content }] }, (inputs) =>
    runAudit({
      contracts: [contract],
      settings,
      inputs,
      options: { coverage, engine: "fast", keys: false, origins: [] },
    }),
  );
}
