import { execFileSync } from "node:child_process";
import t from "tap";
import { utf8 } from "../../verifier/crypto/encodings.js";
import { fast } from "../../verifier/crypto/fast.js";
import { reference } from "../../verifier/crypto/reference.js";
import { openBox, sealBox } from "../../verifier/crypto/sealed-box.js";
import { SodiumBatches } from "../../verifier/crypto/sodium-batches.js";
import { MIXED_ORDER_SIGNATURES } from "./mixed-order.js";
import { boxUnderZeroSecret, LOW_ORDER_KEYS } from "./weak-boxes.js";

/** Every third signature is over another message. Keys take turns, and messages grow from empty. */
const cases = Array.from({ length: 150 }, (_, index) => {
  const seed = new Uint8Array(32).fill(index % 7);
  const message = utf8("m".repeat(index));
  const isValid = index % 3 !== 1;
  const signature = fast.ed25519Sign(seed, isValid ? message : utf8("other"));
  return { isValid, input: [fast.ed25519PublicKey(seed), message, signature] as const };
});

const secret = new Uint8Array(32).fill(1);
const publicKey = fast.x25519PublicKey(secret);
const seal = (text, key = publicKey) => sealBox(reference, key, utf8(text), new Uint8Array(32).fill(2));
const textOf = (bytes) => bytes && Buffer.from(bytes).toString();

const onWorkersAlone = (t) => new SodiumBatches(async () => t.fail("a worker gave up"));

t.test("workers give each signature its own answer, in full batches and alone", async (t) => {
  const threads = onWorkersAlone(t);
  t.same(
    await Promise.all(cases.map(({ input }) => threads.verify(...input))),
    cases.map(({ isValid }) => isValid),
  );
  for (const { input, isValid } of cases.slice(0, 3)) t.equal(await threads.verify(...input), isValid);
});

// This is why sodium-native's version is pinned: an answer must not depend on the thread that gave it.
t.test("workers agree with both providers on points of mixed order", async (t) => {
  const threads = onWorkersAlone(t);
  const answers = await Promise.all(MIXED_ORDER_SIGNATURES.map((input) => threads.verify(...input)));
  t.same(new Set(answers), new Set([true, false]));
  for (const crypto of [fast, reference])
    t.same(
      answers,
      MIXED_ORDER_SIGNATURES.map((input) => crypto.ed25519Verify(...input)),
      crypto.name,
    );
});

t.test("boxes share a batch with signatures, and open just as the reference provider's do", async (t) => {
  const threads = onWorkersAlone(t);
  const boxes = [
    seal(""),
    seal("a message"),
    seal("for another", fast.x25519PublicKey(new Uint8Array(32).fill(9))),
    seal("cut short").subarray(0, -1),
    ...LOW_ORDER_KEYS.map((key) => boxUnderZeroSecret(key, publicKey)),
  ];
  const opened = boxes.map((box) => textOf(openBox(reference, secret, publicKey, box)));
  t.strictSame(opened.slice(0, 3), ["", "a message", undefined]);
  const answers = boxes.flatMap((box, index) => [
    threads.open(secret, publicKey, box).then(textOf),
    threads.verify(...cases[index].input),
  ]);
  t.strictSame(
    await Promise.all(answers),
    opened.flatMap((text, index) => [text, cases[index].isValid]),
  );
});

t.test(
  "when a batch fails, signatures are verified elsewhere, and boxes are left to the caller",
  async (t) => {
    const threads = new SodiumBatches(fast.ed25519VerifyAhead);
    // A key of the wrong length makes libsodium throw.
    const answers = await Promise.all([
      threads.verify(new Uint8Array(0), new Uint8Array(0), new Uint8Array(0)),
      threads.open(secret, publicKey, seal("a message")),
      ...cases.slice(0, 3).map(({ input }) => threads.verify(...input)),
    ]);
    t.strictSame(answers, [false, undefined, true, false, true]);
  },
);

t.test("a process waits for its workers' answers, and then ends", async (t) => {
  const script = `
    import { fast } from "./verifier/crypto/fast.ts";
    const seed = new Uint8Array(32);
    const input = [fast.ed25519PublicKey(seed), seed, fast.ed25519Sign(seed, seed)];
    const answers = await Promise.all(Array.from({ length: 600 }, () => fast.ed25519VerifyAhead(...input)));
    console.log(answers.filter(Boolean).length, fast.openBoxAhead(seed, seed, new Uint8Array(47)));
  `;
  const args = ["--import", "tsx", "--input-type=module", "-e", script];
  t.equal(
    execFileSync(process.execPath, args, { encoding: "utf8" }),
    "600 undefined\n",
    "and a box without room for a tag is not sent to them",
  );
});
