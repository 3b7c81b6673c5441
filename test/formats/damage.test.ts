// What a recorder lost or altered is named, and what a sender wrote is left alone.
import zlib, { gzipSync } from "node:zlib";
import t from "tap";
import { Recorder } from "../../verifier/formats/recorder.js";
import { BODY, bodyOf, exchangeOf, headers, lengthOf, reply, withReply } from "./support.js";

const LONG = JSON.stringify({ items: Array.from({ length: 300 }, (_, n) => ({ n })) });
const fateOf = (exchange) => bodyOf(exchange).toSpliced(1, 1);
const holding = (value) => JSON.stringify({ id: 7, value });
/** As a recorder leaves it that keeps the lengths, corrects them, or drops them. */
const fatesOf = (text, original) =>
  [lengthOf(original), lengthOf(text), {}].map((byName) => fateOf(withReply({ text }, byName)));

t.test("absent bodies", async (t) => {
  const absent = ["damaged", "absent-body"];
  t.strictSame(fateOf(withReply({ size: 70 })), absent);
  t.strictSame(fateOf(withReply({ size: 0, text: "" }, { "content-type": "application/json" })), absent);
  for (const text of ["[body not logged]", "<binary, 70 bytes>", "[REDACTED]", "[object Object]", "-"])
    t.strictSame(fatesOf(text, BODY), [absent, absent, absent], text);
  t.strictSame(fateOf(withReply({ size: 0, text: "" })), ["whole"]);
  t.strictSame(exchangeOf({ response: { status: 304 } }).habits, [], "a 304 has none to lose");
});

t.test("a request's size may count characters", async (t) => {
  const text = '{"note":"Grüße"}';
  const habitsAt = (bodySize) =>
    exchangeOf({ request: { method: "POST", bodySize, postData: { text } } }).habits;
  t.strictSame([habitsAt(text.length), habitsAt(text.length - 1)], [[], ["rewritten-body"]]);
});

t.test("a request's size may count its head", async (t) => {
  const signed = { "x-agent-sig": "s".repeat(88) };
  const stateOf = (method, bodySize, byName) =>
    exchangeOf({ request: { method, bodySize, headers: headers(byName) } }).body.state;
  t.equal(stateOf("GET", 60, {}), "whole");
  t.equal(stateOf("DELETE", 240, signed), "damaged", "but a DELETE may have had a body");
  t.equal(stateOf("POST", 900, signed), "damaged");
});

t.test("cut bodies", async (t) => {
  const cut = ["damaged", "cut-body"];
  for (const text of [
    ...[500, 1023, 1024].map((size) => LONG.slice(0, size)),
    ...["...", "…", "...[truncated]", " (1200 more bytes)", "<snip>", " TRUNCATED"].map(
      (mark) => LONG.slice(0, 77) + mark,
    ),
    `${LONG.slice(0, 77)} ... 900 bytes omitted ... ${LONG.slice(-20)}`,
  ])
    t.strictSame(fatesOf(text, LONG), [cut, cut, cut], text.slice(-30));
  t.strictSame(fatesOf(LONG.slice(0, 77), LONG), [cut, ["whole"], cut], "a server may send broken JSON");
  t.strictSame(fateOf(withReply({ text: "let a", size: 5, comment: "Truncated by the logger" })), cut);
  const round = holding("a".repeat(1024 - holding("").length));
  t.strictSame(fateOf(withReply({ text: round }, lengthOf(round))), ["whole"], "whole JSON of a round size");
});

t.test("compressed data that cannot be opened", async (t) => {
  const text = gzipSync(LONG).subarray(0, 90).toString("base64");
  for (const content of [{ text, encoding: "base64" }, { text }, { text: gzipSync(LONG).toString() }])
    t.strictSame(fateOf(withReply(content, { "content-encoding": "gzip" })), ["damaged", "opaque-body"]);
});

t.test("zstd is opened, or else the Node that would open it is named", async (t) => {
  // One frame with one raw block (RFC 8878 section 3.1).
  const frame = Buffer.concat([Buffer.from("28b52ffd2007390000", "hex"), Buffer.from('{"a":1}')]);
  t.strictSame(
    fateOf(withReply({ text: frame.toString("base64"), encoding: "base64" }, { "content-encoding": "zstd" })),
    "zstdDecompressSync" in zlib ? ["whole", "compressed-body"] : ["damaged", "zstd-body"],
  );
});

