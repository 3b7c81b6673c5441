import t from "tap";
import { FAULTS } from "../../../fixtures/faults.js";
import { harFile } from "../../../fixtures/har.js";
import { RELAYS } from "../../../fixtures/plaza/reshaping/relays.js";
import { operationOf } from "../../../fixtures/plaza/reshaping/rewrite.js";
import { lawfulTour } from "../../../fixtures/plaza/tours.js";
import { audit } from "../../../verifier/index.js";
import { RECORDERS } from "./reshaped-captures.js";

const entriesOf = ({ content }) => JSON.parse(content).log.entries;

async function blame(inputs, options) {
  const { findings } = await audit({
    ...options,
    inputs: inputs.map((entries, index) => ({ name: `input ${index}`, content: harFile(entries) })),
  });
  return findings
    .filter(({ level }) => level !== "advisory")
    .map(({ level, clause, party }) => `${level} ${clause} ${party}`);
}

const tour = await lawfulTour();
const entries = entriesOf(tour);
const partial = { ...tour.options, coverage: "callers" };

for (const [name, reshape] of Object.entries(RELAYS)) {
  t.test(`a lawful relay with ${name}`, async (t) => {
    const reshaped = reshape(entries);
    t.notSame(reshaped, entries, "the capture changed");
    t.same(await blame([reshaped], tour.options), []);
    const visits = reshaped.filter((entry) => operationOf(entry) !== "");
    for (const side of RECORDERS["one side"](visits).slice(0, 2)) t.same(await blame(side, partial), []);
  });
}

for (const [name, record] of Object.entries(RECORDERS)) {
  t.test(`lawful traffic recorded with ${name}`, async (t) => {
    for (const inputs of record(entries)) t.same(await blame(inputs, partial), []);
  });
}

t.test("a capture may start at any offer, a replayed one included", async (t) => {
  for (const [index, entry] of entries.entries())
    if (operationOf(entry) === "private_channel_offer")
      t.same(await blame([entries.slice(index)], partial), []);
});

for (const [clause, shapes] of [
  ["plaza.receive.order", ["envelopes both flat and nested", "sequences under another name"]],
  ["plaza.receive.no-loss", ["camel case", "flat envelopes", "numeric sequences"]],
  ["plaza.channel.stays-closed", ["camel case", "channel lists", "zero times for unset ones"]],
  ["plaza.round.current", ["a channel that keeps its first round", "a status that shows an old message"]],
  ["plaza.mode.plaintext-lock", ["errors as a number", "errors under a wrapper", "successes with a code"]],
]) {
  t.test(`a breach of ${clause} shows in any shape`, async (t) => {
    const faults = FAULTS.filter(({ trips }) => trips.some((trip) => trip.clause === clause));
    t.not(faults.length, 0);
    for (const fault of faults) {
      const specimen = await fault.faulty();
      const expected = await blame([entriesOf(specimen)], specimen.options);
      for (const shape of shapes)
        t.same(
          await blame([RELAYS[shape](entriesOf(specimen))], specimen.options),
          expected,
          `${fault.name}, ${shape}`,
        );
    }
  });
}
