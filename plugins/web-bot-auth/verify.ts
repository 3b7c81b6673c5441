// Verifies one signature. One that fails is tried again with each of the usual mistakes, and the one that verifies is named.
import { constants } from "node:crypto";
import { unescape } from "node:querystring";
import type { Exchange } from "../../verifier/contract.js";
import { authorityOf, basesOf, linesOf, withHost, type Line, type Obstacle } from "./base.js";
import { ALGORITHMS, ANY_ALGORITHM, pss, verifies, type Algorithm, type Key } from "./keys.js";
import { showsProxy } from "./shared.js";
import type { Signature } from "./signatures.js";

const MOST_KEYS_TRIED = 16;
const MOST_REORDERED = 6;
const REORDERED = "The parameters were put in another order after signing.";

export type Target = Pick<Exchange, "origin" | "path" | "query">;
/** Where the mistake lies, and what it is. Only the signer can have made one in the base, the algorithm or the key. */
type Mistake = readonly [part: string, text: string];

export interface Verdict {
  readonly lines: readonly Line[] | Obstacle;
  readonly key?: Key | undefined;
  /** The origin for which it verifies, and the base. */
  readonly valid?: { readonly origin: string; readonly base: string };
  readonly cause?: Mistake | undefined;
  /** Present if it fails under its key. It searches longer for the cause. */
  readonly diagnose?: () => string | undefined;
}

/** The recorded origin, and those that a gateway or the recording proxy may have been asked for. */
function originsOf(exchange: Exchange): Set<string> {
  const { origin, headers, habits, recordedBy } = exchange;
  const forwarded = /(?:^|;)\s*host="?([^;,"]+)/i.exec(headers.get("forwarded") ?? "")?.[1];
  const named = [
    authorityOf(origin),
    headers.get("host"),
    headers.get("x-forwarded-host")?.split(",")[0],
    forwarded,
  ];
  const port = headers.get("x-forwarded-port")?.split(",")[0];
  const hosts = port ? named.flatMap((host) => [host, host?.replace(/(:\d+)?$/, `:${port}`)]) : named;
  // Where a log has no scheme, its reader guessed https.
  const isGuessed =
    habits.includes("forwarded-url") &&
    !headers.has("x-forwarded-proto") &&
    !/proto=/i.test(headers.get("forwarded") ?? "");
  // TLS may have ended before the recorder, unless that sat in the client itself.
  const isAtClient = recordedBy && !headers.has("x-wireproof-host") && !showsProxy(exchange);
  const urls = [origin, ...(isAtClient ? [] : ["https:"]), ...(isGuessed ? ["http:"] : [])].flatMap(
    (scheme) => hosts.map((host = "") => withHost(scheme, host.trim())),
  );
  const local = `http://${headers.get("x-wireproof-host") ?? ""}`;
  return new Set([origin, ...[...urls, local].flatMap((url) => URL.parse(url)?.origin ?? [])]);
}

/** The signature, and all from which its base is made. */
export function signedTexts(
  { output, lines }: Signature & Verdict,
  { headers, reply }: Exchange,
): (string | undefined)[] {
  const own = reply?.headers ?? headers;
  // The bs flag encodes a value, so the header itself is read too.
  const values = "problem" in lines ? [] : lines.flatMap(({ name, values }) => [own.get(name), ...values]);
  return [output?.text ?? own.get("signature"), headers.get("host"), ...values];
}

function orders(items: string[]): string[][] {
  if (items.length < 2) return [items];
  return items.flatMap((item, index) => orders(items.toSpliced(index, 1)).map((rest) => [item, ...rest]));
}

/** `isThorough` tries every order of the parameters, which is slow. */
function reordered(last: string, isThorough: boolean): string[] {
  const [, list = "", rest = ""] = /^(\((?:"(?:[^"\\]|\\.)*"|[^")])*\))(.*)/.exec(last) ?? [];
  const items = [...(rest.match(/;(?:"(?:[^"\\]|\\.)*"|[^";])*/g) ?? [])];
  const tried =
    isThorough && items.length <= MOST_REORDERED ? orders(items) : [items.toSorted(), items.toReversed()];
  return tried.map((each) => list + each.join(""));
}

/** By part and by mistake, the bases that the signer would have signed. */
type WrongBases = Record<string, Record<string, string[]>>;

