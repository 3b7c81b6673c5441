// The base, the algorithms, the search for keys, the likely causes, and what recorders do.
import t from "tap";
import plugin from "../../../plugins/web-bot-auth/index.js";
import { keysIn } from "../../../plugins/web-bot-auth/keys.js";
import { signaturesIn } from "../../../plugins/web-bot-auth/signatures.js";
import { examine } from "../../../plugins/web-bot-auth/verify.js";
import { testContract } from "../../../verifier/contract.js";
import {
  AGENT,
  chained,
  countsOf,
  directory,
  findingsIn,
  HOST,
  judge,
  KEY,
  naming,
  newKey,
  OTHER,
  PSS,
  request,
  signature,
} from "./support.js";

const RSA = newKey("rsa", { modulusLength: 2048 });
const EC = newKey("ec", { namedCurve: "P-256" });
const keys = [KEY, OTHER, RSA, EC];
const UNVOUCHED = { coverage: "undeclared" };
const validIn = (report) => countsOf(report, "signature.valid");
const at = (target, also, more) => request({ url: `https://shop.example${target}`, also, ...more });
const header = (sent, name, value) =>
  request({ headers: { [name.split('"')[1]]: sent }, also: { [name]: value } });

t.test("every derived component, parameter and algorithm verifies", async (t) => {
  const lawful = [
    at("/a%2Fb/../c?x=%2d&y", {
      '"@method"': "GET",
      '"@scheme"': "https",
      '"@path"': "/a%2Fb/../c",
      '"@query"': "?x=%2d&y",
      '"@request-target"': "/a%2Fb/../c?x=%2d&y",
      '"@target-uri"': "https://shop.example/a%2Fb/../c?x=%2d&y",
    }),
    at("", { '"@path"': "/", '"@query"': "?", '"host"': "shop.example" }),
    at("/a", { '"@request-target"': "https://shop.example/a" }),
    at("/", { '"@request-target"': "*" }, { method: "OPTIONS" }),
    request({
      url: "https://SHOP.example:443/a",
      headers: { host: "SHOP.example:443" },
      also: { '"@target-uri"': "https://SHOP.example:443/a" },
    }),
    at(":8443/a", { '"@authority"': "shop.example:8443" }),
    request({ url: "/a", headers: { ":authority": "shop.example" } }),
    at("/?caf%c3%a9=a+b%0A&e=&m=(!)", {
      '"@query-param";name="caf%C3%A9"': "a%20b%0A",
      '"@query-param";name="e"': "",
      '"@query-param";name="m"': "%28%21%29",
    }),
    header("  one,   two\r\n  three ", '"x-a"', "one,   two three"),
    header("a=1,  b=(x   y);p, c", '"x-a";sf', "a=1, b=(x y);p, c"),
    header('"s",   2', '"x-a";sf', '"s", 2'),
    header("a=1.0, b", '"x-a";sf', "a=1.0, b"),
    header("a=1, c", '"x-a";key="c"', "?1"),
    header("a, b, c", '"x-a";bs', `:${btoa("a, b")}:, :${btoa("c")}:`),
    header("é", '"x-a";bs', ":6Q==:"),
    header("a=1, b=2", '"cookie"', "a=1; b=2"),
    request({ edit: { "signature-input": (text) => text.replace("(", "(  ").replace(";tag", "; tag") } }),
    request({ key: RSA, digest: "sha512", options: PSS, params: { alg: '"rsa-pss-sha512"' } }),
    request({ params: { nonce: '"a;created=1.5"' } }),
    request({ key: RSA, digest: "sha512", options: PSS }),
    request({ key: RSA, digest: "sha256", params: { alg: '"rsa-v1_5-sha256"' } }),
    request({ key: EC, digest: "sha256", options: { dsaEncoding: "ieee-p1363" } }),
  ];
  for (const [index, sample] of lawful.entries()) {
    const report = await judge(sample, { keys });
    t.strictSame([findingsIn(report), validIn(report).passed], [[], 1], `request ${index + 1}`);
  }
});

