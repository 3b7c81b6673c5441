import type { About, ReportOptions } from "../reports/report.schema.js";
import { usageError } from "./base/errors.js";
import { formatTime, parseTime } from "./base/time.js";
import { homeOf } from "./base/url.js";
import { contractsWith } from "./contracts/index.js";
import { PARTIES, type Party } from "./core/clause.js";
import { documentKindsOf, type Contract } from "./core/contract.js";
import type { Coverage } from "./core/recorders.js";
import { ENGINES, type Engine } from "./crypto/primitives.js";
import type { ReadingOptions } from "./formats/format.js";
import type { InputSource } from "./formats/input.js";
import {
  readProfile,
  readSettings,
  type KeysSource,
  type LoadedSettings,
  type ProfileSource,
  type SettingsSources,
} from "./settings/index.js";

export interface AuditOptions extends ReadingOptions {
  /** Paths, "-" for standard input, or content in memory. Together they form one timeline. */
  readonly inputs: readonly InputSource[];
  /** Further contracts: each the name of a plug-in that comes with wireproof, or a module's path. Their code is run. */
  readonly plugins?: readonly string[] | undefined;
  /** A keys file's path or content. */
  readonly keys?: KeysSource | undefined;
  /** One more Happiness seed, in base64. */
  readonly seed?: string | undefined;
  /** A profile's path or content. */
  readonly profile?: ProfileSource | undefined;
  /** Further origins to audit, each as CONTRACT=URL. */
  readonly origins?: readonly string[] | undefined;
  /** The kind of a bare document that has no marker. */
  readonly as?: string | undefined;
  /** The moment at which bare documents are judged, in RFC 3339. */
  readonly at?: string | undefined;
  /** What the inputs hold: all of their callers' requests, unaltered and truly timed; all traffic; or a sample. */
  readonly coverage?: Coverage | undefined;
  /** Report on this party only. */
  readonly party?: Party | undefined;
  /** Report on these agents only, so that the report can be handed to them. */
  readonly callers?: readonly string[] | undefined;
  /** The auditor's own words, which the report repeats: a file's path or its content. */
  readonly about?: string | About | undefined;
  readonly engine?: Engine | undefined;
  /** Called with the number of exchanges read so far. */
  readonly onProgress?: ((exchanges: number) => void) | undefined;
}

function oneOf<Choice extends string>(option: string, value: Choice, choices: readonly Choice[]): Choice {
  if (choices.includes(value)) return value;
  throw usageError(`${option} must be one of: ${choices.join(", ")}`);
}

function readOriginFlag(flag: string, names: readonly string[]): string {
  const [, contract = "", address = ""] = /^([^=]*)=(.*)$/.exec(flag) ?? [];
  if (names.includes(contract) && /^https?:\/\//i.test(address) && URL.canParse(address))
    return `${contract}=${homeOf(address)}`;
  const example = `${names[0]}=https://staging.example`;
  throw usageError(`--origin takes CONTRACT=URL, such as ${example}; contracts: ${names.join(", ")}`);
}

function normalTime(text: string): string {
  const time = parseTime(text);
  if (time !== undefined) return formatTime(time);
  throw usageError("--at takes a time with its zone, such as 2026-10-15T03:50:00Z");
}

function normalCallers(callers: readonly string[]): string[] {
  if (Array.isArray(callers) && callers.length > 0 && callers.every((id) => typeof id === "string"))
    return [...new Set(callers.map((id) => id.trim()))];
  throw usageError("callers must be a list of at least one agent's id");
}

/** Checks the options, and spells them as a report records them. */
export function recordedOptions(
  options: AuditOptions,
  contracts: readonly Contract[],
): Omit<ReportOptions, "keys" | "profile_sha256"> {
  const { inputs, coverage = "undeclared", engine = "fast", origins = [], party, callers, as, at } = options;
  if (inputs.length === 0) throw usageError("give at least one input to audit");
  if (inputs.filter((input) => input === "-").length > 1) {
    throw usageError("standard input (-) can be given only once");
  }
  const names = contracts.map(({ name }) => name);
  const plugins = contracts.filter(({ isPlugin }) => isPlugin).map(({ name, sha256 }) => ({ name, sha256 }));
  return {
    coverage: oneOf("coverage", coverage, ["undeclared", "callers", "complete", "sampled"]),
    engine: oneOf("--engine", engine, ENGINES),
    origins: [...new Set(origins.map((flag) => readOriginFlag(flag, names)))].sort(),
    ...(party !== undefined && { party: oneOf("--party", party, PARTIES) }),
    ...(callers !== undefined && { callers: normalCallers(callers) }),
    ...(as !== undefined && { as: oneOf("--as", as, documentKindsOf(contracts)) }),
    ...(at !== undefined && { at: normalTime(at) }),
    ...(plugins.length > 0 && { plugins }),
  };
}

/** Reads the plug-ins, the keys, the profile and the auditor's words that the options name. */
export async function settingsOf(
  sources: SettingsSources & Pick<AuditOptions, "plugins" | "about">,
): Promise<LoadedSettings & { readonly contracts: readonly Contract[]; readonly about: About | undefined }> {
  const contracts = await contractsWith(sources.plugins);
  const about =
    sources.about === undefined
      ? undefined
      : await (await import("./settings/about.js")).readAbout(sources.about);
  return { ...(await readSettings(contracts, sources)), contracts, about };
}

export async function loadProfile(
  source: ProfileSource,
  plugins?: readonly string[],
): ReturnType<typeof readProfile> {
  return readProfile(await contractsWith(plugins), source);
}

export async function mapOf({ map }: ReadingOptions): Promise<{ sha256: string } | undefined> {
  return map === undefined ? undefined : (await import("./formats/log/map.js")).loadMap(map);
}
