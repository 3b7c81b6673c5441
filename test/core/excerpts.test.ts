import t from "tap";
import { FAULTS } from "../../fixtures/faults.js";
import { validate } from "../../reports/report.schema.js";
import { redact } from "../../verifier/core/redact.js";
import { audit } from "../../verifier/index.js";

const onlyIds = (name) => name === "id";

async function reportOf(clause) {
  const fault = FAULTS.find(({ trips }) => trips.some((trip) => trip.clause === clause));
  const { content, options } = await fault.faulty();
  const report = await audit({ inputs: [{ name: "capture", content }], ...options });
  return { report, finding: report.findings.find((each) => each.clause === clause) };
}

t.test("a body keeps its structure and only its public values", async (t) => {
  const body = { id: 7, text: "a secret", n: 3, none: null, list: [{ id: 1 }], "a secret name": 1 };
  t.same(redact(body, "", [], onlyIds), {
    id: 7,
    text: "‹8 characters›",
    n: "‹number›",
    none: null,
    list: [{ id: 1 }],
    "…": "‹1 more›",
  });
});

t.test("a long list keeps its cited item under its own index", async (t) => {
  const items = Array.from({ length: 900 }, (_, id) => ({ id }));
  const copy = redact({ items }, "/response/body", ["/response/body/items/700/id"], onlyIds);
  t.same(copy.items, { 0: { id: 0 }, 1: { id: 1 }, 2: { id: 2 }, 700: { id: 700 }, "…": "‹896 more›" });
});

t.test("a stateful finding has a timeline of its connection, and bodies for its proof", async (t) => {
  const { report, finding } = await reportOf("plaza.receive.no-loss");
  t.ok(validate(report));
  const excerptOf = ({ exchange }) => report.exchanges.find((each) => each.exchange === exchange);
  const labels = finding.timeline.map((each) => excerptOf(each).label);
  t.ok(labels.includes("private_channel_accept"));
  t.equal(labels.at(-1), "private_receive");
  for (const evidence of finding.evidence) t.match(excerptOf(evidence).request, { operation: /^private_/ });
});

t.test("a finding that one exchange proves has none, and shows the offending value", async (t) => {
  const { report, finding } = await reportOf("plaza.envelope.lifetime");
  t.equal(finding.timeline, undefined);
  const { envelope } = report.exchanges.find(
    ({ exchange }) => exchange === finding.evidence[0].exchange,
  ).request;
  t.match(envelope, { expires_at: /^\d{4}-/, ciphertext: /^‹\d+ characters›$/ });
});

t.test("no header, query value or unknown member of a cited exchange shows in a report", async (t) => {
  const members = {
    authorization: "hush",
    jwt: "hush",
    passphrase: "hush",
    session: { id: "hush" },
    other: "hush",
  };
  for (const clause of ["plaza.envelope.lifetime", "happiness.envelope.shape"]) {
    const fault = FAULTS.find(({ trips }) => trips.some((trip) => trip.clause === clause));
    const { content, options } = await fault.faulty();
    const har = JSON.parse(content);
    for (const { request, response } of har.log.entries) {
      request.url += `${request.url.includes("?") ? "&" : "?"}code=hush`;
      for (const message of [request, response]) {
        message.headers = message.headers.filter(({ name }) => !/content-length/i.test(name));
        message.headers.push({ name: "x-functions-key", value: "hush" });
        const body = message.postData ?? message.content;
        if (body?.text) body.text = JSON.stringify({ ...members, ...JSON.parse(body.text) });
        message.bodySize = Buffer.byteLength(body?.text ?? "");
      }
      response.content.size = -1;
    }
    const inputs = [{ name: "capture", content: JSON.stringify(har) }];
    const report = await audit({ inputs, coverage: "callers", ...options });
    t.ok(report.exchanges.some(({ request }) => request?.jwt === "‹4 characters›"));
    t.notMatch(JSON.stringify(report), "hush");
  }
});
