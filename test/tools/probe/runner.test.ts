import t from "tap";
import { CLEAN_UP_BOUNDS, DEFAULT_BOUNDS, REPLY_BYTES } from "../../../verifier/tools/probe/bounds.js";
import { runPlan } from "../../../verifier/tools/probe/run.js";
import { waitAskedBy } from "../../../verifier/tools/probe/waits.js";
import { serve } from "../record/proxy-support.js";

const get = (url) => ({ method: "GET", url });
const ok = (response) => response.end("{}");

/** Runs a plan of one step, which owes the server a DELETE. */
function visit({ url }, run, { bounds = {}, ...options } = {}) {
  const step = {
    title: "Step",
    async run(prober) {
      prober.undo("a thing", async () => (await prober.send({ method: "DELETE", url })).reply.status === 200);
      await run(prober);
    },
  };
  return runPlan(
    { contract: "test", origins: [url], steps: [step] },
    { bounds: { ...DEFAULT_BOUNDS, ...bounds }, ...options },
  );
}

const methodsAt = ({ seen }) => seen.map(({ method }) => method);

t.test("a redirect is not followed, and is a shortfall", async (t) => {
  const elsewhere = await serve(t, ok);
  const server = await serve(t, (response, { method }) =>
    method === "GET" ? response.writeHead(307, { location: elsewhere.url }).end() : ok(response),
  );
  const { shortfalls } = await visit(server, (prober) => prober.send(get(server.url)));
  t.same(elsewhere.seen, []);
  t.match(shortfalls, [/never followed.*307 for GET \//]);
});

t.test("an origin outside the plan is not contacted", async (t) => {
  const [server, elsewhere] = [await serve(t, ok), await serve(t, ok)];
  const { shortfalls } = await visit(server, (prober) => prober.send(get(elsewhere.url)));
  t.same(elsewhere.seen, []);
  t.match(shortfalls, [/which you did not name/]);
});

t.test("the wait that a reply asks for", async (t) => {
  const wait = (status, headers = {}, body = {}, attempt = 1) =>
    waitAskedBy(
      { status, headers: new Map(Object.entries(headers)), body: { text: JSON.stringify(body) } } as never,
      attempt,
    );
  t.equal(wait(429, { "retry-after": "7" }), 7000);
  t.equal(
    wait(429, { "retry-after": "Wed, 07 Oct 2026 09:30:09 GMT", date: "Wed, 07 Oct 2026 09:30:00 GMT" }),
    9000,
  );
  const date = "Wed, 07 Oct 2026 09:30:00 GMT";
  process.env.TZ = "Pacific/Auckland";
  for (const value of [
    "Wednesday, 07-Oct-26 09:30:09 GMT",
    "Wed Oct  7 09:30:09 2026",
    "9, 9",
    "2,9",
    "Wed, 07 Oct 2026 09:30:09 GMT, 3",
    "3, Wed, 07 Oct 2026 09:30:04 GMT, Wed Oct  7 09:30:09 2026",
  ])
    t.equal(wait(429, { "retry-after": value, date }), 9000, value);
  t.equal(wait(429, { "retry-after": "Wed Oct  7 09:30:09 2026", date: `${date}, ${date}` }), 9000);
  t.ok(wait(429, { "retry-after": "Thursday, 07-Oct-60 09:30:09 GMT", date }) > 1e12, "2060");
  t.equal(wait(429, { "retry-after": "Sunday, 06-Nov-94 08:49:37 GMT", date }), 125, "1994");
  t.equal(wait(429, { "retry-after": "soon" }, {}, 3), 500);
  t.equal(wait(503, {}, { error: { retryable: true } }), 125);
  const waits = Array.from({ length: DEFAULT_BOUNDS.attempts - 1 }, (_, n) =>
    wait(503, { "retry-after": "0" }, {}, n + 1),
  );
  t.ok(waits.reduce((sum, each) => sum + each) > 12_000, "together they outlast a lease");
  t.equal(wait(503, { "retry-after": "1" }), 1000);
  t.equal(wait(503, {}, { error: { retryable: false } }), undefined);
  t.equal(wait(500, { "retry-after": "1" }), undefined);
});

t.test("a 429 is waited out, and the request is made anew", async (t) => {
  const server = await serve(t, (response) =>
    server.seen.length === 1 ? response.writeHead(429, { "retry-after": "0.2" }).end() : ok(response),
  );
  let made = 0;
  const { shortfalls, entries } = await visit(server, (prober) =>
    prober.send(() => get(`${server.url}/${++made}`)),
  );
  t.same(shortfalls, []);
  t.same(
    server.seen.map(({ url }) => url),
    ["/1", "/2", "/"],
  );
  const [refused, retried] = entries.map(({ startedDateTime }) => Date.parse(startedDateTime));
  t.ok(retried - refused >= 190, "a lower bound, which no slow machine can break");
});

t.test("attempts are bounded", async (t) => {
  const server = await serve(t, (response, { method }) =>
    method === "GET" ? response.writeHead(503, { "retry-after": "0" }).end() : ok(response),
  );
  const { shortfalls } = await visit(server, (prober) => prober.send(get(server.url)), {
    bounds: { attempts: 3 },
  });
  t.same(methodsAt(server), ["GET", "GET", "GET", "DELETE"]);
  t.match(shortfalls, [/still answered 503 after 3 attempts/]);
});

t.test("after a pause beyond the bounds, each clean-up request is tried once", async (t) => {
  const server = await serve(t, (response, { method }) =>
    method === "DELETE" ? ok(response) : response.writeHead(429, { "retry-after": "3600" }).end(),
  );
  const { shortfalls } = await visit(server, (prober) => {
    prober.undo("a limited thing", async () =>
      Boolean(await prober.send({ method: "PUT", url: server.url })),
    );
    return prober.send(get(server.url));
  });
  t.same(methodsAt(server), ["GET", "PUT", "DELETE"]);
  t.match(shortfalls, { 0: /pause beyond the limit of 300 s/, 1: /could not delete a limited/, length: 2 });
});

t.test("requests and time are bounded, and the clean-up still runs", async (t) => {
  for (const [bounds, limit] of [
    [{ requests: 3 }, /limit of 3 requests/],
    [{ seconds: 0.05 }, /limit of 0.05 s/],
  ] as const) {
    const server = await serve(t, ok);
    const { shortfalls } = await visit(
      server,
      async (prober) => {
        for (;;) await prober.send(get(server.url));
      },
      { bounds },
    );
    t.match(shortfalls, { 0: limit, length: 1 });
    t.equal(methodsAt(server).at(-1), "DELETE");
    if ("requests" in bounds) t.equal(server.seen.length, 4);
  }
});

t.test("the clean-up is bounded too", async (t) => {
  const server = await serve(t, ok);
  const { shortfalls } = await visit(server, async (prober) => {
    prober.undo("an endless thing", async () => {
      for (;;) await prober.send(get(server.url));
    });
  });
  t.equal(server.seen.length, CLEAN_UP_BOUNDS.requests);
  t.match(shortfalls, [/could not delete an endless thing/, /could not delete a thing/]);
});

t.test("a reply that is too large, or never ends, stops the plan", async (t) => {
  for (const [answer, replySeconds, cause] of [
    [(response) => response.end(Buffer.alloc(REPLY_BYTES + 1)), 60, /the reply is over 4194304 bytes/],
    [(response) => response.write("{"), 0.1, /no whole reply within 0.1 s/],
  ] as const) {
    const server = await serve(t, (response, { method }) =>
      method === "GET" ? answer(response) : ok(response),
    );
    const { shortfalls, entries } = await visit(server, (prober) => prober.send(get(server.url)), {
      bounds: { replySeconds },
    });
    t.match(shortfalls[0], cause);
    t.equal(entries[0].response.status, 0, "recorded as unanswered");
  }
});

t.test("a pause keeps to the time bound, and yields to an interrupt", async (t) => {
  const server = await serve(t, ok);
  t.same((await visit(server, (prober) => prober.pause(5))).shortfalls, []);
  t.match((await visit(server, (prober) => prober.pause(301_000))).shortfalls, [
    /a wait of 301 s would pass its limit/,
  ]);
  const interrupt = AbortSignal.timeout(20);
  t.match((await visit(server, (prober) => prober.pause(290_000), { interrupt })).shortfalls, [
    /it was interrupted/,
  ]);
  t.same(methodsAt(server), ["DELETE", "DELETE", "DELETE"]);
});

t.test("a second interrupt gives up the clean-up, and says what is left", async (t) => {
  const abandon = new AbortController();
  const server = await serve(t, () => abandon.abort());
  const { shortfalls } = await visit(server, async () => {}, { abandon: abandon.signal });
  t.same(shortfalls, ["The probe could not delete a thing (it was interrupted)."]);
});

t.test("a bug in a step is handed back after the clean-up", async (t) => {
  const server = await serve(t, ok);
  const bug = new TypeError("bug");
  t.equal((await visit(server, () => Promise.reject(bug))).failure, bug);
  t.same(methodsAt(server), ["DELETE"]);
});