t.test("a failed signature names its likely cause", async (t) => {
  const spoilt = (spoil) => request({ spoil });
  const moved = request();
  const cases = [
    [/lacks its last line/, spoilt((base) => base.replace(/\n.*$/, ""))],
    [/ends in a newline/, spoilt((base) => `${base}\n`)],
    [/CRLF/, spoilt((base) => base.replaceAll("\n", "\r\n"))],
    [/quotes around its names/, spoilt((base) => base.replace(/^"(.*?)"/gm, "$1"))],
    [/whole Signature-Agent/, spoilt((base) => base.replace(': "https', ': sig="https'))],
    [/without its quotes/, spoilt((base) => base.replace(`"${AGENT}"`, AGENT))],
    [/another order/, spoilt((base) => base.replace(/(;created=\d+)(;expires=\d+)/, "$2$1"))],
    [/with its scheme/, at("/", { '"@authority"': "https://shop.example" })],
    [/port/, at("/", { '"@authority"': "shop.example:443" })],
    [/capitals/, at("/", { '"@authority"': "Shop.example" }, { headers: { host: "Shop.example" } })],
    [
      /after its redirect/,
      [
        { ...moved, reply: { status: 302, headers: { location: "https://cdn.example/" } } },
        { ...moved, url: "https://cdn.example/" },
      ],
    ],
    [/with its query/, at("/a?b", { '"@path"': "/a?b" })],
    [/decoded/, at("/a%20b", { '"@path"': "/a b" })],
    [/trailing slash/, at("/a/", { '"@path"': "/a" })],
    [/question mark/, at("/a?b", { '"@query"': "b" })],
    [/salt/, request({ key: RSA, digest: "sha512", options: { padding: PSS.padding } })],
    [/DER/, request({ key: EC, digest: "sha256" })],
    [/another algorithm/, request({ params: { alg: '"rsa-pss-sha512"' } })],
    [/another known key/, request({ key: OTHER, params: { keyid: `"${KEY.id}"` } })],
    [/Via/, at("/a", { '"@path"': "/old/a" }, { headers: { via: "1.1 edge" } })],
  ];
  for (const [cause, samples] of cases) {
    const report = await judge(samples, { keys });
    t.strictSame(findingsIn(report), ["violation client signature.valid"], String(cause));
    t.match(report.findings[0]?.diagnosis, cause);
  }
});

t.test("a key comes from its own agent, before or after the request", async (t) => {
  const served = (path, body) => ({ url: AGENT + path, reply: { body } });
  const set = served("/keys", { keys: [{ ...KEY.jwk, kid: "any", alg: "EdDSA" }] });
  const found = [
    [request(), directory()],
    [directory(), request()],
    [request(), directory({ body: KEY.jwk })],
    [request(), directory({ body: [KEY.jwk] })],
    [request(), directory({ body: { keys: [{ ...KEY.jwk, x: `${KEY.jwk.x}=` }] } })],
    [naming(`"${AGENT}/keys";type=jwks_uri`), set],
    [
      naming(`"${AGENT}/card";type=cimd`),
      served("/card", { client_id: "a", jwks_uri: `${AGENT}/keys` }),
      set,
    ],
    [naming(`"${AGENT}/card";type=cimd`), served("/card", { jwks: { keys: [KEY.jwk] } })],
  ];
  for (const samples of found) {
    const report = await judge(samples, { keys: [] });
    t.strictSame(
      [validIn(report).passed, findingsIn(report).filter((each) => each.includes("client"))],
      [1, []],
    );
  }
  const unknown = [
    [request()],
    [request(), directory({ origin: "https://else.example" })],
    [request({ key: OTHER }), directory()],
    [naming(`"${AGENT}/keys";type=jwks_uri`), directory()],
  ];
  for (const samples of unknown) {
    const report = await judge(samples, { keys: [] });
    t.strictSame([findingsIn(report), validIn(report).undecided, report.outcome], [[], 1, "insufficient"]);
  }
});

t.test("another origin's key refutes a signature that names it by thumbprint", async (t) => {
  const altered = request({ headers: { "signature-agent": 'sig="https://else.example"' } });
  t.strictSame(findingsIn(await judge([altered, directory()], { keys: [] })), [
    "violation client signature.valid",
  ]);
});

