import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import t from "tap";
import { audit } from "../../verifier/audit.js";
import { headerIn } from "../../verifier/formats/exchange.js";
import { openInput } from "../../verifier/formats/input.js";
import { LAWFUL, scratchFolder } from "../cli/run.js";
import { wireproof } from "../cli/warm.js";

const folder = scratchFolder(t);
const saved = (name, content) => (writeFileSync(join(folder, name), content), join(folder, name));
const lines = (...values) =>
  values.map((value) => `${typeof value === "string" ? value : JSON.stringify(value)}\n`).join("");
const START = 1_800_000_000_250;
const MAP = {
  started: "/ts",
  duration_ms: "/dur",
  method: "/method",
  url: "https://{/host}{/path}?{/query}",
  status: "/status",
  request_headers: { "content-length": "/length", "x-thing": "/a~1b" },
  request_body: "/req",
  response_headers: "/res/headers",
  response_body: "/res/body",
};
const LINE = { ts: START, dur: 5, method: "get", host: "api.test", path: "/x", status: 200 };

async function read(content, map = MAP) {
  const input = openInput({ name: "log", content }, 0, {
    map: map ? saved("map.yaml", typeof map === "string" ? map : JSON.stringify(map)) : undefined,
  });
  const exchanges = [];
  for (const batches = input.read(); ;) {
    const { done, value } = await batches.next();
    if (done) return { ...value, exchanges };
    exchanges.push(...value);
  }
}

t.test("a time is RFC 3339, or epoch seconds or milliseconds, as a number or text", async (t) => {
  const times = [
    START,
    START / 1000,
    `${START}`,
    `${START / 1000}`,
    "2027-01-15T13:30:00.25+05:30",
    "2027-01-15T09:00:00.250+0100",
    "2027-01-15 08:00:00.250",
    "2027-01-15 08:00:00,250",
  ];
  const { exchanges } = await read(lines(...times.map((ts) => ({ ...LINE, ts }))));
  t.strictSame(
    exchanges.map(({ start, end }) => [start, end]),
    times.map(() => [START, START + 5]),
  );
  const atEnd = { ...MAP, started: undefined, duration_ms: undefined, ended: "/ts", duration_s: "/dur" };
  t.has((await read(lines({ ...LINE, dur: "0.25" }), atEnd)).exchanges[0], {
    start: START - 250,
    end: START,
  });
});

t.test("a duration may name its unit, and one that is never a number is noted", async (t) => {
  const { exchanges } = await read(lines(...["7", "7ms", "0.007s", "7 ms"].map((dur) => ({ ...LINE, dur }))));
  t.strictSame(
    exchanges.map(({ start, end }) => end - start),
    [7, 7, 7, 7],
  );
  const notesOf = async (...durations) =>
    (await read(lines(...durations.map((dur) => ({ ...LINE, dur }))))).notes.join();
  t.match(await notesOf("quick"), "duration_ms lead to a number");
  t.notMatch(await notesOf("quick", 5), "duration_ms");
});

t.test("a parsed {} stands for no body, unless a length says that it travelled", async (t) => {
  const { exchanges } = await read(lines({ ...LINE, req: {} }, { ...LINE, req: {}, length: 2 }));
  t.strictSame(
    exchanges.map(({ body }) => body.text),
    ["", "{}"],
  );
});

t.test("what a request did not have is absent, and bodies keep their bytes", async (t) => {
  const text = '{ "a": "\ufeff\u2028é" }\r\n';
  const { exchanges } = await read(
    lines(
      { ...LINE, query: "", length: "", "a/b": "-", req: "", status: "000" },
      {
        ...LINE,
        query: "n=%2f",
        length: Buffer.byteLength(text),
        "a/b": "v",
        req: text,
        res: { headers: '{"Link":"l"}', body: { b: 1 } },
      },
      { ...LINE, method: "POST", length: "9", req: "" },
    ),
  );
  t.has(exchanges[0], {
    method: "GET",
    origin: "https://api.test",
    query: "",
    body: { state: "whole" },
    reply: undefined,
  });
  t.equal(exchanges[0].headers.size, 0);
  t.has(exchanges[1], {
    query: "?n=%2f",
    body: { state: "whole", text },
    reply: { body: { state: "unconfirmed", text: '{"b":1}' } },
  });
  t.strictSame([exchanges[1].headers.get("x-thing"), exchanges[1].reply.headers.get("link")], ["v", "l"]);
  t.equal(exchanges[2].body.state, "damaged");

  const encoded = await read(lines(...["/wA=", "not base64!"].map((req) => ({ ...LINE, length: 2, req }))), {
    ...MAP,
    request_body: { base64: "/req" },
  });
  t.strictSame(
    encoded.exchanges.map(({ body }) => [body.state, body.bytes?.[0]]),
    [
      ["whole", 255],
      ["damaged", undefined],
    ],
  );
  const res = { headers: { "content-encoding": "gzip" }, body: gzipSync(text).toString("latin1") };
  const raw = await read(Buffer.from(lines({ ...LINE, res }), "latin1"));
  t.strictSame(
    raw.exchanges[0].reply.body,
    { state: "whole", text },
    "nginx copies compressed bytes into its line",
  );
});

