import { canonicalJson } from "../../../../crypto/canonical-json.js";
import { utf8 } from "../../../../crypto/encodings.js";
import type { Primitives } from "../../../../crypto/primitives.js";
import {
  anyAnswer,
  hexOfText,
  invalid,
  jsonOf,
  jsonSpelling,
  oneAnswer,
  suite,
  valid,
  withBitFlipped,
  withSpareBit,
  type Draft,
  type Suite,
} from "../../../common/vectors/drafts.js";
import { bytesIn, type Values } from "../../../common/vectors/op.js";
import { envelopeOf, sealCheckin, type Sealed } from "../../constructions/checkin-cipher.js";
import { keysOf } from "../ops.js";
import { CHECKIN, EMOJI, ID, NONCE, OTHER_ID, OTHER_SEED, SEED } from "./specimens.js";

const OPENS = "happiness.checkin.opens";

const KEYS = [
  valid(
    "ordinary",
    "Catches salt and info swapped, the salt used as hex, or the expanded key used for the seed.",
    { seed: SEED },
  ),
  valid("another-agent", "Catches a salt that leaves out the address.", { seed: OTHER_SEED }),
  valid("leading-zeros", "Catches a seed read as a number or a C string.", { seed: `0000${SEED.slice(4)}` }),
  valid("all-ones", "Catches a seed clamped, or decoded as text.", { seed: "ff".repeat(32) }),
  invalid("short-seed", "Catches a seed padded to size.", { seed: SEED.slice(2) }),
  invalid("long-seed", "Catches a seed cut to size.", { seed: `${SEED}00` }),
];

function sealCases(): Draft[] {
  const sealing = (changes: object): Values => ({ seed: SEED, ...jsonOf(CHECKIN, changes), nonce: NONCE });
  const text = (value: string): Values => sealing({ self_assessment: value });
  return [
    valid(
      "least",
      "Catches unsorted plaintext, no AAD, the tag left on the ciphertext, and padded or standard base64.",
      sealing({}),
    ),
    valid(
      "another-id",
      "Catches AAD kept from an earlier check-in.",
      sealing({ id: OTHER_ID, rework_count: 0 }),
    ),
    valid("another-agent", "Catches a key kept from an earlier check-in.", {
      ...sealing({ blocked: true }),
      seed: OTHER_SEED,
    }),
    valid("empty-assessment", "Catches empty text dropped.", text("")),
    valid(
      "non-ascii",
      "Catches text escaped or normalized before encryption.",
      text(`caf\u00e9 e\u0301 ${EMOJI}`),
    ),
    valid("escapes", "Catches another escaping than JSON.stringify's.", text('<a/b> & "c"\n\u001f\u2028')),
    oneAnswer("whole-float", "Catches 1.0 encrypted as it was written.", {
      ...sealing({}),
      ...jsonSpelling(CHECKIN, "rework_count", "1.0"),
    }),
    invalid("short-nonce", "Catches any nonce that GCM takes.", { ...sealing({}), nonce: NONCE.slice(2) }),
    invalid("long-nonce", "Catches a 16-byte nonce, the default of some libraries.", {
      ...sealing({}),
      nonce: `${NONCE}00000000`,
    }),
  ];
}

function openCases(crypto: Primitives): Draft[] {
  const { key, address } = keysOf(crypto, SEED);
  const [nonce, text] = [bytesIn(NONCE), canonicalJson(CHECKIN)];
  const seal = (plaintext: string): Sealed => sealCheckin(crypto, key, address, ID, nonce, utf8(plaintext));
  const good = seal(text);
  const opening = (sealed: Partial<Sealed>, members: object = {}): Values => ({
    seed: SEED,
    envelope: { ...envelopeOf(ID, { ...good, ...sealed }), ...members },
  });
  const tagText = String(envelopeOf(ID, good)["tag_b64url"]);
  const richText = canonicalJson({ ...CHECKIN, self_assessment: `e\u0301 ${EMOJI}` });
  const projection = { blocked: false, rework_band: "once", runway_pressure: "watch" };
  return [
    valid(
      "ordinary",
      "Catches a wrong key or AAD, or a decoder that needs padding.",
      opening({}),
      hexOfText(text),
    ),
    valid(
      "non-ascii",
      "Catches plaintext decoded in another encoding, or normalized.",
      opening(seal(richText)),
      hexOfText(richText),
    ),
    valid(
      "with-projection",
      "Catches the projection put into the AAD.",
      opening({}, { projection }),
      hexOfText(text),
    ),
    anyAnswer(
      "plaintext-not-canonical",
      "The writer broke the contract; a reader need not notice.",
      opening(seal(JSON.stringify(CHECKIN))),
    ),
    oneAnswer(
      "padded-tag",
      "The contract does not rule out padding.",
      opening({}, { tag_b64url: `${tagText}==` }),
    ),
    oneAnswer(
      "tag-spare-bits",
      "The contract does not rule out spare bits.",
      opening({}, { tag_b64url: withSpareBit(tagText) }),
    ),
    invalid("other-agent", "Catches a key that does not depend on the seed.", {
      ...opening({}),
      seed: OTHER_SEED,
    }),
    invalid(
      "moved-to-other-id",
      "Catches AAD that does not take the envelope's id.",
      opening({}, { id: OTHER_ID }),
    ),
    invalid(
      "no-aad",
      "Catches a second try without AAD.",
      opening(crypto.aesGcmSeal(key, nonce, utf8(text), new Uint8Array())),
    ),
    invalid(
      "flipped-ciphertext",
      "Catches plaintext used before the tag is checked.",
      opening({ ciphertext: withBitFlipped(good.ciphertext, text.indexOf(":1,") + 1) }),
    ),
    invalid(
      "flipped-nonce",
      "Catches a failure to decrypt ignored.",
      opening({ nonce: withBitFlipped(nonce, 11) }),
    ),
    invalid(
      "flipped-tag",
      "Catches a comparison of only the tag's start.",
      opening({ tag: withBitFlipped(good.tag, -1) }),
    ),
    invalid(
      "empty-tag",
      "Catches an empty tag that matches as a prefix.",
      opening({ tag: new Uint8Array() }),
    ),
    invalid(
      "tag-4-bytes",
      "A256GCM has a full tag (RFC 7518 section 5.3). Catches its length taken from the envelope, as node:crypto does by default.",
      opening({ tag: good.tag.subarray(0, 4) }),
    ),
    anyAnswer(
      "tag-12-bytes",
      "GCM in general use allows 96 bits, and the contract spells out no length; refusing is safer.",
      opening({ tag: good.tag.subarray(0, 12) }),
    ),
    invalid("empty-nonce", "Catches a crash on an empty nonce.", opening({ nonce: new Uint8Array() })),
  ];
}

export function cipherSuites(crypto: Primitives): Suite[] {
  const aad = (name: string, note: string, seed: string, id: string): Draft => {
    const { address } = keysOf(crypto, seed);
    return valid(
      name,
      note,
      { address, id },
      hexOfText(`agenthappiness.checkin-envelope:v0\n${address}\n${id}`),
    );
  };
  return [
    suite("checkin-key", OPENS, KEYS),
    suite("checkin-aad", OPENS, [
      aad("ordinary", "Catches the plaintext's marker, another separator, or a final line feed.", SEED, ID),
      aad(
        "another-record",
        "Catches the address or the id left out, or its case changed.",
        OTHER_SEED,
        OTHER_ID,
      ),
    ]),
    suite("checkin-seal", [OPENS, "happiness.checkin.canonical", "happiness.envelope.shape"], sealCases()),
    suite("checkin-open", OPENS, openCases(crypto)),
  ];
}
