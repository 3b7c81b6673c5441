import zlib from "node:zlib";

type Decoder = (bytes: Uint8Array, options: { maxOutputLength: number }) => Buffer;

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

export function lacksDecoderFor(contentEncoding: string): boolean {
  return /zstd/i.test(contentEncoding) && !DECODERS.get("zstd");
}

/** Undoes a Content-Encoding. Undefined if the bytes do not fit it, or this Node lacks the decoder. */
export function decompress(
  sent: Buffer,
  contentEncoding: string,
  mostBytes: number,
): Buffer | "too-long" | undefined {
  const codings = contentEncoding.toLowerCase().match(/[\w-]+/g) ?? [];
  let bytes: Buffer | undefined = sent;
  try {
    for (const coding of codings.filter((each) => DECODERS.has(each)).reverse())
      bytes &&= DECODERS.get(coding)?.(bytes, { maxOutputLength: mostBytes });
    return bytes;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "ERR_BUFFER_TOO_LARGE" ? "too-long" : undefined;
  }
}
