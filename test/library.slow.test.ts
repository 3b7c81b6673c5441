// The library's tools, together and in one process.
import t from "tap";
import { Client } from "../fixtures/happiness/client.js";
import { testIdentity } from "../fixtures/happiness/identity.js";
import {
  audit,
  happiness,
  probe,
  recordFetch,
  runVectors,
  serveHappiness,
  servePlaza,
} from "../fixtures/library.js";
import { systemRandom } from "../fixtures/random.js";
import { serve } from "../fixtures/serve.js";

const breaches = ({ findings }) =>
  findings.filter(({ level }) => level !== "advisory").map(({ clause }) => clause);
async function started(t, starting) {
  const service = await starting;
  t.teardown(service.close);
  return service;
}

for (const dialect of ["wrapped", "keyed"]) {
  t.test(`the ${dialect} dialect is lawful, and differs`, async (t) => {
    const { url } = await started(t, serveHappiness({ dialect }));
    const { report, capture } = await probe({ contract: "happiness", url, allowWrites: true, rounds: 0 });
    t.strictSame([breaches(report), report.shortfalls], [[], []]);
    t.match(capture, dialect === "wrapped" ? '\\"entries\\":[{' : '\\"items\\":{\\"');
  });
}

t.test("the probe finds a fault of the relay, and its capture holds no token", async (t) => {
  const { url, accounts, profile } = await started(
    t,
    servePlaza({ faults: ["message-dropped"], dialect: "flat" }),
  );
  const { report, capture } = await probe({
    contract: "plaza",
    url,
    accounts,
    profile,
    allowWrites: true,
    rounds: 0,
  });
  t.equal(report.outcome, "violations");
  t.notMatch(capture, accounts.stranger.token);
});

t.test("a client's calls are recorded and audited, on the service's own clock", async (t) => {
  const faults = ["export-claims-snapshot"];
  const { url, clock } = await started(t, serveHappiness({ faults, now: "2026-10-07T09:30:00Z" }));
  const { fetch, capture } = await recordFetch({ clock });
  const client = new Client({
    identity: testIdentity("ada"),
    fetch,
    clock,
    random: systemRandom,
    tenant: url,
  });
  await client.checkIn();
  clock.advance(8 * 86_400_000);
  await client.checkIn();
  const [{ body }] = await client.export();
  t.strictSame(
    body.items.map(({ meta }) => meta.receipt_week),
    ["2026-10-12", "2026-10-05"],
  );
  t.match(
    breaches(await audit({ inputs: [await capture()], coverage: "callers" })).join(),
    /^happiness\.export\.[\w-]+$/,
  );
});

t.test("the recorder hides a token, and takes no redirected or lost call for answered", async (t) => {
  const moved = (request) =>
    request.url.endsWith("/old")
      ? new Response(null, { status: 307, headers: { location: "/new" } })
      : new Response("new");
  const server = await started(t, serve(moved, 0));
  const { fetch, capture } = await recordFetch();
  const headers = { authorization: "Bearer a-token-of-some-length" };
  t.equal(
    await (await fetch(new Request(`${server.url}/new`, { method: "POST", headers, body: "sent" }))).text(),
    "new",
  );
  t.equal(await (await fetch(`${server.url}/old`)).text(), "new");
  await t.rejects(fetch(server.url, { signal: AbortSignal.abort() }), { name: "AbortError" });
  const { content } = await capture();
  const entries = content
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  t.strictSame(
    entries.map(({ response }) => response.status),
    [200, 0, 0],
  );
  t.equal(entries[0].request.postData.text, "sent");
  t.notMatch(content, "a-token-of-some-length");
});

t.test("another process can set the clock", async (t) => {
  const { url, accounts } = await started(t, servePlaza({ now: "2030-01-01T00:00:00Z" }));
  const put = (body) => fetch(`${url}/_fixture/clock`, { method: "PUT", body });
  const headers = { authorization: `Bearer ${accounts.stranger.token}`, "content-type": "application/json" };
  const status = () =>
    fetch(`${url}/api/agent-connect`, { method: "POST", headers, body: '{"operation":"status"}' });
  t.match(await (await status()).text(), '"commission_expired":false');
  t.match(await (await put(`{"advance_ms": ${91 * 86_400_000}}`)).json(), { now: /^2030-04-02/ });
  t.match(await (await status()).text(), '"commission_expired":true');
  t.match((await put('{"now": "2031-05-05T00:00:00Z"}')).headers.get("date"), "05 May 2031");
  for (const body of ["", "{}", "null", '{"now": "soon"}', '{"now": null}', '{"advance_ms": 1e99}'])
    t.equal((await put(body)).status, 400, body);
});

t.test("vectors run on functions, and a throw is no rejection", async (t) => {
  const address = ({ public_key }) =>
    public_key.length === 64
      ? { output: { address: happiness.address(Buffer.from(public_key, "hex")) } }
      : { reject: "length" };
  const outcome = async (op) => runVectors({ address: op }, { op: ["address"] });
  t.match(await outcome(address), { outcome: "passed", text: /Passed/ });
  t.match(await outcome(async () => ({ output: { address: "agnt1" } })), {
    outcome: "failed",
    summary: { errors: 0 },
  });
  t.match((await outcome(() => JSON.parse("{"))).results[0], {
    status: "error",
    error: /threw: SyntaxError/,
  });
  t.match((await outcome(() => undefined)).results[0], { status: "error", error: /exactly one of/ });
});

t.test("a mistaken option is refused", async (t) => {
  for (const [call, message] of [
    [() => serveHappiness({ fault: ["x"] }), /has no option fault/],
    [() => serveHappiness({ faults: ["x"] }), /no fault named "x"/],
    [() => serveHappiness({ now: "soon" }), /the clock takes a time/],
    [() => servePlaza({ dialect: "keyed" }), /give one of nested, flat, always-200/],
    [() => probe({ contract: "other", url: "http://127.0.0.1" }), /needs a contract/],
    [() => probe({ contract: "plaza", url: "nowhere" }), /url must be a URL/],
  ])
    await t.rejects(call, { code: "usage", message });
});
