import { toBase64, toBase64url, toHex } from "../../../../crypto/encodings.js";
import type { Primitives } from "../../../../crypto/primitives.js";
import {
  anyAnswer,
  hexOfText,
  invalid,
  madeUpHex,
  oneAnswer,
  suite,
  valid,
  withBitFlipped,
  type Draft,
  type Suite,
} from "../../../common/vectors/drafts.js";
import { bytesIn, type Values } from "../../../common/vectors/op.js";
import { weakSignatures } from "../../../common/vectors/weak-ed25519.js";
import { requestTranscript, signRequest } from "../../constructions/request-signature.js";
import { OTHER_SEED, SEED } from "./specimens.js";

const POST = { method: "POST", path: "/api/checkins", body: hexOfText('{"a":1}') };
const NONCE = `1791970200000.${madeUpHex("request nonce", 8)}`;
const QUERY = { method: "GET", path: "/api/me/checkins?limit=5", body: "" };

const LAWFUL: [name: string, note: string, changes: object][] = [
  ["post", "Catches lines out of order, a line feed after the last, or the body's hash in upper case.", {}],
  [
    "no-body",
    "Catches an empty line, or the hash of {}, for the hash of zero bytes.",
    { method: "GET", path: "/api/me/export", body: "" },
  ],
  ["delete-with-body", "Catches a DELETE's body ignored.", { method: "DELETE", path: "/api/me/data" }],
  [
    "body-as-sent",
    "Catches a body parsed, sorted or trimmed before it is hashed.",
    { body: hexOfText('{ "b": 1.0, "a": 2 }\n') },
  ],
  [
    "non-ascii-body",
    "Catches a body hashed as Latin-1 or UTF-16.",
    { body: hexOfText('{"a":"\u00e9\u{1f642}"}') },
  ],
  [
    "encoded-path",
    "Catches a path decoded or encoded again.",
    { method: "DELETE", path: "/api/me/checkins/a%2Fb%20c", body: "" },
  ],
];

function signCases(): Draft[] {
  const base = { seed: SEED, ...POST, nonce: NONCE };
  return [
    ...LAWFUL.map(([name, note, changes]) => valid(name, note, { ...base, ...changes })),
    valid("lower-case-method", "Catches a method signed as it was given.", { ...base, method: "post" }),
    valid("another-agent", "Catches a key kept from an earlier request.", { ...base, seed: OTHER_SEED }),
    oneAnswer("binary-body", "No route takes such a body. Catches one decoded as text before it is hashed.", {
      ...base,
      body: "ff00c328",
    }),
    anyAnswer("query", "The public client signs the query, and the public server does not.", {
      ...base,
      ...QUERY,
    }),
    invalid("short-seed", "Catches a seed padded or hashed to size.", { ...base, seed: SEED.slice(2) }),
  ];
}

function verifyCases(crypto: Primitives): Draft[] {
  const signed = (changes: object, nonce = NONCE): Values & { headers: Record<string, string> } => {
    const request = { ...POST, ...changes };
    return {
      ...request,
      headers: signRequest(crypto, bytesIn(SEED), { ...request, body: bytesIn(request.body), nonce }),
    };
  };
  const good = signed({});
  const signature = Buffer.from(good.headers["x-agent-sig"]!, "base64");
  const header = (name: string, value?: string): Values => ({
    ...good,
    headers: { ...good.headers, [`x-agent-${name}`]: value },
  });
  const transcript = requestTranscript({
    ...POST,
    bodySha256: crypto.sha256Hex(bytesIn(POST.body)),
    nonce: NONCE,
  });
  const weak = weakSignatures(crypto, bytesIn(SEED), transcript).map(({ name, what, publicKey, signature }) =>
    anyAnswer(name, `The contract names no verifier, and they differ on ${what}.`, {
      ...POST,
      headers: { ...good.headers, "x-agent-pub": toBase64(publicKey), "x-agent-sig": toBase64(signature) },
    }),
  );
  return [
    ...LAWFUL.map(([name, note, changes]) => valid(name, note, signed(changes))),
    anyAnswer("free-form-nonce", "The usual form of a nonce is one client's habit.", signed({}, "any-text")),
    anyAnswer("query-signed", "The public client signs the query.", signed(QUERY)),
    anyAnswer("query-unsigned", "The public server verifies the path alone.", {
      ...signed({ ...QUERY, path: "/api/me/checkins" }),
      ...QUERY,
    }),
    anyAnswer(
      "base64url-signature",
      "A forgiving decoder reads the same bytes.",
      header("sig", toBase64url(signature)),
    ),
    ...weak,
    invalid("other-method", "Catches the method left unsigned.", { ...good, method: "DELETE" }),
    invalid("other-path", "Catches the path left unsigned.", { ...good, path: "/api/me/aggregate-consent" }),
    invalid("other-body", "Catches the body left unsigned.", { ...good, body: hexOfText('{"a":2}') }),
    invalid("respaced-body", "Catches a body made canonical before it is hashed.", {
      ...good,
      body: hexOfText('{"a": 1}'),
    }),
    invalid(
      "other-nonce",
      "Catches the nonce left unsigned, which allows replay.",
      header("nonce", NONCE.replace("0.", "1.")),
    ),
    invalid(
      "other-key",
      "Catches a caller named without a check of the signature.",
      header("pub", toBase64(crypto.ed25519PublicKey(bytesIn(OTHER_SEED)))),
    ),
    invalid(
      "flipped-signature",
      "Catches the result of verifying ignored.",
      header("sig", toBase64(withBitFlipped(signature, 40))),
    ),
    invalid(
      "short-signature",
      "Catches a crash, or a pass, on 63 bytes.",
      header("sig", toBase64(signature.subarray(1))),
    ),
    ...["pub", "sig", "nonce"].map((name) =>
      invalid(`no-${name}`, `Catches a crash, or a pass, without x-agent-${name}.`, header(name)),
    ),
  ];
}

function addressCases(crypto: Primitives): Draft[] {
  const keyOf = (seed: string): string => toHex(crypto.ed25519PublicKey(bytesIn(seed)));
  const search = (isWanted: (key: string) => boolean): Values => {
    for (let count = 0; ; count++) {
      const key = keyOf(madeUpHex(`address ${count}`));
      if (isWanted(key)) return { public_key: key };
    }
  };
  return [
    valid("ordinary", "Catches bech32m, a witness version, or the last 20 bytes of the hash.", {
      public_key: keyOf(SEED),
    }),
    valid("another-key", "Catches the key hashed as hex or base64 text.", { public_key: keyOf(OTHER_SEED) }),
    valid(
      "leading-zero-bits",
      "Catches a hash read as a number, which loses its leading zeros.",
      search((key) => crypto.sha256(bytesIn(key))[0]! < 8),
    ),
    invalid("short-key", "Catches no check of the key's length.", { public_key: keyOf(SEED).slice(2) }),
    invalid("der-key", "Catches a DER key hashed in place of the raw one.", {
      public_key: `302a300506032b6570032100${keyOf(SEED)}`,
    }),
  ];
}

export function signatureSuites(crypto: Primitives): Suite[] {
  return [
    suite("address", "happiness.auth.caller", addressCases(crypto)),
    suite("request-sign", "happiness.auth.signature", signCases()),
    suite("request-verify", ["happiness.auth.signature", "happiness.auth.caller"], verifyCases(crypto)),
  ];
}
