import { writeFileSync } from "node:fs";
import { join } from "node:path";
import t from "tap";
import { FAULTS } from "../../fixtures/faults.js";
import { assertRefused, LAWFUL, scratchFolder } from "./run.js";
import { wireproof } from "./warm.js";

const cwd = scratchFolder(t);

function saved(content: string | Buffer, name = "contract.json"): string {
  writeFileSync(join(cwd, name), content);
  return join(cwd, name);
}

t.test("another edition is drift, shown as inert text", async (t) => {
  const file = saved(JSON.stringify({ v: "agenthappiness.privacy:v1", "\x1b[2J": 1 }));
  const { status, stdout } = wireproof(["contract", "check", file]);
  t.equal(status, 1);
  t.match(stdout, /^DRIFT {2}Agent Happiness[^]*^CHANGED {2}\/v$[^]*^APPEARED {2}\/\\u001b\[2J$/m);
  const json = JSON.parse(wireproof(["contract", "check", file, "--format", "json"]).stdout);
  t.match(json, { contract: "happiness", drifted: true });
  t.ok(json.clauses.includes("happiness.auth.required"));

  t.match(wireproof(["explain", "happiness.auth.required", "--contract", file]).stdout, /GONE/);
  assertRefused(t, wireproof(["explain", "plaza.ack", "--contract", file]), /has no clause plaza\.ack/);
  assertRefused(t, wireproof(["explain", "--contract", file]), /name one/);
});

t.test("a file that is no contract is refused", async (t) => {
  for (const [content, message] of [
    ['{"data":{"section":"client_rules"}}', /is neither Agent Happiness v0 nor Agent Plaza/],
    ["<html>", /is not JSON/],
    ["", /is empty/],
    [Buffer.from("\ufeff{}", "utf16le"), /save it as UTF-8/],
  ] as const)
    assertRefused(t, wireproof(["contract", "check", saved(content)]), message);
});

t.test("an audit warns, and fails only if a policy raises the warning", async (t) => {
  const { content } = await FAULTS.find(({ name }) => name === "another-edition")!.faulty();
  const capture = saved(content, "capture.har");
  const { status, stdout } = wireproof(["audit", capture, LAWFUL]);
  t.equal(status, 0);
  t.match(stdout, /WARNING +server +happiness\.discovery\.edition[^]*wireproof\s+contract\s+check/);

  const policy = saved("raise: {warnings: [happiness.discovery.edition]}", "policy.yaml");
  t.equal(wireproof(["audit", capture, LAWFUL, "--policy", policy]).status, 1);
  const lawful = wireproof(["audit", LAWFUL, "--policy", policy, "--format", "json"]);
  t.equal(lawful.status, 0);
  t.match(JSON.parse(lawful.stdout).statistics, { served_contracts_not_compared: 1 });
});
