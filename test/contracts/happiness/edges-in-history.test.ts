// What a capture proves about records, consent and aggregates, and what something unseen could explain.
import { MINUTE, WEEK } from "../../../fixtures/clock.js";
import {
  answered,
  edited,
  endOf,
  headed,
  refused,
  replaced,
  startOf,
  timed,
  unanswered,
  withoutBody,
} from "../edges.js";
import { replyOf } from "../edits.js";
import { edge } from "./edge.js";

const nothing = () => {};
const unsigned = (entry) => headed(entry, "request", { "x-agent-pub": undefined, "x-agent-sig": undefined });
const complete = (s) => (s.options.coverage = "complete");

edge(
  "a second sight differs in any of its metadata",
  "record.unaltered server",
  async (s, name, value) => [await s.ada.checkIn(), replaced(await s.entry(s.ada.list()), name, value)],
  ["consent_revision", 7, "violation: consent revision"],
  ["digest", "ab".repeat(32), "violation: digest"],
  ["digest", undefined, "pass"],
);

edge(
  "an id returns only if it was stored, deleted and stored again",
  "advisory.deleted-id-returns server",
  async (s, change) => {
    const envelope = await s.ada.checkIn();
    await s.ada.delete(envelope.id);
    await s.ada.submit(envelope);
    change(...s.entries);
  },
  [nothing, "advisory"],
  [(first) => refused(first, 400), "none"],
  [(first, deletion) => unanswered(deletion), "none"],
  [(first, deletion, again) => refused(again, 400), "none"],
);

edge(
  "a projection is part of the content",
  "create.conflict server",
  async (s, between = nothing) => {
    await s.ada.setConsent(true);
    const envelope = await s.ada.contribute();
    const other = { ...envelope, projection: null };
    await between(s, other);
    answered(await s.entry(s.ada.submit(other)), replyOf(s.entries[1]), 200);
  },
  ["violation: Other content"],
  [(s, other) => s.loseReply(() => s.ada.submit(other)), "undecided"],
);

edge(
  "a conflict needs a record",
  "create.conflict server",
  async (s, coverage) => [
    refused(await s.entry(s.ada.checkIn()), 409, "idempotency_conflict"),
    (s.options.coverage = coverage),
  ],
  ["complete", "violation: holds no record"],
  [undefined, "none"],
);

edge(
  "another's id explains a conflict only if the caller surely holds none",
  "create.id-per-caller server",
  async (s, before) => {
    const { id } = await s.ben.checkIn();
    await before(s, id);
    refused(await s.entry(s.ada.checkIn({ id })), 409, "idempotency_conflict");
    complete(s);
  },
  [nothing, "violation"],
  [(s, id) => s.loseReply(() => s.ada.checkIn({ id })), "none"],
);

edge(
  "a replay keeps its projection after a revocation",
  "projection.consent client",
  async (s, isListed, change) => {
    await s.ada.setConsent(true);
    const envelope = await s.ada.contribute();
    s.entries.pop();
    s.clock.advance(MINUTE);
    await s.ada.setConsent(false);
    if (isListed) await s.ada.list();
    await change(await s.entry(s.ada.submit(envelope)), s, envelope);
  },
  [false, nothing, "none"],
  [true, unanswered, "none"],
  [
    true,
    async (entry, s, { id }) =>
      timed(unanswered(await s.entry(s.ada.delete(id))), startOf(entry) - 100) && unanswered(entry),
    "none",
  ],
  [false, unanswered, "violation"],
);

edge(
  "an opt-in that overlaps a check-in may have come first",
  "projection.consent client",
  async (s, after) => {
    await s.ada.export();
    s.clock.advance(MINUTE);
    const create = await s.entry(s.ada.contribute());
    timed(await s.entry(s.ada.setConsent(true)), endOf(create) + after);
    complete(s);
  },
  [0, "pass"],
  [1, "violation"],
);

edge(
  "a cursor is strange only among pages that are all in view",
  "reads.query client",
  async (s, change) => {
    await s.ada.list();
    await s.ada.send("GET", `/api/me/checkins?after=${s.ada.draft().id}`);
    change(s);
  },
  [complete, "warning: had not given"],
  [nothing, "none"],
  [(s) => [complete(s), unanswered(s.entries[0])], "none"],
);

edge(
  "a receipt names no other caller's key",
  "delete.receipt-keys server",
  async (s) =>
    replaced(await s.entry(s.ada.deleteAll()), "observed_keys", [`consent/${s.ben.identity.address}`]),
  ["violation: another caller's key"],
);

