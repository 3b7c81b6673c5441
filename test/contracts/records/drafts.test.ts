// The learner is shown what a layout renders, for one sample and for several, and must write a layout for it.
import { isDeepStrictEqual } from "node:util";
import { contextOf, factsOf } from "../../../verifier/contracts/plaza/constructions/specimens.js";
import { Transcripts } from "../../../verifier/contracts/plaza/constructions/transcripts.js";
import { signedKindOf } from "../../../verifier/contracts/plaza/constructions/vocabulary.js";
import { binaryOf } from "../../../verifier/contracts/plaza/learning/binary.js";
import { draftOf } from "../../../verifier/contracts/plaza/learning/draft.js";
import { HashIndex } from "../../../verifier/contracts/plaza/learning/hash-index.js";
import { Lengths } from "../../../verifier/contracts/plaza/learning/lengths.js";
import { fast } from "../../../verifier/crypto/fast.js";
import { record } from "./record.js";

const [ID, CHANNEL, TIME, ROUND, BOX] = ["message_id", "channel_id", "sent_at", "round_no", "ciphertext"].map(
  (name) => `$envelope.${name}`,
);
const KEY = "$bundle.key_id";
const INNER = { inner: ["inner/", CHANNEL, "/", ID] };

/** `rounds` has one for each sample. `logged` layouts have their preimages at hand, and `known` ones are learned already. */
function learned(layout, { name = "envelope", rounds = [5], logged = {}, known = {}, unseen = [] }) {
  const transcripts = new Transcripts(fast, { layouts: { ...logged, ...known, [name]: layout } });
  const index = new HashIndex(fast);
  const samples = rounds.map((round_no, variant) => {
    const facts = factsOf(variant);
    const ciphertext = facts.ciphertext.slice(0, 84 - 8 * variant);
    const context = contextOf(signedKindOf(name), { ...facts, round_no, ciphertext });
    for (const each of Object.keys(logged)) index.enter(binaryOf(transcripts.render(each, context)));
    const seen = Object.entries(context).filter(([member]) => member !== unseen[variant]);
    return { context: Object.fromEntries(seen), preimage: binaryOf(transcripts.render(name, context)) };
  });
  const draft = draftOf({ crypto: fast, index, lengths: new Lengths(), layouts: known }, name, samples);
  if (typeof draft === "string") return draft;
  return isDeepStrictEqual(draft.part, layout) ? "the same" : JSON.stringify(draft.part);
}

const drafts =
  (settings, ...layouts) =>
  () =>
    layouts.map((layout) =>
      `${JSON.stringify(layout)} => ${learned(layout, settings)}`.replaceAll("$envelope.", "$."),
    );
const each = (step, ...parts) => ({ each: step, parts });
const joined = (join, ...parts) => ({ join, parts });
const framed = (then, ...parts) => ({ parts, then });
const piped = (mention, steps) => steps.split(",").map((step) => `${mention} | ${step}`);
const [SEVERAL, BUNDLE] = [{ rounds: [5, 30, 300] }, { name: "key_proof" }];

