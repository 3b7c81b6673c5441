import { writeFileSync } from "node:fs";
import { join } from "node:path";
import t from "tap";
import { FIXTURE_PROFILE } from "../../../fixtures/plaza/profile.js";
import { unbound } from "../../../verifier/contracts/plaza/constructions/coverage.js";
import { contextOf, factsOf } from "../../../verifier/contracts/plaza/constructions/specimens.js";
import { Transcripts } from "../../../verifier/contracts/plaza/constructions/transcripts.js";
import { fast } from "../../../verifier/crypto/fast.js";
import { loadProfile } from "../../../verifier/audit-options.js";

const path = join(t.testdir(), "profile.yaml");
const FACTS = {
  round_no: 300,
  sent_at: "1970-01-01T01:00:01.5+01:00",
  ciphertext: "-_8",
  message_id: "00112233-4455-6677-8899-AABBCCDDEEFF",
};
const CONTEXT = contextOf("envelope", { ...factsOf(0), ...FACTS });
const under = (layouts) => new Transcripts(fast, { layouts });
const rendered = (envelope) => Buffer.from(under({ envelope }).render("envelope", CONTEXT)!);

t.test("steps give the bytes that their standards do", async (t) => {
  for (const [mention, hex] of [
    ["round_no | varint", "ac02"],
    ["round_no | cbor", "19012c"],
    ["round_no | msgpack", "cd012c"],
    ["round_no | u32le", "2c010000"],
    ["round_no | f64be", "4072c00000000000"],
    ["round_no | prefix-cbor-text", "63333030"],
    ["round_no | netstring", "333a3330302c"],
    ["sent_at | millis | u16be", "05dc"],
    ["sent_at | seconds | u8", "01"],
    ["ciphertext | decode | prefix-u16be", "0002fbff"],
    ["message_id | uuid", "00112233445566778899aabbccddeeff"],
  ]) {
    t.equal(rendered(`$envelope.${mention}`).toString("hex"), hex, mention);
  }
  t.equal(under({ envelope: "$envelope.round_no | u8" }).render("envelope", CONTEXT), undefined);
});

t.test("JSON keeps numbers, order and nesting", async (t) => {
  const object = [{ z: "$envelope.round_no" }, { 1: { array: [["$envelope.round_no"], 'a"b'] } }];
  t.equal(String(rendered({ object })), '{"z":300,"1":["300","a\\"b"]}');
  t.equal(String(rendered({ object, sorted: true })), '{"1":["300","a\\"b"],"z":300}');
});

t.test("doubts about one thing turn together", async (t) => {
  const either = (about) => ({ either: ["a", "b"], about });
  const readings = under({ envelope: [either("x"), either("x"), either("y")] }).otherReadings(
    "envelope",
    CONTEXT,
  );
  t.same(readings.map(String).sort(), ["aab", "bba", "bbb"]);
});

t.test("a kept digest stands in for the ciphertext", async (t) => {
  const transcripts = new Transcripts(fast, FIXTURE_PROFILE);
  const whole = contextOf("acknowledgement", factsOf(0));
  const kept = {
    ...whole,
    envelope: undefined,
    envelopeDigest: transcripts.hexDigest("envelope_digest", whole),
  };
  t.equal(transcripts.acksNeedCiphertext, false);
  t.ok(transcripts.render("acknowledgement", kept));
  t.same(transcripts.render("acknowledgement", kept), transcripts.render("acknowledgement", whole));
  t.equal(under({ acknowledgement: "$envelope.ciphertext | sha256" }).acksNeedCiphertext, true);
});

t.test("a payload binds its own header alone", async (t) => {
  const transcripts = new Transcripts(fast, FIXTURE_PROFILE);
  const payload = transcripts.payloadOf("Hello", CONTEXT);
  t.equal(transcripts.payloadBindsHeader(payload, CONTEXT), true);
  t.equal(transcripts.payloadBindsHeader(payload, contextOf("envelope", factsOf(1))), false);
  t.equal(under({}).payloadBindsHeader(payload, CONTEXT), undefined);
});

t.test("a fact is bound through a digest, a literal or another reading", async (t) => {
  const offer = ["https://agentfairgo.com", "$fingerprint(peer) | sha256", { either: ["", "$suite"] }];
  const transcripts = under({ offer, fingerprint: "$bundle.key_id" });
  t.same(unbound(transcripts, "offer", ["origin", "suite", "peer.key_id", "signer.key_id"]), [
    "signer.key_id",
  ]);
});

t.test("a mistake in a layout is named, with its line", async (t) => {
  const doubling = Array.from({ length: 13 }, (_, n) => `p${n}: [$p${n + 1}, $p${n + 1}]`).join("\n    ");
  for (const [layouts, message] of [
    [
      "offer:\n      - x\n      - $offer.chanel_id",
      /:5: .*item 2 names an unknown field; did you mean offer.channel_id\?/,
    ],
    ["offer: $offer.channel_id | uuid | hexx", /:3: .*unknown step; did you mean hex\?/],
    ["offer: $offer.expires_at | u64be", /:3: .*applies u64be to a time, but it takes a number/],
    ["offer: $fingerprint(signer)", /:3: .*a layout that is not in this profile/],
    ["fingerprint: x\n    offer: $fingerprint", /:4: .*must say whose/],
    ["offer: $envelope.sent_at", /:3: .*not at hand when the offer is made/],
    ["ofer: x", /:3: .*did you mean offer\?/],
    ["offer: $a\n    a: [$offer]", /:4: .*cycle: offer > a > offer/],
    ["offer: &a [*a]", /:3: .*holds itself/],
    ["offer: { hex: 00 }", /:3: .*put it in quotes/],
    ["offer: { join: x, array: [] }", /:3: .*join, which goes only with parts/],
    [`offer: ${"[".repeat(40)}${"]".repeat(40)}`, /:3: .*32 levels/],
    [`offer: $origin${" | hex".repeat(30)}`, /:3: .*4 MiB/],
    [`offer: $p0\n    ${doubling}\n    p13: x`, /:3: .*5000 parts/],
  ] as const) {
    writeFileSync(path, `plaza:\n  layouts:\n    ${layouts}\n`);
    await t.rejects(loadProfile(path), { message }, String(message));
  }
});
