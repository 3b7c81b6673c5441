import t from "tap";
import { HAPPINESS_FAULTS } from "../../../fixtures/happiness/faults/index.js";
import { reshaped, RESHAPINGS } from "../../../fixtures/happiness/reshapings.js";
import { lawfulTour } from "../../../fixtures/happiness/tours.js";
import { audit } from "../../../verifier/index.js";

const GUILTY = ["receipt-omits-key", "delete-keeps-record", "cohort-of-two", "unpublished-counts"];

async function violationsIn({ content, options }, reshape) {
  const inputs = [{ name: "specimen", content: reshaped(content, reshape) }];
  const { findings } = await audit({ inputs, coverage: "callers", ...options });
  return findings.filter(({ level }) => level === "violation");
}

const tour = await lawfulTour();
const faults = await Promise.all(
  GUILTY.map(async (name) => {
    const fault = HAPPINESS_FAULTS.find((each) => each.name === name);
    return { name, clause: fault.trips[0].clause, specimen: await fault.faulty() };
  }),
);

for (const [name, reshape] of Object.entries(RESHAPINGS)) {
  t.test(name, async (t) => {
    t.not(reshaped(tour.content, reshape), JSON.stringify(JSON.parse(tour.content)), "the replies change");
    const violations = await violationsIn(tour, reshape);
    t.same(
      violations.map(({ message }) => message),
      [],
      "the lawful tour draws no violation",
    );
    for (const { name: fault, clause, specimen } of faults) {
      // This receipt still names the key, so it cannot be said to leave it out.
      if (fault === "receipt-omits-key" && name === "a receipt that echoes its target") continue;
      const found = await violationsIn(specimen, reshape);
      t.ok(
        found.some((finding) => finding.clause === clause),
        `${fault} is still caught`,
      );
    }
  });
}
