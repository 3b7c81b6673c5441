// Reads a policy, and settles its patterns against the catalog.
import {
  validate,
  type PolicyFile,
  type SignatureWaiver,
  type Waiver,
} from "../../../policies/policy.schema.js";
import { hasVerdict, isChecked, partiesOf, type Clause, type Party } from "../../audit/clause.js";
import { nearest } from "../../base/schema-problem.js";
import { DAY_MS, parseDate, parseTime } from "../../base/time.js";
import { digestOfSettings, loadSettings, type Settings } from "../../files/settings-file.js";
import { packageFile } from "../../package-files.js";
import { fits, fitsAny } from "./pattern.js";

export type { PolicyFile };
/** A policy's path or content, or the name of a ready one. */
export type PolicySource = string | PolicyFile;

export interface Duty {
  readonly clause: string;
  readonly party: Party;
}

/** `lapses` is the first instant at which the waiver no longer holds, in epoch milliseconds. */
export type Timed<Kind> = Kind & { readonly lapses: number };

export interface Policy {
  readonly sha256: string;
  /** Names that select nothing. Each fails the gate, since it was meant to guard something. */
  readonly flaws: readonly string[];
  readonly party: Party | undefined;
  readonly required: readonly Duty[];
  readonly raised: { readonly warning: readonly string[]; readonly advisory: readonly string[] };
  /** Whose findings each raised pattern is about. */
  readonly watched: readonly { readonly pattern: string; readonly parties: readonly Party[] }[];
  readonly waivers: readonly Timed<Waiver>[];
  readonly signatureWaivers: readonly Timed<SignatureWaiver>[];
}

const READY = /^(happiness|plaza)-(server|client)$/;

function load(source: PolicySource): Promise<Settings<PolicyFile>> {
  const isReady = typeof source === "string" && READY.test(source);
  return loadSettings(isReady ? packageFile(`policies/${source}.yaml`) : source, validate, "policy");
}

function timed<List extends "waive" | "waive_unchecked_signatures">(
  { value, mistake }: Settings<PolicyFile>,
  list: List,
): Timed<NonNullable<PolicyFile[List]>[number]>[] {
  return (value[list] ?? []).map((waiver, index) => {
    const lastDay = parseDate(waiver.expires);
    const lapses = lastDay === undefined ? parseTime(waiver.expires) : lastDay + DAY_MS;
    if (lapses !== undefined) return { ...waiver, reason: waiver.reason.trim(), lapses };
    throw mistake([list, index, "expires"], "must be a date such as 2027-01-31, or a time with its zone");
  });
}

function isAdvisory(clause: Clause): boolean {
  return isChecked(clause) && clause.basis === "advisory";
}

function partiesUnder(pattern: string, duties: readonly Duty[]): Party[] {
  return [...new Set(duties.filter(({ clause }) => fits(clause, pattern)).map(({ party }) => party))];
}

function selects(pattern: string, duties: readonly Duty[]): boolean {
  return duties.some(({ clause }) => fits(clause, pattern));
}

/** Says of each pattern that selects nothing among `usable` why it does not. */
function flawsOf(
  patterns: readonly string[],
  catalog: readonly Clause[],
  usable: readonly string[],
  use: string,
): string[] {
  const ids = catalog.map(({ id }) => id);
  return patterns.flatMap((pattern) => {
    if (usable.some((id) => fits(id, pattern))) return [];
    if (ids.some((id) => fits(id, pattern))) return [`The policy names ${pattern}, which ${use}.`];
    const meant = ids.some((id) => id.startsWith(`${pattern}.`)) ? `${pattern}.*` : nearest(pattern, ids);
    return [`The policy names ${pattern}, which is no clause.${meant ? ` Did you mean ${meant}?` : ""}`];
  });
}

export async function loadPolicy(source: PolicySource, catalog: readonly Clause[]): Promise<Policy> {
  const settings = await load(source);
  const own = settings.value;
  const base = own.extends ? (await load(own.extends)).value : {};
  const both = (list: (file: PolicyFile) => string[] | undefined): string[] =>
    [base, own].flatMap((file) => list(file) ?? []);
  const [require, except] = [both((file) => file.require), both((file) => file.except)];
  const raised = {
    warning: both((file) => file.raise?.warnings),
    advisory: both((file) => file.raise?.advisories),
  };
  const [waivers, signatureWaivers] = [
    timed(settings, "waive"),
    timed(settings, "waive_unchecked_signatures"),
  ];
  const party = own.party ?? base.party;
  if (
    [require, raised.warning, raised.advisory, waivers, signatureWaivers].every(({ length }) => length === 0)
  )
    throw settings.mistake([], "asks for nothing: give it a require, raise or waive list");

  const dutiesOf = (clauses: readonly Clause[]): Duty[] =>
    clauses.flatMap((clause) =>
      partiesOf(clause).flatMap((each) =>
        each === (party ?? each) ? [{ clause: clause.id, party: each }] : [],
      ),
    );
  const passable = dutiesOf(catalog.filter((clause) => isChecked(clause) && hasVerdict(clause)));
  const warnable = dutiesOf(catalog.filter((clause) => isChecked(clause) && !isAdvisory(clause)));
  const advisories = dutiesOf(catalog.filter(isAdvisory));
  const flaws = (patterns: readonly string[], usable: readonly Duty[], use: string): string[] =>
    flawsOf(
      patterns,
      catalog,
      usable.map(({ clause }) => clause),
      party ? `${use} for the ${party}` : use,
    );
  const named = passable.filter(({ clause }) => fitsAny(clause, require));
  const required = named.filter(({ clause }) => !fitsAny(clause, except));
  // A ready policy's patterns may be excepted whole, as long as something is left.
  const cancelled = (required.length > 0 ? (own.require ?? []) : require).filter(
    (pattern) => selects(pattern, named) && !selects(pattern, required),
  );
  const waived = [...waivers, ...signatureWaivers].map(({ clause }) => clause);

  return {
    sha256: digestOfSettings([base, own]),
    flaws: [
      ...flaws(require, passable, "no audit can pass"),
      ...flaws(except, named, "it does not require"),
      ...cancelled.map(
        (pattern) => `The policy requires ${pattern}, and its except list takes all of that back.`,
      ),
      ...flaws(raised.warning, warnable, "draws no warning"),
      ...flaws(raised.advisory, advisories, "is no advisory"),
      ...flawsOf(
        waived,
        catalog,
        catalog.map(({ id }) => id),
        "",
      ),
    ],
    party,
    required,
    watched: [
      ...raised.warning.map((pattern) => ({ pattern, parties: partiesUnder(pattern, warnable) })),
      ...raised.advisory.map((pattern) => ({ pattern, parties: partiesUnder(pattern, advisories) })),
    ],
    raised,
    waivers,
    signatureWaivers,
  };
}
