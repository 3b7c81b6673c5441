// Replaces each value that a recording may not keep with a pseudonym.
import { createHash, hash, randomBytes } from "node:crypto";
import { unescape as percentDecoded } from "node:querystring";
import { counted } from "../../base/words.js";
import {
  MOST_TAGS,
  PREFIX,
  SALT_DIGITS,
  TAG_DIGITS,
  TAGGED_PREFIX,
  tagOf,
} from "../../contracts/common/reading/masks.js";
import { decodeUtf8, toHex } from "../../crypto/encodings.js";
import { headerIn } from "../../formats/exchange.js";
import { matches, RULES, type Place } from "./allow-list.js";
import { swapInBody, type Spare } from "./body-places.js";
import {
  CLIENTS_HOST,
  decodeContent,
  queryPairs,
  type HarEntry,
  type HarPair,
  type HarText,
} from "./har-entry.js";
import { holdsToken, swapInHeader, swapInUrl, type Swap } from "./places.js";
import { PluginNeeds } from "./plugin-needs.js";

// What a value may hold that an audit with the keys could look for. Each of these becomes a tag in its pseudonym.

const KEY_BYTES = 32;
const KEY_IN_BASE64 = 43;
/** No key or private text is longer, and a pattern could overflow its stack on more. */
const LONGEST_VALUE = 65_536;
const ENCODED = /(?:\d{1,3}\s*,\s*){31,4096}\d{1,3}|[\w+/-]{32,}/g;
const PRINTABLE = /^[ -~\s]*$/;

function decodingsOf(run: string): Buffer[] {
  if (run.includes(",")) return [Buffer.from(run.split(",").map(Number))];
  const hex = run.match(/[0-9a-f]{64,}|^[0-9a-f]+$/gi);
  if (hex) return hex.map((digits) => Buffer.from(digits, "hex"));
  // A prefix such as `key_` shifts the digits after it.
  return [run, run.slice(-KEY_IN_BASE64)].map((digits) => Buffer.from(digits, "base64"));
}

/**
 * A tag lets anyone test a guess. So only what is too long to guess gets one: 32 bytes at either end of encoded data
 * and, unless the value is known for a credential, a sentence.
 */
function recognisableIn(value: string, isCredential: boolean): string[] {
  if (value.length > LONGEST_VALUE) return [];
  const isSentence = (text: string): boolean => !isCredential && /[^!-~]/.test(text);
  const decoded = percentDecoded(value);
  const encoded = (decoded.match(ENCODED) ?? []).flatMap(decodingsOf).flatMap((bytes) => {
    const text = decodeUtf8(bytes);
    const ends = [bytes.subarray(0, KEY_BYTES), bytes.subarray(-KEY_BYTES)].filter(
      (end) => end.length === KEY_BYTES && !PRINTABLE.test(end.toString("latin1")),
    );
    return [...(text ? recognisableIn(text, isCredential) : []), ...ends.map(toHex)];
  });
  const sentences = [value, decoded, decoded.replace(/\+/g, " ")].filter(isSentence);
  // A short pseudonym has room for the first two alone.
  return [...new Set([...encoded.slice(0, 1), ...sentences, ...encoded])];
}

