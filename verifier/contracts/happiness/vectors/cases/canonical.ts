import {
  anyAnswer,
  hexOfText,
  invalid,
  oneAnswer,
  suite,
  valid,
  type Draft,
  type Suite,
} from "../../../common/vectors/drafts.js";

const { raw } = String;

/** The canonical text is stated, not computed. It defaults to the input. */
function becomes(name: string, note: string, json: string, canonical = json, state = valid): Draft {
  return state(name, note, { json }, hexOfText(canonical));
}

const STRUCTURE = [
  becomes("sorted", "Catches members left in their first order.", '{"b":1, "a":2}', '{"a":2,"b":1}'),
  becomes(
    "whitespace",
    "Catches a space after a comma or colon.",
    '{ "a" :\t[ 1 ,\r\n2 ] , "b" : " x, y: z " }\n',
    '{"a":[1,2],"b":" x, y: z "}',
  ),
  becomes(
    "nested",
    "Catches sorting only the outer object.",
    '{"b":{"d":1,"c":2},"a":0}',
    '{"a":0,"b":{"c":2,"d":1}}',
  ),
  becomes(
    "object-in-array",
    "Catches sorting that stops at an array.",
    '[[{"b":1,"a":2}]]',
    '[[{"a":2,"b":1}]]',
  ),
  becomes("array-order", "Catches arrays sorted, or freed of repeats.", '[3,1,2,1,"b","a"]'),
  becomes(
    "empty-values",
    "Catches null or empty members dropped, and {} taken for [].",
    '{"a":null,"b":{},"c":[],"d":"","e":false,"f":0,"g":true}',
  ),
  becomes("bare-string", "Catches code that takes only objects and arrays.", '"text"'),
  becomes("bare-null", "Catches null taken for a failure to parse.", "null"),
  anyAnswer("repeated-member", "The contract does not say which of two members of one name counts.", {
    json: '{"a":1,"a":2}',
  }),
  invalid("not-json", "Catches a parser that forgives a trailing comma.", { json: '{"a":1,}' }),
];

const KEY_ORDER = [
  becomes(
    "key-case",
    "Catches sorting by locale, or without case.",
    '{"b":1,"_":2,"B":3,"a":4,"A":5}',
    '{"A":5,"B":3,"_":2,"a":4,"b":1}',
  ),
  becomes(
    "key-length",
    "Catches shorter keys sorted first, as CBOR does.",
    '{"b":1,"aa":2,"a":3,"":4}',
    '{"":4,"a":3,"aa":2,"b":1}',
  ),
  becomes(
    "key-prefix",
    "Catches sorting whole members, where the closing quote takes part.",
    '{"a!":1,"a b":2,"a":3}',
    '{"a":3,"a b":2,"a!":1}',
  ),
  becomes(
    "key-escaped",
    "Catches sorting keys after they are escaped.",
    raw`{"A":1,"\n":2,"\"":3}`,
    raw`{"\n":2,"\"":3,"A":1}`,
  ),
  becomes(
    "key-integer-like",
    "Catches a rebuilt JavaScript object, which puts 9 before 10.",
    '{"9":1,"10":2,"-1":3,"a":4}',
    '{"-1":3,"10":2,"9":1,"a":4}',
  ),
  becomes(
    "key-utf16-order",
    "Catches sorting by code point or UTF-8 byte: U+1F600 comes before U+FF5E.",
    '{"\uff5e":1,"\u{1f600}":2}',
    '{"\u{1f600}":2,"\uff5e":1}',
  ),
  becomes(
    "key-utf16-byte-order",
    "Catches sorting by little-endian UTF-16 bytes.",
    '{"\u0100":1,"\u00ff":2,"z":3}',
    '{"z":3,"\u00ff":2,"\u0100":1}',
  ),
  becomes(
    "key-proto",
    "Catches __proto__ lost by assignment, and toJSON taken for a method.",
    '{"toJSON":1,"__proto__":{"a":1}}',
    '{"__proto__":{"a":1},"toJSON":1}',
  ),
  becomes(
    "key-normalization",
    "Catches two spellings of one letter merged into one key.",
    '{"\u00e9":1,"e\u0301":2}',
    '{"e\u0301":2,"\u00e9":1}',
  ),
];

