import { hash } from "node:crypto";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import t from "tap";
import vouchers from "../../examples/plugin/vouchers.mjs";
import { validate } from "../../reports/report.schema.js";
import { testContract } from "../../verifier/contract.js";
import { audit, gate, render } from "../../verifier/index.js";
import { FORMAT_NAMES } from "../../verifier/report/formats.js";
import { LAWFUL, scratchFolder } from "../cli/run.js";
import { CAPTURE, changed, plugin, saved, VOUCHERS } from "./support.js";
import { FILES } from "./tutorial.js";

const run = (path, more = {}) => audit({ inputs: [CAPTURE], plugins: [path], ...more });
const found = ({ findings }) => findings.map(({ clause, level }) => `${clause} ${level}`);
const redeem = (more = {}, status = 200) => ({
  method: "POST",
  url: "https://shop.example/vouchers/a/redeem",
  headers: { "X-Till": "T0001" },
  reply: { status, body: { cents: 500 } },
  ...more,
});

t.test("the tutorial's plug-in is the example, in under 100 lines", async (t) => {
  t.equal(FILES["vouchers.mjs"], readFileSync(VOUCHERS, "utf8"));
  t.ok(FILES["vouchers.mjs"].split("\n").length < 100);
});

t.test(
  "a clause without a severity or a remedy gets defaults, and one may give them for each party",
  async (t) => {
    const faulty = [redeem({ reply: { status: 200, body: { cents: 1.5 } } })];
    const adviceWith = async (more) => {
      const clauses = vouchers.clauses.map((clause) => ({ ...clause, ...more }));
      return (await testContract({ ...vouchers, clauses }, faulty)).findings[0];
    };
    t.match(await adviceWith({}), {
      severity: "medium",
      remedy: /^Change the server so that this holds: \w/,
    });
    const own = { severity: { client: "low", server: "high" }, remedy: { server: "Round it." } };
    t.match(await adviceWith(own), { severity: "high", remedy: "Round it." });
    await t.rejects(
      adviceWith({ severity: { server: "grave" } }),
      /needs severity to be one of high, medium, low/,
    );
  },
);

t.test("each of the example's clauses has a fault and a lawful near miss", async (t) => {
  const start = Date.UTC(2026, 0, 1);
  for (const [samples, expected] of [
    [[redeem(), redeem({}, 409)], []],
    [[redeem(), redeem()], ["vouchers.redeem.once violation"]],
    [[redeem({ reply: null }), redeem()], []],
    [[redeem({ start }), redeem({ start: start + 50 }, 409)], []],
    [[redeem({ headers: { "X-Till": "T1" } })], ["vouchers.request.till violation"]],
    [[redeem({ reply: { body: { cents: 5.5 } } })], ["vouchers.reply.cents violation"]],
  ]) {
    const report = await testContract(vouchers, samples);
    t.same(found(report), expected);
    t.equal(report.outcome, expected.length > 0 ? "violations" : "clean");
  }
});

t.test("the engine weighs a plug-in's premises", async (t) => {
  const report = await testContract(vouchers, [redeem({ headers: {} })], { coverage: "undeclared" });
  t.not(report.outcome, "clean");
  t.notOk(found(report).includes("vouchers.request.till violation"));
  for (const till of ["anon0123456789ab", "[REDACTED]"]) {
    const masked = await testContract(vouchers, [redeem({ headers: { "X-Till": till } })]);
    t.match(masked, { outcome: "insufficient", findings: { length: 0 } }, till);
  }
});

t.test("a short value is no pseudonym, and a mask that no rule reads is no damage", async (t) => {
  const outcomeOf = async (more) => (await testContract(vouchers, [redeem(more)])).outcome;
  const worth = (cents) => outcomeOf({ reply: { body: { cents } } });
  for (const cents of ["a", "an", "ano", "anon"]) t.equal(await worth(cents), "violations", cents);
  for (const cents of ["~", "~~~ ", "anon1f"]) t.equal(await worth(cents), "insufficient", cents);
  t.equal(await outcomeOf({ url: "https://shop.example/vouchers/a/redeem?key=xxx" }), "clean");
  t.equal(await outcomeOf({ url: "https://shop.example/vouchers/xxx/redeem" }), "insufficient");
});

