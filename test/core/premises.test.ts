// What the standing of a proof's premises makes of a breach.
import t from "tap";
import { EXACT_BYTES, ourReading } from "../../verifier/core/claim.js";
import { breach, PASS } from "../../verifier/core/outcome.js";
import { auditToy, call, clause, eachExchange, NOON, wholeHistory } from "./support.js";

/** What was deleted is not served again. The rule knows nothing of recorders. */
const staysGone = wholeHistory.each(
  "server",
  (history) => history.each("served"),
  (served, history) => {
    const deletion = history.each("deleted").findLast((each) => history.before(each, served));
    if (!deletion) return undefined;
    const notStored = history.none(history.each("stored"), {
      callers: [served.caller],
      from: deletion,
      to: served,
    });
    return (
      notStored && breach({ message: "Served again.", given: [history.before(deletion, served), notStored] })
    );
  },
);
const anything = clause([eachExchange.always("client", () => PASS)], { id: "toy.topic.other" });
const STATEFUL = [clause([staysGone]), anything];

const inTurn = (names, more = () => ({})) =>
  names.map((name, index) => call(name, { second: index * 10, ...more(index) }));
const BROKEN = ["stored", "deleted", "served", "other"];

async function verdictOn(clauses, files, coverage = "undeclared") {
  const { outcome, findings } = await auditToy(clauses, files, { coverage });
  return [
    outcome,
    ...findings.flatMap(({ level, premises = [] }) => [level, ...premises.map(({ name }) => name)]),
  ];
}

for (const [coverage, expected] of Object.entries({
  undeclared: ["unproven", "warning", "no-gaps"],
  callers: ["violations", "violation"],
  complete: ["violations", "violation"],
  sampled: ["clean", "warning", "no-gaps"],
})) {
  t.test(`a proof from absence, with coverage ${coverage}`, async (t) => {
    t.same(await verdictOn(STATEFUL, [inTurn(BROKEN)], coverage), expected);
    t.same(
      await verdictOn(STATEFUL, [inTurn(["deleted", "stored", "served"])], coverage),
      ["clean"],
      "near miss",
    );
  });
}

t.test("an unproven finding gives both explanations and what would settle it", async (t) => {
  const { findings } = await auditToy(STATEFUL, [inTurn(BROKEN)]);
  t.match(findings, [
    {
      unproven: true,
      doubt: String,
      premises: [{ statement: String, otherwise: /not recorded/, remedy: /--faithful/ }],
    },
  ]);
});

t.test("a recording vouches for its command, and cannot know who else holds a key", async (t) => {
  const by = (author) => () => ({ _wireproof: { recorded_by: author } });
  const recorded = [inTurn(BROKEN, by("record"))];
  t.has(await auditToy(STATEFUL, recorded), { recorders: [{ vouched_by: "record" }] });
  t.same(await verdictOn(STATEFUL, recorded), ["unproven", "warning", "sole-holder"]);
  const local = [inTurn(BROKEN, () => ({ ...by("record")(), origin: "http://127.0.0.1:8080" }))];
  t.same(await verdictOn(STATEFUL, local), ["violations", "violation"], "a test's own service");
  t.same(await verdictOn(STATEFUL, recorded, "callers"), ["violations", "violation"]);
  t.same(await verdictOn(STATEFUL, recorded, "sampled"), ["clean", "warning", "no-gaps"]);
  t.same(
    await verdictOn(STATEFUL, [inTurn(BROKEN, by("probe"))]),
    ["violations", "violation"],
    "a probe makes its keys",
  );
  const mixed = inTurn(BROKEN, (index) => (index === 0 ? {} : by("probe")()));
  t.same(await verdictOn(STATEFUL, [mixed]), ["unproven", "warning", "no-gaps"], "an entry from elsewhere");
});

