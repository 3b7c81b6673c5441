// Replies and requests at the edge of what a clause takes.
import { bech32, bech32m } from "@scure/base";
import { APEX } from "../../../fixtures/happiness/contract.js";
import { CUSTOM_DOMAIN } from "../../../fixtures/happiness/stage.js";
import { checkinAad } from "../../../verifier/contracts/happiness/constructions/checkin-cipher.js";
import { makeUlid } from "../../../verifier/contracts/happiness/constructions/ulid.js";
import { answered, edited, headed, refused, replaced, withoutBody } from "../edges.js";
import { replyOf } from "../edits.js";
import { edge, unlinked } from "./edge.js";

const REPORT = { kind: "bug", subject: "Paging", body: "It skips a record." };
const DISCOVERY = "/.well-known/agenthappiness.json";
const STAGING = "http://localhost:8080";
const moved = (entry, origin) => (entry.request.url = entry.request.url.replace(/^https:\/\/[^/]*/, origin));

/** The reply to one call gets more members, or is replaced. */
const adding = (call) => async (s, members) =>
  edited(await s.entry(call(s)), (body) => Object.assign(body, members));
const answering = (call) => async (s, body, status) => answered(await s.entry(call(s)), body, status);

edge(
  "a guessed path is the public route only if the service names or serves it",
  "auth.public-routes server",
  async (s, routes, served) => {
    edited(await s.entry(s.ada.discovery()), (body) => (body.routes = routes));
    await s.ada.read(served);
    refused(await s.entry(s.ada.read("/api/health")), 401);
  },
  [{ health: "https://a.example/api/health" }, "/api/privacy", "violation"],
  [{ health: "/health" }, "/api/privacy", "warning"],
  [{}, "/api/health", "violation"],
);

edge(
  "a lone surrogate is no text",
  "checkin.fields client",
  async (s, self_assessment) => [await s.ada.checkIn({ self_assessment }), s.keyed()],
  ["\ud83d", "warning: lone surrogate"],
  ["\ud83d\ude00", "pass"],
);

edge(
  "a known mistake that opens an envelope shows the key to be right",
  "checkin.opens client",
  async (s, aad, isSeed) => {
    const { address, checkinKey } = s.ada.identity;
    await s.ada.checkIn({}, { aad: Buffer.from(aad) });
    s.options.keys = isSeed
      ? { seeds: s.seeds }
      : { checkin_keys: { [address]: checkinKey.toString("base64") } };
  },
  ["", false, "violation"],
  ["unheard of", false, "undecided: wrong key"],
  ["unheard of", true, "violation"],
);

edge(
  "the sizes of lawful check-ins",
  "checkin.ciphertext-size client",
  (s, size) => s.ada.checkIn({}, { plaintext: "a".repeat(size) }),
  ...[174, 183, 195, 1884].map((size) => [size, "pass"]),
  ...[173, 184, 194, 1885].map((size) => [size, "warning"]),
);

edge(
  "a check-in's text is found in any later request",
  "secrecy.plaintext client",
  async (s, note) => {
    await s.ada.checkIn();
    await s.ada.send("GET", `/api/me/export?note=${encodeURIComponent(note ?? [...s.ada.assessments][0])}`);
    s.keyed();
  },
  [undefined, "violation: holds the text"],
  ["something else", "pass"],
);

edge(
  "a raw field is found however it is wrapped, unless it is null",
  "secrecy.plaintext client",
  (s, member) => s.ada.send("POST", "/api/checkins", { body: `{${member}}` }),
  ['"rework_count":1,"rework_count":null', "violation"],
  ['"rework_count"  :  1,', "violation"],
  ['"note":"{\\"rework_count\\":1}"', "violation"],
  ['"rework_count":null', "pass"],
  ['"rework_count": null', "pass"],
);

edge(
  "a repeated member is suspect",
  "envelope.shape client",
  (s) =>
    s.ada.send("POST", "/api/checkins", {
      body: JSON.stringify(s.ada.seal(s.ada.draft())).replace("{", '{"v":0,'),
    }),
  ["warning: a repeated member"],
);

async function droppingProjection(s, projection, status = 201) {
  const envelope = s.ada.seal(s.ada.draft(), { project: true });
  const { body } = await s.ada.submit({ ...envelope, projection: null });
  s.entries.pop();
  answered(
    await s.entry(s.ada.submit({ ...envelope, projection: { ...envelope.projection, ...projection } })),
    body,
    status,
  );
}

edge(
  "a malformed projection that was dropped unread did no harm",
  "projection.shape server",
  droppingProjection,
  [{ blocked: "yes" }, "warning"],
);

