// Lawful histories that need too exact a timing for a slice of the soak to meet, some beside a guilty twin.
import t from "tap";
import { isoTime, MINUTE, SECOND } from "../../fixtures/clock.js";
import { SUNSET } from "../../fixtures/happiness/contract.js";
import { Stage } from "../../fixtures/happiness/stage.js";
import { harFile } from "../../fixtures/har.js";
import { noReply } from "../../fixtures/recorder.js";
import { audit } from "../../verifier/index.js";
import { refused } from "../contracts/edges.js";

async function findingsIn(entries, level = "violation") {
  const { findings } = await audit({
    inputs: [{ name: "race.har", content: harFile(entries) }],
    coverage: "callers",
  });
  return findings.filter((finding) => finding.level === level).map(({ clause }) => clause);
}

/** The request began this much earlier, and was slow to reach the service. */
function begunEarlier(entry, by) {
  return {
    ...entry,
    startedDateTime: isoTime(Date.parse(entry.startedDateTime) - by),
    time: entry.time + by,
  };
}

t.test("a reply at the end of an overlapping capture may reflect a request that is cut off", async (t) => {
  const { ada, entries } = new Stage("cut off");
  const { id } = await ada.checkIn();
  await ada.checkIn();
  await ada.delete(id);
  await ada.list();
  await ada.discovery();
  const [first, second, , list, later] = entries;
  const overlapping = [first, begunEarlier(second, 180), list];

  t.same(await findingsIn(overlapping), []);
  t.same(await findingsIn(overlapping, "warning"), ["happiness.reads.complete"]);
  t.same(
    await findingsIn([...overlapping, later]),
    ["happiness.reads.complete"],
    "with an exchange after it",
  );
  t.same(await findingsIn([first, second, list]), ["happiness.reads.complete"], "one request at a time");
});

t.test("a gate may shut and open again between readings that are far apart", async (t) => {
  for (const [pause, expected] of [
    [6 * MINUTE, []],
    [4 * MINUTE, ["happiness.intake.open"]],
  ]) {
    const { ada, clock, settings, entries } = new Stage("gate");
    await ada.discovery();
    for (const intake of [false, true]) {
      clock.advance(pause);
      settings.intake = intake;
      await (intake ? ada.discovery() : ada.checkIn());
    }
    t.same(await findingsIn(entries), expected);
  }
});

t.test("a slow read may meet the teardown although a write that began later was taken", async (t) => {
  const { ada, ben, clock, entries } = new Stage("teardown", { graduated: false });
  clock.advance(Date.parse(SUNSET) - clock.now() - 3 * SECOND);
  await ada.checkIn();
  clock.advance(SECOND);
  await ben.checkIn();
  clock.advance(2 * SECOND);
  await ada.list();
  await ada.discovery();
  const [stored, taken, list, later] = entries;
  t.same(await findingsIn([stored, begunEarlier(list, 3 * SECOND), taken, later]), []);
});

t.test("a page may be linked to a slower page of another traversal", async (t) => {
  const { ada, entries } = new Stage("shared cursor");
  await ada.checkIn();
  await ada.checkIn();
  const { id } = await ada.checkIn();
  await ada.list(2);
  await ada.delete(id);
  await ada.send("GET", "/api/me/checkins?limit=1");
  await ada.discovery();
  // It begins between the two pages, and is served after the deletion with the same cursor as the first.
  const slow = begunEarlier(entries[6], 500);
  t.same(await findingsIn(entries.with(6, slow)), []);
});

t.test("a replay of a check-in from just before the capture is not a new one", async (t) => {
  const { ada, clock, entries } = new Stage("replay");
  await ada.setConsent(true);
  clock.advance(SECOND - (clock.now() % SECOND));
  const envelope = await ada.contribute();
  await ada.setConsent(false);
  await ada.submit(envelope);
  t.same(await findingsIn(entries.slice(2)), []);
});

t.test("a retry after revocation is not new when the first attempt's body was not recorded", async (t) => {
  const stage = new Stage("unread");
  const { ada, entries } = stage;
  await ada.setConsent(true);
  const envelope = ada.seal(ada.draft(), { project: true });
  await stage.loseRequest(() => ada.submit(envelope));
  await ada.setConsent(false);
  await ada.submit(envelope);
  const [optIn, lost, ...rest] = entries;
  const unread = { ...lost, request: { ...lost.request, postData: undefined } };

  t.same(await findingsIn([optIn, unread, ...rest]), []);
  t.same(await findingsIn([optIn, ...rest]), ["happiness.projection.consent"], "with no first attempt");
});

/** Saved without durations, by a clock that is this far off for each entry. */
const untimed = (entries, offOf) =>
  entries.map((entry, index) => ({
    ...entry,
    startedDateTime: isoTime(Date.parse(entry.startedDateTime) + offOf(index)),
    time: -1,
    timings: undefined,
  }));

t.test("a clock that steps back, where no duration was kept, puts no id in the future", async (t) => {
  const { ada, entries } = new Stage("stepped");
  await ada.list();
  await ada.checkIn();
  await ada.list();
  const [list, create, last] = entries;
  const later = { ...list, startedDateTime: last.startedDateTime };
  const stepped = (all) => findingsIn(untimed(all, (index) => (index > 0 ? -30 * MINUTE : 0)));
  for (const status of [429, 503])
    t.same(await stepped([list, refused({ ...create }, status)]), [], `${status}`);
  t.same(await stepped([list, { ...create, response: noReply() }, later]), [], "no reply");
});
