import t from "tap";
import { HOUR } from "../../../fixtures/clock.js";
import { ENDPOINT, ORDINARY } from "../../../fixtures/plaza/contract.js";
import { DIALECTS, wrappedDialect } from "../../../fixtures/plaza/relay/dialects.js";
import { systemRandom } from "../../../fixtures/random.js";
import { ask, assertPasses, probe, PROFILE, RELAY, site } from "./plaza-support.js";

const serverPasses = ({ clauses }) =>
  clauses.filter(({ party, verdict }) => party === "server" && verdict === "pass").map(({ id }) => id);

/** The same fields in another framing, under other labels. */
function reframed(frame) {
  const relabelled = JSON.parse(JSON.stringify(PROFILE.layouts).replaceAll("wireproof-fixture/", "another:"));
  const layouts = Object.entries(relabelled).map(([name, form]) => [
    name,
    form.parts ? frame(form.parts) : form,
  ]);
  return { ...PROFILE, origin: RELAY, layouts: Object.fromEntries(layouts) };
}

const usual = await probe(site());
// The form of a fingerprint is judged only where a reply calls it one.
const ALWAYS_TESTED = serverPasses(usual.report).filter((id) => id !== "plaza.fingerprint.form");
t.jobs = 3;

t.test("a lawful relay passes, and the probe's bad requests are no findings", async (t) => {
  assertPasses(t, usual);
  t.ok(usual.entries.filter(({ _wireproof }) => _wireproof?.provoked).length > 50);
  t.notMatch(usual.notes.join("\n"), "Not run");
});

const VARIETIES = {
  "flat replies": { dialect: DIALECTS.flat },
  "errors under HTTP 200": { dialect: DIALECTS["always-200"] },
  "replies wrapped and named differently": { dialect: wrappedDialect(systemRandom) },
  "layouts that are JSON arrays": { profile: reframed((array) => ({ array })) },
  "length-prefixed layouts": { profile: reframed((parts) => ({ each: "prefix-u32be", parts })) },
  "a clock that is ahead": { aheadMs: 5 * HOUR },
  "a clock that is behind": { aheadMs: -5 * HOUR },
};

for (const [name, settings] of Object.entries(VARIETIES)) {
  t.test(`so does one with ${name}, twice over`, async (t) => {
    const relay = site(settings);
    for (const result of [await probe(relay), await probe(relay)]) {
      assertPasses(t, result);
      const passes = serverPasses(result.report);
      t.strictSame(
        ALWAYS_TESTED.filter((id) => !passes.includes(id)),
        [],
        "and is tested as far",
      );
    }
  });
}

t.test("without a stranger or a plaintext operation, their steps are listed as not run", async (t) => {
  const relay = site({ profile: { layouts: PROFILE.layouts } });
  const result = await probe(relay, { accounts: { ...relay.relay.accounts, stranger: undefined } });
  assertPasses(t, result);
  t.match(result.report.notes.join("\n"), /Not run: .*has no stranger.*\nNot run: .*no plaintext_operations/);
});

t.test("messages name the round that status gives", async (t) => {
  const relay = site();
  await ask(relay, { operation: ORDINARY.finishRound });
  await ask(relay, { operation: ORDINARY.startRound });
  assertPasses(t, await probe(relay));
});

t.test("the profile may be one that was written for audits of other traffic", async (t) => {
  const profile = { ...PROFILE, origins: ["https://production.example"], client: "sdk" };
  assertPasses(t, await probe(site({ profile })));
  await t.rejects(probe(site({ profile: { ...PROFILE, client: "history-reader" } })), /must not say/);
});

t.test("the URL is the origin or the endpoint", async (t) => {
  for (const path of ["/", ENDPOINT, `${ENDPOINT}/`, `${ENDPOINT}?section=private_relay`]) {
    const { entries } = await probe(site(), { url: new URL(path, RELAY), allowWrites: false });
    t.equal(entries[0]?.request.url, RELAY + ENDPOINT);
  }
  await t.rejects(probe(site(), { url: new URL("/api", RELAY) }), /must be the relay's origin/);
});

for (const [kind, hint] of [
  ["key_proof", /stopped early.*private_key_publish.*key_proof layout/],
  ["offer", /stopped early.*private_channel_offer.*offer, acceptance/],
  ["envelope", /stopped early.*private_send.*envelope layouts/],
  ["acknowledgement", /a lawful private_ack was answered with HTTP 400/],
] as const) {
  t.test(`a wrong ${kind} layout accuses nobody, and passes nothing`, async (t) => {
    const layouts = { ...PROFILE.layouts, [kind]: { ...(PROFILE.layouts![kind] as object), join: "|" } };
    const { findings, report } = await probe(site(), { profile: { plaza: { layouts } } });
    t.strictSame(findings, []);
    t.equal(report.outcome, "insufficient");
    t.match(JSON.stringify(report.insufficient), hint);
  });
}

t.test("an expired plan stops the probe, with the cause", async (t) => {
  const relay = site();
  relay.relay.endPlan(relay.relay.accounts.visitors[1]);
  const { findings, shortfalls } = await probe(relay);
  t.strictSame(findings, []);
  t.match(shortfalls, [/PEER_COMMISSION_EXPIRED; check that both plans are live/]);
});

t.test("and the relay is judged on how it says so", async (t) => {
  const relay = site({ defects: new Set(["own-expiry-asks-owner"]) });
  relay.relay.endPlan(relay.relay.accounts.visitors[0]);
  t.match((await probe(relay)).findings, [{ clause: "plaza.commission.own-expiry", party: "server" }]);
});
