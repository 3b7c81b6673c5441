// The one command that would settle the most: first what keeps the gate from passing, then the most duties.
import type { Report, Shortfall } from "../../reports/report.schema.js";
import type { Gate } from "../../reports/statement.schema.js";
import { groupBy } from "../base/collections.js";
import { counted } from "../base/words.js";
import type { FullReport } from "../core/verdicts.js";
import { dutyKey, judgedFindings } from "./findings.js";
import { openShortfalls } from "./gate/words.js";
import { commandOf, invocationOf, only, type Flags, type Invocation } from "./invocation.js";

export interface NextStep {
  /** What to prepare, and what the command would gain. */
  readonly advice: string;
  readonly commands: readonly string[];
}

/** An undecided duty or an unproven finding, with the flag that would help. */
interface Unsettled {
  readonly flag: string;
  readonly remedy: string;
  readonly isFinding: boolean;
  readonly blocks: boolean;
}

/** Plaza's layouts are the one part of a profile that a command writes. */
const LEARN = "--profile LEARNED";

/** Nobody is asked to vouch twice, or for what they called a sample. */
const SPENT_FLAGS: Record<Report["options"]["coverage"], readonly string[]> = {
  undeclared: [],
  callers: ["--faithful"],
  complete: ["--faithful", "--complete"],
  sampled: ["--faithful", "--complete"],
};

function unsettledIn(report: FullReport, gate: Gate): Unsettled[] {
  const short = new Set(openShortfalls(report, gate).flatMap(({ clauses = [] }) => clauses));
  const unmet = new Set(gate.unmet?.map(({ clause, party }) => dutyKey(clause, party)));
  const ofRows = report.clauses.flatMap(({ id, party, verdict, flag, remedy = "" }) => {
    if (!flag || verdict === "fail") return [];
    const blocks = short.has(id) || unmet.has(dutyKey(id, party));
    return { flag: flag === LEARN ? flag : flag.replace(/ .*/s, ""), remedy, isFinding: false, blocks };
  });
  const ofFindings = judgedFindings(report, gate).flatMap(({ finding, grade, exit }) => {
    const { premises = [] } = finding;
    const flags = premises.map(({ flag }) => flag);
    // One flag must settle every premise, and --complete implies --faithful.
    const flag = flags.includes("--complete") ? "--complete" : flags[0];
    const settles = flags.every((each) => each === flag || (flag === "--complete" && each === "--faithful"));
    if (grade !== "unproven" || !flag || !settles) return [];
    const remedy = premises[0]?.remedy ?? "";
    return { flag, remedy, isFinding: true, blocks: exit > 0 };
  });
  const spent = SPENT_FLAGS[report.options.coverage];
  return [...ofRows, ...ofFindings].filter(({ flag }) => !spent.includes(flag));
}

/** For a file that a command is to write. It is named for the first input, so that no unrelated file has the name. */
function fileFor({ inputs }: Report, stem: string, extension: string): string {
  return `${stem}-${inputs[0]?.sha256.slice(0, 8)}.${extension}`;
}

/** What to prepare in order to settle it, and the flags that the next audit adds. */
function planFor({ flag, remedy }: Unsettled, { flags }: Invocation, report: Report): [string, Flags] {
  const keys = String(flags["--keys"] || "keys.yaml");
  const profile = String(flags["--profile"] || fileFor(report, "profile", "yaml"));
  const plans: Record<string, [string, Flags]> = {
    [LEARN]: ["Save the service's client SDK as sdk.zip, to learn what it signs.", { "--profile": profile }],
    "--keys": [
      flags["--keys"]
        ? `The keys given do not open everything. Add any other agents' to ${keys}.`
        : `Put the agents' keys in ${keys}.`,
      { "--keys": keys },
    ],
    "--profile": [`${remedy} Save the profile as ${profile}.`, { "--profile": profile }],
    "--at": [`${remedy} Put it in place of TIME.`, { "--at": "TIME" }],
    "--faithful": [
      "If the inputs hold all of their callers' requests, unaltered and truly timed, say so.",
      { "--faithful": true },
    ],
    "--complete": [
      "If the inputs hold all of the service's traffic, from an empty start, say so.",
      { "--faithful": false, "--complete": true },
    ],
  };
  return plans[flag] ?? [remedy, { [flag]: true }];
}

