// Recorders that leave no trace in the lengths, or that spoil only a part of a capture.
import t from "tap";
import { FAULTS, LAWFUL_RUNS } from "../../fixtures/faults.js";
import { recordedWith } from "../../fixtures/habits/index.js";
import { contentOf, entriesIn, harFile, setBody, setHeader } from "../../fixtures/har.js";
import { audited } from "../../fixtures/soak/trial.js";
import { auditWithoutCauses } from "../../verifier/audit.js";

async function auditAfter(contract, change, more = {}) {
  const { content, options } = await LAWFUL_RUNS[contract]();
  const entries = entriesIn(content);
  entries.forEach(change);
  return auditWithoutCauses({
    ...options,
    coverage: undefined,
    ...more,
    inputs: [{ name: "in.har", content: harFile(entries) }],
  });
}

const rewrite = (message, change) =>
  contentOf(message)?.text && setBody(message, change(contentOf(message).text));
const keep = (message, names) => (message.headers = message.headers.filter(({ name }) => names.test(name)));
const shortfallsOf = ({ shortfalls }) => shortfalls.map(({ name }) => name);

t.test("a Plaza capture without its tokens is no clean run", async (t) => {
  for (const names of [/^(?!authorization)/i, /^$/]) {
    const report = await auditAfter("plaza", ({ request }) => keep(request, names));
    t.equal(report.outcome, "insufficient");
    t.ok(shortfallsOf(report).includes("damaged-clauses"));
  }
});

t.test("nor is one in which only the word Bearer is left of them", async (t) => {
  const report = await auditAfter("plaza", ({ request }) => setHeader(request, "authorization", "Bearer"));
  t.not(report.outcome, "clean");
  t.not(report.outcome, "violations");
});

t.test("nor is one whose bodies were replaced or cut, with lengths that fit", async (t) => {
  for (const change of [
    ({ response }) => rewrite(response, () => "{}"),
    ({ request }) => rewrite(request, (text) => (text.length > 750 ? '{"truncated":true}' : text)),
    ({ request }) => rewrite(request, (text) => text.slice(0, 750)),
  ]) {
    const report = await auditAfter("plaza", change);
    t.not(report.outcome, "violations");
    t.ok(shortfallsOf(report).includes("damaged-exchanges"));
  }
});