t.test("the digest covers the files and packages that a plug-in imports", async (t) => {
  const withImports = (limit, version) => {
    const path = plugin(t);
    const write = (name, text) => writeFileSync(join(dirname(path), name), text);
    mkdirSync(join(dirname(path), "node_modules/lib"), { recursive: true });
    write("node_modules/lib/package.json", JSON.stringify({ version }));
    write("node_modules/lib/index.js", "");
    write("rules.mjs", 'import "lib"; export * from "./limit.mjs";');
    write("limit.mjs", `import "./rules.mjs"; export const limit = ${limit};`);
    write("own.mjs", `import "./rules.mjs";\n${readFileSync(path, "utf8")}`);
    return path;
  };
  const digestOf = async (path) => (await run(path)).options.plugins[0].sha256;
  const path = withImports(1, "1.0.0");
  const digest = await digestOf(path);
  t.equal(await digestOf(withImports(1, "1.0.0")), digest, "in any folder");
  t.not(await digestOf(withImports(2, "1.0.0")), digest);
  t.not(await digestOf(withImports(1, "1.0.1")), digest);
  writeFileSync(join(dirname(path), "limit.mjs"), "export const limit = 3;");
  await t.rejects(run(path), { code: "plugin-failed", message: /limit.mjs has changed/ });
});

t.test("a report names the plug-in, hides its bodies, and has every format", async (t) => {
  const report = await run(VOUCHERS);
  t.ok(validate(report));
  t.same(report.options.plugins, [{ name: "vouchers", sha256: hash("sha256", readFileSync(VOUCHERS)) }]);
  t.same(found(report), ["vouchers.redeem.once violation"]);
  for (const format of FORMAT_NAMES) {
    const text = await render(format, report, await gate(report));
    t.match(text, "vouchers.redeem.once", format);
    t.notMatch(text, /Private Name|gift-20/, format);
  }
});

t.test("policies and baselines know its clauses", async (t) => {
  const report = await run(VOUCHERS);
  const plugins = [VOUCHERS];
  t.ok((await gate(report, { baseline: report, plugins, policy: { require: ["vouchers.reply.*"] } })).passed);
  t.notOk((await gate(report, { baseline: report, plugins, policy: { require: ["vouchers.x"] } })).passed);
  const both = await audit({ inputs: [LAWFUL, CAPTURE], plugins });
  const without = await audit({ inputs: [LAWFUL, CAPTURE] });
  t.notOk((await gate(without, { baseline: both })).passed, "leaving the plug-in out is no fix");
});

t.test("an exchange may be a built-in contract's and a plug-in's at once", async (t) => {
  const [alone, both] = [await audit({ inputs: [LAWFUL] }), await run(plugin(t), { inputs: [LAWFUL] })];
  t.same(
    both.clauses.filter(({ id }) => id !== "own.a"),
    alone.clauses,
  );
  t.equal(both.clauses.find(({ id }) => id === "own.a").counts.passed, both.inputs[0].exchanges);
  t.equal(both.recorders[0].exchanges, both.inputs[0].exchanges);
  t.match((await run(VOUCHERS, { inputs: [LAWFUL] })).notes, [/vouchers recognised nothing/]);
});

t.test("exit 0 is earned", async (t) => {
  t.match(await run(plugin(t)), { outcome: "insufficient", shortfalls: [{ name: "nothing-accepted" }] });
});

t.test("a second look knows all of the traffic", async (t) => {
  const members = `start: () => ({ seen: 0 }), decode: (_, { state }) => state.seen++,
    secondLook: (exchange, audit) => audit.judge(scope, { at: exchange.at, seen: audit.state.seen })`;
  const report = await run(plugin(t, members, "({ seen }) => seen === 4 && PASS"));
  t.equal(report.clauses[0].counts.passed, 4);
});

