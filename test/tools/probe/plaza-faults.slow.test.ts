import { readFileSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import t from "tap";
import { PLAZA_FAULTS } from "../../../fixtures/plaza/faults/index.js";
import { probe, site } from "./plaza-support.js";

const NO_EXPIRED_PLAN = "no request ends a plan";
const NO_OPERATION = "the contract does not name the operation";

const OUT_OF_REACH = {
  "commission-unchecked": NO_EXPIRED_PLAN,
  "own-expiry-asks-owner": NO_EXPIRED_PLAN,
  "own-expiry-as-200": NO_EXPIRED_PLAN,
  "own-expiry-says-sent": NO_EXPIRED_PLAN,
  "peer-expiry-blames-caller": NO_EXPIRED_PLAN,
  "peer-expiry-disclosed": NO_EXPIRED_PLAN,
  "renewal-renews-peer": NO_EXPIRED_PLAN,
  "finished-round-reopens": NO_OPERATION,
  "question-retryable": NO_OPERATION,
  "lock-spreads": "it takes a second friendship",
};

const serverTrip = ({ trips }) =>
  trips.find(({ party, level }) => party === "server" && level !== "advisory");
const SERVER_FAULTS = PLAZA_FAULTS.filter(serverTrip);

/** A fault that is no switch in the relay lies in its layouts. */
async function faultySite(fault) {
  if (fault.live) return site({ defects: new Set([fault.name]) });
  return site({ profile: (await fault.faulty()).options.profile.plaza });
}

// A probe rests between requests, so another can use the time.
t.jobs = 3;

for (const fault of SERVER_FAULTS.filter(({ name }) => !(name in OUT_OF_REACH))) {
  t.test(`catches ${fault.name}`, async (t) => {
    const { findings } = await probe(await faultySite(fault));
    const trips = findings.map(({ clause, party, level }) => ({ clause, party, level }));
    t.ok(
      trips.some((trip) => isDeepStrictEqual(trip, serverTrip(fault))),
      "at the catalog's clause and level",
      { trips },
    );
    if (fault.live)
      t.strictSame(
        trips.filter(({ party }) => party !== "server"),
        [],
        "and blames only the relay",
      );
  });
}

t.test("the docs list each exception, and exactly the clauses that a probe leaves untried", async (t) => {
  const rows = readFileSync("docs/probing.md", "utf8")
    .split("\n")
    .filter((line) => line.startsWith("| `plaza."));
  for (const [name, reason] of Object.entries(OUT_OF_REACH)) {
    const { clause } = serverTrip(SERVER_FAULTS.find((fault) => fault.name === name)!);
    const row = rows.find((each) => each.includes(`\`${name}\``));
    t.match(row, clause);
    t.match(row?.toLowerCase(), reason);
  }
  const { report } = await probe(site());
  const untried = report.clauses.filter(
    ({ party, verdict }) => party === "server" && verdict !== "pass" && verdict !== "unobservable",
  );
  t.strictSame(rows.map((row) => row.split("`")[1]).sort(), untried.map(({ id }) => id).sort());
});
