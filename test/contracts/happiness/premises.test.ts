// What a history proves when nobody vouches for its recorder, and what counts as a pass.
import { gzipSync } from "node:zlib";
import { DAY, isoTime, MINUTE, SECOND, WEEK } from "../../../fixtures/clock.js";
import {
  answered,
  edited,
  headed,
  refused,
  replaced,
  startOf,
  timed,
  undated,
  withoutBody,
} from "../edges.js";
import { replyOf } from "../edits.js";
import { edge, SUNSET } from "./edge.js";

const nothing = () => {};
const unvouched = (s) => (s.options.coverage = undefined);
const emptied = (entry) => edited(entry, ({ items }) => items.pop());

/** The recorder misses this request. */
const unseen = async (s, call) => (await call, s.entries.pop());

edge(
  "a record that comes back with its time of receipt was there all along",
  "reads.complete server",
  async (s, after, query = "?limit=10") => {
    const envelope = await s.ada.checkIn();
    emptied(await s.entry(s.ada.send("GET", `/api/me/checkins${query}`)));
    await after(s, envelope);
    unvouched(s);
  },
  [nothing, "warning: no-gaps"],
  [(s) => s.ada.list(), "violation"],
  [(s) => s.ada.list(), "", "warning"],
  [
    async (s, envelope) => [
      await unseen(s, s.ada.delete(envelope.id)),
      await unseen(s, s.ada.submit(envelope)),
      await s.ada.list(),
    ],
    "warning",
  ],
);

edge(
  "a record from before its deletion needs no vouching, and one that was stored again does",
  "delete.removed server",
  async (s, isStoredAgain, isCreateSeen) => {
    if (!isStoredAgain) s.settings.defects = new Set(["delete-keeps-record"]);
    const envelope = await s.ada.checkIn();
    if (!isCreateSeen) s.entries.pop();
    s.clock.advance(2 * MINUTE);
    await s.ada.delete(envelope.id);
    if (isStoredAgain) await unseen(s, s.ada.submit(envelope));
    await s.ada.list();
    unvouched(s);
  },
  [false, true, "violation"],
  [false, false, "violation"],
  [true, true, "warning: no-gaps"],
);

edge(
  "a swap that counts on from the revision in force had not started over",
  "consent.compare-and-swap server",
  async (s, isRestarted) => {
    s.settings.defects = new Set(["consent-without-cas"]);
    await s.ada.setConsent(true);
    await s.ada.setConsent(false);
    if (isRestarted) {
      await unseen(s, s.ada.deleteAll());
      await unseen(s, s.ada.setConsent(true, 0));
    }
    await s.ada.setConsent(true, 1);
    unvouched(s);
  },
  [false, "violation"],
  [true, "warning: no-gaps"],
);

edge(
  "an export's consent is known by its exact time",
  "consent.revision server",
  async (s, change) => {
    await s.ada.setConsent(true);
    const early = await unseen(s, s.ada.export());
    await s.ada.setConsent(false);
    change(answered(await s.entry(s.ada.export()), replyOf(early)), s);
    unvouched(s);
  },
  [nothing, "violation"],
  [(entry, s) => replaced(entry, "effective_time", isoTime(s.clock.now() - 1)), "warning: no-gaps"],
);

edge(
  "a record's own revision says whether consent was on",
  "projection.consent client",
  async (s, between) => {
    await s.ada.setConsent(true);
    await s.ada.setConsent(false);
    await between(s);
    await s.ada.contribute();
    unvouched(s);
  },
  [nothing, "violation"],
  [(s) => unseen(s, s.ada.setConsent(true)), "warning: no-gaps"],
);

edge(
  "amid races or in a sample, it takes a later sight of the same revocation",
  "projection.consent client",
  async (s, coverage, overlaps, after) => {
    await s.ada.setConsent(true);
    await s.ada.setConsent(false);
    await s.ada.contribute();
    await after(s);
    s.clock.advance(MINUTE);
    const [one, other] = [await s.entry(s.ben.list()), await s.entry(s.ben.export())];
    if (overlaps) timed(one, startOf(one), startOf(other) - startOf(one) + 1);
    s.options.coverage = coverage;
  },
  [undefined, false, nothing, "violation"],
  [undefined, true, nothing, "warning: no-gaps"],
  ["sampled", false, nothing, "warning: no-gaps"],
  [undefined, true, (s) => s.ada.export(), "violation"],
);