await record(import.meta.url, "A layout, and what is learned from its bytes. $. is short for $envelope.", {
  spellings: drafts(
    { rounds: [5, 300] },
    joined("\n", ...piped(ID, "uuid,uuid | hex,uuid | base64url,uuid | base64,uuid | upper-hex")),
    joined("\n", ...piped(TIME, "percent,millis,seconds,micros,millis | u64be"), "$origin | percent"),
    joined(
      "\n",
      ...piped(BOX, "decode,decode | hex,decode | base64,decode | upper-hex"),
      "$offer.signature | decode | base64url-padded",
    ),
    joined(" ", ID, `${BOX} | length`, `${BOX} | decode | length | u16be`, ROUND),
    joined(
      "|",
      "$signer.expires_at",
      "$peer.device_id",
      "$offer.key_id",
      "$offer.request_key",
      "$envelope.sender_id",
    ),
  ),
  "one sample's doubts": drafts(
    {
      known: {
        fingerprint: ["f", KEY],
        envelope_header: ["h", ID, ROUND],
        offer: ["o", "$offer.channel_id"],
      },
    },
    joined("|", "$signer.expires_at", "$peer.device_id", "$offer.key_id", "$envelope.sender_id"),
    joined(
      "|",
      "$fingerprint(peer) | sha256 | base64url",
      "$envelope_header | hex",
      "$offer | json",
      "$offer | percent",
      "5",
    ),
  ),
  "samples that lack some context": drafts(
    { name: "acknowledgement", rounds: [5, 5, 5, 5], unseen: ["peer", "envelope", "offer"] },
    ...["$peer.signing_public_key.x", TIME, "$offer.request_key"].map((part) => ["v~", part]),
  ),
  separators: drafts(
    BUNDLE,
    ...["\r\n", "\0", "\x1f", "\x1e", "\t", "&", ";", ",", " ", ":", ".", "~"].map((join) =>
      joined(join, "v", KEY, "$bundle.device_id"),
    ),
    ["a|b", KEY],
    ["a|", KEY, "|b;", "$bundle.device_id", ";"],
    ["a|", KEY, "$bundle.device_id", "|", "$origin"],
    ["|", KEY, "||", "$origin", "|"],
    [KEY, "$origin"],
    "only a label",
  ),
  labels: drafts(
    BUNDLE,
    ...["/offer", "//offer", "/1", " offer", "\noffer a"].map((after) => ["$protocol", after, "\n", KEY]),
    ...["app/", "app/\n", "1/"].map((before) => [before, "$protocol", "\n", KEY]),
    ["$suite", "/offer", KEY],
    [framed("hex", "$protocol", "/offer\n", KEY)],
    [{ text: "$label" }, KEY, { hex: "00 ff" }, "word", { hex: "01" }, "abc", { hex: "02" }],
    ["\u00e9\t", KEY, { hex: "c3" }],
  ),
  "unexplained values": drafts(
    BUNDLE,
    ...[
      "a".repeat(32),
      "a".repeat(31),
      "12345678-abcd-",
      "1234567-abcd-",
      "2026-01-02T0",
      "2026-01-02 x",
      "1".repeat(10),
      "1".repeat(9),
    ].map((text) => [text, "|", KEY]),
    ...[
      "xY".repeat(20),
      "X1y".repeat(14),
      "1x-".repeat(14),
      "xY".repeat(19),
      "xY".repeat(7) + "z".repeat(28),
      "x".repeat(40),
      "\u00e9".repeat(8),
    ].map((text) => [text, "|", KEY]),
    ...["ff 01 02 ".repeat(6), "ff ".repeat(5), "ff 01 02 03 04 05 ".repeat(6)].map((hex) => [{ hex }, KEY]),
  ),
  "unrelated samples": drafts(
    { ...BUNDLE, ...SEVERAL },
    ["a".repeat(32), "|", KEY],
    ["v|", KEY, "|", "$bundle.device_id | sha256"],
  ),
  JSON: drafts(
    { rounds: [5, 300] },
    {
      array: [
        ID,
        ROUND,
        [ROUND],
        1,
        "",
        { text: "$x" },
        ['a"', ID, "b"],
        { array: [TIME, `${TIME} | millis`] },
      ],
    },
    {
      object: [
        { id: ID },
        { none: { text: "null", then: "raw" } },
        { half: { text: "0.5", then: "raw" } },
        { yes: { text: "true", then: "raw" } },
      ],
    },
    ['{"', ID, '":1}'],
    ['{"a": "', ID, '"}'],
    ['"', ID, '"'],
    ['["\ue000","', ID, '"]'],
    ['["', `${ID} | uuid`, '"]'],
    ["[", ID, ",", `${ROUND} | prefix-decimal`, "]"],
  ),
  "JSON around a transcript": drafts(
    { known: { envelope_header: { array: [ID, ROUND] } } },
    { array: ["$envelope_header", "$envelope_header | raw"] },
    ['["', "$envelope_header", '"]'],
  ),
  "lengths that vary": drafts(
    SEVERAL,
    ...[
      "prefix-u32be",
      "prefix-u16le",
      "prefix-u8",
      "netstring",
      "prefix-colon",
      "prefix-cbor-text",
      "prefix-hex4",
    ].map((step) => each(step, "v1", "label", ID, ROUND, BOX)),
    ["v", framed("prefix-u32be", ID, "|", BOX)],
  ),
  "lengths that do not": drafts(
    BUNDLE,
    ...["prefix-u64be", "prefix-u16be", "prefix-u8", "netstring", "prefix-space", "prefix-msgpack-text"].map(
      (step) => each(step, "v1", "word", KEY, "$origin", "$suite"),
    ),
    ["a", `${KEY} | prefix-u8`, "$bundle.device_id | prefix-u8"],
    ["a", `${KEY} | prefix-u8`, "$suite | prefix-u8"],
    ["a", `${KEY} | uuid | prefix-u8`],
    [`${KEY} | prefix-colon`, ",", "$origin | prefix-colon", ";"],
    [`${KEY} | prefix-u16be`, ",", "$origin | prefix-u32be"],
    [
      `${KEY} | prefix-u16be`,
      "$origin | prefix-u16be",
      { hex: "00 00" },
      "$suite | prefix-u16be",
      { hex: "00 00" },
      `${KEY} | hex | prefix-u16be`,
    ],
    [{ hex: "00 02 01 02 00 03" }, "abc", `${KEY} | prefix-u16be`],
  ),
  "a length before several values": drafts(
    BUNDLE,
    ...["prefix-u32be", "prefix-u16be"].flatMap((step) => [
      ["a", framed(step, "label|", KEY, "|", "$origin"), "z"],
      [framed(step, KEY, "|", "$origin")],
      each(step, "outer", each(step, "inner", KEY, "$origin"), each(step, KEY, "$suite"), KEY),
      each(step, { array: ["inner", KEY] }, KEY),
    ]),
    [framed("prefix-u32be", "a|", KEY, "|end"), "more"],
    [framed("prefix-u32be", "a|", KEY, '"]'), "more"],
    ...["1234567", "12345678"].map((label) => [framed("prefix-u32be", label, `${KEY} | uuid`)]),
    [framed("prefix-u32be", "a label of more than 24 bytes"), "|", KEY],
  ),
  "a round that does not vary": drafts(
    {},
    joined("|", "v5", ID, ROUND),
    joined("|", "relay/5", "ab5", "5.1", "55", ID),
    joined("|", "5", ID, ROUND, TIME),
    joined("|", "5", ID, ["round=", ROUND], TIME, "5"),
    joined("|", ID, ["RoundNumber: ", ROUND], "x 5"),
    joined("|", ID, "5", ROUND, "round about 5", TIME, "x"),
    { object: [{ v: 5 }, { round_no: ROUND }, { id: ID }] },
    [{ hex: "05" }, ID, `${ROUND} | u32be`, TIME],
    [`${ROUND} | u32be`, ID, { hex: "05" }],
    [{ hex: "05" }, ID, { hex: "05" }, TIME, { hex: "05" }, CHANNEL],
    each("prefix-u32be", "label", ID, ROUND),
    each("netstring", "label", ID, ROUND),
    joined("|", ID, `${BOX} | length`, `${BOX} | decode | length`),
  ),
  "a round that could be a version": () => [
    ...[1, 3, 4].flatMap((round) => drafts({ rounds: [round] }, joined("|", ID, ROUND))()),
    ...drafts({ rounds: [1] }, joined("|", ID, ["round:", ROUND]))(),
    ...drafts({ name: "acknowledgement" }, joined("|", "$acknowledgement.message_id", ROUND))(),
    ...drafts({ name: "offer" }, joined("|", "$offer.channel_id", "5"))(),
    ...drafts({ name: "envelope_header" }, joined("|", ID, "84"))(),
    ...drafts({ rounds: [38] }, [`${ROUND} | u32be`, "a|", ID])(),
  ],
  "nested transcripts": () => [
    ...drafts({ logged: INNER }, ["v|", framed("hex", "a label of its own|", "$inner | sha256")])(),
    ...drafts(
      { logged: INNER },
      ...piped(
        "$inner",
        "sha256,sha256 | hex,sha256 | base64url,sha256 | base64,sha256 | hex | prefix-u32be",
      ).map((part) => ["v|", part]),
    )(),
    ...drafts(
      { ...SEVERAL, logged: INNER },
      ["v|", "$inner | sha256 | base64url"],
      ["$inner | sha256 | base64", ROUND],
    )(),
    ...["hex", "upper-hex", "base64url", "base64"].flatMap((step) =>
      drafts({}, ["v|", framed(step, INNER.inner), "|"])(),
    ),
    ...drafts(
      {},
      ["abcd", `${BOX}`],
      ["v|", framed("base64url", "a long label: ", `${BOX} | decode`)],
      ["v|", framed("hex", "a long label: ", `${ID} | uuid`, "a long trailer, too")],
    )(),
  ],
});
