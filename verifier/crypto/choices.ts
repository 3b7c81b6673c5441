// The wrong choices that any construction offers: in spelling bytes, in hashing them, and in joining parts.
import { hash } from "node:crypto";
import { fromAnyBase64, fromHex, utf8 } from "./encodings.js";
import { explainValue, instead, rare, several, worded, type Choices, type Choose } from "./search.js";

/** One character a byte, so that text operations are exact on binary values too. */
export type Bytes = string;
export type Recoding = (bytes: Bytes) => Bytes;

export const latin1 = (bytes: Uint8Array): Bytes => Buffer.from(bytes).toString("latin1");
export const bufferOf = (bytes: Bytes): Buffer => Buffer.from(bytes, "latin1");
export const encoded = (text: string): Bytes => latin1(utf8(text));
export const decoded = (bytes: Bytes): string => bufferOf(bytes).toString();
export const asIs: Recoding = (bytes) => bytes;

/** No lawful JSON is longer, and varying it in every way would be slow. */
export const LONGEST_VARIED = 16_384;
/** What DER puts before an Ed25519 public key: RFC 8410 section 4. */
export const DER_PREFIX = atob("MCowBQYDK2VwAyEA");

/** Explains other bytes than a step's own. */
export function explainBytes(
  step: (choose: Choose) => Bytes | readonly Bytes[],
): (bytes: Uint8Array) => string | undefined {
  return (bytes) => explainValue(latin1(bytes), step);
}

export function digestOf(bytes: Bytes, algorithm = "sha256"): Bytes {
  return hash(algorithm, bufferOf(bytes), "binary");
}

export const hex: Recoding = (bytes) => bufferOf(bytes).toString("hex");
export const base64: Recoding = (bytes) => bufferOf(bytes).toString("base64");
export const base64url: Recoding = (bytes) => bufferOf(bytes).toString("base64url");
const numbers = (bytes: Bytes): number[] => [...bufferOf(bytes)];

export const SPELLINGS: Readonly<Record<string, Recoding>> = {
  hex,
  "upper-case hex": (bytes) => hex(bytes).toUpperCase(),
  base64,
  base64url,
  ...rare<Recoding>({
    "padded base64url": (bytes) => base64(bytes).replaceAll("+", "-").replaceAll("/", "_"),
    "unpadded base64": (bytes) => base64(bytes).replaceAll("=", ""),
    "hex with a 0x prefix": (bytes) => `0x${hex(bytes)}`,
    "hex without leading zeros": (bytes) => hex(bytes).replace(/0(.)|(..)/g, "$1$2"),
    "the hex of one big number, which drops leading zeros": (bytes) => hex(bytes).replace(/^0+/, ""),
    "Python's repr of hex bytes": (bytes) => `b'${hex(bytes)}'`,
    // As JavaScript, Rust and Go print an array.
    ...several<Recoding>("decimal numbers", [
      (bytes) => numbers(bytes).join(),
      (bytes) => `[${numbers(bytes).join(", ")}]`,
      (bytes) => `[${numbers(bytes).join(" ")}]`,
    ]),
  }),
};

export const TEXT_SLIPS: Readonly<Record<string, Recoding>> = rare<Recoding>({
  "Latin-1, not UTF-8": (bytes) => latin1(Buffer.from(decoded(bytes), "latin1")),
  "UTF-16, not UTF-8": (bytes) => latin1(Buffer.from(decoded(bytes), "utf16le")),
  "UTF-8 twice": encoded,
});

/** What people take for SHA-256. */
export const HASHES: Readonly<Record<string, Recoding>> = {
  "SHA-512": (bytes) => digestOf(bytes, "sha512"),
  ...rare<Recoding>({
    "SHA-512 cut to 32 bytes": (bytes) => digestOf(bytes, "sha512").slice(0, 32),
    "SHA-512/256": (bytes) => digestOf(bytes, "sha512-256"),
    "SHA3-256": (bytes) => digestOf(bytes, "sha3-256"),
    "SHA-384": (bytes) => digestOf(bytes, "sha384"),
    "SHA-1": (bytes) => digestOf(bytes, "sha1"),
    MD5: (bytes) => digestOf(bytes, "md5"),
    BLAKE2b: (bytes) => digestOf(bytes, "blake2b512"),
    "SHA-256 twice": (bytes) => digestOf(digestOf(bytes)),
    "Go's Sum(data), which appends the hash of nothing": (bytes) => bytes + digestOf(""),
  }),
};