edge(
  "durations that are too short may hide an overlap with the write before or after",
  "projection.consent client",
  async (s, before, after) => {
    await s.ada.setConsent(false);
    s.clock.advance(before);
    await s.ada.contribute();
    s.clock.advance(after);
    await s.ada.setConsent(true);
    for (const entry of s.entries) timed(entry, startOf(entry), 1);
    unvouched(s);
  },
  [0, MINUTE, "warning: clock"],
  [MINUTE, 0, "warning: clock"],
  [MINUTE, MINUTE, "violation"],
);

edge(
  "the times in replies show stamps that were made late",
  "delete.removed server",
  async (s, isLate) => {
    if (!isLate) s.settings.defects = new Set(["delete-keeps-record"]);
    const { id } = await s.ada.checkIn();
    if (isLate) await s.ada.list();
    await s.ada.delete(id);
    if (isLate) s.entries.forEach((entry, index) => timed(entry, startOf(entry) + [0, 600, 200][index]));
    else await s.ada.list();
    unvouched(s);
  },
  [false, "violation"],
  [true, "warning: clock"],
);

edge(
  "a refusal bears out an early export only if it is for want of consent",
  "projection.consent client",
  async (s, code) => {
    await s.ada.export();
    refused(await s.entry(s.ada.contribute()), 403, code);
  },
  ["consent_required", "violation"],
  ["refused", "warning: quiet-start"],
);

for (const duty of ["projection.consent client", "record.consent-revision server"]) {
  edge(
    "a later export shows which consent a record met",
    duty,
    async (s, after) => {
      await unseen(s, s.ada.setConsent(true));
      await s.ada.contribute();
      await after(s);
    },
    [nothing, "undecided"],
    [(s) => s.ada.export(), "pass"],
    [async (s) => [await unseen(s, s.ada.setConsent(true)), await s.ada.export()], "undecided"],
  );
}

edge(
  "a reply that reflects an unseen request withdraws the user's word for that caller",
  "reads.complete server",
  async (s, miss) => {
    const { id } = await s.ada.checkIn();
    await s.ada.setConsent(true);
    s.clock.advance(10 * SECOND);
    await miss(s);
    await unseen(s, s.ada.delete(id));
    await s.ada.list();
  },
  [nothing, "violation"],
  [async (s) => [await unseen(s, s.ada.checkIn()), await s.ada.list()], "undecided: missed requests"],
  [
    async (s) => [await unseen(s, s.ada.setConsent(true)), await s.ada.setConsent(false)],
    "undecided: missed",
  ],
  [async (s) => [await s.ben.list(), await unseen(s, s.ben.checkIn()), await s.ben.list()], "violation"],
);

edge(
  "a write that cannot be read may have been the deletion",
  "reads.complete server",
  async (s, spoil) => {
    const { id } = await s.ada.checkIn();
    spoil(await s.entry(s.ada.delete(id)), id);
    await s.ada.list();
  },
  [(entry) => headed(entry, "request", { "x-agent-pub": undefined }), "undecided"],
  [({ request }, id) => (request.url = request.url.replace(id, "REDACTED")), "undecided"],
  [({ request }) => (request.url = request.url.replace("/me/checkins/", "/ledger/")), "undecided"],
  [(entry) => delete entry.request.url, "undecided: cannot be read"],
  [(entry) => refused(headed(entry, "request", { "x-agent-pub": undefined }), 401), "violation"],
);

edge(
  "a check-in that cannot be read may have been any",
  "reads.own-records server",
  async (s) => {
    withoutBody(await s.entry(s.ada.checkIn())).response.content.text = "";
    await s.ada.list();
    s.options.coverage = "complete";
  },
  ["pass"],
);

