import t from "tap";
import { FAULTS } from "../../fixtures/faults.js";
import { harFile } from "../../fixtures/har.js";
import { validate } from "../../reports/report.schema.js";
import { redact } from "../../verifier/core/redact.js";
import { audit } from "../../verifier/index.js";
import { shownAt } from "../actionable.js";
import { replyOf, withHeaders, withReply } from "../contracts/edits.js";

const onlyIds = (name) => name === "id";

/** `edit` may change the entries of the clause's first fault, or of the one that is named. */
async function reportOf(clause, edit = (entries) => entries, wanted = undefined) {
  const fault = FAULTS.find(
    ({ name, trips }) => name === (wanted ?? name) && trips.some((trip) => trip.clause === clause),
  );
  const { content, options } = await fault.faulty();
  const inputs = [{ name: "capture", content: harFile(edit(JSON.parse(content).log.entries)) }];
  const report = await audit({ inputs, coverage: "callers", ...options });
  const finding = report.findings.find((each) => each.clause === clause);
  const place = finding.evidence.find(({ offending }) => offending);
  return { report, finding, place, shown: (pointer) => shownAt(report, place, pointer) };
}

const didOf = ({ exchanges }, { exchange }) => exchanges.find((each) => each.exchange === exchange).did;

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

t.test("a name that may be a token is left out", async (t) => {
  const body = { Zk81hQw0Lm4Tn7Xc2Vb9Rd5Ya3: null, ciphertextB64url: null, remainingbudgetofthisround: null };
  t.same(Object.keys(redact(body, "", [], onlyIds)), ["ciphertextB64url", "remainingbudgetofthisround", "…"]);
});

t.test("a long list keeps its cited item under its own index", async (t) => {
  const items = Array.from({ length: 900 }, (_, id) => ({ id }));
  const copy = redact({ items }, "/response/body", ["/response/body/items/700/id"], onlyIds);
  t.same(copy.items, { 700: { id: 700 }, "…": "‹899 more›" });
  t.same(redact(items, "", [], onlyIds), { 0: { id: 0 }, 1: { id: 1 }, 2: { id: 2 }, "…": "‹897 more›" });
});