/** The step that takes a SHA-256. */
export function hashing(subject: string): (choose: Choose, bytes: Bytes) => Bytes {
  const hashes = instead({
    [`${subject} was not hashed`]: asIs,
    ...worded((name) => `${subject} was hashed with ${name}, not with SHA-256`, HASHES),
  });
  return (choose, bytes) => choose<Recoding>(digestOf, hashes)(bytes);
}

/** What gets signed in place of a message. Ed25519 does its own hashing. */
export function prehashes(subject: string): Choices<Bytes> {
  return {
    ...worded((form) => `the signature covers the ${form} of ${subject}, not the transcript itself`, {
      "SHA-256": (bytes: Bytes) => digestOf(bytes),
      "hex SHA-256": (bytes: Bytes) => hex(digestOf(bytes)),
      ...rare<Recoding>({
        "SHA-512": (bytes) => digestOf(bytes, "sha512"),
        "base64 SHA-256": (bytes) => base64(digestOf(bytes)),
        "base64url SHA-256": (bytes) => base64url(digestOf(bytes)),
        ...worded((name) => `${name} text`, { hex, base64, base64url }),
      }),
    }),
    ...worded((slip) => `${subject} is encoded as ${slip}`, TEXT_SLIPS),
  };
}

export const SEPARATORS: Readonly<Record<string, string>> = {
  "no separator": "",
  CRLF: "\r\n",
  "a literal backslash and n": "\\n",
  '":"': ":",
  '"|"': "|",
  ...rare({ spaces: " ", CR: "\r", '","': ",", '"."': ".", '"/"': "/", '";"': ";", "a zero byte": "\0" }),
};

/** In a longer list, one part is seldom what goes wrong. */
const SHORT_LIST = 5;

/** Parts left out, or out of order. One that is left out becomes undefined, so that the others keep their places. */
export function arrangements<Part>(subject: string, names: readonly string[]): Choices<(Part | undefined)[]> {
  const table: Record<string, (parts: (Part | undefined)[]) => (Part | undefined)[]> = {};
  const isShort = names.length <= SHORT_LIST;
  const moves: typeof table = {};
  for (const [at, name] of names.entries()) {
    table[`${subject} lacks ${name}${isShort ? "" : "#rare"}`] = (parts) => parts.with(at, undefined);
    if (names.length === 3) moves[`${subject} is ${name} alone`] = (parts) => [parts[at]];
    for (const [to, other] of names.entries()) {
      const tag = isShort && to === at + 1 ? "" : "#rare";
      if (to > at)
        table[`${subject} has ${name} and ${other} swapped${tag}`] = (parts) =>
          parts.with(at, parts[to]).with(to, parts[at]);
      if (isShort)
        moves[`${subject} has ${name} out of order#${to}`] = (parts) =>
          parts.toSpliced(at, 1).toSpliced(to, 0, parts[at]);
    }
  }
  return { ...table, ...rare(moves) };
}

/** What a language adds when a value is printed into text. */
const PRINTINGS: Readonly<Record<string, Recoding>> = {
  "as Python's repr of bytes, b'...'": (text) => `b'${text}'`,
  "in quotes": (text) => `"${text}"`,
};

