import t from "tap";
import { FAULTS, LAWFUL_RUNS } from "../../../fixtures/faults.js";
import { toExchange } from "../../../verifier/formats/entry.js";
import { audit } from "../../../verifier/index.js";
import { describeCause, Watch } from "../../../verifier/tools/record/watch.js";

const CLIENT_FAULTS = FAULTS.filter(({ trips }) => trips.some(({ party }) => party === "client"));

/** Without the requests that are wrong on purpose: a recording has no mark that excuses them. */
function entriesOf({ content }) {
  return (JSON.parse(content).log?.entries ?? []).filter((entry) => !entry._wireproof?.provoked);
}

async function told(entries, options) {
  const watch = await Watch.open(options);
  const lines = [];
  for (const [index, entry] of entries.entries()) {
    const exchange = toExchange(entry, { input: 0, recording: 0, exchange: index + 1, line: index + 1 });
    for (const { clause, party, level, first } of await watch.judge({ ...exchange, recordedBy: "record" }))
      lines.push([clause.id, party, level, first.breach.message].join(" "));
  }
  return lines;
}

t.test("whatever is told early is in the final report", async (t) => {
  const [early, unconfirmed] = [[], []];
  for (const fault of CLIENT_FAULTS) {
    const specimen = await fault.faulty();
    const entries = specimen.content.includes('"entries"') ? entriesOf(specimen) : [];
    if (entries.length === 0) continue;
    const content = JSON.stringify({ log: { entries } });
    const { findings } = await audit({
      ...specimen.options,
      coverage: "callers",
      inputs: [{ name: "run", content }],
    });
    const final = findings.map(({ clause, party, level, message }) =>
      [clause, party, level, message].join(" "),
    );
    const lines = await told(entries, specimen.options);
    early.push(...lines);
    unconfirmed.push(...lines.filter((line) => !final.includes(line)));
  }
  t.strictSame(unconfirmed, []);
  for (const clause of ["happiness.auth.signature", "happiness.envelope.shape", "plaza.envelope.lifetime"])
    t.match(early.join("\n"), `${clause} client violation`);
});

t.test("an unproven finding is told as one, with both explanations", async (t) => {
  const create = entriesOf(await LAWFUL_RUNS.happiness()).find(({ response }) => response.status === 201);
  const exchange = toExchange(create, { input: 0, recording: 0, exchange: 1, line: 1 });
  const reply = {
    ...exchange.reply,
    headers: new Map([
      ["content-type", "application/json"],
      ["x-served-by", "edge-1"],
    ]),
  };
  const causes = await (await Watch.open({})).judge({ ...exchange, reply, recordedBy: undefined });
  t.match(
    causes.map(describeCause).join("\n"),
    /^exchange 1: server unproven happiness\..*\[if so\].*\[if not\].*\[to settle\]/m,
  );
});

t.test("a lawful run is told nothing", async (t) => {
  for (const play of Object.values(LAWFUL_RUNS)) {
    const specimen = await play();
    t.strictSame(await told(entriesOf(specimen), specimen.options), []);
  }
});

t.test("a signature that a redirect carried to another path is not accused", async (t) => {
  const signed = entriesOf(await LAWFUL_RUNS.happiness()).find(({ request }) =>
    /me\/export/.test(request.url),
  );
  const answered = (status, url) => ({
    ...signed,
    request: { ...signed.request, url },
    response: { ...signed.response, status },
  });
  const refused = answered(401, signed.request.url.replace("export", "checkins"));
  const accusation = /auth\.signature client/;
  t.match((await told([refused], {})).join(), accusation);
  t.notMatch((await told([answered(307, signed.request.url), refused], {})).join(), accusation);
  t.notMatch((await told([refused], { party: "server" })).join(), accusation);
});
