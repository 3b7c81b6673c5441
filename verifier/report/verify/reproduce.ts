import { isDeepStrictEqual } from "node:util";
import type { Report } from "../../../reports/report.schema.js";
import { loadProfile, mapOf, type AuditOptions } from "../../audit-options.js";
import { auditOpened } from "../../audit.js";
import { asSaved } from "../../base/members.js";
import { VERSION } from "../../base/version.js";
import { CONTRACTS, contractsWith } from "../../contracts/index.js";
import type { Contract } from "../../core/contract.js";
import type { FullReport } from "../../core/verdicts.js";
import { inputOver } from "../../formats/input.js";
import { gateOf } from "../gate/decide.js";
import { loadTerms, type GateOptions } from "../gate/index.js";
import { namingPolicy } from "../scope.js";
import type { Attestation } from "../signing/index.js";
import { differences, reportDifferences, type Difference } from "./differences.js";
import type { InputCheck, MatchedInputs } from "./inputs.js";
import { compareWithoutKeys, type Unreproduced } from "./without-keys.js";

export interface Obstacle {
  readonly what:
    "input" | "version" | "contract" | "plugin" | "profile" | "map" | "tls-keys" | "policy" | "baseline";
  readonly message: string;
}

function short(sha256: string | undefined): string {
  return sha256 === undefined ? "none" : `sha256 ${sha256.slice(0, 12)}`;
}

function compareFile(what: Obstacle["what"], used?: string, given?: string, name?: string): Obstacle[] {
  if (used === given) return [];
  const [thing, flag] = name ? [`the plug-in ${name}`, "it out"] : [`a ${what}`, `out --${what}`];
  if (used === undefined) return [{ what, message: `The report was made without ${thing}: leave ${flag}.` }];
  const remedy =
    given === undefined ? `give it with --${what}` : `the one given is another (${short(given)})`;
  return [{ what, message: `The report was made with ${thing} (${short(used)}): ${remedy}.` }];
}

function compareKeyLog(wasUsed: boolean, isGiven: boolean): Obstacle[] {
  const message = wasUsed
    ? "The report was made with a TLS key log: give it with --tls-keys."
    : "The report was made without a TLS key log: leave out --tls-keys.";
  return wasUsed === isGiven ? [] : [{ what: "tls-keys", message }];
}

/** A report only says which plug-ins it needs. The user must name them, since they are code. */
function comparePlugins({ options }: Report, contracts: readonly Contract[]): Obstacle[] {
  const lists = [options.plugins ?? [], contracts.filter(({ isPlugin }) => isPlugin)];
  return [...new Set(lists.flat().map(({ name }) => name))].flatMap((name): Obstacle[] => {
    const [used, given] = lists.map((list) => list.find((each) => each.name === name)?.sha256);
    return compareFile("plugin", used, given, name);
  });
}

function compareTool({ tool, options, contracts: all }: Report): Obstacle[] {
  const contracts = all.filter(({ name }) => !options.plugins?.some((plugin) => plugin.name === name));
  const obstacles: Obstacle[] = [];
  if (tool.version !== VERSION) {
    const message = `The report was made by wireproof ${tool.version}, and this is version ${VERSION}.`;
    obstacles.push({ what: "version", message });
  }
  for (const name of new Set([...contracts, ...CONTRACTS].map((contract) => contract.name))) {
    const [used, own] = [contracts, CONTRACTS].map((list) => list.find((each) => each.name === name)?.sha256);
    const message = `The report used another ${name} contract (${short(used)}) than this wireproof has (${short(own)}).`;
    if (used !== own) obstacles.push({ what: "contract", message });
  }
  return obstacles;
}

function missingInputs(checks: readonly InputCheck[]): Obstacle[] {
  return checks
    .filter(({ status }) => status === "not-given")
    .map(({ name }) => ({ what: "input", message: `The input ${name} was not given.` }));
}

/** Another tshark that finds the same exchanges reproduces the report all the better. */
function withSignedDecoder(again: FullReport, signed: Report): FullReport {
  const unversioned = (note: string): string => note.replace(/(?<= was read by tshark )[\d.]+$/, "");
  const asSigned = (note: string): string =>
    signed.notes.find((each) => unversioned(each) === unversioned(note)) ?? note;
  return { ...again, notes: again.notes.map(asSigned) };
}

/** What the first audit was given, and a report records only by its digest or not at all. */
export type ReproduceOptions = Pick<
  AuditOptions,
  "plugins" | "keys" | "seed" | "profile" | "tlsKeys" | "map" | "onProgress"
