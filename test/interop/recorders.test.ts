// One conversation passes Chromium, mitmproxy, nginx and tcpdump on its way to the reference service, and each records it.
// Needs those four, nginx's Lua module, tshark, and the right to capture on the loopback interface.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { openSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { setTimeout } from "node:timers/promises";
import t from "tap";
import { systemClock } from "../../fixtures/clock.js";
import { Client } from "../../fixtures/happiness/client.js";
import { testIdentity } from "../../fixtures/happiness/identity.js";
import { systemRandom } from "../../fixtures/random.js";
import { launchChromium } from "../../scripts/browser.js";
import { audit } from "../../verifier/audit.js";
import { scratchFolder } from "../cli/run.js";
import { send, serve, start } from "../tools/record/proxy-support.js";

const folder = scratchFolder(t);
const file = (name) => join(folder, name);
const env = { PATH: `${process.env.PATH}:/usr/sbin`, HOME: folder, PYTHONUNBUFFERED: "1" };
const identity = testIdentity("recorded four times");
const LAST_PATH = "/the-end";

async function until(what, isSo) {
  for (let tries = 0; !isSo(); tries++) {
    if (tries === 400) throw new Error(`gave up waiting for ${what}`);
    await setTimeout(50);
  }
}

/** For programs that say on standard error when they are ready. Returns the way to stop it. */
async function run([program, ...args], ready, stdout = "ignore") {
  const child = spawn(program, args, { env, stdio: ["ignore", stdout, "pipe"] });
  t.teardown(() => child.kill());
  const closed = once(child, "close");
  let said = "";
  child.stderr.on("data", (chunk) => (said += chunk));
  await until(program, () => ready.test(said) || child.exitCode !== null);
  if (!ready.test(said)) throw new Error(`${program} ended early: ${said}`);
  return () => (child.kill("SIGINT"), closed);
}

async function startNginx(target, more = "") {
  const { host, stop } = await serve(t, () => {});
  stop();
  // The lines that the shipped file tells a user to add.
  const asTold = readFileSync("maps/nginx.conf", "utf8")
    .match(/(?<=^# {5}).*/gm)
    .join("\n");
  const temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(
    (kind) => `${kind}_temp_path ${file(kind)};`,
  );
  writeFileSync(
    file("nginx.conf"),
    `include /etc/nginx/modules-enabled/*.conf; daemon off; master_process off; pid ${file("pid")}; error_log stderr notice; events {}
    http { access_log off; ${temporary.join(" ")} include ${resolve("maps/nginx.conf")};
      server { listen ${host}; ${asTold.replace(/\/var\S+/, file("nginx.jsonl"))} ${more} location / { proxy_pass ${target}; } } }`,
  );
  return {
    url: `http://${host}`,
    stop: await run(["nginx", "-e", "stderr", "-c", file("nginx.conf")], /getrlimit/),
  };
}

async function converse(tenant) {
  const browser = await launchChromium();
  t.teardown(() => browser.close());
  const context = await browser.newContext({ recordHar: { path: file("playwright.zip") } });
  const page = await context.newPage();
  await page.goto(`${tenant}/api/health`);
  const inPage = `async ([url, { method, headers, body }]) => {
    const reply = await fetch(url, { method, headers, body });
    return [await reply.text(), { status: reply.status, headers: [...reply.headers] }];
  }`;
  const fetch = async (...call) =>
    new Response(...(await page.evaluate(`(${inPage})(${JSON.stringify(call)})`)));
  const client = new Client({ identity, fetch, clock: systemClock, random: systemRandom, tenant });
  const { id } = await client.checkIn({ self_assessment: "Grüße 🙂" });
  await client.setConsent(true);
  await client.contribute();
  await client.list(1);
  // The one fault: the service refuses a body that the signature does not cover.
  const signed = client.sign("POST", "/api/checkins", { body: client.seal(client.draft()) });
  await client.deliver({ ...signed, body: JSON.stringify(client.seal(client.draft())) });
  await client.delete(id);
  await client.export();
  await client.deleteAll();
  await client.list();
  await context.close();
}

t.test("tcpdump, mitmproxy, Playwright and nginx give the same verdicts", async (t) => {
  const { address } = await start(t, [process.execPath, "dist/wireproof-fixture.js", "happiness"]);
  const capturing = [
    "tcpdump",
    "-i",
    "lo",
    "-n",
    "-U",
    "--immediate-mode",
    "-B",
    "16384",
    "-w",
    "-",
    `host 127.0.0.1 and tcp port ${new URL(address).port}`,
  ];
  const stopTcpdump = await run(capturing, /listening on/, openSync(file("tcpdump.pcap"), "w"));
  const nginx = await startNginx(address);
  const proxying = [
    "--mode",
    `reverse:${nginx.url}`,
    "--listen-host",
    "127.0.0.1",
    "-p",
    "0",
    "-w",
    file("mitmproxy.flows"),
  ];
  const mitmproxy = await start(
    t,
    [process.env.MITMDUMP ?? "mitmdump", ...proxying],
    /(?<=listening at )[\d.]+:\d+/,
    env,
  );
  await converse(`http://${mitmproxy.address}`);
  await mitmproxy.stop();
  await nginx.stop();
  await send(address + LAST_PATH);
  await until("the last packet", () =>
    readFileSync(file("tcpdump.pcap"), "latin1").split(LAST_PATH)[1]?.includes("HTTP/1.1 404"),
  );
  await stopTcpdump();

  const verdictsOf = async (name) => {
    const map = name.startsWith("nginx") ? "nginx" : undefined;
    const report = await audit({ inputs: [file(name)], map, seed: identity.seed.toString("base64") });
    return {
      shortfalls: report.shortfalls,
      findings: report.findings.map(({ party, level, clause }) => `${party} ${level} ${clause}`),
      rows: report.clauses.map(({ id, party, verdict }) => `${id} ${party} ${verdict}`),
    };
  };
  const onTheWire = await verdictsOf("tcpdump.pcap");
  t.strictSame(onTheWire.shortfalls, []);
  t.match(
    onTheWire.findings.filter((each) => each.includes("violation")).join(),
    /^client violation \S*signature\S*$/,
  );
  t.ok(onTheWire.rows.filter((row) => row.endsWith(" pass")).length > 30);
  for (const name of ["nginx.jsonl", "mitmproxy.flows", "playwright.zip"])
    t.strictSame(await verdictsOf(name), onTheWire, name);
});

t.test("nginx logs the client's method after it has turned to an error page", async (t) => {
  const { host, stop } = await serve(t, () => {});
  stop();
  const nginx = await startNginx(
    `http://${host}`,
    "error_page 502 /sorry; location = /sorry { return 200 sorry; }",
  );
  await (await fetch(`${nginx.url}/api/agent-connect`, { method: "POST", body: "{}" })).text();
  await nginx.stop();
  t.has(JSON.parse(readFileSync(file("nginx.jsonl"), "utf8").trim().split("\n").at(-1)), {
    method: "POST",
    status: "502",
  });
});
