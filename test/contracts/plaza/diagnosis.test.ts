import t from "tap";
import { FIXTURE_PROFILE } from "../../../fixtures/plaza/profile.js";
import { bundleAsJson } from "../../../verifier/contracts/plaza/constructions/json-layouts.js";
import { contextOf, factsOf } from "../../../verifier/contracts/plaza/constructions/specimens.js";
import { Transcripts } from "../../../verifier/contracts/plaza/constructions/transcripts.js";
import { diagnoseSignature } from "../../../verifier/contracts/plaza/diagnosis.js";
import { fast } from "../../../verifier/crypto/fast.js";

const [SEED, OTHER_SEED] = [Buffer.alloc(32, 1), Buffer.alloc(32, 2)];
const keyOf = (seed) => Buffer.from(fast.ed25519PublicKey(seed)).toString("base64url");
const facts = {
  ...factsOf(0),
  "signer.signing_public_key.x": keyOf(SEED),
  "peer.signing_public_key.x": keyOf(OTHER_SEED),
};
const transcripts = new Transcripts(fast, FIXTURE_PROFILE);
const stringifying = new Transcripts(fast, {
  layouts: { ...FIXTURE_PROFILE.layouts, fingerprint: bundleAsJson(false) },
});
const earlier = contextOf(
  "acknowledgement",
  { ...facts, ciphertext: "AAAA", "offer.expires_at": "2026-01-01T00:00:00Z" },
  false,
);

for (const [kind, signed, cause, seed = SEED] of [
  ["offer", (context) => transcripts.render("offer", context), /peer's key/, OTHER_SEED],
  [
    "envelope",
    (context) => transcripts.render("envelope_header", context),
    /envelope_header transcript was signed/,
  ],
  ["envelope", (context) => fast.sha256(transcripts.render("envelope", context)!), /SHA-256 of the envelope/],
  ["acceptance", (context) => transcripts.render("offer", context), /offer transcript was signed/],
  [
    "envelope",
    ({ envelope }) => Buffer.from(JSON.stringify({ ...envelope, signature: undefined })),
    /JSON was signed/,
  ],
  ["offer", (context) => stringifying.render("offer", context), /hashes of the bundles' JSON/],
  [
    "offer",
    (context) => transcripts.render("offer", { ...context, signer: context.peer, peer: context.signer }),
    /roles were swapped/,
  ],
  [
    "acceptance",
    (context) => transcripts.render("acceptance", { ...context, offer: earlier.offer }),
    /another offer/,
  ],
  ["acknowledgement", () => transcripts.render("acknowledgement", earlier), /another envelope's digest/],
  ["offer", () => Buffer.from("anything else"), /^undefined$/],
] as const) {
  t.test(`${kind}: ${cause}`, async (t) => {
    const context = contextOf(kind, facts);
    const signature = fast.ed25519Sign(seed, signed(context)!);
    const failed = { kind, signature, context, otherBundles: [], otherContexts: [earlier] };
    t.match(String(diagnoseSignature(fast, transcripts, failed)), cause);
  });
}

t.test("a key from outside the channel is named as the signer's own or a stranger's", async (t) => {
  const [context, seed] = [contextOf("offer", facts), Buffer.alloc(32, 3)];
  const signature = fast.ed25519Sign(seed, transcripts.render("offer", context)!);
  const causeWith = (owner) => {
    const otherBundles = [context.peer, { ...owner, signing_public_key: { x: keyOf(seed) } }];
    return diagnoseSignature(fast, transcripts, {
      kind: "offer",
      signature,
      context,
      otherBundles,
      otherContexts: [],
    });
  };
  t.equal(causeWith(context.signer), "Another of this visitor's keys made this signature.");
  t.equal(causeWith(context.peer), "Another visitor's key made this signature.");
});
