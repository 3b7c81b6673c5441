import t from "tap";
import { validate } from "../../reports/report.schema.js";
import { gate, render } from "../../verifier/index.js";
import { upgraded } from "../../verifier/report/upgrade.js";
import { finding, report, row } from "./sample.js";

const [LINK, PROOF] = ["happiness.reply.link", "plaza.bundle.proof"];
const until = { reason: "Soon.", expires: "2999-01-01" };

/** As version 0.1 stored it. */
function earlier(changes) {
  const options = { ...report().options, coverage: "callers" };
  const today = report({ tool: { name: "wireproof", version: "0.1.0" }, options, ...changes });
  const isNew = (name) => ["shortfalls", "recorders", "occasions", "passed_on"].includes(name);
  return JSON.parse(JSON.stringify(today, (name, value) => (isNew(name) ? undefined : value)));
}

const thin = earlier({
  outcome: "insufficient",
  insufficient: [
    "The probe stopped early: time ran out.",
    "a.har is cut short, and was audited as far as it goes.",
    "a.har has entries without a usable URL, method or time: 2.",
    "Nothing in the inputs matched a contract.",
    "No clause could be decided.",
    `Signatures were seen for ${PROOF}, and none could be checked.`,
  ],
  unchecked_signatures: [PROOF],
});

t.test("an earlier report's reasons get their names, and can be waived", async (t) => {
  t.ok(validate(thin) && validate(upgraded(thin)));
  t.strictSame(
    upgraded(thin).shortfalls.map(({ name }) => name),
    [
      "probe-incomplete",
      "cut-short",
      "unreadable-entries",
      "nothing-matched",
      "nothing-decided",
      "unchecked-signatures",
    ],
  );
  t.strictSame((await gate(thin)).reasons, thin.insufficient);
  const policy = { waive_unchecked_signatures: [{ clause: PROOF, ...until }] };
  t.strictSame((await gate(thin, { policy })).reasons, thin.insufficient.slice(0, -1));
});

t.test("a report of today is left as it is, and upgrading twice changes nothing", async (t) => {
  t.strictSame(upgraded(report({ findings: [finding()] })), report({ findings: [finding()] }));
  t.strictSame(upgraded(upgraded(thin)), upgraded(thin));
});

t.test("an earlier report and gate render, and the JSON stays as it was stored", async (t) => {
  const stored = earlier({ findings: [finding({ level: "warning" })] });
  const policy = { sha256: "2".repeat(64), complaints: [], waived_signatures: [{ clause: PROOF, ...until }] };
  const signed = { passed: true, exit_code: 0, reasons: [], policy };
  for (const format of ["text", "html", "sarif", "junit"]) {
    const output = (await render(format, stored, signed)).replace(/\s+/g, " ");
    for (const words of ["falls short of proof", "did not assess them", `under ${PROOF} is waived`])
      t.ok(output.includes(words), `${format}: ${words}`);
    t.notOk(output.includes("--faithful"), "nobody had vouched for it");
  }
  t.strictSame(JSON.parse(await render("json", stored, signed)), stored);
});

t.test("an earlier baseline's passes must be repeated, except those that may have been empty", async (t) => {
  const clauses = [row({ id: LINK }), row({ id: "plaza.receive.order" })];
  const lost = async (baseline) => (await gate(report(), { baseline })).unmet.map(({ clause }) => clause);
  t.strictSame(await lost(earlier({ clauses })), [LINK]);
  t.strictSame(await lost(report({ clauses })), [LINK, "plaza.receive.order"]);
});

t.test("an earlier baseline holds its finding on any occasion, and cannot show it fixed", async (t) => {
  const clauses = [row({ id: LINK, verdict: "fail" })];
  const baseline = earlier({ clauses, findings: [finding({ clause: LINK })] });
  const findings = [finding({ clause: LINK, message: "Reworded.", occasions: ["read", "write"] })];
  t.equal((await gate(report({ clauses, findings }), { baseline })).exit_code, 0);
  const gone = await gate(report({ clauses: [row({ id: LINK })] }), { baseline });
  t.same([gone.baseline.fixed, gone.baseline.not_tried_again.map(({ clause }) => clause)], [[], [LINK]]);
});
