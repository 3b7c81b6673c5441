import zlib from "node:zlib";
import { MIB } from "../capture/limits.js";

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

/** HAR holds a reply with its Content-Encoding undone. What cannot be undone stays as it came. */
export function decodeContent(sent: Buffer, contentEncoding: string): Buffer {
  const codings = contentEncoding.toLowerCase().match(/[\w-]+/g) ?? [];
  try {
    return codings.reduceRight(
      (bytes: Buffer, coding) => DECODERS.get(coding)?.(bytes, { maxOutputLength: MOST_BODY_BYTES }) ?? bytes,
      sent,
    );
  } catch {
    return sent;
  }
}
