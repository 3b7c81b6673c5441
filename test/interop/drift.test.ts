import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import t from "tap";
import { servingContract } from "../../fixtures/editions.js";
import { LAWFUL_RUNS } from "../../fixtures/faults.js";
import { EDITIONS } from "../../verifier/contracts/editions.js";
import { audit } from "../../verifier/index.js";
import { scratchFolder } from "../cli/run.js";
import { wireproof } from "../cli/warm.js";
import { edited } from "../tools/drift/support.js";

const CASES = {
  happiness: {
    url: /\/privacy$/,
    insert: (c) => (c.contract = c.contract.replace(/^## Private check-in.*\n/m, "$&\nA new rule.\n")),
    appeared: "/contract#private-check-in-format/1",
    change: (c) => (c.contract = c.contract.replace(/^## Managed product.*\n\n/m, "$&Not so: ")),
    clause: /happiness\.reply\.link/,
    vary: () => {},
  },
  plaza: {
    url: /section=private_relay/,
    insert: (c) => c.data.schemas.anyOf.unshift({ type: "object", required: ["a", "b"] }),
    appeared: "/data/schemas/anyOf/0",
    change: (c) => c.data.wire.envelope.maximum_lifetime_hours++,
    clause: /plaza\.envelope\.lifetime/,
    vary(c) {
      c.request_id = "1";
      c.data.entry_language = "fr";
      c.data.transport.runtime_required = "Un autre texte.";
      c.data.site_reception_followup.question.enabled = true;
    },
  },
};

const reversed = (_, value) =>
  value?.constructor === Object ? Object.fromEntries(Object.entries(value).reverse()) : value;

for (const { name, origin, clauses } of EDITIONS) {
  const { url, insert, appeared, change, clause, vary } = CASES[name];
  const path = `../shared/contracts/${name}.json`;
  const text = readFileSync(path, "utf8");
  const published = JSON.parse(text);

  t.test(`contract check on ${name}`, async (t) => {
    const file = join(scratchFolder(t), "copy.json");
    const check = (content) => {
      writeFileSync(file, content);
      const { status, stdout } = wireproof(["contract", "check", file, "--format", "json"]);
      return { status, ...JSON.parse(stdout) };
    };
    const resaved = `\ufeff${JSON.stringify(published, reversed, 4).replaceAll("\n", "\r\n")}`;
    for (const same of [text, resaved]) t.match(check(same), { status: 0, contract: name, drifted: false });
    const { differences } = check(edited(insert, published));
    t.same(
      differences.map(({ change, source }) => [change, source]),
      [["appeared", appeared]],
    );
    const changed = check(edited(change, published));
    t.match(changed, { status: 1, differences: { length: 1 } });
    t.match(changed.clauses.join(), clause);
  });

  t.test(`explain quotes every source of ${name}`, async (t) => {
    const { stdout } = wireproof(["explain", `${name}.`, "--contract", path]);
    t.notMatch(stdout, /^ {2}\/\S+ {2}(GONE|CHANGED)/m);
    t.equal(stdout.match(/^ {2}\/\S+\n {2}\| /gm)?.length, clauses.flatMap(({ sources }) => sources).length);
  });

  t.test(`an audit of a capture that serves ${name}`, async (t) => {
    const lawful = await LAWFUL_RUNS[name]();
    const judged = async (body, at = origin) => {
      const { content } = servingContract(
        { ...lawful, content: lawful.content.replaceAll(origin, at) },
        url,
        body.replaceAll(origin, at),
      );
      const { findings, statistics } = await audit({
        inputs: [{ name: "capture", content }],
        origins: [`${name}=${at}`],
      });
      const drift = findings.filter((finding) => finding.clause.endsWith(".edition"));
      return { drift, compared: statistics.served_contracts_compared ?? 0 };
    };
    t.same(await judged(text), { drift: [], compared: 1 });
    t.same(await judged(edited(vary, published)), { drift: [], compared: 1 });
    t.same(await judged(text, "https://staging.example"), { drift: [], compared: 1 });
    t.same(await judged(text.slice(0, 9000)), { drift: [], compared: 0 });
    t.match(await judged(edited(change, published)), { drift: [{ level: "warning", message: clause }] });
  });
}
