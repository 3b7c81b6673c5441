// Each clause has a fault that breaks it and nothing else, and a lawful near miss that passes it.
import t from "tap";
import plugin from "../../../plugins/web-bot-auth/index.js";
import { obstaclesToAction } from "../../actionable.js";
import {
  AGENT,
  chained,
  countsOf,
  digestOf,
  directory,
  findingsIn,
  HOST,
  judge,
  KEY,
  MEDIA_TYPE,
  MEMBER,
  naming,
  NOW,
  OTHER,
  request,
} from "./support.js";

const posted = (body) => {
  const digest = digestOf('{"a":1}');
  return request({
    method: "POST",
    body,
    headers: { "content-digest": digest },
    also: { '"content-digest"': digest },
  });
};
const legacy = {
  headers: { "signature-agent": `"${AGENT}"` },
  lines: { ...HOST, '"signature-agent"': `"${AGENT}"` },
};
const plain = (status) => request({ url: "http://shop.example/a", reply: { status } });
const input = (from, to) => request({ edit: { "signature-input": (text) => text.replace(from, to) } });
const output = (change) => request({ edit: { signature: change } });
const keySet = (...keys) => directory({ body: { keys } });

/** The finding, then the lawful near miss, then the faults. */
const CASES = [
  [
    "violation client signature.syntax",
    request({ params: { nonce: '"a,b=\\"c"' } }),
    output((text) => text.replace("sig", "other")),
    output((text) => text.replaceAll(":", '"')),
    output(() => undefined),
    input(/$/, ";"),
    request({ headers: { "signature-input": undefined } }),
    input(/^/, 'sig=("@path"), '),
    request({
      edit: {
        signature: (text) => `${text}, two=:AAAA:`,
        "signature-agent": (text) => `${text}, two="${AGENT}"`,
      },
    }),
  ],
  [
    "violation client signature.components",
    request({ headers: { "x-a": "" }, also: { '"x-a"': "" } }),
    ...[
      '"x-a"',
      '"@host"',
      '"@status"',
      '"@path";req',
      '"@query-param"',
      '"@query-param";name="q"',
      '"Signature-Agent"',
      '"signature-agent";key="no"',
      '"signature-agent";bs;sf',
      '"@signature-params"',
      "date",
    ].map((name) => input("(", `(${name} `)),
    input("(", '("@authority" '),
    request({ url: "https://shop.example/a?q=a", also: { '"@query-param";name="p"': "1" } }),
  ],
  [
    "violation client signature.valid",
    request({ also: { '"@path"': "/a" } }),
    request({ also: { '"@path"': "/b" } }),
  ],
  [
    "violation client signature.authority",
    request({ lines: { '"@target-uri"': "https://shop.example/a", ...MEMBER } }),
    request({ lines: { '"@path"': "/a", ...MEMBER } }),
  ],
  [
    "violation client signature.times",
    request({ params: { expires: NOW } }),
    ...[
      { expires: undefined },
      { created: undefined },
      { created: `"${NOW}"` },
      { created: `${NOW}.0` },
      { created: NOW * 1000 },
    ].map((params) => request({ params })),
  ],
  [
    "violation client signature.keyid",
    request({ key: OTHER }),
    ...[undefined, '"my-key"', `"${KEY.id}="`, `"${"A".repeat(43)}"`].map((keyid) =>
      request({ params: { keyid } }),
    ),
  ],
  [
    "warning client signature.tag",
    request(),
    request({ params: { tag: undefined } }),
    request({ params: { tag: '"bot"' } }),
  ],
  [
    "warning client signature.lifetime",
    request({ params: { expires: NOW + 86_400 } }),
    request({ params: { expires: NOW + 86_401 } }),
  ],
  [
    "warning client signature.fresh",
    request({ params: { created: NOW + 200 } }),
    request({ params: { created: NOW + 400 } }),
    request({ params: { created: NOW - 900, expires: NOW - 400 } }),
  ],
  ["warning client signature.digest", posted('{"a":1}'), posted('{"a":2}')],
  [
    "violation client signature.chain",
    chained(["signature", "signature-input", "signature-agent"]),
    chained(["signature", "signature-agent"]),
    chained(["signature", "signature-input"]),
  ],
  [
    "warning client agent.sent",
    chained([]),
    request(legacy),
    request({ label: "relabelled" }),
    request({ headers: { "signature-agent": undefined }, lines: HOST }),
  ],
  [
    "violation client agent.covered",
    request(),
    request({ lines: HOST }),
    request({ ...legacy, lines: HOST }),
  ],
  [
    "violation client agent.https",
    naming(`"${AGENT}/keys.json";type=jwks_uri`),
    naming('"http://bot.example"'),
    naming('"bot.example"'),
    naming(AGENT),
  ],
  [
    "violation client key.asymmetric",
    request({ params: { alg: '"ed25519"' } }),
    request({ params: { alg: '"hmac-sha256"', keyid: '"shared"' } }),
    request({
      params: { keyid: `"${"A".repeat(43)}"` },
      headers: { signature: `sig=:${btoa("h".repeat(32))}:` },
    }),
  ],
  [
    "warning client transport.tls",
    request({ url: "http://shop.example/a", also: { '"@scheme"': "https" } }),
    plain(403),
  ],
  [
    "warning server transport.proxy",
    request({ headers: { host: "shop.example", via: "1.1 edge" } }),
    request({
      url: "https://origin.example/a",
      headers: { host: "origin.example", "x-forwarded-host": "shop.example" },
    }),
  ],
  [
    "warning server directory.status",
    [request(), directory(), directory({ status: 304 })],
    [request(), directory({ status: 302 })],
    [directory({ status: 404 }), request()],
  ],
  [
    "violation server directory.kid",
    keySet({ ...KEY.jwk, kid: KEY.id }),
    keySet({ ...KEY.jwk, kid: "first" }),
  ],
  [
    "violation server directory.media-type",
    directory({ headers: { "content-type": `${MEDIA_TYPE.toUpperCase()}; charset=utf-8` } }),
    directory({ headers: { "content-type": "application/json" } }),
  ],
  [
    "violation server directory.https",
    [directory({ origin: "http://bot.example" }), directory()],
    [directory({ origin: "http://bot.example" }), directory({ status: 404 })],
  ],
  [
    "warning server directory.https",
    ...["https", "http"].map((scheme) => [
      naming(`"${AGENT}/card";type=cimd`),
      { url: `${AGENT}/card`, reply: { body: { client_id: "a", jwks_uri: `${scheme}://bot.example/jwks` } } },
      directory(),
    ]),
  ],
  [
    "warning server directory.key-set",
    keySet(KEY.jwk, { kty: "future" }),
    directory({ body: KEY.jwk }),
    directory({ body: { key: "none" }, proof: null }),
    keySet(KEY.jwk, { kty: "OKP" }),
    keySet(KEY.privateKey.export({ format: "jwk" })),
  ],
  [
    "warning server directory.alg",
    keySet({ ...KEY.jwk, alg: "ed25519" }),
    keySet({ ...KEY.jwk, alg: "EdDSA" }),
  ],
  ["warning server directory.signed", directory(), directory({ proof: null }), keySet(KEY.jwk, OTHER.jwk)],
  [
    "warning server directory.proof",
    directory({ proof: { params: { created: NOW - 9e6 } } }),
    ...[
      { lines: { '"@authority";req': "bot.example" } },
      { lines: { '"@status"': 200 } },
      { params: { expires: undefined } },
      { params: { created: NOW + 900 } },
      { params: { tag: '"other"' } },
      { spoil: (base) => `${base}\n` },
    ].map((proof) => directory({ proof })),
    { ...directory(), reply: { ...directory().reply, body: JSON.stringify({ keys: [KEY.jwk] }) } },
  ],
];

