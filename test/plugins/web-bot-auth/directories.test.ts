// Which key sets are judged, by which clauses, and what a fetch without TLS shows.
import t from "tap";
import { isWellKnown } from "../../../plugins/web-bot-auth/keys.js";
import { obstaclesToAction } from "../../actionable.js";
import {
  AGENT,
  countsOf,
  directory,
  findingsIn,
  judge,
  KEY,
  MEDIA_TYPE,
  naming,
  NOW,
  request,
  WELL_KNOWN,
} from "./support.js";

const PLAIN = "http://bot.example";
const SET = { keys: [{ ...KEY.jwk, kid: "any" }] };
const LEAK = { keys: [KEY.privateKey.export({ format: "jwk" })] };
const got = (path, body, status = 200, origin = AGENT) => ({ url: origin + path, reply: { status, body } });
const direct = naming(`"${AGENT}/jwks";type=jwks_uri`);
const card = naming(`"${AGENT}/card";type=cimd`);
const linking = got("/card", { client_id: "a", jwks_uri: `${AGENT}/jwks` });

t.test("a key set that Signature-Agent leads to owes no kid, media type or proof", async (t) => {
  const lawful = [
    [direct, got("/jwks", SET), directory({ status: 404 })],
    [naming(`"${AGENT}/jwks"`), got("/jwks", SET), directory({ status: 404 })],
    [got("/jwks", SET), linking, card],
    [card, got("/card", { jwks: SET })],
    [naming(`"${AGENT}/jwks?a";type=jwks_uri`), got("/jwks?a", SET), got("/jwks?b", "", 404)],
  ];
  for (const [index, samples] of lawful.entries()) {
    const report = await judge(samples, { keys: [] });
    const passes = ["key-set", "https"].map((name) => countsOf(report, `directory.${name}`, "server").passed);
    t.strictSame(
      [findingsIn(report), report.outcome, passes],
      [[], "clean", [1, samples.includes(linking) ? 2 : 1]],
      `set ${index + 1}`,
    );
  }
});

t.test("its status, form and channel are judged", async (t) => {
  const faults = [
    ["status", direct, got("/jwks", "", 302)],
    ["status", got("/jwks", "", 404), linking, card],
    ["key-set", got("/jwks", LEAK), direct],
    ["key-set", direct, got("/jwks", "<html>")],
    ["key-set", direct, got("/jwks", { jwks: SET })],
    ["key-set", naming(`"${AGENT}/a";type=jwks_uri`), got("/a", KEY.jwk)],
    ["key-set", naming(`"${AGENT}/a?t=1";type=jwks_uri`), got("/a?t=2", LEAK)],
    ["key-set", card, got("/card", { jwks: LEAK })],
    ["key-set", card, got("/card", SET)],
    ["key-set", got("/jwks", LEAK), card, linking],
    ["https", direct, got("/jwks", SET, 200, PLAIN)],
    ["https", card, { ...linking, url: `${PLAIN}/card` }],
  ];
  for (const [index, [name, ...samples]] of faults.entries()) {
    const report = await judge(samples);
    t.strictSame(findingsIn(report), [`warning server directory.${name}`], `fault ${index + 1}`);
    t.strictSame(obstaclesToAction(report.findings[0], report), []);
  }
});

t.test("a key set that no member leads to is left alone", async (t) => {
  const others = [[request()], [request(), linking], [naming(`"${AGENT}/jwks";type=future`)]];
  for (const samples of others) t.strictSame(findingsIn(await judge([...samples, got("/jwks", LEAK)])), []);
});

t.test("a fetch without TLS is a violation only beside one that shows no directory over HTTPS", async (t) => {
  const plain = directory({ origin: PLAIN });
  const outcomeOf = async (...samples) => (await judge(samples)).outcome;
  t.equal(await outcomeOf(directory(), plain), "clean");
  t.equal(await outcomeOf(plain, directory({ status: 404 }), directory({ status: 304 })), "clean");
  t.equal(await outcomeOf(plain), "unproven");
  t.equal(await outcomeOf(plain, directory({ status: 503 })), "unproven");
  t.equal(await outcomeOf(plain, got(WELL_KNOWN, "<html>")), "unproven");
  const downgrade = directory({ status: 301, headers: { location: PLAIN + WELL_KNOWN } });
  t.equal(await outcomeOf(downgrade, plain), "violations");
  t.equal(await outcomeOf(direct, got("/jwks", SET, 200, PLAIN), got("/jwks", "", 404)), "violations");
  t.equal(await outcomeOf(directory({ status: 404 }), plain), "unproven", "the keys may be new");
  const nextDay = { ...directory({ status: 404 }), start: (NOW + 86_400) * 1000 };
  t.equal(await outcomeOf(plain, nextDay), "unproven", "or withdrawn since");
  const lost = (type) =>
    directory({ proof: null, headers: { "content-type": type, "content-length": "5000" } });
  const bodiless = (type) => ({ ...lost(type), reply: { ...lost(type).reply, body: "" } });
  t.equal(await outcomeOf(plain, bodiless("text/html")), "unproven");
  t.not(await outcomeOf(plain, bodiless(MEDIA_TYPE)), "unproven");
  t.equal(await outcomeOf(direct, got("/jwks", SET, 200, PLAIN), got("/jwks?b", "", 404)), "unproven");
  for (const status of [200, 301])
    t.strictSame(
      findingsIn(await judge([request(), got(WELL_KNOWN, "<html>", status, PLAIN), directory()])),
      [],
    );
});

t.test("only the copy that verifiers fetch owes the duties of the well-known URI", async (t) => {
  const copy = directory({ origin: PLAIN, proof: null, headers: { "content-type": "text/plain" } });
  t.strictSame(findingsIn(await judge([directory(), copy])), []);
  t.equal((await judge(copy)).outcome, "unproven");
  t.ok(
    findingsIn(await judge([copy, directory({ status: 404 })])).includes(
      "violation server directory.media-type",
    ),
  );
  t.strictSame(
    ["", "/bots/one"].map((prefix) => isWellKnown({ prefix, path: WELL_KNOWN })),
    [true, false],
  );
});

t.test("metadata that moves its link leaves the earlier keys known", async (t) => {
  const moved = got("/card", { client_id: "a", jwks_uri: `${AGENT}/new` });
  t.equal((await judge([linking, moved, got("/jwks", SET), card], { keys: [] })).outcome, "clean");
  t.equal((await judge([moved, got("/jwks", SET), card], { keys: [] })).outcome, "insufficient");
});

t.test("a proof is dated ahead only by both clocks", async (t) => {
  const proof = { params: { created: NOW + 900, expires: NOW + 9000 } };
  const date = new Date((NOW + 900) * 1000).toUTCString();
  t.strictSame(findingsIn(await judge(directory({ proof, headers: { date } }))), []);
});
