import { readFileSync } from "node:fs";
import t from "tap";
import { auditWithoutCauses } from "../../verifier/audit.js";
import { gate } from "../../verifier/report/gate/index.js";
import { FORMATS } from "../../verifier/report/formats.js";
import { gateOf } from "../../verifier/report/gate/decide.js";
import { PLAIN } from "../../verifier/report/text/layout.js";
import { CAPTURES, HOSTILE, HOSTILE_PIECES, MARK, placesIn, poisoned } from "./hostile.js";
import { activeIn } from "./inertness.js";
import { finding, report, row } from "./sample.js";

const NAMES = Object.keys(FORMATS);
const QUOTED = new RegExp(`\\b${MARK}\\b`);

/** Throws on anything active, and returns the formats that show the text. */
async function formatsQuoting(subject, verdict, where: string): Promise<string[]> {
  const quoting = [];
  for (const [name, { render }] of Object.entries(FORMATS)) {
    const output = await render(subject, verdict, PLAIN);
    const [active] = activeIn(name, output);
    if (active) throw new Error(`${where} is active in ${name}: ${JSON.stringify(active).slice(0, 200)}`);
    if (QUOTED.test(output)) quoting.push(name);
  }
  return quoting;
}

/** Without the entry's and the items' positions. */
const kindOf = (place: string) => place.replace(/(^|\/)\d+(?=\/|$)/g, "");
/** Poisoned here, an exchange is no longer the contract's, or its body no longer JSON. */
const ROUTING = /url\/(origin|path)|method|startedDateTime|mimeType|content-type|operation/i;

const SHARES = 12;
const KINDS_AT_ONCE = 8;

const tried = new Set<string>();

for (const { path, keys, profile } of CAPTURES) {
  // A cause is named in fixed words, so the slow search for it can add no text from the capture.
  const run = (content: string, name = "a.har") =>
    auditWithoutCauses({ inputs: [{ name, content }], keys, profile });
  const kinds = [...new Set(placesIn(path).map(kindOf))];

  t.test(`${path}, each kind of place in turn`, async (t) => {
    const digests = new Set();
    const untried = kinds.filter((kind) => !tried.has(keys + kind));
    // A few at a time, and far apart, so that one does not hide the next.
    const stride = Math.ceil(untried.length / KINDS_AT_ONCE);
    const others = untried.filter((kind) => !ROUTING.test(kind));
    const batches = [
      ...untried.filter((kind) => ROUTING.test(kind)).map((kind) => [kind]),
      ...others.slice(0, stride).map((_, first) => others.filter((_, at) => at % stride === first)),
    ];
    for (const batch of batches) {
      for (const kind of batch) tried.add(keys + kind);
      const subject = await run(poisoned(path, (place) => batch.includes(kindOf(place))));
      digests.add(subject.inputs[0].sha256);
      // A format sees only the report.
      if (JSON.stringify(subject).includes(MARK)) await formatsQuoting(subject, gateOf(subject), `${batch}`);
    }
    t.equal(digests.size, batches.length, "each was another capture");
  });

  t.test(`${path}, all places at once, and the file's name`, async (t) => {
    const choices = {
      everywhere: () => true,
      "all but the route": (place) => !ROUTING.test(place),
      "all values but the route": (place) => !ROUTING.test(place) && !place.endsWith("(name)"),
    };
    for (const [where, isChosen] of Object.entries(choices)) {
      for (const text of [HOSTILE, ...HOSTILE_PIECES]) {
        const subject = await run(
          poisoned(path, isChosen, (old) => old + text),
          text,
        );
        t.same(await formatsQuoting(subject, gateOf(subject), where), NAMES, where);
      }
    }
  });

  // Rules quote short plain tokens alone. The formats must be safe without that guard.
  t.test(`${path}, wherever a finding quotes the capture`, async (t) => {
    const quoting = new Set();
    for (let share = 0; share < SHARES; share++) {
      const chosen = new Set(kinds.filter((kind, at) => at % SHARES === share && !ROUTING.test(kind)));
      const plain = await run(
        poisoned(
          path,
          (place) => chosen.has(kindOf(place)),
          () => MARK,
        ),
      );
      const subject = JSON.parse(
        JSON.stringify(plain).replace(new RegExp(QUOTED, "g"), JSON.stringify(HOSTILE).slice(1, -1)),
      );
      for (const name of await formatsQuoting(subject, gateOf(subject), `share ${share}`)) quoting.add(name);
    }
    t.same([...quoting].sort(), NAMES.toSorted());
  });
}

t.test("a waiver's reason, and the names in a policy and a baseline", async (t) => {
  const { path } = CAPTURES[0];
  const subject = await auditWithoutCauses({ inputs: [{ name: "a.har", content: readFileSync(path) }] });
  const waiver = { clause: "happiness.*", reason: HOSTILE, expires: "2999-01-01" };
  const gone = { ...subject.findings.at(-1), message: HOSTILE };
  const terms = {
    waiver: { policy: { waive: [waiver] } },
    "expired waiver": { policy: { waive: [{ ...waiver, expires: "2001-01-01", caller: HOSTILE }] } },
    baseline: { baseline: { ...subject, clauses: [row({ id: HOSTILE })], findings: [gone] } },
  };
  for (const [where, options] of Object.entries(terms)) {
    const quoting = await formatsQuoting(subject, await gate(subject, options), where);
    if (where !== "expired waiver")
      t.same(
        quoting,
        NAMES.filter((name) => name !== "json"),
        where,
      );
  }
});

t.test("every free string of a report, whether or not a rule quotes the capture there today", async (t) => {
  const all = (...names) => Object.fromEntries(names.map((name) => [name, HOSTILE]));
  const at = { input: HOSTILE, exchange: 1, line: 1 };
  const texts = all("message", "caller", "expected", "observed", "diagnosis", "remedy", "assumption");
  const body = { [HOSTILE]: [HOSTILE] };
  const subject = report({
    outcome: "violations",
    insufficient: [HOSTILE],
    notes: [HOSTILE],
    clauses: [row({ verdict: "inconclusive", ...all("summary", "reason", "remedy") })],
    findings: [finding({ ...texts, callers: [HOSTILE], evidence: [{ ...at, pointer: `/${HOSTILE}` }] })],
    exchanges: [{ ...at, ...all("label", "caller"), request: body, response: body }],
  });
  t.same(await formatsQuoting(subject, gateOf(subject), "the report"), NAMES);
  t.same(JSON.parse(FORMATS.json.render(subject)), subject, "JSON loses nothing");
});

t.test("the checks notice text that was not escaped", async (t) => {
  const [controls, markup, links] = HOSTILE_PIECES;
  t.not(activeIn("text", controls).length, 0);
  t.not(activeIn("html", `<p title="${markup}">`).length, 0);
  t.not(activeIn("sarif", JSON.stringify({ text: links.split(" ")[0] })).length, 0);
  t.throws(() => activeIn("junit", `<a>${markup}</a>`));
});
