import { readFileSync } from "node:fs";
import t from "tap";
import { renderSourceDigests } from "../../scripts/source-digests.js";
import { CONTRACTS } from "../../verifier/contracts/index.js";
import { resolveSource } from "../../verifier/contracts/common/drift/sources.js";
import { fast } from "../../verifier/crypto/fast.js";

for (const { name, sha256, clauses } of CONTRACTS) {
  t.test(`the catalog of ${name} matches the published contract`, async (t) => {
    const published = readFileSync(`../shared/contracts/${name}.json`, "utf8");
    t.equal(sha256, fast.sha256Hex(published));
    t.equal(
      readFileSync(`verifier/contracts/${name}/source-digests.json`, "utf8"),
      renderSourceDigests(published),
    );

    const contract = JSON.parse(published);
    const dangling = clauses
      .flatMap(({ id, sources }) => sources.map((source) => ({ id, source })))
      .filter(({ source }) => resolveSource(contract, source) === undefined);
    t.same(dangling, [], "every source resolves");
  });
}
