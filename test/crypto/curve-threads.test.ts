import { execFileSync } from "node:child_process";
import t from "tap";
import { toHex, utf8 } from "../../verifier/crypto/encodings.js";
import { fast } from "../../verifier/crypto/fast.js";
import { reference } from "../../verifier/crypto/reference.js";
import { CurveThreads } from "../../verifier/crypto/curve-threads.js";

/** Every third signature is over another message. Keys take turns, and messages grow from empty. */
const cases = Array.from({ length: 150 }, (_, index) => {
  const seed = new Uint8Array(32).fill(index % 7);
  const message = utf8("m".repeat(index));
  const isValid = index % 3 !== 1;
  const signature = fast.ed25519Sign(seed, isValid ? message : utf8("other"));
  return { isValid, input: [fast.ed25519PublicKey(seed), message, signature] as const };
});

const keyPairs = [1, 2, 3, 1].map((byte, index) => {
  return [new Uint8Array(32).fill(byte), fast.x25519PublicKey(new Uint8Array(32).fill(9 + index))] as const;
});
const secrets = keyPairs.map((pair) => toHex(reference.x25519(...pair)));

function failing(t) {
  const giveUp = () => void t.fail("a worker gave up");
  return { ed25519Verify: giveUp, x25519: giveUp };
}

t.test("agreements share a batch with signatures, and match the reference provider's", async (t) => {
  const threads = new CurveThreads(failing(t));
  const answers = await Promise.all(
    keyPairs.flatMap((pair, index) => [
      threads.agree(...pair).then(toHex),
      threads.verify(...cases[index].input),
    ]),
  );
  t.same(
    answers,
    secrets.flatMap((secret, index) => [secret, cases[index].isValid]),
  );
});

t.test("workers give each signature its own answer, in full batches and alone", async (t) => {
  const threads = new CurveThreads(failing(t));
  t.same(
    await Promise.all(cases.map(({ input }) => threads.verify(...input))),
    cases.map(({ isValid }) => isValid),
  );
  for (const { input, isValid } of cases.slice(0, 3)) t.equal(await threads.verify(...input), isValid);
});

t.test("when a worker dies, the main thread answers for it", async (t) => {
  const threads = new CurveThreads(fast);
  // A key of the wrong length spoils the batch, which makes the worker throw.
  const spoiler = [new Uint8Array(0), new Uint8Array(0), new Uint8Array(0)] as const;
  t.equal(await threads.verify(...spoiler), false);
  t.equal(toHex(await threads.agree(...keyPairs[0])), secrets[0]);
  for (const { input, isValid } of cases.slice(0, 4)) t.equal(await threads.verify(...input), isValid);
});

t.test("a process waits for its workers' answers, and then ends", async (t) => {
  const script = `
    import { fast } from "./verifier/crypto/fast.ts";
    const seed = new Uint8Array(32);
    const input = [fast.ed25519PublicKey(seed), seed, fast.ed25519Sign(seed, seed)];
    const answers = await Promise.all(Array.from({ length: 600 }, () => fast.ed25519VerifyAhead(...input)));
    console.log(answers.filter(Boolean).length, await fast.x25519Ahead(seed, new Uint8Array(32)));
  `;
  const args = ["--import", "tsx", "--input-type=module", "-e", script];
  t.equal(
    execFileSync(process.execPath, args, { encoding: "utf8" }),
    "600 undefined\n",
    "and a key of low order shares nothing",
  );
});
