// Ways to write a whole number. Each gives undefined for a number that it cannot hold.
type Writer = (number: number) => Uint8Array | undefined;

function bigEndian(width: number): Writer {
  return (number) =>
    number < 256 ** width ? Buffer.from(number.toString(16).padStart(width * 2, "0"), "hex") : undefined;
}

function littleEndian(width: number): Writer {
  return (number) => bigEndian(width)(number)?.reverse();
}

function digits(radix: number, width: number, ending = ""): Writer {
  return (number) => Buffer.from(number.toString(radix).padStart(width, "0") + ending);
}

/** Unsigned LEB128, as in Protocol Buffers. */
function varint(number: number): Uint8Array {
  const bytes: number[] = [];
  for (; number >= 128; number = Math.floor(number / 128)) bytes.push((number % 128) + 128);
  return Uint8Array.of(...bytes, number);
}

/** A number below `inline` is added to `base`. A larger one follows the tag of the least width that holds it. */
function tagged(base: number, inline: number, firstTag: number): Writer {
  return (number) => {
    if (number < inline) return Uint8Array.of(base + number);
    const rank = [1, 2, 4, 8].findIndex((width) => number < 256 ** width);
    return Uint8Array.of(firstTag + rank, ...bigEndian(2 ** rank)(number)!);
  };
}

/** RFC 8949, section 3. */
function cborHead(majorType: number): Writer {
  return tagged(majorType * 32, 24, majorType * 32 + 24);
}

function double(number: number): Uint8Array {
  const bytes = Buffer.alloc(8);
  bytes.writeDoubleBE(number);
  return bytes;
}

const PLAIN: Record<string, Writer> = {
  u64be: bigEndian(8),
  u64le: littleEndian(8),
  u32be: bigEndian(4),
  u32le: littleEndian(4),
  u24be: bigEndian(3),
  u16be: bigEndian(2),
  u16le: littleEndian(2),
  varint,
  u8: bigEndian(1),
};

export const INTEGERS: Readonly<Record<string, Writer>> = {
  ...PLAIN,
  cbor: cborHead(0),
  msgpack: tagged(0, 128, 0xcc),
  f64be: double,
};

/** What goes before a value to give its length in bytes. */
export const PREFIXES: Readonly<Record<string, Writer>> = Object.fromEntries(
  Object.entries({
    "cbor-text": cborHead(3),
    "cbor-bytes": cborHead(2),
    "msgpack-text": tagged(0xa0, 32, 0xd9),
    "msgpack-bytes": tagged(0, 0, 0xc4),
    ...PLAIN,
    hex8: digits(16, 8),
    hex4: digits(16, 4),
    colon: digits(10, 1, ":"),
    space: digits(10, 1, " "),
    decimal: digits(10, 1),
  }).map(([name, write]) => [`prefix-${name}`, write]),
);
