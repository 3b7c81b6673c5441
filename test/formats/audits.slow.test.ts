// Habits played on whole captures, through an audit and an extract.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import t from "tap";
import { vouchedFor } from "../../verifier/formats/source-marks.js";
import { audit } from "../../verifier/index.js";
import { Draft } from "../../verifier/tools/extract/file.js";
import { extract } from "../../verifier/tools/extract/index.js";
import { har } from "./support.js";

const entriesOf = (name) => JSON.parse(readFileSync(`fixtures/captures/${name}.har`, "utf8")).log.entries;
const inputOf = (entries) => [{ name: "in.har", content: har(entries) }];
const each = (change) => (entries) =>
  structuredClone(entries).map((entry, index) => (change(entry, index), entry));
const eachText = (change) =>
  each(({ request, response }) => {
    for (const holder of [request.postData, response.content])
      if (holder?.text?.startsWith("{")) holder.text = change(holder.text);
  });
const judgementsOf = ({ outcome, clauses, findings }) =>
  JSON.stringify(
    [
      outcome,
      clauses,
      findings.map(({ clause, party, level, message, count }) => [clause, party, level, message, count]),
    ],
    null,
    1,
  );

const REPAIRED = {
  compressed: each(({ response }) => {
    if (!response.content.text || response.content.encoding) return;
    Object.assign(response.content, {
      text: gzipSync(response.content.text).toString("base64"),
      encoding: "base64",
    });
    response.headers.push({ name: "Content-Encoding", value: "gzip" });
  }),
  "encoded twice": eachText(JSON.stringify),
  "behind a gateway": each(({ request }) => {
    const { host, pathname } = new URL(request.url);
    request.url = `http://10.0.0.7:8080${pathname}`;
    request.headers.push({ name: "Forwarded", value: `host=${host};proto=https` });
    request.headers.push(...request.headers);
  }),
  merged: (entries) => [
    ...entries,
    ...each(
      (entry) => (entry.startedDateTime = new Date(Date.parse(entry.startedDateTime) + 7000).toISOString()),
    )(entries),
  ],
};

const DAMAGING = {
  masked: eachText((text) => text.replace(/"[\w-]{40,}"/g, '"[REDACTED]"')),
  "crossed out to the same length": eachText((text) =>
    text.replace(/(?<=:"[\w-]{4})[\w-]{36,}/g, (all) => "x".repeat(all.length)),
  ),
  cut: eachText((text) => text.slice(0, 256)),
  rewritten: eachText((text) => text.replace(/"\w+":(true|false),/g, "")),
  mocked: each((entry, index) => (entry._wasFulfilled = index % 3 === 0)),
};

const folder = t.testdir();
let made = 0;
async function auditOfExtract(entries) {
  const draft = new Draft(join(folder, `${++made}.jsonl`));
  await extract({ inputs: inputOf(entries) }, draft);
  return audit({ inputs: [draft.path] });
}

for (const contract of ["happiness", "plaza"]) {
  t.test(`${contract}: a repaired capture gets the verdicts of the clean one`, async (t) => {
    const entries = entriesOf(`${contract}-faulty`);
    const clean = judgementsOf(await audit({ inputs: inputOf(entries) }));
    for (const [name, play] of Object.entries(REPAIRED))
      t.equal(judgementsOf(await audit({ inputs: inputOf(play(entries)) })), clean, name);
  });

  t.test(`${contract}: damage is no violation and no pass, in an extract too`, async (t) => {
    for (const [name, play] of Object.entries(DAMAGING)) {
      const entries = play(entriesOf(`${contract}-lawful`));
      const [source, copy] = [
        await audit({ inputs: inputOf(entries), coverage: "callers" }),
        await auditOfExtract(entries),
      ];
      for (const { outcome } of [source, copy]) t.match(outcome, /^(insufficient|unproven)$/, name);
      t.strictSame(copy.recorders[0].habits, source.recorders[0].habits, name);
    }
  });
}

t.test("an extract vouches only for what its source did", async (t) => {
  const plain = entriesOf("happiness-lawful");
  const written = plain.map((entry, index) => vouchedFor(entry, "record", index + 1));
  const voucherOf = async (entries) => (await auditOfExtract(entries)).recorders[0].vouched_by;
  t.equal(await voucherOf(written), "record");
  t.equal(await voucherOf(written.toSpliced(4, 1)), undefined);
  t.equal(await voucherOf(plain), undefined);
});

t.test("an extract keeps the traffic that went unjudged", async (t) => {
  const entries = entriesOf("happiness-lawful");
  const create = entries.find(({ request }) => request.url.endsWith("/api/checkins"));
  const stray = { ...create, request: { ...create.request, url: "https://other.example/store" } };
  const { shortfalls } = await auditOfExtract([...entries, stray]);
  t.match(shortfalls, [{ name: "unjudged-traffic" }]);
});