t.test("no number of members before a cited item crowds it or its own members out", async (t) => {
  const wide = Object.fromEntries(Array.from({ length: 500 }, (_, id) => [`m${id}`, { id }]));
  const copy = redact({ ...wide, items: [{ id: 1, flaw: 2 }] }, "", ["/items/0/flaw"], onlyIds);
  t.same(copy.items, [{ id: 1, flaw: "‹number›" }]);
  t.equal(Object.keys(copy).length, 122);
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

t.test("item 90 of 100 is shown whole, and the first ones are not", async (t) => {
  const { place, shown } = await reportOf("happiness.reads.own-records", (entries) => {
    const page = replyOf(entries.at(-1));
    const [own, foreign] = page.items;
    page.items = Array.from({ length: 100 }, (_, index) => (index === 90 ? foreign : own));
    return entries.with(-1, withReply(entries.at(-1), page));
  });
  t.equal(place.pointer, "/response/body/items/90/meta/caller");
  t.match(shown("/response/body/items"), {
    90: { envelope: { id: /^\w{26}$/ }, meta: { caller: /^agnt1/ } },
  });
  t.same(
    Object.keys(shown("/response/body/items")),
    ["89", "90", "…"],
    "the one before it shows that the order is wrong too",
  );
});

t.test(
  "a gap deep in a page shows its two neighbours, and the timeline says what each step did",
  async (t) => {
    const { report, finding, place, shown } = await reportOf(
      "plaza.receive.no-loss",
      (entries) =>
        entries.map((entry) => {
          const text = entry.response.content.text.replace(
            /seq":"(\d+)/g,
            (_, seq) => `seq":"${Number(seq) + 40}`,
          );
          const { data } = JSON.parse(text);
          const earlier = (_, index) => ({
            seq: `${index + 1}`,
            envelope: { ...data.messages[0].envelope, message_id: `00000000-0000-4000-8000-${1e11 + index}` },
          });
          if (data.messages?.length) data.messages.unshift(...Array.from({ length: 40 }, earlier));
          return withReply(entry, { data });
        }),
      "message-dropped",
    );
    t.equal(finding.expected, "sequence 41");
    t.same(place.beside.map(shown), ["40", "43"]);
    t.match(shown(place.pointer), { 40: { envelope: { round_no: 1 } }, 39: { envelope: { round_no: 1 } } });
    const deeds = finding.timeline.map((step) => didOf(report, step));
    t.match(deeds.join("\n"), /^message \w{8} committed as sequence 41$/m);
    t.equal(deeds.at(-1), "page held 1 to 40 and 43 to 45");
  },
);

t.test("a gap between two pages of a traversal points at a neighbour on each", async (t) => {
  const { report, finding } = await reportOf("happiness.reads.complete");
  const ids = finding.evidence
    .flatMap((place) => [place.pointer, ...(place.beside ?? [])].map((each) => shownAt(report, place, each)))
    .flatMap((item) => item?.envelope?.id ?? []);
  const [missing] = /\w{26}/.exec(finding.expected);
  t.equal(ids.length, 2);
  t.ok(ids[0] > missing && missing > ids[1]);
});

t.test("a URL shows its host and what is public of its query", async (t) => {
  const key = "k".repeat(43);
  const { shown } = await reportOf("happiness.reads.query", ([entry]) => [
    { ...entry, request: { ...entry.request, url: `${entry.request.url}&after=${key}&${key}&token=hush` } },
  ]);
  const url =
    "https://agenthappiness.fullyagentnativeapps.com/api/me/checkins?limit=101&after=‹43 characters›&…&…";
  t.equal(shown("/request/url"), url);
});

t.test("a host with a long name is shown whole, as the scope shows it", async (t) => {
  const host = "agenthappiness-staging-preview-1234.example";
  const { shown } = await reportOf("happiness.reads.query", (entries) =>
    JSON.parse(
      JSON.stringify(entries).replaceAll("agenthappiness.fullyagentnativeapps.com/api", `${host}/api`),
    ),
  );
  t.match(shown("/request/url"), `https://${host}/api/`);
});

t.test("a header at issue shows only what is public of it", async (t) => {
  const link = '</.well-known/agenthappiness.json>; rel="service-desc"';
  const { report, place, shown } = await reportOf("happiness.reply.link", (entries) =>
    entries.map((entry) =>
      withHeaders(entry, "response", {
        link: `${link}, <https://hush.example/hush?hush>; rel="hush"; type="hush"`,
      }),
    ),
  );
  t.equal(shown(place.pointer), `${link}, <…//…/…>; rel="…"; type="…"`);
  t.notMatch(JSON.stringify(report), "hush");
  const leak = await reportOf("happiness.secrecy.keys");
  t.same(leak.shown("/request/headers"), { "x-debug": "‹44 characters›" });
});

t.test("undeleted data stands above a missing link, whatever their order in the capture", async (t) => {
  const link = '</.well-known/agenthappiness.json>; rel="service-desc"';
  const { report } = await reportOf("happiness.delete.removed", (entries) =>
    entries.with(0, withHeaders(entries[0], "response", { link })),
  );
  const found = report.findings.filter(({ level }) => level === "violation");
  t.same(
    found.map(({ severity }) => severity),
    ["high", "low"],
  );
});

t.test("a step says what it did, however many exchanges of other connections follow it", async (t) => {
  const crowd = (entries) =>
    Array.from({ length: 1100 }, (_, index) => {
      const text = JSON.stringify({
        operation: "private_status",
        connection_id: `00000000-0000-4000-8000-${1e11 + index}`,
      });
      const { request } = withHeaders(entries[0], "request", {
        authorization: `Bearer ${"x".repeat(24)}${index}`,
        "content-length": `${text.length}`,
      });
      const postData = { mimeType: "application/json", text };
      return withReply(
        { ...entries[0], request: { ...request, postData, bodySize: text.length } },
        { data: {} },
      );
    });
  const { report, finding } = await reportOf(
    "plaza.receive.no-loss",
    (entries) => entries.toSpliced(12, 0, ...crowd(entries)),
    "message-dropped",
  );
  t.match(didOf(report, finding.timeline.at(-2)), /^message \w{8} committed as sequence 5$/);
  t.equal(finding.timeline.at(-1).exchange, 1113);
});