edge(
  "a store that still holds something was not wiped at the sunset",
  "reads.complete server",
  async (s, records, after = nothing) => {
    for (let count = 0; count < records; count++) await s.ada.checkIn();
    await s.ben.checkIn();
    s.goTo(SUNSET + DAY);
    emptied(await s.entry(s.ada.export()));
    await after(s);
  },
  [1, "warning: may wipe"],
  [2, "violation"],
  [1, (s) => s.ben.list(), "violation"],
  [1, (s) => s.ben.deleteAll(), "violation"],
  [1, async (s) => [undated(await s.entry(s.ben.list())), unvouched(s)], "warning: clock"],
  [1, (s) => s.cyd.list(), "warning"],
  [1, (s) => s.profiled({ graduated: true }), "violation"],
);

edge(
  "a loss shows across two recorders, however far apart their clocks are",
  "reads.complete server",
  async (s, ahead, change) => {
    await s.ada.checkIn();
    s.goTo(s.clock.now() + MINUTE);
    const page = await unseen(s, s.ada.list());
    const stored = s.entries.map((entry) => timed(entry, startOf(entry) + ahead));
    s.inputs = [stored, [change(page)]];
    s.options.coverage = "complete";
  },
  [0, emptied, "violation"],
  [DAY, emptied, "violation"],
  [DAY, (entry) => entry, "pass"],
);

edge(
  "a receipt may list the weeks that were retained when its request began",
  "storage.two-weeks server",
  async (s, late, remove = (ada) => ada.deleteAll()) => {
    s.settings.defects = new Set(["observations-never-expire"]);
    await s.ada.setConsent(true);
    const { id } = await s.ada.contribute();
    s.goTo(Date.parse("2026-10-05T00:00:00Z") + 2 * WEEK + late);
    await remove(s.ada, id, s);
    unvouched(s);
  },
  [-DAY, "pass"],
  [5 * SECOND, "pass"],
  [7 * SECOND, "violation: the week of 2026-10-05"],
  [DAY, (ada, id) => ada.delete(id), "violation"],
  [DAY, (ada) => ada.delete(ada.draft().id), "none"],
);

const stored = async (s) => (await s.ada.checkIn()).id;

for (const [duty, ...cases] of [
  [
    "reads.complete server",
    [async (s) => [await unseen(s, s.ada.checkIn()), await s.ada.export()], "undecided: nothing to compare"],
    [(s) => s.ada.export(), "none"],
    [async (s) => [await stored(s), await s.ada.export()], "pass"],
  ],
  [
    "delete.removed server",
    [async (s) => [await s.ada.delete(s.ada.draft().id), await s.ada.export()], "none"],
    [async (s) => [await s.ada.deleteAll(), await s.ada.export()], "none"],
    [async (s) => [await s.ada.delete(await stored(s))], "none"],
    [async (s) => [await s.ada.delete(await stored(s)), await s.ada.export()], "pass"],
  ],
  [
    "delete.repeatable server",
    [async (s) => s.ada.delete(await stored(s)), "none"],
    [(s) => s.ada.delete(s.ada.draft().id), "pass"],
  ],
  [
    "delete.receipt-keys server",
    [(s) => s.ada.deleteAll(), "none"],
    [async (s) => [await stored(s), await s.ada.deleteAll()], "pass"],
  ],
  [
    "reads.page-size server",
    [async (s) => [await stored(s), await s.ada.list(1)], "none"],
    [async (s) => [await stored(s), await stored(s), await s.ada.list(1)], "pass"],
  ],
  ["record.consent-revision server", [stored, "none"]],
  ["sunset.teardown server", [async (s) => [await stored(s), s.profiled({ graduated: false })], "none"]],
]) {
  edge("a pass needs evidence that could have failed", duty, (s, scene) => scene(s), ...cases);
}

edge(
  "two like reads of discovery are two exchanges if a signed request lies between, and was recorded once",
  "intake.open server",
  async (s, copies) => {
    s.settings.defects = new Set(["intake-stuck-closed"]);
    await s.ada.discovery();
    const create = await s.entry(s.ada.checkIn());
    for (let count = 0; count < copies; count++)
      s.entries.push(timed(structuredClone(create), startOf(create) + 50));
    await s.ada.discovery();
    unvouched(s);
  },
  [0, "violation"],
  [1, "warning: distinct"],
);

