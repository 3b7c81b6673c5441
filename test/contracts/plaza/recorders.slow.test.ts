// What recorders do to single exchanges accuses nobody, and hides no flaw that the capture does show.
import { createHash } from "node:crypto";
import t from "tap";
import { ORIGIN } from "../../../fixtures/plaza/contract.js";
import { converse, forgery, openChannel } from "../../../fixtures/plaza/faults/scenes.js";
import { FIXTURE_PROFILE } from "../../../fixtures/plaza/profile.js";
import { Stage } from "../../../fixtures/plaza/stage.js";
import { playLawfully } from "../../../fixtures/plaza/tours.js";
import { harFile, headerOf } from "../../../fixtures/har.js";
import { audit } from "../../../verifier/index.js";
import { findingsIn, replyOf, violations as violationsIn, withHeaders, withReply } from "../edits.js";

const profile = { plaza: FIXTURE_PROFILE };
const UNVOUCHED = { coverage: "undeclared" };
const violations = (entries, options?) => violationsIn(entries, { ...UNVOUCHED, ...options });
const hashOf = (value) => createHash("sha256").update(String(value)).digest("hex");
const movedTo = (url) => (entry) => ({ ...entry, request: { ...entry.request, url } });
const isPrivate = ({ request }) => request.postData?.text.includes('"private_');

async function staged(scene, ...defects) {
  const stage = new Stage("recorders", { defects: new Set(defects) });
  await scene(stage);
  return stage;
}

/** Passes every member through `change`, and corrects the lengths, so that nothing marks the change. */
function rewritten(entries, change, sides = ["request", "response"]) {
  const anew = (text) => (text?.startsWith("{") ? JSON.stringify(JSON.parse(text, change)) : text);
  return entries.map((entry) => {
    const reply = entry.response.content.text;
    if (sides.includes("response") && reply?.startsWith("{")) entry = withReply(entry, anew(reply));
    if (!sides.includes("request") || !entry.request.postData) return entry;
    const text = anew(entry.request.postData.text);
    const bodySize = Buffer.byteLength(text);
    const { request } = withHeaders(entry, "request", { "content-length": String(bodySize) });
    return { ...entry, request: { ...request, bodySize, postData: { ...request.postData, text } } };
  });
}

const member = (wanted, change) => (name, value) => (name === wanted ? change(value) : value);
const uuidOf = (value) => hashOf(value).replace(/(.{8})(.{4})(.{4})(.{4})(.{12}).*/, "$1-$2-$3-$4-$5");

const HABITS = {
  "drops nulls": (_, value) => value ?? undefined,
  "drops the zeros that end a time": (_, value) =>
    /^\d{4}-.*Z$/.test(value) ? value.replace(/\.?0+Z$/, "Z") : value,
  "removes ciphertexts": member("ciphertext", () => undefined),
  "cuts long ciphertexts": member("ciphertext", (text) => text.slice(0, 200)),
  "hashes signatures": member("signature", hashOf),
  "fills signatures": member("signature", () => "A".repeat(86)),
  "hashes public keys": member("x", (text) => hashOf(text).slice(0, 43)),
  "gives key ids pseudonyms": member("key_id", uuidOf),
  "hashes fingerprints": member("fingerprint", hashOf),
  "hashes cursors": member("after_seq", hashOf),
  "writes numbers as text": member("limit", String),
  "freezes the time of sending": member("sent_at", () => "2020-01-01T00:00:00.000Z"),
  "scrubs the origin": member("origin", () => "https://host.example"),
  "hashes who decides": member("decision_maker", hashOf),
};

t.test("a recorder that changes members accuses nobody", async (t) => {
  const { entries, x25519 } = await playLawfully();
  for (const [habit, change] of Object.entries(HABITS))
    t.same(await violations(rewritten(entries, change), { profile, keys: { x25519 } }), [], habit);
  for (const side of ["request", "response"])
    t.same(await violations(rewritten(entries, HABITS["hashes signatures"], [side]), { profile }), [], side);
});

