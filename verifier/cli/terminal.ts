import { inert } from "../base/inert.js";
import { COLOUR, PLAIN, type Paint } from "../report/text/layout.js";

const CLEAR_LINE = "\r\x1b[K";
const PROGRESS_INTERVAL_MS = 250;

/** Colour on a terminal only. Node's `hasColors` honours NO_COLOR and TERM=dumb. */
export function stdoutPaint(): Paint {
  return process.stdout.isTTY && process.stdout.hasColors() ? COLOUR : PLAIN;
}

/** One line on standard error. */
export function tell(message: string): void {
  process.stderr.write(`${inert(message)}\n`);
}

/** Shows a running count on a terminal once the work has taken a moment, and wipes it afterwards. */
export async function withProgress<T>(
  work: (onProgress?: (exchanges: number) => void) => Promise<T>,
): Promise<T> {
  if (!process.stderr.isTTY || process.env.TERM === "dumb") return work();
  const started = performance.now();
  let lastShown = started;
  try {
    return await work((exchanges) => {
      if (performance.now() - lastShown < PROGRESS_INTERVAL_MS) return;
      lastShown = performance.now();
      process.stderr.write(`${CLEAR_LINE}Auditing: ${exchanges} exchanges read`);
    });
  } finally {
    if (lastShown !== started) process.stderr.write(CLEAR_LINE);
  }
}
