// What the recorder and the mitmproxy addon must both do. Whatever holds "hush" has to go.
import { gzipSync } from "node:zlib";

const KEY = Buffer.alloc(32, 7).toString("base64url");
const STAYS = String.raw`"next_page_token":"page-two-of-three","pagination_token":"page-three-of-three","device_secret":"${KEY}","signed":{"grant_token":"covered\/by-the-signature","signature":"AAAA"}`;
const HIDDEN = {
  visitor_credential: "hush-visitor-credential",
  device_token: "hush-device-token",
  deviceToken: "hush",
  secret: "hush-plain-secret",
  client_secret: "hush".padEnd(43, "A"),
};
const BODY = `{${STAYS},${JSON.stringify(HIDDEN).slice(1)}`;
const GZIP = { "content-encoding": "gzip" };
const HARMLESS = gzipSync('{"operation":"status"}');
const PACKED = gzipSync('{"device_token":"hush-packed-token"}');
const UNREADABLE = Buffer.concat([Buffer.from([0xff]), PACKED]);

const isLeftOut = (t, { body }) => t.strictSame(body, { state: "damaged", text: "" });

export const CREDENTIAL_CASES = [
  {
    name: "members are replaced, except paging tokens, a leaked key and what is signed",
    request: { body: BODY },
    reply: { body: `{${STAYS},"echo":"hush-device-token","secret":"${"hush".padEnd(43, "B")}"}` },
    check(t, { body, reply }) {
      t.equal(body.text.length, BODY.length);
      for (const { text } of [body, reply.body]) t.ok(text.includes(STAYS));
    },
  },
  {
    name: "so are a form's",
    request: { body: "a=1&device_token=hush&page_token=2" },
    check: (t, { body }) => t.equal(body.text, "a=1&device_token=anon&page_token=2"),
  },
  {
    name: "a compressed request with a credential is left out, and its echo replaced",
    request: { headers: GZIP, body: PACKED },
    reply: { body: "hush-packed-token" },
    check: isLeftOut,
  },
  { name: "so is one that cannot be read", request: { headers: GZIP, body: UNREADABLE }, check: isLeftOut },
  {
    name: "a harmless one stays",
    request: { headers: GZIP, body: HARMLESS },
    check: (t, { body }) => t.ok(HARMLESS.equals(body.bytes)),
  },
  {
    name: "a signed one stays",
    request: { headers: { ...GZIP, "x-signature": "AAAA" }, body: PACKED },
    check: (t, { body }) => t.ok(PACKED.equals(body.bytes)),
  },
  {
    name: "a reply that cannot be decompressed is left out",
    request: { body: "{}" },
    reply: { headers: GZIP, body: UNREADABLE },
    check: (t, { reply }) => isLeftOut(t, reply),
  },
];
