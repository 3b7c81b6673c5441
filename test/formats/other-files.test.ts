import { deflateSync, gzipSync } from "node:zlib";
import t from "tap";
import { audit } from "../../verifier/index.js";
import { read, refusalOf } from "./support.js";

t.test("a file that is no capture gets one line on what it is and what to do", async (t) => {
  for (const [content, words] of [
    [gzipSync(`${"secret".padEnd(257, "\0")}ustar`), "an archive or compressed data; unpack"],
    [gzipSync(deflateSync("secret")), "an archive or compressed data; unpack"],
    ["%PDF-1.7 secret", "a document or a picture"],
    ["version https://git-lfs.github.com/spec/v1\n", "a Git LFS pointer"],
    ['{"constants":{"secret":1}}', "Chrome's NetLog"],
    ['[{"status":"COMPLETE","method":"GET"}]', "a Charles session"],
    ['{\n "info": {\n "_postman_id": "secret"}}', "a Postman collection"],
    ["openapi: 3.1.0\n", "an OpenAPI description"],
    ['<?xml version="1.0"?>\n<issues burpVersion="1">', "Burp's report of issues"],
    ["\ufeff\n<!DOCTYPE html><title>secret</title>", "a web page"],
    ["<rss><items/></rss>", "XML that is not Burp's"],
    [`CLIENT_RANDOM ${"a".repeat(64)} secret`, "a TLS key log; give it with --tls-keys"],
    ["GET /secret HTTP/1.1\r\n", "HTTP as plain text"],
    ['127.0.0.1 - - [01/Mar/2026:10:00:00 +0000] "GET /secret"', "an access log"],
    ["[2026-03-01 10:00] secret", "a log in plain text"],
    ["time;method;secret\r\n", "a table"],
    ["\x01\x02secret", "binary data of no known format"],
    ['\xff\xfe{\0"\0', "binary data of no known format, or text that must be saved as UTF-8"],
    ["secret", "text of no known format"],
  ]) {
    const message = await refusalOf(content);
    t.ok(message.startsWith(`in.har: seems to be ${words}`), message);
    t.notMatch(message, /secret|\n/);
  }
});

t.test("JSON that only resembles those is a bare document", async (t) => {
  for (const content of ['{"openapi":"/openapi.json"}', "[2026,1,2]\n", '["a","b","c"]\n'])
    t.match((await read(content)).items, [{ type: "document" }]);
  const { notes } = await audit({ inputs: [{ name: "a.json", content: '{"a":1}' }] });
  t.match(notes, [/--as KIND.*--map/]);
  t.notMatch(notes.join(), "receipt");
});