t.test("other lines are skipped, and a request that does not fit is unreadable", async (t) => {
  const log = `\ufeff${lines("starting up", LINE, "", { msg: "ready" }, { verb: "POST" }, LINE).replaceAll("\n", "\r\n")}{"ts":1`;
  const found = await read(log);
  t.has(found, { entries: 3, unreadable: 1, cutShort: true });
  t.match(found.exchanges, [{ at: { exchange: 1, line: 2 } }, { at: { exchange: 3, line: 6 } }]);
  t.match(found.notes.join(), /point to: request_headers.*does not fit line 5.*skipped: 2/);
});

t.test("a connection that brought no request line is no exchange", async (t) => {
  const map = { started: "/t", method: "/m", url: "/u", status: "/s" };
  const served = { t: 1_800_000_000, m: "GET", u: "http://api.test/", s: 200 };
  const without = (s) => read(lines(served, { ...served, m: "", u: "", s }), map);
  t.has(await without("400"), { entries: 1, unreadable: 0 });
  t.has(await without(200), { entries: 2, unreadable: 1 });
});

t.test("headers may be names and values by turns", async (t) => {
  const map = { started: "/t", method: "/m", url: "/u", status: "/s", request_headers: "/h" };
  for (const h of [
    ["A", "1: 2", "B", "3"],
    ["A: 1: 2", "B: 3"],
  ]) {
    const { exchanges } = await read(
      lines({ t: 1_800_000_000, m: "GET", u: "http://api.test/", s: 200, h }),
      map,
    );
    t.strictSame(Object.fromEntries(exchanges[0].headers), { a: "1: 2", b: "3" });
  }
});

