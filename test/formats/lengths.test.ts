// Which of a HAR's lengths show that a body is whole.
import { gzipSync } from "node:zlib";
import t from "tap";
import { exchangeOf, headers } from "./support.js";

const requestBody = (method, request, byName) =>
  exchangeOf({ request: { method, bodySize: -1, ...request, headers: headers(byName) } }).body;
const replyBody = (method, status, response, byName) =>
  exchangeOf({
    request: { method },
    response: { status, bodySize: -1, content: {}, ...response, headers: headers(byName) },
  }).reply.body;
const length = (count) => ({ "content-length": String(count) });
const GZIP = { "content-encoding": "gzip" };
const JSON_TYPE = { "content-type": "application/json" };

// prettier-ignore
const REQUESTS = [
  ["length counts bytes", "POST", length(4), 0, { text: '"é"' }, "whole"],
  ["dropped DELETE body", "DELETE", length(79), 79, undefined, "damaged"],
  ["Content-Length outranks bodySize", "POST", length(81), 0, { text: "" }, "damaged"],
  ["dropped Blob without a length", "POST", JSON_TYPE, 0, undefined, "damaged"],
  ["bodySize as the fallback", "POST", {}, 2, { text: "{}" }, "whole"],
  ["bodySize disagrees", "POST", {}, 5, { text: "{}" }, "damaged"],
  ["no length at all", "POST", {}, -1, { text: "{}" }, "unconfirmed"],
  ["dropped POST body, no length", "POST", {}, -1, undefined, "damaged"],
  ["declared empty", "POST", { ...JSON_TYPE, ...length(0) }, -1, undefined, "whole"],
  ["no sign of a body", "POST", {}, 0, undefined, "whole"],
  ["GET with empty postData", "GET", {}, -1, { text: "" }, "whole"],
  ["DELETE of unknown length", "DELETE", {}, -1, undefined, "whole"],
  ["DELETE with postData but no text", "DELETE", {}, -1, {}, "damaged"],
  ["chunked DELETE", "DELETE", { "transfer-encoding": "chunked" }, -1, undefined, "damaged"],
  ["params only", "POST", {}, 0, { params: [{ name: "a" }] }, "damaged"],
  ["gzip undone", "POST", { ...GZIP, ...length(2) }, 2, { text: "{}" }, "unconfirmed"],
  ["lone surrogate of the right length", "POST", length(3), 3, { text: "\udce9" }, "damaged"],
  ["surrogate pair", "POST", length(4), 4, { text: "😀" }, "whole"],
];

// prettier-ignore
const REPLIES = [
  ["by Content-Length", 200, length(2), -1, { text: "{}" }, "whole"],
  ["cut short", 200, length(9), 9, { size: 2, text: "{}" }, "damaged"],
  ["a size in characters", 200, {}, -1, { size: 3, text: '"é"' }, "whole"],
  ["chunk framing in bodySize", 200, {}, 13, { size: 2, text: "{}" }, "whole"],
  ["no length at all", 200, {}, -1, { size: -1, text: "{}" }, "unconfirmed"],
  ["no text", 200, {}, 0, {}, "damaged"],
  ["text in another file", 200, length(12), 12, { size: 12, _file: "a.json" }, "damaged"],
  ["declared empty", 200, length(0), -1, {}, "whole"],
  ["measured empty", 200, {}, 0, { size: 0 }, "whole"],
  ["204", 204, {}, -1, {}, "whole"],
  ["304 with the cached text", 304, {}, 2, { size: 2, text: "{}" }, "damaged"],
  ["base64 label on plain text", 200, {}, 2, { size: 2, text: "{}", encoding: "base64" }, "whole"],
  ["encoded, decoded size", 200, { ...GZIP, ...length(22) }, 22, { size: 2, text: "{}" }, "whole"],
  ["encoded, compressed size", 200, GZIP, 22, { size: 22, compression: -20, text: "{}" }, "whole"],
  ["encoded, only the compressed size", 200, GZIP, 22, { size: 22, text: "{}" }, "unconfirmed"],
  ["encoded, cut short", 200, GZIP, 22, { size: 90, text: "{}" }, "damaged"],
  ["encoded, still compressed", 200, GZIP, 3, { size: 3, text: "H4sI", encoding: "base64" }, "damaged"],
  ["hex chunks", 200, GZIP, 24, { size: 24, text: '["1f8b0800000000000003"]' }, "damaged"],
];

t.test("request bodies", async (t) => {
  for (const [name, method, byName, bodySize, postData, state] of REQUESTS) {
    t.equal(requestBody(method, { bodySize, postData }, byName).state, state, name);
  }
});

t.test("reply bodies", async (t) => {
  for (const [name, status, byName, bodySize, content, state] of REPLIES) {
    t.equal(replyBody("GET", status, { bodySize, content }, byName).state, state, name);
  }
  t.equal(replyBody("HEAD", 200, {}, length(9)).state, "whole", "HEAD");
  const aborted = { content: { size: 1, text: "{" }, _error: "net::ERR_ABORTED" };
  t.equal(replyBody("GET", 200, aborted, {}).state, "unconfirmed", "download that broke off");
});

t.test("base64 keeps every byte", async (t) => {
  const bodyOf = (bytes) =>
    requestBody(
      "POST",
      { postData: { encoding: "base64", text: bytes.toString("base64") } },
      length(bytes.length),
    );
  t.strictSame(bodyOf(Buffer.from("\ufeff{}")), { state: "whole", text: "\ufeff{}" });
  t.strictSame(bodyOf(Buffer.of(0xff, 1)), { state: "whole", text: "", bytes: Buffer.of(0xff, 1) });
});

t.test("a length of the compressed body is no damage, though its Content-Encoding is gone", async (t) => {
  const text = JSON.stringify({ items: Array.from({ length: 60 }, (_, index) => `item ${index}`) });
  const stateWith = (size) => replyBody("GET", 200, { content: { text } }, length(size)).state;
  t.equal(stateWith(gzipSync(text, { level: 1 }).length), "unconfirmed");
  t.equal(stateWith(text.length - 20), "damaged");
});
