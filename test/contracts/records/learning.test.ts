import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { FIXTURE_PROFILE } from "../../../fixtures/plaza/profile.js";
import { contextOf, factsOf } from "../../../verifier/contracts/plaza/constructions/specimens.js";
import { Transcripts } from "../../../verifier/contracts/plaza/constructions/transcripts.js";
import { COULD_BE, guessedPreimages } from "../../../verifier/contracts/plaza/learning/digests.js";
import { HashIndex } from "../../../verifier/contracts/plaza/learning/hash-index.js";
import { embeddedHeaders } from "../../../verifier/contracts/plaza/learning/headers.js";
import { learnProfile } from "../../../verifier/contracts/plaza/learning/index.js";
import { readPreimages } from "../../../verifier/contracts/plaza/learning/preimage-file.js";
import { differenceOf } from "../../../verifier/contracts/plaza/learning/refusals.js";
import { profileText, summaryText } from "../../../verifier/contracts/plaza/learning/wording.js";
import { fast } from "../../../verifier/crypto/fast.js";
import { brief, played } from "../plaza/conversations.js";
import { randomLayouts } from "../plaza/random-layouts.js";
import { abbreviator, grouped, mark, record } from "./record.js";

const { layouts } = FIXTURE_PROFILE;
const SMALL = {
  key_proof: ["proof|", "$bundle.key_id", "|", "$bundle.signing_public_key.x"],
  fingerprint: ["print|", "$bundle.encryption_public_key.x"],
  offer: ["offer|", "$offer.channel_id", "|", "$fingerprint(signer) | sha256 | hex"],
  offer_digest: ["digest|", "$offer.signature"],
  acceptance: ["accept|", "$acceptance.channel_id", "|", "$offer_digest | sha256 | hex"],
  envelope_header: ["header|", "$envelope.channel_id", "|", "$envelope.message_id"],
  envelope: ["envelope|", "$envelope_header | sha256 | hex", "|", "$envelope.ciphertext"],
  envelope_digest: ["digest|", "$envelope.signature"],
  acknowledgement: ["ack|", "$acknowledgement.message_id", "|", "$envelope_digest | sha256 | hex"],
  sealed_payload: ["$envelope_header | sha256 | base64url", "$text"],
};

function told(learned, abbreviate = (text) => text) {
  const { layouts, witnesses, ...rest } = learned.profile;
  const held = Object.entries(witnesses).map(([kind, witness]) => `${kind}(${Object.keys(witness)})`);
  return [
    ...[...learned.proofs].map(
      ([name, count]) => `  ${name} x${count} ${abbreviate(JSON.stringify(layouts[name]))}`,
    ),
    ...grouped(learned.gaps).map((line) => `  ${abbreviate(line)}`),
    `  ${abbreviate(JSON.stringify(rest))} ${abbreviate(held.join(" "))} ${mark(profileText({ plaza: learned.profile }))}`,
  ];
}

/** Each change gets the samples, preimages and secrets of one conversation, and returns those that differ. */
const learning = (changedLayouts, changes) =>
  async function* () {
    const [given, abbreviate] = [await played("learning", brief, changedLayouts), abbreviator()];
    for (const [name, change] of Object.entries(changes)) {
      const { samples, preimages, secrets } = { ...given, ...change(given) };
      let tries = 0;
      const crypto = { ...fast, ed25519Verify: (...signed) => (tries++, fast.ed25519Verify(...signed)) };
      const learned = learnProfile(crypto, samples, preimages, secrets);
      yield `${name}, in ${tries} verifications`;
      yield* told(learned, abbreviate);
    }
  };
const asItIs = { "as it is": () => ({}) };
const lacking =
  (pattern) =>
  ({ preimages }) => ({ preimages: preimages.filter((each) => !pattern.test(each)) });
const signed =
  (change) =>
  ({ samples }) => ({ samples: { ...samples, signed: samples.signed.flatMap(change) } });
const origins =
  (...list) =>
  ({ samples }) => {
    const proofs = samples.signed.filter(({ kind }) => kind === "key_proof");
    const moved = proofs.map((each, index) => ({
      ...each,
      contexts: [{ signer: { ...each.contexts[0].signer, origin: list.at(index % list.length) } }],
    }));
    return { samples: { signed: moved, reported: [] } };
  };