edge(
  "only a write to the same record settles what an early page shows",
  "reads.complete server",
  async (s, before) => {
    const envelope = await s.ada.checkIn();
    s.entries.pop();
    await before(s, envelope);
    await s.ada.list();
    edited(await s.entry(s.ada.list()), ({ items }) =>
      items.splice(
        items.findIndex((each) => each.envelope.id === envelope.id),
        1,
      ),
    );
  },
  [nothing, "warning"],
  [(s, envelope) => s.ada.submit(envelope), "violation"],
  [(s) => s.ada.checkIn(), "warning"],
  [(s) => s.ada.delete(s.ada.draft().id), "warning"],
  [async (s, envelope) => refused(await s.entry(s.ada.submit(envelope)), 429), "warning"],
  [
    async (s) => [
      answered(await s.entry(s.ada.delete("other")), {}, 200),
      (s.entries[0].request.url = s.entries[0].request.url.replace("checkins/other", "data")),
    ],
    "violation",
  ],
);

edge(
  "only a revocation that finds nothing to change may keep its revision",
  "consent.reply server",
  async (s, was, enabled, shown, revision) => {
    await s.ada.setConsent(was);
    edited(await s.entry(s.ada.setConsent(enabled)), (body) =>
      Object.assign(body, { enabled: shown, revision }),
    );
  },
  [false, false, false, 1, "pass"],
  [true, false, false, 1, "violation: did not raise"],
  [false, true, false, 1, "violation: did not raise"],
  [false, false, true, 1, "violation: did not raise"],
  [false, false, false, 0, "violation: did not raise"],
);

edge(
  "two winners prove something only within one recording",
  "consent.compare-and-swap server",
  async (s, isSplit) => {
    s.settings.defects = new Set(["consent-without-cas"]);
    const first = await s.entry(s.ada.setConsent(true));
    const second = timed(await s.entry(s.ada.setConsent(true, 0)), startOf(first) + 1);
    complete(s);
    if (isSplit) s.inputs = [[first], [second]];
  },
  [false, "violation: both won"],
  [true, "none"],
);

edge(
  "a lost swap may be called contention",
  "reply.contention server",
  async (s, call, status) => refused(await s.entry(call(s.ada)), status, "contention"),
  [(ada) => ada.setConsent(true), 409, "none"],
  [(ada) => ada.setConsent(true), 400, "violation"],
  [(ada) => ada.checkIn(), 409, "violation"],
);

edge(
  "a week below the cohort is no error",
  "aggregate.unpublished server",
  async (s, call) => refused(await s.entry(call(s.ada)), 404, "minimum_cohort_not_met"),
  [(ada) => ada.aggregate(), "violation"],
  [(ada) => ada.list(), "none"],
);

/** Four agents contribute, the first two as blocked, and a reading gives each of these counts. */
async function recounted(s, readings, change = nothing) {
  for (const [index, name] of ["ada", "ben", "cyd", "dee"].entries()) {
    await s.agent(name).setConsent(true);
    await s.agent(name).contribute({ blocked: index < 2 });
  }
  await change(s);
  for (const [agents, agents_blocked] of readings)
    edited(await s.entry(s.ada.aggregate()), (body) =>
      Object.assign(body, {
        participating_agents: agents,
        total_contributed_checkins: agents,
        agents_blocked,
      }),
    );
  complete(s);
}

edge(
  "one unknown owner must explain every reading",
  "aggregate.recount server",
  recounted,
  [[[3, 1]], "pass"],
  [[[3, 2]], "pass"],
  [[[3, 0]], "violation"],
  [
    [
      [3, 1],
      [3, 2],
    ],
    "violation",
  ],
  [
    [
      [4, 2],
      [3, 2],
    ],
    "violation",
  ],
  [[[3, 1]], (s) => s.profiled({ owner: s.ada.identity.address }), "pass"],
  [[[3, 1]], (s) => s.profiled({ owner: s.cyd.identity.address }), "violation"],
);

edge(
  "a write by an unknown caller spoils the recount, unless it was refused",
  "aggregate.recount server",
  recounted,
  [[[9, 0]], async (s) => unsigned(await s.entry(s.ada.checkIn())), "undecided"],
  [[[9, 0]], async (s) => refused(unsigned(await s.entry(s.ada.checkIn())), 400), "violation"],
);

