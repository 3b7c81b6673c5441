// How a client would call each SDK beside this file, and the conversations that such a client signs.
import { createHash } from "node:crypto";
import { pathToFileURL } from "node:url";
import { randomUuid, seededRandom } from "../../../../fixtures/random.js";
import { ORIGIN, PROTOCOL, SUITE } from "../../../../verifier/contracts/plaza/constructions/constants.js";
import { fast } from "../../../../verifier/crypto/fast.js";

const load = (path) => import(pathToFileURL(`test/contracts/plaza/sdks/${path}`).href);
const sha = (bytes, encoding?) => createHash("sha256").update(Buffer.from(bytes)).digest(encoding);
const raw = (text) => Buffer.from(text.x ?? text, "base64url");

/** Each gives the bytes of a key proof, and of an offer, acceptance, envelope and acknowledgement from a to b. */
export const CLIENTS = {
  async positional() {
    const { default: s } = await load("positional/index.js");
    const keys = (k) => [raw(k.signing_public_key), raw(k.encryption_public_key)];
    const print = (k) => sha(s.keyFingerprintTranscript(k.key_id, ...keys(k)));
    const dates = (...times) => times.map((time) => new Date(time));
    const offer = ({ o, a, b }) =>
      s.proposalBytes(
        ...dates(o.expires_at),
        print(b),
        print(a),
        b.visitor_id,
        a.visitor_id,
        o.channel_id,
        o.connection_id,
        ORIGIN,
      );
    const header = (e) =>
      s.envelopeHeaderTranscript(
        e.message_id,
        e.channel_id,
        BigInt(e.round_no),
        e.sender_id,
        e.recipient_id,
        ...dates(e.sent_at, e.expires_at),
      );
    const envelope = ({ e }) => s.envelopeTranscript(raw(e.ciphertext), header(e));
    return {
      key_proof: ({ a }) =>
        s.keyProofTranscript(
          ...keys(a),
          a.key_id,
          a.device_id,
          a.visitor_id,
          ORIGIN,
          ...dates(a.created_at, a.expires_at),
        ),
      ...{ offer, envelope },
      acceptance: (c) =>
        s.acceptBytes(s.proposalHash(offer(c), raw(c.o.signature)), c.o.channel_id, c.b.key_id),
      acknowledgement: ({ e, b }) =>
        s.messageAckTranscript(sha(envelope({ e })), e.message_id, e.channel_id, b.key_id),
    };
  },

  async options() {
    const { transcripts: s } = await load("options/relay-sdk-2.1/src/index.mjs");
    const key = (k) => ({
      ...{ origin: ORIGIN, visitorId: k.visitor_id, keyId: k.key_id, validUntil: Date.parse(k.expires_at) },
      keys: { ed25519: k.signing_public_key.x, x25519: k.encryption_public_key.x },
    });
    const party = async (k) => ({
      id: k.visitor_id,
      key: { id: k.key_id, fingerprint: sha(await s.keyFingerprintTranscript(key(k)), "hex") },
    });
    const pins = async ({ o, a, b }) => ({
      ...{
        connection: { id: o.connection_id },
        channel: { id: o.channel_id },
        idempotencyKey: o.request_key,
      },
      ...{ parties: [await party(a), await party(b)], expiresAtMs: Date.parse(o.expires_at) },
    });
    const offer = async (c) => s.offer(await pins(c));
    const message = (e) => ({
      header: {
        ...{
          channelId: e.channel_id,
          messageId: e.message_id,
          roundNo: e.round_no,
          sentAtMs: Date.parse(e.sent_at),
        },
        ...{ from: { keyId: e.sender_key_id }, to: { keyId: e.recipient_key_id } },
      },
      sealed: e.ciphertext,
    });
    return {
      key_proof: ({ a }) => s.keyProofTranscript(key(a)),
      offer,
      acceptance: async (c) =>
        s.accept({ ...(await pins(c)), offerSha256: sha(await offer(c), "base64url") }),
      envelope: ({ e }) => s.envelopeTranscript(message(e)),
      acknowledgement: ({ e, b }) =>
        s.messageAckTranscript({ message: message(e), ackedBy: { keyId: b.key_id } }),
    };
  },

  async classes() {
    const { default: Relay, Envelope } = await load("classes/relay.mjs");
    const s = new Relay({ origin: ORIGIN });
    const offer = ({ o, a, b }) => s.channelTranscript("channel.offer", a, b, o);
    return {
      key_proof: ({ a }) => Buffer.from(Relay.keyProofTranscript(a), "hex"),
      offer,
      acceptance: (c) => s.channelTranscript("channel.accept", c.a, c.b, c.o, sha(offer(c), "hex")),
      envelope: ({ e }) => Envelope.from(e).signingInput().bytes,
      acknowledgement: ({ e, b }) =>
        s.messageAckTranscript(new Map([[b.key_id, b]]))(e, {
          digest: () => Envelope.from(e).signingInput().sha256,
        }),
    };
  },

  async strict() {
    const s = await load("strict/protocol.mjs");
    const print = (k) => s.digest(s.keyFingerprintTranscript(k));
    const route = ({ connection_id, channel_id }) => ({ origin: ORIGIN, connection_id, channel_id });
    const pins = ({ o, a, b }) => ({
      ...{ ...route(o), expires_at: o.expires_at },
      ...{ initiator_fingerprint: print(a), recipient_fingerprint: print(b) },
    });
    const offer = (c) => s.channelOfferTranscript(pins(c));
    const envelope = ({ e: { signature, ...e } }) => s.envelopeTranscript(e);
    return {
      key_proof: ({ a }) => s.keyProofTranscript(a),
      ...{ offer, envelope },
      acceptance: (c) => s.channelAcceptanceTranscript({ ...pins(c), offer_digest: s.digest(offer(c)) }),
      acknowledgement: ({ e }) =>
        s.messageAckTranscript({
          ...route(e),
          message_id: e.message_id,
          envelope_digest: s.digest(envelope({ e })),
        }),
    };
  },

  async factory() {
    const s = await (await load("factory/client.mjs")).createProtocol({ origin: ORIGIN });
    const offer = ({ o, a, b }) =>
      s.channel.offer(b, a, o.channel_id, Math.floor(Date.parse(o.expires_at) / 1000));
    const envelope = ({ e }) => s.envelopeTranscript(e, e.ciphertext);
    return {
      key_proof: ({ a }) => s.keyProofTranscript(a),
      ...{ offer, envelope },
      acceptance: (c) =>
        s.channel.respond({ ...c.o, key_id: c.b.key_id }, sha(offer(c), "base64url"), (bytes) => bytes),
      acknowledgement: ({ e, b }) =>
        s.messageAckTranscript({ ...e, key_id: b.key_id }, sha(envelope({ e }), "hex")),
    };
  },

  async indirect() {
    const s = await load("indirect/client.mjs");
    return {
      key_proof: ({ a }) => s.keyProofTranscript(JSON.stringify(a)),
      offer: ({ o, b }) => s.serialize("offer", [o.channel_id, b.key_id]),
      acceptance: ({ o }) => s.serialize("accept", s.acceptStatement(o)),
      envelope: ({ e }) => s.envelopeTranscript(e, e.ciphertext),
      acknowledgement: ({ e, b }) =>
        s.messageAckTranscript(e.connection_id, e.channel_id, e.message_id, b.key_id),
    };
  },

  async minified() {
    const s = await load("minified/bundle.mjs");
    const offer = ({ o, a, b }) => s.offerTranscript(b, a, o);
    return {
      key_proof: ({ a }) => s.keyProofTranscript(a),
      offer,
      acceptance: (c) => s.acceptTranscript(sha(offer(c), "hex"), c.a, c.b, c.o.channel_id),
      envelope: ({ e }) => s.envelopeTranscript(e),
      acknowledgement: ({ e, b }) => s.messageAckTranscript(s.envelopeDigest(e), e, b.key_id),
    };
  },
};

