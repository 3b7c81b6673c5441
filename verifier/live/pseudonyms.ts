import { createHash, randomBytes } from "node:crypto";
import { parseJsonBody } from "../capture/body.js";
import { MASKED } from "../contracts/plaza/wire/credentials.js";
import { parseJson } from "../crypto/encodings.js";
import { decodeContent } from "./content-coding.js";
import { swapInBody, swapInHeader, swapInUrl, type Swap } from "./credential-places.js";
import { queryPairs, valueOf, type HarEntry, type HarPair, type HarText } from "./har-entry.js";

const PREFIX = "anon";
/** A shorter credential could be part of any text, so it is replaced only in a credential's place. */
const SHORTEST_SOUGHT = 12;
const MOST_SOUGHT = 4096;
const SIGNATURE_NAME = /signature|(^|[-_])sig$/i;

/** The JSON text of each outermost object that carries a signature. */
function signedParts(value: unknown): string[] {
  if (typeof value !== "object" || value === null) return [];
  if (Object.keys(value).some((name) => SIGNATURE_NAME.test(name))) return [JSON.stringify(value)];
  return Object.values(value).flatMap(signedParts);
}

/** `signed` may spell the value without the escapes that it travelled with. */
function isCovered(value: string, signed: string): boolean {
  if (signed === "") return false;
  return (
    signed.includes(value) || signed.includes(JSON.stringify(parseJson(`"${value}"`) ?? value).slice(1, -1))
  );
}

function bytesOf({ text, encoding }: HarText): Buffer {
  return Buffer.from(text, encoding);
}

function textOf(body: HarText): string {
  return body.encoding ? bytesOf(body).toString("latin1") : body.text;
}

/** HAR holds a request's body as it travelled. Gives it decompressed, or undefined if that fails. */
function readableBody(request: HarEntry["request"]): HarText | undefined {
  const { postData = { mimeType: "", text: "" } } = request;
  const coding = valueOf(request, "content-encoding");
  if (coding === "" || postData.text === "") return postData;
  const sent = bytesOf(postData);
  const content = decodeContent(sent, coding);
  return content === sent ? postData : content && { mimeType: postData.mimeType, text: content.toString() };
}

/**
 * Replaces credentials, the same one always by the same pseudonym. The key is random and never stored, so a
 * guess cannot be tested against a pseudonym. A body keeps its length, so recorded sizes stay true.
 */
export class Pseudonyms {
  /** How many bodies and URLs still hold a credential, because a signature covers it. */
  keptUnderSignature = 0;
  private readonly key = randomBytes(32);
  /** Spellings of the credentials seen last, with their pseudonyms. */
  private readonly sought = new Map<string, string>();

  apply(entry: HarEntry): HarEntry {
    const { request, response } = entry;
    // First, because a credential may be echoed before the place that shows it to be one.
    this.learn(entry);
    const isSigned = request.headers.some(({ name }) => SIGNATURE_NAME.test(name));
    const readable = readableBody(request);
    const url = isSigned ? this.inSignedUrl(request.url) : this.inUrl(request.url);
    return {
      ...entry,
      request: {
        ...request,
        url,
        queryString: queryPairs(url),
        headers: this.inHeaders(request.headers),
        ...(request.postData && { postData: this.inRequestBody(request.postData, readable, isSigned) }),
      },
      response: {
        ...response,
        headers: this.inHeaders(response.headers),
        content: this.inBody(response.content, readable ? textOf(readable) : "", false),
        redirectURL: this.inUrl(response.redirectURL),
      },
    };
  }

  /** Notes an entry's credentials, so that they are found where another entry echoes them. */
  learn({ request, response }: HarEntry): void {
    swapInUrl(request.url, this.swap);
    for (const { name, value } of [...request.headers, ...response.headers])
      swapInHeader(name, value, this.swap);
    const readable = readableBody(request);
    const sent = readable ? textOf(readable) : "";
    for (const text of [sent, textOf(response.content)]) swapInBody(text, sent, this.swap);
  }

  private readonly swap: Swap = (credential, mayEcho) => {
    const pseudonym = this.pseudonymOf(credential);
    if (!mayEcho || credential.length < SHORTEST_SOUGHT) return pseudonym;
    const percentEncoded = encodeURIComponent(Buffer.from(credential).toString());
    for (const spelling of [credential, percentEncoded, credential.replaceAll("/", "\\/")]) {
      this.sought.delete(spelling);
      this.sought.set(spelling, pseudonym.padEnd(Buffer.byteLength(spelling), "0"));
      if (this.sought.size > MOST_SOUGHT) this.sought.delete(this.sought.keys().next().value!);
    }
    return pseudonym;
  };

  private pseudonymOf(credential: string): string {
    const length = Math.max(Buffer.byteLength(credential), SHORTEST_SOUGHT);
    // One mask stands for every caller, and a pseudonym for it would merge them into one.
    if (MASKED.test(credential)) return "*".repeat(length);
    const digest = createHash("shake256", { outputLength: length }).update(this.key).update(credential);
    return (PREFIX + digest.digest("hex")).slice(0, length);
  }

  private withoutEchoes(text: string, spared = ""): string {
    for (const [credential, pseudonym] of this.sought) {
      if (text.includes(credential) && !isCovered(credential, spared))
        text = text.replaceAll(credential, pseudonym);
    }
    return text;
  }

  private inUrl(url: string): string {
    return this.withoutEchoes(swapInUrl(url, this.swap));
  }

  /** A request's signature may cover its path and query. */
  private inSignedUrl(url: string): string {
    const [, origin = "", target = ""] = /^([^/]*\/\/[^/?#]*)?(.*)$/s.exec(url)!;
    if (this.inUrl(target) !== target) this.keptUnderSignature++;
    return this.inUrl(origin) + target;
  }

  private inHeaders(headers: readonly HarPair[]): HarPair[] {
    return headers.map(({ name, value }) => ({
      name,
      value: this.withoutEchoes(swapInHeader(name, value, this.swap)),
    }));
  }

  /** A compressed body cannot take a pseudonym and keep its length, so it is kept whole or left out. */
  private inRequestBody(body: HarText, readable: HarText | undefined, isSigned: boolean): HarText {
    const safe = readable && this.inBody(readable, textOf(readable), isSigned);
    if (safe && readable === body) return safe;
    return isSigned || (safe && safe === readable) ? body : { mimeType: body.mimeType, text: "" };
  }

  private inBody<Text extends HarText>(body: Text, sent: string, isSigned: boolean): Text {
    const text = textOf(body);
    const clean = (spared: string): string => {
      const swapUnsigned: Swap = (value) =>
        isCovered(value, spared)
          ? value
          : this.pseudonymOf(value).slice(0, body.encoding ? value.length : Buffer.byteLength(value));
      return this.withoutEchoes(swapInBody(text, sent, swapUnsigned), spared);
    };
    const cleanest = clean("");
    if (cleanest === text) return body;
    const signed = isSigned ? text : signedParts(parseJsonBody({ state: "whole", text })?.value).join("\n");
    const safe = clean(signed);
    if (safe !== cleanest) this.keptUnderSignature++;
    if (safe === text) return body;
    const written = body.encoding ? Buffer.from(safe, "latin1").toString("base64") : safe;
    return { ...body, text: written, _pseudonyms: true };
  }
}