t.test("an empty list of chunks is no body, unless a length says that it travelled", async (t) => {
  const textOf = (byName) =>
    exchangeOf({ request: { method: "DELETE", headers: headers(byName), postData: { text: [] } } }).body.text;
  t.equal(textOf({ "content-length": "0" }), "");
  t.equal(textOf({ "content-length": "2" }), "[]");
});

t.test("replacement characters", async (t) => {
  const doubted = ["unconfirmed", "misdecoded-body"];
  t.strictSame(fatesOf(BODY.replace("é", "\ufffd"), BODY), [
    ["damaged", "misdecoded-body"],
    doubted,
    doubted,
  ]);
});

// prettier-ignore
const MASKS = [
  "[REDACTED]", "REDACTED", "redacted", "REDACTED_TOKEN", "[Filtered]", "<hidden>", "<redacted:43>", "***REMOVED***",
  "{masked}", "__SCRUBBED__", "(omitted)", "[EMAIL]", "<token>", "[Object]", "**", "***", "xxx", "XXXX-XXXX", "••••", "####",
  "Bearer ***", "01M4****TWYJ", "01M4xxxxxxxxTWYJ", "01M4…TWYJ", "9fgU_Xr-...", "write to [REDACTED] now", "call ****42 now",
  "long prose... (90 more characters)", "**GDPR COMPLIANT**",
];
// prettier-ignore
const NO_MASKS = [
  "anon0123456789ab", "anonk0123456789abcdef ", "hidden", "removed", "private", "Loading...", "wait... what?", "*", "**bold** text", "**Ready now**",
  "a box of xxxl shirts", "Values are redacted in logs.", "[1, 2]", "/items/{id}", "## Heading", "",
];

t.test("masked values", async (t) => {
  const doubted = ["unconfirmed", "masked-body"];
  for (const mask of MASKS)
    t.strictSame(fatesOf(holding(mask), LONG), [["damaged", "masked-body"], doubted, doubted], mask);
  for (const text of [...NO_MASKS.map(holding), '{"redacted":false}'])
    t.strictSame(fateOf(withReply({ text }, lengthOf(text))), ["whole"], text);
  const response = reply({ text: holding("***") });
  t.strictSame(
    exchangeOf({ response, _wireproof: { recorded_by: "probe" } }).habits,
    [],
    "wireproof masks nothing",
  );
});

t.test("masked URLs", async (t) => {
  const habitsAt = (target) => exchangeOf({ request: { url: `http://localhost${target}` } }).habits;
  for (const target of [
    "/a?b=[REDACTED]",
    "/a?c=1&b=%5BFiltered%5D",
    "/a?b=***",
    "/a?redacted",
    "/a/xxx",
    "/a/{id}",
    "/a/:id",
  ])
    t.strictSame(habitsAt(target), ["masked-query"], target);
  for (const target of ["/a?b=anon01234567", "/hidden/../a?redacted=1", "/a?b=x%2Fy", "/a/b:c"])
    t.strictSame(habitsAt(target), [], target);
});

t.test("bodies that were serialised anew keep their values", async (t) => {
  const value = JSON.parse(BODY);
  for (const original of [
    JSON.stringify(value, null, 2),
    `${JSON.stringify(value, null, 4)}\n`,
    `${BODY}\n`,
    BODY.replace(/":|,(?=["{])/g, "$& ")
      .replace("é", "\\u00e9")
      .replace("€", "\\u20ac"),
  ])
    t.strictSame(
      bodyOf(withReply({ text: BODY }, lengthOf(original))),
      ["unconfirmed", BODY, "reserialised-body"],
      original,
    );
  for (const changed of [
    { ...value, next: undefined },
    { ...value, more: 1 },
  ])
    t.strictSame(fateOf(withReply({ text: JSON.stringify(changed) }, lengthOf(BODY))), [
      "damaged",
      "rewritten-body",
    ]);
});