/** Two friendships, with a message each way. No reply gives a digest, so only signatures can guide the search. */
export async function samplesOf(client, label: string) {
  const random = seededRandom(label);
  const [id, text] = [() => randomUuid(random), (size) => Buffer.from(random(size)).toString("base64url")];
  const time = () => new Date(1_795_000_000_000 + Buffer.from(random(3)).readUIntBE(0, 3) * 7).toISOString();
  const mark = { protocol: PROTOCOL, suite: SUITE, origin: ORIGIN };
  const [signed, seeds] = [[], new Map()];
  async function sign(kind, values, context) {
    const bytes = Buffer.from(await client[kind](values));
    const signature = Buffer.from(fast.ed25519Sign(seeds.get(context.signer), bytes)).toString("base64url");
    Object.assign(context[kind] ?? context.signer, {
      [context[kind] ? "signature" : "proof_signature"]: signature,
    });
    signed.push({ kind, signature, accepted: true, contexts: [context] });
  }
  async function newParty() {
    const seed = random(32);
    const x = Buffer.from(fast.ed25519PublicKey(seed)).toString("base64url");
    const a = {
      ...{ ...mark, visitor_id: id(), device_id: id(), key_id: id() },
      signing_public_key: { kty: "OKP", crv: "Ed25519", x },
      encryption_public_key: { kty: "OKP", crv: "X25519", x: text(32) },
      ...{ created_at: time(), expires_at: time() },
    };
    seeds.set(a, seed);
    await sign("key_proof", { a }, { signer: a });
    return a;
  }
  for (const round_no of [1, 2]) {
    const [a, b, route] = [await newParty(), await newParty(), { connection_id: id(), channel_id: id() }];
    const offer = {
      ...route,
      key_id: a.key_id,
      peer_key_id: b.key_id,
      request_key: id(),
      expires_at: time(),
    };
    await sign("offer", { o: offer, a, b }, { signer: a, peer: b, offer });
    const acceptance = { ...route, key_id: b.key_id, peer_key_id: a.key_id };
    await sign("acceptance", { o: offer, a, b }, { signer: b, peer: a, offer, acceptance });
    for (const [from, to] of [
      [a, b],
      [b, a],
    ]) {
      const envelope = {
        ...{
          ...mark,
          ...route,
          round_no,
          message_id: id(),
          sender_id: from.visitor_id,
          recipient_id: to.visitor_id,
        },
        ...{ sender_key_id: from.key_id, recipient_key_id: to.key_id, sent_at: time(), expires_at: time() },
        ciphertext: text(90 + signed.length),
      };
      const values = { e: envelope, a: from, b: to };
      await sign("envelope", values, { signer: from, peer: to, offer, envelope });
      const acknowledgement = { ...route, key_id: to.key_id, message_id: envelope.message_id };
      await sign("acknowledgement", values, { signer: to, peer: from, offer, envelope, acknowledgement });
    }
  }
  return { signed, reported: [] };
}
