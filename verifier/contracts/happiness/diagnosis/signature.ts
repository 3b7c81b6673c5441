// The steps of `ag3nt-req:v1`, each with the choices that implementers get wrong.
import { unescape } from "node:querystring";
import { lazy } from "../../../base/collections.js";
import {
  asIs,
  base64,
  bufferOf,
  decoded,
  DER_PREFIX,
  digestOf,
  encoded,
  hashing,
  hex,
  joining,
  latin1,
  LONGEST_VARIED,
  prehashes,
  SIGNATURE_WRAPPINGS,
  SPELLINGS,
  TEXT_SLIPS,
  unwrap,
  WRAPPINGS,
  type Bytes,
  type Layers,
  type Recoding,
} from "../../../crypto/choices.js";
import { parseJson } from "../../../crypto/encodings.js";
import { fast } from "../../../crypto/fast.js";
import { JSON_HABITS, jsonChoices, styledJson, UNSORTED } from "../../../crypto/json-mistakes.js";
import {
  Diagnoser,
  instead,
  rare,
  several,
  worded,
  type Choices,
  type Choose,
} from "../../../crypto/search.js";
import { SIGNATURE_LABEL, TRANSCRIPT_LINES } from "../constructions/request-signature.js";
import { AS_PRINTED } from "../wire/as-sent.js";

export interface SignedRequest {
  readonly method: string;
  readonly origin: string;
  /** Each that a client may lawfully have signed. */
  readonly paths: readonly string[];
  /** As sent, with its "?", or empty. */
  readonly query: string;
  /** Bytes where it may be no UTF-8. */
  readonly body: string | Uint8Array;
  /** The three headers, as sent. */
  readonly pub: string;
  readonly sig: string;
  readonly nonce: string;
}

const covers = <Value>(table: Record<string, Value>): Record<string, Value> =>
  worded((what) => `the signature covers ${what}`, table);

const STYLES = jsonChoices(
  (habit) => `the signature covers the body re-serialised (${habit}), not the bytes sent`,
  {
    "canonical JSON": { keyOrder: undefined },
    "compact JSON": {},
    ...JSON_HABITS,
    "members in the contract's order": AS_PRINTED,
  },
);
const placeholder = (text: string): Choices<Bytes> => ({
  [`the text ${text} in place of an empty body`]: (body) => body || text,
});
const BODIES: Choices<Bytes> = covers<Recoding>({
  "an empty body": () => "",
  "the body decoded as text, not the bytes sent": (body) => encoded(decoded(body)),
  "the body without its surrounding white space": (body) => encoded(decoded(body).trim()),
  "the body with a trailing newline": (body) => `${body}\n`,
  ...Object.assign({}, ...["{}", "null", "undefined", "None", '""'].map(placeholder)),
  ...rare<Recoding>({
    "the text [object Object] in place of the body": () => "[object Object]",
    "the text {} in place of the body": () => "{}",
    ...worded((form) => `the body's ${form} text`, { hex, base64 }),
  }),
  ...worded((slip) => `the body encoded as ${slip}`, TEXT_SLIPS),
});
const hashBody = hashing("the body");
const HASH_SPELLINGS = instead({
  ...covers<Recoding>({
    ...worded((spelling) => `the body hash in ${spelling}, not in lower-case hex`, SPELLINGS),
    "the body hash as raw bytes, not in hex": asIs,
    "an empty line in place of the body hash": () => "",
    ...rare(
      several<Recoding>("the body hash with the algorithm's name before it", [
        (hash) => `sha256:${hex(hash)}`,
        (hash) => `sha256=${hex(hash)}`,
      ]),
    ),
  }),
});
const HASH_LINES: Choices<Bytes, Bytes> = covers({
  "the body itself in place of its hash": (_: Bytes, body: Bytes) => body,
});

