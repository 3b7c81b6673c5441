// Names the usual mistake that reproduces a signature. Each phrase is fixed text, so it holds no value from the capture.
import { unescape } from "node:querystring";
import { separatorName, WRONG_SEPARATORS } from "../../../crypto/byte-mistakes.js";
import { tryCanonicalJson } from "../../../crypto/canonical-json.js";
import { fromAnyBase64, parseJson, toBase64, toBase64url, toHex, utf8 } from "../../../crypto/encodings.js";
import { JSON_MISTAKES } from "../../../crypto/json-mistakes.js";
import type { Primitives } from "../../../crypto/primitives.js";
import { SIGNATURE_LABEL } from "../constructions/request-signature.js";

export interface SignedRequest {
  method: string;
  origin: string;
  path: string;
  /** As sent, with its "?", or empty. */
  query: string;
  body: string;
  /** Where the body may be no UTF-8, so that its text does not give its bytes back. */
  bodyBytes?: Uint8Array;
  nonce: string;
}

export interface FailedSignature extends SignedRequest {
  publicKey: Uint8Array;
  signature: Uint8Array;
}

/** How a transcript was put together. A line that is undefined was left out. */
interface Recipe {
  label: string | undefined;
  method: string | undefined;
  target: string | undefined;
  bodyHash: string | undefined;
  nonce: string | undefined;
  separator: string;
  ending: string;
  prehash?: "sha256" | "sha256Hex";
}

/** What "the signature covers", and the change to the lawful recipe that gives it. */
type Mistake = [covers: string, change: Partial<Recipe>];

const METHODS = ["GET", "POST", "PUT", "PATCH", "DELETE"];
/** No lawful body is longer, and writing a longer one out in every style would be slow. */
const LONGEST_RESERIALISED = 16_384;

const FRAMING_MISTAKES: Mistake[] = [
  ["a transcript with a trailing newline", { ending: "\n" }],
  ...WRONG_SEPARATORS.map((separator): Mistake => [
    `lines joined by ${separatorName(separator)}`,
    { separator },
  ]),
  [`a transcript without the ${SIGNATURE_LABEL} label`, { label: undefined }],
  ["a transcript without the method", { method: undefined }],
  ["a transcript without the path", { target: undefined }],
  ["a transcript without the body hash", { bodyHash: undefined }],
  ["a transcript without the nonce", { nonce: undefined }],
  ["an empty nonce", { nonce: "" }],
  ["the SHA-256 of the transcript, not the transcript itself", { prehash: "sha256" }],
  ["the hex SHA-256 of the transcript, not the transcript itself", { prehash: "sha256Hex" }],
];

export function bodyMistakes(crypto: Primitives, body: string, bytes?: Uint8Array): Mistake[] {
  const hash = crypto.sha256(bytes ?? body);
  const bodies: [string, Uint8Array | string][] = [
    ["the body decoded as text, not the bytes sent", body],
    ["the body encoded as Latin-1, not the bytes sent", Buffer.from(body, "latin1")],
    ["an empty body", ""],
    ["the body without its surrounding white space", body.trim()],
    ["the body with a trailing newline", `${body}\n`],
    ...(body === "" ? placeholderBodies() : reserialisedBodies(body)),
  ];
  return [
    ...bodies.map(([covers, text]): Mistake => [covers, { bodyHash: crypto.sha256Hex(text) }]),
    ["the body hash in upper case", { bodyHash: toHex(hash).toUpperCase() }],
    ["the body hash in base64, not hex", { bodyHash: toBase64(hash) }],
    ["the body hash in base64url, not hex", { bodyHash: toBase64url(hash) }],
    ["an empty line in place of the body hash", { bodyHash: "" }],
    ["the body itself in place of its hash", { bodyHash: body }],
  ];
}

function placeholderBodies(): [string, string][] {
  return ["{}", "null", "undefined", '""'].map((text) => [
    `the text ${text} in place of an empty body`,
    text,
  ]);
}

function reserialisedBodies(body: string): [string, string][] {
  const value = body.length <= LONGEST_RESERIALISED ? parseJson(body) : undefined;
  const canonical = tryCanonicalJson(value);
  if (canonical === undefined) return [];
  try {
    return [
      ["the body re-serialised as canonical JSON, not the bytes sent", canonical],
      ["the body re-serialised as compact JSON, not the bytes sent", JSON.stringify(value)],
      ["the body re-serialised as indented JSON, not the bytes sent", JSON.stringify(value, null, 2)],
      ["the body encoded as JSON a second time", JSON.stringify(body)],
      ...JSON_MISTAKES.map(({ description, serialise }): [string, string] => [
        `the body re-serialised (${description}), not the bytes sent`,
        serialise(value),
      ]),
    ];
  } catch (error) {
    // Nested too deeply to restyle.
    if (error instanceof RangeError) return [];
    throw error;
  }
}

