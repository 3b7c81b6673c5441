import { createHash } from "node:crypto";
import t from "tap";
import { FIXTURE_PROFILE } from "../../../fixtures/plaza/profile.js";
import { Pool, QUEUE_LIMITS } from "../../../verifier/contracts/plaza/preimages/pool.js";
import { toExchange } from "../../../verifier/formats/entry.js";
import { credentialsIn } from "../../../verifier/tools/record/body-places.js";
import { SOURCES } from "../../../verifier/tools/record/messages.js";
import { brief, played, varied } from "./conversations.js";

const TEXT = "The vault opens at a quarter past nine.";
const sha256 = (bytes) => createHash("sha256").update(bytes).digest("hex");
const layoutsWith = (changes) => ({ ...FIXTURE_PROFILE.layouts, ...changes });
const keptBy = (pool) => [...pool.select().kept.keys()].sort();
const offer = (pool, candidates) => candidates.forEach((each) => pool.offer("encoded", Buffer.from(each)));

function notice(pool, entries) {
  for (const entry of entries) {
    const exchange = toExchange(entry, { input: 0, recording: 0, exchange: 1, line: 1 });
    pool.notice(exchange, credentialsIn(exchange));
  }
}

function poolOf(entries, candidates) {
  const pool = new Pool();
  notice(pool, entries);
  offer(pool, candidates);
  return pool;
}

/** The send again, with a reply that reports this value's digest beside the message's id. */
function reporting(entries, value) {
  const entry = structuredClone(
    entries.find(({ request }) => request.postData?.text.includes("private_send")),
  );
  const { message_id } = JSON.parse(entry.request.postData.text).envelope;
  const text = JSON.stringify({ message_id, sha256: sha256(value) });
  entry.response = { status: 200, content: { mimeType: "application/json", text, size: text.length } };
  return entry;
}

t.test("a flood pushes out no transcript, before the traffic or after it", async (t) => {
  const { stage, preimages } = await played("flood", brief);
  const calm = poolOf(stage.entries, preimages);
  t.has(calm.select().signatures, { accepted: 6, satisfied: 6 });

  const pool = new Pool();
  const flood = (prefix, sources) => {
    for (let count = 0; count < 2 * QUEUE_LIMITS.count; count++)
      for (const source of sources) pool.offer(source, Buffer.from(`${prefix} line ${count} of a busy log`));
  };
  offer(pool, preimages.slice(0, 4));
  flood("early", SOURCES);
  notice(pool, stage.entries);
  offer(pool, preimages.slice(4));
  flood("late", SOURCES);
  flood(stage.ada.seat.connectionId, ["encoded"]);
  t.same(keptBy(pool), keptBy(calm));
  t.ok(pool.size <= 5 * QUEUE_LIMITS.count);
  t.ok(pool.dropped > 0);
});

t.test("a reply's digest of a token, a key or text proves nothing", async (t) => {
  const { stage, preimages } = await played("digests", brief);
  const { seat, device } = stage.ada;
  const { key_id, signing_public_key } = device.bundle;
  const secrets = [
    TEXT,
    seat.account.token,
    `${key_id}:${seat.account.token}`,
    device.encryptionSecret,
    Buffer.concat([device.signingSeed, Buffer.from(signing_public_key.x, "base64url")]),
    JSON.stringify({ ...signing_public_key, d: device.signingSeed.toString("base64url") }),
  ];
  const entries = [...stage.entries, ...secrets.map((secret) => reporting(stage.entries, secret))];
  const pool = poolOf(entries, [...preimages, ...secrets]);
  t.same(keptBy(pool), keptBy(poolOf(stage.entries, preimages)));
  t.equal(pool.select().withheld, secrets.length);
});

t.test("a refused signature's bytes are not written", async (t) => {
  const { stage, samples, preimages } = await played("refused", varied);
  const roles = [...poolOf(stage.entries, preimages).select().kept.values()];
  const envelopes = samples.signed.filter(({ kind }) => kind === "envelope");
  const accepted = envelopes.filter((each) => each.accepted);
  t.ok(accepted.length < envelopes.length);
  t.equal(roles.filter((role) => role === "envelope").length, accepted.length);
});

t.test("a header that only a payload binds is kept, and the payload never is", async (t) => {
  const scene = async (stage) => {
    await brief(stage);
    await stage.ada.say(TEXT);
  };
  const layouts = layoutsWith({ envelope: ["letter", "$envelope.message_id", "$envelope.ciphertext"] });
  const { stage, preimages } = await played("header", scene, layouts);
  const header = preimages.findLast((each) => each.includes("wireproof-fixture/header")).toString();
  const payload = JSON.stringify({ header_sha256: sha256(header), text: TEXT });
  t.notOk(keptBy(poolOf(stage.entries, preimages)).includes(header), "unproved without the payload");

  const logged = `${header} said ${TEXT}`;
  const entries = [...stage.entries, ...[payload, logged].map((each) => reporting(stage.entries, each))];
  const { kept } = poolOf(entries, [...preimages, payload, logged]).select();
  t.equal(kept.get(header), "envelope_header");
  t.notMatch([...kept.keys()].join(), TEXT);
});

t.test("a header that repeats even a short message is withheld", async (t) => {
  const { stage, samples, preimages } = await played("repeats", brief);
  const [{ envelope }] = samples.signed.find(({ kind }) => kind === "envelope").contexts;
  const size = Buffer.byteLength(envelope.ciphertext, "base64url") - 48;
  const sealing = (tail) => {
    const header = `${envelope.channel_id} ${envelope.message_id} ${tail}`;
    return [header, JSON.stringify([sha256(header), "yes"]).padEnd(size)];
  };
  const [plain, telling] = [sealing("v1"), sealing("yes")];
  const kept = keptBy(poolOf(stage.entries, [...preimages, ...plain, ...telling]));
  t.ok(kept.includes(plain[0]));
  t.notOk(kept.includes(telling[0]));
});

t.test("a header that stands whole in the signed transcript is kept", async (t) => {
  const layouts = layoutsWith({ envelope: ["letter", "$envelope_header", "$envelope.ciphertext"] });
  const { stage, preimages } = await played("embedded", brief, layouts);
  t.ok([...poolOf(stage.entries, preimages).select().kept.values()].includes("envelope_header"));
});
