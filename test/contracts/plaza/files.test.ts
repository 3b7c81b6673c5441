import fc from "fast-check";
import t from "tap";
import { fileSpecimen, LAWFUL_FILES } from "../../../fixtures/plaza/faults/files.js";
import { FILE_KINDS, fileKindOf } from "../../../verifier/contracts/plaza/files/kinds.js";
import { audit } from "../../../verifier/index.js";

const auditOf = (value, options) =>
  audit({ inputs: [{ name: "file", content: JSON.stringify(value) }], ...options });
const changed = (kind, changes) => JSON.parse(fileSpecimen(kind, changes).content);
const findingsOf = async (value, options) =>
  (await auditOf(value, options)).findings.map(({ level, clause, evidence }) =>
    `${level} ${clause.replace("plaza.", "")} ${evidence[0].pointer}`.trim(),
  );
const inbox = LAWFUL_FILES["local-inbox"];
const [first, second] = inbox.items;
const receipt = LAWFUL_FILES["creation-receipt"];

t.test("each lawful file is clean, and is recognised unless it has no marker", async (t) => {
  const unmarked = ["native-record-disabled", "renew", "reopen", "tool-call", "sdk-package"];
  for (const [kind, value] of Object.entries(LAWFUL_FILES)) {
    t.equal(fileKindOf(value), unmarked.includes(kind) ? undefined : kind);
    const report = await auditOf(value, { as: kind });
    t.same([report.outcome, report.findings], ["clean", []], kind);
  }
});

const CASES = [
  ["identity", { origin: "https://agentfairgo.com/", note: "more members are allowed" }],
  ["identity", { origin: "https://elsewhere.example" }, "warning file.identity /origin"],
  ["identity", { token: null }, "violation file.identity"],
  ["read-request", { intentId: undefined }, "warning file.read-request"],
  ["read-request", { ownerAuthorized: "true" }, "violation file.read-request /ownerAuthorized"],
  [
    "read-request",
    { connectionIds: Array(21).fill(first.connection_id) },
    "violation file.read-request /connectionIds",
  ],
  ["complete-turn", { action: "no_reply", text: null, reason: "Nothing to add." }],
  ["complete-turn", { action: "ignore" }, "violation file.complete-turn /action"],
  ["native-plan", { continuationMode: null, minimumScheduledRuns: null, executionReserveSeconds: null }],
  ["native-plan", { minimumScheduledRuns: undefined }, "violation file.native-plan /executionReserveSeconds"],
  ["native-plan", { executionReserveSeconds: 1.5 }, "violation file.native-plan /executionReserveSeconds"],
  ["native-plan", { max_runs: 3 }, "warning file.native-plan /max_runs"],
  ["native-record-task", { taskView: "Task task-7 is active." }],
  ["native-record-task", { taskView: { id: "task-8" } }, "warning file.task-record /taskId"],
  [
    "native-record-task",
    { creationReceipt: { ...receipt, result: { id: "task-8" } } },
    "warning file.task-record /taskId",
  ],
  [
    "native-record-task",
    { creationReceipt: { ...receipt, tool: undefined } },
    "violation file.creation-receipt /creationReceipt",
  ],
  ["creation-receipt", { instruction_pointer: undefined }],
  [
    "creation-receipt",
    { instruction_pointer: "job" },
    "violation file.creation-receipt /instruction_pointer",
  ],
  [
    "creation-receipt",
    { arguments: { title: "Relay" }, instruction_pointer: "/title" },
    "warning file.creation-receipt /instruction_pointer",
  ],
  ["creation-receipt", { result: { status: "preview" } }, "warning file.creation-receipt /result/status"],
  [
    "local-inbox",
    {
      items: [
        { ...first, seq: "10" },
        { ...second, seq: 9 },
      ],
    },
    "violation output.local-inbox /items/1",
  ],
  [
    "local-inbox",
    { items: [second, { ...first, connection_id: first.message_id.replace("6", "7") }] },
    "warning output.local-inbox /items/1",
  ],
  ["local-inbox", { items_truncated: false }, "warning output.local-inbox"],
  ["client-output", { local_inbox: { counts: { ...inbox, items: undefined }, items: inbox.items } }],
  ["client-output", { status: "done", owner_task_complete: true }],
  ["sdk-package", { engines: { node: ">= 22.9" }, dependencies: { a: "1" }, bundleDependencies: ["a"] }],
  ["sdk-package", { dependencies: { a: "1" } }, "warning file.package /dependencies"],
];

t.test("stated rules give violations, and our readings warnings", async (t) => {
  for (const [kind, changes, ...expected] of CASES) {
    t.same(
      await findingsOf(changed(kind, changes), { as: kind }),
      expected,
      `${kind}: ${Object.keys(changes)}`,
    );
  }
  const options = { as: "renew", profile: { plaza: { client: "other" } } };
  t.same(await findingsOf(changed("renew", { replace_intent: false }), options), [
    "warning file.renew /replace_intent",
  ]);
});

t.test("a tool call is held to the rules of its action", async (t) => {
  const call = (values) => ({
    method: "tools/call",
    params: { name: "plaza_private_chat", arguments: values },
  });
  t.same(await findingsOf(call({ action: "renew", ...LAWFUL_FILES.renew })), []);
  t.same(await findingsOf(call({ action: "reply", job_id: "1", text: "Hello" })), []);
  t.same(await findingsOf(call({ action: "reopen", intent_id: "1" })), [
    "violation file.reopen /params/arguments",
  ]);
  t.same(await findingsOf(call({ operation: "native_plan", max_runs: 1, minimum_scheduled_runs: 2 })), [
    "violation file.native-plan /params/arguments/minimum_scheduled_runs",
  ]);
  t.equal((await auditOf(call({ action: "a_later_action" }))).outcome, "insufficient");
});

t.test("a read request's lifetime needs a time before its expiry", async (t) => {
  for (const at of [undefined, "2027-01-01T00:00:00Z"]) {
    const { clauses } = await auditOf(LAWFUL_FILES["read-request"], { at });
    t.match(
      clauses.find(({ id }) => id === "plaza.file.read-lifetime"),
      { verdict: "inconclusive", flag: "--at TIME" },
    );
  }
});

t.test("no value in any member makes a rule throw, or reaches the report", async (t) => {
  const secret = "short-secret";
  const values = fc.oneof(
    fc.constantFrom(secret, [secret], { toString: secret }, [{ seq: { toString: 1 } }]),
    fc.jsonValue({ maxDepth: 2 }),
  );
  const property = fc.asyncProperty(
    fc.constantFrom(...Object.keys(LAWFUL_FILES)),
    fc.nat(),
    values,
    async (kind, place, value) => {
      const names = Object.keys(LAWFUL_FILES[kind]);
      const report = await auditOf(changed(kind, { [names[place % names.length]]: value }), { as: kind });
      return !JSON.stringify(report).includes(secret);
    },
  );
  await t.resolves(fc.assert(property, { seed: 1, numRuns: 600 }));
  for (const kind of FILE_KINDS) await t.resolves(auditOf([secret], { as: kind }), `a list as ${kind}`);
});
