import t from "tap";
import { exampleAdapter, withOnlyStep } from "../../../fixtures/vectors/mutant.js";
import { MUTANTS } from "../../../fixtures/vectors/mutants.js";
import { DIAGNOSIS_FAILED, judge } from "../../../verifier/tools/vectors/compare.js";
import { casesOf, loadCorpus } from "../../../verifier/tools/vectors/corpus.js";
import { runVectors } from "../../../verifier/tools/vectors/runner.js";

const corpus = await loadCorpus();

t.test("the adapter passes every vector until it is mutated", async (t) => {
  const { summary } = await runVectors(await exampleAdapter(), corpus);
  t.same(summary, { passed: casesOf(corpus).length, failed: 0, errors: 0, not_run: 0 });
});

/** Stops at the first vector that fails, since a diagnosis of each later one is slow and would not be read. */
async function firstDifference(adapter, file) {
  for (const { id } of casesOf([file])) {
    const { difference } = (await runVectors(adapter, [file], { id: [id] })).results[0];
    // A rejection's cause depends on the other answers.
    if (difference?.kind === "rejected")
      return (await runVectors(adapter, [file])).results.find((each) => each.id === id).difference;
    if (difference) return difference;
  }
}

t.test("each mutant fails a vector, and three in four are told their mistake first", async (t) => {
  const named = { everyStep: 0, lastStep: 0 };
  for (const mutant of MUTANTS) {
    const { op, mistake, cause } = mutant;
    const everyStep = await exampleAdapter(mutant);
    const file = corpus.find((each) => each.op === op);
    const answers = await Promise.all(casesOf([file]).map(({ input }) => everyStep.ask({ op, input }, 0)));
    t.notOk(
      answers.find((answer) => "error" in answer),
      `${op}: ${mistake} crashes on no vector`,
    );
    const lastStep = withOnlyStep(everyStep, file.steps.at(-1));
    for (const [shown, adapter] of Object.entries({ everyStep, lastStep })) {
      const difference = await firstDifference(adapter, file);
      t.ok(difference, `${op}: ${mistake} (${shown})`);
      const told = difference?.cause ?? "nothing";
      if (cause.test(told)) named[shown]++;
      else t.comment(`not named; it is told: ${told}`);
    }
  }
  t.ok(MUTANTS.length >= 40);
  for (const [shown, count] of Object.entries(named))
    t.ok(count >= 0.75 * MUTANTS.length, `${shown}: ${count} of ${MUTANTS.length} are named`);
});

t.test("no diagnosis breaks on a senseless answer, or names a mistake in unrelated bytes", async (t) => {
  const unrelated = Buffer.from("32 bytes that no mistake gives..").toString("hex");
  for (const file of corpus) {
    const vector = casesOf([file]).find(({ verdict }) => verdict === "valid");
    const causeOf = (step, value) => judge(vector, { output: { [step]: value } })?.cause;
    const causes = file.steps.flatMap((step) =>
      ["", "zz", "00", 7, [], {}, { a: null }].map((value) => causeOf(step, value) ?? ""),
    );
    t.same(
      causes.filter((cause) => cause.startsWith(DIAGNOSIS_FAILED)),
      [],
      file.op,
    );
    const hexSteps = file.steps.filter((step) => /^[\da-f]{24,}$/.test(vector.output[step]));
    t.same(
      hexSteps.flatMap((step) => causeOf(step, unrelated) ?? []),
      [],
      `${file.op}, with unrelated bytes`,
    );
  }
});
