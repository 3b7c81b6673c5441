import t from "tap";
import { gateOf } from "../../verifier/report/gate/decide.js";
import { MOST_RESULTS, renderSarif } from "../../verifier/report/sarif/index.js";
import { artifactAt, plainMessage } from "../../verifier/report/sarif/syntax.js";
import { GATED } from "./gated.js";
import { finding, report } from "./sample.js";

const runOf = ({ report, gate = gateOf(report) }) => JSON.parse(renderSarif(report, gate)).runs[0];
const resultsOf = (...findings) => runOf({ report: report({ findings }) }).results;
const fingerprint = (result) => result.partialFingerprints["wireproofCause/v1"];
const lineOf = (location) => location.physicalLocation.region.startLine;

for (const [name, subject] of Object.entries(GATED)) {
  t.test(`${name}: an error exactly when the gate fails, and all that GitHub needs`, async (t) => {
    const { results, tool } = runOf(subject);
    t.equal(!results.some(({ level }) => level === "error"), subject.passes);
    t.equal(
      results.filter(({ ruleId }) => !ruleId.startsWith("wireproof.")).length,
      subject.report.findings.length,
    );
    t.equal(new Set(results.map(fingerprint)).size, results.length);
    t.same(
      tool.driver.rules.map(({ id }) => id).sort(),
      [...new Set(results.map(({ ruleId }) => ruleId))].sort(),
    );
    for (const { shortDescription, fullDescription, help } of tool.driver.rules) {
      t.ok(shortDescription.text && help.text && /^.{1,1000}$/.test(fullDescription.text));
    }
    t.ok(results.every(({ locations }) => locations.length === 1 && lineOf(locations[0]) >= 1));
  });
}

t.test("a tolerated finding is a note that says why", async (t) => {
  const signature = (name) =>
    runOf(GATED[name]).results.find(({ ruleId }) => ruleId.endsWith("auth.signature"));
  t.match(signature("waived"), {
    level: "note",
    message: { text: "waived until 2999-01-01: Agreed." },
    suppressions: [{ kind: "external", justification: "Agreed." }],
  });
  t.match(signature("known"), { level: "note", message: { text: "known from the baseline" } });
  t.equal(fingerprint(signature("waived")), fingerprint(signature("violations")));
});

t.test("a fingerprint follows the cause, not the capture", async (t) => {
  const moved = {
    evidence: [{ input: "b.har", exchange: 9, line: 99, pointer: "" }],
    caller: "b",
    observed: "2",
  };
  const [first] = resultsOf(finding()).map(fingerprint);
  const [other, same, twin] = resultsOf(finding({ message: "Else." }), finding(moved), finding()).map(
    fingerprint,
  );
  t.equal(same, first);
  t.equal(new Set([other, same, twin]).size, 3);
});

t.test("the annotated place is the offending one", async (t) => {
  const evidence = ["", "/response/body", ""].map((pointer, at) => ({
    input: "a",
    exchange: 1,
    line: at + 1,
    pointer,
    ...(at === 1 && { offending: true }),
  }));
  const [{ locations, relatedLocations, message, partialFingerprints }] = resultsOf(finding({ evidence }));
  t.same([locations.map(lineOf), relatedLocations.map(lineOf)], [[2], [1, 3]]);
  for (const { id } of relatedLocations)
    t.match(message.text, `[exchange 1](${id})`, "GitHub shows only what is linked");
  t.notOk(partialFingerprints.primaryLocationLineHash, "that is for GitHub's upload action to compute");
});

t.test("any name becomes a relative or a file URI", async (t) => {
  const uris = {
    "-": "standard-input",
    "./runs//a b#1?.har": "runs/a%20b%231%3F.har",
    "../100%é\ud800": "../100%25%C3%A9%EF%BF%BD",
    "run:1.har": "run%3A1.har",
    "/srv/x/../a b.har": "file:///srv/a%20b.har",
    "//srv/a.har": "file:///srv/a.har",
    ".\\runs\\a.har": "runs/a.har",
    "C:\\My runs\\a.har": "file:///C:/My%20runs/a.har",
    "d:/a.har": "file:///d:/a.har",
    "\\\\?\\C:\\a.har": "file:///C:/a.har",
    "\\\\host\\share\\a.har": "file://host/share/a.har",
    "\\\\?\\UNC\\host\\share\\a.har": "file://host/share/a.har",
  };
  for (const [name, uri] of Object.entries(uris)) t.equal(artifactAt(name).uri, uri);
});

t.test("links and placeholders are escaped", async (t) => {
  t.equal(plainMessage("[a](1) {0} \\ 1 < 2").text, "\\[a\\](1) {{0}} \\\\ 1 < 2");
});

t.test("past GitHub's limit the gravest results stay, and one counts the rest", async (t) => {
  const results = resultsOf(...Array(MOST_RESULTS).fill(finding({ level: "warning" })), finding());
  t.equal(results.length, MOST_RESULTS);
  t.match(results.slice(0, 2), [
    { level: "warning", message: { text: /^2 more results/ } },
    { level: "error" },
  ]);
});