t.test("covering another member does not excuse leaving out one's own", async (t) => {
  const headers = { "signature-agent": `sig="${AGENT}", own="https://else.example"` };
  t.ok(
    findingsIn(await judge(request({ label: "own", headers }))).includes("violation client agent.covered"),
  );
  t.strictSame(findingsIn(await judge(request({ label: "relabelled", headers }))), [
    "warning client agent.sent",
  ]);
});

t.test("a signature that verifies earns exit 0, whatever the origin answers", async (t) => {
  for (const status of [403, 404, 429])
    t.equal((await judge(request({ reply: { status } }))).outcome, "clean");
  t.equal((await judge(request({ reply: { status: 404 } }), { keys: [] })).outcome, "insufficient");
});

t.test("other protocols' signatures, and origins that take no part, are left alone", async (t) => {
  const foreign = signature({ label: "hook", lines: {}, params: { tag: '"hook"', alg: '"hmac-sha256"' } });
  const beside = (name) => (text) => `${foreign[name]}, ${text}, Broken=(`;
  const report = await judge([
    { url: "https://shop.example/a", headers: foreign },
    request({ edit: { signature: beside("signature"), "signature-input": beside("signature-input") } }),
    directory({ origin: "https://else.example", status: 404 }),
    directory({ origin: "https://else.example", body: "<html>", headers: { "content-type": "text/html" } }),
  ]);
  t.strictSame([findingsIn(report), validIn(report).passed, report.outcome], [[], 1, "clean"]);
});

t.test("what a recorder could have done is no violation, and no pass", async (t) => {
  const cut = (length) => request({ edit: { "signature-input": (text) => text.slice(0, length) } });
  const damaged = [
    at("/a", { '"@path"': "/A" }),
    at("/a", { '"@path"': "/A" }, { reply: { status: 403 } }),
    at("/a?t=REDACTED", { '"@query"': "?t=1" }),
    header("[REDACTED]", '"cookie"', "a=1"),
    header("anon0123abcd", '"user-agent"', "bot"),
    request({ also: { '"cookie"': "a=1" } }),
    request({ headers: { signature: "sig=:REDACTED:" } }),
    request({ headers: { signature: "***" } }),
    request({ headers: { signature: undefined } }),
    request({ headers: { "signature-input": "[Filtered]" } }),
    request({ headers: { "signature-agent": undefined } }),
    request({ edit: { signature: (text) => text.slice(0, 40) } }),
    request({ edit: { "signature-input": (text) => text.replace(KEY.id, "REDACTED") } }),
    request({ edit: { "signature-agent": (text) => text.replaceAll('"', "") } }),
    cut(61),
    cut(100),
  ];
  for (const [index, sample] of damaged.entries())
    t.match((await judge(sample, UNVOUCHED)).outcome, /^(unproven|insufficient)$/, `damage ${index + 1}`);
  const escaped = request({ edit: { "signature-input": (text) => text.replaceAll('"', "\\x22") } });
  t.equal((await judge(escaped, UNVOUCHED)).outcome, "clean", "unless it lost nothing");
  const masked = await judge([request(), header("[REDACTED]", '"cookie"', "a=1")]);
  t.strictSame([findingsIn(masked), masked.outcome], [[], "insufficient"]);
  t.has(validIn(await judge(request({ also: { '"x-a";tr': "late" } }))), { undecided: 1, violated: 0 });
});

t.test("a mask is no violation even in a capture that is vouched for", async (t) => {
  const masked = [
    request({ url: "http://app:8080/a", headers: { host: "[REDACTED]" } }),
    header("[REDACTED]", '"x-a";bs', ":YQ==:"),
    directory({ headers: { "content-digest": "[REDACTED]" } }),
    directory({ headers: { signature: "[REDACTED]" } }),
  ];
  for (const [index, sample] of masked.entries()) {
    const report = await judge(sample);
    t.strictSame([findingsIn(report), report.outcome], [[], "insufficient"], `mask ${index + 1}`);
  }
  t.equal((await judge(at("/a/{id}", { '"@path"': "/a/1" }))).outcome, "unproven");
  t.equal((await judge(at("/a/2", { '"@path"': "/a/1" }))).outcome, "violations");
});

