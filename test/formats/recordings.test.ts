// What shows only in a whole recording: its clock, its copies, its hosts, and who vouches for it.
import t from "tap";
import { breach, PASS } from "../../verifier/core/outcome.js";
import { vouchedFor } from "../../verifier/formats/source-marks.js";
import { auditToy, call, clause, eachExchange, NOON, wholeHistory } from "../core/support.js";
import { headers } from "./support.js";

const anything = clause([eachExchange.always("client", () => PASS)]);
const times = (count, make) => Array.from({ length: count }, (_, n) => make(n));
const steady = (more: (n: number) => object = () => ({}), count = 20) =>
  times(count, (n) => call(`op${n}`, { second: n * 3.1, time: 40, ...more(n) }));

async function recorderOf(entries, options?) {
  const { recorders } = await auditToy([anything], [entries], options);
  return recorders[0];
}
const habitsIn = async (entries, options?) =>
  (await recorderOf(entries, options)).habits.map(({ name }) => name);
const stamp = (milliseconds) => ({ startedDateTime: new Date(NOON + milliseconds).toISOString() });
const dated = (milliseconds) => ({ date: new Date(NOON + milliseconds).toUTCString() });

t.test("clocks that mislead", async (t) => {
  for (const [name, more, habit] of [
    ["a step back", (n) => ({ skew: n < 10 ? 0 : -30_000 }), "unsteady-clock"],
    ["a step forward", (n) => ({ skew: n < 10 ? 0 : 3_600_000 }), "unsteady-clock"],
    ["two gateways", (n) => ({ skew: (n % 2) * 5000 }), "unsteady-clock"],
    ["stamps of each batch", (n) => stamp(Math.ceil(n / 5) * 15_500 + n), "unsteady-clock"],
    ["stamps of the export", () => stamp(99_123), "shared-stamps"],
    ["whole seconds", (n) => ({ second: n * 0.4, ...stamp(Math.floor(n * 0.4) * 1000) }), "shared-stamps"],
    [
      "ends to the second",
      (n) => ({ second: n * 0.3, time: 40 + n, ...stamp(Math.floor(n * 0.3) * 1000 - 40 - n) }),
      "rounded-times",
    ],
    [
      "starts to a tenth",
      (n) => ({ second: n * 0.07, time: 40 + n, ...stamp(Math.floor(n * 0.7) * 100) }),
      "rounded-times",
    ],
    ["durations of 0", () => ({ time: 0 }), "zero-durations"],
    ["no durations", () => ({ time: -1 }), "no-durations"],
    ["stamps at the end", (n) => (n % 2 ? { time: 2900, skew: 2900 } : { skew: 40 }), "end-stamps"],
  ])
    t.strictSame(await habitsIn(steady(more)), [habit], name);
});

t.test("a HAR without its durations is damaged, since no fault in the order can be proven", async (t) => {
  const report = await auditToy([anything], [steady(() => ({ time: -1 }))]);
  t.has(report, { outcome: "insufficient", shortfalls: [{ name: "damaged-exchanges" }] });
  t.match(report.notes, [/A fault of order.*undecided/]);
  t.strictSame((await auditToy([anything], [steady()])).notes, []);
});

t.test("clocks that do not", async (t) => {
  const stale = (byName) => (n) => (n % 2 ? { received: { ...dated(-600_000), ...byName } } : {});
  for (const [name, more] of [
    [
      "local time without a zone",
      (n) => ({ startedDateTime: stamp(n * 3100 + 7_200_000).startedDateTime.slice(0, -1) }),
    ],
    ["slow replies, dated as they leave", (n) => ({ time: n * 890, received: dated(n * 4000) })],
    ["slow replies, dated as they arrive", (n) => ({ time: n * 890 })],
    ["a cache that gives an Age", stale({ age: "600" })],
    ["a cache that gives none", stale({ "x-cache": "Hit from cloudfront" })],
    ["replies that may be cached", stale({ "cache-control": "public, max-age=3600" })],
    ["four seconds of wander a day", (n) => ({ second: n * 86_400.1, skew: n * 4000 })],
    ["no Date at all", () => ({ isDated: false })],
  ])
    t.strictSame(await habitsIn(steady(more)), [], name);
});

t.test("a test service may move its clock under wireproof's recorder", async (t) => {
  const own = { _wireproof: { recorded_by: "record" } };
  t.strictSame(await habitsIn(steady((n) => ({ ...own, received: dated(n * 86_400_000) }))), []);
  t.strictSame(await habitsIn(steady((n) => ({ ...own, skew: n < 10 ? 0 : -30_000 }))), ["unsteady-clock"]);
});

