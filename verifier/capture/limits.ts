export const MIB = 1024 * 1024;

/** What wireproof accepts. docs/inputs.md states the same figures. */
export const LIMITS = {
  /** One HAR entry, with its bodies. */
  entryBytes: 128 * MIB,
  /** A bare JSON document. */
  documentBytes: 64 * MIB,
  /** Nested arrays and objects: few enough for any recursive walk. */
  depth: 512,
  /** A gzip file may always expand to this size... */
  decompressedBytes: 256 * MIB,
  /** ...and beyond it, to this many times its own. Deflate's ceiling is about 1,030. */
  decompressedRatio: 500,
  /** Findings in one audit. Each is one cause, however often it occurs. */
  findings: 100_000,
  /** What people write: keys, profiles, policies and accounts. */
  settingsBytes: 4 * MIB,
  settingsDepth: 128,
  /** Names, values, punctuation and runs of blanks. The YAML parser keeps an object for each. */
  settingsTokens: 500_000,
  settingsAliases: 1000,
  /** Vectors, and the results of running them. */
  vectorBytes: 128 * MIB,
  /** A report, signed or not. Node's longest string is just under 512 MiB. */
  reportBytes: 500 * MIB,
} as const;
