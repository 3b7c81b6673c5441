import fc from "fast-check";
import t from "tap";
import * as encodings from "../../verifier/crypto/encodings.js";

const { decodeUtf8, equalBytes, fromAnyBase64, fromBase64, fromBase64url, fromHex } = encodings;
const { toBase64, toBase64url, toHex, utf8 } = encodings;

t.test("bytes survive each encoding", async (t) => {
  const pairs = [
    [toHex, fromHex],
    [toBase64, fromBase64],
    [toBase64url, fromBase64url],
    [toBase64, fromAnyBase64],
    [toBase64url, fromAnyBase64],
  ];
  const property = fc.property(fc.uint8Array(), (bytes) =>
    pairs.every(([encode, decode]) => equalBytes(decode(encode(bytes.subarray(1))), bytes.subarray(1))),
  );
  t.doesNotThrow(() => fc.assert(property, { seed: 1 }));
});

t.test("strict decoders refuse every other spelling", async (t) => {
  for (const text of ["FB", "f", "0xfb", "fb ", "fg"]) t.equal(fromHex(text), undefined, text);
  for (const text of ["+w", "+w=", "+x==", "-w==", "+w==\n", "+w==+w=="])
    t.equal(fromBase64(text), undefined, text);
  for (const text of ["-w==", "-x", "+w", "- w", "AAAAA", "-ŷ"])
    t.equal(fromBase64url(text), undefined, text);
});

t.test("the forgiving decoder refuses only what encodes nothing", async (t) => {
  for (const text of ["+w==", "+w", "-w==", "-x"]) t.equal(toHex(fromAnyBase64(text)), "fb", text);
  for (const text of ["AAAAA", "A===", "AA AA", "AA\n", "AA==AA", "é"])
    t.equal(fromAnyBase64(text), undefined, text);
});

t.test("UTF-8 is decoded strictly, and keeps its byte order mark", async (t) => {
  t.equal(decodeUtf8(utf8("\ufeffé😀")), "\ufeffé😀");
  for (const bad of ["ff", "c080", "eda080", "e282"]) t.equal(decodeUtf8(fromHex(bad)), undefined, bad);
});
