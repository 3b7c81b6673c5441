// Which tests run when. A file's name and folder decide, so that no list has to be kept.
import { readdirSync, statSync } from "node:fs";
import { join, relative, sep } from "node:path";

export const SUITES = ["quick", "slow", "interop"] as const;
export type Suite = (typeof SUITES)[number];

function suiteOf(test: string): Suite {
  if (test.startsWith("test/interop/")) return "interop";
  return test.endsWith(".slow.test.ts") ? "slow" : "quick";
}

function testsAt(path: string): string[] {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) throw new Error(`${path} does not exist`);
  const names = stats.isDirectory() ? readdirSync(path, { recursive: true, encoding: "utf8" }) : [""];
  return names
    .filter((name) => join(path, name).endsWith(".test.ts"))
    .map((name) => relative(".", join(path, name)).replaceAll(sep, "/"))
    .sort();
}

/** A path gives its quick and slow tests or, if it has neither, whatever it holds. */
export function selectTests(paths: string[], suites?: Suite[]): string[] {
  const within = (tests: string[], wanted: Suite[]): string[] =>
    tests.filter((test) => wanted.includes(suiteOf(test)));
  if (paths.length === 0) return within(testsAt("test"), suites ?? ["quick"]);
  const chosen = paths.map(testsAt).flatMap((tests) => {
    const usual = within(tests, suites ?? ["quick", "slow"]);
    return usual.length > 0 || suites ? usual : tests;
  });
  return [...new Set(chosen)];
}
