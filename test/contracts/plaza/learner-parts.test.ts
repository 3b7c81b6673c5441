// Each of the learner's guesses, at the edge where it must turn.
import t from "tap";
import { contextOf, factsOf } from "../../../verifier/contracts/plaza/constructions/specimens.js";
import { Transcripts } from "../../../verifier/contracts/plaza/constructions/transcripts.js";
import { Finder } from "../../../verifier/contracts/plaza/learn/finder.js";
import { Candidates } from "../../../verifier/contracts/plaza/learn/candidates.js";
import { nameConstantNumber } from "../../../verifier/contracts/plaza/learn/constant-numbers.js";
import { openAll, payloadLayout, sealedHeaders } from "../../../verifier/contracts/plaza/learn/headers.js";
import { differenceOf, witnessOf } from "../../../verifier/contracts/plaza/learn/index.js";
import { Learner, reportedSamples } from "../../../verifier/contracts/plaza/learn/learner.js";
import { fitsOf, Lengths, likeliestFits } from "../../../verifier/contracts/plaza/learn/lengths.js";
import { HashIndex, pair, spellingsOfId, usefulIn } from "../../../verifier/contracts/plaza/learn/pairing.js";
import { Parser } from "../../../verifier/contracts/plaza/learn/parser.js";
import { partOf } from "../../../verifier/contracts/plaza/learn/tidy.js";
import { cutAt, isLabel, literal, unexplainedValue } from "../../../verifier/contracts/plaza/learn/tokens.js";
import { latin1 } from "../../../verifier/crypto/choices.js";
import { fast } from "../../../verifier/crypto/fast.js";
import { sealBox } from "../../../verifier/crypto/sealed-box.js";

const [ONE, TWO] = [0, 1].map((variant) => contextOf("envelope", factsOf(variant)));
const ID = ONE.envelope.message_id;
const named = (part, ...values) => ({ type: "named", part, values });
const group = (spellings, ...inner) => ({ type: "group", inner, spellings, values: ["#"] });
const tokensOf = (...items) => items.flatMap((item) => (typeof item === "string" ? literal(item) : item));
const bytes = (text) => Buffer.from(text, "latin1");
const spelled = (text, encoding) => bytes(text).toString(encoding);
const hash = (text, encoding = "hex") => Buffer.from(fast.sha256(bytes(text))).toString(encoding);

function indexOf(...preimages) {
  const index = new HashIndex(fast);
  for (const preimage of preimages) index.enter(preimage);
  return index;
}

t.test("a needle is found up to the last byte, and a hash once", async (t) => {
  const finder = new Finder();
  for (const needle of ["a".repeat(15), "b".repeat(16), "b".repeat(17)]) finder.add(needle, needle.length);
  t.strictSame(finder.within(`${"a".repeat(15)}-${"b".repeat(16)}`), [16]);
  t.equal(indexOf("a", "a").at(hash("a"), 0).length, 1);
  t.strictSame([...indexOf("a", `<${hash("a")}>`).unfold(hash(`<${hash("a")}>`))].slice(1), [
    `<${hash("a")}>`,
    "a",
  ]);
  t.strictSame(spellingsOfId("4A-4B"), ["4A-4B", "4a-4b", "4a4b", "JK"]);
});

t.test("a transcript may hold only what existed when it was made", async (t) => {
  const layouts = { key_proof: ["p", "$bundle.key_id"], envelope: ["e", "$envelope.message_id"] };
  const longest = (name, text) => new Candidates(fast, layouts, name, [ONE]).at([text], [0])[0]?.part;
  t.equal(longest("acknowledgement", `e${ID}`), "$envelope");
  t.not(longest("envelope", `e${ID}`), "$envelope");
  t.not(longest("offer", `e${ID}`), "$envelope");
  t.equal(longest("fingerprint", `p${ONE.signer.key_id}`), "$key_proof");
  t.equal(longest("fingerprint", ONE.peer.key_id), undefined);
  const mayHold = (name, number) => new Candidates(fast, {}, name, [ONE]).mayHold(number);
  t.notOk(mayHold("offer", "$envelope.round_no"));
  t.notOk(mayHold("envelope_header", "$envelope.ciphertext | length"));
});

