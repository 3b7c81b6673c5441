import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import t from "tap";
import {
  invalid,
  madeUpBytes,
  oneAnswer,
  suite,
  valid,
} from "../../../verifier/contracts/common/vectors/drafts.js";
import { weakSignatures } from "../../../verifier/contracts/common/vectors/weak-ed25519.js";
import { CONTRACTS } from "../../../verifier/contracts/index.js";
import { OPS } from "../../../verifier/contracts/vectors.js";
import { utf8 } from "../../../verifier/crypto/encodings.js";
import { fast } from "../../../verifier/crypto/fast.js";
import { reference } from "../../../verifier/crypto/reference.js";
import { loadCorpus, readVectorFile } from "../../../verifier/tools/vectors/corpus.js";
import { generate } from "../../../verifier/tools/vectors/generate.js";
import { scratchFolder } from "../../cli/run.js";

const corpus = await loadCorpus();
const vectors = corpus.flatMap((file) => file.vectors);

t.test("every op has one file, with a vector that must be answered", async (t) => {
  t.same(corpus.map(({ op }) => op).sort(), OPS.map(({ name }) => name).sort());
  t.same(
    corpus.filter((file) => !file.vectors.some(({ verdict }) => verdict === "valid")),
    [],
  );
});

t.test("every clause is in its contract's catalog", async (t) => {
  for (const { name, clauses } of CONTRACTS) {
    const known = new Set(clauses.map(({ id }) => id));
    const cited = corpus
      .filter(({ contract }) => contract === name)
      .flatMap((file) => file.vectors.flatMap(({ clauses }) => clauses));
    t.ok(cited.length > 0);
    t.same(
      cited.filter((id) => !known.has(id)),
      [],
    );
  }
});

t.test("no two vectors of an op have the same input", async (t) => {
  const keys = vectors.map(({ id, input }) => id.split("/")[0] + JSON.stringify(input));
  t.same(
    vectors.filter((_, index) => keys.indexOf(keys[index]) < index).map(({ id }) => id),
    [],
  );
});

t.test("every output has all its steps, and every file with a layout says what it proves", async (t) => {
  for (const { op, steps, notice, vectors } of corpus) {
    t.same(
      vectors.filter(({ output }) => output && Object.keys(output).join() !== steps.join()),
      [],
      op,
    );
    t.equal(/no proof/.test(notice ?? ""), "layouts" in vectors[0].input);
  }
});

t.test("the page names every op, answer and input member", async (t) => {
  const page = readFileSync("docs/vector-ops.md", "utf8");
  const names = corpus.flatMap(({ op, steps, vectors }) => [
    op,
    steps.at(-1),
    ...Object.keys(vectors[0].input),
  ]);
  t.same(
    names.filter((name) => !page.includes(`\`${name}\``)),
    [],
  );
});

t.test("the weak signatures are traps: a lax verifier accepts each", async (t) => {
  const message = utf8("any message");
  for (const { name, publicKey, signature } of weakSignatures(fast, madeUpBytes("seed"), message))
    t.ok(reference.ed25519VerifyLax(publicKey, message, signature), name);
});

t.test("generating fails where an op disagrees with a case", async (t) => {
  const generating = (stated) => () =>
    generate(fast, OPS, { contract: "plaza", suites: [suite("base64url", "clause", [stated])], leftOut: [] });
  t.throws(generating(invalid("a", "", { text: "AAAA" })), /base64url\/a is stated to be invalid.*accepts/);
  t.throws(generating(valid("a", "", { text: "A" })), /rejects it/);
  t.throws(generating(oneAnswer("a", "", { text: "A" })), /rejects it/);
  t.throws(generating(valid("a", "", { text: "AA" }, "01")), /answers "00"/);
});

t.test("a vector file is read as an editor saves it, and a flawed one is refused", async (t) => {
  const folder = scratchFolder(t);
  await t.rejects(loadCorpus(folder), /holds no vector files/);
  const path = join(folder, "ulid.json");
  const text = readFileSync("vectors/happiness/ulid.json", "utf8");
  writeFileSync(path, `\ufeff${text.replaceAll("\n", "\r\n")}`);
  writeFileSync(join(folder, "package.json"), "{}");
  t.same(await loadCorpus(folder), [corpus.find(({ op }) => op === "ulid")]);
  const flaws: [string, RegExp][] = [
    [text.slice(0, 500), /ulid.json:\d+: is cut short/],
    [text.replace("{", "{\n,"), /ulid.json:2: is not JSON/],
    [text.replace('"valid"', '"good"'), /vectors item 1.verdict must be one of/],
    [text.replace("ulid/zero", "ulid/ordinary"), /ulid\/ordinary is there twice/],
    [text.replace('"time_ms":', '"time":'), /lacks the output of the last step/],
    [text.replace('"valid"', '"invalid"'), /can have no output/],
  ];
  for (const [flawed, message] of flaws) {
    writeFileSync(path, flawed);
    await t.rejects(readVectorFile(path), message);
    await t.rejects(loadCorpus(folder), message);
  }
});
