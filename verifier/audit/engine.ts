import type { ClauseResult, Evidence, Report, ReportOptions } from "../../reports/report.schema.js";
import { WireproofError } from "../base/errors.js";
import { VERSION } from "../base/version.js";
import { fileOf, type Input } from "../capture/exchange.js";
import { LIMITS, MIB } from "../capture/limits.js";
import { loadProvider } from "../crypto/providers.js";
import { hasVerdict, partiesOf } from "./clause.js";
import { clausesOf, documentKindsOf, originsOf, type Contract } from "./contract.js";
import { Excerpts } from "./excerpts.js";
import type { Cause } from "./findings.js";
import { Ledger } from "./ledger.js";
import type { Citation } from "./outcome.js";
import { Pipeline, type Participant, type ReadInput } from "./pipeline.js";
import { compare } from "./sorted.js";
import {
  clauseResult,
  isDecided,
  leftSignaturesUnchecked,
  NOTHING_DECIDED,
  outcomeOf,
  uncheckedSignaturesReason,
} from "./verdicts.js";

export interface Job<Settings> {
  readonly contracts: readonly Contract<Settings>[];
  readonly settings: Settings;
  readonly inputs: readonly Input[];
  readonly options: ReportOptions;
  readonly onProgress?: ((exchanges: number) => void) | undefined;
}

/** An accusation must not rest on one library's word. */
async function confirmFailures(causes: readonly Cause[]): Promise<void> {
  for (const { clause, first } of causes) {
    if (first.breach.confirm?.(await loadProvider("reference")) === false) {
      const place = `exchange ${first.occasion.at.exchange} of input ${fileOf(first.occasion.at) + 1}`;
      throw new WireproofError(
        "providers-disagree",
        `the two crypto providers disagree on ${clause.id} at ${place}`,
      );
    }
  }
}

function evidenceFor({ at, pointer = "" }: Citation, inputs: readonly ReadInput[]): Evidence {
  const { name, isDocument } = inputs[fileOf(at)] as ReadInput;
  // Rules see a bare document as the body that it would have been.
  const within = isDocument ? pointer.replace(/^\/(request|response)\/body/, "") : pointer;
  return { input: name, exchange: at.exchange, line: at.line, pointer: within };
}

function unreadReason(name: string, exchanges: readonly number[]): string {
  const limit = `${LIMITS.textBytes / MIB} MiB, ${LIMITS.bodyValues} JSON values or ${LIMITS.depth} levels`;
  return (
    `${name} has exchanges with a body that was left unread, as it is past the limit of ${limit}: ` +
    `${exchanges.length}. The first is exchange ${exchanges[0]}.`
  );
}

function shortfalls(
  inputs: readonly ReadInput[],
  unverified: readonly string[],
  rows: readonly ClauseResult[],
): string[] {
  const reasons = inputs.flatMap(({ name, cutShort, unreadable, unread }) => [
    ...(cutShort ? [`${name} is cut short, and was audited as far as it goes.`] : []),
    ...(unreadable > 0 ? [`${name} has entries without a usable URL, method or time: ${unreadable}.`] : []),
    ...(unread.length > 0 ? [unreadReason(name, unread)] : []),
  ]);
  if (inputs.every((input) => input.matched === 0))
    return [...reasons, "Nothing in the inputs matched a contract."];
  if (!rows.some(isDecided)) reasons.push(NOTHING_DECIDED);
  // Last, where the gate looks for the one reason that a policy can waive.
  if (unverified.length > 0) reasons.push(uncheckedSignaturesReason(unverified));
  return reasons;
}

function unmatchedNotes(inputs: readonly ReadInput[], kinds: readonly string[]): string[] {
  const someMatched = inputs.some((input) => input.matched > 0);
  return inputs.flatMap(({ name, matched, isDocument }) => {
    if (matched > 0) return [];
    if (isDocument)
      return [
        `${name} is one JSON document with no known marker. Name its kind with --as KIND: ${kinds.join(", ")}.`,
      ];
    return someMatched ? [`Nothing in ${name} matched a contract.`] : [];
  });
}

