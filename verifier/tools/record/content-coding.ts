import { decodeUtf8 } from "../../crypto/encodings.js";
import { decompress } from "../../formats/content-coding.js";
import { MIB } from "../../formats/limits.js";

/** The largest body that a recording keeps, before and after decompression. */
export const MOST_BODY_BYTES = 32 * MIB;

/**
 * HAR holds a reply with its Content-Encoding undone. Mislabelled text stays as it came. Bytes that stay compressed
 * give undefined: no rule can read them, and a credential in them could not be replaced.
 */
export function decodeContent(sent: Buffer, contentEncoding: string): Buffer | undefined {
  const plain = decompress(sent, contentEncoding, MOST_BODY_BYTES);
  return Buffer.isBuffer(plain) ? plain : decodeUtf8(sent) === undefined ? undefined : sent;
}
