// Ties and limits in time, and what a history can and cannot prove.
import { DAY, HOUR, isoTime, MINUTE, SECOND, WEEK } from "../../../fixtures/clock.js";
import { makeUlid } from "../../../verifier/contracts/happiness/constructions/ulid.js";
import {
  answered,
  edited,
  endOf,
  headed,
  instantAt,
  refused,
  replaced,
  startOf,
  timed,
  unanswered,
  undated,
  withoutBody,
} from "../edges.js";
import { replyOf } from "../edits.js";
import { edge, moved, SUNSET, unlinked } from "./edge.js";

const WINDOW = 5 * MINUTE;
const idAt = (time) => makeUlid(time, Buffer.alloc(10));

edge(
  "an old or early observation is proven only if id and server agree",
  "checkin.observed-at client",
  async (s, byId, byServer, isSent = true) => {
    const now = s.clock.now();
    await s.ada.checkIn({ observed_at: isoTime(now + byId) });
    if (!isSent) await s.ada.list().then(() => s.entries.shift());
    replaced(s.entries[0], "received_at", byServer && isoTime(now + byId - byServer));
    s.keyed();
  },
  [-WEEK, -WEEK - 1, "pass"],
  [-WEEK - 1, -WEEK, "warning: seven days"],
  [-WEEK - 1, -WEEK - 1, "violation: seven days"],
  [WINDOW, WINDOW + 1, "pass"],
  [WINDOW + 1, WINDOW, "warning: five minutes"],
  [WINDOW + 1, WINDOW + 1, "violation: five minutes"],
  [WINDOW + 1, undefined, false, "violation"],
);

edge(
  "an id that is no ULID dates nothing",
  "checkin.observed-at client",
  async (s) => [await s.ada.checkIn({ id: "0".repeat(25) }), s.keyed()],
  ["none"],
);

edge(
  "a timely id that was stored does not show that the server checks the time",
  "envelope.id-time server",
  (s) => s.ada.checkIn(),
  ["none"],
);

edge(
  "a refused id is held to the widest reading of the server's clock",
  "envelope.id-time server",
  async (s, off, status) => {
    const now = s.clock.now();
    refused(instantAt(await s.entry(s.ada.checkIn({ id: idAt(now + off) })), now), status);
  },
  [-WINDOW, 400, "none"],
  [-WINDOW - 1, 400, "pass"],
  [WINDOW + 2000, 422, "none"],
  [WINDOW + 2001, 422, "pass"],
  [WINDOW + 2001, 403, "undecided"],
);

edge(
  "a stored id is held to its time of receipt, if that fits the exchange",
  "envelope.id-time client",
  async (s, received, off, status = 201) => {
    const now = s.clock.now();
    const envelope = s.ada.seal(s.ada.draft());
    const body = (await s.ada.submit(envelope)).body;
    s.entries.pop();
    const entry = await s.entry(s.ada.submit({ ...envelope, id: idAt(now + off) }));
    replaced(answered(instantAt(entry, now), body, status), "received_at", isoTime(now + received));
  },
  [1001, 1001 + WINDOW, "pass"],
  [1001, 1002 + WINDOW, "violation: after"],
  [-HOUR + 1, -HOUR + 1 - WINDOW, "pass"],
  [2000, 1999 - WINDOW, "violation: before"],
  [2001, 1999 - WINDOW, "pass"],
  [-1000, WINDOW, "violation"],
  [-1001, WINDOW, "pass"],
  [-1, WINDOW, 200, "pass"],
  [0, 1000 + WINDOW, 200, "violation"],
);

edge(
  "an old id is the client's fault only at its first attempt",
  "envelope.id-time client",
  async (s, coverage, before) => {
    const id = idAt(s.clock.now() - HOUR);
    await before?.(s, id);
    await s.ada.checkIn({ id });
    s.options.coverage = coverage;
  },
  [undefined, undefined, "warning"],
  [undefined, (s) => s.ada.list(), "warning"],
  ["complete", undefined, "violation"],
  ["complete", (s, id) => s.ada.delete(id), "none"],
  ["complete", (s, id) => s.loseReply(() => s.ada.delete(id)), "none"],
);

edge(
  "a bare id is judged at the given time",
  "envelope.id-time client",
  (s, later) => {
    s.inputs = [s.ada.seal(s.ada.draft())];
    s.options.at = isoTime(s.clock.now() + later);
  },
  [WINDOW, "pass"],
  [WINDOW + 1, "warning: before"],
);

