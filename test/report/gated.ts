// A report and its gate for each way in which a run can pass or fail.
import { audit } from "../../verifier/audit.js";
import { gate } from "../../verifier/report/gate/index.js";
import { PREMISE } from "./sample.js";

const run = (name: string) => audit({ inputs: [`fixtures/captures/${name}.har`], coverage: "callers" });
const waiver = (clause: string, expires = "2999-01-01") => [{ clause, reason: "Agreed.", expires }];

const [lawful, faulty] = [await run("happiness-lawful"), await run("happiness-faulty")];
const unsigned = await run("plaza-lawful");
const nothing = await audit({ inputs: [{ name: "-", content: '{"log":{"entries":[]}}' }] });
const doubted = {
  ...faulty,
  outcome: "unproven",
  findings: faulty.findings.map((each) =>
    each.level === "violation"
      ? { ...each, level: "warning", unproven: true, doubt: "Unsure.", premises: [PREMISE] }
      : each,
  ),
};
const tolerate = { waive: waiver("happiness.*") };

const CASES = {
  clean: [true, lawful],
  violations: [false, faulty],
  waived: [true, faulty, { policy: tolerate }],
  known: [true, faulty, { baseline: faulty }],
  unproven: [false, doubted],
  "unproven and raised": [false, doubted, { policy: { raise: { warnings: ["*"] } } }],
  "unproven and waived": [true, doubted, { policy: tolerate }],
  "unproven and known": [true, doubted, { baseline: faulty }],
  "waived shortfall": [
    true,
    nothing,
    {
      policy: {
        waive_shortfalls: [{ shortfall: "nothing-matched", reason: "Agreed.", expires: "2999-01-01" }],
      },
    },
  ],
  "known and required": [
    true,
    faulty,
    { baseline: faulty, policy: { require: ["happiness.auth.signature"] } },
  ],
  "known, with another required": [false, faulty, { baseline: faulty, policy: "happiness-server" }],
  "raised advisory": [false, lawful, { policy: { raise: { advisories: ["*"] } } }],
  "expired waiver": [false, lawful, { policy: { waive: waiver("happiness.*", "2001-01-01") } }],
  "unknown clause": [false, lawful, { policy: { require: ["happiness.no.such"] } }],
  "required of an absent contract": [false, lawful, { policy: "plaza-client" }],
  "no longer checked": [false, faulty, { policy: tolerate, baseline: lawful }],
  "nothing matched": [false, nothing],
  "unchecked signatures": [false, unsigned],
  "waived signatures": [true, unsigned, { policy: { waive_unchecked_signatures: waiver("plaza.*") } }],
};

export const GATED = Object.fromEntries(
  await Promise.all(
    Object.entries(CASES).map(async ([name, [passes, report, terms]]) => [
      name,
      { passes, report, gate: await gate(report, terms) },
    ]),
  ),
);
