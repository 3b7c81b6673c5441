// JUnit XML as Jenkins, GitLab and GitHub's reporters read it. It knows nothing of what was tested.
import { inertMarkup } from "../base/inert.js";

export interface JunitCase {
  name: string;
  /** A case with no problem passed. */
  problem?: { kind: "failure" | "error" | "skipped"; message: string; details?: readonly string[] };
}

export interface JunitSuite {
  name: string;
  cases: readonly JunitCase[];
  /** Lines for the reader that belong to no one case. */
  notes?: readonly string[];
}

function escapeLines(lines: readonly string[]): string {
  return lines.map(inertMarkup).join("\n");
}

function countOf(kind: string, cases: readonly JunitCase[]): number {
  return cases.filter(({ problem }) => problem?.kind === kind).length;
}

/** All that the schema of Jenkins's xUnit plug-in allows on the root. */
function counts(cases: readonly JunitCase[]): string {
  return `tests="${cases.length}" failures="${countOf("failure", cases)}" errors="${countOf("error", cases)}"`;
}

function caseLines(suite: string, { name, problem }: JunitCase): string[] {
  const open = `    <testcase classname="${inertMarkup(suite)}" name="${inertMarkup(name)}"`;
  if (!problem) return [`${open}/>`];
  const { kind, message, details = [] } = problem;
  return [
    `${open}>`,
    `      <${kind} message="${inertMarkup(message)}">${escapeLines(details)}</${kind}>`,
    "    </testcase>",
  ];
}

function suiteLines({ name, cases, notes = [] }: JunitSuite): string[] {
  return [
    `  <testsuite name="${inertMarkup(name)}" ${counts(cases)} skipped="${countOf("skipped", cases)}">`,
    ...cases.flatMap((testCase) => caseLines(name, testCase)),
    ...(notes.length ? [`    <system-out>${escapeLines(notes)}</system-out>`] : []),
    "  </testsuite>",
  ];
}

/** Holds no times, so that the same results give the same bytes. */
export function toJunit(name: string, suites: readonly JunitSuite[]): string {
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    `<testsuites name="${inertMarkup(name)}" ${counts(suites.flatMap(({ cases }) => cases))}>`,
    ...suites.flatMap(suiteLines),
    "</testsuites>\n",
  ].join("\n");
}
