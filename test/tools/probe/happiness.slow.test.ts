import t from "tap";
import { contribute } from "../../../fixtures/happiness/faults/scenes.js";
import { testIdentity } from "../../../fixtures/happiness/identity.js";
import { DEFAULT_BOUNDS } from "../../../verifier/tools/probe/bounds.js";
import {
  APEX,
  clientOf,
  clockFrom,
  EVERYTHING,
  keysOf,
  probe,
  referenceService,
  storedIn,
  transportTo,
} from "./support.js";

const WRITING = { allowWrites: true };
const isCheckin = ({ method, url }) => method === "POST" && url.endsWith("/api/checkins");

/** Probes through `meddle`, which is given each request and a way to pass it on. */
function probeThrough(service, meddle, plan: object = WRITING, run = {}) {
  const pass = transportTo(service);
  return probe(service, plan, {
    run: { transport: (request) => meddle(request, () => pass(request)), ...run },
  });
}

t.jobs = 6;

t.test("the lawful service passes, and the bad requests are no findings", async (t) => {
  const service = referenceService();
  const { report, entries } = await probe(service);
  t.equal(report.outcome, "clean");
  t.ok(entries.filter(({ _wireproof }) => _wireproof.provoked).length > 30);
  t.same(
    report.findings.filter(({ level, party }) => level !== "advisory" || party === "client"),
    [],
  );
  t.same(storedIn(service), []);
  t.match([...service.state.reports.values()], [{ state: "withdrawn" }]);
  t.match(report.notes, [/^Left on the service: feedback report \w+, withdrawn/]);
});

t.test("without --allow-writes only GET is sent, whatever else is allowed", async (t) => {
  const { report, entries } = await probe(referenceService(), { ...EVERYTHING, allowWrites: false });
  t.same([...new Set(entries.map(({ request }) => request.method))], ["GET"]);
  t.equal(report.outcome, "insufficient");
  t.match(report.insufficient, [/did not write\. --allow-writes would create private check-ins/]);
});

t.test("--allow-writes alone reaches nobody else", async (t) => {
  const { report, entries } = await probe(referenceService(), WRITING);
  t.equal(report.outcome, "clean");
  const reaching = entries.filter(
    ({ request }) =>
      request.url.startsWith(APEX) || /"projection": ?\{|"subject"/.test(request.postData?.text),
  );
  t.same(reaching, []);
  t.match(report.notes, [
    "Not run: Contribute to the public aggregate (needs --allow-aggregate).",
    "Not run: Send, read and withdraw feedback (needs --allow-feedback APEX_URL).",
  ]);
});

for (const defect of [
  "none",
  "unsigned-served",
  "confirmation-unchecked",
  "lists-other-callers",
  "conflict-overwrites",
]) {
  t.test(`identities in --keys lose nothing of their own (defect: ${defect})`, async (t) => {
    const preview = ["ada", "ben"].map((name) => testIdentity(name).address);
    const service = referenceService({ intake: false, preview, defects: new Set([defect]) });
    for (const name of ["ada", "ben"]) await contribute(clientOf(service, name));
    const accounts = () => preview.map((address) => structuredClone(service.state.accounts.get(address)));
    const before = accounts();
    const keys = keysOf("ada", "ben");
    const { report, entries } = await probe(
      service,
      { ...WRITING, apex: EVERYTHING.apex, keys },
      { options: { keys } },
    );
    t.same(accounts(), before);
    t.equal(before[0].records.size, 1);
    t.notOk(entries.some(({ request }) => /\/data$|consent$/.test(request.url)));
    for (const seed of keys.seeds) t.notMatch(JSON.stringify([entries, report]), seed);
    if (defect === "none") t.equal(report.outcome, "clean");
  });
}

t.test("a gate that admits no throwaway identity points to --keys", async (t) => {
  for (const preview of [[], [testIdentity("ada").address]]) {
    const { report } = await probe(referenceService({ intake: false, preview }), WRITING);
    t.equal(report.outcome, "insufficient");
    t.match(report.insufficient.join("\n"), /give an admitted identity's seed with --keys/);
    t.notMatch(report.insufficient.join("\n"), /could not delete/);
  }
});

t.test("a check-in whose reply was lost is deleted", async (t) => {
  for (const plan of [WRITING, { ...WRITING, keys: keysOf("ada") }]) {
    const service = referenceService();
    let checkins = 0;
    const { report } = await probeThrough(
      service,
      async (request, pass) => {
        const reply = await pass();
        if (isCheckin(request) && ++checkins === 3) throw new Error("socket hang up");
        return reply;
      },
      plan,
    );
    t.match(report.insufficient, [/stopped early: POST \S+ failed: socket hang up/]);
    t.equal(report.outcome, "insufficient");
    t.same(storedIn(service), []);
  }
});

t.test("wherever it is stopped, it leaves nothing stored and accuses nobody", async (t) => {
  const { length } = (await probe(referenceService())).entries;
  const stops = Array.from({ length: 11 }, (_, index) => Math.floor((length * (index + 1)) / 13));
  await Promise.all(
    stops.map(async (requests) => {
      const service = referenceService();
      const { report, findings } = await probe(service, EVERYTHING, {
        run: { bounds: { ...DEFAULT_BOUNDS, requests } },
      });
      t.same(
        [report.outcome, findings, storedIn(service)],
        ["insufficient", [], []],
        `after ${requests} requests`,
      );
    }),
  );
});

t.test("it names what it could not delete", async (t) => {
  const service = referenceService();
  const told = [];
  const { report } = await probeThrough(
    service,
    async (request, pass) => {
      if (storedIn(service).length >= 2) throw new Error("connect ECONNREFUSED");
      return pass();
    },
    WRITING,
    { tell: (line) => told.push(line) },
  );
  t.equal(storedIn(service).length, 2);
  for (const key of storedIn(service)) {
    const [, address, id] = key.split("/");
    const naming = new RegExp(`ould not delete what it stored as ${address} .*${id}`);
    t.match(report.insufficient.join("\n"), naming);
    t.match(told.join("\n"), naming);
  }
});

t.test("contention and a half-done delete-all are waited out", async (t) => {
  let [leases, deletions] = [0, 0];
  const service = referenceService({
    leaseContended: () => ++leases % 40 === 0,
    deleteInterrupted: () => deletions++ === 0,
  });
  const { report, findings } = await probe(service, WRITING);
  t.same([report.outcome, findings, storedIn(service)], ["clean", [], []]);
  for (const id of ["happiness.reply.contention", "happiness.delete.partial"])
    t.match(
      report.clauses.find((row) => row.id === id && row.party === "server"),
      { verdict: "pass" },
    );
});

t.test("a cached discovery document does not set the probe's clock back", async (t) => {
  const service = referenceService({ clock: clockFrom("2026-10-07T10:30:00Z") });
  const { report } = await probeThrough(service, async ({ url }, pass) => {
    const reply = await pass();
    if (!url.includes(".well-known")) return reply;
    const cached = [
      ["date", "Wed, 07 Oct 2026 09:30:00 GMT"],
      ["age", "3600"],
    ];
    return { ...reply, headers: [...reply.headers.filter(([name]) => name !== "date"), ...cached] };
  });
  t.equal(report.outcome, "clean");
});
