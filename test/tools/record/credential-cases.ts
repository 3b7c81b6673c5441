// What the recorder and the mitmproxy addon must both do. Whatever holds "hush" has to go.
import { gzipSync } from "node:zlib";
import { Needles, spellBytes, spellText } from "../../../verifier/contracts/common/reading/needles.js";

const KEY = Buffer.from(Array.from({ length: 32 }, (_, index) => 255 - index * 7));
const NOTE = "hush, the café order needs another day";
const ID = "0b0e5a52-7d0c-4d4e-9d1b-3f6a1c2e4b5d";
const STAYS = String.raw`"channel_id":"${ID}","at":"2026-10-15T03:50:00Z","n":7,"signed":{"grant_token":"covered\/by-the-signature","signature":"AAAA"}`;
const HIDDEN = {
  visitor_credential: "hush-visitor-credential",
  device_token: "hush-device-token",
  deviceToken: "hush",
  secret: "hush-plain-secret",
  client_secret: "hush".padEnd(43, "A"),
  authorization: "hush",
  passphrase: "hush hush and four more words",
  jwt: "hush.hush.hush",
  session: { id: "hush".padEnd(26, "0") },
  unheard_of: [{ deep: ["hush", "hush é \n"] }],
  hush0a1b2c3d4e5f6a7b: true,
};
const LEAKS = {
  base64: KEY.toString("base64"),
  hex: KEY.toString("hex").toUpperCase(),
  prefixed: `key_${KEY.toString("base64url")}`,
  sentence: `the key is ${KEY.toString("base64url")}, I think`,
  pair: Buffer.concat([KEY, Buffer.alloc(32, 1)]).toString("base64"),
  der: Buffer.concat([Buffer.alloc(16, 1), KEY]).toString("base64"),
  wrapped: btoa(JSON.stringify({ d: KEY.toString("base64url") })),
  list: [...KEY],
};
const needles = new Needles(() => [
  [spellBytes(KEY), "key"],
  [spellText(NOTE), "note"],
]);
const BODY = `{${STAYS},${JSON.stringify(HIDDEN).slice(1)}`;
const GZIP = { "content-encoding": "gzip" };
const HARMLESS = gzipSync('{"operation":"status"}');
const PACKED = gzipSync('{"device_token":"hush-packed-token"}');
const UNREADABLE = Buffer.concat([Buffer.from([0xff]), PACKED]);

const isLeftOut = (t, { body }) => t.strictSame(body, { state: "damaged", text: "" });

export const CREDENTIAL_CASES = [
  {
    name: "members are replaced, at any depth, except what a contract reads and what is signed",
    request: { body: BODY },
    reply: { body: `{${STAYS},"echo":"hush-device-token","secret":"${"hush".padEnd(43, "B")}"}` },
    check(t, { body, reply }) {
      t.equal(Buffer.byteLength(body.text), Buffer.byteLength(BODY));
      for (const { text } of [body, reply.body]) t.ok(text.includes(STAYS));
    },
  },
  {
    name: "so are a form's",
    request: { body: "a=1&device_token=hush&unheard_of=hush+hush" },
    check: (t, { body }) => t.match(body.text, /^a=1&device_token=~~~~&unheard_of=anon\w{5}$/),
  },
  {
    name: "and the parts of a multipart form, repeated members, and JSON that is cut short",
    request: { body: '--b\r\nContent-Disposition: form-data; name="other"\r\n\r\nhush\r\n--b--\r\n' },
    reply: { body: '{"a":"hush","a":"hush","pin":1234,"b":"hush' },
    check: (t, { reply }) => t.equal(reply.body.text, '{"a":"~~~~","a":"~~~~","pin":9999,"b":"~~~~'),
  },
  {
    name: "a contract's signature covers only the members that the contract signs",
    request: { body: '{"channel_id":"malformed","signature":"AAAA","extra":"hush"}' },
    check: (t, { body }) =>
      t.equal(body.text, '{"channel_id":"malformed","signature":"AAAA","extra":"~~~~"}'),
  },
  {
    name: "a message keeps its words, and loses its tokens",
    request: { body: "{}" },
    reply: {
      body: '{"message":"Bad key\\nhush0a1b2c3d4e5f6a7b at https://a:hush@b.test/x;sid=hush?code=hush"}',
    },
    check: (t, { reply }) => t.match(JSON.parse(reply.body.text).message, /^Bad key\nanon\w+ at https:/),
  },
  {
    name: "headers and query values go, unless HTTP or a contract needs them",
    query: "?limit=20&week=2026-10-12&code=hush&hush0a1b2c3d4e5f6a7b",
    request: {
      headers: {
        accept: "application/json",
        "x-functions-key": "hush",
        "x-vercel-protection-bypass": "hush",
        referer: "https://a.test/hush",
        cookie: "theme=hush; hush; b=hush==",
      },
    },
    reply: {
      headers: {
        "x-unheard-of": "hush",
        location: "https://me:hush@a.test/reset/hush0a1b2c3d4e5f6a7b?next=hush#state=hush",
        link: '</a?b=hush>; rel="next"; title="hush"',
        "set-cookie": "a=hush; Path=/; Expires=Wed, 21 Oct 2026 07:28:00 GMT; other=hush",
      },
    },
    check(t, { query, headers, reply }) {
      t.match(query, /^\?limit=20&week=2026-10-12&code=~~~~&anon/);
      t.equal(headers.get("accept"), "application/json");
      t.match(reply.headers.get("location"), /^https:\/\/anon\w+@a\.test\/reset\/anon/);
      t.match(reply.headers.get("link"), /^<\/a\?b=~~~~>; rel="next"; title=anon/);
      t.match(reply.headers.get("set-cookie"), "; Path=/; Expires=Wed, 21 Oct 2026 07:28:00 GMT;");
    },
  },
  {
    name: "so does a session in a path's parameter",
    query: ";jsessionid=hush;week=2026-10-12?limit=20",
    request: {},
    check: (t, { path, query }) => t.match(path + query, /;jsessionid=~~~~;week=2026-10-12\?limit=20$/),
  },
  {
    name: "a leaked key or text goes, and whoever has it recognises the pseudonym",
    query: `?${new URLSearchParams({ q: NOTE })}`,
    request: { headers: { "x-secret": LEAKS.base64 }, body: JSON.stringify(LEAKS) },
    check(t, { query, headers, body }) {
      t.equal(needles.find(query), "note");
      for (const value of [headers.get("x-secret"), ...Object.values(JSON.parse(body.text))]) {
        t.match(value, /^anonk[0-9a-f]+ ?$/);
        t.equal(needles.find(value), "key");
      }
    },
  },
  {
    name: "a password has no tag to test a guess against",
    request: {
      headers: { authorization: `Basic ${btoa("a-user-with-a-long-name:hush is the password")}` },
      body: JSON.stringify({ passphrase: NOTE, other: "hush-a-password-with-no-space" }),
    },
    check: (t, { headers, body }) => t.notMatch(headers.get("authorization") + body.text, "anonk"),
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
