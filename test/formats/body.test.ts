import fc from "fast-check";
import t from "tap";
import { isTooComplex } from "../../verifier/base/json-text.js";
import { parseJsonBody } from "../../verifier/formats/body.js";
import { hasDuplicateMembers } from "../../verifier/contracts/common/reading/duplicate-members.js";
import { LIMITS } from "../../verifier/base/limits.js";

const nested = (depth) => "[".repeat(depth) + "]".repeat(depth);
const repeats = (text) => hasDuplicateMembers(text, JSON.parse(text));

t.test("only undamaged JSON of bounded depth is parsed", async (t) => {
  t.strictSame(parseJsonBody({ state: "unconfirmed", text: "null" }), { value: null });
  t.equal(parseJsonBody({ state: "damaged", text: "{}" }), undefined);
  for (const text of ["", "{", nested(100_000)]) t.equal(parseJsonBody({ state: "whole", text }), undefined);
});

t.test("depth counts nesting, not brackets", async (t) => {
  t.notOk(isTooComplex(nested(LIMITS.depth)));
  t.ok(isTooComplex(nested(LIMITS.depth + 1)));
  t.notOk(isTooComplex(JSON.stringify([`"${"[".repeat(2000)}`, ...Array(2000).fill({})])));
});

t.test("a repeated name is found however it is spelled", async (t) => {
  for (const text of ['{"a":1,"a":1}', '[{"b":{"a" :1,"\\u0061"\n:2}}]', '{"__proto__":1,"__proto__":2}']) {
    t.ok(repeats(text), text);
  }
  t.notOk(repeats('{"a":"\\":\\\\","b":{"a":" :"}}'));
  fc.assert(
    fc.property(fc.json(), (json) => !repeats(json) && repeats(`{"k":${json},"k":0}`)),
    { seed: 1, numRuns: 300 },
  );
});