t.test("a guess at a mask does not let a bad signature pass among good ones", async (t) => {
  const good = Array.from({ length: 30 }, (_, index) => at(`/${index}`));
  const outcomeOf = async (sample) => (await judge([...good, sample])).outcome;
  for (const path of ["/products/filtered", "/users/:id", "/a?view=masked"])
    t.equal(await outcomeOf(at(path, { '"@target-uri"': "other" })), "unproven", path);
  const headers = { host: "shop.example", "x-forwarded-host": "[REDACTED]" };
  t.equal(await outcomeOf(request({ headers, spoil: () => "another base" })), "insufficient");
  t.equal(await outcomeOf(at("/products/filtered", { '"@path"': "/products/filtered" })), "clean");
  t.equal(await outcomeOf(header("[REDACTED]", '"cookie"', "a=1")), "clean");
});

t.test("a wrong tag excuses nothing in a signature by the agent's own key", async (t) => {
  const params = { tag: '"webbotauth"', expires: undefined };
  const found = async (...more) => findingsIn(await judge([request({ params }), ...more], { keys: [] }));
  t.strictSame(await found(directory()), [
    "violation client signature.times",
    "warning client signature.tag",
  ]);
  t.ok(
    (await found(directory({ origin: "https://else.example" }))).includes("warning client signature.times"),
  );
});

t.test("a log without schemes may be of plain HTTP", async (t) => {
  const logged = (more) =>
    judge(request({ url: "/a", headers: { host: "shop.example", ...more }, also: { '"@scheme"': "http" } }));
  t.equal(validIn(await logged()).passed, 1);
  t.equal(validIn(await logged({ "x-forwarded-proto": "https" })).violated, 1);
});

t.test("a prefix that --origin declares stays part of the signed path", (t) => {
  const verifies = (path, signed) => {
    const also = {
      '"@path"': signed,
      '"@target-uri"': `https://shop.example${signed}`,
      '"@request-target"': signed,
    };
    const headers = new Map(Object.entries(request({ also }).headers));
    const exchange = {
      method: "GET",
      origin: "https://shop.example",
      prefix: "/api",
      path,
      query: "",
      headers,
      habits: [],
    };
    return !!examine(signaturesIn(headers)[0], exchange, keysIn(KEY.jwk)).valid;
  };
  t.ok(verifies("/a", "/api/a") && verifies("/", "/api") && verifies("/", "/api/"));
  t.notOk(verifies("/a", "/a"));
  t.end();
});

t.test("32 bytes under an asymmetric alg do not show a key pair", async (t) => {
  const headers = { signature: `sig=:${btoa("h".repeat(32))}:` };
  const report = await judge(request({ params: { alg: '"ed25519"' }, headers }), { keys: [] });
  t.has(countsOf(report, "key.asymmetric"), { passed: 0, undecided: 1 });
});

t.test("the signer's own key, or a server that otherwise takes it, proves a flaw", async (t) => {
  const refused = (headers) => at("/a", { '"@path"': "/b" }, { headers, reply: { status: 401 } });
  const outcomeOf = async (samples) => (await judge(samples, UNVOUCHED)).outcome;
  t.equal(await outcomeOf(request({ spoil: (base) => `${base}\n` })), "violations");
  t.equal(await outcomeOf(request({ lines: HOST })), "violations");
  t.equal(await outcomeOf([request(), refused()]), "violations");
  t.equal(await outcomeOf([request(), refused({ via: "1.1 edge" })]), "unproven");
  const moved = (url, headers) =>
    [request(), refused()].map((each) => ({ ...each, url, headers: { ...each.headers, ...headers } }));
  t.equal(await outcomeOf(moved("http://shop.example/a")), "unproven", "behind a silent gateway");
  t.equal(await outcomeOf(moved("https://shop.example/a", { referer: "-" })), "unproven", "in its log");
});