edge(
  "each unread check-in may add one",
  "aggregate.recount server",
  async (s, total) => {
    await recounted(s, [[4, 2]], async () => {
      for (const agent of [s.ada, s.ada]) unanswered(withoutBody(await s.entry(agent.contribute())));
    });
    replaced(s.entries.at(-1), "total_contributed_checkins", total);
  },
  [6, "pass"],
  [7, "violation"],
);

edge(
  "each signal counts the agents who gave it",
  "aggregate.recount server",
  async (s, fields, name, count) => {
    await recounted(s, [[4, 2]], () => s.ada.contribute(fields));
    edited(s.entries.at(-1), (body) => Object.assign(body, { total_contributed_checkins: 5, [name]: count }));
  },
  ...[
    [{ runway_pressure: "urgent" }, "agents_urgent_runway"],
    [{ rework_count: 5 }, "agents_repeated_rework"],
  ].flatMap((signal) => [
    [...signal, 1, "pass"],
    [...signal, 2, "violation"],
  ]),
);

edge(
  "an agent who withdrew consent or deleted all no longer counts",
  "aggregate.recount server",
  (s, leave, agents) => recounted(s, [[agents, 2]], () => leave(s.agent("dee"))),
  ...[(dee) => dee.setConsent(false), (dee) => dee.deleteAll()].flatMap((leave) => [
    [leave, 3, "pass"],
    [leave, 4, "violation"],
  ]),
);

edge(
  "last week's check-ins do not count in this one",
  "aggregate.recount server",
  (s, agents) =>
    recounted(s, [[agents, 0]], async () => {
      s.clock.advance(WEEK);
      for (const agent of [s.ada, s.ben, s.cyd]) await agent.contribute();
    }),
  [3, "pass"],
  [4, "violation"],
);

edge(
  "the one key that was given should open a bare envelope",
  "checkin.opens client",
  (s, ...names) => {
    s.inputs = [s.ada.seal(s.ada.draft(), { aad: Buffer.from("unheard of") })];
    s.options.keys = { seeds: names.map((name) => s[name].identity.seed.toString("base64")) };
  },
  ["ada", "undecided: names no caller"],
  ["ada", "ben", "undecided: key"],
);

edge(
  "a seed is found in feedback under JSON's escapes too",
  "feedback.no-secrets client",
  (s) => {
    const escaped = [...s.ada.identity.seed.toString("hex")].map(
      (digit) => `\\u00${digit.charCodeAt(0).toString(16)}`,
    );
    return s.ada.send("POST", "/api/feedback", {
      origin: "https://fullyagentnativeapps.com",
      body: `{"body":"${escaped.join("")}"}`,
    });
  },
  ["violation: own seed"],
);

edge(
  "a health read counts if it began no later than the write",
  "client.example client",
  async (s, after, status = 200) => {
    s.profiled({ client: "example" });
    await s.ada.discovery();
    await s.ada.export();
    const health = await s.entry(s.ada.send("GET", "/api/health"));
    const { id } = await s.ada.checkIn();
    timed(health, startOf(s.entries.at(-1)) + after).response.status = status;
    await s.ada.export();
    await s.ada.delete(id);
  },
  [0, "pass"],
  [1, "violation: without a signed health read"],
  [0, 400, "violation: had failed"],
);

edge(
  "a page's cursor and flag go by a few names only",
  "reads.complete server",
  async (s, members) => {
    await s.ada.checkIn();
    answered(await s.entry(s.ada.list()), { items: [], ...members });
  },
  [{ hasMore: false }, "violation"],
  [{ more_recent: false }, "none"],
  [{ next_after: null, next: "a" }, "violation"],
  [{ next: null }, "violation"],
  [{ up_next: null }, "none"],
);

async function recordedAs(s, meta) {
  await s.ada.setConsent(true);
  edited(await s.entry(s.ada.contribute()), ({ checkin }) => Object.assign(checkin.meta, meta));
  complete(s);
}

edge(
  "the revision goes by a few names only",
  "record.consent-revision server",
  (s, members) => recordedAs(s, { consent_revision: undefined, ...members }),
  [{ consent_ver: 7 }, "violation"],
  [{ consent: { rev: 7 } }, "violation"],
  [{ consent: { prev: 7, revoked: 7 } }, "undecided"],
);

edge(
  "of two dates, the week's is the one named for it",
  "record.week server",
  (s, members) => recordedAs(s, { receipt_week: undefined, ...members }),
  [{ last_week: "2026-09-28", utcWeek: "2026-10-05" }, "pass"],
);