edge(
  "a digest may omit a projection only if the record may be older than the consent",
  "record.digest server",
  async (s, status, coverage) => {
    await s.ada.setConsent(true);
    await droppingProjection(s, {}, status);
    s.options.coverage = coverage;
  },
  [201, "callers", "violation"],
  [200, undefined, "undecided"],
  [200, "complete", "violation"],
);

edge(
  "a second fault in the request makes either error right",
  "create.conflict server",
  async (s, consents) => {
    await s.ada.setConsent(consents);
    const { id } = await s.ada.checkIn();
    refused(await s.entry(s.ada.contribute({ id })), 400);
  },
  [true, "violation: wrong error"],
  [false, "undecided"],
);

edge(
  "only the handler's own refusal shows that another caller holds an id",
  "delete.repeatable server",
  async (s, answer) => answer(await s.entry(s.ben.delete((await s.ada.checkIn()).id))),
  [(entry) => refused(entry, 403), "violation: reveals"],
  [(entry) => unlinked(refused(entry, 403)), "warning"],
  [(entry) => unlinked(refused(entry, 404)), "violation"],
  [(entry) => answered(entry, {}, 403), "none"],
);

edge(
  "a record without a caller is another's only if that one was seen to create it",
  "reads.own-records server",
  async (s, change) => {
    const envelope = await s.ada.checkIn();
    const page = replyOf(replaced(await s.entry(s.ada.list()), "caller", undefined));
    await change(s, envelope);
    answered(await s.entry(s.ben.list()), page);
  },
  [() => {}, "violation: another caller's"],
  [(s) => s.ben.checkIn(), "violation"],
  [(s) => (s.entries[0].response.status = 200), "clear"],
  [async (s) => [await s.ben.checkIn(), withoutBody(await s.entry(s.ben.checkIn()))], "clear"],
);

edge(
  "a limit is digits alone",
  "reads.query client",
  (s, limit) => s.ada.send("GET", `/api/me/checkins?limit=${limit}`),
  ["5", "pass"],
  ["%205", "violation"],
  ["5.0", "violation"],
);

edge(
  "a copy of the projection beside the envelope is as bad",
  "record.redacted server",
  adding((s) => s.ada.checkIn()),
  [{ summary: { rework_band: "once" } }, "violation: still holds"],
);

edge(
  "padding alters no byte",
  "record.unaltered server",
  async (s) => {
    const { tag_b64url } = await s.ada.checkIn();
    replaced(s.entries[0], "tag_b64url", `${tag_b64url}==`);
    await s.ada.list();
  },
  ["pass"],
);

edge(
  "a receipt may list keys that it did not find live",
  "delete.receipt-keys server",
  async (s, listing) => {
    const { id } = s.ada.draft();
    const key = `checkins/${s.ada.identity.address}/${id}`;
    edited(await s.entry(s.ada.delete(id)), ({ deletion }) => Object.assign(deletion, listing(key)));
    s.options.coverage = "complete";
  },
  [(key) => ({ observed_keys: [{ key, outcome: "deleted" }] }), "violation: not live"],
  [(key) => ({ observed_keys: [{ key, outcome: "absent" }] }), "pass"],
  [(key) => ({ observed_keys: [{ key, outcome: ["absent"] }] }), "undecided"],
);

edge(
  "a completion time may be spelt in any way",
  "delete.receipt server",
  async (s, time) =>
    edited(await s.entry(s.ada.delete(s.ada.draft().id)), ({ deletion }) => (deletion.completed_time = time)),
  ["2026-10-17 03:50:18.206000+00:00", "pass"],
  ["2026-10-17 03:50:18", "undecided"],
  ["10/17/26 3:50 AM", "undecided"],
  ["/Date(1792209018206)/", "undecided"],
  ["just now", "violation: no completion time"],
  ["before the sunset of 2026", "violation: no completion time"],
);

edge(
  "a reply of {} among others may be a logger's filler",
  "discovery.feedback server",
  async (s, coverage) => {
    await s.ada.checkIn();
    answered(await s.entry(s.ada.discovery()), {});
    s.options.coverage = coverage;
  },
  [undefined, "warning"],
  ["callers", "violation"],
);

edge(
  "a key that remained or was absent was not deleted",
  "delete.receipt-keys server",
  async (s, name) => {
    const entry = await s.entry(s.ada.delete((await s.ada.checkIn()).id));
    edited(entry, ({ deletion }) =>
      Object.assign(deletion, { observed_keys: [] }, { [name]: deletion.observed_keys }),
    );
  },
  ["removed", "pass"],
  ["remaining", "violation: leaves out"],
  ["absent", "violation: leaves out"],
);

