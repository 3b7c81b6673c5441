import t from "tap";
import { contribute } from "../../../fixtures/happiness/faults/scenes.js";
import { SUBTLE_FAULTS } from "../../../fixtures/happiness/faults/subtle.js";
import { testIdentity } from "../../../fixtures/happiness/identity.js";
import { OTHER_SHAPES } from "../../../fixtures/happiness/service/other-shapes.js";
import { MOST_AT_ONCE } from "../../../verifier/contracts/common/probe.js";
import {
  busyService,
  clientOf,
  explore,
  exploreFor,
  keysOf,
  referenceService,
  storedIn,
  transportTo,
} from "./support.js";

/** The sequence of the default run that shows each fault, and the most moves that shrinking may leave. */
const SHOWN_BY = {
  "nonce-race": ["nonce-race", 1],
  "last-nonce-only": ["late-replays", 3],
  "conflict-frees-nonce": ["refused-replays", 4],
  "cursor-inclusive": ["mixed-ids", 3],
  "revision-race": ["revision-race", 2],
  "revision-as-text": ["revisions", 11],
  "repeat-skips-swap": ["revisions", 4],
  "create-race": ["id-race", 1],
  "replay-ignores-projection": ["projections", 3],
  "digest-of-transport": ["projections", 2],
  "old-replay-refused": ["ageing", 7],
  "size-limit-exclusive": ["boundaries", 2],
  "receipt-time-from-id": ["mixed-ids", 2],
  "export-one-page": ["two-dozen", 3],
  "delete-all-one-page": ["two-dozen", 4],
  "cursor-ends-with-record": ["live-pages", 5],
  "cursor-dies-with-record": ["live-pages", 5],
  "cursor-crosses-callers": ["neighbours", 4],
  "list-cache-stale": ["caches", 4],
};

/** Each play of these takes long, so their runs are stopped before they shrink, and still give a replay. */
const UNSHRUNK = ["old-replay-refused", "revision-as-text"];

t.jobs = 3;

for (const { name, trips } of SUBTLE_FAULTS) {
  t.test(`${name} is caught, shrunk and replayed`, async (t) => {
    const [sequence, most] = SHOWN_BY[name];
    const faulty = () => referenceService({ defects: new Set([name]) });
    const isIt = ({ clause, level }) => clause === trips[0].clause && level === "violation";
    const [service, stop] = [faulty(), new AbortController()];
    const tell = (line) => UNSHRUNK.includes(name) && /Shrink/.test(line) && stop.abort();
    const { findings, traces } = await exploreFor(isIt, service, {
      only: [sequence],
      tell,
      interrupt: stop.signal,
    });
    t.equal(findings.find(isIt)?.step, sequence);
    t.same([findings.filter(({ party }) => party === "client"), storedIn(service)], [[], []]);
    const { replay } = traces.find(isIt);
    if (!UNSHRUNK.includes(name)) t.ok(replay.steps.length <= most, JSON.stringify(replay.steps));
    t.ok((await explore(faulty(), { replay })).findings.some(isIt));
  });
}

t.test(
  "a busy, lawful service with other shapes and small pages passes, and is treated politely",
  async (t) => {
    const { service, transport, counts } = busyService("lawful", { shapes: OTHER_SHAPES, largestPage: 7 });
    const plan = { allowWrites: true, allowAggregate: true };
    const { report, findings, traces, entries } = await explore(service, { transport }, plan);
    t.same([report.outcome, findings, traces, storedIn(service)], ["clean", [], [], []]);
    t.match(counts, { mostAtOnce: MOST_AT_ONCE, early: 0 });
    t.ok(entries.some(({ response }) => response.status === 503));
  },
);

t.test("no projection counts without --allow-aggregate, whatever a replay asks", async (t) => {
  const service = referenceService();
  const steps = [
    { do: "create", id: "a" },
    { do: "consent" },
    [
      { do: "create", id: "a", projection: "calm" },
      { do: "delete", id: "a" },
    ],
  ];
  const { report, entries } = await explore(service, {
    replay: { v: "wireproof.replay/1", contract: "happiness", steps },
  });
  t.match(report.insufficient, [/needs --allow-aggregate/]);
  t.notMatch(JSON.stringify(entries), "rework_band");
});

t.test("an interrupt in a burst or a volume leaves nothing, even if delete-all is faulty", async (t) => {
  for (const [only, stored] of [
    ["write-race", 4],
    ["volume", 70],
  ] as const) {
    const service = referenceService({ defects: new Set(["delete-all-one-page"]) });
    const [send, stop] = [transportTo(service), new AbortController()];
    const transport = (request) =>
      send(request).finally(() => storedIn(service).length >= stored && stop.abort());
    const { shortfalls } = await explore(service, { only: [only], transport, interrupt: stop.signal });
    t.same([shortfalls, storedIn(service)], [["The probe stopped early: it was interrupted."], []]);
  }
});

t.test("a burst does not pass the limit on requests", async (t) => {
  const { entries } = await explore(referenceService(), { only: ["nonce-race"], bounds: { requests: 1000 } });
  const requests = entries.findIndex(({ _wireproof }) => _wireproof.probe.step === "nonce-race") + 3;
  t.equal(
    (await explore(referenceService(), { only: ["nonce-race"], bounds: { requests } })).entries.length,
    requests,
  );
});

t.test("an identity in --keys loses nothing of its own", async (t) => {
  const service = referenceService();
  await contribute(clientOf(service, "ada"));
  const account = () => structuredClone(service.state.accounts.get(testIdentity("ada").address));
  const [before, keys] = [account(), keysOf("ada")];
  const only = ["live-pages", "caches", "forgeries"];
  const { findings } = await explore(service, { only, audit: { keys } }, { allowWrites: true, keys });
  t.same([findings, account()], [[], before]);
});
