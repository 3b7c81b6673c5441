import { readFileSync } from "node:fs";
import t from "tap";
import { LAWFUL_RUNS } from "../../../fixtures/faults.js";
import { harFile } from "../../../fixtures/har.js";
import { openInput } from "../../../verifier/formats/input.js";
import { audit } from "../../../verifier/index.js";
import { scratchFolder } from "../../cli/run.js";
import { assertSameVerdicts } from "./support.js";

const folder = scratchFolder(t);
const happiness = await LAWFUL_RUNS.happiness();
const plaza = await LAWFUL_RUNS.plaza();
const entriesOf = ({ content }) => JSON.parse(content).log.entries;
const inputsOf = (...lists) =>
  lists.map((entries, index) => ({ name: `${index}.har`, content: harFile(entries) }));

t.test("several inputs stay apart, so that a gap between them accuses nobody", async (t) => {
  const entries = entriesOf(happiness);
  // With the deletions missing, records seem to vanish.
  const isDeletion = ({ request, response }) => request.method === "DELETE" && response.status === 200;
  const gap = entries.findIndex(isDeletion);
  const halves = [
    entries.slice(0, gap),
    entries.slice(gap).filter(({ request }) => request.method === "GET"),
  ];
  t.equal(
    (await audit({ inputs: inputsOf(halves.flat()), coverage: "callers" })).outcome,
    "violations",
    "as one recording, it does",
  );

  const { report, path } = await assertSameVerdicts(t, folder, inputsOf(...halves));
  t.equal(report.outcome, "clean");
  t.match(report.notes.join(), "joins 2 recordings");
  await assertSameVerdicts(t, folder, [path, ...inputsOf(entriesOf(plaza))], {
    profile: plaza.options.profile,
  });
});

t.test("a finding in a later recording cites its place in the extract", async (t) => {
  const faulty = "fixtures/captures/happiness-faulty.har";
  const { report, path } = await assertSameVerdicts(t, folder, [...inputsOf(entriesOf(plaza)), faulty]);
  const { evidence } = report.findings.find(({ level }) => level === "violation");
  t.ok(evidence[0].exchange > entriesOf(plaza).length);
  t.ok(report.exchanges.some(({ input, exchange }) => input === path && exchange === evidence[0].exchange));
});

t.test("an exchange that two inputs recorded is kept once", async (t) => {
  const entries = entriesOf(plaza);
  const { kept } = await assertSameVerdicts(
    t,
    folder,
    inputsOf(entries.slice(0, 20), entries.slice(10)),
    plaza.options,
  );
  t.equal(kept, entries.length);
});

t.test("an input that is cut short or partly unreadable never becomes a clean one", async (t) => {
  const cut = { name: "cut.har", content: happiness.content.slice(0, happiness.content.length / 2) };
  const [holed] = inputsOf([...entriesOf(happiness), { request: { url: "nowhere" } }]);
  for (const input of [cut, holed]) {
    const { report, incomplete } = await assertSameVerdicts(t, folder, [input]);
    t.equal(report.outcome, "insufficient");
    t.strictSame(incomplete, [input.name]);
  }
});

t.test("damaged and doubtful bodies, lost replies and fine times read as they did", async (t) => {
  const unmeasured = (message) => {
    message.headers = message.headers.filter(({ name }) => !/content-length/i.test(name));
    message.bodySize = -1;
  };
  const harms = [
    ({ request }) => delete request.postData,
    ({ request }) => request.postData && (request.postData.text = request.postData.text.slice(0, 40)),
    ({ request }) => unmeasured(request),
    ({ response }) => delete response.content.text,
    ({ response }) => (response.content.text = response.content.text.slice(0, 2)),
    ({ response }) => (unmeasured(response), (response.content.size = -1)),
    ({ response }) => (response._error = "reset"),
    ({ response }) => (response.status = 0),
    (entry) => (entry.time = -1),
    (entry) => (entry.startedDateTime = entry.startedDateTime.replace("Z", "417Z")),
  ];
  const read = async (source) => {
    const all = [];
    for await (const items of openInput(source).read()) all.push(...items);
    return all.map(({ start, end, body, reply }) => JSON.stringify([start, end, body, reply?.body]));
  };
  for (const harm of harms) {
    const entries = entriesOf(happiness);
    entries.forEach((entry, index) => index % 2 && harm(entry));
    const [input] = inputsOf(entries);
    const { path } = await assertSameVerdicts(t, folder, [input]);
    t.strictSame(await read(path), await read(input), String(harm));
  }
});

t.test("nothing else of the source is in it", async (t) => {
  const entries = entriesOf(plaza);
  for (const entry of entries) {
    const { request, response } = entry;
    Object.assign(entry, {
      pageref: "CANARY",
      comment: "CANARY",
      serverIPAddress: "CANARY",
      _initiator: "CANARY",
    });
    request.url += "#CANARY";
    request.cookies = response.cookies = [{ name: "sid", value: "CANARY" }];
    request.headers.push(
      { name: "Referer", value: "https://CANARY.example/" },
      { name: "Origin", value: "https://CANARY.example" },
      { name: "Cookie", value: "sid=CANARY; theme=CANARY", comment: "CANARY" },
    );
    response.headers.push(
      { name: "Set-Cookie", value: "a=CANARY; Expires=Wed, 21 Oct 2026 07:28:00 GMT" },
      { name: "Set-Cookie", value: "b=CANARY" },
      { name: "Access-Control-Allow-Origin", value: "https://CANARY.example" },
    );
  }
  const other = { ...entries[0], request: { method: "GET", url: "https://canary.example/", headers: [] } };
  const content = JSON.stringify({ log: { pages: [{ title: "CANARY" }], entries: [other, ...entries] } });
  const { path, kept } = await assertSameVerdicts(
    t,
    folder,
    [{ name: "browser.har", content }],
    plaza.options,
  );
  t.equal(kept, entries.length);
  t.notMatch(readFileSync(path, "utf8"), /canary/i);
});
