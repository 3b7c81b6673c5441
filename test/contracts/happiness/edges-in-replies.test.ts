// The contract names few members and few codes, so a service's own must neither hide a fault nor feign one.
import { isoTime, MINUTE, WEEK } from "../../../fixtures/clock.js";
import { answered, edited, headed, refused, replaced, startOf, timed } from "../edges.js";
import { edge, moved, unlinked } from "./edge.js";

const nothing = () => {};

edge(
  "a wrapper's members are not the record's",
  "create.replay server",
  async (s, change) => {
    const envelope = await s.ada.checkIn();
    edited(await s.entry(s.ada.submit(envelope)), change);
  },
  [
    (body) => Object.assign(body, { current_consent_revision: 4, received_at: "2026-10-01T00:00:00.123Z" }),
    "pass",
  ],
  [({ checkin }) => (checkin.received_at = "2026-10-01T00:00:00.123Z"), "violation"],
);

edge(
  "a receipt may name keys that it does not call live",
  "delete.receipt-keys server",
  async (s, listing) => {
    const { id } = await s.ada.checkIn();
    await s.ada.delete(id);
    const key = `checkins/${s.ada.identity.address}/${id}`;
    edited(await s.entry(s.ada.delete(id)), ({ deletion }) => Object.assign(deletion, listing(key)));
  },
  [(key) => ({ observed_keys: [{ key, removed: false }] }), "pass"],
  [(key) => ({ observed_keys: [{ key, deleted: 0 }] }), "pass"],
  [(key) => ({ observed_keys: [{ key, status: "not found" }] }), "pass"],
  [(key) => ({ keys_checked: [key] }), "pass"],
  [(key) => ({ not_live: [key] }), "pass"],
  [(key) => ({ cleanup: [key] }), "pass"],
  [(key) => ({ purged: [key] }), "violation"],
  [(key) => ({ deleted_targets: [key] }), "violation"],
  [(key) => ({ observed_keys: [{ key, removed: true }] }), "violation"],
);

edge(
  "a later receipt shows a projection that outlived its record",
  "delete.removed server",
  async (s, first, between) => {
    await s.ada.setConsent(true);
    const envelope = await s.ada.contribute();
    const key = `projection-observations/${s.ada.identity.address}/2026-10-12/${envelope.id}`;
    first(await s.entry(s.ada.delete(envelope.id)));
    await between(s, envelope);
    await s.ada.export();
    edited(await s.entry(s.ada.deleteAll()), ({ deletion }) => deletion.observed_keys.push(key));
  },
  [nothing, nothing, "violation: projection was still stored"],
  [(entry) => refused(entry, 503), nothing, "clear"],
  [
    nothing,
    async (s, envelope) => [
      await s.ada.submit(envelope),
      refused(await s.entry(s.ada.delete(envelope.id)), 503),
    ],
    "clear",
  ],
);

edge(
  "an id's age is no reason to keep its record",
  "delete.repeatable server",
  async (s, code) => refused(await s.entry(s.ada.delete((await s.ada.checkIn()).id)), 400, code),
  ["id_time_skew", "violation"],
  ["stale_request", "none"],
);

edge(
  "the exact confirmation confirms",
  "delete.confirmation server",
  async (s, code, change) => change(refused(await s.entry(s.ada.deleteAll()), 400, code)),
  ["confirmation_required", nothing, "violation: as unconfirmed"],
  ["confirmation_required", unlinked, "none"],
  ["busy", nothing, "none"],
);

edge(
  "a private check-in needs no consent",
  "create.accepted server",
  async (s, how) => refused(await s.entry(s.ada[how]()), 403, "consent_required"),
  ["checkIn", "violation: want of consent"],
  ["contribute", "none"],
);

edge(
  "only the handler has its own codes",
  "reply.link server",
  async (s, code) => unlinked(answered(await s.entry(s.ada.checkIn()), { error: { code } }, 409)),
  ["idempotency_conflict", "violation"],
  ["conflict", "none"],
);

edge(
  "an unpublished week may state its minimum, and not how near it is",
  "aggregate.unpublished server",
  async (s, members) => edited(await s.entry(s.ada.aggregate()), (body) => Object.assign(body, members)),
  [{ cohort_rule: { at_least: 3 } }, "pass"],
  [{ minimum_cohort: 3, privacy: { cohort_size: 3 } }, "warning"],
  [{ agents_blocked_at_least_once: 1 }, "warning"],
  [{ agents_needed: 3 }, "pass"],
  [{ agents_needed: 1 }, "violation"],
  [{ threshold: { required: 3, current: 1 } }, "warning"],
);

edge(
  "too few agents are no error, under any code",
  "aggregate.unpublished server",
  async (s, code) => refused(await s.entry(s.ada.aggregate()), 422, code),
  ["cohort_too_small", "violation"],
  ["cohort_filter_not_supported", "none"],
);