t.test("without durations, a fault in the likeliest order is undecided and never clean", async (t) => {
  // Two to a second, as Burp stamps them. An extract's mark says that the format had no durations to lose.
  const untimed = (names) =>
    inTurn(names, (index) => ({ second: index >> 1, time: -1, _wireproof: { habits: [] } }));
  for (const arranged of [(entries) => entries, (entries) => entries.toReversed()]) {
    t.has(
      await auditToy(STATEFUL, [arranged(untimed(["other", "stored", "deleted", "served"]))], {
        coverage: "callers",
      }),
      {
        outcome: "insufficient",
        findings: [],
        shortfalls: [{ name: "damaged-clauses" }],
      },
    );
    t.same(await verdictOn(STATEFUL, [arranged(untimed(["other", "stored", "served", "deleted"]))]), [
      "clean",
    ]);
  }
});

t.test("nobody vouches for the time between two files, unless they are complete", async (t) => {
  const [stored, deleted, ...later] = inTurn(BROKEN);
  const files = [[stored, deleted], later];
  t.same(await verdictOn(STATEFUL, files, "callers"), ["unproven", "warning", "all-traffic"]);
  t.same(await verdictOn(STATEFUL, files, "complete"), ["violations", "violation"]);
});

t.test("order that no Date header bears out is unshown", async (t) => {
  const undated = inTurn(BROKEN, () => ({ isDated: false }));
  t.same((await verdictOn(STATEFUL, [undated])).sort(), ["clock", "no-gaps", "unproven", "warning"]);
  t.same(await verdictOn(STATEFUL, [undated], "callers"), ["violations", "violation"]);
});

t.test("a refuted premise leaves the occasion undecided, whoever vouches, and is never clean", async (t) => {
  const stepped = inTurn(BROKEN, (index) => ({ skew: index < 2 ? 0 : 60_000 }));
  const report = await auditToy(STATEFUL, [stepped], { coverage: "callers" });
  t.same(report.findings, []);
  t.has(report, { outcome: "insufficient", recorders: [{ habits: [{ name: "unsteady-clock" }] }] });
  t.has(
    report.clauses.find(({ id }) => id === "toy.topic.name"),
    { verdict: "inconclusive", counts: { undecided: 1 } },
  );
});

const flawed = (party, details) => [
  clause([
    eachExchange.always(party, ({ query }) =>
      query === "?bad" ? breach({ message: "Flawed.", ...details }) : PASS,
    ),
  ]),
  anything,
];

t.test("a flaw in a body is proven by the same part being right elsewhere", async (t) => {
  const clauses = flawed("server", { pointer: "/response/body/id" });
  t.same(await verdictOn(clauses, [inTurn(["a?bad", "b"])]), ["unproven", "warning", "body"]);
  t.same(await verdictOn(clauses, [inTurn(["a?bad", "a"])]), ["violations", "violation"]);
});

t.test("a member is not proven missing by a recorder that may drop every empty value", async (t) => {
  const clauses = flawed("server", { pointer: "/response/body" });
  const replying = (text) =>
    inTurn(["a?bad", "a"]).map((entry) => ({ ...entry, response: { ...entry.response, content: { text } } }));
  t.same(await verdictOn(clauses, [replying('{"done":true}')]), ["unproven", "warning", "body"]);
  t.same(await verdictOn(clauses, [replying('{"done":false}')]), ["violations", "violation"]);
});

t.test("where no reply's bytes are right, nothing that is read from a reply is proven", async (t) => {
  const [garbled] = flawed("server", { pointer: "/response/body", given: [EXACT_BYTES] });
  const status = eachExchange.always("server", () =>
    breach({ message: "Wrong.", pointer: "/response/status" }),
  );
  const clauses = [garbled, clause([status], { id: "toy.topic.status" })];
  t.equal((await verdictOn(clauses, [inTurn(["a?bad", "a?bad"])]))[0], "unproven");
  t.equal((await verdictOn(clauses, [inTurn(["a?bad", "a"])]))[0], "violations");
});

t.test("a refusal shows that a request's flaw was on the wire", async (t) => {
  const clauses = flawed("client", { pointer: "/request/body", given: [EXACT_BYTES] });
  t.equal((await verdictOn(clauses, [[call("a?bad", { status: 400 })]]))[0], "violations");
  t.equal((await verdictOn(clauses, [[call("a?bad")]]))[0], "unproven");
  t.equal((await verdictOn(clauses, [[call("a?bad")]], "callers"))[0], "violations");
});

