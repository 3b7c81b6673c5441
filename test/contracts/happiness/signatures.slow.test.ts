// A signature that fails as recorded: the recorder's doing, a party's, or beyond telling.
import t from "tap";
import { Stage } from "../../../fixtures/happiness/stage.js";
import { harFile } from "../../../fixtures/har.js";
import { audit } from "../../../verifier/index.js";
import { answered, headed, refused, replaced } from "../edges.js";

/** Lawful, and ending on a replay that is rightly refused. */
async function lawful() {
  const stage = new Stage("signatures");
  const { ada } = stage;
  await ada.setConsent(true);
  await ada.contribute();
  await ada.checkIn();
  const envelope = await ada.checkIn();
  await ada.sendFeedback({ kind: "bug", subject: "Ça <casse>", body: "a/b", context: { b: 1, a: 2 } });
  await ada.export(2);
  await ada.list();
  await ada.list();
  await ada.aggregate();
  const request = ada.sign("GET", "/api/me/checkins?limit=7");
  await ada.deliver(request);
  await ada.deliver(request);
  await ada.submit(envelope);
  await ada.deleteAll();
  return stage.entries;
}

async function verdictOn(entries, options = {}) {
  const report = await audit({ inputs: [{ name: "capture", content: harFile(entries) }], ...options });
  const accused = report.findings.filter(({ level }) => level === "violation");
  return {
    outcome: report.outcome,
    accused: accused.map(({ clause, party }) => `${clause.replace("happiness.", "")} ${party}`).sort(),
    habits: report.recorders.flatMap(({ habits }) => habits.map(({ name }) => name)),
    diagnoses: accused.map(({ diagnosis }) => diagnosis).join(),
  };
}

function withBody(entry, text) {
  const size = Buffer.byteLength(text);
  Object.assign(entry.request, { bodySize: size, postData: { ...entry.request.postData, text } });
  headed(entry, "request", { "content-length": String(size) });
}

const bodies = (write) => (entry) => {
  if (entry.request.postData?.text) withBody(entry, write(JSON.parse(entry.request.postData.text)));
  answered(entry, write(JSON.parse(entry.response.content.text)));
};
const mapped = (change) => bodies((value) => JSON.stringify(value, change));
const urls = (pattern, replacement) => (entry) => {
  entry.request.url = entry.request.url.replace(pattern, replacement);
  entry.request.queryString = [];
};
const signatureHeader = (name, change) => (entry) => {
  const value = entry.request.headers.find((each) => each.name === name)?.value;
  headed(entry, "request", { [name]: value && change(value) });
};
const reversed = (_, value) =>
  value?.constructor === Object ? Object.fromEntries(Object.entries(value).reverse()) : value;
