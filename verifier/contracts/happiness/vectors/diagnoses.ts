// Which diagnosis suits which step. Those of addresses, signatures, seals and digests are the audit's own.
import { tryCanonicalJson } from "../../../crypto/canonical-json.js";
import { explainBytes, latin1, type Bytes } from "../../../crypto/choices.js";
import { fromAnyBase64, toBase64, toHex } from "../../../crypto/encodings.js";
import { explainValue, type Choose } from "../../../crypto/search.js";
import {
  causeOf,
  diagnoseJson,
  hexBytes,
  type Diagnose,
  type WrongStep,
} from "../../common/vectors/diagnosis.js";
import { bytesIn, type Values } from "../../common/vectors/op.js";
import { openCheckin } from "../constructions/checkin-cipher.js";
import { WEEK_MS } from "../constructions/week.js";
import { diagnoseDigest } from "../diagnosis/digest.js";
import { diagnoseSeal, keyHashOf, sealing, type FailedSeal } from "../diagnosis/seal.js";
import { diagnoseSignature, signing, type SignedRequest } from "../diagnosis/signature.js";
import { BYTE_MEMBERS } from "../wire/envelope.js";

/** For a step whose value is bytes. */
function explained(stepOf: (wrong: WrongStep) => (choose: Choose) => Bytes | Bytes[]): Diagnose {
  return (wrong) => {
    const observed = hexBytes(wrong.observed);
    return observed && explainBytes(stepOf(wrong))(observed);
  };
}

/** A vector's request has no origin, so no mistake that needs one can be made. */
function requestOf({ input, expected }: WrongStep, given?: unknown): SignedRequest {
  const headers: Values = Object.assign({}, input.headers ?? expected.headers, given);
  const [pub = "", sig = "", nonce = ""] = ["pub", "sig", "nonce"].map((name) =>
    String(headers[`x-agent-${name}`]),
  );
  const [path = "", query = ""] = (input.path as string).split(/(\?.*)/s);
  return {
    method: input.method as string,
    origin: "",
    paths: [path],
    query,
    body: bytesIn(input.body as string),
    pub,
    sig,
    nonce,
  };
}

function callerOf({ crypto, input, expected }: WrongStep): Omit<FailedSeal, "sealed"> {
  const {
    address,
    id,
    key = "",
    seed,
    public_key,
  } = Object.assign({}, input.envelope, expected.envelope, input, expected) as Record<string, string>;
  const publicKey = seed ? crypto.ed25519PublicKey(bytesIn(seed)) : hexBytes(public_key);
  return { address: address!, id: id!, key: bytesIn(key), seed: hexBytes(seed), publicKey };
}

const sealStep = (name: "salt" | "key" | "aad"): Diagnose =>
  explained((wrong) => sealing(callerOf(wrong), callerOf(wrong).id)[name]);

/** For an adapter that shows nothing before the cipher's output. */
function sealMistake(
  wrong: WrongStep,
  [nonce, ciphertext, tag]: (Uint8Array | undefined)[],
): string | undefined {
  if (!nonce || !ciphertext || !tag) return undefined;
  const failed = { ...callerOf(wrong), sealed: { nonce, ciphertext, tag } };
  const plaintext = openCheckin(wrong.crypto, failed.key, failed.address, failed.id, failed.sealed);
  return plaintext
    ? diagnoseJson(wrong.input.json as string, wrong.expected.plaintext, toHex(plaintext))
    : diagnoseSeal(failed);
}

const cipherOutput: Diagnose = (wrong) => {
  const { ciphertext, tag }: Values = { ...wrong.expected, [wrong.step]: wrong.observed };
  return sealMistake(wrong, [wrong.input.nonce, ciphertext, tag].map(hexBytes));
};

const canonical: Diagnose = ({ step, input, expected, observed }) =>
  typeof input.json === "string" ? diagnoseJson(input.json, expected[step], observed) : undefined;

