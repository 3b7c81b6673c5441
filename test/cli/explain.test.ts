import t from "tap";
import { isChecked } from "../../verifier/core/clause.js";
import { CONTRACTS } from "../../verifier/contracts/index.js";
import { assertRefused } from "./run.js";
import { wireproof } from "./warm.js";

const clauses = CONTRACTS.flatMap((contract) => contract.clauses);
const clause = clauses.find(isChecked)!;

t.test("lists every clause", async (t) => {
  const lines = wireproof(["explain"]).stdout.split("\n");
  t.same(
    clauses.filter(({ id }) => !lines.includes(`  ${id}`)),
    [],
  );
});

t.test("shows a clause by its id, and several by a prefix", async (t) => {
  const { status, stdout } = wireproof(["explain", clause.id]);
  t.equal(status, 0);
  for (const part of [clause.id, ...clause.sources, /binds +(client|server)/, /needs +\w/, /level +\w/])
    t.match(stdout, part);

  const all = wireproof(["explain", "happiness."]).stdout;
  t.equal(
    all.match(/^happiness\./gm)?.length,
    clauses.filter(({ id }) => id.startsWith("happiness.")).length,
  );
  t.match(all, /unchecked +\w/, "an unobservable clause gives its reason");
});

t.test("suggests the nearest id", async (t) => {
  const suggestion = new RegExp(`did you mean ${clause.id}\\?`);
  assertRefused(t, wireproof(["explain", clause.id.replace("pp", "p")]), suggestion);
  assertRefused(t, wireproof(["explain", clause.id.replace("happiness.", "")]), suggestion);
  assertRefused(t, wireproof(["explain", "zzzz"]), /lists them all/);
});

t.test("gives each party's severity and remedy, and how the contract's silence is read", async (t) => {
  const { stdout } = wireproof(["explain", "happiness.auth.signature"]);
  t.match(stdout, /severity +client: medium\s+server: high/);
  t.match(stdout, /remedy +client: Sign [^]+ server: Verify /);
  t.match(stdout, /we read +A signature may cover the path/);
});
