import t from "tap";
import { breach, PASS } from "../../verifier/core/outcome.js";
import { VerifyAhead } from "../../verifier/core/verify-ahead.js";
import { loadProvider } from "../../verifier/crypto/providers.js";
import { har } from "../formats/support.js";
import { auditToy, call, clause, eachExchange, wholeHistory } from "./support.js";

const BROKEN = breach({ message: "Broken." });
const onServer = (check) => [clause([eachExchange.always("server", check)])];
const passing = onServer(() => PASS);
const blamingBoth = [clause(["client", "server"].map((party) => eachExchange.always(party, () => BROKEN)))];
const partiesBlamed = ({ findings }) => findings.map(({ party }) => party);

t.test("an exchange that two inputs recorded counts once, whatever their clocks", async (t) => {
  const report = await auditToy(passing, [
    [call("a")],
    [call("a", { skew: 90_000 }), call("a", { second: 5 })],
  ]);
  t.equal(report.clauses[0].counts.passed, 2);
  t.same(report.statistics, { exchanges_recorded_twice: 1 });
  t.same(
    report.inputs.map(({ matched }) => matched),
    [1, 2],
  );
});

t.test("equal exchanges within one input are separate events", async (t) => {
  const report = await auditToy(
    passing,
    // Their durations differ, since an entry that is written again exactly is a copy.
    [2, 3, 1].map((length) => Array.from({ length }, (_, n) => call("a", { time: 5 + n }))),
  );
  t.equal(report.clauses[0].counts.passed, 3);
});

t.test("several files are one history, and evidence names each file", async (t) => {
  const rule = wholeHistory.each(
    "server",
    ({ events }) => events.at(-1),
    (_, { events: [first] }) =>
      breach({ message: "Broken.", pointer: "/response/status", alongside: [first] }),
  );
  const { findings } = await auditToy(
    [clause([rule])],
    [[call("a")], [call("b", { second: 5 }), call("c", { second: 9 })]],
  );
  t.has(findings[0].evidence, [
    { input: "0.har", exchange: 1, pointer: "" },
    { input: "1.har", exchange: 2, pointer: "/response/status" },
  ]);
});

t.test("familiar routes at another origin earn a hint, and following it works", async (t) => {
  const files = [[call("a", { origin: "https://staging.example" })]];
  const report = await auditToy(passing, files);
  t.equal(report.outcome, "insufficient");
  const [, flag] = /--origin (\S+)$/.exec(report.notes[0]);
  t.equal(flag, "toy=https://staging.example");
  t.strictSame((await auditToy(passing, files, { origins: [flag] })).outcome, "clean");
});

t.test("marked traffic is judged at any origin and prefix, with all else that went there", async (t) => {
  const origin = "https://staging.example/v2";
  const files = [[call("a", { origin }), call("b", { second: 1, origin, sent: { "x-toy": "1" } })]];
  t.has(await auditToy(passing, files), { outcome: "clean", clauses: [{ counts: { passed: 2 } }] });
});

t.test("marked traffic that went unjudged is never clean", async (t) => {
  const stray = call("a", {
    request: { url: "https://toy.example/other", headers: [{ name: "x-toy", value: "1" }] },
  });
  t.has(await auditToy(passing, [[call("a"), stray]]), {
    outcome: "insufficient",
    shortfalls: [{ name: "unjudged-traffic" }],
  });
});

t.test("a capture in which nothing was accepted is never clean", async (t) => {
  t.has(await auditToy(passing, [[call("a", { status: 502 })]]), {
    outcome: "insufficient",
    shortfalls: [{ name: "nothing-accepted" }],
  });
});

t.test("a capture that is mostly an outage is never clean", async (t) => {
  const calls = (statuses) => [statuses.map((status, second) => call(`a${second}`, { second, status }))];
  t.has(await auditToy(passing, calls([200, 502, 502, 504, 502, 502])), {
    outcome: "insufficient",
    shortfalls: [{ name: "unjudged-traffic" }],
  });
  t.equal((await auditToy(passing, calls([502, 502, 502, 200]))).outcome, "clean");
  const half = [200, 502].flatMap((status) => Array(5).fill(status));
  t.equal((await auditToy(passing, calls(half))).outcome, "clean");
});

