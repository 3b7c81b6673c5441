import { anyAnswer, invalid, oneAnswer, suite, valid, type Suite } from "../../../common/vectors/drafts.js";
import type { Values } from "../../../common/vectors/op.js";

const FROM = "2026-10-01T12:00:00Z";
const LAST_DAYS = { bundle: "2026-10-31", channel: "2026-10-08", envelope: "2026-10-02" };

const until = (to: string, from = FROM): Values => ({ kind: "envelope", from, to });

const TIMES = [
  valid("offset-ahead", "Exactly 24 hours. Catches an offset ignored.", until("2026-10-02T17:30:00+05:30")),
  invalid(
    "offset-behind",
    "A minute over. Catches an offset's minutes ignored, or its sign reversed.",
    until("2026-10-02T08:31:00-03:30"),
  ),
  valid(
    "short-fraction",
    "Catches .5 read as 5 milliseconds.",
    until("2026-10-02T12:00:00.250Z", "2026-10-01T12:00:00.5Z"),
  ),
  valid(
    "microseconds",
    "Catches only three digits accepted; databases often write six.",
    until("2026-10-02T11:00:00.125000+00:00"),
  ),
  valid("leap-day", "Catches 29 February refused.", until("2028-03-01T00:00:00Z", "2028-02-29T00:00:00Z")),
  invalid(
    "across-leap-day",
    "48 hours. Catches a February of 28 days.",
    until("2028-03-01T00:00:00Z", "2028-02-28T00:00:00Z"),
  ),
  invalid(
    "not-in-calendar",
    "Catches 31 September rolled into October.",
    until("2026-10-01T13:00:00Z", "2026-09-31T12:00:00Z"),
  ),
  invalid("no-zone", "Catches local time accepted.", until("2026-10-02T00:00:00")),
  invalid("date-only", "Catches a date taken for its midnight.", until("2026-10-02")),
  invalid("basic-format", "Catches all of ISO 8601 accepted.", until("20261002T000000Z")),
  oneAnswer(
    "lower-case",
    "RFC 3339 allows t and z, and lets a format forbid them.",
    until("2026-10-02t00:00:00z"),
  ),
  anyAnswer(
    "microsecond-over",
    "The contract does not say how finely times are compared.",
    until("2026-10-02T12:00:00.000001Z"),
  ),
  anyAnswer("zero", "The contract gives no least lifetime.", until(FROM)),
  anyAnswer(
    "negative",
    "The contract gives no least lifetime, though nothing could be sent in this one.",
    until("2026-10-01T11:00:00Z"),
  ),
];

export const LIFETIME_SUITES: Suite[] = [
  ...Object.entries(LAST_DAYS).map(([kind, day]) =>
    suite("lifetime", `plaza.${kind}.lifetime`, [
      valid(`${kind}-longest`, "Catches an exclusive limit, or another kind's.", {
        kind,
        from: FROM,
        to: `${day}T12:00:00Z`,
      }),
      invalid(`${kind}-too-long`, "Catches a span cut to whole seconds or days.", {
        kind,
        from: FROM,
        to: `${day}T12:00:00.001Z`,
      }),
    ]),
  ),
  suite("lifetime", ["plaza.envelope.lifetime", "plaza.schema.send"], TIMES),
];
