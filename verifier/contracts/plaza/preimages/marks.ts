// Tells quickly whether a byte string holds a value of the conversation.
import { bufferOf, latin1, type Bytes } from "../../../crypto/choices.js";
import { fromAnyBase64, utf8 } from "../../../crypto/encodings.js";
import type { Envelope } from "../constructions/artifacts.js";
import { spellingsOfBytes, spellingsOfId } from "../learn/pairing.js";
import { messageTexts } from "../seals/message-text.js";

const MARK_BYTES = 16;
const FILTER_BITS = 20;
const UUID = /\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b/gi;
/** A public key, a signature or a ciphertext, under the contract's names for them. */
const ENCODED = /"(?:x|\w*signature|ciphertext)"\s*:\s*"([\w-]{40})/g;

const slotOf = (fourBytes: number): number => Math.imul(fourBytes, 0x9e3779b1) >>> (32 - FILTER_BITS);

export class Marks {
  private readonly starts = new Set<Bytes>();
  /** Spares a slice and a lookup at nearly every position of a flood. */
  private readonly filter = new Uint8Array(1 << FILTER_BITS);

  add(...values: Bytes[]): void {
    for (const value of values.filter(({ length }) => length >= MARK_BYTES)) {
      // A slice would keep the whole of its source alive.
      const start = Buffer.from(value.slice(0, MARK_BYTES), "latin1");
      this.starts.add(start.toString("latin1"));
      this.filter[slotOf(start.readInt32BE())] = 1;
    }
  }

  /** The ids, public keys, signatures and ciphertexts of a JSON text. */
  addValuesIn(json: string): void {
    for (const id of new Set(json.match(UUID))) this.add(...spellingsOfId(id));
    for (const [, start = ""] of json.matchAll(ENCODED))
      this.add(...spellingsOfBytes(fromAnyBase64(start) ?? new Uint8Array()));
  }

  areIn(bytes: Bytes): boolean {
    let window = 0;
    for (let end = 0; end + MARK_BYTES - 4 < bytes.length; end++) {
      window = (window << 8) | bytes.charCodeAt(end);
      const start = end - 3;
      if (
        start >= 0 &&
        this.filter[slotOf(window)] &&
        this.starts.has(bytes.slice(start, start + MARK_BYTES))
      )
        return true;
    }
    return false;
  }
}

// What no written preimage may hold.

/** Anything shorter would turn up in a transcript by chance. */
const SHORTEST_CREDENTIAL = 8;
const PRIVATE_KEY = /"d\\?"\s*:|PRIVATE KEY/;

export class Secrets {
  private readonly spellings = new Set<Bytes>();

  addCredentials(credentials: readonly string[]): void {
    for (const each of credentials) if (each.length >= SHORTEST_CREDENTIAL) this.add(each);
  }

  addTextOf(payload: Bytes, envelope: Envelope): void {
    for (const text of messageTexts(bufferOf(payload), envelope)) {
      this.add(text);
      this.add(JSON.stringify(text).slice(1, -1));
    }
  }

  areIn(candidate: Bytes): boolean {
    return PRIVATE_KEY.test(candidate) || [...this.spellings].some((secret) => candidate.includes(secret));
  }

  private add(secret: string): void {
    const bytes = utf8(secret);
    if (!this.spellings.has(latin1(bytes)))
      for (const each of spellingsOfBytes(bytes)) this.spellings.add(each);
  }
}
