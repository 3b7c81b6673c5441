// The steps of an audit, from inputs to a report.
import type { About, Evidence, Finding, ReportOptions, ReportScope } from "../../reports/report.schema.js";
import { WireproofError } from "../base/errors.js";
import { Scratch, type Room } from "../base/scratch.js";
import { compare } from "../base/sorted.js";
import { VERSION } from "../base/version.js";
import { loadProvider } from "../crypto/providers.js";
import type { Input } from "../formats/exchange.js";
import { JSON_LOG, PACKET_CAPTURE } from "../formats/known-formats.js";
import type { Citation } from "./claim.js";
import { hasVerdict, partiesOf } from "./clause.js";
import { clausesOf, type Contract, type SettingsByContract } from "./contract.js";
import { Excerpts, pointerInDocument } from "./excerpts.js";
import { present, type Cause } from "./findings.js";
import type { Narrowing } from "./narrowing.js";
import { fetchExcerpts, readAndJudge, type Reading, type ReadInput } from "./pipeline.js";
import { describeRecorder } from "./recorders.js";
import { outcomeOf, shortfallsOf } from "./shortfalls.js";
import { clauseResult, type FullReport } from "./verdicts.js";

export interface Job {
  readonly contracts: readonly Contract[];
  readonly settings: SettingsByContract;
  readonly inputs: readonly Input[];
  readonly options: ReportOptions;
  readonly skipsDiagnosis?: boolean | undefined;
  /** Tests give little, so that a short history is packed and parted too. */
  readonly room?: Room | undefined;
  readonly about?: About | undefined;
  readonly onProgress?: ((exchanges: number) => void) | undefined;
}

const MITMPROXY_HINT =
  "mitmproxy's HAR export drops the body of every DELETE. Its flow files keep them: audit what mitmdump -w FILE saves.";
const ATTACHMENTS_HINT =
  "A HAR's attached files must be unchanged, and in its own folder. Give the zip as Playwright wrote it, or the HAR by its path.";
const DURATIONS_HINT =
  "Without durations, nothing shows that one request ended before the next began. A fault of order, such as a deleted record " +
  "that comes back, then leaves its clause undecided. To decide those, record the client with wireproof record.";

/** Failures that no diagnosis ties together may have several causes. */
const MOST_UNEXPLAINED = 4;

/** An accusation must not rest on one library's word. The second is slow, so it checks each cause and not each caller. */
async function confirmFailures(causes: readonly Cause[], findings: readonly Finding[]): Promise<void> {
  const counts = new Map<string, number>();
  for (const [index, { clause, first }] of causes.entries()) {
    const { message, diagnosis } = findings[index]!;
    const key = [clause.id, message, diagnosis].join("\n");
    const count = counts.get(key) ?? 0;
    if (!first.breach.confirm || count >= (diagnosis ? 1 : MOST_UNEXPLAINED)) continue;
    counts.set(key, count + 1);
    if (!first.breach.confirm(await loadProvider("reference"))) {
      const place = `exchange ${first.at.exchange} of input ${first.at.input + 1}`;
      throw new WireproofError(
        "providers-disagree",
        `the two crypto providers disagree on ${clause.id} at ${place}`,
      );
    }
  }
}

function evidenceFor({ at, pointer = "" }: Citation, inputs: readonly ReadInput[]): Evidence {
  const { name, isDocument } = inputs[at.input] as ReadInput;
  return {
    input: name,
    exchange: at.exchange,
    line: at.line,
    ...(at.locator && { locator: at.locator }),
    pointer: isDocument ? pointerInDocument(pointer) : pointer,
  };
}

function unmatchedNotes(inputs: readonly ReadInput[]): string[] {
  const someMatched = inputs.some((input) => input.matched > 0);
  return inputs.flatMap(({ name, matched, isDocument }) => {
    if (matched > 0) return [];
    if (isDocument)
      return [
        `${name} is one JSON document with no known marker. If it is a contract's, name its kind with --as KIND ` +
          "(--as help lists them). If it holds traffic, write one exchange a line and give it with --map.",
      ];
    return someMatched ? [`Nothing in ${name} matched a contract.`] : [];
  });
}

function joinedNote({ name, recordings = 1 }: ReadInput): string[] {
  return recordings > 1
    ? [`${name} says that it joins ${recordings} recordings. Nothing is assumed about the time between them.`]
    : [];
}