t.test("a mistake in the settings is named", async (t) => {
  const using = (settings) => testContract(plugin, [request()], { settings });
  await t.rejects(using({ key: [] }), /key.* the only setting is keys/);
  await t.rejects(using({ keys: KEY.jwk }), /must be a list/);
  await t.rejects(using({ keys: [KEY.jwk, { kty: "OKP", x: "AAAA" }] }), /keys item 2 must be a public JWK/);
});

t.test("no edit to one character of the headers stops an audit, or is proof of a flaw", async (t) => {
  const { headers, ...rest } = at("/a?q=1", { '"@query-param";name="q"': "1" });
  const edited = Object.entries(headers).flatMap(([name, text]) =>
    [...text].map((_, index) => {
      const mark = ['"', ";", ",", "(", "=", "\\", "é", "", "?", "%", ":"][index % 11];
      return {
        ...rest,
        headers: { ...headers, [name]: text.slice(0, index) + mark + text.slice(index + 1) },
      };
    }),
  );
  const found = findingsIn(await judge(edited, UNVOUCHED));
  t.ok(found.includes("warning client signature.syntax"));
  t.strictSame(
    found.filter((each) => each.startsWith("violation")),
    [],
  );
});

t.test("a slip in one parameter hides no other flaw", async (t) => {
  const found = async (options) => findingsIn(await judge([request(), request(options)]));
  const spoil = () => "another base";
  t.match(await found({ spoil, params: { alg: '"Ed25519"' } }), ["violation client signature.valid"]);
  t.strictSame(await found({ spoil, params: { alg: '"ml-dsa-44"' } }), []);
  t.ok(
    (await found({ params: { tag: "web-bot-auth", expires: undefined } })).includes(
      "violation client signature.times",
    ),
  );
  t.ok((await found({ lines: HOST, params: { tag: undefined } })).includes("warning client signature.tag"));
});

t.test("a signature that its key disowns is charged to no bot", async (t) => {
  const callersOf = async (spoil) => (await judge(request({ spoil }))).findings[0].callers;
  t.strictSame(await callersOf(() => "another base"), []);
  t.strictSame(await callersOf((base) => `${base}\n`), ["bot.example"]);
});

t.test("a second signer may change what the first covered", async (t) => {
  const changed = { headers: { "user-agent": "proxy" }, also: { '"user-agent"': "bot" } };
  const lawful = [
    chained([], changed),
    chained([], changed, { key: KEY }),
    chained([], { also: { '"x-removed"': "a" } }),
    chained([], { also: { '"@path"': "/a/" } }),
    chained([], { also: { '"@authority"': "edge.example" } }),
  ];
  for (const [index, sample] of lawful.entries()) {
    const { outcome, findings } = await judge(sample);
    t.strictSame(
      [outcome, findings.map(({ callers }) => callers)],
      ["unproven", [[]]],
      `change ${index + 1}`,
    );
  }
  const gateway = chained(["signature"], changed, { params: { tag: '"gateway"' } });
  t.equal(
    (await judge(gateway, { keys: [KEY] })).outcome,
    "unproven",
    "another protocol's signer may cover the first too",
  );

  const whole = ["signature", "signature-input", "signature-agent"];
  const faulty = [
    chained(whole, { also: { '"@authority"': "edge.example" } }),
    chained(whole, {}, { spoil: () => "another base" }),
    chained([], { spoil: (base) => `${base}\n` }),
  ];
  for (const [index, sample] of faulty.entries())
    t.strictSame(findingsIn(await judge(sample)), ["violation client signature.valid"], `fault ${index + 1}`);
});

t.test("a refusal of a login bears out no flaw, and a forwarded port is the client's", async (t) => {
  const outcomeOf = async (sample) => (await judge([request(), sample], UNVOUCHED)).outcome;
  const lacking = (name) => request({ also: { [`"${name}"`]: "a" }, reply: { status: 401 } });
  t.equal(await outcomeOf(lacking("authorization")), "unproven");
  t.equal(await outcomeOf(lacking("x-order")), "violations");
  const also = { '"@authority"': "shop.example:8443" };
  t.equal(await outcomeOf(request({ also, headers: { "x-forwarded-port": "8443" } })), "clean");
  t.not(await outcomeOf(request({ also })), "clean");
});