t.test("a value must stand in every sample, and the longest reading comes first", async (t) => {
  const candidates = new Candidates(fast, {}, "envelope", [ONE, TWO]);
  const lengths = (...texts) => candidates.at(texts, [0, 0]).map(({ values }) => values[0].length);
  const millis = [ONE, TWO].map(({ envelope }) => `${Date.parse(envelope.sent_at)}`);
  t.strictSame(lengths(...millis.map((each) => `${each}000|`)), [16, 13, 10]);
  t.strictSame(lengths(`${ID}|`, `${TWO.envelope.message_id}|`), [36]);
  t.strictSame(lengths(ID, ID), []);
});

function parsed(texts, ...preimages) {
  const candidates = new Candidates(fast, {}, "envelope", [ONE, TWO].slice(0, texts.length));
  const tokens = new Parser(candidates, indexOf(...preimages), new Lengths()).parse(texts);
  return tokens && partOf(tokens);
}

t.test("the parser's search is bounded", async (t) => {
  const chain = ["core"];
  while (chain.length < 9) chain.push(`~${hash(chain.at(-1))}`);
  t.match(JSON.stringify(parsed([chain[7]], ...chain)), '"core"');
  t.notMatch(JSON.stringify(parsed([chain[8]], ...chain)), '"core"');
  t.equal(parsed(["~".repeat(1501)]), "~".repeat(1501));
  t.equal(parsed(["~".repeat(1502)]), undefined);
  t.equal(parsed([hash("~".repeat(752))], "~".repeat(752)), hash("~".repeat(752)));
});

t.test("a hash or an encoding must be the same in every sample", async (t) => {
  const [one, two] = [ONE, TWO].map(({ envelope }) => `>>>???~~~ a label ${envelope.message_id}`);
  t.ok(parsed([hash(one), hash(two)], one, two));
  t.notOk(parsed([hash(one), hash(two, "base64")], one, two));
  t.ok(parsed([spelled(one, "hex"), spelled(two, "hex")]));
  t.notOk(parsed([spelled(one, "hex"), spelled(two, "hex").toUpperCase()]));
});

t.test("an encoded run is a transcript only if it is more than a value with letters before it", async (t) => {
  const isNested = (text, ...preimages) => /"then"/.test(JSON.stringify(parsed([text], ...preimages)));
  const id = ID.replaceAll("-", "");
  t.ok(isNested(spelled(`\x01${ID}`, "hex")), "the value shows only once decoded");
  t.ok(isNested(spelled(`\x01${hash("a")}`, "hex"), "a"), "so does a hash");
  t.ok(isNested(spelled("~".repeat(16), "hex") + id));
  t.notOk(isNested(spelled("~".repeat(11) + "\0".repeat(9), "hex") + id), "too little text");
  t.notOk(
    isNested(
      spelled("~".repeat(16), "hex") +
        Buffer.from(ONE.peer.signing_public_key.x, "base64url").toString("hex"),
    ),
  );
});

t.test("a value's prefix is the widest that fits, unless a short one has the usual prefix", async (t) => {
  const [before, value] = [literal("\0\0\0\x24")[0], named("$v", ID)];
  const widths = fitsOf(before, value, 36).map(({ prefix }) => prefix.length);
  t.strictSame([...new Set(widths)], [4, 3, 2, 1]);
  t.strictSame(fitsOf(before, before, 36), []);
  const fits = (length, ...steps) => steps.map((step) => ({ step: `prefix-${step}`, length }));
  const chosen = (length) =>
    likeliestFits([fits(9, "u16be"), fits(9, "u16be"), fits(length, "u32be", "u16be")])[2].step;
  t.equal(chosen(64), "prefix-u16be");
  t.equal(chosen(65), "prefix-u32be");
});