t.test("loopback matches by route, and its look-alikes do not", async (t) => {
  const hosts = {
    "localhost:81": 1,
    "127.0.0.2": 1,
    "[::1]:81": 1,
    "localhost.example": 0,
    "127.0.0.1.example": 0,
  };
  const { inputs } = await auditToy(
    passing,
    Object.keys(hosts).map((host) => [call("a", { origin: `http://${host}` })]),
  );
  t.same(
    inputs.map(({ matched }) => matched),
    Object.values(hosts),
  );
});

t.test("a capture that is cut short is never clean, and keeps its violations", async (t) => {
  const cut = har([call("a"), call("b")]).slice(0, -60);
  t.match(await auditToy(passing, [cut]), { outcome: "insufficient", insufficient: ["cut short"] });
  t.equal((await auditToy(blamingBoth, [cut])).outcome, "violations");
});

t.test("a rule that throws stops the audit, without quoting the capture", async (t) => {
  const throwing = onServer(({ path }) => {
    throw new TypeError(path);
  });
  const error = await auditToy(throwing, [[call("private")]]).catch((thrown) => thrown);
  t.match(error, { code: "rule-threw", message: "toy.topic.name threw a TypeError" });
  t.notMatch(error.message, "private");
});

t.test("a cryptographic failure stands only if the reference provider repeats it", async (t) => {
  const reference = await loadProvider("reference");
  const auditWith = (confirm) =>
    auditToy(
      onServer(() => ({ ...BROKEN, confirm })),
      [[call("a")]],
    );
  t.equal((await auditWith((provider) => provider === reference)).outcome, "violations");
  await t.rejects(
    auditWith(() => false),
    { code: "providers-disagree", message: /exchange 1 of input 1/ },
  );
});

t.test("a provoked request excuses the client only, and only for that request", async (t) => {
  const provoked = call("a", { _wireproof: { provoked: true } });
  const report = await auditToy(blamingBoth, [[provoked]]);
  t.same(partiesBlamed(report), ["server"]);
  t.same(report.statistics, { provoked_requests: 1 });
  t.same(partiesBlamed(await auditToy(blamingBoth, [[provoked], [call("b")]])), ["server", "client"]);
});

t.test("--party leaves out the other party's rows and findings", async (t) => {
  const report = await auditToy(blamingBoth, [[call("a")]], { party: "client" });
  t.same(partiesBlamed(report), ["client"]);
  t.same(
    report.clauses.map(({ party }) => party),
    ["client"],
  );
});

t.test("checks that finish out of order are judged in order", async (t) => {
  const ahead = new VerifyAhead();
  const judged = [];
  for (const answer of [new Promise((resolve) => setImmediate(resolve, "slow")), "quick"])
    ahead.add(answer, (name) => judged.push(name));
  await ahead.finish();
  t.same(judged, ["slow", "quick"]);
});

t.test(
  "exchanges pass each stage together and in order, and what a stage leaves waiting still runs",
  async (t) => {
    const ahead = new VerifyAhead();
    const done = [];
    function* stagesOf(name) {
      done.push(`read ${name}`);
      yield;
      ahead.add(Promise.resolve(), () => done.push(`verified ${name}`));
      done.push(`judged ${name}`);
    }
    for (const name of ["a", "b"]) ahead.addStages(stagesOf(name));
    await ahead.finish();
    t.same(done, ["read a", "read b", "judged a", "judged b", "verified a", "verified b"]);
  },
);

t.test("a large exchange waits for no others to fill its batch", async (t) => {
  const ahead = new VerifyAhead();
  ahead.addStages([].values());
  t.notOk(ahead.isFull);
  ahead.hold(2_000_000);
  t.ok(ahead.isFull);
  await ahead.makeRoom();
  t.notOk(ahead.isFull);
});
