import t from "tap";
import { isoTime } from "../../fixtures/clock.js";
import { STANDARD_SHAPES } from "../../fixtures/happiness/service/shapes.js";
import { parseJson } from "../../verifier/crypto/encodings.js";
import { RESHAPINGS } from "../contracts/happiness/reshapings.js";
import { EVERYTHING, probe, referenceService, storedIn, transportTo } from "./probe-support.js";

const wrap = (result) => ({ success: true, result });
const wrapped = (name) => [name, (...args) => wrap(STANDARD_SHAPES[name](...args))];
const sharing = ({ enabled, revision, time }) => ({ enabled, revision, since: isoTime(time) });

/** Every reply is wrapped, records are flat, and what the contract does not name has another name. */
const OTHER_SHAPES = {
  ...STANDARD_SHAPES,
  ...Object.fromEntries(["health", "published", "unpublished"].map(wrapped)),
  discovery: (release) => {
    const { service, routes, downloads, preview_addresses, ...rest } = STANDARD_SHAPES.discovery(release);
    return wrap({
      ...rest,
      product: service,
      pages: routes,
      client: { assets: downloads },
      preview_list: preview_addresses,
    });
  },
  record: ({ envelope, caller, time, week, consentRevision, digest }) => ({
    ...envelope,
    projection: null,
    agent: caller,
    received_at: isoTime(time),
    week_of: week,
    consent_rev: consentRevision,
    content_sha256: digest,
  }),
  created: (entry, isNew) => wrap({ entry, duplicate: !isNew }),
  list: ({ items, next }) => wrap({ entries: items, paging: { has_more: next !== null, next_after: next } }),
  export: ({ items, next }, consent) =>
    wrap({
      entries: items,
      aggregate_consent: consent ? sharing(consent) : { enabled: false, revision: 0 },
      paging: { has_more: next !== null, next_after: next, snapshot: false, consistency: "live" },
    }),
  consent: (consent) =>
    wrap({ aggregate_consent: sharing(consent), warning: STANDARD_SHAPES.consent(consent).notice }),
  receipt: ({ caller, requestId, time, keys }) =>
    wrap({ schema: "erasure/1", caller, requestId, finished_at: isoTime(time), removed: keys }),
};

function assertPasses(t, { report, findings }, service) {
  t.same(findings, []);
  t.same(report.insufficient, []);
  t.equal(report.outcome, "clean");
  t.same(storedIn(service), []);
}

const passedIn = ({ report }) =>
  report.clauses.filter(({ verdict }) => verdict === "pass").map(({ id, party }) => `${id} ${party}`);

t.jobs = 6;

t.test("a service that wraps and renames its replies passes the same clauses", async (t) => {
  const service = referenceService({ shapes: OTHER_SHAPES });
  const [other, standard] = await Promise.all([probe(service), probe(referenceService())]);
  assertPasses(t, other, service);
  t.same(passedIn(other), passedIn(standard));
});

t.test("its faults are still caught", async (t) => {
  for (const [defect, clause] of [
    ["paging-skips-record", "happiness.reads.complete"],
    ["consent-without-cas", "happiness.consent.compare-and-swap"],
    ["delete-keeps-record", "happiness.delete.removed"],
  ]) {
    const { findings } = await probe(referenceService({ shapes: OTHER_SHAPES, defects: new Set([defect]) }));
    t.ok(
      findings.some((finding) => finding.clause === clause && finding.level === "violation"),
      defect,
    );
  }
});

for (const [name, reshape] of Object.entries(RESHAPINGS)) {
  t.test(name, async (t) => {
    const service = referenceService();
    const transport = transportTo(service, (text, url) => {
      const body = url.pathname.endsWith("package.json") ? undefined : parseJson(text);
      return body ? JSON.stringify(reshape(body, url)) : text;
    });
    assertPasses(t, await probe(service, EVERYTHING, { run: { transport } }), service);
  });
}
