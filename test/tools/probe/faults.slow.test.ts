import { readFileSync } from "node:fs";
import t from "tap";
import { WEEK } from "../../../fixtures/clock.js";
import { HAPPINESS_FAULTS } from "../../../fixtures/happiness/faults/index.js";
import { contribute } from "../../../fixtures/happiness/faults/scenes.js";
import { SUBTLE_FAULTS } from "../../../fixtures/happiness/faults/subtle.js";
import { testIdentity } from "../../../fixtures/happiness/identity.js";
import { clientOf, clockFrom, EVERYTHING, keysOf, probe, referenceService, ROLES } from "./support.js";

const MANUAL = readFileSync("docs/probing.md", "utf8");

/** What no outside client can bring about. */
const EXCEPTIONS = {
  "counts-owner":
    "only the owner could contribute as the owner, and a probe changes no given identity's consent",
  "observations-never-expire": "a client cannot wait for two weeks",
  "contention-as-conflict": "a client cannot make the service's storage contended",
  "partial-delete-final": "a client cannot make the service's storage fail half way",
};

const writing = { allowWrites: true };
const intakeOff = { service: { intake: false } };
const recounted = { options: { coverage: "complete" } };

async function cohortTwoWeeksAgo(service) {
  for (const name of ["ada", "ben", "cyd"]) await contribute(clientOf(service, name));
  const { clock } = service.settings;
  service.settings.clock = { now: () => clock.now() + 2 * WEEK };
}

/** Faults that exist only in some releases, or that the audit can prove only if it is told more. */
const CONDITIONS = {
  "not-the-public-pilot": intakeOff,
  "intake-stuck-open": intakeOff,
  "intake-traps-data": intakeOff,
  "preview-gate-open": { service: { intake: false, preview: [testIdentity("ada").address] } },
  "sunset-ignored": {
    service: { graduated: false, clock: clockFrom("2026-12-01T12:00:00Z") },
    options: { profile: { happiness: { graduated: false } } },
  },
  "record-lost-after-sunset": { service: { clock: clockFrom("2026-12-01T12:00:00Z") } },
  "counts-without-consent": recounted,
  "counts-checkins-as-agents": recounted,
  "counts-replays": recounted,
  "counts-revoked": recounted,
  "counts-deleted": recounted,
  "weeks-never-expire": { before: cohortTwoWeeksAgo },
  "feedback-status-public": { options: { profile: { happiness: ROLES } } },
  "anyone-withdraws": {
    plan: { ...writing, apex: EVERYTHING.apex, keys: keysOf("ada", "owner") },
    options: { profile: { happiness: ROLES } },
  },
};

async function probeWith(
  defects,
  { service: settings = {}, before = undefined, plan = EVERYTHING, options = {} },
) {
  const service = referenceService({ ...settings, defects: new Set(defects) });
  await before?.(service);
  return probe(service, plan, { options });
}

function trips(findings, trip) {
  return findings.some((finding) => Object.entries(trip).every(([name, value]) => finding[name] === value));
}

// The rest take exploring, which has a test of its own.
const FAULTS = HAPPINESS_FAULTS.filter((fault) => !SUBTLE_FAULTS.includes(fault)).flatMap(({ name, trips }) =>
  trips
    .filter(({ party, level }) => party === "server" && level !== "advisory")
    .map((trip) => ({ name, trip })),
);

// A probe spends most of its time in the gaps between requests.
t.jobs = 6;

for (const { name, trip } of FAULTS.filter(({ name }) => !(name in EXCEPTIONS))) {
  t.test(name, async (t) => {
    const { findings, report } = await probeWith([name], CONDITIONS[name] ?? {});
    t.notMatch(report.insufficient.join(), /recorder/, "no recorder is blamed");
    t.ok(trips(findings, trip), trip.clause);
    t.same(
      findings.filter(({ party }) => party === "client"),
      [],
      "the probe is not blamed",
    );
  });
}

t.test("under each of those conditions, a lawful service draws no violation", async (t) => {
  const conditions = [...new Set(Object.values(CONDITIONS))];
  for (const { findings } of await Promise.all(conditions.map((each) => probeWith([], each))))
    t.same(
      findings.filter(({ clause }) => clause !== "happiness.intake.public-pilot"),
      [],
    );
});

t.test("a storage fault is caught if the mishap happens during the probe", async (t) => {
  for (const [name, mishap] of [
    ["contention-as-conflict", "leaseContended"],
    ["partial-delete-final", "deleteInterrupted"],
  ]) {
    let calls = 0;
    const { findings } = await probeWith([name], { service: { [mishap]: () => calls++ === 0 } });
    const { trip } = FAULTS.find((fault) => fault.name === name);
    t.ok(trips(findings, trip), name);
  }
});

t.test("each exception is a fault that the probe misses", async (t) => {
  for (const [name, reason] of Object.entries(EXCEPTIONS)) {
    t.ok(FAULTS.some((fault) => fault.name === name));
    t.same((await probeWith([name], recounted)).findings, [], reason);
  }
});

t.test("the manual lists each server clause that a full probe does not pass", async (t) => {
  const { clauses } = (await probeWith([], {})).report;
  const open = clauses.filter(
    ({ party, verdict }) => party === "server" && verdict !== "pass" && verdict !== "unobservable",
  );
  t.same(
    open.map(({ id }) => id).filter((id) => !MANUAL.includes(`\`${id}\``)),
    [],
  );
});