edge(
  "the time up to which check-ins count is no check-in's",
  "aggregate.content server",
  async (s, name) =>
    edited(await s.entry(s.ada.aggregate()), (body) => (body[name] = "2026-10-15T03:00:00.000Z")),
  ["checkin_cutoff", "pass"],
  ["checkin_window_start", "pass"],
  ["last_checkin", "violation"],
);

edge(
  "a reply may give the state that consent came from",
  "consent.reply server",
  async (s, order) => {
    const states = [
      { enabled: false, revision: 0 },
      { enabled: true, revision: 1, effective_at: "2026-10-15T03:50:00.000Z" },
    ];
    const [from, to] = order(states);
    answered(await s.entry(s.ada.setConsent(true)), { from, to });
  },
  [(states) => states, "pass"],
  [(states) => states.toReversed(), "violation"],
);

edge(
  "a page gives no key of another caller's",
  "reads.own-records server",
  async (s, who) => {
    const { id } = await s.ada.checkIn();
    const key = `projection-observations/${s[who].identity.address}/2026-10-12/${id}`;
    edited(await s.entry(s.ada.export()), (body) => (body.observations = [{ key }]));
  },
  ["ada", "pass"],
  ["ben", "violation: storage key"],
);

edge(
  "a live key's row may say more of it",
  "delete.receipt-keys server",
  async (s, rowOf) => {
    const { id } = await s.ada.checkIn();
    const key = `checkins/${s.ada.identity.address}/${id}`;
    edited(await s.entry(s.ada.delete(id)), ({ deletion }) => (deletion.observed_keys = [rowOf(key, s)]));
  },
  [(key) => ({ key, live_before: true, live_after: false }), "pass"],
  [(key) => ({ key, verified_absent: true }), "pass"],
  [(key) => ({ key, removed_from_backups: false }), "pass"],
  [(key, s) => `${s.ben.identity.address}/app/${key}`, "pass"],
  [(key) => ({ key, live: false }), "violation: leaves out"],
);

edge(
  "the three signals may stand in any layout, and are no combination",
  "aggregate.content server",
  async (s, members) => {
    const counts = { published: true, total_contributed_checkins: 5, participants: 3 };
    answered(await s.entry(s.ada.aggregate()), { ...counts, ...members });
  },
  [{ work_pressure: { blocked: 1, repeated_rework: 1, urgent: 1 } }, "pass"],
  [{ blocked: 1, rework: 1, urgent: 1, by_signal: { blocked: 1 } }, "pass"],
  [{ blocked: 2, rework: 1, urgent: 1, by_model: { blocked: 1 } }, "violation: a combination"],
  [{ blocked: 2, rework: 1, urgent: 1, blocked_and_urgent: 1 }, "violation: a combination"],
);

edge(
  "a refused confirmation deletes nothing, in part or whole",
  "delete.partial server",
  async (s, send) => refused(await s.entry(send(s.ada)), 400, "incomplete_request"),
  [(ada) => ada.send("DELETE", "/api/me/data", { body: "{}" }), "none"],
  [(ada) => ada.deleteAll(), "violation"],
);

edge(
  "a rate limit that is not blocked is no check-in's answer",
  "secrecy.plaintext server",
  async (s, change) => edited(await s.entry(s.ada.checkIn()), change),
  [(body) => (body.rate_limit = { blocked: false }), "pass"],
  [({ checkin }) => (checkin.blocked = false), "violation"],
);

edge(
  "a delete-all passes only if it had a record to delete",
  "delete.removed server",
  async (s, between) => {
    await between(s, await s.ada.checkIn());
    edited(await s.entry(s.ada.deleteAll()), ({ deletion }) => (deletion.observed_keys = ["a key"]));
    await s.ada.list();
  },
  [nothing, "pass"],
  [async (s, { id }) => refused(await s.entry(s.ada.delete(id)), 503), "none"],
);

edge(
  "a receipt time that always lags the Date does not date a record",
  "delete.removed server",
  async (s, firstLag) => {
    const lagging = (entry, lag) => replaced(entry, "received_at", isoTime(startOf(entry) - lag + 7));
    lagging(await s.entry(s.ada.checkIn()), firstLag);
    await s.ada.deleteAll();
    lagging(await s.entry(s.ada.checkIn()), 2 * MINUTE);
  },
  [2 * MINUTE, "pass"],
  [0, "violation"],
);

edge(
  "a week that is still retained cannot test retention",
  "aggregate.retention server",
  async (s, age, published) => {
    const entry = await s.entry(s.ada.aggregate(s.clock.now() - age));
    edited(entry, (body) => (body.published = published));
  },
  [0, true, "none"],
  [3 * WEEK, false, "pass"],
  [3 * WEEK, true, "violation"],
);