t.test("a refusal bears out a flaw only if it may be for that flaw", async (t) => {
  const { ada, entries } = await staged(openChannel);
  await ada.say();
  const [send] = rewritten(entries.slice(-1), HABITS["removes ciphertexts"]);
  const refused = (body, status) => violations([withReply(send, body, status)]);
  t.same(await refused({ error: { code: "INVALID_REQUEST" } }, 400), ["schema.send"]);
  t.same(await refused({ error: "malformed envelope" }, 403), ["schema.send"]);
  t.same(await refused({ error: { code: "CHANNEL_CLOSED" } }, 400), []);
  t.same(await refused({ error: "no" }, 409), []);
  for (const status of [400, 502, 503, 504])
    t.same(await refused("<html>Bad Gateway</html>", status), [], `${status}`);
});

t.test("a bad signature is proven by good ones beside it", async (t) => {
  const forging = (before) => async (stage) => [
    await before(stage),
    await stage.ada.say(undefined, { signature: forgery(stage) }),
  ];
  const amongGood = await staged(forging(converse), "envelope-signature-unchecked");
  t.same(await violations(amongGood.entries, { profile }), ["envelope.signature"]);
  const refused = await staged(forging(converse));
  const asText = rewritten(refused.entries, member("round_no", String));
  t.same(await violations(asText), [], "a refused request is no good one");
  await amongGood.ben.receive();
  const served = amongGood.entries.toSpliced(-2, 1);
  t.same(await violations(served, { profile }), ["envelope.signature"], "and so is one that is only served");
});

t.test("a page without its cursor is proven by a recorder that keeps cursors and nulls", async (t) => {
  const { ada, ben, entries } = await staged(converse);
  await ada.say();
  await ben.receive();
  const page = entries.pop();
  const bare = withReply(page, {
    messages: replyOf(page).data.messages.map(({ seq, envelope }) => ({ seq, envelope })),
  });
  t.same(await violations([...entries, bare]), ["receive.next-cursor"]);
  t.same(await violations(rewritten([...entries, bare], HABITS["drops nulls"])), []);
});

t.test("plain HTTP is the client's doing only if the capture shows that", async (t) => {
  const { entries } = await staged(converse);
  const plain = entries.map(movedTo(`${ORIGIN.replace("https", "http")}/api/agent-connect`));
  t.same(await violations(plain), [], "every URL may be from behind a proxy");
  t.match(await findingsIn(plain, UNVOUCHED), [{ clause: "plaza.request.endpoint", unproven: true }]);
  t.same(await violations(plain, { coverage: "callers" }), ["request.endpoint"], "unless the user vouches");
  t.same(await violations([...entries.slice(0, -1), plain.at(-1)]), [], "one of two gateways may log it so");
  const redirected = withHeaders(withReply(plain[0], "", 308), "response", {
    location: entries[0].request.url,
  });
  t.same(await violations([redirected]), ["request.endpoint"], "or the server protests");
});

t.test("traffic is judged wherever a gateway put it", async (t) => {
  const entries = (await playLawfully()).entries.filter(
    (each) => isPrivate(each) || /commission_exp/.test(each.response.content.text),
  );
  for (const url of [
    `${ORIGIN}/edge/api/agent-connect`,
    `${ORIGIN}/connect`,
    "http://relay.internal:8080/",
  ]) {
    const report = await audit({
      inputs: [{ name: "capture", content: harFile(entries.map(movedTo(url))) }],
      profile,
    });
    t.equal(report.inputs[0].matched, entries.length, url);
    t.not(report.outcome, "violations", url);
  }
});

t.test("one mask for every token hides who used which key, which is no clean run", async (t) => {
  const { entries } = await staged(converse);
  const auditWith = (tokenOf) => {
    const changed = entries.map((each) => withHeaders(each, "request", { authorization: tokenOf(each) }));
    return audit({ inputs: [{ name: "masked", content: harFile(changed) }], profile });
  };
  t.has(await auditWith(() => "Bearer [REDACTED]"), {
    outcome: "insufficient",
    shortfalls: [{ name: "damaged-clauses", clauses: ["plaza.authority.own-keys"] }],
  });
  t.equal((await auditWith(({ request }) => hashOf(headerOf(request, "authorization")))).outcome, "clean");
});

t.test("one mask for every token does not make two friends one caller", async (t) => {
  const { entries } = await staged(converse);
  const header = Buffer.from('{"alg":"HS256","typ":"JWT"}').toString("base64url");
  for (const authorization of [undefined, "Bearer NOT_KEPT_BY_THIS_GATEWAY_LOG", `Bearer ${header}`])
    t.same(
      await violations(entries.map((each) => withHeaders(each, "request", { authorization }))),
      [],
      authorization,
    );
});
