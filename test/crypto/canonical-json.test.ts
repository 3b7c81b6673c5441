import fc from "fast-check";
import t from "tap";
import { canonicalJson, tryCanonicalJson } from "../../verifier/crypto/canonical-json.js";
import { explainJsonMistake, JSON_HABITS, styledJson } from "../../verifier/crypto/json-mistakes.js";
import { wordsOf } from "../../verifier/crypto/search.js";

const deep = JSON.parse("[".repeat(100_000) + "]".repeat(100_000));

t.test("canonical form", async (t) => {
  const cases = [
    ['{"～":1,"😀":2}', '{"😀":2,"～":1}'],
    ['{"9":1,"10":2,"":3}', '{"":3,"10":2,"9":1}'],
    ['{"b":{"__proto__":1,"toJSON":2},"a":[]}', '{"a":[],"b":{"__proto__":1,"toJSON":2}}'],
    ["[-0, 1.0, 1e21, 1E-7]", "[0,1,1e+21,1e-7]"],
    [
      '["\\uD800","\\u001F","\\/","\\"","\\\\","e\\u0301"]',
      '["\\ud800","\\u001f","/","\\"","\\\\","e\u0301"]',
    ],
  ];
  for (const [text, expected] of cases) t.equal(canonicalJson(JSON.parse(text)), expected);
});

t.test("what JSON cannot hold is refused", async (t) => {
  const cycle = [];
  cycle.push(cycle);
  const values = [NaN, [Infinity], undefined, { a: undefined }, 1n, new Date(0), new Array(1), cycle, deep];
  for (const value of values) t.equal(tryCanonicalJson(value), undefined);
  t.throws(() => canonicalJson(NaN), TypeError);
});

t.test("the style with no mistakes is canonical, and canonical text is stable", async (t) => {
  const property = fc.property(fc.jsonValue({ stringUnit: "binary" }), (value) => {
    const text = canonicalJson(value);
    return styledJson(value, {}) === text && canonicalJson(JSON.parse(text)) === text;
  });
  t.doesNotThrow(() => fc.assert(property, { seed: 1, numRuns: 300 }));
});

t.test("each mistake is told from the others", async (t) => {
  const value = { z: { y: null, x: "</é e\u0301\u2028\u001f" }, "～": 1, "😀": 2, B: 3, a: 4, 9: 5, 10: 0 };
  for (const [habit, style] of Object.entries(JSON_HABITS)) {
    t.equal(explainJsonMistake(value, styledJson(value, style)), wordsOf(habit));
  }
});

t.test("text from other serialisers is explained", async (t) => {
  const value = { a: [1, {}], b: "é/" };
  const cases = [
    [JSON.stringify(value, null, 2) + "\n", "indented by two spaces; trailing newline"],
    ['{"b":"é/","a":[1,{}]}', "keys not sorted"],
    ['{"b": "\\u00e9/", "a": [1, {}]}', "Python's json.dumps defaults"],
    ['{"a":[1,{}],"b":"\\u00E9\\/"}', 'non-ASCII escaped, in upper-case hex; "/" escaped'],
    [canonicalJson(value), undefined],
    ['{"a":[2,{}],"b":"é/"}', undefined],
    ["not JSON", undefined],
  ];
  for (const [text, expected] of cases) t.equal(explainJsonMistake(value, text), expected);
  t.equal(explainJsonMistake(deep, "[]"), undefined);
  const nested = "[".repeat(65) + "]".repeat(65);
  t.equal(explainJsonMistake(JSON.parse(nested), `${nested}\n`), undefined, "past the depth limit");
});
