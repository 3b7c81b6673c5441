import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "parse5";
import t from "tap";
import { gateOf } from "../../verifier/report/gate/decide.js";
import { renderHtml } from "../../verifier/report/html/index.js";
import { inert } from "../../verifier/base/inert.js";
import { FAULTY, KEYS, scratchFolder, wireproof } from "../cli/run.js";
import { HOSTILE, hostileRun } from "./hostile-page.js";
import { finding, report, row, unproven } from "./sample.js";

const below = (node) => (node.childNodes ?? []).flatMap((child) => [child, ...below(child)]);
const textOf = (node) =>
  below(node)
    .flatMap(({ value }) => value ?? [])
    .join("");
const attribute = (node, name) => node.attrs?.find((each) => each.name === name)?.value;

/** The elements with a tag, class or id, and their texts. */
function open(subject, gate = gateOf(subject)) {
  const nodes = below(parse(renderHtml(subject, gate)));
  const all = (name) =>
    nodes.filter((node) =>
      [node.tagName, attribute(node, "id"), ...(attribute(node, "class")?.split(" ") ?? [])].includes(name),
    );
  return { nodes, all, texts: (name) => all(name).map(textOf) };
}

const place = { input: "a.har", exchange: 3, line: 40 };

t.test("the headline is the gate's, and nobody is cleared of what was not checked", async (t) => {
  t.same(open(report()).texts("party"), [
    "Client Nothing was checked",
    "Server No violation in 1 checked duty",
  ]);
  t.match(
    open(report({ options: { ...report().options, party: "server" } })).texts("party")[0],
    "Not judged",
  );

  t.match(open(report({ findings: [unproven()] })).texts("party")[1], /^Server 1 unproven finding/);

  const policy = { sha256: "2".repeat(64), complaints: ["A waiver expired."], waived_signatures: [] };
  const refused = open(report(), { passed: false, exit_code: 1, reasons: policy.complaints, policy });
  t.match(refused.texts("red")[0], /^Failed the gate.*A waiver expired/);
  t.same(refused.all("green"), []);

  const empty = open(
    report({
      outcome: "insufficient",
      shortfalls: [{ name: "nothing-matched", reason: "Nothing matched." }],
      clauses: [],
    }),
  );
  t.match(empty.texts("yellow")[0], /^Too little evidence.*Nothing matched/);
  t.same(empty.texts("nothing"), ["Nothing was checked."]);
});

t.test("the picture has a mark for each duty, and says the same in words", async (t) => {
  const clauses = ["pass", "unexercised", "fail", "pass", "inconclusive"].map((verdict) => row({ verdict }));
  const { all, texts } = open(report({ clauses }));
  const [picture] = all("squares");
  t.same(
    picture.childNodes.map((node) => attribute(node, "class").split(" ")[1]),
    ["fail", "pass", "pass", "inconclusive", "unexercised"],
  );
  t.match(attribute(picture, "aria-label"), "1 failed, 2 passed, 1 inconclusive, 1 unexercised");
  t.match(texts("contract")[0], "3 of 5 duties checked");
});

t.test("a waived finding stays, after one that a policy raised", async (t) => {
  const findings = [finding({ message: "Old." }), finding({ level: "warning", message: "New." })];
  const { texts } = open(report({ outcome: "violations", findings }), {
    passed: false,
    exit_code: 1,
    reasons: ["It was raised."],
    findings: [
      { index: 0, status: "waived", reason: "Soon.", expires: "2030-01-01" },
      { index: 1, status: "raised" },
    ],
    baseline: { sha256: "3".repeat(64), fixed: [finding({ message: "Mended." })] },
  });
  t.match(texts("finding"), [
    /New\. Raised.*A duty\..*Fails the gate/,
    /Old\. Waived.*Does not fail the gate/,
  ]);
  t.match(texts("gate")[0], /It was raised.*Finding 2 .*waived until 2030-01-01: Soon\..*Fixed.*Mended/);
});

t.test("each of the gate's reasons links to its cause, and no backtick shows", async (t) => {
  const subject = report({
    clauses: [
      row({ verdict: "fail" }),
      row({ id: "toy.c.d", verdict: "inconclusive" }),
      row({ id: "toy.e.f", verdict: "unexercised" }),
    ],
    findings: [finding({ level: "warning" }), finding({ message: "It lacks `id`." })],
    notes: ["Give `origin`."],
    shortfalls: [
      { name: "cut-short", reason: "It ends early." },
      { name: "damaged-clauses", reason: "It lost toy.c.d.", clauses: ["toy.c.d"] },
    ],
  });
  const before = report({
    clauses: [row({ id: "toy.e.f" })],
    findings: [finding({ clause: "toy.g", message: "No `to`." })],
  });
  const { all, texts } = open(subject, gateOf(subject, { baseline: { report: before, sha256: "" } }));
  const targets = below(all("gate")[0]).flatMap((node) => attribute(node, "href") ?? []);
  t.same(targets, ["#finding-1", "#basis", "#clause-1", "#clause-2"]);
  t.match(texts("clause-2"), [/toy\.e\.f/]);
  t.notMatch(texts("main")[0], "`");
});

