// The library's constructions, against the published vectors.
import t from "tap";
import { happiness, plaza } from "../verifier/index.js";
import { loadCorpus } from "../verifier/tools/vectors/corpus.js";

const corpus = await loadCorpus();
const bytes = (text) => Buffer.from(text, "hex");
const hex = (value) => value && Buffer.from(value).toString("hex");
const fromUrl = (text) => Buffer.from(text, "base64url");
const addressOf = (seed) => happiness.address(happiness.publicKey(bytes(seed)));

const OPS = {
  "canonical-json": ({ json }) => ({ canonical: hex(happiness.canonicalJson(JSON.parse(json))) }),
  "checkin-key": ({ seed }) => ({ address: addressOf(seed), key: hex(happiness.checkinKey(bytes(seed))) }),
  "checkin-aad": (input) => ({ aad: hex(happiness.checkinAad(input)) }),
  "request-sign": ({ seed, body, ...rest }) => ({
    transcript: hex(happiness.requestTranscript({ ...rest, body: bytes(body) })),
    headers: happiness.signRequest(bytes(seed), { ...rest, body: bytes(body) }),
  }),
  "checkin-seal"({ seed, json, nonce }) {
    const [key, checkin] = [happiness.checkinKey(bytes(seed)), JSON.parse(json)];
    const plaintext = Buffer.from(happiness.canonicalJson(checkin));
    const sealed = happiness.sealCheckin(
      key,
      { address: addressOf(seed), id: checkin.id },
      plaintext,
      bytes(nonce),
    );
    return { ciphertext: hex(sealed.ciphertext), tag: hex(sealed.tag) };
  },
  "checkin-open"({ seed, envelope }) {
    const [nonce, ciphertext, tag] = ["nonce", "ciphertext", "tag"].map((name) =>
      fromUrl(envelope[`${name}_b64url`]),
    );
    const record = { address: addressOf(seed), id: envelope.id };
    return {
      plaintext: hex(
        happiness.openCheckin(happiness.checkinKey(bytes(seed)), record, { nonce, ciphertext, tag }),
      ),
    };
  },
  "envelope-digest": ({ json }) => ({ digest: happiness.envelopeDigest(JSON.parse(json)) }),
  "box-seal": (input) => ({
    box: hex(plaza.sealBox(bytes(input.public_key), bytes(input.plaintext), bytes(input.ephemeral_secret))),
  }),
  "box-open": ({ secret_key, box }) => ({ plaintext: hex(plaza.openBox(bytes(secret_key), bytes(box))) }),
  "ed25519-verify": (input) => ({
    accepted: plaza.verifySignature(bytes(input.public_key), bytes(input.message), bytes(input.signature)),
  }),
  async "offer-sign"({ layouts, seed, ...context }) {
    const transcriptOf = await plaza.transcripts({ plaza: { layouts } });
    return { transcript: hex(transcriptOf("offer", context)) };
  },
};

for (const [op, compute] of Object.entries(OPS)) {
  t.test(op, async (t) => {
    const valid = corpus.find((file) => file.op === op).vectors.filter(({ verdict }) => verdict === "valid");
    t.ok(valid.length > 0);
    for (const { id, input, output } of valid)
      t.strictSame({ ...output, ...(await compute(input)) }, output, id);
  });
}

t.test("sealing is random by default", async (t) => {
  const [key, record] = [Buffer.alloc(32, 9), { address: "a", id: "b" }];
  const twice = (seal) => t.not(hex(seal()), hex(seal()));
  twice(() => happiness.sealCheckin(key, record, key).nonce);
  twice(() => plaza.sealBox(key, key));
});