edge(
  "a refusal bears out a bad signature on a body that no length confirms",
  "auth.signature client",
  async (s, status) => {
    await s.ada.checkIn();
    const entry = await s.entry(s.ada.checkIn());
    const { request } = headed(entry, "request", { "content-length": undefined });
    request.bodySize = -1;
    request.postData.text = request.postData.text.replace(/"id":"0/, '"id":"1');
    refused(entry, status, "bad_signature");
    unvouched(s);
  },
  [401, "violation"],
  [503, "undecided"],
);

edge(
  "a word in the place of a consent's time may be a sanitiser's",
  "consent.reply server",
  async (s, time) => {
    replaced(await s.entry(s.ada.setConsent(true)), "effective_time", time);
    await s.ada.list();
    unvouched(s);
  },
  ["TIMESTAMP", "warning: bytes"],
  ["<timestamp>", "undecided: masked"],
);

edge(
  "a page in answer to a create shows a recorder that pairs replies wrongly",
  "reads.own-records server",
  async (s, isShifted) => {
    const create = await s.entry(s.ben.checkIn());
    const page = await s.entry(s.ben.list());
    edited(answered(await s.entry(s.ada.list()), replyOf(page)), (body) => (body.note = 1));
    if (isShifted) answered(create, replyOf(page), 200);
    unvouched(s);
  },
  [false, "violation"],
  [true, "undecided"],
);

edge(
  "an error in another's words takes one in the contract's beside it",
  "reply.error-shape server",
  async (s, body) => {
    await s.ada.checkIn();
    answered(await s.entry(s.ada.checkIn()), body, 400);
    unvouched(s);
  },
  [{ message: "No." }, "violation"],
  [{ error: { code: "no", message: "No." } }, "violation"],
  [{ error: { code: "ERR_BAD_REQUEST", message: "Request failed" } }, "warning: contrast"],
  [{ status: 400, data: { error: { code: "no", message: "No.", retryable: false } } }, "warning: contrast"],
  [{ title: "Bad Request", status: 400 }, "warning: contrast"],
);

edge(
  "a lone repeat with a Date of its own is no copy, unless the two overlap",
  "auth.replay-refused server",
  async (s, duration) => {
    s.settings.defects = new Set(["nonce-unchecked"]);
    await s.ada.checkIn();
    const request = s.ada.sign("GET", "/api/me/checkins");
    const [first, second] = [await s.entry(s.ada.deliver(request)), await s.entry(s.ada.deliver(request))];
    const start = Math.ceil(startOf(second) / SECOND) * SECOND + 950;
    headed(timed(first, start, duration), "response", { date: new Date(start).toUTCString() });
    headed(timed(second, start + 980, 100), "response", { date: new Date(start + 1080).toUTCString() });
    unvouched(s);
  },
  [40, "violation"],
  [990, "warning: distinct"],
);

edge(
  "a request with as many headers as any may have lost its last",
  "auth.required client",
  async (s, others) => {
    await s.ada.list();
    headed(await s.entry(s.ada.list()), "request", { "x-agent-sig": undefined, ...others });
    unvouched(s);
  },
  [{}, "violation"],
  [{ "x-trace": "1" }, "warning: bytes"],
);

edge(
  "an error without a length may have been unwrapped",
  "reply.error-shape server",
  async (s, more) => {
    await s.ada.checkIn();
    const error = { code: "refused", message: "No.", retryable: false };
    headed(answered(await s.entry(s.ada.list()), error, 429), "response", more);
    unvouched(s);
  },
  [{}, "violation"],
  [{ "content-length": undefined }, "warning: contrast"],
);

edge(
  "a decompressed error is measured by compressing it again",
  "reply.error-shape server",
  async (s, more) => {
    await s.ada.checkIn();
    const entry = answered(await s.entry(s.ada.list()), { code: "refused", message: "No." }, 429);
    const length = gzipSync(entry.response.content.text).length + more;
    headed(entry, "response", { "content-encoding": "gzip", "content-length": `${length}` });
    unvouched(s);
  },
  [0, "violation"],
  [8, "warning: contrast"],
);