t.test("what a pointer names is marked, and nothing else", async (t) => {
  const bodies = { request: { id: 1 }, response: { id: 2, list: [{ id: 3 }, { id: "‹9 characters›" }] } };
  const show = (pointer, parts = bodies) => {
    const exchanges = [{ ...place, label: "GET /x", status: 200, ...parts }];
    return open(report({ exchanges, findings: [finding({ evidence: [{ ...place, pointer }] })] }));
  };
  const marked = (...given) =>
    show(...given)
      .texts("mark")
      .filter((text) => text !== given[0])
      .map((text) => text.replace(/\s+/g, " "));
  t.same(marked("/request/body/id"), ['"id": 1']);
  t.same(marked("/response/body/list/1/id"), ['"id": ‹9 characters›']);
  t.same(marked("/response/status"), ["HTTP 200"]);
  t.same(marked("/request/url"), ["GET /x"]);
  t.same(marked("/request/headers/id"), []);
  t.same(marked(""), []);
  t.same(marked("/id", { document: { id: 4, other: 5 } }), ['"id": 4']);
  t.same(marked("/response/body/list/0/constructor"), ['{ "id": 3 }']);
  t.match(show("/response/body/gone").texts("exchange")[0], "absent or withheld");
  t.same(
    show("/request/body")
      .texts("whole")
      .map((text) => JSON.parse(text)),
    [bodies.request],
  );
});

t.test("a timeline keeps its order, and tells evidence from what led to it", async (t) => {
  const exchanges = [
    { ...place, label: "read", status: 200, started: "2026-01-02T00:00:01.000Z" },
    { ...place, exchange: 4, label: "write", started: "2026-01-01T23:59:59.000Z" },
  ];
  const { texts } = open(report({ exchanges, findings: [finding({ timeline: exchanges.toReversed() })] }));
  t.match(texts("timeline")[0], /^2026-01-01 23:59:59.000write → no reply.*2026-01-02 00:00:01.000read/);
  t.match(texts("cited"), { length: 1, 0: /read/ });
});

t.test("an agent is not blamed for a server's fault that it met", async (t) => {
  const findings = [finding({ callers: ["a", "b"] }), finding({ party: "client", caller: "a" }), finding()];
  const rows = open(report({ findings }))
    .all("tbody")[0]
    .childNodes.filter(({ tagName }) => tagName);
  t.same(
    rows.map((cells) => cells.childNodes.map(textOf).join("|")),
    ["a|1|1|0|0|0|1, 2", "b|0|1|0|0|0|1", "No agent named|0|1|0|0|0|3"],
  );
});

t.test("a long report lists every finding and agent, and each link has a target", async (t) => {
  const findings = Array.from({ length: 601 }, (_, index) => finding({ caller: `agent-${index}` }));
  const { nodes, all, texts } = open(report({ findings, exchanges: [{ ...place, label: "shared" }] }));
  t.equal(texts("finding").filter((text) => text.includes("a.har:40")).length, 601);
  t.equal(all("exchange").length, 500);
  t.equal(texts("th").filter((text) => text.startsWith("agent-")).length, 601);
  const targets = new Set(nodes.map((node) => `#${attribute(node, "id")}`));
  t.same(all("a").filter((node) => !targets.has(attribute(node, "href"))).length, 0);
});

t.test("a report's strings stay text, and reach no attribute, script or style", async (t) => {
  const { nodes, all, texts } = open(...hostileRun());
  t.match(renderHtml(...hostileRun()), /^[\n -~‹›·→]+$/u);
  t.ok(texts("message")[0].startsWith(inert(HOSTILE)));
  t.same([all("img"), nodes.filter(({ nodeName }) => nodeName === "#comment")], [[], []]);
  t.notMatch(JSON.stringify(nodes.map(({ attrs }) => attrs)), "onerror");
  for (const tag of ["script", "style"]) t.same(texts(tag), open(report()).texts(tag));
});

t.test("the built command prints the page that it saves, and that its saved report gives", async (t) => {
  const out = scratchFolder(t);
  const { stdout, status } = wireproof([
    "audit",
    FAULTY,
    "--faithful",
    "--keys",
    KEYS,
    "--format",
    "html",
    "--out",
    out,
  ]);
  const saved = JSON.parse(readFileSync(join(out, "report.json"), "utf8"));
  t.equal(status, 1);
  t.equal(readFileSync(join(out, "report.html"), "utf8"), stdout);
  t.equal(renderHtml(saved, gateOf(saved)), stdout);
});