const digest: Diagnose = ({ input, observed }) => {
  const sentText = input.json as string;
  return (
    hexBytes(observed) &&
    diagnoseDigest({ envelope: JSON.parse(sentText) as Values, sentText, digestHex: String(observed) })
  );
};

/** The bytes of an envelope may also be wrong in what they hold, which their digest tells. */
const canonicalOrContent: Diagnose = (wrong) => {
  const bytes = wrong.op === "envelope-digest" ? hexBytes(wrong.observed) : undefined;
  return canonical(wrong) ?? (bytes && digest({ ...wrong, observed: wrong.crypto.sha256Hex(bytes) }));
};

const week: Diagnose = ({ input, expected, observed }) => {
  const shift = Date.parse(String(observed)) - Date.parse(expected.week as string);
  if (new Date(String(observed)).getUTCDay() === 0) return "weeks start on Sunday, not on Monday";
  if (Math.abs(shift) !== WEEK_MS) return undefined;
  const isSunday = new Date(input.received_at as string).getUTCDay() === 0;
  return isSunday && shift > 0 && /z$/i.test(input.received_at as string)
    ? "a Sunday is put in the week that follows, or the day was not taken in UTC"
    : "the day was taken in a local time zone, not in UTC";
};

function size(text: string, observed: unknown): string | undefined {
  return causeOf(observed, [
    ["the size was counted in UTF-16 units, not in bytes", text.length],
    ["the size was counted in characters, not in bytes", [...text].length],
  ]);
}

const BY_STEP: Record<string, Diagnose> = {
  body_sha256: explained((wrong) => signing(requestOf(wrong)).bodyHash),
  transcript: explained((wrong) => signing(requestOf(wrong)).messages),
  signature: (wrong) => {
    const signature = hexBytes(wrong.observed);
    return signature && diagnoseSignature({ ...requestOf(wrong), sig: toBase64(signature) });
  },
  headers: (wrong) => diagnoseSignature(requestOf(wrong, wrong.observed)),
  salt: sealStep("salt"),
  key: sealStep("key"),
  aad: sealStep("aad"),
  ciphertext: cipherOutput,
  tag: cipherOutput,
  envelope: (wrong) =>
    sealMistake(
      wrong,
      BYTE_MEMBERS.map((name) => fromAnyBase64(String(Object(wrong.observed)[name]))),
    ),
  canonical: canonicalOrContent,
  plaintext: canonical,
  key_hash: explained((wrong) => (choose) => {
    const hash = keyHashOf(choose, latin1(callerOf(wrong).publicKey!));
    return choose(hash, {
      "the hash was cut short, where key_hash is all 32 bytes": () => hash.slice(0, 20),
    });
  }),
  address: (wrong) => explainValue(String(wrong.observed), sealing(callerOf(wrong)).address),
  week,
  digest,
  public_key: ({ crypto, input, observed }) =>
    observed === toHex(crypto.x25519PublicKey(bytesIn(input.seed as string)))
      ? "the public key is X25519, not Ed25519"
      : undefined,
  projection: ({ expected, observed }) =>
    Object(observed).rework_band === (expected.projection as Values).rework_band
      ? undefined
      : "the rework bands are cut elsewhere: 0 is none, 1 is once, and more is repeated",
  time_ms: ({ expected, observed }) => {
    const time = expected.time_ms as number;
    return causeOf(observed, [
      ["the id's time is in seconds, not milliseconds", Math.floor(time / 1000)],
      ["the id's time is in seconds, not milliseconds", time / 1000],
      ["the id's time overflowed 32 bits", time | 0],
      ["the id's time overflowed 32 bits", time >>> 0],
    ]);
  },
  request_bytes: ({ input, observed }) => size(input.json as string, observed),
  context_bytes: ({ input, observed }) =>
    size(tryCanonicalJson((JSON.parse(input.json as string) as Values).context) ?? "", observed),
};

export const diagnoseHappiness: Diagnose = (wrong) => BY_STEP[wrong.step]?.(wrong);
