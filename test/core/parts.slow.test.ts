// A long history is packed and judged in parts. Given no room, a short one is too, and its report must not change.
import t from "tap";
import { FAULTS } from "../../fixtures/faults.js";
import { SIMULATIONS } from "../../fixtures/soak/simulations.js";
import { play } from "../../fixtures/soak/soak.js";
import { NO_ROOM } from "../../fixtures/soak/trial.js";
import { auditWithoutCauses } from "../../verifier/audit.js";
import { CONTRACTS } from "../../verifier/contracts/index.js";

const ON_HISTORY = new Set(
  CONTRACTS.flatMap(({ clauses }) => clauses).flatMap(({ id, needs }) =>
    needs?.includes("history") ? id : [],
  ),
);

async function compare(t, name, content, options) {
  const given = { ...options, inputs: [{ name: "capture", content }] };
  const [whole, parted] = [
    await auditWithoutCauses(given),
    await auditWithoutCauses({ ...given, room: NO_ROOM }),
  ];
  t.equal(JSON.stringify(parted, null, 1), JSON.stringify(whole, null, 1), name);
}

t.test("each fault that only a history shows", async (t) => {
  for (const fault of FAULTS.filter(({ trips }) => trips.some(({ clause }) => ON_HISTORY.has(clause)))) {
    const { content, options } = await fault.faulty();
    await compare(t, fault.name, content, { coverage: "callers", ...options });
  }
});

for (const simulation of SIMULATIONS) {
  t.test(`${simulation.name} histories of several callers, with gaps and out of order`, async (t) => {
    for (let seed = 3; seed < 120; seed += 4) {
      const { name, entries, options } = await play(simulation, seed);
      const kept = entries.filter((_, index) => (index + seed) % 9 !== 0);
      const content = JSON.stringify({ log: { entries: seed % 3 === 0 ? kept.toReversed() : kept } });
      await compare(t, name, content, { ...options, coverage: "callers" });
    }
  });
}
