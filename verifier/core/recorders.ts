import type { RecorderResult, ReportOptions } from "../../reports/report.schema.js";
import { oncePer } from "../base/collections.js";
import { compare } from "../base/sorted.js";
import { recordingOf, type Exchange, type Place } from "../formats/exchange.js";
import { HABITS } from "../formats/habits.js";
import { Recorder, type Needs, type Voucher } from "../formats/recorder.js";
import { Playbacks } from "./playbacks.js";

export type Coverage = ReportOptions["coverage"];

const VOUCHERS: Record<Voucher, string> = {
  record: "wireproof record wrote it, and vouches for it",
  probe: "wireproof probe wrote it, and vouches for it",
  user: "The user vouches for it",
};

/** The recorder of each recording in one audit. A bare document has none. */
export class Recorders {
  private readonly byRecording = new Map<number, Recorder>();

  readonly playbacksOf = oncePer<Recorder, Playbacks>((recorder) => new Playbacks(recorder));

  constructor(readonly coverage: Coverage) {}

  observe(exchange: Exchange, needs?: readonly Needs[]): Recorder {
    let recorder = this.of(exchange.at);
    if (!recorder) {
      recorder = new Recorder(exchange.at, this.coverage === "callers" || this.coverage === "complete");
      this.byRecording.set(recordingOf(exchange.at), recorder);
    }
    recorder.observe(exchange, needs);
    return recorder;
  }

  of(at: Place): Recorder | undefined {
    return this.byRecording.get(recordingOf(at));
  }

  all(): Recorder[] {
    return [...this.byRecording.values()];
  }
}

/** What a report says of one recorder. `recording` numbers it in a file that joins several. */
export function describeRecorder(recorder: Recorder, input: string, recording?: number): RecorderResult {
  const { voucherForAll: voucher, exchanges, damagedExchanges } = recorder;
  const unvouched = recorder.voucher
    ? "wireproof record wrote it, and may have missed requests"
    : "Nobody vouches for it";
  const habits = [...recorder.habits]
    .sort(([a], [b]) => compare(a, b))
    .map(([name, count]) => ({ name, count, repaired: HABITS[name].effect === "repaired" }));
  const deeds = habits.map(
    ({ name, count, repaired }) => `${HABITS[name].does} (${count}${repaired ? ", repaired" : ""})`,
  );
  const seen = deeds.length > 0 ? `The recorder ${deeds.join("; ")}` : "The recorder left no sign of damage";
  return {
    input,
    ...(recording !== undefined && { recording }),
    exchanges,
    damaged: damagedExchanges,
    ...(voucher && { vouched_by: voucher }),
    habits,
    summary: `${seen}. ${voucher ? VOUCHERS[voucher] : unvouched}.`,
  };
}