t.test("a message with another id in replies was not stepped over", async (t) => {
  const { findings } = await auditAfter("plaza", ({ response }) =>
    rewrite(response, (text) => text.replace(/(?<="message_id":")\w{4}/g, "0000")),
  );
  t.notOk(findings.some(({ clause, level }) => clause === "plaza.receive.no-loss" && level === "violation"));
});

t.test("headers that only some entries kept accuse nobody, unless the user vouches", async (t) => {
  const strip = ({ request, response }, index) =>
    index % 2 && [request, response].forEach((each) => keep(each, /^(host|date|content-.*)$/i));
  t.match((await auditAfter("happiness", strip)).outcome, /insufficient|unproven/);
  t.equal((await auditAfter("happiness", strip, { coverage: "callers" })).outcome, "violations");
});

t.test("Happiness replies that lost all or several of their members accuse nobody", async (t) => {
  const without = (names) => (text) =>
    JSON.stringify(JSON.parse(text), (name, value) => (names.test(name) ? undefined : value));
  for (const change of [() => "null", without(/^(caller|received_at)$/)]) {
    const { outcome } = await auditAfter("happiness", ({ response }) =>
      rewrite(response, (text) => (text.startsWith("{") ? change(text) : text)),
    );
    t.match(outcome, /insufficient|unproven/);
  }
});

t.test("a filler in a request without a body, and a second Date, change no verdict", async (t) => {
  const verdicts = ({ outcome, clauses }) => [outcome, ...clauses.map(({ verdict }) => verdict)];
  const report = await auditAfter("happiness", ({ request, response }, index) => {
    request.postData ??= { text: ["-", "{}", "null", {}][index % 4] };
    const date = response.headers.find(({ name }) => /^date$/i.test(name));
    if (date) date.value += `, ${new Date(Date.parse(date.value) + 1000).toUTCString()}`;
  });
  t.same(verdicts(report), verdicts(await auditAfter("happiness", () => {})));
});

t.test("a gateway that removes the credentials of every third request accuses nobody", async (t) => {
  const strip = ({ request }, index) => index % 3 === 0 && keep(request, /^(?!authorization|x-agent-sig)/i);
  for (const contract of ["happiness", "plaza"]) {
    t.match((await auditAfter(contract, strip)).outcome, /insufficient|unproven/, contract);
    t.equal((await auditAfter(contract, strip, { coverage: "callers" })).outcome, "violations", contract);
  }
});

t.test("a success with neither the handler's links nor its words may be a gateway's", async (t) => {
  const answeredWith = (names) =>
    auditAfter("happiness", ({ request, response }) => {
      if (!request.url.endsWith("/aggregate-consent") || response.status !== 200) return;
      keep(response, names);
      setBody(response, '{"ok":true}');
    });
  t.equal((await answeredWith(/^(?!link)/i)).outcome, "insufficient");
  t.equal((await answeredWith(/./)).outcome, "violations", "with the links");
});

t.test("booleans as numbers and objects as text are a log store's, unless somebody vouches", async (t) => {
  for (const change of [
    (text) => text.replace(/"retryable":false/, '"retryable":0'),
    (text) => text.replace(/(?<=^\{"error":).*(?=\}$)/, (error) => JSON.stringify(error)),
  ]) {
    const retyped = ({ request, response }) =>
      request.url.includes("agenthappiness") && rewrite(response, change);
    t.equal((await auditAfter("happiness", retyped)).outcome, "insufficient");
    t.equal((await auditAfter("happiness", retyped, { coverage: "callers" })).outcome, "violations");
  }
});

t.test("a router that logs paths below its mount leaves no clean run", async (t) => {
  const report = await auditAfter("happiness", ({ request }) => {
    if (request.method !== "POST") request.url = request.url.replace("/api/me/", "/");
  });
  t.equal(report.outcome, "insufficient");
});

t.test("a refused write that was logged as a GET accuses nobody", async (t) => {
  const report = await auditAfter("happiness", ({ request, response }) => {
    if (response.status === 409) request.method = "GET";
  });
  t.match(report.outcome, /insufficient|unproven/);
});

t.test("a script that keeps each URL's first body for every status accuses nobody", async (t) => {
  const bodies = new Map();
  const report = await auditAfter("happiness", ({ request: { method, url }, response }) => {
    if (!bodies.has(method + url)) bodies.set(method + url, contentOf(response).text);
    rewrite(response, () => bodies.get(method + url));
  });
  t.match(report.outcome, /insufficient|unproven/);
});

const HABITS = [
  ["happiness", "booleans-as-text"],
  ["happiness", "oauth-names-removed"],
  ["happiness", "replies-under-a-name"],
  ["happiness", "line-breaks-as-on-windows"],
  ["happiness", "one-status-for-every-failure"],
  ["plaza", "unset-members-added"],
  ["plaza", "copied-as-by-rails"],
  ["plaza", "some-stamped-to-the-second"],
];

async function outcomesUnder(habit, { content, options }) {
  const outcomes = new Set();
  for (const label of "abcd") {
    const { files } = recordedWith([habit], entriesIn(content), label);
    outcomes.add((await audited({ files, options: { ...options, coverage: undefined } })).outcome);
  }
  return [...outcomes];
}

t.test("loggers that retype, wrap, pad or round accuse nobody in a whole tour", async (t) => {
  for (const [contract, habit] of HABITS)
    t.notOk((await outcomesUnder(habit, await LAWFUL_RUNS[contract]())).includes("violations"), habit);
});

t.test("what a logger hides behind a wrapping or a stand-in is no pass", async (t) => {
  for (const [name, habit] of [
    ["close-forgotten", "replies-as-text-under-a-name"],
    ["credential-unchecked", "dash-for-no-header"],
    ["proof-forged", "uuids-zeroed"],
    ["intake-stuck-open", "booleans-as-text"],
  ]) {
    const faulty = await FAULTS.find((fault) => fault.name === name).faulty();
    t.notOk((await outcomesUnder(habit, faulty)).includes("clean"), habit);
  }
});
