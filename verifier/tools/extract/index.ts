import type { Finding } from "../../../reports/report.schema.js";
import { recordedOptions, settingsOf, type AuditOptions } from "../../audit-options.js";
import { audit, auditOpened } from "../../audit.js";
import type { FullReport } from "../../core/verdicts.js";
import { withInputs } from "../../formats/input.js";
import { causeOf, dutyKey, gradeOf } from "../../report/findings.js";
import type { Draft } from "./file.js";
import { leaksIn } from "./leaks.js";
import { Traffic } from "./traffic.js";

export type ExtractOptions = Pick<AuditOptions, "inputs" | "origins" | "profile" | "keys" | "seed">;

export interface Extraction {
  readonly entries: number;
  /** With none, no draft was written. */
  readonly kept: number;
  /** The flags that would match more. */
  readonly hints: readonly string[];
  /** The names of the inputs that were cut short, or had unreadable entries. */
  readonly incomplete: readonly string[];
  readonly signed: number;
  readonly keptUnderSignature: number;
  readonly searchedWithKeys: boolean;
  /** The extract's findings that rest on a secret in it. */
  readonly leaks: readonly Finding[];
  /** The clauses and shortfalls that an audit of the extract judges otherwise than one of its sources. */
  readonly changed: readonly string[];
}

/** Each verdict and each finding with its clause, and each shortfall with its name. */
function judgementsOf({ clauses, findings, shortfalls }: FullReport): Map<string, string> {
  return new Map([
    ...clauses.map(({ id, party, verdict }) => [`${dutyKey(id, party)} ${verdict}`, id] as const),
    ...findings.map((finding) => [`${causeOf(finding)} ${gradeOf(finding)}`, finding.clause] as const),
    ...shortfalls.map(({ name }) => [name, name] as const),
  ]);
}

function changedClauses(source: FullReport, extract: FullReport): string[] {
  const [before, after] = [judgementsOf(source), judgementsOf(extract)];
  const changed = [...before, ...after].filter(
    ([judgement]) => before.has(judgement) !== after.has(judgement),
  );
  return [...new Set(changed.map(([, clause]) => clause))].sort();
}

/** Writes the contracts' traffic to the draft, then audits both it and its sources to see what it holds and lost. */
export async function extract(options: ExtractOptions, draft: Draft): Promise<Extraction> {
  const { origins } = recordedOptions(options);
  const settings = await settingsOf(options);
  return withInputs(options.inputs, async (inputs) => {
    const traffic = new Traffic(inputs, settings, origins);
    await traffic.survey();
    const { kept, summaries, router, pseudonyms } = traffic;
    const surveyed = {
      entries: summaries.reduce((sum, { entries }) => sum + entries, 0),
      kept,
      hints: router.hints(),
      incomplete: summaries.flatMap(({ cutShort, unreadable }, index) =>
        cutShort || unreadable > 0 ? inputs[index]!.name : [],
      ),
    };
    if (kept === 0)
      return {
        ...surveyed,
        signed: 0,
        keptUnderSignature: 0,
        searchedWithKeys: false,
        leaks: [],
        changed: [],
      };

    await draft.write(traffic.entries());
    const report = await audit({ ...options, inputs: [draft.path] });
    return {
      ...surveyed,
      signed: pseudonyms.signed,
      keptUnderSignature: pseudonyms.keptUnderSignature,
      searchedWithKeys: report.options.keys,
      leaks: await leaksIn(draft.path, report, options),
      changed: changedClauses(await auditOpened(inputs, options), report),
    };
  });
}
