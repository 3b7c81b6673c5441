// Needs Debian's python3-nacl and python3-cryptography, or a Python with both named in NACL_PYTHON.
import { execFileSync } from "node:child_process";
import t from "tap";
import { loadCorpus } from "../../verifier/tools/vectors/corpus.js";
import { wireproof } from "../cli/run.js";

const ADAPTERS = {
  Python: [process.env.NACL_PYTHON ?? "/usr/bin/python3", "vectors/adapters/python/adapter.py"],
  TypeScript: [process.execPath, "--import=tsx", "vectors/adapters/typescript/adapter.ts"],
};
const HELLO = `${JSON.stringify({ id: 0, op: "hello", input: { protocol: 1 } })}\n`;
const everyOp = (await loadCorpus()).map((file) => file.op).sort();

for (const [language, [program, ...args]] of Object.entries(ADAPTERS)) {
  t.test(`the ${language} example adapter passes every op`, async (t) => {
    // A run passes without the ops that an adapter does not list.
    const { output } = JSON.parse(execFileSync(program, args, { input: HELLO, env: {}, encoding: "utf8" }));
    t.same(output.ops.sort(), everyOp);

    const { status, stdout, stderr } = wireproof(["vectors", "run", "--", program, ...args]);
    t.equal(status, 0, "exits 0", { stdout, stderr });
  });
}
