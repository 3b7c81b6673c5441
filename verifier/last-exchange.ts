import type { CaptureItem, Input, InputSummary } from "./capture/exchange.js";

export interface DatedInput extends Input {
  /** When the latest exchange read so far began, as RFC 3339. */
  lastExchange(): string | undefined;
}

/** Notes the time as the input is read, so that no further pass is needed. */
export function dated(input: Input): DatedInput {
  let latest = -Infinity;
  async function* read(): AsyncGenerator<CaptureItem[], InputSummary> {
    let summary!: InputSummary;
    async function* batches(): AsyncGenerator<CaptureItem[]> {
      summary = yield* input.read();
    }
    for await (const items of batches()) {
      for (const item of items) if (item.type === "exchange") latest = Math.max(latest, item.start);
      yield items;
    }
    return summary;
  }
  return {
    name: input.name,
    read,
    close: () => input.close(),
    lastExchange: () => (Number.isFinite(latest) ? new Date(latest).toISOString() : undefined),
  };
}
