// Where credentials stand in an exchange. Each function hands them to `swap`, and keeps the text around them.
import { isAddress } from "../contracts/happiness/constructions/address.js";

/** `mayEcho`: the value is surely secret, so it must go wherever else it turns up. */
export type Swap = (credential: string, mayEcho: boolean) => string;

const SECRET_NAME =
  /token|secret|passw(or)?d|credential|sess(ion)?(.?(id|key))?$|(api|access|private|subscription).?key|jwt|bearer|(^|[^a-z])(auth|authorization|authentication|sid)($|[^a-z])/i;
/** These name a page or a request, and rules compare them. */
const HARMLESS_NAME = /^access-control-|pag(e|ing|ination)|cursor|next|continuation|idempoten/i;
/** Such as X-Auth-User: it says who or how, and replies may rightly hold the same value. */
const DESCRIPTIVE_NAME =
  /[-_](user(name)?|caller|subject|visitor|agent|account|address|app|scheme|type|method)([-_]?id)?$/i;
const SECRET_PARAMETER = /^(key|sig|(x-\w+-)?signature)$/i;
const MEMBER_NAME = String.raw`[\w.-]{0,64}(?:token|credential|secret|api[-_]?key|password)`;
const JSON_MEMBER = new RegExp(String.raw`("(${MEMBER_NAME})"\s*:\s*")((?:[^"\\]|\\.){1,8192})(?=")`, "gi");
const FORM_MEMBER = new RegExp(String.raw`((?:^|&)(${MEMBER_NAME})=)([^&\s]+)`, "gi");
/** A name that a client may give to its private key. */
const KEY_NAME = /(?<!client[-_]?)secret$/i;
/** 32 or 64 bytes in hex or base64, or PEM. */
const KEY_SHAPE = /^([\da-f]{64}){1,2}$|^([\w+-]|\\?\/){43}(=?|([\w+-]|\\?\/){43}(==)?)$|PRIVATE KEY-/i;

function isSecretName(name: string): boolean {
  return SECRET_NAME.test(name) && !HARMLESS_NAME.test(name);
}

/** Replacing a public value wherever it stands would falsify the replies that name it. */
function mayEcho(name: string, value: string): boolean {
  return !DESCRIPTIVE_NAME.test(name) && !isAddress(value);
}

function percentDecoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

/** By text, because `new URL` would rewrite a path that a signature covers. */
export function swapInUrl(url: string, swap: Swap): string {
  return url
    .replace(/(?<=^https?:\/\/)[^/?#]+(?=@)/i, (userinfo) => swap(userinfo, true))
    .replace(/(?<=[?&#])([^=&#?]+)=([^&#>\s]+)/g, (whole, name: string, value: string) =>
      isSecretName(name) || SECRET_PARAMETER.test(name)
        ? `${name}=${swap(percentDecoded(value), mayEcho(name, value))}`
        : whole,
    );
}

/** A cookie may also hold a plain id, which signed documents name too. */
function swapCookie(cookie: string, swap: Swap): string {
  const [, name = "", value = ""] = /^(\s*(?:[^=]*=)?)(.*)$/s.exec(cookie)!;
  const bareName = name.replace("=", "").trim();
  return value === "" ? cookie : name + swap(value, isSecretName(bareName) && mayEcho(bareName, value));
}

export function swapInHeader(name: string, value: string, swap: Swap): string {
  if (/^cookie$/i.test(name)) return value.replace(/[^;]+/g, (cookie) => swapCookie(cookie, swap));
  if (/^set-cookie$/i.test(name))
    return value.replace(/(?<=^|\n|, (?=[^\s;,=]+=))[^;,\n]+/g, (cookie) => swapCookie(cookie, swap));
  if (/^((content-)?location|link|referer)$/i.test(name)) return swapInUrl(value, swap);
  if (!isSecretName(name)) return value;
  const [, scheme = "", credential = ""] = /^(\s*(?:bearer|basic|token|digest|dpop)(?:\s+|$))?(.*)$/is.exec(
    value,
  )!;
  const bare = credential.trim();
  return bare === "" ? value : scheme + swap(bare, scheme !== "" || mayEcho(name, bare));
}

/**
 * What a sign-in sends and gets, as JSON or as a form. `sent` is the request's body: what may be a private key
 * that the client leaked there stays, for the rules to find.
 */
export function swapInBody(text: string, sent: string, swap: Swap): string {
  function replace(whole: string, start: string, name: string, value: string): string {
    const isHarmless = /token$/i.test(name) && HARMLESS_NAME.test(name);
    const isLeakedKey = KEY_NAME.test(name) && KEY_SHAPE.test(value) && sent.includes(value);
    return isHarmless || isLeakedKey ? whole : start + swap(value, mayEcho(name, value));
  }
  return text.replace(JSON_MEMBER, replace).replace(FORM_MEMBER, replace);
}
