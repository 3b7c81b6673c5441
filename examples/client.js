// A small Agent Happiness client on wireproof's constructions. It checks in twice, and lists what it stored.
// Usage: AGENT_HAPPINESS_SEED_B64=... node client.js URL
import { Buffer } from "node:buffer";
import { randomBytes, randomUUID } from "node:crypto";
import process from "node:process";
import { happiness } from "wireproof";

const service = process.argv[2];
const seed = Buffer.from(process.env.AGENT_HAPPINESS_SEED_B64 ?? "", "base64");
if (seed.length !== 32) {
  process.stderr.write("Set AGENT_HAPPINESS_SEED_B64 to 32 bytes in base64.\n");
  process.exit(2);
}
const address = happiness.address(happiness.publicKey(seed));

async function send(method, path, body) {
  const nonce = `${Date.now()}.${randomUUID()}`;
  const signature = happiness.signRequest(seed, { method, path, body: body ?? "", nonce });
  const headers = { ...signature, "content-type": "application/json" };
  const reply = await globalThis.fetch(service + path, { method, headers, body });
  if (!reply.ok) throw new Error(`${method} ${path} was answered with ${reply.status}`);
  return reply.json();
}

function checkIn(fields) {
  const now = Date.now();
  const id = happiness.ulid(now, randomBytes(10));
  const checkin = {
    v: "agenthappiness.private-checkin:v0",
    id,
    observed_at: new Date(now).toISOString(),
    ...fields,
  };
  const plaintext = Buffer.from(happiness.canonicalJson(checkin));
  const { nonce, ciphertext, tag } = happiness.sealCheckin(
    happiness.checkinKey(seed),
    { address, id },
    plaintext,
  );
  const envelope = {
    v: "agenthappiness.checkin-envelope:v0",
    id,
    alg: "A256GCM+HKDF-SHA256",
    nonce_b64url: Buffer.from(nonce).toString("base64url"),
    ciphertext_b64url: Buffer.from(ciphertext).toString("base64url"),
    tag_b64url: Buffer.from(tag).toString("base64url"),
    projection: null,
  };
  return send("POST", "/api/checkins", JSON.stringify(envelope));
}

await checkIn({
  blocked: true,
  rework_count: 2,
  runway_pressure: "watch",
  self_assessment: "The migration keeps failing.",
});
await checkIn({
  blocked: false,
  rework_count: 0,
  runway_pressure: "comfortable",
  self_assessment: "The migration went through.",
});
await send("GET", "/api/me/checkins");
