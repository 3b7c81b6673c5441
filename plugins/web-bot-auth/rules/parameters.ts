// The clauses about a signature's times, tag and key, and the body that it vouches for.
import {
  dateOf,
  ourReading,
  parseJsonBody,
  PASS,
  REQUEST_BODY_LOST,
  type ClauseDefinition,
  type Outcome,
  type Rule,
} from "../../../verifier/contract.js";
import { ALGORITHMS } from "../keys.js";
import { coverageOf, holdsMask, TAG } from "../signatures.js";
import {
  caution,
  clause,
  client,
  digestFits,
  flaw,
  GENERATING,
  KEY_UNKNOWN,
  MASKED,
  RECOMMENDED,
  SKEW,
  THUMBPRINT,
  type Signed,
} from "./shared.js";

const DAY = 86_400;
/** The thumbprints of the four keys in RFC 9421, appendix B.1. */
const TEST_KEYS: readonly unknown[] = [
  "BHj8s0GPnMEQtkaULIM-PLgEhLBbuGUQ1vMxmBWZzEo",
  "oD0HwocPBSfpNy5W3bpJeyFGY_IQ_YpqxSjQ3Yd-CLA",
  "ydQXMtvbsOsZyFir-Y7A8t7fKEM1gbKPvyFkdpu4fvI",
  "poqkLGiymh_W0uP6PZFw-dvez3QJT5SolqXBCW38r0U",
];
const OPEN_DUTY = ourReading("The draft leaves it to the origin whether to check this.");

function hasTimes(signed: Signed): Outcome {
  for (const name of ["created", "expires"]) {
    const time = signed.parameters.get(name);
    if (time === undefined) return flaw(signed, `The signature has no ${name}.`);
    if (!Number.isInteger(time) || new RegExp(`;${name}=\\d+\\.`).test(signed.written))
      return flaw(signed, `The signature's ${name} is not an integer.`);
  }
  // No lawful signature is made thousands of years from now.
  if ((signed.parameters.get("created") as number) < 1e12) return PASS;
  return flaw(signed, "The signature's created is not a time in seconds.", {
    diagnose: () => "It is in milliseconds.",
  });
}

function timed(check: (signed: Signed, created: number, expires: number) => Outcome): Rule {
  return client((signed) => {
    const [created, expires] = [signed.parameters.get("created"), signed.parameters.get("expires")];
    return hasTimes(signed) === PASS ? check(signed, created as number, expires as number) : undefined;
  });
}

function lastsADay(signed: Signed, created: number, expires: number): Outcome {
  const diagnose = (): string | undefined =>
    expires >= 1e12 ? "Its expires is in milliseconds." : undefined;
  if (expires - created <= DAY) return PASS;
  return flaw(signed, "The signature lasts more than 24 hours.", { given: [RECOMMENDED], diagnose });
}

function isFresh(signed: Signed, created: number, expires: number): Outcome {
  const given = [OPEN_DUTY];
  if (expires < created) return flaw(signed, "The signature expires before it was created.", { given });
  // Either the recorder's clock or the server's may be the wrong one.
  const clocks = [signed.exchange.start, dateOf(signed.exchange) ?? signed.exchange.start].map(
    (ms) => ms / 1000,
  );
  if (clocks.every((now) => now > expires + SKEW))
    return flaw(signed, "The signature had expired.", { given });
  return clocks.every((now) => now < created - SKEW)
    ? flaw(signed, "The signature is dated ahead.", { given })
    : PASS;
}

function namesThumbprint(signed: Signed): Outcome | undefined {
  const { parameters, valid, key } = signed;
  const keyid = parameters.get("keyid");
  if (keyid === undefined) return flaw(signed, "The signature has no keyid.");
  if (keyid === key?.thumbprint) return PASS;
  if (parameters.get("alg") === "hmac-sha256") return undefined;
  const isShaped = typeof keyid === "string" && THUMBPRINT.test(keyid);
  if (isShaped && !valid) return KEY_UNKNOWN;
  const isPadded = typeof keyid === "string" && /^[\w+/-]{43}=?$/.test(keyid) && !isShaped;
  const cause = isPadded
    ? "It is padded, or in plain base64."
    : "It is a name, or a digest of something else.";
  return flaw(signed, "The keyid is not the key's SHA-256 thumbprint in base64url.", {
    diagnose: () => cause,
  });
}

