import type { Capture } from "./capture.js";
import type { Timing } from "./measures.js";

export interface Row extends Timing {
  readonly label: string;
  /** Its rate over the bare loop's. */
  readonly ratio: number;
}

const HEADINGS = ["", "seconds", "signatures/s", "ratio", "peak memory"];

const whole = (value: number): string => Math.round(value).toLocaleString("en-US");
const megabytes = (bytes: number): string => `${whole(bytes / 1e6)} MB`;

export function formatTable(name: string, capture: Capture, rows: readonly Row[]): string {
  const { exchanges, signatures, sealed, bytes } = capture;
  const cells = rows.map(({ label, seconds, ratio, peakBytes }) => [
    label,
    seconds.toFixed(2),
    whole(signatures.length / seconds),
    ratio.toFixed(2),
    peakBytes === undefined ? "" : megabytes(peakBytes),
  ]);
  return [
    `${name}: ${whole(exchanges)} exchanges, ${whole(signatures.length)} signatures, ` +
      `${whole(sealed)} encrypted messages, ${megabytes(bytes)}`,
    ...[HEADINGS, ...cells].map((row) =>
      row
        .map((cell, column) => (column === 0 ? cell.padEnd(18) : cell.padStart(14)))
        .join("")
        .trimEnd(),
    ),
  ].join("\n");
}
