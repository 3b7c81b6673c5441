import { toBase64url } from "../../../../crypto/encodings.js";
import {
  anyAnswer,
  invalid,
  jsonOf,
  madeUpBytes,
  missingMemberCases,
  suite,
  valid,
  type Suite,
} from "../../../common/vectors/drafts.js";
import { bytesIn, type Values } from "../../../common/vectors/op.js";
import { envelopeOf } from "../../constructions/checkin-cipher.js";
import { ID, NONCE } from "./specimens.js";

// A server cannot decrypt, so any bytes will do.
const ENVELOPE = envelopeOf(ID, {
  nonce: bytesIn(NONCE),
  ciphertext: madeUpBytes("ciphertext", 176),
  tag: madeUpBytes("tag", 16),
});
const PROJECTION = { runway_pressure: "urgent", blocked: true, rework_band: "repeated" };

const envelope = (changes: object): Values => jsonOf(ENVELOPE, changes);
const sized = (name: string, length: number): Values =>
  envelope({ [`${name}_b64url`]: toBase64url(madeUpBytes(name, length)) });
const projecting = (changes: object): Values => envelope({ projection: { ...PROJECTION, ...changes } });

const SHAPE = [
  valid("private", "Catches a null projection refused, or a decoder that needs padding.", envelope({})),
  invalid("other-marker", "Catches v left unchecked.", envelope({ v: "agenthappiness.checkin-envelope:v1" })),
  invalid("other-algorithm", "Catches alg left unchecked.", envelope({ alg: "A128GCM+HKDF-SHA256" })),
  invalid("nonce-11-bytes", "Catches a short nonce.", sized("nonce", 11)),
  invalid("nonce-13-bytes", "Catches a check of the least length only.", sized("nonce", 13)),
  invalid(
    "not-base64url",
    "Catches a decoder that skips stray characters.",
    envelope({ nonce_b64url: `*${ENVELOPE["nonce_b64url"]}` }),
  ),
  invalid(
    "standard-base64",
    "Catches + and / accepted.",
    envelope({ nonce_b64url: Buffer.from(NONCE, "hex").toString("base64") }),
  ),
  anyAnswer("tag-12-bytes", "The contract gives no length for the tag.", sized("tag", 12)),
  anyAnswer(
    "padded-tag",
    "The contract does not rule out padding.",
    envelope({ tag_b64url: `${ENVELOPE["tag_b64url"]}==` }),
  ),
  anyAnswer(
    "no-projection",
    "Leaving it out says no more than null does.",
    envelope({ projection: undefined }),
  ),
  anyAnswer("unknown-member", "The contract does not say that others are refused.", envelope({ hint: 1 })),
  invalid("array", "Catches a crash on a body that is no object.", { json: "[]" }),
  ...missingMemberCases(ENVELOPE, Object.keys(ENVELOPE).slice(0, -1)),
];

const SIZE = [
  valid(
    "ciphertext-4096",
    "Catches an exclusive limit, or one on the base64url text.",
    sized("ciphertext", 4096),
  ),
  invalid("ciphertext-4097", "Catches a limit that is missing or one too high.", sized("ciphertext", 4097)),
  valid("whitespace-past-8-kib", "Catches the cap applied to the text as sent, not to its canonical form.", {
    json: JSON.stringify(ENVELOPE).replace("{", `{${" ".repeat(8192)}`),
  }),
];

const PROJECTIONS = [
  valid("with-projection", "Catches every projection refused. Consent is taken as given.", projecting({})),
  invalid(
    "projection-unlisted-band",
    "Catches any text taken for a band.",
    projecting({ rework_band: "twice" }),
  ),
  invalid("projection-blocked-number", "Catches 1 taken for true.", projecting({ blocked: 1 })),
  invalid(
    "projection-incomplete",
    "Catches a band taken as optional.",
    projecting({ runway_pressure: undefined }),
  ),
  invalid("projection-false", "Catches any falsy value taken for null.", envelope({ projection: false })),
];

const DIGESTS = [
  valid("private", "Catches a null projection dropped before hashing.", envelope({})),
  valid(
    "with-projection",
    "Catches a hash of the stored envelope, whose projection is null.",
    projecting({}),
  ),
  valid(
    "other-projection",
    "Catches a changed projection taken for a replay.",
    projecting({ blocked: false }),
  ),
  valid("reordered", "The same digest as `private`. Catches a hash of the body as sent.", {
    json: JSON.stringify(Object.fromEntries(Object.entries(ENVELOPE).reverse()), undefined, 1),
  }),
  valid("escaped", "The same digest as `private`. Catches an escape kept as it was sent.", {
    json: JSON.stringify(ENVELOPE).replace("+", "\\u002B"),
  }),
];

export const ENVELOPE_SUITES: Suite[] = [
  suite("envelope-check", "happiness.envelope.shape", SHAPE),
  suite("envelope-check", "happiness.envelope.id", [
    invalid("id-lower-case", "Catches an id matched without case.", envelope({ id: ID.toLowerCase() })),
  ]),
  suite("envelope-check", "happiness.envelope.size", SIZE),
  suite("envelope-check", "happiness.projection.shape", PROJECTIONS),
  suite("envelope-digest", ["happiness.record.digest", "happiness.create.replay"], DIGESTS),
];
