import t from "tap";
import { harFile } from "../../../fixtures/har.js";
import { FIXTURE_PROFILE } from "../../../fixtures/plaza/profile.js";
import { Stage } from "../../../fixtures/plaza/stage.js";
import { audit } from "../../../verifier/audit.js";
import { contextOf, factsOf } from "../../../verifier/contracts/plaza/constructions/specimens.js";
import { Transcripts } from "../../../verifier/contracts/plaza/constructions/transcripts.js";
import { diagnoseBox } from "../../../verifier/contracts/plaza/diagnosis/box.js";
import { TranscriptDiagnoses } from "../../../verifier/contracts/plaza/diagnosis/transcripts.js";
import { fast } from "../../../verifier/crypto/fast.js";

const [SEED, OTHER_SEED] = [Buffer.alloc(32, 1), Buffer.alloc(32, 2)];
const keyOf = (seed) => Buffer.from(fast.ed25519PublicKey(seed)).toString("base64url");
const facts = {
  ...factsOf(0),
  "signer.signing_public_key.x": keyOf(SEED),
  "peer.signing_public_key.x": keyOf(OTHER_SEED),
};
const transcripts = new Transcripts(fast, FIXTURE_PROFILE);
const earlier = contextOf(
  "acknowledgement",
  { ...facts, ciphertext: "AAAA", "offer.expires_at": "2026-01-01T00:00:00Z" },
  false,
);
const text = (name, context, under = transcripts) => Buffer.from(under.render(name, context)).toString();
const digest = (name, context) => transcripts.hexDigest(name, context);
/** The envelope's transcript, with a mistake inside the header that it hashes. */
const withHeader = (context, change) =>
  text("envelope", context).replace(
    digest("envelope_header", context),
    fast.sha256Hex(change(text("envelope_header", context))),
  );
const stringifying = (context) =>
  [context.signer, context.peer].reduce(
    (offer, signer) =>
      offer.replace(digest("fingerprint", { signer }), fast.sha256Hex(JSON.stringify(signer))),
    text("offer", context),
  );

