import t from "tap";
import { accountedBy, accountFor, LARGEST_GROUP } from "../../../scripts/account-for.js";
import { recordOf } from "../../../scripts/contract-record.js";
import { contractMembers, isWithin } from "../../../verifier/contracts/common/drift/accounting.js";
import { CONTRACTS } from "../../../verifier/contracts/index.js";
import { sourcesIn } from "../../../verifier/contracts/common/drift/sources.js";

const membersOf = (contract) => contractMembers([...new Map(sourcesIn("", contract)).keys()]);

t.test("members are blocks, values, lists of values, and the objects of a list", async (t) => {
  const contract = {
    text: "# A\n\nOne.\n\nTwo.",
    data: { limit: 1, names: ["a", "b"], shapes: [{ of: [1] }, { a: 1, b: 2 }] },
  };
  t.same(membersOf(contract), [
    "/text#a/1",
    "/text#a/2",
    "/data/limit",
    "/data/names",
    "/data/shapes/0",
    "/data/shapes/1",
  ]);
});

t.test("a broad source accounts for nothing", async (t) => {
  const group = (size) => Object.fromEntries(Array.from({ length: size }, (_, index) => [`m${index}`, true]));
  const members = membersOf({
    small: group(LARGEST_GROUP),
    smaller: [1, 2],
    broad: group(LARGEST_GROUP + 1),
  });
  t.equal(accountedBy(["/small"], members).size, LARGEST_GROUP);
  t.same([...accountedBy(["/broad", "/broad/m1", "/smaller/1"], members)], ["/broad/m1", "/smaller"]);
});

for (const { name, clauses } of CONTRACTS) {
  t.test(`${name}: every member leads to a clause, or is informative`, async (t) => {
    const { sources, members, otherSources } = recordOf(name);
    const account = accountFor(members, clauses, otherSources);
    t.same(account.unaccounted, []);

    const informative = Object.values(otherSources.informative).flat();
    const listed = [...informative, ...Object.values(otherSources.further).flat()];
    const idle = listed.filter((source) => accountedBy([source], members).size === 0);
    t.same(idle, [], "each listed source names a member, or a small group");
    const both = informative.filter((source) => clauses.some((clause) => clause.sources.includes(source)));
    t.same(both, [], "nothing that a clause cites by name is called informative");
    const strangers = Object.keys(otherSources.further).filter(
      (id) => !clauses.some((clause) => clause.id === id),
    );
    t.same(strangers, [], "further sources belong to real clauses");
    const dangling = clauses
      .flatMap((clause) => clause.sources)
      .filter((cited) => !sources.some((source) => isWithin(source, cited)));
    t.same(dangling, [], "each clause's sources have digests");
  });
}
