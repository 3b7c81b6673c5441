import { deepStrictEqual, ok } from "node:assert/strict";
import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import t from "tap";
import { parse } from "yaml";
import { FIXTURE_PROFILE } from "../../fixtures/plaza/profile.js";
import { validate as isReport } from "../../reports/report.schema.js";
import { audit } from "../../verifier/audit.js";
import { documentKindsOf } from "../../verifier/core/contract.js";
import { inputOver } from "../../verifier/formats/input.js";
import { bytesInMemory } from "../../verifier/formats/stored-bytes.js";
import { CONTRACTS } from "../../verifier/contracts/index.js";
import { parseJson } from "../../verifier/crypto/encodings.js";
import { render } from "../../verifier/report/formats.js";
import { drain, har, harLines } from "../formats/support.js";
import { byteEdits, damaged, edited, place, resultOrRefusal, runs, valueEdit } from "./support.js";

const fixture = (name) => readFileSync(`fixtures/captures/${name}`, "utf8");
const keys = { ...parse(fixture("happiness-keys.yaml")), ...parse(fixture("plaza-keys.yaml")) };
const CAPTURES = ["happiness-lawful", "happiness-faulty", "plaza-lawful", "plaza-faulty"].map(
  (name) => JSON.parse(fixture(`${name}.har`)).log.entries,
);
const capture = fc.nat(CAPTURES.length - 1);
const edits = fc.array(valueEdit, { minLength: 1, maxLength: 3 });

async function auditAndRender(content, options) {
  const inputs = [{ name: "in.har", content }];
  const report = await audit({ inputs, keys, profile: { plaza: FIXTURE_PROFILE }, ...options });
  ok(isReport(JSON.parse(JSON.stringify(report))), JSON.stringify(isReport.errors?.[0]?.instancePath));
  for (const format of ["text", "html", "sarif", "junit"]) ok(await render(format, report));
}

function readInChunks(bytes, size) {
  async function* chunks() {
    for (let at = 0; at < bytes.length; at += size) yield bytes.subarray(at, at + size);
  }
  const stored = { ...bytesInMemory(bytes), chunks };
  return resultOrRefusal(() => drain(inputOver({ name: "in.har", stored }, 0)));
}

/** The lengths follow the new body, or the rules would set it aside as damaged. */
function withEditedBody(entry, side, changes) {
  const copy = structuredClone(entry);
  const message = copy[side];
  const holder = message.postData ?? message.content;
  const body = parseJson(holder?.text);
  if (body === undefined) return edited(entry, changes);
  holder.text = JSON.stringify(edited(body, changes));
  holder.size = message.bodySize = Buffer.byteLength(holder.text);
  message.headers = message.headers.filter(({ name }) => name.toLowerCase() !== "content-length");
  return copy;
}

t.test("damaged bytes are read or refused, and alike in any chunking", async (t) => {
  const format = fc.constantFrom(
    har,
    harLines,
    (list) => har(list, 2),
    (list) => gzipSync(har(list)),
  );
  // The first chunk holds the magic number, as any file's does.
  const size = fc.integer({ min: 4, max: 300 });
  const property = fc.asyncProperty(capture, format, byteEdits, size, async (which, write, changes, size) => {
    const bytes = damaged(write(CAPTURES[which].slice(2, 5)), changes);
    deepStrictEqual(await readInChunks(bytes, size), await readInChunks(bytes, Infinity));
  });
  await t.resolves(fc.assert(property, runs(300)));
});

t.test("a capture with mangled entries gets a valid report in every format", async (t) => {
  const mangling = fc.tuple(place, fc.constantFrom("entry", "request", "response", "response"), edits);
  const manglings = fc.array(mangling, { minLength: 1, maxLength: 40, size: "max" });
  const coverage = fc.constantFrom("callers", "complete", "sampled");
  const property = fc.asyncProperty(capture, manglings, coverage, async (which, manglings, coverage) => {
    const entries = [...CAPTURES[which]];
    for (const [at, side, changes] of manglings) {
      const entry = CAPTURES[which][at % entries.length];
      const mangled = side === "entry" ? edited(entry, changes) : withEditedBody(entry, side, changes);
      // Anything but an object would end the reading before a rule saw the others.
      entries[at % entries.length] = { ...mangled };
    }
    await auditAndRender(har(entries), { coverage });
  });
  await t.resolves(fc.assert(property, runs(30)));
});

t.test("a mangled body is judged or refused as a bare document of any kind", async (t) => {
  const bodies = CAPTURES.flat()
    .flatMap(({ request, response }) => [request.postData?.text, response.content.text].map(parseJson))
    .flatMap((body) => [body, ...Object.values(body ?? {})])
    .filter((value) => typeof value === "object" && value !== null);
  const kind = fc.option(fc.constantFrom(...documentKindsOf(CONTRACTS)), { nil: undefined, freq: 2 });
  const property = fc.asyncProperty(place, edits, kind, async (at, changes, as) => {
    const content = JSON.stringify(edited(bodies[at % bodies.length], changes));
    await resultOrRefusal(() => auditAndRender(content, { as }));
  });
  await t.resolves(fc.assert(property, runs(40)));
});