edge(
  "a claim of erasure is told from its denial",
  "delete.claims server",
  adding((s) => s.ada.deleteAll()),
  [{ backups_erased: true }, "warning"],
  [{ note: "Backups go within 30 days." }, "warning"],
  ...[
    "Backups go within reason.",
    "No backup is erased.",
    "Erasure excludes backups.",
    "Erasure, excluding backups.",
    "backups_erased",
  ].map((note) => [{ note }, "pass"]),
);

edge(
  "a number may be the revision or the time, and a list or an address may not",
  "consent.reply server",
  answering((s) => s.ada.setConsent(true)),
  [{ list: [] }, 200, "violation: no revision"],
  [{ revision: 1, caller: "agnt12345x" }, 200, "violation: no effective time"],
  [{ revision: 1, at: "week 2026" }, 200, "undecided"],
  [{ revision: "1st", enabled: true }, 200, "violation: no revision"],
  [{ revision: " 1", enabled: true }, 200, "violation: no revision"],
  [{ revision: "1 ", enabled: true }, 200, "violation: no revision"],
);

edge(
  "the caveat may be worded in several ways",
  "consent.caveat server",
  answering((s) => s.ada.setConsent(true)),
  [{ note: "Old copies stay." }, 200, "pass"],
  [{ note: "Mind the copier." }, 200, "warning"],
);

edge(
  "a week below the cohort is a plain 200",
  "aggregate.unpublished server",
  async (s, status) => ((await s.entry(s.ada.aggregate())).response.status = status),
  [200, "pass"],
  [202, "violation: not answered with 200"],
);

edge(
  "the time measured through is no check-in's",
  "aggregate.content server",
  adding((s) => s.ada.aggregate()),
  [{ checkinsAsOf: "2026-10-07T09:30:00Z" }, "pass"],
  [{ lastCheckin: "2026-10-07T09:30:00Z" }, "violation: time of a check-in"],
);

edge(
  "only a test deployment may name its own feedback origin",
  "discovery.feedback server",
  async (s, origin) => {
    const entry = replaced(await s.entry(s.ada.discovery()), "origin", "http://localhost:9");
    if (origin) moved(entry, origin);
  },
  [undefined, "violation: the origin"],
  [STAGING, "pass"],
);

edge(
  "a long link is no digest",
  "discovery.client-files server",
  answering((s) => s.ada.discovery()),
  [{ link: `http://a.example/${"a".repeat(43)}`, list: [["a".repeat(20)]] }, 200, "violation: no SHA-256"],
);

edge(
  "a release's digest is not that of the file beside it",
  "discovery.client-files server",
  async (s, change) =>
    edited(await s.entry(s.ada.discovery()), (body) => (body.downloads = change(body.downloads))),
  [(files) => files.map((file) => ({ ...file, the_release: "ab".repeat(32) })), "pass"],
  [(files) => Object.fromEntries(files.map(({ path, sha256 }) => [`/build${path}`, sha256])), "pass"],
);

edge(
  "a file that a logger parsed has lost its digest",
  "discovery.client-files server",
  async (s, change) => {
    await s.ada.discovery();
    const { content } = (await s.entry(s.ada.read("/downloads/package.json"))).response;
    content.text = change(content.text);
  },
  [(text) => text, "pass"],
  [(text) => JSON.parse(text), "undecided"],
  [(text) => text.replace("0.0.0", "0.0.1"), "violation"],
);

edge(
  "a list of maintainers is no preview list",
  "preview.list server",
  async (s, name) => answered(await s.entry(s.ada.discovery()), { [name]: [s.ada.identity.address] }),
  ["maintainers", "none"],
  ["guests", "pass"],
);

edge(
  "one discovery that names the domain is enough",
  "auth.handler-origin client",
  async (s, ...origins) => {
    for (const origin of origins)
      replaced(await s.entry(s.ada.discovery(CUSTOM_DOMAIN)), "signed_handler_origin", origin);
    await s.ada.send("GET", "/api/me/export", { origin: CUSTOM_DOMAIN });
    s.options.origins = [`happiness=${CUSTOM_DOMAIN}`];
  },
  [APEX, `${CUSTOM_DOMAIN}/`, "pass"],
  [APEX, "warning"],
);

edge(
  "a look-alike origin is outside FANA",
  "client.transport client",
  async (s, client, origin) => [
    moved(await s.entry(s.ada.export()), origin),
    s.profiled({ client }),
    (s.options.origins = [`happiness=${origin}`]),
  ],
  ["reference", "https://other.fullyagentnativeapps.com", "pass"],
  ["reference", "https://fullyagentnativeapps.com.example", "violation"],
  ["other", "https://fullyagentnativeapps.com.example", "none"],
);

