import { createHash } from "node:crypto";
import t from "tap";
import { withUnreducedScalar } from "../../../verifier/contracts/common/vectors/weak-ed25519.js";
import { fromLittleEndian, GROUP_ORDER, toLittleEndian } from "../../../verifier/crypto/ed25519-checks.js";
import { fast } from "../../../verifier/crypto/fast.js";
import { judge } from "../../../verifier/tools/vectors/compare.js";
import { casesOf, loadCorpus } from "../../../verifier/tools/vectors/corpus.js";

const sha512 = (...parts) => createHash("sha512").update(Buffer.concat(parts)).digest();
const scalarOf = (seed) =>
  (fromLittleEndian(sha512(seed).subarray(0, 32)) & (2n ** 254n - 8n)) | (2n ** 254n);

/** RFC 8032 section 5.1.6, with another r. */
function hedged(seed, message) {
  const noise = sha512(message).subarray(0, 32);
  const point = fast.ed25519PublicKey(noise);
  const challenge = fromLittleEndian(sha512(point, fast.ed25519PublicKey(seed), message));
  return Buffer.concat([point, toLittleEndian((scalarOf(noise) + challenge * scalarOf(seed)) % GROUP_ORDER)]);
}

const vectors = casesOf(await loadCorpus()).filter(({ op, output }) => op.endsWith("-sign") && output);

/** The search for a wrong signature's cause takes a second, so one vector stands for each op. */
const few = [...new Map(vectors.map((each) => [each.op, each])).values()];

function failures(sign, encoding = "base64", among = few) {
  return among.filter((vector) => {
    const { input, output } = vector;
    const bytes = Buffer.from(sign(Buffer.from(input.seed, "hex"), Buffer.from(output.transcript, "hex")));
    const headers = output.headers && {
      headers: { ...output.headers, "x-agent-sig": bytes.toString(encoding) },
    };
    return judge(vector, { output: { signature: bytes.toString("hex"), ...headers } });
  });
}

t.test("a signer that adds randomness passes every signing op", async (t) => {
  t.equal(new Set(vectors.map(({ op }) => op)).size, 6);
  t.same(failures(hedged, "base64", vectors), []);
});

t.test("it still fails for other bytes, another key, an unreduced S or another spelling", async (t) => {
  t.same(
    failures((seed, message) => hedged(seed, message.subarray(1))),
    few,
  );
  t.same(
    failures((_, message) => hedged(Buffer.alloc(32), message)),
    few,
  );
  t.same(
    failures((seed, message) => withUnreducedScalar(hedged(seed, message))),
    few,
  );
  t.same(
    failures(hedged, "base64url"),
    few.filter(({ op }) => op === "request-sign"),
  );
});