for (const [finding, lawful, ...faults] of CASES) {
  t.test(finding, async (t) => {
    const [, party, name] = finding.split(" ");
    const report = await judge(lawful);
    t.strictSame([findingsIn(report), report.outcome], [[], "clean"]);
    t.ok(countsOf(report, name, party).passed > 0);
    for (const [index, fault] of faults.entries()) {
      const faulty = await judge(fault);
      t.strictSame(findingsIn(faulty), [finding], `fault ${index + 1}`);
      t.strictSame(obstaclesToAction(faulty.findings[0], faulty), []);
    }
  });
}

t.test("a server that serves a signed request without TLS draws a warning, unless it is local", async (t) => {
  t.strictSame(findingsIn(await judge(plain(200))), [
    "warning client transport.tls",
    "warning server transport.tls",
  ]);
  t.equal(countsOf(await judge(plain(301)), "transport.tls", "server").passed, 1);
  t.strictSame(
    findingsIn(
      await judge(request({ url: "http://localhost:81/", also: { '"@authority"': "localhost:81" } })),
    ),
    [],
  );
});

t.test("an example key of RFC 9421 draws a warning", async (t) => {
  const example = request({ params: { keyid: '"poqkLGiymh_W0uP6PZFw-dvez3QJT5SolqXBCW38r0U"' } });
  t.strictSame(findingsIn(await judge(example, { keys: [] })), ["warning client key.no-test-key"]);
  t.equal(countsOf(await judge(request()), "key.no-test-key").passed, 1);
});

t.test("no clause is left out above", async (t) => {
  const tested = [...CASES.map(([finding]) => finding.split(" ")[2]), "key.no-test-key"];
  t.strictSame(
    plugin.clauses.map(({ id }) => id).sort(),
    [...new Set(tested)].map((name) => `web-bot-auth.${name}`).sort(),
  );
});

t.test("an excerpt shows the origin and what was signed, and neither the page nor the nonce", async (t) => {
  const report = await judge(
    request({ url: "https://shop.example/hush?hush", params: { nonce: '"hush"', tag: '"other"' } }),
  );
  t.match(report.exchanges[0], {
    url: "https://shop.example/…",
    request_headers: { "signature-input": /^sig=\("@authority".*;tag="other"/ },
  });
  t.notMatch(JSON.stringify(report), "hush");
});
