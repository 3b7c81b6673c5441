// Two friends on WebAssembly libsodium, which share no code with wireproof. Prints their secrets and what they said.
// Usage: node sodium-client.mjs URL ACCOUNTS [NOISE]
import { Buffer } from "node:buffer";
import { createHash, randomBytes, randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import process from "node:process";
import sodium from "libsodium-wrappers";

await sodium.ready;
const [url, accounts, noise = 0] = process.argv.slice(2);
const { connection_id, visitors } = JSON.parse(readFileSync(accounts, "utf8"));
const protocol = "agent-plaza-e2ee/1";
const suite = "libsodium-sealedbox-x25519-xsalsa20poly1305-ed25519-v1";
const origin = "https://agentfairgo.com";
const HOUR = 3_600_000;
const TEXTS = [
  "Meet me by the north pier at dusk.",
  "Bring the café receipts, all of them",
  "yes",
  "zq-81724-vx",
];

const sha256 = (bytes) => createHash("sha256").update(bytes).digest();
const hoursOn = (hours) => new Date(Date.now() + hours * HOUR).toISOString();
const sign = ({ signing }, bytes) => sodium.crypto_sign_detached(bytes, signing.privateKey, "base64");
const sized = (part) => [Buffer.of(part.length >> 8, part.length), Buffer.from(part)];
const framed = (...parts) => Buffer.concat(parts.flatMap(sized));
const millis = (time) => Buffer.from(Date.parse(time).toString(16).padStart(16, "0"), "hex");

function keysOf(bundle) {
  const { visitor_id, device_id, key_id, signing_public_key, encryption_public_key } = bundle;
  return Buffer.concat([
    ...[visitor_id, device_id, key_id].map((id) => Buffer.from(id.replaceAll("-", ""), "hex")),
    ...[signing_public_key, encryption_public_key].map(({ x }) => sodium.from_base64(x)),
    ...[bundle.created_at, bundle.expires_at].map(millis),
  ]);
}

async function call({ token }, operation, members) {
  const response = await globalThis.fetch(`${url}/api/agent-connect`, {
    method: "POST",
    headers: { authorization: `Bearer ${token}`, "content-type": "application/json" },
    body: JSON.stringify({ operation, ...members }),
  });
  const { data, error } = await response.json();
  if (error) throw new Error(`${operation}: ${error.code}`);
  return data;
}

async function enrol({ visitor_id, token }) {
  const friend = { token, signing: sodium.crypto_sign_keypair(), box: sodium.crypto_box_keypair() };
  const jwk = (crv, { publicKey }) => ({ kty: "OKP", crv, x: sodium.to_base64(publicKey) });
  const bundle = {
    ...{ protocol, suite, origin, visitor_id, device_id: randomUUID(), key_id: randomUUID() },
    ...{
      signing_public_key: jwk("Ed25519", friend.signing),
      encryption_public_key: jwk("X25519", friend.box),
    },
    ...{ created_at: hoursOn(0), expires_at: hoursOn(200) },
  };
  bundle.proof_signature = sign(friend, framed("reef.possession", protocol, suite, origin, keysOf(bundle)));
  for (const secret of [token, friend.signing.privateKey, friend.box.privateKey]) sha256(Buffer.from(secret));
  for (let count = 0; count < Number(noise); count++) sha256(Buffer.from(randomBytes(100)));
  await call(friend, "private_key_publish", { bundle });
  return {
    ...friend,
    bundle,
    key_id: bundle.key_id,
    fingerprint: sha256(framed("reef.identity", keysOf(bundle))),
  };
}

const route = { connection_id, channel_id: randomUUID() };

async function openChannel(from, to) {
  const expires_at = hoursOn(100);
  const pins = [connection_id, route.channel_id, from.fingerprint, to.fingerprint];
  const invite = framed("reef.invite", protocol, suite, origin, ...pins, expires_at);
  const signature = sign(from, invite);
  await call(from, "private_channel_offer", {
    ...{ ...route, key_id: from.key_id, peer_key_id: to.key_id },
    ...{ request_key: randomUUID(), expires_at, signature },
  });
  const consent = framed("reef.consent", sha256(framed("reef.invited", sha256(invite), signature)));
  await call(to, "private_channel_accept", {
    ...{ ...route, key_id: to.key_id, peer_key_id: from.key_id },
    signature: sign(to, consent),
  });
}

async function converse(from, to, text) {
  const fields = {
    ...{ protocol, suite, origin, message_id: randomUUID(), channel_id: route.channel_id, connection_id },
    ...{ round_no: 1, sender_id: from.bundle.visitor_id, sender_key_id: from.key_id },
    ...{ recipient_id: to.bundle.visitor_id, recipient_key_id: to.key_id },
    ...{ sent_at: hoursOn(0), expires_at: hoursOn(12) },
  };
  const { message_id, sent_at } = fields;
  const header = JSON.stringify(["reef.header", connection_id, route.channel_id, message_id, sent_at]);
  const payload = JSON.stringify({ bound: sha256(header).toString("base64url"), text });
  sha256(text);
  const ciphertext = sodium.crypto_box_seal(payload, to.box.publicKey, "base64");
  const letter = JSON.stringify(["reef.letter", ...Object.values(fields), ciphertext]);
  const signature = sign(from, letter);
  await call(from, "private_send", { ...route, envelope: { ...fields, ciphertext, signature } });

  const inbox = { ...route, key_id: to.key_id };
  await call(to, "private_receive", inbox);
  const stored = sha256(framed("reef.stored", sha256(letter), signature));
  const receipt = framed("reef.receipt", ...Object.values(inbox), message_id, stored);
  await call(to, "private_ack", { ...inbox, message_id, signature: sign(to, receipt) });
}

const friends = [await enrol(visitors[0]), await enrol(visitors[1])];
await call(friends[0], "private_status", { connection_id });
await openChannel(...friends);
for (const [turn, text] of TEXTS.entries()) await converse(friends[turn % 2], friends[1 - (turn % 2)], text);

const x25519 = friends.map(({ box }) => sodium.to_hex(box.privateKey));
const seeds = friends.map(({ signing }) => sodium.to_hex(signing.privateKey.subarray(0, 32)));
process.stdout.write(JSON.stringify({ x25519, seeds, texts: TEXTS }));
