// The same traffic in each format, through an audit, an extract and a signed report.
import { generateKeyPairSync } from "node:crypto";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { deflateSync } from "node:zlib";
import fc from "fast-check";
import t from "tap";
import { audit, render, verify, WireproofError } from "../../verifier/index.js";
import { Draft } from "../../verifier/tools/extract/file.js";
import { extract } from "../../verifier/tools/extract/index.js";
import { inspect } from "../../verifier/tools/inspect/index.js";
import { wireproof } from "../cli/warm.js";
import { har, read } from "./support.js";
import { burp, detached, flowOf, flows, itemOf, network, zip } from "./writers.js";

const entriesOf = (name) =>
  JSON.parse(readFileSync(`fixtures/captures/${name}.har`, "utf8")).log.entries.map((entry) => ({
    ...entry,
    _wireproof: undefined,
  }));
const zipped = (name, write, { entries, files }) => zip([[name, write(entries)], ...files]);
const WRITERS = {
  flows: (entries) => flows(entries.map(flowOf)),
  zhar: (entries) => deflateSync(har(entries)),
  zip: (entries) => zipped("har.har", har, detached(entries)),
  trace: (entries) => zipped("trace.network", network, detached(entries, "_sha1", "resources/")),
  burp: (entries) => burp(entries.map(itemOf)),
};
const inputsOf = (content) => [{ name: "in", content }];
const auditOf = (content) => audit({ inputs: inputsOf(content) });
const verdictsOf = ({ outcome, clauses }) => [
  outcome,
  ...clauses.map(({ id, party, verdict }) => `${id} ${party} ${verdict}`),
];

for (const name of ["happiness-lawful", "happiness-faulty", "plaza-lawful"]) {
  t.test(`${name} gets the verdicts of its HAR`, async (t) => {
    const entries = entriesOf(name);
    const expected = verdictsOf(await auditOf(har(entries)));
    const untimed = entries.map((entry) => ({
      ...entry,
      startedDateTime: entry.startedDateTime.replace(/\.\d+/, ""),
      time: -1,
      timings: {},
      // As an extract says that its source had none to lose.
      _wireproof: { habits: [] },
    }));
    for (const [format, write] of Object.entries(WRITERS)) {
      const same = format === "burp" ? verdictsOf(await auditOf(har(untimed))) : expected;
      t.strictSame(verdictsOf(await auditOf(write(entries))), same, format);
    }
  });
}

t.test("lawful traffic passes without durations, in either order", async (t) => {
  const entries = entriesOf("happiness-lawful");
  for (const list of [entries, entries.toReversed()])
    t.has(await auditOf(WRITERS.burp(list)), { outcome: "clean", recorders: [{ damaged: 0 }] });
});

t.test("an extract of each format keeps its verdicts", async (t) => {
  const [folder, entries] = [t.testdir(), entriesOf("happiness-faulty")];
  for (const [format, write] of Object.entries(WRITERS)) {
    const draft = new Draft(join(folder, `${format}.har`));
    t.has(
      await extract({ inputs: inputsOf(write(entries)) }, draft).then(({ kept, changed }) => ({
        kept,
        changed: changed.join(),
      })),
      { kept: entries.length, changed: "" },
      format,
    );
    draft.discard();
  }
});

t.test("evidence gives the place that the user's tool shows", async (t) => {
  const content = WRITERS.flows(entriesOf("happiness-faulty"));
  const report = await auditOf(content);
  const { exchange, locator } = report.findings.find(({ level }) => level === "violation").evidence[0];
  t.equal(locator, `flow ${exchange}`);
  for (const format of ["text", "html", "sarif", "junit"] as const)
    t.match(await render(format, report), locator, format);
  t.has(await inspect({ inputs: inputsOf(content), exchange }), { locator });
});

t.test(
  "attached files are subjects of a signed report, and one that is missing is never clean",
  async (t) => {
    const { entries, files } = detached(entriesOf("happiness-lawful"));
    const { privateKey, publicKey } = generateKeyPairSync("ed25519");
    const folder = t.testdir({
      "in.har": har(entries),
      "key.pem": privateKey.export({ type: "pkcs8", format: "pem" }),
      "pub.pem": publicKey.export({ type: "spki", format: "pem" }),
      ...Object.fromEntries(files),
    });
    const [input, report, key] = ["in.har", "out/report.dsse.json", "pub.pem"].map((name) =>
      join(folder, name),
    );
    t.equal(
      wireproof(["audit", input, "--sign", join(folder, "key.pem"), "--out", join(folder, "out")]).status,
      0,
    );
    const { subject } = JSON.parse(
      Buffer.from(JSON.parse(readFileSync(report, "utf8")).payload, "base64").toString(),
    );
    t.strictSame(
      subject.map(({ name }) => name),
      [input, ...files.map(([name]) => join(folder, name))],
    );
    const verified = (reproduce) => verify({ report, key, inputs: [input], reproduce });
    t.has(await verified(true), { verified: true });

    const once = files.find(([name]) => har(entries).split(name).length === 2)[0];
    writeFileSync(join(folder, once), "{}");
    t.has(await verified(false), { verified: false, inputs: [{ status: "matches" }, { status: "changed" }] });
    rmSync(join(folder, once));
    t.has(await verified(true), { reproduction: { status: "cannot-reproduce" } });
    t.match(await audit({ inputs: [input] }), {
      outcome: "insufficient",
      insufficient: [/damaged 1 of \d\d+ .*attached files/],
    });
  },
);

t.test("a cut or corrupt file is read or refused, and a cut one is never whole", async (t) => {
  const entries = entriesOf("happiness-faulty").slice(0, 3);
  for (const [format, write] of Object.entries(WRITERS)) {
    const whole = write(entries);
    const outcomeOf = (content) =>
      read(content).catch((error) => (error instanceof WireproofError ? undefined : Promise.reject(error)));
    const property = fc.asyncProperty(fc.nat(whole.length - 2), fc.nat(255), async (at, byte) => {
      await outcomeOf(Buffer.from(whole).fill(byte, at, at + 1));
      const cut = await outcomeOf(whole.subarray(0, at));
      return !cut || cut.cutShort;
    });
    await t.resolves(fc.assert(property, { seed: 1, numRuns: 25 }), format);
  }
});
