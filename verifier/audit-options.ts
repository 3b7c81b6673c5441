import type { ReportOptions } from "../reports/report.schema.js";
import { WireproofError } from "./base/errors.js";
import { formatTime, parseTime } from "./base/time.js";
import { CONTRACTS } from "./contracts/index.js";
import type { Party } from "./core/clause.js";
import { documentKindsOf } from "./core/contract.js";
import type { Coverage } from "./core/recorders.js";
import type { Engine } from "./crypto/providers.js";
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
  readonly engine?: Engine | undefined;
  /** Called with the number of exchanges read so far. */
  readonly onProgress?: ((exchanges: number) => void) | undefined;
}

function oneOf<Choice extends string>(option: string, value: Choice, choices: readonly Choice[]): Choice {
  if (choices.includes(value)) return value;
  throw new WireproofError("usage", `${option} must be one of: ${choices.join(", ")}`);
}

function normalOrigin(flag: string): string {
  const [, contract = "", address = ""] = /^([^=]*)=(.*)$/.exec(flag) ?? [];
  const names = CONTRACTS.map(({ name }) => name);
  if (names.includes(contract) && /^https?:\/\//i.test(address) && URL.canParse(address)) {
    const { origin, pathname } = new URL(address);
    return `${contract}=${origin}${pathname.replace(/\/+$/, "")}`;
  }
  const example = `${names[0]}=https://staging.example`;
  throw new WireproofError(
    "usage",
    `--origin takes CONTRACT=URL, such as ${example}; contracts: ${names.join(", ")}`,
  );
}

function normalTime(text: string): string {
  const time = parseTime(text);
  if (time !== undefined) return formatTime(time);
  throw new WireproofError("usage", "--at takes a time with its zone, such as 2026-10-15T03:50:00Z");
}

/** Checks the options, and spells them as a report records them. */
export function recordedOptions(options: AuditOptions): Omit<ReportOptions, "keys" | "profile_sha256"> {
  const { inputs, coverage = "undeclared", engine = "fast", origins = [], party, as, at } = options;
  if (inputs.length === 0) throw new WireproofError("usage", "give at least one input to audit");
  if (inputs.filter((input) => input === "-").length > 1) {
    throw new WireproofError("usage", "standard input (-) can be given only once");
  }
  return {
    coverage: oneOf("coverage", coverage, ["undeclared", "callers", "complete", "sampled"]),
    engine: oneOf("--engine", engine, ["fast", "reference"]),
    origins: [...new Set(origins.map(normalOrigin))].sort(),
    ...(party !== undefined && { party: oneOf<Party>("--party", party, ["client", "server"]) }),
    ...(as !== undefined && { as: oneOf("--as", as, documentKindsOf(CONTRACTS)) }),
    ...(at !== undefined && { at: normalTime(at) }),
  };
}

/** Reads the keys and the profile that the options name. */
export function settingsOf(sources: SettingsSources): Promise<LoadedSettings> {
  return readSettings(CONTRACTS, sources);
}

export function loadProfile(source: ProfileSource): ReturnType<typeof readProfile> {
  return readProfile(CONTRACTS, source);
}

export async function mapOf({ map }: ReadingOptions): Promise<{ sha256: string } | undefined> {
  return map === undefined ? undefined : (await import("./formats/log/map.js")).loadMap(map);
}