function write(n, { text = JSON.stringify({ id: n, note: "é/" }), ...more } = {}) {
  const entry = call("write", { second: n * 3.1, time: 40, sent: { "x-toy": "1" }, ...more });
  return { ...entry, request: { ...entry.request, method: "POST", postData: { text } } };
}
const byStart = (entries) => entries.toSorted((a, b) => a.startedDateTime.localeCompare(b.startedDateTime));

t.test("merged recorders", async (t) => {
  for (const [name, copyOf] of Object.entries({
    "the same": (n) => write(n),
    "another clock": (n) => write(n, { skew: 5000 + (n % 3) * 20 }),
    "another clock, and no Date": (n) => write(n, { skew: 3_600_000, isDated: false }),
    "a gateway's Date": (n) => write(n, { received: dated(n * 3100 + 600) }),
    "another host": (n) => write(n, { origin: "http://10.0.0.7", skew: n % 2 ? 9 : -9 }),
    "another spelling": (n) => write(n, { text: `{ "note": "\\u00e9\\/", "id": ${n} }` }),
  })) {
    const both = [...times(8, write), ...times(8, copyOf)];
    for (const entries of [both, byStart(both)])
      t.match(
        await recorderOf(entries),
        { exchanges: 8, damaged: 0, habits: [{ name: "copies", count: 8 }] },
        name,
      );
  }
  t.match(await recorderOf(times(24, (n) => write(n % 8))), { exchanges: 8 }, "three recorders");
  t.match(
    await recorderOf([...times(20, write), ...times(20, (n) => write(n + 14))]),
    { exchanges: 34 },
    "in part",
  );
});

t.test("a request that was logged before its reply, and again with it, is one", async (t) => {
  const unanswered = (n) => write(n, { status: 0 });
  t.match(await recorderOf([...times(8, unanswered), ...times(8, write)]), { exchanges: 8, damaged: 0 });
  const beside = (entry) => recorderOf([entry, ...times(8, write)]);
  t.match(await beside(write(3, { status: 0, skew: -1000 })), { exchanges: 9 }, "one lost reply");
  t.match(await beside(unanswered(3)), { exchanges: 8 }, "unless it began with its answered twin");
  const timeouts = (skew) => times(8, (n) => write(n, { status: 504, skew }));
  t.match(await recorderOf([...timeouts(-1), ...times(8, write)]), { exchanges: 8 }, "a gateway's timeouts");
  t.match(
    await recorderOf([...timeouts(-1000), ...times(8, write)]),
    { exchanges: 16 },
    "retries after them",
  );
  const earlier = times(8, (n) => write(n, { status: 0, skew: -30_000 }));
  t.match(await recorderOf([...earlier, ...times(8, write)]), { exchanges: 16 }, "retries");
});

t.test("requests that were sent twice and answered differently are no copies", async (t) => {
  const answered = (text) => (n) => {
    const entry = write(n, { skew: text.length });
    return { ...entry, response: { ...entry.response, bodySize: text.length, content: { text } } };
  };
  const beside = (text) => recorderOf([...times(8, answered('{"n":1}')), ...times(8, answered(text))]);
  t.match(await beside('{"n":2}'), { exchanges: 16 });
  t.match(await beside('{ "n": 1 }'), { exchanges: 8 }, "another spelling");
});

t.test("a second file without Date headers is known for a copy by its steady distance", async (t) => {
  const undated = (first) => times(8, (n) => write(first + n, { skew: 3_600_000, isDated: false }));
  const judged = async (files) => (await auditToy([anything], files)).contracts[0].matched;
  t.equal(await judged([times(8, write), undated(0)]), 8);
  t.equal(await judged([undated(0), times(8, write)]), 8);
  t.equal(await judged([times(8, write), undated(7)]), 16, "one alike is no pattern");
});

t.test("a single entry that was written again exactly is a copy", async (t) => {
  t.match(await recorderOf([...times(8, write), write(3)]), { exchanges: 8, habits: [{ name: "copies" }] });
  t.match(await recorderOf([...times(8, write), write(3, { time: 41 })]), { exchanges: 9 });
});

t.test("so is one that took no time, where the others did", async (t) => {
  const instant = write(9, { time: 0 });
  t.match(await recorderOf([...times(8, write), instant, instant]), { exchanges: 9 });
});

t.test("a merged file that is given twice is judged once", async (t) => {
  const merged = [...times(8, write), ...times(8, (n) => write(n, { skew: 5000 }))];
  const { clauses } = await auditToy([anything], [merged, merged]);
  t.equal(clauses[0].counts.passed, 8);
});

