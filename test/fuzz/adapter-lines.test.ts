import { ok } from "node:assert/strict";
import { Readable } from "node:stream";
import fc from "fast-check";
import t from "tap";
import { OPS } from "../../verifier/contracts/vectors.js";
import { fast } from "../../verifier/crypto/fast.js";
import { PLAIN } from "../../verifier/report/text/layout.js";
import { readAnswer, readGreeting } from "../../verifier/tools/vectors/adapter.js";
import { loadCorpus } from "../../verifier/tools/vectors/corpus.js";
import { replies } from "../../verifier/tools/vectors/own-adapter.js";
import { validate as isResult } from "../../verifier/tools/vectors/result.schema.js";
import { runVectors } from "../../verifier/tools/vectors/runner.js";
import { runJunit, runText } from "../../verifier/tools/vectors/text.js";
import { byteEdits, damaged, edited, place, resultOrRefusal, runs, valueEdit } from "./support.js";

const CASES = (await loadCorpus()).flatMap((file) => file.vectors.map((vector) => ({ file, vector })));

/** Spoils a message as a value, or as bytes. */
const spoiler = fc.oneof(
  fc.array(valueEdit, { maxLength: 3 }).map((edits) => ({ edits })),
  byteEdits.map((bytes) => ({ bytes })),
);
const lineOf = (message, { edits = [], bytes = [] }) =>
  String(damaged(JSON.stringify(edited(message, edits)), bytes));

t.test("any answer gives a valid result in every format", async (t) => {
  const property = fc.asyncProperty(place, spoiler, async (at, spoil) => {
    const { file, vector } = CASES[at % CASES.length];
    const answer = vector.output ? { output: vector.output } : { reject: "no" };
    const adapter = {
      greet: async () => ({ name: "test", ops: [file.op] }),
      ask: async () => readAnswer(lineOf({ id: 1, ...answer }, spoil), 1),
      close: async () => {},
    };
    const result = await runVectors(adapter, [{ ...file, vectors: [vector] }]);
    ok(isResult(JSON.parse(JSON.stringify(result))) && runText(result, PLAIN) && runJunit(result));
  });
  await t.resolves(fc.assert(property, runs(500)));
});

t.test("any greeting is understood, or is a breach", async (t) => {
  const property = fc.property(spoiler, (spoil) => {
    const answer = readAnswer(lineOf({ id: 0, output: { name: "a", ops: ["b", "c"] } }, spoil), 0);
    const { error, name, ops } = "error" in answer ? answer : readGreeting(answer);
    ok(error || [name, ...ops].every((each) => typeof each === "string"));
  });
  t.doesNotThrow(() => fc.assert(property, runs(300)));
});

t.test("our own adapter answers any request in one line, or refuses it", async (t) => {
  const property = fc.asyncProperty(place, spoiler, async (at, spoil) => {
    const { file, vector } = CASES[at % CASES.length];
    const lines = Readable.from([lineOf({ id: 1, op: file.op, input: vector.input }, spoil)]);
    const reply = await resultOrRefusal(() =>
      replies({ crypto: fast, ops: OPS, fixedInput: {} }, lines).next(),
    );
    ok(reply?.value === undefined || /^\{[^\n]*\}\n$/.test(reply.value));
  });
  await t.resolves(fc.assert(property, runs(500)));
});