function isAsymmetric(signed: Signed): Outcome {
  const [alg, bytes] = [signed.parameters.get("alg"), signed.output?.value?.[0]];
  if (alg === "hmac-sha256") return flaw(signed, "The signature is an HMAC.", { isSurplus: true });
  // No asymmetric algorithm of RFC 9421 or JOSE signs in so few bytes.
  if (alg === undefined && bytes instanceof ArrayBuffer && bytes.byteLength === 32)
    return flaw(signed, "The signature has 32 bytes, as only an HMAC does.");
  return signed.valid || ALGORITHMS.has(alg) ? PASS : KEY_UNKNOWN;
}

function digestMatches(signed: Signed): Outcome | undefined {
  if (coverageOf(signed, "content-digest").length === 0) return undefined;
  const { headers, body } = signed.exchange;
  const fits = digestFits(headers.get("content-digest"), body);
  if (fits !== false) return fits && PASS;
  if (holdsMask(headers.get("content-digest"))) return MASKED;
  if (body.state === "damaged" || headers.has("content-encoding")) return REQUEST_BODY_LOST;
  const texts = [0, 2].map((indent) => JSON.stringify(parseJsonBody(body)?.value, null, indent) ?? body.text);
  const isRespelt = texts.some((text) => digestFits(headers.get("content-digest"), { text }));
  return flaw(signed, "The covered Content-Digest is not that of the body.", {
    pointer: "/request/body",
    isSurplus: false,
    given: [OPEN_DUTY],
    diagnose: () => (isRespelt ? "The body was serialised again after it was hashed." : undefined),
  });
}

export const PARAMETERS: ClauseDefinition[] = [
  clause(
    "signature.times",
    {
      summary: "The signature has created and expires, in whole seconds.",
      sources: [GENERATING, "rfc9421#section-2.3"],
      severity: "medium",
      remedy: "Add `created` and `expires` to the parameters, as integer Unix seconds.",
    },
    client(hasTimes),
  ),
  clause(
    "signature.keyid",
    {
      summary: "The keyid is the key's SHA-256 JWK thumbprint, in base64url.",
      sources: [GENERATING],
      severity: "medium",
      remedy: "Compute `keyid` from the public JWK as RFC 7638 says, and encode it without padding.",
    },
    client(namesThumbprint),
  ),
  caution(
    "signature.tag",
    {
      summary: "The signature's tag is web-bot-auth.",
      sources: [GENERATING],
      severity: "low",
      remedy: "Set the signature's `tag` parameter to the string web-bot-auth.",
    },
    client((signed) =>
      signed.parameters.get("tag") === TAG ? PASS : flaw(signed, "The tag is not the string web-bot-auth."),
    ),
  ),
  caution(
    "signature.lifetime",
    {
      summary: "A signature should last a day at most.",
      sources: [GENERATING],
      severity: "low",
      remedy: "Set `expires` at most 86400 seconds after `created`.",
    },
    timed(lastsADay),
  ),
  caution(
    "signature.fresh",
    {
      summary: "A request is sent while its signature lasts, give or take five minutes.",
      sources: ["web-bot-auth#verifier-outcomes"],
      severity: "medium",
      remedy: "Sign each request just before sending it, from a correct clock.",
    },
    timed(isFresh),
  ),
  caution(
    "signature.digest",
    {
      summary: "A covered Content-Digest is that of the body.",
      sources: [GENERATING],
      severity: "medium",
      remedy: "Compute Content-Digest from the final body bytes, after any content coding.",
    },
    client(digestMatches),
  ),
  clause(
    "key.asymmetric",
    {
      summary: "No signature is made with a shared secret.",
      sources: ["web-bot-auth#shared-secrets-considered-harmful"],
      severity: "high",
      remedy: "Replace the shared secret with a key pair, such as Ed25519, and publish its public half.",
    },
    client(isAsymmetric),
  ),
  caution(
    "key.no-test-key",
    {
      summary: "The example keys of RFC 9421 stay out of production.",
      sources: ["web-bot-auth#test-and-demonstration-keys"],
      severity: "high",
      remedy: "Generate a key pair of your own, since anyone can sign with the published example.",
    },
    client((signed) => {
      if (!TEST_KEYS.includes(signed.key?.thumbprint ?? signed.parameters.get("keyid")))
        return signed.key && PASS;
      const given = [ourReading("A capture does not show whether it is of production.")];
      return flaw(signed, "The key is one of RFC 9421's examples, whose private half is public.", { given });
    }),
  ),
];
