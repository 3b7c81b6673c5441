import { execFile } from "node:child_process";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import t from "tap";
import { Needles } from "../../../verifier/contracts/common/reading/needles.js";
import { ENDPOINT, SDK_DOWNLOAD } from "../../../fixtures/plaza/contract.js";
import { Relay } from "../../../fixtures/plaza/relay/index.js";
import { serve } from "../../../fixtures/serve.js";
import { REPLY_BYTES } from "../../../verifier/tools/probe/bounds.js";
import { assertRefused, COMMAND, scratchFolder } from "../../cli/run.js";

const PROFILE = ["--profile", resolve("fixtures/plaza/profile.yaml")];
const LOCK = /first acceptance, which locks the friendship to ciphertext for good/;

/** The relay runs in this process, so the command must not block it. */
async function served(t, front?: (request: Request) => Response | undefined) {
  const [relay, cwd, seen] = [new Relay(), scratchFolder(t), [] as Request[]];
  const server = await serve((request) => (seen.push(request), front?.(request) ?? relay.fetch(request)), 0);
  t.teardown(server.close);
  const save = (accounts) => writeFileSync(join(cwd, "accounts.json"), JSON.stringify(accounts));
  save(relay.accounts);
  const run = (...args) =>
    new Promise((done) => {
      execFile(process.execPath, [COMMAND, ...args], { cwd, env: {} }, (error, stdout, stderr) =>
        done({ status: error?.code ?? 0, stdout, stderr }),
      );
    });
  const probe = (...args) =>
    run("probe", "plaza", server.url + ENDPOINT, "--accounts", "accounts.json", ...args);
  return { accounts: relay.accounts, cwd, seen, save, run, probe };
}

// The first waits for two real expiries, and the others run meanwhile.
t.jobs = 2;

t.test("a whole probe exits 0, and keeps a capture that audits alike and holds no secret", async (t) => {
  const { accounts, cwd, run, probe } = await served(t);
  const probed = await probe(...PROFILE, "--allow-writes", "--out", "first");
  t.has(probed, { status: 0 });
  t.match(probed.stderr, "Left on the service: the friendship's lock");
  t.has(await run("audit", "first/capture.jsonl", ...PROFILE, "--out", "again"), { status: 0 });

  const read = (...path) => readFileSync(join(cwd, ...path), "utf8");
  const [first, again] = ["first", "again"].map((folder) => JSON.parse(read(folder, "report.json")));
  for (const part of ["outcome", "clauses", "findings", "notes"])
    t.strictSame(again[part], first[part], part);

  const written = [
    probed.stdout,
    probed.stderr,
    ...readdirSync(join(cwd, "first")).map((name) => read("first", name)),
  ];
  for (const { token } of [...accounts.visitors, accounts.stranger]) t.notOk(written.join().includes(token));
  const bodies = read("first", "capture.jsonl")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line).request.postData?.text);
  const decoy = new Needles(() => [[["wireproof probe: not a real key."], "the decoy"]]);
  const privateMembers = [...bodies.join().matchAll(/"d":"(anon\w*)"/g)].map(([, d]) => decoy.find(d!));
  t.strictSame(privateMembers, ["the decoy", "the decoy"]);
  t.match(probed.stderr, "Bytes under a signature stay");
});

t.test("without --allow-writes it warns of the lock, and exits 3", async (t) => {
  const { probe } = await served(t);
  const { status, stdout } = await probe(...PROFILE);
  t.equal(status, 3);
  t.match(stdout.replace(/\s+/g, " "), LOCK);
});

t.test("a dry run, or a profile without layouts, sends nothing", async (t) => {
  const { probe, seen } = await served(t);
  t.match(await probe(...PROFILE, "--allow-writes", "--dry-run"), { status: 0, stdout: LOCK });
  assertRefused(t, await probe("--allow-writes"), /--profile gives none for key_proof, offer/);
  t.strictSame(seen, []);
});

t.test("a token that the relay does not know is named by its place", async (t) => {
  const { accounts, save, probe } = await served(t);
  const [one, other] = accounts.visitors;
  save({ ...accounts, visitors: [one, { ...other, token: "stale-secret" }] });
  const { status, stderr } = await probe(...PROFILE, "--allow-writes");
  t.equal(status, 2);
  t.match(stderr, /HTTP 401, UNAUTHENTICATED; check .* the token of visitor 2/);
  t.notMatch(stderr, "stale-secret");
});

t.test("a download past the size limit costs only its own step", async (t) => {
  const { probe } = await served(t, ({ url }) =>
    url.endsWith(SDK_DOWNLOAD) ? new Response(Buffer.alloc(REPLY_BYTES + 1)) : undefined,
  );
  const { stdout } = await probe(...PROFILE);
  t.match(stdout, "Not run: Fetch the downloads");
  t.notMatch(stdout, "stopped early");
});