edge(
  "of two addresses, neither is taken for the caller's",
  "reads.own-records server",
  async (s) => {
    await s.ada.checkIn();
    const others = { caller: undefined, owner: s.owner.identity.address, agent: s.ada.identity.address };
    edited(await s.entry(s.ada.list()), ({ items }) => Object.assign(items[0].meta, others));
  },
  ["none"],
);

edge(
  "a profile's pointer says where a count is",
  "aggregate.minimum-cohort server",
  async (s, participants) => {
    answered(await s.entry(s.ada.aggregate()), { published: true, a: 2, b: 9 });
    s.profiled({ pointers: { participants } });
  },
  ["/a", "violation"],
  ["/b", "pass"],
);

edge(
  "a list without addresses is the preview list only by its name",
  "preview.list server",
  async (s, name) => answered(await s.entry(s.ada.discovery()), { preview: { [name]: ["not an address"] } }),
  ["allow", "violation"],
  ["allowed_methods", "warning"],
);

edge(
  "only a browser's few headers excuse a missing link",
  "reply.link server",
  async (s, name) => ((await s.entry(s.ada.aggregate())).response.headers = [{ name, value: "a" }]),
  ["expires", "undecided"],
  ["x-expires", "violation"],
  ["expires-in", "violation"],
);

edge(
  "of all refusals, only a conflict shows that the nonce was spent",
  "auth.replay-refused server",
  async (s, status) => {
    s.settings.defects = new Set(["nonce-unchecked"]);
    const request = s.ada.sign("GET", "/api/me/export");
    refused(await s.entry(s.ada.deliver(request)), status);
    await s.ada.deliver(request);
  },
  [409, "violation"],
  [400, "none"],
  [429, "none"],
  [503, "none"],
);

edge(
  "a page that is retried under a masked cursor does not seem to lead to itself",
  "reads.complete server",
  async (s, defects) => {
    s.settings.defects = new Set(defects);
    s.options.coverage = "callers";
    for (let count = 0; count < 3; count++) await s.ada.checkIn();
    const first = await s.entry(s.ada.send("GET", "/api/me/checkins?limit=1"));
    const next = `/api/me/checkins?limit=1&after=${replyOf(first).next_after}`;
    const later = [await s.entry(s.ada.send("GET", next)), await s.entry(s.ada.send("GET", next))];
    for (const entry of later) replaced(entry, "next_after", replyOf(first).next_after);
  },
  [[], "none"],
  [["cursor-inclusive"], "violation: never ends"],
);

edge(
  "consent is off once a failed delete-all has deleted something",
  "delete.partial server",
  async (s, records, staysOn, between) => {
    await s.ada.setConsent(true);
    const ids = [];
    for (let count = 0; count < records; count++) ids.push((await s.ada.checkIn()).id);
    s.mishapOnce("deleteInterrupted");
    const wipe = await s.entry(s.ada.deleteAll());
    await between?.(s, wipe, ids);
    const { length } = s.entries;
    await s.ada.export(2);
    if (staysOn) s.entries.slice(length).forEach((page) => replaced(page, "enabled", true));
  },
  [4, false, undefined, "pass"],
  [4, true, undefined, "violation: Consent was still on"],
  [6, true, undefined, "violation: Consent was still on"],
  // Nothing went, so the revocation may be what failed.
  [1, true, undefined, "pass"],
  [4, false, (s) => s.ada.setConsent(true), "pass"],
  [
    2,
    true,
    async (s, wipe, ids) => {
      const deletion = await s.entry(s.ada.send("DELETE", `/api/me/checkins/${ids[1]}`));
      timed(wipe, startOf(wipe), endOf(deletion) - startOf(wipe));
    },
    "pass",
  ],
);

edge(
  "a record that was made with a projection has a revision",
  "record.consent-revision server",
  async (s, isOn, rename) => {
    await s.ada.setConsent(true);
    const create = await s.entry(s.ada.contribute());
    if (!isOn) s.entries.shift();
    edited(create, ({ checkin: { meta } }) => {
      if (rename) meta[rename] = meta.consent_revision;
      delete meta.consent_revision;
    });
  },
  [true, undefined, "violation: has no consent revision"],
  [true, "epoch", "undecided"],
  [true, "consentRev", "pass"],
  // Without consent the projection is dropped, and no revision applies.
  [false, undefined, "none"],
);