t.test("tokens are cut only at a boundary or after closing punctuation", async (t) => {
  const value = named("$v", '"]]');
  t.strictSame(cutAt(tokensOf(value, '"]x'), 5), [tokensOf(value, '"]'), tokensOf("x")]);
  for (const text of ['x]"', ']x"']) t.equal(cutAt(tokensOf(value, text), 5), undefined, text);
  t.equal(cutAt([value], 2), undefined);
  t.ok(isLabel(group([], ...literal("a"))));
  t.notOk(isLabel(group([], ...tokensOf("a", value))));
});

t.test("a literal that looks like a value is refused, unless the samples share no party", async (t) => {
  const isRefused = (text, ...contexts) =>
    unexplainedValue(
      literal(text),
      [ONE, ...contexts].map((context) => ({ context })),
    ) !== undefined;
  for (const text of ["X1-".repeat(14), `${"x".repeat(40)} ${"xY".repeat(20)}`]) t.ok(isRefused(text), text);
  for (const text of ["6-01-02T0", "-1-".repeat(14), "XX-".repeat(14)]) t.notOk(isRefused(text), text);
  const hex = "a".repeat(32);
  t.ok(isRefused(hex, { signer: ONE.signer }));
  t.ok(isRefused(hex, { signer: TWO.signer, peer: ONE.peer }));
  t.notOk(isRefused(hex, { peer: TWO.peer }));
});

t.test("a layout is written in the form that its bytes allow", async (t) => {
  const [text, number] = [named("$text", "a"), named("$number", "7")];
  const many = Array(6).fill(['","', text]).flat();
  const cases = [
    [['["', text, ...many, '"]'], { array: Array(7).fill("$text") }],
    [["[", named("$text", "a7"), "]"], { array: ["$text | raw"] }],
    [
      ['{"', text, 'b":1}'],
      ['{"', "$text", 'b":1}'],
    ],
    [
      ["nu", "ll"],
      ["nu", "ll"],
    ],
    [[text, "|", number], { join: "|", parts: ["$text", "$number"] }],
    [
      [text, "|", number, text],
      ["$text", "|", "$number", "$text"],
    ],
    [[group([["x-prefix-u8"]], text), group([["x-prefix-u8"]], text)], Array(2).fill("$text | x-prefix-u8")],
  ];
  for (const [items, part] of cases) t.strictSame(partOf(tokensOf(...items)), part);
  const members = Array.from({ length: 5 }, (_, index) => [`,"${"abcde"[index]}":`, number]).flat();
  t.notOk(partOf(tokensOf('{"z":1', ...members, ",", number, ":1}")).object, "a value is no member's name");
});

t.test("a round is named only by the words just before it", async (t) => {
  const candidates = new Candidates(fast, {}, "envelope", [ONE]);
  const readings = (...items) => {
    const tokens = tokensOf(...items);
    nameConstantNumber(tokens, "$envelope.round_no", candidates, false, "round");
    return tokens.filter(({ part }) => part && part !== "$v").map(({ part }) => part.either ?? part);
  };
  const value = named("$v", "i".repeat(40));
  t.strictSame(readings(value, named("$v", "round="), "5"), ["$envelope.round_no"]);
  t.strictSame(readings(value, "5", named("$v", "round=")), [[5, "$envelope.round_no"]]);
  t.strictSame(readings(value, "\0v5\0"), []);
  t.equal(readings(value, "|5".repeat(20))[0].length, 13, "twelve places, or none");
});

