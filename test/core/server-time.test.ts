import fc from "fast-check";
import t from "tap";
import { Clocks } from "../../verifier/core/clocks.js";
import { byStart, dateOf } from "../../verifier/core/event.js";
import { NOON, SEEDED, timed } from "./support.js";

const HOUR = 3_600_000;

function observed(clocks, event, serverTime) {
  const reply = { headers: new Map([["date", new Date(serverTime).toUTCString()]]) };
  clocks.observe({ ...event, reply });
  return { ...event, date: dateOf({ reply }) };
}

t.test("within one input, order needs a reply that ended before the next request began", async (t) => {
  const clocks = new Clocks();
  t.ok(clocks.precedes(timed(0, 5), timed(6, 9)));
  t.notOk(clocks.precedes(timed(0, 5), timed(5, 9)), "a tie");
  t.notOk(clocks.precedes(timed(0, Infinity), timed(HOUR, HOUR)), "no reply");
});

t.test("without Date headers, nothing relates two recorders or gives the server's time", async (t) => {
  const clocks = new Clocks();
  for (const date of ["0", "soon GMT", "2026-03-01 12:00"]) {
    const exchange = { ...timed(0, 5), reply: { headers: new Map([["date", date]]) } };
    clocks.observe(exchange);
    t.equal(dateOf(exchange), undefined, date);
  }
  t.notOk(clocks.precedes(timed(0, 5), timed(HOUR, HOUR, 1)));
  t.same(clocks.onServer(timed(0, 5)), { start: -Infinity, end: Infinity });
});

t.test("Date headers order two recorders whose clocks say the opposite", async (t) => {
  const clocks = new Clocks();
  const first = observed(clocks, timed(NOON + HOUR, NOON + HOUR + 5), NOON);
  const second = observed(clocks, timed(NOON + 10_000, NOON + 10_005, 1), NOON + 10_000);
  t.ok(clocks.precedes(first, second));
  t.notOk(clocks.precedes(second, first));
});

t.test("a clock that jumped widens the bounds to cover both offsets", async (t) => {
  const clocks = new Clocks();
  observed(clocks, timed(NOON, NOON + 5), NOON);
  observed(clocks, timed(NOON + 10, NOON + 15), NOON + HOUR);
  const { start, end } = clocks.onServer(timed(NOON + 7, NOON + 8));
  t.ok(start <= NOON + 7 && end >= NOON + HOUR);
});

t.test(
  "under any skew and a stale Date, bounds hold the true time and order is never invented",
  async (t) => {
    const request = fc.record({
      input: fc.nat(1),
      time: fc.nat(8000).map((offset) => NOON + offset),
      before: fc.nat(700),
      after: fc.nat(700),
      staleness: fc.nat(1000),
    });
    const skew = fc.integer({ min: -HOUR, max: HOUR });
    const property = fc.property(
      fc.tuple(skew, skew),
      fc.array(request, { maxLength: 6 }),
      (skews, requests) => {
        const clocks = new Clocks();
        const events = requests.map(({ input, time, before, after, staleness }) => {
          const recorded = time + skews[input];
          return {
            time,
            ...observed(clocks, timed(recorded - before, recorded + after, input), time - staleness),
          };
        });
        return events.every((event) => {
          const bounds = [clocks.onServer(event), clocks.onServer({ ...event, date: undefined })];
          return (
            bounds.every(({ start, end }) => start <= event.time && event.time <= end) &&
            events.every((other) => !clocks.precedes(event, other) || event.time < other.time)
          );
        });
      },
    );
    t.equal(fc.check(property, SEEDED).counterexample, null);
  },
);

t.test("the server's bounds cover all of a slow request, whenever in it the Date was written", async (t) => {
  const clocks = new Clocks();
  const { start, end } = clocks.onServer(observed(clocks, timed(0, 10_000), NOON));
  t.ok(start <= NOON - 10_000, "written last");
  t.ok(end >= NOON + 10_000, "written first");
});

t.test("equal starts sort by input", async (t) => {
  const sorted = [timed(1, 9, 1), timed(2, 2), timed(1, 9)].sort(byStart);
  t.same(sorted, [timed(1, 9), timed(1, 9, 1), timed(2, 2)]);
});