/** A shorter credential could be part of any text, so it is replaced only in a credential's place. */
const SHORTEST_SOUGHT = 12;
const MOST_SOUGHT = 4096;
const ORIGIN_AND_TARGET = /^([^/]*\/\/[^/?#]*)?(.*)$/s;

function bytesOf({ text, encoding }: HarText): Buffer {
  return Buffer.from(text, encoding);
}

/** One character a byte. */
function textOf(body: HarText | undefined): string {
  return body ? bytesOf(body).toString("latin1") : "";
}

/** HAR holds a request's body as it travelled. Gives it decompressed, or undefined if that fails. */
function readableBody(request: HarEntry["request"]): HarText | undefined {
  const { postData = { mimeType: "", text: "" } } = request;
  const coding = headerIn(request.headers, "content-encoding") ?? "";
  if (coding === "" || postData.text === "") return postData;
  const sent = bytesOf(postData);
  const content = decodeContent(sent, coding);
  return content === sent ? postData : content && { mimeType: postData.mimeType, text: content.toString() };
}

function placeOfReply({ request, response }: HarEntry, needs: PluginNeeds): Place {
  const [, , target = ""] = ORIGIN_AND_TARGET.exec(request.url)!;
  const isDocument =
    request.method === "GET" &&
    response.status === 200 &&
    (matches(RULES.documents, target) || needs.isDocument(target));
  return isDocument ? "document" : "reply";
}

/**
 * Replaces each value that the allow-list does not keep, the same one always by the same pseudonym. The key is random
 * and never stored, so only a tag can be tested against a guess. A body keeps its length, so recorded sizes stay true.
 */
export class Pseudonyms {
  /** How many exchanges have bytes that stayed because a signature covers them. */
  signed = 0;
  /** How many of those hold what looks like a credential there. */
  keptUnderSignature = 0;
  private readonly key = randomBytes(32);
  private readonly salt = hash("sha256", this.key).slice(0, SALT_DIGITS);
  /** Spellings of the credentials seen last, with their pseudonyms. */
  private readonly sought = new Map<string, string>();
  /** What stays under a signature in the entry at hand. */
  private spared = { parts: [] as string[], holdsCredential: false };
  /** What plug-ins need of the entry at hand. */
  private needs = PluginNeeds.NONE;

  apply(entry: HarEntry, needs = PluginNeeds.NONE): HarEntry {
    const { request, response } = entry;
    // First, because a credential may be echoed before the place that shows it to be one.
    this.learn(entry, needs);
    this.spared = { parts: [], holdsCredential: false };
    const isSigned = request.headers.some(({ name }) => RULES.signature.test(name));
    const url = isSigned ? this.inSignedUrl(request.url) : this.inUrl(request.url);
    const safe = {
      ...entry,
      request: {
        ...request,
        url,
        queryString: queryPairs(url),
        headers: this.inHeaders(request.headers, "request"),
        ...(request.postData && {
          postData: this.inRequestBody(request.postData, readableBody(request), isSigned),
        }),
      },
      response: {
        ...response,
        headers: this.inHeaders(response.headers, "reply"),
        content: this.inBody(response.content, placeOfReply(entry, needs)),
        redirectURL: this.withoutEchoes(swapInHeader("location", response.redirectURL, this.swap)),
      },
    };
    const { parts, holdsCredential } = this.spared;
    const signed = parts.join("\n");
    if (parts.length > 0) this.signed++;
    if (holdsCredential || this.withoutEchoes(signed) !== signed) this.keptUnderSignature++;
    return safe;
  }

  /** Notes an entry's credentials, so that they are found where another entry echoes them. */
  learn(entry: HarEntry, needs = PluginNeeds.NONE): void {
    this.needs = needs;
    const { request, response } = entry;
    swapInUrl(request.url, this.note);
    for (const { name, value } of [...request.headers, ...response.headers])
      swapInHeader(name, value, this.note);
    swapInBody(textOf(readableBody(request)), "request", this.asNeeded(this.note));
    swapInBody(textOf(response.content), placeOfReply(entry, needs), this.asNeeded(this.note));
  }

  private readonly note: Swap = (value, isCredential) => {
    if (!isCredential || value.length < SHORTEST_SOUGHT) return value;
    const bytes = Buffer.from(value);
    const spellings = [bytes.toString("latin1"), encodeURIComponent(bytes.toString())];
    for (const spelling of [value, ...spellings, value.replaceAll("/", "\\/")]) {
      const pseudonym = this.sought.get(spelling) ?? this.swap(value, true, spelling.length);
      this.sought.delete(spelling);
      this.sought.set(spelling, pseudonym);
      if (this.sought.size > MOST_SOUGHT) this.sought.delete(this.sought.keys().next().value!);
    }
    return value;
  };

  private readonly swap: Swap = (value, isCredential, length = Math.max(value.length, SHORTEST_SOUGHT)) => {
    // A piece of the prefix, such as "an", could not be told from a true value.
    if (length <= PREFIX.length) return "~".repeat(length);
    const room = Math.floor((length - TAGGED_PREFIX.length - SALT_DIGITS) / TAG_DIGITS);
    const secrets = room > 0 ? recognisableIn(value, isCredential || this.sought.has(value)) : [];
    const tags = secrets.slice(0, Math.min(room, MOST_TAGS)).map((secret) => tagOf(this.salt, secret));
    const start = tags.length > 0 ? TAGGED_PREFIX + this.salt + tags.join("") : PREFIX;
    const digest = createHash("shake256", { outputLength: length }).update(this.key).update(value);
    return (start + digest.digest("hex")).slice(0, length);
  };

  private readonly spare: Spare = (raw, replace) => {
    this.spared.parts.push(raw);
    replace((value, isCredential) => {
      this.spared.holdsCredential ||= isCredential || holdsToken(value);
      return value;
    });
  };

  private asNeeded(swap: Swap): Swap {
    return Object.assign((...values: Parameters<Swap>) => swap(...values), {
      treatmentOf: this.needs.treatmentOf,
    });
  }

  private withoutEchoes(text: string, spared: readonly string[] = []): string {
    if (text.length < SHORTEST_SOUGHT) return text;
    for (const [credential, pseudonym] of this.sought) {
      if (text.includes(credential) && !spared.some((part) => part.includes(credential)))
        text = text.replaceAll(credential, pseudonym);
    }
    return text;
  }

  private inUrl(url: string): string {
    return this.withoutEchoes(swapInUrl(url, this.asNeeded(this.swap)));
  }

  /** A request's signature may cover its path and query. */
  private inSignedUrl(url: string): string {
    const [, origin = "", target = ""] = ORIGIN_AND_TARGET.exec(url)!;
    this.spare(target, (swap) => swapInUrl(target, swap));
    return this.inUrl(origin) + target;
  }

  private inHeaders(headers: readonly HarPair[], side: "request" | "reply"): HarPair[] {
    const needOf = this.needs.headersOf(side);
    return headers.flatMap(({ name, value }) => {
      const need = needOf(name, value);
      if (name === CLIENTS_HOST && !need) return [];
      if (need === "signed") this.spare(value, (swap) => swapInHeader(name, value, swap));
      return { name, value: this.withoutEchoes(need ? value : swapInHeader(name, value, this.swap)) };
    });
  }

  /** A compressed body cannot take a pseudonym and keep its length, so it is kept whole or left out. */
  private inRequestBody(body: HarText, readable: HarText | undefined, isSigned: boolean): HarText {
    if (isSigned) {
      const text = textOf(readable);
      this.spare(text, (swap) => swapInBody(text, "request", swap, this.spare));
      return body;
    }
    const safe = readable && this.inBody(readable, "request");
    if (safe && readable === body) return safe;
    return safe && safe === readable ? body : { mimeType: body.mimeType, text: "" };
  }

  private inBody<Text extends HarText>(body: Text, place: Place): Text {
    const text = textOf(body);
    const safe = this.withoutEchoes(
      swapInBody(text, place, this.asNeeded(this.swap), this.spare),
      this.spared.parts,
    );
    if (safe === text) return body;
    return { ...body, text: Buffer.from(safe, "latin1").toString(body.encoding), _pseudonyms: true };
  }
}

/** For a command's last lines. */
export function describeSigned(counts: Pick<Pseudonyms, "signed" | "keptUnderSignature">): string[] {
  const { signed, keptUnderSignature: kept } = counts;
  const lines: string[] = [];
  if (signed > 0)
    lines.push(`Bytes under a signature stay as they travelled, in ${counted(signed, "exchange")}.`);
  if (kept > 0)
    lines.push(
      `Take care with the file: in ${counted(kept, "exchange")}, such bytes look like a credential.`,
    );
  return lines;
}