t.test("a header is proven missing by a recorder that keeps it elsewhere", async (t) => {
  const clauses = flawed("server", { pointer: "/response/headers/link" });
  const beside = (received) => [[call("a?bad"), call("b", { second: 5, received })]];
  t.equal((await verdictOn(clauses, beside({ link: "<x>" })))[0], "violations");
  t.same(await verdictOn(clauses, beside({ "x-rare": "1" })), ["unproven", "warning", "header"]);
  t.same(await verdictOn(clauses, beside({})), ["insufficient"], "only common headers survive");
});

t.test("a duty that is only implied draws a warning that says so, and no exit 3", async (t) => {
  const clauses = flawed("server", { given: [ourReading("It is only implied.")] });
  const report = await auditToy(clauses, [inTurn(["a?bad"])], { coverage: "complete" });
  t.has(report, { outcome: "clean", findings: [{ level: "warning", doubt: "It is only implied." }] });
});

/** Nothing is served after one o'clock. */
const CLOSES = NOON + 3_600_000;
const closing = wholeHistory.each(
  "server",
  (history) => history.each("served"),
  (served, history) => {
    const time = history.serverTime(served);
    return time.value.earliest > CLOSES ? breach({ message: "Too late.", given: [time] }) : PASS;
  },
);
/** A write and a read. The server says that it did the write `doneAt` seconds after noon. */
const around = (second, doneAt?, more = {}) => [
  [
    call("stored", { second, received: doneAt ? { "x-done-at": `${NOON + doneAt * 1000}` } : {}, ...more }),
    call("served", { second: second + 10, ...more }),
  ],
];

t.test("the server's time is proven only by a Date that a reply's own time bears out", async (t) => {
  const clauses = [clause([closing])];
  t.same(await verdictOn(clauses, around(7200, 7200)), ["violations", "violation"]);
  t.same(await verdictOn(clauses, around(7200)), ["unproven", "warning", "date"], "no such time");
  for (const doneAt of [60, 9000])
    t.same(await verdictOn(clauses, around(7200, doneAt)), ["unproven", "warning", "clock", "date"]);
  t.same(await verdictOn(clauses, around(7200), "callers"), ["violations", "violation"]);
  t.same(await verdictOn(clauses, around(60, 60)), ["clean"], "near miss");
});

t.test(
  "replies that are equally far behind their Date show that it stepped, and one retry does not",
  async (t) => {
    const done = (second, doneAt) => around(second, doneAt)[0][0];
    const after = (...doneAts) => [
      [
        ...[10, 20, 30].map((second) => done(second, second)),
        done(7200, doneAts[0]),
        ...around(7210, doneAts[1])[0],
      ],
    ];
    t.same(await verdictOn([clause([closing])], after(40, 50)), ["unproven", "warning", "clock"]);
    t.same(await verdictOn([clause([closing])], after(30, 7210)), ["violations", "violation"]);
  },
);

t.test("without Date headers, a fault at the likeliest time is undecided and never clean", async (t) => {
  const outcomeOf = async (files) => (await verdictOn([clause([closing])], files))[0];
  t.equal(await outcomeOf(around(7200, undefined, { isDated: false })), "insufficient");
  t.equal(await outcomeOf(around(7200, 7200, { isDated: false, skew: -7_200_000 })), "insufficient");
  t.equal(await outcomeOf(around(60, 60, { isDated: false, skew: 7_200_000 })), "clean", "a fast recorder");
});

t.test("a refusal's status is proven by a recorder that keeps the status of a failure", async (t) => {
  const rule = eachExchange.each(
    "server",
    (exchange) => ({ ...exchange, handling: exchange.query ? "unclear" : "accepted" }),
    ({ query }) => (query ? breach({ message: "Wrong.", pointer: "/response/status" }) : PASS),
  );
  const beside = (status) => [[call("a?bad"), call("a", { second: 5 }), call("b", { second: 9, status })]];
  t.same(await verdictOn([clause([rule])], beside(200)), ["unproven", "warning", "status"]);
  t.same(await verdictOn([clause([rule])], beside(201)), ["unproven", "warning", "status"]);
  t.same(await verdictOn([clause([rule])], beside(404)), ["violations", "violation"]);
  const failing = (status) => [[call("a?bad", { status: 500 }), ...beside(status)[0].slice(1)]];
  t.same(await verdictOn([clause([rule])], failing(201)), ["unproven", "warning", "status"], "or only 500");
  t.same(await verdictOn([clause([rule])], failing(404)), ["violations", "violation"]);
});