const LABELS = instead(
  rare(
    several("the transcript has another label", [
      ...["v0", "v2", "1"].map((version) => `ag3nt-req:${version}`),
      ...["-", "/", ".", "\n"].map((mark) => `ag3nt-req${mark}v1`),
      ...["agent-req:v1", "agnt-req:v1", "ag3nt_req:v1", "ag3nt-req", "AG3NT-REQ:V1"],
    ]),
  ),
);
const METHODS: Choices<string> = covers<Recoding>({
  "the method in lower case": (method) => method.toLowerCase(),
  ...rare({
    "the method in mixed case": (method: string) => method.slice(0, 1) + method.slice(1).toLowerCase(),
    ...Object.fromEntries(
      ["GET", "POST", "PUT", "PATCH", "DELETE"].map((other) => [`another method, ${other}`, () => other]),
    ),
  }),
});
const PATHS: Choices<string, SignedRequest> = covers<(path: string, request: SignedRequest) => string>({
  "the path with a trailing slash": (path) => `${path}/`,
  "the path without its trailing slash": (path) => path.replace(/\/$/, ""),
  "the path without its /api prefix": (path) => path.replace(/^\/api(?=\/)/, ""),
  "the path without its leading slash": (path) => path.slice(1),
  "the path percent-decoded": (path) => unescape(path),
  "the path in lower case": (path) => path.toLowerCase(),
  "the full URL, not the path": (path, { origin }) => origin + path,
  ...rare({
    "the host as well as the path": (path: string, { origin }: SignedRequest) =>
      origin.replace(/^\w+:\/\//, "") + path,
    ...several<Recoding>("the path percent-encoded", [encodeURIComponent, encodeURI]),
    "the path with a doubled slash": (path: string) => `/${path}`,
    ...several<Recoding>(
      "the route's pattern, not the path with its id",
      ["/:id", "/{id}", ""].map((end) => (path) => path.replace(/\/[\w-]{16,}$/, end)),
    ),
  }),
});
const reordered =
  (order: (parameters: string[]) => string[]): Recoding =>
  (query) =>
    query && `?${order(query.slice(1).split("&")).join("&")}`;
const QUERIES: Choices<string> = covers<Recoding>({
  ...several("the query with its parameters in another order", [
    reordered((all) => all.sort()),
    reordered((all) => all.reverse()),
  ]),
  "the query percent-decoded": (query) => unescape(query),
  "the query percent-encoded anew": (query) => query && `?${new URLSearchParams(query).toString()}`,
  "the query without its question mark": (query) => query.slice(1),
  "the path with an empty query#rare": () => "?",
  "the query on a line of its own#rare": (query) => `\n${query.slice(1)}`,
});
const NONCES: Choices<Bytes, SignedRequest> = covers(
  rare<(nonce: Bytes, request: SignedRequest) => Bytes>({
    "an empty nonce": () => "",
    ...several<Recoding>(
      "only a part of the nonce",
      [0, 1].map((at) => (nonce) => nonce.split(".")[at] ?? nonce),
    ),
    ...several<Recoding>("the nonce in another case", [
      (nonce) => nonce.toUpperCase(),
      (nonce) => nonce.toLowerCase(),
    ]),
    ...several<Recoding>(
      "the nonce decoded, not as it is sent",
      Object.values(WRAPPINGS).map((undo) => (nonce) => undo(nonce) ?? nonce),
    ),
    "the nonce's SHA-256, not the nonce": (nonce) => hex(digestOf(nonce)),
    "the public key as a sixth line": (nonce, { pub }) => `${nonce}\n${pub}`,
  }),
);
const join = joining("the transcript", TRANSCRIPT_LINES);
const PREHASHES = prehashes("the transcript");

/** Each gives what the construction has made by that step. */
export function signing(request: SignedRequest): {
  bodyHash: (choose: Choose) => Bytes;
  messages: (choose: Choose) => Bytes[];
} {
  const sent = typeof request.body === "string" ? encoded(request.body) : latin1(request.body);
  const [value, sentHash] = [lazy(() => parseJson(decoded(sent))), lazy(() => digestOf(sent))];
  const isVaried = sent.length <= LONGEST_VARIED;

  function bodyHash(choose: Choose): Bytes {
    if (!isVaried) return choose(sentHash(), covers({ "an empty body": () => digestOf("") }));
    const style = choose(undefined, STYLES);
    const body =
      style && value() !== undefined ? encoded(styledJson(value(), { ...UNSORTED, ...style })) : sent;
    return hashBody(choose, choose(body, BODIES));
  }

  function messages(choose: Choose): Bytes[] {
    const [label, method] = [choose(SIGNATURE_LABEL, LABELS), choose(request.method.toUpperCase(), METHODS)];
    // Either is lawful, so a mistake may have been made with the query in or out.
    const targets = request.paths.flatMap((path) =>
      [...new Set([request.query, ""])].map((query) => choose(path, PATHS, request) + choose(query, QUERIES)),
    );
    const hash = choose(choose(hex, HASH_SPELLINGS)(bodyHash(choose)), HASH_LINES, sent);
    const nonce = choose(encoded(request.nonce), NONCES, request);
    return targets.map((target) =>
      choose(join(choose, [label, method, encoded(target), hash, nonce]), PREHASHES),
    );
  }
  return { bodyHash, messages };
}

const publicKeyOf: Recoding = (seed) => latin1(fast.ed25519PublicKey(bufferOf(seed)));
const after =
  (start: Bytes) =>
  (bytes: Bytes): Bytes | undefined =>
    bytes.startsWith(start) ? bytes.slice(start.length) : undefined;
const BASE64 = "is written in base64";
const HEADER_LAYERS: Layers = {
  ...SIGNATURE_WRAPPINGS,
  "is in quotes": (text) => /^"(.*)"$/.exec(text)?.[1],
  "is percent-encoded": (text) => unescape(text),
  "has a scheme's name before its value": (text) => /^[\w-]{3,20}[: ] ?(\S+)/.exec(text)?.[1],
  "holds the key in PEM": (text) => /^-+BEGIN PUBLIC KEY-+([^-]+)-+END/.exec(text)?.[1],
  "holds the key in DER, not its raw 32 bytes": after(DER_PREFIX),
  // RFC 8709 section 4.
  "holds the key in OpenSSH's format, not its raw 32 bytes": after("\0\0\0\x0bssh-ed25519\0\0\0 "),
  "holds the 64-byte secret key, not the public key": (key) =>
    key.length === 64 && publicKeyOf(key.slice(0, 32)) === key.slice(32) ? key.slice(32) : undefined,
};

/** The bytes in a header, and how it departs from their base64. Its form alone proves that. */
function readHeader(
  name: string,
  text: string,
  length: number,
): { bytes: Bytes; slips: string[] } | undefined {
  // Half as many bytes in hex have the same length.
  const isBare = (bytes: Bytes): boolean => bytes.length === length && /[^ -~]/.test(bytes);
  const found = text.length > LONGEST_VARIED ? undefined : unwrap(text, HEADER_LAYERS, isBare);
  if (!found) return undefined;
  const lawful = found.names.indexOf(BASE64);
  const slips = found.names
    .filter((_, index) => index !== lawful)
    .map((slip) => `the header ${name} ${slip}${slip === BASE64 ? " twice" : ""}`);
  return { bytes: found.bytes, slips };
}

const KEYS: Choices<Bytes> = {
  "the header x-agent-pub holds the secret seed, not the public key": publicKeyOf,
};
const SIGNATURES: Choices<Bytes> = rare({
  "the signature's two halves are swapped": (bytes: Bytes) => bytes.slice(32) + bytes.slice(0, 32),
});

export function diagnoseSignature(request: SignedRequest, diagnoser = new Diagnoser()): string | undefined {
  const [key, signature] = [
    readHeader("x-agent-pub", request.pub, 32),
    readHeader("x-agent-sig", request.sig, 64),
  ];
  const { messages } = signing(request);
  const cause =
    key &&
    signature &&
    request.nonce &&
    diagnoser.explain({
      build(choose) {
        const proof = [choose(key.bytes, KEYS), choose(signature.bytes, SIGNATURES)] as const;
        return messages(choose).map((message) => [message, ...proof] as const);
      },
      fits: ([message, key, signature]) =>
        fast.ed25519Verify(bufferOf(key), bufferOf(message), bufferOf(signature)),
    });
  return [key?.slips, signature?.slips, cause].flat().filter(Boolean).join("; ") || undefined;
}