const STRINGS = [
  becomes(
    "non-ascii",
    "Catches non-ASCII escaped, as Python does by default.",
    raw`["caf\u00e9 \u65e5"]`,
    '["caf\u00e9 \u65e5"]',
  ),
  becomes(
    "surrogate-pair",
    "Catches a pair left escaped, or encoded as two characters.",
    raw`["\ud83d\ude00"]`,
    '["\u{1f600}"]',
  ),
  becomes("html-characters", "Catches <, > and & escaped, as Go does by default.", `["<a href='x'>&+="]`),
  becomes("slash", "Catches / escaped, as PHP does by default.", raw`["a\/b/c"]`, '["a/b/c"]'),
  becomes(
    "line-separators",
    "Catches U+2028 and U+2029 escaped, as Go always does.",
    raw`["\u2028\u2029"]`,
    '["\u2028\u2029"]',
  ),
  becomes(
    "short-escapes",
    "Catches \\u0008 for \\b and \\u000c for \\f.",
    raw`["\u0008\u0009\u000a\u000c\u000d\u0022\u005c"]`,
    raw`["\b\t\n\f\r\"\\"]`,
  ),
  becomes(
    "control-hex-case",
    "Catches upper-case hex in an escape, and \\v.",
    raw`["\u001F\u000B"]`,
    raw`["\u001f\u000b"]`,
  ),
  becomes("nul", "Catches text cut at U+0000.", raw`["a\u0000b"]`),
  becomes(
    "delete-and-c1",
    "Catches escapes for controls above U+001F.",
    raw`["\u007f\u0080\u009f"]`,
    '["\u007f\u0080\u009f"]',
  ),
  becomes("decomposed", "Catches normalization to NFC.", '["e\u0301\u212b"]'),
  becomes("composed", "Catches normalization to NFD or NFKC.", '["\u00e9\ufb01"]'),
  becomes(
    "special-characters",
    "Catches a byte order mark, U+FFFD or a noncharacter removed.",
    '["\ufeff\ufffd\uffff"]',
  ),
  becomes(
    "lone-high-surrogate",
    "JSON.stringify escapes it. Catches U+FFFD in its place; many languages can only refuse it.",
    raw`["\uD800"]`,
    raw`["\ud800"]`,
    oneAnswer,
  ),
  becomes(
    "reversed-surrogates",
    "Catches a low and then a high surrogate taken for a pair.",
    raw`["\ude00\ud83d"]`,
    undefined,
    oneAnswer,
  ),
];

const NUMBERS = [
  becomes(
    "integers",
    "Catches integers written as floats, or held in 32 bits.",
    "[0,-1,100,4294967296,9007199254740991,-9007199254740991]",
  ),
  becomes("whole-float", "Catches 1.0 kept as a float.", "[1.0,100.00]", "[1,100]"),
  becomes("negative-zero", "Catches the sign of zero kept.", "[-0,-0.0]", "[0,0]"),
  becomes("exponent-integer", "Catches a number's first spelling kept.", "[1e2,1E+2,10e-1]", "[100,100,1]"),
  becomes(
    "fractions",
    "Catches digits lost or added: the shortest that read back are right.",
    "[0.1,-1.50,0.30000000000000004]",
    "[0.1,-1.5,0.30000000000000004]",
  ),
  becomes(
    "large-exponent",
    "Catches an exponent used below 1e21, or written without its plus.",
    "[1e16,1e20,1e21]",
    "[10000000000000000,100000000000000000000,1e+21]",
  ),
  becomes(
    "small-exponent",
    "Catches an exponent used above 1e-7, or padded as in 1e-07.",
    "[1e-5,1e-6,1e-7]",
    "[0.00001,0.000001,1e-7]",
  ),
  becomes(
    "extreme-doubles",
    "Catches the largest and smallest doubles refused or misprinted.",
    "[1.7976931348623157e308,5e-324]",
    "[1.7976931348623157e+308,5e-324]",
  ),
  becomes(
    "past-2-53",
    "JSON.stringify has only doubles. Catches the exact integer kept; refusing it is safe.",
    "[9007199254740993]",
    "[9007199254740992]",
    oneAnswer,
  ),
  becomes(
    "past-2-64",
    "Catches a double written with all its digits, not the shortest.",
    "[18446744073709551616]",
    "[18446744073709552000]",
    oneAnswer,
  ),
  invalid("overflow", "It parses to infinity. Catches null or Infinity written for it.", {
    json: '{"a":[1e999]}',
  }),
  invalid("nan", "Catches NaN let through, as Python does.", { json: "[NaN]" }),
  invalid("infinity", "Catches -Infinity let through.", { json: "[-Infinity]" }),
];

export const CANONICAL_SUITES: Suite[] = [
  suite("canonical-json", "happiness.checkin.canonical", [
    ...STRUCTURE,
    ...KEY_ORDER,
    ...STRINGS,
    ...NUMBERS,
  ]),
];