const answered = (name, text, second, more = {}) => {
  const entry = call(name, { second, ...more });
  return { ...entry, response: { ...entry.response, bodySize: text.length, content: { text } } };
};

t.test("a member is not proven missing where every name may have been put in camel case", async (t) => {
  const clauses = flawed("server", { pointer: "/response/body/data" });
  const beside = (text) => [[answered("a?bad", '{"hasMore":null}', 0), answered("a", text, 5)]];
  t.same(await verdictOn(clauses, beside('{"nextAfter":null}')), ["unproven", "warning", "body"]);
  t.same(await verdictOn(clauses, beside('{"next_after":null}')), ["violations", "violation"]);
});

t.test("nothing is proven by a reply that a cassette may have played back", async (t) => {
  const clauses = flawed("server", { isSurplus: true });
  const twice = (second, skew) => [
    [answered("a", '{"n":1}', 0), answered("a?bad", '{"n":1}', second, { skew })],
  ];
  t.has(await auditToy(clauses, twice(0, 60_000)), { outcome: "insufficient", findings: [] });
  t.equal((await verdictOn(clauses, twice(60, 0)))[0], "violations", "a Date of its own");
  t.equal((await verdictOn(clauses, twice(0, 500)))[0], "violations", "the same second");
});

t.test("nor where several different requests are said to have made the very same thing", async (t) => {
  const clauses = flawed("server", { isSurplus: true });
  const made = (name, text, second, status) => {
    const entry = answered(name, JSON.stringify({ thing: "a".repeat(150) }), second, { status });
    return { ...entry, request: { ...entry.request, method: "POST", bodySize: 1, postData: { text } } };
  };
  const after = (earlier, status) => [
    [
      ...earlier.map((text, n) => made("a", text, n, status)),
      made("a?bad", "3", 10, status),
      call("b", { second: 20 }),
    ],
  ];
  t.has(await auditToy(clauses, after(["1", "2"], 201)), { outcome: "insufficient", findings: [] });
  t.equal((await verdictOn(clauses, after(["1", "2"], 201), "callers"))[0], "violations");
  t.equal((await verdictOn(clauses, after(["1"], 201)))[0], "unproven", "it may be taken for a retry");
  t.equal((await verdictOn(clauses, after(["1", "2"], 200)))[0], "unproven");

  const other = (second) => ({
    ...made("a", "4", second, 200),
    response: answered("a", '{"n":1}', second).response,
  });
  const [stuck] = after(["1", "2"], 200);
  t.equal((await verdictOn(clauses, [[other(-10), ...stuck]]))[0], "unproven", "a cassette may take over");
  t.equal((await verdictOn(clauses, [[...stuck, other(30)]]))[0], "violations", "but does not hand back");
});

t.test("another caller's reply may be a cassette's, until some URL has had two replies", async (t) => {
  const clauses = flawed("server", { isSurplus: true });
  const page = (name, text, second, caller) => answered(name, text, second, { sent: { "x-caller": caller } });
  const after = (caller, ...more) => [
    [page("a", '{"n":1}', 0, caller), page("a?bad", '{"n":1}', 10, "ben"), ...more],
  ];
  t.same(await verdictOn(clauses, after("ada")), ["unproven", "warning", "live"]);
  t.equal((await verdictOn(clauses, after("ada"), "callers"))[0], "violations");
  const varied = [page("b", '{"n":1}', 20, "ada"), page("b", '{"n":2}', 30, "ada")];
  t.equal((await verdictOn(clauses, after("ada", ...varied)))[0], "violations");
  t.equal((await verdictOn(clauses, after("ben")))[0], "violations", "its own caller's repeat is no hint");
});