t.test("its settings stand under its name, and a slip is caught", async (t) => {
  const settings = `settings({ most = 1 }, mistake) { if (most < 0) throw mistake(["most"], "is negative"); return { most }; }`;
  const path = plugin(t, settings, "({ audit }) => audit.settings.most === 2 && PASS");
  t.equal((await run(path, { profile: { own: { most: 2 } } })).clauses[0].verdict, "pass");
  t.equal((await run(path)).clauses[0].verdict, "unexercised");
  for (const [text, message, plugins = [path]] of [
    ["own:\n  most: -1", /:2: own.most is negative$/],
    ["own: 3", /own must be a set/],
    ["owm: {}", /did you mean own\?$/],
    ["own: {}\nplazza: {}", /:2: plazza .* did you mean plaza\?$/],
    ["own: {most: 2}", /given with --plugin$/, []],
    ["vouchers: {most: 2}", /vouchers takes no settings$/, [VOUCHERS]],
  ])
    await t.rejects(run(path, { profile: saved(t, text, "profile.yaml"), plugins }), { message }, text);
});

t.test("a faulty plug-in is refused, with its cause and without the capture's text", async (t) => {
  const leak = "{ throw new TypeError('Private Name'); }";
  for (const [path, message] of [
    [saved(t, "\nthrow new Error('no licence')"), /could not be loaded \(own.mjs:2\): no licence$/],
    [saved(t, "export default {"), /own.mjs: it could not be loaded/],
    [saved(t, "export default {}"), /must be the result of defineContract$/],
    [saved(t, "export default { interfaceVersion: 2 }"), /made for version 2/],
    [
      plugin(t, `decode() ${leak}`),
      /own threw a TypeError in decode \(own.mjs:8\), at exchange 1 of input 1$/,
    ],
    [plugin(t, `recognise() ${leak}`), /in recognise \(own.mjs:8\), at exchange 1 of input 1$/],
    [plugin(t, `async decode() ${leak}`), /promise from decode/],
    [plugin(t, "", `() => ${leak}`), /own threw a TypeError in the rule for own.a \(own.mjs:5\)$/],
    [
      plugin(t, "", `() => breach({ message: "M.", diagnose() ${leak} })`),
      /the rule for own.a \(own.mjs:5\)$/,
    ],
    [plugin(t, "", "() => true"), /gave neither PASS/],
    [plugin(t, "decode: (_, audit) => audit.judge(scope, {})"), /an occasion without/],
    [plugin(t, "decode: (_, audit) => audit.emit({})"), /an event without/],
    [plugin(t, "judgehistory() {}"), /did you mean judgeHistory\?$/],
    [plugin(t, "allowList: { headers: ['x'] }"), /needs headers to be a list of patterns/],
    [changed(t, '["section 3"]', "[]"), /clause vouchers.reply.cents needs sources/],
    [changed(t, 'sources: ["section 3"],', ""), /clause vouchers.reply.cents needs sources/],
    [changed(t, "vouchers.reply.cents", "plaza.reply.cents"), /needs an id such as vouchers\./],
    [changed(t, "vouchers.reply.cents", "vouchers.request.till"), /is listed twice$/],
    [changed(t, /"vouchers/g, '"plaza'), /the name plaza is wireproof's own/],
    ["nowhere", /no plug-in named nowhere/],
    ["nowhere.mjs", /^nowhere.mjs: /],
  ])
    await t.rejects(run(path), { name: "WireproofError", message }, String(message));
  const plugins = [VOUCHERS, changed(t, "section 3", "section 9")];
  await t.rejects(run(VOUCHERS, { plugins }), { message: /another plug-in is named vouchers/ });
  await t.rejects(run(VOUCHERS, { plugins: [vouchers] }), { message: /list of names or paths/ });
});

t.test("a file that has changed runs as it is now", async (t) => {
  const path = join(scratchFolder(t), "own.mjs");
  for (const title of ["One", "Two"]) {
    writeFileSync(path, readFileSync(plugin(t, `title: "${title}"`)));
    t.equal((await run(path)).contracts.at(-1).title, title);
  }
});