function requestLineMistakes({ method, origin, path }: SignedRequest, query: string): Mistake[] {
  const parameters = query.slice(1).split("&");
  const withQuery = (changed: string[]): string => path + (query && `?${changed.join("&")}`);
  return [
    ["the full URL, not the path", { target: origin + path + query }],
    ["the host as well as the path", { target: origin.replace(/^\w+:\/\//, "") + path + query }],
    ["the path with a trailing slash", { target: `${path}/${query}` }],
    ["the path without its trailing slash", { target: path.replace(/\/$/, "") + query }],
    ["the path without its leading slash", { target: path.slice(1) + query }],
    ["the path without its /api prefix", { target: path.replace(/^\/api(?=\/)/, "") + query }],
    ["the path with an empty query", { target: `${path}?` }],
    ["the path percent-decoded", { target: unescape(path) + query }],
    ["the query percent-decoded", { target: path + unescape(query) }],
    ["the query with its parameters in another order", { target: withQuery(parameters.toSorted()) }],
    ["the query with its parameters in another order", { target: withQuery(parameters.toReversed()) }],
    ["the query without its question mark", { target: path + query.slice(1) }],
    ["the method in lower case", { method: method.toLowerCase() }],
    ...METHODS.map((other): Mistake => [`another method, ${other}`, { method: other }]),
  ];
}

function swaps({ method, target, bodyHash, nonce }: Recipe): Mistake[] {
  return [
    ["the method and the path swapped", { method: target, target: method }],
    ["the body hash and the nonce swapped", { bodyHash: nonce, nonce: bodyHash }],
  ];
}

function assemble({ label, method, target, bodyHash, nonce, separator, ending }: Recipe): string {
  return (
    [label, method, target, bodyHash, nonce].filter((line) => line !== undefined).join(separator) + ending
  );
}

/** For a signature that verifies over neither the path with its query nor the path alone. */
export function diagnoseSignature(crypto: Primitives, failed: FailedSignature): string | undefined {
  return findTranscriptMistake(crypto, failed, (message) =>
    crypto.ed25519Verify(failed.publicKey, message, failed.signature),
  );
}

/** How a DER SubjectPublicKeyInfo starts for Ed25519 (RFC 8410). */
const SPKI_START = "MCowBQYDK2VwAyEA";

/** For a key or a signature that is not its raw bytes in base64. */
export function diagnoseHeader(text: string): string | undefined {
  if (/^([0-9a-f]{64}){1,2}$/i.test(text)) return "the header is in hex, not in base64";
  if (text.includes(SPKI_START)) return "the header holds the key in DER or PEM, not its raw 32 bytes";
  const bytes = Buffer.from(fromAnyBase64(text) ?? []);
  return bytes.indexOf(SIGNATURE_LABEL) === 64
    ? "the header holds the signature followed by the message, not the detached signature"
    : undefined;
}

/** Names the usual mistake whose transcript passes the test. */
export function findTranscriptMistake(
  crypto: Primitives,
  failed: SignedRequest,
  matches: (transcript: Uint8Array) => boolean,
): string | undefined {
  const ofBody = bodyMistakes(crypto, failed.body, failed.bodyBytes);
  const tried = new Set<string>();

  // Either target is lawful, so a mistake may have been made with the query in or out.
  for (const query of new Set([failed.query, ""])) {
    const lawful: Recipe = {
      label: SIGNATURE_LABEL,
      method: failed.method.toUpperCase(),
      target: failed.path + query,
      bodyHash: crypto.sha256Hex(failed.bodyBytes ?? failed.body),
      nonce: failed.nonce,
      separator: "\n",
      ending: "",
    };
    const mistakes = [
      ...ofBody,
      ...requestLineMistakes(failed, query),
      ...FRAMING_MISTAKES,
      ...swaps(lawful),
    ];
    tried.add(assemble(lawful));
    for (const [covers, change] of mistakes) {
      const text = assemble({ ...lawful, ...change });
      if (!change.prehash && tried.has(text)) continue;
      tried.add(text);
      const message = change.prehash ? Buffer.from(crypto[change.prehash](text)) : utf8(text);
      if (matches(message)) return `the signature covers ${covers}`;
    }
  }
  return undefined;
}
