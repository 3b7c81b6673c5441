import { execFileSync } from "node:child_process";
import t from "tap";
import { utf8 } from "../../verifier/crypto/encodings.js";
import { fast } from "../../verifier/crypto/fast.js";
import { VerifyThreads } from "../../verifier/crypto/verify-threads.js";

/** Every third signature is over another message. Keys take turns, and messages grow from empty. */
const cases = Array.from({ length: 150 }, (_, index) => {
  const seed = new Uint8Array(32).fill(index % 7);
  const message = utf8("m".repeat(index));
  const isValid = index % 3 !== 1;
  const signature = fast.ed25519Sign(seed, isValid ? message : utf8("other"));
  return { isValid, input: [fast.ed25519PublicKey(seed), message, signature] as const };
});

t.test("workers give each signature its own answer, in full batches and alone", async (t) => {
  const threads = new VerifyThreads(() => t.fail("a worker gave up"));
  t.same(
    await Promise.all(cases.map(({ input }) => threads.verify(...input))),
    cases.map(({ isValid }) => isValid),
  );
  for (const { input, isValid } of cases.slice(0, 3)) t.equal(await threads.verify(...input), isValid);
});

t.test("when a worker dies, the main thread answers for it", async (t) => {
  const threads = new VerifyThreads(fast.ed25519Verify);
  // A key of the wrong length spoils the batch, which makes the worker throw.
  const spoiler = [new Uint8Array(0), new Uint8Array(0), new Uint8Array(0)] as const;
  t.equal(await threads.verify(...spoiler), false);
  for (const { input, isValid } of cases.slice(0, 4)) t.equal(await threads.verify(...input), isValid);
});

t.test("a process waits for its workers' answers, and then ends", async (t) => {
  const script = `
    import { fast } from "./verifier/crypto/fast.ts";
    const seed = new Uint8Array(32);
    const input = [fast.ed25519PublicKey(seed), seed, fast.ed25519Sign(seed, seed)];
    const answers = await Promise.all(Array.from({ length: 600 }, () => fast.ed25519VerifyAhead(...input)));
    console.log(answers.filter(Boolean).length);
  `;
  const args = ["--import", "tsx", "--input-type=module", "-e", script];
  t.equal(execFileSync(process.execPath, args, { encoding: "utf8" }), "600\n");
});
