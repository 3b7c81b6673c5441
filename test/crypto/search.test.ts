import t from "tap";
import { Diagnoser, rare, several } from "../../verifier/crypto/search.js";

const append = (end) => (text) => text + end;
const STEP = {
  a: append("a"),
  b: append("b"),
  "upper case": (text) => text.toUpperCase(),
  ...rare(several("a digit", [..."0123456789"].map(append))),
};

function counting(diagnoser = new Diagnoser(), step = STEP) {
  const count = { tests: 0 };
  const explain = (right, observed) =>
    diagnoser.explain({
      build: (choose) => [choose(right, step)],
      fits: (made) => (count.tests++, made === observed),
    });
  return { count, explain };
}

t.test("the fewest departures are named, in the order of their steps", async (t) => {
  const cases = { x: "", xa: "a", x7: "a digit", xab: "a; b", xb3: "b; a digit", XAB: "a; b; upper case" };
  for (const [observed, cause] of Object.entries(cases)) t.equal(counting().explain("x", observed), cause);
  t.equal(counting().explain("x", "y"), undefined);
});

t.test("a known cause costs one test, and only what shows of it is named", async (t) => {
  const { count, explain } = counting();
  t.equal(explain("x", "X7"), "upper case; a digit");
  count.tests = 0;
  t.equal(explain("y", "Y7"), "upper case; a digit");
  t.equal(explain("Z", "Z7"), "a digit");
  t.equal(count.tests, 2);
});

t.test("failures with no cause cost a fixed sum, and known causes are still named", async (t) => {
  const wide = several(
    "a number",
    Array.from({ length: 200 }, (_, index) => append(` ${index}`)),
  );
  const { count, explain } = counting(new Diagnoser(), wide);
  t.equal(explain("x", "x 5"), "a number");
  for (let caller = 0; caller < 1000; caller++) explain(`${caller}`, "unheard of");
  t.ok(count.tests < 12_000, `${count.tests} tests`);
  t.equal(explain("y", "y 5"), "a number");
});

t.test("however many causes are known, a failure costs two tests on average", async (t) => {
  const { count, explain } = counting();
  const causes = Array.from({ length: 5000 }, (_, caller) =>
    explain(`${caller}x`, `${caller}x${caller % 10}`),
  );
  t.ok(count.tests < 2 * 5000 + 2000, `${count.tests} tests`);
  t.same(new Set(causes.slice(0, 150)), new Set(["a digit"]));
  t.ok(causes.slice(-20).includes("a digit"), "naming never stops for good");
});
