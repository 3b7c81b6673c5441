export const MIB = 1024 * 1024;

/** What wireproof accepts. docs/inputs.md states the main figures. */
export const LIMITS = {
  /** One string in a capture, a body, or a bare document. The contracts' longest page is under 2 MiB. */
  textBytes: 4 * MIB,
  /** In one body or bare document. A parsed value takes up to some hundred bytes, however short its text. */
  bodyValues: 50_000,
  /** One HAR entry, or the members around the entries, without the strings that are past `textBytes`. */
  entryBytes: 12 * MIB,
  entryValues: 200_000,
  /** An exchange's URL and headers. Browsers allow 2 MiB in a URL. */
  headBytes: 3 * MIB,
  /** What the unfinished connections of a packet capture hold at one time. */
  unfinishedBytes: 128 * MIB,
  /** What is copied from a pipe to the disk. */
  pipedBytes: 4096 * MIB,
  /** Nested arrays and objects: few enough for any recursive walk. */
  depth: 512,
  /** A compressed file or an archive may always expand to this size... */
  decompressedBytes: 256 * MIB,
  /** ...and beyond it, to this many times its own. Deflate's ceiling is about 1,030. */
  decompressedRatio: 500,
  /** Files in a zip archive. */
  archiveMembers: 250_000,
  /** Findings in one audit. Each is one cause, however often it occurs. */
  findings: 100_000,
  /** What people write: keys, profiles, policies and accounts. */
  settingsBytes: 4 * MIB,
  settingsDepth: 128,
  /** Names, values, punctuation and runs of blanks. The YAML parser keeps an object for each. */
  settingsTokens: 500_000,
  settingsAliases: 1000,
  /** Vectors, and the results of running them. */
  vectorBytes: 16 * MIB,
  /** A report, signed or not. Node's longest string is just under 512 MiB. */
  reportBytes: 500 * MIB,
  /** A file that a program wrote may always hold this many values... */
  fileValues: 500_000,
  /** ...and beyond that, one for so many characters. Only a report of very many findings needs more. */
  charactersPerValue: 8,
} as const;