/** The step that joins these parts by line feeds. */
export function joining(
  subject: string,
  names: readonly string[],
): (choose: Choose, parts: Bytes[]) => Bytes {
  const orders = arrangements<Bytes>(subject, names);
  const printings = names.map((name) => rare(worded((form) => `${subject} has ${name} ${form}`, PRINTINGS)));
  const separators = instead(
    worded((name) => `the parts of ${subject} are joined by ${name}, not by a line feed`, SEPARATORS),
  );
  const ends: Choices<Bytes, string> = {
    [`${subject} ends with a newline`]: (text) => `${text}\n`,
    [`${subject} ends with its separator`]: (text, separator) => text + separator,
    [`${subject} starts with a newline#rare`]: (text) => `\n${text}`,
    [`${subject} ends with a zero byte#rare`]: (text) => `${text}\0`,
  };
  return (choose, parts) => {
    const printed = parts.map((part, at) => choose(part, printings[at]!));
    const kept = choose<(Bytes | undefined)[]>(printed, orders).filter((part) => part !== undefined);
    const separator = choose("\n", separators);
    return choose(kept.join(separator), ends, separator);
  };
}

/** Each undoes one way to wrap bytes up, and gives undefined for bytes without its form. */
export type Layers = Readonly<Record<string, (bytes: Bytes) => Bytes | undefined>>;

const orNone = (bytes: Uint8Array | undefined): Bytes | undefined =>
  bytes?.length ? latin1(bytes) : undefined;

export const WRAPPINGS = {
  "is written in hex": (text) => orNone(fromHex(text.toLowerCase().replace(/^0x/, ""))),
  "is written in base64": (text) => orNone(fromAnyBase64(text.replace(/\s|\\n/g, ""))),
  "is Python's repr of bytes": (text) => /^b'(.*)'$/s.exec(text)?.[1],
  "is a list of decimal numbers": (text) =>
    /^\[?\d{1,3}([, ]+\d{1,3})+\]?$/.test(text)
      ? latin1(Buffer.from(text.match(/\d+/g)!.map(Number)))
      : undefined,
} satisfies Layers;

export const SIGNATURE_WRAPPINGS: Layers = {
  ...WRAPPINGS,
  // Every transcript starts with a label, and a signature is no text.
  "holds the signature followed by the message, not the detached signature": (bytes) =>
    /^.{64,72}[ -~]{12}/s.test(bytes) && /[^ -~]/.test(bytes.slice(0, 64)) ? bytes.slice(0, 64) : undefined,
};

const MOST_LAYERS = 4;

/** Takes layers off until the bytes are as they should be, and names those layers. */
export function unwrap(
  bytes: Bytes,
  layers: Layers,
  isBare: (bytes: Bytes) => boolean,
  names: readonly string[] = [],
): { bytes: Bytes; names: readonly string[] } | undefined {
  if (names.length > 0 && isBare(bytes)) return { bytes, names };
  for (const [name, undo] of names.length < MOST_LAYERS ? Object.entries(layers) : []) {
    const inner = undo(bytes);
    const found = inner !== undefined && inner !== bytes && unwrap(inner, layers, isBare, [...names, name]);
    if (found) return found;
  }
  return undefined;
}

/** Why this text is not `length` bytes, or any bytes, in unpadded base64url. Its form alone proves that. */
export function explainBase64url(
  text: string,
  length?: number,
  layers: Layers = WRAPPINGS,
): string | undefined {
  if (text.length > LONGEST_VARIED) return undefined;
  const isBare = (inner: Bytes): boolean => length === undefined || inner.length === length;
  const [first, second] = unwrap(text, layers, isBare)?.names ?? [];
  if (first !== "is written in base64") return first && `it ${first}`;
  if (second) return `it ${second}${second in WRAPPINGS ? " inside its base64url" : ""}`;
  if (/[+/]/.test(text)) return "it is in standard base64, with + and /";
  return text.endsWith("=") ? "it is padded with =" : undefined;
}

/** For bytes that were turned into text before they were encoded for the wire. */
export function encodedTwice(subject: string): Choices<Bytes> {
  return Object.fromEntries(
    Object.entries(WRAPPINGS).map(([name, undo]) => [
      `${subject} ${name} inside its base64url#rare`,
      (bytes) => undo(bytes) ?? bytes,
    ]),
  );
}