/** Where no flag would help, more traffic must, and `explain` says which. */
function explanation({ clauses }: Report, { unmet = [] }: Gate, { flags }: Invocation): NextStep | undefined {
  const open = clauses.filter(({ verdict, counts }) => verdict === "inconclusive" && counts.warned === 0);
  const demanded = clauses.find(
    ({ id, party, verdict, counts }) =>
      verdict !== "fail" &&
      counts.warned === 0 &&
      unmet.some((each) => each.clause === id && each.party === party),
  );
  const alike = [...groupBy(open, ({ reason }) => reason).values()].sort((a, b) => b.length - a.length);
  const row = demanded ?? alike[0]?.[0];
  return (
    row && {
      advice: `${row.remedy ?? "Record traffic that puts the unchecked duties to the test."} This says what one such duty needs:`,
      commands: [commandOf("explain", { inputs: [row.id], flags: only(flags, "--plugin") })],
    }
  );
}

/** The shortfalls that a better recording makes up for. */
const OF_RECORDING: readonly Shortfall["name"][] = [
  "cut-short",
  "unreadable-entries",
  "unrecorded-traffic",
  "damaged-exchanges",
  "damaged-clauses",
  "nothing-accepted",
  "unchecked-signatures",
];

function recording(report: FullReport, gate: Gate, { flags }: Invocation): NextStep | undefined {
  const [busiest] = report.scope?.origins ?? [];
  if (!busiest || !openShortfalls(report, gate).some(({ name }) => OF_RECORDING.includes(name)))
    return undefined;
  const terms = only(
    flags,
    "--plugin",
    "--keys",
    "--profile",
    "--origin",
    "--party",
    "--policy",
    "--baseline",
  );
  const proxy = { "--out": fileFor(report, "again", "jsonl"), "--proxy": busiest.origin, "--audit": true };
  return {
    advice:
      "No flag makes up for this capture. Record again, with the client sent to the address that this prints:",
    commands: [commandOf("record", { inputs: [], flags: { ...proxy, ...terms } })],
  };
}

/** The audit again, with the flag that these share. */
function auditAgain(alike: readonly Unsettled[], given: Invocation, report: Report): NextStep | undefined {
  const [first] = alike;
  if (!first) return undefined;
  const [preparation, added] = planFor(first, given, report);
  const flags = { ...given.flags, ...added };
  const findings = alike.filter(({ isFinding }) => isFinding).length;
  const gain = findings
    ? `settle ${counted(findings, "unproven finding")}`
    : `check more of ${counted(alike.length, "duty", "duties")}`;
  const reading = only(flags, "--tls-keys", "--map", "--plugin", "--keys");
  const learning = { ...given, flags: { ...reading, "--sdk": "sdk.zip", "--out": flags["--profile"] } };
  return {
    advice: [given.toSave ?? [], preparation, `This would ${gain}:`].flat().join(" "),
    commands: [
      ...(first.flag === LEARN ? [commandOf("profile learn", learning)] : []),
      commandOf("audit", { ...given, flags }),
    ],
  };
}

export function nextStep(
  report: FullReport,
  gate: Gate,
  given = invocationOf(report, gate),
): NextStep | undefined {
  // Its shortfall says how to probe again, and no audit of its capture would make up for that.
  if (openShortfalls(report, gate).some(({ name }) => name === "probe-incomplete")) return undefined;
  const blocking = (own: readonly Unsettled[]): number => own.filter(({ blocks }) => blocks).length;
  // Each fact of a profile is a step of its own.
  const groups = groupBy(unsettledIn(report, gate), ({ flag, remedy }) =>
    flag === "--profile" ? remedy : flag,
  );
  const [best = []] = [...groups.values()].sort((a, b) => blocking(b) - blocking(a) || b.length - a.length);
  const again = auditAgain(best, given, report);
  if (blocking(best) > 0) return again;
  const explained = explanation(report, gate, given);
  return recording(report, gate, given) ?? (gate.unmet?.length ? (explained ?? again) : (again ?? explained));
}
