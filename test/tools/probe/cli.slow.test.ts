import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import t from "tap";
import { createService } from "../../../fixtures/happiness/service/index.js";
import { serve as serveHandler } from "../../../fixtures/serve.js";
import { assertRefused, COMMAND, KEYS, scratchFolder, wireproof } from "../../cli/run.js";
import { storedIn } from "./support.js";
import { serve } from "../record/proxy-support.js";

/** Not `spawnSync`, because the service answers from this process. */
function startProbe(...args: string[]) {
  const child = spawn(process.execPath, [COMMAND, "probe", "happiness", ...args], { env: {} });
  const result = Promise.all([once(child, "close"), text(child.stdout), text(child.stderr)]).then(
    ([[status], stdout, stderr]) => ({ status, stdout, stderr }),
  );
  return { child, result };
}

const probe = (...args: string[]) => startProbe(...args).result;

async function listen(t, settings = {}, beforeReply = async () => {}) {
  const service = createService(settings);
  const tenant = await serveHandler(async (request) => {
    const reply = await service.tenant(request);
    await beforeReply();
    return reply;
  }, 0);
  const apex = await serveHandler(service.apex, 0);
  t.teardown(() => [tenant, apex].forEach(({ close }) => close()));
  service.settings.handlerOrigin = tenant.url;
  return { service, url: tenant.url, apex: apex.url };
}

t.jobs = 3;

for (const [defects, flag, status] of [
  [[], "--allow-writes", 0],
  [["nonce-unchecked"], "--allow-writes", 1],
  [[], "--timeout=20", 3],
] as const) {
  t.test(`exits ${status}, and so does an audit of its capture, with the same report`, async (t) => {
    const { service, url, apex } = await listen(t, { defects: new Set(defects) });
    const out = scratchFolder(t);
    const probed = await probe(
      url,
      flag,
      "--allow-aggregate",
      "--allow-feedback",
      apex,
      "--out",
      out,
      "--rounds=0",
    );
    t.equal(probed.status, status);
    t.same(storedIn(service), []);
    const capture = join(out, "capture.jsonl");
    t.equal(statSync(capture).mode & 0o777, 0o600);
    const audited = wireproof(["audit", capture, "--format", "json"]);
    t.equal(audited.status, status);
    t.same(JSON.parse(audited.stdout), JSON.parse(readFileSync(join(out, "report.json"), "utf8")));
  });
}

t.test("a race is shrunk to a file, which shows it again and passes once it is mended", async (t) => {
  const { service, url } = await listen(t, { defects: new Set(["nonce-race"]) });
  const out = scratchFolder(t);
  const found = await probe(url, "--allow-writes", "--only", "nonce-race", "--out", out);
  t.match(found, { status: 1, stdout: /probe step +nonce-race/, stderr: /--replay \S+replay-1\.json/ });
  const replay = () => probe(url, "--allow-writes", "--replay", join(out, "replay-1.json"));
  t.equal((await replay()).status, 1);
  service.settings.defects = new Set();
  t.equal((await replay()).status, 0);
});

t.test("--dry-run prints the plan and sends nothing", async (t) => {
  const { url, seen } = await serve(t, (response) => response.end());
  const { status, stdout } = await probe(url, "--allow-writes", "--dry-run");
  t.equal(status, 0);
  t.same(seen, []);
  t.match(stdout, /\n {2}run +Check in, replay/);
  t.match(stdout, /\n {2}not run +Contribute to the public aggregate \(needs --allow-aggregate\)/);
  t.match(stdout, /--allow-feedback APEX_URL would file a test report/);
  t.match(await probe(url, "--dry-run", "--only", "weeks", "--only", "signed-reads"), {
    status: 0,
    stdout: /\[weeks\][^]*\[signed-reads\]/,
  });
});

