import { gzipSync } from "node:zlib";
import t from "tap";
import { LIMITS } from "../../verifier/base/limits.js";
import { BODY, bodyOf, entry, read, refusalOf } from "./support.js";
import { burp, itemOf } from "./writers.js";

const item = (fields = {}) => ({ ...itemOf(entry()), ...fields });
const exchangeOf = async (fields, isBase64?) => (await read(burp([item(fields)], isBase64))).items[0];
const reply = (head, body) =>
  Buffer.concat([Buffer.from(`HTTP/2 200 OK\r\n${head}\r\n\r\n`), Buffer.from(body)]);

t.test("items are known without their declarations", async (t) => {
  const bare = String(burp([item()])).replace(/^[^]*?<item>/, "<items>\n<item>");
  t.equal((await read(bare)).items.length, 1);
});

t.test("a request keeps its bytes, with or without base64", async (t) => {
  const text = `${BODY}\0]]>\x85\u2028\r\n`;
  const request = `post /a/./b?c HTTP/1.1\nX-Long: one\n two\nContent-Length: ${Buffer.byteLength(text)}\n\n${text}`;
  for (const isBase64 of [true, false]) {
    const exchange = await exchangeOf({ request, host: "::1", port: 81 }, isBase64);
    t.has(exchange, {
      method: "POST",
      origin: "http://[::1]:81",
      path: "/a/./b",
      query: "?c",
      end: Infinity,
    });
    t.strictSame(
      [exchange.body, exchange.headers.get("x-long"), exchange.at.line],
      [{ state: "whole", text }, "one two", 4],
    );
  }
});

t.test("replies as Burp keeps them", async (t) => {
  const chunked = "Transfer-Encoding: chunked";
  for (const [response, expected] of [
    [reply("A: b", BODY), ["whole", BODY]],
    [`HTTP/1.1 100 Continue\r\n\r\n${reply("A: b", BODY)}`, ["whole", BODY]],
    [reply(chunked, "2\r\nab\r\n1\r\nc\r\n0\r\n\r\n"), ["whole", "abc"]],
    [reply(chunked, "0\r\n\r\n"), ["whole", ""]],
    [reply(chunked, BODY), ["whole", BODY]],
    [reply(chunked, "9\r\n{"), ["damaged", "9\r\n{", "cut-body"]],
    [reply("Content-Length: 9", "{"), ["damaged", "{", "cut-body"]],
    [reply("Content-Type: application/json", ""), ["damaged", "", "absent-body"]],
    [reply("Content-Encoding: gzip", gzipSync(BODY)), ["whole", BODY, "compressed-body"]],
  ])
    t.strictSame(bodyOf(await exchangeOf({ response })), expected);
  t.equal((await exchangeOf({ response: "" })).reply, undefined);
  t.ok(
    (await exchangeOf({ response: reply("A: b", Buffer.alloc(2 * LIMITS.textBytes)) })).reply.body.tooLong,
  );
});

t.test("a zone's name gets the offset that the Date headers show", async (t) => {
  const response = reply("Date: Sun, 01 Mar 2026 10:00:02 GMT", "{}");
  for (const time of ["15:30:00 IST", "12:00:00 IST", "04:00:00 CST", "07:00:00 GMT-03:00", "10:00:00 GMT"]) {
    const stamp = { time: `Sun Mar 01 ${time} 2026` };
    const { items } = await read(burp([item(stamp), item({ ...stamp, response })]));
    t.equal(new Date(items[0].start).toISOString(), "2026-03-01T10:00:00.000Z", time);
  }
  const { notes } = await read(burp([item({ time: "Sun Mar 01 15:30:00 IST 2026" })]));
  t.strictSame(notes, [
    "in.har names the time zone IST, which was taken as UTC, since no Date header tells.",
  ]);
});

t.test("a cut file is read as far as it goes, and a damaged one is refused", async (t) => {
  const text = burp([item(), item()]).toString();
  t.has(await read(`\ufeff${text}`), { entries: 2, cutShort: false });
  t.has(await read(text.slice(0, -40)), { entries: 1, cutShort: true });
  t.has(await read(burp([item({ time: "noon" }), item({ request: "" })])), { unreadable: 2 });
  t.equal(await refusalOf(text.slice(0, 150)), "in.har:4: is cut short before its first item ends");
  t.equal(await refusalOf(text.replace("</host>", "</secret>")), "in.har:4: is not valid XML");
  t.match(await refusalOf(text + text), /^in.har:\d: /);
  const entity = text.replace("]>", '<!ENTITY e "x">]>').replace("localhost", "&e;");
  t.equal(await refusalOf(entity), "in.har:4: is not valid XML", "no entity is expanded");
});