t.test("a mock's reply is no reply", async (t) => {
  for (const overrides of [
    { _wasFulfilled: true, response: { _transferSize: 0 } },
    { response: { _mocked: true } },
    { response: { headers: headers({ "Matched-Stub-Id": "1" }) } },
    { response: { headers: headers({ "x-powered-by": "msw" }) } },
    { response: { headers: headers({ "X-Mockoon-Route": "1" }) } },
    { response: { headers: headers({ "x-beeceptor-rule-id": "a" }) } },
  ]) {
    const exchange = exchangeOf(overrides);
    t.strictSame([exchange.reply, exchange.end, exchange.habits], [undefined, Infinity, ["mocked-reply"]]);
  }
  t.ok(exchangeOf({ _wasFulfilled: false, _wasContinued: true }).reply);
  for (const status of [444, 460, 499])
    t.notOk(exchangeOf({ response: { status } }).reply, "nor is a gateway's note that the connection closed");
});

t.test("a reply without its status is damage, and a request without a reply is not", async (t) => {
  const habitsOf = (response) => exchangeOf({ response }).habits;
  const dated = headers({ date: "Sun, 01 Mar 2026 10:00:00 GMT" });
  for (const status of [0, -1, null, undefined]) {
    t.strictSame(habitsOf({ status, headers: headers({ server: "a" }) }), ["absent-status"]);
    t.strictSame(habitsOf({ status, content: { text: "socket hang up" } }), []);
    t.strictSame(habitsOf({ status, headers: dated, content: {} }), ["absent-status"]);
    t.strictSame(habitsOf({ status, content: { size: 0, text: "" } }), []);
  }
});

t.test("a body that is held in an object", async (t) => {
  for (const holder of [
    { message: BODY },
    { statusCode: 200, headers: {}, body: BODY },
    { headers: {}, data: JSON.parse(BODY) },
  ]) {
    const text = JSON.stringify(holder);
    t.equal(withReply({ text }, lengthOf(BODY)).reply.body.text, BODY);
    t.strictSame(fateOf(withReply({ text }, lengthOf(text))), ["damaged", "rewritten-body"]);
  }
  for (const own of [{ message: "[auth] No." }, { status: 200, data: {} }, { message: BODY, id: 7 }].map(
    (each) => JSON.stringify(each),
  ))
    t.strictSame(fateOf(withReply({ text: own }, lengthOf(own))), ["whole"]);
});

t.test("a question mark in the place of a path's id", async (t) => {
  const at = (url) => exchangeOf({ request: { url: `https://a.example${url}` } });
  t.match(at("/items/?"), { path: "/items/{id}", habits: ["masked-query"] });
  for (const url of ["/?", "/items?", "/items/?a=1"]) t.strictSame(at(url).habits, [], url);
});

function recorderOf(...exchanges) {
  const recorder = new Recorder(exchanges[0].at, false);
  exchanges.forEach((each, index) =>
    recorder.observe({ ...each, at: { ...each.at, exchange: index + 1 } }, [
      { headers: [/^x-sig$/], parameters: [] },
    ]),
  );
  return recorder;
}

t.test("a masked header is damage only if rules need it", async (t) => {
  const habitsWith = (byName) => [
    ...recorderOf(exchangeOf({ request: { headers: headers(byName) } })).habits.keys(),
  ];
  t.strictSame(habitsWith({ "x-sig": "abcd***" }), ["masked-header"]);
  t.strictSame(habitsWith({ "content-type": "[REDACTED]" }), ["masked-header"]);
  t.strictSame(habitsWith({ "x-sig": "abcd", authorization: "Bearer ***", cookie: "[REDACTED]" }), []);
});

t.test("one or two bodies in another spelling may have lost a member", async (t) => {
  const respelt = withReply({ text: BODY }, lengthOf(`${BODY}\n`));
  t.match(recorderOf(respelt, respelt).alterationOf("body"), { isCommon: false });
  t.notOk(recorderOf(respelt, respelt, respelt).alterationOf("body"));
});

t.test("what a sender signed is no mask, nor is its echo", async (t) => {
  const signed = holding("[REDACTED]");
  const sent = exchangeOf({
    request: { method: "POST", headers: headers(lengthOf(signed)), postData: { text: signed } },
  });
  const echo = withReply({ text: signed });
  const recorder = recorderOf(sent, echo, withReply({ text: holding("***") }));
  recorder.noteSignedBody();
  t.equal(recorder.damagedExchanges, 3, "a signature over a part shows nothing");
  recorder.noteSignedBody(signed);
  recorder.observe({ ...echo, at: { ...echo.at, exchange: 4 } });
  t.strictSame([recorder.damagedExchanges, [...recorder.habits]], [1, [["masked-body", 1]]]);
});