edge(
  "a check-in is new if its id postdates the first request, by the client's clock",
  "projection.consent client",
  async (s, made, nonce, isDated = true) => {
    const now = s.clock.now();
    const first = await s.entry(s.ada.send("GET", "/api/me/export", { nonce: nonce(now) }));
    if (isDated) instantAt(first, now);
    else undated(timed(first, now - 9000, 0));
    s.clock.advance(MINUTE);
    await s.ada.setConsent(false);
    refused(await s.entry(s.ada.contribute({ id: idAt(now + made) })), 403);
    if (!isDated) s.entries.forEach(undated);
  },
  [0, (now) => `${now}.a`, "warning"],
  [1, (now) => `${now}.a`, "violation"],
  [1, (now) => `0${now}.a`, "warning"],
  [WINDOW + 2000, () => "a", "warning"],
  [WINDOW + 2001, () => "a", "violation"],
  [WINDOW - 9000, () => "a", false, "warning"],
  [WINDOW - 8999, () => "a", false, "violation"],
);

edge(
  "where the clocks cannot tell, a 201 shows it new, unless it was deleted",
  "projection.consent client",
  async (s, made, isDeleted) => {
    const now = s.clock.now();
    const id = idAt(now + made);
    instantAt(await s.entry(s.ada.send("GET", "/api/me/export", { nonce: "a" })), now);
    s.clock.advance(MINUTE);
    await s.ada.setConsent(false);
    if (isDeleted) await s.ada.delete(id);
    answered(await s.entry(s.ada.contribute({ id })), {}, 201);
  },
  [-WINDOW, false, "violation"],
  [-WINDOW - 1, false, "warning"],
  [0, true, "warning"],
);

edge(
  "a request that got no answer is judged as it began",
  "projection.consent client",
  async (s) => {
    await s.ada.setConsent(false);
    s.clock.advance(MINUTE);
    await s.loseReply(() => s.ada.contribute());
    await s.ada.setConsent(true);
  },
  ["violation"],
);

edge(
  "a 200 is of a new record only if that was received after the caller came into view",
  "record.consent-revision server",
  async (s, received, before) => {
    const now = s.clock.now();
    instantAt(await s.entry(s.ada.setConsent(true)), now);
    await s.ben.list();
    const checkin = s.ada.draft();
    await before?.(s, checkin);
    const entry = await s.entry(s.ada.contribute(checkin));
    replaced(instantAt(entry, now + SECOND), "received_at", isoTime(now + received));
    replaced(entry, "consent_revision", null).response.status = 200;
  },
  [2000, undefined, "none"],
  [2001, undefined, "violation"],
  [2001, (s, { id }) => s.loseReply(() => s.ada.delete(id)), "violation"],
  [2001, async (s) => unanswered(withoutBody(await s.entry(s.ada.checkIn()))), "none"],
);

edge(
  "a repeat proves something only within thirty seconds",
  "auth.replay-refused server",
  async (s, gap, time, target = "/api/me/export", path = "/api/me/export") => {
    s.settings.defects = new Set(["nonce-unchecked"]);
    const first = await s.entry(s.ada.send("GET", path, { nonce: "once" }));
    moved(first, startOf(first) + 1);
    moved(await s.entry(s.ada.send("GET", target, { nonce: "once" })), startOf(first) + gap, time);
    await s.ben.list();
  },
  [30_000, 40, "violation: one signed request twice"],
  [30_001, 40, "undecided"],
  [0, 40, "none"],
  [0, 41, "violation"],
  [200, 40, "/api/me/checkins", "warning: two different requests"],
  [200, 40, ...Array(2).fill("/.well-known/fullyagentnativeapps.json"), "none"],
);

edge(
  "the sunset's own second is still lawful",
  "sunset.teardown server",
  async (s, late, isDated, start = SUNSET + late) => {
    const entry = instantAt(await s.entry(s.ada.checkIn()), SUNSET + late);
    timed(isDated ? entry : undated(entry), start);
    s.profiled({ graduated: false });
  },
  [0, true, "none"],
  [0, true, SUNSET + HOUR, "none"],
  [SECOND, true, SUNSET - HOUR, "violation"],
  [0, false, "none"],
  [1, false, "warning"],
);