function withPart({ samples, preimages }) {
  const { offer } = samples.signed.find(({ kind }) => kind === "offer").contexts[0];
  return { preimages: [...preimages, Buffer.from(`part|${offer.connection_id}${offer.channel_id}`)] };
}

async function* printed() {
  const right = await played("right", brief, {
    ...SMALL,
    key_proof: [[{ hex: "01" }, "proof"], "\n", "$bundle.key_id | prefix-u16be"],
  });
  const wrong = await played("wrong", brief, { ...SMALL, offer: ["offer:", ...SMALL.offer.slice(1)] });
  const refused = wrong.samples.signed
    .filter(({ kind }) => kind === "offer")
    .map((each) => ({ ...each, accepted: false }));
  const samples = { ...right.samples, signed: [...right.samples.signed, ...refused] };
  const preimages = [...right.preimages, ...wrong.preimages];
  yield summaryText(learnProfile(fast, samples, preimages), ["capture.har"]);
  const mixed = samples.signed
    .map((each) => ({ ...each, accepted: true }))
    .filter(({ kind }) => kind === "offer");
  yield summaryText(learnProfile(fast, { signed: mixed, reported: [] }, preimages), []);
  const part = {
    join: "\n",
    parts: [["a", { hex: "01" }], ["a", { text: "$a" }], "00", { hex: "ab" }, `${"long ".repeat(20)}\nline`],
  };
  yield profileText({ plaza: { layouts: { offer: part, acceptance: ["a", "b"], envelope: part.parts[0] } } });
}

function* refusals() {
  const context = contextOf("offer", factsOf(0));
  const transcripts = new Transcripts(fast, { layouts: { offer: ["label\n", { either: ["aaa", "bbb"] }] } });
  const texts = [
    "label\naaa",
    "label\nbbb",
    "label\naa",
    "label\naaaa",
    "label|aaa",
    'label\n"\\\x01\naaa',
    "label\nOh aaa",
    "label\nsecret",
    "label\nsigner",
  ];
  for (const preimage of [...texts, "1".repeat(24), `${"1".repeat(24)}secret`]) {
    const difference = differenceOf(transcripts, { artifact: { kind: "offer" }, context, preimage });
    yield `${JSON.stringify(preimage)} => ${difference && [difference.offset, difference.expected, difference.signed].join(" ")}`;
  }
  yield `no layout => ${differenceOf(transcripts, { artifact: { kind: "envelope" }, context, preimage: "" })}`;
}

async function* files() {
  const folder = mkdtempSync(join(tmpdir(), "wireproof-"));
  const line = (length) => `{"text":"${"a".repeat(length)}"}\n`;
  const numbered = (count) => Array.from({ length: count }, (_, index) => `{"text":"${index}"}`).join("\n");
  for (const content of [
    ' {"text":"a"}\r\n \r\n{"text":"a"}\r{"base64":"YW\\n I="}',
    '{"text":"a"}\r\n\r\n\rnot JSON\n\n',
    ...['{"text":"a","base64":""}', '{"text":1}', "null", '{"base64":"!"}', " \n", "\0", Buffer.from([255])],
    ...[line(131_072) + line(131_073), numbered(50_000), numbered(50_001)],
  ]) {
    writeFileSync(join(folder, "file"), content);
    const outcome = await readPreimages(join(folder, "file")).then(
      (read) => `${read.length} read, the last of ${read.at(-1).length} bytes`,
      ({ code, message }) => `${code}: ${message.replace(join(folder, "file"), "FILE")}`,
    );
    yield `${JSON.stringify(String(content).slice(0, 60))} => ${outcome}`;
  }
  rmSync(folder, { recursive: true });
}

function headers() {
  const context = contextOf("envelope", factsOf(0));
  const { message_id, channel_id } = context.envelope;
  const header = `${message_id}\n${channel_id}`;
  const cases = {
    whole: [`a${header}`, header],
    "in JSON": [`[${JSON.stringify(header)}]`, header],
    "the transcript itself": [header, header],
    "no channel": [`a${header}`, message_id],
    elsewhere: [`a${header}`, `b${header}`],
  };
  const found = ([preimage, other]) => embeddedHeaders([{ context, preimage }], [other], new HashIndex(fast));
  return grouped(Object.entries(cases).map(([name, each]) => [name, `${found(each).length} found`]));
}