> &
  Pick<GateOptions, "policy" | "baseline">;

export type Reproduction =
  | { readonly status: "reproduced" }
  | { readonly status: "reproduced-without-keys"; readonly left: Unreproduced }
  | {
      readonly status: "differs";
      readonly differences: readonly Difference[];
      /** All that needs no key is the same, so other keys than the auditor's would explain it. */
      readonly onlyByKeys: boolean;
    }
  | { readonly status: "cannot-reproduce"; readonly obstacles: readonly Obstacle[] };

export async function reproduce(
  signed: Attestation,
  { checks, audited }: MatchedInputs,
  options: ReproduceOptions,
): Promise<Reproduction> {
  const { plugins, keys, seed, profile, policy, baseline, tlsKeys, map, onProgress } = options;
  const { report, gate, issued } = signed;
  const contracts = await contractsWith(plugins);
  // Without the right plug-ins, the profile and the policy cannot even be read.
  const unlike = comparePlugins(report, contracts);
  if (unlike.length > 0)
    return { status: "cannot-reproduce", obstacles: [...compareTool(report), ...unlike] };
  const given = await loadTerms({ policy, baseline, plugins });
  // A policy is known by its digest, and its file may have another name by now.
  const terms = { ...given, policy: given.policy && { ...given.policy, name: gate.policy?.name } };
  const loaded = profile === undefined ? undefined : await loadProfile(profile, plugins);
  // All of this must be the same before a second audit can say anything about the first.
  const obstacles = [
    ...compareTool(report),
    ...missingInputs(checks),
    ...compareFile("profile", report.options.profile_sha256, loaded?.sha256),
    ...compareFile("map", report.options.map_sha256, (await mapOf(options))?.sha256),
    ...compareKeyLog(report.options.tls_keys ?? false, tlsKeys !== undefined),
    ...compareFile("policy", gate.policy?.sha256, terms.policy?.sha256),
    ...compareFile("baseline", gate.baseline?.sha256, terms.baseline?.sha256),
  ];
  if (obstacles.length > 0) return { status: "cannot-reproduce", obstacles };

  const { coverage, engine, origins, party, callers, as, at } = report.options;
  const recorded = { coverage, engine, origins, party, callers, as, at, about: report.about };
  const asBefore = { ...recorded, plugins, profile, tlsKeys, map, onProgress };
  const auditAgain = async (secrets: Pick<AuditOptions, "keys" | "seed">): Promise<FullReport> => {
    // The bytes are the caller's to close, and may be read again.
    const inputs = audited.map(({ name, stored }, index) =>
      inputOver({ name, stored: { ...stored, close: () => Promise.resolve() } }, index, { tlsKeys, map }),
    );
    try {
      const again = await auditOpened(inputs, { ...asBefore, ...secrets });
      return asSaved(namingPolicy(withSignedDecoder(again, report), gate));
    } finally {
      await Promise.all(inputs.map((input) => input.close()));
    }
  };

  // Keys that the auditor did not have would find what the report could not.
  const again = await auditAgain(report.options.keys ? { keys, seed } : {});
  const partial =
    report.options.keys && !again.options.keys ? compareWithoutKeys(report, again, contracts) : undefined;
  // The gate follows from the report, so it needs no keys of its own. The inputs say how early a waiver can be judged.
  const inGate = differences(
    "gate",
    gate,
    asSaved(gateOf({ ...report, inputs: again.inputs }, terms, issued)),
  );
  const found = [...(partial?.differences ?? reportDifferences(report, again)), ...inGate];
  if (found.length === 0)
    return partial ? { status: "reproduced-without-keys", left: partial.left } : { status: "reproduced" };

  const differs = { status: "differs", differences: found, onlyByKeys: false } as const;
  if (!again.options.keys || inGate.length > 0) return differs;
  const keyless = await auditAgain({});
  const { left, differences: rest } = compareWithoutKeys(report, keyless, contracts);
  if (rest.length > 0) return differs;
  // The reader's own seed may be in the environment. One that fits nothing here says nothing against the report.
  const fitsNothing =
    contracts.some((each) => each.keys && again.notes.includes(each.keys.unusedNote)) ||
    isDeepStrictEqual(again.clauses, keyless.clauses);
  return keys === undefined && fitsNothing
    ? { status: "reproduced-without-keys", left }
    : { ...differs, onlyByKeys: true };
}