edge(
  "consent may vanish once the store may have been wiped",
  "consent.revision server",
  async (s, early, start = SUNSET - early, shown = null, writesAt) => {
    timed(moved(await s.entry(s.ada.setConsent(true)), SUNSET - early - MINUTE), start - MINUTE + 1);
    replaced(timed(instantAt(await s.entry(s.ada.export()), SUNSET - early), start), "consent", shown);
    if (writesAt !== undefined) moved(await s.entry(s.ben.checkIn()), start + writesAt);
  },
  [2000, "violation"],
  [1000, "warning"],
  [1000, SUNSET - HOUR, "warning"],
  [1000, undefined, { enabled: true, revision: 9 }, "violation"],
  [1000, undefined, { enabled: true }, "pass"],
  [1000, undefined, null, 0, "warning"],
  [1000, undefined, null, 1, "violation"],
);

edge(
  "a lost change leaves either consent possible, and no other",
  "consent.revision server",
  async (s, lose) => {
    await s.ada.setConsent(true);
    await s.loseRequest(() => lose(s.ada));
    replaced(await s.entry(s.ada.export()), "revision", 7);
  },
  [(ada) => ada.deleteAll(), "violation: , or "],
  [(ada) => ada.setConsent(true), "pass"],
);

async function exampleRun(s) {
  s.profiled({ client: "example" });
  await s.ada.send("GET", "/api/health");
  const { id } = await s.ada.checkIn();
  await s.ada.export();
  await s.ada.delete(id);
  const [health, create, exported, deletion] = s.entries;
  return { health, create, exported, deletion };
}

edge(
  "each step of the example follows its write",
  "client.example client",
  async (s, change) => change(await exampleRun(s), s),
  [({ health }) => replaced(health, "third_party_intake", undefined), "pass"],
  [
    ({ health }, s) =>
      s.entries.unshift(replaced(timed({ ...health }, startOf(health) - 500), "third_party_intake", false)),
    "pass",
  ],
  [
    ({ create }) =>
      headed(timed(create, startOf(create), 0), "response", { date: new Date(SUNSET).toUTCString() }),
    "pass",
  ],
  [
    ({ health }, s) => {
      const shift = SUNSET + SECOND - startOf(health);
      for (const entry of s.entries) moved(entry, startOf(entry) + shift);
    },
    "violation: sunset",
  ],
  [({ create, exported }) => timed(exported, startOf(create) - 100), "violation: did not export"],
  [({ create, exported }) => [refused(create, 400), timed(exported, startOf(create))], "pass"],
  [({ create, deletion }) => timed(deletion, startOf(create) - 1), "warning: did not delete"],
);

edge(
  "the canary's empty export must be its last word",
  "client.canary client",
  async (s, after) => {
    s.profiled({ client: "canary" });
    await s.ada.send("POST", "/api/me/aggregate-consent", { body: {} });
    const exported = await s.entry(s.ada.export());
    timed(await s.entry(s.ada.checkIn()), startOf(exported) + after);
  },
  [-1, "pass"],
  [0, "warning"],
  [200, "warning"],
);

edge(
  "a download is proven wrong only within a minute of discovery",
  "discovery.client-files server",
  async (s, after, status, isSplit) => {
    const discovery = await s.entry(s.ada.discovery());
    const download = await s.entry(s.ada.read(replyOf(discovery).downloads[0].path));
    answered(moved(download, startOf(discovery) + after), "other bytes", status);
    if (isSplit) s.inputs = [[discovery], [download]];
  },
  [MINUTE, 200, false, "violation: SHA-256"],
  [MINUTE + 1, 200, false, "warning"],
  [MINUTE, 404, false, "violation: could not be downloaded"],
  [MINUTE, 200, true, "pass"],
);

async function deletedThenListed(s, between, change = () => {}) {
  const envelope = await s.ada.checkIn();
  const [create, page] = [s.entries[0], await s.entry(s.ada.list())];
  s.entries.pop();
  await between(s, envelope);
  answered(await s.entry(s.ada.list()), replyOf(page));
  for (const entry of [create, s.entries.at(-1)]) change(entry);
}
const remove = (s, { id }) => s.ada.delete(id);
const removeSlowly = async (s, envelope) => [
  await remove(s, envelope),
  await s.loseRequest(() => s.ben.checkIn()),
  headed(s.entries.at(-1), "request", { "x-agent-pub": undefined }),
];

