// Runs the built command, as a user would. `npm test` builds it first.
import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";

export const COMMAND = resolve("dist/wireproof.js");
export const LAWFUL = resolve("fixtures/captures/happiness-lawful.har");
export const FAULTY = resolve("fixtures/captures/happiness-faulty.har");
export const KEYS = resolve("fixtures/captures/happiness-keys.yaml");

export function scratchFolder(t) {
  const folder = mkdtempSync(join(tmpdir(), "wireproof-"));
  t.teardown(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** The environment starts empty, so that neither tap's loader nor the developer's own seed takes part. */
export function wireproof(args: string[], { cwd = ".", env = {}, input = "" } = {}) {
  return spawnSync(process.execPath, [COMMAND, ...args], {
    cwd,
    env,
    input,
    encoding: "utf8",
    maxBuffer: Infinity,
  });
}

export function assertRefused(t, result, message: RegExp) {
  t.equal(result.status, 2, `exits 2 for ${message}`);
  t.equal(result.stdout, "");
  t.match(result.stderr, /^wireproof: [^\n]+\n$/, "one line");
  t.match(result.stderr, message);
}