function wrongBases(
  { covered, last, written }: Signature,
  message: Exchange,
  lines: Line[],
  earlier?: Target,
): WrongBases {
  const { method, origin, path, query, headers } = message;
  const [host, [base = ""]] = [authorityOf(origin), basesOf(lines)];
  const setting = (name: string, ...values: string[]): string[] =>
    values.flatMap(
      (value) =>
        basesOf(lines.map((each) => (each.name === name ? { ...each, values: [value] } : each)))[0] ?? [],
    );
  const aimed = (change: Partial<Target>): string[] =>
    basesOf(linesOf(covered, last, { ...message, ...change })).slice(0, 1);
  const hosted = (...hosts: string[]): string[] =>
    hosts.flatMap((each) => aimed({ origin: withHost(origin, each) }));
  const agent = headers.get("signature-agent") ?? "";
  const unquoted = base.replace(/(?<=^"signature-agent".*?: ).*/gm, (value) => value.replaceAll('"', ""));
  const withoutLast = base.replace(/\n?.*$/, "");
  const ported = hosted(`${host}:443`, `${host}:80`, host.replace(/:\d+$/, ""));
  const sibling = host.startsWith("www.") ? host.slice(4) : `www.${host}`;
  const slashed = path.endsWith("/") ? path.slice(0, -1) : `${path}/`;
  return {
    base: {
      "The signed base lacks its last line, @signature-params.": [withoutLast, `${withoutLast}\n`],
      "The signed base ends in a newline, and must not.": [`${base}\n`],
      "The signed base has CRLF between its lines, where LF belongs.": [base.replaceAll("\n", "\r\n")],
      "The signed base lacks the quotes around its names.": [base.replace(/^"([^"]*)"/gm, "$1")],
      "The whole Signature-Agent header was signed in place of one member.": setting(
        "signature-agent",
        agent,
      ),
      "The Signature-Agent URL was signed without its quotes.": [unquoted],
      "The parameters were signed with spaces that RFC 9651 drops.": setting("@signature-params", written),
    },
    authority: {
      "The headers were signed for an earlier request, and reused after its redirect.": aimed(earlier ?? {}),
      "The authority was signed with its scheme.": setting("@authority", origin, `${origin}/`),
      "The authority must have its port, unless that is the default.": ported,
      "The authority was signed with capitals.": hosted(host.toUpperCase(), headers.get("host") ?? host),
      "The signed authority differs by www, as after a redirect.": hosted(sibling),
    },
    path: {
      "The path was signed with its query.": setting("@path", path + query),
      "The path was signed with its percent escapes decoded.": aimed({ path: unescape(path) }),
      "The signed path differs by a trailing slash.": aimed({ path: slashed }),
    },
    query: {
      "The query was signed without its question mark.": setting("@query", query.slice(1)),
      "The query was added after signing.": aimed({ query: "" }),
      "The query was signed with its percent escapes decoded.": aimed({ query: unescape(query) }),
    },
    method: { "The method was signed in lower case.": setting("@method", method.toLowerCase()) },
    headers: { [REORDERED]: setting("@signature-params", ...reordered(last, false)) },
  };
}

function wrongAlgorithms(right: readonly Algorithm[]): [text: string, readonly Algorithm[]][] {
  const anySalt: Algorithm = ["RSA", "sha512", pss(constants.RSA_PSS_SALTLEN_AUTO)];
  const inDer = right.map(([family, digest]): Algorithm => [family, digest]);
  return [
    ["It was made with another algorithm than alg names.", ANY_ALGORITHM],
    ["The RSA-PSS salt is not 64 bytes long. In Node, set saltLength: 64.", [anySalt]],
    ["The ECDSA signature is in DER, where r and s belong side by side.", inDer],
  ];
}

/** The signature is over the message's reply if it has one. `earlier` was redirected here with the same signature. */
export function examine(
  signature: Signature,
  message: Exchange,
  keys: readonly Key[],
  earlier?: Target,
): Verdict {
  const { covered, last, parameters, output } = signature;
  const lines = linesOf(covered, last, message);
  const named = keys.find(({ thumbprint }) => thumbprint === parameters.keyid);
  const key = named ?? keys.find(({ kid }) => kid !== undefined && kid === parameters.keyid);
  // Node reads base64url too, so a signature that is only spelt wrongly can still be told from a recorder's damage.
  const digits = /^[:"]?([\w+/=-]*)[:"]?(;|$)/.exec(output?.text ?? "?")?.[1];
  if ("problem" in lines || digits === undefined) return { lines, key };

  const [bytes, algorithm] = [Buffer.from(digits, "base64"), ALGORITHMS.get(parameters.alg)];
  const algorithms = algorithm ? [algorithm] : ANY_ALGORITHM;
  const others = keys.filter(({ thumbprint }) => thumbprint !== key?.thumbprint).slice(0, MOST_KEYS_TRIED);
  const candidates = named ? [named] : [key ?? [], others].flat();
  for (const origin of originsOf(message)) {
    const own = origin === message.origin ? lines : linesOf(covered, last, { ...message, origin });
    for (const base of basesOf(own)) {
      const signer = candidates.find((each) => verifies(each, algorithms, base, bytes));
      if (signer) return { lines: own, key: signer, valid: { origin, base } };
    }
  }
  if (!key) return { lines };

  const [base = ""] = basesOf(lines);
  const fitsOver = (bases: string[]): boolean =>
    bases.some((each) => each !== base && verifies(key, algorithms, each, bytes));
  const findCause = (): Mistake | undefined => {
    for (const [text, wrong] of wrongAlgorithms(algorithms))
      if (verifies(key, wrong, base, bytes)) return ["algorithm", text];
    if (others.some((other) => verifies(other, algorithms, base, bytes)))
      return ["key", "It was made with another known key than keyid names."];
    for (const [part, mistakes] of Object.entries(wrongBases(signature, message, lines, earlier)))
      for (const [text, bases] of Object.entries(mistakes)) if (fitsOver(bases)) return [part, text];
    return undefined;
  };
  const cause = findCause();
  const inAnyOrder = (): string[] => reordered(last, true).map((each) => base.slice(0, -last.length) + each);
  const diagnose = (): string | undefined => cause?.[1] ?? (fitsOver(inAnyOrder()) ? REORDERED : undefined);
  // A name may have passed to another key since, and a thumbprint cannot.
  return named || cause ? { lines, key, cause, diagnose } : { lines };
}
