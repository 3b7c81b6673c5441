// Needs Python 3, and nothing beyond its standard library.
import { readFileSync } from "node:fs";
import t from "tap";
import { wireproof } from "../cli/run.js";

const [, WALKTHROUGH] = /```python\n([^]*?)```/.exec(readFileSync("docs/vectors.md", "utf8"));

function run(source) {
  const args = ["vectors", "run", "--format", "json", "--", "python3", "-c", source];
  const { status, stdout } = wireproof(args, { env: { PATH: process.env.PATH } });
  return { status, ...JSON.parse(stdout) };
}

t.test("the walkthrough's adapter passes its op", async (t) => {
  t.match(run(WALKTHROUGH), { status: 0, summary: { passed: 2 } });
});

for (const ensureAscii of ["True", "False"]) {
  t.test(`json.dumps with ensure_ascii=${ensureAscii} is not canonical, and is told why`, async (t) => {
    const dumps = `json.dumps(json.loads(input["json"]), sort_keys=True, separators=(",", ":"), ensure_ascii=${ensureAscii})`;
    const ops = `OPS = {"canonical-json": lambda input: {"canonical": ${dumps}.encode().hex()}}`;
    const { status, results } = run(WALKTHROUGH.replace(/^OPS = .*$/m, ops));
    const causes = results
      .filter((result) => result.status !== "pass")
      .map(({ difference }) => difference.cause);

    t.equal(status, 1);
    t.ok(causes.every(Boolean), "every failure has a cause");
    t.match(causes.join("\n"), "keys sorted by code point, not by UTF-16 unit");
    t.equal(causes.includes("non-ASCII escaped"), ensureAscii === "True");
  });
}
