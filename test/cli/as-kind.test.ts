import { readFileSync } from "node:fs";
import t from "tap";
import { LAWFUL_FILES } from "../../fixtures/plaza/faults/files.js";
import { audit } from "../../verifier/index.js";
import { assertRefused, FAULTY, LAWFUL } from "./run.js";
import { wireproof } from "./warm.js";

const auditOf = (value, as) => audit({ inputs: [{ name: "file", content: JSON.stringify(value) }], as });
const judgedBy = ({ contracts }) => contracts.filter(({ matched }) => matched > 0).map(({ name }) => name);

function envelopeIn(capture) {
  const { entries } = JSON.parse(readFileSync(`fixtures/captures/${capture}.har`, "utf8")).log;
  const bodies = entries.map(({ request }) => JSON.parse(request.postData?.text || "{}"));
  return bodies.find(({ envelope }) => envelope)?.envelope ?? bodies.find(({ alg }) => alg);
}

t.test("a document without a marker is judged only once --as names it", async (t) => {
  const input = JSON.stringify(LAWFUL_FILES.renew);
  t.match(wireproof(["audit", "-"], { input }), { status: 3, stdout: /--as\s+KIND/ });
  t.match(wireproof(["audit", "-", "--as", "renew"], { input }), { status: 0, stdout: /^CLEAN/ });
  assertRefused(t, wireproof(["audit", "-", "--as", "renewal"], { input }), /--as must be one of: .*renew/);
});

t.test("--as outranks a marker, and the report records it", async (t) => {
  t.equal((await auditOf(LAWFUL_FILES.identity)).outcome, "clean");
  t.has(await auditOf(LAWFUL_FILES.identity, "renew"), { outcome: "violations", options: { as: "renew" } });
});

t.test("--as envelope is Happiness's, unless the file looks like Plaza's", async (t) => {
  t.same(judgedBy(await auditOf(envelopeIn("happiness-lawful"), "envelope")), ["happiness"]);
  t.same(judgedBy(await auditOf(envelopeIn("plaza-lawful"), "envelope")), ["plaza"]);
  t.same(judgedBy(await auditOf({ other: 1 }, "envelope")), ["happiness"]);
});

t.test("--as changes no verdict on a capture, and says so unless a document took it", async (t) => {
  const [plain, named] = [await audit({ inputs: [LAWFUL] }), await audit({ inputs: [LAWFUL], as: "renew" })];
  t.strictSame([named.clauses, named.findings], [plain.clauses, plain.findings]);
  t.match(named.notes.join(), "--as renew had no effect");
  const document = { name: "file", content: JSON.stringify(LAWFUL_FILES.renew) };
  const both = await audit({ inputs: [LAWFUL, document], as: "renew" });
  t.notMatch(both.notes.join(), "had no effect");
  t.same(judgedBy(both), ["happiness", "plaza"]);
  assertRefused(t, wireproof(["inspect", LAWFUL, "--exchange", "1", "--as", "renew"]), /is a capture/);
});

t.test("a report is refused, and the replies that it quotes accuse nobody", async (t) => {
  await t.rejects(auditOf(await audit({ inputs: [FAULTY] })), /file: is an audit's report, not a capture/);
});

t.test("a log of several replies is not taken for one, though each is recognised alone", async (t) => {
  for (const contract of ["happiness", "plaza"]) {
    const { entries } = JSON.parse(readFileSync(`fixtures/captures/${contract}-lawful.har`, "utf8")).log;
    const calls = entries
      .filter(({ response }) => response.content.text?.startsWith("{"))
      .map(({ request, response }) => ({
        request: request.url,
        response: JSON.parse(response.content.text),
      }));
    const holding = (name) => calls.filter((call) => JSON.stringify(call).includes(`"${name}"`));
    const pages = holding(contract === "plaza" ? "next_after_seq" : "has_more").map(
      ({ response }) => response,
    );
    const creates = holding("received_at").filter((call) => !pages.includes(call.response));
    const logs = [
      { calls },
      { pages },
      { first: pages[0], second: pages[0], third: pages[0] },
      { calls: creates.slice(0, 1) },
      { replies: creates.map(({ response }) => response) },
    ];
    for (const log of logs) t.has(await auditOf(log), { outcome: "insufficient", findings: { length: 0 } });
    t.same(judgedBy(await auditOf(pages[0])), [contract]);
  }
});