/** What the reader should know that is no finding. */
function notesOn({ judge, inputs, probed }: Reading): string[] {
  const { options } = judge.brief;
  const has = (name: string): boolean => inputs.some(({ format }) => format === name);
  const isKindIdle = options.as !== undefined && !inputs.some(({ isDocument }) => isDocument);
  return [
    ...probed.notes,
    ...inputs.flatMap(({ notes = [] }) => notes),
    ...judge.router.hints(),
    ...unmatchedNotes(inputs),
    ...(isKindIdle
      ? [
          `--as ${options.as} had no effect: it names the kind of a bare document, and every input is a capture.`,
        ]
      : []),
    ...(options.tls_keys && !has(PACKET_CAPTURE)
      ? ["--tls-keys had no effect: no input is a packet capture."]
      : []),
    ...(options.map_sha256 && !has(JSON_LOG)
      ? ["--map had no effect: no input is a log of JSON lines."]
      : []),
    ...judge.participants.flatMap(({ contract, matched }) =>
      contract.isPlugin && matched === 0
        ? `The plug-in ${contract.name} recognised nothing in the inputs, so none of its clauses was judged.`
        : [],
    ),
    ...inputs.flatMap(joinedNote),
    ...(judge.recorders.all().some(({ dropsDeleteBodies }) => dropsDeleteBodies) ? [MITMPROXY_HINT] : []),
    ...(judge.recorders.all().some(({ habits }) => habits.has("absent-file")) ? [ATTACHMENTS_HINT] : []),
    ...(judge.recorders.all().some(({ lacksOrder }) => lacksOrder) ? [DURATIONS_HINT] : []),
    ...judge.participants.flatMap(({ contract: { keys }, audit, matched }) =>
      matched > 0 && keys?.areUnused(audit.state) ? keys.unusedNote : [],
    ),
  ];
}

function scopeOf({ judge }: Reading): ReportScope {
  const ambiguities = judge.participants.flatMap(({ contract, audit, matched }) =>
    matched > 0 ? (contract.ambiguitiesIn?.(audit.settings) ?? []) : [],
  );
  return { ...judge.extent.describe(), ...(ambiguities.length > 0 && { ambiguities }) };
}

export async function runAudit(job: Job): Promise<FullReport> {
  const { contracts, settings, options, inputs, onProgress } = job;
  const [crypto, scratch] = [await loadProvider(options.engine), new Scratch(job.room)];
  const read = (narrowing?: Narrowing): Promise<Reading> =>
    readAndJudge({ contracts, settings, crypto, scratch, options, narrowing }, inputs, onProgress);
  try {
    if (!options.callers) return await reportOn(job, await read());
    const { Narrowing } = await import("./narrowing.js");
    const narrowing = new Narrowing(options.callers, (await read()).judge.participants);
    return narrowing.apply(await reportOn(job, await read(narrowing)));
  } finally {
    scratch.close();
  }
}

async function reportOn(job: Job, reading: Reading): Promise<FullReport> {
  const { options, about } = job;
  const isJudged = ({ party }: { readonly party: string }): boolean => party === (options.party ?? party);
  const { judge, inputs } = reading;

  for (const [name, count] of inputs.flatMap(({ counts = {} }) => Object.entries(counts)))
    judge.ledger.count(name, count);
  const weighed = judge.ledger.close();
  const [causes, setAside] = [weighed.causes.filter(isJudged), weighed.setAside.filter(isJudged)];
  const excerpts = new Excerpts(causes);
  await fetchExcerpts(judge, job.inputs, excerpts);
  const findings = causes.map((cause) => {
    const finding = present(
      cause,
      (citation) => evidenceFor(citation, inputs),
      excerpts.marksOf(cause),
      job.skipsDiagnosis ? undefined : cause.first.breach.diagnose?.(),
    );
    const timeline = excerpts.timelineOf(cause);
    const step = judge.ledger.stepAt(cause.first.at);
    return { ...finding, ...(step && { step }), ...(timeline && { timeline }) };
  });
  await confirmFailures(causes, findings);

  const involved = judge.participants.filter(({ matched }) => matched > 0).map(({ contract }) => contract);
  const clauses = clausesOf(involved)
    .filter(hasVerdict)
    .sort((a, b) => compare(a.id, b.id));
  const rows = clauses
    .flatMap((clause) =>
      partiesOf(clause).map((each) => clauseResult(clause, each, judge.ledger.tallyOf(clause, each))),
    )
    .filter(isJudged);
  const shortfalls = shortfallsOf({ ...reading, clauses, rows, causes, setAside });
  const unchecked = shortfalls.find(({ name }) => name === "unchecked-signatures")?.clauses;

  return {
    format: "wireproof.report/1",
    outcome: outcomeOf(findings, shortfalls),
    insufficient: shortfalls.map(({ reason }) => reason),
    shortfalls,
    ...(unchecked && { unchecked_signatures: unchecked }),
    notes: notesOn(reading),
    tool: { name: "wireproof", version: VERSION },
    options,
    ...(about && { about }),
    scope: scopeOf(reading),
    contracts: judge.participants.map(({ contract: { name, title, sha256 }, matched }) => ({
      name,
      title,
      sha256,
      matched,
    })),
    inputs: inputs.map(({ name, sha256, entries, matched, cutShort, lastStart, format, attachments }) => ({
      name,
      sha256,
      ...(format && { format }),
      ...(attachments && { attachments: [...attachments] }),
      exchanges: entries,
      matched,
      cut_short: cutShort,
      ...(lastStart > -Infinity && { last_exchange: new Date(lastStart).toISOString() }),
    })),
    recorders: judge.recorders.all().map((recorder) => {
      const { name, recordings } = inputs[recorder.first.input] as ReadInput;
      return describeRecorder(recorder, name, recordings && recorder.first.recording + 1);
    }),
    agents: judge.agents.close(inputs),
    clauses: rows,
    findings,
    exchanges: excerpts.all(),
    statistics: Object.fromEntries([...judge.ledger.statistics].sort(([a], [b]) => compare(a, b))),
  };
}
