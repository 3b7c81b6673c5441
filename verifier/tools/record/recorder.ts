import { counted } from "../../base/words.js";
import { toExchange } from "../../formats/entry.js";
import type { Exchange } from "../../formats/exchange.js";
import type { HarEntry } from "./har-entry.js";
import { PluginNeeds } from "./plugin-needs.js";
import { describeSigned } from "./pseudonyms.js";
import type { Recording } from "./recording.js";
import { describeCause, type Watch } from "./watch.js";

const MOST_ORIGINS_NAMED = 5;

interface RecorderOptions {
  readonly recording: Recording;
  readonly watch: Watch;
  /** Also keep what belongs to no contract. */
  readonly keepsAll: boolean;
  /** Gets each finding as one line. Without it, nothing is judged. */
  readonly onFinding?: ((line: string) => void) | undefined;
}

export function exchangeOf(entry: HarEntry, position: number): Exchange | undefined {
  const exchange = toExchange(
    { ...entry, _wireproof: { ...entry._wireproof, recorded_by: "record" } },
    { input: 0, recording: 0, exchange: position, line: position },
  );
  return typeof exchange === "object" ? exchange : undefined;
}

/** Decides what a recording keeps, and has each entry judged as it was written. */
export class Recorder {
  /** Settles when every entry so far has been judged. */
  judged = Promise.resolve();
  private leftOut = 0;
  private readonly leftOutOrigins = new Set<string>();

  constructor(private readonly options: RecorderOptions) {}

  /** Whether the entry was kept. */
  take(entry: HarEntry): boolean {
    const { recording, watch, keepsAll } = this.options;
    const exchange = keepsAll && !watch.hasPlugins ? undefined : exchangeOf(entry, 0);
    if (keepsAll || (exchange && watch.router.concerns(exchange))) {
      this.judge(recording.append(entry, PluginNeeds.of(watch.router, exchange)));
      return true;
    }
    // A token that another origin issued may turn up in what is kept.
    recording.pseudonyms.learn(entry);
    this.leftOut++;
    if (exchange && this.leftOutOrigins.size <= MOST_ORIGINS_NAMED) this.leftOutOrigins.add(exchange.origin);
    return false;
  }

  summary(): string[] {
    const { recording, watch } = this.options;
    const lines = [`Recorded ${counted(recording.count, "exchange")} in ${recording.path}`];
    if (this.leftOut > 0) {
      const origins = [...this.leftOutOrigins].map((each, index) =>
        index < MOST_ORIGINS_NAMED ? each : "...",
      );
      lines.push(
        `Left out ${counted(this.leftOut, "exchange")} of no contract, with ${origins.join(", ")}; --all keeps everything.`,
        ...watch.router.hints(),
      );
    }
    lines.push(...describeSigned(recording.pseudonyms));
    if (recording.escapes.length > 0) {
      lines.push(
        `Requests may have passed unrecorded through ${recording.escapes.join("; ")}.`,
        "So the recording does not vouch for being whole, and its audit cannot exit 0.",
      );
    }
    return lines;
  }

  private judge(written: HarEntry): void {
    const { recording, watch, onFinding } = this.options;
    const exchange = onFinding && exchangeOf(written, recording.count);
    if (!exchange) return;
    this.judged = this.judged.then(async () => {
      // A rule that throws must not end the recording. The final audit meets it again, and reports it.
      for (const cause of await watch.judge(exchange).catch(() => [])) onFinding(describeCause(cause));
    });
  }
}