edge(
  "a later page dates a record that a traversal lacked",
  "reads.complete server",
  async (s, age, between) => {
    await s.ada.checkIn();
    s.entries.pop();
    s.clock.advance(age);
    await s.ada.checkIn();
    edited(await s.entry(s.ada.export(10)), ({ items }) => items.pop());
    await between(s);
    await s.ada.list(10);
  },
  [2 * MINUTE, nothing, "violation: lacks a record"],
  [MINUTE / 2, nothing, "pass"],
  [2 * MINUTE, (s) => s.ada.deleteAll(), "pass"],
);

edge(
  "a conflict under a status of success is the wrong error",
  "create.conflict server",
  async (s, status, code, showsRefusal = true) => {
    s.options.coverage = undefined;
    if (showsRefusal) await s.ada.setConsent(true, 9);
    const { id } = await s.ada.checkIn();
    refused(await s.entry(s.ada.checkIn({ id })), status, code);
    await s.ada.list();
  },
  [409, "idempotency_conflict", "pass"],
  [200, "idempotency_conflict", "violation: wrong error"],
  [200, "idempotency_conflict", false, "warning"],
  [200, "busy", "undecided"],
);

edge(
  "a create's reply may echo the projection, outside the record",
  "record.redacted server",
  async (s, placeOf) => {
    await s.ada.setConsent(true);
    edited(
      await s.entry(s.ada.contribute()),
      (body) => (placeOf(body).contribution = { rework_band: "none" }),
    );
  },
  [(body) => body, "pass"],
  [({ checkin }) => checkin, "violation"],
  [({ checkin }) => checkin.meta, "violation"],
);

edge(
  "a lone date is the week only if nothing else is named for one",
  "record.week server",
  async (s, members) =>
    edited(await s.entry(s.ada.checkIn()), ({ checkin }) =>
      Object.assign(checkin.meta, { receipt_week: undefined, ...members }),
    ),
  [{ receipt_period: "2026-W41", sunset: "2026-10-28" }, "undecided"],
  [{ bucket: "2026-10-07" }, "violation"],
);

edge(
  "a revocation at the current revision is not flawed",
  "revocation.accepted server",
  async (s, expected, code) => {
    await s.ada.setConsent(true);
    refused(await s.entry(s.ada.setConsent(false, expected)), 400, code);
  },
  [1, "invalid_enabled", "violation: revocation"],
  [1, "invalid_consent", "violation"],
  [1, "enabled_required", "violation"],
  [1, "account_paused", "none"],
  [7, "invalid_request", "none"],
);

edge(
  "a page in an input on a slower clock is no earlier sighting",
  "reads.complete server",
  async (s) => {
    await s.ada.checkIn();
    s.entries.pop();
    s.clock.advance(WEEK);
    const first = await s.entry(s.ada.export(10));
    s.clock.advance(MINUTE);
    const second = await s.entry(s.ada.export(10));
    s.inputs = [[first], [timed(second, startOf(second) - 300 * MINUTE)]];
  },
  ["undecided"],
);

edge(
  "a consent record in whole seconds is still no default",
  "delete.removed server",
  async (s, shown) => {
    s.settings.defects = new Set(["delete-all-keeps-revocation"]);
    await s.ada.setConsent(true);
    replaced(await s.entry(s.ada.setConsent(false)), "effective_time", "2026-10-07T09:30:00Z");
    await s.ada.deleteAll();
    replaced(await s.entry(s.ada.export()), "effective_time", shown);
  },
  ["2026-10-07T09:30:00Z", "violation"],
  ["2026-10-07T09:30:01Z", "warning"],
);

edge(
  "a replay's shifted time may meet its Date by chance",
  "envelope.id-time server",
  async (s, status, showsTimely) => {
    s.options.coverage = undefined;
    const envelope = await s.ada.checkIn();
    if (!showsTimely) s.entries.pop();
    s.clock.advance(WEEK);
    const entry = await s.entry(s.ada.submit(envelope));
    replaced(entry, "received_at", isoTime(startOf(entry))).response.status = status;
  },
  [200, false, "warning"],
  [200, true, "violation"],
  [201, false, "violation"],
);

edge(
  "a Date that runs ahead does not age a record",
  "reads.complete server",
  async (s) => {
    for (const read of ["export", "list"]) {
      await s.ada.checkIn();
      await s.ada[read](10);
    }
    for (const entry of s.entries)
      headed(entry, "response", { date: new Date(startOf(entry) + 2 * MINUTE).toUTCString() });
  },
  ["pass"],
);

