// Why a signature fails. It is tried again with each of the usual mistakes, and the one that verifies is named.
import { constants } from "node:crypto";
import { unescape } from "node:querystring";
import { authorityOf, basesOf, type Line, type Message } from "./base.js";
import { pss, verifies, type Key } from "./keys.js";

export interface Cause {
  /** Where the mistake lies. Only the signer can have made one in its `base`, `algorithm` or `key`. */
  readonly part: "base" | "algorithm" | "key" | "authority" | "path" | "query" | "headers" | "method";
  readonly text: string;
}

export interface Failure {
  readonly lines: readonly Line[];
  readonly message: Message;
  /** The signature's member of Signature-Input, as it was sent. */
  readonly written: string;
  readonly bytes: Uint8Array;
  readonly alg: unknown;
  readonly key: Key;
  readonly otherKeys: readonly Key[];
  /** The request that was redirected here with the same signature. */
  readonly earlier: Pick<Message, "origin" | "path" | "query"> | undefined;
}

type Trial = readonly [part: Cause["part"], text: string, bases: readonly string[]];

const MOST_REORDERED = 6;

function orders(items: readonly string[]): string[][] {
  if (items.length < 2) return [[...items]];
  return items.flatMap((item, index) => orders(items.toSpliced(index, 1)).map((rest) => [item, ...rest]));
}

/** `isThorough` tries every order of the parameters, which is slow. */
function reordered(parameters: string, isThorough: boolean): string[] {
  const [, list = "", rest = ""] = /^(\((?:"(?:[^"\\]|\\.)*"|[^")])*\))(.*)/.exec(parameters) ?? [];
  const items = rest.match(/;(?:"(?:[^"\\]|\\.)*"|[^";])*/g) ?? [];
  const isEvery = isThorough && items.length <= MOST_REORDERED;
  return (isEvery ? orders(items) : [items.toSorted(), items.toReversed()]).map(
    (each) => list + each.join(""),
  );
}

function trialsOf({ lines, message, written, earlier }: Failure, base: string, isThorough: boolean): Trial[] {
  const { origin, path, query, headers } = message;
  const host = authorityOf(origin);
  const changed = (change: (name: string, value: string) => string | undefined): string =>
    lines
      .map(({ name, identifier, values: [own = ""] }) => `${identifier}: ${change(name, own) ?? own}`)
      .join("\n");
  const setting = (wanted: string, ...values: string[]): string[] =>
    values.map((value) => changed((name) => (name === wanted ? value : undefined)));
  const aimedAt = (authority: string, otherPath = path, otherQuery = query): string => {
    const target = otherPath + otherQuery;
    const values = new Map([
      ["@authority", authority],
      ["@path", otherPath],
      ["@query", otherQuery || "?"],
      ["@request-target", target],
      ["@target-uri", origin.slice(0, -host.length) + authority + target],
    ]);
    return changed((name) => values.get(name));
  };
  const agent = headers.get("signature-agent") ?? "";
  const unquoted = changed((name, value) => (name === "signature-agent" ? value.replaceAll('"', "") : value));
  const withoutLast = base.slice(0, Math.max(0, base.lastIndexOf("\n")));
  const slashed = path.endsWith("/") ? path.slice(0, -1) : `${path}/`;
  const sibling = host.startsWith("www.") ? host.slice(4) : `www.${host}`;
  const hosts = [`${host}:443`, `${host}:80`, host.replace(/:\d+$/, "")];
  const parameters = lines.at(-1)?.values[0] ?? "";
  const redirected = earlier ? [aimedAt(authorityOf(earlier.origin), earlier.path, earlier.query)] : [];
  return [
    ["base", "The signed base lacks its last line, @signature-params.", [withoutLast, `${withoutLast}\n`]],
    ["base", "The signed base ends in a newline, and must not.", [`${base}\n`]],
    [
      "base",
      "The signed base has CRLF between its lines, where LF belongs.",
      [base.replaceAll("\n", "\r\n")],
    ],
    ["base", "The signed base lacks the quotes around its names.", [base.replace(/^"([^"]*)"/gm, "$1")]],
    [
      "base",
      "The whole Signature-Agent header was signed in place of one member.",
      setting("signature-agent", agent),
    ],
    ["base", "The Signature-Agent URL was signed without its quotes.", [unquoted]],
    [
      "base",
      "The parameters were signed with spaces that RFC 9651 drops.",
      setting("@signature-params", written),
    ],
    [
      "authority",
      "The headers were signed for an earlier request, and reused after its redirect.",
      redirected,
    ],
    ["authority", "The authority was signed with its scheme.", setting("@authority", origin, `${origin}/`)],
    [
      "authority",
      "The authority must have its port, unless that is the default.",
      hosts.map((each) => aimedAt(each)),
    ],
    [
      "authority",
      "The authority was signed with capitals.",
      [aimedAt(host.toUpperCase()), aimedAt(headers.get("host") ?? host)],
    ],
    ["authority", "The signed authority differs by www, as after a redirect.", [aimedAt(sibling)]],
    ["path", "The path was signed with its query.", setting("@path", path + query)],
    ["path", "The path was signed with its percent escapes decoded.", [aimedAt(host, unescape(path))]],
    ["path", "The signed path differs by a trailing slash.", [aimedAt(host, slashed)]],
    ["query", "The query was signed without its question mark.", setting("@query", query.slice(1))],
    ["query", "The query was added after signing.", [aimedAt(host, path, "")]],
    [
      "query",
      "The query was signed with its percent escapes decoded.",
      [aimedAt(host, path, unescape(query))],
    ],
    ["method", "The method was signed in lower case.", setting("@method", message.method.toLowerCase())],
    [
      "headers",
      "The parameters were put in another order after signing.",
      setting("@signature-params", ...reordered(parameters, isThorough)),
    ],
  ];
}

export function causeOf(failure: Failure, isThorough: boolean): Cause | undefined {
  const { lines, bytes, alg, key, otherKeys } = failure;
  const [base = ""] = basesOf(lines);
  if (key.family === "RSA" && !verifies(key, undefined, base, bytes)) {
    if (verifies(key, "rsa-pss-sha512", base, bytes, pss(constants.RSA_PSS_SALTLEN_AUTO)))
      return {
        part: "algorithm",
        text: "The RSA-PSS salt is not 64 bytes long. In Node, set saltLength: 64.",
      };
  }
  if (key.family.startsWith("P-") && verifies(key, alg, base, bytes, { dsaEncoding: "der" }))
    return { part: "algorithm", text: "The ECDSA signature is in DER, where r and s belong side by side." };
  if (verifies(key, undefined, base, bytes))
    return { part: "algorithm", text: "It was made with another algorithm than alg names." };
  if (otherKeys.some((other) => verifies(other, alg, base, bytes)))
    return { part: "key", text: "It was made with another known key than keyid names." };
  const [part, text] =
    trialsOf(failure, base, isThorough).find(([, , bases]) =>
      bases.some((each) => each !== base && verifies(key, alg, each, bytes)),
    ) ?? [];
  return part && text ? { part, text } : undefined;
}