async function toTenant(s, answer, origin) {
  const entry = await s.entry(s.ada.send("POST", "/api/feedback", { body: REPORT }));
  answer(entry);
  if (origin) moved(entry, origin);
}
const saying = (message) => (entry) =>
  replaced(answered(entry, { error: replyOf(entry).error }), "message", message);

edge(
  "the tenant's refusal points to the apex and to discovery",
  "feedback.origin server",
  toTenant,
  [saying(`${APEX} ${DISCOVERY}`), undefined, "pass"],
  [saying(`/api/feedback ${DISCOVERY}`), undefined, "warning"],
  [saying(APEX), undefined, "warning"],
  [(entry) => unlinked(saying(APEX)(entry)), undefined, "violation"],
  [saying(`/api/feedback ${DISCOVERY}`), STAGING, "pass"],
  [saying(DISCOVERY), STAGING, "warning"],
  [(entry) => unlinked(answered(entry, "", 300)), undefined, "violation"],
  [(entry) => unlinked(answered(entry, "Bad request", 400)), undefined, "undecided"],
);

edge(
  "the state may stand beside the report",
  "feedback.receipt server",
  answering((s) => s.ada.sendFeedback(REPORT)),
  [{ report: { id: 7, status_url: "/7" }, state: "received", lifecycle_revision: 1 }, 201, "pass"],
);

edge(
  "a stranger is proven one only if owner and maintainers are both named",
  "feedback.access server",
  async (s, roles) => {
    s.settings.defects = new Set(["feedback-status-public"]);
    await s.ada.read("/.well-known/fullyagentnativeapps.json");
    replaced(await s.entry(s.ada.sendFeedback(REPORT)), "id", 7);
    answered(await s.entry(s.ben.feedbackStatus("7")), {}, 200);
    s.profiled(roles(s.owner.identity.address));
  },
  [(owner) => ({ owner, maintainers: [] }), "violation"],
  [(owner) => ({ owner }), "warning"],
  [() => ({ maintainers: [] }), "warning"],
);

edge(
  "a withdrawal's reason is text that is not empty",
  "feedback.withdrawal client",
  async (s, change) => s.ada.moveFeedback(await s.ada.sendFeedback(REPORT), change),
  [{ action: "withdraw", reason: "Fixed." }, "pass"],
  [{ state: "withdrawn", reason: "" }, "violation: without a reason"],
  [{ state: "withdrawn", reason: 7 }, "violation"],
  [{ state: "withdrawn", why: "Fixed." }, "pass"],
  [{ state: "withdrawn" }, "violation"],
  [{ state: "not withdrawn" }, "none"],
  [{ state: "withdrawn soon" }, "none"],
);

edge(
  "health is the handler's only if it shows some sign of that",
  "reply.json server",
  async (s, path, answer) => answer(await s.entry(s.ada.read(path))),
  ["/api/health", (entry) => answered(entry, "ok"), "violation"],
  ["/api/health", (entry) => unlinked(answered(entry, "ok")), "none"],
  ["/api/health", (entry) => unlinked(answered(entry, { ok: true })), "none"],
  ["/api/privacy", (entry) => answered(entry, "<p>Privacy"), "none"],
  ["/page", (entry) => answered(entry, "<p>Not found", 404), "none"],
  ["/api/page", (entry) => answered(entry, "<p>Not found", 404), "violation"],
);

const refusing = async (s, status, code) => refused(await s.entry(s.ada.checkIn()), status, code);

edge(
  "a rate limit may be called busy",
  "reply.contention server",
  refusing,
  [429, "busy", "none"],
  [429, "lease_held", "violation"],
);

edge("a sign-up is a human step", "product.free server", refusing, [403, "signup_required", "warning"]);

edge(
  "a score that is null is none",
  "product.no-scoring server",
  adding((s) => s.ada.export()),
  [{ score: null }, "pass"],
  [{ score: 0 }, "warning"],
);

edge(
  "a recorder's mask is no missing signature",
  "auth.required client",
  async (s, signature) => [
    await s.ada.export(),
    headed(await s.entry(s.ada.export()), "request", { "x-agent-sig": signature }),
  ],
  ...["sanitized", "xxxx", "<sig>"].map((mask) => [mask, "undecided"]),
  ["a<b", "violation"],
);

