import { deflateSync, gzipSync } from "node:zlib";
import t from "tap";
import { LIMITS } from "../../verifier/base/limits.js";
import { BODY, bodyOf, entry, har, read, refusalOf } from "./support.js";
import { flowOf, flows, tnetstring } from "./writers.js";

const pairs = (byName) => Object.entries(byName).map((pair) => pair.map((each: string) => Buffer.from(each)));
function flow({ request = {}, response = {}, ...rest } = {}) {
  const usual = flowOf(entry());
  return {
    ...usual,
    request: { ...usual.request, ...request },
    response: response && { ...usual.response, ...response },
    ...rest,
  };
}
const exchangeOf = async (overrides?) => (await read(flows([flow(overrides)]))).items[0];

t.test("a flow keeps its times, and its bodies to the byte", async (t) => {
  const text = `\ufeff${BODY}\r\n`;
  const exchange = await exchangeOf({
    request: { method: Buffer.from("DELETE"), path: Buffer.from("/a/./%2e?"), content: Buffer.from(text) },
    response: { content: gzipSync(BODY), headers: pairs({ "Content-Encoding": "gzip" }) },
  });
  t.has(exchange, { method: "DELETE", path: "/a/./%2e", query: "?", body: { state: "whole", text } });
  t.equal(exchange.start, Date.parse("2026-03-01T10:00:00Z"));
  t.equal(Math.round(exchange.end - exchange.start), 5);
  t.strictSame(bodyOf(exchange), ["whole", BODY, "compressed-body"]);
});

t.test("the origin is the one that the client asked for", async (t) => {
  for (const [request, origin] of [
    [{ host: "203.0.113.9", headers: pairs({ Host: "api.example" }) }, "http://api.example"],
    [{ host: "203.0.113.9", authority: Buffer.from("api.example:81") }, "http://api.example:81"],
    [{ host: "::1", port: 8080 }, "http://[::1]:8080"],
  ])
    t.equal((await exchangeOf({ request })).origin, origin);
});

t.test("a body that was streamed, broken or huge is damage, and an empty one is not", async (t) => {
  const gzipped = pairs({ "Content-Encoding": "gzip" });
  for (const [response, expected] of [
    [{ content: null }, ["damaged", "", "absent-body"]],
    [{ content: gzipSync(BODY).subarray(0, 30), headers: gzipped }, ["damaged", "", "opaque-body"]],
    [{ content: Buffer.alloc(0) }, ["whole", ""]],
  ])
    t.strictSame(bodyOf(await exchangeOf({ response })), expected);
  const { items } = await read(
    flows([flow({ response: { content: Buffer.alloc(LIMITS.textBytes + 1) } }), flow()]),
  );
  t.match(items, [{ reply: { body: { tooLong: true } } }, { reply: { body: { text: "{}" } } }]);
  t.has(await exchangeOf({ response: null }), { reply: undefined, end: Infinity });
  t.equal((await exchangeOf({ response: { timestamp_end: null } })).end, Infinity);
});

t.test("no party is blamed for what mitmproxy or its user did", async (t) => {
  const unconnected = { server_conn: { timestamp_start: null } };
  for (const mock of [
    { is_replay: "response" },
    unconnected,
    { response: { headers: pairs({ Server: "mitmproxy 12.2.1" }) } },
  ])
    t.has(await exchangeOf(mock), { reply: undefined, habits: ["mocked-reply"] });
  t.ok(
    (await exchangeOf({ ...unconnected, client_conn: { peername: ["127.0.0.1", 0] } })).reply,
    "imported from a HAR",
  );
  t.equal((await exchangeOf({ is_replay: "request", backup: flow() })).provoked, true);
  t.equal((await exchangeOf({ version: 7, request: { is_replay: true } })).provoked, true);
  t.has(await exchangeOf({ version: 7, response: { is_replay: true } }), { habits: ["mocked-reply"] });
  t.has(await exchangeOf({ version: 7, request: { is_replay: false } }), { provoked: false, habits: [] });
  t.equal((await exchangeOf({ comment: "only marked", backup: flow() })).provoked, false);
  const edited = flow({ response: { status_code: 500 }, backup: flow() });
  t.match(await read(flows([edited])), { unreadable: 1, notes: [/edited in mitmproxy.*: 1\./] });
});

t.test("other protocols are counted, and keep their place in mitmproxy's list", async (t) => {
  const tcp = (text) => ({ version: 14, type: "tcp", messages: [[true, Buffer.from(text), 1.5]] });
  const dns = { version: 21, type: "dns", request: { id: 1 } };
  const socket = flow({
    version: 14,
    response: { status_code: 101 },
    websocket: { messages: [[1, true, "x"]] },
  });
  const preflight = flow({ request: { method: "OPTIONS", headers: pairs({ Origin: "http://a" }) } });
  const result = await read(flows([tcp("SSH-2.0"), dns, socket, preflight, tcp("GET / HTTP/1.1\r\n")]));
  t.strictSame(
    result.items.map(({ at }) => [at.exchange, at.locator]),
    [[1, "flow 3"]],
  );
  t.match(result, { entries: 2, counts: { flows_not_http: 2, flows_undecoded: 1 }, undecoded: [/raw TCP/] });
});

t.test("a cut file is read as far as it goes, and a damaged one is refused", async (t) => {
  const one = tnetstring(flow());
  for (const length of [1, 3, 4, 50, one.length - 1])
    t.has(await read(Buffer.concat([one, one.subarray(0, length)])), { entries: 1, cutShort: true });
  t.has(await read(Buffer.concat([one, Buffer.from("\n")])), { entries: 1, cutShort: false });
  t.has(await read(gzipSync(Buffer.concat([one, one]))), { entries: 2, cutShort: false });
  t.equal(await refusalOf(one.subarray(0, 99)), "in.har: is cut short before its first flow ends");
  const broken = Buffer.from(one.toString("latin1").replace("4:http;", "9:http;"), "latin1");
  t.equal(
    await refusalOf(Buffer.concat([one, broken])),
    `in.har: flow 2, which starts at byte ${one.length}, is damaged, as by an editor or changed line ends`,
  );
  t.match(await refusalOf(flows([flow({ version: [0, 18] })])), "convert it with mitmdump");
});

t.test("flows are whole wherever they fall in a long file", async (t) => {
  const texts = Array.from({ length: 30 }, (_, n) => JSON.stringify({ n, pad: "é".repeat(n * 4001) }));
  const { items } = await read(
    flows(texts.map((text) => flow({ response: { content: Buffer.from(text) } }))),
  );
  t.ok(texts.every((text, n) => items[n].reply.body.text === text));
});

t.test("a .zhar is a HAR under zlib", async (t) => {
  const packed = deflateSync(har([entry(), entry()]), { level: 9 });
  t.has(await read(packed), { entries: 2, cutShort: false });
  t.has(await read(packed.subarray(0, -2)), { cutShort: true });
});
