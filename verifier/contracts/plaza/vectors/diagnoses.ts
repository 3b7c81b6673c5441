import { causeOf, type Diagnose } from "../../../tools/vectors/diagnosis.js";
import { diagnoseBox } from "./diagnoses-box.js";
import { diagnoseTranscript } from "./diagnoses-transcript.js";

const QUARTER_HOUR_MS = 900_000;

const BY_OP: Record<string, Diagnose> = {
  "box-seal": diagnoseBox,
  "box-open": diagnoseBox,
  cursor: ({ expected, observed }) => {
    const rounded = BigInt(Number(`0x${expected.value as string}`));
    return causeOf(observed, [
      ["the cursor was read as a double, and rounded", rounded.toString(16).padStart(16, "0")],
    ]);
  },
  "cursor-order": ({ input, observed }) => {
    const order = <Value>(a: Value, b: Value): number => Number(a > b) - Number(a < b);
    return causeOf(observed, [
      ["cursors were compared as doubles, which round past 2^53", order(Number(input.a), Number(input.b))],
      ["cursors were compared as text, not as numbers", order(input.a, input.b)],
    ]);
  },
  lifetime: ({ expected, observed }) => {
    const error = Number(observed) - (expected.lifetime_ms as number);
    if (error === 0) return undefined;
    if (Number(observed) * 1000 === expected.lifetime_ms)
      return "the lifetime is in seconds, not milliseconds";
    if (error % QUARTER_HOUR_MS === 0) return "a time's UTC offset was ignored";
    return Math.abs(error) < 1000 ? "a fraction of a second was dropped" : undefined;
  },
};

export const diagnosePlaza: Diagnose = (wrong) =>
  "layouts" in wrong.input ? diagnoseTranscript(wrong) : BY_OP[wrong.op]?.(wrong);