const unicode = (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;

const REPAIRED = {
  indented: bodies((value) => JSON.stringify(value, null, 3)),
  reordered: mapped(reversed),
  "escapes respelt": bodies((value) => JSON.stringify(value).replace(/[<>/Ç]/g, unicode)),
  "numbers respelt": bodies((value) => JSON.stringify(value).replace(/(?<=":\d)(?=[,}])/g, ".0")),
  "query reordered": urls(/\?(limit=\d+)&(.*)/, "?$2&$1"),
  "query encoded anew": urls(/limit=(\d)/, "limit=%3$1"),
  "page's query stripped": urls(/(export|checkins)\?.*/, "$1"),
  "cursor stripped": urls(/&after=.*/, ""),
  "prefix added": urls(/\.com\//, ".com/api/"),
  "plain http": urls(/^https(:\/\/[^/]*)/, "http$1:8080"),
  "signature doubled": signatureHeader("x-agent-sig", (value) => `${value}, ${value}`),
};

const LOST = {
  "nulls dropped": mapped((_, value) => value ?? undefined),
  "ciphertext cut": mapped((name, value) => (name === "ciphertext_b64url" ? value.slice(0, 128) : value)),
  "nonces replaced": mapped((name, value) => (name === "nonce_b64url" ? "AQIDBAUGBwgJCgsM" : value)),
  "one member replaced": mapped((name, value) => (name === "runway_pressure" ? "s3cr3t" : value)),
  "ciphertext cut in replies": (entry) => replaced(entry, "ciphertext_b64url", "Ab3_".repeat(16)),
  "caller blanked": (entry) => replaced(entry, "caller", ""),
  "messages removed": (entry) => replaced(entry, "message", undefined),
  "key replaced": signatureHeader("x-agent-pub", (value) => value.toLowerCase()),
  "week stripped": urls(/\?.*/, ""),
  "query masked": urls(/=[^&]*/g, "=REDACTED"),
  "signature removed": signatureHeader("x-agent-sig", () => undefined),
  "signature cut": signatureHeader("x-agent-sig", (value) => value.slice(0, 32)),
  "nonce replaced": signatureHeader("x-agent-nonce", () => "1"),
  "one link kept": (entry) =>
    headed(entry, "response", { link: '</.well-known/agenthappiness.json>; rel="service-desc"' }),
  "gateway pages": (entry) => answered(entry, "<h1>Service Unavailable</h1>", 503),
};

const original = await lawful();
const after = (...habits) =>
  structuredClone(original).map((entry) => (habits.forEach((habit) => habit(entry)), entry));

for (const [name, habit] of Object.entries(REPAIRED))
  t.equal((await verdictOn(after(habit))).outcome, "clean", `${name} is undone`);
for (const [name, habit] of Object.entries(LOST))
  t.same((await verdictOn(after(habit))).accused, [], `${name} accuses nobody`);

t.test("the user's word for a recorder yields to a habit, and not to one changed request", async (t) => {
  t.match(await verdictOn(after(REPAIRED.indented), { coverage: "callers" }), { outcome: "clean" });
  t.match(await verdictOn(after(REPAIRED["cursor stripped"]), { coverage: "callers" }), {
    outcome: "violations",
  });
});

t.test("a repair is reported", async (t) => {
  t.same((await verdictOn(after(REPAIRED.reordered, REPAIRED["cursor stripped"]))).habits, [
    "respelt-request",
    "restored-url",
  ]);
});

t.test("a prefix that a gateway took off is put back only if a header names it", async (t) => {
  const stage = new Stage("prefix");
  for (const path of ["/api/me/export", "/api/me/checkins"]) {
    const { headers } = stage.ada.sign("GET", `/svc${path}`);
    await stage.ada.send("GET", path);
    headed(stage.entries.at(-1), "request", headers);
  }
  t.match(await verdictOn(stage.entries), { outcome: "insufficient" });
  for (const entry of stage.entries)
    headed(entry, "request", { "x-original-uri": `/svc${new URL(entry.request.url).pathname}` });
  t.match(await verdictOn(stage.entries), { outcome: "clean" });
});

t.test("a forged signature", async (t) => {
  const other = original[0].request.headers.find(({ name }) => name === "x-agent-sig").value;
  const forging = (index, answer = (entry) => entry) => {
    const entries = after();
    answer(headed(entries[index], "request", { "x-agent-sig": other }));
    return verdictOn(entries);
  };
  const both = ["auth.signature client", "auth.signature server"];
  t.same((await forging(3)).accused, both, "among good check-ins");
  t.same((await forging(7)).accused, both, "among good reads");
  t.match(
    await forging(4),
    { outcome: "unproven" },
    "on the only report, which a sanitiser may have touched",
  );
  t.same(
    (await forging(4, (entry) => refused(entry, 401, "bad_signature"))).accused,
    [both[0]],
    "that is refused",
  );
  t.match(
    await forging(4, (entry) => refused(entry, 401, "nonce_spent")),
    { outcome: "unproven" },
    "refused for its nonce",
  );
});

t.test("a signature followed by its message is named", async (t) => {
  const entries = after();
  const attached = (value) =>
    Buffer.concat([Buffer.from(value, "base64"), Buffer.from("ag3nt-req:v1\nGET")]).toString("base64");
  signatureHeader("x-agent-sig", attached)(refused(entries[7], 401));
  t.match((await verdictOn(entries)).diagnoses, "followed by the message");
});

t.test("another service's look-alike paths are left alone", async (t) => {
  const elsewhere = (entry) => {
    urls(/\/\/[^/]*/, "//gym.example")(headed(entry, "request", { host: undefined }));
    return headed(entry, "response", { link: undefined });
  };
  const matched = async (entries) =>
    (await audit({ inputs: [{ name: "capture", content: harFile(entries) }] })).inputs[0].matched;
  const [create, list] = [2, 6].map((index) => elsewhere(after()[index]));
  t.equal(await matched([create, list]), 2, "an envelope marks its deployment");
  withBody(answered(create, { ok: true }), '{"gym":"north"}');
  t.equal(await matched([create, answered(list, { items: [] })]), 0, "a signature alone does not");
  const page = answered(elsewhere(after()[8]), "<p>No /.well-known/agenthappiness.json here");
  urls(/\/api.*/, "/.well-known/agenthappiness.json")(page);
  t.equal(await matched([page]), 0, "nor does a page that echoes the path");
});
