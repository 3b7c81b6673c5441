// Reads a policy, and joins it with the ready one that it extends.
import { existsSync } from "node:fs";
import { basename } from "node:path";
import {
  validate,
  type PolicyFile,
  type ShortfallWaiver,
  type Waiver,
} from "../../../policies/policy.schema.js";
import { DAY_MS, parseDate, parseTime } from "../../base/time.js";
import type { Party } from "../../core/clause.js";
import { digestOfSettings, loadSettings, type Settings } from "../../formats/files/settings-file.js";
import { inputError } from "../../formats/input-error.js";
import { packageFile } from "../../package-files.js";

/** A policy's path or content, or the name of a ready one. */
export type PolicySource = string | PolicyFile;

/** `lapses` is the first instant at which the waiver no longer holds, in epoch milliseconds. */
export type Expiring<Kind> = Kind & { readonly lapses: number };

/** What a policy asks for, with its clauses still as patterns. */
export interface WrittenPolicy {
  /** A ready policy's, or its file's. */
  readonly name: string | undefined;
  readonly sha256: string;
  readonly party: Party | undefined;
  readonly require: readonly string[];
  /** The part of `require` that is not inherited. */
  readonly ownRequire: readonly string[];
  /** It is a ready policy, given by its name. */
  readonly isReady: boolean;
  readonly except: readonly string[];
  readonly raised: { readonly warning: readonly string[]; readonly advisory: readonly string[] };
  readonly waivers: readonly Expiring<Waiver>[];
  readonly shortfallWaivers: readonly Expiring<ShortfallWaiver>[];
}

const READY = ["happiness-server", "happiness-client", "plaza-server", "plaza-client"];

function isReady(source: PolicySource): boolean {
  return READY.some((name) => name === source);
}

function load(source: PolicySource): Promise<Settings<PolicyFile>> {
  if (isReady(source))
    return loadSettings(packageFile(`policies/${source as string}.yaml`), validate, "policy");
  if (typeof source === "string" && /^[\w-]+$/.test(source) && !existsSync(source))
    throw inputError(source, `is no file, and no ready policy: ${READY.join(", ")}`);
  return loadSettings(source, validate, "policy");
}

function expiring<List extends "waive" | "waive_shortfalls" | "waive_unchecked_signatures">(
  { value, mistake }: Settings<PolicyFile>,
  list: List,
): Expiring<NonNullable<PolicyFile[List]>[number]>[] {
  return (value[list] ?? []).map((waiver, index) => {
    const lastDay = parseDate(waiver.expires);
    const lapses = lastDay === undefined ? parseTime(waiver.expires) : lastDay + DAY_MS;
    if (lapses !== undefined) return { ...waiver, reason: waiver.reason.trim(), lapses };
    throw mistake([list, index, "expires"], "must be a date such as 2027-01-31, or a time with its zone");
  });
}

export async function readPolicy(source: PolicySource): Promise<WrittenPolicy> {
  const settings = await load(source);
  const own = settings.value;
  const base = own.extends ? (await load(own.extends)).value : {};
  const both = (list: (file: PolicyFile) => string[] | undefined): string[] =>
    [base, own].flatMap((file) => list(file) ?? []);
  const policy: WrittenPolicy = {
    name: typeof source === "string" ? basename(source) : undefined,
    sha256: digestOfSettings([base, own]),
    party: own.party ?? base.party,
    require: both((file) => file.require),
    ownRequire: own.require ?? [],
    isReady: isReady(source),
    except: both((file) => file.except),
    raised: {
      warning: both((file) => file.raise?.warnings),
      advisory: both((file) => file.raise?.advisories),
    },
    waivers: expiring(settings, "waive"),
    shortfallWaivers: [
      ...expiring(settings, "waive_shortfalls"),
      ...expiring(settings, "waive_unchecked_signatures").map((each) => ({
        ...each,
        shortfall: "unchecked-signatures" as const,
      })),
    ],
  };
  const { require, raised, waivers, shortfallWaivers } = policy;
  if ([require, raised.warning, raised.advisory, waivers, shortfallWaivers].flat().length > 0) return policy;
  throw settings.mistake([], "asks for nothing: give it a require, raise, waive or waive_shortfalls list");
}
