// Two independent implementations sign real requests, which go through record, audit, extract and inspect.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import t from "tap";
import { scratchFolder, wireproof } from "../../cli/run.js";
import { serve } from "../../tools/record/proxy-support.js";
import { node, record } from "../../tools/record/record-support.js";
import {
  countsOf,
  digestOf,
  findingsIn,
  KEY,
  MEDIA_TYPE,
  MEMBER,
  newKey,
  request,
  WELL_KNOWN,
} from "./support.js";

const PLUGIN = ["--plugin", "web-bot-auth"];
const RSA = newKey("rsa", { modulusLength: 2048 });
const [ED_JWK, RSA_JWK] = [KEY, RSA].map(({ privateKey }) => privateKey.export({ format: "jwk" }));
const COOKIE = "session=9fK2mQ7xLp4Zr8Tw1Yb6";
const BODY = '{"item":"tea for two"}';

const client = (url) => `
  import { createPrivateKey } from "node:crypto";
  import { createSigner, httpbis } from "http-message-signatures";
  import { signatureHeaders } from "web-bot-auth";
  import { signerFromJWK } from "web-bot-auth/crypto";
  const [ed, rsa] = JSON.parse(process.env.KEYS);
  const agent = '"${url.replace("http", "https")}"';
  const times = { created: new Date(), expires: new Date(Date.now() + 60000) };

  for (const jwk of [ed, { ...rsa, alg: "PS512" }]) {
    const request = new Request("${url}/legacy", { headers: { "signature-agent": agent } });
    const signed = await signatureHeaders(request, await signerFromJWK(jwk), times);
    await fetch(request.url, { headers: { "signature-agent": agent, ...signed } });
  }

  const post = async (fields, change = (target) => target) => {
    const key = createSigner(createPrivateKey({ key: ed, format: "jwk" }), "ed25519", "${KEY.id}");
    const headers = { "signature-agent": "sig=" + agent, "user-agent": "TeaBot/1.0", "x-list": "a=1,   b", cookie: "${COOKIE}", "content-digest": "${digestOf(BODY)}" };
    const params = ["created", "expires", "keyid", "alg", "tag"];
    const config = { key, name: "sig", params, paramValues: { ...times, tag: "web-bot-auth" }, fields: ["@authority", '"signature-agent";key="sig"', ...fields] };
    const signed = await httpbis.signMessage(config, { method: "POST", url: "${url}/order%20s?q=a+b&n=Zx81kLm3", headers });
    await fetch(change(signed.url), { ...signed, body: '${BODY}' });
  };
  await post(["@method", "@scheme", "@path", "@query", "@target-uri", "@request-target", '"@query-param";name="q"', "user-agent", "content-digest", '"x-list";sf', '"x-list";bs']);
  await post(["@path"], (target) => target.replace("?", "/?"));
  await fetch("${url}${WELL_KNOWN}");
  if (process.env.COVER_COOKIE) await post(["cookie"]);`;

function audited(...args) {
  const { stdout } = wireproof(["audit", ...args, ...PLUGIN, "--format", "json"]);
  return { stdout, report: JSON.parse(stdout) };
}

async function recorded(t, env = {}) {
  // This directory gives away a private key, which no output may repeat.
  const { url } = await serve(t, (response, { url }) =>
    url === WELL_KNOWN
      ? response.setHeader("content-type", MEDIA_TYPE).end(JSON.stringify({ keys: [KEY.jwk, RSA_JWK] }))
      : response.end("ok"),
  );
  const run = await record(t, [...PLUGIN, "--", ...node(client(url))], {
    env: { ...env, KEYS: JSON.stringify([ED_JWK, RSA_JWK]) },
  });
  t.equal(run.status, 0, run.stderr);
  return run.out;
}

function assertDiscreet(t, text) {
  for (const secret of [COOKIE.slice(8), ED_JWK.d, RSA_JWK.d, RSA_JWK.p, RSA_JWK.qi])
    t.notOk(text.includes(secret));
}

