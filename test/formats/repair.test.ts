// What lost nothing is undone: the exchange is the clean one, with the habit noted.
import { brotliCompressSync, deflateRawSync, deflateSync, gzipSync } from "node:zlib";
import t from "tap";
import { BODY, bodyOf, exchangeOf, headers, lengthOf, reply, withReply } from "./support.js";

const base64 = (bytes) => Buffer.from(bytes).toString("base64");
const halves = (bytes) => [Buffer.from(bytes).subarray(0, 20), Buffer.from(bytes).subarray(20)];
const framed = (bytes) =>
  Buffer.concat([
    ...halves(bytes).flatMap((chunk) => [
      Buffer.from(`${chunk.length.toString(16)}\r\n`),
      chunk,
      Buffer.from("\r\n"),
    ]),
    Buffer.from("0\r\n\r\n"),
  ]);
const hexEscapes = (text) =>
  Buffer.from(text)
    .toString("latin1")
    .replace(/["\\\x80-\xff]/g, (each) => `\\x${each.charCodeAt(0).toString(16)}`);
const VALUE = JSON.parse(BODY);

for (const [coding, compress] of [
  ["gzip", gzipSync],
  ["deflate", deflateSync],
  ["deflate", deflateRawSync],
  ["br", brotliCompressSync],
  ["deflate, GZIP", (text) => gzipSync(deflateSync(text))],
]) {
  t.test(`a reply left in ${coding}`, async (t) => {
    const sent = compress(BODY);
    for (const [name, content] of Object.entries({
      base64: { text: base64(sent), encoding: "base64" },
      "base64 without its flag": { text: base64(sent) },
      latin1: { text: sent.toString("latin1") },
      "hex chunks": { text: JSON.stringify(halves(sent).map((chunk) => chunk.toString("hex"))) },
      "base64 chunks": { text: JSON.stringify(halves(sent).map(base64)), encoding: "base64" },
      "framed base64": { text: base64(framed(sent)), encoding: "base64" },
    })) {
      const exchange = withReply({ size: sent.length, ...content }, { "content-encoding": coding });
      t.strictSame(exchange.reply.body, { state: "whole", text: BODY }, name);
      t.ok(exchange.habits.includes("compressed-body"), name);
    }
  });
}

// prettier-ignore
const WRAPPED = [
  ["base64 without its flag", base64(BODY), "encoded-body"],
  ["base64 in lines", base64(BODY).replace(/.{16}/g, "$&\r\n"), "encoded-body"],
  ["hex", Buffer.from(BODY).toString("hex"), "encoded-body"],
  ["JSON-encoded twice", JSON.stringify(BODY), "encoded-body"],
  ["JSON-encoded three times", JSON.stringify(JSON.stringify(BODY)), "encoded-body"],
  ["escaped, without quotes", JSON.stringify(BODY).slice(1, -1), "encoded-body"],
  ["nginx's escapes", hexEscapes(BODY), "encoded-body"],
  ["Python's bytes", `b'${hexEscapes(BODY).replaceAll("\\x22", '"')}'`, "encoded-body"],
  ["percent-encoded", encodeURIComponent(BODY), "encoded-body"],
  ["HTML entities", BODY.replaceAll('"', "&quot;"), "encoded-body"],
  ["a serialised Buffer", JSON.stringify(Buffer.from(BODY)), "encoded-body"],
  ["a list of chunks", JSON.stringify([BODY.slice(0, 9), BODY.slice(9)]), "chunked-body"],
  ["a list of Buffers", JSON.stringify(halves(BODY)), "chunked-body"],
  ["chunked framing", framed(BODY).toString(), "chunked-body"],
  ["a byte order mark", `\ufeff${BODY}`, "padded-body"],
];
// prettier-ignore
const RESPELT = [
  ["a final newline", `${BODY}\r\n`, "padded-body"],
  ["indented", JSON.stringify(VALUE, null, 2), "indented-body"],
  ["indented with tabs, and escaped", JSON.stringify(VALUE, null, "\t").replace("é", "\\u00e9"), "indented-body"],
  ["parsed", VALUE, "encoded-body"],
];

t.test("a wrapping is taken off where the declared length is that of the content", async (t) => {
  for (const [name, text, habit] of [...WRAPPED, ...RESPELT]) {
    const sent = exchangeOf({
      request: { method: "POST", headers: headers(lengthOf(BODY)), postData: { text } },
    });
    t.strictSame([sent.body, sent.habits], [{ state: "whole", text: BODY }, [habit]], name);
    t.strictSame(bodyOf(withReply({ text }, lengthOf(BODY))), ["whole", BODY, habit], name);
  }
});

t.test("garbled text is damage, and is not guessed at", async (t) => {
  const latin1 = Buffer.from(BODY).toString("latin1");
  for (const text of [latin1, latin1.replace("\x82", "‚")])
    t.strictSame(bodyOf(withReply({ text }, lengthOf(BODY))), ["damaged", text, "misdecoded-body"]);
  const sent = '{"text":"café"}';
  t.strictSame(bodyOf(withReply({ text: `${sent}\n` }, lengthOf(sent))), ["whole", sent, "padded-body"]);
});

t.test("and where no length is declared", async (t) => {
  for (const [name, text, habit] of WRAPPED)
    t.strictSame(bodyOf(withReply({ text, size: Buffer.byteLength(text) })), ["whole", BODY, habit], name);
});

t.test("what a sender wrapped, as its Content-Length shows, stays", async (t) => {
  for (const [name, text] of [...WRAPPED, ...RESPELT.slice(0, -1)])
    t.equal(withReply({ text }, lengthOf(text)).reply.body.text, text, name);
});

t.test("what wireproof recorded stays", async (t) => {
  for (const [name, text] of WRAPPED) {
    const response = reply({ text, size: Buffer.byteLength(text) });
    t.strictSame(
      bodyOf(exchangeOf({ response, _wireproof: { recorded_by: "record" } })),
      ["whole", text],
      name,
    );
  }
});

t.test("bodies that only look wrapped stay", async (t) => {
  for (const text of [
    '["abcd","ef01"]',
    '"ok"',
    "okay",
    "cafe\r\nbabe",
    '{"type":"Buffer","data":"no"}',
    '{"data":[1,2],"type":"page"}',
    '{"a":"é»"}',
  ])
    t.strictSame(bodyOf(withReply({ text, size: Buffer.byteLength(text) })), ["whole", text]);
  const archive = gzipSync("not JSON");
  const download = withReply({ text: base64(archive), encoding: "base64" }, lengthOf(archive));
  t.strictSame([download.reply.body.bytes, download.habits], [archive, []]);
});

t.test("compressed JSON is opened though its header was dropped", async (t) => {
  const sent = gzipSync(BODY);
  const exchange = withReply({ text: base64(sent), encoding: "base64" }, lengthOf(sent));
  t.strictSame(bodyOf(exchange), ["whole", BODY, "compressed-body"]);
});

t.test("a compressed request can be read, and keeps the bytes that may be signed", async (t) => {
  const postData = { text: base64(gzipSync(BODY)), encoding: "base64" };
  const request = { method: "POST", headers: headers({ "content-encoding": "gzip" }), postData };
  t.strictSame(exchangeOf({ request }).body, { state: "whole", text: BODY, bytes: gzipSync(BODY) });
});

t.test("a body that expands past the limit is left unread", async (t) => {
  const content = { text: base64(brotliCompressSync(Buffer.alloc(2 ** 20))), encoding: "base64" };
  t.ok(withReply(content, { "content-encoding": "br" }).reply.body.tooLong);
});

t.test("headers in any form", async (t) => {
  const clean = {
    Host: "localhost",
    "Content-Type": "a/b",
    Date: "Sun, 01 Mar 2026 10:00:00 GMT",
    "X-Sig": "s",
  };
  const pairs = Object.entries(clean);
  const expected = exchangeOf({ request: { headers: headers(clean) } }).headers;
  for (const [given, ...habits] of [
    [
      [...headers(clean), ...pairs.map(([name, value]) => ({ name: name.toUpperCase(), value }))],
      "doubled-headers",
    ],
    [pairs.map(([name, value]) => ({ name, value: `${value}, ${value}` })), "doubled-headers"],
    [clean, "reshaped-headers"],
    [Object.fromEntries(pairs.map(([name, value]) => [name, [value]])), "reshaped-headers"],
    [pairs.map((pair) => pair.join(": ")).join("\r\n"), "reshaped-headers"],
    [pairs.map(([name, value]) => ({ name: `HTTP_${name.replace("-", "_")}`, value })), "reshaped-headers"],
    [pairs],
    [headers({ ":method": "GET", ...clean })],
  ]) {
    const exchange = exchangeOf({ request: { headers: given } });
    t.strictSame([exchange.headers, exchange.habits], [expected, habits], JSON.stringify(given));
  }
  const signed = exchangeOf({
    request: { headers: headers({ signature: "a=:AA==:, a=:AA==:", b: "1, 1" }) },
  });
  t.strictSame(Object.fromEntries(signed.headers), { signature: "a=:AA==:", b: "1" });
  const own = exchangeOf({
    request: { headers: [...headers({ a: "1, 1", x_sig: "s" }), ...headers({ a: "2" })] },
  });
  t.strictSame(
    [Object.fromEntries(own.headers), own.habits],
    [{ a: "1, 1, 2", x_sig: "s" }, []],
    "a sender's own",
  );
});

const urlOf = (url, byName = {}, more = {}) => {
  const { origin, path, query, habits } = exchangeOf({ request: { url, headers: headers(byName), ...more } });
  return [origin + path + query, ...habits];
};

t.test("the URL that the client asked for", async (t) => {
  const asked = "https://api.example/v1/a?b=1";
  for (const [url, byName] of [
    ["http://api.example/v1/a?b=1", { "x-forwarded-proto": "https, http" }],
    ["http://api.example:443/v1/a?b=1", {}],
    ["http://10.0.0.7:8080/v1/a?b=1", { "x-forwarded-host": "api.example", "x-forwarded-proto": "https" }],
    ["http://app/v1/a?b=1", { forwarded: 'for=10.1.1.1;Host="api.example";proto=https, host=other.example' }],
    ["http://app.internal:8443/v1/a?b=1", { host: "api.example" }],
    ["https://api.example/a?b=1", { "x-forwarded-prefix": "/v1/" }],
    ["https://api.example/index.php", { "x-original-url": "/v1/a?b=1" }],
    ["https://api.example/a?b=1", { "x-forwarded-uri": "/v1/a" }],
    ["/v1/a?b=1", { ":authority": "api.example", ":scheme": "https" }],
  ])
    t.strictSame(urlOf(url, byName), [asked, "forwarded-url"], url);
  for (const byName of [
    { host: "app.internal" },
    { "x-forwarded-proto": "http" },
    { "x-forwarded-prefix": "/v1" },
    { "x-forwarded-host": "anon0123456789ab" },
    { "x-forwarded-host": "[REDACTED]", "x-original-url": "/***" },
  ])
    t.strictSame(urlOf(asked, byName), [asked], JSON.stringify(byName));
  t.strictSame(urlOf("http://api.example/a", { host: "api.example" }), ["http://api.example/a"]);
});

t.test("a query that is kept apart", async (t) => {
  const expected = ["http://localhost/a?after=x%2Fy&limit=2", "moved-query"];
  for (const queryString of [
    headers({ after: "x/y", limit: 2 }),
    { after: "x%2Fy", limit: "2" },
    "after=x%2Fy&limit=2",
  ])
    t.strictSame(urlOf("http://localhost/a", {}, { queryString }), expected);
  const queryString = headers({ after: "x/y", limit: 2 });
  t.strictSame(urlOf("http://localhost/a?after=***&limit=***", {}, { queryString }), expected);
  t.strictSame(urlOf("http://localhost/a", { ":path": "/a?after=x%2Fy&limit=2" }), expected);
  t.strictSame(urlOf("http://localhost/a?c", {}, { queryString }), ["http://localhost/a?c"]);
});

t.test("a duration that only the timings hold", async (t) => {
  const { start, end } = exchangeOf({
    time: 0,
    timings: { dns: -1, connect: 4, ssl: 3, send: 1, wait: 20, receive: 2 },
  });
  t.equal(end - start, 27);
});

t.test("a header loses the white space around it, and a logger's escapes", async (t) => {
  const read = (link) => exchangeOf({ request: { headers: headers({ link }) } }).headers.get("link");
  const link = '</a+b>; rel="service-desc"';
  for (const written of [
    `${link}\r`,
    ` ${link}\r\n`,
    link.replaceAll('"', "\\x22"),
    `${link.replaceAll('"', '\\"')}\\r`,
    link.replaceAll('"', "\\\\x22"),
    link.replaceAll('"', '\\"').replace("/", "\\/"),
    link.replaceAll('"', "\\u0022").replace("+", "\\u002B"),
  ])
    t.equal(read(written), link);
  t.equal(read("C:\\x64"), "C:\\x64");
  const quoting = String.raw`</a>; title="a \"b\/\""`;
  t.equal(read(quoting), quoting, "but not HTTP's own");
});

t.test("underscores in every header name are a logger's, and in some the sender's", async (t) => {
  const namesOf = (byName) => [...exchangeOf({ request: { headers: headers(byName) } }).headers.keys()];
  t.strictSame(namesOf({ x_agent_sig: "b", x_agent_pub: "a" }), ["x-agent-sig", "x-agent-pub"]);
  t.strictSame(namesOf({ "user-agent": "c", x_sig: "b", x_pub: "a" }), ["user-agent", "x_sig", "x_pub"]);
});

t.test(
  "plain text that was stored decompressed is whole if it compresses to the declared length",
  async (t) => {
    const text = "That id is taken.";
    const stateOf = (length) =>
      withReply({ text }, { "content-encoding": "gzip", "content-length": `${length}` }).reply.body.state;
    t.equal(stateOf(gzipSync(text).length), "whole");
    t.equal(stateOf(gzipSync(text).length + 9), "unconfirmed");
  },
);

t.test("a body in a cassette's wrapping", async (t) => {
  for (const wrapped of [{ string: BODY }, { encoding: "UTF-8", string: BODY }])
    t.strictSame(bodyOf(withReply({ text: JSON.stringify(wrapped) }, lengthOf(BODY))), [
      "whole",
      BODY,
      "encoded-body",
    ]);
});
