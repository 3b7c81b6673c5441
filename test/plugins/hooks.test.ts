// The hooks that the built-in contracts lean on serve a plug-in too.
import t from "tap";
import { eventOf } from "../../verifier/contract.js";
import { audit } from "../../verifier/index.js";
import { reproduced } from "../report/verify/support.js";
import { CAPTURE, plugin } from "./support.js";

const run = (path, more = {}) => audit({ inputs: [CAPTURE], plugins: [path], coverage: "callers", ...more });
const tell = "({ told }) => breach({ message: told })";
const messages = ({ findings }) => findings.map(({ message }) => message);

t.test("a plug-in is given its own keys, and nobody else's", async (t) => {
  const path = plugin(
    t,
    `keys: {
      members: ["till_key"],
      read: (file, _, seed) => JSON.stringify([file, seed]),
      secretsIn: () => [],
      areUnused: () => true,
      unusedNote: "No till had that key.",
    },
    start: (settings, audit, keys) => keys,
    decode: ({ at }, audit) => audit.judge(scope, { at, told: audit.state }),`,
    tell,
  );
  const seed = Buffer.alloc(32, 7).toString("base64");
  const report = await run(path, { keys: { till_key: "k", seeds: [seed] }, seed });
  t.same(messages(report), ['[{"till_key":"k"},null]']);
  t.ok(report.notes.includes("No till had that key."));
  await t.rejects(run(plugin(t), { keys: { till_key: "k" } }), { message: /till_key/ });
});

t.test("what only a plug-in's keys reveal is set aside by a reader without them", async (t) => {
  const path = plugin(
    t,
    `clauses: [{ id: "own.a", summary: "A.", sources: ["1"], needs: ["keys"], rules: [scope.always("client", ${tell})] }],
    keys: {
      members: ["till_key"],
      read: (file) => file.till_key,
      secretsIn: (key) => (key ? [Buffer.from(key)] : []),
      areUnused: (key) => key !== undefined,
      unusedNote: "Unused.",
    },
    start: (settings, audit, keys) => keys,
    decode: ({ at }, audit) => {
      audit.noteSubstance("accepted", at);
      if (audit.state) audit.judge(scope, { at, told: "Opened." });
    },`,
  );
  const report = await run(path, { keys: { till_key: "k".repeat(32) } });
  t.match(await reproduced(report, [CAPTURE], { plugins: [path] }), {
    status: "reproduced-without-keys",
    left: { findings: [{ message: "Opened." }] },
  });
});

t.test("a plug-in judges a bare document", async (t) => {
  const path = plugin(
    t,
    `documents: {
      kinds: ["voucher"],
      kindOf: (value) => (value.cents ? "voucher" : undefined),
      decode: ({ at }, kind, audit) => audit.judge(scope, { at, told: kind }),
    },`,
    tell,
  );
  t.same(messages(await run(path, { inputs: [{ name: "a.json", content: '{"cents":5}' }] })), ["voucher"]);
});

t.test("a step waits for its slow check, and a check that fails names the plug-in", async (t) => {
  const waitingFor = (check) =>
    plugin(
      t,
      `decode: ({ at }, audit) => audit.later(${check}, (told) => audit.judge(scope, { at, told })),`,
      tell,
    );
  t.same(messages(await run(waitingFor('new Promise((done) => setTimeout(done, 5, "late"))'))), ["late"]);
  await t.rejects(run(waitingFor("Promise.reject(new RangeError())")), {
    code: "plugin-failed",
    message: /own threw a RangeError in later/,
  });
});

t.test("a hook that lacks a member is refused", async (t) => {
  await t.rejects(run(plugin(t, "documents: { kinds: [] },")), { message: /its documents needs kindOf/ });
});

t.test("a request that was given up may still land, and one that was refused may not", async (t) => {
  const effectOf = (status) => {
    const { effect, end } = eventOf(
      { start: 0, end: 5, reply: { status, headers: new Map() } },
      { kind: "k" },
    );
    return `${effect} ${end}`;
  };
  t.same([200, 409].map(effectOf), ["done 5", "none 5"]);
  t.same([302, 408, 499, 504].map(effectOf), Array(4).fill("maybe Infinity"));
});
