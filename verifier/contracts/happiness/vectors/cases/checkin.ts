import {
  anyAnswer,
  invalid,
  jsonOf,
  jsonSpelling,
  missingMemberCases,
  oneAnswer,
  suite,
  valid,
  type Suite,
} from "../../../common/vectors/drafts.js";
import type { Values } from "../../../common/vectors/op.js";
import { CHECKIN, EMOJI, ID, NOW } from "./specimens.js";

const checkin = (changes: object): Values => ({ ...jsonOf(CHECKIN, changes), now: NOW });
const text = (value: unknown): Values => checkin({ self_assessment: value });
const count = (spelling: string): Values => ({
  ...jsonSpelling(CHECKIN, "rework_count", spelling),
  now: NOW,
});
const observed = (time: string, now = NOW): Values => ({ ...checkin({ observed_at: time }), now });

const FIELDS = [
  valid("least", "Catches self_assessment taken as required.", checkin({})),
  ...["unknown", "comfortable", "urgent"].map((band) =>
    valid(
      `pressure-${band}`,
      "Catches a band missing from the list.",
      checkin({ runway_pressure: band, blocked: true }),
    ),
  ),
  invalid(
    "pressure-upper-case",
    "Catches bands matched without case.",
    checkin({ runway_pressure: "Watch" }),
  ),
  invalid(
    "pressure-unlisted",
    "Catches any text taken for a band.",
    checkin({ runway_pressure: "critical" }),
  ),
  valid("rework-0", "Catches 0 taken for a missing count.", count("0")),
  valid("rework-100", "Catches an exclusive upper bound.", count("100")),
  invalid("rework-negative", "Catches no lower bound.", count("-1")),
  invalid("rework-101", "Catches an upper bound that is missing or one too high.", count("101")),
  invalid("rework-fraction", "Catches any number taken for an integer.", count("1.5")),
  invalid("rework-text", "Catches text coerced to a number.", count('"1"')),
  invalid("rework-boolean", "Catches true taken for 1, as Python's isinstance does.", count("true")),
  invalid("rework-overflow", "Catches a crash, or a pass, on infinity.", count("1e999")),
  oneAnswer("rework-whole-float", "It is 1 to JavaScript, and a float to a typed parser.", count("1.0")),
  invalid("blocked-number", "Catches 0 taken for false.", checkin({ blocked: 0 })),
  invalid("blocked-text", "Catches text taken for a boolean.", checkin({ blocked: "false" })),
  valid("assessment-empty", "Catches empty text refused.", text("")),
  valid("assessment-280", "Catches an exclusive limit.", text("a".repeat(280))),
  invalid("assessment-281", "Catches a limit that is missing or one too high.", text("a".repeat(281))),
  valid("assessment-280-emoji", "Catches a count of UTF-16 units or of bytes.", text(EMOJI.repeat(280))),
  invalid(
    "assessment-281-combining",
    "Catches a count of graphemes, or one made after normalizing.",
    text(`${"e\u0301".repeat(140)}a`),
  ),
  invalid("assessment-null", "Catches null taken for absent.", text(null)),
  anyAnswer(
    "assessment-lone-surrogate",
    "It is no scalar value, but only feedback is said to refuse it.",
    text("\ud800"),
  ),
  invalid("id-lower-case", "Catches an id matched without case.", checkin({ id: ID.toLowerCase() })),
  invalid(
    "id-final-newline",
    "Catches a $ that matches before a final line feed.",
    checkin({ id: `${ID}\n` }),
  ),
  invalid("other-marker", "Catches v left unchecked.", checkin({ v: "agenthappiness.private-checkin:v1" })),
  anyAnswer("unknown-member", "The contract does not say that others are refused.", checkin({ mood: 1 })),
  ...missingMemberCases(CHECKIN, Object.keys(CHECKIN), { now: NOW }),
];

const OBSERVED_AT = [
  valid("seven-days-old", "Catches an exclusive bound.", observed("2026-10-07T09:30:00.000Z")),
  invalid(
    "older-than-seven-days",
    "Catches an age cut to whole seconds or days.",
    observed("2026-10-07T09:29:59.999Z"),
  ),
  valid(
    "five-minutes-ahead",
    "Catches an exclusive bound, or no allowance for clocks.",
    observed("2026-10-14T09:35:00.000Z"),
  ),
  invalid(
    "over-five-minutes-ahead",
    "Catches seven days allowed in both directions.",
    observed("2026-10-14T09:35:00.001Z"),
  ),
  invalid("time-no-fraction", "Catches any RFC 3339 spelling accepted.", observed("2026-10-14T09:30:00Z")),
  invalid("time-microseconds", "Catches a fraction of any length.", observed("2026-10-14T09:30:00.000000Z")),
  invalid("time-offset", "Catches +00:00 taken for Z.", observed("2026-10-14T09:30:00.000+00:00")),
  invalid("time-lower-case", "Catches t and z accepted.", observed("2026-10-14t09:30:00.000z")),
  invalid("time-no-zone", "Catches local time accepted.", observed("2026-10-14T09:30:00.000")),
  invalid("time-final-newline", "Catches a $ that matches before a final line feed.", observed(`${NOW}\n`)),
  invalid("time-hour-24", "Catches 24:00 rolled into the next day.", observed("2026-10-13T24:00:00.000Z")),
  invalid(
    "time-not-in-calendar",
    "Catches 31 September rolled into October.",
    observed("2026-09-31T09:30:00.000Z", "2026-10-02T09:30:00.000Z"),
  ),
];

const BANDS = [
  [0, "none"],
  [1, "once"],
  [2, "repeated"],
  [100, "repeated"],
] as const;

const PROJECTIONS = [
  ...BANDS.map(([rework_count, rework_band]) =>
    valid(
      `rework-${rework_count}`,
      `Catches another band than ${rework_band} for this count.`,
      jsonOf(CHECKIN, { rework_count }),
      { blocked: false, rework_band, runway_pressure: "watch" },
    ),
  ),
  valid(
    "nothing-private",
    "Catches the text, the id or the count copied into the projection.",
    jsonOf(CHECKIN, { blocked: true, runway_pressure: "urgent", self_assessment: "Waiting for a review." }),
    { blocked: true, rework_band: "once", runway_pressure: "urgent" },
  ),
];

export const CHECKIN_SUITES: Suite[] = [
  suite("checkin-validate", "happiness.checkin.fields", FIELDS),
  suite("checkin-validate", "happiness.checkin.observed-at", OBSERVED_AT),
  suite("projection", ["happiness.projection.derived", "happiness.projection.shape"], PROJECTIONS),
];