t.test("Ctrl-C cleans up, and the run does not pass", async (t) => {
  let stopping;
  const { service, url } = await listen(t, {}, async () => {
    if (storedIn(service).length < 3) return;
    stopping ??= new Promise((resolve) => {
      child.stderr.on("data", (chunk) => /Stopping/.test(chunk) && resolve(true));
      child.kill("SIGINT");
    });
    await stopping;
  });
  const { child, result } = startProbe(url, "--allow-writes");
  const { status, stdout } = await result;
  t.equal(status, 3);
  t.match(stdout, /it was interrupted/);
  t.same(storedIn(service), []);
});

t.test("a closed port is named", async (t) => {
  const { url, stop } = await serve(t, () => {});
  stop();
  assertCouldNotProbe(t, await probe(url, "--allow-writes"), /ECONNREFUSED/);
});

function assertCouldNotProbe(t, { status, stdout, stderr }, cause: RegExp) {
  t.same([status, stdout], [2, ""]);
  t.match(stderr, /\nwireproof: could not probe: [^\n]+\n$/);
  t.match(stderr, cause);
}

for (const [name, answer, cause, timeout = "60"] of [
  ["a silent service", () => {}, /no whole reply within 0.2 s/, "0.2"],
  ["a web page", (response) => response.end("<h1>agenthappiness</h1>"), /HTTP 200 without JSON/],
  ["another JSON service", (response) => response.end("{}"), /not Agent Happiness discovery/],
  [
    "a redirect",
    (response) => response.writeHead(308, { location: "/moved" }).end(),
    /no redirect is followed/,
  ],
] as const) {
  t.test(`${name} gets one request and a clear message`, async (t) => {
    const { url, seen } = await serve(t, answer);
    assertCouldNotProbe(t, await probe(url, "--allow-writes", "--timeout", timeout), cause);
    t.ok(seen.length <= 1);
  });
}

t.test("a mistake on the command line is refused before anything is sent", async (t) => {
  const { url, host, seen } = await serve(t, (response) => response.end());
  for (const [args, message] of [
    [[], /URL/],
    [[host], /with its scheme/],
    [[`${url}/v1`], /an origin with no path/],
    [[`http://ada:hunter2@${host}`], /no user name or password\n/],
    [[url, "--max-requests", "0"], /above 0/],
    [[url, "--replay", "absent.json"], /absent\.json/],
    [[url, "--party", "client"], /the probe itself/],
    [[url, "--keys", KEYS, "--allow-aggregate"], /--keys rules out/],
    [[url, "--profile", "absent.yaml"], /absent\.yaml/],
  ] as const)
    assertRefused(t, await probe(...args), message);
  t.same(seen, []);
});

t.test("an earlier run's files yield only to --overwrite and a usable service", async (t) => {
  const out = scratchFolder(t);
  for (const name of ["capture.jsonl", "report.json"]) writeFileSync(join(out, name), "earlier");
  const files = () => readdirSync(out).map((name) => readFileSync(join(out, name), "utf8"));
  const wrong = await serve(t, (response) => response.end("{}"));
  assertRefused(t, await probe(wrong.url, "--out", out), /capture\.jsonl: already exists.*--overwrite/);
  t.same(wrong.seen, []);
  assertCouldNotProbe(t, await probe(wrong.url, "--out", out, "--overwrite"), /not Agent Happiness/);
  t.same(files(), ["earlier", "earlier"]);
  t.equal((await probe((await listen(t)).url, "--out", out, "--overwrite")).status, 3);
  t.notOk(files().includes("earlier"));
});

t.test("the next step says how to save a capture, if the probe saved none", async (t) => {
  const out = scratchFolder(t);
  const nextStep = async (...flags: string[]) => {
    const { stdout } = await probe((await listen(t)).url, "--allow-writes", "--rounds=0", ...flags);
    return stdout.slice(stdout.indexOf("Next: ")).replace(/\s+/g, " ");
  };
  t.match(await nextStep(), /^Next: This probe saved no capture.* --out DIR\..* audit DIR\/capture\.jsonl /);
  const saved = await nextStep("--out", out);
  t.notMatch(saved, "DIR");
  t.match(saved, `audit ${join(out, "capture.jsonl")} `);
});