for (const [kind, signed, cause, seed = SEED] of [
  ["offer", (context) => text("offer", context), /peer's key/, OTHER_SEED],
  ["envelope", (context) => text("envelope_header", context), /envelope_header transcript stands in place/],
  ["envelope", (context) => fast.sha256(text("envelope", context)), /SHA-256 of the envelope/],
  ["acceptance", (context) => text("offer", context), /offer transcript stands in place/],
  ["envelope", ({ envelope }) => JSON.stringify({ ...envelope, signature: undefined }), /envelope's JSON/],
  ["offer", stringifying, /bundle's JSON stands in place of the fingerprint/],
  [
    "offer",
    (context) => text("offer", { ...context, signer: context.peer, peer: context.signer }),
    /roles were swapped/,
  ],
  ["acceptance", (context) => text("acceptance", { ...context, offer: earlier.offer }), /another offer/],
  [
    "acceptance",
    (context) => {
      const lines = text("acceptance", context).split("\n");
      return lines.with(3, lines[4]).with(4, lines[3]).join("\r\n");
    },
    /roles were swapped in the acceptance transcript; .* joined by CRLF$/,
  ],
  ["acknowledgement", () => text("acknowledgement", earlier), /another envelope's digest/],
  [
    "envelope",
    (context) => withHeader(context, (header) => header.replace(`\n${context.envelope.message_id}`, "")),
    /^the envelope_header transcript lacks envelope.message_id$/,
  ],
  [
    "envelope",
    (context) => fast.sha256(withHeader(context, (header) => header.replace(context.envelope.origin, "$&/"))),
    /^origin has a trailing slash; the signature covers the SHA-256/,
  ],
  ["key_proof", () => "anything else", /^undefined$/],
] as const) {
  t.test(`${kind}: ${cause}`, async (t) => {
    const context = contextOf(kind, facts);
    const signature = fast.ed25519Sign(seed, Buffer.from(signed(context)));
    const neighbours = () => ({ bundles: [], contexts: [earlier] });
    t.match(
      String(new TranscriptDiagnoses(transcripts).signature(kind, context, signature, neighbours)),
      cause,
    );
  });
}

t.test("an audit names a mistake within the digest that an acknowledgement covers", async (t) => {
  const { ada, ben, entries } = new Stage("digest");
  for (const client of [ada, ben]) await client.publish();
  await ada.sync();
  await ada.offer();
  await ben.sync();
  await ben.accept();
  const envelope = await ada.say();
  await ben.receive();
  const { connection_id, channel_id, recipient_key_id: key_id, message_id, ciphertext } = envelope;
  const acknowledgement = { connection_id, channel_id, key_id, message_id };
  const envelopeDigest = fast.sha256Hex(Buffer.from(ciphertext, "base64url"));
  const signature = ben.device.sign("acknowledgement", { acknowledgement, envelopeDigest });
  await ben.call({ operation: "private_ack", signature, ...acknowledgement });
  const { findings } = await audit({
    inputs: [{ name: "ack.har", content: harFile(entries) }],
    profile: "fixtures/plaza/profile.yaml",
  });
  t.same(
    findings.map(({ diagnosis }) => diagnosis),
    ["the ciphertext stands in place of the envelope_digest transcript"],
  );
});

t.test("a key from outside the channel is named as the signer's own or a stranger's", async (t) => {
  const [context, seed] = [contextOf("offer", facts), Buffer.alloc(32, 3)];
  const signature = fast.ed25519Sign(seed, transcripts.render("offer", context)!);
  const causeWith = (owner) =>
    new TranscriptDiagnoses(transcripts).signature("offer", context, signature, () => ({
      bundles: [context.peer, { ...owner, signing_public_key: { x: keyOf(seed) } }],
      contexts: [],
    }));
  t.equal(causeWith(context.signer), "another of this visitor's keys made this signature");
  t.equal(causeWith(context.peer), "another visitor's key made this signature");
});

t.test("layouts of JSON and of length prefixes have their own mistakes", async (t) => {
  const context = contextOf("key_proof", facts);
  const parts = ["label", "$bundle.key_id", "$bundle.origin"];
  for (const [right, wrong, cause] of [
    [{ array: parts }, { join: ", ", each: "json", parts }, /spaces after separators/],
    [{ parts, each: "prefix-u32be" }, { parts, each: "prefix-u32le" }, /prefix-u32le, not prefix-u32be/],
  ]) {
    const [ours, theirs] = [right, wrong].map(
      (fingerprint) => new Transcripts(fast, { layouts: { fingerprint } }),
    );
    const bytes =
      "array" in right ? `[${text("fingerprint", context, theirs)}]` : theirs.render("fingerprint", context);
    t.match(new TranscriptDiagnoses(ours).digest("fingerprint", context, fast.sha256(bytes)), cause);
  }
});

t.test("a payload that holds another hash than its header's", async (t) => {
  const context = contextOf("envelope", facts);
  const causeOf = (held) =>
    new TranscriptDiagnoses(transcripts).binding(context, Buffer.from(`{"h":"${held}"}`));
  t.match(causeOf(fast.sha256Hex(`${text("envelope_header", context)}\n`)), "ends with a newline");
  t.match(causeOf(digest("envelope_header", context).toUpperCase()), "in upper-case hex");
});

t.test("boxes", async (t) => {
  const [recipient, sender] = [SEED, OTHER_SEED].map((secret) => ({
    publicKey: fast.x25519PublicKey(secret),
    agree: (key) => fast.x25519(secret, key),
  }));
  const ephemeral = fast.x25519PublicKey(Buffer.alloc(32, 3));
  const causeOf = ({ to = recipient, keyOf = fast.hsalsa20, keys = [ephemeral, to.publicKey] }) => {
    const body = fast.secretboxSeal(
      keyOf(to.agree(ephemeral)),
      fast.blake2b(Buffer.concat(keys), 24),
      Buffer.from("hello"),
    );
    return diagnoseBox({ box: Buffer.concat([ephemeral, body]), recipient, sender });
  };
  t.equal(causeOf({ to: sender }), "it is sealed to the sender's own key");
  t.match(
    causeOf({ keyOf: (raw) => raw, keys: [recipient.publicKey, ephemeral] }),
    /key before.*; .*without HSalsa20/,
  );
  t.equal(causeOf({ keyOf: () => SEED }), undefined);
});
