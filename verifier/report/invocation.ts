// How an audit was asked for, so that a next step can repeat it.
import type { Report } from "../../reports/report.schema.js";
import type { Gate } from "../../reports/statement.schema.js";
import { shellWord } from "../base/shell.js";

export type Flags = Readonly<Record<string, string | readonly string[] | boolean | undefined>>;

/** Flags go by their long names, such as `--keys`. */
export interface Invocation {
  readonly inputs: readonly string[];
  readonly flags: Flags;
  /** A sentence on how to get the inputs, if they were not saved. */
  readonly toSave?: string;
}

/** A report knows its settings files only by their digests, so words in capitals stand for them. */
export function invocationOf({ inputs, options, about }: Report, { policy, baseline }: Gate): Invocation {
  return {
    inputs: inputs.map(({ name }) => (name === "-" ? "CAPTURE" : name)),
    flags: {
      "--tls-keys": options.tls_keys && "TLS_KEYS",
      "--map": options.map_sha256 && "MAP",
      "--plugin": options.plugins?.map(() => "PLUGIN"),
      "--keys": options.keys && "KEYS",
      "--profile": options.profile_sha256 && "PROFILE",
      "--origin": options.origins,
      "--as": options.as,
      "--at": options.at,
      "--complete": options.coverage === "complete",
      "--faithful": options.coverage === "callers",
      "--sampled": options.coverage === "sampled",
      "--party": options.party,
      "--caller": options.callers,
      "--about": about && "ABOUT",
      "--policy": policy && "POLICY",
      "--baseline": baseline && "BASELINE",
    },
  };
}

/** Quoted for a POSIX shell. */
export function commandOf(name: string, { inputs, flags }: Invocation): string {
  const words = Object.entries(flags).flatMap(([flag, value]) =>
    value === true ? flag : [value || []].flat().flatMap((each) => [flag, each]),
  );
  const files = inputs.map((input) => (input.startsWith("-") ? `./${input}` : input));
  return ["wireproof", name, ...[...files, ...words].map(shellWord)].join(" ");
}

export function only(flags: Flags, ...names: string[]): Flags {
  return Object.fromEntries(names.map((name) => [name, flags[name]]));
}