t.test("live signatures verify from a recording and from its extract", async (t) => {
  const out = await recorded(t);
  const extract = join(scratchFolder(t), "extract.har");
  wireproof(["extract", out, ...PLUGIN, "--out", extract]);
  for (const file of [out, extract]) {
    const { stdout, report } = audited(file);
    t.has(countsOf(report, "signature.valid"), { passed: 3, violated: 1, undecided: 0 });
    t.equal(countsOf(report, "signature.digest").passed, 1);
    t.strictSame(
      findingsIn(report).filter((each) => each.startsWith("violation")),
      ["violation client signature.valid"],
    );
    assertDiscreet(t, readFileSync(file, "utf8") + stdout);
  }

  const inspect = (...flags) => wireproof(["inspect", out, ...PLUGIN, ...flags]).stdout;
  t.notMatch(inspect("--exchange", "3"), "a%20b");
  t.match(
    inspect("--exchange", "3", "--show-secrets"),
    /\| "@query-param";name="q": a%20b\\n[^]*ok: it verifies/,
  );
  t.match(inspect("--exchange", "4"), /\| "@path": \/order%20s\/\\n[^]*FAILS[^]*trailing slash/);
  const mine = join(scratchFolder(t), "base.txt");
  writeFileSync(
    mine,
    `${JSON.parse(inspect("--exchange", "3", "--show-secrets", "--format", "json")).steps[0].text}\n`,
  );
  t.match(inspect("--exchange", "3", "--mine", mine), /Your bytes/);
});

t.test("a covered credential is not recorded, and nobody is blamed for that", async (t) => {
  const out = await recorded(t, { COVER_COOKIE: "1" });
  t.has(countsOf(audited(out).report, "signature.valid"), { passed: 3, undecided: 1, violated: 1 });
  assertDiscreet(t, readFileSync(out, "utf8"));
});

t.test("record's own file shows the very path and scheme that the client asked for", async (t) => {
  const { url } = await serve(t, (response) => response.end("ok"));
  const sent = [
    ["/products/filtered", `${url}/products/filtered`],
    ["/products/filtered", `${url}/other`],
    ["/users/:id", `${url}/other`],
    ["/a", `${url.replace("http", "https")}/a`],
  ].map(([path, signed]) => request({ url: url + path, lines: { '"@target-uri"': signed, ...MEMBER } }));
  const script = `for (const { url, headers } of JSON.parse(process.env.SENT)) await fetch(url, { headers });`;
  const { out } = await record(t, [...PLUGIN, "--", ...node(script)], {
    env: { SENT: JSON.stringify(sent) },
  });
  const profile = join(scratchFolder(t), "profile.json");
  writeFileSync(profile, JSON.stringify({ "web-bot-auth": { keys: [KEY.jwk] } }));
  t.has(countsOf(audited(out, "--profile", profile).report, "signature.valid"), { passed: 1, violated: 3 });
});

t.test("a client that signs the address of record's proxy is not blamed for it", async (t) => {
  const { url } = await serve(t, (response) => response.end("ok"));
  const script = `
    import { signatureHeaders } from "web-bot-auth";
    import { signerFromJWK } from "web-bot-auth/crypto";
    const request = new Request(process.env.WIREPROOF_URL);
    const times = { created: new Date(), expires: new Date(Date.now() + 60000) };
    const headers = await signatureHeaders(request, await signerFromJWK(JSON.parse(process.env.KEY)), times);
    await fetch(request, { headers });`;
  const env = { KEY: JSON.stringify(ED_JWK) };
  const { out } = await record(t, [...PLUGIN, "--proxy", url, "--", ...node(script)], { env });
  const profile = join(scratchFolder(t), "profile.json");
  writeFileSync(profile, JSON.stringify({ "web-bot-auth": { keys: [ED_JWK] } }));
  const { stdout, report } = audited(out, "--profile", profile);
  t.has(countsOf(report, "signature.valid"), { passed: 1, violated: 0 });
  assertDiscreet(t, stdout);
});
