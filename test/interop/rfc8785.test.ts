import { readFileSync } from "node:fs";
import t from "tap";
import { canonicalJson } from "../../verifier/crypto/canonical-json.js";
import { toHex, utf8 } from "../../verifier/crypto/encodings.js";

for (const name of ["arrays", "french", "structures", "unicode", "values", "weird"]) {
  const input = JSON.parse(readFileSync(`../shared/rfc8785/input/${name}.json`, "utf8"));
  t.equal(
    toHex(utf8(canonicalJson(input))),
    readFileSync(`../shared/rfc8785/output/${name}.json`, "hex"),
    name,
  );
}