function* kinds() {
  const names = `bundle.signing_public_key.x key_proof key_proof(peer) key_proof(peer)x x.key_proof(peer) x.peer.signing_public_key offer offer_digest an_offer
    offer.signature offer.signatures an_offer.signature offer.channel_id offer.channel_ids envelope envelope_header envelope_digest an_envelope envelope.ciphertext envelope.signature`;
  const kindsOf = (list) =>
    Object.keys(COULD_BE)
      .filter((kind) => COULD_BE[kind](list))
      .join(" ") || "none";
  for (const beside of [[], ["key_proof"], ["envelope.message_id"]]) {
    yield `beside ${beside[0] ?? "nothing"}:`;
    yield* grouped(names.split(/\s+/).map((name) => [name, kindsOf([name, ...beside])]));
  }
  const signer = {
    b: 1,
    signing_public_key: { x: "QUJD".repeat(11).slice(0, 42) + "A" },
    proof_signature: "QUJD",
  };
  yield* new Set(guessedPreimages({ signer, offer: { signature_kind: "k", a: null } }));
}

await record(
  import.meta.url,
  "What `profile learn` finds, writes and prints. # stands for the profile's exact text.",
  {
    "the reference relay's layouts": learning(layouts, asItIs),
    "missing preimages": learning(SMALL, {
      ...asItIs,
      "no fingerprints or headers": lacking(/^(print|header)/),
      "nothing signed": lacking(/^(proof|offer|accept|envelope|ack)/),
      none: lacking(/^/),
    }),
    "missing samples": learning(SMALL, {
      "no keys or replies": ({ samples }) => ({ secrets: undefined, samples: { ...samples, reported: [] } }),
      "no peers": signed((each) => ({
        ...each,
        contexts: each.contexts.map((context) => ({ ...context, peer: undefined })),
      })),
      "some with no peer": signed((each) => [
        each,
        { ...each, contexts: each.contexts.map((context) => ({ ...context, peer: undefined })) },
      ]),
      "no bundles": signed((each) => ({ ...each, contexts: [] })),
      "nothing accepted": signed((each) => ({ ...each, accepted: false })),
    }),
    origins: learning(
      SMALL,
      Object.fromEntries(
        [
          ["http://a.example"],
          ["https://a.example", "https://b.example"],
          ["https://a.example/"],
          ["wss://a.example"],
          ["https://"],
        ].map((list) => [list.join(" "), origins(...list)]),
      ),
    ),
    "an embedded header": learning(
      {
        ...SMALL,
        envelope: [
          "envelope|",
          "$envelope_header | base64url",
          "|",
          "$envelope.ciphertext | decode | sha256",
        ],
        envelope_digest: "$envelope",
      },
      { "no keys": () => ({ secrets: [] }) },
    ),
    "signatures without ids": learning(
      {
        ...SMALL,
        key_proof: ["proof|", "$bundle.signing_public_key.x"],
        fingerprint: "$key_proof",
        offer: [
          "offer|",
          "$fingerprint(initiator) | sha256",
          "$fingerprint(responder) | sha256",
          "$offer.channel_id | uuid",
        ],
        offer_digest: "$offer",
        acknowledgement: ["ack|", "$envelope.ciphertext"],
      },
      asItIs,
    ),
    "two hashes that could be the digest": learning(
      {
        ...SMALL,
        part: ["part|", "$offer.connection_id", "$offer.channel_id"],
        acceptance: ["accept|", "$part | sha256", "$offer_digest | sha256"],
      },
      {
        "with replies": withPart,
        "no replies": (given) => ({ ...withPart(given), samples: { ...given.samples, reported: [] } }),
      },
    ),
    ...Object.fromEntries(
      [0, 1].map((draw) => [`random layouts ${draw}`, learning(randomLayouts(`record ${draw}`), asItIs)]),
    ),
    "the summary and the profile": printed,
    "refused signatures": refusals,
    "headers within a transcript": headers,
    "preimage files": files,
    "what a digest may hold": kinds,
  },
);
