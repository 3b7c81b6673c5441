import {
  anyAnswer,
  invalid,
  oneAnswer,
  suite,
  valid,
  type Draft,
  type Suite,
} from "../../../common/vectors/drafts.js";
import type { Values } from "../../../common/vectors/op.js";
import { ID, NOW } from "./specimens.js";

const ending = (last: string): Values => ({ id: ID.slice(0, -1) + last });
const timed = (time: string): Values => ({ id: time + ID.slice(10) });

const ULIDS = [
  valid(
    "ordinary",
    "Catches the alphabet of RFC 4648, or a time held in 32 bits.",
    { id: ID },
    Date.parse(NOW),
  ),
  valid("zero", "Catches time 0 taken for a failure.", { id: "0".repeat(26) }, 0),
  valid(
    "letters-after-gaps",
    "Catches an alphabet that counts I, L, O or U.",
    timed("000000JMPV"),
    ((18 * 32 + 20) * 32 + 22) * 32 + 27,
  ),
  valid("largest", "Catches a time read as signed.", { id: `7${"Z".repeat(25)}` }, 2 ** 48 - 1),
  anyAnswer("overflow", "The contract's pattern admits it, though it needs 49 bits.", timed("8000000000")),
  invalid("lower-case", "Catches a decoder that ignores case.", { id: ID.toLowerCase() }),
  ...[..."ILOU"].map((letter) =>
    invalid(
      `letter-${letter.toLowerCase()}`,
      `Catches ${letter} accepted, or a check of only the time part.`,
      ending(letter),
    ),
  ),
  invalid("short", "Catches 25 characters accepted.", ending("")),
  invalid("long", "Catches a pattern without anchors.", { id: `${ID}0` }),
  invalid("final-newline", "Catches a $ that matches before a final line feed.", { id: `${ID}\n` }),
  invalid("non-ascii-digit", "Catches a \\d that matches any script's digits.", ending("\u0661")),
];

const received = (time: string): Values => ({ id: ID, received_at: `2026-10-14T${time}Z` });

const WINDOW = [
  valid("same-instant", "Catches seconds compared with milliseconds.", received("09:30:00.000")),
  valid("five-minutes-old", "Catches an exclusive bound.", received("09:35:00.000")),
  invalid("too-old", "Catches an age cut to whole seconds.", received("09:35:00.001")),
  valid("five-minutes-ahead", "Catches every id from the future refused.", received("09:25:00.000")),
  invalid("too-far-ahead", "Catches a check of one direction only.", received("09:24:59.999")),
  invalid("overflow-wraps", "Catches a time cut to 48 bits, which wraps this id into the window.", {
    id: `8${ID.slice(1)}`,
    received_at: NOW,
  }),
];

function week(name: string, note: string, time: string, monday: string, state = valid): Draft {
  return state(name, note, { received_at: time }, monday);
}

const WEEKS = [
  week("midweek", "Catches weeks counted from the epoch, a Thursday.", NOW, "2026-10-12"),
  week(
    "monday-midnight",
    "Catches a Monday put in the week before, or a zone west of UTC.",
    "2026-10-12T00:00:00.000Z",
    "2026-10-12",
  ),
  week(
    "sunday-last-instant",
    "Catches weeks that start on Sunday, rounding, or a zone east of UTC.",
    "2026-10-11T23:59:59.999Z",
    "2026-10-05",
  ),
  week(
    "across-months",
    "Catches a day of the month that goes below 1.",
    "2026-10-01T12:00:00.000Z",
    "2026-09-28",
  ),
  week(
    "across-years",
    "Catches the ISO week's year put in the date.",
    "2026-01-01T00:00:00.000Z",
    "2025-12-29",
  ),
  week("leap-day", "Catches a February of 28 days.", "2028-03-01T00:00:00.000Z", "2028-02-28"),
  week(
    "offset-ahead",
    "Catches the written date used: in UTC it is still Sunday.",
    "2026-10-12T01:00:00.000+02:00",
    "2026-10-05",
    oneAnswer,
  ),
  week(
    "offset-behind",
    "Catches the written date used: in UTC it is already Monday.",
    "2026-10-11T20:00:00.000-05:00",
    "2026-10-12",
    oneAnswer,
  ),
];

export const TIME_SUITES: Suite[] = [
  suite("ulid", "happiness.envelope.id", ULIDS),
  suite("id-window", "happiness.envelope.id-time", WINDOW),
  suite("receipt-week", "happiness.record.week", WEEKS),
];
