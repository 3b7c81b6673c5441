// JUnit XML as Jenkins, GitLab and GitHub's reporters read it. It knows nothing of what was tested.
import { inert } from "./inert.js";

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

const ENTITIES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;" };

/** `inert` spells out every character that XML 1.0 forbids. */
function escape(text: string): string {
  return inert(text).replace(/[&<>"]/g, (character) => ENTITIES[character] ?? "");
}

function escapeLines(lines: readonly string[]): string {
  return lines.map(escape).join("\n");
}

function counts(cases: readonly JunitCase[]): string {
  const of = (kind: string): number => cases.filter(({ problem }) => problem?.kind === kind).length;
  return `tests="${cases.length}" failures="${of("failure")}" errors="${of("error")}" skipped="${of("skipped")}"`;
}

function caseLines(suite: string, { name, problem }: JunitCase): string[] {
  const open = `    <testcase classname="${escape(suite)}" name="${escape(name)}"`;
  if (!problem) return [`${open}/>`];
  const { kind, message, details = [] } = problem;
  return [
    `${open}>`,
    `      <${kind} message="${escape(message)}">${escapeLines(details)}</${kind}>`,
    "    </testcase>",
  ];
}

function suiteLines({ name, cases, notes = [] }: JunitSuite): string[] {
  return [
    `  <testsuite name="${escape(name)}" ${counts(cases)}>`,
    ...cases.flatMap((testCase) => caseLines(name, testCase)),
    ...(notes.length ? [`    <system-out>${escapeLines(notes)}</system-out>`] : []),
    "  </testsuite>",
  ];
}

/** Holds no times, so that the same results give the same bytes. */
export function toJunit(name: string, suites: readonly JunitSuite[]): string {
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    `<testsuites name="${escape(name)}" ${counts(suites.flatMap(({ cases }) => cases))}>`,
    ...suites.flatMap(suiteLines),
    "</testsuites>\n",
  ].join("\n");
}
