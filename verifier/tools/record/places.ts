// Where values stand in a URL, a header or a text. Each function hands `swap` those that the allow-list does not keep.
import { unescape as percentDecoded } from "node:querystring";
import { isPublic, matches, RULES, treatmentOf, type Place } from "./allow-list.js";

export interface Swap {
  /** Gives `length` characters to put in the value's place, or by default as many as suit it. */
  (value: string, isCredential: boolean, length?: number): string;
  /** In place of the usual one, for an exchange that a plug-in recognises. */
  readonly treatmentOf?: typeof treatmentOf;
}

const WORD = /[\w+/-]{16,8192}=*/g;
const USERINFO = /(?<=\/\/)[^/?#\s]+(?=@)/g;
const QUERY = /(?<=[?#])[^\s"<>#]+|(?<=;)[^\s"<>#;/?]+/g;
/** A query, a fragment, or a parameter of a path's segment, as in `;jsessionid=`. */
const URL_PAIRS = /(?<=[?#])[^#]+|(?<=;)[^;/?#]+/g;
const SCHEME = /^(\s*(?:bearer|basic|token|digest|dpop)(?:\s+|$))?(.*)$/is;
const LINK_PART = /<([^<>]*)>|(;\s*([^\s;,=]+)\s*=\s*)("(?:[^"\\]|\\.)*"|[^\s;,]*)|[^\s;,<]+/g;

function isToken(word: string): boolean {
  return RULES.random.test(word.slice(0, 256)) && !isPublic(word);
}

export function holdsToken(text: string): boolean {
  return text.match(WORD)?.some(isToken) ?? false;
}

export function swapTokens(text: string, swap: Swap): string {
  return text.replace(WORD, (word) => (isToken(word) ? swap(word, false, word.length) : word));
}

/** A query or a form. */
export function swapInPairs(text: string, place: Place, swap: Swap): string {
  return text.replace(/([^&=]*)(?:=([^&]*))?/g, (pair, name: string, raw?: string) => {
    // Padded base64 with no name reads as a name with no value.
    if (raw === undefined || /^=*$/.test(raw)) {
      const word = percentDecoded(pair);
      return holdsToken(word) ? swap(word, false, pair.length) : pair;
    }
    const value = percentDecoded(raw);
    const treatment = (swap.treatmentOf ?? treatmentOf)(place, percentDecoded(name), value);
    const stays = treatment === "keep" || (treatment === "prose" && !holdsToken(value.replace(/\+/g, " ")));
    return `${swapTokens(name, swap)}=${stays ? raw : swap(value, treatment === "credential", raw.length)}`;
  });
}

function swapUserinfo(text: string, swap: Swap): string {
  return text.replace(USERINFO, (user) => (isPublic(user) ? user : swap(user, true, user.length)));
}

/** By text, because `new URL` would rewrite a path that a signature covers. */
export function swapInUrl(url: string, swap: Swap): string {
  return swapUserinfo(url, swap).replace(URL_PAIRS, (pairs) => swapInPairs(pairs, "query", swap));
}

/** Keeps the words, and replaces what looks like a token, and the values in any URL. */
export function swapInProse(text: string, swap: Swap): string {
  const withUrls = swapUserinfo(text, swap).replace(QUERY, (query) =>
    query.includes("=") ? swapInPairs(query, "query", swap) : query,
  );
  return swapTokens(withUrls, swap);
}

/** The path of a link may be a secret too, as in one that resets a password. */
function swapInTarget(url: string, swap: Swap): string {
  return swapInUrl(url, swap).replace(/^([^/?#]*\/\/[^/?#]*)?([^?#]*)/, (_, origin = "", path: string) =>
    origin.concat(path.replace(/[^/]+/g, (segment) => swapTokens(segment, swap))),
  );
}

function swapValue(value: string, isCredential: boolean, swap: Swap): string {
  const bare = value.trim();
  // A public value, such as an agent's address, is replaced in this place alone.
  return bare === "" || RULES.pseudonym.test(bare) ? value : swap(bare, isCredential && !isPublic(bare));
}

function swapInCookie(cookie: string, swap: Swap): string {
  const [, name = "", value = ""] = /^(\s*(?:[^=]*=(?!=*$))?)(.*)$/s.exec(cookie)!;
  if (/^[^=]{0,32}=$/.test(value)) return cookie;
  return name + swapValue(value, RULES.credential.test(name.replace("=", "").trim()), swap);
}

/** Several cookies may have been joined with commas. */
function swapInSetCookie(header: string, swap: Swap): string {
  return header.replace(/(?:[^\n,]|,(?! [^\s;,=]+=))+/g, (cookie) =>
    cookie.replace(/[^;]+/g, (part, at: number) =>
      at > 0 && RULES.cookieAttribute.test(part) ? part : swapInCookie(part, swap),
    ),
  );
}

function swapInLinks(header: string, swap: Swap): string {
  return header.replace(LINK_PART, (part, target?: string, start?: string, name = "", value = "") => {
    if (target !== undefined) return `<${swapInTarget(target, swap)}>`;
    if (start === undefined) return swapInTarget(part, swap);
    return /^(rel|type)$/i.test(name) ? part : start + swapValue(value, false, swap);
  });
}

export function swapInHeader(name: string, value: string, swap: Swap): string {
  if (matches(RULES.headers, name)) return value;
  if (name === ":path") return swapInUrl(value, swap);
  if (/^cookie$/i.test(name)) return value.replace(/[^;]+/g, (cookie) => swapInCookie(cookie, swap));
  if (/^set-cookie$/i.test(name)) return swapInSetCookie(value, swap);
  if (/^(content-)?location$/i.test(name)) return swapInTarget(value, swap);
  if (/^link$/i.test(name)) return swapInLinks(value, swap);
  const [, scheme = "", rest = ""] = SCHEME.exec(value)!;
  // One mask stands for every caller, and a pseudonym for it would merge them into one.
  if (/^authorization$/i.test(name) && RULES.masked.test(rest.trim())) return scheme + "*".repeat(12);
  return scheme + swapValue(rest, scheme !== "" || RULES.credential.test(name) || RULES.key.test(name), swap);
}
