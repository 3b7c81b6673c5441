// What no written preimage may hold.
import type { Exchange } from "../../../formats/exchange.js";
import type { Envelope } from "../../../contracts/plaza/constructions/artifacts.js";
import { binaryOf, bytesFrom, type Binary } from "../../../contracts/plaza/learn/binary.js";
import { messageTexts } from "../../../contracts/plaza/seals/message-text.js";
import { utf8 } from "../../../crypto/encodings.js";
import { swapInBody } from "../body-places.js";
import { swapInHeader, swapInUrl, type Swap } from "../places.js";
import { spellingsOfBytes } from "./marks.js";

/** Anything shorter would turn up in a transcript by chance. */
const SHORTEST_CREDENTIAL = 8;
const PRIVATE_KEY = /"d\\?"\s*:|PRIVATE KEY/;

export class Secrets {
  private readonly spellings = new Set<Binary>();

  addCredentialsOf({ query, headers, body, reply }: Exchange): void {
    const note: Swap = (credential, isSurelySecret) => {
      if (isSurelySecret && credential.length >= SHORTEST_CREDENTIAL) this.add(credential);
      return credential;
    };
    swapInUrl(query, note);
    for (const [name, value] of [...headers, ...(reply?.headers ?? [])]) swapInHeader(name, value, note);
    for (const text of [body.text, reply?.body.text ?? ""])
      swapInBody(binaryOf(utf8(text)), "request", note, (_, replace) => replace(note));
  }

  addTextOf(payload: Binary, envelope: Envelope): void {
    for (const text of messageTexts(bytesFrom(payload), envelope)) {
      this.add(text);
      this.add(JSON.stringify(text).slice(1, -1));
    }
  }

  areIn(candidate: Binary): boolean {
    return PRIVATE_KEY.test(candidate) || [...this.spellings].some((secret) => candidate.includes(secret));
  }

  private add(secret: string): void {
    const bytes = utf8(secret);
    if (!this.spellings.has(binaryOf(bytes)))
      for (const each of spellingsOfBytes(bytes)) this.spellings.add(each);
  }
}