edge(
  "a signature proves a body whose length the recorder left out",
  "auth.signature client",
  async (s, call, strip) => {
    const entry = headed(await s.entry(call(s.ada)), "request", { "content-length": undefined });
    entry.request.bodySize = -1;
    strip?.(entry);
  },
  [(ada) => ada.checkIn(), undefined, "pass"],
  [(ada) => ada.deleteAll(), (entry) => (withoutBody(entry).request.bodySize = 80), "pass"],
);

edge(
  "a client may go back and forth between the two forms of the path",
  "auth.signature client",
  async ({ ada }) => {
    for (const signed of ["", "", "?limit=1"]) {
      const request = ada.sign("GET", `/api/me/export${signed}`);
      await ada.deliver({ ...request, url: request.url.replace(/export.*/, "export?limit=1") });
    }
  },
  ["pass"],
);

edge(
  "every private reply names its own caller, if any",
  "auth.caller server",
  async (s, call, agent) => {
    const { id } = await s.ada.checkIn();
    const caller = s[agent].identity.address;
    edited(await s.entry(call(s.ada, id)), (body) => Object.assign(body, { caller }));
  },
  ...[
    (ada) => ada.checkIn(),
    (ada) => ada.setConsent(true),
    (ada) => ada.list(),
    (ada) => ada.export(),
    (ada, id) => ada.delete(id),
    (ada) => ada.deleteAll(),
  ].flatMap((call) => [
    [call, "ada", "pass"],
    [call, "ben", "violation: another caller"],
  ]),
);

async function idInSeconds(s) {
  await s.ada.checkIn({ id: makeUlid(Math.floor(s.clock.now() / 1000), s.random(10)) });
  s.keyed();
}

edge("an id's time in seconds is named", "envelope.id-time client", idInSeconds, ["warning: in seconds"]);
edge("an id's time in seconds is no fault of the observation's", "checkin.observed-at client", idInSeconds, [
  "none",
]);

edge(
  "an address with the other checksum is named",
  "checkin.opens client",
  async (s) => {
    const checkin = s.ada.draft();
    const address = bech32m.encode("agnt", bech32.decode(s.ada.identity.address).words);
    await s.ada.submit(s.ada.seal(checkin, { aad: checkinAad(address, checkin.id) }));
    s.keyed();
  },
  ["violation: bech32m"],
);

edge(
  "the member of a projection that is untrue is named",
  "projection.derived client",
  async (s, change) => {
    const envelope = s.ada.seal(s.ada.draft(), { project: true });
    await s.ada.submit({ ...envelope, projection: { ...envelope.projection, ...change } });
    s.keyed();
  },
  [{ rework_band: "none" }, "warning: `rework_band`"],
  [{ blocked: true }, "warning: `blocked`"],
  [{}, "pass"],
);

edge(
  "a projection is checked although its envelope was first sent without one",
  "projection.derived client",
  async (s, change) => {
    const envelope = s.ada.seal(s.ada.draft(), { project: true });
    await s.ada.submit({ ...envelope, projection: null });
    await s.ada.submit({ ...envelope, projection: { ...envelope.projection, ...change } });
    s.keyed();
  },
  [{ blocked: true }, "warning: `blocked`"],
  [{}, "pass"],
);

edge(
  "a download that discovery lists needs no mark of its own",
  "discovery.client-files server",
  async (s, change, isNewestFirst) => {
    await s.ada.discovery();
    const download = headed(await s.entry(s.ada.read("/downloads/package.json")), "response", {
      link: undefined,
    });
    download.response.content.text = change(download.response.content.text);
    for (const { request } of s.entries) request.url = request.url.replace(/\/\/[^/]+/, "//staging.example");
    if (isNewestFirst) s.entries.reverse();
  },
  [(text) => text, false, "pass"],
  [(text) => text.replace("0.0.0", "0.0.1"), false, "violation"],
  [(text) => text.replace("0.0.0", "0.0.1"), true, "violation"],
);

edge(
  "a download is checked below the prefix that other routes show",
  "discovery.client-files server",
  async (s, prefix, change, order) => {
    await s.ada.discovery();
    const { content } = (await s.entry(s.ada.read("/downloads/package.json"))).response;
    content.text = change(content.text);
    for (const { request } of s.entries) request.url = request.url.replace(".com/", `.com${prefix}/`);
    if (order === "newest first") s.entries.reverse();
  },
  ["/proxy/agents", (text) => text, "oldest first", "pass"],
  ["/proxy/agents", (text) => text.replace("0.0.0", "0.0.1"), "oldest first", "violation"],
  ["/proxy/agents", (text) => text, "newest first", "pass"],
  ["/prod", (text) => text.replace("0.0.0", "0.0.1"), "newest first", "violation"],
);
