// The learner's guesses about lengths, rounds and framing, on seeded transcripts made to tempt them.
import { equal } from "node:assert/strict";
import { randomBelow, randomItem, seededRandom } from "../../../fixtures/random.js";
import { contextOf, factsOf } from "../../../verifier/contracts/plaza/constructions/specimens.js";
import { Candidates } from "../../../verifier/contracts/plaza/learning/candidates.js";
import { LengthFolder } from "../../../verifier/contracts/plaza/learning/constant-lengths.js";
import { nameConstantNumber } from "../../../verifier/contracts/plaza/learning/constant-numbers.js";
import { nestedSamples } from "../../../verifier/contracts/plaza/learning/digests.js";
import { Lengths, prefixOf } from "../../../verifier/contracts/plaza/learning/lengths.js";
import { partOf } from "../../../verifier/contracts/plaza/learning/tidy.js";
import { contentIn, literal, mergeLiterals } from "../../../verifier/contracts/plaza/learning/tokens.js";
import { fast } from "../../../verifier/crypto/fast.js";
import { mark, record } from "./record.js";

const [BATCHES, DRAWS] = [8, 50];
const CONTEXT = contextOf("envelope", factsOf(0));
const named = (part, ...values) => ({ type: "named", part, values });
const hashOf = (...inner) => ({ type: "group", inner, spellings: [["sha256"]], values: ["#".repeat(32)] });

/** No guess may change the bytes. Each batch shows its first result, and a mark for all. */
function* batches(label, draw, guess) {
  const random = seededRandom(label);
  const pick = (...items) => randomItem(random, items);
  const some = (most, make) => Array.from({ length: 1 + randomBelow(random, most) }, make).flat();
  for (let batch = 0; batch < BATCHES; batch++) {
    const results = Array.from({ length: DRAWS }, () => {
      const tokens = mergeLiterals(draw(pick, some));
      const [bytes, guessed] = [contentIn(tokens, 0), guess(tokens, pick)];
      equal(contentIn(guessed, 0), bytes);
      return partOf(guessed);
    });
    yield `${mark(results)} ${JSON.stringify(results[0]).slice(0, 160)}`;
  }
}

function lengthsAmidLabels() {
  const lengths = new Lengths();
  lengths.reachUpTo(600);
  const step = (pick) =>
    `prefix-${pick("u32be", "u32be", "u16be", "u16be", "u64be", "u32le", "varint", "colon", "hex4")}`;
  function draw(pick, some) {
    const usual = step(pick);
    const value = () => pick(16, 24, 36, 36, 64, 65, 0);
    const leaf = (size = value()) =>
      pick(
        () => [named(`$v${size}`, "v".repeat(size || 9), "w".repeat(size || 10))],
        () => [named(`$v${size}`, "v".repeat(size || 9), "w".repeat(size || 10))],
        () =>
          literal(
            pick(
              "a",
              "abc",
              "word",
              ",",
              ",x",
              "\0\0",
              "\x01\x02",
              '"]',
              "\n",
              "a label that is 24 bytes",
              "\x01\0\0\0\x1c".padEnd(24, "\x02"),
            ),
          ),
      )();
    function item(depth) {
      const inner = depth > 0 && pick(true, false, false) ? some(3, () => item(depth - 1)) : leaf();
      const prefix = pick(usual, usual, usual, step(pick), undefined, undefined);
      return [...literal(prefix ? prefixOf(prefix, contentIn(inner, 0).length) : ""), ...inner];
    }
    return some(4, () => item(2));
  }
  return batches("lengths", draw, (tokens, pick) => {
    const folder = new LengthFolder(lengths, 2, pick(undefined, 36, 40));
    return folder.foldLabels(folder.fold(tokens));
  });
}

function rounds() {
  const candidates = new Candidates(fast, {}, "envelope", [CONTEXT]);
  const pieces = [
    "5",
    "5",
    "|",
    "|",
    "\x05",
    "\0\0\0\x05",
    "1:5,",
    "v",
    "a",
    "ab",
    "a/",
    "/",
    ".",
    "1",
    "round",
    "round_no",
    "roundi",
    "Roundnumber=",
    " ".repeat(13),
  ];
  const draw = (pick, some) =>
    some(4, () => [
      ...some(3, () => literal(pick(...pieces))),
      ...pick(
        [named("$id", "i".repeat(16))],
        [named("$id", "i".repeat(16))],
        [hashOf(...literal(pick(...pieces)))],
        [],
      ),
    ]);
  return batches("rounds", draw, (tokens, pick) => {
    nameConstantNumber(tokens, "$envelope.round_no", candidates, pick(true, false), "round");
    return tokens;
  });
}

function framings() {
  const values = [
    named("$n", "17"),
    named("$text", "a1"),
    named("$text", "1a"),
    named("$quoted | json", '"q"'),
    named("$long", "1".repeat(18)),
  ];
  function draw(pick, some) {
    const member = () =>
      pick(
        [pick(...values)],
        [...literal(pick('"', '"a', '"\\"')), pick(...values), ...literal(pick('"', 'b"'))],
        literal(pick("1", '"a"', "null", "{}")),
      );
    const [open, between, close] = pick(
      ["[", ",", "]"],
      ['{"a":[', ",", "]}"],
      ['{"a":', ',"b":', "}"],
      ["{", ":", "}"],
      ["", "|", ""],
      ["a;", "|;", "\n"],
    );
    return [
      ...literal(open),
      ...member(),
      ...some(2, () => [...literal(between), ...member()]),
      ...literal(close),
    ];
  }
  return batches("framings", draw, (tokens) => tokens);
}

function* digests() {
  const holding = (...names) => hashOf(...names.map((name) => named(`$${name}`, `${name} `)));
  const lists = [
    ["offer.channel_id"],
    ["offer.channel_id", "origin", "suite"],
    ["offer.signature"],
    ["offer"],
    ["offer.channel_id", "my_offer"],
    ["envelope.signature"],
    ["signer.signing_public_key.x", "peer.signing_public_key.x"],
    ["peer.signing_public_key.x", "origin"],
    ["key_proof(signer)"],
  ];
  const tokens = [...lists.map((names) => holding(...names)), { ...holding("offer"), spellings: [["hex"]] }];
  for (const kind of ["fingerprint", "offer_digest", "envelope_digest"])
    for (const reported of [[], ["offer.channel_id "]]) {
      const found = nestedSamples(kind, { tokens, samples: [{ context: CONTEXT }] }, new Set(reported));
      const told = found.map(
        ([{ preimage, context }]) =>
          `${preimage}of the ${context.signer === CONTEXT.signer ? "signer" : "peer"}`,
      );
      yield `${kind}, with ${reported.length} reported: ${told.join("; ")}`;
    }
}

await record(
  import.meta.url,
  `# stands for the layouts learned from ${DRAWS} transcripts, of which the first follows.`,
  {
    lengths: lengthsAmidLabels,
    rounds,
    framings,
    "which hash is tried first": digests,
  },
);