edge(
  "the same record after its deletion",
  "delete.removed server",
  deletedThenListed,
  [remove, "violation: still served"],
  [removeSlowly, "violation"],
  [
    (s, envelope) => removeSlowly(s, { id: envelope.id }),
    (entry) => replaced(entry, "received_at", undefined),
    "undecided",
  ],
  [
    async (s, envelope) => [await remove(s, envelope), await s.loseReply(() => s.ada.submit(envelope))],
    "clear",
  ],
  [(s, envelope) => s.loseReply(() => remove(s, envelope)), "none"],
  [async (s) => [await s.ada.deleteAll(), await removeSlowly(s, { id: idAt(0) })], "violation"],
);

edge(
  "a coarse clock may give a new record the deleted one's time",
  "delete.removed server",
  async (s, fraction, after) => {
    const now = s.clock.now();
    const envelope = await s.ada.checkIn();
    await s.ada.delete(envelope.id);
    const again = timed(await s.entry(s.ada.submit(envelope)), now + after);
    for (const entry of [s.entries[0], again])
      replaced(entry, "received_at", fraction === undefined ? undefined : isoTime(now + fraction));
  },
  [0, 1039, "pass"],
  [0, 1040, "violation"],
  [20, 999, "violation"],
  [undefined, 1000, "none"],
);

edge(
  "revisions restart only if they fall across a whole delete-all",
  "advisory.revision-restarts server",
  async (s, change) => {
    await s.ada.setConsent(true);
    await s.ada.deleteAll();
    await s.ada.setConsent(true);
    change(...s.entries);
  },
  [() => {}, "advisory"],
  [(first, wipe, second) => replaced(second, "revision", 2), "clear"],
  [(first, wipe) => refused(wipe, 400), "clear"],
  [(first, wipe, second) => timed(second, endOf(wipe)), "clear"],
);

edge(
  "a report is lost to a deletion only if a delete-all lies between",
  "feedback.survives-deletion server",
  async (s, remove, gap, status, isSplit) => {
    const id = await s.ada.sendFeedback({ kind: "bug", subject: "a", body: "b" });
    const deletion = await s.entry(remove(s.ada));
    const read = refused(timed(await s.entry(s.ada.feedbackStatus(id)), endOf(deletion) + gap), status);
    if (isSplit) s.inputs = [[s.entries[0], read], [deletion]];
  },
  [(ada) => ada.deleteAll(), 1, 410, false, "violation"],
  [(ada) => ada.deleteAll(), 0, 404, false, "none"],
  [(ada) => ada.deleteAll(), 1, 404, true, "none"],
  [(ada) => ada.delete(idAt(0)), 1, 404, false, "none"],
);

edge(
  "the read after a conflict may begin with the next change",
  "feedback.conflict-reread client",
  async (s, after) => {
    const id = await s.ada.sendFeedback({ kind: "bug", subject: "a", body: "b" });
    refused(await s.entry(s.owner.moveFeedback(id, { state: "triaged" })), 409);
    const change = await s.entry(s.owner.moveFeedback(id, { state: "resolved" }));
    timed(await s.entry(s.owner.feedbackStatus(id)), startOf(change) + after);
    s.options.coverage = "complete";
  },
  [0, "pass"],
  [1, "violation"],
);

edge(
  "readings vouch for a shut gate over ten minutes",
  "intake.closed server",
  async (s, span, listSpan = span) => {
    const start = s.clock.now();
    s.settings.intake = false;
    await s.ada.discovery();
    answered(await s.entry(s.ada.checkIn()), {}, 201);
    moved(await s.entry(s.ada.read("/api/health")), start + span, 0);
    moved(await s.entry(s.ada.discovery()), start + listSpan, 0);
    s.profiled({ owner: s.owner.identity.address });
  },
  [10 * MINUTE, "violation: not the owner"],
  [11 * MINUTE, "warning"],
  [MINUTE, 11 * MINUTE, "warning"],
);

async function threeContribute(s, fields = [{}, {}, {}]) {
  for (const [index, agent] of [s.ada, s.ben, s.cyd].entries()) {
    await agent.setConsent(true);
    await agent.contribute(fields[index]);
  }
  s.options.coverage = "complete";
}