t.test("a wrong map is refused with its place", async (t) => {
  const log = lines(LINE, LINE);
  for (const [map, message] of [
    [
      { ...MAP, method: "/verb" },
      /log:1: the map fits 0 of 2 lines; here its member method does not lead to an HTTP method/,
    ],
    [{ ...MAP, started: "/dur" }, /its member started does not lead to a time in RFC 3339/],
    [{ ...MAP, status: "/code" }, /no line has what the map's member status points to/],
    [{ ...MAP, url: "https://{/host}{/uri}" }, /no line has what the map's member url points to/],
    [{ ...MAP, started: undefined }, /lacks the member started, or ended/],
    [{ ...MAP, duration_s: "/dur" }, /duration_s repeats duration_ms/],
    ["url: /u\nstatus: /s\nmethod: method\n", /map\.yaml:3: method must be a JSON Pointer/],
    [{ ...MAP, reqest_body: "/b" }, /did you mean request_body/],
  ])
    await t.rejects(read(log, map), message);
  await t.rejects(read(lines(LINE, { verb: "GET" }, { verb: "GET" })), /log:2: the map fits 1 of 3 lines/);
  await t.rejects(read(JSON.stringify(LINE, null, 1).repeat(2)), /write one a line/);
  await t.rejects(read(JSON.stringify([LINE, LINE], null, 1)), /write one a line/);
  await t.rejects(read(lines({ ...LINE, req: "x".repeat(13 << 20) })), /log:1: this line is past the limit/);
});

// The lawful capture, in the form of APISIX's file-logger.
const headersOf = ({ headers }) =>
  Object.fromEntries(headers.map(({ name, value }) => [name.toLowerCase(), value]));
const gatewayLog = lines(
  ...JSON.parse(readFileSync(LAWFUL, "utf8")).log.entries.map(
    ({ startedDateTime, time, request, response }) => ({
      request: {
        url: request.url,
        method: request.method,
        headers: headersOf(request),
        body: request.postData?.text,
      },
      response: { status: response.status, headers: headersOf(response), body: response.content.text },
      start_time: Date.parse(startedDateTime),
      latency: time,
    }),
  ),
);

t.test("the ready map for APISIX gives the verdicts of the HAR, and leaves a HAR alone", async (t) => {
  const [fromLog, fromHar] = await Promise.all(
    [{ name: "log", content: gatewayLog }, LAWFUL].map((input) => audit({ inputs: [input], map: "apisix" })),
  );
  const verdicts = ({ outcome, clauses }) => [outcome, clauses.map(({ id, verdict }) => `${id} ${verdict}`)];
  t.strictSame(verdicts(fromLog), verdicts(fromHar));
  t.match(fromHar.notes.join(), /--map had no effect/);
  t.notMatch(fromLog.notes.join(), /--map had no effect/);
});

t.test("a log without a map gets a starting map that works, and shows no value", async (t) => {
  const withBodies = gatewayLog
    .split("\n")
    .filter((line) => line.includes('"POST"'))
    .join("\n");
  const flat = {
    msec: START / 1000,
    request_time: 0.005,
    method: "PUT",
    host: "hush.test",
    uri: "/hush",
    status: 200,
    http_x_thing: "hush",
  };
  for (const [log, expected] of [
    [withBodies, { method: "POST", body: { state: "whole" }, reply: { body: { text: /^\{/ } } }],
    [
      lines(flat, flat),
      {
        start: START - 5,
        origin: "https://hush.test",
        path: "/hush",
        headers: new Map([["x-thing", "hush"]]),
      },
    ],
  ]) {
    const { message } = await read(log, null).catch((error) => error);
    t.match(message, /^log: is a log of JSON lines, which needs a map/);
    t.notMatch(message, /hush/);
    t.match((await read(log, message.slice(message.indexOf("{")))).exchanges[0], expected);
  }
});

t.test(
  "a guessed map names each header once, finds the unit of time, and says when there are no bodies",
  async (t) => {
    const guessFor = async (more) => {
      const line = {
        ts: "2026-10-07T09:30:00Z",
        method: "GET",
        host: "a.test",
        path: "/a",
        status: 200,
        ...more,
      };
      const { message } = await read(lines(line, line), null).catch((error) => error);
      const [{ start, end, path, headers, reply }] = (
        await read(lines(line), message.slice(message.indexOf("{")))
      ).exchanges;
      return {
        message,
        path,
        duration: end - start,
        headers: [...headers.keys()],
        received: [...reply.headers.keys()],
      };
    };
    t.match(await guessFor({ duration: 0.25 }), { duration: 250, message: /seems to have none/ });
    t.match(await guessFor({ duration_ms: 0.25 }), { duration: 0.25 });
    t.notMatch((await guessFor({ body: "{}" })).message, /seems to have none/);
    const twice = { "downstream_Content-Type": "a/b", "origin_Content-Type": "a/b", "request_X-Thing": "1" };
    t.hasStrict(await guessFor({ ...twice, Duration: 9_615_135, ServiceURL: "http://10.0.0.1:80" }), {
      path: "/a",
      duration: Infinity,
      headers: ["x-thing"],
      received: ["content-type"],
    });
  },
);

t.test("a map is guessed from several lines, and the audit says what it leaves out", async (t) => {
  const get = { ts: START, method: "GET", url: "/a", headers: { host: "127.0.0.1:81" } };
  const post = (body) => ({ ...get, method: "POST", status: 200, body });
  const log = lines(get, post({ text: "a" }), post({ other: "b" }));
  const { message } = await read(log, null).catch((error) => error);
  const { exchanges, notes } = await read(log, message.slice(message.indexOf("{")));
  t.has(exchanges[1], {
    origin: "http://127.0.0.1:81",
    body: { text: '{"text":"a"}' },
    reply: { status: 200 },
  });
  const wrapped = { log: JSON.stringify(post({})), time: START };
  t.match((await read(lines(wrapped, wrapped), null).catch((error) => error)).message, /unwrap them first/);
  t.match(notes, [/no member response_body/, /no status, which count as unanswered: 1\./]);
});

t.test("a report records its map, and reproducing it takes that map", async (t) => {
  const run = (...args) => wireproof(args, { cwd: folder });
  saved("gateway.jsonl", gatewayLog);
  run("keygen", "--out", "signer.pem");
  t.equal(run("audit", "gateway.jsonl", "--map", "apisix", "--out", "out", "--sign", "signer.pem").status, 0);
  const verify = [
    "verify",
    "out/report.dsse.json",
    "gateway.jsonl",
    "--key",
    "signer.pub.pem",
    "--reproduce",
  ];
  t.match(run(...verify).stdout, /made with a map \(sha256 \w{12}\):\s+give it with\s+--map/);
  t.equal(run(...verify, "--map", "apisix").status, 0);
});

t.test("a header that the map does not name is not missing, whoever vouches", async (t) => {
  const { entries } = JSON.parse(readFileSync(LAWFUL, "utf8")).log;
  const content = lines(
    ...entries.map(({ startedDateTime: ts, time: dur, request, response }) => ({
      ts,
      dur,
      request,
      status: response.status,
      body: response.content.text,
      date: headerIn(response.headers, "date"),
      length: headerIn(response.headers, "content-length"),
    })),
  );
  const outcomeWith = async (more) => {
    const map = {
      started: "/ts",
      duration_ms: "/dur",
      method: "/request/method",
      url: "/request/url",
      status: "/status",
      request_headers: "/request/headers",
      request_body: "/request/postData/text",
      response_body: "/body",
      response_headers: { Date: "/date", "content-length": "/length", ...more },
    };
    const options = { map: saved("named.yaml", JSON.stringify(map)), coverage: "callers" };
    return (await audit({ inputs: [{ name: "log", content }], ...options })).outcome;
  };
  t.equal(await outcomeWith({}), "insufficient");
  t.equal(await outcomeWith({ Link: "/link" }), "violations");
});