t.test("the reply member with the most digests is tried first", async (t) => {
  const reported = [
    ["rare", "a", [ONE]],
    ["usual", "b", [ONE]],
    ["usual", "c", [TWO]],
    ["usual", "unlogged", [ONE]],
    ["ambiguous", "a", [ONE, TWO]],
  ].map(([member, preimage, contexts]) => ({ kind: "fingerprint", member, hex: hash(preimage), contexts }));
  const preimages = (kind) =>
    reportedSamples(kind, reported, indexOf("a", "b", "c")).map((list) => list.map((each) => each.preimage));
  t.strictSame(preimages("fingerprint"), [["b", "c"], ["a"]]);
  t.strictSame(preimages("offer_digest"), []);
});

t.test("a layout that fails on a sample, or is of another kind, is not adopted", async (t) => {
  const bench = () => ({ crypto: fast, index: indexOf(), lengths: new Lengths(), layouts: {} });
  const [failing, digesting] = [bench(), bench()];
  const learner = new Learner(failing, []);
  const samples = [
    { context: ONE, preimage: `e|${ID}` },
    { context: { ...TWO, peer: undefined }, preimage: "something else" },
  ];
  learner.signed("envelope", samples, []);
  t.strictSame([...learner.failures], [["envelope", "the best layout fails on 1 of 2 samples"]]);
  t.strictSame(failing.layouts, {});

  const choices = [ONE.envelope.sent_at, ID, `${ID}|`].map((preimage) => [{ context: ONE, preimage }]);
  const second = new Learner(digesting, []);
  t.ok(second.digest("envelope_header", [[], ...choices]));
  t.notOk(second.digest("envelope_header", choices.slice(2)));
  t.strictSame(digesting.layouts, { envelope_header: "$envelope.message_id" });
});

t.test("payloads are opened with the recipient's key, or with any if the recipient is unknown", async (t) => {
  const secrets = [1, 2].map((fill) => Buffer.alloc(32, fill));
  const keys = secrets.map((secret) => Buffer.from(fast.x25519PublicKey(secret)));
  const ciphertext = Buffer.from(sealBox(fast, keys[1], bytes("hi"), secrets[0])).toString("base64url");
  const opened = (x, envelope = { ciphertext }) =>
    openAll(fast, [{ envelope, peer: x && { encryption_public_key: { x } } }], secrets).map(
      ({ payload }) => payload,
    );
  t.strictSame(opened(keys[1].toString("base64url")), ["hi"]);
  t.strictSame(opened(undefined), ["hi"]);
  for (const x of [keys[0].toString("base64url"), "!"]) t.strictSame(opened(x), []);
  t.strictSame(opened(undefined, { ciphertext: "!" }), []);
  t.strictSame(opened(undefined, null), []);
});

t.test(
  "a payload's header names message and channel, and all payloads must spell its hash alike",
  async (t) => {
    const headers = [ONE, TWO].map(({ envelope }) => `${envelope.message_id} ${envelope.channel_id}`);
    const nested = `${ID} ${hash(ONE.envelope.channel_id)}`;
    const index = indexOf(...headers, ID, ONE.envelope.channel_id, nested);
    const openedOf = (payloads) => payloads.map((payload, at) => ({ context: [ONE, TWO][at], payload }));
    const found = (payload) => sealedHeaders(openedOf([payload]), index).map(({ preimage }) => preimage);
    t.strictSame(found(`${hash(ID)} ${hash(nested)}`), [nested]);
    t.strictSame(found(hash(ID)), []);
    const layout = (...payloads) => {
      const opened = openedOf(payloads);
      return payloadLayout(opened, sealedHeaders(opened, index), index);
    };
    const IN_HEX = ["$envelope_header | sha256 | hex", "$text"];
    t.strictSame(layout(hash(headers[0]), hash(headers[1])), IN_HEX);
    t.strictSame(layout(hash(headers[0]), "no header"), IN_HEX);
    t.strictSame(layout(`${hash(headers[0], "base64url")} ${hash(headers[0])}`), IN_HEX);
    t.strictSame(layout(`${hash(headers[0], "latin1")} ${hash(ID)}`), ["$envelope_header | sha256", "$text"]);
    t.equal(layout(hash(headers[0]), hash(headers[1], "base64")), undefined);
    t.equal(layout("no header"), undefined);
  },
);

