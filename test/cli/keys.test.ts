import { existsSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import t from "tap";
import { parse } from "yaml";
import { assertRefused, KEYS, LAWFUL, scratchFolder } from "./run.js";
import { wireproof } from "./warm.js";

const [seed] = parse(readFileSync(KEYS, "utf8")).seeds;

t.test("keygen writes a private key, and overwrites neither half of a pair", async (t) => {
  const cwd = scratchFolder(t);
  const keygen = () => wireproof(["keygen", "--out", "keys/a.pem"], { cwd });
  const path = join(cwd, "keys/a.pem");
  t.equal(keygen().status, 0);
  t.equal(statSync(path).mode & 0o777, 0o600);

  const key = readFileSync(path, "utf8");
  assertRefused(t, keygen(), /a\.pem: already exists/);
  t.equal(readFileSync(path, "utf8"), key);

  rmSync(path);
  assertRefused(t, keygen(), /a\.pub\.pem: already exists/);
  t.notOk(existsSync(path), "no private key is left beside another pair's public key");
});

t.test(
  "keys derive gives the same file by each route, without the seed, and audit decrypts with it",
  async (t) => {
    const cwd = scratchFolder(t);
    const { stdout } = wireproof(["keys", "derive"], { env: { AGENT_HAPPINESS_SEED_B64: seed } });
    t.notMatch(stdout, seed);

    wireproof(["keys", "derive", "--out", "keys.yaml"], { cwd, input: `\ufeff${seed}\r\n` });
    t.equal(readFileSync(join(cwd, "keys.yaml"), "utf8"), stdout);
    t.equal(statSync(join(cwd, "keys.yaml")).mode & 0o777, 0o600);

    const passes = (...flags) =>
      JSON.parse(wireproof(["audit", LAWFUL, "--format", "json", ...flags], { cwd }).stdout).clauses.filter(
        ({ verdict }) => verdict === "pass",
      ).length;
    t.ok(passes("--keys", "keys.yaml") > passes());
  },
);

t.test("an error hides a secret that was given as a path, and shows a file's name", async (t) => {
  const bytes = Buffer.from(seed, "base64");
  const errorFor = (path) => wireproof(["audit", LAWFUL, `--keys=${path}`]).stderr;
  for (const secret of [bytes.toString("hex"), "q7Lm_X2vT9-bR4cWz8KpN1dYe6HsA3fJu5GiO0tMnVw"])
    t.match(errorFor(secret), "wireproof: [a key, hidden]: no such file");
  t.notMatch(errorFor("-----BEGIN PRIVATE KEY-----\nMC4CAQhush\n-----END PRIVATE KEY-----"), "hush");
  t.notMatch(errorFor("https://me:hush@files.example/keys"), "hush");
  for (const name of [`${bytes.toString("hex")}.yaml`, "keys-of-the-staging-gateway-2026-12-30-late"])
    t.match(errorFor(name), name);
});

t.test("a seed is never taken from an argument, nor repeated in an error", async (t) => {
  const cases: [string[], string, RegExp][] = [
    [["keys", "derive", seed], "", /takes no argument/],
    [["keys", "derive", `--seed=${seed}`], "", /unknown option/],
    [["audit", LAWFUL, "--keys", seed], "", /a key, hidden/],
    [["keys", "derive"], "", /no seed was given/],
    [["keys", "derive"], seed.slice(0, 40), /standard input/],
  ];
  for (const [args, input, message] of cases) {
    const result = wireproof(args, { input });
    assertRefused(t, result, message);
    t.notMatch(result.stderr, seed.slice(0, 20));
  }
});
