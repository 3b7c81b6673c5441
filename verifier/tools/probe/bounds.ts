import { MIB } from "../../base/limits.js";
import { MOST_AT_ONCE } from "../../contracts/common/probe.js";

export interface Bounds {
  /** Requests in the steps, retries included. Shrinking and the last clean-up have allowances of their own. */
  readonly requests: number;
  /** For the steps, waits included. */
  readonly seconds: number;
  /** For one request, from connecting to the reply's last byte. */
  readonly replySeconds: number;
  /** At one request, while the service asks for a pause. */
  readonly attempts: number;
}

export const DEFAULT_BOUNDS: Bounds = { requests: 3000, seconds: 300, replySeconds: 10, attempts: 9 };
export const SHRINKING_BOUNDS = { requests: 2000, seconds: 45 } as const;
export const CLEAN_UP_BOUNDS = { requests: 400, seconds: 60 } as const;
export const REPLY_BYTES = 4 * MIB;
export const DEFAULT_SEED = 1;
export const DEFAULT_ROUNDS = 1;

/** The defaults are for each round of exploring. */
export function boundsFor(
  rounds: number,
  given: { [Name in keyof Bounds]?: number | undefined } = {},
): Bounds {
  const scale = Math.max(rounds, 1);
  return {
    requests: Math.ceil(given.requests ?? DEFAULT_BOUNDS.requests * scale),
    seconds: given.seconds ?? DEFAULT_BOUNDS.seconds * scale,
    replySeconds: given.replySeconds ?? DEFAULT_BOUNDS.replySeconds,
    attempts: given.attempts ?? DEFAULT_BOUNDS.attempts,
  };
}

export function describeBounds({ requests, seconds, replySeconds }: Bounds): string[] {
  return [
    `At most ${requests} requests in ${seconds} s, then ${SHRINKING_BOUNDS.requests} in ${SHRINKING_BOUNDS.seconds} s ` +
      `to shrink any findings, and ${CLEAN_UP_BOUNDS.requests} in ${CLEAN_UP_BOUNDS.seconds} s to clean up.`,
    `At most ${MOST_AT_ONCE} requests at once; ${replySeconds} s and ${REPLY_BYTES / MIB} MiB for each reply.`,
  ];
}
