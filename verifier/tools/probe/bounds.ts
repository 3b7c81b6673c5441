const MIB = 1024 * 1024;

export interface Bounds {
  /** Requests in the plan, retries included. The clean-up has an allowance of its own. */
  readonly requests: number;
  /** For the plan, waits included. */
  readonly seconds: number;
  /** For one request, from connecting to the reply's last byte. */
  readonly replySeconds: number;
}

/** docs/probing.md states the same figures. */
export const DEFAULT_BOUNDS: Bounds = { requests: 500, seconds: 300, replySeconds: 10 };
export const CLEAN_UP_BOUNDS = { requests: 100, seconds: 60 } as const;
export const REPLY_BYTES = 4 * MIB;
export const ATTEMPTS = 5;

export function describeBounds({ requests, seconds, replySeconds }: Bounds): string {
  return (
    `At most ${requests} requests in ${seconds} s, then ${CLEAN_UP_BOUNDS.requests} in ` +
    `${CLEAN_UP_BOUNDS.seconds} s to clean up; ${replySeconds} s and ${REPLY_BYTES / MIB} MiB for each reply.`
  );
}