function idleKindNote(inputs: readonly ReadInput[], { as }: ReportOptions): string[] {
  return as === undefined || inputs.some(({ isDocument }) => isDocument)
    ? []
    : [`--as ${as} had no effect: it names the kind of a bare document, and every input is a capture.`];
}

function joinedNote({ name, recordings = 1 }: ReadInput): string[] {
  return recordings > 1
    ? [`${name} says that it joins ${recordings} recordings. Nothing is assumed about the time between them.`]
    : [];
}

function damagedRequestsNote(count: number): string {
  return (
    `The recorder dropped or changed request bodies: ${count}. mitmproxy's HAR export does that to every DELETE. ` +
    'The wireproof addon keeps them, live or from saved flows: mitmdump -s "$(wireproof mitmproxy-addon)" --set wireproof_out=FILE'
  );
}

export async function runAudit<Settings>(job: Job<Settings>): Promise<Report> {
  const { contracts, settings, options } = job;
  const { coverage, party } = options;
  const ledger = new Ledger(clausesOf(contracts), coverage);
  const crypto = await loadProvider(options.engine);
  const at = options.at === undefined ? undefined : Date.parse(options.at);
  const participants = contracts.map((contract): Participant<Settings> => ({
    contract,
    origins: originsOf(contract, settings, options.origins),
    session: contract.open({ ledger, crypto, coverage, at }, settings),
    matched: 0,
  }));

  const pipeline = new Pipeline(participants, ledger, { as: options.as, onProgress: job.onProgress });
  const inputs = await pipeline.run(job.inputs);
  const causes = ledger.findings.sorted().filter((cause) => !party || cause.party === party);
  await confirmFailures(causes);
  const excerpts = new Excerpts(causes);
  await pipeline.fetchExcerpts(job.inputs, excerpts);

  const involved = participants.filter(({ matched }) => matched > 0);
  const clauses = clausesOf(involved.map(({ contract }) => contract))
    .filter(hasVerdict)
    .sort((a, b) => compare(a.id, b.id));
  const bothParties = clauses.flatMap((clause) =>
    partiesOf(clause).map((each) => clauseResult(clause, each, ledger.tallyOf(clause, each))),
  );
  const rows = bothParties.filter((row) => !party || row.party === party);
  const unverified = clauses
    .filter((clause) => leftSignaturesUnchecked(clause, bothParties))
    .map(({ id }) => id);
  const insufficient = [...pipeline.probed.shortfalls, ...shortfalls(inputs, unverified, rows)];

  return {
    format: "wireproof.report/1",
    outcome: outcomeOf(causes, insufficient),
    insufficient,
    ...(unverified.length > 0 && { unchecked_signatures: unverified }),
    notes: [
      ...pipeline.probed.notes,
      ...pipeline.router.hints(),
      ...unmatchedNotes(inputs, documentKindsOf(contracts)),
      ...idleKindNote(inputs, options),
      ...inputs.flatMap(joinedNote),
      ...(pipeline.damagedRequests > 0 ? [damagedRequestsNote(pipeline.damagedRequests)] : []),
      ...involved.flatMap(({ session }) => session.notes()),
    ],
    tool: { name: "wireproof", version: VERSION },
    options,
    contracts: participants.map(({ contract: { name, title, sha256 }, matched }) => ({
      name,
      title,
      sha256,
      matched,
    })),
    inputs: inputs.map(({ name, sha256, entries, matched, cutShort }) => {
      return { name, sha256, exchanges: entries, matched, cut_short: cutShort };
    }),
    clauses: rows,
    findings: causes.map((cause) => {
      const finding = ledger.findings.present(cause, (citation) => evidenceFor(citation, inputs));
      const timeline = excerpts.timelineOf(cause);
      return timeline ? { ...finding, timeline } : finding;
    }),
    exchanges: excerpts.all(),
    statistics: Object.fromEntries([...ledger.statistics].sort(([a], [b]) => compare(a, b))),
  };
}
