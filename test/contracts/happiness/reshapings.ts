// Other lawful ways to word the reference service's replies. Each takes a body and the request's URL.
import { parseJson } from "../../../verifier/crypto/encodings.js";

const when = (name, change) => (body, url) => (body[name] === undefined ? body : change(body, url));
const recordsAs = (change) => (body) => ({
  ...body,
  ...(body.checkin && { checkin: change(body.checkin) }),
  ...(body.items && { items: body.items.map(change) }),
});
const metaAs = (change) => recordsAs(({ envelope, meta }) => ({ envelope, meta: change(meta) }));
const targetOf = ({ caller }, { pathname }) =>
  pathname.includes("/checkins/") ? [`checkins/${caller}/${pathname.split("/").at(-1)}`] : [];
const keysAs = (change) =>
  when("deletion", ({ deletion: { observed_keys: keys, ...rest } }, url) => ({
    ...rest,
    ...change(keys, targetOf(rest, url)),
  }));
const mapOf = (keys) => Object.fromEntries(keys.map((key) => [key, { version: 1 }]));

export const RESHAPINGS = {
  "records keyed by id": when("items", (body) => ({
    ...body,
    items: Object.fromEntries(body.items.map((item) => [item.envelope.id, item])),
  })),
  "the list under two names": when("items", (body) => ({ ...body, records: body.items })),
  "a wrapper with the envelope's marker": recordsAs((record) => ({ v: record.envelope.v, ...record })),
  "an ISO week beside another date": metaAs((meta) => ({
    ...meta,
    receipt_week: "2026-W41",
    day: meta.received_at.slice(0, 10),
  })),
  "the week's last day first": metaAs((meta) => ({ week_last_day: "2026-10-11", ...meta })),
  "other members about consent": metaAs((meta) => ({ consent_revoked_at: null, ...meta })),
  "a digest as bytes": metaAs((meta) => ({ ...meta, digest: [...Buffer.from(meta.digest.slice(7), "hex")] })),
  "present consent beside a new record": when("checkin", (body) => ({ consent: { revision: 9 }, ...body })),
  "a cursor that is an object": when("items", ({ has_more, ...body }) =>
    body.consistency
      ? { has_more, ...body }
      : { items: body.items, next: has_more ? { after: body.next_after } : null },
  ),
  "consent on the first page only": when("consent", (body, url) =>
    url.searchParams.has("after") ? { ...body, consent: null } : body,
  ),
  "consent in the page's own members": when("consent", ({ consent, ...body }) => ({
    ...body,
    opted_in: consent?.enabled ?? false,
  })),
  "another switch before consent": when("consent", (body) => ({ encryption: { enabled: true }, ...body })),
  "other revisions before the new one": when("effective_time", (body) => ({ schema_revision: 0, ...body })),
  "a revision in text beside a number": when("effective_time", (body) => ({
    ...body,
    revision: `r${body.revision}`,
    retention_weeks: 2,
  })),
  "a receipt that echoes its target": keysAs((keys, [key]) => ({ key, keys })),
  "a receipt that lists absent keys": keysAs((keys, targets) => ({
    keys,
    already_absent: targets.filter((key) => !keys.includes(key)),
  })),
  "a receipt with a flag on each key": keysAs((keys, targets) => ({
    keys: [...new Set([...keys, ...targets])].map((key) => ({ key, existed: keys.includes(key) })),
  })),
  "a receipt with keys as names": keysAs((keys) => ({ keys: mapOf(keys), warnings: [] })),
  "remaining keys as names": when("receipt", (body) => ({
    error: { ...body.error, code: "partial_delete" },
    remaining: mapOf(body.receipt.remaining_keys),
  })),
  "the minimum under another name": when("published", ({ minimum_cohort, ...body }) => ({
    cohort_size: minimum_cohort ?? 3,
    ...body,
  })),
  "a measuring time named for check-ins": when("measured_through", ({ measured_through, ...body }) => ({
    ...body,
    checkins_counted_through: measured_through,
  })),
  "limitations by field": when("limitations", (body) => ({
    ...body,
    limitations: { self_assessment: "It is never read.", rework_band: "Only the top band counts." },
  })),
  "another week before the aggregate's": when("published", (body) => ({
    oldest_week: "2026-09-28",
    ...body,
  })),
  "a release digest beside a page": when("downloads", (body) => ({
    about: { start_here: body.downloads[0].path, release: "ab".repeat(32) },
    ...body,
  })),
  "a conflict called contention": when("error", (body, url) =>
    url.pathname.endsWith("consent") && body.error.code.includes("conflict")
      ? { error: { ...body.error, code: "revision_contention" } }
      : body,
  ),
};

export function reshaped(har, reshape) {
  const { log } = JSON.parse(har);
  for (const { request, response } of log.entries) {
    const body = parseJson(response.content?.text ?? "");
    if (!body) continue;
    const text = JSON.stringify(reshape(body, new URL(request.url)));
    if (text === JSON.stringify(body)) continue;
    response.bodySize = Buffer.byteLength(text);
    response.content = { ...response.content, text, size: response.bodySize };
    response.headers = response.headers.filter(({ name }) => name.toLowerCase() !== "content-length");
  }
  return JSON.stringify({ log });
}
