import { toBase64url } from "../../../../crypto/encodings.js";
import {
  anyAnswer,
  invalid,
  jsonOf,
  madeUpHex,
  missingMemberCases,
  suite,
  valid,
  withSpareBit,
  type Suite,
} from "../../../common/vectors/drafts.js";
import { bytesIn, type Values } from "../../../common/vectors/op.js";

// A sound public key on either curve, whose base64url has both - and _.
const KEY = "fdd0113f5503d0f997d9e87e662137e1c932cac2c04f659ea676f8c63ca14e2a";
const X = toBase64url(bytesIn(KEY));
const SIGNATURE = madeUpHex("64 bytes", 64);
const JWK = { kty: "OKP", crv: "Ed25519", x: X };

const BASE64URL = [
  valid("three-bytes", "Catches the standard alphabet.", { text: "-_-_" }, "fbffbf"),
  valid("one-byte", "Catches a decoder that needs two padding characters.", { text: "_w" }, "ff"),
  valid("two-bytes", "Catches a decoder that needs one padding character.", { text: "AAE" }, "0001"),
  valid("key", "Catches 43 characters refused.", { text: X }, KEY),
  valid("signature", "Catches 86 characters refused.", { text: toBase64url(bytesIn(SIGNATURE)) }, SIGNATURE),
  anyAnswer("empty", "No member of the contract may be empty.", { text: "" }),
  invalid("padded", "Catches padding accepted.", { text: `${X}=` }),
  invalid("plus", "Catches + accepted.", { text: "+_-_" }),
  invalid("slash", "Catches / accepted.", { text: "-/-_" }),
  invalid("key-spare-bits", "Catches the two spare bits ignored, which gives one key four spellings.", {
    text: withSpareBit(X),
  }),
  invalid("four-spare-bits", "Catches a check of only two of four spare bits.", { text: "_4" }),
  invalid("impossible-length", "Catches a last character dropped: five encode no whole number of bytes.", {
    text: "AAAAA",
  }),
  invalid("inner-space", "Catches a decoder that skips whitespace.", { text: "AAAA AAA" }),
  invalid("final-newline", "Catches a $ that matches before a final line feed.", { text: `${X}\n` }),
  invalid("non-ascii", "Catches a \\w that matches any letter.", { text: "AAA\u0141" }),
];

const jwk = (changes: object, curve = "Ed25519"): Values => ({ ...jsonOf(JWK, changes), curve });

const JWKS = [
  valid("signing", "Catches x decoded as standard base64.", jwk({}), KEY),
  valid("encryption", "Catches only Ed25519 accepted.", jwk({ crv: "X25519" }, "X25519"), KEY),
  valid(
    "reordered",
    "Catches a JWK compared as text.",
    { json: JSON.stringify({ x: X, crv: "Ed25519", kty: "OKP" }), curve: "Ed25519" },
    KEY,
  ),
  invalid("curves-swapped", "Catches either curve accepted in either place.", jwk({ crv: "X25519" })),
  invalid("other-type", "Catches kty left unchecked.", jwk({ kty: "EC" })),
  invalid(
    "spare-bits",
    "Catches the schema's pattern taken for the whole rule.",
    jwk({ x: withSpareBit(X) }),
  ),
  invalid("padded", "Catches padding accepted.", jwk({ x: `${X}=` })),
  invalid("31-bytes", "Catches a short key.", jwk({ x: toBase64url(bytesIn(KEY.slice(2))) })),
  invalid("33-bytes", "Catches a long key cut to size.", jwk({ x: toBase64url(bytesIn(`${KEY}00`)) })),
  invalid(
    "key-ops",
    "Catches the members that WebCrypto adds on export.",
    jwk({ key_ops: ["verify"], ext: true }),
  ),
  anyAnswer(
    "low-order",
    "It is well formed, and libsodium refuses it only when it is used.",
    jwk({ crv: "X25519", x: "A".repeat(43) }, "X25519"),
  ),
  ...missingMemberCases(JWK, Object.keys(JWK), { curve: "Ed25519" }),
];

const PRIVATE_JWKS = [
  invalid("private-member", "Catches a private key published.", jwk({ d: X })),
  invalid("null-private-member", "Catches a test of d's value, not of its presence.", jwk({ d: null })),
];

export const ENCODING_SUITES: Suite[] = [
  suite("base64url", "plaza.bundle.public-keys", BASE64URL),
  suite("jwk", ["plaza.bundle.public-keys", "plaza.schema.publish"], JWKS),
  suite("jwk", "plaza.bundle.private-member", PRIVATE_JWKS),
];