t.test("a preimage that shows no id is still paired, after those that do", async (t) => {
  const seed = Buffer.alloc(32, 7);
  const x = Buffer.from(fast.ed25519PublicKey(seed)).toString("base64url");
  const offer = { channel_id: ONE.offer.channel_id };
  const context = { ...ONE, offer, acceptance: offer, signer: { ...ONE.signer, signing_public_key: { x } } };
  const texts = {
    key_proof: `proof ${ONE.signer.key_id}`,
    offer: `offer ${ONE.offer.channel_id}`,
    acceptance: "blind",
    acknowledgement: `ack ${ID} ${ONE.offer.channel_id} ${ONE.signer.key_id}`,
  };
  const signed = Object.entries(texts).map(([kind, text]) => {
    const signature = Buffer.from(fast.ed25519Sign(seed, bytes(text))).toString("base64url");
    return { kind, signature, contexts: [context] };
  });
  const hopeless = [
    { kind: "offer", signature: "!", contexts: [context] },
    { kind: "offer", signature: signed[1].signature, contexts: [{ offer: ONE.offer }] },
    { kind: "envelope", signature: signed[1].signature, contexts: [] },
  ];
  const samples = { signed: [...signed, ...hopeless], reported: [{ hex: hash("reported") }] };
  let tries = 0;
  const crypto = { ...fast, ed25519Verify: (...args) => (tries++, fast.ed25519Verify(...args)) };
  const pool = [...Object.values(texts).toReversed(), "reported", "noise"];
  const pairing = pair(crypto, samples, pool.map(bytes));
  t.strictSame([...usefulIn(pairing, samples)], [...Object.values(texts), "reported"]);
  t.equal(tries, 6, "one each, and the two taken preimages that name the acceptance's channel");
});

t.test("a witness is the shortest sample that renders, with only the context that it needs", async (t) => {
  const sample = (signature, context) => ({ preimage: signature, context, artifact: { signature } });
  const samples = [sample("longest", ONE), sample("long", TWO), sample("", { signer: ONE.signer })];
  const witness = (kind, layouts) => witnessOf(new Transcripts(fast, { layouts }), kind, samples);
  const plain = witness("envelope", { envelope: ["$envelope.message_id"] });
  t.equal(plain.signature, "long");
  t.strictSame([plain.offer, plain.envelope], [undefined, TWO.envelope]);
  for (const part of ["$offer.request_key", "$initiator.key_id", "$responder.key_id"])
    t.strictSame(witness("envelope", { envelope: ["$envelope.message_id", part] }).offer, TWO.offer);
  const envelope_digest = "$envelope.ciphertext";
  const hashed = witness("acknowledgement", {
    envelope_digest,
    acknowledgement: "$envelope_digest | sha256",
  });
  t.strictSame(
    [hashed.envelope.ciphertext, hashed.envelope_digest],
    [undefined, hash(TWO.envelope.ciphertext)],
  );
  t.notOk(witness("acknowledgement", { envelope_digest, acknowledgement: envelope_digest }).envelope_digest);
});

t.test("a refused signature's bytes are shown only where every word is public", async (t) => {
  const transcripts = new Transcripts(fast, { layouts: { offer: "<label>" } });
  const shown = (text) =>
    differenceOf(transcripts, { artifact: { kind: "offer" }, context: {}, preimage: latin1(bytes(text)) });
  t.equal(shown("<label>.label.").signed, '".label."');
  for (const word of ["label own", "987", "\xe4\xf6\xfc"])
    t.equal(shown(`<label>${word}`).signed, `${word.length} other bytes`);
  t.equal(shown("<label>98 ow").signed, '"98 ow"');
});
