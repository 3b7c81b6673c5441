import zlib from "node:zlib";
import { MIB } from "../../formats/limits.js";
import { decodeUtf8 } from "../../crypto/encodings.js";

/** The largest body that a recording keeps, before and after decompression. */
export const MOST_BODY_BYTES = 32 * MIB;

type Decoder = (bytes: Buffer, options: { maxOutputLength: number }) => Buffer;

const DECODERS = new Map<string, Decoder | undefined>([
  ["gzip", zlib.gunzipSync],
  ["x-gzip", zlib.gunzipSync],
  // Some servers leave out the zlib header, whose low four bits are 8 (RFC 1950 section 2.2).
  [
    "deflate",
    (bytes, options) => (bytes[0]! % 16 === 8 ? zlib.inflateSync : zlib.inflateRawSync)(bytes, options),
  ],
  ["br", zlib.brotliDecompressSync],
  // From Node 22.15.
  ["zstd", (zlib as { zstdDecompressSync?: Decoder }).zstdDecompressSync],
]);

function undo(bytes: Buffer, coding: string): Buffer {
  if (!DECODERS.has(coding)) return bytes;
  const decode = DECODERS.get(coding);
  if (!decode) throw new Error(`this Node cannot read ${coding}`);
  return decode(bytes, { maxOutputLength: MOST_BODY_BYTES });
}

/**
 * HAR holds a reply with its Content-Encoding undone. Mislabelled text stays as it came. Bytes that stay compressed
 * give undefined: no rule can read them, and a credential in them could not be replaced.
 */
export function decodeContent(sent: Buffer, contentEncoding: string): Buffer | undefined {
  const codings = contentEncoding.toLowerCase().match(/[\w-]+/g) ?? [];
  try {
    return codings.reduceRight(undo, sent);
  } catch {
    return decodeUtf8(sent) === undefined ? undefined : sent;
  }
}
