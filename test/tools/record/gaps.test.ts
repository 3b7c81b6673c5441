// A recording from which requests may have escaped does not vouch for being whole.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import t from "tap";
import { audit } from "../../../verifier/audit.js";
import { breach } from "../../../verifier/core/outcome.js";
import { harEntryOf } from "../../../verifier/tools/record/har-entry.js";
import { Recording } from "../../../verifier/tools/record/recording.js";
import { LAWFUL, scratchFolder, wireproof } from "../../cli/run.js";
import { auditToy, clause, NOON, wholeHistory } from "../../core/support.js";

/** What was deleted is not served again, unless it was stored in between. */
const staysGone = wholeHistory.each(
  "server",
  (history) => history.each("served"),
  (served, history) => {
    const [from] = history.each("deleted");
    const notStored = history.none(history.each("stored"), { callers: [served.caller], from, to: served });
    return notStored && breach({ message: "Served again.", given: [notStored] });
  },
);

const ENTRIES = ["stored", "deleted", "served", "other"].map((name, index) => {
  const startedAt = NOON + index * 10_000;
  const reply = { status: 200, headers: [["date", new Date(startedAt).toUTCString()]], body: "é" };
  const url = `https://toy.example/toy/${name}`;
  return harEntryOf({ startedAt, durationMs: 20, method: "GET", url, headers: [], reply });
});

/** A step is an entry, the name of an escape, or null for a possible bypass. */
function recorded(t, steps) {
  const recording = Recording.create({ path: join(scratchFolder(t), "run.jsonl") });
  for (const step of steps) {
    if (typeof step === "string") recording.noteEscape(step);
    else if (step) recording.append(step);
    else recording.noteBypass();
  }
  recording.close();
  return recording.path;
}

const auditOf = (text, options?) => auditToy([clause([staysGone])], [text], options);
const textOf = (path) => readFileSync(path, "utf8");

t.test("an escape at any time ends the recording's word that it holds every request", async (t) => {
  const whole = await auditOf(textOf(recorded(t, ENTRIES)));
  t.has(whole, {
    findings: [{ premises: [{ name: "sole-holder" }] }],
    recorders: [{ vouched_by: "record" }],
  });
  for (const at of [0, 2, 4]) {
    const text = textOf(recorded(t, ENTRIES.toSpliced(at, 0, "the program é", "a raw socket")));
    const { outcome, shortfalls, recorders } = await auditOf(text);
    t.strictSame([outcome, recorders[0].vouched_by], ["unproven", undefined]);
    t.match(shortfalls, [{ name: "unrecorded-traffic", reason: /the program é; a raw socket/ }]);
    t.has(await auditOf(text, { coverage: "callers" }), { outcome: "violations" }, "the user may vouch");
    for (const line of text.trimEnd().split("\n"))
      t.match((await auditOf(line)).shortfalls[0], { name: "unrecorded-traffic" }, "each line says so alone");
  }
});

t.test("on loopback, a possible bypass leaves a breach unproven, and is no shortfall", async (t) => {
  const local = JSON.parse(JSON.stringify(ENTRIES).replaceAll("https://toy.example", "http://127.0.0.1:1"));
  t.has(await auditOf(textOf(recorded(t, local))), { outcome: "violations" });
  const text = textOf(recorded(t, local.toSpliced(2, 0, null)));
  const { outcome, findings, shortfalls } = await auditOf(text);
  t.match([outcome, findings], ["unproven", [{ premises: [{ name: "sole-holder" }] }]]);
  t.notOk(shortfalls.some(({ name }) => name === "unrecorded-traffic"));
  t.has(await auditOf(text, { coverage: "callers" }), { outcome: "violations" });
});

t.test("an extract remembers it", async (t) => {
  const { entries } = JSON.parse(textOf(LAWFUL)).log;
  const source = recorded(t, [...entries.slice(0, 8), "the program curl"]);
  const out = join(scratchFolder(t), "extract.jsonl");
  t.equal(wireproof(["extract", source, "--out", out]).status, 3);
  const { shortfalls, recorders } = await audit({ inputs: [out] });
  t.match(shortfalls[0], { name: "unrecorded-traffic", reason: /the program curl/ });
  t.equal(recorders[0].vouched_by, undefined);
});