t.test("an unanswered request in two files is one, whatever their clocks", async (t) => {
  const fileOf = (skew) =>
    times(4, (n) => write(n, { skew, ...(n % 2 === 0 && { response: { status: 0 } }) }));
  const { statistics } = await auditToy([anything], [fileOf(0), fileOf(-60_000)]);
  t.equal(statistics.exchanges_recorded_twice, 4);
});

t.test("the copies that stay are those of the better recorder", async (t) => {
  const bodiless = (n) => ({ ...write(n), response: { ...write(n).response, content: { size: 2 } } });
  t.match(await recorderOf([...times(8, bodiless), ...times(8, write)]), { exchanges: 8, damaged: 0 });
});

t.test("true repeats stay", async (t) => {
  const repeat = write(2, { second: 6.5 });
  const one = [...times(8, write), repeat];
  t.match(await recorderOf(one), { exchanges: 9 });
  t.match(await recorderOf(byStart([...one, ...one])), { exchanges: 9 }, "in a merged file");
  t.match(
    await recorderOf([...times(8, write), ...times(8, (n) => write(n, { second: 60 + n * 3.1 }))]),
    { exchanges: 16 },
    "later",
  );
  t.match(
    await recorderOf([...steady(), ...steady(() => ({ skew: 9 }))]),
    { exchanges: 40 },
    "requests that nothing identifies",
  );
});

const once = wholeHistory.each(
  "server",
  ({ events }) => events.slice(1),
  (event, { events }) => breach({ message: "Taken twice.", alongside: [events[0]] }),
);
const outcomeOf = async (files) =>
  (await auditToy([anything, clause([once], { id: "toy.topic.once" })], files)).outcome;

t.test("a pair that may be one exchange proves nothing", async (t) => {
  t.equal(await outcomeOf([[write(1), write(1, { second: 60 })]]), "violations");
  t.equal(await outcomeOf([[write(1), write(1, { skew: 50 })]]), "unproven");
  const copy = write(1, { skew: 60_000, isDated: false });
  t.equal(await outcomeOf([[write(1)], [copy]]), "unproven", "in two inputs");
  const respelt = write(1, { text: '{"note":"é/","id":1}', received: dated(4000) });
  t.equal(await outcomeOf([[write(1)], [respelt]]), "clean", "in two inputs, at one time");
});

t.test("one caller under several hosts", async (t) => {
  const split = (origin, more = {}) => times(8, (n) => write(n, n % 2 ? { origin, ...more } : {}));
  t.strictSame(await habitsIn(split("http://app.internal:8080")), ["split-hosts"]);
  t.strictSame(await habitsIn(split("https://toy.example/v1")), ["split-hosts"]);
  const named = { sent: { "x-toy": "1", host: "toy.example" } };
  t.strictSame(await habitsIn(split("http://app.internal:8080", named)), ["forwarded-url"]);
  t.strictSame(
    await habitsIn(split("http://app.internal"), { origins: ["toy=http://app.internal"] }),
    [],
    "declared",
  );
  t.strictSame(
    await habitsIn(split("http://app.internal", { sent: { "x-toy": "1", "x-caller": "two" } })),
    [],
  );
  for (const origin of ["https://staging.example", "http://127.0.0.1:8080"])
    t.strictSame(await habitsIn(split(origin)), []);
});

t.test("a declared URL keeps its prefix, and not the route that follows it", async (t) => {
  const seen = [];
  const noting = clause([
    eachExchange.always("client", ({ prefix, path }) => (seen.push([prefix, path]), PASS)),
  ]);
  for (const home of ["/v1", "/v1/toy", "/v1/toy/read"])
    await auditToy([noting], [[call("read", { origin: "https://b.example/v1" })]], {
      origins: [`toy=https://b.example${home}`],
    });
  t.strictSame(
    seen,
    times(3, () => ["/v1", "/toy/read"]),
  );
});

t.test("a file vouches for itself only as it was written", async (t) => {
  const written = steady().map((entry, index) => vouchedFor(entry, "record", index + 1));
  const voucherOf = async (entries) => (await recorderOf(entries)).vouched_by;
  t.equal(await voucherOf(written), "record");
  t.equal(await voucherOf(written.slice(3, -3)), "record", "without its ends");
  const edited = { ...written[5], request: { ...written[5].request, headers: headers({ a: "b" }) } };
  for (const [name, entries] of Object.entries({
    thinned: written.toSpliced(5, 1),
    joined: [...written, vouchedFor(call("other", { second: 99 }), "record", 1)],
    edited: written.with(5, edited),
    "with a stranger": written.toSpliced(5, 0, call("other", { second: 14 })),
  }))
    t.equal(await voucherOf(entries), undefined, name);
});