t.test(
  "times that make everything overlap hide no breach of order, and a busy gateway's are no such times",
  async (t) => {
    const outcomeOf = async (more, entries = BROKEN) =>
      (await verdictOn(STATEFUL, [inTurn(entries, more)]))[0];
    const untilClosed = () => ({ time: 60_000 });
    t.equal(await outcomeOf(untilClosed), "insufficient");
    t.equal(await outcomeOf(untilClosed, ["deleted", "stored", "served"]), "clean");
    const everyTwoMilliseconds = (index) => ({ second: index / 500, time: 40 });
    t.equal(await outcomeOf(everyTwoMilliseconds), "insufficient");
    t.equal(await outcomeOf(everyTwoMilliseconds, [...BROKEN, ...Array(600).fill("other")]), "clean");
  },
);

t.test("a cache's answer shows nothing of the server's present state", async (t) => {
  const saying = (status) => [
    inTurn(BROKEN, (index) => (index === 2 ? { received: { "x-cache-status": status } } : {})),
  ];
  t.ok((await verdictOn(STATEFUL, saying("Hit"))).includes("live"));
  const [long] = saying("Hit");
  Object.assign(long[2].response, {
    bodySize: -1,
    content: { text: JSON.stringify({ a: "a".repeat(40_000) }) },
  });
  t.ok((await verdictOn(STATEFUL, [long])).includes("live"), "however long it is");
  for (const received of [
    { "apisix-cache-status": "HIT" },
    { "x-varnish": "32770 3" },
    { age: "5" },
    { warning: '110 - "Response is Stale"' },
    { "apicache-store": "memory" },
  ])
    t.ok(
      (await verdictOn(STATEFUL, [inTurn(BROKEN, (n) => (n === 2 ? { received } : {}))])).includes("live"),
    );
  t.notOk((await verdictOn(STATEFUL, saying("Miss"))).includes("live"));
});

t.test("a cache that served another caller's reply may do so again, and may keep an error", async (t) => {
  const clauses = flawed("server", { isSurplus: true });
  const page = (name, second, caller, received) =>
    answered(name, '{"n":1}', second, { sent: { "x-caller": caller }, received });
  for (const hit of [{ "x-varnish": "7 3" }, { "x-cache": "Error from cloudfront" }]) {
    const after = (caller) => [
      [page("a", 0, caller), page("a", 10, "ben", hit), page("a?bad", 20, "ben", hit)],
    ];
    t.same(await verdictOn(clauses, after("ada")), ["unproven", "warning", "live"]);
    t.same(await verdictOn(clauses, after("ben")), ["violations", "violation"]);
    t.same(
      await verdictOn(clauses, [after("ben")[0].slice(1)]),
      ["unproven", "warning", "live"],
      "its fill unseen",
    );
  }
});

t.test("what a browser answered is harmless beside the server's answer, and a loss without it", async (t) => {
  const post = (text, second, more) => {
    const entry = call("a", { second, ...more });
    return { ...entry, request: { ...entry.request, method: "POST", bodySize: 1, postData: { text } } };
  };
  const beside = (entry) => auditToy([anything], [[post("1", 0), entry]]);
  const byWorker = { _fetchedViaServiceWorker: true };
  t.has(await beside(post("1", 0, byWorker)), { outcome: "clean", inputs: [{ matched: 1 }] });
  t.has(await beside(post("2", 1, byWorker)), {
    outcome: "insufficient",
    recorders: [{ habits: [{ name: "browser-answered", count: 1 }] }],
  });
  t.has(await beside(call("b", { _fromCache: "disk" })), { outcome: "clean" }, "a public read");
});

t.test("a success without the Date that the other replies have may be a mock's", async (t) => {
  const clauses = flawed("server", { isSurplus: true });
  const beside = (isDated) => [[call("a?bad", { isDated: false }), call("a", { second: 5, isDated })]];
  t.same(await verdictOn(clauses, beside(true)), ["unproven", "warning", "live"]);
  t.same(await verdictOn(clauses, beside(false)), ["violations", "violation"]);
});
