// What a reader of one format is given, and what it hands back. `known-formats.ts` lists the readers.
import type { FileHandle } from "node:fs/promises";
import type { Recorded } from "./repair/index.js";

/** What the user may say about how to read captures. Each is a path. */
export interface ReadingOptions {
  /** The secrets that open TLS in a packet capture, as SSLKEYLOGFILE holds them. */
  readonly tlsKeys?: string | undefined;
  /** Where a log of JSON lines keeps each part of an exchange. */
  readonly map?: string | undefined;
}

/** One input, with any gzip or zlib undone. An audit reads it up to five times, and each reading gets the same object. */
export interface Source {
  /** For messages. */
  readonly name: string;
  readonly options: ReadingOptions;
  /** From the first byte, at each call. */
  chunks(): AsyncIterable<Buffer>;
  /** The same bytes, to be read by position: the file itself, or a private copy. It closes with the input. */
  file(): Promise<FileHandle>;
  /** A new private file without a name, for what is dear to work out twice. It closes with the input. */
  scratch(): Promise<FileHandle>;
}

/** What a reader says of the whole file. It fills in a new one at each reading. */
export interface Remarks {
  /** What the file is, for the report. A reader may say more than its format's name. */
  format: string;
  cutShort: boolean;
  /** Where a map names the headers one by one, no other was read, whoever vouches for the file. */
  onlyHeaders?: Partial<Record<"request" | "response", readonly string[]>>;
  /** Whole sentences, for the report's notes. */
  readonly notes: string[];
  /** Whole sentences on traffic that could not be decoded. Each keeps an audit from exit 0. */
  readonly undecoded: string[];
  /** Added to the report's statistics, under names such as `connections_undecoded`. */
  readonly counts: Record<string, number>;
}

/** One entry of a file. Each takes the next exchange number, whatever becomes of it. */
export type Found = {
  /** In a text file. */
  readonly line?: number;
  /** In any other, its place as the user's own tool shows it, such as "frame 12". */
  readonly locator?: string;
} & ({ readonly recorded: Recorded | "skipped" | "unreadable" } | { readonly harEntry: unknown });

/** Throws an `inputError` for a file that cannot be read. It may be ended early, so it cleans up in `finally`. */
export type Reader = (source: Source, remarks: Remarks) => AsyncIterable<Found>;

export interface Format {
  readonly name: string;
  /** `head` is the file's first 64 KiB or more, or all of it. */
  sniff(head: Buffer, options: ReadingOptions): boolean;
  /** By import(), so that only a file of this format pays for its reader. */
  load(): Promise<Reader>;
}
