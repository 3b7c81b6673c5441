// Makes an extract, and audits it to learn how it differs from its source and which secrets it still holds.
import type { Finding } from "../../../reports/report.schema.js";
import { recordedOptions, settingsOf, type AuditOptions } from "../../audit-options.js";
import { auditOpened, auditWithoutCauses } from "../../audit.js";
import { PREFIX, TAGGED_PREFIX } from "../../contracts/common/reading/masks.js";
import { isChecked } from "../../core/clause.js";
import { clausesOf, withHomes, type Contract } from "../../core/contract.js";
import type { FullReport } from "../../core/verdicts.js";
import type { Body, CaptureItem, Input } from "../../formats/exchange.js";
import { withInputs } from "../../formats/input.js";
import { causeOf, dutyKey, gradeOf } from "../../report/findings.js";
import type { Draft } from "./file.js";
import { Traffic } from "./traffic.js";

const NAME_OF_PSEUDONYM = new RegExp(String.raw`"\w+"(?=\s*:\s*"${PREFIX}[0-9a-f]* ?")`, "g");

function clausesAboutSecrets(contracts: readonly Contract[]): string[] {
  return clausesOf(contracts).flatMap((clause) => (isChecked(clause) && clause.discloses ? clause.id : []));
}

/** A finding on a pseudonym gives nothing away. This hides what a rule knows one by: its tag, and its member's name. */
function blinded(item: CaptureItem): CaptureItem {
  if (item.type === "document") return item;
  const untagged = (text: string): string => text.replaceAll(TAGGED_PREFIX, `${PREFIX}0`);
  const inBody = (body: Body): Body => ({
    ...body,
    text: untagged(body.text).replace(NAME_OF_PSEUDONYM, '"_"'),
  });
  return {
    ...item,
    path: untagged(item.path),
    query: untagged(item.query),
    headers: new Map([...item.headers].map(([name, value]) => [name, untagged(value)])),
    body: inBody(item.body),
    ...(item.reply && { reply: { ...item.reply, body: inBody(item.reply.body) } }),
  };
}

function blindedInput(input: Input): Input {
  return {
    name: input.name,
    close: () => input.close(),
    async *read() {
      const batches = input.read();
      for (;;) {
        const next = await batches.next();
        if (next.done) return next.value;
        yield next.value.map(blinded);
      }
    },
  };
}

/** The findings that rest on a secret in the extract at `path`, and not on a pseudonym. */
async function leaksIn(path: string, secret: readonly string[], options: ExtractOptions): Promise<Finding[]> {
  const { findings } = await withInputs({ inputs: [path] }, (inputs) =>
    auditOpened(inputs.map(blindedInput), { ...options, skipsDiagnosis: true }),
  );
  return findings.filter(({ clause }) => secret.includes(clause));
}

type ExtractOptions = Pick<
  AuditOptions,
  "inputs" | "plugins" | "origins" | "profile" | "keys" | "seed" | "tlsKeys" | "map"
>;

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

/**
 * Each verdict and each finding with its clause, and each shortfall with its name. Pseudonyms are meant to hide secrets,
 * so of a clause about those only the findings count.
 */
function judgementsOf(
  { clauses, findings, shortfalls }: FullReport,
  secret: readonly string[],
): Map<string, string> {
  return new Map([
    ...clauses
      .filter(({ id }) => !secret.includes(id))
      .map(({ id, party, verdict }) => [`${dutyKey(id, party)} ${verdict}`, id] as const),
    ...findings.map((finding) => [`${causeOf(finding)} ${gradeOf(finding)}`, finding.clause] as const),
    ...shortfalls.map(({ name }) => [name, name] as const),
  ]);
}

function changedClauses(source: FullReport, extract: FullReport, secret: readonly string[]): string[] {
  const [before, after] = [judgementsOf(source, secret), judgementsOf(extract, secret)];
  const changed = [...before, ...after].filter(
    ([judgement]) => before.has(judgement) !== after.has(judgement),
  );
  return [...new Set(changed.map(([, clause]) => clause))].sort();
}

/** Writes the contracts' traffic to the draft, then audits both it and its sources to see what it holds and lost. */
export async function extract(options: ExtractOptions, draft: Draft): Promise<Extraction> {
  const { contracts, settings } = await settingsOf(options);
  const { origins } = recordedOptions(options, contracts);
  return withInputs(options, async (inputs) => {
    const traffic = new Traffic(inputs, withHomes(contracts, settings, origins));
    await traffic.survey();
    const { kept, summaries, router, pseudonyms } = traffic;
    const surveyed = {
      entries: summaries.reduce((sum, { entries }) => sum + entries, 0),
      kept,
      hints: router.hints(),
      incomplete: summaries.flatMap(({ cutShort, unreadable, undecoded, escaped }, index) =>
        cutShort || unreadable > 0 || undecoded?.length || escaped ? inputs[index]!.name : [],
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
    const report = await auditWithoutCauses({
      ...options,
      inputs: [draft.path],
      tlsKeys: undefined,
      map: undefined,
    });
    const secret = clausesAboutSecrets(contracts);
    const mayLeak = report.findings.some(({ clause }) => secret.includes(clause));
    return {
      ...surveyed,
      signed: pseudonyms.signed,
      keptUnderSignature: pseudonyms.keptUnderSignature,
      searchedWithKeys: report.options.keys,
      leaks: mayLeak ? await leaksIn(draft.path, secret, options) : [],
      changed: changedClauses(
        await auditOpened(inputs, { ...options, skipsDiagnosis: true }),
        report,
        secret,
      ),
    };
  });
}
