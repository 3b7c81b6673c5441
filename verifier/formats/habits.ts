// What recorders do to traffic. A report names each habit that it met.

/** `bytes` is a body's spelling, and `body` its values. */
export type Part = "body" | "bytes" | "url" | "headers" | "time" | "requests";

interface HabitText {
  /** Follows "The recorder". */
  readonly does: string;
  readonly part: Part;
  /** What is `repaired` costs nothing. What is `lost` spares the rest, and what is `altered` puts the rest in doubt. */
  readonly effect: "repaired" | "lost" | "altered";
}

export const HABITS = {
  "compressed-body": { does: "left bodies compressed", part: "body", effect: "repaired" },
  "chunked-body": { does: "stored bodies as chunks", part: "body", effect: "repaired" },
  "encoded-body": { does: "stored bodies encoded or escaped", part: "body", effect: "repaired" },
  "padded-body": { does: "added a byte order mark or newline to bodies", part: "body", effect: "repaired" },
  "filled-body": { does: "wrote a filler where a request had no body", part: "body", effect: "repaired" },
  "indented-body": { does: "re-indented bodies", part: "body", effect: "repaired" },
  "doubled-headers": { does: "wrote headers twice", part: "headers", effect: "repaired" },
  "reshaped-headers": { does: "wrote headers in a form of its own", part: "headers", effect: "repaired" },
  "moved-query": { does: "kept queries apart from their URLs", part: "url", effect: "repaired" },
  "forwarded-url": { does: "wrote URLs as a gateway forwarded them", part: "url", effect: "repaired" },
  "respelt-request": {
    does: "respelt requests whose signatures show what was sent",
    part: "bytes",
    effect: "repaired",
  },
  "restored-url": {
    does: "changed queries whose signatures show what was sent",
    part: "url",
    effect: "repaired",
  },
  copies: { does: "wrote exchanges more than once", part: "requests", effect: "repaired" },

  "absent-body": { does: "left bodies out", part: "body", effect: "lost" },
  "absent-file": { does: "named attached files that are missing or changed", part: "body", effect: "lost" },
  "cut-body": { does: "cut bodies short", part: "body", effect: "lost" },
  "opaque-body": { does: "left compressed bodies that cannot be opened", part: "body", effect: "lost" },
  "zstd-body": { does: "kept bodies in zstd, which takes Node 22.15 or later", part: "body", effect: "lost" },
  "absent-status": { does: "left the statuses of replies out", part: "requests", effect: "lost" },
  "mocked-reply": { does: "wrote replies that the server never sent", part: "requests", effect: "lost" },
  "browser-answered": {
    does: "kept a browser's answers in place of the server's",
    part: "requests",
    effect: "lost",
  },
  "missing-requests": { does: "missed requests that replies reflect", part: "requests", effect: "lost" },
  "split-hosts": {
    does: "wrote one caller's requests under several hosts or prefixes",
    part: "requests",
    effect: "lost",
  },
  "unread-writes": {
    does: "wrote requests that cannot be read, and may be writes",
    part: "requests",
    effect: "lost",
  },
  "no-durations": { does: "left durations out", part: "time", effect: "lost" },
  "long-durations": { does: "wrote durations too long to show any order", part: "time", effect: "lost" },
  "no-dates": { does: "kept no Date headers", part: "time", effect: "lost" },

  "masked-body": { does: "masked values in bodies", part: "body", effect: "altered" },
  "misdecoded-body": { does: "decoded bodies wrongly", part: "body", effect: "altered" },
  "rewritten-body": { does: "rewrote bodies", part: "body", effect: "altered" },
  "foreign-reply": {
    does: "wrote successes that seem to be a gateway's or a mock's",
    part: "body",
    effect: "altered",
  },
  "replayed-reply": { does: "wrote earlier replies for later requests", part: "body", effect: "altered" },
  "reserialised-body": { does: "serialised bodies anew", part: "bytes", effect: "altered" },
  "masked-query": { does: "masked values in URLs", part: "url", effect: "altered" },
  "masked-header": { does: "masked headers that the contract needs", part: "headers", effect: "altered" },
  "stripped-headers": { does: "removed headers that the contract needs", part: "headers", effect: "altered" },
  "zero-durations": { does: "wrote every duration as 0", part: "time", effect: "altered" },
  "unsteady-clock": { does: "wrote times that the Date headers contradict", part: "time", effect: "altered" },
  "shared-stamps": { does: "gave successive exchanges one time", part: "time", effect: "altered" },
  "rounded-times": { does: "rounded times so far that they lose the order", part: "time", effect: "altered" },
  "end-stamps": { does: "stamped exchanges at their end", part: "time", effect: "altered" },
} as const satisfies Record<string, HabitText>;

export type Habit = keyof typeof HABITS;

export const NO_HABITS: readonly Habit[] = [];

/** Damage to a greater share of a recording's exchanges keeps an audit from exit 0. */
export const TOLERATED_DAMAGE = 1 / 20;