edge(
  "a check-in with no receipt counts in its week only if the exchange lies within one",
  "aggregate.recount server",
  async (s, beforeMonday) => {
    const monday = Date.parse("2026-10-12T00:00:00Z");
    await threeContribute(s);
    const { address } = s.owner.identity;
    s.goTo(monday - beforeMonday);
    await s.agent("dee").setConsent(true);
    answered(await s.entry(s.agent("dee").contribute()), {});
    s.clock.advance(MINUTE);
    const read = await s.entry(s.ada.aggregate(monday - DAY));
    edited(read, (body) => Object.assign(body, { participating_agents: 3, total_contributed_checkins: 3 }));
    s.profiled({ owner: address });
  },
  [MINUTE, "violation: 4 agents"],
  [SECOND, "pass"],
);

edge(
  "signals may come in any order only if they are unnamed",
  "aggregate.recount server",
  async (s, names) => {
    await threeContribute(s, [{ blocked: true }, {}, {}]);
    edited(await s.entry(s.ada.aggregate()), (body) => {
      for (const name of ["agents_blocked", "agents_repeated_rework", "agents_urgent_runway"])
        delete body[name];
      names.forEach((name, index) => (body[name] = [0, 1, 0][index]));
    });
  },
  [["blocked", "rework", "urgent"], "violation"],
  [["a", "b", "c"], "pass"],
);

edge(
  "only without a Date does the recorder's clock speak of retention",
  "aggregate.retention server",
  async (s, change) => {
    await threeContribute(s);
    change(await s.entry(s.ada.aggregate()), Date.parse("2026-10-19T00:00:00Z"), s);
  },
  [(read, over) => timed(instantAt(read, over - SECOND), over), "none"],
  [(read, over) => instantAt(read, over), "violation"],
  [(read, over, s) => (s.inputs = [[timed(undated(read), over)]]), "warning"],
  [(read, over, s) => (s.inputs = [[timed(undated(read), over - 1)]]), "undecided"],
  [(read, over, s) => (s.inputs = [[timed(undated(read), over - WEEK)]]), "none"],
);

edge(
  "two readings single an agent out only if one agent explains them",
  "advisory.aggregates-single-out server",
  async (s, ...readings) => {
    await threeContribute(s);
    for (const [participating_agents, total_contributed_checkins, agents_blocked] of [[5, 9, 2], ...readings])
      edited(await s.entry(s.ada.aggregate()), (body) =>
        Object.assign(body, { participating_agents, total_contributed_checkins, agents_blocked }),
      );
  },
  [[4, 6, 1], "advisory"],
  [[5, 10, 3], "advisory"],
  ...[
    [5, 6, 2],
    [6, 6, 2],
    [4, 9, 2],
    [4, 12, 2],
    [5, 10, 1],
    [5, 10, 4],
  ].map((reading) => [reading, "clear"]),
);

edge(
  "a count of all tells as much as a count of none",
  "advisory.thin-crowd server",
  async (s, agents_blocked) => {
    await threeContribute(s);
    const counts = {
      participating_agents: 5,
      total_contributed_checkins: 5,
      agents_repeated_rework: 1,
      agents_urgent_runway: 1,
    };
    edited(await s.entry(s.ada.aggregate()), (body) => Object.assign(body, counts, { agents_blocked }));
  },
  [5, "advisory"],
  [4, "clear"],
);

edge(
  "a refusal of the platform proves nothing about a shut gate",
  "intake.closed server",
  async (s, answer, owner) => {
    s.settings.intake = false;
    await s.ada.discovery();
    answer(await s.entry(s.ada.checkIn()));
    await s.ada.discovery();
    if (owner) await owner(s);
  },
  [(entry) => refused(entry, 403), undefined, "violation: another code"],
  [(entry) => unlinked(refused(entry, 403)), undefined, "warning"],
  [(entry) => refused(entry, 403), (s) => s.profiled({ owner: s.ada.identity.address }), "none"],
  [(entry) => refused(entry, 400), undefined, "undecided"],
  [(entry) => unlinked(answered(entry, "Bad request", 400)), undefined, "none"],
  ...[
    [(s) => ({ owner: s.ben.identity.address }), "warning"],
    [(s) => ({ owner: { address: s.ada.identity.address } }), "none"],
    [(s) => ({ operator: { address: s.ada.identity.address } }), "undecided"],
  ].map(([document, verdict]) => [
    (entry) => refused(entry, 400),
    async (s) => answered(await s.entry(s.ada.read("/.well-known/fullyagentnativeapps.json")), document(s)),
    verdict,
  ]),
);
