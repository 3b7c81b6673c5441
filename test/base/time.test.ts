import t from "tap";
import { parseDate, parseInstant, parseTime, timeOf } from "../../verifier/base/time.js";

const NOON = Date.UTC(2026, 2, 1, 12);

t.test("each RFC 3339 spelling of one instant", async (t) => {
  for (const text of [
    "2026-03-01T12:00:00Z",
    "2026-03-01t12:00:00.000z",
    "2026-03-01 12:00:00-00:00",
    "2026-03-01T17:45:00+05:45",
    "2026-03-01T11:30:00-00:30",
    "2026-02-28T23:00:00-13:00",
    "2026-03-01T11:59:60Z",
  ]) {
    t.equal(parseTime(text), NOON, text);
  }
});

t.test("what is no instant", async (t) => {
  for (const text of [
    "",
    "2026-03-01",
    "2026-03-01T12:00:00",
    "2026-03-01T24:00:00Z",
    "2026-02-30T12:00:00Z",
    "2026-13-01T12:00:00Z",
    "2026-03-01T12:00:00+24:00",
    "2026-03-01T12:00:00Z\n",
  ]) {
    t.equal(parseTime(text), undefined, JSON.stringify(text));
  }
});

t.test("leap days", async (t) => {
  t.equal(parseDate("2028-02-29"), Date.UTC(2028, 1, 29));
  t.equal(parseDate("2100-02-29"), undefined);
});

t.test("fractions finer than a millisecond survive", async (t) => {
  t.same(parseInstant("2026-03-01T12:00:00.000000001Z"), { epochMs: NOON, fraction: 1e-9 });
  t.equal(parseTime("2026-03-01T12:00:00.1235Z"), NOON + 123.5);
});

t.test("a time is text, epoch seconds or epoch milliseconds, and a count is none", async (t) => {
  for (const value of ["2026-03-01T12:00:00Z", NOON, NOON / 1000]) t.equal(timeOf(value), NOON);
  for (const value of [42, NOON * 1000, null, true]) t.equal(timeOf(value), undefined);
});
