// A lawful service behind a gateway, and what the capture's pseudonyms must not do to it.
import { createHash } from "node:crypto";
import t from "tap";
import { EVERYTHING, probe, referenceService, storedIn, transportTo } from "./support.js";

async function probeThrough(gateway) {
  const service = referenceService();
  const send = transportTo(service);
  const transport = async (request) => gateway(await send(request), request);
  return { ...(await probe(service, EVERYTHING, { run: { transport } })), service };
}

const sha256 = (bytes) => createHash("sha256").update(bytes).digest("hex");
const adding = (headersFor) => (reply) => {
  const caller = /"caller":"(\w+)"/.exec(reply.body)?.[1];
  return { ...reply, headers: [...reply.headers, ...(caller ? headersFor(caller) : [])] };
};

t.jobs = 4;

t.test("a public value in a header named like a credential stays in the replies", async (t) => {
  const { findings, report } = await probeThrough(
    adding((caller) => [
      ["x-auth-app", "agenthappiness"],
      ["set-cookie", `session=${caller}`],
    ]),
  );
  t.same([findings, report.outcome], [[], "clean"]);
});

t.test("a download that seems to hold a token is not accused of another digest", async (t) => {
  const files = new Map();
  const withToken = (body) => Buffer.from(`${body}\n// {"token": "an-example-token"}\n`);
  await probeThrough((reply, { url }) => {
    if (url.endsWith(".mjs")) files.set(sha256(reply.body), sha256(withToken(reply.body)));
    return reply;
  });
  const { findings, entries } = await probeThrough((reply, { url }) => {
    const relisted = String(reply.body).replace(/[0-9a-f]{64}/g, (hash) => files.get(hash) ?? hash);
    return { ...reply, body: url.endsWith(".mjs") ? withToken(reply.body) : Buffer.from(relisted) };
  });
  t.ok(files.size > 0);
  t.same(findings, []);
  t.notMatch(JSON.stringify(entries), "an-example-token");
});

t.test("a consent change that took effect behind a 503 does not end its step", async (t) => {
  let changes = 0;
  const { findings, report, service } = await probeThrough((reply, { url }) =>
    url.endsWith("consent") && reply.status === 200 && changes++ % 3 === 0
      ? { status: 503, headers: [["retry-after", "0"]], body: Buffer.from("busy") }
      : reply,
  );
  t.same([findings, report.outcome, storedIn(service)], [[], "clean", []]);
});

t.test("the report asks for no key of a throwaway identity", async (t) => {
  const { clauses } = (await probe(referenceService())).report;
  t.notMatch(JSON.stringify(clauses), "--keys FILE");
  t.match(
    clauses.find(({ id }) => id === "happiness.checkin.opens"),
    { verdict: "inconclusive", reason: /throwaway/ },
  );
});