edge(
  "a week that was withheld does not show that the recorder keeps counts",
  "aggregate.minimum-cohort server",
  async (s) => {
    s.options.coverage = undefined;
    for (const agent of [s.ada, s.ben, s.cyd]) {
      await agent.setConsent(true);
      await agent.contribute();
      await agent.aggregate();
    }
    replaced(s.entries.at(-1), "participating_agents", 0);
    for (const entry of s.entries)
      if (entry.request.method === "POST") headed(entry, "request", { "x-agent-sig": "***" });
  },
  ["warning"],
);

edge(
  "an aggregate is for the week that was asked for",
  "aggregate.counts server",
  async (s, week) => {
    for (const agent of [s.ada, s.ben, s.cyd]) await agent.setConsent(true);
    for (const agent of [s.ada, s.ben, s.cyd]) await agent.contribute();
    replaced(await s.entry(s.ada.aggregate()), "week_start", week);
  },
  ["2026-10-05", "pass"],
  ["2026-09-28", "warning: another week"],
);

edge(
  "an empty last page shows no empty store, unless it is the first too",
  "reads.own-records server",
  async (s, query) => {
    await s.ada.checkIn();
    s.entries.pop();
    await s.ada.setConsent(true);
    s.clock.advance(MINUTE);
    answered(
      await s.entry(s.ada.send("GET", `/api/me/checkins?${query}`)),
      { items: [], has_more: false, next_after: null },
      200,
    );
    await s.ada.list();
  },
  ["limit=5&after=01", "pass"],
  ["limit=5", "violation: had not stored"],
);

edge(
  "a refusal without the handler's links may be the platform's",
  "revocation.accepted server",
  async (s, change) => {
    await s.ada.setConsent(true);
    change(refused(await s.entry(s.ada.setConsent(false)), 400, "invalid_request"));
  },
  [nothing, "violation"],
  [unlinked, "none"],
);

edge(
  "a masked member in a later page may be the recorder's",
  "record.unaltered server",
  async (s, name, value) => {
    s.options.coverage = undefined;
    await s.ada.checkIn();
    await s.ada.list();
    replaced(await s.entry(s.ada.list()), name, value);
  },
  ["tag_b64url", "dummy", "warning"],
  ["consent_revision", 4, "violation"],
);

edge(
  "a refusal by the gate bears out no flaw",
  "envelope.id-time client",
  async (s, code) => {
    s.options.coverage = undefined;
    const entry = refused(await s.entry(s.ada.checkIn()), 400, code);
    moved(entry, startOf(entry) - 10 * MINUTE);
  },
  ["invalid_id", "violation"],
  ["third_party_intake_disabled", "warning"],
);

edge(
  "a hash in place of a record's id is a sanitiser's",
  "reads.complete server",
  async (s, id) => {
    s.options.coverage = undefined;
    await s.ada.checkIn();
    replaced(await s.entry(s.ada.list()), "id", id);
  },
  ["5e".repeat(32), "undecided: masked values"],
  ["5e".repeat(16), "warning"],
);

const PAGE = "<html><h1>Sorry</h1></html>";

edge(
  "a login in front of the service is no demand for a signature",
  "auth.public-routes server",
  async (s, reply, challenge) =>
    headed(unlinked(answered(await s.entry(s.ada.discovery()), reply, 401)), "response", {
      "www-authenticate": challenge,
    }),
  [{ error: "signature required" }, undefined, "violation"],
  [{ error: "signature required" }, "ag3nt-req", "violation"],
  ["Unauthorized", 'Basic realm="agent staging"', "warning: unproven"],
  [{ message: "Unauthorized" }, "Bearer", "warning: unproven"],
  [PAGE, undefined, "warning: unproven"],
);

edge(
  "a gateway's page may hide an error of the handler",
  "reply.error-shape server",
  async (s, status) => unlinked(answered(await s.entry(s.ada.checkIn()), PAGE, status)),
  [409, "undecided: own page"],
  [429, "none"],
);

edge(
  "a reply that is no JSON may be a gateway's page, or may have broken off behind one",
  "reply.json server",
  async (s, text, change) => change(answered(await s.entry(s.ada.list()), text)),
  [PAGE, nothing, "violation"],
  [PAGE, unlinked, "warning: unproven"],
  ['{"items":[{"a":"}', nothing, "violation"],
  [
    '{"items":[{"a":"}',
    (entry) => headed(entry, "response", { "content-length": undefined }),
    "warning: unproven",
  ],
  ["{'items': []}", (entry) => headed(entry, "response", { "content-length": undefined }), "violation"],
);

edge(
  "a notice of maintenance under status 200 is no deletion, whoever vouches",
  "delete.removed server",
  async (s, change) => {
    const { id } = await s.ada.checkIn();
    const served = await s.entry(s.ada.list());
    change(await s.entry(s.ada.delete(id)));
    answered(await s.entry(s.ada.list()), served.response.content.text);
  },
  [nothing, "violation"],
  [(entry) => unlinked(answered(entry, { status: "maintenance" })), "undecided"],
);
