import t from "tap";
import { FAULTS, LAWFUL_RUNS } from "../../../fixtures/faults.js";
import { harFile } from "../../../fixtures/har.js";
import { gate } from "../../../verifier/index.js";
import { audited, reproduced, withFindings } from "./support.js";

const entriesOf = ({ content }) => JSON.parse(content).log.entries;
const PARTIAL = { status: "reproduced-without-keys", differences: undefined };
const happiness = await LAWFUL_RUNS.happiness();
const plaza = await LAWFUL_RUNS.plaza();

t.test(
  "keys change no signature's verdict when bundles are missing and a delivery comes first",
  async (t) => {
    const entries = entriesOf(plaza).filter(({ request }) =>
      /private_(send|receive)"/.test(request.postData?.text),
    );
    for (const profile of [plaza.options.profile, undefined]) {
      const { inputs, report } = await audited(harFile(entries.toReversed()), {
        keys: plaza.options.keys,
        profile,
      });
      t.has(await reproduced(report, inputs, { profile }), PARTIAL);
    }
  },
);

t.test("a reused nonce that only a key proves is left, in replies and in bare envelopes", async (t) => {
  const fault = FAULTS.find(({ trips }) =>
    trips.some(({ clause }) => clause.endsWith("checkin.nonce-unique")),
  );
  const specimen = await fault.faulty();
  const keys = { seeds: specimen.secrets.filter((secret) => /^[\w+/]{43}=$/.test(secret)) };
  const creates = entriesOf(specimen).filter(({ request }) => request.url.endsWith("/api/checkins"));
  const served = creates.map((entry) => ({ ...entry, request: { ...entry.request, postData: undefined } }));
  for (const content of [harFile(served), creates.map(({ request }) => request.postData.text)]) {
    const { inputs, report } = await audited(content, { keys, coverage: "callers" });
    const result = await reproduced(report, inputs);
    t.has(result, PARTIAL);
    t.match(result.left.findings, [{ clause: "happiness.checkin.nonce-unique", level: "violation" }]);
  }
});

t.test("without keys, nothing else of a keyed report can be changed", async (t) => {
  const { inputs, report } = await audited(happiness.content, happiness.options);
  const { profile } = happiness.options;
  const row = (id, party, change) => ({
    clauses: report.clauses.map((each) =>
      each.id === id && each.party === party ? { ...each, ...change } : each,
    ),
  });
  const alien = { ...report.findings[0], clause: "plaza.seal.opens", party: "client", level: "violation" };
  const forgeries = {
    outcome: { outcome: "violations" },
    notes: { notes: ["The keys fit no purpose."] },
    statistics: { statistics: { invented: 1 } },
    "client's row for happiness.checkin.opens/verdict": row("happiness.checkin.opens", "client", {
      verdict: "fail",
    }),
    "server's row for happiness.secrecy.plaintext": row("happiness.secrecy.plaintext", "server", {
      verdict: "unexercised",
    }),
    "excerpt of exchange 1": { exchanges: [{ input: "capture-0", exchange: 1, line: 1, label: "GET /" }] },
    "order of clauses": { clauses: report.clauses.toReversed() },
    "under plaza.seal.opens": withFindings(report, [...report.findings, alien]),
  };
  for (const [where, change] of Object.entries(forgeries)) {
    const result = await reproduced({ ...report, ...change }, inputs, { profile });
    t.ok(
      result.differences?.some((each) => each.where.includes(where)),
      where,
    );
  }
  const failed = { ...(await gate(report)), exit_code: 1 };
  t.has(await reproduced(report, inputs, { profile }, failed), {
    verified: false,
    differences: [{ where: "gate/exit_code", signed: 1, reproduced: 0 }],
  });
});

t.test("a finding that rests on a key is left without it, and checked with it", async (t) => {
  const fault = FAULTS.find(({ trips }) => trips.some(({ clause }) => clause === "happiness.checkin.opens"));
  const { content, options } = await fault.faulty();
  const { inputs, report } = await audited(content, options);
  const { keys, profile } = options;
  t.match((await reproduced(report, inputs, { profile })).left.findings, [
    { clause: "happiness.checkin.opens" },
  ]);
  t.has(await reproduced(report, inputs, { keys, profile }), { verified: true, status: "reproduced" });

  const whitewashed = {
    ...withFindings(
      report,
      report.findings.filter(({ level }) => level !== "violation"),
    ),
    exchanges: [],
  };
  t.has(await reproduced(whitewashed, inputs, { keys, profile }), { status: "differs", onlyByKeys: true });
});

t.test("a reader's own seed is no key to a report, and the audited agent's is", async (t) => {
  const seed = Buffer.alloc(32, 9).toString("base64");
  for (const { content, options } of [happiness, plaza]) {
    const { keys, profile } = options;
    const { inputs, report } = await audited(content, { keys, profile });
    t.has(await reproduced(report, inputs, { seed, profile }), PARTIAL);
    t.has(await reproduced(report, inputs, { keys: { seeds: [seed] }, profile }), { status: "differs" });
  }
  const fault = FAULTS.find(({ trips }) => trips.some(({ clause }) => clause === "happiness.checkin.opens"));
  const { content, options } = await fault.faulty();
  const [own] = options.keys.seeds;
  const { inputs, report } = await audited(content, { seed: own });
  const whitewashed = { ...withFindings(report, []), exchanges: [] };
  t.has(await reproduced(whitewashed, inputs, { seed: own }), { status: "differs" });
});

t.test("another version or contract is named, and nothing is compared", async (t) => {
  const { inputs, report } = await audited(happiness.content, {});
  const contracts = report.contracts.map((each, index) =>
    index ? each : { ...each, sha256: "0".repeat(64) },
  );
  const result = await reproduced(
    { ...report, contracts, tool: { ...report.tool, version: "0.0.0" } },
    inputs,
  );
  t.match(result, {
    verified: false,
    status: "cannot-reproduce",
    obstacles: [
      { what: "version", message: "0.0.0" },
      { what: "contract", message: "happiness" },
    ],
  });
});

t.test("feedback with a ciphertext is compared, unless a key reveals a worse leak in it", async (t) => {
  const seed = Buffer.alloc(32, 7).toString("base64");
  const entries = entriesOf(happiness);
  const { ciphertext_b64url } = JSON.parse(
    entries.find(({ request }) => request.url.endsWith("/api/checkins")).request.postData.text,
  );
  const { request } = entries.find(({ request }) => request.postData?.text.includes("ag3nt-feedback:"));
  request.postData.text = JSON.stringify({
    ...JSON.parse(request.postData.text),
    body: `${seed} ${ciphertext_b64url}`,
  });
  request.headers = request.headers.filter(({ name }) => !/content-length/i.test(name));
  request.bodySize = request.postData.text.length;
  for (const [seeds, left] of [
    [[seed], ["A feedback report holds a seed."]],
    [happiness.options.keys.seeds, []],
  ]) {
    const { inputs, report } = await audited(harFile(entries), { keys: { seeds } });
    t.ok(report.findings.some(({ clause }) => clause === "happiness.feedback.no-secrets"));
    const result = await reproduced(report, inputs);
    t.has(result, PARTIAL);
    t.strictSame(
      result.left.findings.map(({ message }) => message),
      left,
    );
  }
});
